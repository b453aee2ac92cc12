//! One budget for the frame, shared among sets by weight.

use std::time::Duration;

use crate::clock::nanos;

/// The part of a frame that a rate fills. The rest absorbs jitter.
const FILL: f64 = 0.9;
/// The part of a frame that ticks keep when other work takes all of it.
const FLOOR: f64 = 0.05;

/// The time that sets with a [`Budget::Share`](crate::Budget::Share) divide by weight. What one set does not need goes
/// to the others.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum FrameBudget {
    /// This much a frame.
    Time(Duration),
    /// Whatever holds this many frames a second: nine tenths of a frame, less the other work measured from
    /// [`begin_frame`](crate::Ticks::begin_frame) to [`end_frame`](crate::Ticks::end_frame), and at least a twentieth.
    /// The default is 60.
    Rate(f32),
}

pub(crate) struct Claim {
    pub set: usize,
    pub weight: f64,
    /// Nanoseconds to tick all that is due.
    pub demand: f64,
}

pub(crate) struct Pool {
    pub budget: FrameBudget,
    /// The sets that share and have yet to run this frame.
    claims: Vec<Claim>,
    left: f64,
    other_work: f64,
}

impl Pool {
    pub fn new() -> Self {
        Self { budget: FrameBudget::Rate(60.0), claims: Vec::new(), left: 0.0, other_work: 0.0 }
    }

    pub fn refill(&mut self, claims: impl Iterator<Item = Claim>) {
        self.claims.clear();
        self.claims.extend(claims);
        self.claims.sort_unstable_by(|a, b| (a.demand / a.weight).total_cmp(&(b.demand / b.weight)));
        self.left = match self.budget {
            FrameBudget::Time(time) => nanos(time) as f64,
            FrameBudget::Rate(rate) => {
                let frame = 1e9 / f64::from(rate);
                (FILL * frame - self.other_work).max(FLOOR * frame)
            }
        };
    }

    /// Takes a set's share out of the pool. Sets that need less than theirs are served first, on paper, which leaves
    /// more for the rest.
    #[inline]
    pub fn grant(&mut self, set: usize) -> Option<u64> {
        let position = self.claims.iter().position(|claim| claim.set == set)?;
        let (mut left, mut weights) = (self.left.max(0.0), self.claims.iter().map(|claim| claim.weight).sum::<f64>());
        for claim in &self.claims[..position] {
            if claim.demand < left * claim.weight / weights {
                left -= claim.demand;
                weights -= claim.weight;
            }
        }
        let share = left * (self.claims.remove(position).weight / weights).min(1.0);
        self.left -= share;
        Some(share as u64)
    }

    /// Returns what a set did not use of its grant, or charges what it overshot.
    pub fn refund(&mut self, granted: u64, used: u64) {
        self.left += granted as f64 - used as f64;
    }

    /// Rises quickly and falls slowly, since a missed frame is worse than a few ticks fewer.
    pub fn learn_other_work(&mut self, time: u64) {
        let FrameBudget::Rate(rate) = self.budget else { return };
        let time = (time as f64).min(1e9 / f64::from(rate));
        self.other_work += (time - self.other_work) * if time > self.other_work { 0.5 } else { 0.1 };
    }
}
