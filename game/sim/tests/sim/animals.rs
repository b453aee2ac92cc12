use std::time::Duration;

use glam::Vec3;
use groveback_sim::{AnimalId, Config, Game, Input, Scene, Species, Staleness, Strategy};
use hemiola_trace::{AllocationMeter, MemoryTag};

use crate::{FRAME, config, tour};

/// 30,000 animals, which is twice what a frame's budget covers.
fn small_herd(strategy: Strategy, workers: usize) -> Config {
    Config { scale: 0.15, strategy, workers, ..config(Scene::Herd) }
}

fn hash_after_tour(config: &Config) -> u64 {
    let mut game = Game::new(config).unwrap();
    tour(&mut game, 12, |_, _| {});
    game.state_hash()
}

fn ticked(game: &Game) -> usize {
    game.stats().tick_sets.iter().map(|set| set.ticked).sum()
}

#[test]
fn a_deterministic_run_has_one_hash_for_any_workers_and_another_for_another_seed() {
    let alone = hash_after_tour(&small_herd(Strategy::PriorityAsync, 0));
    for workers in [1, 2, 8] {
        assert_eq!(hash_after_tour(&small_herd(Strategy::PriorityAsync, workers)), alone, "{workers} workers");
    }
    assert_ne!(hash_after_tour(&Config { seed: 2, ..small_herd(Strategy::PriorityAsync, 0) }), alone);
}

#[test]
fn strategies_that_choose_the_same_animals_reach_the_same_state() {
    let hash = |strategy| hash_after_tour(&small_herd(strategy, 2));
    let (everyone, ranked) = (hash(Strategy::Naive), hash(Strategy::PriorityAsync));
    assert_eq!([Strategy::Batched, Strategy::Parallel].map(hash), [everyone; 2]);
    assert_eq!([Strategy::PriorityInline, Strategy::PriorityParallel].map(hash), [ranked; 2]);
    assert_ne!(everyone, ranked);
}

#[test]
fn the_herd_ticks_what_its_budget_allows_and_the_nearest_most() {
    let mut game = Game::new(&Config { workers: 1, ..config(Scene::Herd) }).unwrap();
    assert_eq!(game.stats().tick_sets.iter().map(|set| set.objects).sum::<usize>(), 200_000);
    assert_eq!((game.creatures().len(), game.stats().plants), (250, 1_000_000));
    let mut staleness = Staleness::default();
    tour(&mut game, 80, |_, game| {
        let changed: usize = Species::ALL.iter().map(|&species| game.changed_animals(species).len()).sum();
        assert_eq!(changed, ticked(game));
        assert!((15_000..16_100).contains(&changed), "{changed} in frame {}", game.frame());
        staleness.observe(game);
    });
    let (near, all) = (staleness.near_seconds().unwrap() / FRAME.as_secs_f64(), staleness.frames().unwrap());
    assert!(near < 1.0 && all > 2.0 * near, "{near} and {all} frames");
}

#[test]
fn staleness_is_half_a_frame_when_all_tick_and_near_its_bound_when_distance_counts() {
    let judge = |strategy| {
        let config = Config { scale: 0.1, target_fps: 1000, strategy, ..config(Scene::Stampede) };
        let (mut game, mut staleness) = (Game::new(&config).unwrap(), Staleness::default());
        for frame in 0..150 {
            game.step(&Input::default(), FRAME);
            if frame >= 80 {
                staleness.observe(&game);
            }
        }
        (staleness.frames().unwrap(), staleness.over_bound(&game).unwrap(), ticked(&game))
    };
    let [everyone, turns, bands, ranked] =
        [Strategy::Batched, Strategy::RoundRobin, Strategy::Bands, Strategy::PriorityAsync].map(judge);
    assert!((everyone.0 - 0.5).abs() < 1e-3 && (everyone.1 - 1.0).abs() < 1e-3, "{everyone:?}");
    // 960 of 10,000 tick in a frame.
    assert!((turns.0 - 5.2).abs() < 0.3 && turns.1 > 1.4, "{turns:?}");
    assert!((800..1100).contains(&bands.2), "bands are tuned to the budget: {bands:?}");
    assert!([bands, ranked].iter().all(|it| (0.97..1.3).contains(&it.1)), "{bands:?} and {ranked:?}");
}

#[test]
fn every_scene_plays_under_every_strategy_and_its_animals_are_there_before_the_first_frame() {
    for scene in Scene::ALL {
        let mut game = Game::new(&Config { scene, scale: 0.02, workers: 1, ..Config::default() }).unwrap();
        game.set_tick_budget(Duration::from_micros(100));
        let count = |game: &Game| Species::ALL.iter().map(|&species| game.animals(species).len()).sum::<usize>();
        let animals = count(&game);
        for strategy in Strategy::ALL {
            game.set_strategy(strategy);
            assert!(animals >= 48 && count(&game) == animals, "{scene}, {strategy}");
            let mut ticks = 0;
            for frame in 0..20 {
                game.step(&Input { horn: frame == 5, ..Input::default() }, FRAME);
                ticks += ticked(&game);
            }
            assert!(ticks > 0, "{scene}, {strategy}");
        }
    }
}

