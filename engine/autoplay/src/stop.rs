//! The request to stop, from Ctrl-C or from a supervisor.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};
use std::thread;
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

/// Relaxed throughout: the flag publishes nothing but itself.
static REQUESTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// Makes Ctrl-C, `SIGTERM` and a closed terminal end this process's autoplayer or supervisor cleanly. Call it once.
///
/// Another one, a second or more later, ends the process at once. In a supervised game it does nothing: the
/// supervisor takes the signal.
///
/// # Errors
///
/// If the system refuses the signal handlers, or a thread.
pub fn stop_on_ctrl_c() -> io::Result<()> {
    if crate::is_supervised() {
        return Ok(());
    }
    let impatient = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        flag::register_conditional_shutdown(signal, 128 + signal, Arc::clone(&impatient))?;
        flag::register(signal, Arc::clone(&REQUESTED))?;
    }
    #[cfg(unix)]
    if !is_under_nohup() {
        flag::register(signal_hook::consts::SIGHUP, Arc::clone(&REQUESTED))?;
    }
    // Tools such as `timeout` send one request twice, so the second signal counts only after a while.
    let arm = move || {
        while !is_stop_requested() {
            thread::sleep(Duration::from_millis(250));
        }
        thread::sleep(Duration::from_millis(750));
        impatient.store(true, Relaxed);
    };
    thread::Builder::new().name("autoplay stop".to_owned()).spawn(arm).map(drop)
}

/// A handler would undo `nohup`. Asking `sigaction` takes `unsafe`, but a child inherits the answer.
#[cfg(unix)]
fn is_under_nohup() -> bool {
    std::process::Command::new("/bin/sh").args(["-c", "kill -HUP $$"]).status().is_ok_and(|status| status.success())
}

pub(crate) fn request() {
    REQUESTED.store(true, Relaxed);
}

/// Whether a signal or the supervisor has asked this process to stop. An [`Autoplayer`](crate::Autoplayer) sees to it itself.
pub fn is_stop_requested() -> bool {
    REQUESTED.load(Relaxed)
}
