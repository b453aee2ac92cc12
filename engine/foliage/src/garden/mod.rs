//! The state of one host's plants: a few records, from which every size follows.

mod clearing;
mod felling;
mod gpu;
mod harvest;
mod hash;
mod mask;
mod records;

use std::sync::Arc;

pub(crate) use self::clearing::Clearing;
pub use self::clearing::{MAX_STRUCTURES, Structure, StructureId};
pub(crate) use self::felling::{Felling, NEVER};
pub use self::gpu::{GardenRecord, HarvestRecord};
pub(crate) use self::harvest::Harvest;
pub use self::harvest::Share;
pub use self::hash::foliage_hash;
use self::mask::Mask;
pub use self::mask::Revision;
pub(crate) use self::records::{ClearingEntry, Records};
use crate::ground::{Bar, Tile};
use crate::save::Save;
use crate::{Bounds, FULL_SIZE, Ground, KindId, MAX_KINDS, Plant, PlantId, Preset, Time, Transform};

/// A garden's index in the slice that a game keeps them in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct HostId(pub u32);

/// A plant that a change took away. Saplings count too, though they yield nothing.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Removed {
    /// Which plant of the preset.
    pub plant: PlantId,
    /// Its kind.
    pub kind: KindId,
    /// Its number within that kind.
    pub number: u32,
    /// Its size just before, from 1 to [`FULL_SIZE`].
    pub size: u16,
    /// At full size, in the host's rest space.
    pub transform: Transform,
}

/// How many fully grown plants of each kind a change took.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Yield([u32; MAX_KINDS]);

impl Yield {
    pub(crate) const NONE: Self = Self([0; MAX_KINDS]);

    pub(crate) fn add(&mut self, other: Self) {
        self.0.iter_mut().zip(other.0).for_each(|(amount, more)| *amount += more);
    }

    /// The amount of one kind.
    pub fn of(&self, kind: KindId) -> u32 {
        self.0.get(kind.0 as usize).copied().unwrap_or(0)
    }

    /// The amount of all kinds together.
    pub fn total(&self) -> u32 {
        self.0.iter().sum()
    }

    /// Each kind that yielded anything, with its amount.
    pub fn iter(&self) -> impl Iterator<Item = (KindId, u32)> {
        (0..MAX_KINDS as u8).map(KindId).zip(self.0).filter(|&(_, amount)| amount > 0)
    }
}

/// The plants on one host, or on one tile of a [`Ground`]. It starts fully grown, and needs no update: sizes are
/// a function of the time.
///
/// A change appends the plants that it takes to a list that the caller owns and reuses; hand that list to a
/// [`DebrisQueue`](crate::DebrisQueue), or clear it. A change dated before an earlier one happens at that one's time.
#[derive(Clone, Debug)]
pub struct Garden {
    preset: Arc<Preset>,
    /// One for each kind.
    harvests: Vec<Harvest>,
    /// A plant's mask names a clearing by its place here, plus one.
    clearings: Vec<Clearing>,
    /// The plants that lie in any clearing, in ascending order.
    cleared: Vec<u32>,
    next_clearing: u32,
    /// In the order of their plants.
    fellings: Vec<Felling>,
    next_felling: u32,
    tile: Option<Tile>,
    changed_at: Time,
    mask: Mask,
    /// What the last restore found no place for. All the gardens that it was given share this.
    pub(crate) unplaced: Option<Arc<Save>>,
}

impl Garden {
    /// A fully grown garden.
    pub fn new(preset: Arc<Preset>) -> Self {
        Self {
            harvests: vec![Harvest::default(); preset.kinds().len()],
            clearings: Vec::new(),
            cleared: Vec::new(),
            next_clearing: 0,
            fellings: Vec::new(),
            next_felling: 0,
            tile: None,
            changed_at: Time(0),
            mask: Mask::new(preset.plants().len()),
            unplaced: None,
            preset,
        }
    }

    pub(crate) fn on_tile(tile: Tile) -> Self {
        let preset = tile.preset().clone();
        Self { tile: Some(tile), ..Self::new(preset) }
    }

    /// Gives a tile the layout of another [shift](Tile::shift), fully grown, unless it has that one.
    pub(crate) fn lay_out(&mut self, shift: [u16; 2]) {
        if let Some(tile) = self.tile.as_ref().filter(|tile| tile.shift != shift) {
            *self = Self::on_tile(tile.shifted(shift));
        }
    }

    /// Its preset, and on a tile the others that a saved game may give it.
    pub(crate) fn possible_presets(&self) -> &[Arc<Preset>] {
        self.ground().map_or(std::slice::from_ref(&self.preset), |ground| ground.presets())
    }

