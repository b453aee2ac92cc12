//! A backtrace for crashes that are not panics.
#![allow(unsafe_code)]

/// Prints a backtrace to standard error when the process aborts, and then lets it die. It does nothing outside Unix.
///
/// Sending `SIGABRT` to a program that hangs then shows where its main thread stands.
///
/// **The handler is not async-signal-safe**: naming the frames allocates and takes locks. If the abort came from inside
/// the allocator, the handler may block or fault, and the backtrace is lost. The code that it interrupted never resumes,
/// and an alarm ends the process after 10 seconds in any case.
pub fn backtrace_on_abort() {
    #[cfg(unix)]
    unix::handle(libc::SIGABRT, unix::print_backtrace);
}

#[cfg(unix)]
mod unix {
    use std::backtrace::Backtrace;
    use std::fs::File;
    use std::io::Write;
    use std::mem::{self, ManuallyDrop};
    use std::os::fd::FromRawFd;
    use std::ptr;

    const PATIENCE_SECONDS: u32 = 10;

    /// Has `handler` take the next `signal`. One after that gets the default action, even during the handler.
    pub(super) fn handle(signal: libc::c_int, handler: extern "C" fn(libc::c_int)) {
        // SAFETY: all zeros is a valid action with an empty mask, and the handler has the signature that it expects.
        unsafe {
            let mut action: libc::sigaction = mem::zeroed();
            action.sa_sigaction = handler as libc::sighandler_t;
            action.sa_flags = libc::SA_RESETHAND | libc::SA_NODEFER;
            libc::sigaction(signal, &action, ptr::null_mut());
        }
    }

    pub(super) extern "C" fn print_backtrace(signal: libc::c_int) {
        handle(libc::SIGALRM, die);
        // SAFETY: it takes no pointer.
        unsafe { libc::alarm(PATIENCE_SECONDS) };
        let text = format!("stack backtrace:\n{}\n", Backtrace::force_capture());
        // Not `io::stderr`, whose lock a thread that hangs may hold.
        // SAFETY: the descriptor is only written to, and never closed.
        let _ = ManuallyDrop::new(unsafe { File::from_raw_fd(libc::STDERR_FILENO) }).write_all(text.as_bytes());
        die(signal);
    }

    extern "C" fn die(_: libc::c_int) {
        // SAFETY: it is async-signal-safe, and the signal has its default action again, which ends the process.
        unsafe { libc::raise(libc::SIGABRT) };
    }
}
