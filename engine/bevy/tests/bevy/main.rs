//! Whole Bevy apps, with a game clock and a stopwatch that the test sets.

mod budgets;
mod misuse;
mod ordinary;
mod parallel;
mod random_apps;
mod time;
mod world;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_time::{Time, TimePlugin, TimeUpdateStrategy};
use hemiola_bevy::{AddBudget, Budget, Budgeted, HemiolaPlugin, Settings, TickContext, TickViewer};

const FRAME: Duration = Duration::from_millis(10);

#[derive(Component)]
struct Position(f32);

#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
struct Brain {
    ticks: u32,
    lived: Duration,
}

impl Brain {
    fn tick(&mut self, tick: &TickContext) {
        self.ticks += 1;
        self.lived += tick.elapsed();
    }
}

#[derive(Component)]
struct Wolf;

#[derive(Component)]
struct Stunned;

#[derive(Component)]
#[component(storage = "SparseSet")]
struct Sparse;

#[derive(Component, Default)]
struct Health(u32);

/// Stands still but for what the test spends.
#[derive(Resource, Clone, Default)]
struct Stopwatch(Arc<AtomicU64>);

impl Stopwatch {
    fn now(&self) -> Duration {
        Duration::from_nanos(self.0.load(Relaxed))
    }

    fn spend(&self, time: Duration) {
        self.0.fetch_add(time.as_nanos() as u64, Relaxed);
    }

    /// With no budget or system yet.
    fn app(&self, plugin: HemiolaPlugin<Position, Time, [f32; 3]>) -> App {
        let (mut app, stopwatch) = (bare_app(), self.clone());
        app.add_plugins(plugin.with_stopwatch(move || stopwatch.now())).insert_resource(self.clone());
        app
    }

    /// What each of the next frames takes.
    fn frames(&self, app: &mut App, frames: u32) -> Vec<Duration> {
        let frame = |_| {
            let start = self.now();
            app.update();
            self.now() - start
        };
        (0..frames).map(frame).collect()
    }
}

fn think_if<F: bevy_ecs::query::QueryFilter>(mut brains: Budgeted<Brain, &mut Brain, F>) {
    brains.for_each(|mut brain, tick| brain.tick(tick));
}

fn think(mut brains: Budgeted<Brain>) {
    brains.for_each(|mut brain, tick| brain.tick(tick));
}

fn plugin() -> HemiolaPlugin<Position, Time, [f32; 3]> {
    HemiolaPlugin::new(|at| [at.0, 0.0, 0.0], Time::delta)
}

fn bare_app() -> App {
    let mut app = App::new();
    let pools = TaskPoolPlugin { task_pool_options: TaskPoolOptions::with_num_threads(5) };
    app.add_plugins((pools, TimePlugin)).insert_resource(TimeUpdateStrategy::ManualDuration(FRAME));
    // Bevy's first frame takes no time.
    app.update();
    app
}

/// Without a system.
fn app(settings: Settings) -> App {
    let mut app = bare_app();
    app.add_plugins(plugin()).add_budget::<Brain>(settings);
    app
}

/// One entity at each metre from the origin.
fn spawn_row(app: &mut App, count: usize) -> Vec<Entity> {
    app.world_mut().spawn_batch((0..count).map(|x| (Position(x as f32), Brain::default()))).collect()
}

fn insert_all<B: Bundle>(app: &mut App, entities: &[Entity], bundle: impl Fn() -> B) {
    entities.iter().for_each(|&entity| _ = app.world_mut().entity_mut(entity).insert(bundle()));
}

fn remove_all<B: Bundle>(app: &mut App, entities: &[Entity]) {
    entities.iter().for_each(|&entity| _ = app.world_mut().entity_mut(entity).remove::<B>());
}

fn total_ticks(app: &App, entities: &[Entity]) -> u32 {
    entities.iter().map(|&entity| brain(app, entity).ticks).sum()
}

/// The time that it has been given, and that it is owed.
fn earned(app: &mut App, entity: Entity) -> Duration {
    brain(app, entity).lived + with_brains(app, |brains| brains.pending(entity)).unwrap()
}

fn play(app: &mut App, frames: u32) {
    (0..frames).for_each(|_| app.update());
}

fn brain(app: &App, entity: Entity) -> Brain {
    *app.world().get(entity).unwrap()
}

/// How often each of these ticks in the next frames.
fn ticks_in<const N: usize>(app: &mut App, frames: u32, entities: [Entity; N]) -> [u32; N] {
    let before = entities.map(|entity| brain(app, entity).ticks);
    play(app, frames);
    std::array::from_fn(|index| brain(app, entities[index]).ticks - before[index])
}

/// Calls the methods of `Budgeted` between frames.
fn with_brains<R>(app: &mut App, work: impl FnOnce(&mut Budgeted<Brain, ()>) -> R) -> R {
    let mut state = bevy_ecs::system::SystemState::<Budgeted<Brain, ()>>::new(app.world_mut());
    work(&mut state.get_mut(app.world_mut()).unwrap())
}
