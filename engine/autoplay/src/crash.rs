//! What is kept of a crash: `crashes/NNNNNN.json`, with its log beside it.

use std::backtrace::Backtrace;
use std::path::Path;
use std::sync::{Mutex, Once, PoisonError};

use serde::{Deserialize, Serialize};

use crate::run::{Run, unix_time};
use crate::supervisor::Pulse;
use crate::{Error, folder};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Kind {
    Panic,
    Abort,
    Kill,
    Hang,
    /// The game gave up with an error.
    Failure,
}

impl Kind {
    pub(crate) fn name(self) -> &'static str {
        ["panic", "abort", "kill", "hang", "failure"][self as usize]
    }
}

/// Why a run ended.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Cause {
    pub kind: Kind,
    pub message: String,
    /// Crashes of one kind with the same signature are repeats.
    pub signature: String,
    pub backtrace: Vec<String>,
}

impl Cause {
    pub(crate) fn panic(text: &str, site: &str, backtrace: Vec<String>) -> Self {
        Self { kind: Kind::Panic, message: format!("{text} ({site})"), signature: site.to_owned(), backtrace }
    }

    /// Messages that differ only in their numbers are repeats.
    pub(crate) fn told(kind: Kind, message: String) -> Self {
        let signature = message.chars().filter(|c| !c.is_ascii_digit()).collect();
        Self { kind, message, signature, backtrace: Vec::new() }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Crash {
    pub run: u32,
    pub launch: u32,
    /// Seconds since 1970.
    pub time: u64,
    pub seed: u64,
    #[serde(flatten)]
    pub cause: Cause,
    /// The last that was heard of the player.
    pub last: Option<Pulse>,
    /// Only a supervisor hears it.
    pub log: Vec<String>,
}

impl Crash {
    /// Of a run without a supervisor.
    pub(crate) fn of(run: &Run, cause: Cause) -> Self {
        let last = run.last.clone().map(|moment| Pulse { moment, seed: None, travelling: false });
        Self { run: run.number, launch: run.launch, time: unix_time(), seed: run.seed, cause, last, log: Vec::new() }
    }

    pub(crate) fn save(&self, folder: &Path) -> Result<(), Error> {
        let path = folder.join(folder::CRASHES).join(format!("{:06}.json", self.run));
        folder::save(&path, &folder::to_json(self, true))?;
        let lines = if self.log.is_empty() { std::slice::from_ref(&self.cause.message) } else { &self.log };
        folder::save(&path.with_extension("log"), (lines.join("\n") + "\n").as_bytes())
    }
}

/// The text, source line and backtrace of the first panic since [`take_panic`], on any thread. A panic on a worker
/// comes before the one that it causes on the game thread.
static FIRST_PANIC: Mutex<Option<(String, String, Backtrace)>> = Mutex::new(None);

/// From now on, panics are noted for [`take_panic`]. The hook that was there goes on as before.
pub(crate) fn watch_panics() {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let earlier = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            FIRST_PANIC.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert_with(|| {
                let site = panic.location().map(ToString::to_string).unwrap_or_default();
                (panic.payload_as_str().unwrap_or("a panic").to_owned(), site, Backtrace::force_capture())
            });
            earlier(panic);
        }));
    });
}

/// Forgets the panics that the game has survived.
pub(crate) fn forget_panics() {
    *FIRST_PANIC.lock().unwrap_or_else(PoisonError::into_inner) = None;
}

/// The cause of the panic that is unwinding.
pub(crate) fn take_panic() -> Cause {
    match FIRST_PANIC.lock().unwrap_or_else(PoisonError::into_inner).take() {
        Some((text, site, frames)) => {
            Cause::panic(&text, &site, frames.to_string().lines().map(String::from).collect())
        }
        None => Cause::told(Kind::Panic, "the game panicked".to_owned()),
    }
}
