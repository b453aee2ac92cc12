//! The players, as the game gives them and as scripts see them.

use glam::Vec3;

/// A player: the world loads around it, and scripts can see it.
#[derive(Clone, Copy, Debug)]
pub struct Source<'a> {
    /// The game's number for it.
    pub id: u32,
    /// Where it stands. Nothing loads around a position that is not finite.
    pub position: Vec3,
    items: &'a [(&'a str, u32)],
}

impl<'a> Source<'a> {
    /// One that carries nothing.
    pub fn new(id: u32, position: Vec3) -> Self {
        Self { id, position, items: &[] }
    }

    /// The same, with each item that it can carry and how many it has. Scripts may take and give these.
    #[must_use]
    pub fn carrying(self, items: &'a [(&'a str, u32)]) -> Self {
        Self { items, ..self }
    }
}

/// A copy of this frame's sources, which scripts' trades keep up to date.
#[derive(Default)]
pub(super) struct Players {
    ids: Vec<u32>,
    /// A player, an item and its count.
    items: Vec<(u32, String, u32)>,
}

impl Players {
    /// It reuses the last frame's memory.
    pub(super) fn copy(&mut self, sources: &[Source<'_>]) {
        self.ids.clear();
        self.ids.extend(sources.iter().map(|source| source.id));
        self.items.resize_with(sources.iter().map(|source| source.items.len()).sum(), Default::default);
        let carried = sources.iter().flat_map(|source| source.items.iter().map(|item| (source.id, *item)));
        for (slot, (player, (item, count))) in self.items.iter_mut().zip(carried) {
            (slot.0, slot.2) = (player, count);
            item.clone_into(&mut slot.1);
        }
    }

    /// How many of an item a player has, or `None` if the player has gone.
    pub(super) fn holding(&mut self, player: u32, item: &str) -> Result<Option<&mut u32>, String> {
        match self.items.iter_mut().find(|(owner, name, _)| *owner == player && name == item) {
            None if self.ids.contains(&player) => Err(format!("players carry no item called `{item}`")),
            found => Ok(found.map(|(.., count)| count)),
        }
    }
}
