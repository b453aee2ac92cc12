//! The named scenes, the tick strategies, and the settings that a game starts from.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use crate::GameError;

/// Declares an enum whose variants have the names that the command line uses.
macro_rules! named {
    ($(#[$doc:meta])* $type:ident, $what:literal { $($(#[$attribute:meta])* $variant:ident = $name:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        pub enum $type {
            $($(#[$attribute])* $variant,)*
        }

        impl $type {
            /// Every variant.
            pub const ALL: [Self; [$($name),*].len()] = [$(Self::$variant),*];

            /// The name on the command line and in reports.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }

        impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.name())
            }
        }

        impl FromStr for $type {
            type Err = String;

            fn from_str(name: &str) -> Result<Self, String> {
                Self::ALL
                    .into_iter()
                    .find(|known| known.name() == name)
                    .ok_or_else(|| format!("no {} is called `{name}`; choose from {}", $what, [$($name),*].join(", ")))
            }
        }
    };
}

named! {
    /// A world to play in. Tests, benchmarks and the game share these.
    Scene, "scene" {
        /// A small valley that any machine can draw.
        #[default]
        Meadow = "meadow",
        /// 200,000 animals, and 250 creatures that carry a million plants.
        Herd = "herd",
        /// The meadow, where 5,000 plants are harvested in frame 60.
        Harvest = "harvest",
        /// 100,000 animals close together, where a horn startles thousands into searching for a way out.
        Stampede = "stampede",
    }
}

named! {
    /// How the animals to tick are chosen, and where they run. All of them call the same tick function.
    Strategy, "strategy" {
        /// Every animal in every frame, each in a box of its own, in spawn order.
        Naive = "naive",
        /// Every animal in every frame, a species at a time.
        Batched = "batched",
        /// Every animal in every frame, on all threads.
        Parallel = "parallel",
        /// As many as the budget allows, in turn.
        RoundRobin = "round-robin",
        /// Fixed rates, by distance from the player. The bands are as wide as the budget can usually pay for.
        Bands = "bands",
        /// The most urgent first, ranked on the game thread.
        PriorityInline = "priority-inline",
        /// The most urgent first, ranked by a parallel loop.
        PriorityParallel = "priority-parallel",
        /// The most urgent first, ranked on a worker while the game thread does other work.
        PriorityAsync = "priority-async",
        /// The most urgent first, ranked on workers and ticked on every thread.
        AllCores = "all-cores",
        /// The most urgent first, ranked and ticked on workers while the game thread runs the scripts.
        #[default]
        AllAsync = "all-async",
    }
}

pub(crate) const MAX_ANIMALS: usize = 5_000_000;
const MAX_CREATURES: usize = 6_250;
const MAX_WORKERS: usize = 256;

/// What a [`Game`](crate::Game) starts from.
#[derive(Clone, Debug, PartialEq)]
pub struct Config {
    /// The world.
    pub scene: Scene,
    /// Multiplies the scene's animals and creatures, up to 5,000,000 and 6,250. One creature always remains.
    pub scale: f32,
    /// Decides the terrain, the creatures' routes and the animals.
    pub seed: u64,
    /// How the animals tick.
    pub strategy: Strategy,
    /// Threads beside the game thread.
    pub workers: usize,
    /// Counts ticks in place of timing them, so that the state depends on neither the machine nor `workers`.
    pub deterministic: bool,
    /// Spreads the spawning of debris over several frames.
    pub stagger: bool,
    /// The frame rate that the budget is derived from.
    pub target_fps: u32,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            scene: Scene::default(),
            scale: 1.0,
            seed: 1,
            strategy: Strategy::default(),
            workers: std::thread::available_parallelism().map_or(1, |cores| (cores.get() - 1).clamp(1, 8)),
            deterministic: false,
            stagger: true,
            target_fps: 60,
        }
    }
}

impl Config {
    /// Finds a setting that is out of range, without building anything.
    pub fn check(&self) -> Result<(), GameError> {
        let fail = |message| Err(GameError::Config(message));
        let (animals, creatures) = self.scene.population();
        let most = (MAX_ANIMALS / animals).min(MAX_CREATURES / creatures);
        if !(self.scale > 0.0 && self.scale <= most as f32) {
            return fail(format!("the scale of {} must be above 0 and at most {most}, not {}", self.scene, self.scale));
        }
        if self.workers > MAX_WORKERS {
            return fail(format!("there can be at most {MAX_WORKERS} workers, not {}", self.workers));
        }
        if !(1..=1000).contains(&self.target_fps) {
            return fail(format!("the target frame rate must be from 1 to 1000, not {}", self.target_fps));
        }
        Ok(())
    }

    pub(crate) fn budget(&self) -> Duration {
        crate::budget::for_rate(self.target_fps)
    }

    pub(crate) fn creatures(&self) -> usize {
        ((self.scene.population().1 as f64 * f64::from(self.scale)).round() as usize).max(1)
    }
}

impl Scene {
    /// Whether it is normally played on maps. `herd` has bare ground.
    pub fn has_maps(self) -> bool {
        self != Self::Herd
    }

    /// Animals and creatures at scale 1.
    pub(crate) fn population(self) -> (usize, usize) {
        match self {
            Self::Meadow | Self::Harvest => (2_400, 14),
            Self::Herd => (200_000, 250),
            Self::Stampede => (100_000, 14),
        }
    }

    /// Half the side of the square where the animals live, in metres. It is the same at every scale, so a
    /// larger scale also puts more animals near the player.
    pub(crate) fn pasture(self) -> f32 {
        match self {
            Self::Meadow | Self::Harvest => 144.0,
            Self::Herd => 496.0,
            Self::Stampede => 224.0,
        }
    }

    /// The percentage of its animals that are of each [`Species`](crate::Species).
    pub(crate) fn percentages(self) -> [usize; 8] {
        match self {
            Self::Stampede => [54, 22, 10, 6, 4, 1, 2, 1],
            Self::Meadow | Self::Harvest => [38, 16, 6, 8, 14, 2, 8, 8],
            Self::Herd => [13, 6, 4, 10, 29, 3, 17, 18],
        }
    }
}
