//! The frame's one budget, which the tick manager divides among the animals and the systems here.

use std::time::Duration;

use glam::Vec3;
use hemiola_jobs::Jobs;
use hemiola_tick::{BudgetUse, BudgetUser, FrameBudget, Ticks, Viewer};
use web_time::Instant;

use crate::animals::Habitat;
use crate::{Config, Species};

/// The part of a frame that the budget is. The rest is for drawing, which on a software driver needs the same cores.
const FRAME_SHARE: f64 = 0.24;
/// A deterministic run counts each tick of an animal as this much of the budget.
pub(crate) const COUNTED_TICK: Duration = Duration::from_nanos(250);

pub(crate) fn for_rate(frames_a_second: u32) -> Duration {
    Duration::from_secs_f64(FRAME_SHARE / f64::from(frames_a_second))
}

pub(crate) struct Budget {
    /// It holds the animals too, under most strategies.
    pub ticks: Ticks<Habitat>,
    /// Whether ticks are counted in place of timed, so that runs repeat.
    pub is_counted: bool,
    total: Duration,
    /// What it took to begin this frame, which is mostly starting to rank the animals.
    beginning: Duration,
}

/// Who draws on the budget beside the animals. A user that is added here shows in the overlay, the report and Tracy.
pub(crate) struct BudgetUsers {
    pub debris: BudgetUser,
    pub streaming: BudgetUser,
    pub scripts: BudgetUser,
}

impl Budget {
    pub(crate) fn new(config: &Config, jobs: &Jobs) -> (Self, BudgetUsers) {
        let mut ticks = Ticks::new(jobs.clone());
        let mut user = |name| ticks.add_budget_user(name, 1.0).expect("the weight is above zero");
        let users = BudgetUsers { debris: user("debris"), streaming: user("streaming"), scripts: user("scripts") };
        let (total, beginning) = Default::default();
        let mut budget = Self { ticks, is_counted: config.deterministic, total, beginning };
        budget.set_total(config.budget());
        (budget, users)
    }

    pub(crate) fn total(&self) -> Duration {
        self.total
    }

    pub(crate) fn set_total(&mut self, total: Duration) {
        self.total = total;
        self.ticks.set_frame_budget(FrameBudget::Time(total)).expect("any time will do");
    }

    /// Divides the budget, and starts ranking the animals by their distance from `player`.
    pub(crate) fn begin_frame(&mut self, player: Vec3, dt: Duration) {
        let start = Instant::now();
        self.ticks.set_viewers(&[Viewer::at(player)]);
        self.ticks.begin_frame(dt);
        self.beginning = start.elapsed();
    }

    /// The animals' sets took `in_sets` between them, and `ticking` passed meanwhile: less, if they ran side by side.
    pub(crate) fn report(&self, in_sets: Duration, ticking: Duration, stats: &mut BudgetStats) {
        let mut animals = BudgetUse::default();
        (animals.name, animals.granted, animals.spent) = ("animals", self.total, in_sets.min(self.beginning + ticking));
        let is_other = |used: &BudgetUse| Species::ALL.iter().all(|species| species.name() != used.name);
        stats.total = self.total;
        stats.users.clear();
        stats.users.extend([animals].into_iter().chain(self.ticks.frame_budget_uses().filter(is_other)));
    }
}

/// How one frame's budget was spent.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct BudgetStats {
    /// What there was to divide.
    pub total: Duration,
    /// All who drew on it, the animals first. They are listed even under a strategy that ignores the budget.
    pub users: Vec<BudgetUse>,
}

impl BudgetStats {
    /// What all users took together.
    pub fn spent(&self) -> Duration {
        self.users.iter().map(|user| user.spent).sum()
    }
}
