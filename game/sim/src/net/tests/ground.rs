use glam::Vec3Swizzles;
use hemiola_foliage::{PlantId, Time, foliage_hash};

use super::*;
use crate::Atlas;

fn with_maps() -> Server {
    let mut server = Server::new(&Config::default(), None, None).unwrap();
    server.open_atlas(Atlas::embedded().unwrap());
    server
}

#[test]
fn a_mown_patch_reaches_a_watcher_in_a_few_bytes() {
    let mut lab = Lab::around(with_maps());
    let (mower, watcher) = (lab.join(), lab.join());
    lab.run(2);
    let at = (lab.crowd.bots[mower].player.unwrap().position.xz() * 1000.0).as_ivec2().into();
    let before = lab.session(watcher).stats().foliage_bytes;
    let mown = lab.ask(mower, Request::Mow { at });
    assert!(matches!(mown, Event::Harvested { plants: 300.., .. }), "{mown}");
    assert!(lab.session(watcher).stats().foliage_bytes - before < 200);
    lab.run(2);
    lab.assert_in_step(watcher);
    assert_eq!(lab.session(watcher).stats().resyncs, 0);
}

/// Plant 100 of garden 314, a tile of the first map, was uprooted.
#[test]
fn a_save_in_the_third_format_opens() {
    let mut server = with_maps();
    assert!(server.gardens[314].size(PlantId(100), Time(0)) > 0);
    server.restore(&std::fs::read("tests/fixtures/format-3.save").unwrap()).unwrap();
    assert_eq!(server.gardens[314].size(PlantId(100), Time(1 << 40)), 0);
}

#[test]
fn ten_thousand_fellings_on_one_tile_are_sent_saved_and_equal_for_a_late_joiner() {
    let mut lab = Lab::around(with_maps());
    let watcher = lab.join();
    lab.run(1);
    // The middle of the last map.
    let (tile, now) = (lab.server.gardens.len() - 300, Time(61_000));
    let standing: Vec<_> = (0..20_000).map(PlantId).filter(|&id| lab.server.gardens[tile].size(id, now) > 0).collect();
    let before = lab.session(watcher).stats().foliage_bytes;
    for batch in standing[..10_000].chunks(100) {
        for &plant in batch {
            assert_eq!(lab.server.gardens[tile].uproot_plant(plant, now, &mut Vec::new()).unwrap().total(), 1);
        }
        lab.tick();
    }
    lab.run(2);
    lab.assert_in_step(watcher);
    let bytes = lab.session(watcher).stats().foliage_bytes - before;
    println!("{bytes} bytes for 10,000 fellings");
    assert!((10_000..=16 * 10_000).contains(&bytes) && lab.session(watcher).stats().resyncs == 0);

    // A server without that map keeps its ground for one that has it.
    let mut without = Server::new(&Config::default(), None, None).unwrap();
    without.restore(&lab.server.save()).unwrap();
    let mut next = Lab::around(with_maps());
    let time = next.server.restore(&without.save()).unwrap().time;
    let late = next.join();
    next.run(3);
    next.assert_in_step(late);
    assert_eq!(foliage_hash(&next.crowd.bots[late].gardens, time), foliage_hash(&lab.server.gardens, time));
    assert_eq!(next.crowd.bots[late].gardens[tile].size(standing[9_999], Time(1 << 40)), 0);
}
