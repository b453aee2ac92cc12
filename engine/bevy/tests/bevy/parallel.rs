//! `par_for_each`.

use std::collections::HashSet;
use std::sync::Mutex;

use super::*;

#[derive(Component)]
struct Hat;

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
    assert!(serial.1[1..].iter().all(|changed| *changed == 700), "{:?}", serial.1);
    assert!(serial == outcome(|mut brains: Brains<Stunned>| brains.par_for_each(|mut brain, tick| brain.tick(tick))));
    assert!(serial == outcome(|mut brains: Brains<Sparse>| brains.par_for_each(|mut brain, tick| brain.tick(tick))));
}

#[test]
fn it_runs_on_bevys_own_threads() {
    static THREADS: Mutex<Option<HashSet<String>>> = Mutex::new(None);
    let mut app = app(Settings::round_robin(Budget::Count(200)));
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
        brains.par_for_each(|mut brain, tick| {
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

#[test]
fn each_entity_gets_its_whole_item_and_only_what_it_writes_counts_as_changed() {
    let mut app = app(Settings::round_robin(Budget::Count(500)));
    app.add_systems(Update, |mut brains: Budgeted<Brain, (&mut Brain, &mut Health, &Position, Has<Sparse>)>| {
        brains.par_for_each(|(mut brain, mut health, at, is_sparse), tick| {
            brain.tick(tick);
            if is_sparse {
                health.0 += at.0 as u32;
            }
        });
    });
    let row = spawn_row(&mut app, 2000);
    insert_all(&mut app, &row, Health::default);
    insert_all(&mut app, &row[1500..], || Sparse);
    let changed = app.register_system(|healths: Query<(), Changed<Health>>| healths.iter().count());
    app.world_mut().run_system(changed).unwrap();
    play(&mut app, 8);
    assert_eq!(app.world_mut().run_system(changed).unwrap(), 500);
    for (x, &entity) in (0..).zip(&row) {
        assert_eq!(app.world().get::<Health>(entity).unwrap().0, if x < 1500 { 0 } else { 2 * x });
    }
}
