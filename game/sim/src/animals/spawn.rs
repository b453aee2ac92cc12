//! Where the animals start.

use std::f32::consts::TAU;

use glam::vec2;

use super::behaviour::{Body, Group, Habitat};
use super::species::Species;
use crate::random::Random;

/// Spreads `count` animals in groups over a square of half-side `pasture`. Returns them by species and slot.
pub(super) fn populate(seed: u64, count: usize, pasture: f32, habitat: &Habitat) -> [Vec<Body>; 8] {
    let mut percent = 0;
    Species::ALL.map(|species| {
        let habits = species.habits();
        let before = count * percent / 100;
        percent += habits.share;
        let total = count * percent / 100 - before;
        let mut random = Random::new(seed, 100 + species as u64);
        let mut bodies = Vec::with_capacity(total);
        let mut place = [f64::from(random.unit()), f64::from(random.unit())];
        while bodies.len() < total {
            // Steps by the plastic number's powers cover a square evenly, so no view is left empty.
            place = [(place[0] + 0.754_877_666_246_692_7).fract(), (place[1] + 0.569_840_290_998_053_2).fract()];
            let home = (vec2(place[0] as f32, place[1] as f32) * 2.0 - 1.0) * (pasture - 0.5 * habits.range);
            let len = ((habits.group as f32 * random.between(0.6, 1.4)) as usize).min(total - bodies.len());
            let group = Group { home, phase: random.between(-TAU, TAU), first: bodies.len() as u32, len: len as u32 };
            for slot in group.first..group.first + group.len {
                bodies.push(Body::new(species, slot, group, Random::new(random.bits(), 0), habitat));
            }
        }
        bodies
    })
}
