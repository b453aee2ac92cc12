//! Where the animals start.

use std::f32::consts::TAU;

use glam::{Vec2, vec2};

use super::behaviour::{Body, Group};
use super::habitat::Habitat;
use super::species::{Habits, Species};
use crate::Config;
use crate::random::Random;

/// Groups are stored in strips of the pasture this many metres wide.
const STRIP: f32 = 32.0;

/// Spreads the scene's animals in groups over its pasture. Returns them by species and slot.
pub(super) fn populate(config: &Config, habitat: &Habitat) -> [Vec<Body>; 8] {
    let (seed, count, pasture) = (config.seed, config.animals(), config.scene.pasture());
    let mut percent = 0;
    Species::ALL.map(|species| {
        let before = count * percent / 100;
        percent += config.scene.shares()[species as usize];
        let total = count * percent / 100 - before;
        let mut random = Random::new(seed, 100 + species as u64);
        let mut bodies = Vec::with_capacity(total);
        for (home, len) in homes(species.habits(), total, pasture, &mut random) {
            let group = Group { home, phase: random.between(-TAU, TAU), first: bodies.len() as u32, len };
            for slot in group.first..group.first + group.len {
                bodies.push(Body::new(species, slot, group, Random::new(random.bits(), 0), habitat));
            }
        }
        bodies
    })
}

/// Each group's home and size. Neighbours on the ground are neighbours in the list: they tick about equally often and
/// read the same terrain, so under every strategy they find each other's data in the cache.
fn homes(habits: &Habits, mut animals: usize, pasture: f32, random: &mut Random) -> Vec<(Vec2, u32)> {
    let mut homes = Vec::new();
    let mut place = [f64::from(random.unit()), f64::from(random.unit())];
    while animals > 0 {
        // Steps by the plastic number's powers cover a square evenly, so no view is left empty.
        place = [(place[0] + 0.754_877_666_246_692_7).fract(), (place[1] + 0.569_840_290_998_053_2).fract()];
        let home = (vec2(place[0] as f32, place[1] as f32) * 2.0 - 1.0) * (pasture - 0.5 * habits.range);
        let len = ((habits.group as f32 * random.between(0.6, 1.4)) as usize).min(animals);
        homes.push((home, len as u32));
        animals -= len;
    }
    let strip = |home: Vec2| (home.y / STRIP).floor();
    homes.sort_by(|(a, _), (b, _)| strip(*a).total_cmp(&strip(*b)).then(a.x.total_cmp(&b.x)));
    homes
}
