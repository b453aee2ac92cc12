//! From the game's state to the renderer's input.

use std::{f32::consts::FRAC_PI_3, time::Duration};

use glam::{Vec2, Vec3};
use groveback_sim::{AnimalView, CreatureId, Game, Input, Preview, Species, StructureKind};
use hemiola_render::{
    Animal, Atmosphere, Camera, CrowdId, Frame, Gpu, MeshId, Offscreen, PosedHost, Prop, Quality, Renderer, Stats,
};
use hemiola_trace::{MemoryTag, Stat, zone};

use crate::{
    art::{self, actors::Actors, gardener::Gardener, scenery::Scenery},
    error::Error,
    governor::Governor,
    options::{Options, QualityChoice},
    output::Picture,
};

/// The vertical field of view that the tour is framed for.
const FOV_Y: f32 = FRAC_PI_3;
const ALLOWED_TINT: [f32; 4] = [1.2, 2.2, 3.0, 0.7];
const REFUSED_TINT: [f32; 4] = [2.4, 0.15, 0.1, 0.7];

/// Where the camera is, and its unit direction.
#[derive(Clone, Copy)]
pub struct Viewpoint {
    pub eye: Vec3,
    pub look: Vec3,
}

impl Viewpoint {
    pub fn of(input: &Input) -> Self {
        Self { eye: input.eye, look: input.look }
    }

    /// The direction through `pixel` of a picture of `size`.
    pub fn ray(self, pixel: Vec2, size: Vec2) -> Vec3 {
        let offset = (2.0 * pixel - size) / size.y * (FOV_Y / 2.0).tan();
        let right = self.look.cross(Vec3::Y).normalize_or(Vec3::X);
        (self.look + right * offset.x - right.cross(self.look) * offset.y).normalize()
    }

    /// Where a point falls in a picture of `size`, unless it is behind the camera.
    pub fn pixel(self, point: Vec3, size: Vec2) -> Option<Vec2> {
        let (offset, right) = (point - self.eye, self.look.cross(Vec3::Y).normalize_or(Vec3::X));
        let (across, depth) =
            (Vec2::new(offset.dot(right), -offset.dot(right.cross(self.look))), offset.dot(self.look));
        (depth > 0.1).then(|| (across / (depth * (FOV_Y / 2.0).tan()) * size.y + size) / 2.0)
    }
}

pub struct Stage {
    gpu: Gpu,
    format: wgpu::TextureFormat,
    set: Set,
    viewpoint: Viewpoint,
    stats: Stats,
    props: Vec<Prop>,
    /// The place on the renderer's quality ladder, from 0 to 1.
    level: f32,
    level_changes: u32,
    level_stat: Stat,
    governor: Option<Governor>,
    cull: bool,
    memory: MemoryTag,
    /// A structure to show as a ghost.
    pub preview: Option<(StructureKind, Preview)>,
    /// Colours the animals by the time since they ticked.
    pub staleness_view: bool,
}

/// A renderer with one game's land and models in it.
struct Set {
    /// The [`Game::terrain_version`] that it was built for.
    terrain_version: u32,
    renderer: Renderer,
    crowds: Vec<CrowdId>,
    structures: Vec<MeshId>,
    gardener: Gardener,
    scenery: Scenery,
    actors: Actors,
    atmosphere: Atmosphere,
}

impl Set {
    fn new(gpu: &Gpu, format: wgpu::TextureFormat, game: &Game) -> Result<Self, Error> {
        let mut renderer = Renderer::new(gpu.device(), gpu.queue(), format);
        art::land::upload(game.terrain(), &mut renderer)?;
        let mut crowds = Vec::new();
        for species in Species::ALL {
            let (mesh, gait) = art::animals::model(species);
            let crowd = renderer.add_crowd(&mesh, gait)?;
            (0..).zip(game.animals(species)).for_each(|(slot, view)| renderer.update_animal(crowd, slot, animal(view)));
            crowds.push(crowd);
        }
        let structures = StructureKind::ALL.iter().map(|&kind| renderer.add_mesh(&art::structures::model(kind)));
        Ok(Self {
            terrain_version: game.terrain_version(),
            atmosphere: art::light::afternoon(game),
            crowds,
            structures: structures.collect::<Result<_, _>>()?,
            gardener: Gardener::new(&mut renderer)?,
            scenery: Scenery::new(&mut renderer)?,
            actors: Actors::new(&mut renderer)?,
            renderer,
        })
    }
}

impl Stage {
    pub fn new(gpu: &Gpu, format: wgpu::TextureFormat, options: &Options, game: &Game) -> Result<Self, Error> {
        let memory = MemoryTag::new("client/stage");
        let _memory = memory.enter();
        let level = starting_level(options, gpu);
        // A level that followed the machine's speed would make a deterministic run's pictures differ.
        let adaptive = options.quality == QualityChoice::Auto && !options.deterministic;
        Ok(Self {
            gpu: gpu.clone(),
            format,
            set: Set::new(gpu, format, game)?,
            viewpoint: Viewpoint { eye: game.player().position + Vec3::Y * 2.0, look: Vec3::Z },
            stats: Stats::default(),
            props: Vec::new(),
            level,
            level_changes: 0,
            level_stat: Stat::counter("frame/quality level"),
            governor: adaptive.then(|| Governor::new(options.frame_time(), level)),
            cull: !options.no_cull,
            memory,
            preview: None,
            staleness_view: false,
        })
    }

