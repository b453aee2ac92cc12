//! The manager's part in the frame budget: which sets share it, and what the rest of the frame takes.

use std::time::Duration;

use super::Ticks;
use super::sets::Sets;
use crate::error::Error;
use crate::frame_budget::{BudgetUse, BudgetUser, FrameBudget, Pool, SharedBudget};
use crate::stopwatch::{Stopwatch, nanos};

pub(super) struct Sharing {
    budget: SharedBudget,
    /// The sets that have a share.
    sets: Vec<u16>,
    /// Stopwatch readings, taken only if somebody shares. `ended` moves on until the next frame begins.
    began: Option<u64>,
    ended: Option<u64>,
}

impl Sharing {
    pub fn new() -> Self {
        Self { budget: SharedBudget::new(), sets: Vec::new(), began: None, ended: None }
    }

    /// `None` if no set has a share.
    #[inline]
    pub fn pool(&self) -> Option<&Pool> {
        (!self.sets.is_empty()).then_some(&self.budget.pool)
    }

    pub fn find_sets<W: ?Sized>(&mut self, sets: &Sets<W>) {
        let states = sets.iter().map(|set| set.state());
        self.sets = states.filter(|state| state.settings.share().is_some()).map(|state| state.index).collect();
    }

    pub fn remove(&mut self, set: u16) {
        self.sets.retain(|&number| number != set);
    }

    #[inline]
    pub fn begin(&mut self, stopwatch: &Stopwatch) {
        self.began = (!self.sets.is_empty() || self.budget.has_users()).then(|| stopwatch.now());
    }

    #[inline]
    pub fn divide<W: ?Sized>(&mut self, sets: &mut Sets<W>) {
        if self.began.is_some() {
            for state in self.sets.iter().filter_map(|&number| sets.get(number)).map(|set| set.state()) {
                self.budget.claim(state.index, state.settings.share().unwrap_or(1.0), state.demand());
            }
            self.budget.divide(|number, claim| {
                sets.get_mut(number).into_iter().for_each(|set| set.state_mut().claim = Some(claim))
            });
        }
    }

    #[inline]
    pub fn note_end<W: ?Sized>(&mut self, sets: &Sets<W>, stopwatch: &Stopwatch) {
        if self.began.is_some() {
            self.ended = Some(stopwatch.now());
            self.budget.plot(|| self.spent(sets));
        }
    }

    /// Learns from the frame that is over how long the work outside the budget takes.
    #[inline]
    pub fn learn<W: ?Sized>(&mut self, sets: &Sets<W>) {
        if let Some((began, ended)) = self.began.zip(self.ended.take()) {
            self.budget.learn_other_work(ended.saturating_sub(began + self.spent(sets)));
        }
    }

    fn spent<W: ?Sized>(&self, sets: &Sets<W>) -> u64 {
        self.uses(sets).map(|usage| nanos(usage.spent)).sum()
    }

    fn uses<W: ?Sized>(&self, sets: &Sets<W>) -> impl Iterator<Item = BudgetUse> {
        let of_sets = self.sets.iter().filter_map(|&number| sets.get(number)).map(|set| {
            let (name, tally, time) = (set.state().name.as_str(), &set.state().tally, Duration::from_nanos);
            BudgetUse { name, granted: time(tally.budget.unwrap_or(0)), spent: time(tally.spent()) }
        });
        of_sets.chain(self.budget.uses())
    }
}

impl<W: ?Sized> Ticks<W> {
    /// Sets the time that sets with a [`Budget::Share`](crate::Budget::Share), and each [`BudgetUser`], divide.
    pub fn set_frame_budget(&mut self, budget: FrameBudget) -> Result<(), Error> {
        if matches!(budget, FrameBudget::Rate(rate) if !(rate >= 1.0 && rate.is_finite())) {
            return Err(Error::FrameRate);
        }
        self.sharing.budget.setting = budget;
        Ok(())
    }

    /// Lets a system of your own draw on the frame budget from the next frame on, with a weight like that of a
    /// [`Budget::Share`](crate::Budget::Share). [`BudgetUser`] has an example.
    pub fn add_budget_user(&mut self, name: &str, weight: f32) -> Result<BudgetUser, Error> {
        if !(weight > 0.0 && weight.is_finite()) {
            return Err(Error::BudgetWeight(name.to_owned()));
        }
        Ok(self.sharing.budget.add_user(name, weight, &self.stopwatch))
    }

    /// The time that there was to divide in the latest frame.
    pub fn frame_budget(&self) -> Duration {
        self.sharing.budget.total()
    }

    /// What each set with a share, and then each [`BudgetUser`], drew from it.
    pub fn frame_budget_uses(&self) -> impl Iterator<Item = BudgetUse> {
        self.sharing.uses(&self.sets)
    }
}
