//! The app's budget, and what it bought.

use std::fmt;
use std::time::Duration;

use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParam;
use hemiola_tick::{Budgets, Error, FrameBudget, Stats};

use crate::scheduler::Shared;

/// A system parameter for the budget that all components with a [`Budget::Share`](crate::Budget::Share) draw on, and for
/// the figures of every budgeted system.
///
/// ```
/// # use {bevy_ecs::prelude::*, hemiola_bevy::TickBudget};
/// fn watch(budget: TickBudget) {
///     if budget.spent() > 2 * budget.total() {
///         budget.slowest().iter().for_each(|slow| eprintln!("{slow}"));
///     }
/// }
/// # bevy_ecs::system::assert_is_system(watch);
/// ```
#[derive(SystemParam)]
pub struct TickBudget<'w, 's> {
    shared: Res<'w, Shared>,
    names: Query<'w, 's, &'static Name>,
}

impl TickBudget<'_, '_> {
    /// Changes the budget, from the next frame on.
    pub fn set(&mut self, budget: FrameBudget) -> Result<(), Error> {
        self.with_budgets(|budgets| budgets.set_frame_budget(budget))
    }

    /// The time that there is to divide in this frame.
    pub fn total(&self) -> Duration {
        self.with_budgets(|budgets| budgets.frame_budget())
    }

    /// What has been spent of that so far.
    pub fn spent(&self) -> Duration {
        self.with_budgets(|budgets| budgets.spent())
    }

    /// What each budgeted system did, if it has run in this frame or the one before. It is named for its component, with a
    /// number if that has several.
    pub fn stats(&self) -> Vec<Stats> {
        let scheduler = self.shared.lock();
        scheduler
            .sets
            .iter()
            .flat_map(|set| &set.slots)
            .filter(|slot| slot.is_current())
            .map(|slot| slot.stats)
            .collect()
    }

    /// The slowest ticks of those systems, the slowest first: up to three for each, of 50 µs or more.
    pub fn slowest(&self) -> Vec<SlowEntity> {
        let (scheduler, mut slowest) = (self.shared.lock(), Vec::new());
        for slot in scheduler.sets.iter().flat_map(|set| &set.slots).filter(|slot| slot.is_current()) {
            slowest.extend(slot.slowest.iter().map(|&(entity, tick)| SlowEntity {
                entity,
                name: self.names.get(entity).ok().cloned(),
                system: slot.stats.name,
                time: tick.time,
                among: tick.among,
            }));
        }
        slowest.sort_by_key(|slow| std::cmp::Reverse(slow.time));
        slowest
    }

    fn with_budgets<R>(&self, work: impl FnOnce(&mut Budgets) -> R) -> R {
        work(self.shared.lock().budgets.as_mut().expect("TickBudget needs HemiolaPlugin"))
    }
}

impl fmt::Debug for TickBudget<'_, '_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TickBudget").finish_non_exhaustive()
    }
}

/// A tick that took long. It prints as a sentence.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SlowEntity {
    /// The entity.
    pub entity: Entity,
    /// Its name, if it has one.
    pub name: Option<Name>,
    /// The name of its system in [`TickBudget::stats`].
    pub system: &'static str,
    /// How long it took.
    pub time: Duration,
    /// Usually 1. Tiny ticks are timed together, and then it was this entity or one of those that ticked next.
    pub among: usize,
}

impl fmt::Display for SlowEntity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.name {
            Some(name) => write!(f, "{:?} ({})", name.as_str(), self.entity),
            None => write!(f, "{}", self.entity),
        }?;
        if self.among > 1 {
            write!(f, " or one of the next {}", self.among - 1)?;
        }
        write!(f, " took {:.2?} as {}", self.time, self.system)
    }
}

/// The figures of two systems together. The name, the slowest ticks and the troubles are those of the first that has any.
pub(crate) fn add_up(mut all: Stats, other: Stats) -> Stats {
    macro_rules! add {
        ($($field:ident)*) => { $(all.$field = all.$field.saturating_add(other.$field);)* };
    }
    add!(objects asleep ticked forced extra_slices deferred overdue scored late_lists lost_time);
    add!(spent tick_time forced_time ranking_time refresh_time membership_time scoring_time);
    all.budget = all.budget.into_iter().chain(other.budget).reduce(Duration::saturating_add);
    all.overshoot = all.budget.map_or(Duration::ZERO, |budget| all.spent.saturating_sub(budget));
    (all.oldest_wait, all.dropped) = (all.oldest_wait.max(other.oldest_wait), all.dropped.max(other.dropped));
    all.slowest = if all.slowest.is_empty() { other.slowest } else { all.slowest };
    all.troubles = if all.troubles.is_empty() { other.troubles } else { all.troubles };
    all
}
