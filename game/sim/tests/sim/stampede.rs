use glam::{Vec2, Vec3, Vec3Swizzles};
use groveback_sim::{Atlas, Config, Game, Input, Scene, Species, Strategy};
use hemiola_trace::AllocationMeter;

use crate::{FRAME, config, hold, tour};

const WALKERS: [Species; 4] = [Species::Sheep, Species::Deer, Species::Boar, Species::Rabbit];

fn walkers(game: &Game) -> impl Iterator<Item = Vec2> {
    WALKERS.iter().flat_map(|&species| game.animals(species)).map(|view| Vec3::from(view.position).xz())
}

#[test]
fn the_tour_startles_two_thousand_of_a_hundred_thousand_every_four_seconds() {
    let mut game = Game::new(&Config { target_fps: 240, ..config(Scene::Stampede) }).unwrap();
    assert_eq!(game.stats().tick_sets.iter().map(|set| set.objects).sum::<usize>(), 100_000);
    let mut startled = Vec::new();
    tour(&mut game, 600, |input, game| {
        startled.extend(input.horn.then_some(0));
        startled.last_mut().into_iter().for_each(|count| *count += game.stats().startled);
    });
    assert!(startled.len() == 3 && startled.iter().all(|&count| count >= 2_000), "{startled:?}");
}

#[test]
fn startled_animals_run_from_the_horn_and_their_searches_allocate_nothing() {
    let mut game = Game::new(&Config { scale: 0.05, strategy: Strategy::Batched, ..config(Scene::Stampede) }).unwrap();
    (0..10).for_each(|_| game.step(&Input::default(), FRAME));
    let horn = game.player().position.xz();
    let before: Vec<f32> = walkers(&game).map(|at| at.distance(horn)).collect();
    let meter = AllocationMeter::new();
    {
        let _metered = meter.enter();
        game.step(&Input { horn: true, ..Input::default() }, FRAME);
    }
    // One is the message that the horn has sounded, if a test beside this one is recording.
    assert!(game.stats().startled > 100 && meter.allocations() <= 1, "{}", meter.allocations());
    hold(&mut game, Input::default(), 2);
    let fled = |range: std::ops::Range<f32>| {
        let gains = walkers(&game).zip(&before).filter(|(_, before)| range.contains(before));
        let gains: Vec<f32> = gains.map(|(at, before)| at.distance(horn) - before).collect();
        gains.iter().filter(|&&gain| gain > 4.0).count() as f32 / gains.len() as f32
    };
    assert!(fled(15.0..55.0) > 0.9 && fled(70.0..200.0) < 0.02, "{} and {}", fled(15.0..55.0), fled(70.0..200.0));
}

/// How many search for a way out in the next two seconds.
fn startled(game: &mut Game) -> u32 {
    let step = |_| {
        game.step(&Input::default(), 3 * FRAME);
        game.stats().startled
    };
    (0..40).map(step).sum()
}

#[test]
fn the_herd_comes_back_after_each_horn() {
    let [calm, scared] = [false, true].map(|horn| {
        let config = Config { scale: 0.03, strategy: Strategy::Batched, ..config(Scene::Stampede) };
        let mut game = Game::new(&config).unwrap();
        for _ in 0..4 {
            game.step(&Input { horn, ..Input::default() }, FRAME);
            hold(&mut game, Input::default(), 9);
        }
        walkers(&game).filter(|at| at.distance(game.player().position.xz()) < 60.0).count()
    });
    assert!(calm > 80 && 10 * scared > 9 * calm, "{scared} of {calm}");
}

#[test]
fn a_stampede_can_be_called_to_the_meadow_and_each_strategy_meets_the_same_herd() {
    let mut game = crate::small_meadow();
    let animals = |game: &Game| Species::ALL.iter().map(|&species| game.animals(species).len()).sum::<usize>();
    let counts = [Strategy::AllAsync, Strategy::Batched, Strategy::Bands].map(|strategy| {
        game.call_stampede(strategy);
        assert!(game.is_stampede() && game.strategy() == strategy && animals(&game) == 20_000);
        startled(&mut game)
    });
    assert!(counts[0] > 1000 && counts.iter().all(|count| 20 * count.abs_diff(counts[0]) < counts[0]), "{counts:?}");
    game.end_stampede();
    assert_eq!((game.is_stampede(), animals(&game), startled(&mut game)), (false, 480, 0));
}

#[test]
fn every_strategy_gives_a_stampede_one_hash_on_any_number_of_workers() {
    for strategy in Strategy::ALL {
        let hashes = [0, 3].map(|workers| {
            let config = Config { scale: 0.02, target_fps: 1000, strategy, workers, ..config(Scene::Stampede) };
            let mut game = Game::new(&config).unwrap();
            (0..20).for_each(|frame| game.step(&Input { horn: frame == 5, ..Input::default() }, FRAME));
            game.state_hash()
        });
        assert_eq!(hashes[0], hashes[1], "{strategy}");
    }
}

#[test]
fn animals_keep_out_of_solid_actors_even_in_a_panic() {
    let mut game = Game::new(&Config { scale: 0.1, ..config(Scene::Stampede) }).unwrap();
    let atlas = Atlas::embedded().unwrap();
    let maze = atlas.find("whisperwood").unwrap();
    game.open_atlas(atlas, Some(maze)).unwrap();
    let inside = |game: &Game| {
        let grid = game.navigation().unwrap();
        walkers(game).filter_map(|at| grid.cell_at(at)).filter(|&cell| !grid.is_open(cell)).count()
    };
    assert!(inside(&game) > 20, "the animals start anywhere");
    for second in 0..4 {
        game.step(&Input { horn: true, ..Input::default() }, FRAME);
        hold(&mut game, Input::default(), 1);
        assert_eq!(inside(&game), 0, "after {second} s");
    }
}
