//! The state of one host's plants: a few records, from which every size follows.

mod clearing;
mod gpu;
mod harvest;
mod hash;
mod mask;
mod records;

use std::sync::Arc;

pub(crate) use self::clearing::{Clearing, Region};
pub use self::clearing::{MAX_CLEARINGS, MAX_STRUCTURES, Structure, StructureId};
pub use self::gpu::{GardenRecord, HarvestRecord};
pub(crate) use self::harvest::Harvest;
pub use self::harvest::Share;
pub use self::hash::foliage_hash;
use self::mask::Mask;
pub use self::mask::Revision;
pub(crate) use self::records::{ClearingEntry, Records};
use crate::{FULL_SIZE, KindId, MAX_KINDS, PlantId, Preset, Time, Transform};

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
    const NONE: Self = Self([0; MAX_KINDS]);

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

/// The plants on one host. It starts fully grown, and needs no update: sizes are a function of the time.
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
    changed_at: Time,
    mask: Mask,
}

impl Garden {
    /// A fully grown garden.
    pub fn new(preset: Arc<Preset>) -> Self {
        Self {
            harvests: vec![Harvest::default(); preset.kinds().len()],
            clearings: Vec::new(),
            cleared: Vec::new(),
            next_clearing: 0,
            changed_at: Time(0),
            mask: Mask::new(preset.plants().len()),
            preset,
        }
    }

    /// Its layout.
    pub fn preset(&self) -> &Arc<Preset> {
        &self.preset
    }

    /// A plant's size, from 0 to [`FULL_SIZE`]. A plant that the preset lacks has size 0.
    pub fn size(&self, plant: PlantId, now: Time) -> u16 {
        let Some(found) = self.preset.plants().get(plant.0 as usize) else { return 0 };
        self.size_by_harvest(found.kind, found.number, now).min(self.size_by_clearing(found.kind, plant.0, now))
    }

    /// The size to draw a plant at: that which it had when it was removed, for as long as it awaits its debris.
    pub fn drawn_size(&self, plant: PlantId, now: Time) -> u16 {
        match self.mask.held(plant) {
            0 => self.size(plant, now),
            held => held,
        }
    }

    /// How many plants of a kind are fully grown and not covered. It costs by the plants in clearings, not by the kind.
    pub fn stock(&self, kind: KindId, now: Time) -> u32 {
        let Some(found) = self.preset.kinds().get(kind.0 as usize) else { return 0 };
        let first = self.first_of_size(kind, FULL_SIZE, now);
        found.count - first - self.stunted_from(kind, first, now).count() as u32
    }

    /// Heap bytes, without the shared preset.
    pub fn heap_bytes(&self) -> usize {
        size_of_val(&*self.harvests)
            + size_of_val(&*self.clearings)
            + size_of_val(&*self.cleared)
            + self.mask.heap_bytes()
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
            let (size, plant) = (self.size(id, now), &self.preset.plants()[id.0 as usize]);
            if size > 0 {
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
