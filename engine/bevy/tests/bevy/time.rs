//! What time the ticks are given.

use bevy_ecs::entity_disabling::Disabled;
use bevy_time::{Fixed, Virtual};
use hemiola_bevy::Budget;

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
        assert_eq!(brain(&app, entity).lived + pending, FRAME * 130);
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
fn a_run_condition_pauses_them_too() {
    #[derive(Resource)]
    struct Playing;

    let mut app = app(Settings::batched());
    app.add_systems(Update, think.run_if(resource_exists::<Playing>));
    let entity = spawn_row(&mut app, 1)[0];
    play(&mut app, 500);
    app.insert_resource(Playing);
    play(&mut app, 10);
    assert_eq!(brain(&app, entity), Brain { ticks: 10, lived: FRAME * 10 + Duration::from_millis(250) });
}

#[test]
fn a_system_in_fixed_update_loses_no_time() {
    for (step, ticks) in [(FRAME * 4, 25), (FRAME / 4, 100)] {
        let mut app = app(Settings::batched());
        app.insert_resource(Time::<Fixed>::from_duration(step)).add_systems(FixedUpdate, think);
        let entity = spawn_row(&mut app, 1)[0];
        play(&mut app, 100);
        let brain = brain(&app, entity);
        assert!(brain.ticks == ticks && (FRAME * 97..=FRAME * 100).contains(&brain.lived), "{brain:?}");
    }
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

#[test]
fn slow_ticks_end_at_the_deadline() {
    let budget = Duration::from_millis(1);
    let mut app = app(Settings::priority_async(budget));
    app.add_systems(Update, move |mut brains: Budgeted<Brain>| brains.for_each(|_, _| std::thread::sleep(budget)));
    spawn_row(&mut app, 100);
    for _ in 0..10 {
        app.update();
        let stats = with_brains(&mut app, |brains| brains.stats());
        assert!((1..=5).contains(&stats.ticked) && stats.budget == Some(budget), "{stats:?}");
    }
}
