//! Changes of tier, as Bevy messages.

use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;

use bevy_ecs::prelude::*;

/// An entity with `C` has changed [tier](crate::Settings::tiers): the moment to start or stop its sounds and effects. With
/// several systems on `C`, its tier is the first that it has in any of them.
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
    /// The entity. One that sleeps, stops matching or is despawned drops to the last tier, so it may be gone.
    pub entity: Entity,
    /// The tier that it was in. A new entity starts in the last.
    pub from: usize,
    /// The tier that it is in now.
    pub to: usize,
    component: PhantomData<C>,
}

/// Who has changed from which tier to which.
pub(crate) type Move = (Entity, usize, usize);

impl<C: Component> TierChange<C> {
    /// Empties `moves` into the world's messages.
    pub(crate) fn write(world: &mut World, moves: &mut Vec<Move>) {
        world.write_message_batch(moves.drain(..).map(|(entity, from, to)| Self {
            entity,
            from,
            to,
            component: PhantomData,
        }));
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
