//! The system parameter.

use std::any::type_name;
use std::fmt;

use bevy_ecs::component::Mutable;
use bevy_ecs::entity::Entities;
use bevy_ecs::prelude::*;
use bevy_ecs::query::{ArchetypeFilter, QueryData, QueryFilter};
use bevy_ecs::system::SystemParam;
use hemiola_tick::{Error, Settings, Stats};

use crate::columns::{Chunks, Column};
use crate::context::TickContext;
use crate::set::Sets;

/// A `Query<D, F>` over the entities with `C` that have room in this frame's [budget](crate::AddBudget::add_budget).
///
/// Its system runs on the main thread, beside other systems on Bevy's pool. One system should tick the entities; others
/// can take a `Budgeted<C, ()>` for the rest of these methods. Each of them panics if `C` has no budget.
#[derive(SystemParam)]
pub struct Budgeted<'w, 's, C: Component, D: QueryData + 'static = &'static mut C, F: QueryFilter + 'static = ()> {
    sets: NonSendMut<'w, Sets>,
    query: Query<'w, 's, (Entity, D), (With<C>, F)>,
    entities: &'w Entities,
}

/// An entity that has changed [tier](Settings::tiers): the moment to start or stop its sounds and effects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TierChange {
    /// The entity.
    pub entity: Entity,
    /// The tier that it was in. A new entity starts in the last.
    pub from: usize,
    /// The tier that it is in now.
    pub to: usize,
}

impl<'s, C: Component, D: QueryData, F: QueryFilter> Budgeted<'_, 's, C, D, F> {
    /// Calls `tick` for the entities that matter most, until the budget is spent. A second call in one frame does nothing.
    ///
    /// An entity that the query does not match is passed over, and the time until then is lost to it.
    ///
    /// ```
    /// # use {bevy_ecs::prelude::*, hemiola_bevy::Budgeted};
    /// # #[derive(Component)] struct Brain { fear: f32 }
    /// # #[derive(Component)] struct Speed(f32);
    /// # #[derive(Component)] struct Stunned;
    /// fn think(mut brains: Budgeted<Brain, (&mut Brain, &mut Speed), Without<Stunned>>) {
    ///     brains.for_each(|(mut brain, mut speed), tick| {
    ///         brain.fear *= (-tick.dt()).exp();
    ///         speed.0 = 1.0 + brain.fear;
    ///     });
    /// }
    /// # bevy_ecs::system::assert_is_system(think);
    /// ```
    pub fn for_each(&mut self, mut tick: impl FnMut(D::Item<'_, 's>, &mut TickContext<'_, '_>)) {
        let (ticks, set) = self.sets.get_mut::<C>().for_turn();
        ticks.run_set(set, |&mut entity, inner| {
            if let Ok((_, item)) = self.query.get_mut(entity) {
                tick(item, &mut TickContext { entity, inner });
            }
        });
    }

    /// What the set did in the latest frame. The budget also pays for joins, removals and reading positions.
    pub fn stats(&self) -> Stats {
        self.sets.get::<C>().stats()
    }

    /// Changes the settings, from the next frame at the latest. Entities keep their pending time.
    pub fn configure(&mut self, change: impl FnOnce(&mut Settings)) -> Result<(), Error> {
        self.sets.get_mut::<C>().configure(change)
    }

    /// Wakes an entity if it is [asleep](TickContext::sleep_for), and ticks it at the next turn whatever the budget.
    /// Returns `false` if it is not in the set, which it joins in the first `PreUpdate` after it gets `C`.
    pub fn wake(&mut self, entity: Entity) -> bool {
        let set = self.sets.get_mut::<C>();
        let (handle, objects) = (set.handle(entity), set.objects_mut());
        handle.is_some_and(|handle| objects.wake(handle) && objects.tick_next_frame(handle))
    }

    /// Who changed tier in this frame's turn, apart from entities that have left.
    pub fn tier_changes(&self) -> impl Iterator<Item = TierChange> {
        let set = self.sets.get::<C>().objects();
        let changes = set.tier_changes();
        changes.filter_map(|change| {
            Some(TierChange { entity: *set.get(change.handle)?, from: change.from, to: change.to })
        })
    }
}

impl<C: Component<Mutability = Mutable>, F: ArchetypeFilter> Budgeted<'_, '_, C, &'static mut C, F> {
    /// As [`for_each`](Self::for_each), and under [`Settings::all_cores`] on every thread of Bevy's compute pool until the
    /// same deadline. A tick changes only its own `C`, which counts as changed, and reads the rest through other queries.
    ///
    /// If `C` or a component of `F` is stored in a sparse set, all of it runs on this thread.
    ///
    /// ```
    /// # use {bevy_ecs::prelude::*, hemiola_bevy::Budgeted};
    /// # #[derive(Component)] struct Brain { fear: f32 }
    /// # #[derive(Component)] struct Wounds(f32);
    /// fn think(mut brains: Budgeted<Brain>, wounds: Query<&Wounds>) {
    ///     brains.par_for_each(|brain, tick| {
    ///         brain.fear += wounds.get(tick.entity()).map_or(0.0, |wounds| wounds.0 * tick.dt());
    ///     });
    /// }
    /// # bevy_ecs::system::assert_is_system(think);
    /// ```
    pub fn par_for_each(&mut self, tick: impl Fn(&mut C, &mut TickContext<'_, '_>) + Sync) {
        let Ok(tables) = self.query.contiguous_iter_mut() else {
            return self.for_each(|mut component, context| tick(&mut component, context));
        };
        let mut columns: Vec<_> = tables.filter_map(|table| Column::new(self.entities, table)).collect();
        let chunks = Chunks::new(self.entities, &mut columns);
        let (ticks, set) = self.sets.get_mut::<C>().for_turn();
        ticks.run_set_parallel(set, |&mut entity, inner| {
            chunks.change(entity, |component| tick(component, &mut TickContext { entity, inner }));
        });
    }
}

impl<C: Component, D: QueryData, F: QueryFilter> fmt::Debug for Budgeted<'_, '_, C, D, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Budgeted<{}>", type_name::<C>())
    }
}
