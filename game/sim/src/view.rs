//! What the drawing jobs of a frame see, and what they are asked to do.

use glam::{Mat4, Vec2, Vec3, Vec3Swizzles};
use hemiola_foliage::{DebrisSpawn, Garden, HostId, Time};
use hemiola_world::Runtime;

use crate::animals::TickedAnimals;
use crate::creature::Valley;
use crate::play_state::PlayState;
use crate::player::Walker;
use crate::world::CurrentFrame;
use crate::{Creature, CreatureId, Input, Player, StructureKind, StructureView, Terrain};

/// Decides what a [`DrawnFrame`](crate::DrawnFrame)'s picture holds. Each method is a job, and they run in this order.
pub trait Layout: Send + Sync + 'static {
    /// Places the camera, once the player has moved. `actors` are those of the present map, if there is one.
    fn aim_camera(&mut self, world: WorldView<'_>, actors: Option<&Runtime>);

    /// Takes what it needs of the actors, which can only be read on the game thread.
    fn place_actors(&mut self, world: WorldView<'_>, actors: Option<&Runtime>);

    /// Places everything else.
    fn place_props(&mut self, world: WorldView<'_>);
}

/// Draws a [`DrawnFrame`](crate::DrawnFrame)'s picture, on any thread. Each method is a job, and they run in this order.
pub trait Painter: Send + 'static {
    /// What it draws from, beside the world.
    type Layout: Layout;

    /// Takes in the animals that ticked in the last frame.
    fn update_crowds(&mut self, animals: &TickedAnimals);

    /// Takes in this frame's debris, and new ground after travel.
    fn update_land(&mut self, world: WorldView<'_>);

    /// Records the picture. The next frame's animals tick meanwhile.
    fn encode(&mut self, world: WorldView<'_>, layout: &Self::Layout);

    /// Hands it to the GPU.
    fn submit(&mut self);
}

/// The part of a [`Game`](crate::Game) that any thread may read: all that is drawn, but for animals and actors.
#[derive(Clone, Copy)]
pub struct WorldView<'a> {
    current: &'a CurrentFrame,
    valley: &'a Valley,
    creatures: &'a [Creature],
    walker: &'a Walker,
    play: &'a PlayState,
    others: &'a [Player],
}

type Parts<'a> = (&'a CurrentFrame, &'a Valley, &'a Vec<Creature>, &'a Walker, &'a PlayState, &'a Vec<Player>);

impl<'a> From<Parts<'a>> for WorldView<'a> {
    fn from((current, valley, creatures, walker, play, others): Parts<'a>) -> Self {
        Self { current, valley, creatures, walker, play, others }
    }
}

impl<'a> WorldView<'a> {
    /// What the player did in this frame.
    pub fn input(self) -> &'a Input {
        &self.current.input
    }

    /// The length of this frame, in seconds.
    pub fn dt(self) -> f32 {
        self.current.dt.as_secs_f32()
    }

    /// As [`Game::seconds`](crate::Game::seconds).
    pub fn seconds(self) -> f32 {
        self.current.seconds
    }

    /// The clock of the gardens.
    pub fn now(self) -> Time {
        self.current.clock.into()
    }

    /// The ground.
    pub fn terrain(self) -> &'a Terrain {
        &self.valley.terrain
    }

    /// As [`Game::terrain_version`](crate::Game::terrain_version).
    pub fn terrain_version(self) -> u32 {
        self.valley.terrain_version
    }

    /// By [`CreatureId`].
    pub fn creatures(self) -> &'a [Creature] {
        self.creatures
    }

    /// A creature's garden. Panics if there is no such creature.
    pub fn garden(self, creature: CreatureId) -> &'a Garden {
        &self.play.gardens[creature.index()]
    }

    /// The plants that turned into debris in this frame.
    pub fn debris(self) -> &'a [DebrisSpawn] {
        self.play.debris.spawns()
    }

    /// How many plants grow on the present map's ground.
    pub fn ground_plants(self) -> u64 {
        self.valley.field().map_or(0, |field| field.ground.plants())
    }

    /// One of the tiles of the present map's ground, if `id` names one.
    pub fn tile(self, id: HostId) -> Option<&'a Garden> {
        self.valley.field()?.tiles.contains(&(id.0 as usize)).then(|| &self.play.gardens[id.0 as usize])
    }

    /// The tiles of ground in a square that reaches `range` metres from (x, z).
    pub fn tiles_around(self, at: Vec2, range: f32) -> impl Iterator<Item = &'a Garden> {
        let ids = self.valley.field().into_iter().flat_map(move |field| field.ground.tiles_in(at - range, at + range));
        ids.map(|id| &self.play.gardens[id.0 as usize])
    }

    /// The feet of the creatures around `point`: where each is as (x, z), and its radius.
    pub fn feet_near(self, point: Vec3) -> impl Iterator<Item = (Vec2, f32)> {
        self.valley.feet_near(self.creatures, point)
    }

    /// Where water wells up on the Elder's shell: a frame on its edge, with +X pointing outwards.
    pub fn spring(self) -> Option<Mat4> {
        self.valley.spring(&self.creatures[CreatureId::ELDER.index()])
    }

    /// Everything that is built on the creatures, and on the ground within 300 m of the player.
    pub fn structures(self) -> impl Iterator<Item = StructureView> {
        let (gardens, player) = (&self.play.gardens, self.walker.player.position.xz());
        let on_ground = self.valley.field().into_iter().flat_map(move |field| {
            field
                .ground
                .tiles_in(player - 300.0, player + 300.0)
                .flat_map(|tile| field.ground.structures(gardens, tile))
        });
        let on_ground = on_ground.map(|structure| {
            let kind = StructureKind::of(&structure);
            StructureView { creature: None, id: structure.id, kind, transform: kind.at_rest(structure.volume, 1.0) }
        });
        let carried = self.valley.ids().flat_map(move |creature| {
            self.garden(creature).structures().map(move |structure| {
                let (kind, scale) = (StructureKind::of(&structure), self.valley.breed(creature).scale);
                let transform =
                    kind.transform(structure.volume, structure.skin, &self.creatures[creature.index()], scale);
                StructureView { creature: Some(creature), id: structure.id, kind, transform }
            })
        });
        carried.chain(on_ground)
    }

    /// The player whom [`Input`] moves.
    pub fn player(self) -> Player {
        self.walker.player
    }

    /// The other players on the server.
    pub fn other_players(self) -> &'a [Player] {
        self.others
    }

    /// As [`Game::focus`](crate::Game::focus).
    pub fn focus(self) -> Option<CreatureId> {
        self.walker.focus
    }
}
