//! The table of hosts and tiles on the GPU. Only the joints of hosts that may be seen are sent every frame.

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, Vec4};
use hemiola_foliage::{Garden, Time};

use super::library::Library;
use super::records::Records;
use crate::RenderError;
use crate::bounds::{Sphere, rows};
use crate::buffer::{Buffer, Usage};

/// A host's index must fit in 16 bits, and the last value marks debris.
const MAX_HOSTS: u64 = 0xffff;

/// A garden, and the pose of the host that carries it; or a [`tile`](Self::tile) of ground.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct PosedHost<'a> {
    /// Its plants. Their preset is uploaded when first seen.
    pub garden: &'a Garden,
    /// From the host's space to the world.
    pub transform: Mat4,
    /// For each joint, from rest space to the host's space: the joint's pose times its inverse bind matrix.
    /// Joints that are missing stay at rest, so a rigid host may pass none.
    pub joints: &'a [Mat4],
}

impl<'a> PosedHost<'a> {
    /// A host at `transform` in the world. With no `joints` it is at rest.
    #[inline]
    pub fn new(garden: &'a Garden, transform: Mat4, joints: &'a [Mat4]) -> Self {
        Self { garden, transform, joints }
    }

    /// One of the [gardens of a ground](hemiola_foliage::Ground::gardens). It lies where the ground says, so its
    /// `transform` and `joints` are not used.
    #[inline]
    pub fn tile(garden: &'a Garden) -> Self {
        Self::new(garden, Mat4::IDENTITY, &[])
    }

    /// From rest space to the world.
    pub(crate) fn joint(&self, index: usize) -> Mat4 {
        self.joints.get(index).map_or(self.transform, |joint| self.transform * *joint)
    }
}

/// `Host` in garden.wgsl.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
pub(crate) struct Host {
    pub first_joint: u32,
    pub garden: u32,
    pub first_bone: u32,
    pub first_cluster: u32,
    pub first_small: u32,
    pub end_cluster: u32,
    pub salt: u32,
    pub slope: f32,
}

impl Host {
    /// One that no view can see. It has no bones, so it falls at the first stage.
    const UNSEEN: Self = Self {
        first_joint: u32::MAX,
        garden: 0,
        first_bone: 0,
        first_cluster: 0,
        first_small: 0,
        end_cluster: 0,
        salt: 0,
        slope: -1.0,
    };

    pub fn has_joints(&self) -> bool {
        self.slope < 0.0 && *self != Self::UNSEEN
    }
}

pub(crate) struct Hosts {
    pub table: Vec<Host>,
    next_table: Vec<Host>,
    joint_rows: Vec<[Vec4; 3]>,
    /// In the presets of the hosts, and in those of the tiles.
    pub plants: usize,
    pub tile_plants: usize,
    pub runs: usize,
    /// Whether any host is drawn in mirror image.
    pub mirrored: bool,
    pub hosts: Buffer,
    pub joints: Buffer,
    pub(super) records: Records,
}

impl Hosts {
    pub(super) fn new(device: &wgpu::Device) -> Self {
        let buffer = |label| Buffer::new(device, label, wgpu::BufferUsages::STORAGE);
        Self {
            table: Vec::new(),
            next_table: Vec::new(),
            joint_rows: Vec::new(),
            plants: 0,
            tile_plants: 0,
            runs: 0,
            mirrored: false,
            hosts: buffer("hosts"),
            joints: buffer("joints"),
            records: Records::new(device),
        }
    }

    /// Returns whether any buffer was replaced. `library` must hold every host's preset. `may_be_seen` is asked about
    /// a sphere around each posed host and its plants.
    pub(super) fn update(
        &mut self,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        library: &Library,
        hosts: &[PosedHost<'_>],
        now: Time,
        may_be_seen: impl Fn(Sphere) -> bool,
    ) -> Result<bool, RenderError> {
        RenderError::check("hosts", hosts.len(), MAX_HOSTS)?;
        self.next_table.clear();
        self.joint_rows.clear();
        (self.plants, self.tile_plants, self.runs, self.mirrored) = (0, 0, 0, false);
        let mut replaced = self.records.update(device, queue, hosts, now)?;
        for host in hosts {
            let preset = host.garden.preset();
            let entry = library.find(preset).expect("the library is rebuilt for new presets");
            let first_joint = self.joint_rows.len();
            let mut placed = Host {
                first_joint: first_joint as u32,
                garden: self.records.first_word(host.garden, now),
                first_bone: entry.first_bone,
                first_cluster: entry.clusters.start,
                first_small: entry.first_small,
                end_cluster: entry.clusters.end,
                ..Host::UNSEEN
            };
            self.runs += entry.runs;
            if let Some(tile) = host.garden.tile_record() {
                (placed.first_joint, placed.salt, placed.slope) =
                    (tile.at[1] << 16 | tile.at[0], tile.salt, tile.slope);
                if let Some(bone) = entry.cover_bone.filter(|_| tile.kinds & entry.large_kinds == 0) {
                    (placed.first_bone, placed.first_cluster) = (bone, entry.first_small);
                }
                self.tile_plants += preset.plants().len();
            } else {
                let mut sphere = Sphere::point(host.joint(0).transform_point3(entry.sphere.centre));
                for joint in 0..preset.host().map_or(1, |host| host.skeleton().joints().len()) {
                    let joint = host.joint(joint);
                    let moved = entry.sphere.transformed(&joint);
                    sphere.radius = sphere.radius.max(moved.centre.distance(sphere.centre) + moved.radius);
                    self.joint_rows.push(rows(&joint));
                }
                if !may_be_seen(sphere) {
                    self.joint_rows.truncate(first_joint);
                    placed = Host::UNSEEN;
                }
                self.plants += preset.plants().len();
                self.mirrored |= host.joint(0).determinant() < 0.0;
            }
            self.next_table.push(placed);
        }
        let room = device.limits().max_storage_buffer_binding_size;
        RenderError::check("joints", self.joint_rows.len(), room / size_of::<[Vec4; 3]>() as u64)?;
        replaced |= self.joints.fill(device, queue, &self.joint_rows);

        std::mem::swap(&mut self.table, &mut self.next_table);
        if size_of_val(&*self.table) as u64 > self.hosts.raw.size() {
            return Ok(self.hosts.fill(device, queue, &self.table) | replaced);
        }
        let differs = |&index: &usize| self.next_table.get(index) != Some(&self.table[index]);
        if let Some((first, last)) = (0..hosts.len()).find(differs).zip((0..hosts.len()).rfind(differs)) {
            self.hosts.write(queue, first, &self.table[first..=last]);
        }
        Ok(replaced)
    }

    pub(super) fn account(&mut self, usage: &mut Usage) {
        for buffer in [&mut self.hosts, &mut self.joints, &mut self.records.buffer] {
            buffer.account(usage);
        }
    }
}
