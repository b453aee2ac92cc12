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
use std::time::{Duration, Instant};

use glam::{Vec2, Vec3, Vec3Swizzles};
use hemiola_jobs::Jobs;
use hemiola_nav::Grid;
use hemiola_tick::{FrameBudget, Phase, Ticks, Viewer};
use hemiola_trace::{MemoryTag, message};

use self::baseline::{Bands, Naive};
pub use self::behaviour::AnimalView;
use self::behaviour::{Body, Detail};
use self::habitat::{Habitat, Horn};
use self::managed::Managed;
use self::species::Habits;
pub use self::species::Species;
pub use self::ticked::TickedAnimals;
use crate::budget::BudgetUsers;
use crate::random::fold;
use crate::{Config, FrameStats, Scene, Strategy, Terrain, TickSetStats};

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
    /// It divides the frame's budget under every strategy, and holds the animals under most.
    ticks: Ticks<Habitat>,
    storage: Storage,
    schedule: Schedule,
    habitat: Habitat,
    played: Duration,
    dt: Duration,
    stats: [TickSetStats; 8],
    /// The searches for a way out in the last frame.
    startled: u32,
    /// The game thread's time in this frame's ranking and ticking.
    ticking: Duration,
    /// Rises by one when the [`changed`](Self::changed) animals are all that changed, and otherwise by more.
    version: u64,
    config: Config,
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
        let mut ticks = Ticks::new(jobs.clone());
        ticks.set_frame_budget(FrameBudget::Time(schedule.budget)).expect("any time will do");
        Self {
            storage: Storage::new(&mut ticks, bodies, schedule, &habitat),
            ticks,
            schedule,
            habitat,
            played: Duration::ZERO,
            dt: Duration::ZERO,
            stats,
            startled: 0,
            ticking: Duration::ZERO,
            version: 0,
            config: config.clone(),
        }
    }

    /// Lets the frame's other systems draw on the same budget.
    pub(crate) fn share_budget(&mut self) -> BudgetUsers {
        BudgetUsers::join(&mut self.ticks)
    }

    /// Starts afresh on other ground, with the same strategy and budget.
    pub(crate) fn repopulate(&mut self, terrain: Arc<Terrain>, player: Vec3) {
        let _memory = MemoryTag::new("game/animals").enter();
        (self.habitat, self.played) = (Habitat::new(terrain, player), Duration::ZERO);
        self.store(spawn::populate(&self.config, &self.habitat));
    }

    fn store(&mut self, bodies: [Vec<Body>; 8]) {
        if let Storage::Managed(managed) = &self.storage {
            managed.remove(&mut self.ticks);
        }
        self.storage = Storage::new(&mut self.ticks, bodies, self.schedule, &self.habitat);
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

    /// Divides the frame's budget, and starts ranking the animals by their distance from `player`.
    pub(crate) fn rank(&mut self, player: Vec3) {
        let start = Instant::now();
        self.ticks.set_viewers(&[Viewer::at(player)]);
        self.ticks.begin_frame(self.dt);
        self.ticking = start.elapsed();
    }

    /// Whether [`tick`](Self::tick) leaves the game thread free for other work.
    pub(crate) fn tick_on_workers(&self) -> bool {
        self.schedule.strategy == Strategy::AllAsync
    }

    /// `feet` are the creatures' feet to keep clear of, each with its radius. `beside` runs on this thread, while the
    /// animals [tick on workers](Self::tick_on_workers) or else after them.
    pub(crate) fn tick(
        &mut self,
        player: Vec3,
        horn: bool,
        feet: impl Iterator<Item = (Vec2, f32)>,
        beside: impl FnOnce(),
    ) {
        let (habitat, start) = (&mut self.habitat, Instant::now());
        habitat.player = player;
        habitat.feet.clear();
        habitat.feet.extend(feet);
        if horn {
            message(format_args!("The horn sounds"));
            habitat.horn = Horn { blast: habitat.horn.blast.wrapping_add(1), place: player.xz() };
        }
        self.ticks.run_beside(Phase::MAIN, habitat, |_| beside());
        self.ticks.end_frame();
        match &mut self.storage {
            Storage::Naive(naive) => naive.tick(habitat, self.dt, &mut self.stats),
            Storage::Bands(bands) => bands.tick(habitat, &mut self.stats),
            Storage::Managed(managed) => managed.read_stats(&self.ticks, &mut self.stats),
        }
        self.startled = std::mem::take(habitat.startled.get_mut());
        self.ticking += start.elapsed();
        self.version += 1;
    }

    /// Fills in the figures of the animals and of the budget.
    pub(crate) fn report(&self, stats: &mut FrameStats) {
        (stats.tick_sets, stats.startled) = (self.stats, self.startled);
        stats.budget.gather(&self.ticks, &self.stats, self.ticking);
    }

    pub(crate) fn seconds(&self) -> f32 {
        self.habitat.seconds
    }

    pub(crate) fn views(&self, species: Species) -> &[AnimalView] {
        match &self.storage {
            Storage::Naive(naive) => &naive.boards[species as usize].views,
            Storage::Bands(bands) => &bands.boards[species as usize].views,
            Storage::Managed(managed) => managed.board(&self.ticks, species).0,
        }
    }

    pub(crate) fn changed(&self, species: Species) -> &[u32] {
        match &self.storage {
            Storage::Naive(naive) => &naive.boards[species as usize].changed,
            Storage::Bands(bands) => &bands.boards[species as usize].changed,
            Storage::Managed(managed) => managed.board(&self.ticks, species).1,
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
        self.ticks.set_frame_budget(FrameBudget::Time(budget)).expect("any time will do");
        if let Storage::Managed(managed) = &self.storage {
            managed.reschedule(&mut self.ticks, self.schedule);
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
            (Storage::Managed(managed), _) => managed.reschedule(&mut self.ticks, self.schedule),
        }
    }

    /// The new storage knows nothing of who was waiting, so those that were get their time first.
    fn move_to_new_storage(&mut self) {
        let _memory = MemoryTag::new("game/animals").enter();
        let mut bodies = self.bodies();
        for (species, bodies) in Species::ALL.into_iter().zip(&mut bodies) {
            for body in bodies.iter_mut().filter(|body| body.view().time < self.habitat.seconds) {
                let waited = self.habitat.seconds - body.view().time;
                body.live(species.habits(), &self.habitat, self.views(species), waited, Detail::Full);
            }
        }
        self.store(bodies);
    }

    /// A copy of every animal, by species and slot.
    fn bodies(&self) -> [Vec<Body>; 8] {
        let mut bodies = match &self.storage {
            Storage::Naive(naive) => naive.bodies(),
            Storage::Bands(bands) => bands.bodies.clone(),
            Storage::Managed(managed) => managed.bodies(&self.ticks),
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
        let (reason, detail) = match &self.storage {
            Storage::Naive(_) => ("every animal ticks in every frame".to_owned(), Detail::Full),
            Storage::Bands(bands) => {
                let period = bands.periods[species as usize][slot as usize];
                (format!("its band ticks once in {period} frames"), baseline::detail(period))
            }
            Storage::Managed(managed) => managed.explain(&self.ticks, species, slot),
        };
        let distance = view.position_at(self.seconds()).distance(self.habitat.player);
        let detail = if detail == Detail::Full { "full" } else { "coarse" };
        format!("{} {slot}, {distance:.0} m away, in {detail} detail: {reason}", species.name())
    }
}

impl Storage {
    fn new(ticks: &mut Ticks<Habitat>, bodies: [Vec<Body>; 8], schedule: Schedule, habitat: &Habitat) -> Self {
        match schedule.strategy {
            Strategy::Naive => Self::Naive(Box::new(Naive::new(&bodies))),
            Strategy::Bands => Self::Bands(Box::new(Bands::new(bodies, habitat, schedule.scene.always_within()))),
            _ => Self::Managed(Box::new(Managed::new(ticks, bodies, schedule, habitat))),
        }
    }
}
