//! A frame as a job graph: phases, a job on the game thread, a parallel loop, scratch memory and a background job.
//!
//! `cargo run --release --example frame_graph | dot -Tsvg > frame.svg` draws it, with the critical path in red.

use std::error::Error;

use hemiola_jobs::bumpalo::collections::Vec as ScratchVec;
use hemiola_jobs::{Graph, Jobs};

struct Camera {
    x: f32,
}

struct Spark {
    x: f32,
    speed: f32,
}

const DT: f32 = 1.0 / 60.0;

fn main() -> Result<(), Box<dyn Error>> {
    // Slots stand for the game's data. Each job says which it reads and writes, and gets plain references.
    let mut frame = Graph::builder("frame");
    let camera = frame.slot::<Camera>("camera");
    let sparks = frame.slot::<[Spark]>("sparks");
    let loudness = frame.slot::<f32>("loudness");
    let drawn = frame.slot::<Vec<usize>>("drawn");
    let [update, present] = ["update", "present"].map(|name| frame.phase(name));

    let input = frame.game_thread_job("input", camera.write(), |camera, _| camera.x += 5.0 * DT).in_phase(update).id();
    frame
        .job("physics", sparks.write(), |sparks, context| {
            context.jobs().for_each_chunk(sparks, 8192, |_, chunk| {
                chunk.iter_mut().for_each(|spark| spark.x += spark.speed * DT);
            });
        })
        .in_phase(update);
    // Without either `after`, `build` fails with an error that names both jobs and the slot that they race for.
    frame
        .job("audio", (camera.read(), sparks.read(), loudness.write()), |(camera, sparks, loudness), _| {
            *loudness = sparks.iter().map(|spark| 1.0 / (1.0 + (spark.x - camera.x).powi(2))).sum();
        })
        .after(input)
        .after("physics");
    frame
        .job("cull", (camera.read(), sparks.read(), drawn.write()), |(camera, sparks, drawn), context| {
            let distances = sparks.iter().map(|spark| (spark.x - camera.x).abs()).enumerate();
            let mut near = ScratchVec::from_iter_in(distances.filter(|&(_, metres)| metres < 20.0), context.arena());
            near.sort_unstable_by(|a, b| b.1.total_cmp(&a.1));
            drawn.clear();
            drawn.extend(near.iter().map(|&(index, _)| index));
        })
        .in_phase(present);
    let mut frame = frame.build()?;

    let jobs = Jobs::default();
    let spark = |index: u32| Spark { x: index as f32 * 0.01, speed: (index % 7) as f32 - 3.0 };
    let level = jobs.background("load level", move |_| (0..200_000).map(spark).collect::<Vec<_>>());
    let (mut my_camera, mut my_loudness, mut my_drawn) = (Camera { x: 0.0 }, 0.0, Vec::new());
    // A game would show a loading screen, and call `try_take` each frame.
    let mut my_sparks = level.wait()?;

    for _ in 0..120 {
        // The data is lent for one run, and is the game's again afterwards.
        let bindings = [
            camera.bind_mut(&mut my_camera),
            sparks.bind_mut(&mut my_sparks),
            loudness.bind_mut(&mut my_loudness),
            drawn.bind_mut(&mut my_drawn),
        ];
        frame.run(&jobs, bindings)?;
    }

    let stats = frame.stats();
    eprintln!("drew {} of {} sparks; loudness {my_loudness:.0}", my_drawn.len(), my_sparks.len());
    eprintln!("the last frame took {:.0?}; scratch memory peaked at {} bytes", stats.duration, stats.arena_high_water);
    eprintln!("its critical path:");
    frame.critical_path().iter().for_each(|job| eprintln!("  {:<8} {:.0?}", job.name, job.duration));
    print!("{}", frame.to_dot());
    Ok(())
}
