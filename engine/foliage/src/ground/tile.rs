//! One tile: where each plant of its preset lands, and whether it grows there.

use std::f32::consts::TAU;
use std::sync::Arc;

use glam::{IVec3, Quat, Vec2, Vec3};

use super::Ground;
use super::footprint::Bar;
use crate::digest::mix;
use crate::{Bounds, HostId, Plant, Preset, Volume};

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
    /// What [`Ground::keep_out`] has put on it.
    pub bars: Box<[Bar]>,
    /// The plants that those leave no room for, in ascending order.
    pub barred: Box<[u32]>,
    /// Added to its column and row before they are hashed. A saved game sets it when the ground has grown past its old
    /// origin, so that the same plants stand in the same places.
    pub shift: [u16; 2],
}

/// `scramble` in ground.wgsl.
fn scramble(value: u32) -> u32 {
    let value = (value ^ (value >> 16)).wrapping_mul(0x7feb_352d);
    let value = (value ^ (value >> 15)).wrapping_mul(0x846c_a68b);
    value ^ (value >> 16)
}

fn salt(ground: &Ground, at: [u32; 2], shift: [u16; 2]) -> u32 {
    let [x, z] = [0, 1].map(|axis| u32::from(shift[axis].wrapping_add(at[axis] as u16)));
    scramble(scramble(ground.seed) ^ (z << 16 | x))
}

impl Tile {
    pub(super) fn new(ground: Arc<Ground>, at: [u32; 2]) -> Self {
        let maps = &ground.maps;
        let corners = [0, 1].map(|edge| at.map(|index| (index + edge) * maps.tile_size));
        let slope = maps.samples_under(maps.size, corners).map(|sample| maps.slope(sample)).fold(0.0, f32::max);
        let (samples, [width, depth]) = (maps.samples_under(maps.density_size, corners), maps.density_size);
        let grows = |densities: &[u8]| samples.clone().any(|[x, z]| densities[(z * width + x) as usize] > 0);
        let kinds = maps
            .densities
            .chunks((width * depth) as usize)
            .rev()
            .fold(0, |kinds, it| kinds << 1 | u64::from(grows(it)));
        let record = TileRecord { at, salt: salt(&ground, at, [0; 2]), slope, kinds };
        Self { record, ground, bars: Box::default(), barred: Box::default(), shift: [0; 2] }
    }

    pub fn shifted(&self, shift: [u16; 2]) -> Self {
        let record = TileRecord { salt: salt(&self.ground, self.record.at, shift), ..self.record };
        let tile = Self { record, shift, ..self.clone() };
        Self { barred: tile.plants_under(&tile.bars), ..tile }
    }

    pub fn preset(&self) -> &Arc<Preset> {
        &self.ground.presets[(self.record.salt >> 8) as usize % self.ground.presets.len()]
    }

    /// As its ground names it.
    pub fn id(&self) -> HostId {
        HostId(self.ground.first_tile + self.record.at[1] * self.ground.tiles[0] + self.record.at[0])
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

    /// A box in the preset, in millimetres, around the roots that land in a rectangle of the world.
    pub fn in_preset(&self, low: Vec2, high: Vec2) -> [[i32; 3]; 2] {
        let (salt, size) = (self.record.salt, self.ground.maps.tile_size);
        let corner = Vec2::from(self.corner().map(|along| along as f32));
        let [a, b] = [low, high].map(|point| {
            let Vec2 { x, y: z } = point * 1000.0 - corner;
            let (x, z) = if salt & 4 == 0 { (x, z) } else { (z, x) };
            let within = |along: f32, mirror: u32| if salt & mirror == 0 { along } else { size as f32 - along };
            Vec3::new(within(x, 1), 0.0, within(z, 2)).as_ivec3()
        });
        [a.min(b).with_y(i32::MIN).into(), a.max(b).with_y(i32::MAX).into()]
    }

    /// The high half decides whether a plant grows, and the low half turns it.
    fn chance(&self, id: u32) -> u32 {
        scramble(id ^ self.record.salt)
    }

    pub fn grows(&self, preset: &Preset, id: u32) -> bool {
        self.survives_thinning(preset, id) && self.barred.binary_search(&id).is_err()
    }

    fn survives_thinning(&self, preset: &Preset, id: u32) -> bool {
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

    /// A barred plant counts, so that it stays cleared if the bar is lifted.
    pub fn is_rooted_in(&self, preset: &Preset, id: u32, volume: &Volume) -> bool {
        volume.may_hold(self.exact_spot(&preset.plants()[id as usize]))
            && self.survives_thinning(preset, id)
            && volume.holds(self.root(preset, id))
    }

    /// The plant's root in the world, seen from above.
    pub(super) fn spot(&self, plant: &Plant) -> Vec2 {
        glam::IVec2::from(self.exact_spot(plant)).as_vec2() / 1000.0
    }

    /// The same in millimetres.
    pub fn exact_spot(&self, plant: &Plant) -> [i32; 2] {
        self.in_world(self.place_on_map(plant))
    }

    /// Its least x and z in the world, in millimetres.
    pub fn corner(&self) -> [i32; 2] {
        self.in_world(self.record.at.map(|index| index * self.ground.maps.tile_size))
    }

    /// A plant that [`grows`](Self::grows), in the world.
    pub fn place(&self, preset: &Preset, id: u32) -> Plant {
        let mut plant = preset.plants()[id as usize];
        let turns = (self.chance(id) & 0xffff) as f32 / 65536.0;
        let maps = &self.ground.maps;
        let slope = maps.gradient(self.place_on_map(&plant)) * maps.leans[usize::from(plant.kind.0)];
        // Halfway from straight up to the normal, which `from_rotation_arc` would round to nothing on a gentle slope.
        let halfway = (Vec3::new(-slope.x, 1.0, -slope.y).normalize() + Vec3::Y).normalize();
        let lean = Quat::from_xyzw(halfway.z, 0.0, -halfway.x, halfway.y);
        plant.transform.translation = IVec3::from(self.root(preset, id)).as_vec3() / 1000.0;
        plant.transform.rotation = lean * Quat::from_rotation_y(turns * TAU) * plant.transform.rotation;
        plant
    }

    /// Its square in the world.
    pub fn plan(&self) -> Bounds {
        let size = self.ground.maps.tile_size;
        let [x, z] = self.corner();
        let min = IVec3::new(x, 0, z).as_vec3() / 1000.0;
        Bounds { min, max: min + Vec3::splat(size as f32 / 1000.0) }
    }

    pub fn fingerprint(&self) -> u64 {
        mix(self.ground.fingerprint ^ u64::from(self.record.at[1] << 16 | self.record.at[0]))
    }
}
