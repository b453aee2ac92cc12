//! Gardens inside any wgpu renderer.

mod census;
pub(crate) mod cluster;
pub(crate) mod cull;
pub(crate) mod debris;
pub(crate) mod draw;
#[cfg(test)]
pub(crate) mod drawn;
mod ground;
pub(crate) mod hosts;
pub(crate) mod library;
pub(crate) mod records;
pub(crate) mod species;

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use glam::{UVec2, Vec3, Vec4};
use hemiola_foliage::{DebrisSpawn, Preset, Time};
use hemiola_trace::{MemoryTag, zone};

use self::cull::{Cull, Culler, TRAMPLERS, Tally};
use self::debris::Pool;
use self::ground::GroundTextures;
use self::hosts::Hosts;
pub use self::hosts::PosedHost;
use self::library::Library;
use crate::bounds::{Frustum, Sphere};
use crate::buffer::Usage;
use crate::{RenderError, View, readback};

/// At a density of 1, plants begin to thin at this many times their extent.
const REACH: f32 = 80.0;
/// The share of a level's range over which it cross-fades into the next.
const FADE_BAND: f32 = 0.15;
/// `FAR` in garden.wgsl. It stands for infinity, which shaders need not support.
pub(crate) const FAR: f32 = 1e15;

/// How many plants to draw, and how well. Any of it may change from one frame to the next.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct GardenSettings {
    /// Plants get the level of detail of one this many times as large on the screen. Infinity keeps every mesh whole.
    pub detail: f32,
    /// Scales the distance at which gardens begin to thin. Infinity keeps every plant.
    pub density: f32,
    /// `false` draws every standing plant in full, in view or not, and ignores the other settings. Plants on the
    /// ground are always culled: there may be more of them than any list can hold.
    pub cull: bool,
    /// The most plants and debris in one frame, in all views together. The lists grow up to this as they are needed, by
    /// 80 bytes a plant; the rest, from the last view back, are counted as dropped.
    pub max_drawn: u32,
    /// Dithers from one level of detail to the next, so that no plant pops. Small and simple plants change
    /// each at a distance of its own instead. It is off by default.
    pub cross_fade: bool,
    /// A mesh with more triangles than this is drawn reduced, however near it is. By default there is no limit.
    pub max_triangles: u32,
}

/// Something that small plants bend away from, such as a foot. See [`GardenRenderer::set_tramplers`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Trampler {
    /// In the world.
    pub position: Vec3,
    /// Plants whose roots are within this many metres give way, and darken.
    pub radius: f32,
}

impl Trampler {
    /// One at `position`, in the world.
    pub fn new(position: Vec3, radius: f32) -> Self {
        Self { position, radius }
    }
}

impl Default for GardenSettings {
    fn default() -> Self {
        Self { detail: 1.0, density: 1.0, cull: true, max_drawn: 2_000_000, cross_fade: false, max_triangles: u32::MAX }
    }
}

impl GardenSettings {
    fn view_inputs(&self, view: &View, shared: Cull) -> Cull {
        Cull {
            planes: Frustum::new(view.view_projection).0,
            eye: view.eye,
            time: view.time,
            wind: view.atmosphere.wind,
            root_shade: view.atmosphere.root_shade,
            pixel_scale: finite(view.pixel_scale() * self.detail),
            is_parallel: view.is_parallel().into(),
            distance: finite(view.distance),
            cover_scale: view.ground_cover.clamp(0.0, 1e6),
            smallest: view.smallest,
            subject: view.subject.unwrap_or_default(),
            has_subject: view.subject.is_some().into(),
            to_sun: view.atmosphere.to_sun.normalize_or(Vec3::Y),
            // In a parallel view no plant comes closer, so one that had begun to fade would stay so.
            fade_band: if self.cross_fade && !view.is_parallel() { FADE_BAND } else { 0.0 },
            ..shared
        }
    }
}

