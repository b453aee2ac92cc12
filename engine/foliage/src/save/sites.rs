//! Where a garden is, in terms that outlast its index, and which gardens are at a saved place now.

use std::collections::HashMap;
use std::sync::Arc;

use glam::IVec2;
use serde::{Deserialize, Serialize};

use crate::{Garden, Ground, HostId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Site {
    /// Counted among the gardens that are no tiles.
    Host(u32),
    /// A square of the world, on one of the grounds.
    Tile { ground: usize, square: Square },
    /// An older save's tile, whose square is known only to a first ground with as many tiles.
    Numbered { index: usize, of: usize },
}

/// Seen from above, in millimetres.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Square {
    pub corner: [i32; 2],
    pub size: u32,
}

impl Site {
    pub fn ground(self) -> Option<usize> {
        match self {
            Self::Host(_) => None,
            Self::Tile { ground, .. } => Some(ground),
            Self::Numbered { .. } => Some(0),
        }
    }

    /// Whether it holds a [spot](Garden::spot) of a garden that overlaps it.
    pub fn holds(self, [x, _, z]: [i32; 3]) -> bool {
        match self {
            Self::Tile { square, .. } => square.holds(Square { corner: [x, z], size: 1 }),
            _ => true,
        }
    }

    /// Whether it holds the whole of a site that overlaps it.
    pub fn covers(self, other: Self) -> bool {
        match (self, other) {
            (Self::Tile { square, .. }, Self::Tile { square: other, .. }) => square.holds(other),
            _ => true,
        }
    }
}

impl Square {
    fn end(self, axis: usize) -> i64 {
        i64::from(self.corner[axis]) + i64::from(self.size)
    }

    fn holds(self, other: Self) -> bool {
        (0..2).all(|axis| self.corner[axis] <= other.corner[axis] && other.end(axis) <= self.end(axis))
    }

    fn overlaps(self, other: Self) -> bool {
        (0..2).all(|axis| self.end(axis) > other.corner[axis].into() && other.end(axis) > self.corner[axis].into())
    }
}

/// Each garden's site. Grounds are numbered as they first appear.
pub(super) fn of(gardens: &[Garden]) -> impl Iterator<Item = Site> {
    let (mut hosts, mut grounds) = (0, Vec::<&Arc<Ground>>::new());
    gardens.iter().map(move |garden| {
        let Some(tile) = garden.tile() else {
            hosts += 1;
            return Site::Host(hosts - 1);
        };
        let ground = grounds.iter().rposition(|known| Arc::ptr_eq(known, &tile.ground)).unwrap_or_else(|| {
            grounds.push(&tile.ground);
            grounds.len() - 1
        });
        Site::Tile { ground, square: Square { corner: tile.corner(), size: tile.ground.maps().tile_size } }
    })
}

/// Finds gardens, as indices into their slice.
pub(super) struct Sites {
    pub all: Vec<Site>,
    hosts: Vec<usize>,
    pub grounds: Vec<Tiles>,
}

/// The tiles of one ground that the slice has.
pub(super) struct Tiles {
    pub ground: Arc<Ground>,
    pub members: Vec<usize>,
    by_id: HashMap<HostId, usize>,
}

impl Tiles {
    pub fn find(&self, id: HostId) -> Option<usize> {
        self.by_id.get(&id).copied()
    }
}

impl Sites {
    pub fn new(gardens: &[Garden]) -> Self {
        let (all, mut hosts, mut grounds) = (of(gardens).collect::<Vec<_>>(), Vec::new(), Vec::new());
        for (index, (garden, site)) in gardens.iter().zip(&all).enumerate() {
            let Some((ground, tile)) = site.ground().zip(garden.tile()) else {
                hosts.push(index);
                continue;
            };
            if ground == grounds.len() {
                grounds.push(Tiles { ground: tile.ground.clone(), members: Vec::new(), by_id: HashMap::new() });
            }
            grounds[ground].members.push(index);
            grounds[ground].by_id.insert(tile.id(), index);
        }
        Self { all, hosts, grounds }
    }

    /// Gives a [numbered](Site::Numbered) tile its square, if that can be known now.
    pub fn locate(&self, site: Site) -> Site {
        let Site::Numbered { index, of } = site else { return site };
        let tiles = self.grounds.first().filter(|tiles| tiles.members.len() == of);
        tiles.and_then(|tiles| tiles.members.get(index)).map_or(site, |&garden| self.all[garden])
    }

    /// The gardens that overlap a site.
    pub fn at(&self, site: Site) -> Vec<usize> {
        match site {
            Site::Host(host) => self.hosts.get(host as usize).copied().into_iter().collect(),
            Site::Tile { ground, square } => {
                let Some(tiles) = self.grounds.get(ground) else { return Vec::new() };
                // The margin covers the rounding to metres.
                let min = IVec2::from(square.corner).as_vec2() / 1000.0;
                let near = tiles.ground.tiles_in(min - 0.1, min + square.size as f32 / 1000.0 + 0.1);
                let overlaps = |&garden: &usize| match self.all[garden] {
                    Site::Tile { square: other, .. } => square.overlaps(other),
                    _ => false,
                };
                near.filter_map(|id| tiles.find(id)).filter(overlaps).collect()
            }
            Site::Numbered { .. } => Vec::new(),
        }
    }

    /// The garden that has exactly this site.
    pub fn same(&self, site: Site) -> Option<usize> {
        self.at(site).into_iter().find(|&garden| self.all[garden] == site)
    }
}
