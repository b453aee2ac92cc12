//! One tile: where each plant of its preset lands, and whether it grows there.

use std::f32::consts::TAU;
use std::sync::Arc;

use glam::{IVec3, Quat, Vec3};

use super::Ground;
use crate::digest::mix;
use crate::{Bounds, Plant, Preset, Volume};

/// A tile as a shader sees it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TileRecord {
    /// Its column and row.
    pub at: [u32; 2],
    /// Random bits. The lowest three mirror x, mirror z, and then swap the two.
    pub salt: u32,
    /// A bound on the ground's rise per metre within it.
    pub slope: f32,
    /// A bit for each kind that may grow on it.
    pub kinds: u64,
}

#[derive(Clone, Debug)]
pub(crate) struct Tile {
    pub ground: Arc<Ground>,
    pub record: TileRecord,
}

/// `scramble` in ground.wgsl.
fn scramble(value: u32) -> u32 {
    let value = (value ^ (value >> 16)).wrapping_mul(0x7feb_352d);
    let value = (value ^ (value >> 15)).wrapping_mul(0x846c_a68b);
    value ^ (value >> 16)
}

impl Tile {
    pub(super) fn new(ground: Arc<Ground>, at: [u32; 2]) -> Self {
        let maps = &ground.maps;
        let [xs, zs] = [0, 1].map(|axis| {
            let [first, last] = [0, 1].map(|edge| (at[axis] + edge) * maps.tile_size);
            maps.samples_under(axis, first, last)
        });
        let samples = zs.flat_map(|z| xs.clone().map(move |x| [x, z]));
        let slope = samples.clone().map(|sample| maps.slope(sample)).fold(0.0, f32::max);
        let grows = |densities: &[u8]| samples.clone().any(|[x, z]| densities[(z * maps.size[0] + x) as usize] > 0);
        let kinds =
            maps.densities.chunks(maps.heights.len()).rev().fold(0, |kinds, it| kinds << 1 | u64::from(grows(it)));
        let salt = scramble(scramble(ground.seed) ^ (at[1] << 16 | at[0]));
        Self { record: TileRecord { at, salt, slope, kinds }, ground }
    }

    /// Where a plant's root lands on the maps. One product, rounded down, is the same on every GPU.
    fn place_on_map(&self, plant: &Plant) -> [u32; 2] {
        let (TileRecord { at, salt, .. }, size) = (self.record, self.ground.maps.tile_size);
        let within = |metres: f32, mirror: u32| {
            let along = ((metres * 1000.0) as u32).min(size - 1);
            if salt & mirror == 0 { along } else { size - 1 - along }
        };
        let (x, z) = (within(plant.transform.translation.x, 1), within(plant.transform.translation.z, 2));
        let (x, z) = if salt & 4 == 0 { (x, z) } else { (z, x) };
        [at[0] * size + x, at[1] * size + z]
    }

    /// The high half decides whether a plant grows, and the low half turns it.
    fn chance(&self, id: u32) -> u32 {
        scramble(id ^ self.record.salt)
    }

    pub fn grows(&self, preset: &Preset, id: u32) -> bool {
        let (maps, plant) = (&self.ground.maps, &preset.plants()[id as usize]);
        let place = self.place_on_map(plant);
        maps.holds(place) && (self.chance(id) >> 16) * 255 < maps.density(plant.kind.0, place)
    }

    /// In the world, in millimetres.
    fn in_world(&self, place: [u32; 2]) -> [i32; 2] {
        [0, 1].map(|axis| self.ground.maps.origin[axis] + place[axis] as i32)
    }

    /// In the world, in millimetres. The plant must lie on the map.
    fn root(&self, preset: &Preset, id: u32) -> [i32; 3] {
        let place = self.place_on_map(&preset.plants()[id as usize]);
        let [x, z] = self.in_world(place);
        [x, self.ground.maps.height(place) + preset.roots()[id as usize][1], z]
    }

    pub fn is_rooted_in(&self, preset: &Preset, id: u32, volume: &Volume) -> bool {
        volume.may_hold(self.in_world(self.place_on_map(&preset.plants()[id as usize])))
            && self.grows(preset, id)
            && volume.holds(self.root(preset, id))
    }

    /// The plant's root in the world, seen from above.
    pub(super) fn spot(&self, plant: &Plant) -> glam::Vec2 {
        glam::IVec2::from(self.in_world(self.place_on_map(plant))).as_vec2() / 1000.0
    }

    /// A plant that [`grows`](Self::grows), in the world.
    pub fn place(&self, preset: &Preset, id: u32) -> Plant {
        let mut plant = preset.plants()[id as usize];
        let turns = (self.chance(id) & 0xffff) as f32 / 65536.0;
        plant.transform.translation = IVec3::from(self.root(preset, id)).as_vec3() / 1000.0;
        plant.transform.rotation = Quat::from_rotation_y(turns * TAU) * plant.transform.rotation;
        plant
    }

    /// Its square in the world.
    pub fn plan(&self) -> Bounds {
        let size = self.ground.maps.tile_size;
        let [x, z] = self.in_world(self.record.at.map(|index| index * size));
        let min = IVec3::new(x, 0, z).as_vec3() / 1000.0;
        Bounds { min, max: min + Vec3::splat(size as f32 / 1000.0) }
    }

    pub fn fingerprint(&self) -> u64 {
        mix(self.ground.fingerprint ^ u64::from(self.record.salt))
    }
}
