use std::time::Duration;

use glam::{Vec2, Vec3, vec3};
use groveback_sim::{CreatureId, Event, Game, Input, Preview, Refusal, Request, Resource, StructureKind};
use hemiola_foliage::{KindId, PlantId, Ray};

use crate::{FRAME, hold, small_meadow};

const ELDER: CreatureId = CreatureId::ELDER;

fn ask(game: &mut Game, request: Request) -> Event {
    game.step(&Input { request: Some(request), ..Input::default() }, FRAME);
    game.events()[0]
}

fn take(game: &mut Game, resource: Resource, percent: u8) -> Event {
    ask(game, Request::Harvest { creature: ELDER, kind: KindId(resource as u8), percent })
}

fn stocks(game: &Game) -> Vec<u32> {
    game.inventory(ELDER).map(|kind| kind.stock).collect()
}

fn on_elder(game: &Game, local: Vec3) -> Vec3 {
    game.creatures()[0].transform.transform_point3(local)
}

fn from_elder(game: &Game, world: Vec3) -> Vec3 {
    game.creatures()[0].transform.inverse().transform_point3(world)
}

fn preview(game: &Game, kind: StructureKind, x: f32, z: f32) -> Preview {
    let (above, below) = (on_elder(game, vec3(x, 30.0, z)), on_elder(game, vec3(x, 0.0, z)));
    game.preview(kind, above, below - above, 0.0).unwrap()
}

fn build(game: &mut Game, kind: StructureKind, x: f32, z: f32) -> Event {
    ask(game, preview(game, kind, x, z).request)
}

fn riding() -> Game {
    let mut game = small_meadow();
    game.step(&Input { climb: true, ..Input::default() }, FRAME);
    hold(&mut game, Input::default(), 2);
    game
}

#[test]
fn a_share_moves_from_the_inventory_to_the_pack_and_grows_back() {
    let mut game = riding();
    assert_eq!(stocks(&game), [80, 4_600, 640]);
    assert_eq!(take(&mut game, Resource::Fibre, 67).to_string(), "Harvested 3082 fibre");
    assert_eq!((stocks(&game), game.pack()[Resource::Fibre]), (vec![80, 1_518, 640], 3_082));
    hold(&mut game, Input::default(), 15);
    assert!((1_519..4_600).contains(&stocks(&game)[1]));
    hold(&mut game, Input::default(), 15);
    assert_eq!(stocks(&game), [80, 4_600, 640]);
}

#[test]
fn bad_requests_are_refused_and_change_nothing() {
    let mut game = small_meadow();
    let harvest =
        |creature, kind, percent| Request::Harvest { creature: CreatureId(creature), kind: KindId(kind), percent };
    let hut = |base| Request::Build { creature: Some(ELDER), kind: StructureKind::Hut, base, turn: 0 };
    for (request, refusal) in [
        (harvest(2, 0, 50), Refusal::OutOfReach),
        (harvest(u32::MAX, 0, 50), Refusal::NotThere),
        (harvest(0, 3, 50), Refusal::NotThere),
        (harvest(0, 0, 101), Refusal::NotThere),
        (harvest(0, 0, 1), Refusal::NothingToTake),
        (Request::Fell { host: 0, plant: u32::MAX, uproot: false }, Refusal::NotThere),
        (Request::Remove { host: 0, structure: 0 }, Refusal::NotThere),
        (hut([i32::MAX, i32::MIN, 0]), Refusal::NoFooting),
        (hut([0, 4_620, 0]), Refusal::NoFooting),
        (preview(&game, StructureKind::Hut, 0.0, 3.0).request, Refusal::Short(StructureKind::Hut.cost())),
    ] {
        assert_eq!(ask(&mut game, request), Event::Refused(refusal), "{request:?}");
    }
    assert!(game.pack().is_empty() && stocks(&game) == [80, 4_600, 640]);
}

#[test]
fn a_climber_touches_the_ground_or_the_creature_all_the_way_up_and_down() {
    for wait in [0, 2, 5, 9] {
        let mut game = small_meadow();
        hold(&mut game, Input::default(), wait);
        let host = game.presets()[0].host().unwrap().clone();
        let directions: Vec<_> =
            (0..125).map(|n| vec3((n % 5) as f32, (n / 5 % 5) as f32, (n / 25) as f32) - 2.0).collect();
        for frame in 0..240 {
            let before = game.player().position;
            game.step(&Input { climb: frame % 120 == 0, ..Input::default() }, FRAME);
            let feet = game.player().position;
            let origin = from_elder(&game, feet + Vec3::Y * 0.9);
            let is_at_hand = |direction| {
                host.raycast(game.creatures()[0].joints(), Ray { origin, direction, length: 1.2 }).is_some()
            };
            let is_down = feet.y - game.terrain().height(feet.x, feet.z) < 0.05;
            let touches = is_down || directions.iter().filter_map(|way| way.try_normalize()).any(is_at_hand);
            assert!(touches && feet.distance(before) < 0.8, "after {wait} s, frame {frame}: {origin}");
            assert!(frame != 119 || origin.y > 8.0);
        }
    }
}

