use std::collections::BTreeSet;
use std::fmt::Write;
use std::time::Duration;

use glam::{Vec2, Vec3Swizzles, vec2, vec3};
use hemiola_jobs::Jobs;
use hemiola_nav::{NoPath, Search};
use hemiola_trace::AllocationMeter;
use hemiola_world::{ActorId, Change, Runtime, RuntimeSettings, Source, Value, World, WorldCell};

use crate::{Play, open, try_open};

/// An actor every 8 m over 1,000 m by 800 m: enough to be kept in a temporary file.
fn field() -> World {
    let mut text = String::new();
    for (x, z) in (-62..63).flat_map(|x| (-50..50).map(move |z| (x * 8 + 4, z * 8 + 4))) {
        writeln!(text, "actor.\"{x},{z}\" = {{ position = [{x}, 0, {z}], size = [1, 1, 1] }}").unwrap();
    }
    try_open("streaming = { cell_size = 32, loading_range = 60, margin = 10 }", &text, &[]).unwrap()
}

#[test]
fn exactly_the_cells_near_the_sources_load_and_round_trips_leak_nothing() {
    let (world, meter) = (field(), AllocationMeter::new());
    let jobs = Jobs::new(0);
    let _counted = meter.enter();
    let mut runtime = Runtime::new(&world, &jobs, &RuntimeSettings::default());
    let sources = [Source::new(1, vec3(-301.0, 0.0, 7.0)), Source::new(2, vec3(250.0, 0.0, -90.0))];
    runtime.settle(&sources);
    let in_range = |WorldCell { area: cell, .. }: &&WorldCell| {
        sources
            .iter()
            .any(|source| source.position.xz().clamp(cell.min, cell.max).distance(source.position.xz()) <= 60.0)
    };
    let expected: usize = world.cells().iter().filter(in_range).map(|cell| cell.actor_count).sum();
    assert_eq!((runtime.actors().count(), runtime.stats().actors), (expected, expected));
    assert!(expected > 500 && expected < world.actor_count() / 10);
    assert_eq!(runtime.actors_near(vec2(-304.0, 0.0), 6.0).count(), 4);

    let after_trip = [(); 4].map(|()| {
        for x in (-480..480).chain((-480..480).rev()).step_by(12) {
            runtime.update(&[Source::new(1, vec3(x as f32, 0.0, 0.0))], Duration::from_millis(16));
            std::thread::yield_now();
        }
        runtime.settle(&[]);
        assert_eq!((runtime.actors().count(), runtime.stats().cells), (0, 0));
        meter.live_bytes()
    });
    // Queues keep their room, which depends on timing. One cell's actors take more than this.
    assert!(after_trip.iter().all(|bytes| *bytes < after_trip[0] + 4_000), "{after_trip:?}");
}

#[test]
fn the_margin_stops_flicker_at_a_border() {
    let mut play = Play::new(&open("actor.rock = { position = [10, 0, 10] }", &[]));
    let loaded = [193.0, 191.0, 193.0, 207.0, 209.0, 207.0, 193.0, 191.0].map(|x| {
        play.stand(x, 10.0, 3);
        play.has("rock")
    });
    assert_eq!(loaded, [false, true, true, true, false, false, false, true]);
}

#[test]
fn a_cluster_appears_and_goes_as_one_however_small_the_budget() {
    let mut text =
        String::from("actor.a0 = {}\nactor.other = { position = [900, 0, 0], references.r = { soft = \"a0\" } }\n");
    (1..50).for_each(|n| {
        writeln!(text, "actor.a{n} = {{ position = [{}, 0, 0], references.r = \"a{}\" }}", n * 20, n - 1).unwrap()
    });
    let mut play = Play::with_budgets(&open(&text, &[]), 5, 1);
    let mut watch = |x| {
        let counts = (0..40).map(|_| {
            play.stand(x, 0.0, 1);
            play.runtime.actors().count()
        });
        counts.collect::<Vec<_>>()
    };
    let (coming, going) = (watch(-100.0), watch(-400.0));
    assert_eq!(coming.iter().chain(&going).collect::<BTreeSet<_>>(), BTreeSet::from([&0, &50]));
    assert_eq!(
        coming.iter().position(|count| *count == 50),
        Some(11),
        "one frame to read, and 5 actors in each of the next"
    );
    assert_eq!(going[39], 0);
}