#[test]
fn a_steady_frame_makes_at_most_eight_allocations() {
    for workers in [0, 1] {
        let mut game = Game::new(&small_herd(Strategy::PriorityAsync, workers)).unwrap();
        tour(&mut game, 20, |_, _| {});
        let meter = AllocationMeter::new();
        let _metered = meter.enter();
        let mut before = 0;
        tour(&mut game, 20, |_, _| {
            let made = meter.allocations() - std::mem::replace(&mut before, meter.allocations());
            assert!(made <= 8, "{made} allocations with {workers} workers");
        });
    }
}

#[test]
fn switching_strategy_keeps_every_animal_in_its_slot_and_moving() {
    let mut game = Game::new(&config(Scene::Meadow)).unwrap();
    game.set_tick_budget(Duration::from_micros(100));
    for strategy in Strategy::ALL.into_iter().chain([Strategy::Naive, Strategy::Bands, Strategy::RoundRobin]) {
        let drawn = |game: &Game| -> Vec<Vec3> {
            let all = Species::ALL.iter().flat_map(|&species| game.animals(species));
            all.map(|view| view.position_at(game.seconds())).collect()
        };
        let before = drawn(&game);
        game.set_strategy(strategy);
        tour(&mut game, 5, |_, game| assert!(ticked(game) > 0, "{strategy}"));
        let moves: Vec<f32> = drawn(&game).iter().zip(&before).map(|(now, then)| now.distance(*then)).collect();
        assert_eq!(moves.len(), 2_400);
        assert!(moves.iter().all(|&moved| moved < 2.0), "{strategy}: an animal jumped");
        // A third fly. The others start at rest, and may stop to feed.
        assert!(moves.iter().filter(|&&moved| moved > 0.01).count() > 700, "{strategy}");
    }
}

#[test]
fn the_budget_sets_how_many_tick() {
    let mut game = Game::new(&small_herd(Strategy::PriorityAsync, 0)).unwrap();
    let counts = [1, 4].map(|milliseconds| {
        game.set_tick_budget(Duration::from_millis(milliseconds));
        game.step(&Input::default(), FRAME);
        ticked(&game)
    });
    assert!(counts[1] > 3 * counts[0], "{counts:?}");
}

#[test]
fn an_animal_can_be_picked_and_explained() {
    let mut game = Game::new(&config(Scene::Meadow)).unwrap();
    for strategy in [Strategy::PriorityAsync, Strategy::Bands, Strategy::Naive] {
        game.set_strategy(strategy);
        game.step(&Input::default(), FRAME);
        let above = game.animals(Species::Crane)[3].position_at(game.seconds()) + Vec3::Y;
        let picked = game.pick_animal(above, Vec3::NEG_Y).unwrap();
        assert_eq!(picked, AnimalId { species: Species::Crane, slot: 3 });
        assert!(game.explain(picked).starts_with("crane 3") && game.explain(picked).contains("A tick costs"));
        assert_eq!(game.pick_animal(above + Vec3::Y * 100.0, Vec3::Y), None);
    }
}

/// The meter counts this test's own bytes, so the other tests in the process do not disturb it.
#[test]
fn nine_tenths_of_the_herds_heap_are_attributed_to_a_system_or_to_content() {
    let (meter, leftover) = (AllocationMeter::new(), MemoryTag::new("test/unattributed"));
    let _metered = meter.enter();
    let _tagged = leftover.enter();
    let mut game = Game::new(&Config { workers: 1, ..config(Scene::Herd) }).unwrap();
    tour(&mut game, 5, |_, _| {});
    assert!(meter.live_bytes() > 20_000_000 && leftover.live_bytes() < meter.live_bytes() / 10);
    for name in ["ticks/starling", "content/elder", "foliage/gardens", "game/terrain"] {
        assert!(MemoryTag::all().any(|tag| tag.name() == name && tag.live_bytes() > 0), "{name}");
    }
}

#[test]
fn far_animals_tick_in_coarse_detail_under_a_ranking_or_bands() {
    for strategy in [Strategy::PriorityAsync, Strategy::Bands, Strategy::Batched] {
        let mut game = Game::new(&Config { scale: 0.02, ..small_herd(strategy, 0) }).unwrap();
        (0..20).for_each(|_| game.step(&Input::default(), FRAME));
        let mut counts = [0; 2];
        for (view, slot) in game.animals(Species::Sheep).iter().zip(0..) {
            let distance = game.player().position.distance(view.position.into());
            let is_coarse = game.explain(AnimalId { species: Species::Sheep, slot }).contains("coarse detail");
            // Between the two, hysteresis leaves an animal as it was.
            if !(95.0..120.0).contains(&distance) {
                assert_eq!(is_coarse, distance > 100.0 && strategy != Strategy::Batched, "{strategy} at {distance} m");
                counts[usize::from(distance > 100.0)] += 1;
            }
        }
        assert!(counts[0] > 0 && counts[1] > 0, "{counts:?}");
    }
}
