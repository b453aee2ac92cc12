//! The ground: a height field of hills inside a rim of mountains, or an artist's own.

use std::hint::select_unpredictable as select;
use std::sync::Arc;

use glam::{UVec2, Vec2, Vec3, Vec3A, vec2, vec3};
use serde::{Deserialize, Serialize};

use crate::math;
use crate::random::fold;

/// Width of the mountains around the edge, in metres.
pub(crate) const RIM: f32 = 48.0;

/// The spacing of the built-in terrains' samples, in metres.
const CELL: f32 = 4.0;
/// A small ground of an artist's is widened by bare land, which levels out over this many metres.
const APRON: f32 = 40.0;
/// To keep within this many samples a side, it is then sampled more coarsely.
const MOST_WIDENED_SAMPLES: f32 = 2048.0;

/// A rectangle of land centred on the origin. Positions outside it get the values of its edge.
#[derive(Clone, Debug)]
pub struct Terrain {
    origin: Vec2,
    spacing: Vec2,
    /// The inverse of the spacing.
    cells_per_metre: Vec2,
    samples: [u32; 2],
    plan: TerrainPlan,
    points: Vec<Point>,
    /// The artist's ground that it lies under, and the colour of the land around that.
    own: Option<(Arc<hemiola_foliage::Ground>, Vec3)>,
}

/// All that a built-in terrain follows from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct TerrainPlan {
    pub seed: u64,
    /// From the origin to the edge.
    blocks: u8,
}

impl TerrainPlan {
    /// In metres.
    const BLOCK: f32 = 32.0;
    /// Names an artist's ground, of which there is at most one. No built-in terrain is so small.
    const OWN: Self = Self { seed: 0, blocks: 0 };

    pub(crate) fn is_own(self) -> bool {
        self == Self::OWN
    }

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
    /// Hills out to at least `valley` metres from the origin, with the rim beyond.
    pub(crate) fn new(seed: u64, valley: f32) -> Self {
        let plan = TerrainPlan { seed, blocks: ((valley + RIM) / TerrainPlan::BLOCK).ceil() as u8 };
        let half_size = plan.half_size();
        let side = (2.0 * half_size / CELL) as u32 + 1;
        Self::sampled(Vec2::splat(-half_size), Vec2::splat(CELL), [side; 2], plan, |at| {
            let layer = |layer: u64, wavelength: f32| noise(fold(seed, layer), at / wavelength);
            let hills = 9.0 * layer(0, 110.0) + 2.6 * layer(1, 47.0) + 0.45 * layer(2, 13.0);
            let rim = smooth(((at.abs().max_element() - (half_size - RIM)) / RIM).clamp(0.0, 1.0));
            let mountains = if rim > 0.0 { rim * (32.0 + 14.0 * layer(3, 52.0) + 4.0 * layer(4, 17.0)) } else { 0.0 };
            let lushness = (0.58 + 0.4 * layer(5, 36.0) - hills / 40.0) * (1.0 - rim);
            Point { height: hills + mountains, lushness: lushness.clamp(0.0, 1.0) }
        })
    }

    /// The land under an artist's ground, out to at least `valley` metres from the origin.
    pub(crate) fn under(ground: Arc<hemiola_foliage::Ground>, valley: f32) -> Self {
        let ([low, high], cells) = (ground.corners(), UVec2::from(ground.samples()).as_vec2() - 1.0);
        let (size, fine) = (high - low, (high - low) / cells);
        let widened = Vec2::select(size.cmplt(Vec2::splat(2.0 * valley)), 2.0 * valley / fine, Vec2::ONE);
        let stride = (widened / MOST_WIDENED_SAMPLES).ceil();
        let (spacing, margin) = (fine * stride, ((valley - size / 2.0) / (fine * stride)).ceil().max(Vec2::ZERO));
        let samples = ((cells / stride).ceil() + 2.0 * margin + 1.0).as_uvec2().into();

        let rim = (0..64_u8).map(|step| math::unit(f32::from(step) / 64.0 * std::f32::consts::TAU) * size.length());
        let level = rim.clone().map(|at| ground.height(at)).sum::<f32>() / 64.0;
        let color = rim.filter_map(|at| ground.color(at)).sum::<Vec3>() / 64.0;
        let point = |at| {
            let (edge, beyond) = (ground.height(at), beyond(&ground, at));
            Point { height: edge + (level - edge) * beyond, lushness: 1.0 }
        };
        let terrain = Self::sampled(low - margin * spacing, spacing, samples, TerrainPlan::OWN, point);
        Self { own: Some((ground, color)), ..terrain }
    }

