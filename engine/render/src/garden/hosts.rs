//! The table of hosts and tiles on the GPU. Only the joints of hosts that may be seen are sent every frame.

use bytemuck::{Pod, Zeroable};
use glam::{IVec2, Mat4, UVec2, Vec3, Vec4};
use hemiola_foliage::{Garden, Ground, TileRecord, Time};

use super::census::Stand;
use super::cull::Cull;
use super::library::{Entry, Library};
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

/// `POSED` and `TILE` in garden.wgsl.
#[derive(Clone, Copy)]
pub(crate) enum Form {
    Posed,
    Tile,
}

/// `Host` in garden.wgsl. The default has no clusters, so it falls at the first stage.
#[repr(C)]
#[derive(Clone, Copy, Default, PartialEq, Pod, Zeroable)]
pub(crate) struct Host {
    pub form: u32,
    pub first_joint: u32,
    pub column_and_row: u32,
    pub salt: u32,
    pub slope: f32,
    pub garden: u32,
    pub first_bone: u32,
    pub first_cluster: u32,
    pub first_small: u32,
    pub end_cluster: u32,
}

impl Host {
    fn new(form: Form, entry: &Entry, garden: u32) -> Self {
        Self {
            form: form as u32,
            garden,
            first_bone: entry.first_bone,
            first_cluster: entry.clusters.start,
            first_small: entry.first_small,
            end_cluster: entry.clusters.end,
            ..Self::default()
        }
    }

    fn tile(tile: TileRecord, entry: &Entry, garden: u32) -> Self {
        let TileRecord { at: [column, row], salt, slope, kinds } = tile;
        let mut host = Self { column_and_row: row << 16 | column, salt, slope, ..Self::new(Form::Tile, entry, garden) };
        if let Some(bone) = entry.cover_bone.filter(|_| kinds & entry.large_kinds == 0) {
            (host.first_bone, host.first_cluster) = (bone, entry.first_small);
        }
        host
    }
}

pub(crate) struct Hosts {
    pub table: Vec<Host>,
    next_table: Vec<Host>,
    joint_rows: Vec<[Vec4; 3]>,
    /// Each host that has its joints on the GPU: its index in the frame, and its first entry in `joints`.
    pub posed: Vec<(usize, u32)>,
    /// Each host and tile that may be seen, with its entry in the library.
    stands: Vec<(usize, Stand)>,
    /// In the presets of the hosts.
    pub plants: usize,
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
            posed: Vec::new(),
            stands: Vec::new(),
            plants: 0,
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
        self.posed.clear();
        self.stands.clear();
        (self.plants, self.runs, self.mirrored) = (0, 0, false);
        let mut replaced = self.records.update(device, queue, hosts, now)?;
        for (index, host) in hosts.iter().enumerate() {
            let number = library.find(host.garden.preset()).expect("the library is rebuilt for new presets");
            let (entry, garden) = (&library.entries[number], self.records.first_word(host.garden, now));
            self.runs += entry.runs;
            let placed = match host.garden.ground().zip(host.garden.tile_record()) {
                Some((ground, tile)) => Some((Host::tile(tile, entry, garden), tile_stand(ground, tile, entry))),
                None => self
                    .pose(index, host, entry, &may_be_seen)
                    .map(|(first_joint, stand)| (Host { first_joint, ..Host::new(Form::Posed, entry, garden) }, stand)),
            };
            self.next_table.push(placed.as_ref().map_or(Host::default(), |placed| placed.0));
            self.stands.extend(placed.map(|(_, stand)| (number, stand)));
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

    /// Adds a host's joints, if it may be seen, and returns the first of them.
    fn pose(
        &mut self,
        index: usize,
        host: &PosedHost<'_>,
        entry: &Entry,
        may_be_seen: impl Fn(Sphere) -> bool,
    ) -> Option<(u32, Stand)> {
        let (preset, first_joint) = (&entry.preset, self.joint_rows.len());
        let (centre, radius) = (preset.bounds().center(), preset.bounds().radius());
        let (mut roots, mut scale) = (Sphere::point(host.joint(0).transform_point3(centre)), 0.0_f32);
        for joint in 0..preset.host().map_or(1, |host| host.skeleton().joints().len()) {
            let joint = host.joint(joint);
            let unit = Sphere { centre, radius: 1.0 }.transformed(&joint);
            roots.radius = roots.radius.max(unit.centre.distance(roots.centre) + unit.radius * radius);
            scale = scale.max(unit.radius);
            self.joint_rows.push(rows(&joint));
        }
        self.plants += preset.plants().len();
        self.mirrored |= host.joint(0).determinant() < 0.0;
        let margin = entry.censuses[0].margin.max(entry.censuses[1].margin);
        if !may_be_seen(Sphere { radius: roots.radius + margin * scale, ..roots }) {
            self.joint_rows.truncate(first_joint);
            return None;
        }
        self.posed.push((index, first_joint as u32));
        Some((first_joint as u32, Stand { roots, scale, on_ground: false }))
    }

    /// A bound on the entries that a view lists for its standing plants.
    pub(super) fn most_in(&self, view: &Cull, library: &Library) -> usize {
        let most = |(entry, stand): &(usize, Stand)| {
            let entry = &library.entries[*entry];
            let [large, small] = &entry.censuses;
            let plants = large.most_in(view, stand, false) + small.most_in(view, stand, stand.on_ground);
            // A plant that fades from one level to the next is listed in both.
            plants + if view.fade_band > 0.0 { plants.min(entry.fading) } else { 0 }
        };
        self.stands.iter().map(most).sum()
    }

    pub(super) fn account(&mut self, usage: &mut Usage) {
        for buffer in [&mut self.hosts, &mut self.joints, &mut self.records.buffer] {
            buffer.account(usage);
        }
    }
}

fn tile_stand(ground: &Ground, tile: TileRecord, entry: &Entry) -> Stand {
    let (origin, size) = (IVec2::from(ground.maps().origin).as_vec2(), ground.maps().tile_size as f32);
    let middle = (origin + (UVec2::from(tile.at).as_vec2() + 0.5) * size) / 1000.0;
    let across = size / 1000.0 * std::f32::consts::FRAC_1_SQRT_2;
    let rise = across * tile.slope + entry.root_height;
    let centre = Vec3::new(middle.x, ground.height(middle), middle.y);
    Stand { roots: Sphere { centre, radius: (across * across + rise * rise).sqrt() }, scale: 1.0, on_ground: true }
}
