//! Graphs of jobs, each run by every scheduler.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use super::schedulers;
use crate::case::timed;
use crate::work::{Effort, Random, hash};
use crate::{Case, Contender, Entry};

/// Each job has a cache line to itself, so that no contender suffers from false sharing.
#[repr(align(128))]
pub(super) struct Job {
    /// `None` for an empty job, which only counts its runs.
    effort: Option<Effort>,
    state: AtomicU64,
    /// Earlier jobs, by index.
    pub(super) after: Vec<usize>,
    /// The same jobs.
    inputs: Vec<Arc<Job>>,
}

impl Job {
    /// Adds a job to `jobs`.
    fn add(jobs: &mut Vec<Arc<Self>>, time: Duration, after: Vec<usize>) {
        let effort = (!time.is_zero()).then(|| Effort::lasting(time));
        let inputs = after.iter().map(|&earlier| Arc::clone(&jobs[earlier])).collect();
        jobs.push(Arc::new(Self { effort, state: AtomicU64::new(1), after, inputs }));
    }

    /// Reads what its predecessors wrote, so a scheduler that ignores an edge fails the checksum.
    #[inline]
    pub(super) fn run(&self) {
        let own = self.state.load(Relaxed).wrapping_add(1);
        let state = self.inputs.iter().fold(own, |sum, input| sum.wrapping_add(input.state.load(Relaxed)));
        self.state.store(self.effort.map_or(state, |effort| effort.spend(state)), Relaxed);
    }
}

/// Job `i` of a layer waits for jobs `i` and `i + 7` of the layer before.
fn layered(layers: usize, width: usize, time: Duration) -> Vec<Arc<Job>> {
    let after = |job: usize| match (job / width).checked_sub(1) {
        Some(layer) => vec![layer * width + job % width, layer * width + (job + 7) % width],
        None => Vec::new(),
    };
    let mut jobs = Vec::new();
    (0..layers * width).for_each(|job| Job::add(&mut jobs, time, after(job)));
    jobs
}

/// 40 jobs of 5 to 500 µs, spread evenly over the logarithm. Each waits for up to three earlier ones.
fn uneven() -> Vec<Arc<Job>> {
    let (mut random, mut jobs) = (Random::new(40), Vec::new());
    for index in 0..40 {
        let micros = 5.0 * 100_f32.powf(random.between(0.0, 1.0));
        let mut after: Vec<_> = (0..random.below(4).min(index)).map(|_| random.below(index)).collect();
        after.sort_unstable();
        after.dedup();
        Job::add(&mut jobs, Duration::from_secs_f32(micros / 1e6), after);
    }
    jobs
}

pub(super) fn cases(workers: usize) -> Vec<Case> {
    let case = |name: &str, frames: usize, idle: Duration, jobs: fn() -> Vec<Arc<Job>>| {
        let entry = |(name, scheduler): (_, schedulers::Build)| {
            Entry::new(name, move || {
                let jobs = jobs();
                Scheduled { run: scheduler(&jobs, workers), jobs, idle }
            })
        };
        super::case(name, jobs().len(), frames, schedulers::ALL.map(entry).into())
    };
    vec![
        case("empty-1000", 1000, Duration::ZERO, || layered(50, 20, Duration::ZERO)),
        case("1us-1000", 1000, Duration::ZERO, || layered(50, 20, Duration::from_micros(1))),
        case("wide-5000", 100, Duration::ZERO, || layered(20, 250, Duration::from_micros(2))),
        case("frame", 200, Duration::from_millis(10), uneven),
    ]
}

struct Scheduled {
    jobs: Vec<Arc<Job>>,
    run: Box<dyn FnMut()>,
    /// Before each frame, to let the workers fall asleep.
    idle: Duration,
}

impl Contender for Scheduled {
    fn frame(&mut self) -> Duration {
        if !self.idle.is_zero() {
            std::thread::sleep(self.idle);
        }
        timed(&mut self.run)
    }

    fn checksum(&mut self) -> u64 {
        self.jobs.iter().fold(0, |sum, job| hash(sum ^ job.state.load(Relaxed)))
    }
}
