//! The crate as its users see it.

mod background;
mod building;
mod errands;
mod graphs;
mod lending;
mod loops;
mod memory;
mod panics;
mod random_graphs;
mod workers;

use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

#[global_allocator]
static ALLOCATOR: hemiola_trace::TrackingAllocator = hemiola_trace::TrackingAllocator::system();

/// Only a hang takes this long, however loaded the machine is.
const HANG: Duration = Duration::from_secs(60);

/// Lets a test hold one thread until another has got somewhere.
#[derive(Clone, Default)]
struct Gate(Arc<(Mutex<bool>, Condvar)>);

impl Gate {
    fn open(&self) {
        *self.0.0.lock().unwrap() = true;
        self.0.1.notify_all();
    }

    fn wait(&self) {
        let (open, _) = self.0.1.wait_timeout_while(self.0.0.lock().unwrap(), HANG, |open| !*open).unwrap();
        assert!(*open, "the gate never opened");
    }
}

fn eventually(mut done: impl FnMut() -> bool) {
    let start = std::time::Instant::now();
    while !done() {
        assert!(start.elapsed() < HANG, "it never happened");
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// Occupies a worker until the gate opens.
fn occupy_a_worker(jobs: &hemiola_jobs::Jobs) -> (hemiola_jobs::Errand<(Gate, Gate)>, Gate) {
    let (started, release) = (Gate::default(), Gate::default());
    let mut errand = hemiola_jobs::Errand::new((started.clone(), release.clone()), |(started, release)| {
        started.open();
        release.wait();
    });
    errand.start(jobs);
    started.wait();
    (errand, release)
}
