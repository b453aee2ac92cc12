//! The frames that loom explores.

use std::sync::{Arc, LazyLock};

use loom::cell::UnsafeCell;
use loom::sync::Notify;
use loom::sync::atomic::{AtomicBool, Ordering};
use loom::thread::{self, ThreadId};

use crate::errand::Errand;
use crate::parallel::{for_each_chunk, join};
use crate::schedule::{Nodes, Schedule};
use crate::shape::{Role, Shape};
use crate::{Jobs, model};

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

fn raise_each(jobs: &Jobs, counts: &mut [Count]) {
    for_each_chunk(jobs.pool(), counts, 1, |_, chunk| chunk[0].raise());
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
fn two_workers_share_a_loop() {
    model(2, 1, |jobs| {
        let mut counts: [Count; 3] = Default::default();
        raise_each(jobs, &mut counts);
        assert_eq!(counts.map(|count| count.get()), [1, 1, 1]);
    });
}

#[test]
fn a_join_may_hold_a_loop() {
    model(1, 3, |jobs| {
        let (mine, mut theirs) = (Count::default(), <[Count; 2]>::default());
        join(jobs.pool(), || mine.raise(), || raise_each(jobs, &mut theirs));
        assert_eq!((mine.get(), theirs.map(|count| count.get())), (1, [1, 1]));
    });
}

#[test]
fn an_errand_runs_once_whoever_takes_it() {
    model(1, 3, |jobs| {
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
    model(1, 3, |jobs| {
        let done = Arc::new((AtomicBool::new(false), Notify::new()));
        let mut errand = Errand::new(Arc::clone(&done), |done| {
            done.0.store(true, Ordering::Release);
            done.1.notify();
        });
        errand.start(jobs);
        // Only the worker can end this wait.
        while !done.0.load(Ordering::Acquire) {
            done.1.wait();
        }
    });
}

#[test]
fn an_errand_can_be_dropped_in_any_state() {
    static ALIVE: LazyLock<Arc<()>> = LazyLock::new(Arc::default);
    model(1, 3, |jobs| Errand::new((Count::default(), Arc::clone(&ALIVE)), |state| state.0.raise()).start(jobs));
    assert_eq!(Arc::strong_count(&ALIVE), 1);
}

const DIAMOND: [(usize, usize); 4] = [(0, 1), (0, 2), (1, 3), (2, 3)];

struct Diamond {
    shape: Shape,
    ran: [Count; 4],
    failing: Option<usize>,
    owner: ThreadId,
}

impl Nodes for Diamond {
    type Seat = ();

    fn sit(&self) {}

    fn leave(&self, (): ()) {}

    unsafe fn run(&self, node: usize, (): &()) -> bool {
        assert!(self.shape.roles[node] != Role::GameThreadJob || thread::current().id() == self.owner);
        assert!(DIAMOND.iter().filter(|edge| edge.1 == node).all(|edge| self.ran[edge.0].get() == 1));
        self.ran[node].raise();
        self.failing != Some(node)
    }
}

fn run_diamond(jobs: &Jobs, last: Role, failing: Option<usize>) -> [u32; 4] {
    let shape = Shape::new(vec![Role::Job, Role::Job, Role::Job, last], DIAMOND.to_vec());
    let diamond = Diamond { shape, ran: Default::default(), failing, owner: thread::current().id() };
    Schedule::new(&diamond.shape).run(&diamond.shape, jobs.pool(), &diamond, &());
    diamond.ran.map(|count| count.get())
}

#[test]
fn a_job_sees_all_that_its_predecessors_wrote() {
    model(1, 2, |jobs| assert_eq!(run_diamond(jobs, Role::Job, None), [1; 4]));
}

#[test]
fn the_game_thread_is_woken_for_its_own_job() {
    model(1, 2, |jobs| assert_eq!(run_diamond(jobs, Role::GameThreadJob, None), [1; 4]));
}

#[test]
fn a_run_ends_without_the_dependants_of_a_failed_job() {
    model(1, 3, |jobs| assert_eq!(run_diamond(jobs, Role::Job, Some(1)), [1, 1, 1, 0]));
}

/// Node 1 frees the game thread's node 2, and node 3. A worker stays in node 3 until node 2 has run.
struct Lingering {
    own_job_ran: (AtomicBool, Notify),
    owner: ThreadId,
}

impl Nodes for Lingering {
    type Seat = ();

    fn sit(&self) {}

    fn leave(&self, (): ()) {}

    unsafe fn run(&self, node: usize, (): &()) -> bool {
        let (ran, news) = &self.own_job_ran;
        if node == 2 {
            ran.store(true, Ordering::Release);
            news.notify();
        }
        while node == 3 && thread::current().id() != self.owner && !ran.load(Ordering::Acquire) {
            news.wait();
        }
        true
    }
}

#[test]
fn a_thread_that_runs_dry_just_as_work_appears_does_not_sleep_through_it() {
    model(1, 2, |jobs| {
        let roles = vec![Role::GameThreadJob, Role::Job, Role::GameThreadJob, Role::Job];
        let shape = Shape::new(roles, vec![(1, 2), (1, 3)]);
        let nodes = Lingering { own_job_ran: (AtomicBool::new(false), Notify::new()), owner: thread::current().id() };
        Schedule::new(&shape).run(&shape, jobs.pool(), &nodes, &());
        assert!(nodes.own_job_ran.0.load(Ordering::Acquire));
    });
}