    fn sampled(
        origin: Vec2,
        spacing: Vec2,
        samples: [u32; 2],
        plan: TerrainPlan,
        point: impl Fn(Vec2) -> Point,
    ) -> Self {
        let bare =
            Self { origin, spacing, cells_per_metre: spacing.recip(), samples, plan, points: Vec::new(), own: None };
        Self { points: bare.places().map(point).collect(), ..bare }
    }

    /// The terrain spans at least this many metres from the origin along x and z.
    pub fn half_size(&self) -> f32 {
        -self.origin.max_element()
    }

    /// How far from the origin the player may walk, along x and z.
    pub(crate) fn walkable(&self) -> Vec2 {
        -self.origin - if self.is_own() { 1.0 } else { 0.6 * RIM }
    }

    pub(crate) fn is_own(&self) -> bool {
        self.own.is_some()
    }

    /// The (x, z) of its first sample. [`height`](Self::height) lies exactly on a mesh through the samples, whose cells
    /// are split from their lowest x and z to their highest.
    pub fn origin(&self) -> Vec2 {
        self.origin
    }

    /// Metres between samples, along x and z.
    pub fn spacing(&self) -> Vec2 {
        self.spacing
    }

    /// Samples along x and z.
    pub fn samples(&self) -> [u32; 2] {
        self.samples
    }

    /// The (x, z) of each sample, row by row.
    pub fn places(&self) -> impl Iterator<Item = Vec2> + use<> {
        let Self { origin, spacing, samples: [columns, rows], .. } = *self;
        (0..columns * rows).map(move |index| origin + UVec2::new(index % columns, index / columns).as_vec2() * spacing)
    }

    pub(crate) fn plan(&self) -> TerrainPlan {
        self.plan
    }

    /// The linear colour of the ground, which its grass takes too.
    pub fn color(&self, x: f32, z: f32) -> Vec3 {
        let at = vec2(x, z);
        match &self.own {
            Some((ground, around)) => ground.color(at).unwrap_or(*around).lerp(*around, beyond(ground, at)),
            None => crate::content::ground::color(self, at),
        }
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
        let (row, last) =
            (self.samples[0] as usize, (UVec2::from(self.samples).as_vec2() - 1.0).extend(1.0).to_vec3a());
        let grid = ((at - self.origin) * self.cells_per_metre).extend(0.0).to_vec3a().max(Vec3A::ZERO).min(last);
        let cell = grid.min(last - 1.0).as_ivec3();
        let within = grid - cell.as_vec3a();
        let index = cell.y as usize * row + cell.x as usize;
        let below_diagonal = within.x >= within.y;
        let points = &self.points[index..index + row + 2];
        let (low, corner, high) = (points[0], points[select(below_diagonal, 1, row)], points[row + 1]);
        let (further, nearer) = select(below_diagonal, (within.x, within.y), (within.y, within.x));
        let (first, second) = (corner.height - low.height, high.height - corner.height);
        Ground {
            height: low.height + first * further + second * nearer,
            slope: select(below_diagonal, vec2(first, second), vec2(second, first)) * self.cells_per_metre,
            lushness: low.lushness
                + (corner.lushness - low.lushness) * further
                + (high.lushness - corner.lushness) * nearer,
        }
    }
}

/// From 0 on an artist's ground to 1 where the land around it is level.
fn beyond(ground: &hemiola_foliage::Ground, at: Vec2) -> f32 {
    let [low, high] = ground.corners();
    smooth((at.distance(at.clamp(low, high)) / APRON).min(1.0))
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
