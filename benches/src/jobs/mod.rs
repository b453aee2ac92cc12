//! The `jobs` group: the same graph of jobs on each scheduler.

mod schedulers;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

pub(crate) use schedulers::bevy_executor;

use crate::case::timed;
use crate::work::{Effort, Random, hash};
use crate::{Case, Contender, Entry, Group, Options};

/// Each job has a cache line to itself, so that no contender suffers from false sharing.
#[repr(align(128))]
struct Job {
    /// `None` for an empty job, which only counts its runs.
    effort: Option<Effort>,
    state: AtomicU64,
    /// Earlier jobs, by index.
    after: Vec<usize>,
}

impl Job {
    fn new(time: Duration, after: Vec<usize>) -> Arc<Self> {
        Arc::new(Self { effort: (!time.is_zero()).then(|| Effort::lasting(time)), state: AtomicU64::new(1), after })
    }

    #[inline]
    fn run(&self) {
        let state = self.state.load(Relaxed).wrapping_add(1);
        self.state.store(self.effort.map_or(state, |effort| effort.spend(state)), Relaxed);
    }
}

/// 50 layers of 20. Job `i` waits for jobs `i` and `i + 7` of the layer before.
fn layered(time: Duration) -> Vec<Arc<Job>> {
    let after = |job: usize| match (job / 20).checked_sub(1) {
        Some(layer) => vec![layer * 20 + job % 20, layer * 20 + (job + 7) % 20],
        None => Vec::new(),
    };
    (0..1000).map(|job| Job::new(time, after(job))).collect()
}

/// 40 jobs of 5 to 500 µs, spread evenly over the logarithm. Each waits for up to three earlier ones.
fn uneven() -> Vec<Arc<Job>> {
    let mut random = Random::new(40);
    let job = |index: usize| {
        let micros = 5.0 * 100_f32.powf(random.between(0.0, 1.0));
        let mut after: Vec<_> = (0..random.below(4).min(index)).map(|_| random.below(index)).collect();
        after.sort_unstable();
        after.dedup();
        Job::new(Duration::from_secs_f32(micros / 1e6), after)
    };
    (0..40).map(job).collect()
}

pub(crate) fn cases(options: &Options) -> Vec<Case> {
    let case = |name: &str, frames: usize, idle: Duration, jobs: fn() -> Vec<Arc<Job>>| {
        let workers = options.workers;
        let entry = |(name, scheduler): (_, schedulers::Build)| {
            Entry::new(name, move || {
                let jobs = jobs();
                Scheduled { run: scheduler(&jobs, workers), jobs, idle }
            })
        };
        let (name, entries) = (name.to_owned(), schedulers::ALL.map(entry).into());
        Case { group: Group::Jobs, name, objects: jobs().len(), frames, note: None, entries }
    };
    vec![
        case("empty-1000", 1000, Duration::ZERO, || layered(Duration::ZERO)),
        case("1us-1000", 1000, Duration::ZERO, || layered(Duration::from_micros(1))),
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
