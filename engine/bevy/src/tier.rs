//! Changes of tier, as Bevy messages.

use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;

use bevy_ecs::prelude::*;

/// An entity with `C` has changed [tier](crate::Settings::tiers): the moment to start or stop its sounds and effects.
///
/// ```
/// # use {bevy_ecs::prelude::*, hemiola_bevy::TierChange};
/// # #[derive(Component)] struct Wolf;
/// # #[derive(Component)] struct Howling;
/// fn howl(mut changes: MessageReader<TierChange<Wolf>>, mut commands: Commands) {
///     for change in changes.read() {
///         let Ok(mut wolf) = commands.get_entity(change.entity) else { continue };
///         if change.to == 0 { wolf.insert(Howling) } else { wolf.remove::<Howling>() };
///     }
/// }
/// # bevy_ecs::system::assert_is_system(howl);
/// ```
#[derive(Message)]
pub struct TierChange<C: Component> {
    /// The entity. One that sleeps, loses `C` or is despawned drops to the last tier, so it may be gone.
    pub entity: Entity,
    /// The tier that it was in. A new entity starts in the last.
    pub from: usize,
    /// The tier that it is in now.
    pub to: usize,
    component: PhantomData<C>,
}

impl<C: Component> TierChange<C> {
    pub(crate) fn new((entity, from, to): (Entity, usize, usize)) -> Self {
        Self { entity, from, to, component: PhantomData }
    }
}

impl<C: Component> Clone for TierChange<C> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<C: Component> Copy for TierChange<C> {}

impl<C: Component> fmt::Debug for TierChange<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} as {}: tier {} to {}", self.entity, type_name::<C>(), self.from, self.to)
    }
}
