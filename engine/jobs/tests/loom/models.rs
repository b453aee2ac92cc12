//! The frames that loom explores.

use std::sync::{Arc, LazyLock};
use std::task::Waker;

use loom::cell::UnsafeCell;
use loom::sync::{Condvar, Mutex};
use loom::thread::{self, ThreadId};

use crate::errand::Errand;
use crate::join::join;
use crate::loops::for_each;
use crate::schedule::{Nodes, Schedule};
use crate::shape::Role::{GameThreadJob, Job, PhaseEnd};
use crate::shape::{Role, Shape};
use crate::{Jobs, model, model_with, sync};

/// Plain data, on which loom reports any two accesses that the code under test has failed to order.
#[derive(Default)]
struct Count(UnsafeCell<u32>);

// SAFETY: loom runs one thread at a time, and fails the test where real threads would race.
unsafe impl Sync for Count {}

impl Count {
    fn raise(&self) {
        // SAFETY: as for `Sync`.
        self.0.with_mut(|count| unsafe { *count += 1 });
    }

    fn get(&self) -> u32 {
        // SAFETY: as for `Sync`.
        self.0.with(|count| unsafe { *count })
    }
}

/// Holds threads until another has got somewhere. If that one is never woken, loom reports a deadlock.
#[derive(Default)]
struct Gate(Mutex<bool>, Condvar);

impl Gate {
    fn open(&self) {
        *self.0.lock().unwrap() = true;
        self.1.notify_all();
    }

    fn wait(&self) {
        let mut open = self.0.lock().unwrap();
        while !*open {
            open = self.1.wait(open).unwrap();
        }
    }
}

fn raise_each(jobs: &Jobs, counts: &mut [Count]) {
    for_each(jobs.pool(), counts, |count| count.raise());
}

#[test]
fn back_to_back_loops_do_each_item_once_and_publish_it() {
    model(1, 2, |jobs| {
        let mut counts: [Count; 2] = Default::default();
        (0..2).for_each(|_| raise_each(jobs, &mut counts));
        assert_eq!(counts.map(|count| count.get()), [2, 2]);
    });
}

#[test]
fn a_range_that_is_split_loses_no_item() {
    model(1, 2, |jobs| {
        let mut counts: [Count; 7] = Default::default();
        raise_each(jobs, &mut counts);
        assert_eq!(counts.map(|count| count.get()), [1; 7]);
    });
}

#[test]
fn two_thieves_take_each_item_once() {
    model(2, 2, |jobs| {
        let mut counts: [Count; 6] = Default::default();
        raise_each(jobs, &mut counts);
        assert_eq!(counts.map(|count| count.get()), [1; 6]);
    });
}

#[test]
fn the_first_helper_calls_the_second() {
    model(2, 2, |jobs| {
        let (arrived, all_here) = (std::sync::atomic::AtomicUsize::new(0), Gate::default());
        for_each(jobs.pool(), &mut [(); 3], |()| {
            if arrived.fetch_add(1, std::sync::atomic::Ordering::Relaxed) == 2 {
                all_here.open()
            } else {
                all_here.wait()
            }
        });
    });
}

#[test]
fn two_workers_that_enter_one_join_run_its_half_once() {
    model(2, 2, |jobs| {
        let (taken, theirs) = (Gate::default(), Count::default());
        join(jobs.pool(), || taken.wait(), || (taken.open(), theirs.raise()));
        assert_eq!(theirs.get(), 1);
    });
}

#[test]
fn a_waiter_is_called_to_work_inside_what_it_waits_for() {
    model(1, 2, |jobs| {
        let (taken, inner_taken) = (Gate::default(), Gate::default());
        let inner = || join(jobs.pool(), || inner_taken.wait(), || inner_taken.open());
        join(jobs.pool(), || taken.wait(), || (taken.open(), inner()));
    });
}

#[test]
fn a_worker_that_prefers_an_errand_passes_its_call_on() {
    model(2, 2, |jobs| {
        let gate = Arc::new(Gate::default());
        let mut errand = Errand::new(Arc::clone(&gate), |gate| gate.wait());
        let here = || {
            errand.start(jobs);
            gate.wait();
        };
        join(jobs.pool(), here, || gate.open());
    });
}

