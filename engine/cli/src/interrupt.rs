//! Ctrl-C during work that has a draft on disk. Elsewhere it ends the program at once, which leaves nothing behind.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use signal_hook::consts::SIGINT;
use signal_hook::flag;

struct Interrupted;

/// `work` calls its argument often. After Ctrl-C that unwinds, so that the draft is dropped, and the program ends. A
/// second Ctrl-C ends it at once.
pub fn tidy_on_ctrl_c<T>(work: impl FnOnce(&dyn Fn()) -> T) -> io::Result<T> {
    let pressed = Arc::new(AtomicBool::new(false));
    flag::register_conditional_shutdown(SIGINT, 128 + SIGINT, pressed.clone())?;
    flag::register(SIGINT, pressed.clone())?;
    let checkpoint = || {
        if pressed.load(Ordering::Relaxed) {
            resume_unwind(Box::new(Interrupted));
        }
    };
    match catch_unwind(AssertUnwindSafe(|| work(&checkpoint))) {
        Ok(outcome) => Ok(outcome),
        Err(cause) if cause.is::<Interrupted>() => std::process::exit(128 + SIGINT),
        Err(cause) => resume_unwind(cause),
    }
}
