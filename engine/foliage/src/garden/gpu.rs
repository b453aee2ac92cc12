//! A garden as `hemiola-render`'s shaders see it. It is hidden from the docs, so that the layout can change.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::clearing::SLOTS;
use super::{Felling, Garden, NEVER, Revision};
use crate::growth::MAX_AGE_MS;
use crate::{MAX_KINDS, Time};

/// Records are written afresh every 2²⁸ ms (three days), so that every age in one fits an `i32`.
const EPOCH_BITS: u32 = 28;

fn epoch(now: Time) -> i128 {
    (now.0 >> EPOCH_BITS << EPOCH_BITS).into()
}

fn long_past(now: Time) -> i128 {
    epoch(now) - i128::from(MAX_AGE_MS)
}

/// The low 32 bits of a time, once it is brought as near to `now` as changes no size before the next epoch.
fn wrap(time: Time, now: Time) -> u32 {
    i128::from(time.0).clamp(long_past(now), epoch(now) + (1 << EPOCH_BITS)) as u32
}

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
    pub sprouts: [u32; SLOTS + 1],
}

impl Revision {
    /// Equal for revisions of one garden, as long as it is not given other records whole.
    pub fn garden(&self) -> u64 {
        self.origin
    }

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
        let wrap = |time: Time| wrap(time, now);
        let mut record = GardenRecord { sprouts: [long_past(now) as u32; _], ..GardenRecord::zeroed() };
        for (out, harvest) in record.harvests.iter_mut().zip(&self.harvests) {
            *out = HarvestRecord { index: harvest.index, time: wrap(harvest.time) };
        }
        for (out, clearing) in record.sprouts[1..].iter_mut().zip(&self.clearings) {
            *out = wrap(clearing.lifted.unwrap_or(NEVER));
        }
        record
    }

    /// Whether it has nothing to upload, because every plant is whole.
    pub fn is_untouched(&self) -> bool {
        self.mask().is_empty()
            && self.fellings.is_empty()
            && self.barred().is_empty()
            && self.harvests.iter().all(|harvest| harvest.index == 0)
    }

    /// Each singly felled plant, in order, and when it sprouts. They hold for as long as the record does.
    /// A plant that is [kept out](crate::Ground::keep_out) is listed as one that never sprouts.
    pub fn fellings(&self, now: Time) -> impl ExactSizeIterator<Item = [u32; 2]> {
        let is_free = |felling: &&Felling| self.barred().binary_search(&felling.plant).is_err();
        let felled = self.fellings.iter().filter(is_free);
        let count =
            self.barred().len() + if self.barred().is_empty() { self.fellings.len() } else { felled.clone().count() };
        let (mut felled, mut barred) = (felled.peekable(), self.barred().iter().peekable());
        (0..count).map(move |_| {
            match felled.next_if(|felling| barred.peek().is_none_or(|&&next| felling.plant < next)) {
                Some(felling) => [felling.plant, wrap(felling.sprouts, now)],
                None => [*barred.next().expect("they were counted"), wrap(NEVER, now)],
            }
        })
    }

    /// Which tile of its [`ground`](Self::ground) it is.
    pub fn tile_record(&self) -> Option<crate::TileRecord> {
        self.tile.as_ref().map(|tile| tile.record)
    }

    /// An entry for each plant, padded to an even length, or none while all are 0.
    /// The low 6 bits are a slot of [`GardenRecord::sprouts`].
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
