//! Background jobs.

use std::sync::mpsc;
use std::thread;

use hemiola_jobs::{BackgroundError, Errand, Graph, Jobs};

use crate::{Gate, eventually, occupy_a_worker};

#[test]
fn blocked_background_jobs_neither_hold_up_a_frame_nor_run_on_its_threads() {
    for jobs in [0, 1].map(Jobs::new) {
        let gate = Gate::default();
        let load = |gate: Gate| jobs.background("load", move |_| (gate.wait(), thread::current()).1);
        let mut loads: Vec<_> = std::iter::repeat_n(gate.clone(), 500).map(load).collect();

        let mut graph = Graph::builder("frame");
        let cells = graph.slot::<[u32]>("cells");
        graph.job("count", cells.write(), |cells, context| context.jobs().for_each(cells, |cell| *cell += 1));
        let mut data = [0; 16];
        graph.build().unwrap().run(&jobs, [cells.bind_mut(&mut data)]).unwrap();
        assert_eq!(data, [1; 16]);
        assert!(loads.iter_mut().all(|load| load.try_take().is_none()));

        gate.open();
        assert!(loads.into_iter().all(|load| load.wait().unwrap().name().unwrap().starts_with("background")));
    }
}

#[test]
fn cancelling_stops_a_running_job_and_keeps_a_queued_one_from_starting() {
    let (jobs, (ran, log)) = (Jobs::new(0), mpsc::channel());
    let spawn = |name: &'static str| {
        let ran = ran.clone();
        jobs.background(name, move |cancellation| {
            ran.send(name).unwrap();
            eventually(|| cancellation.is_requested());
        })
    };
    let running = spawn("running");
    assert_eq!(log.recv(), Ok("running"));
    let queued = spawn("queued");
    drop(spawn("dropped"));
    queued.cancel();
    running.cancel();
    assert!(matches!(running.wait(), Err(BackgroundError::Cancelled("running"))));
    assert!(matches!(queued.wait(), Err(BackgroundError::Cancelled("queued"))));

    let last = spawn("last");
    assert_eq!(log.recv(), Ok("last"));
    drop(jobs);
    assert!(matches!(last.wait(), Err(BackgroundError::Cancelled("last"))));
    assert!(log.try_recv().is_err());
}

#[test]
fn a_panic_is_reported_once_and_the_next_job_runs() {
    let jobs = Jobs::new(0);
    let mut broken = jobs.background::<()>("parse", |_| std::panic::resume_unwind(Box::new("bad header")));
    let mut outcome = None;
    eventually(|| (outcome = broken.try_take(), outcome.is_some()).1);
    assert_eq!(outcome.unwrap().unwrap_err().to_string(), "job `parse` panicked: bad header");
    assert!(matches!(broken.try_take(), Some(Err(BackgroundError::Taken("parse")))));
    assert_eq!(jobs.background("next", |_| 5).wait().unwrap(), 5);
}

#[test]
fn a_background_job_can_wait_for_others_on_any_number_of_threads() {
    fn count_leaves(jobs: &Jobs, depth: u32) -> hemiola_jobs::Background<u32> {
        let inner = jobs.clone();
        jobs.background("count", move |_| match depth {
            0 => 1,
            _ => [count_leaves(&inner, depth - 1), count_leaves(&inner, depth - 1)]
                .map(|half| half.wait().unwrap())
                .iter()
                .sum(),
        })
    }
    for background_threads in [1, 2, 5] {
        let mut settings = hemiola_jobs::JobsSettings::default();
        (settings.workers, settings.background_threads) = (0, background_threads);
        let jobs = Jobs::with_settings(&settings);
        assert_eq!(count_leaves(&jobs, 6).wait().unwrap(), 64);
    }
}

#[test]
fn the_wait_may_be_in_a_part_of_the_background_job_that_a_worker_took() {
    let jobs = Jobs::new(1);
    let inner = jobs.clone();
    let outer = jobs.background("outer", move |_| {
        let taken = Gate::default();
        inner.join(|| taken.wait(), || (taken.open(), inner.background("inner", |_| 7).wait().unwrap()).1).1
    });
    assert_eq!(outer.wait().unwrap(), 7);
}

/// Opens the gate when it starts, and then waits for a background job of its own.
fn errand_that_waits(jobs: &Jobs, started: &Gate) -> Errand<(Jobs, Gate, u32)> {
    Errand::new((jobs.clone(), started.clone(), 0), |(jobs, started, answer)| {
        started.open();
        *answer = jobs.background("inner", |_| 7).wait().unwrap();
    })
}

/// Fails, where `wait` would hang.
fn outcome<T>(mut job: hemiola_jobs::Background<T>) -> T {
    let mut outcome = None;
    eventually(|| (outcome = job.try_take(), outcome.is_some()).1);
    outcome.unwrap().unwrap()
}

#[test]
fn a_background_jobs_errand_can_wait_for_another_background_job() {
    for worker_is_free in [true, false] {
        let jobs = Jobs::new(1);
        let blocker = (!worker_is_free).then(|| occupy_a_worker(&jobs));
        let inner = jobs.clone();
        let outer = jobs.background("outer", move |_| {
            let started = Gate::default();
            let mut errand = errand_that_waits(&inner, &started);
            errand.start(&inner);
            if worker_is_free {
                started.wait();
            }
            errand.finish().2
        });
        assert_eq!(outcome(outer), 7);
        if let Some((_errand, release)) = blocker {
            release.open();
        }
    }
}

#[test]
fn a_background_job_can_finish_an_errand_that_the_game_started_and_that_waits_for_another() {
    let (jobs, started, (hand_over, handed)) = (Jobs::new(1), Gate::default(), mpsc::channel::<Errand<_>>());
    let outer = jobs.background("outer", move |_| matches!(handed.recv().unwrap().finish(), (_, _, 7)));
    let mut errand = errand_that_waits(&jobs, &started);
    errand.start(&jobs);
    started.wait();
    hand_over.send(errand).unwrap();
    assert!(outcome(outer));
}
