//! Levels of detail: how much an object should do when it ticks.

use std::fmt;
use std::time::Duration;

use crate::handle::{Handle, Key};

/// A level is three bits.
pub(crate) const MAX_TIERS: usize = 7;

/// One level of detail in [`Settings::tiers`](crate::Settings::tiers). An object is in the first tier that has room for
/// it and that its [weight](crate::Priority) reaches.
///
/// ```
/// # use {hemiola_tick::*, std::time::Duration};
/// // Tier 0: the 40 that matter most. Tier 1: the others within 60 m, at 10 Hz at most. Tier 2: the rest, dormant.
/// let settings = Settings::budgeted().with(|s| {
///     s.tiers = vec![Tier::top(40), Tier::above(0.1).every(Duration::from_millis(100))];
///     s.last_tier = Interval::Never;
/// });
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Tier {
    /// The least weight with which an object enters.
    pub min_weight: f32,
    /// The most objects that it holds. Tiers with a cap come before those without.
    pub cap: Option<usize>,
    /// The time between its objects' ticks, however much room the budget has.
    pub interval: Option<Duration>,
}

impl Tier {
    /// The `cap` objects of the greatest weight that are in no earlier tier.
    pub fn top(cap: usize) -> Self {
        Self::above(0.0).with_cap(cap)
    }

    /// Every object of this weight or more that is in no earlier tier.
    pub fn above(min_weight: f32) -> Self {
        Self { min_weight, cap: None, interval: None }
    }

    /// The same tier, holding at most `cap` objects.
    #[must_use]
    pub fn with_cap(self, cap: usize) -> Self {
        Self { cap: Some(cap), ..self }
    }

    /// The same tier, whose objects tick no more than once in this time.
    #[must_use]
    pub fn every(self, interval: Duration) -> Self {
        Self { interval: Some(interval), ..self }
    }

    /// Whether a tier with no cap takes all who could enter the next.
    pub(crate) fn has_one_out_of_reach(tiers: &[Self]) -> bool {
        tiers.windows(2).any(|pair| pair[0].cap.is_none() && pair[0].min_weight <= pair[1].min_weight)
    }

    pub(crate) fn problem(tiers: &[Self]) -> Option<&'static str> {
        if tiers.len() > MAX_TIERS {
            Some("there can be at most seven tiers")
        } else if !tiers.iter().all(|tier| tier.min_weight >= 0.0) {
            Some("a tier's least weight must be a number of at least zero")
        } else if tiers.iter().any(|tier| tier.interval == Some(Duration::ZERO)) {
            Some("a tier's interval must be above zero")
        } else if !tiers.is_sorted_by_key(|tier| tier.cap.is_none()) {
            Some("tiers with a cap must come before those without")
        } else {
            None
        }
    }
}

/// A tier counted from the other end, so that zero, which a new object has, is the lowest however many tiers there are.
pub(crate) type Level = u8;

#[inline]
pub(crate) fn tier_of(level: Level, tiers: usize) -> usize {
    tiers.saturating_sub(level.into())
}

#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct LevelChange {
    pub key: Key,
    pub from: Level,
    pub to: Level,
}

/// An object that has changed tier: the moment to start or stop its sounds and effects.
#[non_exhaustive]
pub struct TierChange<T> {
    /// The object. One that falls asleep or is removed drops to the last tier, so it may be gone.
    pub handle: Handle<T>,
    /// The tier that it was in. A new object starts in the last.
    pub from: usize,
    /// The tier that it is in now.
    pub to: usize,
}

impl<T> Clone for TierChange<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for TierChange<T> {}

impl<T> fmt::Debug for TierChange<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: tier {} to {}", self.handle, self.from, self.to)
    }
}
