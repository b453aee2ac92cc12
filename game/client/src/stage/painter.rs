//! From the game's state to the renderer's input, on whichever thread the frame's graph chooses.

use std::{collections::VecDeque, time::Duration};

use glam::{Vec3, Vec3Swizzles};
use groveback_sim::{CreatureId, Species, TickedAnimals, WorldView};
use hemiola_render::{Animal, Atmosphere, Camera, CrowdId, Frame, Gait, Gpu, PosedHost, Quality, Renderer, Shadows};
use hemiola_trace::MemoryContext;

use super::{Layout, Viewpoint, viewpoint::FOV_Y};
use crate::{
    art::{self, shape::Shape},
    error::Error,
    ui::Panels,
};

pub struct Painter {
    pub(super) renderer: Renderer,
    /// Where this frame is drawn, if it is.
    pub(super) target: Option<wgpu::TextureView>,
    pub(super) panels: Option<Panels>,
    /// Whether the animals are drawn as the tick view's markers.
    pub(super) markers: bool,
    /// The frames that the GPU may not have finished, oldest first.
    pub(super) submitted: VecDeque<wgpu::SubmissionIndex>,
    /// A job cannot return an error, so it leaves it here.
    pub(super) failure: Option<Error>,
    gpu: Gpu,
    /// The frame that is encoded and not yet submitted.
    pub(super) commands: Option<wgpu::CommandBuffer>,
    /// For each species, its model and its marker.
    crowds: Vec<[CrowdId; 2]>,
    /// The ground that the renderer has.
    terrain_version: u32,
    atmosphere: Atmosphere,
    cull: bool,
    /// Keeps the drawing jobs' allocations out of the simulation's count.
    memory: MemoryContext,
}

impl Painter {
    pub(super) fn new(gpu: &Gpu, format: wgpu::TextureFormat, world: WorldView<'_>, cull: bool) -> Result<Self, Error> {
        let mut renderer = Renderer::new(gpu.device(), gpu.queue(), format);
        renderer.set_gpu_timing(true);
        art::land::upload(world.terrain(), &mut renderer)?;
        let mut marker = Shape::default();
        marker.spike(Vec3::Y * 0.2, Vec3::Y * 0.9, 3, 0.8, 0xffffff);
        let mut crowds = Vec::new();
        for species in Species::ALL {
            let (mesh, gait) = art::animals::model(species);
            crowds.push([renderer.add_crowd(&mesh, gait)?, renderer.add_crowd(&marker.mesh(), Gait::Walk)?]);
        }
        Ok(Self {
            renderer,
            target: None,
            panels: None,
            markers: false,
            submitted: VecDeque::new(),
            failure: None,
            gpu: gpu.clone(),
            commands: None,
            crowds,
            terrain_version: world.terrain_version(),
            atmosphere: art::light::afternoon(world),
            cull,
            memory: MemoryContext::current(),
        })
    }
}

impl groveback_sim::Painter for Painter {
    type Layout = Layout;

    fn update_crowds(&mut self, animals: &TickedAnimals) {
        let _memory = self.memory.enter();
        if animals.is_everyone() {
            self.renderer.clear_scene();
        }
        for (species, crowds) in Species::ALL.into_iter().zip(&self.crowds) {
            let crowd = crowds[usize::from(self.markers)];
            for (slot, view) in animals.of(species) {
                self.renderer.update_animal(
                    crowd,
                    *slot,
                    Animal::new(view.position.into(), view.velocity.into(), view.time),
                );
            }
        }
    }

    fn update_land(&mut self, world: WorldView<'_>) {
        let _memory = self.memory.enter();
        if std::mem::replace(&mut self.terrain_version, world.terrain_version()) != world.terrain_version() {
            self.failure = art::land::upload(world.terrain(), &mut self.renderer).err().map(Error::from);
            self.atmosphere = art::light::afternoon(world);
        }
        for spawn in world.debris() {
            let on_creature = (spawn.host.0 as usize) < world.creatures().len();
            let host = on_creature.then(|| posed(world, CreatureId(spawn.host.0)));
            // What was mown just before a journey does not fall on the next map.
            let Some(host) = host.or(world.tile(spawn.host).map(PosedHost::tile)) else { continue };
            let root = host.transform.transform_point3(spawn.plant.transform.translation);
            self.renderer.spawn_debris(&host, spawn, world.terrain().height(root.x, root.z), world.seconds());
        }
    }

