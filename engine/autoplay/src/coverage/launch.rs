//! What one launch has covered of a map. A verdict rests on this, and never on what earlier launches played.

use serde::{Deserialize, Serialize};

use super::Tile;

/// What a launch knows of a tile. Where two machines differ, the greater holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Reach {
    /// It has no ground to stand on.
    Solid,
    /// It has ground, and no path leads there.
    CutOff,
    /// A path leads there, but the player could not follow it.
    GivenUp,
    Unvisited,
    Visited,
}

const LETTERS: [(Reach, char); 5] =
    [(Reach::Solid, '#'), (Reach::CutOff, '-'), (Reach::GivenUp, '!'), (Reach::Unvisited, '.'), (Reach::Visited, 'x')];

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(try_from = "Stored", into = "Stored")]
pub(crate) struct LaunchCoverage {
    /// The number of the launch's first run, or 0 if no launch has been here.
    pub number: u32,
    pub passes: u32,
    pub tiles: Vec<Reach>,
}

impl LaunchCoverage {
    /// For a folder that does not tell its launches apart.
    pub(crate) fn of_all(number: u32, passes: u32, tiles: &[Tile]) -> Self {
        let reach = |tile: &Tile| match tile {
            _ if tile.was_visited() => Reach::Visited,
            Tile::OutOfReach => Reach::Solid,
            Tile::GivenUp => Reach::GivenUp,
            _ => Reach::Unvisited,
        };
        Self { number, passes, tiles: tiles.iter().map(reach).collect() }
    }

    /// The share of the ground with a path to it that has been visited.
    pub(crate) fn covered(&self) -> f64 {
        self.count(|reach| reach == Reach::Visited) / self.count(|reach| reach > Reach::CutOff).max(1.0)
    }

    /// The share of all ground that the player cannot get to.
    pub(crate) fn out_of_reach(&self) -> f64 {
        self.count(|reach| matches!(reach, Reach::CutOff | Reach::GivenUp))
            / self.count(|reach| reach != Reach::Solid).max(1.0)
    }

    fn count(&self, wanted: fn(Reach) -> bool) -> f64 {
        self.tiles.iter().filter(|&&reach| wanted(reach)).count() as f64
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        self.passes = self.passes.saturating_add(other.passes);
        self.tiles.resize(self.tiles.len().max(other.tiles.len()), Reach::Solid);
        for (reach, &theirs) in self.tiles.iter_mut().zip(&other.tiles) {
            *reach = theirs.max(*reach);
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Stored {
    number: u32,
    passes: u32,
    /// The shares follow from the tiles. They are written for other programs.
    #[serde(skip_deserializing)]
    covered: f64,
    #[serde(skip_deserializing)]
    out_of_reach: f64,
    tiles: String,
}

impl From<LaunchCoverage> for Stored {
    fn from(launch: LaunchCoverage) -> Self {
        Self {
            number: launch.number,
            passes: launch.passes,
            covered: launch.covered(),
            out_of_reach: launch.out_of_reach(),
            tiles: launch.tiles.iter().map(|&reach| LETTERS[reach as usize].1).collect(),
        }
    }
}

impl TryFrom<Stored> for LaunchCoverage {
    type Error = String;

    fn try_from(Stored { number, passes, tiles, .. }: Stored) -> Result<Self, String> {
        let reach = |letter| {
            let found = LETTERS.iter().find(|&&(_, known)| known == letter);
            found.map(|&(reach, _)| reach).ok_or_else(|| format!("a launch has a tile {letter:?}"))
        };
        Ok(Self { number, passes, tiles: tiles.chars().map(reach).collect::<Result<_, _>>()? })
    }
}
