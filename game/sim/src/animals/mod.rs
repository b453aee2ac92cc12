//! The small animals, and the strategies that decide which of them tick.

mod angles;
mod baseline;
mod behaviour;
mod escape;
mod habitat;
mod inspect;
mod managed;
mod spawn;
mod species;
mod staleness;
mod ticked;

use std::sync::Arc;
use std::time::Duration;

use glam::{Vec2, Vec3, Vec3Swizzles};
use hemiola_nav::Grid;
use hemiola_tick::Phase;
use hemiola_trace::{MemoryTag, message};
use web_time::Instant;

use self::baseline::{Bands, Naive};
pub use self::behaviour::AnimalView;
use self::behaviour::{Body, Detail};
pub(crate) use self::habitat::Habitat;
use self::habitat::Horn;
pub use self::inspect::AnimalId;
use self::managed::Managed;
use self::spawn::{Population, populate};
use self::species::Habits;
pub use self::species::Species;
pub use self::staleness::Staleness;
pub use self::ticked::TickedAnimals;
use crate::budget::Budget;
use crate::random::fold;
use crate::{Config, FrameStats, Scene, Strategy, Terrain, TickSetStats};

/// The default priority halves an animal's weight at this many metres from the player.
const FALLOFF: f32 = 20.0;
/// The horn sounds this many seconds after a stampede has gathered.
const CALM_SECONDS: f32 = 1.5;

/// The weight that the default priority gives at a distance from the player.
fn weight(distance: f32) -> f32 {
    1.0 / (1.0 + (distance / FALLOFF).powi(2))
}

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
    fn live(&mut self, habitat: &Habitat, kin: &[AnimalView], dt: f32, detail: Detail) {
        self.0.live(Self::HABITS, habitat, kin, dt, detail);
    }
}

/// Where the animals are stored, which the strategy decides.
enum Storage {
    Naive(Box<Naive>),
    Bands(Box<Bands>),
    Managed(Box<Managed>),
}

pub(crate) struct Animals {
    storage: Storage,
    strategy: Strategy,
    habitat: Habitat,
    /// Whether they are a stampede, and the time at which its horn is yet to sound.
    stampede: bool,
    horn_at: Option<f32>,
    played: Duration,
    dt: Duration,
    stats: [TickSetStats; 8],
    /// The searches for a way out in the last frame.
    startled: u32,
    /// The game thread's time in this frame's [`tick`](Self::tick).
    ticking: Duration,
    /// Rises by one when the changed animals of the [`board`](Self::board) are all that changed, and otherwise by more.
    version: u64,
    config: Config,
}

impl Animals {
    pub(crate) fn new(config: &Config, budget: &mut Budget, terrain: Arc<Terrain>, player: Vec3) -> Self {
        let _memory = MemoryTag::new("game/animals").enter();
        let (habitat, stampede) = (Habitat::new(terrain, player), config.scene == Scene::Stampede);
        let bodies = populate(&Population::new(config, stampede, &habitat), &habitat);
        Self {
            storage: Storage::new(budget, bodies, config.strategy, &habitat),
            strategy: config.strategy,
            habitat,
            stampede,
            horn_at: None,
            played: Duration::ZERO,
            dt: Duration::ZERO,
            stats: Species::ALL.map(|species| TickSetStats { name: species.name(), ..TickSetStats::default() }),
            startled: 0,
            ticking: Duration::ZERO,
            version: 0,
            config: config.clone(),
        }
    }

    /// Starts afresh on other ground, with the same strategy.
    pub(crate) fn repopulate(&mut self, budget: &mut Budget, terrain: Arc<Terrain>, player: Vec3) {
        (self.habitat, self.played, self.horn_at) = (Habitat::new(terrain, player), Duration::ZERO, None);
        self.gather(budget);
    }

    pub(crate) fn is_stampede(&self) -> bool {
        self.stampede
    }

    /// Replaces the animals: with a stampede, whose horn soon sounds, or with calm ones.
    pub(crate) fn set_stampede(&mut self, budget: &mut Budget, stampede: bool, strategy: Strategy) {
        (self.stampede, self.strategy) = (stampede, strategy);
        self.horn_at = stampede.then_some(self.habitat.seconds + CALM_SECONDS);
        self.gather(budget);
    }

    fn gather(&mut self, budget: &mut Budget) {
        let _memory = MemoryTag::new("game/animals").enter();
        self.store(budget, populate(&Population::new(&self.config, self.stampede, &self.habitat), &self.habitat));
    }

