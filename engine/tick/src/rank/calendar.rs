//! A calendar queue, which lets a pass score only the rows that may be due.
//!
//! The calendar counts *steps*, usually one a frame, modulo 256. A scored row is filed under the step at which its score
//! should reach the [price](super::price), or an earlier one if the viewers could come much nearer by then. A pass scores
//! the rows that are filed under the steps it advances by.

use super::member::Request;
use super::price::Outlook;

/// Smaller sets are scored whole in every pass. So are those of which half was on the last list.
const FILED_FROM: usize = 512;
/// All the steps there are, and the most for which picking out the due rows is faster than going through all.
pub(super) const WHOLE: u32 = 256;
pub(super) const MOST_STEPS: u32 = 48;

#[derive(Clone, Copy, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Calendar {
    step: u8,
    /// Whether every row was filed at the last pass or before.
    filed: bool,
    /// The seconds that a step stands for.
    step_time: f32,
    /// At the last pass: the set's time, the price's steps, and the length of the list.
    time: u64,
    price_steps: u32,
    pub(super) listed: usize,
}

/// Which rows one pass scores.
#[derive(Clone, Copy, Default)]
pub(super) struct Window {
    /// The first step, and how many more there are.
    pub first: u8,
    pub more: u8,
    /// `false` if rows are not filed, because the next pass will be a whole one too.
    pub files: bool,
    pub step_time: f32,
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

impl Calendar {
    /// Makes the next pass a whole one.
    pub fn forget(&mut self) {
        self.filed = false;
    }

    /// The step under which a row that changes is filed.
    pub fn next_step(&self) -> u8 {
        self.step.wrapping_add(1)
    }

    pub(super) fn advance(&mut self, request: &Request, outlook: &Outlook) -> Window {
        let period = request.period.max(1) as f32 * 1e-9;
        let passed = request.now.saturating_sub(std::mem::replace(&mut self.time, request.now)) as f32 * 1e-9;
        // If time has slowed down, the steps would come too soon.
        self.filed &= self.step_time <= 4.0 * period;
        self.step_time = if self.filed { self.step_time + (period - self.step_time) / 16.0 } else { period };
        let hurried = outlook.steps.wrapping_sub(std::mem::replace(&mut self.price_steps, outlook.steps));
        let steps = ((passed / self.step_time + 0.5) as u32).max(1).saturating_add(hurried.saturating_sub(1));
        let files = request.awake >= FILED_FROM && self.listed < request.awake / 2;
        let steps = if files && self.filed && steps <= MOST_STEPS { steps } else { WHOLE };
        let window = Window { first: self.next_step(), more: (steps - 1) as u8, files, step_time: self.step_time };
        (self.step, self.filed) = (window.last(), files);
        window
    }
}
