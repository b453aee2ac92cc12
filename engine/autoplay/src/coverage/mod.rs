//! Where the player has been: `coverage.json`.

mod launch;

use std::path::Path;

use glam::{Vec2, vec2};
use serde::{Deserialize, Serialize};

use crate::folder::{self, COVERAGE, Found};
use crate::{Error, MapVersion, say};
pub(crate) use launch::{LaunchCoverage, Reach};

/// How many passes keep their distance.
const PASSES_KEPT: usize = 100;

/// One square of a map. Its value is its letter in the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Tile {
    Unvisited = b'.',
    /// In this pass.
    Visited = b'x',
    /// In an earlier pass only.
    Earlier = b'o',
    OutOfReach = b'#',
    EarlierOutOfReach = b'-',
    /// The grid leads there, but the player could not follow it. The next pass tries again.
    GivenUp = b'!',
    EarlierGivenUp = b'?',
}

impl Tile {
    fn from_letter(letter: char) -> Option<Self> {
        use Tile::*;
        let all = [Unvisited, Visited, Earlier, OutOfReach, EarlierOutOfReach, GivenUp, EarlierGivenUp];
        all.into_iter().find(|&tile| char::from(tile as u8) == letter)
    }

    /// Whether this pass has yet to visit it.
    pub(crate) fn is_due(self) -> bool {
        matches!(self, Self::Unvisited | Self::Earlier)
    }

    pub(crate) fn was_visited(self) -> bool {
        matches!(self, Self::Visited | Self::Earlier | Self::EarlierOutOfReach | Self::EarlierGivenUp)
    }

    fn with_reach(self, in_reach: bool) -> Self {
        match (self, in_reach) {
            (Self::Unvisited, false) => Self::OutOfReach,
            (Self::Earlier, false) => Self::EarlierOutOfReach,
            (Self::OutOfReach, true) => Self::Unvisited,
            (Self::EarlierOutOfReach, true) => Self::Earlier,
            _ => self,
        }
    }

    fn given_up(self) -> Self {
        match self {
            Self::Unvisited => Self::GivenUp,
            Self::Earlier => Self::EarlierGivenUp,
            _ => self,
        }
    }
}

/// How a map is cut into tiles. They are numbered row by row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Layout {
    pub origin: [f32; 2],
    pub tile: f32,
    pub columns: u32,
    pub rows: u32,
}

impl Layout {
    pub(crate) fn len(&self) -> usize {
        self.columns as usize * self.rows as usize
    }

    /// A point, in tiles from the origin.
    pub(crate) fn scaled(&self, point: Vec2) -> Vec2 {
        (point - Vec2::from(self.origin)) / self.tile
    }

    pub(crate) fn tile_at(&self, point: Vec2) -> Option<usize> {
        let at = self.scaled(point);
        let inside = at.x >= 0.0 && at.y >= 0.0 && at.x < self.columns as f32 && at.y < self.rows as f32;
        inside.then(|| at.y as usize * self.columns as usize + at.x as usize)
    }

    pub(crate) fn center(&self, tile: usize) -> Vec2 {
        let columns = self.columns as usize;
        Vec2::from(self.origin) + (vec2((tile % columns) as f32, (tile / columns) as f32) + 0.5) * self.tile
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(try_from = "StoredMap", into = "StoredMap")]
pub(crate) struct MapCoverage {
    pub name: String,
    pub fingerprint: u64,
    pub passes: u32,
    /// Metres, in this pass.
    pub walked: f64,
    /// What each of the latest passes took, oldest first.
    pub pass_metres: Vec<f64>,
    /// Empty until the player first arrives.
    pub layout: Layout,
    pub tiles: Vec<Tile>,
    /// Of the latest launch that came here.
    pub launch: LaunchCoverage,
}

impl MapCoverage {
    pub(crate) fn new(name: &str, fingerprint: u64) -> Self {
        Self { name: name.to_owned(), fingerprint, ..Self::default() }
    }

    /// The share of the reachable ground that any pass has visited.
    pub(crate) fn covered(&self) -> f64 {
        self.share(Tile::was_visited, |tile| tile == Tile::Unvisited)
    }

    /// The share of the reachable ground that this pass has visited.
    pub(crate) fn pass_covered(&self) -> f64 {
        self.share(|tile| tile == Tile::Visited, Tile::is_due)
    }

    fn share(&self, done: fn(Tile) -> bool, to_do: fn(Tile) -> bool) -> f64 {
        let [done, to_do] = [done, to_do].map(|wanted| self.tiles.iter().filter(|&&tile| wanted(tile)).count());
        done as f64 / (done + to_do).max(1) as f64
    }

    /// Notes a launch's first arrival. One that counts passes takes no credit for a pass that an earlier one began.
    pub(crate) fn begin_launch(&mut self, number: u32, counts_passes: bool) {
        if self.launch.number != number {
            self.launch = LaunchCoverage { number, passes: 0, tiles: vec![Reach::Solid; self.tiles.len()] };
            if counts_passes {
                self.begin_pass();
            }
        }
    }

    pub(crate) fn visit(&mut self, tile: usize) {
        (self.tiles[tile], self.launch.tiles[tile]) = (Tile::Visited, Reach::Visited);
    }

    pub(crate) fn give_up(&mut self, tile: usize) {
        self.tiles[tile] = self.tiles[tile].given_up();
        if self.launch.tiles[tile] == Reach::Unvisited {
            self.launch.tiles[tile] = Reach::GivenUp;
        }
    }

