//! Step 4: the frame, as a job graph.

mod bees;
mod creature;
mod picture;

use std::error::Error;
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use hemiola_foliage::Time;
use hemiola_jobs::{Graph, Jobs};
use hemiola_tick::{Published, Viewer};
use hemiola_trace::{Stat, TrackingAllocator};

use bees::Meadow;
use creature::Creature;
use picture::Picture;

/// Optional: it gives Tracy the memory of each system.
#[global_allocator]
static ALLOCATOR: TrackingAllocator = TrackingAllocator::system();

const STEP: Duration = Duration::from_millis(16);

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let outcome = match arguments.as_slice() {
        [level, frames, png] if let Ok(frames) = frames.parse() => play(level.as_ref(), frames, png.as_ref()),
        _ => Err("usage: beekeeper LEVEL.glb FRAMES PICTURE.png".into()),
    };
    outcome.inspect_err(|error| eprintln!("error: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn play(level: &Path, frames: u32, png: &Path) -> Result<(), Box<dyn Error>> {
    let jobs = Jobs::default();
    let mut creature = Creature::load(level)?;
    let (mut picture, camera) = (Picture::new()?, picture::camera(&creature));
    let mut meadow = Meadow { hive: camera.target };
    let (mut ticks, bees) = bees::swarm(&jobs, &meadow)?;
    ticks.set_viewers(&[Viewer::at(camera.eye)]);

    // A slot stands for a piece of your data. Each job says which it reads and writes.
    let mut graph = Graph::builder("frame");
    let clock_slot = graph.slot::<Duration>("clock");
    let creature_slot = graph.slot::<Creature>("creature");
    let meadow_slot = graph.slot::<Meadow>("meadow");
    graph.job("animate", (clock_slot.read(), creature_slot.write()), |(clock, creature), _| {
        creature.animate(clock.as_secs_f32());
    });
    let swarm = ticks.add_to_graph(&mut graph, "swarm", meadow_slot);
    graph
        .job("move hive", (clock_slot.read(), meadow_slot.write()), move |(clock, meadow), _| {
            meadow.hive.y = camera.target.y + 0.2 * clock.as_secs_f32().sin();
        })
        .before(swarm.run);
    let mut graph = graph.build()?;

    let mut published = Published::default();
    let harvested = Stat::counter("beekeeper/harvested");
    for number in 0..frames {
        let clock = STEP * (number + 1);
        let now = Time(clock.as_millis() as u64);
        if number % 600 == 10 {
            harvested.add(creature.harvest(now)?.into());
        }
        let bindings = [
            clock_slot.bind(&clock),
            creature_slot.bind_mut(&mut creature),
            meadow_slot.bind_mut(&mut meadow),
            swarm.ticks.bind_mut(&mut ticks),
            swarm.delta.bind(&STEP),
            swarm.published.bind_mut(&mut published),
        ];
        graph.run(&jobs, bindings)?;
        picture.draw(camera, now, &creature, ticks.views(bees))?;
        hemiola_trace::frame_mark();
    }

    picture.save(png)?;
    let (bees, drawn) = (ticks[bees].stats(), picture.renderer.stats());
    println!("{} of {} bees ticked in {:.0?}", bees.ticked, bees.objects, bees.spent);
    println!("{} plants harvested", harvested.get());
    println!("{} plants drawn\n{} falling plants drawn", drawn.plants_drawn, drawn.debris_drawn);
    println!("{} bees drawn", drawn.animals_drawn);
    Ok(())
}