#[test]
fn items_that_a_summoned_worker_leaves_behind_are_done() {
    model(1, 2, |jobs| {
        let mut items: [(Count, Option<Errand<()>>); 4] = Default::default();
        items[2].1 = Some(Errand::new((), |()| {}));
        for_each(jobs.pool(), &mut items, |(count, errand)| {
            count.raise();
            errand.iter_mut().for_each(|errand| errand.start(jobs));
        });
        assert_eq!(items.map(|(count, _)| count.get()), [1; 4]);
    });
}

#[test]
fn two_guests_take_turns_with_one_thread_state() {
    model(1, 1, |jobs| {
        let frame = |jobs: &Jobs| {
            let count = Count::default();
            join(jobs.pool(), || (), || count.raise());
            assert_eq!(count.get(), 1);
        };
        let other = Jobs(Arc::clone(jobs.pool()));
        let other = thread::spawn(move || frame(&other));
        frame(jobs);
        other.join().unwrap();
    });
}

#[test]
fn a_join_may_hold_a_loop() {
    model(1, 2, |jobs| {
        let (mine, mut theirs) = (Count::default(), <[Count; 2]>::default());
        join(jobs.pool(), || mine.raise(), || raise_each(jobs, &mut theirs));
        assert_eq!((mine.get(), theirs.map(|count| count.get())), (1, [1, 1]));
    });
}

#[test]
fn an_errand_runs_once_whoever_takes_it() {
    model(1, 2, |jobs| {
        let mut errand = Errand::new(Count::default(), |count| count.raise());
        for round in 1..=2 {
            errand.start(jobs);
            assert!(errand.try_finish().is_none_or(|count| count.get() == round));
            assert_eq!(errand.finish().get(), round);
        }
    });
}

#[test]
fn a_sleeping_worker_never_misses_an_errand() {
    model(1, 2, |jobs| {
        let done = Arc::new(Gate::default());
        let mut errand = Errand::new(Arc::clone(&done), |done| done.open());
        errand.start(jobs);
        // Only the worker can end this wait.
        done.wait();
    });
}

#[test]
fn an_errand_can_be_dropped_in_any_state() {
    static ALIVE: LazyLock<Arc<()>> = LazyLock::new(Arc::default);
    model(1, 2, |jobs| Errand::new((Count::default(), Arc::clone(&ALIVE)), |state| state.0.raise()).start(jobs));
    assert_eq!(Arc::strong_count(&ALIVE), 1);
}

/// Returns only if a worker comes.
fn join_with_a_worker(jobs: &Jobs) {
    let taken = Gate::default();
    join(jobs.pool(), || taken.wait(), || taken.open());
}

#[test]
fn a_worker_that_is_polled_as_a_task_is_woken_for_work_and_for_the_end() {
    let life = |pool: &crate::pool::Pool, worker| {
        let waker = Waker::from(Arc::new(sync::thread::current()));
        // SAFETY: one thread for each worker.
        while unsafe { pool.poll_worker(worker, &waker) }.is_pending() {
            sync::thread::park();
        }
    };
    model_with(1, 3, life, join_with_a_worker);
}

#[test]
fn a_worker_that_is_dropped_just_as_it_is_called_passes_the_call_on() {
    // SAFETY: one thread for each worker.
    let life = |pool: &crate::pool::Pool, worker| unsafe {
        if worker == 0 {
            let _ = pool.poll_worker(worker, Waker::noop());
            pool.retire_worker(worker);
        } else {
            pool.work_until_shut_down(worker);
        }
    };
    model_with(2, 2, life, join_with_a_worker);
}

const DIAMOND: [(usize, usize); 4] = [(0, 1), (0, 2), (1, 3), (2, 3)];

/// A graph that checks the order and the thread of each node, and then calls `job`.
struct Checked<F> {
    shape: Shape,
    ran: Vec<Count>,
    job: F,
    owner: ThreadId,
}

impl<F> Checked<F> {
    fn check_predecessors(&self, node: usize) {
        for earlier in (0..node).filter(|&earlier| self.shape.successors(earlier).any(|next| next == node)) {
            match self.shape.roles[earlier] {
                PhaseEnd => self.check_predecessors(earlier),
                _ => assert_eq!(self.ran[earlier].get(), 1),
            }
        }
    }
}

