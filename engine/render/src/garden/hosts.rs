//! Each host's joints, record and mask on the GPU. Only the joints are sent every frame.

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, Vec4};
use hemiola_foliage::{Garden, GardenRecord, Revision, Time};

use super::library::Library;
use crate::RenderError;
use crate::bounds::rows;
use crate::buffer::{Buffer, Usage};

/// A host's index must fit in 16 bits, and the last value marks debris.
const MAX_HOSTS: u64 = 0xffff;
const RECORD_WORDS: usize = size_of::<GardenRecord>() / 4;

/// A garden, and the pose of the host that carries it.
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
    pub end_cluster: u32,
}

pub(crate) struct Hosts {
    pub table: Vec<Host>,
    next_table: Vec<Host>,
    /// Where each garden was last written, and as of which revision.
    seen: Vec<(u32, Revision)>,
    joint_rows: Vec<[Vec4; 3]>,
    pub plants: usize,
    pub runs: usize,
    /// Whether any host is drawn in mirror image.
    pub mirrored: bool,
    pub hosts: Buffer,
    pub joints: Buffer,
    pub gardens: Buffer,
}

impl Hosts {
    pub(super) fn new(device: &wgpu::Device) -> Self {
        let buffer = |label| Buffer::new(device, label, wgpu::BufferUsages::STORAGE);
        Self {
            table: Vec::new(),
            next_table: Vec::new(),
            seen: Vec::new(),
            joint_rows: Vec::new(),
            plants: 0,
            runs: 0,
            mirrored: false,
            hosts: buffer("hosts"),
            joints: buffer("joints"),
            gardens: buffer("garden records and masks"),
        }
    }

    /// Returns whether any buffer was replaced. `library` must hold every host's preset.
    pub(super) fn update(
        &mut self,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        library: &Library,
        hosts: &[PosedHost<'_>],
        now: Time,
    ) -> Result<bool, RenderError> {
        RenderError::check("hosts", hosts.len(), MAX_HOSTS)?;
        self.next_table.clear();
        self.joint_rows.clear();
        (self.plants, self.runs, self.mirrored) = (0, 0, false);
        let mut words = 0;
        for host in hosts {
            let preset = host.garden.preset();
            let entry = library.find(preset).expect("the library is rebuilt for new presets");
            self.next_table.push(Host {
                first_joint: self.joint_rows.len() as u32,
                garden: words as u32,
                first_bone: entry.first_bone,
                first_cluster: entry.clusters.start,
                end_cluster: entry.clusters.end,
            });
            let joints = preset.host().map_or(1, |host| host.skeleton().joints().len());
            self.joint_rows.extend((0..joints).map(|joint| rows(&host.joint(joint))));
            words += RECORD_WORDS + host.garden.mask().len() / 2;
            self.plants += preset.plants().len();
            self.runs += entry.runs;
            self.mirrored |= host.joint(0).determinant() < 0.0;
        }
        let room = device.limits().max_storage_buffer_binding_size;
        RenderError::check("bytes of gardens (two a plant)", words * 4, room)?;
        RenderError::check("joints", self.joint_rows.len(), room / size_of::<[Vec4; 3]>() as u64)?;

        let mut replaced = self.joints.fill(device, queue, &self.joint_rows);
        if self.table != self.next_table {
            std::mem::swap(&mut self.table, &mut self.next_table);
            replaced |= self.hosts.fill(device, queue, &self.table);
        }
        if self.gardens.reserve(device, words as u64 * 4) {
            self.seen.clear();
            replaced = true;
        }
        self.seen.resize(hosts.len(), Default::default());
        for ((host, placed), seen) in hosts.iter().zip(&self.table).zip(&mut self.seen) {
            let current = (placed.garden, host.garden.revision(now));
            if current == *seen {
                continue;
            }
            let known = if seen.0 == placed.garden { seen.1 } else { Revision::default() };
            let first = placed.garden as usize;
            if current.1.record_differs(known) {
                let record = [host.garden.record(now)];
                self.gardens.write(queue, first, bytemuck::cast_slice::<_, u32>(&record));
            }
            for range in host.garden.mask_changes(known) {
                self.gardens.write(queue, (first + RECORD_WORDS) * 2 + range.start, &host.garden.mask()[range]);
            }
            *seen = current;
        }
        Ok(replaced)
    }

    pub(super) fn account(&mut self, usage: &mut Usage) {
        [&mut self.hosts, &mut self.joints, &mut self.gardens].into_iter().for_each(|buffer| buffer.account(usage));
    }
}
