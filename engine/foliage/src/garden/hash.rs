//! The foliage hash: a function of every plant's size, whatever records led to it.
//!
//! A garden's hash is the sum of each plant's missing size times a pseudo-random weight. Fully grown plants add
//! nothing. A plant's weight is the difference of two neighbouring values of a mixing function, so the sum over a run
//! of plants that are gone telescopes. Only saplings and the plants in clearings are visited.

use super::Garden;
use crate::digest::{Digest, mix};
use crate::{FULL_SIZE, KindId, Time};

fn weight_of_run(start: u32, end: u32) -> u64 {
    mix(end.into()).wrapping_sub(mix(start.into()))
}

impl Garden {
    /// A hash of the size of every plant, in integers alone. Plants that only await their debris count as gone.
    pub fn hash(&self, now: Time) -> u64 {
        if self.is_untouched() {
            return mix(self.preset.plants().len() as u64);
        }
        let mut sum = 0_u64;
        let mut add = |missing: u16, weight: u64| sum = sum.wrapping_add(weight.wrapping_mul(missing.into()));
        for (kind, id) in self.preset.kinds().iter().zip((0..=u8::MAX).map(KindId)) {
            let weight = |number: u32| weight_of_run(kind.first + number, kind.first + number + 1);
            let sprouted = self.first_of_size(id, 1, now);
            add(FULL_SIZE, weight_of_run(kind.first, kind.first + sprouted));
            for number in sprouted..self.first_of_size(id, FULL_SIZE, now) {
                add(FULL_SIZE - self.size_by_harvest(id, number, now), weight(number));
            }
            for number in self.stunted_from(id, sprouted, now) {
                let by_clearing = self.size_by_clearing(id, kind.first + number, now);
                add(self.size_by_harvest(id, number, now).saturating_sub(by_clearing), weight(number));
            }
        }
        mix(sum.wrapping_add(self.preset.plants().len() as u64))
    }
}

/// One hash of the size of every plant on every host.
pub fn foliage_hash(gardens: &[Garden], now: Time) -> u64 {
    let mut digest = Digest::default();
    gardens.iter().for_each(|garden| digest.word(garden.hash(now)));
    digest.0
}
