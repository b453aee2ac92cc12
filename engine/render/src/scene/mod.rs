//! A whole outdoor scene around the gardens.

mod animals;
mod bodies;
mod crowd;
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

use glam::{Vec2, Vec3};
use hemiola_foliage::{DebrisSpawn, Mesh};
use hemiola_trace::{MemoryTag, zone};

use self::animals::Animals;
pub use self::animals::CrowdId;
use self::bodies::Bodies;
pub use self::crowd::Animal;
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
use self::stats::Published;
pub use self::stats::Stats;
use self::targets::{Shape, Targets};
use self::terrain::Ground;
pub use self::terrain::Terrain;
use self::timer::{Timed, Timer, part_of};
use crate::bounds::{Frustum, Sphere};
use crate::buffer::Usage;
use crate::view::{CASCADES, ViewUniform};
use crate::{GardenRenderer, PassFormat, PassSetup, PosedHost, RenderError, View};

/// Below this detail, a plant with more than so many triangles is never drawn in full.
const LOW_DETAIL: (f32, u32) = (0.45, 64);
/// The room in the visible lists, below the highest qualities and at them.
const MAX_DRAWN: [u32; 2] = [100_000, 400_000];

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
    post: Post,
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
            post: Post::new(format),
            timer: Timer::new(device, queue),
            always_time: false,
            stats: Stats::default(),
            published: Published::new(),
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

    /// Takes a type of animal. It has none until [`update_animal`](Self::update_animal) places them.
    ///
    /// # Errors
    ///
    /// If the mesh contradicts itself.
    pub fn add_crowd(&mut self, mesh: &Mesh, gait: Gait) -> Result<CrowdId, RenderError> {
        self.add_crowd_with(mesh, gait.into())
    }

    /// As [`add_crowd`](Self::add_crowd), with a motion of your own.
    ///
    /// # Errors
    ///
    /// If the mesh contradicts itself.
    pub fn add_crowd_with(&mut self, mesh: &Mesh, motion: Motion) -> Result<CrowdId, RenderError> {
        let _memory = self.memory.enter();
        self.animals.add(mesh, motion)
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
        let Quality { shadows, render_scale, antialias, finish, .. } = frame.quality;
        let size = [target.texture().width(), target.texture().height()];
        let view = frame.view(size);
        let sight = Sight::new(&view, &frame.quality);
        self.shadows.set_quality(&self.device, &frame.quality);
        self.shadows.aim(&view, frame.camera.forward(), &mut self.main);
        self.cull_gardens(encoder, frame, view, &sight, timer.as_deref_mut())?;
        let usage = self.gather(frame, &sight)?;

        let scaled = size.map(|side| ((side as f32 * render_scale.clamp(0.25, 1.0)).round() as u32).max(1));
        let shape =
            Shape { size: scaled, samples: if antialias { 4 } else { 1 }, scaled: scaled != size, finished: finish };
        let targets = self.targets.take().filter(|targets| targets.shape == shape);
        let targets = targets.unwrap_or_else(|| Targets::new(&self.device, self.format, shape));
        self.main.set_samples(shape.samples);
        let green = frame.staleness_range[0].max(1e-6);
        let staleness_range = Vec2::new(green, frame.staleness_range[1].max(green * 1.01));
        let mut uniform = ViewUniform { staleness: frame.show_staleness.into(), staleness_range, ..(&view).into() };
        if matches!(shadows, Shadows::Blobs | Shadows::All) {
            uniform.blobs.iter_mut().zip(self.bodies.blobs(view.eye)).for_each(|(slot, blob)| *slot = blob);
        }
        self.main.set_uniform(&uniform);

        let _zone = zone!("record passes");
        let horizon = view.atmosphere.tone_curve(view.atmosphere.horizon_color);
        let mut calls = self.record_shadows(encoder, timer.as_deref_mut());
        calls += self.record_scene(encoder, target, &targets, horizon, timer.as_deref_mut());
        let last = if finish { Timed::Finish } else { Timed::Upscale };
        let stamps = timer.as_mut().filter(|_| targets.scene.is_some()).map(|timer| timer.render(last));
        calls += self.post.record(&self.device, encoder, &targets, target, stamps);
        timer.into_iter().for_each(|timer| timer.end_frame(encoder));

        let gardens = self.gardens.stats();
        let compiled = self.main.pipelines_compiled() + self.shadows.passes[0].pipelines_compiled();
        (self.stats.draw_calls, self.stats.pipelines_compiled) = (calls, (compiled + self.post.pipelines.len()) as u32);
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
        let (Quality { detail, plant_density, .. }, rich) = (frame.quality, self.shadows.casts_all());
        let settings = &mut self.gardens.settings;
        (settings.detail, settings.density, settings.cull) = (detail, plant_density, frame.cull_plants);
        (settings.cross_fade, settings.max_drawn) = (rich, MAX_DRAWN[usize::from(rich && frame.quality.antialias)]);
        settings.max_triangles = if detail < LOW_DETAIL.0 { LOW_DETAIL.1 } else { u32::MAX };
        self.gardens.set_tramplers(frame.tramplers);
        let mut views = [view; 1 + CASCADES];
        let cascades = if rich { &self.shadows.views[..] } else { &[] };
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

    /// Returns the number of draw calls, as the next two do.
    fn draw_solids(&self, pass: &mut wgpu::RenderPass<'_>, setup: &PassSetup, list: List) -> u32 {
        self.props.draw(pass, setup, list) + self.bodies.draw(pass, setup, list) + self.animals.draw(pass, setup, list)
    }

    fn record_shadows(&self, encoder: &mut wgpu::CommandEncoder, timer: Option<&mut Timer>) -> u32 {
        let (shadows, mut calls) = (&self.shadows, 0);
        let stamps = timer.filter(|_| !shadows.views.is_empty()).map(|timer| timer.render(Timed::Shadows));
        for (index, (view, setup)) in shadows.views.iter().zip(&shadows.passes).enumerate() {
            let mut pass = shadows.begin(encoder, index, part_of(&stamps, index, shadows.views.len()));
            calls += self.draw_solids(&mut pass, setup, List::Shadow);
            if shadows.casts_all() {
                self.gardens.draw_view(1 + index, &mut pass, setup);
                let frustum = Frustum::new(view.view_projection);
                calls += self.gardens.draw_calls()
                    + self.ground.as_ref().map_or(0, |ground| ground.cast(&mut pass, setup, frustum));
            }
        }
        calls
    }

    fn record_scene(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        target: &wgpu::TextureView,
        targets: &Targets,
        horizon: Vec3,
        timer: Option<&mut Timer>,
    ) -> u32 {
        let (main, stamps) = (&self.main, timer.map(|timer| timer.render(Timed::Scene)));
        let mut pass = targets.begin(encoder, target, main.clear_color(horizon), stamps);
        // Roughly near to far, so that the depth test spares the most pixels.
        let solids = self.draw_solids(&mut pass, main, List::Opaque);
        self.gardens.draw(&mut pass, main);
        solids
            + self.gardens.draw_calls()
            + self.ground.as_ref().map_or(0, |ground| ground.draw(&mut pass, main))
            + self.sky.draw(&mut pass, main, self.shadows.casts_all())
            + self.props.draw(&mut pass, main, List::Translucent)
    }

    /// The counters. It never waits for the GPU: after [`Gpu::wait`](crate::Gpu::wait) they are all from the last frame.
    pub fn stats(&mut self) -> Stats {
        let gardens = self.gardens.stats();
        self.stats = Stats {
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
            timer.collect(&mut self.stats.pass_times);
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
