//! Playing without a window: one fixed step a frame without sleeping, or in real time when connected to a server.

use std::{thread, time::Duration};

use groveback_sim::Tour;
use hemiola_render::{Gpu, Offscreen};
use web_time::Instant;

use crate::{
    console::Progress,
    ending::{Ending, Mode},
    error::Error,
    options::{Options, QualityChoice},
    pacer::Pacer,
    pilot::Pilot,
    platform::is_interrupted,
    session::Session,
    stage::Stage,
};

/// The length of the scripted tour when `--frames` gives none.
const FRAMES: u64 = 900;
/// The game time that a frame stands for, whatever the target frame rate.
const STEP: Duration = Duration::from_nanos(16_666_667);

pub fn headless(options: &Options, session: &mut Session, pilot: Option<&mut dyn Pilot>) -> Ending {
    let played = play(options, session, pilot, None);
    Ending::new(Mode::Headless, None).fail(played.err())
}

pub fn offscreen(
    options: &Options,
    session: &mut Session,
    pilot: Option<&mut dyn Pilot>,
    gpu: &Gpu,
) -> Result<Ending, Error> {
    let size = options.size.0;
    let target = Offscreen::new(gpu, size, Offscreen::FORMAT)?;
    let mut stage = Stage::new(gpu, Offscreen::FORMAT, options, session)?;
    let played = play(options, session, pilot, Some((&mut stage, &target)));
    let ending = Ending::new(Mode::Offscreen, Some((&stage, size)));
    // Somebody who came to play gets only this picture, and a picture has no frame rate to hold.
    if !options.offscreen && options.quality == QualityChoice::Auto {
        stage.spare_no_cost();
    }
    let picture = options.screenshot.as_ref().map(|_| stage.photograph(&session.game, size));
    Ok(ending.fail(played.err()).with(picture))
}

fn play(
    options: &Options,
    session: &mut Session,
    pilot: Option<&mut dyn Pilot>,
    mut drawing: Option<(&mut Stage, &Offscreen)>,
) -> Result<(), Error> {
    let frames = options.frames.or(pilot.is_none().then_some(FRAMES));
    let mut progress = frames.filter(|_| pilot.is_none()).map(Progress::new);
    let mut tour = Tour::new();
    let pilot = match pilot {
        Some(pilot) => pilot,
        None => &mut tour,
    };
    let gpu = drawing.as_ref().map(|(stage, _)| stage.gpu());
    pilot.begin(session, gpu.map_or(Mode::Headless, |_| Mode::Offscreen), gpu);
    let mut pacer = options.connect.as_ref().map(|_| Pacer::new(session.frame_time(), Instant::now()));
    for frame in 1..=frames.unwrap_or(u64::MAX) {
        let elapsed = pacer.as_mut().map_or(pilot.step().unwrap_or(STEP), |pacer| {
            thread::sleep(pacer.due().saturating_duration_since(Instant::now()));
            pacer.begin(Instant::now())
        });
        let start = Instant::now();
        let Some(input) = pilot.steer(session) else { break };
        let is_drawn = frame > options.draw_from || Some(frame) == frames;
        match &mut drawing {
            Some((stage, target)) => session.step_and_draw(&input, elapsed, stage, is_drawn.then(|| target.view()))?,
            None => session.step(&input, elapsed),
        }
        let mut drawn = drawing.as_mut().filter(|_| is_drawn);
        let work = session.end_frame(start.elapsed(), drawn.as_mut().map(|(stage, _)| &mut **stage))?;
        if let Some((stage, target)) = drawn.filter(|_| pilot.wants_picture()) {
            pilot.take_picture(stage.gpu(), target.view().texture())?;
        }
        pilot.review(session, elapsed, work);
        session.check_connection()?;
        progress.iter_mut().for_each(|progress| progress.show(frame));
        if is_interrupted() {
            break;
        }
    }
    Ok(())
}
