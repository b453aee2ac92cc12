//! The game as the autoplayer sees it.

use glam::{Vec2, Vec3Swizzles};
use groveback_sim::Game;
use hemiola_autoplay::{MapVersion, Playable};
use hemiola_nav::Grid;

/// How near the terrain's edge a player can walk, in metres, with a margin.
const BORDER: f32 = 32.0;

/// Where the autoplayer may go.
pub struct Range {
    /// Whether to test only the map that the game starts on.
    one_map: bool,
    start: Option<usize>,
    /// The ground of a scene without maps: all of its valley is open.
    valley: Option<Grid>,
    /// The map that the next frame's input is to ask for.
    pub journey: Option<usize>,
}

impl Range {
    pub fn new(one_map: bool) -> Self {
        Self { one_map, start: None, valley: None, journey: None }
    }

    /// Call it before the first [`Ground`] is made.
    pub fn survey(&mut self, game: &Game) {
        let half = game.terrain().half_size() - BORDER;
        let valley = || Grid::new(Vec2::splat(-half), 2.0, half as u32, half as u32).expect("a valley is not vast");
        self.start = game.map();
        self.valley = game.navigation().is_none().then(valley);
    }
}

pub struct Ground<'a> {
    pub game: &'a Game,
    pub range: &'a mut Range,
}

impl Playable for Ground<'_> {
    fn maps(&self) -> Vec<MapVersion> {
        if self.game.maps().is_empty() {
            return vec![MapVersion::new(self.map(), 0)];
        }
        let wanted = self
            .game
            .maps()
            .iter()
            .enumerate()
            .filter(|&(index, _)| !self.range.one_map || self.range.start == Some(index));
        wanted.map(|(_, map)| MapVersion::new(map.name(), map.fingerprint())).collect()
    }

    fn map(&self) -> &str {
        self.game.map().map_or(self.game.config().scene.name(), |index| self.game.maps()[index].name())
    }

    fn ground(&self) -> &Grid {
        self.game.navigation().or(self.range.valley.as_ref()).expect("the range has been surveyed")
    }

    fn position(&self) -> Vec2 {
        self.game.player().position.xz()
    }

    fn travel(&mut self, map: &str) -> Result<(), Box<dyn std::error::Error>> {
        self.range.journey = self.game.maps().iter().position(|other| other.name() == map);
        self.range.journey.map(drop).ok_or_else(|| "this scene has no maps".into())
    }

    fn is_busy(&self) -> bool {
        self.game.player().riding.is_some()
    }
}
