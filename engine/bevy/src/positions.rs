//! Reading positions from the world.

use std::cell::UnsafeCell;
use std::ops::Range;

use bevy_ecs::change_detection::Tick;
use bevy_ecs::component::{ComponentId, StorageType};
use bevy_ecs::prelude::*;
use bevy_ecs::storage::Table;
use hemiola_tick::PriorityInput;

use crate::members::Member;
use crate::plugin::Importance;

/// A world that nothing changes meanwhile, and the way to find a position in it.
pub(crate) struct Positions<'w, P, V> {
    world: &'w World,
    position: fn(&P) -> V,
    /// Of `P` and `Importance`.
    ids: [ComponentId; 2],
    /// Every change so far is from this tick or before, and every later one from after it.
    pub now: Tick,
}

impl<'w, P: Component, V: Into<[f32; 3]>> Positions<'w, P, V> {
    pub fn new(world: &'w mut World, position: fn(&P) -> V) -> Self {
        let ids = [world.register_component::<P>(), world.register_component::<Importance>()];
        let now = world.increment_change_tick();
        Self { world, position, ids, now }
    }

    pub fn world(&self) -> &'w World {
        self.world
    }

    pub fn of(&self, entity: Entity) -> PriorityInput {
        let Ok(entity) = self.world.get_entity(entity) else { return Member::nowhere() };
        entity.get().map_or_else(Member::nowhere, |at| self.input(at, entity.get()))
    }

    #[inline]
    fn input(&self, at: &P, importance: Option<&Importance>) -> PriorityInput {
        PriorityInput::at((self.position)(at)).with_importance(importance.map_or(1.0, |importance| importance.0))
    }

    /// Calls `visit` for each of a table's `rows` that may have changed after `since`, or for all with no such tick. Returns
    /// for how many. `table` must be of this world.
    #[inline]
    pub fn read(
        &self,
        table: &'w Table,
        rows: Range<usize>,
        since: Option<Tick>,
        mut visit: impl FnMut(Entity, PriorityInput),
    ) -> usize {
        let entities = &table.entities()[rows.clone()];
        // SAFETY: each id is that of the type, in the table's world.
        let columns = unsafe { (table.get_data_slice_for::<P>(self.ids[0]), table.get_data_slice_for(self.ids[1])) };
        let (Some(places), importances) = (self.cut(columns.0, &rows), self.cut::<Importance>(columns.1, &rows)) else {
            if since.is_some() && P::STORAGE_TYPE == StorageType::Table {
                return 0;
            }
            entities.iter().for_each(|&entity| visit(entity, self.of(entity)));
            return entities.len();
        };
        let mut read = |row: usize| visit(entities[row], self.input(&places[row], importances.map(|all| &all[row])));
        let Some(since) = since else {
            (0..entities.len()).for_each(read);
            return entities.len();
        };
        let age = |tick: &Tick| self.now.get().wrapping_sub(tick.get());
        let [moved, reweighed] =
            self.ids.map(|id| self.cut(table.get_changed_ticks_slice_for(id), &rows).unwrap_or(&[]));
        // Without a branch, so that it is vectorised.
        let any_new = |ticks: &[Tick]| ticks.iter().fold(false, |any, tick| any | (age(tick) < age(&since)));
        let mut count = 0;
        if any_new(moved) || any_new(reweighed) {
            for (row, tick) in moved.iter().enumerate() {
                if age(tick) < age(&since) || reweighed.get(row).is_some_and(|tick| age(tick) < age(&since)) {
                    read(row);
                    count += 1;
                }
            }
        }
        count
    }

    #[inline]
    fn cut<T>(&self, column: Option<&'w [UnsafeCell<T>]>, rows: &Range<usize>) -> Option<&'w [T]> {
        let cells = &column?[rows.clone()];
        // SAFETY: a cell is laid out as its content. `new` took the whole world for `'w`, and it is only read.
        Some(unsafe { std::slice::from_raw_parts(cells.as_ptr().cast(), cells.len()) })
    }
}
