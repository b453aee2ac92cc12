//! Gardens inside any wgpu renderer.

pub(crate) mod cluster;
pub(crate) mod cull;
pub(crate) mod debris;
mod draw;
#[cfg(test)]
pub(crate) mod drawn;
pub(crate) mod hosts;
pub(crate) mod library;

use std::fmt;
use std::sync::Arc;

use glam::Vec3;
use hemiola_foliage::{DebrisSpawn, Preset, Time};
use hemiola_trace::{MemoryTag, zone};

use self::cull::{Cull, Culler, Tally};
use self::debris::Pool;
use self::hosts::Hosts;
pub use self::hosts::PosedHost;
use self::library::Library;
use crate::bounds::Frustum;
use crate::buffer::{Usage, bind_group};
use crate::pass::storage_layout;
use crate::{RenderError, View, readback};

/// At a density of 1, plants begin to thin at this many times their extent.
const REACH: f32 = 80.0;
/// At a detail of 1, a plant loses its full mesh, and then its reduced one, at this many times its extent.
const FULL: f32 = 40.0;
const REDUCED: f32 = 90.0;
/// Stands for infinity, which shaders need not support.
const FAR: f32 = 1e15;

/// How many plants to draw, and how well. Any of it may change from one frame to the next.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct GardenSettings {
    /// Scales the distances at which plants get simpler. Infinity keeps every mesh whole.
    pub detail: f32,
    /// Scales the distance at which gardens begin to thin. Infinity keeps every plant.
    pub density: f32,
    /// `false` draws every standing plant in full, in view or not, and ignores the other settings.
    pub cull: bool,
    /// Also keeps the plants that this offset would bring into view, so that their shadows can fall there.
    pub shadow_reach: Vec3,
    /// The most plants and debris in one frame. Each takes 80 bytes; the rest are counted as dropped.
    pub max_drawn: u32,
}

impl Default for GardenSettings {
    fn default() -> Self {
        Self { detail: 1.0, density: 1.0, cull: true, shadow_reach: Vec3::ZERO, max_drawn: 100_000 }
    }
}

/// Counters of a [`GardenRenderer`]. Those that the GPU counts are from the latest frame that it has finished.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct GardenStats {
    /// In all the gardens, standing or not.
    pub plants: u64,
    /// Hosts that passed the first stage of culling.
    pub hosts_in_view: u32,
    /// Standing plants drawn.
    pub plants_drawn: u32,
    /// Fallen plants drawn as debris.
    pub debris_drawn: u32,
    /// Plants in view that did not fit in the visible lists.
    pub plants_dropped: u32,
    /// In each pass.
    pub draw_calls: u32,
    /// Sent for the last frame.
    pub upload_bytes: u64,
    /// Held on the GPU: presets, meshes, records, masks, visible lists and the debris pool.
    pub gpu_bytes: u64,
}

/// Culls, poses and draws gardens and their debris, on your device and in your passes.
///
/// For each submission, call [`prepare`](Self::prepare) once and then [`draw`](Self::draw) in each pass. The device
/// needs no features, and wgpu's default limits.
pub struct GardenRenderer {
    /// Read by each `prepare`.
    pub settings: GardenSettings,
    device: wgpu::Device,
    queue: wgpu::Queue,
    library: Library,
    pub(crate) hosts: Hosts,
    debris: Pool,
    culler: Culler,
    /// What vertices fetch their instance through, where an indirect draw cannot name its first instance.
    fetch_bindings: Option<wgpu::BindGroup>,
    bindings_outdated: bool,
    prepared: bool,
    tallies: readback::Ring<()>,
    stats: GardenStats,
    memory: MemoryTag,
}

