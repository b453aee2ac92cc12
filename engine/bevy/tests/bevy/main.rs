//! Whole Bevy apps, under count budgets and a clock that the test sets.

mod misuse;
mod parallel;
mod time;
mod world;

use std::time::Duration;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_time::{Time, TimePlugin, TimeUpdateStrategy};
use hemiola_bevy::{AddBudget, Budgeted, HemiolaPlugin, Settings, TickContext};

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
