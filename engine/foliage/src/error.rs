//! What can be wrong with content, and why a garden refuses a change.

use crate::{KindId, PlantId, StructureId};

/// Content that cannot become a host or a preset.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ContentError {
    /// One piece of content contradicts itself.
    #[error("{what}: {problem}")]
    Invalid {
        /// The mesh, joint, clip, kind or plant at fault.
        what: String,
        /// What is wrong with it.
        problem: String,
    },
    /// A count is past a stated limit.
    #[error("{count} {what} is more than the limit of {limit}")]
    TooMany {
        /// What was counted.
        what: &'static str,
        /// How many there are.
        count: usize,
        /// How many there may be.
        limit: usize,
    },
}

impl ContentError {
    pub(crate) fn invalid(what: impl Into<String>, problem: impl Into<String>) -> Self {
        Self::Invalid { what: what.into(), problem: problem.into() }
    }

    pub(crate) fn check_count(what: &'static str, count: usize, limit: usize) -> Result<(), Self> {
        if count > limit { Err(Self::TooMany { what, count, limit }) } else { Ok(()) }
    }
}

/// A change that a [`Garden`](crate::Garden) refused. The garden is as it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum GardenError {
    /// The preset has no such kind.
    #[error("the preset has no kind {}", .0.0)]
    NoSuchKind(KindId),
    /// The preset has no such plant.
    #[error("the preset has no plant {}", .0.0)]
    NoSuchPlant(PlantId),
    /// The structure was never built here, or is already removed.
    #[error("structure {} does not stand on this host", .0.0)]
    NoSuchStructure(StructureId),
    /// The host carries [`MAX_STRUCTURES`](crate::MAX_STRUCTURES) already.
    #[error("this host carries {} structures already; remove one first", crate::MAX_STRUCTURES)]
    TooManyStructures,
    /// The host has [`MAX_CLEARINGS`](crate::MAX_CLEARINGS) already.
    #[error("this host has {} clearings already; wait for one to grow back", crate::MAX_CLEARINGS)]
    TooManyClearings,
}