impl<F: Fn(usize) -> bool + Sync> Nodes for Checked<F> {
    type Scratch = ();

    fn with_scratch(&self, _: usize, work: impl FnOnce(&())) {
        work(&());
    }

    unsafe fn prefetch(&self, _: usize) {}

    unsafe fn run(&self, node: usize, (): &()) -> bool {
        assert!(self.shape.roles[node] != Role::GameThreadJob || thread::current().id() == self.owner);
        self.check_predecessors(node);
        self.ran[node].raise();
        (self.job)(node)
    }
}

/// How often each node ran.
fn run(jobs: &Jobs, roles: &[Role], edges: &[(usize, usize)], job: impl Fn(usize) -> bool + Sync) -> Vec<u32> {
    let (shape, ran) = (Shape::new(roles.to_vec(), edges.to_vec()), roles.iter().map(|_| Count::default()).collect());
    let graph = Checked { shape, ran, job, owner: thread::current().id() };
    assert!(Schedule::new(&graph.shape).run(&graph.shape, jobs.pool(), &graph));
    graph.ran.iter().map(Count::get).collect()
}

#[test]
fn a_job_sees_all_that_its_predecessors_wrote() {
    model(1, 2, |jobs| assert_eq!(run(jobs, &[Job; 4], &DIAMOND, |_| true), [1; 4]));
}

#[test]
fn no_job_is_lost_when_one_worker_prunes_a_queue_that_another_fills() {
    model(2, 2, |jobs| assert_eq!(run(jobs, &[Job; 4], &DIAMOND, |_| true), [1; 4]));
}

#[test]
fn the_game_thread_is_woken_for_its_own_job() {
    model(1, 2, |jobs| assert_eq!(run(jobs, &[Job, Job, Job, GameThreadJob], &DIAMOND, |_| true), [1; 4]));
}

#[test]
fn a_run_ends_without_the_dependants_of_a_failed_job() {
    model(1, 2, |jobs| assert_eq!(run(jobs, &[Job; 4], &DIAMOND, |node| node != 1), [1, 1, 1, 0]));
}

#[test]
fn a_hub_runs_when_every_thread_has_paid_what_it_owes() {
    let check = |jobs: &Jobs| {
        let edges: Vec<_> = (0..8).map(|node| (node, 8)).collect();
        assert_eq!(run(jobs, &[Job; 9], &edges, |_| true), [1; 9]);
    };
    model(1, 2, check);
}

#[test]
fn a_phase_sees_all_that_the_one_before_it_wrote() {
    const ROLES: &[Role] = &[Job, Job, PhaseEnd, Job, GameThreadJob];
    const EDGES: &[(usize, usize)] = &[(0, 2), (1, 2), (2, 3), (2, 4)];
    model(1, 2, |jobs| assert_eq!(run(jobs, ROLES, EDGES, |_| true), [1, 1, 0, 1, 1]));
}

/// Node 1 frees the game thread's node 2, and node 3. A worker stays in node 3 until node 2 has run.
#[test]
fn a_thread_that_runs_dry_just_as_work_appears_does_not_sleep_through_it() {
    model(1, 2, |jobs| {
        let (own_job_ran, owner) = (Gate::default(), thread::current().id());
        let job = |node| {
            match node {
                2 => own_job_ran.open(),
                3 if thread::current().id() != owner => own_job_ran.wait(),
                _ => {}
            }
            true
        };
        assert_eq!(run(jobs, &[GameThreadJob, Job, GameThreadJob, Job], &[(1, 2), (1, 3)], job), [1; 4]);
    });
}

/// The game thread's node 0 frees nodes 1 and 2, and it then waits in node 2 for a worker to run node 1.
#[test]
fn a_worker_that_leaves_just_as_work_appears_is_called_back() {
    model(1, 2, |jobs| {
        let done = Gate::default();
        let job = |node| {
            match node {
                1 => done.open(),
                2 => done.wait(),
                _ => {}
            }
            true
        };
        assert_eq!(run(jobs, &[GameThreadJob, Job, GameThreadJob, Job], &[(0, 1), (0, 2)], job), [1; 4]);
    });
}
