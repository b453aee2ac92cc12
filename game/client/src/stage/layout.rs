//! What a picture holds: the camera and the props.

use glam::{Vec3, Vec3Swizzles};
use groveback_sim::{Preview, StructureKind, WorldView};
use hemiola_render::{MeshId, Prop, Renderer, Trampler};
use hemiola_trace::MemoryContext;
use hemiola_world::Runtime;

use super::Viewpoint;
use crate::{
    art::{self, actors::Actors, gardener::Gardener, scenery::Scenery, waterfall::Waterfall},
    error::Error,
    window::OrbitCamera,
};

const ALLOWED_TINT: [f32; 4] = [1.2, 2.2, 3.0, 0.7];
const REFUSED_TINT: [f32; 4] = [2.4, 0.15, 0.1, 0.7];
/// Where the tick view's camera is, in metres above and behind the player, and the seconds that it takes to get there.
const OVERHEAD: [f32; 2] = [150.0, 85.0];
const RISE_SECONDS: f32 = 0.8;

pub struct Layout {
    /// The player's camera. Without one, the picture is taken from where the input says.
    pub camera: Option<OrbitCamera>,
    /// A structure to show as a ghost.
    pub preview: Option<(StructureKind, Preview)>,
    /// Looks down from high above, on animals that are coloured by the time since they ticked.
    pub tick_view: bool,
    /// Where the last picture was taken from.
    pub viewpoint: Viewpoint,
    pub(super) is_drawn: bool,
    pub(super) level: f32,
    pub(super) props: Vec<Prop>,
    /// What the grass parts around, most important first.
    pub(super) tramplers: Vec<Trampler>,
    /// How far the camera has risen for the tick view, from 0 to 1.
    rise: f32,
    /// The ground that the scenery was laid on.
    terrain_version: u32,
    structures: Vec<MeshId>,
    gardener: Gardener,
    scenery: Scenery,
    waterfall: Waterfall,
    actors: Actors,
    /// Keeps the drawing jobs' allocations out of the simulation's count.
    memory: MemoryContext,
}

impl Layout {
    pub(super) fn new(
        renderer: &mut Renderer,
        world: WorldView<'_>,
        level: f32,
        tick_view: bool,
    ) -> Result<Self, Error> {
        let structures = StructureKind::ALL.iter().map(|&kind| renderer.add_mesh(&art::structures::model(kind)));
        Ok(Self {
            camera: None,
            preview: None,
            tick_view,
            viewpoint: Viewpoint { eye: world.player().position + Vec3::Y * 2.0, look: Vec3::Z },
            is_drawn: false,
            level,
            props: Vec::new(),
            tramplers: Vec::new(),
            rise: f32::from(tick_view),
            terrain_version: world.terrain_version(),
            structures: structures.collect::<Result<_, _>>()?,
            gardener: Gardener::new(renderer)?,
            scenery: Scenery::new(renderer)?,
            waterfall: Waterfall::new(renderer)?,
            actors: Actors::new(renderer)?,
            memory: MemoryContext::current(),
        })
    }

    /// Players, feet, and the low actors that grass would hide.
    fn find_tramplers(&mut self, world: WorldView<'_>, actors: Option<&Runtime>) {
        let (eye, terrain, player) = (self.viewpoint.eye, world.terrain(), world.player());
        let players = [&player].into_iter().chain(world.other_players()).map(|player| (player.position, 1.1));
        let feet = world.feet_near(eye).map(|(at, radius)| (at.extend(terrain.height(at.x, at.y)).xzy(), 1.6 * radius));
        let low = actors.into_iter().flat_map(|actors| actors.actors_near(player.position.xz(), 25.0));
        let low = low.filter(|actor| !actor.hidden && matches!(&*actor.kind, "plate" | "crate" | "chest"));
        let low = low.map(|actor| (art::actors::place(actor, terrain), 1.0 + actor.size.x * actor.transform.scale));
        let near = players.chain(feet).chain(low).filter(|(at, _)| at.distance(eye) < 20.0 + 50.0 * self.level);
        self.tramplers.clear();
        self.tramplers.extend(near.map(|(at, radius)| Trampler::new(at, radius)));
    }

    /// On the way from `ground` to high above the player, facing the same way.
    fn raised(&self, ground: Viewpoint, player: Vec3) -> Viewpoint {
        let ahead = ground.look.with_y(0.0).normalize_or(Vec3::Z);
        let eye = player + Vec3::Y * OVERHEAD[0] - ahead * OVERHEAD[1];
        let share = self.rise * self.rise * (3.0 - 2.0 * self.rise);
        let look = ground.look.lerp((player + ahead * 20.0 - eye).normalize(), share).normalize_or(ahead);
        Viewpoint { eye: ground.eye.lerp(eye, share), look }
    }
}

impl groveback_sim::Layout for Layout {
    fn aim_camera(&mut self, world: WorldView<'_>, actors: Option<&Runtime>) {
        let ground = self.camera.as_mut().map_or(Viewpoint::of(world.input()), |camera| {
            if world.input().travel.is_some() {
                *camera = OrbitCamera::behind(&world.player());
            }
            camera.follow(world, actors);
            camera.viewpoint(world.terrain())
        });
        self.rise =
            (self.rise + world.dt() / if self.tick_view { RISE_SECONDS } else { -RISE_SECONDS }).clamp(0.0, 1.0);
        self.viewpoint = if self.rise > 0.0 { self.raised(ground, world.player().position) } else { ground };
    }

    fn place_actors(&mut self, world: WorldView<'_>, actors: Option<&Runtime>) {
        let _memory = self.memory.enter();
        self.props.clear();
        self.find_tramplers(world, actors);
        if let Some(actors) = actors.filter(|_| self.is_drawn) {
            self.actors.place(world, actors, self.viewpoint.eye, self.level, &mut self.props);
        }
    }

    fn place_props(&mut self, world: WorldView<'_>) {
        if !self.is_drawn {
            return;
        }
        let _memory = self.memory.enter();
        if std::mem::replace(&mut self.terrain_version, world.terrain_version()) != world.terrain_version() {
            self.scenery.forget();
        }
        self.scenery.place(world.terrain(), self.viewpoint.eye, self.level, &mut self.props);
        if let Some(edge) = world.spring().filter(|edge| edge.w_axis.truncate().distance(self.viewpoint.eye) < 200.0) {
            self.waterfall.place(edge, world.terrain(), world.seconds(), self.level, &mut self.props);
        }
        for player in world.other_players().iter().chain([&world.player()]) {
            self.gardener.pose(player, &mut self.props);
        }
        let standing = world.structures().map(|structure| (structure.kind, structure.transform, [1.0; 4]));
        let ghost = self.preview.map(|(kind, preview)| {
            (kind, preview.transform, if preview.verdict.is_ok() { ALLOWED_TINT } else { REFUSED_TINT })
        });
        let prop = |(kind, transform, tint)| Prop::new(self.structures[kind as usize], transform).tinted(tint);
        self.props.extend(standing.chain(ghost).map(prop));
    }
}
