//! The price of a budget: the score that a row needs to tick. All members file their rows by it.
//!
//! It also counts the *steps* of their [calendars](super::calendar), usually one a pass. It counts more when the viewers
//! have moved far or the last lists came out short, and a whole calendar after a jump.

use super::calendar::WHOLE;
use crate::column::saved_struct;
use crate::priority::{Viewer, shift, squared_distance};

/// The threshold lies this far below the lowest score that made the lists.
const MARGIN: f32 = 0.95;
/// A viewer at rest is still allowed this part of the priority's falloff in a step.
const LEAST_SPEED: f32 = 0.01;

saved_struct! {
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    pub(crate) struct Price {
        /// The score at which rows are due. Zero while there is room for everyone.
        threshold: f32,
        steps: u32,
        /// Whether every row was filed by the rules now in force.
        filed: bool,
        /// The furthest that a viewer is taken to move in a step. It rises only when all rows are filed again.
        speed: f32,
        /// A fading maximum of the viewers' movement in a frame.
        recent_speed: f32,
        /// Rises with each pass in which the viewers outran `speed`.
        hurry: u32,
        /// Extra steps that short lists have called for.
        owed_steps: f32,
        /// Frames in a row in which the cutoff lay far above the threshold.
        high_frames: u32,
        /// The viewers at the last pass.
        viewers: Vec<[f32; 3]>,
        /// Fading sums over the planned ticks: of their costs, and of those times the root of the costs that they were
        /// ranked by.
        costs: f64,
        rooted_costs: f64,
    }
}

/// What all members go by in one pass.
#[derive(Clone, Copy, Default)]
pub(super) struct Outlook {
    pub threshold: f32,
    pub steps: u32,
    pub speed: f32,
    /// Whether all rows are scored afresh.
    pub whole: bool,
    /// The cost at which an object ticks as often as it would if the ranking ignored costs.
    pub typical_cost: f32,
}

/// What a pass found.
#[derive(Default)]
pub(super) struct Supply {
    /// The lowest score on full lists, or zero.
    pub cutoff: f32,
    /// How many times too few scores came near the threshold or above.
    pub shortage: f32,
    /// The frames that the rows take to come round: no more than the longest wait, or than taking turns would need.
    pub round: f32,
    pub lap: f32,
    /// Whether every row was scored.
    pub exact: bool,
    /// As in [`Price`].
    pub costs: f64,
    pub rooted_costs: f64,
}

impl Price {
    pub fn shift(&mut self, offset: [f32; 3]) {
        for viewer in &mut self.viewers {
            *viewer = shift(*viewer, offset);
        }
    }

    pub(super) fn threshold(&self) -> f32 {
        self.threshold
    }

    /// Begins a pass, this many frames after the last.
    pub(super) fn advance(&mut self, frames: f32, falloff: f32, viewers: &[Viewer]) -> Outlook {
        let moved = self.follow(viewers);
        // One jump says nothing about the speed to come.
        let speed = moved / frames;
        let wanted_speed = (2.0 * speed.min(self.recent_speed)).max(LEAST_SPEED * falloff);
        self.recent_speed = if speed.is_finite() { speed.max(0.9 * self.recent_speed) } else { self.recent_speed };
        let strides = if moved > 0.0 { (moved / self.speed).ceil() } else { 0.0 };
        self.hurry = if strides > frames { self.hurry.saturating_add(4) } else { self.hurry.saturating_sub(1) };

        let extra = self.owed_steps.floor();
        self.owed_steps -= extra;
        let steps = (1.0 + extra).max(strides) as u32;
        let whole = !self.filed || self.hurry >= 16 || steps > super::calendar::MOST_STEPS;
        if whole {
            (self.speed, self.hurry) = (self.speed.max(wanted_speed), 0);
        } else {
            self.speed = self.speed.min(wanted_speed.max(0.9995 * self.speed));
        }
        (self.steps, self.filed) = (self.steps.wrapping_add(if whole { WHOLE } else { steps }), true);
        let root = if self.costs > 0.0 { (self.rooted_costs / self.costs) as f32 } else { f32::INFINITY };
        Outlook { threshold: self.threshold, steps: self.steps, speed: self.speed, whole, typical_cost: root * root }
    }

    /// The furthest that any viewer has moved since the last pass.
    fn follow(&mut self, viewers: &[Viewer]) -> f32 {
        let squared = |(&before, now): (&[f32; 3], &Viewer)| match before == now.position {
            true => 0.0,
            false => squared_distance(before, now.position).min(f32::INFINITY),
        };
        let furthest = self.viewers.iter().zip(viewers).map(squared).fold(0.0, f32::max).sqrt();
        let same = self.viewers.len() == viewers.len();
        self.viewers.clear();
        self.viewers.extend(viewers.iter().map(|viewer| viewer.position));
        if same { furthest } else { f32::INFINITY }
    }

    /// Moves the threshold towards the cutoff. It may rise no faster than waits grow: after a jump the cutoff is high
    /// only until the backlog has ticked, and rows that were filed by it would come late.
    pub(super) fn learn(&mut self, frames: f32, supply: &Supply) {
        self.costs = 0.9 * self.costs + supply.costs;
        self.rooted_costs = 0.9 * self.rooted_costs + supply.rooted_costs;
        let (target, growth) = (MARGIN * supply.cutoff, 2.0 / supply.round.max(1.0));
        self.high_frames =
            if target > 4.0 * self.threshold { self.high_frames.saturating_add(frames as u32) } else { 0 };
        let lasting = self.high_frames as f32 > (supply.lap / 3.0).max(16.0);
        if self.threshold == 0.0 || lasting || supply.exact && target < self.threshold {
            // Rows that were filed by a much higher threshold would come late.
            self.filed &= target >= 0.8 * self.threshold;
            self.threshold = target;
        } else if target >= self.threshold {
            self.threshold = target.min(self.threshold * (1.0 + growth * frames) * (1.0 + growth * frames));
        } else if supply.shortage > 4.0 {
            self.filed = false;
        } else {
            self.owed_steps += (supply.shortage - 1.0).max(0.0);
            self.threshold = target.max(self.threshold / (1.0 + growth * supply.shortage.max(1.0)));
        }
    }
}
