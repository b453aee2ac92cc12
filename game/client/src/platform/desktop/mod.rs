//! The game as a process: its command line, its modes and the files that it leaves.

mod alarm;
mod event_loop;

use std::{
    fmt,
    io::{self, Write},
    process::ExitCode,
};

use hemiola_render::Gpu;
use hemiola_trace::{MemoryTag, Recorder};

use crate::{
    autoplay,
    console::tell,
    ending::{Conclude, Ending},
    error::Error,
    options::Options,
    output,
    pilot::Pilot,
    report::Report,
    session::Session,
    tour,
};

/// Whether there are files to play, watch and edit. Where there are none, that code is left out of the program.
pub const HAS_FILES: bool = true;
pub const HAS_NETWORK: bool = true;
/// Rows of the controls panel that other platforms lack.
pub const OWN_KEYS: &[(&str, &str)] = &[("F4, Ctrl+Q", "edit the map, quit")];
/// How to begin on a map, in a scene that has none.
pub const HOW_TO_GET_A_MAP: &str = "Start the game with --map greenhollow.";

/// Where the tour's picture goes when there is no display and no `--screenshot`.
const FALLBACK_PICTURE: &str = "groveback.png";

pub fn main() -> ExitCode {
    let outcome = if autoplay::is_asked_for() {
        autoplay::main()
    } else {
        Options::read(std::env::args_os()).map(|options| run(options, None))
    };
    let (message, status) = match outcome {
        Ok(Ok(())) => return ExitCode::SUCCESS,
        Ok(Err(failure)) => (failure.to_string(), 1),
        Err(usage) => (usage, 2),
    };
    tell!("error: {message}");
    ExitCode::from(status)
}

/// Plays and saves the outputs. Without a pilot, the player has the window and the scripted tour has the other modes.
pub fn run(mut options: Options, pilot: Option<&mut dyn Pilot>) -> Result<(), Error> {
    output::check_all(&options)?;
    hemiola_trace::set_thread_name("game");
    let _memory = MemoryTag::new("client").enter();
    let mut recorder = options.trace.as_ref().map(|_| Recorder::start().expect("nothing else starts a recorder"));
    let mut session = Session::new(&options)?;
    // The autoplayer has them already.
    if pilot.is_none() {
        catch_signals()?;
    }
    play(&mut options, &mut session, pilot, &mut |options, session, ending| {
        save(options, session, ending, recorder.take())
    })
}

/// Saves the outputs and prints the summary. One output that fails must not cost the others.
fn save(options: &Options, session: &Session, ending: Ending, recorder: Option<Recorder>) -> Result<(), Error> {
    let report = Report::new(options, session, &ending);
    let (mut saves, force) = (Vec::new(), options.force);
    if let Some((path, picture)) = options.screenshot.as_ref().zip(ending.picture.as_ref()) {
        saves.push(output::save(path, output::SCREENSHOT, force, |out| picture.write_png(out)));
    }
    if let Some(path) = &options.report {
        saves.push(output::save(path, output::REPORT, force, |out| report.write_json(out)));
    }
    if let Some((path, recorder)) = options.trace.as_ref().zip(recorder) {
        saves.push(output::save(path, output::TRACE, force, |out| recorder.write(out)));
    }
    if let Some(path) = &options.graph {
        let graph = ending.drawing.map_or_else(|| session.game.graph().to_dot(), |drawing| drawing.graph);
        saves.push(output::save(path, output::GRAPH, force, |out| output::write_graph(&graph, out)));
    }
    // A reader that has left, such as `head`, is no failure.
    let _ = write!(io::stdout(), "{report}");
    Error::all(ending.failure.map(Err).into_iter().chain(saves))
}

/// Plays in the mode that was asked for, or else in the best one that this machine has.
fn play(
    options: &mut Options,
    session: &mut Session,
    mut pilot: Option<&mut dyn Pilot>,
    conclude: &mut Conclude<'_>,
) -> Result<(), Error> {
    let ending = if options.headless {
        tour::headless(options, session, pilot)
    } else if options.offscreen {
        tour::offscreen(options, session, pilot, &open_gpu()?)?
    } else {
        let no_window =
            match event_loop::play(options, session, pilot.as_mut().map(|pilot| &mut **pilot as _), conclude) {
                Ok(concluded) => return concluded,
                Err(Error::Window(cause)) => cause,
                Err(Error::NoAdapter(_)) => "no adapter can draw to it".to_owned(),
                Err(other) => return Err(other),
            };
        play_without_a_window(options, session, pilot, &no_window)?
    };
    conclude(options, session, ending)
}

fn play_without_a_window(
    options: &mut Options,
    session: &mut Session,
    pilot: Option<&mut dyn Pilot>,
    no_window: &str,
) -> Result<Ending, Error> {
    for (flag, given) in [("--overlay", options.overlay), ("--rehearse", options.rehearse.is_some())] {
        if given {
            tell!("warning: {flag} does nothing without a window");
        }
    }
    let played = if pilot.is_some() { "the game" } else { "the tour" };
    let gpu = match open_gpu() {
        Err(Error::NoAdapter(cause)) if options.screenshot.is_none() => {
            tell!("Simulating {played} without drawing it: {cause}.");
            return Ok(tour::headless(options, session, pilot));
        }
        opened => opened?,
    };
    // The autoplayer leaves its pictures in its own folder.
    if pilot.is_none() {
        let path = options.screenshot.get_or_insert_with(|| FALLBACK_PICTURE.into());
        output::check(path, output::SCREENSHOT, options.force)?;
    }
    let picture = options.screenshot.as_ref().map(|path| format!("; its last frame goes to {}", path.display()));
    tell!("No window could be opened: {no_window}. To play, start the game on a desktop.");
    tell!("Playing {played} offscreen{}.", picture.unwrap_or_default());
    tour::offscreen(options, session, pilot, &gpu)
}

fn open_gpu() -> Result<Gpu, Error> {
    let _memory = MemoryTag::new("wgpu").enter();
    Ok(Gpu::headless()?)
}

/// From now on Ctrl-C, `kill` and a closed terminal end the run after its frame, so that it saves what it should.
pub fn catch_signals() -> Result<(), Error> {
    hemiola_autoplay::stop_on_ctrl_c().map_err(Error::Process)
}

/// Whether one of those signals has come.
pub fn is_interrupted() -> bool {
    hemiola_autoplay::is_stop_requested()
}

pub fn write_message(text: fmt::Arguments<'_>) {
    let _ = io::stderr().write_fmt(text);
}

/// Waits for an answer from the GPU.
pub fn answer<T>(question: impl Future<Output = Option<T>>) -> Option<T> {
    pollster::block_on(question)
}
