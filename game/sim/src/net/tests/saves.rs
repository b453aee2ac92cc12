use glam::{Vec3, Vec3Swizzles};
use hemiola_foliage::{Garden, PlantId, Time, foliage_hash};
use hemiola_world::Files;

use super::*;
use crate::{Atlas, Resource, SaveError, Scene, StructureKind};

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
    let hut = Request::Build {
        creature: Some(CreatureId::ELDER),
        kind: StructureKind::Hut,
        base: [0, 11_550, 4_000],
        turn: 9,
    };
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
    assert_eq!(lab.session(fern).pack[Resource::Wood], 16, "the name goes to the first who claims it");
    let mut next = Lab::calm();
    next.server.restore(&lab.server.save()).unwrap();
    let second = next.join_with(Some("fern"), 2);
    next.run(1);
    assert!(next.error(second).contains("the name fern is taken"), "{}", next.error(second));
}

#[test]
fn a_pack_is_kept_for_a_secret_with_or_without_a_name_and_a_name_alone_opens_none() {
    let mut lab = Lab::calm();
    let players = [(Some("fern"), 1), (None, 1), (None, 2), (Some("ash"), 0)];
    let bots = players.map(|(name, secret)| lab.join_with(name, secret));
    lab.run(1);
    bots.into_iter().for_each(|bot| _ = lab.ask(bot, harvest(0, 50)));
    let strangers = [2, 0].map(|secret| lab.join_with(Some("fern"), secret));
    lab.run(2);
    assert!(strangers.iter().all(|&bot| lab.error(bot).contains("the name fern is taken")));
    bots.iter().for_each(|&bot| lab.assert_in_step(bot));

    let mut next = Lab::calm();
    next.server.restore(&lab.server.save()).unwrap();
    let bots = players.map(|(name, secret)| next.join_with(name, secret));
    next.run(1);
    assert_eq!(bots.map(|bot| next.session(bot).pack[Resource::Wood]), [40, 20, 10, 0]);
}

/// A server with one map that reaches so far from the origin.
fn with_map(name: &str, reach: u32, seed: u64) -> Server {
    let world = format!("format = 1\nnavigation.bounds = [-{reach}, -{reach}, {reach}, {reach}]");
    let mut server = Server::new(&Config { seed, ..Config::default() }, None, None).unwrap();
    server.open_atlas(Atlas::of([Files::in_memory(name, [("world.toml", world)])]).unwrap());
    server
}

/// The middle of each structure, with its height above the ground, and the roots of the grass that is gone for good.
fn marks(gardens: &[Garden]) -> (Vec<Vec3>, Vec<glam::Vec2>) {
    let (mut structures, mut roots) = (Vec::new(), Vec::new());
    for garden in gardens.iter().filter(|garden| !garden.is_untouched()) {
        let Some(ground) = garden.ground() else { continue };
        let middles = garden.structures().map(|structure| structure.volume.center());
        structures.extend(middles.map(|at| (at.with_y(at.y - ground.height(at.xz())) * 100.0).round()));
        let gone = (100..120).map(PlantId).filter(|&id| garden.size(id, Time(1 << 40)) == 0);
        roots.extend(gone.filter_map(|id| garden.plant(id)).map(|plant| plant.transform.translation.xz()));
    }
    (structures, roots)
}

#[test]
fn what_stands_on_a_map_stays_when_its_bounds_or_the_seed_change_and_is_kept_while_the_map_is_away() {
    let mut first = with_map("home", 100, 1);
    let ground = first.gardens.last().unwrap().ground().unwrap().clone();
    let (at, now) = (glam::vec2(40.0, -24.0), Time(60_000));
    let hut = StructureKind::Hut.volume(at.extend(ground.height(at)).xzy(), 0, 1.0);
    ground.build(&mut first.gardens, hut, 1, now, &mut Vec::new(), |_, _, _| {}).unwrap();
    let tile = &mut first.gardens[ground.tile_at(-at).unwrap().0 as usize];
    (100..120).for_each(|plant| _ = tile.uproot_plant(PlantId(plant), now, &mut Vec::new()).unwrap());
    let (save, made) = (first.save(), marks(&first.gardens));
    assert!(made.0.len() == 1 && made.1.len() >= 20);
    let same = with_map("home", 100, 1).restore(&save).unwrap();
    assert!(!same.converted && same.notes.is_empty(), "{same:?}");

    let mut wider = Lab::around(with_map("home", 300, 1));
    assert!(wider.server.restore(&save).unwrap().converted);
    assert_eq!(marks(&wider.server.gardens), made);
    let bot = wider.join();
    wider.run(3);
    wider.assert_in_step(bot);
    assert_eq!(marks(&wider.crowd.bots[bot].gardens), made);

    let mut other_hills = with_map("home", 100, 2);
    other_hills.restore(&save).unwrap();
    assert_eq!(marks(&other_hills.gardens).0, made.0);

    let mut elsewhere = with_map("away", 100, 2);
    let notes = elsewhere.restore(&wider.server.save()).unwrap().notes;
    assert!(notes[0].contains("the ground of map \"home\": a structure at (40.0, "), "{notes:?}");
    let mut back = with_map("home", 100, 1);
    back.restore(&elsewhere.save()).unwrap();
    assert_eq!(marks(&back.gardens), made);
}

/// On the built-in maps, Fern took half the Elder's wood under the first secret, and mowed.
#[test]
fn a_save_in_the_fourth_format_opens() {
    let mut lab = Lab::calm();
    lab.server.open_atlas(Atlas::embedded().unwrap());
    lab.server.restore(&std::fs::read("tests/fixtures/format-4.save").unwrap()).unwrap();
    assert!(lab.server.gardens[14..].iter().any(|tile| !tile.is_untouched()));
    let fern = lab.join_named("fern");
    lab.run(1);
    assert_eq!(lab.session(fern).pack[Resource::Wood], 40);
}

#[test]
fn a_harvested_share_carries_over_to_a_rebuilt_preset() {
    let mut old = Server::new(&Config::default(), Some(reeds(100)), None).unwrap();
    let dawn = hemiola_foliage::Time(60_000);
    old.gardens[0].harvest(KindId(0), hemiola_foliage::Share::Percent(67), dawn, &mut Vec::new()).unwrap();
    let mut new = Server::new(&Config::default(), Some(reeds(1000)), None).unwrap();
    assert!(new.restore(&old.save()).unwrap().converted);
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
    herd[8] = 5;
    assert!(matches!(server().restore(&herd), Err(SaveError::Version(5))));
}
