//! One life of the game, from its start to its end.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStderr, ExitStatus};
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::thread;
use std::time::{Duration, Instant};

use super::link::{GRACE, PULSE, Pulse};

const LOG_LINES: usize = 500;
const LINE_BYTES: u64 = 4096;
const POLL: Duration = Duration::from_millis(20);
/// The least time that a game has for its first frame.
const START_UP: Duration = Duration::from_secs(60);
/// The time that a hung game has to print its backtrace.
const LAST_WORDS: Duration = Duration::from_secs(5);

pub(super) struct Life {
    pub status: ExitStatus,
    pub hung: bool,
    pub last: Option<Pulse>,
    pub log: Vec<String>,
}

#[derive(Default)]
struct Heard {
    last: Option<Pulse>,
    log: VecDeque<String>,
}

impl Heard {
    /// Returns whether the line held a pulse. The rest goes on to standard error.
    fn take(&mut self, line: &str) -> bool {
        // A pulse may land in the middle of a line that another thread is printing.
        let (text, pulse) = line.split_once(PULSE).map_or((line, None), |(text, pulse)| (text, Some(pulse)));
        if pulse.is_none() || !text.is_empty() {
            let _ = writeln!(io::stderr(), "{text}");
            self.log.push_back(text.to_owned());
            self.log.drain(..self.log.len().saturating_sub(LOG_LINES));
        }
        self.last = pulse.and_then(|pulse| serde_json::from_str(pulse).ok()).or(self.last.take());
        pulse.is_some()
    }
}

/// Waits for the game to end. Asks it to once `should_stop` says so, and ends it if it hangs.
pub(super) fn watch(mut child: Child, hang_after: Duration, should_stop: impl Fn() -> bool) -> io::Result<Life> {
    let lines = lines(child.stderr.take().expect("it was spawned with a pipe"));
    let mut heard = Heard::default();
    let (mut silence, mut stopping, mut dying) = (Duration::ZERO, Duration::ZERO, None);
    let mut before = Instant::now();
    let status = loop {
        match lines.recv_timeout(POLL) {
            Ok(line) if heard.take(&line) => silence = Duration::ZERO,
            Ok(_) | Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => thread::sleep(POLL / 10),
        }
        if let Some(status) = child.try_wait()? {
            break status;
        }
        // While the whole machine sleeps, the game does not hang.
        let passed = std::mem::replace(&mut before, Instant::now()).elapsed().min(10 * POLL);
        silence += passed;
        if should_stop() {
            child.stdin = None;
            stopping += passed;
        }
        let patience = if heard.last.is_some() { hang_after } else { hang_after.max(START_UP) };
        dying = match dying {
            Some(waited) if waited > LAST_WORDS => child.kill().map(|()| dying)?,
            Some(waited) => Some(waited + passed),
            None if silence > patience || stopping > GRACE => abort(&mut child).map(|()| Some(Duration::ZERO))?,
            None => None,
        };
    };
    // The pipe stays open if the game started a process of its own, which may go on writing to it.
    let ended = Instant::now();
    while let Some(line) = lines.recv_timeout(Duration::from_millis(500)).ok().filter(|_| ended.elapsed() < LAST_WORDS)
    {
        heard.take(&line);
    }
    Ok(Life { status, hung: dying.is_some(), last: heard.last, log: heard.log.into() })
}

fn lines(pipe: ChildStderr) -> Receiver<String> {
    let (sender, receiver) = sync_channel(1024);
    thread::spawn(move || {
        let (mut pipe, mut line) = (BufReader::new(pipe), Vec::new());
        while pipe.by_ref().take(LINE_BYTES).read_until(b'\n', &mut line).is_ok_and(|bytes| bytes > 0)
            && sender.send(String::from_utf8_lossy(&line).trim_end().to_owned()).is_ok()
        {
            line.clear();
        }
    });
    receiver
}

/// Makes a hung game say where it stands, and die.
#[cfg(unix)]
fn abort(child: &mut Child) -> io::Result<()> {
    use nix::sys::signal::{Signal, kill};
    kill(nix::unistd::Pid::from_raw(child.id() as i32), Signal::SIGABRT).or_else(|_| child.kill())
}

#[cfg(not(unix))]
fn abort(child: &mut Child) -> io::Result<()> {
    child.kill()
}
