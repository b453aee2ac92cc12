//! What ended a supervised game, from its status and its log.

use std::process::ExitStatus;

use crate::crash::{Cause, Kind};

const BACKTRACE: &str = "stack backtrace:";
/// Frames of the runtime, which every abort and every hang share.
const RUNTIME: [&str; 9] =
    ["std::", "core::", "alloc::", "<std::", "<core::", "<alloc::", "<unknown>", "__", "hemiola_trace::crash"];

pub(super) fn diagnose(status: ExitStatus, hung: bool, log: &[String]) -> Cause {
    let panicked = |line: &String| line.starts_with("thread '") && line.contains(" panicked at ");
    let (signal, faulted) = signal(status);
    // A panic on a worker comes before the one that it causes on the game thread.
    let panic = log.iter().position(panicked).filter(|_| !hung && (faulted || status.code() == Some(101)));
    let start = |line: &String| line.trim() == BACKTRACE;
    let start =
        panic.map_or(log.iter().rposition(start), |panic| log[panic..].iter().position(start).map(|at| panic + at));
    let frames = log[start.map_or(log.len(), |start| start + 1)..].iter().take_while(|line| line.starts_with(' '));
    let backtrace: Vec<String> = frames.cloned().collect();

    let inside = innermost(&backtrace).map_or(String::new(), |function| format!(", in {function}"));
    let (kind, message) = if let Some(panic) = panic {
        let site = log[panic].rsplit_once(" panicked at ").map_or("", |(_, site)| site.trim_end_matches(':'));
        return Cause::panic(log.get(panic + 1).map_or("", String::as_str), site, backtrace);
    } else if hung {
        (Kind::Hang, format!("the frames stopped{inside}"))
    } else if let Some(signal) = signal {
        (if faulted { Kind::Abort } else { Kind::Kill }, format!("{signal}{inside}"))
    } else {
        return Cause::told(Kind::Failure, format!("{} ({status})", log.last().map_or("no message", String::as_str)));
    };
    Cause { kind, signature: message.clone(), message, backtrace }
}

/// The innermost function that is not the runtime's. With debug information, its file's name follows on the next line.
fn innermost(backtrace: &[String]) -> Option<&str> {
    backtrace.iter().enumerate().find_map(|(index, line)| {
        let (_, function) = line.trim().split_once(": ")?;
        let own = match backtrace.get(index + 1).and_then(|next| next.trim().strip_prefix("at ")) {
            Some(file) => file.contains(".rs:") && !file.starts_with("/rustc/") && !function.ends_with("last_words"),
            None => function.contains("::") && !RUNTIME.iter().any(|prefix| function.starts_with(prefix)),
        };
        own.then_some(function)
    })
}

/// The signal that ended the process, and whether the process brought it on itself.
#[cfg(unix)]
fn signal(status: ExitStatus) -> (Option<String>, bool) {
    use nix::sys::signal::Signal::{self, SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP};
    let Some(number) = std::os::unix::process::ExitStatusExt::signal(&status) else { return (None, false) };
    let known = Signal::try_from(number);
    let faulted = matches!(known, Ok(SIGABRT | SIGBUS | SIGFPE | SIGILL | SIGSEGV | SIGTRAP));
    (Some(known.map_or_else(|_| format!("signal {number}"), |signal| signal.to_string())), faulted)
}

/// Windows reports a fault as a status with its two highest bits set.
#[cfg(not(unix))]
fn signal(status: ExitStatus) -> (Option<String>, bool) {
    let fault = status.code().filter(|&code| code as u32 >> 30 == 3);
    (fault.map(|code| format!("exception {code:#x}")), fault.is_some())
}
