//! What time the ticks are given.

use bevy_ecs::entity_disabling::Disabled;
use bevy_time::{Fixed, Virtual};

use super::*;

#[test]
fn an_entity_that_waits_gets_all_its_time() {
    let mut app = app(Settings::round_robin(Budget::Count(2)));
    app.add_systems(Update, think);
    let row = spawn_row(&mut app, 10);
    play(&mut app, 50);
    with_brains(&mut app, |brains| brains.configure(|s| s.budget = Budget::None)).unwrap();
    app.update();
    assert!(row.iter().all(|&entity| brain(&app, entity) == Brain { ticks: 11, lived: FRAME * 51 }));
}

#[test]
fn a_disabled_entity_loses_only_the_time_that_it_is_disabled_wherever_its_turn_falls() {
    let mut app = app(Settings::round_robin(Budget::Count(1)));
    let row = spawn_row(&mut app, 100);
    let all = row.clone();
    // After the frame has begun, and before the ticks.
    let disable = move |mut commands: Commands, mut frame: Local<u32>| {
        *frame += 1;
        all.iter().filter(|_| *frame == 100).for_each(|&entity| _ = commands.entity(entity).insert(Disabled));
    };
    app.add_systems(Update, (disable, think).chain());
    play(&mut app, 150);
    with_brains(&mut app, |brains| assert!(brains.stats().asleep == 100 && !brains.tick_soon(row[0])));
    row.iter().for_each(|&entity| _ = app.world_mut().entity_mut(entity).remove::<Disabled>());
    play(&mut app, 30);
    for entity in row {
        let pending = with_brains(&mut app, |brains| brains.pending(entity)).unwrap();
        assert_eq!(brain(&app, entity).lived + pending, FRAME * 129);
    }
}

#[test]
fn orders_start_soon_within_the_budget_or_at_once_beyond_it() {
    let mut app = app(Settings::round_robin(Budget::Count(20)));
    app.add_systems(Update, think);
    let row = spawn_row(&mut app, 10_000);
    app.update();
    let ticked = |app: &App, units: &[Entity]| units.iter().filter(|&&unit| brain(app, unit).ticks == 1).count();

    with_brains(&mut app, |brains| assert!(row[5000..5100].iter().all(|&unit| brains.tick_soon(unit))));
    play(&mut app, 5);
    assert_eq!(ticked(&app, &row[5000..5100]), 50);
    play(&mut app, 5);
    assert_eq!((ticked(&app, &row[5000..5100]), ticked(&app, &row)), (100, 220));

    with_brains(&mut app, |brains| assert!(row[6000..6100].iter().all(|&unit| brains.tick_next_frame(unit))));
    app.update();
    assert_eq!(ticked(&app, &row[6000..6100]), 100);
}

#[test]
fn a_system_that_runs_before_the_ticks_sees_the_latest_stats() {
    #[derive(Resource, Default)]
    struct Seen(Vec<usize>);

    let mut app = app(Settings::round_robin(Budget::Count(7)));
    let read = |brains: Budgeted<Brain, ()>, mut seen: ResMut<Seen>| seen.0.push(brains.stats().ticked);
    app.init_resource::<Seen>().add_systems(Update, (read, think).chain());
    spawn_row(&mut app, 100);
    play(&mut app, 3);
    assert_eq!(app.world().resource::<Seen>().0, [0, 7, 7]);
}

#[test]
fn virtual_time_pauses_and_scales_the_ticks() {
    let mut app = app(Settings::batched());
    app.add_systems(Update, think);
    let entity = spawn_row(&mut app, 1)[0];
    app.update();
    app.world_mut().resource_mut::<Time<Virtual>>().pause();
    play(&mut app, 100);
    app.world_mut().resource_mut::<Time<Virtual>>().unpause();
    app.world_mut().resource_mut::<Time<Virtual>>().set_relative_speed(3.0);
    app.update();
    assert_eq!(brain(&app, entity), Brain { ticks: 2, lived: FRAME * 4 });
}

#[test]
fn a_fast_clock_loses_no_time() {
    let mut app = app(Settings::batched());
    app.add_systems(Update, think).world_mut().resource_mut::<Time<Virtual>>().set_relative_speed(20.0);
    app.insert_resource(TimeUpdateStrategy::ManualDuration(FRAME * 10));
    let entity = spawn_row(&mut app, 1)[0];
    let frame = |_| {
        app.update();
        app.world().resource::<Time>().delta()
    };
    let passed: Duration = (0..3).map(frame).sum();
    assert_eq!(brain(&app, entity).lived, passed);
}

#[test]
fn a_frame_in_which_the_system_does_not_run_gives_no_time() {
    let mut app = app(Settings::priority_async(Budget::Count(10)));
    let is_playing = |mut frame: Local<u32>| {
        *frame += 1;
        *frame % 100 >= 50
    };
    app.add_systems(Update, think.run_if(is_playing));
    let row = spawn_row(&mut app, 100);
    play(&mut app, 2000);
    assert!(row.iter().all(|&entity| earned(&mut app, entity) == Duration::from_secs(10)));
}

