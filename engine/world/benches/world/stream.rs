//! A source crosses a world and comes back, ten times.

use std::time::{Duration, Instant};

use glam::vec3;
use hemiola_jobs::Jobs;
use hemiola_trace::MemoryTag;
use hemiola_world::{Effect, Files, Runtime, RuntimeSettings, Source, World};

use crate::{generate, megabytes};

const BUDGET: Duration = Duration::from_micros(500);
/// Metres a frame. At 60 Hz the first is 480 m/s, at which most frames use the budget up, and the second 120 m/s.
const FLAT_OUT: f32 = 8.0;
const FAST: f32 = 2.0;
/// Stands for the rest of the frame, during which the background thread reads.
const OTHER_WORK: Duration = Duration::from_micros(200);

pub fn run() {
    let jobs = Jobs::new(1);
    for range in [128.0, 256.0] {
        cross(&open(100_000, range, &jobs), &jobs, FAST, 1);
    }
    let world = open(1_000_000, 256.0, &jobs);
    cross(&world, &jobs, FAST, 1);
    cross(&world, &jobs, FLAT_OUT, 10);
}

fn live(tag: &str) -> usize {
    MemoryTag::new(tag).live_bytes()
}

/// Does nothing but watch the clock, so whatever it takes beyond `time` is the machine's doing.
fn spin(time: Duration) -> Duration {
    let start = Instant::now();
    while start.elapsed() < time {
        std::hint::spin_loop();
    }
    start.elapsed()
}

fn against_budget(times: &mut [Duration]) -> String {
    times.sort();
    let [p50, p99, max] =
        [0.5, 0.99, 1.0].map(|at| times[((times.len() - 1) as f64 * at) as usize].div_duration_f64(BUDGET));
    let over = times.iter().filter(|time| **time > BUDGET.mul_f32(1.1)).count() as f64 / times.len() as f64;
    format!("p50 {p50:.2}, p99 {p99:.2}, max {max:.2}; {:.2}% above 1.1", 100.0 * over)
}

fn open(actors: usize, range: f32, jobs: &Jobs) -> World {
    let folder = tempfile::tempdir().unwrap();
    generate::partitioned(folder.path(), actors);
    let start = Instant::now();
    let world = World::open_with(&Files::folder(folder.path()), jobs, |set| set.loading_range = range, |_| {}).unwrap();
    assert!(world.passes() && world.actor_count() == actors);
    println!("\n{actors} actors, loading range {range} m, opened in {:.1?}", start.elapsed());
    println!("  index {}, navigation {}", megabytes(live("world/index")), megabytes(live("world/navigation")));
    world
}

fn cross(world: &World, jobs: &Jobs, step: f32, trips: usize) {
    let mut settings = RuntimeSettings::default();
    settings.streaming = BUDGET.into();
    let mut runtime = Runtime::new(world, jobs, &settings);
    let (side, in_play) =
        (generate::side(world.actor_count()), || live("world/actors") + live("world/scripts") + live("world/changes"));
    let source =
        |frame: usize| [Source::new(0, vec3(frame as f32 * step, 0.0, 0.4 * side + 0.1 * frame as f32 * step))];
    let (mut times, mut after_trips, mut most_actors, mut most_bytes) = (Vec::new(), Vec::new(), 0, 0);
    let (frames, mut scripts_run, mut caught_up) = ((side / step) as usize, 0, 0);
    let mut control = Vec::new();
    for _ in 0..trips {
        runtime.settle(&source(0));
        for frame in (0..frames).chain((0..frames).rev()) {
            scripts_run += runtime
                .update(&source(frame), Duration::from_secs(1) / 60)
                .iter()
                .filter(|effect| matches!(effect, Effect::Print(_)))
                .count();
            let stats = runtime.stats();
            times.push(stats.streaming);
            caught_up += usize::from(runtime.loaded_cells().any(|cell| {
                let at = glam::vec2(source(frame)[0].position.x, source(frame)[0].position.z);
                at.clamp(cell.min, cell.max) == at
            }));
            (most_actors, most_bytes) = (most_actors.max(stats.actors), most_bytes.max(in_play()));
            control.push(spin(BUDGET));
            spin(OTHER_WORK);
        }
        runtime.settle(&[]);
        after_trips.push(in_play());
    }
    let full = times.iter().filter(|time| **time > BUDGET.mul_f32(0.9)).count();
    println!("  at {step} m a frame, as a share of the budget of {BUDGET:?}");
    println!("    streaming:                   {}", against_budget(&mut times));
    println!("    a loop that waits that long: {}", against_budget(&mut control));
    println!(
        "    {} frames: {full} used the budget up, {caught_up} had the source's cell loaded; {scripts_run} handlers ran",
        times.len()
    );
    println!("    at most {most_actors} actors loaded, in {}", megabytes(most_bytes));
    println!("    bytes left after each round trip: {after_trips:?}");
}
