//! Mowing, felling and building on the ground.

use std::time::Duration;

use glam::{Vec2, Vec3, Vec3Swizzles};
use groveback_sim::*;

fn step(game: &mut Game, input: Input) {
    game.step(&input, Duration::from_secs(1) / 60);
}

fn ask(game: &mut Game, request: Request) -> Event {
    step(game, Input { request: Some(request), ..Input::default() });
    game.events()[0]
}

fn meadow() -> Game {
    Game::new(&Config { deterministic: true, ..Config::default() }).unwrap()
}

#[test]
fn the_meadow_has_five_million_plants_on_the_ground() {
    assert!(meadow().view().ground_plants() >= 5_000_000);
}

#[test]
fn a_mown_patch_yields_fibre_falls_over_several_frames_and_stays_mown_after_a_journey() {
    let mut game = meadow();
    game.open_atlas(Atlas::embedded().unwrap(), Some(0)).unwrap();
    let (mow, before) = (game.mowing(), game.pack()[Resource::Fibre]);
    let Event::Harvested { creature: None, plants, gained } = ask(&mut game, mow) else {
        panic!("{:?}", game.events())
    };
    assert!(plants > 300 && game.pack()[Resource::Fibre] - before == gained[Resource::Fibre]);
    assert_eq!((game.debris().len(), game.stats().debris.pending), (250, u64::from(plants) - 250));
    for map in [1, 0] {
        step(&mut game, Input { travel: Some(map), ..Input::default() });
        assert!(game.view().ground_plants() >= 5_000_000);
    }
    assert!(matches!(ask(&mut game, mow), Event::Harvested { gained, .. } if gained.is_empty()), "only sprouts stand");
}

#[test]
fn plants_are_felled_without_limit_and_a_structure_still_goes_up_blocks_the_way_and_comes_down() {
    let mut game = meadow();
    let spot = game.player().position;
    for index in 0..400_u16 {
        let above = spot + Vec3::new(f32::from(index % 20) * 0.2, 4.0, f32::from(index / 20) * 0.2);
        if let Some(aim) = game.aim_at_ground(above, Vec3::NEG_Y, index % 2 == 0) {
            assert!(matches!(ask(&mut game, aim.fell.unwrap()), Event::Harvested { plants: 1, .. }));
        }
    }
    assert!(game.pack()[Resource::Fibre] > 300, "{}", game.pack());

    let mut game = meadow();
    for kind in [0, 2].map(hemiola_foliage::KindId) {
        ask(&mut game, Request::Harvest { creature: CreatureId::ELDER, kind, percent: 50 });
    }
    let mut places = (0..12_u8).map(|turn| spot + Vec2::from_angle(turn.into()).extend(1.0).xzy() * 4.0);
    let preview = |game: &Game, above| game.preview_on_ground(StructureKind::Lantern, above, Vec3::NEG_Y, 0.0).unwrap();
    let above = places.find(|&above| preview(&game, above).verdict.is_ok()).unwrap();
    let ghost = preview(&game, above);
    assert!(matches!(ask(&mut game, ghost.request), Event::Built { creature: None, .. }));
    assert_eq!(preview(&game, above).verdict, Err(Refusal::Crowded));
    assert!(game.structures().map(|it| it.transform).eq([ghost.transform]));
    for _ in 0..90 {
        let movement = (above - game.player().position).xz().normalize();
        step(&mut game, Input { movement, ..Input::default() });
    }
    assert!((0.5..0.9).contains(&game.player().position.xz().distance(above.xz())));
    let remove = game.aim_at_ground(above, Vec3::NEG_Y, false).unwrap().remove.unwrap();
    assert_eq!(ask(&mut game, remove), Event::Removed { creature: None, kind: StructureKind::Lantern });
    assert_eq!(game.structures().count(), 0);
}

#[test]
fn work_that_is_far_away_or_names_nothing_is_refused() {
    let mut game = meadow();
    for (work, refusal) in [
        (Request::Mow { at: [i32::MAX, i32::MIN] }, Refusal::OutOfReach),
        (
            Request::Build { creature: None, kind: StructureKind::Hut, base: [i32::MIN; 3], turn: 0 },
            Refusal::OutOfReach,
        ),
        (Request::Fell { host: 12, plant: 0, uproot: true }, Refusal::OutOfReach),
        (Request::Fell { host: u32::MAX, plant: 0, uproot: false }, Refusal::NotThere),
        (Request::Fell { host: 300, plant: u32::MAX, uproot: false }, Refusal::NotThere),
        (Request::Remove { host: 300, structure: 0 }, Refusal::NotThere),
    ] {
        assert_eq!(ask(&mut game, work), Event::Refused(refusal), "{work:?}");
    }
}

#[test]
fn far_ground_is_too_far_to_build_on_and_the_sky_is_no_place() {
    let game = crate::small_meadow();
    let eye = game.player().position + Vec3::Y * 20.0;
    let verdict =
        |x, y| game.preview_on_ground(StructureKind::Hut, eye, Vec3::new(x, y, 0.0), 0.0).map(|it| it.verdict);
    assert_eq!(verdict(1.0, -0.2), Some(Err(groveback_sim::Refusal::OutOfReach)));
    assert_eq!(verdict(0.2, 1.0), None);
}
