//! The signals that stop the server.

use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

/// A flag that Ctrl-C, `kill` and a closed terminal set. Once it is set, Ctrl-C ends the process at once.
pub fn stop_flag() -> io::Result<Arc<AtomicBool>> {
    let stop = Arc::new(AtomicBool::new(false));
    // Handlers run in this order, so the first Ctrl-C finds the flag clear.
    flag::register_conditional_shutdown(SIGINT, 128 + SIGINT, stop.clone())?;
    flag::register(SIGINT, stop.clone())?;
    flag::register(SIGTERM, stop.clone())?;
    #[cfg(unix)]
    if !hangups_are_ignored() {
        flag::register(signal_hook::consts::SIGHUP, stop.clone())?;
    }
    Ok(stop)
}

/// As under `nohup`, which a handler would undo. Asking `sigaction` takes `unsafe`, but a child inherits the answer.
#[cfg(unix)]
fn hangups_are_ignored() -> bool {
    std::process::Command::new("/bin/sh").args(["-c", "kill -HUP $$"]).status().is_ok_and(|status| status.success())
}
