//! How stale the animals are, judged by what their ticks wrote, and the least staleness that the same time could buy.
//!
//! An animal of weight w whose tick costs c, and that ticks every T frames, is T/2 stale and takes c/T of each frame. The
//! weighted staleness is least at T = max(1, k√(c/w)), with the one k at which the times add up to what there is.

use glam::{Vec2, Vec3Swizzles};
use std::hint::black_box;

use web_time::Instant;

use super::behaviour::{Body, Detail};
use super::spawn::{Population, populate};
use super::{Animal, Animals, FALLOFF, Habitat, Species, escape, for_each_species, weight};
use crate::Game;
use crate::budget::COUNTED_TICK;

/// One frame in this many is sampled. A prime keeps out of step with the bands.
const FRAMES_A_SAMPLE: u64 = 7;
/// A sample reads about this many animals at most.
const SAMPLE: usize = 8192;
/// Weights fall into this many classes, four to an octave, from 4 down.
const CLASSES: usize = 96;

/// Sums over the sampled animals of one species and detail whose weights are nearly equal.
#[derive(Clone, Copy, Debug, Default)]
struct Class {
    animals: f64,
    weight: f64,
    root_of_weight: f64,
}

/// The animals' ages over some frames. An animal's *age* is the time since its last tick, and half a frame.
#[derive(Clone, Debug, Default)]
pub struct Staleness {
    frames: u64,
    /// In all those frames: the seconds that the budget had for the animals, those that they took, and what they did.
    allowed: f64,
    spent: f64,
    ticks: u64,
    searches: u64,
    samples: u64,
    /// Of age in frames, times weight.
    weighted_age: f64,
    near_animals: f64,
    near_seconds: f64,
    /// By species, detail and weight.
    classes: Vec<Class>,
}

impl Staleness {
    /// Animals within this many metres of the player are *near*.
    pub const NEAR: f32 = FALLOFF;

    /// Call it after each step.
    pub fn observe(&mut self, game: &Game) {
        let (stats, animals) = (game.stats(), game.fauna());
        let spent = stats.budget.users[0].spent;
        self.allowed += (stats.budget.total + spent).saturating_sub(stats.budget.spent()).as_secs_f64();
        self.spent += spent.as_secs_f64();
        self.ticks += stats.tick_sets.iter().map(|set| set.ticked as u64).sum::<u64>();
        self.searches += u64::from(stats.startled);
        if self.frames.is_multiple_of(FRAMES_A_SAMPLE) && !animals.dt.is_zero() {
            self.sample(game, animals);
        }
        self.frames += 1;
    }

    fn sample(&mut self, game: &Game, animals: &Animals) {
        let (dt, Habitat { seconds, player, .. }) = (animals.dt.as_secs_f32(), &animals.habitat);
        let stride = (Species::ALL.iter().map(|&species| game.animals(species).len()).sum::<usize>() / SAMPLE) | 1;
        let (first, count) = (self.samples as usize % stride, stride as f64);
        self.classes.resize(Species::ALL.len() * 2 * CLASSES, Class::default());
        self.samples += 1;
        for species in Species::ALL {
            for view in game.animals(species).iter().skip(first).step_by(stride) {
                let (distance, age) = (player.distance(view.position.into()), seconds - view.time + dt / 2.0);
                let weight = species.importance() * weight(distance);
                let rank = ((4.0_f32.to_bits().saturating_sub(weight.to_bits()) >> 21) as usize).min(CLASSES - 1);
                let class = &mut self.classes[(species as usize * 2 + Detail::at(distance) as usize) * CLASSES + rank];
                class.animals += count;
                class.weight += count * f64::from(weight);
                class.root_of_weight += count * f64::from(weight.sqrt());
                self.weighted_age += count * f64::from(weight * age / dt);
                if distance <= Self::NEAR {
                    (self.near_animals, self.near_seconds) =
                        (self.near_animals + 1.0, self.near_seconds + f64::from(age));
                }
            }
        }
    }

