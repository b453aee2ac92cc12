//! `groveback autoplay`: the game under [`hemiola_autoplay`].

mod driver;
mod errands;
mod faults;
mod film;
mod ground;
mod options;

use std::{
    env,
    io::{self, Write},
    process::Command,
};

use clap::Parser;
use groveback_flags::explain;
use hemiola_autoplay::{Autoplayer, Report, Settings, is_supervised, stop_on_ctrl_c, supervise};

use crate::{error::Error, output};
use driver::Driver;
use options::Arguments;

/// Whether the command line names the autoplayer.
pub fn is_asked_for() -> bool {
    env::args_os().nth(1).is_some_and(|first| first == "autoplay")
}

/// Runs the command. The outer error is a mistake in the command line.
pub fn main() -> Result<Result<(), Error>, String> {
    let arguments = Arguments::try_parse_from(env::args_os().skip(1)).map_err(explain)?;
    arguments.game.config().check().map_err(|error| error.to_string())?;
    let settings = arguments.settings();
    settings.check().map_err(|error| error.to_string())?;
    Ok(run(arguments, &settings))
}

fn run(arguments: Arguments, settings: &Settings) -> Result<(), Error> {
    if !arguments.merge.is_empty() {
        return conclude(Report::read(&arguments.merge)?, settings);
    }
    stop_on_ctrl_c().map_err(Error::Process)?;
    let played = if arguments.supervise && !is_supervised() {
        let mut game = Command::new(env::current_exe().map_err(Error::Process)?);
        match supervise(settings, game.args(env::args_os().skip(1))) {
            Err(error @ hemiola_autoplay::Error::NoStart(_)) => Err(error.into()),
            other => Ok(other?),
        }
    } else {
        hemiola_trace::set_thread_name("game");
        play(Autoplayer::start(settings)?, arguments)
    };
    if is_supervised() {
        return played;
    }
    // A run that failed half way is worth its report too.
    played.and(Report::read([&settings.folder]).map_err(Error::from).and_then(|report| conclude(report, settings)))
}

fn play(autoplayer: Autoplayer, arguments: Arguments) -> Result<(), Error> {
    let mut driver = Driver::new(autoplayer, &arguments);
    let mut options = arguments.game;
    output::check_all(&options)?;
    // A process has one recorder, and the autoplayer has it.
    let trace = options.trace.take_if(|_| !arguments.no_record);
    let played = crate::run(options, Some(&mut driver));
    let traced = trace.map_or(Ok(()), |path| output::save(&path, |out| driver.autoplayer.write_trace(out)));
    played.and(traced).and(driver.autoplayer.finish().map_err(Error::from))
}

fn conclude(mut report: Report, settings: &Settings) -> Result<(), Error> {
    let failed: Vec<String> = report.check(&settings.thresholds).iter().map(ToString::to_string).collect();
    let page = report.write(&settings.folder)?;
    let _ = writeln!(io::stdout(), "\n{report}report      {}", page.display());
    if failed.is_empty() { Ok(()) } else { Err(Error::Thresholds(failed.join("; "))) }
}
