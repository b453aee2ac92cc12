//! A garden's records apart from its preset, as they are sent and saved.
//!
//! Times are *ages* before some stated moment, which makes them short. An age may be negative.

use serde::{Deserialize, Serialize};

use super::{Clearing, Felling, Garden, Harvest, NEVER};
use crate::{MAX_CLEARINGS, Preset, Time, Volume};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ClearingEntry {
    pub id: u32,
    pub tag: u32,
    pub volume: Volume,
    pub lifted_age: Option<i64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Records {
    /// The kind, index and age of each harvest.
    pub harvests: Vec<(u8, u32, i64)>,
    pub clearings: Vec<ClearingEntry>,
    pub next_clearing: u32,
    /// For each felling, how many plants lie between it and the one before, and its age unless it is for good.
    pub fellings: Vec<(u32, Option<i64>)>,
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
        let Clearing { id, tag, volume, lifted, .. } = *clearing;
        Self { id, tag, volume, lifted_age: lifted.map(|lifted| now.signed_age(lifted)) }
    }

    pub fn clearing(&self, preset: &Preset, now: Time) -> Clearing {
        Clearing::new(preset, self.id, self.tag, self.volume, self.lifted_age.map(|age| now.before(age)))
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
            && self.fellings.iter().map(|&(gap, _)| u64::from(gap) + 1).sum::<u64>() <= preset.plants().len() as u64
    }

    /// `None` for those of a garden that nothing has touched, which are then one byte.
    pub fn unless_empty(self) -> Option<Self> {
        (self != Self::default()).then_some(self)
    }

    /// From plants in ascending order, each with its age.
    pub fn pack_fellings(fellings: impl Iterator<Item = (u32, Option<i64>)>) -> Vec<(u32, Option<i64>)> {
        let mut next = 0;
        fellings.map(|(plant, age)| (plant - std::mem::replace(&mut next, plant.saturating_add(1)), age)).collect()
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
        let fellings = self.fellings.iter().filter(|felling| felling.matters(&self.preset, now));
        Records {
            fellings: Records::pack_fellings(fellings.map(|felling| (felling.plant, felling.age(now)))),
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
        let mut next = 0;
        self.fellings.clear();
        self.fellings.extend(records.fellings.iter().zip(0..).map(|(&(gap, age), serial)| {
            next += gap + 1;
            Felling { plant: next - 1, serial, sprouts: age.map_or(NEVER, |age| now.before(age)) }
        }));
        self.next_felling = self.fellings.len() as u32;
        let felled = self.fellings.iter().map(|felling| felling.sprouts).filter(|&time| time != NEVER);
        let lifts = self.clearings.iter().filter_map(|clearing| clearing.lifted).chain(felled);
        self.changed_at = self.harvests.iter().map(|harvest| harvest.time).chain(lifts).max().unwrap_or_default();
        self.mask.break_history();
        self.mark_from(0);
    }
}
