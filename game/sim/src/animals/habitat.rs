//! All that an animal knows of the world, apart from its group.

use std::sync::Arc;
use std::sync::atomic::AtomicU32;

use glam::{Vec2, Vec3};
use hemiola_nav::Grid;

use crate::Terrain;

/// An animal that finds itself inside something solid looks this many cells far for open ground.
const WAY_OUT: f32 = 24.0;
/// An animal steps aside when it is this many metres from a creature's foot.
const FOOT_MARGIN: f32 = 1.5;

pub(crate) struct Habitat {
    pub terrain: Arc<Terrain>,
    pub seconds: f32,
    pub player: Vec3,
    pub horn: Horn,
    /// The present map's solid actors. Beyond its edge all is open.
    pub solids: Option<Grid>,
    /// The feet of the creatures near the player, each with its radius.
    pub feet: Vec<(Vec2, f32)>,
    /// Searches for a way out in this frame. Relaxed: it is only read once the ticks are over.
    pub startled: AtomicU32,
}

/// The latest blast of the horn. Each animal learns of it in its own next tick, so sounding it costs nothing.
#[derive(Clone, Copy, Default)]
pub(crate) struct Horn {
    /// Counts the blasts, and wraps.
    pub blast: u8,
    pub place: Vec2,
}

impl Horn {
    /// It startles animals within this many metres.
    pub const RANGE: f32 = 60.0;
}

impl Habitat {
    pub(super) fn new(terrain: Arc<Terrain>, player: Vec3) -> Self {
        let feet = Vec::with_capacity(64);
        Self { terrain, seconds: 0.0, player, horn: Horn::default(), solids: None, feet, startled: AtomicU32::new(0) }
    }

    #[inline]
    pub(super) fn is_open(&self, at: Vec2) -> bool {
        self.solids.as_ref().is_none_or(|grid| grid.cell_at(at).is_none_or(|cell| grid.is_open(cell)))
    }

    /// Whether nothing solid lies on the way between two places.
    #[inline]
    pub(super) fn is_clear(&self, from: Vec2, to: Vec2) -> bool {
        let Some(grid) = &self.solids else { return true };
        match (grid.cell_at(from), grid.cell_at(to)) {
            (Some(from), Some(to)) => grid.is_line_open(from, to),
            (_, to) => to.is_none_or(|cell| grid.is_open(cell)),
        }
    }

    /// Where an animal ends up whose way was not clear: where it was, unless a gate has closed on it.
    #[cold]
    pub(super) fn stop_short(&self, from: Vec2, to: Vec2) -> Vec2 {
        let Some(grid) = self.solids.as_ref().filter(|_| !self.is_open(from)) else { return from };
        grid.nearest_open(from, WAY_OUT * grid.cell_size()).map_or(to, |cell| grid.center(cell))
    }

    /// The velocity nearest to the one wanted that meets nothing solid for some seconds.
    #[inline]
    pub(super) fn steer(&self, at: Vec2, velocity: Vec2, seconds: f32) -> Vec2 {
        if self.is_clear(at, at + velocity * seconds) { velocity } else { self.veer(at, velocity, seconds) }
    }

    #[cold]
    fn veer(&self, at: Vec2, velocity: Vec2, seconds: f32) -> Vec2 {
        let turns = [(0.7, 0.7), (0.7, -0.7), (0.0, 0.5), (0.0, -0.5)];
        let mut choices = turns.into_iter().map(|turn| Vec2::from(turn).rotate(velocity));
        let stuck = if self.is_open(at) { Vec2::ZERO } else { velocity };
        choices.find(|&turned| self.is_clear(at, at + turned * seconds)).unwrap_or(stuck)
    }

    /// The way out from under a creature's foot, or zero.
    #[inline]
    pub(super) fn away_from_feet(&self, at: Vec2) -> Vec2 {
        let near = self.feet.iter().find(|(sole, radius)| at.distance_squared(*sole) < (radius + FOOT_MARGIN).powi(2));
        near.map_or(Vec2::ZERO, |(sole, _)| (at - *sole).normalize_or(Vec2::X))
    }
}