#[test]
fn a_system_in_fixed_update_gets_whole_steps_and_no_frame_passes_its_budget() {
    let (step, cost, time) = (Duration::from_secs(1) / 64, Duration::from_micros(10), Duration::from_millis(1));
    for budget in [Budget::None, Budget::Count(100), Budget::Time(time), Budget::Share(1.0)] {
        let stopwatch = Stopwatch::default();
        let mut app = stopwatch.app(plugin().with_budget(hemiola_bevy::FrameBudget::Time(time)));
        app.add_budget::<Brain>(Settings::round_robin(budget)).insert_resource(Time::<Fixed>::from_duration(step));
        app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs(1) / 30));
        app.add_systems(FixedUpdate, move |mut brains: Budgeted<Brain>, stopwatch: Res<Stopwatch>| {
            brains.for_each(|mut brain, tick| {
                assert!(tick.elapsed() >= step && tick.elapsed().as_nanos().is_multiple_of(step.as_nanos()));
                stopwatch.spend(cost);
                brain.tick(tick);
            });
        });
        let row = spawn_row(&mut app, 300);
        let frames = stopwatch.frames(&mut app, 300);
        assert!(row.iter().all(|&entity| earned(&mut app, entity) == step * 639), "{budget:?}");
        if budget == Budget::None {
            assert_eq!(brain(&app, row[0]).ticks, 639);
        } else {
            let holds = |frame: &Duration| (time * 9 / 10..=time + cost).contains(frame);
            assert!(frames[2..].iter().all(holds), "{budget:?}: {frames:?}");
        }
    }
}

#[test]
fn a_sleeper_sleeps_on_when_it_has_been_disabled_for_a_while() {
    let mut app = app(Settings::batched());
    let row = spawn_row(&mut app, 2);
    let napper = row[1];
    app.add_systems(Update, move |mut brains: Budgeted<Brain>| {
        brains.for_each(|mut brain, tick| {
            brain.tick(tick);
            if tick.entity() == napper {
                tick.sleep_for(FRAME * 20);
            }
        });
    });
    app.update();
    assert!(with_brains(&mut app, |brains| brains.sleep_for(row[0], Duration::from_secs(300))));
    play(&mut app, 5);
    insert_all(&mut app, &row, || Disabled);
    play(&mut app, 50);
    remove_all::<Disabled>(&mut app, &row);
    assert_eq!(ticks_in(&mut app, 14, [row[0], napper]), [0, 0]);
    assert_eq!(ticks_in(&mut app, 1, [row[0], napper]), [0, 1]);
}

#[test]
fn an_order_reaches_an_entity_that_has_yet_to_be_spawned() {
    #[derive(Resource, Default)]
    struct Recruits(Vec<Entity>);

    let mut app = app(Settings::round_robin(Budget::Count(4)));
    let recruit = |mut commands: Commands, mut brains: Budgeted<Brain, ()>, mut recruits: ResMut<Recruits>| {
        let entity = commands.spawn(Brain::default()).id();
        assert!(brains.tick_soon(entity));
        recruits.0.push(entity);
    };
    app.init_resource::<Recruits>().add_systems(Update, (recruit, think).chain());
    spawn_row(&mut app, 1000);
    play(&mut app, 10);
    let recruits = &app.world().resource::<Recruits>().0;
    assert!(recruits.len() == 10 && recruits.iter().all(|&entity| brain(&app, entity).ticks == 1));
}

#[test]
fn a_sleep_that_is_ordered_before_the_system_has_run_holds() {
    let mut app = app(Settings::batched());
    let row = spawn_row(&mut app, 2);
    assert!(with_brains(&mut app, |brains| brains.sleep_for(row[0], FRAME * 20)));
    play(&mut app, 10);
    app.add_systems(Update, think);
    assert_eq!(ticks_in(&mut app, 8, [row[0], row[1]]), [0, 8]);
    assert_eq!(ticks_in(&mut app, 3, [row[0], row[1]]), [3, 3]);
}

#[test]
fn a_sleeper_wakes_on_time_or_when_called() {
    let mut app = app(Settings::batched());
    app.add_systems(Update, |mut brains: Budgeted<Brain>| {
        brains.for_each(|mut brain, tick| {
            brain.tick(tick);
            tick.sleep_for(FRAME * 20);
        });
    });
    let row = spawn_row(&mut app, 2);
    play(&mut app, 10);
    let stranger = app.world_mut().spawn_empty().id();
    assert_eq!(with_brains(&mut app, |brains| [brains.tick_soon(row[0]), brains.tick_soon(stranger)]), [true, false]);
    assert_eq!(ticks_in(&mut app, 1, [row[0], row[1]]), [1, 0]);
    assert_eq!(ticks_in(&mut app, 15, [row[0], row[1]]), [0, 1]);
}
