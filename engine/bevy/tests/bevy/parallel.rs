//! `par_for_each`.

use std::collections::HashSet;
use std::sync::Mutex;

use hemiola_bevy::{Budget, TickViewer};

use super::*;

#[derive(Component)]
struct Hat;

#[derive(Component)]
struct Stunned;

#[derive(Component)]
#[component(storage = "SparseSet")]
struct Sparse;

/// Plays entities in several tables while some leave. Returns their brains, and how many Bevy saw change in each frame.
fn outcome<M>(system: impl IntoSystem<(), (), M>) -> (Vec<Brain>, Vec<usize>) {
    let mut app = app(Settings::all_cores(Budget::Count(700)));
    app.add_systems(Update, system).world_mut().spawn((TickViewer, Position(100.0)));
    let mut row = spawn_row(&mut app, 5000);
    row.iter().step_by(3).for_each(|&entity| _ = app.world_mut().entity_mut(entity).insert(Hat));
    row.iter().step_by(7).for_each(|&entity| _ = app.world_mut().entity_mut(entity).insert((Stunned, Sparse)));
    let changed = app.register_system(|brains: Query<(), Changed<Brain>>| brains.iter().count());
    let frame = |number: usize| {
        app.world_mut().despawn(row.swap_remove(number * 31));
        app.update();
        app.world_mut().run_system(changed).unwrap()
    };
    let changes = (0..30).map(frame).collect();
    (row.iter().map(|&entity| brain(&app, entity)).collect(), changes)
}

#[test]
fn it_ticks_and_marks_the_same_entities_as_the_serial_loop() {
    type Brains<'w, 's, F> = Budgeted<'w, 's, Brain, &'static mut Brain, Without<F>>;
    let serial = outcome(|mut brains: Brains<Stunned>| brains.for_each(|mut brain, tick| brain.tick(tick)));
    assert!(serial.1[1..].iter().all(|changed| (500..700).contains(changed)), "{:?}", serial.1);
    assert!(serial == outcome(|mut brains: Brains<Stunned>| brains.par_for_each(|brain, tick| brain.tick(tick))));
    assert!(serial == outcome(|mut brains: Brains<Sparse>| brains.par_for_each(|brain, tick| brain.tick(tick))));
}

#[test]
fn it_runs_on_bevys_own_threads() {
    static THREADS: Mutex<Option<HashSet<String>>> = Mutex::new(None);
    let mut app = app(Settings::all_cores(Budget::Count(200)));
    app.add_systems(Update, |mut brains: Budgeted<Brain>| {
        brains.par_for_each(|_, _| {
            std::thread::sleep(Duration::from_micros(100));
            THREADS.lock().unwrap().get_or_insert_default().extend(std::thread::current().name().map(str::to_owned));
        });
    });
    spawn_row(&mut app, 1000);
    let on_pool = (0..500).any(|_| {
        app.update();
        THREADS.lock().unwrap().iter().flatten().any(|name| name.starts_with("Compute Task Pool"))
    });
    assert!(on_pool, "{THREADS:?}");
}

#[test]
fn each_slice_of_a_long_task_sees_the_one_before() {
    let mut app = app(Settings::all_cores(Budget::Count(1000)));
    app.add_systems(Update, |mut brains: Budgeted<Brain>| {
        brains.par_for_each(|brain, tick| {
            brain.tick(tick);
            if brain.ticks < 5 {
                tick.tick_again();
            }
        });
    });
    let row = spawn_row(&mut app, 50);
    app.update();
    assert!(row.iter().all(|&entity| brain(&app, entity) == Brain { ticks: 5, lived: FRAME }));
}
