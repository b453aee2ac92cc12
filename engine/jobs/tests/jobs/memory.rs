//! Allocations, arenas and memory tags.

use std::hint::black_box;

use hemiola_jobs::{Errand, Graph, Jobs};
use hemiola_trace::{AllocationMeter, MemoryTag};

use crate::{Gate, eventually};

#[test]
fn a_steady_frame_allocates_nothing_and_reuses_its_arenas() {
    for jobs in [0, 1, 4].map(Jobs::new) {
        let mut graph = Graph::builder("steady");
        let (cells, scorers) = (graph.slot::<[u32]>("cells"), graph.slot::<[Errand<u32>]>("scorers"));
        graph.game_thread_job("start", scorers.write(), |scorers, context| {
            scorers.iter_mut().for_each(|scorer| scorer.start(context.jobs()));
        });
        graph.job("count", cells.write(), |cells, context| {
            let jobs = context.jobs();
            jobs.join(crate::graphs::work, || jobs.for_each(cells, |cell| *cell += 1));
        });
        for index in 0..8 {
            graph.job(&index.to_string(), (), |(), context| _ = black_box(context.arena().alloc([0_u8; 10_000])));
        }
        let (mut graph, mut data) = (graph.build().unwrap(), [0; 64]);
        let mut errands = [0; 9].map(|count| Errand::new(count, |count| *count += 1));
        let mut frame = || graph.run(&jobs, [cells.bind_mut(&mut data), scorers.bind_mut(&mut errands)]).unwrap();

        frame();
        let meter = AllocationMeter::new();
        let scope = meter.enter();
        (0..500).for_each(|_| frame());
        drop(scope);
        assert_eq!((meter.allocations(), data), (0, [501; 64]));
        assert_eq!(graph.stats().arena_bytes, 80_000);
        assert!((80_000..240_000).contains(&graph.stats().arena_high_water), "{:?}", graph.stats());
    }
}

#[test]
fn scratch_that_a_job_gives_back_still_sizes_every_threads_arena() {
    let (jobs, mut graph) = (Jobs::new(3), Graph::builder("vectors"));
    for index in 0..4 {
        graph.job(&index.to_string(), (), |(), context| {
            black_box(hemiola_jobs::bumpalo::vec![in context.arena(); 0_u8; 100_000]);
            std::thread::yield_now();
        });
    }
    let mut graph = graph.build().unwrap();
    graph.run(&Jobs::new(0), []).unwrap();
    graph.run(&jobs, []).unwrap();

    let meter = AllocationMeter::new();
    let scope = meter.enter();
    (0..200).for_each(|_| graph.run(&jobs, []).unwrap());
    drop(scope);
    assert_eq!(meter.allocations(), 0);
    assert!((100_000..200_000).contains(&graph.stats().arena_high_water), "{:?}", graph.stats());
}

#[test]
fn tags_and_meters_follow_every_kind_of_work_onto_other_threads() {
    let (jobs, tag, meter) = (Jobs::new(1), MemoryTag::new("test/followed"), AllocationMeter::new());
    let gates = [(); 4].map(|()| Gate::default());
    const BLOCK: usize = 1 << 20;
    fn leak() {
        black_box(vec![0_u8; BLOCK].leak());
    }
    let mut errand = Errand::new((), |()| leak());
    let mut graph = Graph::builder("followed");
    let gate = graph.slot::<Gate>("gate");
    graph.job("leak", gate.read(), |gate, _| (leak(), gate.open()).1);
    graph.game_thread_job("wait", gate.read(), |gate, _| gate.wait());
    let mut graph = graph.build().unwrap();

    let _tag = tag.enter();
    let _meter = meter.enter();
    graph.run(&jobs, [gate.bind(&gates[3])]).unwrap();
    jobs.join(|| gates[2].wait(), || (leak(), gates[2].open()));
    jobs.for_each(&mut [0, 1], |&mut item| (leak(), gates[item].open(), gates[1 - item].wait()).2);
    errand.start(&jobs);
    eventually(|| errand.try_finish().is_some());
    jobs.background("leak", |_| leak()).wait().unwrap();
    assert_eq!((tag.live_bytes() / BLOCK, meter.live_bytes() / BLOCK), (6, 6));
}
