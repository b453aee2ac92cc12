//! What a set did in a frame.

use std::time::Duration;

use hemiola_trace::Stat;

use crate::books::Books;
use crate::clock::Due;

/// What one set did in the latest frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// The set's name.
    pub name: &'static str,
    /// Its objects, asleep or awake.
    pub objects: usize,
    /// Those of them that are asleep.
    pub asleep: usize,
    /// Objects that ticked.
    pub ticked: usize,
    /// Awake objects that the budget or the interval left for a later frame.
    pub deferred: usize,
    /// Ticks that came later than [`Settings::max_wait`](crate::Settings::max_wait), for want of budget.
    pub overdue: usize,
    /// The longest that an awake object had waited when the turn began. With a late list it is an upper bound.
    pub oldest_wait: Duration,
    /// The time budget, or the share granted.
    pub budget: Option<Duration>,
    /// All the time that counts against the budget.
    pub spent: Duration,
    /// How far `spent` passed `budget`.
    pub overshoot: Duration,
    /// The part of `spent` that went on ticks.
    pub tick_time: Duration,
    /// How long the ranked list in use took to make, on whichever thread.
    pub scoring_time: Duration,
    /// The most time that one object lost to [`Settings::max_frame`](crate::Settings::max_frame) and
    /// [`Steps`](crate::Steps).
    pub dropped: Duration,
    /// The frames so far in which the ranked list had not arrived when it was needed.
    pub late_lists: u64,
}

/// This frame's figures as they are gathered. Times are nanoseconds.
#[derive(Default)]
pub(crate) struct Tally {
    pub had_turn: bool,
    pub late: bool,
    /// Awake objects at the turn.
    pub awake: usize,
    pub ticked: usize,
    pub overdue: usize,
    pub oldest_wait: u64,
    pub dropped: u64,
    pub budget: Option<u64>,
    /// Before the first tick: joins, starting the scorer, waiting for it.
    pub preparing: u64,
    pub ticking: u64,
    /// After the last: publishing and mail.
    pub settling: u64,
}

impl Tally {
    pub fn spent(&self) -> u64 {
        self.preparing + self.ticking + self.settling
    }
}

/// A set's entries in the stats registry, which Tracy plots.
pub(crate) struct Plots {
    spent: Stat,
    ticked: Stat,
    budget_use: Stat,
    oldest_wait: Stat,
}

impl Plots {
    pub fn new(set: &str) -> Self {
        Self {
            spent: Stat::timer(&format!("ticks/{set}/spent")),
            ticked: Stat::counter(&format!("ticks/{set}/ticked")),
            budget_use: Stat::counter(&format!("ticks/{set}/budget use %")),
            oldest_wait: Stat::timer(&format!("ticks/{set}/oldest wait")),
        }
    }

    #[inline]
    pub fn set(&self, tally: &Tally) {
        let spent = tally.spent() as f64;
        self.spent.set(spent * 1e-6);
        self.ticked.set(tally.ticked as f64);
        self.budget_use.set(tally.budget.map_or(0.0, |budget| 100.0 * spent / budget.max(1) as f64));
        self.oldest_wait.set(tally.oldest_wait as f64 * 1e-6);
    }
}

impl Books {
    pub fn stats(&self) -> Stats {
        let (tally, time) = (&self.tally, Duration::from_nanos);
        Stats {
            name: self.name.as_str(),
            objects: self.roster.rows.len(),
            asleep: self.roster.rows.len() - self.roster.awake,
            ticked: tally.ticked,
            deferred: if self.clock.due == Due::Nobody { 0 } else { tally.awake - tally.ticked },
            overdue: tally.overdue,
            oldest_wait: time(tally.oldest_wait),
            budget: tally.budget.map(time),
            spent: time(tally.spent()),
            overshoot: time(tally.budget.map_or(0, |budget| tally.spent().saturating_sub(budget))),
            tick_time: time(tally.ticking),
            scoring_time: time(self.ranker.as_ref().map_or(0, |ranker| ranker.list.scoring_time)),
            dropped: time(self.clock.dropped + tally.dropped),
            late_lists: self.late_lists,
        }
    }
}
