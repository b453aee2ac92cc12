//! Parallel loops and joins.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::rc::Rc;
use std::sync::Mutex;
use std::thread;

use hemiola_jobs::Jobs;

use crate::{Gate, occupy_a_worker};

#[test]
fn chunks_cover_the_slice_once_whatever_their_length() {
    for jobs in [0, 1, 3].map(Jobs::new) {
        for (len, chunk_len) in [(0, 4), (1, 4), (8, 4), (9, 4), (1000, 7), (5, 0), (5, usize::MAX)] {
            let mut items = vec![0; len];
            jobs.for_each_chunk(&mut items, chunk_len, |first, chunk| {
                assert_eq!(chunk.len(), chunk_len.max(1).min(len - first));
                chunk.iter_mut().zip(first..).for_each(|(item, index)| *item += index + 1);
            });
            assert_eq!(items, (1..=len).collect::<Vec<_>>());
        }
    }
}

#[test]
fn loops_nested_three_deep_finish_even_under_a_lock() {
    for jobs in [0, 1, 2].map(Jobs::new) {
        let (lock, mut cube) = (Mutex::new(()), [[[0; 6]; 6]; 6]);
        for _ in 0..100 {
            jobs.for_each(&mut cube, |plane| {
                // A waiting thread that took another plane would lock this a second time.
                let _held = lock.lock().unwrap();
                jobs.for_each(plane, |row| jobs.for_each(row, |cell| (crate::graphs::work(), *cell += 1).1));
            });
        }
        assert_eq!(cube, [[[100; 6]; 6]; 6]);
    }
}

#[test]
fn every_worker_joins_a_loop_after_sleeping() {
    let jobs = Jobs::new(7);
    for _ in 0..3 {
        thread::sleep(std::time::Duration::from_millis(20));
        let gates = [(); 8].map(|()| Gate::default());
        jobs.for_each(&mut gates.clone(), |mine| (mine.open(), gates.iter().for_each(Gate::wait)).1);
    }
}

#[test]
fn a_workers_panic_reaches_the_caller_and_the_worker_lives_on() {
    let (jobs, caller) = (Jobs::new(1), thread::current().id());
    for _ in 0..2 {
        let worker_came = Gate::default();
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            jobs.for_each(&mut [(); 2], |()| {
                if thread::current().id() != caller {
                    worker_came.open();
                    resume_unwind(Box::new(7_u8));
                }
                worker_came.wait();
            });
        }));
        assert_eq!(outcome.unwrap_err().downcast_ref(), Some(&7_u8));
    }
}

#[test]
fn a_join_overlaps_its_halves() {
    let (gate, local) = (Gate::default(), Rc::new(1));
    let (here, there) = Jobs::new(1).join(|| (gate.wait(), *local).1, || (gate.open(), thread::current().id()).1);
    assert_eq!(here, 1);
    assert_ne!(there, thread::current().id());
}

#[test]
fn the_caller_runs_both_halves_if_no_worker_is_free() {
    let busy = Jobs::new(1);
    let (_errand, release) = occupy_a_worker(&busy);
    for jobs in [&Jobs::new(0), &busy] {
        assert_eq!(jobs.join(|| 1, || thread::current().id()), (1, thread::current().id()));
    }
    release.open();
}

#[test]
fn a_panic_in_one_half_waits_for_the_other() {
    let (jobs, started, mut ended) = (Jobs::new(1), Gate::default(), false);
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        let there = || {
            started.open();
            thread::sleep(std::time::Duration::from_millis(20));
            ended = true;
        };
        jobs.join::<(), ()>(
            || {
                started.wait();
                resume_unwind(Box::new(()))
            },
            there,
        )
    }));
    assert!(outcome.is_err() && ended);
}

#[test]
fn every_item_is_done_once_whatever_the_costs_and_the_threads() {
    for jobs in [1, 2, 9, 40].map(Jobs::new) {
        for len in [2, 3, 7, 41, 1000, 100_003] {
            let mut items: Vec<_> = (0..len).map(|index| (index, 0)).collect();
            // One loop in the program that is brief for a while, and then has costly neighbours in changing places.
            for round in 0..12 {
                let costly = if round < 6 { 0..0 } else { len * (round - 6) / 6..len * (round - 6) / 6 + 50 };
                jobs.for_each(&mut items, |(index, count)| {
                    if costly.contains(index) {
                        crate::graphs::work();
                    }
                    *count += 1;
                });
            }
            assert!(items.iter().all(|&(_, count)| count == 12));
        }
    }
}

#[test]
fn joins_nest_beyond_what_a_thread_can_offer() {
    fn chain(jobs: &Jobs, depth: u32) -> u32 {
        if depth == 0 {
            let mut items = [0; 5];
            jobs.for_each(&mut items, |item| *item = 1);
            let mut graph = hemiola_jobs::Graph::builder("deep");
            let total = graph.slot::<[u32]>("items");
            graph.job("double", total.write(), |items, _| items.iter_mut().for_each(|item| *item *= 2));
            graph.build().unwrap().run(jobs, [total.bind_mut(&mut items)]).unwrap();
            return items.iter().sum();
        }
        // Waiting for the other half to be taken leaves no surplus, so every join that can be offered is.
        let taken = Gate::default();
        let here = || {
            if depth > 140 {
                taken.wait();
            }
            chain(jobs, depth - 1)
        };
        let (rest, one) = jobs.join(here, || (taken.open(), 1).1);
        rest + one
    }
    assert_eq!(chain(&Jobs::new(1), 204), 214);
}

#[test]
fn more_callers_than_a_pool_has_room_for_all_get_their_results() {
    let (jobs, other, all_inside) = (Jobs::new(2), Jobs::new(1), std::sync::Barrier::new(40));
    thread::scope(|scope| {
        for _ in 0..40 {
            scope.spawn(|| {
                let mut rows = [[0; 20]; 20];
                let fill = || other.for_each(&mut rows, |row| jobs.for_each(row, |cell| *cell += 1));
                jobs.join(|| all_inside.wait(), fill);
                assert_eq!(rows, [[1; 20]; 20]);
            });
        }
    });
}