    /// Passes on what the last step changed, and moves the camera. Call it after every step, drawn or not.
    pub fn follow(&mut self, game: &Game, viewpoint: Viewpoint) -> Result<(), Error> {
        let (_zone, _memory) = (zone!("pass on changes"), self.memory.enter());
        if self.set.terrain_version != game.terrain_version() {
            self.set = Set::new(&self.gpu, self.format, game)?;
        }
        self.viewpoint = viewpoint;
        let renderer = &mut self.set.renderer;
        for (species, &crowd) in Species::ALL.into_iter().zip(&self.set.crowds) {
            let views = game.animals(species);
            for &slot in game.changed_animals(species) {
                renderer.update_animal(crowd, slot, animal(&views[slot as usize]));
            }
        }
        for spawn in game.debris() {
            let host = posed(game, CreatureId(spawn.host.0));
            let root = host.transform.transform_point3(spawn.plant.transform.translation);
            renderer.spawn_debris(&host, spawn, game.terrain().height(root.x, root.z), game.seconds());
        }
        Ok(())
    }

    /// Submits a frame. `on_top` may record further passes over it.
    pub fn draw(
        &mut self,
        game: &Game,
        view: &wgpu::TextureView,
        on_top: impl FnOnce(&mut wgpu::CommandEncoder),
    ) -> Result<(), Error> {
        let (_zone, _memory) = (zone!("draw"), self.memory.enter());
        let Viewpoint { eye, look } = self.viewpoint;
        self.place_props(game, eye);
        let hosts: Vec<PosedHost> = (0..game.creatures().len() as u32).map(|id| posed(game, CreatureId(id))).collect();
        let mut frame = Frame::new(Camera::new(eye, eye + look, FOV_Y));
        (frame.time, frame.now, frame.hosts, frame.props) = (game.seconds(), game.now(), &hosts, &self.props);
        (frame.quality, frame.cull_plants, frame.show_staleness) =
            (Quality::at(self.level), self.cull, self.staleness_view);
        frame.atmosphere = self.set.atmosphere;
        let mut encoder = self.gpu.device().create_command_encoder(&Default::default());
        self.set.renderer.render(&mut encoder, view, &frame)?;
        on_top(&mut encoder);
        self.gpu.queue().submit([encoder.finish()]);
        Ok(())
    }

    /// Draws the last frame again at any size, and reads it back.
    pub fn photograph(&mut self, game: &Game, size: [u32; 2]) -> Result<Picture, Error> {
        let target = Offscreen::new(&self.gpu, size, self.format)?;
        self.draw(game, target.view(), |_| {})?;
        Ok(Picture { size, rgba: target.read()? })
    }

    fn place_props(&mut self, game: &Game, eye: Vec3) {
        let _zone = zone!("place props");
        self.props.clear();
        self.set.scenery.place(game.terrain(), eye, self.level, &mut self.props);
        self.set.actors.place(game, eye, self.level, &mut self.props);
        for player in game.other_players().chain([game.player()]) {
            self.set.gardener.pose(&player, &mut self.props);
        }
        let standing = game.structures().map(|structure| (structure.kind, structure.transform, [1.0; 4]));
        let ghost = self.preview.map(|(kind, preview)| {
            (kind, preview.transform, if preview.verdict.is_ok() { ALLOWED_TINT } else { REFUSED_TINT })
        });
        self.props.extend(
            standing
                .chain(ghost)
                .map(|(kind, transform, tint)| Prop::new(self.set.structures[kind as usize], transform).tinted(tint)),
        );
    }

    /// Keeps the time of each GPU pass in the stats registry, even while no profiler records.
    pub fn time_passes(&mut self, on: bool) {
        self.set.renderer.set_gpu_timing(on);
    }

    /// Waits for the GPU. A frame's time then includes its drawing, which is what the quality must be fitted to.
    pub fn finish(&mut self) -> Result<(), Error> {
        let _zone = zone!("wait for the GPU");
        self.gpu.wait()?;
        self.stats = self.set.renderer.stats();
        Ok(())
    }

    /// Lets `--quality auto` react to a frame that took `work`.
    pub fn adapt(&mut self, work: Duration) {
        if let Some(governor) = &mut self.governor {
            governor.observe(work);
            self.level_changes += u32::from(governor.level() != self.level);
            self.level = governor.level();
        }
        self.level_stat.set(f64::from(self.level));
    }

    /// Draws at the best quality from now on, whatever it costs.
    pub fn spare_no_cost(&mut self) {
        (self.level, self.governor) = (1.0, None);
    }

    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    pub fn level(&self) -> f32 {
        self.level
    }

    pub fn level_changes(&self) -> u32 {
        self.level_changes
    }

    pub fn stats(&self) -> Stats {
        self.stats
    }
}

fn posed(game: &Game, id: CreatureId) -> PosedHost<'_> {
    let creature = &game.creatures()[id.0 as usize];
    PosedHost::new(game.garden(id), creature.transform, creature.joints())
}

fn animal(view: &AnimalView) -> Animal {
    Animal::new(view.position.into(), view.velocity.into(), view.time)
}

fn starting_level(options: &Options, gpu: &Gpu) -> f32 {
    let [width, height] = options.size.0;
    match options.quality {
        QualityChoice::Auto if gpu.is_software() && width * height > 800 * 450 => 0.06,
        QualityChoice::Auto if gpu.is_software() => 0.26,
        QualityChoice::Low => 0.4,
        QualityChoice::Auto | QualityChoice::Medium => 0.7,
        QualityChoice::High => 1.0,
    }
}