    /// A plant's root in millimetres, whether or not it grows. On a tile, its y is 0.
    pub(crate) fn spot(&self, plant: u32) -> [i32; 3] {
        match &self.tile {
            None => self.preset.roots()[plant as usize],
            Some(tile) => {
                let [x, z] = tile.exact_spot(&self.preset.plants()[plant as usize]);
                [x, 0, z]
            }
        }
    }

    /// The ground that it is a tile of, if it is one. Its rest space is then the world.
    pub fn ground(&self) -> Option<&Arc<Ground>> {
        self.tile.as_ref().map(|tile| &tile.ground)
    }

    /// A plant as it stands in this garden: as in the preset, or on a tile, moved to its place on the ground.
    /// `None` if the preset lacks it or it does not grow here.
    pub fn plant(&self, id: PlantId) -> Option<Plant> {
        let plant = *self.preset.plants().get(id.0 as usize)?;
        match &self.tile {
            None => Some(plant),
            Some(tile) => tile.grows(&self.preset, id.0).then(|| tile.place(&self.preset, id.0)),
        }
    }

    /// Its layout.
    pub fn preset(&self) -> &Arc<Preset> {
        &self.preset
    }

    /// A plant's size, from 0 to [`FULL_SIZE`]. A plant that the preset lacks, or the ground thins out, has size 0.
    pub fn size(&self, plant: PlantId, now: Time) -> u16 {
        let Some(found) = self.preset.plants().get(plant.0 as usize) else { return 0 };
        if self.tile.as_ref().is_some_and(|tile| !tile.grows(&self.preset, plant.0)) {
            return 0;
        }
        self.size_by_harvest(found.kind, found.number, now).min(self.size_by_clearing(found.kind, plant.0, now))
    }

    /// The size to draw a plant at: that which it had when it was removed, for as long as it awaits its debris.
    pub fn drawn_size(&self, plant: PlantId, now: Time) -> u16 {
        match self.mask.held(plant) {
            0 => self.size(plant, now),
            held => held,
        }
    }

    /// How many plants of a kind are fully grown and not covered. On a host it costs by the plants that are cleared or
    /// felled; on a tile of ground it visits the kind.
    pub fn stock(&self, kind: KindId, now: Time) -> u32 {
        let Some(found) = self.preset.kinds().get(kind.0 as usize) else { return 0 };
        let first = self.first_of_size(kind, FULL_SIZE, now);
        found.count - first - self.unripe_from(kind, first, now).count() as u32
    }

    /// Heap bytes, without the shared preset.
    pub fn heap_bytes(&self) -> usize {
        size_of_val(&*self.harvests)
            + size_of_val(&*self.clearings)
            + size_of_val(&*self.cleared)
            + size_of_val(&*self.fellings)
            + size_of_val(self.barred())
            + self.mask.heap_bytes()
    }

    pub(crate) fn tile(&self) -> Option<&Tile> {
        self.tile.as_ref()
    }

    /// Says where on a tile plants have no room to grow.
    pub(crate) fn bar(&mut self, bars: Box<[Bar]>) {
        if let Some(tile) = self.tile.as_mut().filter(|tile| tile.bars != bars) {
            (tile.barred, tile.bars) = (tile.plants_under(&bars), bars);
            self.mask.touch_records();
        }
    }

    fn barred(&self) -> &[u32] {
        self.tile.as_ref().map_or(&[], |tile| &tile.barred)
    }

    /// A box in rest space that holds its roots, seen from above.
    pub(crate) fn plan(&self) -> Bounds {
        self.tile.as_ref().map_or(self.preset.bounds(), Tile::plan)
    }

    /// A hash of all that decides which plants can stand in it, beside its records.
    pub(crate) fn fingerprint(&self) -> u64 {
        self.tile.as_ref().map_or(self.preset.fingerprint(), Tile::fingerprint)
    }

    /// Keeps a plant drawn at `size`, or lets it go with 0. Returns the size that it was held at.
    pub(crate) fn hold(&mut self, plant: PlantId, size: u16) -> u16 {
        self.mask.set_held(plant, size)
    }

    pub(crate) fn is_held(&self, plant: PlantId) -> bool {
        self.mask.held(plant) != 0
    }

    /// Dates a change, and marks the records as changed.
    fn begin_change(&mut self, now: Time) {
        self.changed_at = self.changed_at.max(now);
        self.mask.touch_records();
    }

    /// Lists those of `plants` that stand, before a change takes them.
    fn take(&self, plants: impl Iterator<Item = u32>, now: Time, removed: &mut Vec<Removed>) -> Yield {
        let mut taken = Yield::NONE;
        for id in plants.map(PlantId) {
            let size = self.size(id, now);
            if size > 0
                && let Some(plant) = self.plant(id)
            {
                removed.push(Removed {
                    plant: id,
                    kind: plant.kind,
                    number: plant.number,
                    size,
                    transform: plant.transform,
                });
                taken.0[plant.kind.0 as usize] += u32::from(size == FULL_SIZE);
            }
        }
        taken
    }
}
