//! A calendar queue, which lets a pass score only the rows that may be due.
//!
//! The calendar counts *steps*, usually one a frame, modulo 256. A scored row is filed under the step at which its score
//! should reach the `threshold`, or an earlier one if the viewers could come much nearer by then. A pass scores the rows
//! that are filed under the steps it advances by. It advances further when the viewers have moved far or the last list
//! came out short, and over all 256 steps after a jump.

use crate::column::saved_struct;
use crate::priority::Viewer;

/// Smaller sets are scored whole in every pass. So are those of which half is wanted.
const FILED_FROM: usize = 1 << 12;
const WHOLE_FROM_WANTED: usize = 2;
/// All the steps there are, and the most for which picking out the due rows is faster than going through all.
const WHOLE: u32 = 256;
const MOST_STEPS: u32 = 48;
/// The threshold lies this far below the lowest score that made the list.
const MARGIN: f32 = 0.9;
/// A viewer at rest is still allowed this part of the priority's falloff in a step.
const LEAST_SPEED: f32 = 0.01;

saved_struct! {
    pub(crate) struct Calendar {
        step: u8,
        /// Whether every row was filed by the rules now in force.
        filed: bool,
        /// The weight × wait² at which rows are due, in s². Zero while there is room for everyone.
        threshold: f32,
        /// The seconds that a step stands for.
        step_time: f32,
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
        /// The set's time and the viewers at the last pass.
        time: u64,
        viewers: Vec<[f32; 3]>,
    }
}

/// Which rows one pass scores, and how it files them.
#[derive(Clone, Copy, Default)]
pub(super) struct Window {
    /// The first step, and how many more there are.
    pub first: u8,
    pub more: u8,
    /// `false` if rows are not filed, because the next pass will be a whole one too.
    pub files: bool,
    pub threshold: f32,
    pub step_time: f32,
    pub speed: f32,
    /// How many have passed since the last pass.
    frames: f32,
}

impl Window {
    pub fn is_whole(&self) -> bool {
        u32::from(self.more) + 1 == WHOLE
    }

    /// The calendar's step during the pass.
    pub fn last(&self) -> u8 {
        self.first.wrapping_add(self.more)
    }
}

/// What a pass is about.
pub(super) struct Demand {
    pub now: u64,
    /// The time between the set's turns.
    pub period: u64,
    pub awake: usize,
    pub want: usize,
    pub falloff: f32,
}

/// What a pass found.
pub(super) struct Supply {
    /// The lowest score on a full list, or zero.
    pub cutoff: f32,
    /// How many scores came near the threshold or above.
    pub near_due: usize,
    /// The longest wait, in seconds.
    pub oldest: f32,
}

impl Calendar {
    /// Makes the next pass a whole one.
    pub fn forget(&mut self) {
        (self.filed, self.threshold) = (false, 0.0);
    }

    pub(super) fn advance(&mut self, demand: &Demand, viewers: &[Viewer]) -> Window {
        let period = demand.period.max(1) as f32 * 1e-9;
        let passed = demand.now.saturating_sub(std::mem::replace(&mut self.time, demand.now)) as f32 * 1e-9;
        if self.filed && self.step_time > 4.0 * period {
            // Time has slowed down, and the steps would come too soon.
            self.filed = false;
        }
        self.step_time = if self.filed { self.step_time + (period - self.step_time) / 16.0 } else { period };
        let frames = (passed / self.step_time).round().max(1.0);

        let moved = self.follow(viewers);
        // One jump says nothing about the speed to come.
        let speed = moved / (passed / period).max(1.0);
        let wanted_speed = (2.0 * speed.min(self.recent_speed)).max(LEAST_SPEED * demand.falloff);
        self.recent_speed = if speed.is_finite() { speed.max(0.9 * self.recent_speed) } else { self.recent_speed };
        let strides = if moved > 0.0 { (moved / self.speed).ceil() } else { 0.0 };
        self.hurry = if strides > frames { self.hurry.saturating_add(4) } else { self.hurry.saturating_sub(1) };

        let extra = self.owed_steps.floor();
        self.owed_steps -= extra;
        let files = demand.awake >= FILED_FROM && demand.want.saturating_mul(WHOLE_FROM_WANTED) < demand.awake;
        let partial = files && self.filed && self.hurry < 16;
        let steps =
            Some((frames + extra).max(strides) as u32).filter(|&steps| partial && steps <= MOST_STEPS).unwrap_or(WHOLE);
        if steps == WHOLE {
            (self.speed, self.hurry) = (self.speed.max(wanted_speed), 0);
        } else {
            self.speed = self.speed.min(wanted_speed.max(0.9995 * self.speed));
        }
        if demand.want == 0 {
            self.threshold = f32::MAX;
        }
        let (first, Self { threshold, step_time, speed, .. }) = (self.step.wrapping_add(1), &*self);
        let (threshold, step_time, speed) = (*threshold, *step_time, *speed);
        let window = Window { first, more: (steps - 1) as u8, files, threshold, step_time, speed, frames };
        (self.step, self.filed) = (window.last(), files);
        window
    }

    /// The furthest that any viewer has moved since the last pass.
    fn follow(&mut self, viewers: &[Viewer]) -> f32 {
        let squared = |(before, now): (&[f32; 3], &Viewer)| match before == &now.position {
            true => 0.0,
            false => before.iter().zip(now.position).map(|(a, b)| (a - b) * (a - b)).sum::<f32>().min(f32::INFINITY),
        };
        let furthest = self.viewers.iter().zip(viewers).map(squared).fold(0.0, f32::max).sqrt();
        let same = self.viewers.len() == viewers.len();
        self.viewers.clear();
        self.viewers.extend(viewers.iter().map(|viewer| viewer.position));
        if same { furthest } else { f32::INFINITY }
    }

    /// Moves the threshold towards the cutoff. It may rise no faster than waits grow: after a jump the cutoff is high
    /// only until the backlog has ticked, and rows that were filed by it would come late.
    pub(super) fn learn(&mut self, window: &Window, demand: &Demand, supply: &Supply) {
        if demand.want == 0 {
            return;
        }
        let (target, lap) = (MARGIN * supply.cutoff, demand.awake as f32 / demand.want as f32);
        let growth = 2.0 / lap.min(supply.oldest / self.step_time).max(1.0);
        self.high_frames =
            if target > 4.0 * self.threshold { self.high_frames.saturating_add(window.frames as u32) } else { 0 };
        let lasting = self.high_frames as f32 > (lap / 3.0).max(16.0);
        let shortage = demand.want as f32 / supply.near_due.max(1) as f32;
        if !window.files || self.threshold == 0.0 || lasting || window.is_whole() && target < self.threshold {
            // Rows that were filed by a much higher threshold would come late.
            self.filed &= target >= 0.8 * self.threshold;
            self.threshold = target;
        } else if target >= self.threshold {
            self.threshold =
                target.min(self.threshold * (1.0 + growth * window.frames) * (1.0 + growth * window.frames));
        } else if shortage > 4.0 {
            self.filed = false;
        } else {
            self.owed_steps += (shortage - 1.0).max(0.0);
            self.threshold = target.max(self.threshold / (1.0 + growth * shortage.max(1.0)));
        }
    }
}
