use hemiola_foliage::foliage_hash;

use super::*;
use crate::{Resource, Scene, StructureKind};

fn server() -> Server {
    Server::new(&Config::default(), None, None).unwrap()
}

#[test]
fn gardens_structures_and_packs_outlive_the_server() {
    let mut lab = Lab::calm();
    let bot = lab.join_named("fern");
    lab.run(1);
    lab.ask(bot, harvest(0, 50));
    lab.ask(bot, harvest(1, 50));
    let hut =
        Request::Build { creature: CreatureId::ELDER, kind: StructureKind::Hut, base: [0, 11_550, 4_000], turn: 9 };
    assert!(matches!(lab.ask(bot, hut), Event::Built { .. }));

    let mut next = Lab::calm();
    let time = next.server.restore(&lab.server.save()).unwrap().time;
    assert_eq!(foliage_hash(&next.server.gardens, time), foliage_hash(&lab.server.gardens, time));
    let back = next.join_named("fern");
    next.run(2);
    next.assert_in_step(back);
    assert_eq!(next.session(back).pack, lab.session(bot).pack);
    assert_eq!(next.session(back).pack[Resource::Wood], 40 - 24);
    assert!(next.crowd.bots[back].gardens[0].structures().eq(lab.server.gardens[0].structures()));
}

/// Fern took half the Elder's wood and fibre, and built a hut.
#[test]
fn a_save_in_the_first_format_still_opens() {
    let mut lab = Lab::calm();
    let time = lab.server.restore(include_bytes!("../../../tests/fixtures/format-1.save")).unwrap().time;
    let elder = &lab.server.gardens[0];
    assert_eq!(elder.structures().map(|hut| StructureKind::of(&hut)).collect::<Vec<_>>(), [StructureKind::Hut]);
    assert_eq!(2 * elder.stock(KindId(0), time), elder.preset().kinds()[0].count);
    let fern = lab.join_named("fern");
    lab.run(1);
    assert_eq!(lab.session(fern).pack[Resource::Wood], 16);
}

#[test]
fn a_harvested_share_carries_over_to_a_rebuilt_preset() {
    let mut old = Server::new(&Config::default(), Some(reeds(100)), None).unwrap();
    let dawn = hemiola_foliage::Time(60_000);
    old.gardens[0].harvest(KindId(0), hemiola_foliage::Share::Percent(67), dawn, &mut Vec::new()).unwrap();
    let mut new = Server::new(&Config::default(), Some(reeds(1000)), None).unwrap();
    assert_eq!(new.restore(&old.save()).unwrap().rebuilt, 14);
    assert_eq!(new.gardens[0].stock(KindId(0), dawn), 330);
}

#[test]
fn every_cut_and_every_altered_byte_is_noticed() {
    let (bytes, mut server) = (server().save(), server());
    for at in 0..bytes.len() {
        let mut altered = bytes.clone();
        altered[at] ^= 0x10;
        assert!(server.restore(&altered).is_err() && server.restore(&bytes[..at]).is_err(), "byte {at}");
    }
    assert_eq!(server.save(), bytes);
}

#[test]
fn a_save_of_another_world_or_format_says_what_to_do() {
    let mut herd =
        Server::new(&Config { scene: Scene::Herd, scale: 0.5, ..Config::default() }, None, None).unwrap().save();
    assert!(server().restore(&herd).unwrap_err().to_string().ends_with("--scene herd --scale 0.5"));
    herd[8] = 4;
    assert!(matches!(server().restore(&herd), Err(SaveError::Version(4))));
}
