//! Giving each entity its query item, with the changes since its own last tick.

use std::cell::UnsafeCell;
use std::mem::MaybeUninit;

use bevy_ecs::change_detection::Tick;
use bevy_ecs::component::ComponentId;
use bevy_ecs::entity::EntityLocation;
use bevy_ecs::prelude::*;
use bevy_ecs::query::{IterQueryData, QueryData, QueryFilter};
use bevy_ecs::world::unsafe_world_cell::UnsafeWorldCell;
use hemiola_jobs::prefetch;
use hemiola_tick::{Step, Table};

use crate::context::TickContext;
use crate::pass::{Row, Shapes};

pub(crate) struct Queries<C: Component, D: QueryData, F: QueryFilter> {
    pub whole: QueryState<D, (With<C>, F)>,
    /// If `F` goes by changes: the same without it, for a tick's further steps and slices.
    unfiltered: Option<QueryState<D, With<C>>>,
    /// The components that the query reads, with their sizes.
    columns: Vec<(ComponentId, usize)>,
}

impl<C: Component, D: QueryData, F: QueryFilter> Queries<C, D, F> {
    pub fn new(world: &mut World) -> Self {
        let whole = QueryState::<D, (With<C>, F)>::new(world);
        let read = whole.component_access().access().reads().as_finite_set().into_iter().flat_map(|ids| ids.iter());
        let sizes = read.filter_map(|id| Some((id, world.components().get_info(id)?.layout().size())));
        let columns = sizes.filter(|&(_, size)| size > 0).collect();
        Self { whole, unfiltered: (!F::IS_ARCHETYPAL).then(|| QueryState::new(world)), columns }
    }
}

/// A query for one run of a system.
pub(crate) struct Fetcher<'w, 's, C: Component, D: QueryData, F: QueryFilter> {
    queries: &'s Queries<C, D, F>,
    world: UnsafeWorldCell<'w>,
    pub this_run: Tick,
}

impl<'w, 's, C: Component, D: QueryData, F: QueryFilter> Fetcher<'w, 's, C, D, F> {
    /// # Safety
    /// For `'w`, `world` must grant the access of `queries.whole` to this alone.
    pub unsafe fn new(queries: &'s mut Queries<C, D, F>, world: UnsafeWorldCell<'w>, this_run: Tick) -> Self {
        // These also check that it is the queries' world.
        queries.whole.update_archetypes_unsafe_world_cell(world);
        if let Some(unfiltered) = &mut queries.unfiltered {
            unfiltered.update_archetypes_unsafe_world_cell(world);
        }
        Self { queries, world, this_run }
    }

    pub fn state(&self) -> &'s QueryState<D, (With<C>, F)> {
        &self.queries.whole
    }

    pub fn shapes(&self) -> Shapes<'w> {
        Shapes(self.world.entities(), self.world.archetypes())
    }

    pub fn turn(&mut self, table: &mut Table<Row>, mut tick: impl FnMut(D::Item<'_, 's>, &mut TickContext<'_, '_>)) {
        // SAFETY: `self` is borrowed alone, and one item is gone before the next is fetched.
        table.turn_prefetching(|rows| self.prefetch(rows), |row, step| unsafe { self.visit(row, step, &mut tick) });
    }

    pub fn turn_parallel(
        &mut self,
        table: &mut Table<Row>,
        tick: impl Fn(D::Item<'_, 's>, &mut TickContext<'_, '_>) + Sync,
    ) where
        D: IterQueryData,
    {
        // SAFETY: `self` is borrowed alone. Each tick has its row to itself, no two rows have the same entity, and
        // `IterQueryData` promises that the items of different entities do not conflict.
        table
            .turn_parallel_prefetching(|rows| self.prefetch(rows), |row, step| unsafe { self.visit(row, step, &tick) });
    }

    /// # Safety
    /// No item that conflicts with this entity's may exist meanwhile.
    #[inline(always)]
    unsafe fn visit(
        &self,
        row: &mut Row,
        step: &mut Step<'_>,
        tick: impl FnOnce(D::Item<'_, 's>, &mut TickContext<'_, '_>),
    ) {
        let (&Self { queries, world, this_run }, entity) = (self, row.entity);
        let last_run = std::mem::replace(&mut row.seen, this_run);
        let goes_on = std::mem::take(&mut row.asked_again) || row.matched && last_run == this_run;
        let unfiltered = queries.unfiltered.as_ref().filter(|query| {
            !F::IS_ARCHETYPAL
                && goes_on
                && self.shapes().of(entity).is_some_and(|shape| {
                    let has = |id| shape.contains(id);
                    queries.whole.matches_component_set(&has) && query.matches_component_set(&has)
                })
        });
        // SAFETY: `new` has the access of `whole`, and has checked the world. `unfiltered` fetches the same data, and only
        // from an entity that this access covers.
        let item = unsafe {
            match unfiltered {
                Some(query) => query.query_unchecked_manual_with_ticks(world, last_run, this_run).get_inner(entity),
                None => queries.whole.query_unchecked_manual_with_ticks(world, last_run, this_run).get_inner(entity),
            }
        };
        row.matched = item.is_ok();
        if let Ok(item) = item {
            tick(item, &mut TickContext { entity, asked_again: &mut row.asked_again, step });
        }
    }

    /// A ranked list jumps about in memory. Without this, each tick would wait first for its entity's location, and then
    /// for its components.
    #[inline(always)]
    fn prefetch(&self, rows: &[&Row]) {
        // Each look-up misses the cache. In a loop of their own they are close enough together to overlap.
        let mut locations = [None; 16];
        for (location, row) in locations.iter_mut().zip(rows) {
            *location = self.world.entities().get_spawned(row.entity).ok();
        }
        locations.into_iter().flatten().for_each(|location| self.prefetch_at(location));
    }

    #[inline(always)]
    fn prefetch_at(&self, location: EntityLocation) {
        // SAFETY: only addresses are taken from the tables, whose layout cannot change while a system runs.
        let Some(table) = unsafe { self.world.storages() }.tables.get(location.table_id) else { return };
        for &(id, size) in &self.queries.columns {
            let Some(changed) = table.get_changed_tick(id, location.table_row) else { continue };
            prefetch(changed);
            // SAFETY: the row has a change tick, so it is in bounds.
            if let Some(value) = unsafe { table.get_component(id, location.table_row) } {
                let start = value.as_ptr().cast::<UnsafeCell<MaybeUninit<u8>>>();
                // SAFETY: the component has `size` bytes. As cells, they may be padding, or be borrowed elsewhere.
                prefetch(unsafe { std::slice::from_raw_parts(start, size) });
            }
        }
    }
}
