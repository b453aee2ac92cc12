//! The abort handler, in child processes.
#![cfg(unix)]
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::os::unix::process::ExitStatusExt;
use std::process::{self, Command};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;
use std::{env, io, thread};

/// Stands for an allocator whose lock the aborting thread holds.
struct Lockable(AtomicBool);

// SAFETY: it passes every call on to the system's allocator, or never returns.
unsafe impl GlobalAlloc for Lockable {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        while self.0.load(Relaxed) {
            thread::sleep(Duration::from_secs(1));
        }
        // SAFETY: the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the same contract.
        unsafe { System.dealloc(block, layout) };
    }
}

#[global_allocator]
static ALLOCATOR: Lockable = Lockable(AtomicBool::new(false));

/// Runs the calling test again in a child, which aborts after `prepare`. Returns what the child printed.
fn abort_in_child(prepare: fn()) -> String {
    if env::var_os("ABORTING_CHILD").is_some() {
        hemiola_trace::backtrace_on_abort();
        prepare();
        process::abort();
    }
    let mut child = Command::new(env::current_exe().unwrap());
    let output = child.args([thread::current().name().unwrap(), "--exact"]).env("ABORTING_CHILD", "").output().unwrap();
    assert_eq!(output.status.signal(), Some(libc::SIGABRT));
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn the_backtrace_names_the_caller_even_while_another_thread_holds_standard_error() {
    let printed = abort_in_child(|| thread::spawn(|| std::mem::forget(io::stderr().lock())).join().unwrap());
    assert!(printed.contains("abort_in_child"), "{printed}");
}

#[test]
fn an_abort_inside_the_allocator_still_ends_the_process() {
    assert_eq!(abort_in_child(|| ALLOCATOR.0.store(true, Relaxed)), "");
}
