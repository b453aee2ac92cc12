//! What grows on the terrain: grass, drifts of flowers, and woods around the creatures' lanes.
//!
//! A server and its clients must lay out the same plants, so nothing that decides a root uses `sin` or `cos`.

use std::sync::Arc;

use glam::{Vec2, Vec3};
use hemiola_foliage::{ContentError, Cover, Ground, HostId, Mesh, Preset, Scatter};
use hemiola_trace::MemoryTag;

use super::plants::Plant::{self, *};
use super::sculpt::linear;
use crate::Terrain;
use crate::random::fold;
use crate::terrain::{RIM, noise};

/// The side of a tile, in metres.
pub(crate) const TILE: f32 = 16.0;
const PRESETS: u64 = 3;
/// Tufts of grass grow in clumps of this many.
const CLUMP: u32 = 14;

/// One kind of the ground's presets.
struct Layer {
    /// It says which [`Resource`](crate::Resource) the kind yields.
    name: &'static str,
    /// A species that is listed twice is twice as common.
    species: &'static [Plant],
    per_tile: u32,
    scale: [f32; 2],
    grow_seconds: f32,
    max_slope: f32,
    /// How many metres its roots stay from walls and paths.
    clearance: f32,
    /// The share that grows at a place.
    density: fn(&Terrain, Vec2) -> f32,
}

const fn flowers(
    name: &'static str,
    species: &'static [Plant],
    per_tile: u32,
    density: fn(&Terrain, Vec2) -> f32,
) -> Layer {
    Layer { name, species, per_tile, scale: [0.8, 1.25], grow_seconds: 60.0, max_slope: 0.6, clearance: 0.1, density }
}

const LAYERS: [Layer; 7] = [
    Layer {
        name: "pinewood",
        species: &[Pine],
        per_tile: 8,
        scale: [1.7, 3.3],
        grow_seconds: 240.0,
        max_slope: 1.5,
        clearance: 3.0,
        density: |terrain, at| {
            woods(terrain, at) * ramp(terrain.height(at.x, at.y) + 14.0 * patches(terrain, 1, at, 45.0), -6.0, 8.0)
        },
    },
    Layer {
        name: "hardwood",
        species: &[Oak, Oak, Oak, Birch, Maple],
        per_tile: 4,
        scale: [1.7, 2.8],
        grow_seconds: 240.0,
        max_slope: 1.0,
        clearance: 2.5,
        density: |terrain, at| {
            woods(terrain, at) * ramp(terrain.height(at.x, at.y) + 14.0 * patches(terrain, 1, at, 45.0), 16.0, 2.0)
        },
    },
    Layer {
        name: "grass",
        species: &[Sward],
        per_tile: 1_100 * CLUMP,
        scale: [0.6, 1.3],
        grow_seconds: 45.0,
        max_slope: 1.3,
        clearance: 0.0,
        density: |terrain, at| ramp(rockiness(terrain, at), 0.6, 0.1),
    },
    Layer {
        name: "berries",
        species: &[Shrub],
        per_tile: 9,
        // Small enough to count as ground cover.
        scale: [0.55, 1.1],
        grow_seconds: 90.0,
        max_slope: 0.8,
        clearance: 1.2,
        density: |terrain, at| (drift(terrain, 2, at) + 0.5 * woods(terrain, at)) * ramp(at.length(), 30.0, 45.0),
    },
    flowers("poppy crop", &[Poppy], 800, |terrain, at| drift(terrain, 3, at)),
    flowers("daisy crop", &[Daisy], 800, |terrain, at| drift(terrain, 4, at)),
    flowers("lupin fibre", &[Lupin], 450, |terrain, at| drift(terrain, 5, at)),
];

/// From 0 at `from` to 1 at `to`.
fn ramp(value: f32, from: f32, to: f32) -> f32 {
    ((value - from) / (to - from)).clamp(0.0, 1.0)
}

/// From -1 to 1, in patches of about `size` metres.
fn patches(terrain: &Terrain, stream: u64, at: Vec2, size: f32) -> f32 {
    noise(fold(terrain.plan().seed, 100 + stream), at / size)
}

fn drift(terrain: &Terrain, stream: u64, at: Vec2) -> f32 {
    let share = ramp(patches(terrain, stream, at, 15.0), 0.1, 0.7);
    (0.015 + share * share) * ramp(terrain.height(at.x, at.y), 18.0, 10.0)
}

