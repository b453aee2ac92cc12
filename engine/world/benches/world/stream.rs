//! A source crosses a world and comes back, ten times.

use std::time::{Duration, Instant};

use glam::vec3;
use hemiola_jobs::Jobs;
use hemiola_trace::MemoryTag;
use hemiola_world::{Effect, Files, Runtime, RuntimeSettings, Source, World};

use crate::{generate, megabytes};

const BUDGET: Duration = Duration::from_micros(500);
/// Metres a frame: 480 m/s at 60 Hz, so that most frames have streaming to do.
const STEP: f32 = 8.0;
/// Stands for the rest of the frame, during which the background thread reads.
const OTHER_WORK: Duration = Duration::from_micros(700);

pub fn run() {
    for (actors, range, trips) in [(100_000, 256.0, 2), (100_000, 128.0, 2), (1_000_000, 256.0, 10)] {
        cross(actors, range, trips);
    }
}

fn cross(actors: usize, range: f32, trips: usize) {
    let (folder, jobs) = (tempfile::tempdir().unwrap(), Jobs::new(1));
    generate::partitioned(folder.path(), actors);
    let start = Instant::now();
    let world =
        World::open_with(&Files::folder(folder.path()), &jobs, |set| set.loading_range = range, |_| {}).unwrap();
    assert!(world.passes() && world.actor_count() == actors);
    let live = |tag: &str| MemoryTag::new(tag).live_bytes();
    println!("\n{actors} actors, loading range {range} m, opened in {:.1?}", start.elapsed());
    println!("  index {}, navigation {}", megabytes(live("world/index")), megabytes(live("world/navigation")));

    let mut settings = RuntimeSettings::default();
    settings.streaming = BUDGET.into();
    let mut runtime = Runtime::new(&world, &jobs, &settings);
    let (side, in_play) =
        (generate::side(actors), || live("world/actors") + live("world/scripts") + live("world/changes"));
    let source =
        |frame: usize| [Source::new(0, vec3(frame as f32 * STEP, 0.0, 0.4 * side + 0.1 * frame as f32 * STEP))];
    let (mut times, mut after_trips, mut most_actors, mut most_bytes) = (Vec::new(), Vec::new(), 0, 0);
    let (frames, mut scripts_run, mut caught_up) = ((side / STEP) as usize, 0, 0);
    for _ in 0..trips {
        runtime.settle(&source(0));
        for frame in (0..frames).chain((0..frames).rev()) {
            scripts_run += runtime
                .update(&source(frame), Duration::from_secs(1) / 60)
                .filter(|effect| matches!(effect, Effect::Print(_)))
                .count();
            let stats = runtime.stats();
            times.push(stats.streaming);
            caught_up += usize::from(runtime.loaded_cells().any(|cell| {
                let at = glam::vec2(source(frame)[0].position.x, source(frame)[0].position.z);
                at.clamp(cell.min, cell.max) == at
            }));
            (most_actors, most_bytes) = (most_actors.max(stats.actors), most_bytes.max(in_play()));
            let start = Instant::now();
            while start.elapsed() < OTHER_WORK {
                std::hint::spin_loop();
            }
        }
        runtime.settle(&[]);
        after_trips.push(in_play());
    }
    times.sort();
    let share = |at: f64| times[((times.len() - 1) as f64 * at) as usize].div_duration_f64(BUDGET);
    let full = times.iter().filter(|time| **time > BUDGET.mul_f32(0.9)).count();
    println!(
        "  streaming over its budget of {BUDGET:?}: p50 {:.2}, p99 {:.2}, max {:.2}",
        share(0.5),
        share(0.99),
        share(1.0)
    );
    println!(
        "  {} frames: {full} used the budget up, {caught_up} had the source's cell loaded; {scripts_run} handlers ran",
        times.len()
    );
    println!("  at most {most_actors} actors loaded, in {}", megabytes(most_bytes));
    println!("  bytes left after each round trip: {after_trips:?}");
}
