//! Why an object did or did not tick.

use std::fmt;
use std::time::Duration;

use super::Schedule;
use super::clock::Due;
use super::cost::class_of;
use super::grid::Grid;
use super::roster::{AGAIN, FRESH};
use crate::handle::Key;
use crate::priority::PriorityInput;
use crate::rank::{alone, value_of};
use crate::settings::{Interval, Place, Unit};
use crate::stats::Overhead;
use crate::tier::Tier;
use crate::trouble::{Trouble, Troubles};

/// Why an object did or did not tick in the latest frame. It prints as a few sentences.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Explanation {
    /// The deciding reason.
    pub reason: Reason,
    /// The time that its next tick will be given so far.
    pub waited: Duration,
    /// Its weight, if the set has a priority.
    pub weight: Option<f32>,
    /// What one of its ticks is expected to take, under a budget of time.
    pub cost: Option<Duration>,
    /// About how often it ticks, if all stays as it is. `None` if it does not tick by itself.
    pub interval: Option<Duration>,
    /// Its set's troubles.
    pub troubles: Troubles,
}

/// The deciding reason in an [`Explanation`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Reason {
    /// It ticked.
    Ticked,
    /// It has been removed, or a [`Remote`](crate::Remote) has yet to add it.
    Absent,
    /// It is asleep.
    Asleep,
    /// It joined or woke too late for this frame's turn.
    JustJoined,
    /// Its set's time stood still.
    Paused,
    /// Its set's turn has yet to come.
    PhaseToCome,
    /// The interval of its set or its tier, or the fixed step, had not come round.
    NotDue,
    /// The interval of its set or its tier is [`Never`](crate::Interval::Never).
    Dormant,
    /// The budget ran out before its turn.
    OutOfBudget {
        /// How many objects were still ahead of it.
        ahead: usize,
    },
    /// The budget went to objects that matter more, have waited longer or cost less.
    Outranked,
    /// The ranked list was late, and the object was not on the one before.
    ListLate,
    /// In Bevy, it does not match its system's query.
    Unmatched,
}

impl Explanation {
    pub(crate) fn absent() -> Self {
        let (waited, weight, cost, interval, troubles) = Default::default();
        Self { reason: Reason::Absent, waited, weight, cost, interval, troubles }
    }
}

impl Schedule {
    /// Answers "why did this object not tick?" for the latest frame. It may wait for a worker that is ranking the set.
    pub fn explain(&self, key: Key) -> Explanation {
        let Some(row) = self.find(key) else { return Explanation::absent() };
        let (settings, costs, unit) = (&*self.settings, &self.state.costs, self.settings.budget.unit());
        let input = self.known_input(row).filter(|_| settings.ranks());
        let weighed = input.map(|input| settings.priority.weight_of(input, &self.common.viewers(), alone(settings)));
        let estimate = costs.forecast(unit, if unit == Unit::Nanoseconds { self.timing.own_part() } else { 1.0 });
        let cost = estimate.of(class_of(self.rows()[row].cost).into());
        let spacing = settings.spacings().map_or(0, |spacings| spacings[usize::from(self.rows()[row].level())]);

        let (list, period) = (&self.ranking.list, self.state.clock.period as f64 * 1e-9);
        let by_budget = match weighed.filter(|_| self.uses_list()) {
            Some(weighed) => {
                let value = value_of(settings, weighed, cost * estimate.rank_scale, list.typical_cost);
                f64::from((list.price / value).sqrt().min(list.starving))
            }
            None => period / f64::from(1.0 - self.state.pressure).max(1.0 / self.len() as f64),
        };
        let longest = settings.max_wait.map_or(f64::INFINITY, |wait| wait.as_secs_f64());
        let is_task = self.rows()[row].flags & AGAIN != 0;
        let interval = if is_task { period } else { by_budget.max(spacing as f64 * 1e-9).min(longest).max(period) };
        Explanation {
            reason: self.reason(row, spacing),
            waited: Duration::from_nanos(self.state.roster.pending(row, self.state.clock.now)),
            weight: weighed.map(|(weight, _)| weight),
            cost: (unit == Unit::Nanoseconds && costs.is_known(unit)).then(|| Duration::from_nanos(cost as u64)),
            interval: Duration::try_from_secs_f64(interval).ok().filter(|_| row < self.awake() && interval < 1e10),
            troubles: self.troubles(),
        }
    }

    fn uses_list(&self) -> bool {
        self.ranking.is_active() && self.settings.lists()
    }