impl GardenRenderer {
    /// Compiles the culling stages.
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        let memory = MemoryTag::new("render/gardens");
        let _memory = memory.enter();
        Self {
            settings: GardenSettings::default(),
            device: device.clone(),
            queue: queue.clone(),
            library: Library::empty(device),
            hosts: Hosts::new(device),
            debris: Pool::new(device, debris::POOL),
            culler: Culler::new(device),
            fetch_bindings: None,
            bindings_outdated: true,
            prepared: false,
            tallies: readback::Ring::new(device, size_of::<Tally>() as u64),
            stats: GardenStats::default(),
            memory,
        }
    }

    /// Breaks a plant into pieces that are thrown clear of `host`, land at height `ground` and dwindle away.
    /// `time` is on the clock of [`View::time`]. With thousands falling at once, the oldest vanish early.
    pub fn spawn_debris(&mut self, host: &PosedHost<'_>, spawn: &DebrisSpawn, ground: f32, time: f32) {
        self.debris.spawn(host, spawn, ground, time);
    }

    pub(crate) fn clear_debris(&mut self) {
        self.debris.pending.clear();
        self.debris.reset(&self.library);
    }

    /// Uploads what changed, and records the compute pass that culls and poses the plants as they are at `now`.
    ///
    /// Keep `hosts` in the same order from frame to frame: a garden that changes place is uploaded again. When a new
    /// preset appears, the presets in use are uploaded, the others are let go, and falling debris vanishes.
    ///
    /// # Errors
    ///
    /// [`RenderError::TooLarge`] if the hosts, plants or meshes are past a limit. `draw` then draws nothing.
    pub fn prepare(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        view: &View,
        hosts: &[PosedHost<'_>],
        now: Time,
    ) -> Result<(), RenderError> {
        self.prepare_timed(encoder, view, hosts, now, None)
    }

    pub(crate) fn prepare_timed(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        view: &View,
        hosts: &[PosedHost<'_>],
        now: Time,
        timestamps: Option<wgpu::ComputePassTimestampWrites<'_>>,
    ) -> Result<(), RenderError> {
        let (_zone, _memory) = (zone!("prepare gardens"), self.memory.enter());
        self.prepared = false;
        self.collect_tallies();
        if hosts.iter().any(|host| self.library.find(host.garden.preset()).is_none()) {
            self.load_presets(hosts)?;
        }
        self.bindings_outdated |= self.hosts.update(&self.device, &self.queue, &self.library, hosts, now)?;
        self.debris.update(&self.queue, &self.library, view.time);

        let mut cull = self.cull_inputs(view, now);
        self.bindings_outdated |= self.culler.reserve(&self.device, &mut cull);
        if std::mem::take(&mut self.bindings_outdated) {
            self.culler.rebind(&self.device, &self.library, &self.hosts, &self.debris);
            let fetched = [&self.culler.instances, &self.culler.batches].map(|buffer| buffer.raw.as_entire_binding());
            self.fetch_bindings = (cull.first_instance == 0)
                .then(|| bind_group(&self.device, &storage_layout(&self.device, fetched.len()), &fetched));
        }
        self.culler.run(&self.queue, encoder, &cull, timestamps);
        self.tallies.request(encoder, &self.culler.tally.raw, ());
        self.prepared = true;

        let mut usage = Usage::default();
        self.library.account(&mut usage);
        self.hosts.account(&mut usage);
        self.debris.buffer.account(&mut usage);
        self.culler.account(&mut usage);
        (self.stats.upload_bytes, self.stats.gpu_bytes) = (usage.uploaded, usage.resident);
        (self.stats.plants, self.stats.draw_calls) = (self.hosts.plants as u64, self.draw_calls());
        Ok(())
    }

    fn load_presets(&mut self, hosts: &[PosedHost<'_>]) -> Result<(), RenderError> {
        let _zone = zone!("load presets");
        let mut presets: Vec<Arc<Preset>> = Vec::new();
        for preset in hosts.iter().map(|host| host.garden.preset()) {
            if !presets.iter().any(|known| Arc::ptr_eq(known, preset)) {
                presets.push(Arc::clone(preset));
            }
        }
        self.library = Library::new(&self.device, &self.queue, &presets)?;
        self.debris.reset(&self.library);
        self.bindings_outdated = true;
        Ok(())
    }

    fn cull_inputs(&self, view: &View, now: Time) -> Cull {
        let GardenSettings { detail, density, cull, shadow_reach, max_drawn } = self.settings;
        let limit = |distance: f32| if cull { distance.clamp(1e-6, FAR) } else { FAR };
        let frustum = if cull { Frustum::new(view.view_projection).swept(shadow_reach) } else { Frustum::ALL };
        let everything = self.hosts.plants + self.hosts.plants.min(debris::POOL);
        let everything = u32::try_from(everything).unwrap_or(u32::MAX);
        Cull {
            planes: frustum.0,
            eye: view.eye,
            time: view.time,
            wind: view.atmosphere.wind,
            now: now.wrapped(),
            reach_scale: limit(density * REACH),
            full_scale: limit(detail * FULL),
            reduced_scale: limit(detail * REDUCED),
            distance: limit(view.distance),
            hosts: self.hosts.table.len() as u32,
            batches: self.library.batches,
            draws: 2 * self.library.draws.len() as u32,
            first_instance: self.device.features().contains(wgpu::Features::INDIRECT_FIRST_INSTANCE).into(),
            run_capacity: u32::try_from(self.hosts.runs).unwrap_or(u32::MAX),
            visible_capacity: if cull { everything.min(max_drawn) } else { everything },
            first_debris: self.debris.first as u32,
            debris: self.debris.live.len() as u32,
        }
    }

    fn collect_tallies(&mut self) {
        self.tallies.collect(|bytes, ()| {
            let Tally { plants, debris, dropped, hosts } = bytemuck::pod_read_unaligned(bytes);
            self.stats = GardenStats {
                plants_drawn: plants,
                debris_drawn: debris,
                plants_dropped: dropped,
                hosts_in_view: hosts,
                ..self.stats
            };
        });
    }

    /// The counters. It never waits for the GPU.
    pub fn stats(&mut self) -> GardenStats {
        self.collect_tallies();
        self.stats
    }
}

impl fmt::Debug for GardenRenderer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GardenRenderer")
            .field("settings", &self.settings)
            .field("stats", &self.stats)
            .finish_non_exhaustive()
    }
}