    /// The mean age of the [near](Self::NEAR) animals, in seconds, if there were any.
    pub fn near_seconds(&self) -> Option<f64> {
        (self.near_animals > 0.0).then(|| self.near_seconds / self.near_animals)
    }

    /// The mean age of all animals in frames, each weighed by its distance and its kind. It is at least a half.
    pub fn frames(&self) -> Option<f64> {
        (self.weight() > 0.0).then(|| self.weighted_age / self.weight())
    }

    /// [`frames`](Self::frames) over the least that the budget could buy, or the time that was taken if that is more.
    /// This times some ticks in a plain loop, which takes a few milliseconds.
    pub fn over_bound(&self, game: &Game) -> Option<f64> {
        let (frames, counted) = (self.frames()?, COUNTED_TICK.as_secs_f64());
        let (costs, time) = if game.config().deterministic {
            (
                [[counted; 2]; 8],
                (game.tick_budget().as_secs_f64() * self.frames as f64).max(counted * self.ticks as f64),
            )
        } else {
            // Whatever the strategy, the startled must search.
            let (costs, search) = game.fauna().plain_costs();
            (costs, self.allowed.max(self.spent) - search * self.searches as f64)
        };
        let time = time / self.frames as f64 * self.samples as f64;
        let classes = || self.classes.iter().enumerate().map(|(at, class)| (class, costs.as_flattened()[at / CLASSES]));
        let time_at = |k: f64| -> f64 {
            classes().map(|(class, cost)| (class.animals * cost).min(class.root_of_weight * cost.sqrt() / k)).sum()
        };
        let (_, k) = (0..50).fold((1e-6_f64, 1e12), |(low, high), _| {
            let k = (low * high).sqrt();
            if time_at(k) > time { (k, high) } else { (low, k) }
        });
        let intervals: f64 =
            classes().map(|(class, cost)| class.weight.max(k * class.root_of_weight * cost.sqrt())).sum();
        (time > 0.0).then(|| frames / (intervals / (2.0 * self.weight())))
    }

    fn weight(&self) -> f64 {
        self.classes.iter().map(|class| class.weight).sum()
    }
}

impl Animals {
    /// The seconds that a tick takes in a plain loop, by species and detail; and those of a search for a way out.
    fn plain_costs(&self) -> ([[f64; 2]; 8], f64) {
        fn costs<const S: usize>(bodies: &[Body], habitat: &Habitat) -> [f64; 2] {
            let kin: Vec<_> = bodies.iter().map(Body::view).collect();
            [Detail::Full, Detail::Coarse].map(|detail| {
                let mut animals: Vec<_> = bodies.iter().map(|&body| Animal::<S>(body)).collect();
                let all = || black_box(&mut animals).iter_mut().for_each(|it| it.live(habitat, &kin, 0.016, detail));
                median_seconds(all) / bodies.len() as f64
            })
        }
        let mut population = Population::new(&self.config, self.stampede, &self.habitat);
        (population.count, population.percentages) = (4_000, [13, 12, 13, 12, 13, 12, 13, 12]);
        let (habitat, bodies) = (&self.habitat, populate(&population, &self.habitat));
        type Timer = fn(&[Body], &Habitat) -> [f64; 2];
        let timers: [Timer; 8] = for_each_species!(costs);
        let places: Vec<Vec2> =
            bodies[0].iter().step_by(32).map(|body| body.view().position_at(self.seconds()).xz()).collect();
        let search = |&at: &Vec2| _ = black_box(escape::way_out(habitat, at, habitat.player.xz()));
        let search = median_seconds(|| places.iter().for_each(search)) / places.len() as f64;
        (std::array::from_fn(|species| timers[species](&bodies[species], habitat)), search)
    }
}

fn median_seconds(mut work: impl FnMut()) -> f64 {
    let mut times = [0; 5].map(|_| {
        let start = Instant::now();
        work();
        start.elapsed()
    });
    times.sort_unstable();
    times[2].as_secs_f64()
}