    /// `reach` is what the grid says: [`Reach::Unvisited`] if a path leads there.
    pub(crate) fn survey(&mut self, tile: usize, reach: Reach) {
        self.tiles[tile] = self.tiles[tile].with_reach(reach == Reach::Unvisited);
        if !matches!(self.launch.tiles[tile], Reach::Visited | Reach::GivenUp) {
            self.launch.tiles[tile] = reach;
        }
    }

    pub(crate) fn complete_pass(&mut self) {
        self.launch.passes = self.launch.passes.saturating_add(1);
        self.passes = self.passes.saturating_add(1);
        self.pass_metres.push(self.walked.round());
        self.pass_metres.drain(..self.pass_metres.len().saturating_sub(PASSES_KEPT));
        self.begin_pass();
    }

    fn begin_pass(&mut self) {
        self.walked = 0.0;
        for tile in &mut self.tiles {
            *tile = match *tile {
                Tile::Visited | Tile::EarlierGivenUp => Tile::Earlier,
                Tile::GivenUp => Tile::Unvisited,
                other => other,
            };
        }
    }
}

#[derive(Serialize, Deserialize)]
struct StoredMap {
    name: String,
    /// The shares follow from the tiles. They are written for other programs.
    #[serde(skip_deserializing)]
    covered: f64,
    passes: u32,
    #[serde(skip_deserializing)]
    pass_covered: f64,
    walked: f64,
    pass_metres: Vec<f64>,
    /// Hexadecimal, because many JSON tools round large numbers.
    fingerprint: String,
    origin: [f32; 2],
    tile: f32,
    tiles: Vec<String>,
    #[serde(default)]
    launch: LaunchCoverage,
}

impl From<MapCoverage> for StoredMap {
    fn from(map: MapCoverage) -> Self {
        let rows = map.tiles.chunks(map.layout.columns.max(1) as usize);
        Self {
            covered: map.covered(),
            pass_covered: map.pass_covered(),
            tiles: rows.map(|row| row.iter().map(|&tile| char::from(tile as u8)).collect()).collect(),
            name: map.name,
            passes: map.passes,
            walked: (map.walked * 10.0).round() / 10.0,
            pass_metres: map.pass_metres,
            fingerprint: format!("{:016x}", map.fingerprint),
            origin: map.layout.origin,
            tile: map.layout.tile,
            launch: map.launch,
        }
    }
}

impl TryFrom<StoredMap> for MapCoverage {
    type Error = String;

    fn try_from(stored: StoredMap) -> Result<Self, String> {
        let StoredMap { name, passes, walked, pass_metres, fingerprint, origin, tile, tiles: rows, launch, .. } =
            stored;
        let fail = |cause: &str| format!("map {name:?} has {cause}");
        let fingerprint = u64::from_str_radix(&fingerprint, 16).map_err(|_| fail("no hexadecimal fingerprint"))?;
        let letters = rows.iter().flat_map(|row| row.chars());
        let tiles = letters.map(|letter| Tile::from_letter(letter).ok_or_else(|| fail(&format!("a tile {letter:?}"))));
        let tiles = tiles.collect::<Result<Vec<_>, _>>()?;
        let columns = rows.first().map_or(0, String::len);
        if rows.iter().any(|row| row.len() != columns) {
            return Err(fail("rows of different lengths"));
        }
        if !(tiles.is_empty() || tile > 0.0 && tile.is_finite() && Vec2::from(origin).is_finite()) {
            return Err(fail("no usable tile size or origin"));
        }
        if launch.number != 0 && launch.tiles.len() != tiles.len() {
            return Err(fail("a launch with another number of tiles"));
        }
        let layout = Layout { origin, tile, columns: columns as u32, rows: rows.len() as u32 };
        Ok(Self { name, fingerprint, passes, walked, pass_metres, layout, tiles, launch })
    }
}

/// Every map that the folder has seen. Maps that the game no longer offers are kept.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Coverage {
    pub maps: Vec<MapCoverage>,
}

impl Coverage {
    /// What the last run saved. A damaged file is set aside.
    pub(crate) fn restore(folder: &Path) -> Result<Self, Error> {
        let path = folder.join(COVERAGE);
        match folder::read(&path)? {
            Found::Good(coverage) => Ok(coverage),
            Found::Missing => Ok(Self::default()),
            Found::Damaged(cause) => {
                let aside = folder::set_aside(&path)?;
                let (path, aside) = (path.display(), aside.display());
                say(format_args!("{path} is damaged ({cause}); it is kept as {aside}, and coverage starts again"));
                Ok(Self::default())
            }
        }
    }

    pub(crate) fn find(&self, name: &str) -> Option<usize> {
        self.maps.iter().position(|map| map.name == name)
    }

    /// Adds a map that is new, and resets one that has changed. Returns its index, which never changes.
    pub(crate) fn admit(&mut self, map: &MapVersion) -> usize {
        let index = self.find(&map.name).unwrap_or_else(|| {
            self.maps.push(MapCoverage::new(&map.name, map.fingerprint));
            self.maps.len() - 1
        });
        if self.maps[index].fingerprint != map.fingerprint {
            say(format_args!("the map {} has changed, so its coverage starts again", map.name));
            self.maps[index] = MapCoverage::new(&map.name, map.fingerprint);
        }
        index
    }
}