/// Trees stand beyond the outermost lane and below the tree line, where no creature walks through them.
fn woods(terrain: &Terrain, at: Vec2) -> f32 {
    let outside = ramp(at.length() - (terrain.half_size() - RIM), -10.0, 0.0);
    outside * ramp(patches(terrain, 6, at, 30.0), -0.7, -0.1) * ramp(terrain.height(at.x, at.y), 31.0, 22.0)
}

fn rockiness(terrain: &Terrain, at: Vec2) -> f32 {
    let height = terrain.height(at.x, at.y) + 2.0 * patches(terrain, 7, at, 5.0);
    ramp(height + 12.0 * (1.0 - terrain.normal(at.x, at.y).y), 27.0, 34.0)
}

/// The linear colour of the ground: grass that follows the grazing and is dark under trees, then rock, then snow.
pub(crate) fn color(terrain: &Terrain, at: Vec2) -> Vec3 {
    let speckle = patches(terrain, 7, at, 5.0);
    let lushness = terrain.lushness(at.x, at.y) + 0.07 * speckle;
    linear(0xb3a656)
        .lerp(linear(0x84a246), ramp(lushness, 0.2, 0.5))
        .lerp(linear(0x54904a), ramp(lushness, 0.55, 0.95))
        .lerp(linear(0x5a7d47), ramp(terrain.height(at.x, at.y), 9.0, 15.0))
        .lerp(linear(0x36573a), 0.8 * woods(terrain, at))
        .lerp(linear(0x7d7c80), rockiness(terrain, at))
        .lerp(linear(0xe4e8f0), ramp(terrain.height(at.x, at.y) + 2.0 * speckle, 38.0, 41.0))
}

/// The presets that the tiles of every terrain choose from.
pub(crate) fn presets() -> Result<Vec<Arc<Preset>>, ContentError> {
    let _memory = MemoryTag::new("content/ground").enter();
    let kinds = LAYERS.each_ref().map(|layer| {
        let meshes = layer.species.iter().map(|&plant| wild(plant));
        let mut scatter = Scatter::new(layer.name, meshes, layer.per_tile as f32 / (TILE * TILE));
        scatter.clump = if layer.species == [Sward] { CLUMP } else { 1 };
        (scatter.scale, scatter.unevenness, scatter.grow_seconds) = (layer.scale, 1.0, layer.grow_seconds);
        scatter
    });
    (0..PRESETS).map(|seed| Preset::scattered(format!("ground {seed}"), TILE, &kinds, seed).map(Arc::new)).collect()
}

/// A name of its own lets it have another draw distance than the same species on a creature.
fn wild(plant: Plant) -> Mesh {
    let mut mesh = plant.mesh();
    mesh.name.insert_str(0, "wild ");
    mesh
}

/// Lays the presets over a terrain.
pub(crate) fn plant(terrain: &Terrain, presets: &[Arc<Preset>], first: HostId) -> Result<Arc<Ground>, ContentError> {
    let samples = || terrain.places();
    let heights: Vec<f32> = samples().map(|at| terrain.height(at.x, at.y)).collect();
    let colors: Vec<[f32; 3]> = samples().map(|at| color(terrain, at).into()).collect();
    let mut ground = Ground::builder(terrain.origin(), terrain.spacing().x, terrain.samples(), &heights);
    ground.tiles(TILE, presets.iter().cloned()).colors(&colors).seed(terrain.plan().seed as u32).first_tile(first);
    for layer in &LAYERS {
        let mut cover = Cover::default();
        cover.density = samples().map(|at| (layer.density)(terrain, at)).collect();
        (cover.max_slope, cover.tint) = (layer.max_slope, f32::from(layer.species == [Sward]));
        cover.clearance = layer.clearance;
        ground.cover(layer.name, cover);
    }
    ground.build()
}

#[cfg(test)]
mod tests {
    /// Saves name the plants of the ground by these layouts.
    #[test]
    fn the_scatterer_lays_every_root_where_released_builds_did() {
        let fingerprints: Vec<u64> = super::presets().unwrap().iter().map(|preset| preset.fingerprint()).collect();
        assert_eq!(fingerprints, [16_686_652_429_230_966_652, 4_275_413_125_261_425_471, 11_726_792_907_026_606_762]);
    }
}
