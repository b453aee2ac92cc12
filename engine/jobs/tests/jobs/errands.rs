//! Errands.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Mutex};
use std::thread;

use hemiola_jobs::{Errand, Jobs};

use crate::{Gate, eventually, occupy_a_worker};

#[test]
fn each_start_runs_the_work_once() {
    let mut errand = Errand::new(0, |count| *count += 1);
    assert_eq!(errand.try_finish(), Some(&mut 0));
    for jobs in [0, 1, 4].map(Jobs::new) {
        (0..1000).for_each(|_| errand.start(&jobs));
    }
    assert_eq!(*errand.finish(), 3000);
}

#[test]
fn only_finish_runs_an_errand_that_no_worker_has_taken() {
    let busy = Jobs::new(1);
    let (mut blocker, release) = occupy_a_worker(&busy);
    for jobs in [&Jobs::new(0), &busy] {
        let mut errand = Errand::new(None, |thread| *thread = Some(thread::current().id()));
        errand.start(jobs);
        jobs.for_each(&mut [(); 4], |()| {});
        assert!(errand.try_finish().is_none() && blocker.try_finish().is_none());
        assert_eq!(*errand.finish(), Some(thread::current().id()));
    }
    release.open();
}

#[test]
fn errands_are_taken_in_starting_order() {
    let (jobs, log) = (Jobs::new(1), Arc::new(Mutex::new(Vec::new())));
    let (_blocker, release) = occupy_a_worker(&jobs);
    let note = |index| Errand::new((index, Arc::clone(&log)), |(index, log)| log.lock().unwrap().push(*index));
    let mut errands: Vec<_> = (0..9).map(note).collect();
    errands.iter_mut().for_each(|errand| errand.start(&jobs));
    release.open();
    eventually(|| errands.iter_mut().all(|errand| errand.try_finish().is_some()));
    assert_eq!(*log.lock().unwrap(), (0..9).collect::<Vec<_>>());
}

#[test]
fn a_thread_that_waits_for_an_errand_helps_with_its_loop() {
    let jobs = Jobs::new(1);
    let gates = [(); 2].map(|()| Gate::default());
    let mut errand = Errand::new((jobs.clone(), gates.clone()), |(jobs, gates)| {
        jobs.for_each(&mut [0, 1], |&mut item| (gates[item].open(), gates[1 - item].wait()).1);
    });
    errand.start(&jobs);
    gates[0].wait();
    errand.finish();
}

#[test]
fn a_panic_resurfaces_once() {
    for jobs in [0, 1].map(Jobs::new) {
        let mut errand = Errand::new(true, |fail| {
            if std::mem::take(fail) {
                resume_unwind(Box::new(7_u8));
            }
        });
        errand.start(&jobs);
        let payload = catch_unwind(AssertUnwindSafe(|| _ = errand.finish())).unwrap_err();
        assert_eq!(payload.downcast_ref(), Some(&7_u8));
        errand.start(&jobs);
        assert!(!*errand.finish());
    }
}

#[test]
fn a_dropped_errand_frees_its_state_even_if_that_holds_the_last_jobs() {
    let (jobs, alive) = (Jobs::new(1), Arc::new(()));
    let (started, release) = (Gate::default(), Gate::default());
    let state = (started.clone(), release.clone(), jobs.clone(), Arc::clone(&alive));
    let mut running = Errand::new(state, |(started, release, ..)| (started.open(), release.wait()).1);
    running.start(&jobs);
    started.wait();
    let mut queued = Errand::new(Arc::clone(&alive), |_| std::process::abort());
    queued.start(&jobs);

    drop((queued, running, jobs));
    assert_eq!(Arc::strong_count(&alive), 2);
    release.open();
    eventually(|| Arc::strong_count(&alive) == 1);
}
