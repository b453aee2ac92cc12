//! The system parameter.

use std::any::type_name;
use std::fmt;
use std::time::Duration;

use bevy_ecs::component::Mutable;
use bevy_ecs::entity::Entities;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_ecs::query::{ArchetypeFilter, QueryData, QueryFilter};
use bevy_ecs::system::SystemParam;
use hemiola_tick::{Error, Explanation, SetId, Settings, Stats, Ticks};

use crate::columns::{Chunks, Column};
use crate::context::TickContext;
use crate::set::{Changes, Sets};
use crate::tier::TierChange;

/// A `Query<D, F>` over the entities with `C` that have room in this frame's [budget](crate::AddBudget::add_budget).
///
/// Its system runs on the main thread, beside other systems on Bevy's pool. One system should tick the entities; others
/// can take a `Budgeted<C, ()>` for the rest of these methods. Each of them panics if `C` has no budget.
#[derive(SystemParam)]
pub struct Budgeted<'w, 's, C: Component, D: QueryData + 'static = &'static mut C, F: QueryFilter + 'static = ()> {
    sets: NonSendMut<'w, Sets>,
    query: Query<'w, 's, (Entity, D), (With<C>, F)>,
    entities: &'w Entities,
    shared: Shared<'w, 's, C>,
}

#[derive(SystemParam)]
pub struct Shared<'w, 's, C: Component> {
    changes: Res<'w, Changes>,
    disabled: Query<'w, 's, (), With<Disabled>>,
    /// Absent if `C` has no budget, which `Sets` explains better than Bevy would.
    tier_changes: Option<ResMut<'w, Messages<TierChange<C>>>>,
}

impl<'s, C: Component, D: QueryData, F: QueryFilter> Budgeted<'_, 's, C, D, F> {
    /// Calls `tick` for the entities that matter most, until the budget is spent. A second call in one frame does nothing.
    ///
    /// For an entity that the query does not match, it is as if `tick` had returned at once: the entity uses a turn, and
    /// its `dt` is gone. To take entities out for a while, [put them to sleep](Self::sleep_for) or disable them.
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
        Self::take_turn(&mut self.sets, &mut self.shared, |ticks, set| {
            ticks.run_set(set, |&mut entity, inner| {
                if let Ok((_, item)) = self.query.get_mut(entity) {
                    tick(item, &mut TickContext { entity, inner });
                }
            });
        });
    }

    /// What the set did at its latest turn. The budget also pays for joins, removals and reading positions.
    pub fn stats(&self) -> Stats {
        self.sets.get::<C>().stats()
    }

    /// Changes the settings, from the next frame at the latest. Entities keep their pending time.
    pub fn configure(&mut self, change: impl FnOnce(&mut Settings)) -> Result<(), Error> {
        self.sets.get_mut::<C>().configure(change)
    }

    /// Ticks an entity as soon as the budget has room, however far away it is, and wakes it if it sleeps. Use it when a
    /// unit gets an order.
    ///
    /// Like the methods below, it refuses an entity that is not in the set, which it joins in the first `PreUpdate` after
    /// it gets `C`. It also refuses one that is `Disabled`.
    pub fn tick_soon(&mut self, entity: Entity) -> bool {
        self.sets.get_mut::<C>().edit(entity, |set, handle| set.wake(handle) && set.tick_soon(handle))
    }

    /// As [`tick_soon`](Self::tick_soon), but at the next turn whatever the budget.
    pub fn tick_next_frame(&mut self, entity: Entity) -> bool {
        self.sets.get_mut::<C>().edit(entity, |set, handle| set.wake(handle) && set.tick_next_frame(handle))
    }

    /// Stops an entity's ticks and its time until `time` has passed, or one of the two methods above wakes it.
    pub fn sleep_for(&mut self, entity: Entity, time: Duration) -> bool {
        self.sets.get_mut::<C>().edit(entity, |set, handle| set.sleep_for(handle, time))
    }

    /// The time that has passed for an entity and that it has yet to be given.
    pub fn pending(&self, entity: Entity) -> Option<Duration> {
        let set = self.sets.get::<C>();
        set.objects().pending(set.handle(entity)?)
    }

    /// An entity's [tier](TickContext::tier).
    pub fn tier(&self, entity: Entity) -> Option<usize> {
        let set = self.sets.get::<C>();
        set.objects().tier(set.handle(entity)?)
    }

    /// Answers "why did this entity not tick?", if asked after the system that ticks it.
    pub fn explain(&self, entity: Entity) -> Option<Explanation> {
        self.sets.get::<C>().explain(entity)
    }

    /// Lets `run` give the set its turn, unless it has had one in this frame.
    fn take_turn(sets: &mut Sets, shared: &mut Shared<'_, '_, C>, run: impl FnOnce(&mut Ticks, SetId<Entity>)) {
        let set = sets.get_mut::<C>();
        set.take_turn(&shared.changes.0, |entity| shared.disabled.contains(entity), run);
        if let Some(messages) = &mut shared.tier_changes {
            messages.write_batch(set.tier_changes.drain(..).map(TierChange::new));
        }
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
        Self::take_turn(&mut self.sets, &mut self.shared, |ticks, set| {
            ticks.run_set_parallel(set, |&mut entity, inner| {
                chunks.change(entity, |component| tick(component, &mut TickContext { entity, inner }));
            });
        });
    }
}

impl<C: Component, D: QueryData, F: QueryFilter> fmt::Debug for Budgeted<'_, '_, C, D, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Budgeted<{}>", type_name::<C>())
    }
}
