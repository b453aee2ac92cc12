//! The small animals, and the strategies that decide which of them tick.

mod angles;
mod baseline;
mod behaviour;
mod managed;
mod spawn;
mod species;

use std::sync::Arc;
use std::time::Duration;

use glam::Vec3;
use hemiola_jobs::Jobs;
use hemiola_trace::MemoryTag;

use self::baseline::{Bands, Naive};
pub use self::behaviour::AnimalView;
use self::behaviour::{Body, Habitat};
use self::managed::Managed;
use self::species::Habits;
pub use self::species::Species;
use crate::random::fold;
use crate::{Config, Strategy, Terrain, TickSetStats};

/// Animals this near the player tick in every frame: 30 m, and a margin for a frame's movement.
const ALWAYS_WITHIN: f32 = 33.0;

/// The share of a frame that the animals may take.
const FRAME_SHARE: f64 = 0.24;

/// Instantiates a generic function once for each species, as an array in the order of [`Species::ALL`].
macro_rules! for_each_species {
    ($function:ident) => {
        [
            $function::<0>,
            $function::<1>,
            $function::<2>,
            $function::<3>,
            $function::<4>,
            $function::<5>,
            $function::<6>,
            $function::<7>,
        ]
    };
}
use for_each_species;

/// An animal of `Species::ALL[S]`. Each species is a type of its own, with a tick compiled for its habits.
struct Animal<const S: usize>(Body);

impl<const S: usize> Animal<S> {
    const HABITS: &Habits = Species::ALL[S].habits();

    /// The tick that every strategy calls.
    #[inline]
    fn live(&mut self, habitat: &Habitat, kin: &[AnimalView], dt: f32) {
        self.0.live(Self::HABITS, habitat, kin, dt);
    }
}

/// Names one animal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AnimalId {
    /// Its species.
    pub species: Species,
    /// An index into [`Game::animals`](crate::Game::animals).
    pub slot: u32,
}

/// Where the animals are stored, which the strategy decides.
enum Housing {
    Naive(Box<Naive>),
    Bands(Box<Bands>),
    Managed(Box<Managed>),
}

/// How the animals are to be ticked.
#[derive(Clone, Copy)]
struct Schedule {
    strategy: Strategy,
    budget: Duration,
    deterministic: bool,
}

pub(crate) struct Animals {
    housing: Housing,
    schedule: Schedule,
    habitat: Habitat,
    played: Duration,
    dt: Duration,
    stats: [TickSetStats; 8],
    jobs: Jobs,
}

impl Animals {
    pub(crate) fn new(config: &Config, jobs: &Jobs, terrain: Arc<Terrain>, player: Vec3) -> Self {
        let _memory = MemoryTag::new("game/animals").enter();
        let habitat = Habitat { terrain, seconds: 0.0, player };
        let bodies = spawn::populate(config.seed, config.animals(), config.scene.pasture(), &habitat);
        let stats = Species::ALL.map(|species| TickSetStats {
            name: species.name(),
            objects: bodies[species as usize].len(),
            ..TickSetStats::default()
        });
        let budget = Duration::from_secs_f64(FRAME_SHARE / f64::from(config.target_fps));
        let schedule = Schedule { strategy: config.strategy, budget, deterministic: config.deterministic };
        let housing = Housing::new(bodies, schedule, &habitat, jobs);
        Self { housing, schedule, habitat, played: Duration::ZERO, dt: Duration::ZERO, stats, jobs: jobs.clone() }
    }

    /// Advances the clock, and starts ranking the animals by their distance from `player`.
    pub(crate) fn begin_frame(&mut self, dt: Duration, player: Vec3) {
        (self.dt, self.played) = (dt, self.played + dt);
        self.habitat.seconds = self.played.as_secs_f32();
        if let Housing::Managed(managed) = &mut self.housing {
            managed.begin_frame(dt, player);
        }
    }

    pub(crate) fn tick(&mut self, player: Vec3) {
        self.habitat.player = player;
        match &mut self.housing {
            Housing::Naive(naive) => naive.tick(&self.habitat, self.dt, &mut self.stats),
            Housing::Bands(bands) => bands.tick(&self.habitat, &mut self.stats),
            Housing::Managed(managed) => managed.tick(&mut self.habitat, &mut self.stats),
        }
    }

    pub(crate) fn seconds(&self) -> f32 {
        self.habitat.seconds
    }

    pub(crate) fn stats(&self) -> [TickSetStats; 8] {
        self.stats
    }

