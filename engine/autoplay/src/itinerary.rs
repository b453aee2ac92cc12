//! Which map to test next.

use crate::coverage::{Coverage, MapCoverage};
use crate::{MapVersion, say};

#[derive(Default)]
pub(crate) struct Itinerary {
    /// The game's maps, as indices into the coverage.
    offered: Vec<usize>,
    /// The maps that this run cannot get to.
    closed: Vec<String>,
}

impl Itinerary {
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

    /// The map with the fewest passes, and of those the least covered. A tie saves the journey.
    pub(crate) fn neediest<'a>(&self, coverage: &'a Coverage, here: &str) -> Option<&'a str> {
        let tested = |map: &MapCoverage| (map.passes, (map.pass_covered() * 1e6) as u32, map.name != here);
        self.open(coverage, here).min_by_key(|map| tested(map)).map(|map| map.name.as_str())
    }

    pub(crate) fn all_have(&self, coverage: &Coverage, here: &str, passes: u32) -> bool {
        self.open(coverage, here).all(|map| map.passes >= passes)
    }
}
