//! The scripts' timers. They belong to the script actor, and stand still while it is unloaded.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::ActorId;

/// For one actor. It is also the most calls that timers make between two looks at the budget.
pub(super) const MAX_TIMERS: usize = 16;
/// A timer with a period below this many seconds fires once in a tick.
const SHORTEST_PERIOD: f64 = 0.001;
/// Seconds of allowance for rounding: ten steps of 0.1 s are one second.
const ROUNDING: f64 = 1e-6;

/// A script's call of `after` or `every`, with the time that it has left. It is for saving, as a
/// [`Change`](crate::Change).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Timer {
    function: String,
    /// In seconds. It is due at zero, and what is below that counts towards its next period.
    left: f64,
    period: Option<f64>,
    /// Only passing time sets it, so that `after(0, ..)` cannot call itself for ever within a tick.
    #[serde(skip)]
    due: bool,
}

#[derive(Default)]
pub(crate) struct Timers(BTreeMap<ActorId, Vec<Timer>>);

impl Timers {
    pub(super) fn start(&mut self, owner: ActorId, function: &str, seconds: f64, repeat: bool) -> Result<(), String> {
        self.set(
            owner,
            Timer { function: function.into(), left: seconds, period: repeat.then_some(seconds), due: false },
        )
    }

    /// Replaces any timer for the same function.
    pub(super) fn set(&mut self, owner: ActorId, timer: Timer) -> Result<(), String> {
        let mut times = timer.period.into_iter().chain([timer.left]);
        if let Some(seconds) = times.find(|seconds| !(0.0..f64::INFINITY).contains(seconds)) {
            return Err(format!("a timer needs 0 seconds or more, not {seconds}"));
        }
        self.cancel(owner, &timer.function);
        let timers = self.0.entry(owner).or_default();
        if timers.len() >= MAX_TIMERS {
            return Err(format!("a script actor has at most {MAX_TIMERS} timers"));
        }
        timers.push(timer);
        Ok(())
    }

    /// Each in a form that [`set`](Self::set) takes.
    pub(super) fn saved(&self) -> impl Iterator<Item = (ActorId, Timer)> {
        let saved = |timer: &Timer| Timer { left: timer.left.max(0.0), due: false, ..timer.clone() };
        self.0.iter().flat_map(move |(owner, timers)| timers.iter().map(move |timer| (*owner, saved(timer))))
    }

    pub(super) fn cancel(&mut self, owner: ActorId, function: &str) {
        if let Some(timers) = self.0.get_mut(&owner) {
            timers.retain(|timer| timer.function != function);
            if timers.is_empty() {
                self.0.remove(&owner);
            }
        }
    }

    pub(super) fn has_any(&self, owner: ActorId) -> bool {
        self.0.contains_key(&owner)
    }

    pub(super) fn pass(&mut self, owner: ActorId, time: Duration) {
        for timer in self.0.get_mut(&owner).into_iter().flatten().filter(|_| !time.is_zero()) {
            timer.left -= time.as_secs_f64();
            timer.due = timer.left < ROUNDING;
        }
    }

    pub(super) fn has_due(&self, owner: ActorId) -> bool {
        self.0.get(&owner).is_some_and(|timers| timers.iter().any(|timer| timer.due))
    }

    /// The function of the timer that fell due first, or of two at once the one that was set first.
    pub(super) fn take_due(&mut self, owner: ActorId) -> Option<String> {
        let due = self.0.get_mut(&owner)?.iter_mut().filter(|timer| timer.due);
        let timer = due.min_by_key(|timer| (timer.left * 1e6).round() as i64)?;
        let function = timer.function.clone();
        match timer.period {
            Some(period) if period < SHORTEST_PERIOD => (timer.left, timer.due) = (0.0, false),
            Some(period) => {
                timer.left += period;
                timer.due = timer.left < ROUNDING;
            }
            None => self.cancel(owner, &function),
        }
        Some(function)
    }
}
