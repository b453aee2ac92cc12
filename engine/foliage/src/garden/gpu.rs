//! A garden as `hemiola-render`'s shaders see it. It is hidden from the docs, so that the layout can change.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::mask::{SLOT_BITS, SLOT_MASK};
use super::{Garden, Revision};
use crate::growth::MAX_AGE_MS;
use crate::{Growth, KindId, MAX_CLEARINGS, MAX_KINDS, Time};

/// Records are written afresh every 2²⁸ ms (three days), so that every age in one fits an `i32`.
const EPOCH_BITS: u32 = 28;

/// One kind's last harvest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct HarvestRecord {
    /// Every plant with a lower number was taken.
    pub index: u32,
    /// When, as by [`Time::wrapped`].
    pub time: u32,
}

/// All that a shader needs of a garden beside its [mask](Garden::mask): 768 bytes, whatever the number of plants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct GardenRecord {
    /// By kind.
    pub harvests: [HarvestRecord; MAX_KINDS],
    /// When the plants of each clearing sprout, by the slot in their mask. That of a structure is always in the
    /// future. Slot 0 means no clearing, and is always long past.
    pub sprouts: [u32; MAX_CLEARINGS + 1],
}

impl GardenRecord {
    /// The size to draw a plant at, in the 32-bit steps that a shader takes. It equals [`Garden::drawn_size`].
    pub fn drawn_size(&self, growth: &Growth, kind: KindId, number: u32, mask: u16, now: u32) -> u16 {
        let age = |time: u32| (now.wrapping_sub(time) as i32).max(0) as u32;
        let held = mask >> SLOT_BITS;
        if held != 0 {
            return held;
        }
        let harvest = self.harvests[kind.0 as usize];
        let by_clearing = growth.size_at_age(age(self.sprouts[(mask & SLOT_MASK) as usize]));
        growth.size_after_harvest(number, harvest.index, age(harvest.time)).min(by_clearing)
    }
}

impl Revision {
    /// Whether the [`GardenRecord`] may have changed since `seen`.
    pub fn record_differs(&self, seen: Revision) -> bool {
        (self.origin, self.records, self.epoch) != (seen.origin, seen.records, seen.epoch)
    }
}

#[doc(hidden)]
impl Garden {
    /// While this stays equal, there is nothing to upload.
    pub fn revision(&self, now: Time) -> Revision {
        Revision { epoch: now.0 >> EPOCH_BITS, ..self.mask.revision }
    }

    /// The record to upload. It holds until the [revision](Self::revision) changes.
    pub fn record(&self, now: Time) -> GardenRecord {
        let epoch = i128::from(now.0 >> EPOCH_BITS << EPOCH_BITS);
        let (long_past, future) = (epoch - i128::from(MAX_AGE_MS), epoch + (1 << EPOCH_BITS));
        let wrap = |time: Time| i128::from(time.0).clamp(long_past, future) as u32;
        let mut record = GardenRecord { sprouts: [long_past as u32; _], ..GardenRecord::zeroed() };
        for (out, harvest) in record.harvests.iter_mut().zip(&self.harvests) {
            *out = HarvestRecord { index: harvest.index, time: wrap(harvest.time) };
        }
        for (out, clearing) in record.sprouts[1..].iter_mut().zip(&self.clearings) {
            *out = clearing.lifted.map_or(future as u32, wrap);
        }
        record
    }

    /// An entry for each plant, padded to an even length. The low 6 bits are a slot of [`GardenRecord::sprouts`].
    /// The high 10 are the size of a plant that awaits its debris, or 0.
    pub fn mask(&self) -> &[u16] {
        self.mask.entries()
    }

    /// The ranges of the mask that changed since `seen`: all of it, if that is not a revision of this garden.
    /// Each starts and ends at an even index.
    pub fn mask_changes(&self, seen: Revision) -> impl Iterator<Item = Range<usize>> {
        self.mask.changes_since(seen)
    }
}
