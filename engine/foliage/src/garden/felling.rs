//! Plants that were felled one by one, or whose clearing gave up its slot. Each has an entry of its own, so there is no limit to them.

use std::cmp::Reverse;

use super::{Garden, Removed, Yield};
use crate::{FULL_SIZE, GardenError, PlantId, Preset, Time};

/// When an uprooted plant sprouts.
pub(crate) const NEVER: Time = Time(u64::MAX);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Felling {
    pub plant: u32,
    /// How many fellings and clearings the garden had seen before it, wrapping. A server finds the new ones by it.
    pub serial: u32,
    pub sprouts: Time,
}

impl Felling {
    fn size(&self, preset: &Preset, now: Time) -> u16 {
        let kind = preset.plants()[self.plant as usize].kind;
        preset.kinds()[kind.0 as usize].growth.size_at_age(now.age(self.sprouts))
    }

    /// Whether its plant is still below full size.
    pub fn matters(&self, preset: &Preset, now: Time) -> bool {
        self.size(preset, now) < FULL_SIZE
    }

    /// How long before `now` it sprouted; `None` if it never will.
    pub fn age(&self, now: Time) -> Option<i64> {
        (self.sprouts != NEVER).then(|| now.signed_age(self.sprouts))
    }
}

impl Garden {
    /// Harvests one plant, which starts to grow back at once. Any number of plants may be felled.
    pub fn fell_plant(&mut self, plant: PlantId, now: Time, removed: &mut Vec<Removed>) -> Result<Yield, GardenError> {
        self.check_plant(plant)?;
        let now = now.max(self.changed_at);
        Ok(if self.size(plant, now) == 0 { Yield::NONE } else { self.apply_felling(plant.0, now, now, removed) })
    }

    /// Harvests one plant for good: it never grows back, even if it is not standing now.
    pub fn uproot_plant(
        &mut self,
        plant: PlantId,
        now: Time,
        removed: &mut Vec<Removed>,
    ) -> Result<Yield, GardenError> {
        self.check_plant(plant)?;
        Ok(self.apply_felling(plant.0, NEVER, now.max(self.changed_at), removed))
    }

    fn check_plant(&self, plant: PlantId) -> Result<(), GardenError> {
        if (plant.0 as usize) < self.preset.plants().len() { Ok(()) } else { Err(GardenError::NoSuchPlant(plant)) }
    }

    /// The plant must be one of the preset's.
    pub(crate) fn apply_felling(&mut self, plant: u32, sprouts: Time, now: Time, removed: &mut Vec<Removed>) -> Yield {
        let taken = self.take(std::iter::once(plant), now, removed);
        self.begin_change(now);
        // Dropping what has grown back only when the list is full keeps the cost of a felling constant on average.
        if self.fellings.len() == self.fellings.capacity() {
            self.fellings.retain(|old| old.matters(&self.preset, now));
            self.fellings.reserve(self.fellings.len() / 2);
        }
        let felling = Felling { plant, serial: self.take_serial(), sprouts };
        match self.fellings.binary_search_by_key(&plant, |old| old.plant) {
            Ok(index) => {
                self.fellings[index] = Felling { sprouts: sprouts.max(self.fellings[index].sprouts), ..felling }
            }
            Err(index) => self.fellings.insert(index, felling),
        }
        taken
    }

    /// Adds fellings that are in the order of their plants, and forgets those that have grown back.
    pub(super) fn merge_fellings(&mut self, more: Vec<Felling>, now: Time) {
        self.fellings.retain(|old| old.matters(&self.preset, now));
        self.fellings.extend(more);
        self.fellings.sort_by_key(|felling| (felling.plant, Reverse(felling.sprouts)));
        self.fellings.dedup_by_key(|felling| felling.plant);
    }

    pub(super) fn take_serial(&mut self) -> u32 {
        let serial = self.next_felling;
        self.next_felling = serial.wrapping_add(1);
        serial
    }

    pub(super) fn size_by_felling(&self, plant: u32, now: Time) -> u16 {
        let found = self.fellings.binary_search_by_key(&plant, |felling| felling.plant);
        found.map_or(FULL_SIZE, |index| self.fellings[index].size(&self.preset, now))
    }

    pub(crate) fn next_felling(&self) -> u32 {
        self.next_felling
    }

    /// The fellings since [`next_felling`](Self::next_felling) was `serial`, in the order of their plants.
    pub(crate) fn fellings_since(&self, serial: u32) -> impl Iterator<Item = &Felling> {
        let count = self.next_felling.wrapping_sub(serial);
        let all = if count == 0 { &[] } else { &self.fellings[..] };
        all.iter().filter(move |felling| felling.serial.wrapping_sub(serial) < count)
    }
}
