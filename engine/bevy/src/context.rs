//! What one entity's tick is given.

use std::fmt;
use std::time::Duration;

use bevy_ecs::entity::Entity;
use hemiola_tick::Step;

/// One entity's tick: its time, its level of detail, and its way to ask for more. Each method is that of
/// [`hemiola_tick::Context`].
pub struct TickContext<'a, 'b> {
    pub(crate) entity: Entity,
    pub(crate) asked_again: &'a mut bool,
    pub(crate) step: &'a mut Step<'b>,
}

impl TickContext<'_, '_> {
    /// The ticking entity.
    #[inline]
    pub fn entity(&self) -> Entity {
        self.entity
    }

    /// The seconds since this entity last ticked in this system. Use it in place of `Time::delta_secs`.
    #[inline]
    pub fn dt(&self) -> f32 {
        self.step.dt()
    }

    /// [`dt`](Self::dt), exactly.
    #[inline]
    pub fn elapsed(&self) -> Duration {
        self.step.elapsed()
    }

    /// The entity's place in [`Settings::tiers`](crate::Settings::tiers), or their number if it is in none.
    #[inline]
    pub fn tier(&self) -> usize {
        self.step.tier()
    }

    /// The part of the due entities that the last frame had to leave out: 0 when all fit, and near 1 when few do.
    #[inline]
    pub fn pressure(&self) -> f32 {
        self.step.pressure()
    }

    /// What is left of this frame's budget; `None` unless it is a time.
    pub fn time_left(&mut self) -> Option<Duration> {
        self.step.time_left()
    }

    /// Asks for another slice of a long task as soon as the budget has room, in this frame if it can. A filter such as
    /// `Changed` does not hold that slice back.
    pub fn tick_again(&mut self) {
        *self.asked_again = true;
        self.step.tick_again();
    }

    /// Stops this entity's ticks and its time in this system until `time` has passed, or it is [woken](crate::Budgeted::tick_soon).
    pub fn sleep_for(&mut self, time: Duration) {
        self.step.sleep_for(time);
    }

    /// Counts this tick as `ticks` more against a [`Budget::Count`](crate::Budget::Count).
    #[inline]
    pub fn charge(&mut self, ticks: usize) {
        self.step.charge(ticks);
    }
}

impl fmt::Debug for TickContext<'_, '_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TickContext").field("entity", &self.entity).field("elapsed", &self.elapsed()).finish()
    }
}
