//! What the scheduler decides from its clock, which is simulated here.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::errand::Errand;
use crate::graph::Graph;
use crate::loops::for_each;
use crate::machine::{nanos, spend, take_counts, thread};
use crate::{counts, simulate};

#[test]
fn a_graph_of_empty_jobs_settles_on_one_thread_with_31_workers_and_spreads_again_when_they_grow() {
    simulate(32, |jobs| {
        let (cost, threads) = (Arc::new(AtomicU64::new(0)), Arc::new(AtomicU64::new(0)));
        let shared = (Arc::clone(&cost), Arc::clone(&threads));
        let mut frame = counts::layers(1000, false, move || {
            spend(shared.0.load(Relaxed));
            shared.1.fetch_or(1 << thread(), Relaxed);
        });
        let mut threads_in_frames = |count| {
            (0..count).for_each(|_| frame(jobs));
            threads.swap(0, Relaxed).count_ones()
        };
        assert!(threads_in_frames(8) > 1);
        assert_eq!(threads_in_frames(300), 1);
        cost.store(3000, Relaxed);
        assert!(threads_in_frames(2) > 16);
        // A shared run is timed job by job once in 128.
        cost.store(0, Relaxed);
        threads_in_frames(128 + 8);
        assert_eq!(threads_in_frames(10), 1);
    });
}

#[test]
fn neighbouring_jobs_that_are_short_between_bursts_run_side_by_side_in_one() {
    simulate(2, |jobs| {
        let mut graph = Graph::builder("bursts");
        let burst = graph.slot::<u64>("burst");
        for job in 0..12 {
            graph.job(&job.to_string(), burst.read(), move |burst, _| spend(if job < 2 { *burst } else { 1000 }));
        }
        let mut graph = graph.build().unwrap();
        let mut frame = |cost: u64| {
            let start = nanos();
            graph.run(jobs, [burst.bind(&cost)]).unwrap();
            nanos() - start
        };
        let mut burst_after_calm = || ((0..120).for_each(|_| _ = frame(500)), frame(3_000_000)).1;
        burst_after_calm();
        assert!(burst_after_calm() < 3_100_000);
    });
}

#[test]
fn loops_of_any_grain_keep_every_thread_busy() {
    let uneven = |item: usize| if (30_000..31_000).contains(&item) { 20_000 } else { 100 };
    let workloads: [(usize, &dyn Fn(usize) -> u64); 5] = [
        (2_000_000, &|_| 2),
        (64, &|_| 2_000_000),
        (4000, &|_| 1000),
        (100_000, &uneven),
        (2000, &|item| 10 * item as u64),
    ];
    for threads in [2, 16] {
        for (len, cost) in workloads {
            let mut costs: Vec<u64> = (0..len).map(cost).collect();
            let ideal = costs.iter().sum::<u64>() / threads as u64;
            let took = simulate(threads, |jobs| {
                for_each(jobs.pool(), &mut costs, |nanos| spend(*nanos));
                nanos()
            });
            assert!(took * 100 <= ideal * 110, "{len} items on {threads} threads: {took} ns, where {ideal} is ideal");
        }
    }
}

/// Too few to fill one batch of the cheap items before them.
#[test]
fn a_few_costly_neighbours_among_trivial_items_are_shared_after_some_frames() {
    for threads in [2, 8] {
        simulate(threads, |jobs| {
            let mut costs: Vec<u64> = vec![2; 20_000];
            let mut frame = |number: usize| {
                // They drift, as a battle does.
                costs.fill(2);
                costs[3000 + 7 * number..][..100].fill(200_000);
                let start = nanos();
                for_each(jobs.pool(), &mut costs, |nanos| spend(*nanos));
                nanos() - start
            };
            (0..10).for_each(|number| _ = frame(number));
            let (took, ideal) = ((10..50).map(frame).sum::<u64>(), 40 * 100 * 200_000 / threads as u64);
            assert!(took * 100 <= ideal * 115, "{threads} threads: {took} ns, where {ideal} is ideal");
        });
    }
}

#[test]
fn a_thread_meets_the_same_items_in_each_frame() {
    simulate(8, |jobs| {
        let mut visitors = vec![[0; 2]; 100_000];
        for frame in 0..6 {
            for_each(jobs.pool(), &mut visitors, |visitor| (spend(10), visitor[frame % 2] = thread()).1);
            // Threads come in another order when they are not yet parked.
            spend(frame as u64 * 300);
        }
        let same = visitors.iter().filter(|[even, odd]| even == odd).count();
        assert!(same > 95_000, "{same}");
    });
}

#[test]
fn a_brief_loop_stops_calling_workers_until_it_is_long_again() {
    simulate(4, |jobs| {
        let mut visitors = [0; 100];
        let mut frame = |cost| {
            spend(100_000);
            take_counts();
            for_each(jobs.pool(), &mut visitors, |visitor| (spend(cost), *visitor = thread()).1);
            (take_counts().transfers, visitors.iter().filter(|&&visitor| visitor != 0).count())
        };
        assert!(frame(2).0 > 0);
        assert_eq!([frame(2), frame(2)], [(0, 0); 2]);
        assert!(frame(50_000).1 >= 70);
    });
}

#[test]
fn a_short_loop_runs_wherever_it_is_faster_and_follows_a_change() {
    simulate(2, |jobs| {
        let mut visitors = [0; 200];
        // An item costs the owner 40 ns, and the worker what it is given here.
        let mut calls_shared = |on_worker: u64, calls: usize| {
            let call = |_: &usize| {
                for_each(jobs.pool(), &mut visitors, |visitor| {
                    *visitor = thread();
                    spend(if *visitor == 0 { 40 } else { on_worker });
                });
                visitors.contains(&1)
            };
            (0..calls).filter(call).count()
        };
        assert!(calls_shared(40, 600) > 580);
        // As if the items took long to reach the worker's cache.
        calls_shared(600, 300);
        assert!(calls_shared(600, 600) < 20);
        calls_shared(40, 10_000);
        assert!(calls_shared(40, 600) > 580);
    });
}

#[test]
fn an_errand_calls_one_worker_away_from_a_loop_and_starts_at_once() {
    simulate(8, |jobs| {
        let errand = Errand::new(0, |started| {
            *started = nanos();
            spend(300_000);
        });
        // For each item: an errand to start, and the thread that did it, with the time.
        let mut items: Vec<_> = (0..800).map(|_| (None, 0, 0)).collect();
        items[20].0 = Some(errand);
        for_each(jobs.pool(), &mut items, |(errand, visitor, at)| {
            (*visitor, *at) = (thread(), nanos());
            errand.iter_mut().for_each(|errand| errand.start(jobs));
            spend(10_000);
        });
        let asked = items[20].2;
        assert!(*items[20].0.as_mut().unwrap().finish() < asked + 12_000);
        // A thread that stayed in the loop took its next item without the cost of leaving and entering.
        let stayed = |visitor: &usize| {
            let own = items.iter().filter(|item| item.1 == *visitor && item.2.abs_diff(asked) < 50_000);
            let times: Vec<_> = own.map(|item| item.2).collect();
            times.len() >= 9 && times.windows(2).all(|pair| pair[1].abs_diff(pair[0]) < 10_400)
        };
        assert_eq!((1..8).filter(stayed).count(), 6);
    });
}