    fn encode(&mut self, world: WorldView<'_>, layout: &Layout) {
        let Some(target) = &self.target else { return };
        let _memory = self.memory.enter();
        let Viewpoint { eye, look } = layout.viewpoint;
        let quality = Quality::at(layout.level);
        // At the lowest qualities the woods end well before the fog does.
        let wild_range = (60.0 + 1000.0 * layout.level.powi(2)).min(quality.view_distance);
        for mesh in world.tiles_around(eye.xz(), wild_range).take(1).flat_map(|tile| tile.preset().species()) {
            self.renderer.set_draw_distance(&mesh.name, wild_range);
        }
        let creatures = (0..world.creatures().len() as u32).map(|id| posed(world, CreatureId(id)));
        let hosts: Vec<_> = creatures.chain(world.tiles_around(eye.xz(), wild_range).map(PosedHost::tile)).collect();
        let mut frame = Frame::new(Camera::new(eye, eye + look, FOV_Y));
        (frame.time, frame.now, frame.hosts, frame.props) = (world.seconds(), world.now(), &hosts, &layout.props);
        (frame.quality, frame.cull_plants, frame.atmosphere) = (quality, self.cull, self.atmosphere);
        frame.tramplers = &layout.tramplers;
        // From further off, the camera shows the scene and not the player.
        let chest = world.player().position + Vec3::Y * 1.2;
        frame.subject = (layout.camera.is_some() || chest.distance(eye) < 20.0).then_some(chest);
        if self.markers {
            show_ticks(&mut frame);
        }
        let mut encoder = self.gpu.device().create_command_encoder(&Default::default());
        if let Err(error) = self.renderer.render(&mut encoder, target, &frame) {
            self.failure = Some(error.into());
            return;
        }
        match self.gpu.guard(|| self.panels.iter_mut().for_each(|panels| panels.paint(&mut encoder, target))) {
            Ok(()) => self.commands = Some(encoder.finish()),
            Err(lost) => self.failure = Some(lost.into()),
        }
    }

    fn submit(&mut self) {
        let _memory = self.memory.enter();
        // A software driver blocks here until it has drawn the frame before. That wait is left to the stage, so that it
        // holds up no job and does not count as work.
        let last = self.submitted.back().filter(|_| self.gpu.is_software()).cloned();
        let poll = |last| wgpu::PollType::Wait { submission_index: Some(last), timeout: Some(Duration::ZERO) };
        if last.is_none_or(|last| self.gpu.poll(poll(last)).unwrap_or(false)) {
            self.submitted.extend(self.commands.take().map(|commands| self.gpu.queue().submit([commands])));
        }
    }
}

/// The tick view needs distant markers, whatever the quality, and a dim ground for them to stand out from.
fn show_ticks(frame: &mut Frame<'_>) {
    frame.show_staleness = true;
    let (quality, air) = (&mut frame.quality, &mut frame.atmosphere);
    (quality.detail, quality.plant_density, quality.view_distance) = (1.2, 0.05, 900.0);
    (quality.shadows, quality.ground_cover, air.exposure) = (Shadows::Off, 0.0, None);
    (quality.weather, frame.subject) = (false, None);
    for light in [&mut air.sun_color, &mut air.sky_light, &mut air.horizon_color, &mut air.zenith_color] {
        *light *= 0.1;
    }
}

fn posed(world: WorldView<'_>, id: CreatureId) -> PosedHost<'_> {
    let creature = &world.creatures()[id.0 as usize];
    PosedHost::new(world.garden(id), creature.transform, creature.joints())
}
