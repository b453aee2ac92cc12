//! What scripts can hear.

/// Something that a player did to an actor, for [`Runtime::notify`](crate::Runtime::notify). The runtime raises
/// overlaps, loads and unloads itself.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    pub(crate) kind: EventKind,
    // A handler's arguments, in order. Each kind gives as many of them as it has parameters.
    pub(crate) player: u32,
    pub(crate) name: String,
    pub(crate) amount: u32,
}

impl Event {
    pub(crate) const LOAD: Self = Self::bare(EventKind::Load, 0);
    pub(crate) const UNLOAD: Self = Self::bare(EventKind::Unload, 0);

    /// The player with this [`Source::id`](crate::Source::id) gained `amount` of `item`.
    pub fn harvest(player: u32, item: &str, amount: u32) -> Self {
        Self { kind: EventKind::Harvest, player, name: item.into(), amount }
    }

    /// The player with this [`Source::id`](crate::Source::id) built a structure of this kind.
    pub fn structure_placed(player: u32, kind: &str) -> Self {
        Self { kind: EventKind::StructurePlaced, player, name: kind.into(), amount: 0 }
    }

    pub(crate) const fn bare(kind: EventKind, player: u32) -> Self {
        Self { kind, player, name: String::new(), amount: 0 }
    }
}

/// What a handler can hear of an actor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum EventKind {
    /// A player stepped onto its footprint.
    Overlap,
    /// A player stepped off it.
    Leave,
    /// See [`Event::harvest`].
    Harvest,
    /// See [`Event::structure_placed`].
    StructurePlaced,
    /// It is now loaded, or was already when the script started.
    Load,
    /// It is going.
    Unload,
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
    pub(crate) fn parameters(self) -> &'static [&'static str] {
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
