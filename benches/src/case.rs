//! What a benchmark consists of.

use std::time::{Duration, Instant};

use crate::{Freshness, budget, features, jobs, scaling, ticks};

/// A family of cases.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Group {
    /// Job graphs.
    Jobs,
    /// Every object ticks every frame.
    Ticks,
    /// More objects than a time budget has room for.
    Budget,
    /// Hemiola's parallel cases, on one thread and on each number up to all.
    Scaling,
    /// What snapshots, long tasks, a second rate, tiers and the Bevy plugin cost.
    Features,
}

impl Group {
    /// The groups that `compare` runs when none is named.
    pub const ALL: [Self; 4] = [Self::Jobs, Self::Ticks, Self::Budget, Self::Features];

    /// The group's name.
    pub fn name(self) -> &'static str {
        ["jobs", "ticks", "budget", "scaling", "features"][self as usize]
    }

    /// The group's cases. Nothing large is built until a contender is.
    pub fn cases(self, options: &Options) -> Vec<Case> {
        match self {
            Self::Jobs => jobs::cases(options),
            Self::Ticks => ticks::cases(options),
            Self::Budget => budget::cases(options),
            Self::Scaling => scaling::cases(options),
            Self::Features => features::cases(options),
        }
    }
}

/// What a user can change to make the workloads resemble their game.
#[derive(Clone, Debug)]
pub struct Options {
    /// Replaces the cases of `ticks` and `budget` with one each of this size, and resizes those of `features`.
    pub objects: Option<usize>,
    /// Spreads the objects of `budget` evenly over this many types, which share the budget.
    pub types: Option<usize>,
    /// How long a tick works in `budget`.
    pub tick: Duration,
    /// How long a slow tick works in `budget`.
    pub slow_tick: Duration,
    /// The share of the objects in `budget` whose every tick is slow, from 0 to 1.
    pub slow_share: f64,
    /// How many neighbours in memory get one slow tick every two seconds in `budget`.
    pub burst: usize,
    /// The time budget in `budget`.
    pub budget: Duration,
    /// Threads besides the game thread, for every contender that can use them.
    pub workers: usize,
    /// Replaces each case's own number of timed frames.
    pub frames: Option<usize>,
    /// Whether to offer the cases that take minutes and gigabytes.
    pub long_cases: bool,
}

impl Options {
    /// Whether these describe a workload of the user's own, which replaces the usual cases.
    pub(crate) fn is_custom(&self) -> bool {
        self.objects.is_some() || self.types.is_some() || self.slow_share > 0.0 || self.burst > 0
    }
}

impl Default for Options {
    fn default() -> Self {
        Self {
            objects: None,
            types: None,
            tick: Duration::from_nanos(250),
            slow_tick: Duration::from_micros(200),
            slow_share: 0.0,
            burst: 0,
            budget: Duration::from_millis(2),
            workers: 1,
            frames: None,
            long_cases: false,
        }
    }
}

/// One workload, and the ways of doing it.
pub struct Case {
    /// Its family.
    pub group: Group,
    /// Its name.
    pub name: String,
    /// How many objects or jobs it has.
    pub objects: usize,
    /// How many frames to time.
    pub frames: usize,
    /// A measured fact about the workload.
    pub note: Option<String>,
    /// Its contenders. The first is the one that the table compares the others with.
    pub entries: Vec<Entry>,
}

/// A contender that is yet to be built.
pub struct Entry {
    /// The contender's name.
    pub name: &'static str,
    /// In the `scaling` group, how many threads it has, the game thread included.
    pub threads: Option<usize>,
    build: Box<dyn Fn() -> Box<dyn Contender>>,
}

impl Entry {
    pub(crate) fn new<C: Contender + 'static>(name: &'static str, build: impl Fn() -> C + 'static) -> Self {
        Self { name, threads: None, build: Box::new(move || Box::new(build())) }
    }

    /// Builds the contender, with its own copy of the workload and its own threads.
    pub fn build(&self) -> Box<dyn Contender> {
        (self.build)()
    }
}

/// One way of doing a workload.
pub trait Contender {
    /// Does one frame, and returns what that cost the game thread.
    fn frame(&mut self) -> Duration;

    /// A hash of all the work done so far.
    fn checksum(&mut self) -> u64;

    /// Called before the contender's turn, and after it with `false`.
    fn set_active(&mut self, _active: bool) {}

    /// In the `budget` group, how well the time was spent.
    fn freshness(&mut self) -> Option<Freshness> {
        None
    }
}

pub(crate) fn timed(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

/// 20,000 as `20k`, and a million as `1m`.
pub(crate) fn short_count(count: usize) -> String {
    match count {
        _ if count.is_multiple_of(1_000_000) => format!("{}m", count / 1_000_000),
        _ if count.is_multiple_of(1000) => format!("{}k", count / 1000),
        _ => count.to_string(),
    }
}
