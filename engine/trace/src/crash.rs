//! A backtrace for crashes that are not panics.
#![allow(unsafe_code)]

/// Prints a backtrace to standard error when the process aborts, and then lets it die. It does nothing outside Unix.
///
/// Sending `SIGABRT` to a program that hangs then shows where its main thread stands. Call it only in a process that
/// another one watches and can kill: printing allocates, so it may block if the abort came from inside the allocator.
pub fn backtrace_on_abort() {
    #[cfg(unix)]
    {
        use std::io::Write;

        extern "C" fn last_words(signal: libc::c_int) {
            let text = format!("stack backtrace:\n{}\n", std::backtrace::Backtrace::force_capture());
            let _ = std::io::stderr().write_all(text.as_bytes());
            // SAFETY: both calls are async-signal-safe. The signal is blocked until this handler returns, and then
            // its default action ends the process.
            unsafe {
                libc::signal(signal, libc::SIG_DFL);
                libc::raise(signal);
            }
        }

        // SAFETY: the handler has the signature that `signal` expects. It is not async-signal-safe, but the code that
        // it interrupts never resumes, and the caller has accepted that the dying process may block or fault in it.
        unsafe { libc::signal(libc::SIGABRT, last_words as extern "C" fn(libc::c_int) as libc::sighandler_t) };
    }
}
