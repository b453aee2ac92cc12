//! A whole outdoor scene around the gardens.

mod ahead;
mod animals;
mod bodies;
mod crowd;
mod driver;
mod frame;
mod instanced;
mod motion;
mod post;
mod props;
mod quality;
mod shadow;
mod sky;
mod stats;
mod targets;
mod terrain;
mod timer;

use std::fmt;
use std::sync::Arc;

use glam::Vec3;
use hemiola_foliage::{DebrisSpawn, Mesh};
use hemiola_trace::{MemoryTag, zone};

use self::ahead::Compiler;
use self::animals::Animals;
pub use self::animals::CrowdId;
use self::bodies::Bodies;
pub use self::crowd::Animal;
pub use self::driver::DriverCounts;
use self::driver::{Counter, counted};
use self::frame::Sight;
pub use self::frame::{Camera, Frame};
use self::instanced::List;
pub use self::motion::{Gait, Motion};
use self::post::Post;
use self::props::Props;
pub use self::props::{MeshId, Prop};
pub use self::quality::{Quality, Shadows};
use self::shadow::ShadowMap;
use self::sky::Sky;
pub use self::stats::Stats;
use self::stats::{Published, Work};
use self::targets::{Shape, Targets};
use self::terrain::Ground;
pub use self::terrain::Terrain;
use self::timer::{Timed, Timer, part_of};
use crate::bounds::{Frustum, Sphere};
use crate::buffer::Usage;
use crate::view::{CASCADES, ViewUniform};
use crate::{GardenRenderer, PassFormat, PassSetup, PosedHost, RenderError, View};

/// Draws sky, terrain, hosts with their gardens, props and crowds, with shadows and fog.
///
/// The device needs what a [`GardenRenderer`] needs.
///
/// # Panics
///
/// A [`MeshId`] or a [`CrowdId`] belongs to the renderer that gave it out. Another one may panic on it.
pub struct Renderer {
    device: wgpu::Device,
    queue: wgpu::Queue,
    format: wgpu::TextureFormat,
    gardens: GardenRenderer,
    sky: Sky,
    ground: Option<Ground>,
    bodies: Bodies,
    props: Props,
    animals: Animals,
    shadows: ShadowMap,
    main: PassSetup,
    /// Around what casts a shadow in this frame, apart from plants and animals.
    casters: Vec<Sphere>,
    targets: Option<Targets>,
    post: Arc<Post>,
    compiler: Compiler,
    /// Whether the last frame had these, whatever its quality.
    has_weather: bool,
    has_subject: bool,
    counter: Option<Counter>,
    /// The last frame's triangles apart from the plants', which the GPU counts: in all passes, and in shadow maps.
    triangles: [u64; 2],
    timer: Option<Timer>,
    always_time: bool,
    stats: Stats,
    published: Published,
    memory: MemoryTag,
}

