//! Two ways to tick without a tick manager, as games commonly do. They are here to be compared with.

use std::time::Duration;

use hemiola_trace::zone;
use web_time::Instant;

use super::behaviour::{AnimalView, Body, Detail};
use super::habitat::Habitat;
use super::species::Species;
use super::{Animal, for_each_species};
use crate::TickSetStats;
use crate::budget::{Budget, COUNTED_TICK};

/// What one species last published.
pub(super) struct Board {
    pub views: Vec<AnimalView>,
    pub changed: Vec<u32>,
}

impl Board {
    fn new(bodies: &[Body]) -> Self {
        Self { views: bodies.iter().map(Body::view).collect(), changed: (0..bodies.len() as u32).collect() }
    }
}

trait Living {
    /// Ticks, and writes its view into `next`.
    fn tick(&mut self, habitat: &Habitat, boards: &[Board; 8], next: &mut [Vec<AnimalView>; 8], dt: f32);
    fn body(&self) -> (usize, Body);
}

impl<const S: usize> Living for Animal<S> {
    fn tick(&mut self, habitat: &Habitat, boards: &[Board; 8], next: &mut [Vec<AnimalView>; 8], dt: f32) {
        self.live(habitat, &boards[S].views, dt, Detail::Full);
        next[S][self.0.slot as usize] = self.0.view();
    }

    fn body(&self) -> (usize, Body) {
        (S, self.0)
    }
}

/// Every animal in a box of its own, ticked through a virtual call in every frame.
pub(super) struct Naive {
    animals: Vec<Box<dyn Living>>,
    pub boards: [Board; 8],
    next: [Vec<AnimalView>; 8],
}

impl Naive {
    pub(super) fn new(bodies: &[Vec<Body>; 8]) -> Self {
        // A level spawns one group after another, of whichever species comes next.
        let mut order: Vec<(usize, &Body)> =
            bodies.iter().enumerate().flat_map(|(species, all)| all.iter().map(move |body| (species, body))).collect();
        order.sort_by_key(|&(species, body)| (u64::from(body.leader()) << 24) / bodies[species].len() as u64);
        fn boxed<const S: usize>(body: Body) -> Box<dyn Living> {
            Box::new(Animal::<S>(body))
        }
        let makers: [fn(Body) -> Box<dyn Living>; 8] = for_each_species!(boxed);
        let boards = bodies.each_ref().map(|bodies| Board::new(bodies));
        let next = boards.each_ref().map(|board| board.views.clone());
        Self { animals: order.into_iter().map(|(species, body)| makers[species](*body)).collect(), boards, next }
    }

    pub(super) fn tick(&mut self, habitat: &Habitat, dt: Duration, stats: &mut [TickSetStats; 8]) {
        let _zone = zone!("boxed animals");
        let start = Instant::now();
        let seconds = dt.as_secs_f32();
        for animal in &mut self.animals {
            animal.tick(habitat, &self.boards, &mut self.next, seconds);
        }
        let spent = start.elapsed();
        for ((board, next), stats) in self.boards.iter_mut().zip(&mut self.next).zip(stats) {
            std::mem::swap(&mut board.views, next);
            // The species are mixed, so their time can only be shared out by their numbers.
            stats.spent = spent.mul_f64(board.views.len() as f64 / self.animals.len().max(1) as f64);
            (stats.budget, stats.ticked, stats.max_wait) = (None, board.views.len(), dt);
        }
    }

    pub(super) fn bodies(&self) -> [Vec<Body>; 8] {
        let mut bodies: [Vec<Body>; 8] = Default::default();
        for (species, body) in self.animals.iter().map(|animal| animal.body()) {
            bodies[species].push(body);
        }
        bodies
    }
}

/// The outermost band ticks once in this many frames.
const LONGEST_PERIOD: u8 = 128;
/// The least and the greatest radius of the innermost band, in metres.
const RADII: (f32, f32) = (0.5, 2000.0);
/// In a frame, the bands widen or narrow by at most this part. That is too slow to follow a horn.
const TUNING: f32 = 0.01;