/// Counters of a [`GardenRenderer`]. Those that the GPU counts are from the latest frame that it has finished,
/// and from its first view.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct GardenStats {
    /// On all the hosts, standing or not.
    pub plants: u64,
    /// On the whole ground that the tiles are of, as by [`Ground::plants`](hemiola_foliage::Ground::plants).
    pub ground_plants: u64,
    /// Hosts that passed the first stage of culling.
    pub hosts_in_view: u32,
    /// Standing plants drawn.
    pub plants_drawn: u32,
    /// Fallen plants drawn as debris.
    pub debris_drawn: u32,
    /// Plants in any view that did not fit in the visible lists.
    pub plants_dropped: u32,
    /// Of plants and debris, in each pass that draws the first view.
    pub triangles: u32,
    /// The same for all the other views together.
    pub other_triangles: u32,
    /// In each pass that draws the first view.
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
    ground: GroundTextures,
    draw_distances: HashMap<String, f32>,
    tramplers: Vec<Vec4>,
    /// The `max_triangles` that the library was tuned for; `None` if it must be tuned again.
    tuned_for: Option<u32>,
    bindings_outdated: bool,
    prepared_views: usize,
    /// What each view of the last frame was culled with.
    inputs: Vec<Cull>,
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
            ground: GroundTextures::blank(device, queue),
            draw_distances: HashMap::new(),
            tramplers: Vec::with_capacity(TRAMPLERS),
            tuned_for: None,
            bindings_outdated: true,
            prepared_views: 0,
            inputs: Vec::new(),
            tallies: readback::Ring::new(device, size_of::<Tally>().next_multiple_of(8) as u64),
            stats: GardenStats::default(),
            memory,
        }
    }

    /// Breaks a plant into pieces that are thrown clear of `host`, land at height `ground` and dwindle away.
    /// `time` is on the clock of [`View::time`]. With thousands falling at once, the oldest vanish early.
    pub fn spawn_debris(&mut self, host: &PosedHost<'_>, spawn: &DebrisSpawn, ground: f32, time: f32) {
        self.debris.spawn(host, spawn, ground, time);
    }

    /// Draws the plants whose mesh has this name only up to `metres` from the camera. They shrink away over the last
    /// tenth of that. Infinity, the default, leaves them to thin out like the rest.
    pub fn set_draw_distance(&mut self, mesh_name: &str, metres: f32) {
        let metres = metres.min(FAR);
        if self.draw_distances.get(mesh_name) != Some(&metres) {
            self.draw_distances.insert(mesh_name.into(), metres);
            self.tuned_for = None;
        }
    }

    /// Sets what plants that extend less than 2 m bend away from, until the next call. The first 32 count.
    pub fn set_tramplers(&mut self, tramplers: &[Trampler]) {
        self.tramplers.clear();
        self.tramplers.extend(tramplers.iter().take(TRAMPLERS).map(|it| it.position.extend(it.radius)));
    }

    pub(crate) fn clear_debris(&mut self) {
        self.debris.pending.clear();
        self.debris.reset(&self.library);
    }

    /// Uploads what changed, and records the compute pass that culls and poses the plants as they are at `now`.
    ///
    /// `hosts` may hold [tiles](PosedHost::tile) of one ground, and may come, go and change places. When a new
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
        self.prepare_views(encoder, std::slice::from_ref(view), hosts, now)
    }

    /// As [`prepare`](Self::prepare), for several views in one submission, such as a camera and its shadow cascades, or
    /// the halves of a split screen. Draw each with [`draw_view`](Self::draw_view). Debris keeps the first view's time.
    ///
    /// # Errors
    ///
    /// As for `prepare`.
    pub fn prepare_views(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        views: &[View],
        hosts: &[PosedHost<'_>],
        now: Time,
    ) -> Result<(), RenderError> {
        let may_be_seen = |sphere: Sphere| {
            views.iter().any(|view| {
                sphere.centre.distance(view.eye) - sphere.radius < view.distance
                    && Frustum::new(view.view_projection).touches(sphere)
            })
        };
        self.prepare_timed(encoder, views, hosts, now, may_be_seen, None)
    }

    /// Hosts that `may_be_seen` turns down get no joints on the GPU.
    pub(crate) fn prepare_timed(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        views: &[View],
        hosts: &[PosedHost<'_>],
        now: Time,
        may_be_seen: impl Fn(Sphere) -> bool,
        timestamps: Option<wgpu::ComputePassTimestampWrites<'_>>,
    ) -> Result<(), RenderError> {
        let (_zone, _memory) = (zone!("prepare gardens"), self.memory.enter());
        self.prepared_views = 0;
        self.collect_tallies();
        let Some(first) = views.first() else { return Ok(()) };
        self.load(hosts)?;
        let may_be_seen = |sphere| !self.settings.cull || may_be_seen(sphere);
        self.bindings_outdated |=
            self.hosts.update(&self.device, &self.queue, &self.library, hosts, now, may_be_seen)?;
        self.debris.update(&self.queue, &self.library, first.time);

        let shared = self.frame_inputs(now);
        self.inputs.clear();
        for (index, view) in (0..).zip(views) {
            self.inputs.push(self.settings.view_inputs(view, Cull { view: index, ..shared }));
        }
        let most =
            self.inputs.iter().map(|view| self.hosts.most_in(view, &self.library) + self.debris.live.len()).sum();
        let limit = if self.settings.cull { self.settings.max_drawn } else { u32::MAX };
        if self.culler.reserve(&self.device, &self.hosts, most, limit) | std::mem::take(&mut self.bindings_outdated) {
            self.culler.views.clear();
        }
        for (index, cull) in self.inputs.iter().enumerate() {
            if index == self.culler.views.len() {
                self.culler.add_view(
                    &self.device,
                    &self.queue,
                    (&self.library, &self.hosts, &self.debris, &self.ground),
                );
            }
            // The passes are timed as one, from the start of the first to the end of the last.
            let (is_first, is_last) = (index == 0, index + 1 == views.len());
            let stamps =
                timestamps.as_ref().filter(|_| is_first || is_last).map(|all| wgpu::ComputePassTimestampWrites {
                    query_set: all.query_set,
                    beginning_of_pass_write_index: all.beginning_of_pass_write_index.filter(|_| is_first),
                    end_of_pass_write_index: all.end_of_pass_write_index.filter(|_| is_last),
                });
            self.culler.run(&self.queue, encoder, cull, stamps);
        }
        self.tallies.request(encoder, &self.culler.tally.raw, ());
        self.prepared_views = views.len();

        let mut usage = Usage::default();
        self.library.account(&mut usage);
        self.hosts.account(&mut usage);
        self.debris.buffer.account(&mut usage);
        self.culler.account(&mut usage);
        self.ground.account(&mut usage);
        (self.stats.upload_bytes, self.stats.gpu_bytes) = (usage.uploaded, usage.resident);
        (self.stats.plants, self.stats.draw_calls) = (self.hosts.plants as u64, self.draw_calls(0));
        Ok(())
    }

    /// Uploads the ground and the presets, if they are new.
    fn load(&mut self, hosts: &[PosedHost<'_>]) -> Result<(), RenderError> {
        let mut grounds = hosts.iter().filter_map(|host| host.garden.ground());
        let ground = grounds.next();
        if let Some(ground) = ground {
            if grounds.any(|other| !Arc::ptr_eq(other, ground)) {
                return Err(RenderError::TwoGrounds);
            }
            if self.ground.ground.as_ref().is_none_or(|known| !Arc::ptr_eq(known, ground)) {
                self.ground = GroundTextures::new(&self.device, &self.queue, ground)?;
                (self.bindings_outdated, self.tuned_for) = (true, None);
            }
        }
        self.stats.ground_plants = ground.map_or(0, |ground| ground.plants());
        if hosts.iter().any(|host| self.library.find(host.garden.preset()).is_none()) {
            let _zone = zone!("load presets");
            // All of the ground's come at once, so that streaming its tiles loads nothing.
            let of_ground = ground.into_iter().flat_map(|ground| ground.presets());
            let mut presets: Vec<Arc<Preset>> = Vec::new();
            for preset in hosts.iter().map(|host| host.garden.preset()).chain(of_ground) {
                if !presets.iter().any(|known| Arc::ptr_eq(known, preset)) {
                    presets.push(Arc::clone(preset));
                }
            }
            self.library = self.library.successor(&self.device, &self.queue, &presets)?;
            self.debris.reset(&self.library);
            (self.bindings_outdated, self.tuned_for) = (true, None);
        }
        let max_triangles = if self.settings.cull { self.settings.max_triangles } else { u32::MAX };
        if self.tuned_for.replace(max_triangles) != Some(max_triangles) {
            self.library.tune(&self.queue, &self.draw_distances, max_triangles, self.ground.ground.as_deref());
        }
        Ok(())
    }

    /// What is the same in every view.
    fn frame_inputs(&self, now: Time) -> Cull {
        let GardenSettings { density, cull, .. } = self.settings;
        let mut inputs = Cull {
            now: now.wrapped(),
            reach_scale: finite(density * REACH),
            hosts: self.hosts.table.len() as u32,
            batches: self.library.batches,
            draws: self.library.draws.arguments.len() as u32,
            first_instance: self.device.features().contains(wgpu::Features::INDIRECT_FIRST_INSTANCE).into(),
            first_debris: self.debris.first as u32,
            debris: self.debris.live.len() as u32,
            ground_extent: UVec2::ONE,
            tile_size: 1,
            everything: (!cull).into(),
            trampler_count: self.tramplers.len() as u32,
            ..Cull::default()
        };
        inputs.tramplers[..self.tramplers.len()].copy_from_slice(&self.tramplers);
        if let Some(maps) = self.ground.ground.as_ref().map(|ground| ground.maps()) {
            (inputs.ground_origin, inputs.ground_extent) = (maps.origin.into(), maps.extent.into());
            inputs.tile_size = maps.tile_size;
        }
        inputs
    }

    fn collect_tallies(&mut self) {
        self.tallies.collect(|bytes, ()| {
            let Tally { plants, debris, dropped, hosts, triangles, other_triangles, .. } =
                bytemuck::pod_read_unaligned(&bytes[..size_of::<Tally>()]);
            self.stats = GardenStats {
                plants_drawn: plants,
                debris_drawn: debris,
                plants_dropped: dropped,
                hosts_in_view: hosts,
                triangles,
                other_triangles,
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

fn finite(distance: f32) -> f32 {
    distance.clamp(1e-6, FAR)
}

impl fmt::Debug for GardenRenderer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GardenRenderer")
            .field("settings", &self.settings)
            .field("stats", &self.stats)
            .finish_non_exhaustive()
    }
}
