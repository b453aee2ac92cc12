//! The pool of falling plants. Each is written once, when it falls; the shaders do the rest.

use std::collections::VecDeque;
use std::f32::consts::TAU;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, Vec4};
use hemiola_foliage::{DebrisSpawn, Preset};

use super::PosedHost;
use super::library::Library;
use crate::bounds::rows;
use crate::buffer::Buffer;
use crate::model::scatter;

/// `DEBRIS_SECONDS` in the shaders.
pub(crate) const SECONDS: f32 = 2.6;
/// Plants that can be falling at once.
pub(crate) const POOL: usize = 16_384;

/// `Debris` in garden.wgsl.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct Debris {
    pub rows: [Vec4; 3],
    pub time: f32,
    pub ground: f32,
    pub plant: u32,
    pub size_and_bearing: u32,
}

/// A ring in which the newest debris replaces the oldest.
pub(super) struct Pool {
    pub buffer: Buffer,
    capacity: usize,
    /// The slot of the oldest debris.
    pub first: usize,
    /// The time and the species of each live slot, from `first` on.
    pub live: VecDeque<(f32, usize)>,
    /// How many live slots each species has.
    pub by_species: Vec<u32>,
    /// Not yet uploaded. `Debris::plant` is still a `PlantId`.
    pub pending: VecDeque<(Arc<Preset>, Debris)>,
    staged: Vec<Debris>,
}

impl Pool {
    pub fn new(device: &wgpu::Device, capacity: usize) -> Self {
        let size = (capacity * size_of::<Debris>()) as u64;
        let buffer = Buffer::with_size(device, "debris", wgpu::BufferUsages::STORAGE, size);
        let capacity = buffer.raw.size() as usize / size_of::<Debris>();
        let (live, pending) = Default::default();
        Self { buffer, capacity, first: 0, live, by_species: Vec::new(), pending, staged: Vec::new() }
    }

    pub fn spawn(&mut self, host: &PosedHost<'_>, spawn: &DebrisSpawn, ground: f32, time: f32) {
        let preset = host.garden.preset();
        let Some(in_preset) = preset.plants().get(spawn.id.0 as usize) else { return };
        let (placed, on_ground) = (spawn.plant.transform, host.garden.ground().is_some());
        let (to_world, turns) = if on_ground {
            let turn = Mat4::from_rotation_translation(
                placed.rotation * in_preset.transform.rotation.inverse(),
                placed.translation,
            );
            (turn * Mat4::from_translation(-in_preset.transform.translation), scatter(spawn.id.0))
        } else {
            let to_world = host.transform * spawn.plant.skin.matrix(host.joints);
            let outwards = to_world.transform_vector3(placed.translation - preset.bounds().center());
            (to_world, outwards.x.atan2(outwards.z) / TAU)
        };
        let bearing = (turns * 65536.0) as i32 as u16;
        let size_and_bearing = u32::from(on_ground) << 31 | u32::from(spawn.size) << 16 | u32::from(bearing);
        if self.pending.len() == self.capacity {
            self.pending.pop_front();
        }
        let debris = Debris { rows: rows(&to_world), time, ground, plant: spawn.id.0, size_and_bearing };
        self.pending.push_back((Arc::clone(preset), debris));
    }

    /// Forgets what is falling, because it refers to an outdated library.
    pub fn reset(&mut self, library: &Library) {
        self.live.clear();
        self.by_species = vec![0; library.species.len()];
    }

    fn retire_oldest(&mut self) {
        if let Some((_, species)) = self.live.pop_front() {
            self.by_species[species] -= 1;
            self.first = (self.first + 1) % self.capacity;
        }
    }

    pub fn update(&mut self, queue: &wgpu::Queue, library: &Library, time: f32) {
        while self.live.front().is_some_and(|&(fell, _)| (time - fell).abs() >= SECONDS) {
            self.retire_oldest();
        }
        let next = (self.first + self.live.len()) % self.capacity;
        self.staged.clear();
        while let Some((preset, debris)) = self.pending.pop_front() {
            let id = debris.plant as usize;
            let (Some(entry), Some(plant)) = (library.find(&preset), preset.plants().get(id)) else { continue };
            if self.live.len() == self.capacity {
                self.retire_oldest();
            }
            let entry = &library.entries[entry];
            let species = entry.species[plant.species.0 as usize];
            self.by_species[species] += 1;
            self.live.push_back((debris.time, species));
            self.staged.push(Debris { plant: entry.places[id], ..debris });
        }
        let (to_end, wrapped) = self.staged.split_at(self.staged.len().min(self.capacity - next));
        self.buffer.write(queue, next, to_end);
        self.buffer.write(queue, 0, wrapped);
    }
}