/// Animals in an array for each species, at fixed rates by distance, staggered over the frames.
///
/// The innermost band ticks in every frame. Each further one reaches twice as far, and ticks half as often. So that the
/// comparison is fair, they are tuned as a designer would tune them: until a usual frame takes the whole budget.
pub(super) struct Bands {
    pub bodies: [Vec<Body>; 8],
    /// Each animal's period in frames, as of its last tick.
    pub periods: [Vec<u8>; 8],
    pub boards: [Board; 8],
    /// Of the innermost band, in metres.
    radius: f32,
    frame: u8,
}

impl Bands {
    pub(super) fn new(bodies: [Vec<Body>; 8], habitat: &Habitat, budget: &Budget) -> Self {
        let periods = |radius: f32| {
            bodies.each_ref().map(|bodies| bodies.iter().map(|body| period(radius, distance(body, habitat))).collect())
        };
        // The ticks of a frame grow about as the radius does.
        let radius = (0..3).fold(Detail::FULL_WITHIN, |radius, _| {
            let all = bodies.iter().flatten().map(|body| 1.0 / f32::from(period(radius, distance(body, habitat))));
            (radius * budget.total().div_duration_f32(COUNTED_TICK) / all.sum::<f32>().max(1.0)).clamp(RADII.0, RADII.1)
        });
        let (periods, boards) = (periods(radius), bodies.each_ref().map(|bodies| Board::new(bodies)));
        Self { boards, bodies, periods, radius, frame: 0 }
    }

    pub(super) fn tick(&mut self, habitat: &Habitat, budget: &Budget, stats: &mut [TickSetStats; 8]) {
        let _zone = zone!("banded animals");
        self.frame = self.frame.wrapping_add(1);
        fn tick<const S: usize>(bands: &mut Bands, habitat: &Habitat, stats: &mut TickSetStats) {
            bands.tick_species::<S>(habitat, stats);
        }
        let ticks: [fn(&mut Bands, &Habitat, &mut TickSetStats); 8] = for_each_species!(tick);
        for species in Species::ALL {
            ticks[species as usize](self, habitat, &mut stats[species as usize]);
        }
        let cost = |set: &TickSetStats| if budget.is_counted { COUNTED_TICK * set.ticked as u32 } else { set.spent };
        let spare = 1.0 - stats.iter().map(cost).sum::<Duration>().div_duration_f32(budget.total());
        self.radius = (self.radius * (1.0 + (0.05 * spare).clamp(-TUNING, TUNING))).clamp(RADII.0, RADII.1);
    }

    fn tick_species<const S: usize>(&mut self, habitat: &Habitat, stats: &mut TickSetStats) {
        let start = Instant::now();
        let (bodies, periods, board) = (&mut self.bodies[S], &mut self.periods[S], &mut self.boards[S]);
        // Sixteen neighbours share a turn, which is kinder to the cache than every sixteenth animal.
        let due = |slot: usize, period: u8| self.frame.wrapping_add((slot / 16) as u8) & (period - 1) == 0;
        board.changed.clear();
        board.changed.extend((0..periods.len()).filter(|&slot| due(slot, periods[slot])).map(|slot| slot as u32));
        let mut longest = 0.0f32;
        for slot in board.changed.iter().map(|&slot| slot as usize) {
            let body = &mut bodies[slot];
            let (waited, distance) = (habitat.seconds - body.view().time, distance(body, habitat));
            body.live(Animal::<S>::HABITS, habitat, &board.views, waited, Detail::at(distance));
            periods[slot] = period(self.radius, distance);
            longest = longest.max(waited);
        }
        for &slot in &board.changed {
            board.views[slot as usize] = bodies[slot as usize].view();
        }
        (stats.budget, stats.spent) = (None, start.elapsed());
        (stats.ticked, stats.max_wait) = (board.changed.len(), Duration::from_secs_f32(longest));
    }
}

fn distance(body: &Body, habitat: &Habitat) -> f32 {
    habitat.player.distance(body.view().position.into())
}

fn period(radius: f32, distance: f32) -> u8 {
    ((distance / radius) as u8).saturating_add(1).min(LONGEST_PERIOD).next_power_of_two()
}
