//! A headless Bevy app: 200,000 people walk in every frame, and choose their way for two milliseconds of it.

use std::time::Duration;

use bevy_app::{ScheduleRunnerPlugin, prelude::*};
use bevy_ecs::prelude::*;
use bevy_time::{Time, TimePlugin};
use hemiola_bevy::{AddBudget, Budgeted, FrameBudget, HemiolaPlugin, Settings, TickViewer};

/// In a game, this is Bevy's `GlobalTransform`.
#[derive(Component)]
struct Position([f32; 3]);

#[derive(Component, Default)]
struct Brain {
    heading: f32,
    velocity: [f32; 2],
    thoughts: u32,
}

fn main() {
    let runner = ScheduleRunnerPlugin::run_loop(Duration::from_secs(1) / 60);
    let plugin = HemiolaPlugin::new(|at: &Position| at.0, |time: &Time| time.delta());
    App::new()
        .add_plugins((TaskPoolPlugin::default(), TimePlugin, runner))
        .add_plugins(plugin.with_budget(FrameBudget::Time(Duration::from_millis(2))))
        .add_budget::<Brain>(Settings::budgeted())
        .add_systems(Startup, spawn)
        .add_systems(Update, (walk, think, report).chain())
        .run();
}

fn spawn(mut commands: Commands) {
    let grid = (0..200_000).map(|i| Position([(i % 500) as f32 * 2.0, 0.0, (i / 500) as f32 * 2.0]));
    commands.spawn_batch(grid.map(|at| (at, Brain::default())));
    commands.spawn((TickViewer, Position([0.0; 3])));
}

fn walk(mut people: Query<(&mut Position, &Brain)>, time: Res<Time>) {
    for (mut at, brain) in &mut people {
        at.0[0] += brain.velocity[0] * time.delta_secs();
        at.0[2] += brain.velocity[1] * time.delta_secs();
    }
}

fn think(mut people: Budgeted<Brain, (&mut Brain, &Position)>) {
    people.for_each(|(mut brain, &Position([x, _, z])), tick| {
        let wanted = (1..8).map(|octave| (x / octave as f32).sin() * (z / octave as f32).cos()).sum::<f32>();
        brain.heading += (wanted - brain.heading) * (1.0 - (-tick.dt()).exp());
        brain.velocity = [brain.heading.cos(), brain.heading.sin()];
        brain.thoughts += 1;
    });
}

fn report(people: Query<(&Position, &Brain)>, mut frames: Local<u32>, mut exit: MessageWriter<AppExit>) {
    *frames += 1;
    if *frames == 180 {
        for (from, to) in [(0.0, 20.0), (20.0, 200.0), (200.0, 2000.0)] {
            let ring = people.iter().filter(|(at, _)| (from..to).contains(&at.0[0].hypot(at.0[2])));
            let (count, thoughts) = ring.fold((0, 0), |(count, sum), (_, brain)| (count + 1, sum + brain.thoughts));
            println!("{count} people from {from} to {to} m away thought {} times each in 180 frames", thoughts / count);
        }
        exit.write(AppExit::Success);
    }
}
