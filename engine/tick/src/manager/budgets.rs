//! The manager's face of its [`Budgets`](crate::Budgets): the frame budget, the viewers, and why an object did not tick.

use std::time::Duration;

use super::Ticks;
use crate::budget::{BudgetUse, BudgetUser, FrameBudget};
use crate::error::Error;
use crate::handle::Handle;
use crate::priority::Viewer;
use crate::schedule::explain::Explanation;
use crate::set::TickSet;

impl<W: ?Sized> Ticks<W> {
    /// Sets the time that sets with a [`Budget::Share`](crate::Budget::Share), and each [`BudgetUser`], divide.
    pub fn set_frame_budget(&mut self, budget: FrameBudget) -> Result<(), Error> {
        self.budgets.set_frame_budget(budget)
    }

    /// Lets a system of your own draw on the frame budget from the next frame on, with a weight like that of a
    /// [`Budget::Share`](crate::Budget::Share). [`BudgetUser`] has an example.
    pub fn add_budget_user(&mut self, name: &str, weight: f32) -> Result<BudgetUser, Error> {
        self.budgets.add_user(name, weight)
    }

    /// The time that there was to divide in the latest frame.
    pub fn frame_budget(&self) -> Duration {
        self.budgets.frame_budget()
    }

    /// What each set with a share, and then each [`BudgetUser`], drew from it.
    pub fn frame_budget_uses(&self) -> impl Iterator<Item = BudgetUse> {
        let schedules = self.sets.iter().map(|set| &set.state().schedule);
        let of_sets = schedules.filter(|schedule| schedule.settings().share().is_some()).map(|schedule| {
            let (tally, time) = (schedule.tally(), Duration::from_nanos);
            BudgetUse { name: schedule.name(), granted: time(tally.budget.unwrap_or(0)), spent: time(tally.spent()) }
        });
        of_sets.chain(self.budgets.uses())
    }

    /// Sets where the players and cameras are. Call it before [`begin_frame`](Self::begin_frame).
    pub fn set_viewers(&mut self, viewers: &[Viewer]) {
        self.budgets.set_viewers(viewers);
    }

    /// Adds `offset` to the viewers' positions and to every position that the ranking knows. Call it between frames, when
    /// you move all your objects by that much to keep their coordinates small. No tier or rate changes for it.
    pub fn shift_origin(&mut self, offset: impl Into<[f32; 3]>) {
        let offset = offset.into();
        self.budgets.shift_origin(offset);
        self.sets.iter_mut().for_each(|set| set.shift_origin(offset));
    }

    /// Answers "why did this object not tick?" for the latest frame. It may wait for a worker that is ranking the set.
    pub fn explain<T: 'static>(&self, handle: Handle<T>) -> Explanation {
        let set = self.sets.get(handle.set).and_then(|set| set.as_any().downcast_ref::<TickSet<T>>());
        set.map_or(Explanation::absent(), |set| set.state.schedule.explain(handle.key()))
    }
}
