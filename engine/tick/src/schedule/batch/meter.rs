//! How much a turn has spent, in the unit of its budget.

use std::cell::Cell;

use super::group::GROUP;
use crate::settings::Unit;
use crate::stopwatch::Stopwatch;

/// Nanoseconds that are enough to make a tick suspect, and too few to report it as slow.
const GREATEST_PART: u64 = 10_000;

/// How far batches may go, as [`Meter::spent`] tells it.
#[derive(Clone, Copy)]
pub(crate) struct Limit {
    /// A tick starts if half of it is expected to fit in the first, and nearly all in the second. They differ under a
    /// shared budget, in which one set's rounding makes up for another's.
    pub aim: u64,
    pub most: u64,
}

impl Limit {
    pub const NONE: Self = Self { aim: u64::MAX, most: u64::MAX };
}

#[derive(Clone, Copy)]
pub(crate) struct Meter<'a> {
    pub unit: Unit,
    pub stopwatch: &'a Stopwatch,
    pub grain: u64,
    /// The stopwatch's readings at the turn's start, and latest.
    pub start: u64,
    pub mark: u64,
    /// What the ticks so far were expected to take, and their number with what they charged.
    pub expected: u64,
    pub count: u64,
}

impl<'a> Meter<'a> {
    #[inline]
    pub fn new(unit: Unit, stopwatch: &'a Stopwatch, start: u64) -> Self {
        Self { unit, stopwatch, grain: stopwatch.grain(), start, mark: start, expected: 0, count: 0 }
    }

    /// A coarse clock tells the time only to within its grain. Inside that, the expected costs do.
    #[inline]
    pub fn spent(&self) -> u64 {
        let time = self.mark.saturating_sub(self.start);
        match self.unit {
            Unit::Nanoseconds => self.expected.clamp(time.saturating_sub(self.grain), time + self.grain),
            Unit::Ticks => self.count,
            Unit::Unlimited => 0,
        }
    }

    /// The time since the latest reading.
    #[inline]
    pub fn lap(&mut self) -> u64 {
        self.stopwatch.lap(&mut self.mark)
    }
}

/// The stopwatch's reading, and all that ticks have charged, before a group or after one of its ticks.
#[derive(Clone, Copy, Default)]
pub(super) struct Lap {
    pub time: u64,
    pub charge: u64,
}

/// What a kernel looks at after each tick of a group.
pub(crate) struct Watch<'a> {
    /// `None` if only the count matters.
    pub(super) stopwatch: Option<&'a Stopwatch>,
    /// The group ends at this reading, or when its ticks and all charges so far come to this.
    pub(super) deadline: u64,
    pub(super) most: u64,
    pub(super) laps: [Cell<Lap>; GROUP + 1],
    pub(super) len: Cell<usize>,
}

impl Watch<'_> {
    /// Returns whether the next tick may start.
    #[inline]
    pub fn lap(&self, charge: u64) -> bool {
        let (time, ticks) = (self.stopwatch.map_or(0, Stopwatch::now), self.len.get());
        self.laps[ticks].set(Lap { time, charge });
        self.len.set(ticks + 1);
        (time < self.deadline) & (ticks as u64 + charge < self.most)
    }

    /// As [`lap`](Self::lap), after several ticks. Each gets an equal part of the time, so a slow one makes them all
    /// suspect, and the first gets the rest.
    #[inline]
    pub fn lap_together(&self, ticks: usize, charge: u64) -> bool {
        let (first, last) = (self.len.get(), self.len.get() + ticks - 1);
        self.len.set(last);
        let may_go_on = self.lap(charge);
        let (start, end) = (self.laps[first - 1].get().time, self.laps[last].get().time);
        let part = (end.saturating_sub(start) / ticks as u64).min(GREATEST_PART);
        for (lap, later_ticks) in self.laps[first..last].iter().rev().zip(1..) {
            lap.set(Lap { time: end - later_ticks * part, charge });
        }
        may_go_on
    }
}
