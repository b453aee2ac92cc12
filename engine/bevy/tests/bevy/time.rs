//! What time the ticks are given.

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
    assert_eq!(with_brains(&mut app, |brains| [brains.wake(row[0]), brains.wake(stranger)]), [true, false]);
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
