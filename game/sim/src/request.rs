//! What a player can ask for, and the answers.

use std::fmt;

use hemiola_foliage::{GardenError, KindId, MAX_STRUCTURES};
use serde::{Deserialize, Serialize};

use crate::{CreatureId, Pack, StructureKind};

/// Something that a player asks to do to a creature's garden, or to the ground of the map that the player is on.
///
/// A `host` is the [`HostId`](hemiola_foliage::HostId) of a creature or of a tile of ground.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Request {
    /// Takes a share of one kind's stock.
    Harvest {
        /// Whose garden.
        creature: CreatureId,
        /// Which kind of its preset.
        #[serde(with = "Kind")]
        kind: KindId,
        /// From 0 to 100. The amount is rounded down.
        percent: u8,
    },
    /// Takes all that grows in a patch of ground. [`Game::mowing`](crate::Game::mowing) makes these.
    Mow {
        /// The x and z of its middle, in millimetres.
        at: [i32; 2],
    },
    /// Takes one plant. An [`Aim`](crate::Aim) has these.
    Fell {
        /// Where it grows.
        host: u32,
        /// An index into its preset's plants.
        plant: u32,
        /// Whether it never grows back.
        uproot: bool,
    },
    /// Pays for a structure, and takes the plants in its way. A [`Preview`](crate::Preview) has these.
    Build {
        /// On whom, unless on the ground.
        creature: Option<CreatureId>,
        /// What.
        kind: StructureKind,
        /// The middle of its base, in thousandths of rest space. On the ground, the terrain gives its height.
        base: [i32; 3],
        /// About the vertical, in 256ths of a circle.
        turn: u8,
    },
    /// Takes a structure down, for what it cost. An [`Aim`](crate::Aim) has these.
    Remove {
        /// The creature that carries it, or the tile under its middle.
        host: u32,
        /// Its [`StructureId`](hemiola_foliage::StructureId) there.
        structure: u32,
    },
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "KindId")]
struct Kind(u8);

/// What came of one of the player's requests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Event {
    /// A share of a kind, or one plant, was taken.
    Harvested {
        /// From whom, unless from the ground.
        creature: Option<CreatureId>,
        /// How many plants went, saplings included.
        plants: u32,
        /// What they yielded.
        gained: Pack,
    },
    /// A structure went up.
    Built {
        /// On whom, unless on the ground.
        creature: Option<CreatureId>,
        /// What.
        kind: StructureKind,
        /// What the plants in its way yielded.
        gained: Pack,
    },
    /// A structure came down.
    Removed {
        /// From whom, unless from the ground.
        creature: Option<CreatureId>,
        /// What.
        kind: StructureKind,
    },
    /// Nothing changed.
    Refused(Refusal),
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Harvested { gained, .. } => write!(f, "Harvested {gained}"),
            Self::Built { kind, gained, .. } => write!(f, "Built a {}, and cleared {gained}", kind.name()),
            Self::Removed { kind, .. } => write!(f, "Took down a {} for {}", kind.name(), kind.cost()),
            Self::Refused(refusal) => refusal.fmt(f),
        }
    }
}

/// Why a request was turned down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// The player is not on or beside the creature, or near the place.
    #[error("Too far away: walk up to it")]
    OutOfReach,
    /// The creature, kind, plant or structure does not exist, or the share is above 100%.
    #[error("That is not there")]
    NotThere,
    /// The share comes to less than one grown plant.
    #[error("Nothing to take yet: let it grow")]
    NothingToTake,
    /// The player lacks this much.
    #[error("You need another {0}")]
    Short(Pack),
    /// The place is off the creature's back, or too steep.
    #[error("That needs a level place")]
    NoFooting,
    /// Another structure is in the way.
    #[error("Too close to another structure")]
    Crowded,
    /// The creature or tile has all the structures that it can take.
    #[error("There is room for only {MAX_STRUCTURES} structures here")]
    Overloaded,
    /// The server gets requests faster than it allows.
    #[error("Not so fast")]
    TooFast,
}

impl From<GardenError> for Refusal {
    fn from(error: GardenError) -> Self {
        match error {
            GardenError::TooManyStructures => Self::Overloaded,
            _ => Self::NotThere,
        }
    }
}
