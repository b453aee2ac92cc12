//! The plants on the ground. A *field* is the [`Ground`] of one terrain.
//!
//! Every map's tiles follow the creatures' gardens in one list, so one debris queue and one sync serve them all.

mod aim;

use std::sync::Arc;

use hemiola_foliage::{ContentError, Footprint, Garden, Ground, HostId, Preset};
use hemiola_trace::MemoryTag;

use crate::content::ground;
use crate::terrain::{Terrain, TerrainPlan};
use crate::trunks::Trunks;

/// A terrain past either limit stays bare. The plans of all the fields must fit in one packet.
pub(crate) const MAX_FIELDS: usize = 64;
pub(crate) const MAX_TILES: usize = 200_000;

pub(crate) struct Field {
    pub plan: TerrainPlan,
    pub ground: Arc<Ground>,
    /// Its tiles among the gardens.
    pub tiles: std::ops::Range<usize>,
    pub trunks: Trunks,
    /// Where the maps that lie on it leave no room for plants.
    footprints: Vec<Footprint>,
}

impl Field {
    fn new(terrain: &Terrain, ground: Arc<Ground>, first: usize) -> Self {
        let ([low, high], trunks) = (ground.corners(), Trunks::of(ground.presets(), 1.0));
        let tiles = first..first + ground.tiles_in(low, high).count();
        Self { plan: terrain.plan(), ground, tiles, trunks, footprints: Vec::new() }
    }
}

pub(crate) struct Fields {
    presets: Vec<Arc<Preset>>,
    list: Vec<Field>,
    creatures: usize,
}

impl Fields {
    /// None yet, in a world of so many creatures.
    pub(crate) fn new(creatures: usize) -> Result<Self, ContentError> {
        Ok(Self { presets: ground::presets()?, list: Vec::new(), creatures })
    }

    /// An artist's ground, and no other.
    pub(crate) fn only(terrain: &Terrain, ground: Arc<Ground>, creatures: usize) -> Self {
        Self { presets: Vec::new(), list: vec![Field::new(terrain, ground, creatures)], creatures }
    }

    /// Adds a terrain's field, unless it has one. Returns whether it has one afterwards.
    pub(crate) fn sow(&mut self, terrain: &Terrain) -> bool {
        if let Some(tiles) = self.room_for(terrain.plan()) {
            let _memory = MemoryTag::new("foliage/ground").enter();
            let ground = ground::plant(terrain, &self.presets, HostId(tiles.start as u32));
            self.list.push(Field::new(terrain, ground.expect("any terrain can be sown"), tiles.start));
        }
        self.find(terrain.plan()).is_some()
    }

    /// Adds the fields that a server has.
    pub(crate) fn sow_like(&mut self, plans: &[TerrainPlan]) {
        for &plan in plans {
            if self.room_for(plan).is_some() {
                self.sow(&Terrain::from(plan));
            }
        }
    }

    fn room_for(&self, plan: TerrainPlan) -> Option<std::ops::Range<usize>> {
        let first = self.list.last().map_or(self.creatures, |field| field.tiles.end);
        let end = first + ((2.0 * plan.half_size() / ground::TILE) as usize).pow(2);
        let fits = first < end && end - self.creatures <= MAX_TILES && self.list.len() < MAX_FIELDS;
        (fits && self.find(plan).is_none()).then_some(first..end)
    }

    pub(crate) fn find(&self, plan: TerrainPlan) -> Option<&Field> {
        self.list.iter().find(|field| field.plan == plan)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Field> {
        self.list.iter()
    }

    /// Appends the fully grown tiles that `gardens` lacks.
    pub(crate) fn add_tiles(&self, gardens: &mut Vec<Garden>) {
        let (_memory, present) = (MemoryTag::new("foliage/ground").enter(), gardens.len());
        gardens.reserve_exact(self.list.last().map_or(0, |field| field.tiles.end.saturating_sub(present)));
        for field in self.iter().filter(|field| field.tiles.start >= present) {
            gardens.extend(field.ground.gardens());
            field.ground.keep_out(gardens, &field.footprints);
        }
    }

    /// Keeps plants out of the `footprints` that each terrain has.
    pub(crate) fn keep_out(&mut self, gardens: &mut [Garden], footprints: impl Fn(TerrainPlan) -> Vec<Footprint>) {
        let _memory = MemoryTag::new("foliage/ground").enter();
        for field in &mut self.list {
            field.footprints = footprints(field.plan);
            field.ground.keep_out(gardens, &field.footprints);
        }
    }
}
