//! The kinds of small animal, and what sets them apart.

/// A kind of small animal. Each has a tick set of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Species {
    /// Grazes in close herds.
    Sheep,
    /// Grazes in loose herds, and bolts early.
    Deer,
    /// Roots about in families, and hardly minds the player.
    Boar,
    /// Darts about its warren.
    Rabbit,
    /// Wheels in dense flocks.
    Starling,
    /// Circles high up, a few together.
    Crane,
    /// Drifts just above the grass.
    Butterfly,
    /// Swarms tightly around a hive.
    Bee,
}

/// How a species gets about.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Gait {
    Herd,
    Flock,
    Swarm,
}

/// Lengths are in metres, speeds in metres a second.
pub(super) struct Habits {
    name: &'static str,
    length: f32,
    pub gait: Gait,
    /// Animals in a group.
    pub group: usize,
    /// Radius of a group.
    pub spread: f32,
    /// Radius of the round that a group makes about its home.
    pub range: f32,
    pub cruise: f32,
    pub sprint: f32,
    /// How fast the velocity follows the wish, per second.
    pub agility: f32,
    /// It flees a player who is nearer than this.
    pub wariness: f32,
    /// Usual height above the ground.
    pub altitude: f32,
}

#[rustfmt::skip]
const HABITS: [Habits; 8] = {
    use Gait::{Flock, Herd, Swarm};
    [
        Habits { name: "sheep",     length: 1.3,  gait: Herd,  group: 14, spread: 7.0, range: 18.0, cruise: 0.9, sprint: 4.5,  agility: 3.0, wariness: 5.0,  altitude: 0.0 },
        Habits { name: "deer",      length: 1.7,  gait: Herd,  group: 7,  spread: 8.0, range: 26.0, cruise: 1.4, sprint: 9.0,  agility: 3.5, wariness: 10.0, altitude: 0.0 },
        Habits { name: "boar",      length: 1.2,  gait: Herd,  group: 5,  spread: 4.0, range: 20.0, cruise: 1.1, sprint: 5.0,  agility: 2.5, wariness: 3.0,  altitude: 0.0 },
        Habits { name: "rabbit",    length: 0.5,  gait: Herd,  group: 6,  spread: 6.0, range: 7.0,  cruise: 1.6, sprint: 7.0,  agility: 8.0, wariness: 6.0,  altitude: 0.0 },
        Habits { name: "starling",  length: 0.45, gait: Flock, group: 48, spread: 5.5, range: 34.0, cruise: 8.0, sprint: 12.0, agility: 2.2, wariness: 6.0,  altitude: 17.0 },
        Habits { name: "crane",     length: 1.4,  gait: Flock, group: 7,  spread: 7.0, range: 46.0, cruise: 6.5, sprint: 9.0,  agility: 1.2, wariness: 9.0,  altitude: 26.0 },
        Habits { name: "butterfly", length: 0.25, gait: Swarm, group: 10, spread: 5.0, range: 9.0,  cruise: 1.3, sprint: 3.0,  agility: 4.0, wariness: 1.5,  altitude: 1.3 },
        Habits { name: "bee",       length: 0.14, gait: Swarm, group: 24, spread: 2.2, range: 5.0,  cruise: 2.4, sprint: 5.0,  agility: 6.0, wariness: 1.0,  altitude: 1.8 },
    ]
};

impl Species {
    /// Every species, in the order of their tick sets.
    pub const ALL: [Self; 8] =
        [Self::Sheep, Self::Deer, Self::Boar, Self::Rabbit, Self::Starling, Self::Crane, Self::Butterfly, Self::Bee];

    /// The name, in lower case. It also names the tick set.
    pub fn name(self) -> &'static str {
        self.habits().name
    }

    /// From nose to tail, in metres.
    pub fn length(self) -> f32 {
        self.habits().length
    }

    /// How much its freshness matters, beside a sheep's at the same distance. A stale pose shows most on what is large
    /// and quick.
    pub fn importance(self) -> f32 {
        match self {
            Self::Deer | Self::Crane => 2.0,
            Self::Sheep | Self::Boar | Self::Rabbit | Self::Starling => 1.0,
            Self::Butterfly | Self::Bee => 0.25,
        }
    }

    /// Whether it lives in the air.
    pub fn flies(self) -> bool {
        self.habits().gait != Gait::Herd
    }

    pub(super) const fn habits(self) -> &'static Habits {
        &HABITS[self as usize]
    }
}
