//! Why an object did or did not tick.

use std::fmt;
use std::time::Duration;

use super::Ticks;
use crate::handle::Handle;
use crate::schedule::Schedule;
use crate::schedule::clock::Due;
use crate::schedule::grid::Grid;
use crate::schedule::roster::FRESH;
use crate::set::TickSet;
use crate::settings::Budget;

/// Why an object did or did not tick in the latest frame. It prints as a sentence.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Explanation {
    /// The deciding reason.
    pub reason: Reason,
    /// The time that its next tick will be given so far.
    pub waited: Duration,
    /// Its weight, if the set ranks and the object holds its own priority input.
    pub weight: Option<f32>,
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
    /// No time has passed since it joined.
    JustJoined,
    /// Its set's time stood still.
    Paused,
    /// Its set's phase has yet to run.
    PhaseToCome,
    /// Its set's interval or fixed step had not come round.
    NotDue,
    /// The budget ran out before its turn.
    OutOfBudget {
        /// How many objects were still ahead of it.
        ahead: usize,
    },
    /// Others ranked higher.
    Outranked {
        /// The lowest weight × wait² that made the list, with the wait in seconds.
        cutoff: f32,
    },
    /// The ranked list was late, and the object was not on the one before.
    ListLate,
}

impl<W: ?Sized> Ticks<W> {
    /// Answers "why did this object not tick?" for the latest frame.
    pub fn explain<T: 'static>(&self, handle: Handle<T>) -> Explanation {
        let set = self.sets.get(handle.set).and_then(|set| set.as_any().downcast_ref::<TickSet<T>>());
        let Some((set, index)) = set.and_then(|set| Some((set, set.find(handle)?))) else {
            return Explanation { reason: Reason::Absent, waited: Duration::ZERO, weight: None };
        };
        let (state, Schedule { clock, roster, rotation, .. }) = (&set.state, &set.state.schedule);
        let (waited, fresh) = (roster.pending(index, clock.now), roster.rows()[index].flags & FRESH != 0);
        let ranker = state.ranking.ranker().filter(|_| state.settings.budget != Budget::None);
        let early = state.settings.timed_interval().is_some_and(|interval| match ranker {
            Some(_) => !Grid::new(interval, clock.now).is_due(index, waited),
            None => waited < interval,
        });
        let reason = match (clock.due, ranker) {
            _ if index >= roster.awake() => Reason::Asleep,
            (Due::Nobody, _) if state.tally.had_turn => Reason::Paused,
            _ if fresh && waited == 0 => Reason::JustJoined,
            (Due::Nobody, _) => Reason::Paused,
            (Due::NoStep, _) => Reason::NotDue,
            _ if waited == 0 => Reason::Ticked,
            _ if !state.tally.had_turn => Reason::PhaseToCome,
            (due, _) if due == Due::Forced || early => Reason::NotDue,
            (_, None) => Reason::OutOfBudget { ahead: rotation.ahead_of(index, roster.awake()) },
            (_, Some(ranker)) => {
                match ranker.list.ranked[ranker.used..].iter().position(|&row| row as usize == index) {
                    Some(ahead) if !ranker.displaced.contains(index) => Reason::OutOfBudget { ahead },
                    _ if state.tally.late => Reason::ListLate,
                    _ => Reason::Outranked { cutoff: ranker.list.cutoff },
                }
            }
        };
        let input = (set.input)(&set.objects[index]).filter(|_| state.settings.ranks());
        let weight = input.map(|input| state.settings.priority.weight_of(input, &self.viewers));
        Explanation { reason, waited: Duration::from_nanos(waited), weight }
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.reason {
            Reason::Ticked => {
                let Some(weight) = self.weight else { return write!(f, "It ticked.") };
                return write!(f, "It ticked. Objects go by weight × wait², and its weight is {weight:.2e}.");
            }
            Reason::Absent => return write!(f, "It is not in the set."),
            Reason::JustJoined => return write!(f, "It has just joined, and can first tick next frame."),
            Reason::Asleep => write!(f, "It is asleep"),
            Reason::Paused => write!(f, "Its set is paused"),
            Reason::PhaseToCome => write!(f, "Its set has yet to run in this frame"),
            Reason::NotDue => write!(f, "Its interval or step has not come round"),
            Reason::OutOfBudget { ahead } => write!(f, "The budget ran out with {ahead} objects ahead of it"),
            Reason::ListLate => write!(f, "The ranked list was late, and it was not on the one before"),
            Reason::Outranked { cutoff } => {
                write!(f, "Others ranked higher: the list took weight × wait² down to {cutoff:.2e}")?;
                let score = self.weight.map(|weight| weight * self.waited.as_secs_f32().powi(2));
                score.map_or(Ok(()), |score| write!(f, ", and it has {score:.2e}"))
            }
        }?;
        write!(f, ". It has waited {:.0?}.", self.waited)
    }
}
