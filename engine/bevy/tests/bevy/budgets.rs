//! Budgets of time, on a stopwatch that only the ticks move.

use bevy_ecs::system::RunSystemOnce;
use hemiola_bevy::{FrameBudget, Interval, TickBudget, Tier};

use super::*;

const BUDGET: Duration = Duration::from_millis(2);
const COST: Duration = Duration::from_micros(20);

/// Ranking is done by the time of the ticks, on any machine.
fn shared() -> Settings {
    Settings::priority_inline(Budget::Share(1.0))
}

fn timed_think(mut brains: Budgeted<Brain>, stopwatch: Res<Stopwatch>) {
    brains.for_each(|mut brain, tick| {
        stopwatch.spend(COST);
        brain.tick(tick);
    });
}

fn timed_app(budget: FrameBudget, settings: Settings) -> (App, Stopwatch) {
    let stopwatch = Stopwatch::default();
    let mut app = stopwatch.app(plugin().with_budget(budget));
    app.add_budget::<Brain>(settings).add_systems(Update, timed_think);
    app.world_mut().spawn((TickViewer, Position(0.0)));
    (app, stopwatch)
}

fn fill(frames: &[Duration], budget: Duration) -> bool {
    frames.iter().all(|frame| (budget * 9 / 10..=budget + COST).contains(frame))
}

#[test]
fn a_time_of_its_own_holds_for_all_the_systems_of_a_component() {
    let (mut app, stopwatch) = timed_app(FrameBudget::Rate(60.0), Settings::priority_inline(BUDGET));
    spawn_row(&mut app, 1000);
    let frames = stopwatch.frames(&mut app, 20);
    assert!(fill(&frames, BUDGET), "{frames:?}");
    assert_eq!(with_brains(&mut app, |brains| brains.stats().budget), Some(BUDGET));
    app.add_systems(PostUpdate, timed_think).update();
    let frames = stopwatch.frames(&mut app, 20);
    assert!(fill(&frames, BUDGET), "{frames:?}");
}

#[test]
fn components_that_share_the_budget_are_ranked_together() {
    let (mut app, stopwatch) = timed_app(FrameBudget::Time(BUDGET), shared());
    app.add_budget::<Health>(shared());
    app.add_systems(Update, |mut healths: Budgeted<Health>, stopwatch: Res<Stopwatch>| {
        healths.for_each(|mut health, _| {
            stopwatch.spend(COST);
            health.0 += 1;
        });
    });
    let near: Vec<_> = (0..200).map(|_| app.world_mut().spawn((Brain::default(), Position(5.0))).id()).collect();
    let far: Vec<_> = (0..200).map(|_| app.world_mut().spawn((Health(0), Position(2000.0))).id()).collect();
    let frames = stopwatch.frames(&mut app, 400);
    assert!(fill(&frames[2..], BUDGET), "{frames:?}");
    let far: Vec<_> = far.iter().map(|&entity| app.world().get::<Health>(entity).unwrap().0).collect();
    let (near, all_far) = (total_ticks(&app, &near), far.iter().sum::<u32>());
    assert!(near > 20 * all_far && !far.contains(&0), "{near} and {all_far}");

    let halve = |mut budget: TickBudget| {
        assert_eq!((budget.total(), budget.stats().len()), (BUDGET, 2));
        assert_eq!(budget.spent(), budget.stats().iter().map(|stats| stats.spent).sum());
        budget.set(FrameBudget::Time(BUDGET / 2)).unwrap();
    };
    app.world_mut().run_system_once(halve).unwrap();
    let frames = stopwatch.frames(&mut app, 20);
    assert!(fill(&frames, BUDGET / 2), "{frames:?}");
}

#[test]
fn a_frame_rate_leaves_room_for_the_other_systems() {
    let (mut app, stopwatch) = timed_app(FrameBudget::Rate(100.0), shared());
    app.add_systems(PostUpdate, |stopwatch: Res<Stopwatch>| stopwatch.spend(Duration::from_millis(6)));
    spawn_row(&mut app, 1000);
    let frames = stopwatch.frames(&mut app, 100);
    assert!(frames[50..].iter().all(|frame| (8500..=10_000).contains(&frame.as_micros())), "{frames:?}");
}

#[test]
fn a_tier_has_its_rate_and_the_rest_lie_dormant() {
    let settings = shared().with(|s| {
        s.tiers = vec![Tier::top(5), Tier::above(0.1).every(FRAME * 10)];
        s.last_tier = Interval::Never;
    });
    let (mut app, _) = timed_app(FrameBudget::Time(BUDGET), settings);
    let row = spawn_row(&mut app, 1000);
    play(&mut app, 20);
    assert_eq!(ticks_in(&mut app, 100, [row[0], row[30], row[500]]), [100, 10, 0]);
    app.world_mut().get_mut::<Position>(row[500]).unwrap().0 = 0.0;
    play(&mut app, 3);
    assert_eq!(brain(&app, row[500]).lived, FRAME * 123);
}

#[test]
fn the_slowest_entity_is_named() {
    let stopwatch = Stopwatch::default();
    let mut app = stopwatch.app(plugin());
    app.add_budget::<Brain>(shared());
    app.add_systems(Update, |mut brains: Budgeted<Brain, Has<Wolf>>, stopwatch: Res<Stopwatch>| {
        brains.for_each(|is_wolf, _| stopwatch.spend(if is_wolf { COST * 50 } else { COST }));
    });
    let boss = spawn_row(&mut app, 20)[7];
    app.world_mut().entity_mut(boss).insert((Wolf, Name::new("Fenrir")));
    play(&mut app, 5);
    let slowest = app.world_mut().run_system_once(|budget: TickBudget| budget.slowest()).unwrap();
    let sentences: Vec<_> = slowest.iter().map(ToString::to_string).collect();
    assert_eq!(sentences, [format!("\"Fenrir\" ({boss}) took 1.00ms as bevy::Brain")]);
}

#[test]
fn many_systems_read_positions_within_a_twentieth_of_the_budget_and_each_in_its_turn() {
    static NANOS: AtomicU64 = AtomicU64::new(0);
    let position = |at: &Position| {
        NANOS.fetch_add(100, Relaxed);
        [at.0, 0.0, 0.0]
    };
    let plugin = HemiolaPlugin::new(position, <Time>::delta).with_budget(FrameBudget::Time(BUDGET));
    let mut app = bare_app();
    app.add_plugins(plugin.with_stopwatch(|| Duration::from_nanos(NANOS.load(Relaxed))));
    app.add_budget::<Brain>(shared().with(|s| (s.tiers, s.last_tier) = (vec![Tier::above(0.9)], Interval::Never)));
    app.add_systems(Update, |mut all: Query<&mut Position>| all.iter_mut().for_each(|mut at| at.set_changed()));
    (0..40).for_each(|_| _ = app.add_systems(Update, think));
    app.world_mut().spawn((TickViewer, Position(-100.0)));
    let row = spawn_row(&mut app, 1000);
    play(&mut app, 5);

    app.world_mut().get_mut::<Position>(row[700]).unwrap().0 = -100.0;
    for _ in 0..160 {
        let before = NANOS.load(Relaxed);
        app.update();
        // The clock is read after every 256.
        assert!(Duration::from_nanos(NANOS.load(Relaxed) - before) < BUDGET / 20 + Duration::from_micros(30));
    }
    assert_eq!(ticks_in(&mut app, 10, [row[700], row[0]]), [400, 0]);
}
