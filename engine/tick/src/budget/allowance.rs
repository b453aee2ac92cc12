//! What some work may take now.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use crate::settings::{Budget, Unit};
use crate::stopwatch::Stopwatch;

/// What some work may take now: a time, a count of steps, or no limit. A [`BudgetUser`](crate::BudgetUser) is handed one.
/// Work that takes an `&Allowance` runs under any of the three.
///
/// ```
/// # use hemiola_tick::*;
/// fn mesh(chunks: &mut Vec<u32>, allowance: &Allowance) {
///     while let Some(_chunk) = chunks.pop() {
///         allowance.charge(1);
///         if allowance.is_spent() {
///             break;
///         }
///     }
/// }
///
/// let mut chunks = vec![1, 2, 3];
/// mesh(&mut chunks, &Allowance::new(Budget::Count(2)));
/// assert_eq!(chunks, [1]);
/// ```
pub struct Allowance {
    unit: Unit,
    amount: u64,
    start: u64,
    stopwatch: Arc<Stopwatch>,
    /// Neither publishes other data, so `Relaxed` is enough.
    charged: AtomicU64,
    ran_out: AtomicBool,
}

impl Allowance {
    /// An allowance of your own, which starts now. A [`Share`](Budget::Share) has no size by itself, and sets no limit.
    pub fn new(budget: impl Into<Budget>) -> Self {
        let budget = budget.into();
        let (unit, amount) = budget.amount().map_or((Unit::Unlimited, u64::MAX), |amount| (budget.unit(), amount));
        Self::starting_now(unit, amount, Stopwatch::system())
    }

    pub(super) fn starting_now(unit: Unit, amount: u64, stopwatch: Arc<Stopwatch>) -> Self {
        Self {
            unit,
            amount,
            start: stopwatch.now(),
            stopwatch,
            charged: AtomicU64::new(0),
            ran_out: AtomicBool::new(false),
        }
    }

    /// Whether it is a time. If not, what the work does should not depend on timing.
    pub fn is_timed(&self) -> bool {
        self.unit == Unit::Nanoseconds
    }

    /// All of its time; `Duration::MAX` if it is no time. To put another tick manager on the same budget, give it this as
    /// its [`FrameBudget::Time`](crate::FrameBudget::Time).
    pub fn time(&self) -> Duration {
        if self.is_timed() { Duration::from_nanos(self.amount) } else { Duration::MAX }
    }

    /// What has yet to pass of that.
    pub fn left(&self) -> Duration {
        if self.is_timed() { Duration::from_nanos(self.remaining().1) } else { Duration::MAX }
    }

    /// Counts steps of work. Only a count heeds them.
    pub fn charge(&self, steps: usize) {
        self.charged.fetch_add((steps as u64).min(u32::MAX.into()), Relaxed);
    }

    /// Whether it is used up. It can be zero from the start.
    pub fn is_spent(&self) -> bool {
        let spent = self.remaining().1 == 0;
        if spent {
            self.run_out();
        }
        spent
    }

    pub(crate) fn remaining(&self) -> (Unit, u64) {
        let used = if self.is_timed() { self.elapsed() } else { self.charged.load(Relaxed) };
        (self.unit, self.amount.saturating_sub(used))
    }

    pub(super) fn elapsed(&self) -> u64 {
        self.stopwatch.now().saturating_sub(self.start)
    }

    /// Notes that the work would have taken more.
    pub(crate) fn run_out(&self) {
        self.ran_out.store(true, Relaxed);
    }

    pub(super) fn has_run_out(&self) -> bool {
        self.ran_out.load(Relaxed)
    }
}

impl fmt::Debug for Allowance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.unit {
            Unit::Nanoseconds => write!(f, "Allowance({:?})", self.time()),
            Unit::Ticks => write!(f, "Allowance({} steps)", self.amount),
            Unit::Unlimited => write!(f, "Allowance(no limit)"),
        }
    }
}
