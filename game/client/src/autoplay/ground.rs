//! The game as the autoplayer sees it.

use glam::{Vec2, Vec3Swizzles};
use groveback_sim::Game;
use hemiola_autoplay::{MapId, Playable};
use hemiola_nav::Grid;

/// How near the terrain's edge a player can walk, in metres, with a margin.
const BORDER: f32 = 32.0;

/// A scene without maps: all of its valley is open.
pub struct Plain {
    id: MapId,
    grid: Grid,
}

impl Plain {
    pub fn new(game: &Game) -> Self {
        let (config, half) = (game.config(), game.terrain().half_size() - BORDER);
        let grid = Grid::new(Vec2::splat(-half), 2.0, half as u32, half as u32).expect("a valley is of moderate size");
        Self { id: MapId::new(config.scene.name(), config.seed), grid }
    }
}

pub struct Ground<'a> {
    pub game: &'a Game,
    pub plain: &'a Plain,
}

impl Playable for Ground<'_> {
    fn maps(&self) -> Vec<MapId> {
        vec![self.plain.id.clone()]
    }

    fn map(&self) -> &str {
        self.game.config().scene.name()
    }

    fn ground(&self) -> &Grid {
        &self.plain.grid
    }

    fn position(&self) -> Vec2 {
        self.game.player().position.xz()
    }

    fn is_busy(&self) -> bool {
        self.game.player().riding.is_some()
    }
}
