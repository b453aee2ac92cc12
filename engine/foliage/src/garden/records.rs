//! A garden's records apart from its preset, as they are sent.
//!
//! Times are *ages* before some stated moment, which makes them short. An age may be negative.

use serde::{Deserialize, Serialize};

use super::{Clearing, Felling, Garden, Harvest, NEVER};
use crate::{MAX_STRUCTURES, Preset, Time, Volume};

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
    /// A tile's [shift](crate::ground::Tile::shift).
    pub shift: [u16; 2],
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

    /// Whether the garden can take them.
    pub fn fit(&self, garden: &Garden) -> bool {
        let tile = garden.tile().filter(|tile| tile.shift != self.shift).map(|tile| tile.shifted(self.shift));
        let preset = tile.as_ref().map_or(garden.preset(), |tile| tile.preset());
        self.harvests.iter().all(|&(kind, index, _)| Self::harvest_fits(preset, kind, index))
            && self.clearings.iter().filter(|entry| entry.lifted_age.is_none()).count() <= MAX_STRUCTURES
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

    pub(crate) fn next_clearing(&self) -> u32 {
        self.next_clearing
    }

    /// Those whose plants have not grown back.
    pub(crate) fn live_fellings(&self, now: Time) -> impl Iterator<Item = &Felling> {
        self.fellings.iter().filter(move |felling| felling.matters(&self.preset, now))
    }

    pub(crate) fn changed_at(&self) -> Time {
        self.changed_at
    }

    /// All that still matters at `now`.
    pub(crate) fn records(&self, now: Time) -> Records {
        let harvests = self.harvests.iter().zip(0..=u8::MAX).filter(|(harvest, _)| harvest.index > 0);
        let clearings = self.clearings.iter().filter(|clearing| clearing.matters(&self.preset, now));
        let fellings = self.live_fellings(now);
        Records {
            fellings: Records::pack_fellings(fellings.map(|felling| (felling.plant, felling.age(now)))),
            harvests: harvests.map(|(harvest, kind)| (kind, harvest.index, now.signed_age(harvest.time))).collect(),
            clearings: clearings.map(|clearing| ClearingEntry::new(clearing, now)).collect(),
            next_clearing: self.next_clearing,
            shift: self.tile().map_or([0; 2], |tile| tile.shift),
        }
    }

    /// Replaces the state with records that [fit](Records::fit), and removes no plant visibly: there is no debris.
    pub(crate) fn set_records(&mut self, records: &Records, now: Time) {
        self.lay_out(records.shift);
        self.harvests.fill(Harvest::default());
        for &(kind, index, age) in &records.harvests {
            self.harvests[kind as usize] = Harvest { index, time: now.before(age) };
        }
        self.next_clearing = records.next_clearing;
        let mut next = 0;
        self.fellings.clear();
        self.fellings.extend(records.fellings.iter().zip(0..).map(|(&(gap, age), serial)| {
            next += gap + 1;
            Felling { plant: next - 1, serial, sprouts: age.map_or(NEVER, |age| now.before(age)) }
        }));
        self.next_felling = self.fellings.len() as u32;
        self.clearings.clear();
        self.mark_from(0);
        for entry in &records.clearings {
            self.push_clearing(entry.clearing(&self.preset, now), now);
        }
        let felled = self.fellings.iter().map(|felling| felling.sprouts).filter(|&time| time <= now);
        let lifts = self.clearings.iter().filter_map(|clearing| clearing.lifted).chain(felled);
        self.changed_at = self.harvests.iter().map(|harvest| harvest.time).chain(lifts).max().unwrap_or_default();
        self.mask.break_history();
    }
}
