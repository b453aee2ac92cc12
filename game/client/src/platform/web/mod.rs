//! The game in a page. Its flags are in the page's address, and it has one thread.

mod event_loop;
mod page;

use std::{fmt, process::ExitCode};

use crate::{error::Error, options::Options, report::Report, session::Session, tour};

pub const HAS_FILES: bool = false;
pub const HAS_NETWORK: bool = false;
pub const OWN_KEYS: &[(&str, &str)] = &[];
pub const HOW_TO_GET_A_MAP: &str = "Add map=greenhollow to the page's address.";

/// The flags that need no file, socket or thread.
const FLAGS: [&str; 14] = [
    "scene",
    "scale",
    "seed",
    "map",
    "strategy",
    "quality",
    "overlay",
    "tick-view",
    "no-save",
    "no-stagger",
    "no-cull",
    "deterministic",
    "headless",
    "frames",
];

/// Returns once the game has begun, or has failed to. The page is told of the rest.
pub fn main() -> ExitCode {
    std::panic::set_hook(Box::new(|panic| page::fail(&panic.to_string())));
    if let Err(message) = options().and_then(|options| run(options).map_err(|error| error.to_string())) {
        page::fail(&message);
    }
    ExitCode::SUCCESS
}

fn options() -> Result<Options, String> {
    let mut arguments = vec!["groveback".to_owned(), "--workers=0".to_owned()];
    for parameter in page::parameters() {
        let name = parameter.split_once('=').map_or(&*parameter, |(name, _)| name);
        if FLAGS.contains(&name) {
            arguments.push(format!("--{parameter}"));
        } else {
            // Other sites add their own to a link, so this must not stop the game.
            page::warn(&format!("warning: ignoring \"{name}\" in the address; the game takes {}", FLAGS.join(", ")));
        }
    }
    Options::read(arguments).map_err(|mistake| format!("in the address: {}", mistake.trim_end_matches(" (see --help)")))
}

fn run(mut options: Options) -> Result<(), Error> {
    let _memory = hemiola_trace::MemoryTag::new("client").enter();
    if !options.headless {
        options.target_fps = Some(page::display_rate());
        let session = Session::new(&options)?;
        return event_loop::play(options, session);
    }
    let mut session = Session::new(&options)?;
    let mut ending = tour::headless(&options, &mut session, None);
    ending.failure.take().map_or(Ok(()), Err)?;
    page::finish(&Report::new(&options, &session, &ending).to_string());
    Ok(())
}

pub fn is_interrupted() -> bool {
    false
}

/// Only warnings reach the console. What else a player should know is on the screen.
pub fn write_message(text: fmt::Arguments<'_>) {
    let text = text.to_string();
    if text.starts_with("warning:") {
        page::warn(text.trim_end());
    }
}

/// The GPU answers only after the frame, which is too late. What was wrong then shows in the next call that needs it.
pub fn answer<T>(_question: impl Future<Output = Option<T>>) -> Option<T> {
    None
}
