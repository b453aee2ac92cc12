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
    panic::{AssertUnwindSafe, catch_unwind},
    process::Command,
};

use clap::Parser;
use groveback_flags::explain;
use hemiola_autoplay::{Autoplayer, Breach, Report, Settings, is_supervised, supervise};

use crate::{error::Error, output, platform};
use driver::Driver;
use options::Arguments;

impl From<hemiola_autoplay::Error> for Error {
    fn from(error: hemiola_autoplay::Error) -> Self {
        Self::Autoplay(error.into())
    }
}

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
    output::check_all(&arguments.game)?;
    platform::catch_signals()?;
    if is_supervised() {
        return play(arguments, settings)?;
    }
    let played = if arguments.supervise {
        let mut game = Command::new(env::current_exe().map_err(Error::Process)?);
        match supervise(settings, game.args(env::args_os().skip(1))) {
            Err(error @ hemiola_autoplay::Error::NoStart(_)) => Err(error.into()),
            other => Ok(other?),
        }
    } else {
        // The autoplayer records the crash as the panic drops it.
        catch_unwind(AssertUnwindSafe(|| play(arguments, settings))).unwrap_or(Ok(Err(Error::Panic)))?
    };
    // A run that failed half way is worth its report too.
    played.and(Report::read([&settings.folder]).map_err(Error::from).and_then(|report| conclude(report, settings)))
}

/// The outer error means that the game did not start, so there is nothing to report on.
fn play(arguments: Arguments, settings: &Settings) -> Result<Result<(), Error>, Error> {
    hemiola_trace::set_thread_name("game");
    let mut driver = Driver::new(Autoplayer::start(settings)?, &arguments);
    let mut options = arguments.game;
    // It must not spend the pack of the person whose machine it runs on.
    options.no_save |= options.name.is_none();
    // A process has one recorder, and the autoplayer has it.
    let trace = options.trace.take_if(|_| !arguments.no_record);
    let played = match platform::run(options, Some(&mut driver)) {
        Err(error) if !driver.has_begun => return Err(error),
        played => played,
    };
    let autoplayer = driver.autoplayer;
    let traced =
        trace.map(|path| output::save(&path, output::TRACE, settings.force, |out| autoplayer.write_trace(out)));
    let finished = match &played {
        Ok(()) => autoplayer.finish(),
        Err(error) => autoplayer.fail(error),
    };
    Ok(Error::all([played, traced.unwrap_or(Ok(())), finished.map_err(Error::from)]))
}

fn conclude(mut report: Report, settings: &Settings) -> Result<(), Error> {
    let describe = |breach: &Breach| {
        if settings.thresholds.contains(&breach.condition) { format!("--fail-if {breach}") } else { breach.to_string() }
    };
    let failed: Vec<String> = report.check(&settings.thresholds).iter().map(describe).collect();
    // The summary comes first, so that it is not lost with a page that cannot be written.
    let _ = write!(io::stdout(), "\n{report}");
    let page = if settings.force { report.overwrite(&settings.folder) } else { report.write(&settings.folder) }?;
    let _ = writeln!(io::stdout(), "report      {}", page.display());
    if failed.is_empty() { Ok(()) } else { Err(Error::Verdict(failed.join("; "))) }
}
