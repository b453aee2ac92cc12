//! Following one path, and noticing when that fails.

use glam::Vec2;
use hemiola_nav::{Cell, Grid, Path};

/// Getting nearer by less than this share of a cell is no progress.
const PROGRESS: f32 = 0.2;

pub(super) struct Leg {
    pub path: Path,
    next: usize,
    /// The nearest that the player has come to the next cell.
    nearest: f32,
    /// Seconds since then.
    pub stalled: f32,
}

impl Leg {
    pub(super) fn new(path: Path) -> Self {
        Self { next: 1.min(path.cells().len() - 1), path, nearest: f32::INFINITY, stalled: 0.0 }
    }

    pub(super) fn goal(&self) -> Cell {
        self.path.cells()[self.path.cells().len() - 1]
    }

    /// The cell that the player is heading for.
    pub(super) fn ahead(&self) -> Cell {
        self.path.cells()[self.next]
    }

    /// The way to go, or `None` at the goal. `stride` is how far the last frame moved the player.
    pub(super) fn follow(&mut self, grid: &Grid, at: Vec2, stride: f32, dt: f32) -> Option<Vec2> {
        // A player who moves several cells a frame would otherwise run to and fro over each of them.
        let close = (0.45 * grid.cell_size()).max(0.75 * stride);
        loop {
            let way = grid.center(*self.path.cells().get(self.next)?) - at;
            let distance = way.length();
            if distance > close {
                self.stalled += dt;
                if distance < self.nearest - PROGRESS * grid.cell_size() {
                    (self.nearest, self.stalled) = (distance, 0.0);
                }
                return Some(way / distance);
            }
            (self.next, self.nearest) = (self.next + 1, f32::INFINITY);
        }
    }
}