#[test]
fn a_rider_is_carried_along_cannot_walk_off_the_edge_and_can_climb_down() {
    let mut game = riding();
    let (start, seat) = (game.player().position, from_elder(&game, game.player().position));
    hold(&mut game, Input::default(), 20);
    assert!(game.player().position.distance(start) > 15.0);
    assert!(from_elder(&game, game.player().position).distance(seat) < 0.7);

    for movement in [Vec2::X, Vec2::Y, -Vec2::X, -Vec2::Y] {
        let before = from_elder(&game, game.player().position);
        hold(&mut game, Input { movement, run: true, ..Input::default() }, 4);
        let after = from_elder(&game, game.player().position);
        assert!(after.y > 6.0 && (movement == Vec2::X || after.distance(before) > 3.0), "{before} to {after}");
    }

    game.step(&Input { climb: true, ..Input::default() }, FRAME);
    hold(&mut game, Input::default(), 2);
    let player = game.player();
    assert_eq!((player.riding, player.position.y), (None, game.terrain().height(player.position.x, player.position.z)));
}

#[test]
fn a_structure_is_paid_for_clears_its_plants_moves_with_the_creature_and_is_refunded() {
    let mut game = riding();
    take(&mut game, Resource::Wood, 50);
    take(&mut game, Resource::Fibre, 10);
    let ghost = preview(&game, StructureKind::Hut, 0.0, 5.0);
    assert_eq!(ghost.verdict, Ok(()));
    let Event::Built { gained, .. } = ask(&mut game, ghost.request) else { panic!("{:?}", game.events()) };
    assert!(gained[Resource::Fibre] > 50);
    assert_eq!(game.pack()[Resource::Fibre], 460 - 300 + gained[Resource::Fibre]);
    let place = |game: &Game| game.structures().next().unwrap().transform.w_axis.truncate();
    assert!(place(&game).distance(ghost.transform.w_axis.truncate()) < 0.1);
    assert_eq!(preview(&game, StructureKind::Lantern, 1.0, 5.0).verdict, Err(Refusal::Crowded));

    hold(&mut game, Input::default(), 80);
    assert!(from_elder(&game, place(&game)).with_y(0.0).distance(vec3(0.0, 0.0, 5.0)) < 0.3);
    assert!(stocks(&game)[1] <= 4_600 - gained[Resource::Fibre]);

    let before = game.pack();
    let aim = game.aim(place(&game) + Vec3::Y * 20.0, Vec3::NEG_Y).unwrap();
    assert_eq!(ask(&mut game, aim.remove.unwrap()), Event::Removed { creature: Some(ELDER), kind: StructureKind::Hut });
    assert_eq!(before.shortfall(game.pack()), StructureKind::Hut.cost());
    hold(&mut game, Input::default(), 30);
    assert_eq!((game.structures().count(), stocks(&game)), (0, vec![80, 4_600, 640]));
}

#[test]
fn the_plant_that_is_aimed_at_is_the_one_that_falls() {
    let mut game = riding();
    let root = game.garden(ELDER).preset().plants()[0].transform.translation;
    let fell = game.aim(on_elder(&game, root + Vec3::Y * 20.0), Vec3::NEG_Y).unwrap().fell.unwrap();
    let Request::Fell { plant, .. } = fell else { panic!("{fell:?}") };
    assert!(matches!(ask(&mut game, fell), Event::Harvested { plants: 1, .. }));
    assert_eq!(game.debris().iter().map(|spawn| spawn.id).collect::<Vec<_>>(), [PlantId(plant)]);
    assert_eq!(stocks(&game).iter().sum::<u32>(), 80 + 4_600 + 640 - 1);
}

#[test]
fn the_goal_can_be_reached_on_the_first_creature() {
    assert_eq!(small_meadow().goal().step, 0);
    let mut game = riding();
    let mut steps = vec![game.goal().step];
    assert!(game.goal().text.contains("stampede"));
    game.call_stampede(game.strategy());
    game.end_stampede();
    for resource in Resource::ALL {
        take(&mut game, resource, 100);
        steps.push(game.goal().step);
    }
    build(&mut game, StructureKind::Hut, -2.0, 4.0);
    steps.push(game.goal().step);
    hold(&mut game, Input::default(), 40);
    take(&mut game, Resource::Wood, 100);
    build(&mut game, StructureKind::Tower, 3.0, 5.0);
    assert_eq!((steps, game.goal().done), (vec![1, 3, 4, 4, 5], true));
}

#[test]
fn the_game_runs_equally_fast_at_any_frame_rate() {
    let [slow, fast] = [10, 200].map(|rate| {
        let mut game = small_meadow();
        take(&mut game, Resource::Fibre, 100);
        let away = (game.player().position - on_elder(&game, Vec3::ZERO)).normalize();
        for frame in 0..10 * rate {
            let input =
                Input { movement: Vec2::new(away.x, away.z), jump: frame == rate * 96 / 10, ..Input::default() };
            game.step(&input, Duration::from_secs(1) / rate);
        }
        game
    });
    assert!(slow.player().position.distance(fast.player().position) < 0.02);
    assert_eq!(slow.creatures()[1].joints(), fast.creatures()[1].joints());
    assert_eq!(stocks(&slow), stocks(&fast));
}
