//! What scripts can hear.

/// Something that happened to an actor. A [`Runtime`](crate::Runtime) raises overlaps, loads and unloads itself;
/// the game raises the rest.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// This player stepped onto its footprint.
    Overlap(u32),
    /// This player stepped off it.
    Leave(u32),
    /// A player harvested it, or within it.
    Harvest {
        /// The [`Source::id`](crate::Source::id).
        player: u32,
        /// What was gained.
        item: String,
        /// How much.
        amount: u32,
    },
    /// A player built on it.
    StructurePlaced {
        /// The [`Source::id`](crate::Source::id).
        player: u32,
        /// What was built.
        kind: String,
    },
    /// It is now loaded, or was already when the script started.
    Load,
    /// It is going.
    Unload,
}

/// An [`Event`] without its details.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EventKind {
    /// See [`Event::Overlap`].
    Overlap,
    /// See [`Event::Leave`].
    Leave,
    /// See [`Event::Harvest`].
    Harvest,
    /// See [`Event::StructurePlaced`].
    StructurePlaced,
    /// See [`Event::Load`].
    Load,
    /// See [`Event::Unload`].
    Unload,
}

impl Event {
    pub(crate) fn kind(&self) -> EventKind {
        match self {
            Self::Overlap(_) => EventKind::Overlap,
            Self::Leave(_) => EventKind::Leave,
            Self::Harvest { .. } => EventKind::Harvest,
            Self::StructurePlaced { .. } => EventKind::StructurePlaced,
            Self::Load => EventKind::Load,
            Self::Unload => EventKind::Unload,
        }
    }
}

impl EventKind {
    /// Every kind.
    pub const ALL: &[Self] =
        &[Self::Overlap, Self::Leave, Self::Harvest, Self::StructurePlaced, Self::Load, Self::Unload];

    /// How a handler's name ends.
    pub fn name(self) -> &'static str {
        ["overlap", "leave", "harvest", "structure_placed", "load", "unload"][self as usize]
    }

    /// What a handler is given. It may leave out any from the end.
    pub fn parameters(self) -> &'static [&'static str] {
        match self {
            Self::Overlap | Self::Leave => &["player"],
            Self::Harvest => &["player", "item", "amount"],
            Self::StructurePlaced => &["player", "kind"],
            Self::Load | Self::Unload => &[],
        }
    }

    /// The handler's name, for a binding or else for the script actor itself.
    pub(crate) fn function(self, binding: Option<&str>) -> String {
        binding.map_or_else(|| format!("on_{}", self.name()), |binding| format!("on_{binding}_{}", self.name()))
    }

    pub(crate) fn names() -> String {
        Self::ALL.iter().map(|kind| kind.name()).collect::<Vec<_>>().join(", ")
    }
}