    pub(crate) fn views(&self, species: Species) -> &[AnimalView] {
        match &self.housing {
            Housing::Naive(naive) => &naive.boards[species as usize].views,
            Housing::Bands(bands) => &bands.boards[species as usize].views,
            Housing::Managed(managed) => managed.board(species).0,
        }
    }

    pub(crate) fn changed(&self, species: Species) -> &[u32] {
        match &self.housing {
            Housing::Naive(naive) => &naive.boards[species as usize].changed,
            Housing::Bands(bands) => &bands.boards[species as usize].changed,
            Housing::Managed(managed) => managed.board(species).1,
        }
    }

    pub(crate) fn hash(&self) -> u64 {
        self.bodies().iter().flatten().fold(0, |hash, body| fold(hash, body.hash()))
    }

    pub(crate) fn strategy(&self) -> Strategy {
        self.schedule.strategy
    }

    pub(crate) fn budget(&self) -> Duration {
        self.schedule.budget
    }

    pub(crate) fn set_budget(&mut self, budget: Duration) {
        self.schedule.budget = budget;
        if let Housing::Managed(managed) = &mut self.housing {
            managed.reschedule(self.schedule);
        }
    }

    pub(crate) fn set_strategy(&mut self, strategy: Strategy) {
        if std::mem::replace(&mut self.schedule.strategy, strategy) == strategy {
            return;
        }
        match (&mut self.housing, strategy) {
            (_, Strategy::Naive | Strategy::Bands) | (Housing::Naive(_) | Housing::Bands(_), _) => self.rehouse(),
            (Housing::Managed(managed), _) => managed.reschedule(self.schedule),
        }
    }

    /// The new housing knows nothing of who was waiting, so those that were get their time first.
    fn rehouse(&mut self) {
        let _memory = MemoryTag::new("game/animals").enter();
        let mut bodies = self.bodies();
        for (species, bodies) in Species::ALL.into_iter().zip(&mut bodies) {
            for body in bodies.iter_mut().filter(|body| body.view().time < self.habitat.seconds) {
                body.live(
                    species.habits(),
                    &self.habitat,
                    self.views(species),
                    self.habitat.seconds - body.view().time,
                );
            }
        }
        self.housing = Housing::new(bodies, self.schedule, &self.habitat, &self.jobs);
    }

    /// A copy of every animal, by species and slot.
    fn bodies(&self) -> [Vec<Body>; 8] {
        let mut bodies = match &self.housing {
            Housing::Naive(naive) => naive.bodies(),
            Housing::Bands(bands) => bands.bodies.clone(),
            Housing::Managed(managed) => managed.bodies(),
        };
        bodies.iter_mut().for_each(|bodies| bodies.sort_unstable_by_key(|body| body.slot));
        bodies
    }

    pub(crate) fn pick(&self, origin: Vec3, direction: Vec3) -> Option<AnimalId> {
        let misses = Species::ALL.into_iter().flat_map(|species| {
            self.views(species).iter().zip(0..).filter_map(move |(view, slot)| {
                let offset = view.position_at(self.seconds()) + Vec3::Y * 0.3 * species.length() - origin;
                let along = offset.dot(direction);
                // Its size and a degree to spare; among those hit, near ones win.
                let miss = offset.cross(direction).length() / (0.6 * species.length() + 0.02 * along);
                (along > 0.0 && miss < 1.0).then_some(((1.0 + miss) * along, AnimalId { species, slot }))
            })
        });
        misses.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, animal)| animal)
    }

    pub(crate) fn explain(&self, AnimalId { species, slot }: AnimalId) -> String {
        let Some(view) = self.views(species).get(slot as usize) else {
            return format!("There is no {} {slot}.", species.name());
        };
        let reason = match &self.housing {
            Housing::Naive(_) => "every animal ticks in every frame".to_owned(),
            Housing::Bands(bands) => {
                format!("its band ticks once in {} frames", bands.periods[species as usize][slot as usize])
            }
            Housing::Managed(managed) => managed.explain(species, slot),
        };
        let distance = view.position_at(self.seconds()).distance(self.habitat.player);
        format!("{} {slot}, {distance:.0} m away: {reason}", species.name())
    }
}

impl Housing {
    fn new(bodies: [Vec<Body>; 8], schedule: Schedule, habitat: &Habitat, jobs: &Jobs) -> Self {
        match schedule.strategy {
            Strategy::Naive => Self::Naive(Box::new(Naive::new(&bodies))),
            Strategy::Bands => Self::Bands(Box::new(Bands::new(bodies, habitat))),
            _ => Self::Managed(Box::new(Managed::new(bodies, schedule, habitat, jobs))),
        }
    }
}
