//! The ground's colours: grass that follows the grazing, rock on the slopes, and snow on the peaks.

use glam::{Vec2, Vec3, vec2};
use groveback_sim::Terrain;
use hemiola_render::{RenderError, Renderer};

use super::{scenery::Dice, shape::rgb};

pub fn upload(terrain: &Terrain, renderer: &mut Renderer) -> Result<(), RenderError> {
    let origin = Vec2::splat(-terrain.half_size());
    let side = (2.0 * terrain.half_size() / Terrain::CELL) as u32 + 1;
    let points =
        (0..side * side).map(|index| origin + vec2((index % side) as f32, (index / side) as f32) * Terrain::CELL);
    let (heights, colors): (Vec<f32>, Vec<[f32; 3]>) =
        points.map(|at| (terrain.height(at.x, at.y), color(terrain, at).to_array())).unzip();
    renderer.set_terrain(hemiola_render::Terrain::new(origin, Terrain::CELL, side, &heights, &colors))
}

/// The linear colour of the ground at (x, z).
pub(super) fn color(terrain: &Terrain, at: Vec2) -> Vec3 {
    let ramp = |value: f32, from: f32, to: f32| ((value - from) / (to - from)).clamp(0.0, 1.0);
    let speckle = Dice::at(at.as_ivec2(), 0).between(-1.0, 1.0);
    let height = terrain.height(at.x, at.y) + 2.0 * speckle;
    let lushness = terrain.lushness(at.x, at.y) + 0.05 * speckle;
    let steepness = 1.0 - terrain.normal(at.x, at.y).y;
    rgb(0xbfae66)
        .lerp(rgb(0x8aa94e), ramp(lushness, 0.2, 0.5))
        .lerp(rgb(0x558c47), ramp(lushness, 0.55, 0.95))
        .lerp(rgb(0x4f7d4c), ramp(height, 9.0, 15.0))
        .lerp(rgb(0x8b8886), ramp(height + 12.0 * steepness, 24.0, 31.0))
        .lerp(rgb(0xf4f6fa), ramp(height, 36.0, 39.0))
        * (1.0 + 0.07 * speckle)
}
