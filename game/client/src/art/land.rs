//! The terrain, as the renderer takes it.

use glam::{Vec2, vec2};
use groveback_sim::Terrain;
use hemiola_render::{RenderError, Renderer};

pub fn upload(terrain: &Terrain, renderer: &mut Renderer) -> Result<(), RenderError> {
    let origin = Vec2::splat(-terrain.half_size());
    let side = (2.0 * terrain.half_size() / Terrain::CELL) as u32 + 1;
    let points =
        (0..side * side).map(|index| origin + vec2((index % side) as f32, (index / side) as f32) * Terrain::CELL);
    let (heights, colors): (Vec<f32>, Vec<[f32; 3]>) =
        points.map(|at| (terrain.height(at.x, at.y), terrain.color(at.x, at.y).to_array())).unzip();
    renderer.set_terrain(hemiola_render::Terrain::new(origin, Terrain::CELL, side, &heights, &colors))
}
