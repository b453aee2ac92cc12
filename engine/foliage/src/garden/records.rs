//! A garden's records apart from its preset, as they are sent and saved.
//!
//! Times are *ages* before some stated moment, which makes them short. An age may be negative.

use serde::{Deserialize, Serialize};

use super::{Clearing, Garden, Harvest, Region};
use crate::{MAX_CLEARINGS, Preset, Time};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ClearingEntry {
    pub id: u32,
    pub tag: u32,
    pub region: Region,
    pub lifted_age: Option<i64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Records {
    /// The kind, index and age of each harvest.
    pub harvests: Vec<(u8, u32, i64)>,
    pub clearings: Vec<ClearingEntry>,
    pub next_clearing: u32,
}

impl Time {
    pub(crate) fn signed_age(self, event: Time) -> i64 {
        self.0.wrapping_sub(event.0) as i64
    }

    pub(crate) fn before(self, signed_age: i64) -> Time {
        Time(self.0.wrapping_sub(signed_age as u64))
    }
}

impl ClearingEntry {
    pub fn new(clearing: &Clearing, now: Time) -> Self {
        let Clearing { id, tag, region, lifted, .. } = *clearing;
        Self { id, tag, region, lifted_age: lifted.map(|lifted| now.signed_age(lifted)) }
    }

    pub fn fits(&self, preset: &Preset) -> bool {
        match self.region {
            Region::Plant(plant) => (plant as usize) < preset.plants().len() && self.lifted_age.is_some(),
            Region::Volume(_) => true,
        }
    }

    pub fn clearing(&self, preset: &Preset, now: Time) -> Clearing {
        Clearing::new(preset, self.id, self.tag, self.region, self.lifted_age.map(|age| now.before(age)))
    }
}

impl Records {
    pub fn harvest_fits(preset: &Preset, kind: u8, index: u32) -> bool {
        preset.kinds().get(kind as usize).is_some_and(|kind| index <= kind.count)
    }

    /// Whether a garden of this preset can take them.
    pub fn fit(&self, preset: &Preset) -> bool {
        self.harvests.iter().all(|&(kind, index, _)| Self::harvest_fits(preset, kind, index))
            && self.clearings.len() <= MAX_CLEARINGS
            && self.clearings.iter().all(|entry| entry.fits(preset))
    }
}

impl Garden {
    pub(crate) fn harvests(&self) -> &[Harvest] {
        &self.harvests
    }

    pub(crate) fn clearings(&self) -> &[Clearing] {
        &self.clearings
    }

    pub(crate) fn changed_at(&self) -> Time {
        self.changed_at
    }

    /// All that still matters at `now`.
    pub(crate) fn records(&self, now: Time) -> Records {
        let harvests = self.harvests.iter().zip(0..=u8::MAX).filter(|(harvest, _)| harvest.index > 0);
        let clearings = self.clearings.iter().filter(|clearing| clearing.matters(&self.preset, now));
        Records {
            harvests: harvests.map(|(harvest, kind)| (kind, harvest.index, now.signed_age(harvest.time))).collect(),
            clearings: clearings.map(|clearing| ClearingEntry::new(clearing, now)).collect(),
            next_clearing: self.next_clearing,
        }
    }

    /// Replaces the state with records that [fit](Records::fit), and removes no plant visibly: there is no debris.
    pub(crate) fn set_records(&mut self, records: &Records, now: Time) {
        self.harvests.fill(Harvest::default());
        for &(kind, index, age) in &records.harvests {
            self.harvests[kind as usize] = Harvest { index, time: now.before(age) };
        }
        self.clearings.clear();
        self.clearings.extend(records.clearings.iter().map(|entry| entry.clearing(&self.preset, now)));
        self.next_clearing = records.next_clearing;
        let lifts = self.clearings.iter().filter_map(|clearing| clearing.lifted);
        self.changed_at = self.harvests.iter().map(|harvest| harvest.time).chain(lifts).max().unwrap_or_default();
        self.mask.break_history();
        self.mark_from(0);
    }
}