    fn reason(&self, row: usize, spacing: u64) -> Reason {
        let (state, ranking, own) = (&self.state, &self.ranking, &self.rows()[row]);
        let (waited, had_turn) =
            (state.roster.pending(row, state.clock.now), self.tally.turns > 0 && !self.awaits_turn);
        let is_early = match (self.settings.spacings(), self.settings.interval) {
            (Some(spacings), _) if self.settings.lists() => {
                // One that has just moved or changed tier had other moments when it was ranked.
                let all_due_ticked = !state.forecast.standing.hungry && !self.tally.late;
                all_due_ticked || !Grid::new(spacings, state.clock.now).is_due(row, own.level(), waited)
            }
            // The rotation keeps a steady rate, so it may come a little after the interval.
            (_, Interval::Time(_)) => waited < spacing || !state.forecast.standing.hungry,
            _ => false,
        };
        match state.clock.due {
            _ if row >= self.awake() => Reason::Asleep,
            Due::Nobody if had_turn => Reason::Paused,
            _ if waited == 0 && (own.flags & FRESH != 0 || self.awaits_turn) => Reason::JustJoined,
            Due::Nobody => Reason::Paused,
            Due::NoStep => Reason::NotDue,
            _ if waited == 0 => Reason::Ticked,
            _ if !had_turn => Reason::PhaseToCome,
            _ if spacing == u64::MAX => Reason::Dormant,
            due if due == Due::Forced || is_early => Reason::NotDue,
            _ if self.tally.ticked >= self.tally.awake => Reason::JustJoined,
            _ if !self.uses_list() => Reason::OutOfBudget { ahead: state.rotation.ahead_of(row, self.awake()) },
            _ => match ranking.list.ranked.iter().position(|&listed| listed as usize == row) {
                Some(place) if !ranking.displaced.contains(row) && (place >= ranking.used || !self.tally.late) => {
                    Reason::OutOfBudget { ahead: place.saturating_sub(ranking.used) }
                }
                _ if self.tally.late => Reason::ListLate,
                _ => Reason::Outranked,
            },
        }
    }

    /// The input that the ranking has been given for a row.
    fn known_input(&self, row: usize) -> Option<PriorityInput> {
        let member = self.ranking.member.as_ref()?.lock();
        let journal = member.unread().iter().chain(&self.out.journal).rev();
        Some(member.knowledge.mirror.input_after(journal, (row as u32, self.rows().len() as u32)))
    }

    pub(super) fn troubles(&self) -> Troubles {
        let (settings, tally, mut troubles) = (&*self.settings, &self.tally, Troubles::default());
        if settings.ranks() && self.awake() > 0 {
            let (viewers, by_distance) =
                (self.common.viewers(), !settings.priority.is_custom() || settings.priority.always_within.is_some());
            let sees_all = !viewers.is_empty() && viewers.iter().all(|viewer| viewer.cos_half_angle <= -1.0);
            troubles.note(Trouble::NoPosition, by_distance && self.ranking.list.has_unplaced);
            troubles.note(Trouble::NoViewer, by_distance && viewers.is_empty());
            troubles.note(Trouble::NoViewCone, settings.priority.uses_visibility() && sees_all);
        }
        troubles.note(
            Trouble::PriorityUnused,
            !settings.priority.is_round_robin()
                && !settings.lists()
                && settings.tiers.is_empty()
                && settings.priority.always_within.is_none(),
        );
        troubles.note(Trouble::TierOutOfReach, Tier::has_one_out_of_reach(&settings.tiers));
        troubles.note(Trouble::NoWorkers, settings.ticking != Place::GameThread && self.common.jobs.workers() == 0);
        let (forced, slowest) =
            (self.state.forecast.forced[0], self.out.slowest.first().filter(|_| settings.is_timed()));
        if settings.budget.unit() != Unit::Unlimited && (forced > 0 || slowest.is_some()) {
            let budget = settings.budget.amount().unwrap_or_else(|| self.common.purse.lock().ledger.total as u64);
            troubles.note(Trouble::ForcedOverBudget, forced >= budget.max(1));
            troubles
                .note(Trouble::TickOverBudget, slowest.is_some_and(|tick| tick.time > Duration::from_nanos(budget)));
        }
        let beside_ticks = tally.all_overhead - tally.overhead[Overhead::Ranking as usize];
        let is_crowded_out = |budget: u64| beside_ticks > budget / 2 && tally.overshoot() > budget / 4;
        troubles.note(Trouble::OverheadOverBudget, tally.budget.is_some_and(is_crowded_out));
        troubles.note(Trouble::MaxWaitMissed, tally.overdue > 0);
        troubles.note(Trouble::TimeCutOff, tally.dropped > 0 || self.state.clock.dropped > 0);
        troubles
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.reason {
            Reason::Absent => return write!(f, "It is not in the set."),
            Reason::Ticked => write!(f, "It ticked."),
            Reason::JustJoined => write!(f, "It has just joined or woken."),
            Reason::Asleep => write!(f, "It is asleep."),
            Reason::Paused => write!(f, "Its set is paused."),
            Reason::PhaseToCome => write!(f, "Its set has yet to run in this frame."),
            Reason::NotDue => write!(f, "Its interval or step has not come round."),
            Reason::Dormant => write!(f, "It is dormant until it is asked to tick, or changes tier."),
            Reason::OutOfBudget { ahead } => write!(f, "The budget ran out with {ahead} objects ahead of it."),
            Reason::Outranked => {
                write!(f, "The budget went to objects that matter more, have waited longer or cost less.")
            }
            Reason::ListLate => write!(f, "The ranked list was late, and it was not on the one before."),
            Reason::Unmatched => write!(f, "It does not match its system's query."),
        }?;
        if !self.waited.is_zero() {
            write!(f, " It has waited {:.0?}.", self.waited)?;
        }
        if let Some(interval) = self.interval.filter(|interval| !interval.is_zero() && self.reason != Reason::Paused) {
            write!(f, " It can expect a tick about every {interval:.0?}.")?;
        }
        self.troubles.iter().try_for_each(|trouble| write!(f, " {trouble}"))
    }
}
