use std::time::Duration;

use glam::{Vec2, Vec3Swizzles};
use groveback_sim::{Atlas, Config, CreatureId, Game, Input, Request, Resource, Tour};
use hemiola_foliage::KindId;
use hemiola_nav::Search;
use hemiola_world::{Actor, ActorId, Value};

const STEP: Duration = Duration::from_millis(50);

fn start(workers: usize, first: Option<usize>) -> Game {
    let mut game = Game::new(&Config { scale: 0.1, workers, deterministic: true, ..Config::default() }).unwrap();
    game.open_atlas(Atlas::embedded().unwrap(), first).unwrap();
    game
}

fn actor<'a>(game: &'a Game, id: &str) -> &'a Actor {
    game.actors().unwrap().actor(ActorId::of(id)).unwrap_or_else(|| panic!("{id} is not loaded"))
}

fn place(game: &Game, id: &str) -> Vec2 {
    game.actors().unwrap().world().actor(ActorId::of(id)).unwrap().transform.position.xz()
}

/// Runs along the navigation grid's path to an actor. Returns what was said on the way, or `None` if there is no way.
fn run_to(game: &mut Game, id: &str) -> Option<Vec<String>> {
    let grid = game.navigation().unwrap().clone();
    let [from, to] = [game.player().position.xz(), place(game, id)].map(|at| grid.nearest_open(at, 4.0).unwrap());
    let mut said = Vec::new();
    for &cell in Search::new(from, to).run(&grid).ok()?.cells().iter().chain(&[to; 4]) {
        for attempt in 0.. {
            let movement = (grid.center(cell) - game.player().position.xz()) / (8.5 * STEP.as_secs_f32());
            game.step(&Input { movement, run: true, ..Input::default() }, STEP);
            said.extend(game.notices().iter().map(ToString::to_string));
            if movement.length() < 1.0 {
                break;
            }
            assert!(attempt < 400, "stuck at {} on the way to {id}", game.player().position);
        }
    }
    Some(said)
}

#[test]
fn the_three_maps_pass_their_check_and_can_be_walked() {
    let atlas = Atlas::embedded().unwrap();
    assert_eq!(
        atlas.maps().iter().map(|map| map.name()).collect::<Vec<_>>(),
        ["greenhollow", "stonewatch", "whisperwood"]
    );
    for map in atlas.maps() {
        assert_eq!(map.world().problems(), []);
        let (grid, start) = (map.world().navigation(), map.world().actor(ActorId::of("start")).unwrap());
        let reachable = grid.reachable(grid.cell_at(start.transform.position.xz()).unwrap());
        assert!(reachable.len() as u32 > grid.width() * grid.height() * 9 / 10);
    }
}

#[test]
fn the_orchard_gate_stops_the_player_until_wood_is_delivered() {
    let mut game = start(0, None);
    let request = Some(Request::Harvest { creature: CreatureId::ELDER, kind: KindId(0), percent: 50 });
    game.step(&Input { request, ..Input::default() }, STEP);
    let wood = game.pack()[Resource::Wood];
    game.step(&Input { travel: Some(0), ..Input::default() }, STEP);
    assert_eq!(run_to(&mut game, "orchard-chest"), None);
    // Straight at the gate, in the longest frames there are.
    (0..30).for_each(|_| {
        game.step(&Input { movement: Vec2::NEG_Y, run: true, ..Input::default() }, Duration::from_secs(1))
    });
    assert!((0.2..1.0).contains(&(game.player().position.z - place(&game, "orchard-gate").y)));
    assert_eq!(actor(&game, "lamp-1").properties["lit"], Value::Bool(true));

    assert_eq!(run_to(&mut game, "woodpile").unwrap(), ["The wood is delivered, and the gate opens"]);
    assert_eq!(game.pack()[Resource::Wood], wood - 20);
    // The gate is still open after a journey.
    [1, 0].into_iter().for_each(|map| game.step(&Input { travel: Some(map), ..Input::default() }, STEP));
    assert_eq!(run_to(&mut game, "orchard-chest").unwrap(), ["You find 150 food"]);
    assert_eq!((game.pack()[Resource::Food], game.terrain_version()), (150, 2));
    assert_eq!(run_to(&mut game, "barn-basket").unwrap(), ["Bring 200 fibre here, and the gate will open"]);
    assert!(game.actors().unwrap().actor(ActorId::of("orchard-gate")).is_none());
}

#[test]
fn the_other_maps_scripts_can_be_played_through() {
    let mut game = start(0, Some(2));
    assert!(run_to(&mut game, "heart").unwrap().contains(&"You find 80 wood".into()));
    run_to(&mut game, "back-porch").unwrap();
    assert!(!actor(&game, "back-door").solid);
    run_to(&mut game, "start").unwrap();
    assert!(actor(&game, "back-door").solid);

    game.step(&Input { travel: Some(1), ..Input::default() }, STEP);
    let said = ["first-plate", "second-plate", "third-plate", "vault-chest", "north-east-watch"]
        .map(|id| run_to(&mut game, id).unwrap());
    let ends = ["The vault opens", "You find 600 fibre", "A watch fire burns. The next stands in the south-east"];
    assert_eq!(said[2..].concat(), ends);
    assert_eq!((game.pack()[Resource::Wood], game.map_troubles()), (75, &[][..]));
}

#[test]
fn a_steady_frame_on_a_watched_map_allocates_nothing() {
    let config = Config { scale: 0.1, workers: 0, deterministic: true, ..Config::default() };
    // Ranking the animals allocates now and then, which is not what this is about.
    let mut game = Game::new(&Config { strategy: groveback_sim::Strategy::Batched, ..config }).unwrap();
    game.open_atlas(Atlas::open(concat!(env!("CARGO_MANIFEST_DIR"), "/../worlds").as_ref()).unwrap(), Some(0)).unwrap();
    // To and fro beside a lamp, whose script has a timer running.
    let pace = |game: &mut Game| {
        for frame in 0..40 {
            game.step(&Input { movement: if frame < 20 { Vec2::NEG_X } else { Vec2::X }, ..Input::default() }, STEP);
            std::thread::sleep(STEP / 5);
        }
    };
    run_to(&mut game, "lamp-2").unwrap();
    pace(&mut game);
    let meter = hemiola_trace::AllocationMeter::new();
    let _metered = meter.enter();
    pace(&mut game);
    assert_eq!((meter.allocations(), &actor(&game, "lamp-2").properties["lit"]), (0, &Value::Bool(true)));
}

#[test]
fn a_tour_with_maps_has_one_hash_for_any_number_of_workers() {
    let hashes = [0, 1, 3].map(|workers| {
        let (mut game, mut tour) = (start(workers, None), Tour::new());
        for frame in 0..900 {
            let input = Input { travel: (frame == 500).then_some(2), ..tour.next(&game) };
            game.step(&input, STEP);
            assert_eq!(game.map_troubles(), [""; 0]);
            assert!(frame != 499 || actor(&game, "inner-lane").properties.contains_key("settled"));
        }
        game.state_hash()
    });
    assert_eq!(hashes, [hashes[0]; 3]);
}
