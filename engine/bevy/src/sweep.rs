//! Choosing whose position to read, and which moves to tell the ranking of.
//!
//! A frame reads those who have joined or been placed, and then goes on with a *lap* through the tables, which reads the
//! positions that have changed since the lap before began. Unless a great many move, a lap ends in the frame in which it
//! began. While it does not, each frame first reads those near a viewer.

use std::time::Duration;

use bevy_ecs::archetype::ArchetypeGeneration;
use bevy_ecs::change_detection::Tick;
use bevy_ecs::entity::EntityHashSet;
use bevy_ecs::prelude::*;
use bevy_ecs::storage::TableId;
use hemiola_tick::{Budgets, Overhead, PriorityInput, Table, Viewer};

use crate::members::Members;
use crate::pass::{Pass, Row, matches};
use crate::positions::Positions;

/// The part of a budget of time that reading may take. Those near a viewer get at most half of it.
const FOR_READING: f64 = 0.05;
/// The rows whose change ticks are looked at together, and the reads between two looks at the clock.
const BLOCK: usize = 256;
/// A block in which nothing has changed costs about this many reads.
const SKIPPED_BLOCK: usize = 8;
/// A lap reads this many rows whether or not they seem changed, for writes that bypass change detection.
const BLIND_READS: f64 = 8192.0;
/// An entity is near within this many times its priority's reach, or within `USUAL_NEAR` if that has none.
const NEAR: f32 = 1.5;
const USUAL_NEAR: f32 = 30.0;
/// The move of one who is not near can wait for a blind read while it is below this part of its distance.
const SLIGHT: f32 = 1.0 / 64.0;

/// A pass's `part` of a budget, with that budget's size if it is a time.
#[derive(Clone, Copy)]
pub(crate) struct Ration<'a> {
    pub budgets: &'a Budgets,
    pub time: Option<Duration>,
    pub part: f64,
    /// What the passes before it have read beyond their parts of the same time.
    pub owed: Duration,
}

#[derive(Default)]
pub(crate) struct Sweep {
    at_once: Vec<Entity>,
    /// Only while a lap takes several frames.
    near: Option<Near>,
    /// The tables that hold matching entities, among the archetypes before `generation`.
    tables: Vec<TableId>,
    generation: Option<ArchetypeGeneration>,
    /// Where the lap goes on: in which of `tables`, and at which row.
    table: usize,
    row: usize,
    /// When the lap before began, and this one. With no lap before, all rows are read.
    since: Option<Tick>,
    began: Option<Tick>,
    /// The blocks of this lap so far, plus the number of the lap. It says whose turn it is to be read blind.
    block: usize,
    laps: usize,
}

impl Sweep {
    pub fn read_at_once(&mut self, entity: Entity) {
        self.at_once.push(entity);
    }

    /// Makes the next lap read every row.
    pub fn forget_change_ticks(&mut self) {
        (self.since, self.began) = (None, None);
    }
}

/// Those who were near a viewer when they were last read.
#[derive(Default)]
struct Near {
    list: Vec<Entity>,
    listed: EntityHashSet,
    next: usize,
}

/// Passes positions on to a table.
struct Feeder<'a> {
    table: &'a mut Table<Row>,
    members: &'a mut Members,
    viewers: &'a [Viewer],
    near_squared: f32,
}

impl Feeder<'_> {
    /// Returns whether it is a member near a viewer.
    #[inline]
    fn feed(&mut self, entity: Entity, input: PriorityInput, exactly: bool) -> bool {
        let Some(member) = self.members.get_mut(entity) else { return false };
        let distances = self.viewers.iter().map(|viewer| squared_distance(viewer.position, input.position));
        let nearest = distances.reduce(f32::min);
        let is_near = nearest.is_some_and(|squared| squared <= self.near_squared);
        let is_slight = member.fed.importance == input.importance
            && squared_distance(member.fed.position, input.position) < SLIGHT * SLIGHT * nearest.unwrap_or(0.0);
        if member.fed != input && (exactly || is_near || !is_slight) {
            member.fed = input;
            self.table.feed(member.key, input);
        }
        is_near
    }
}

#[inline]
fn squared_distance([a, b, c]: [f32; 3], [x, y, z]: [f32; 3]) -> f32 {
    (a - x) * (a - x) + (b - y) * (b - y) + (c - z) * (c - z)
}

