//! A whole outdoor scene around the gardens.

mod animals;
mod bodies;
mod crowd;
mod frame;
mod instanced;
mod props;
mod quality;
mod shadow;
mod sky;
mod stats;
mod targets;
mod terrain;
mod timer;

use std::fmt;

use glam::Vec3;
use hemiola_foliage::{DebrisSpawn, Mesh};
use hemiola_trace::{MemoryTag, zone};

use self::animals::Animals;
pub use self::animals::{CrowdId, Gait};
use self::bodies::Bodies;
pub use self::crowd::Animal;
use self::frame::Sight;
pub use self::frame::{Camera, Frame};
use self::instanced::List;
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
use self::timer::{Timed, Timer};
use crate::bounds::Sphere;
use crate::buffer::Usage;
use crate::view::ViewUniform;
use crate::{GardenRenderer, PassFormat, PassSetup, PosedHost, RenderError};

/// How high above the ground a plant may stand and still shade it from outside the view, in metres.
const GARDEN_HEIGHT: f32 = 14.0;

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
        let _memory = self.memory.enter();
        self.animals.add(mesh, gait)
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
        let mut timer = self.timer.as_mut().filter(|_| timed);
        timer.iter_mut().for_each(|timer| timer.begin_frame());

        let Quality { detail, plant_density, shadows, render_scale, antialias, .. } = frame.quality;
        let size = [target.texture().width(), target.texture().height()];
        let view = frame.view(size);
        let sight = Sight::new(&view, &frame.quality);
        let settings = &mut self.gardens.settings;
        (settings.detail, settings.density, settings.cull) = (detail, plant_density, frame.cull_plants);
        settings.shadow_reach = if shadows == Shadows::All { sight.shadow_slant * GARDEN_HEIGHT } else { Vec3::ZERO };
        let stamps = timer.as_mut().map(|timer| timer.compute(Timed::Cull));
        self.gardens.prepare_timed(encoder, &view, frame.hosts, frame.now, stamps)?;
        let usage = self.gather(frame, &sight)?;

        let scaled = size.map(|side| ((side as f32 * render_scale.clamp(0.25, 1.0)).round() as u32).max(1));
        let shape = Shape { size: scaled, samples: if antialias { 4 } else { 1 }, scaled: scaled != size };
        let targets = self.targets.take().filter(|targets| targets.shape == shape);
        let targets = targets.unwrap_or_else(|| Targets::new(&self.device, self.format, shape));
        if self.shadows.mode != shadows {
            self.shadows.set_mode(&self.device, shadows);
            self.main.set_shadows(&self.shadows.input());
        }
        self.main.set_samples(shape.samples);
        let mut uniform = ViewUniform { staleness: frame.show_staleness.into(), ..(&view).into() };
        self.shadows.aim(&mut uniform, frame.camera.forward());
        if shadows == Shadows::Blobs {
            uniform.blobs.iter_mut().zip(self.bodies.blobs(view.eye)).for_each(|(slot, blob)| *slot = blob);
        }
        self.main.set_uniform(&uniform);

        let mut timer = self.timer.take_if(|_| timed);
        self.stats.draw_calls = self.record(encoder, target, &targets, view.atmosphere.horizon_color, timer.as_mut());
        self.timer = self.timer.take().or(timer);

        let gardens = self.gardens.stats();
        self.stats.upload_bytes = gardens.upload_bytes + usage.uploaded;
        self.stats.gpu_bytes = gardens.gpu_bytes + usage.resident + targets.bytes() + self.shadows.bytes();
        self.targets = Some(targets);
        Ok(())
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

    /// Records the render passes, and returns the number of draw calls.
    fn record(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        target: &wgpu::TextureView,
        targets: &Targets,
        horizon: Vec3,
        mut timer: Option<&mut Timer>,
    ) -> u32 {
        let _zone = zone!("record passes");
        let Self { shadows, main, .. } = self;
        let solids = |pass: &mut wgpu::RenderPass<'_>, setup, list| {
            self.props.draw(pass, setup, list)
                + self.bodies.draw(pass, setup, list)
                + self.animals.draw(pass, setup, list)
        };
        let gardens = |pass: &mut wgpu::RenderPass<'_>, setup| {
            self.gardens.draw(pass, setup);
            self.gardens.draw_calls()
        };
        let mut calls = 0;
        if shadows.mode.need_a_map() {
            let mut pass = shadows.begin(encoder, timer.as_mut().map(|timer| timer.render(Timed::Shadows)));
            calls += solids(&mut pass, &shadows.pass, List::Shadow);
            if shadows.mode == Shadows::All {
                calls += gardens(&mut pass, &shadows.pass);
            }
        }

        let stamps = timer.as_mut().map(|timer| timer.render(Timed::Scene));
        let mut pass = targets.begin(encoder, target, main.clear_color(horizon), stamps);
        // Roughly near to far, so that the depth test spares the most pixels.
        calls += solids(&mut pass, main, List::Opaque);
        calls += gardens(&mut pass, main);
        calls += self.ground.as_ref().map_or(0, |ground| ground.draw(&mut pass, main));
        calls += self.sky.draw(&mut pass, main);
        calls += self.props.draw(&mut pass, main, List::Translucent);
        drop(pass);

        if targets.shape.scaled {
            targets.upscale(encoder, target, timer.as_mut().map(|timer| timer.render(Timed::Upscale)));
            calls += 1;
        }
        if let Some(timer) = timer {
            timer.end_frame(encoder);
        }
        calls
    }

    /// The counters. It never waits for the GPU: after [`Gpu::wait`](crate::Gpu::wait) they are all from the last frame.
    pub fn stats(&mut self) -> Stats {
        let gardens = self.gardens.stats();
        self.stats = Stats {
            plants: gardens.plants,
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
