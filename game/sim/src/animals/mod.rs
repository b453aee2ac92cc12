//! The small animals, and the strategies that decide which of them tick.

mod angles;
mod baseline;
mod behaviour;
mod escape;
mod habitat;
mod managed;
mod spawn;
mod species;
mod ticked;

use std::sync::Arc;
use std::time::Duration;

use glam::{Vec2, Vec3, Vec3Swizzles};
use hemiola_jobs::Jobs;
use hemiola_nav::Grid;
use hemiola_trace::{MemoryTag, message};

use self::baseline::{Bands, Naive};
pub use self::behaviour::AnimalView;
use self::behaviour::Body;
use self::habitat::{Habitat, Horn};
use self::managed::Managed;
use self::species::Habits;
pub use self::species::Species;
pub use self::ticked::TickedAnimals;
use crate::random::fold;
use crate::{Config, Scene, Strategy, Terrain, TickSetStats};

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
enum Storage {
    Naive(Box<Naive>),
    Bands(Box<Bands>),
    Managed(Box<Managed>),
}

/// How the animals are to be ticked.
#[derive(Clone, Copy)]
struct Schedule {
    scene: Scene,
    strategy: Strategy,
    budget: Duration,
    deterministic: bool,
}

pub(crate) struct Animals {
    storage: Storage,
    schedule: Schedule,
    habitat: Habitat,
    played: Duration,
    dt: Duration,
    stats: [TickSetStats; 8],
    /// The searches for a way out in the last frame.
    startled: u32,
    /// Rises by one when the [`changed`](Self::changed) animals are all that changed, and otherwise by more.
    version: u64,
    config: Config,
    jobs: Jobs,
}

impl Animals {
    pub(crate) fn new(config: &Config, jobs: &Jobs, terrain: Arc<Terrain>, player: Vec3) -> Self {
        let _memory = MemoryTag::new("game/animals").enter();
        let habitat = Habitat::new(terrain, player);
        let bodies = spawn::populate(config, &habitat);
        let stats = Species::ALL.map(|species| TickSetStats {
            name: species.name(),
            objects: bodies[species as usize].len(),
            ..TickSetStats::default()
        });
        let &Config { scene, strategy, deterministic, .. } = config;
        let schedule = Schedule { scene, strategy, budget: config.budget(), deterministic };
        Self {
            storage: Storage::new(bodies, schedule, &habitat, jobs),
            schedule,
            habitat,
            played: Duration::ZERO,
            dt: Duration::ZERO,
            stats,
            startled: 0,
            version: 0,
            config: config.clone(),
            jobs: jobs.clone(),
        }
    }

    /// Starts afresh on other ground, with the same strategy and budget.
    pub(crate) fn repopulate(&mut self, terrain: Arc<Terrain>, player: Vec3) {
        let (config, budget) = (Config { strategy: self.strategy(), ..self.config.clone() }, self.budget());
        *self = Self { version: self.version + 2, ..Self::new(&config, &self.jobs, terrain, player) };
        self.set_budget(budget);
    }

    /// Begins a frame, and returns the [`seconds`](Self::seconds) at its end.
    pub(crate) fn advance_clock(&mut self, dt: Duration) -> f32 {
        (self.dt, self.played) = (dt, self.played + dt);
        self.habitat.seconds = self.played.as_secs_f32();
        self.habitat.seconds
    }

    pub(crate) fn set_solids(&mut self, solids: &Grid) {
        self.habitat.solids = Some(solids.clone());
    }

    /// Starts ranking the animals by their distance from `player`.
    pub(crate) fn rank(&mut self, player: Vec3) {
        if let Storage::Managed(managed) = &mut self.storage {
            managed.begin_frame(self.dt, player);
        }
    }

    /// `feet` are the creatures' feet to keep clear of, each with its radius.
    pub(crate) fn tick(&mut self, player: Vec3, horn: bool, feet: impl Iterator<Item = (Vec2, f32)>) {
        let habitat = &mut self.habitat;
        habitat.player = player;
        habitat.feet.clear();
        habitat.feet.extend(feet);
        if horn {
            message(format_args!("The horn sounds"));
            habitat.horn = Horn { blast: habitat.horn.blast.wrapping_add(1), place: player.xz() };
        }
        match &mut self.storage {
            Storage::Naive(naive) => naive.tick(habitat, self.dt, &mut self.stats),
            Storage::Bands(bands) => bands.tick(habitat, &mut self.stats),
            Storage::Managed(managed) => managed.tick(habitat, &mut self.stats),
        }
        self.startled = std::mem::take(habitat.startled.get_mut());
        self.version += 1;
    }

    pub(crate) fn startled(&self) -> u32 {
        self.startled
    }

    pub(crate) fn seconds(&self) -> f32 {
        self.habitat.seconds
    }

    pub(crate) fn stats(&self) -> [TickSetStats; 8] {
        self.stats
    }

    pub(crate) fn views(&self, species: Species) -> &[AnimalView] {
        match &self.storage {
            Storage::Naive(naive) => &naive.boards[species as usize].views,
            Storage::Bands(bands) => &bands.boards[species as usize].views,
            Storage::Managed(managed) => managed.board(species).0,
        }
    }

    pub(crate) fn changed(&self, species: Species) -> &[u32] {
        match &self.storage {
            Storage::Naive(naive) => &naive.boards[species as usize].changed,
            Storage::Bands(bands) => &bands.boards[species as usize].changed,
            Storage::Managed(managed) => managed.board(species).1,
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
        if let Storage::Managed(managed) = &mut self.storage {
            managed.reschedule(self.schedule);
        }
    }

    pub(crate) fn set_strategy(&mut self, strategy: Strategy) {
        if std::mem::replace(&mut self.schedule.strategy, strategy) == strategy {
            return;
        }
        match (&mut self.storage, strategy) {
            (_, Strategy::Naive | Strategy::Bands) | (Storage::Naive(_) | Storage::Bands(_), _) => {
                self.move_to_new_storage()
            }
            (Storage::Managed(managed), _) => managed.reschedule(self.schedule),
        }
    }

    /// The new storage knows nothing of who was waiting, so those that were get their time first.
    fn move_to_new_storage(&mut self) {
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
        self.storage = Storage::new(bodies, self.schedule, &self.habitat, &self.jobs);
        self.version += 2;
    }

    /// A copy of every animal, by species and slot.
    fn bodies(&self) -> [Vec<Body>; 8] {
        let mut bodies = match &self.storage {
            Storage::Naive(naive) => naive.bodies(),
            Storage::Bands(bands) => bands.bodies.clone(),
            Storage::Managed(managed) => managed.bodies(),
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
        let reason = match &self.storage {
            Storage::Naive(_) => "every animal ticks in every frame".to_owned(),
            Storage::Bands(bands) => {
                format!("its band ticks once in {} frames", bands.periods[species as usize][slot as usize])
            }
            Storage::Managed(managed) => managed.explain(species, slot),
        };
        let distance = view.position_at(self.seconds()).distance(self.habitat.player);
        format!("{} {slot}, {distance:.0} m away: {reason}", species.name())
    }
}

impl Storage {
    fn new(bodies: [Vec<Body>; 8], schedule: Schedule, habitat: &Habitat, jobs: &Jobs) -> Self {
        match schedule.strategy {
            Strategy::Naive => Self::Naive(Box::new(Naive::new(&bodies))),
            Strategy::Bands => Self::Bands(Box::new(Bands::new(bodies, habitat, schedule.scene.always_within()))),
            _ => Self::Managed(Box::new(Managed::new(bodies, schedule, habitat, jobs))),
        }
    }
}
