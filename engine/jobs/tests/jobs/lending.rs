//! Workers on a host's threads.

use std::pin::Pin;
use std::sync::{Arc, Mutex, mpsc};
use std::task::{Context, Wake, Waker};
use std::thread;
use std::time::Duration;

use hemiola_jobs::bevy_tasks::{TaskPool, TaskPoolBuilder, block_on, futures_lite};
use hemiola_jobs::{Errand, Jobs, JobsSettings, Worker};

use crate::workers::on_the_worker;
use crate::{Gate, eventually};

fn lent(workers: usize) -> (Jobs, Vec<Worker>) {
    let mut settings = JobsSettings::default();
    settings.workers = workers;
    Jobs::lent(&settings)
}

/// Returns once `threads` threads are in one loop.
fn meet(jobs: &Jobs, threads: usize) {
    let gates: Vec<_> = (0..threads).map(|_| Gate::default()).collect();
    jobs.for_each(&mut gates.clone(), |mine| (mine.open(), gates.iter().for_each(Gate::wait)).1);
}

/// A worker in a host whose only call is "run this closure on some thread".
struct Submitted {
    worker: Mutex<Worker>,
    ended: mpsc::Sender<()>,
}

impl Wake for Submitted {
    fn wake(self: Arc<Self>) {
        thread::spawn(move || {
            let waker = Waker::from(Arc::clone(&self));
            if Pin::new(&mut *self.worker.lock().unwrap()).poll(&mut Context::from_waker(&waker)).is_ready() {
                let _ = self.ended.send(());
            }
        });
    }
}

#[test]
fn any_host_that_can_run_a_closure_can_lend_its_threads() {
    let ((jobs, workers), (ended, ends)) = (lent(3), mpsc::channel());
    let tasks: Vec<_> =
        workers.into_iter().map(|worker| Arc::new(Submitted { worker: worker.into(), ended: ended.clone() })).collect();
    tasks.iter().cloned().for_each(Wake::wake);
    for _ in 0..5 {
        meet(&jobs, 4);
        thread::sleep(Duration::from_millis(5));
    }
    drop(jobs);
    (0..3).for_each(|_| ends.recv_timeout(crate::HANG).unwrap());
    // The pool keeps no waker, which would keep the host's task alive.
    eventually(|| tasks.iter().all(|task| Arc::strong_count(task) == 1));
}

#[test]
fn a_worker_that_is_dropped_hands_its_call_to_another() {
    let (jobs, mut workers) = lent(2);
    let (mut first, second) = (workers.remove(0), workers.remove(0));
    assert!(Pin::new(&mut first).poll(&mut Context::from_waker(Waker::noop())).is_pending());
    let second = thread::spawn(|| second.run());
    thread::sleep(Duration::from_millis(20));
    let taken = Gate::default();
    jobs.join(|| (drop(first), taken.wait()), || taken.open());
    drop(jobs);
    second.join().unwrap();
}

#[test]
fn work_is_done_even_if_no_worker_is_ever_polled() {
    let (jobs, _workers) = lent(4);
    let (mut items, mut errand) = ([0; 1000], Errand::new(0, |count| *count += 1));
    errand.start(&jobs);
    jobs.for_each(&mut items, |item| *item += 1);
    assert_eq!((items, *errand.finish()), ([1; 1000], 1));
}

#[test]
fn every_thread_of_a_bevy_pool_takes_part() {
    let pool = TaskPoolBuilder::new().num_threads(4).build();
    let jobs = Jobs::on_pool(&pool);
    for round in 0..30 {
        meet(&jobs, 5);
        thread::sleep(Duration::from_millis(round % 3));
    }
}

/// Starts an errand, and waits in a scope for long enough to be handed it. `meanwhile` then frees another thread.
fn errand_beside_a_scope(pool: &TaskPool, jobs: &Jobs, meanwhile: impl FnOnce() + Send) -> thread::ThreadId {
    let mut errand = Errand::new(None, |thread| *thread = Some(thread::current().id()));
    pool.scope(|scope| {
        scope.spawn_on_scope(async {
            errand.start(jobs);
            for _ in 0..300 {
                futures_lite::future::yield_now().await;
            }
            meanwhile();
            while errand.try_finish().is_none() {
                futures_lite::future::yield_now().await;
            }
        });
    });
    errand.finish().unwrap()
}

#[test]
fn a_thread_that_waits_in_a_bevy_scope_never_takes_our_work() {
    for on_pool_thread in [false, true] {
        let pool = Arc::new(TaskPoolBuilder::new().num_threads(1 + usize::from(on_pool_thread)).build());
        let jobs = Jobs::on_pool(&pool);
        for _ in 0..5 {
            // One thread is held, so that the one in the scope is at first the only one that runs the pool's tasks.
            let (held, release) = (Gate::default(), Gate::default());
            let gates = (held.clone(), release.clone());
            let holder = pool.spawn(async move { (gates.0.open(), gates.1.wait(), thread::current().id()).2 });
            held.wait();
            let (inner_pool, inner_jobs) = (Arc::clone(&pool), jobs.clone());
            let system = move || errand_beside_a_scope(&inner_pool, &inner_jobs, || release.open());
            let ran_on = if on_pool_thread { block_on(pool.spawn(async move { system() })) } else { system() };
            assert_eq!(ran_on, block_on(holder));
        }
        assert_ne!(on_the_worker(&jobs, || thread::current().id()), thread::current().id());
    }
}
