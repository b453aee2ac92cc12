//! Which map to test next.

use crate::coverage::{Coverage, MapCoverage};
use crate::{MapVersion, say};

pub(crate) struct Itinerary {
    /// The game's maps, as indices into the coverage.
    offered: Vec<usize>,
    /// The maps that this run cannot get to.
    pub closed: Vec<String>,
    launch: u32,
    /// How many passes the launch is to play of each map.
    wanted: Option<u32>,
}

impl Itinerary {
    pub(crate) fn new(launch: u32, wanted: Option<u32>) -> Self {
        Self { offered: Vec::new(), closed: Vec::new(), launch, wanted }
    }

    /// Takes in the game's maps as they now are.
    pub(crate) fn update(&mut self, coverage: &mut Coverage, maps: &[MapVersion]) {
        self.offered = maps.iter().map(|map| coverage.admit(map)).collect();
    }

    pub(crate) fn close(&mut self, map: &str, cause: &str) {
        if !self.closed.iter().any(|closed| closed == map) {
            say(format_args!("cannot travel to {map}: {cause}"));
            self.closed.push(map.to_owned());
        }
    }

    fn open<'a>(&self, coverage: &'a Coverage, here: &str) -> impl Iterator<Item = &'a MapCoverage> {
        let maps = self.offered.iter().map(|&index| &coverage.maps[index]);
        maps.filter(move |map| map.name == here || !self.closed.contains(&map.name))
    }

    /// A map's passes, and the share of the next one. A launch that counts passes looks only at its own.
    fn progress(&self, map: &MapCoverage) -> (u32, u32) {
        let share = (map.pass_covered() * 1e6) as u32;
        match self.wanted {
            None => (map.passes, share),
            Some(_) if map.launch.number == self.launch => (map.launch.passes, share),
            Some(_) => (0, 0),
        }
    }

    /// The map with the fewest passes, and of those the least covered. A tie saves the journey.
    pub(crate) fn neediest<'a>(&self, coverage: &'a Coverage, here: &str) -> Option<&'a str> {
        self.open(coverage, here).min_by_key(|map| (self.progress(map), map.name != here)).map(|map| map.name.as_str())
    }

    pub(crate) fn is_done(&self, coverage: &Coverage, here: &str) -> bool {
        self.wanted.is_some_and(|wanted| self.open(coverage, here).all(|map| self.progress(map).0 >= wanted))
    }
}
