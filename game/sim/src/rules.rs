//! Every change to a garden: a [`Request`] goes in and an [`Event`] comes out. A game played alone and a server
//! both decide here.

use std::fmt;

use glam::{IVec3, Vec3};
use hemiola_foliage::{
    Garden, GardenError, KindId, MAX_STRUCTURES, PlantId, Removed, Share, StructureId, Time, Volume,
};
use serde::{Deserialize, Serialize};

use crate::creature::Breed;
use crate::structure::crowd;
use crate::{CreatureId, GroundWork, Pack, Resource, StructureKind};

/// How many plants the `harvest` scene takes.
pub(crate) const GREAT_HARVEST: u32 = 5_000;

/// Something that a player asks to do to a creature's garden, or to the ground.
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
    /// Takes one plant. [`Game::aim`](crate::Game::aim) makes these.
    Fell {
        /// Whose garden.
        creature: CreatureId,
        /// An index into its preset's plants.
        plant: u32,
    },
    /// Pays for a structure, and takes the plants in its way. [`Game::preview`](crate::Game::preview) makes these.
    Build {
        /// On whom.
        creature: CreatureId,
        /// What.
        kind: StructureKind,
        /// The middle of its base, in thousandths of the host's rest space.
        base: [i32; 3],
        /// About the vertical, in 256ths of a circle.
        turn: u8,
    },
    /// Takes a structure down, for what it cost. [`Game::aim`](crate::Game::aim) makes these.
    Remove {
        /// From whom.
        creature: CreatureId,
        /// Its [`StructureId`].
        structure: u32,
    },
    /// Mows, fells or builds on the ground.
    Ground(GroundWork),
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "KindId")]
struct Kind(u8);

impl Request {
    /// The creature whose garden it would change, unless it is about the ground.
    pub fn creature(self) -> Option<CreatureId> {
        match self {
            Self::Harvest { creature, .. }
            | Self::Fell { creature, .. }
            | Self::Build { creature, .. }
            | Self::Remove { creature, .. } => Some(creature),
            Self::Ground(_) => None,
        }
    }
}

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
    /// The creature has all the structures that it can take.
    #[error("A creature carries at most {MAX_STRUCTURES} structures")]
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

/// Checks that a structure could go up, and returns the volume that it would clear.
pub(crate) fn survey(
    garden: &Garden,
    breed: &Breed,
    pack: Pack,
    kind: StructureKind,
    base: [i32; 3],
    turn: u8,
) -> Result<Volume, Refusal> {
    let base: Vec3 = IVec3::from(base).as_vec3() / 1000.0;
    let footing = breed.host.nearest(base);
    if footing.point.distance(base) * breed.scale > 0.25 || footing.normal.y < 0.85 {
        return Err(Refusal::NoFooting);
    }
    let volume = kind.volume(base, turn, breed.scale);
    let shortfall = pack.shortfall(kind.cost());
    if garden.structures().any(|other| crowd(other.volume, volume)) {
        Err(Refusal::Crowded)
    } else if garden.structures().count() >= MAX_STRUCTURES {
        Err(Refusal::Overloaded)
    } else if !shortfall.is_empty() {
        Err(Refusal::Short(shortfall))
    } else {
        Ok(volume)
    }
}

/// Carries out a request whose creature is in reach. The plants that go are added to `removed`, which starts empty.
pub(crate) fn carry_out(
    request: Request,
    garden: &mut Garden,
    breed: &Breed,
    pack: &mut Pack,
    now: Time,
    removed: &mut Vec<Removed>,
) -> Result<Event, Refusal> {
    match request {
        Request::Harvest { percent: 101.., .. } | Request::Ground(_) => return Err(Refusal::NotThere),
        Request::Harvest { kind, percent, .. } => {
            garden.harvest(kind, Share::Percent(percent), now, removed)?;
        }
        Request::Fell { plant, .. } => {
            if garden.size(PlantId(plant), now) == 0 {
                return Err(Refusal::NotThere);
            }
            garden.fell_plant(PlantId(plant), now, removed)?;
        }
        Request::Build { creature, kind, base, turn } => {
            garden.build(survey(garden, breed, *pack, kind, base, turn)?, kind as u32, now, removed)?;
            let gained = yield_of(garden, removed);
            *pack = pack.without(kind.cost()).with(gained);
            return Ok(Event::Built { creature: Some(creature), kind, gained });
        }
        Request::Remove { creature, structure } => {
            let kind = StructureKind::of(&garden.remove(StructureId(structure), now)?);
            *pack = pack.with(kind.cost());
            return Ok(Event::Removed { creature: Some(creature), kind });
        }
    }
    gather(request.creature(), garden, pack, removed)
}

/// Strips a garden, kind by kind, until [`GREAT_HARVEST`] plants are in `removed`.
pub(crate) fn great_harvest(garden: &mut Garden, now: Time, removed: &mut Vec<Removed>) {
    for kind in (0..=u8::MAX).map(KindId).take(garden.preset().kinds().len()) {
        let wanted = GREAT_HARVEST.saturating_sub(removed.len() as u32);
        garden.harvest(kind, Share::Count(wanted), now, removed).expect("the kind is the preset's own");
    }
}

/// Puts what the `removed` plants yield into the pack.
pub(crate) fn gather(
    creature: Option<CreatureId>,
    garden: &Garden,
    pack: &mut Pack,
    removed: &[Removed],
) -> Result<Event, Refusal> {
    if removed.is_empty() {
        return Err(Refusal::NothingToTake);
    }
    let gained = yield_of(garden, removed);
    *pack = pack.with(gained);
    Ok(Event::Harvested { creature, plants: removed.len() as u32, gained })
}

pub(crate) fn yield_of(garden: &Garden, removed: &[Removed]) -> Pack {
    let mut gained = Pack::default();
    for run in removed.chunk_by(|a, b| a.kind == b.kind) {
        let grown = run.iter().filter(|plant| plant.size == hemiola_foliage::FULL_SIZE).count();
        gained[Resource::of(garden.preset(), run[0].kind)] += grown as u32;
    }
    gained
}
