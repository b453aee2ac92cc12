//! Settings that cannot do what they seem to ask for.

use std::fmt;

/// Why a set does not behave as its settings suggest. It prints as a sentence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Trouble {
    /// The set ranks by distance, and some objects have no position.
    NoPosition,
    /// The set ranks by distance, and there is no viewer.
    NoViewer,
    /// The priority goes by visibility, and every viewer sees all around it.
    NoViewCone,
    /// The set has a priority, but neither a budget nor tiers.
    PriorityUnused,
    /// The set is to tick on other threads, and there are no workers.
    NoWorkers,
    /// The forced ticks alone took the whole budget.
    ForcedOverBudget,
    /// One tick took longer than the whole budget.
    TickOverBudget,
    /// Some ticks came later than [`max_wait`](crate::Settings::max_wait).
    MaxWaitMissed,
    /// [`max_frame`](crate::Settings::max_frame) or [`Steps`](crate::Steps) cut off time.
    TimeCutOff,
    /// An avalanche of replies has been [stopped](crate::Settings::max_replies).
    Avalanche,
    /// Messages, publishing, joins and removals took more than the half of the budget that they can have.
    OverheadOverBudget,
    /// A tier with no cap comes before one that asks for as much weight or more.
    TierOutOfReach,
}

const SENTENCES: [(Trouble, &str); 12] = [
    (
        Trouble::NoPosition,
        "Some objects have no position, so they rank last: implement `priority_input`, `feed` them, or in Bevy add the component",
    ),
    (
        Trouble::NoViewer,
        "There is no viewer, so distance decides nothing: call `set_viewers`, or in Bevy add a `TickViewer`",
    ),
    (Trouble::NoViewCone, "No viewer has a cone, so every object counts as seen: use `Viewer::facing`"),
    (Trouble::PriorityUnused, "The set has neither a budget nor tiers, so its `priority` does nothing"),
    (Trouble::NoWorkers, "There are no workers, so `ticking` stays on the game thread"),
    (
        Trouble::ForcedOverBudget,
        "Forced ticks take the whole budget: see `always_within`, `always_tick` and `KeepMaxWait`",
    ),
    (Trouble::TickOverBudget, "One tick takes longer than the whole budget: cut it up with `tick_again`"),
    (Trouble::MaxWaitMissed, "The budget is too small for `max_wait`"),
    (Trouble::TimeCutOff, "`max_frame` or `steps` cut off some time"),
    (Trouble::Avalanche, "Replies outgrew `max_replies`, and were dropped"),
    (Trouble::OverheadOverBudget, "Messages, publishing or joins take over half of the budget, and overrun it"),
    (Trouble::TierOutOfReach, "No object can enter one of the tiers: put those of more `min_weight` first"),
];

impl fmt::Display for Trouble {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.", SENTENCES[*self as usize].1)
    }
}

/// A set's [`Trouble`]s. Usually there are none.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Troubles(u16);

impl Troubles {
    pub(crate) fn note(&mut self, trouble: Trouble, applies: bool) {
        self.0 |= u16::from(applies) << trouble as u16;
    }

    /// Whether this one is among them.
    pub fn contains(self, trouble: Trouble) -> bool {
        self.0 >> trouble as u16 & 1 == 1
    }

    /// Whether there are none.
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Each of them.
    pub fn iter(self) -> impl Iterator<Item = Trouble> {
        SENTENCES.into_iter().map(|(trouble, _)| trouble).filter(move |&trouble| self.contains(trouble))
    }
}

impl fmt::Debug for Troubles {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}
