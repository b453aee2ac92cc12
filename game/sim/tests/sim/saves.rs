//! A game played alone, saved and gone on with.

use groveback_sim::*;
use hemiola_foliage::{KindId, foliage_hash};
use hemiola_world::{ActorId, Files};

use crate::{FRAME, hold, small_meadow};

/// Two maps. On the second, the first harvest opens a gate and pays 5 food.
fn with_maps(first: Option<usize>) -> Game {
    let actors = "format = 1\nactor.gate = { size = [240, 0, 240], script = \"s\" }";
    let script = r#"fn on_harvest(player) { if me.paid != true { me.paid = true; player.give("food", 5); } }"#;
    let files = [("world.toml", "format = 1"), ("actors/a.toml", actors), ("scripts/s.rhai", script)];
    let atlas = Atlas::of([Files::in_memory("home", [files[0]]), Files::in_memory("away", files)]).unwrap();
    let mut game = small_meadow();
    game.open_atlas(atlas, first).unwrap();
    game
}

fn ask(game: &mut Game, request: Request) -> Event {
    game.step(&Input { request: Some(request), ..Input::default() }, FRAME);
    let event = game.events()[0];
    hold(game, Input::default(), 1);
    event
}

#[test]
fn a_game_goes_on_with_its_plants_pack_goal_actors_and_place() {
    let mut game = with_maps(None);
    ask(&mut game, Request::Harvest { creature: CreatureId::ELDER, kind: KindId(0), percent: 50 });
    game.step(&Input { travel: Some(1), ..Input::default() }, FRAME);
    hold(&mut game, Input { movement: glam::Vec2::X, ..Input::default() }, 2);
    let mow = game.mowing();
    let Event::Harvested { gained, .. } = ask(&mut game, mow) else { panic!("nothing was mown") };
    assert_eq!(game.pack()[Resource::Food], gained[Resource::Food] + 5);

    let mut next = with_maps(None);
    let resumed = next.restore(&game.save()).unwrap();
    assert!(!resumed.converted && resumed.notes.is_empty(), "{resumed:?}");
    assert_eq!((next.pack(), next.goal(), next.map(), next.now()), (game.pack(), game.goal(), Some(1), game.now()));
    assert_eq!(next.player().position, game.player().position);
    assert_eq!(foliage_hash(next.gardens(), next.now()), foliage_hash(game.gardens(), game.now()));
    assert!(next.actors().unwrap().actor(ActorId::of("gate")).is_some());
    assert_eq!(next.save(), game.save());
    assert!(matches!(ask(&mut next, mow), Event::Harvested { gained, .. } if gained.is_empty()), "only sprouts stand");
    assert_eq!(next.pack(), game.pack(), "the gate pays once");

    let mut sent = with_maps(Some(0));
    sent.restore(&game.save()).unwrap();
    assert_eq!((sent.map(), sent.pack()), (Some(0), game.pack()));
}

#[test]
fn a_rider_is_still_aboard_and_a_reloaded_preset_keeps_what_was_built() {
    let mut game = small_meadow();
    game.step(&Input { climb: true, ..Input::default() }, FRAME);
    hold(&mut game, Input::default(), 20);
    for kind in [0, 1].map(KindId) {
        ask(&mut game, Request::Harvest { creature: CreatureId::ELDER, kind, percent: 50 });
    }
    let base = [0, 11_550, 4_000];
    ask(&mut game, Request::Build { creature: Some(CreatureId::ELDER), kind: StructureKind::Hut, base, turn: 9 });

    let mut next = small_meadow();
    next.restore(&game.save()).unwrap();
    next.step(&Input::default(), FRAME);
    assert_eq!((next.player().riding, next.structures().count()), (Some(CreatureId::ELDER), 1));
    assert!(next.player().position.distance(game.player().position) < 5.0);
    next.replace_preset(next.presets()[1].clone()).unwrap();
    assert_eq!(next.structures().count(), 1);
}
