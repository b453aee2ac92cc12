//! All that the autoplayer needs to know of the game.

use glam::Vec2;
use hemiola_autoplay::{MapVersion, Playable};
use hemiola_nav::Grid;

use super::game::{CELLARS, Cellars};

impl Playable for Cellars {
    fn maps(&self) -> Vec<MapVersion> {
        CELLARS.map(|name| MapVersion::new(name, 1)).into()
    }

    fn map(&self) -> &str {
        &self.cellar
    }

    fn ground(&self) -> &Grid {
        &self.floor
    }

    fn position(&self) -> Vec2 {
        self.mouse
    }

    fn travel(&mut self, map: &str) -> Result<(), Box<dyn std::error::Error>> {
        *self = Self::new(map);
        Ok(())
    }
}
