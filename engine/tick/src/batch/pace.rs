//! How many objects may tick before the next look at the clock.

use crate::schedule::roster::Row;
use crate::stopwatch::Stopwatch;

/// A tick is remembered as slow only if it also took this many times the set's mean.
const SLOW: f32 = 4.0;

/// After slow ticks, groups shrink so that this many would fit in the budget.
const GROUPS_OF_SLOW_TICKS: u64 = 256;

/// What stops a batch before its end.
#[derive(Clone, Copy)]
pub(crate) struct Pace {
    /// The most ticks in a group.
    pub stride: usize,
    /// The most ticks in all, with what they charge.
    pub count: usize,
    pub timing: Option<Timing>,
}

impl Pace {
    pub const UNLIMITED: Self = Self { stride: usize::MAX, count: usize::MAX, timing: None };
}

/// Times are nanoseconds.
#[derive(Clone, Copy)]
pub(crate) struct Timing {
    pub deadline: u64,
    pub budget: u64,
    /// The set's mean cost of a tick.
    pub mean: f32,
    pub recent: RecentCost,
    /// Whether a slow tick that would not fit is passed over. If not, it ends the batch.
    pub postpones: bool,
    /// Whether groups keep their size when ticks turn slow.
    pub steady: bool,
}

/// What a tick cost in the latest groups, in nanoseconds.
#[derive(Clone, Copy, Default)]
pub(crate) struct RecentCost {
    latest: f32,
    /// The lower of the latest two, so that one stall does not end a turn.
    pub sure: f32,
}

impl RecentCost {
    pub fn new(cost: f32) -> Self {
        Self { latest: cost, sure: cost }
    }

    pub fn min(self, other: Self) -> Self {
        Self { latest: self.latest.min(other.latest), sure: self.sure.min(other.sure) }
    }
}

/// One thread's watch on a deadline.
pub(super) struct Timer<'a> {
    timing: Timing,
    stopwatch: &'a Stopwatch,
    mark: u64,
}

impl<'a> Timer<'a> {
    #[inline]
    pub fn new(timing: Timing, stopwatch: &'a Stopwatch) -> Self {
        Self { timing, stopwatch, mark: stopwatch.now() }
    }

    #[inline]
    pub fn recent(&self) -> RecentCost {
        self.timing.recent
    }

    #[inline]
    pub fn postpones(&self) -> bool {
        self.timing.postpones
    }

    #[inline]
    fn left(&self) -> u64 {
        self.timing.deadline.saturating_sub(self.mark)
    }

    /// The size of the next group: zero if one more tick would not fit, and less than `stride` near the deadline or
    /// after slow ticks.
    #[inline]
    pub fn group(&self, stride: usize) -> usize {
        let (left, RecentCost { latest, sure }) = (self.left().min(1 << 60) as i64 as f32, self.timing.recent);
        let most = (self.timing.budget / GROUPS_OF_SLOW_TICKS) as i64 as f32;
        let shrinks = latest * stride as i32 as f32 > most && !self.timing.steady;
        let stride = if shrinks { ((most / latest) as usize).max(1) } else { stride };
        if left > 2.0 * latest * stride as i32 as f32 {
            stride
        } else if left == 0.0 || left < sure {
            0
        } else {
            ((left / (2.0 * latest)) as usize).clamp(1, stride)
        }
    }

    /// Whether a tick of this [slowness](Row::slowness) would fit.
    pub fn fits(&self, slowness: u8) -> bool {
        self.timing.budget / u64::from(Row::SLOWEST) * u64::from(slowness) <= self.left()
    }

    /// Reads the clock after a group, and returns the slowness to remember for its rows.
    #[inline]
    pub fn lap(&mut self, ticks: usize) -> u8 {
        let time = self.stopwatch.lap(&mut self.mark);
        if ticks == 0 {
            return 0;
        }
        let each = time as i64 as f32 / ticks as i32 as f32;
        self.timing.recent = RecentCost { latest: each, sure: each.min(self.timing.recent.latest) };
        let unit = self.timing.budget / u64::from(Row::SLOWEST);
        let slow = time > unit && each > SLOW * self.timing.mean && unit > 0;
        // Any of a group may have been the slow one, so all are only marked to tick alone next time.
        if slow && ticks == 1 { (time / unit).min(Row::SLOWEST.into()) as u8 } else { slow.into() }
    }
}