    fn store(&mut self, budget: &mut Budget, bodies: [Vec<Body>; 8]) {
        if let Storage::Managed(managed) = &self.storage {
            managed.remove(&mut budget.ticks);
        }
        self.storage = Storage::new(budget, bodies, self.strategy, &self.habitat);
        self.version += 2;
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

    /// Whether [`tick`](Self::tick) leaves the game thread free for other work.
    pub(crate) fn tick_on_workers(&self) -> bool {
        self.strategy == Strategy::AllAsync
    }

    /// `feet` are the creatures' feet to keep clear of, each with its radius. `beside` runs on this thread, while the
    /// animals [tick on workers](Self::tick_on_workers) or else after them.
    pub(crate) fn tick(
        &mut self,
        budget: &mut Budget,
        player: Vec3,
        horn: bool,
        feet: impl Iterator<Item = (Vec2, f32)>,
        beside: impl FnOnce(),
    ) {
        let (habitat, start) = (&mut self.habitat, Instant::now());
        habitat.player = player;
        habitat.feet.clear();
        habitat.feet.extend(feet);
        if self.horn_at.take_if(|time| horn || *time <= habitat.seconds).is_some() || horn {
            message(format_args!("The horn sounds"));
            habitat.horn = Horn { blast: habitat.horn.blast.wrapping_add(1), place: player.xz() };
        }
        budget.ticks.run_beside(Phase::MAIN, habitat, |_| beside());
        match &mut self.storage {
            Storage::Naive(naive) => naive.tick(habitat, self.dt, &mut self.stats),
            Storage::Bands(bands) => bands.tick(habitat, budget, &mut self.stats),
            Storage::Managed(managed) => managed.read_stats(&budget.ticks, &mut self.stats),
        }
        self.startled = std::mem::take(habitat.startled.get_mut());
        self.ticking = start.elapsed();
        self.version += 1;
    }

    /// Fills in the figures of the animals and of the budget.
    pub(crate) fn report(&self, budget: &Budget, stats: &mut FrameStats) {
        (stats.tick_sets, stats.startled) = (self.stats, self.startled);
        for (set, species) in stats.tick_sets.iter_mut().zip(Species::ALL) {
            set.objects = self.board(budget, species).0.len();
        }
        budget.report(self.stats.iter().map(|set| set.spent).sum(), self.ticking, &mut stats.budget);
    }

    pub(crate) fn seconds(&self) -> f32 {
        self.habitat.seconds
    }

    /// A species' views, and the slots that changed in this frame.
    pub(crate) fn board<'a>(&'a self, budget: &'a Budget, species: Species) -> (&'a [AnimalView], &'a [u32]) {
        let board = match &self.storage {
            Storage::Naive(naive) => &naive.boards[species as usize],
            Storage::Bands(bands) => &bands.boards[species as usize],
            Storage::Managed(managed) => return managed.board(&budget.ticks, species),
        };
        (&board.views, &board.changed)
    }

    pub(crate) fn hash(&self, budget: &Budget) -> u64 {
        self.bodies(budget).iter().flatten().fold(0, |hash, body| fold(hash, body.hash()))
    }

    pub(crate) fn strategy(&self) -> Strategy {
        self.strategy
    }

    /// After a change of the budget's total, which counts must follow.
    pub(crate) fn follow_budget(&self, budget: &mut Budget) {
        if let Storage::Managed(managed) = &self.storage {
            managed.configure(budget, self.strategy);
        }
    }

    pub(crate) fn set_strategy(&mut self, budget: &mut Budget, strategy: Strategy) {
        if std::mem::replace(&mut self.strategy, strategy) == strategy {
            return;
        }
        match (&self.storage, strategy) {
            (_, Strategy::Naive | Strategy::Bands) | (Storage::Naive(_) | Storage::Bands(_), _) => {
                self.move_to_new_storage(budget)
            }
            (Storage::Managed(managed), _) => managed.configure(budget, strategy),
        }
    }

    /// The new storage knows nothing of who was waiting, so those that were get their time first.
    fn move_to_new_storage(&mut self, budget: &mut Budget) {
        let _memory = MemoryTag::new("game/animals").enter();
        let mut bodies = self.bodies(budget);
        for (species, bodies) in Species::ALL.into_iter().zip(&mut bodies) {
            let (kin, _) = self.board(budget, species);
            for body in bodies.iter_mut().filter(|body| body.view().time < self.habitat.seconds) {
                let waited = self.habitat.seconds - body.view().time;
                body.live(species.habits(), &self.habitat, kin, waited, Detail::Full);
            }
        }
        self.store(budget, bodies);
    }

    /// A copy of every animal, by species and slot.
    fn bodies(&self, budget: &Budget) -> [Vec<Body>; 8] {
        let mut bodies = match &self.storage {
            Storage::Naive(naive) => naive.bodies(),
            Storage::Bands(bands) => bands.bodies.clone(),
            Storage::Managed(managed) => managed.bodies(&budget.ticks),
        };
        bodies.iter_mut().for_each(|bodies| bodies.sort_unstable_by_key(|body| body.slot));
        bodies
    }
}

impl Storage {
    fn new(budget: &mut Budget, bodies: [Vec<Body>; 8], strategy: Strategy, habitat: &Habitat) -> Self {
        match strategy {
            Strategy::Naive => Self::Naive(Box::new(Naive::new(&bodies))),
            Strategy::Bands => Self::Bands(Box::new(Bands::new(bodies, habitat, budget))),
            _ => Self::Managed(Box::new(Managed::new(budget, bodies, strategy))),
        }
    }
}
