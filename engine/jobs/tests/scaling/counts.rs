//! Locks taken and cache lines transferred, for each job, loop item and join.

use crate::graph::Graph;
use crate::join::join;
use crate::loops::for_each;
use crate::machine::{spend, take_counts};
use crate::{Jobs, simulate};

const THREADS: [usize; 3] = [2, 8, 32];
const WARM_UP_FRAMES: usize = 3;
const FRAMES: usize = 3;

type Frame = Box<dyn FnMut(&Jobs)>;

/// 20 layers. Job `i` waits for jobs `i` and `i + 7` of the layer before, or for all of it if the layers are phases.
pub fn layers(jobs: usize, as_phases: bool, work: impl Fn() + Clone + Send + 'static) -> Frame {
    let (mut graph, width, mut ids) = (Graph::builder("layers"), jobs / 20, Vec::new());
    for layer in 0..20_usize {
        let phase = as_phases.then(|| graph.phase(&layer.to_string()));
        for index in 0..width {
            let work = work.clone();
            let job = graph.job(&format!("{layer}/{index}"), (), move |(), _| work());
            let earlier = |offset| ids[(layer - 1) * width + (index + offset) % width];
            let job = match phase {
                Some(phase) => job.in_phase(phase),
                None if layer > 0 => job.after(earlier(0)).after(earlier(7)),
                None => job,
            };
            ids.push(job.id());
        }
    }
    let mut graph = graph.build().unwrap();
    Box::new(move |jobs| graph.run(jobs, []).unwrap())
}

fn items(mut costs: Vec<u64>) -> Frame {
    Box::new(move |jobs| for_each(jobs.pool(), &mut costs, |nanos| spend(*nanos)))
}

fn tree(jobs: &Jobs, leaves: usize) {
    match leaves {
        1 => spend(90),
        _ => _ = join(jobs.pool(), || tree(jobs, leaves / 2), || tree(jobs, leaves / 2)),
    }
}

/// A name, how many units it has in `compare`, and how to make it with any number.
type Workload = (&'static str, usize, fn(usize) -> Frame);

const WORKLOADS: [Workload; 6] = [
    ("jobs of 2 µs in layers", 5000, |jobs| layers(jobs, false, || spend(2000))),
    ("jobs of 2 µs in phases", 5000, |jobs| layers(jobs, true, || spend(2000))),
    ("items of 4 ns", 100_000, |len| items(vec![4; len])),
    ("items of 1 µs", 1000, |len| items(vec![1000; len])),
    ("uneven items", 10_000, |len| {
        items((0..len).map(|item| if item * 100 / len == 30 { 20_000 } else { 100 }).collect())
    }),
    ("joins of 90 ns", 4096, |leaves| Box::new(move |jobs| tree(jobs, leaves))),
];

/// Locks and transfers for each thousand units.
fn count(threads: usize, units: usize, make: fn(usize) -> Frame) -> [f64; 2] {
    simulate(threads, |jobs| {
        let mut frame = make(units);
        let mut frames = |count| {
            for _ in 0..count {
                frame(jobs);
                // Every worker parks.
                spend(100_000);
            }
            take_counts()
        };
        frames(WARM_UP_FRAMES);
        let counts = frames(FRAMES);
        [counts.locks, counts.transfers].map(|count| count as f64 * 1000.0 / (FRAMES * units) as f64)
    })
}

/// Prints a table, and returns its rows.
fn table(title: &str, units: impl Fn(usize, usize) -> usize) -> [[[f64; 2]; 3]; 6] {
    let rows = WORKLOADS.map(|(_, size, make)| THREADS.map(|threads| count(threads, units(size, threads), make)));
    let mut text =
        format!("\n| For each 1,000, {title} | Locks: 2 threads | 8 | 32 | Transfers: 2 threads | 8 | 32 |\n");
    for ((name, ..), row) in WORKLOADS.iter().zip(rows) {
        let cells: Vec<_> = (0..2).flat_map(|kind| row.map(|counts| format!("{:.2}", counts[kind]))).collect();
        text += &format!("| {name} | {} |\n", cells.join(" | "));
    }
    println!("{text}");
    rows
}

#[test]
fn counts_at_most_double_from_8_threads_to_32_with_the_same_work_for_each_thread() {
    let rows = table("with work in proportion to the threads", |size, threads| size * threads / 8);
    for ((name, ..), [_, eight, many]) in WORKLOADS.iter().zip(rows) {
        assert!(many[0] <= 2.0 * eight[0] && many[1] <= 2.0 * eight[1], "{name}: {eight:?} became {many:?}");
    }
}

/// Each thread has to be called and to leave, whatever its share, so these counts grow with the threads.
#[test]
fn counts_for_each_thread_at_most_double_from_8_threads_to_32_with_the_same_work_in_all() {
    let rows = table("with the same work in all", |size, _| size);
    for ((name, ..), [_, eight, many]) in WORKLOADS.iter().zip(rows) {
        assert!(many[0] <= 8.0 * eight[0] && many[1] <= 8.0 * eight[1], "{name}: {eight:?} became {many:?}");
    }
}
