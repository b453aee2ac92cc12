//! Restarting a game that crashes or hangs.

mod diagnosis;
mod link;
mod watch;

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use crate::crash::{Crash, Kind};
use crate::folder::{self, Role};
use crate::run::unix_time;
use crate::{Error, Settings, say, stop};
pub(crate) use link::{Briefing, Link, Pulse};
use watch::Life;

const LONGEST_BACK_OFF: Duration = Duration::from_secs(60);
/// A run that lasts this many times the first back-off ends a row of crashes.
const HEALTHY: u32 = 40;
/// The supervisor gives up after this many runs in a row that played no frame.
const FALSE_STARTS: u32 = 8;
/// The most places and maps that a briefing holds.
const SHUNNED: usize = 100;

/// Whether [`supervise`] started this process. It should then play, and leave the report to its supervisor.
pub fn is_supervised() -> bool {
    Briefing::received().is_some()
}

/// Runs `game` until it ends with status 0, and starts it again after each panic, abort, kill, hang or failure.
///
/// `game` must run an [`Autoplayer`](crate::Autoplayer) with the same settings; usually it is this program with the
/// same arguments. Its standard input and standard error belong to the supervisor, which passes its messages on.
///
/// # Errors
///
/// If a setting is out of range, the folder is in use or cannot be written, or the game cannot be run or never gets as
/// far as its first frame. A crash is no error: it goes into the [`Report`](crate::Report), and fails its check.
pub fn supervise(settings: &Settings, game: &mut Command) -> Result<(), Error> {
    settings.check()?;
    let folder = &settings.folder;
    folder::claim(folder, settings.force)?;
    let _lock = folder::lock(folder, Role::Owner)?;
    // The game of a supervisor that was killed may still be saving.
    drop(folder::lock(folder, Role::Player)?);
    prepare(game);

    let started = Instant::now();
    let should_stop = || stop::is_stop_requested() || settings.duration.is_some_and(|limit| started.elapsed() >= limit);
    let mut briefing = Briefing::first(folder);
    let mut scenes = Vec::new();
    let (mut in_a_row, mut false_starts) = (0, 0);
    while !should_stop() && settings.frames.is_none_or(|frames| briefing.frames_before < frames) {
        let born = Instant::now();
        game.env(link::BRIEFING, serde_json::to_string(&briefing).expect("it is a plain struct"));
        let life = game.spawn().and_then(|child| watch::watch(child, settings.hang_after, should_stop));
        let Life { status, hung, mut last, log } = life.map_err(Error::file("run", Path::new(game.get_program())))?;
        if status.success() {
            break;
        }
        let cause = diagnosis::diagnose(status, hung, &log);
        let kind = cause.kind;
        // Bad input would be as bad the next time.
        if kind == Kind::Failure && last.is_none() && briefing.run == briefing.launch {
            return Err(Error::NoStart(cause.message.trim_start_matches("error: ").to_owned()));
        }
        let Briefing { run, launch, .. } = briefing;
        let seed = last.as_mut().and_then(|pulse| pulse.seed.take()).unwrap_or(settings.seed);
        let crash = Crash { run, launch, time: unix_time(), seed, cause, last, log };
        crash.save(folder).unwrap_or_else(|error| say(format_args!("{error}")));

        // A kill comes from outside, so it says nothing about the game or the place.
        let own_fault = kind != Kind::Kill;
        false_starts = if crash.last.is_some() { 0 } else { false_starts + u32::from(own_fault) };
        if false_starts == FALSE_STARTS {
            return Err(Error::NoStart(format!("{FALSE_STARTS} times in a row, last by {}", crash.cause.message)));
        }
        if let Some(pulse) = crash.last {
            briefing.frames_before += pulse.moment.frame.max(1);
            // A map that cannot be loaded ends each run in a row. Kills that only happen to fall on journeys do not.
            scenes.retain(|earlier: &Pulse| pulse.travelling || !earlier.travelling);
            if own_fault && kind != Kind::Failure || pulse.travelling {
                shun_repeat(&mut briefing, &mut scenes, pulse);
            }
        }
        briefing.run += 1;
        in_a_row = if born.elapsed() >= settings.back_off.saturating_mul(HEALTHY) { 0 } else { in_a_row };
        let pause = settings.back_off.saturating_mul(1 << in_a_row.min(20)).min(LONGEST_BACK_OFF);
        in_a_row += u32::from(own_fault);
        say(format_args!("run {run} ended ({}): {}", kind.name(), crash.cause.message));
        let paused = Instant::now();
        while paused.elapsed() < pause && !should_stop() {
            thread::sleep(Duration::from_millis(10));
        }
    }
    Ok(())
}

fn prepare(game: &mut Command) {
    game.stdin(Stdio::piped()).stderr(Stdio::piped());
    if env::var_os("RUST_BACKTRACE").is_none_or(|value| value != "full") {
        game.env("RUST_BACKTRACE", "1");
    }
    // In a group of its own, Ctrl-C does not reach the game, which would die of it without saving.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(game, 0);
    #[cfg(windows)]
    std::os::windows::process::CommandExt::creation_flags(game, 0x200);
}

/// After a second crash in one place, keeps the player away from it. Otherwise it would stay unvisited, and draw
/// every later run back to itself.
fn shun_repeat(briefing: &mut Briefing, scenes: &mut Vec<Pulse>, pulse: Pulse) {
    let place = &pulse.moment.place;
    let same = |earlier: &Pulse| {
        let there = &earlier.moment.place;
        earlier.travelling == pulse.travelling && there.map == place.map && there.point().distance(place.point()) < 16.0
    };
    if scenes.iter().any(same) && briefing.shunned.len() + briefing.closed.len() < SHUNNED {
        if pulse.travelling {
            briefing.closed.push(place.map.clone());
        } else {
            briefing.shunned.push(place.clone());
        }
    }
    scenes.push(pulse);
}