impl Renderer {
    /// For targets of `format`, which may be sRGB or not. On a device with timestamp queries it waits for the GPU once.
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue, format: wgpu::TextureFormat) -> Self {
        let memory = MemoryTag::new("render/scene");
        let _memory = memory.enter();
        let mut main = PassFormat::new(Some(format), targets::DEPTH);
        main.depth_compare = wgpu::CompareFunction::Greater;
        let counter = Counter::new(device);
        Self {
            device: device.clone(),
            queue: queue.clone(),
            format,
            gardens: GardenRenderer::new(device, queue),
            sky: Sky::new(device, queue),
            ground: None,
            bodies: Bodies::new(device),
            props: Props::new(device),
            animals: Animals::new(device),
            shadows: ShadowMap::new(device, queue),
            main: PassSetup::new(device, queue, main),
            casters: Vec::new(),
            targets: None,
            post: Arc::new(Post::new(device, format)),
            compiler: Compiler::default(),
            has_weather: false,
            has_subject: false,
            published: Published::new(counter.is_some()),
            counter,
            triangles: [0; 2],
            timer: Timer::new(device, queue),
            always_time: false,
            stats: Stats::default(),
            memory,
        }
    }

    /// Replaces the ground with a copy of `terrain`.
    ///
    /// # Errors
    ///
    /// If its slices do not fit its side, or a number is out of range. The old ground stays.
    pub fn set_terrain(&mut self, terrain: Terrain<'_>) -> Result<(), RenderError> {
        let _memory = MemoryTag::new("render/terrain").enter();
        self.ground = Some(Ground::new(&self.device, terrain)?);
        Ok(())
    }

    /// Takes a mesh for [`Prop`]s.
    ///
    /// # Errors
    ///
    /// If the mesh contradicts itself.
    pub fn add_mesh(&mut self, mesh: &Mesh) -> Result<MeshId, RenderError> {
        let _memory = self.memory.enter();
        self.props.add(mesh)
    }

    /// Takes a type of animal, with a [`Gait`] or a [`Motion`] of your own. It has none
    /// until [`update_animal`](Self::update_animal) places them.
    ///
    /// # Errors
    ///
    /// If the mesh contradicts itself.
    pub fn add_crowd(&mut self, mesh: &Mesh, motion: impl Into<Motion>) -> Result<CrowdId, RenderError> {
        let _memory = self.memory.enter();
        self.animals.add(mesh, motion.into())
    }

    /// Adds an animal, or tells what it did in its latest tick. Keep slots dense: each up to the highest takes 40
    /// bytes.
    #[inline]
    pub fn update_animal(&mut self, crowd: CrowdId, slot: u32, animal: Animal) {
        self.animals.crowd(crowd).update(slot, animal);
    }

    /// Stops drawing an animal.
    pub fn remove_animal(&mut self, crowd: CrowdId, slot: u32) {
        self.animals.crowd(crowd).remove(slot);
    }

    /// Forgets every animal and all falling debris, for a change of map or of clock. Meshes, crowds and compiled
    /// pipelines stay, so call this and [`set_terrain`](Self::set_terrain) in place of making a new renderer.
    pub fn clear_scene(&mut self) {
        self.animals.clear();
        self.gardens.clear_debris();
    }

    /// Of the animals drawn in the last frame, the one that a ray passes closest to, with its slot.
    pub fn pick_animal(&self, origin: Vec3, direction: Vec3) -> Option<(CrowdId, u32)> {
        self.animals.pick(origin, direction)
    }

    /// See [`GardenRenderer::spawn_debris`].
    pub fn spawn_debris(&mut self, host: &PosedHost<'_>, spawn: &DebrisSpawn, ground: f32, time: f32) {
        self.gardens.spawn_debris(host, spawn, ground, time);
    }

    /// See [`GardenRenderer::set_draw_distance`].
    pub fn set_draw_distance(&mut self, mesh_name: &str, metres: f32) {
        self.gardens.set_draw_distance(mesh_name, metres);
    }

    /// Times each pass even while no profiler records. It does nothing on a device without timestamp queries.
    pub fn set_gpu_timing(&mut self, on: bool) {
        self.always_time = on;
    }

    /// Records a frame that fills `target`, a view of a whole texture. Submit or drop `encoder` before the next call.
    ///
    /// # Errors
    ///
    /// [`RenderError::TooLarge`] if the frame's content is past a limit. Nothing is drawn.
    pub fn render(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        target: &wgpu::TextureView,
        frame: &Frame<'_>,
    ) -> Result<(), RenderError> {
        let (_zone, _memory) = (zone!("render"), self.memory.enter());
        self.stats();
        let timed = self.always_time || hemiola_trace::is_recording();
        let mut timer = self.timer.take_if(|_| timed);
        let recorded = self.render_timed(encoder, target, frame, timer.as_mut());
        self.timer = self.timer.take().or(timer);
        recorded
    }

    fn render_timed(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        target: &wgpu::TextureView,
        frame: &Frame<'_>,
        mut timer: Option<&mut Timer>,
    ) -> Result<(), RenderError> {
        timer.iter_mut().for_each(|timer| timer.begin_frame());
        let Quality { shadows, render_scale, finish, .. } = frame.quality;
        let size = [target.texture().width(), target.texture().height()];
        let scaled = size.map(|side| ((side as f32 * render_scale.clamp(0.25, 1.0)).round() as u32).max(1));
        let view = frame.view(size, scaled[1]);
        self.has_weather = frame.atmosphere.cloud_shadows > 0.0 || frame.atmosphere.mist > 0.0;
        self.has_subject = frame.subject.is_some();
        self.shadows.set_quality(&self.device, &frame.quality);
        self.shadows.aim(&view, frame.camera.forward(), &mut self.main);
        let sight = Sight::new(&view, &self.shadows.views, &frame.quality);
        self.cull_gardens(encoder, frame, view, &sight, timer.as_deref_mut())?;
        let usage = self.gather(frame, &sight)?;

        let shape = Shape { size: scaled, samples: frame.quality.samples(), scaled: scaled != size, finished: finish };
        let targets = self.targets.take().filter(|targets| targets.shape == shape);
        let targets = targets.unwrap_or_else(|| Targets::new(&self.device, self.format, shape));
        self.main.style.samples = shape.samples;
        let mut uniform = ViewUniform { staleness: frame.show_staleness.into(), ..(&view).into() };
        if matches!(shadows, Shadows::Blobs | Shadows::All) {
            uniform.blobs.iter_mut().zip(self.bodies.blobs(view.eye)).for_each(|(slot, blob)| *slot = blob);
        }
        self.main.set_uniform(&uniform);

        let _zone = zone!("record passes");
        let horizon = self.main.clear_color(view.atmosphere.tone_curve(view.atmosphere.horizon_color));
        let in_shadows = self.record_shadows(encoder, timer.as_deref_mut());
        let pass = targets.begin(encoder, target, horizon, timer.as_mut().map(|timer| timer.render(Timed::Scene)));
        let in_scene = counted(self.counter.as_ref(), pass, |pass| self.draw_scene(pass, frame.quality.weather));
        let last = if finish { Timed::Finish } else { Timed::Upscale };
        let stamps = timer.as_mut().filter(|_| targets.scene.is_some()).map(|timer| timer.render(last));
        let work = in_shadows + in_scene + self.post.record(encoder, &targets, target, stamps, self.counter.as_ref());
        if let Some(timer) = timer {
            timer.end_frame(encoder);
        }
        if let Some(counter) = &mut self.counter {
            counter.end_frame(encoder);
        }

        let gardens = self.gardens.stats();
        (self.stats.draw_calls, self.triangles) = (work.calls, [work.triangles, in_shadows.triangles]);
        self.stats.upload_bytes = gardens.upload_bytes + usage.uploaded;
        self.stats.gpu_bytes = gardens.gpu_bytes + usage.resident + targets.bytes() + self.shadows.bytes();
        self.targets = Some(targets);
        Ok(())
    }

    /// Culls the plants for the camera, and for each cascade that they cast into.
    fn cull_gardens(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        frame: &Frame<'_>,
        view: View,
        sight: &Sight,
        timer: Option<&mut Timer>,
    ) -> Result<(), RenderError> {
        let (quality, settings) = (frame.quality, &mut self.gardens.settings);
        (settings.detail, settings.density) = (quality.plant_detail(), quality.plant_density);
        (settings.cross_fade, settings.cull) = (quality.cross_fade, frame.cull_plants);
        self.gardens.set_tramplers(frame.tramplers);
        let mut views = [view; 1 + CASCADES];
        let cascades = if self.shadows.casts_all() { &self.shadows.views[..] } else { &[] };
        views[1..][..cascades.len()].copy_from_slice(cascades);
        let may_be_seen = |sphere| sight.sees(sphere) || sight.sees_shadow(sphere);
        let stamps = timer.map(|timer| timer.compute(Timed::Cull));
        self.gardens.prepare_timed(encoder, &views[..=cascades.len()], frame.hosts, frame.now, may_be_seen, stamps)
    }

    /// Finds and uploads what is in view, apart from the plants.
    fn gather(&mut self, frame: &Frame<'_>, sight: &Sight) -> Result<Usage, RenderError> {
        let _zone = zone!("gather scene");
        let (device, queue, mut usage) = (&self.device, &self.queue, Usage::default());
        self.sky.vertices.account(&mut usage);
        self.casters.clear();
        self.bodies.gather(device, frame.hosts, &self.gardens.hosts, sight, &mut self.casters);
        self.bodies.instanced.upload(device, queue, &mut usage)?;
        self.props.gather(frame.props, sight, &mut self.casters);
        self.props.instanced.upload(device, queue, &mut usage)?;
        self.animals.gather(sight, frame.time);
        self.animals.instanced.upload(device, queue, &mut usage)?;
        if let Some(ground) = &mut self.ground {
            ground.prepare(queue, sight, &self.casters);
            ground.vertices.account(&mut usage);
        }
        self.stats.hosts_drawn = self.bodies.instanced.count(List::Opaque);
        self.stats.animals_drawn = self.animals.instanced.count(List::Opaque);
        Ok(usage)
    }

    fn draw_solids(&self, pass: &mut wgpu::RenderPass<'_>, setup: &PassSetup, list: List) -> Work {
        self.props.draw(pass, setup, list) + self.bodies.draw(pass, setup, list) + self.animals.draw(pass, setup, list)
    }

    fn draw_gardens(&self, pass: &mut wgpu::RenderPass<'_>, setup: &PassSetup, view: usize) -> Work {
        self.gardens.draw_view(view, pass, setup);
        Work { calls: self.gardens.draw_calls(view), triangles: 0 }
    }

    fn record_shadows(&self, encoder: &mut wgpu::CommandEncoder, timer: Option<&mut Timer>) -> Work {
        let shadows = &self.shadows;
        let stamps = timer.filter(|_| !shadows.views.is_empty()).map(|timer| timer.render(Timed::Shadows));
        let record = |index| {
            let pass = shadows.begin(encoder, index, part_of(&stamps, index, shadows.views.len()));
            counted(self.counter.as_ref(), pass, |pass| self.draw_casters(pass, index))
        };
        (0..shadows.views.len()).map(record).sum()
    }

    fn draw_casters(&self, pass: &mut wgpu::RenderPass<'_>, cascade: usize) -> Work {
        let setup = &self.shadows.passes[cascade];
        let solids = self.draw_solids(pass, setup, List::Shadow(cascade));
        if !self.shadows.casts_all() {
            return solids;
        }
        let frustum = Frustum::new(self.shadows.views[cascade].view_projection);
        solids
            + self.ground.as_ref().map_or(Work::default(), |ground| ground.cast(pass, setup, frustum))
            + self.draw_gardens(pass, setup, 1 + cascade)
    }

    /// Roughly near to far, so that the depth test spares the most pixels.
    fn draw_scene(&self, pass: &mut wgpu::RenderPass<'_>, painted_sky: bool) -> Work {
        let main = &self.main;
        self.draw_solids(pass, main, List::Opaque)
            + self.draw_gardens(pass, main, 0)
            + self.ground.as_ref().map_or(Work::default(), |ground| ground.draw(pass, main))
            + self.sky.draw(pass, main, painted_sky)
            + self.props.draw(pass, main, List::Translucent)
    }

    /// The counters. It never waits for the GPU: after [`Gpu::wait`](crate::Gpu::wait) the counts are all from the last
    /// frame, and the times from the one before.
    pub fn stats(&mut self) -> Stats {
        let gardens = self.gardens.stats();
        let compiled = self.main.pipelines.count() + self.shadows.passes[0].pipelines.count();
        let cast = u64::from(gardens.other_triangles);
        self.stats = Stats {
            triangles: self.triangles[0] + u64::from(gardens.triangles) + cast,
            shadow_triangles: self.triangles[1] + cast,
            pipelines_compiled: (compiled + self.post.pipelines_compiled()) as u32,
            plants: gardens.plants,
            ground_plants: gardens.ground_plants,
            plants_drawn: gardens.plants_drawn,
            plants_dropped: gardens.plants_dropped,
            debris_drawn: gardens.debris_drawn,
            garden_draw_calls: gardens.draw_calls,
            garden_upload_bytes: gardens.upload_bytes,
            garden_gpu_bytes: gardens.gpu_bytes,
            ..self.stats
        };
        if let Some(timer) = &mut self.timer {
            timer.collect(&mut self.stats.times);
        }
        if let Some(counter) = &mut self.counter {
            counter.collect(&mut self.stats.driver);
        }
        self.published.set(&self.stats);
        self.stats
    }
}

impl fmt::Debug for Renderer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Renderer").field("format", &self.format).field("stats", &self.stats).finish_non_exhaustive()
    }
}
