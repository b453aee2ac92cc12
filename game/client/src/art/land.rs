//! The terrain, as the renderer takes it.

use groveback_sim::Terrain;
use hemiola_render::{RenderError, Renderer};

pub fn upload(terrain: &Terrain, renderer: &mut Renderer) -> Result<(), RenderError> {
    let (spacing, [columns, rows]) = (terrain.spacing(), terrain.samples());
    let (heights, colors): (Vec<f32>, Vec<[f32; 3]>) =
        terrain.places().map(|at| (terrain.height(at.x, at.y), terrain.color(at.x, at.y).to_array())).unzip();
    let mut land = hemiola_render::Terrain::new(terrain.origin(), spacing.x, columns, &heights, &colors);
    land.along_z = Some((spacing.y, rows));
    renderer.set_terrain(land)
}
