//! What counts as a hitch, and the tally of their causes.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use crate::run::{Moment, SlowFrame};

/// How many frames a frame is compared with.
const WINDOW: usize = 32;
/// The most causes that a run tells apart.
const CAUSES: usize = 100;

/// The times of the latest frames, in milliseconds.
#[derive(Default)]
pub(super) struct Recent(VecDeque<f64>);

impl Recent {
    pub(super) fn clear(&mut self) {
        self.0.clear();
    }

    pub(super) fn add(&mut self, ms: f64) {
        if self.0.len() == WINDOW {
            self.0.pop_front();
        }
        self.0.push_back(ms);
    }

    /// Whether `ms` is twice as long as three quarters of them. Unlike a mean, that is not raised by an earlier hitch,
    /// nor lowered by the frames that find the GPU idle after a picture was taken.
    pub(super) fn stands_out(&self, ms: f64) -> bool {
        4 * self.0.iter().filter(|&&earlier| ms >= 2.0 * earlier).count() >= 3 * self.0.len()
    }
}

/// The hitches in which one zone took the most time.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct HitchGroup {
    pub cause: String,
    pub count: u64,
    pub total_ms: f64,
    pub worst_ms: f64,
    pub worst: Moment,
}

impl HitchGroup {
    pub(crate) fn merge(&mut self, other: &Self) {
        self.count = self.count.saturating_add(other.count);
        self.total_ms += other.total_ms;
        if other.worst_ms > self.worst_ms {
            (self.worst_ms, self.worst) = (other.worst_ms, other.worst.clone());
        }
    }
}

pub(super) fn tally(groups: &mut Vec<HitchGroup>, hitch: &SlowFrame) {
    let cause = hitch.causes.first().map(|(name, _)| name.clone()).unwrap_or_default();
    let one = HitchGroup { cause, count: 1, total_ms: hitch.ms, worst_ms: hitch.ms, worst: hitch.moment.clone() };
    if let Some(group) = groups.iter_mut().find(|group| group.cause == one.cause) {
        group.merge(&one);
    } else if groups.len() < CAUSES {
        groups.push(one);
    }
}
