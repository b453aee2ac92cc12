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
    /// The middle of a structure is beyond the edge of the [`Ground`](crate::Ground).
    #[error("that place is beyond the edge of the ground")]
    OffTheGround,
}

/// Stored bytes, of a preset or of saved gardens, that cannot be used.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum FormatError {
    /// The bytes are of some other format.
    #[error("this is not a Hemiola {0}")]
    WrongFormat(&'static str),
    /// A later release wrote them.
    #[error("it has format version {found}, and this build reads up to version {supported}; use a newer build")]
    NewerVersion {
        /// The version of the bytes.
        found: u32,
        /// The newest that this build knows.
        supported: u32,
    },
    /// The end is missing.
    #[error("it is truncated: {found} of at least {expected} bytes are there")]
    Truncated {
        /// How many bytes there are.
        found: u64,
        /// How many there should be.
        expected: u64,
    },
    /// They changed after they were written.
    #[error("it is damaged: {0}")]
    Damaged(&'static str),
    /// They are whole, but what they describe is unsound.
    #[error(transparent)]
    Content(#[from] ContentError),
    /// There is not one garden to keep them in.
    #[error("it holds {saved} gardens, but there are only {present} hosts to put them on")]
    TooFewHosts {
        /// How many gardens were saved.
        saved: usize,
        /// How many were offered.
        present: usize,
    },
}