#[test]
fn changes_survive_unloading_and_a_moved_actor_loads_where_it_now_is() {
    let world = open("actor.cart = { size = [2, 2, 2], properties.load = 1 }", &[]);
    let (mut play, cart) = (Play::new(&world), ActorId::of("cart"));
    play.stand(0.0, 0.0, 3);
    let mut moved = play.actor("cart").transform;
    moved.position.x = 3000.0;
    for amount in 2..=5 {
        play.runtime.apply(cart, Change::Property("load".into(), Some(Value::Integer(amount)))).unwrap();
    }
    play.runtime.apply(cart, Change::Transform(moved)).unwrap();
    play.stand(1500.0, 0.0, 3);
    assert!(!play.has("cart"));
    play.stand(3000.0, 0.0, 3);
    assert_eq!((play.actor("cart").transform, play.property("cart", "load")), (moved, Some(Value::Integer(5))));
    assert_eq!(play.runtime.actors_near(vec2(3000.0, 0.0), 0.0).count(), 1);

    let mut copy = Play::new(&world);
    assert_eq!(play.runtime.changes_since(0).count(), 2);
    play.runtime.snapshot().for_each(|(id, change)| copy.runtime.apply(id, change).unwrap());
    copy.stand(3000.0, 0.0, 3);
    assert_eq!(copy.actor("cart"), play.actor("cart"));
    moved.position.y = f32::NAN;
    assert!(copy.runtime.apply(cart, Change::Transform(moved)).is_err());
    assert!(copy.runtime.apply(ActorId::of("nobody"), Change::Solid(true)).is_err());
}

#[test]
fn paths_cross_unloaded_cells_and_follow_their_obstacles() {
    let wall = "actor.wall = { position = [500, 0, 0], size = [1, 3, 40], solid = true }";
    let world = try_open("navigation.bounds = [0, -10, 1000, 10]", wall, &[]).unwrap();
    let (mut play, jobs) = (Play::new(&world), Jobs::new(0));
    let length = |play: &Play| {
        let grid = play.runtime.navigation();
        let search = Search::new(grid.cell_at(Vec2::ZERO).unwrap(), grid.cell_at(vec2(999.0, 0.0)).unwrap());
        search.spawn(grid, &jobs).wait().unwrap().map(|path| path.length())
    };
    assert_eq!(length(&play), Err(NoPath::Unreachable));
    play.runtime.apply(ActorId::of("wall"), Change::Solid(false)).unwrap();
    assert_eq!((length(&play), play.has("wall")), (Ok(999.0), false));
    play.runtime.reload(&world);
    assert_eq!(length(&play), Ok(999.0));
    play.stand(500.0, 0.0, 3);
    play.runtime.apply(ActorId::of("wall"), Change::Solid(true)).unwrap();
    play.stand(0.0, 0.0, 3);
    assert_eq!(length(&play), Err(NoPath::Unreachable));
}

#[test]
fn a_frame_in_which_nothing_happens_allocates_nothing() {
    let script = ("s", "fn on_load() { every(1000, \"rare\"); } fn on_overlap() {} fn rare() {}");
    let mut play = Play::new(&open("actor.s = { script = \"s\", size = [9, 9, 9] }", &[script]));
    play.stand(0.0, 0.0, 10);
    let meter = AllocationMeter::new();
    let _counted = meter.enter();
    (0..4).for_each(|x| play.stand(x as f32, 0.0, 10));
    assert_eq!(meter.allocations(), 0);
}

#[test]
fn settling_ends_though_scripts_move_away_on_each_load_and_back_on_each_unload() {
    let actors = r#"
        actor.a = { script = "s", properties = { loads = 0, home = 0, away = 3000 } }
        actor.b = { script = "s", position = [70, 0, 0], properties = { loads = 0, home = 70, away = 3100 } }"#;
    let script = ("s", "fn on_load() { me.x = me.home; me.loads += 1; } fn on_unload() { me.x = me.away; }");
    let mut play = Play::new(&open(actors, &[script]));
    play.stand(0.0, 0.0, 3);
    play.stand(1500.0, 0.0, 5);
    // One starts a frame before the other, so they are never at rest together.
    play.stand(2900.0, 0.0, 1);
    play.runtime.settle(&[Source::new(7, vec3(3050.0, 0.0, 0.0))]);
    assert_eq!(["a", "b"].map(|id| play.property(id, "loads")), [2, 2].map(|loads| Some(Value::Integer(loads))));
    play.stand(3050.0, 0.0, 2);
    assert!(!play.has("a") && !play.has("b"), "the next update follows the moves");
}
