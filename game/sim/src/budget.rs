//! The frame's one budget. The animals' tick manager divides it among their sets and the systems here, by weight.

use std::time::Duration;

use hemiola_tick::{BudgetUser, Ticks};
use hemiola_trace::{Stat, message};

use crate::{Species, TickSetStats};

/// The part of a frame that the budget is. The rest is for drawing, which on a software driver needs the same cores.
const FRAME_SHARE: f64 = 0.24;
/// A frame that spends this many times its budget gets a message in Tracy and in trace files.
const NOTABLE: f64 = 1.25;

pub(crate) fn for_rate(frames_a_second: u32) -> Duration {
    Duration::from_secs_f64(FRAME_SHARE / f64::from(frames_a_second))
}

/// Who draws on the budget beside the animals. A user that is added here shows in the overlay, the report and Tracy.
pub(crate) struct BudgetUsers {
    pub debris: BudgetUser,
    pub streaming: BudgetUser,
    pub scripts: BudgetUser,
}

impl BudgetUsers {
    /// The animals' sets weigh 100 together.
    pub(crate) fn join<W>(ticks: &mut Ticks<W>) -> Self {
        let mut user = |name, weight| ticks.add_budget_user(name, weight).expect("the weights are above zero");
        Self { debris: user("debris", 5.0), streaming: user("streaming", 15.0), scripts: user("scripts", 30.0) }
    }
}

/// How one frame's budget was spent.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct BudgetStats {
    /// What there was to divide.
    pub total: Duration,
    /// All who drew on it, the animals first. They are listed even under a strategy that ignores the budget.
    pub users: Vec<BudgetUserStats>,
}

/// What one system drew on the budget.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct BudgetUserStats {
    /// The system.
    pub name: &'static str,
    /// What it took.
    pub spent: Duration,
    /// How far that passed what it was allowed.
    pub overshoot: Duration,
}

impl BudgetStats {
    /// What all users took together.
    pub fn spent(&self) -> Duration {
        self.users.iter().map(|user| user.spent).sum()
    }

    /// The animals took `ticking`, which is less than the sum over `sets` when those ran side by side.
    pub(crate) fn gather<W>(&mut self, ticks: &Ticks<W>, sets: &[TickSetStats], ticking: Duration) {
        let overshoot = sets.iter().map(|set| set.spent.saturating_sub(set.budget.unwrap_or_default())).sum();
        let spent = ticking.min(sets.iter().map(|set| set.spent).sum());
        let others = ticks.frame_budget_uses().filter(|used| Species::ALL.iter().all(|set| set.name() != used.name));
        self.total = ticks.frame_budget();
        self.users.clear();
        self.users.push(BudgetUserStats { name: "animals", spent, overshoot });
        self.users.extend(others.map(|used| BudgetUserStats {
            name: used.name,
            spent: used.spent,
            overshoot: used.spent.saturating_sub(used.granted),
        }));
    }

    /// Plots the percentage that was used, and names whoever is most to blame for an overrun.
    pub(crate) fn plot(&self, percentage: Stat) {
        let used = self.spent().div_duration_f64(self.total);
        percentage.set(100.0 * used);
        if let Some(user) = self.users.iter().max_by_key(|user| user.overshoot).filter(|_| used > NOTABLE) {
            message(format_args!("Over budget: {} took {:.2?} of {:.2?}", user.name, user.spent, self.total));
        }
    }
}
