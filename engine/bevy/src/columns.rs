//! Lets several threads change one component of whichever entities they are handed.
//!
//! Bevy's own parallel loops need the whole list of entities beforehand, and under a deadline it is not known. So the
//! component's columns are cut into chunks, each behind a lock. There are so many that two threads seldom want one.

use std::sync::{Mutex, PoisonError};

use bevy_ecs::change_detection::{ContiguousComponentTicksMut, ContiguousMut, Tick};
use bevy_ecs::entity::{Entities, Entity};

/// About this many in all.
const CHUNKS: usize = 1024;

/// One table's components.
pub(crate) struct Column<'w, C> {
    table: usize,
    values: &'w mut [C],
    ticks: ContiguousComponentTicksMut<'w>,
}

impl<'w, C> Column<'w, C> {
    /// `None` for an empty table.
    pub fn new(entities: &Entities, (owners, values): (&[Entity], ContiguousMut<'w, C>)) -> Option<Self> {
        let table = entities.get_spawned(*owners.first()?).ok()?.table_id.as_usize();
        let (values, mut ticks) = ContiguousMut::bypass_change_detection_split(values);
        // This marks no row, but it does set the column's summary of its changes.
        ticks.reborrow().slice(0..0).mark_all_as_changed();
        Some(Self { table, values, ticks })
    }
}

/// Components, and when each last changed.
type Chunk<'a, C> = Mutex<(&'a mut [C], &'a mut [Tick])>;

pub(crate) struct Chunks<'a, C> {
    entities: &'a Entities,
    /// By a table's number.
    first_chunks: Vec<Option<usize>>,
    chunks: Vec<Chunk<'a, C>>,
    /// The base-2 logarithm of a chunk's length.
    shift: u32,
    now: Tick,
}

impl<'a, C> Chunks<'a, C> {
    pub fn new(entities: &'a Entities, columns: &'a mut [Column<'_, C>]) -> Self {
        let rows: usize = columns.iter().map(|column| column.values.len()).sum();
        let length = rows.div_ceil(CHUNKS).next_power_of_two();
        let now = columns.first().map_or(Tick::default(), |column| column.ticks.this_run());
        let mut first_chunks = vec![None; columns.iter().map(|column| column.table + 1).max().unwrap_or(0)];
        let mut chunks = Vec::with_capacity(rows / length + columns.len());
        for Column { table, values, ticks } in columns {
            first_chunks[*table] = Some(chunks.len());
            chunks.extend(values.chunks_mut(length).zip(ticks.changed_mut().chunks_mut(length)).map(Mutex::new));
        }
        Self { entities, first_chunks, chunks, shift: length.ilog2(), now }
    }

    /// Marks an entity's component as changed and calls `change` with it, if it is in one of the columns.
    #[inline]
    pub fn change(&self, entity: Entity, change: impl FnOnce(&mut C)) {
        let Ok(location) = self.entities.get_spawned(entity) else { return };
        let Some(&Some(first)) = self.first_chunks.get(location.table_id.as_usize()) else { return };
        let row = location.table_row.index();
        let (chunk, offset) = (first + (row >> self.shift), row & ((1 << self.shift) - 1));
        // After one tick has panicked, the others still get their turn.
        let (values, changed) = &mut *self.chunks[chunk].lock().unwrap_or_else(PoisonError::into_inner);
        changed[offset] = self.now;
        change(&mut values[offset]);
    }
}