impl Pass {
    /// Returns what the next pass on the same budget owes. With many small passes, the least that each can read is more
    /// than its part, so those that owe all of it sit this frame out.
    pub fn read_positions<P: Component>(
        &mut self,
        positions: &Positions<'_, P, impl Into<[f32; 3]>>,
        viewers: &[Viewer],
        placed: &[Entity],
        Ration { budgets, time, part, owed }: Ration<'_>,
    ) -> Duration {
        let Some(reach) = self.table.settings().priority.reach() else {
            self.sweep = Sweep::default();
            return owed;
        };
        let start = budgets.now();
        let limit = time.map(|time| time.mul_f64(FOR_READING * part));
        let spent = || owed + budgets.now().saturating_sub(start);
        let has_spent = |share: u32| limit.is_some_and(|limit| spent() > owed + limit.saturating_sub(owed) / share);
        let blind_every = ((self.matching() as f64 / (BLIND_READS * part)).ceil() as usize).max(1);
        self.find_tables(positions.world());

        let Self { table, members, sweep, .. } = self;
        let near = if reach > 0.0 { NEAR * reach } else { USUAL_NEAR };
        let feeder = &mut Feeder { table, members, viewers, near_squared: near * near };
        for entity in sweep.at_once.drain(..).chain(placed.iter().copied()) {
            if feeder.members.key(entity).is_some() {
                feeder.feed(entity, positions.of(entity), true);
            }
        }
        if limit.is_some_and(|limit| owed > limit) {
            sweep.began.get_or_insert(positions.now);
            sweep.near.get_or_insert_default();
        } else {
            sweep.near.iter_mut().for_each(|near| near.read(positions, feeder, || has_spent(2)));
            sweep.go_on(positions, feeder, blind_every, || has_spent(1));
        }
        let spent = spent();
        self.table.charge(Overhead::Refresh, spent - owed);
        spent.saturating_sub(limit.unwrap_or(spent))
    }

    fn find_tables(&mut self, world: &World) {
        let archetypes = world.archetypes();
        let first = self.sweep.generation.replace(archetypes.generation()).unwrap_or(ArchetypeGeneration::initial());
        for archetype in archetypes[first..].iter().filter(|archetype| matches(&self.query, archetype)) {
            if !self.sweep.tables.contains(&archetype.table_id()) {
                self.sweep.tables.push(archetype.table_id());
            }
        }
    }
}

impl Near {
    #[inline]
    fn add(&mut self, entity: Entity) {
        if self.listed.insert(entity) {
            self.list.push(entity);
        }
    }

    /// Reads each once, or until `is_late`. One who has gone far is dropped until a lap finds it again.
    fn read<P: Component>(
        &mut self,
        positions: &Positions<'_, P, impl Into<[f32; 3]>>,
        feeder: &mut Feeder<'_>,
        is_late: impl Fn() -> bool,
    ) {
        for reads in 1..=self.list.len() {
            self.next %= self.list.len();
            let entity = self.list[self.next];
            if feeder.feed(entity, positions.of(entity), true) {
                self.next += 1;
            } else {
                self.listed.remove(&self.list.swap_remove(self.next));
            }
            if reads % (BLOCK / 8) == 0 && is_late() {
                return;
            }
        }
    }
}

impl Sweep {
    /// Goes on until the lap ends, or `is_late`.
    fn go_on<P: Component>(
        &mut self,
        positions: &Positions<'_, P, impl Into<[f32; 3]>>,
        feeder: &mut Feeder<'_>,
        blind_every: usize,
        is_late: impl Fn() -> bool,
    ) {
        let (tables, mut work) = (&positions.world().storages().tables, 0);
        self.began.get_or_insert(positions.now);
        while let Some(table) = self.tables.get(self.table).and_then(|&id| tables.get(id)) {
            let rows = self.row..table.entities().len().min(self.row + BLOCK);
            if rows.is_empty() {
                (self.table, self.row) = (self.table + 1, 0);
                continue;
            }
            if work >= BLOCK {
                if is_late() {
                    self.near.get_or_insert_default();
                    return;
                }
                work = 0;
            }
            (self.row, self.block) = (rows.end, self.block + 1);
            let since = self.since.filter(|_| !self.block.is_multiple_of(blind_every));
            work += SKIPPED_BLOCK;
            work += positions.read(table, rows, since, |entity, input| {
                if feeder.feed(entity, input, since.is_none())
                    && let Some(near) = &mut self.near
                {
                    near.add(entity);
                }
            });
        }
        self.near.take_if(|_| self.began == Some(positions.now));
        self.laps += 1;
        (self.table, self.row, self.block, self.since) = (0, 0, self.laps, self.began.take());
    }
}
