//! The ground: a height field of hills inside a rim of mountains.

use std::hint::select_unpredictable as select;

use glam::{Vec2, Vec3, Vec3A, vec2, vec3};
use serde::{Deserialize, Serialize};

use crate::random::fold;

/// Width of the mountains around the edge, in metres.
pub(crate) const RIM: f32 = 48.0;

/// A square of hills centred on the origin. Positions outside it get the values of its edge.
#[derive(Clone, Debug)]
pub struct Terrain {
    half_size: f32,
    plan: TerrainPlan,
    /// Grid points along one side.
    side: usize,
    points: Vec<Point>,
}

/// All that a terrain follows from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct TerrainPlan {
    pub seed: u64,
    /// From the origin to the edge.
    blocks: u8,
}

impl TerrainPlan {
    /// In metres.
    const BLOCK: f32 = 32.0;

    pub(crate) fn half_size(self) -> f32 {
        f32::from(self.blocks) * Self::BLOCK
    }
}

impl From<TerrainPlan> for Terrain {
    fn from(plan: TerrainPlan) -> Self {
        Self::new(plan.seed, plan.half_size() - RIM)
    }
}

#[derive(Clone, Copy, Debug)]
struct Point {
    height: f32,
    lushness: f32,
}

/// The ground at one place.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ground {
    pub height: f32,
    /// Rise per metre along x and z.
    pub slope: Vec2,
    pub lushness: f32,
}

impl Terrain {
    /// The grid spacing in metres. [`height`](Self::height) lies exactly on a mesh with its vertices at multiples
    /// of this, whose cells are split from their lowest x and z to their highest.
    pub const CELL: f32 = 4.0;

    /// Hills out to at least `valley` metres from the origin, with the rim beyond.
    pub(crate) fn new(seed: u64, valley: f32) -> Self {
        let plan = TerrainPlan { seed, blocks: ((valley + RIM) / TerrainPlan::BLOCK).ceil() as u8 };
        let half_size = plan.half_size();
        let side = (2.0 * half_size / Self::CELL) as usize + 1;
        let points = (0..side * side).map(|index| {
            let at = vec2((index % side) as f32, (index / side) as f32) * Self::CELL - half_size;
            let layer = |layer: u64, wavelength: f32| noise(fold(seed, layer), at / wavelength);
            let hills = 9.0 * layer(0, 110.0) + 2.6 * layer(1, 47.0) + 0.45 * layer(2, 13.0);
            let rim = smooth(((at.abs().max_element() - (half_size - RIM)) / RIM).clamp(0.0, 1.0));
            let mountains = if rim > 0.0 { rim * (32.0 + 14.0 * layer(3, 52.0) + 4.0 * layer(4, 17.0)) } else { 0.0 };
            let lushness = (0.58 + 0.4 * layer(5, 36.0) - hills / 40.0) * (1.0 - rim);
            Point { height: hills + mountains, lushness: lushness.clamp(0.0, 1.0) }
        });
        Self { half_size, plan, side, points: points.collect() }
    }

    /// The terrain spans this many metres from the origin along x and z.
    pub fn half_size(&self) -> f32 {
        self.half_size
    }

    pub(crate) fn plan(&self) -> TerrainPlan {
        self.plan
    }

    /// The linear colour of the ground, which its grass takes too.
    pub fn color(&self, x: f32, z: f32) -> Vec3 {
        crate::content::ground::color(self, vec2(x, z))
    }

    /// The height of the ground in metres.
    pub fn height(&self, x: f32, z: f32) -> f32 {
        self.ground(vec2(x, z)).height
    }

    /// The unit normal of the ground.
    pub fn normal(&self, x: f32, z: f32) -> Vec3 {
        let slope = self.ground(vec2(x, z)).slope;
        vec3(-slope.x, 1.0, -slope.y).normalize()
    }

    /// How good the grazing is, from 0 (bare) to 1.
    pub fn lushness(&self, x: f32, z: f32) -> f32 {
        self.ground(vec2(x, z)).lushness
    }

    /// Free of branches: which triangle an animal stands on cannot be predicted.
    #[inline(always)]
    pub(crate) fn ground(&self, at: Vec2) -> Ground {
        let last = (self.side - 1) as f32;
        let grid = (at.extend(0.0).to_vec3a() + self.half_size) * (1.0 / Self::CELL);
        let grid = grid.max(Vec3A::ZERO).min(Vec3A::splat(last));
        let cell = grid.min(Vec3A::splat(last - 1.0)).as_ivec3();
        let within = grid - cell.as_vec3a();
        let index = cell.y as usize * self.side + cell.x as usize;
        let below_diagonal = within.x >= within.y;
        let points = &self.points[index..index + self.side + 2];
        let (low, corner, high) = (points[0], points[select(below_diagonal, 1, self.side)], points[self.side + 1]);
        let (further, nearer) = select(below_diagonal, (within.x, within.y), (within.y, within.x));
        let (first, second) = (corner.height - low.height, high.height - corner.height);
        Ground {
            height: low.height + first * further + second * nearer,
            slope: select(below_diagonal, vec2(first, second), vec2(second, first)) * (1.0 / Self::CELL),
            lushness: low.lushness
                + (corner.lushness - low.lushness) * further
                + (high.lushness - corner.lushness) * nearer,
        }
    }
}

/// Value noise in `-1..1` with one lattice point per unit.
pub(crate) fn noise(seed: u64, at: Vec2) -> f32 {
    let cell = at.floor();
    let corner = |dx: i32, dy: i32| {
        let key = u64::from((cell.x as i32 + dx) as u32) << 32 | u64::from((cell.y as i32 + dy) as u32);
        (fold(seed, key) >> 40) as f32 / (1 << 23) as f32 - 1.0
    };
    let (u, v) = (smooth(at.x - cell.x), smooth(at.y - cell.y));
    let row = |dy| corner(0, dy) * (1.0 - u) + corner(1, dy) * u;
    row(0) * (1.0 - v) + row(1) * v
}

/// Eases `0..1` in and out.
pub(crate) fn smooth(t: f32) -> f32 {
    t * t * (3.0 - 2.0 * t)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ground_has_no_steps_between_triangles_or_past_the_edge() {
        let terrain = Terrain::new(3, 60.0);
        let heights: Vec<f32> = (-3000..3000).map(|i| terrain.height(i as f32 * 0.05, i as f32 * 0.031)).collect();
        assert!(heights.windows(2).all(|pair| (pair[0] - pair[1]).abs() < 0.2));
        assert!(heights.iter().any(|height| (height - heights[3000]).abs() > 3.0), "the land is flat");
    }
}
