//! Where the animals start.

use std::f32::consts::TAU;
use std::ops::Range;

use glam::{Vec2, Vec3Swizzles, vec2};

use super::behaviour::{Body, Group};
use super::habitat::Habitat;
use super::species::{Habits, Species};
use crate::config::MAX_ANIMALS;
use crate::random::Random;
use crate::{Config, Scene};

/// Groups are stored in strips of the pasture this many metres wide.
const STRIP: f32 = 32.0;
/// One group in this many lives anywhere. The others keep to their species' belts.
const WANDERERS: usize = 4;

/// Which animals there are, and where.
pub(super) struct Population {
    seed: u64,
    pub count: usize,
    /// By species.
    pub percentages: [usize; 8],
    /// The middle of the square where they live, and half its side, in metres.
    middle: Vec2,
    pasture: f32,
}

impl Population {
    /// The scene's own animals, or else a stampede: around the player, as far as the ground reaches.
    pub(super) fn new(config: &Config, stampede: bool, habitat: &Habitat) -> Self {
        let scene = match config.scene {
            _ if stampede => Scene::Stampede,
            Scene::Stampede => Scene::Meadow,
            scene => scene,
        };
        let count = ((scene.population().0 as f64 * f64::from(config.scale)).round() as usize).min(MAX_ANIMALS);
        let (mut middle, mut pasture) = (Vec2::ZERO, scene.pasture());
        if stampede {
            let ground = habitat.terrain.walkable().max(Vec2::ONE);
            pasture = pasture.min(ground.min_element());
            middle = habitat.player.xz().clamp(pasture - ground, ground - pasture);
        }
        Self { seed: config.seed, count, percentages: scene.percentages(), middle, pasture }
    }
}

/// Spreads the animals in groups over their pasture. Returns them by species and slot.
pub(super) fn populate(population: &Population, habitat: &Habitat) -> [Vec<Body>; 8] {
    let &Population { seed, count, percentages, middle, pasture } = population;
    let mut percent = 0;
    Species::ALL.map(|species| {
        let before = percent;
        percent += percentages[species as usize];
        let (total, belt) =
            (count * percent / 100 - count * before / 100, before as f32 / 100.0..percent as f32 / 100.0);
        let mut random = Random::new(seed, 100 + species as u64);
        let mut bodies = Vec::with_capacity(total);
        for (home, len) in homes(species.habits(), total, pasture, belt, &mut random) {
            let home = middle + home;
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
///
/// Each half of the pasture has a belt for each species, as wide as its part of all animals. So the ground is evenly
/// filled, and a player who crosses it meets one species after another.
fn homes(habits: &Habits, mut animals: usize, pasture: f32, belt: Range<f32>, random: &mut Random) -> Vec<(Vec2, u32)> {
    let mut homes = Vec::new();
    let mut place = [f64::from(random.unit()), f64::from(random.unit())];
    while animals > 0 {
        // Steps by the plastic number's powers cover a square evenly, so no view is left empty.
        place = [(place[0] + 0.754_877_666_246_692_7).fract(), (place[1] + 0.569_840_290_998_053_2).fract()];
        let mut at = vec2(place[0] as f32, place[1] as f32) * 2.0;
        if homes.len() % WANDERERS != 0 {
            at.x = at.x.floor() + belt.start + at.x.fract() * (belt.end - belt.start);
        }
        let home = (at - 1.0) * (pasture - 0.5 * habits.range);
        let len = ((habits.group as f32 * random.between(0.6, 1.4)) as usize).min(animals);
        homes.push((home, len as u32));
        animals -= len;
    }
    let strip = |home: Vec2| (home.y / STRIP).floor();
    homes.sort_by(|(a, _), (b, _)| strip(*a).total_cmp(&strip(*b)).then(a.x.total_cmp(&b.x)));
    homes
}
