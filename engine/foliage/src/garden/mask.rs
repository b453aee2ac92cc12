//! Sixteen bits for each plant, with enough history to tell a renderer what to upload. They take no memory until one is set.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::PlantId;

pub(super) const SLOT_BITS: u32 = 6;
pub(super) const SLOT_MASK: u16 = (1 << SLOT_BITS) - 1;
/// Changes are tracked for this many plants together.
const BLOCK: usize = 256;

/// A moment in one garden's history. Revisions of two gardens, clones included, are never equal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Revision {
    /// Which garden; 0 is none, so that the default differs from every real revision.
    pub(super) origin: u64,
    pub(super) records: u64,
    pub(super) mask: u64,
    pub(super) epoch: u64,
}

impl Revision {
    /// Whether only harvests, builds, removals and fellings lie between `earlier` and this.
    pub(crate) fn continues(&self, earlier: Revision) -> bool {
        self.origin == earlier.origin
    }
}

#[derive(Debug)]
pub(super) struct Mask {
    plants: usize,
    /// How many entries are not 0.
    used: usize,
    /// Padded to a whole number of 32-bit words; empty until the first is set.
    entries: Vec<u16>,
    /// For each block, the value of `revision.mask` when it last changed.
    stamps: Vec<u64>,
    pub revision: Revision,
}

impl Clone for Mask {
    fn clone(&self) -> Self {
        let revision = Revision { origin: new_origin(), ..self.revision };
        Self { entries: self.entries.clone(), stamps: self.stamps.clone(), revision, ..*self }
    }
}

fn new_origin() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    // Relaxed has no partner: the values need only differ.
    NEXT.fetch_add(1, Ordering::Relaxed)
}

impl Mask {
    pub fn new(plants: usize) -> Self {
        Self {
            plants,
            used: 0,
            entries: Vec::new(),
            stamps: Vec::new(),
            revision: Revision { origin: new_origin(), ..Revision::default() },
        }
    }

    /// Empty while all are 0.
    pub fn entries(&self) -> &[u16] {
        if self.used == 0 { &[] } else { &self.entries }
    }

    fn entry(&self, plant: u32) -> u16 {
        self.entries.get(plant as usize).copied().unwrap_or(0)
    }

    pub fn slot(&self, plant: u32) -> usize {
        (self.entry(plant) & SLOT_MASK).into()
    }

    pub fn set_slot(&mut self, plant: u32, slot: usize) {
        self.write(plant as usize, self.entry(plant) & !SLOT_MASK | slot as u16);
    }

    pub fn held(&self, plant: PlantId) -> u16 {
        self.entry(plant.0) >> SLOT_BITS
    }

    pub fn set_held(&mut self, plant: PlantId, size: u16) -> u16 {
        let entry = self.entry(plant.0);
        if (plant.0 as usize) < self.plants {
            self.write(plant.0 as usize, entry & SLOT_MASK | size << SLOT_BITS);
        }
        entry >> SLOT_BITS
    }

    pub fn touch_records(&mut self) {
        self.revision.records += 1;
    }

    /// Starts a history that has nothing to do with the one so far.
    pub fn break_history(&mut self) {
        self.revision.origin = new_origin();
    }

    pub fn changes_since(&self, seen: Revision) -> impl Iterator<Item = Range<usize>> {
        let stranger = seen.origin != self.revision.origin;
        let stamps =
            if self.used > 0 && (stranger || seen.mask != self.revision.mask) { &self.stamps[..] } else { &[] };
        let changed = move |stamp: &u64| stranger || *stamp > seen.mask;
        let mut next = 0;
        stamps.chunk_by(move |a, b| changed(a) == changed(b)).filter_map(move |run| {
            let start = next;
            next = (start + run.len() * BLOCK).min(self.entries.len());
            changed(&run[0]).then_some(start..next)
        })
    }

    pub fn heap_bytes(&self) -> usize {
        size_of_val(&*self.entries) + size_of_val(&*self.stamps)
    }

    fn write(&mut self, plant: usize, entry: u16) {
        if self.entries.is_empty() {
            (self.entries, self.stamps) =
                (vec![0; self.plants.next_multiple_of(2)], vec![0; self.plants.div_ceil(BLOCK)]);
        }
        let old = std::mem::replace(&mut self.entries[plant], entry);
        self.used = self.used + usize::from(entry != 0) - usize::from(old != 0);
        self.revision.mask += 1;
        self.stamps[plant / BLOCK] = self.revision.mask;
    }
}
