//! Panics that come two at a time, or from dropping a value.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::thread;
use std::time::Duration;

use hemiola_jobs::{Errand, Graph, Jobs, RunError};

use crate::workers::on_the_worker;
use crate::{Gate, eventually};

/// Panics when it drops, with another of its kind.
struct Bomb;

impl Drop for Bomb {
    fn drop(&mut self) {
        resume_unwind(Box::new(Bomb));
    }
}

/// The caller panics plainly once the worker has come, and the worker then panics with a `Bomb`.
#[derive(Clone)]
struct TwoPanics {
    caller: thread::ThreadId,
    worker_came: Gate,
}

impl TwoPanics {
    fn new() -> Self {
        Self { caller: thread::current().id(), worker_came: Gate::default() }
    }

    fn strike(&self) {
        if thread::current().id() == self.caller {
            self.worker_came.wait();
            resume_unwind(Box::new(7_u8));
        }
        self.worker_came.open();
        thread::sleep(Duration::from_millis(20));
        resume_unwind(Box::new(Bomb));
    }
}

/// On a loaded machine, either panic may be the first.
fn expect_either(payload: Box<dyn std::any::Any + Send>) {
    assert!(payload.is::<u8>() || payload.is::<Bomb>());
    std::mem::forget(payload);
}

#[test]
fn a_second_panic_whose_payload_panics_reaches_nobody() {
    let jobs = Jobs::new(1);
    let two = TwoPanics::new();
    expect_either(catch_unwind(AssertUnwindSafe(|| jobs.for_each(&mut [(); 2], |()| two.strike()))).unwrap_err());
    let two = TwoPanics::new();
    expect_either(catch_unwind(AssertUnwindSafe(|| jobs.join(|| two.strike(), || two.strike()))).unwrap_err());

    let mut graph = Graph::builder("two panics");
    let two = graph.slot::<TwoPanics>("two");
    graph.game_thread_job("caller", two.read(), |two, _| two.strike());
    graph.job("worker", two.read(), |two, _| two.strike());
    let Err(RunError::Panicked(panic)) = graph.build().unwrap().run(&jobs, [two.bind(&TwoPanics::new())]) else {
        panic!("both panics were lost");
    };
    expect_either(panic.into_payload());
    assert_eq!(on_the_worker(&jobs, || 1), 1);
}

#[test]
fn threads_outlive_values_that_panic_as_they_drop() {
    let (jobs, started, release) = (Jobs::new(1), Gate::default(), Gate::default());
    let state = (Bomb, started.clone(), release.clone());
    let mut errand = Errand::new(state, |(_, started, release)| (started.open(), release.wait()).1);
    errand.start(&jobs);
    started.wait();
    drop(errand);
    release.open();
    assert_eq!(on_the_worker(&jobs, || 1), 1);

    let started = Gate::default();
    let running = started.clone();
    let unwanted = jobs.background("bomb", move |cancellation| {
        running.open();
        eventually(|| cancellation.is_requested());
        Bomb
    });
    started.wait();
    drop(unwanted);
    assert_eq!(jobs.background("next", |_| 2).wait().unwrap(), 2);
}
