//! The player on foot: walking, jumping, climbing onto a creature and riding it.

mod climb;

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3, Vec3Swizzles, vec3};
use hemiola_foliage::{Anchor, Garden, Ray, Time};
use hemiola_nav::Shape;

use crate::creature::{REACH, Valley};
use crate::field::Field;
use crate::structure::walls_hold;
use crate::{Creature, CreatureId, Request, math};
use climb::Climb;

/// Metres a second.
const WALK: f32 = 4.0;
pub(crate) const RUN: f32 = 8.5;
const JUMP: f32 = 6.5;
const GRAVITY: f32 = 18.0;
const CLIMB_SECONDS: f32 = 1.9;
/// How near the player comes to a solid actor or a trunk, in metres. It is less than the maps' `agent_radius`, so paths are free.
const GIRTH: f32 = 0.35;

/// What the player does in one frame. The window and the [`Tour`](crate::Tour) both play through this.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Input {
    /// Where to go, as the world's (x, z). Lengths above 1 count as 1.
    pub movement: Vec2,
    /// Runs, in place of walking.
    pub run: bool,
    /// Jumps, unless already in the air.
    pub jump: bool,
    /// Climbs onto the creature in [focus](crate::Game::focus), or off it. Set it for one frame.
    pub climb: bool,
    /// Sounds the horn, which startles the animals around the player. Set it for one frame.
    pub horn: bool,
    /// A change to a garden. An [`Event`](crate::Event) answers it.
    pub request: Option<Request>,
    /// Goes to the start of one of the [maps](crate::Game::maps). Set it for one frame.
    pub travel: Option<usize>,
    /// Where the camera is. Debris in view spawns first.
    pub eye: Vec3,
    /// The camera's unit direction.
    pub look: Vec3,
}

/// A player as it stands in this frame.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Player {
    /// Where its feet are.
    pub position: Vec3,
    /// It looks along `(sin, 0, cos)` of this angle.
    pub heading: f32,
    /// Over whatever it stands on, in metres a second.
    pub speed: f32,
    /// The phase of its walk, in radians.
    pub stride: f32,
    /// The creature that it stands on, or is climbing.
    pub riding: Option<CreatureId>,
    /// Its number on the server, or 0 when playing alone.
    pub id: u16,
}

impl Player {
    /// Swings the legs for `dt` seconds at the present speed.
    pub(crate) fn swing_legs(&mut self, dt: f32) {
        self.stride = (self.stride + 4.2 * self.speed.sqrt() * dt) % TAU;
    }
}

/// The shortest turn from one angle to another.
pub(crate) fn turn_between(from: f32, to: f32) -> f32 {
    (to - from + PI).rem_euclid(TAU) - PI
}

/// The world as the player's feet meet it.
#[derive(Clone, Copy)]
pub(crate) struct Surroundings<'a> {
    pub valley: &'a Valley,
    pub creatures: &'a [Creature],
    pub gardens: &'a [Garden],
    pub now: Time,
}

#[derive(Clone, Debug)]
#[expect(clippy::large_enum_variant, reason = "there is one, and a box would allocate in a frame")]
enum Footing {
    Ground,
    /// `height` is the share of the way, and runs from 0 to 1, or back.
    Climbing {
        creature: CreatureId,
        way: Climb,
        height: f32,
        upward: bool,
    },
    /// `bearing` is the creature's heading in the last frame, so that its rider turns with it.
    Riding {
        creature: CreatureId,
        seat: Anchor,
        bearing: f32,
    },
}

/// The player whom this game controls.
#[derive(Clone, Debug)]
pub(crate) struct Walker {
    pub player: Player,
    pub focus: Option<CreatureId>,
    /// The footprints of the solid actors nearby.
    pub obstacles: Vec<Shape>,
    /// Those of the trunks, in the space that the player last stepped in.
    trunks: Vec<Shape>,
    footing: Footing,
    /// Seconds since the jump in progress began.
    airborne: Option<f32>,
}

impl Walker {
    /// A player ahead of the Elder and facing it, so that it stays in reach while it walks past.
    pub(crate) fn new(valley: &Valley, elder: &Creature, id: u16) -> Self {
        let position = elder.beside(&valley.terrain, 1.0, 3.5, 1.0 - 0.03 * f32::from(id % 16));
        let towards = elder.transform.w_axis.truncate() - position;
        let player = Player { position, heading: math::atan2(towards.x, towards.z), id, ..Player::default() };
        let [obstacles, trunks] = [(); 2].map(|()| Vec::with_capacity(64));
        Self { player, focus: Some(CreatureId::ELDER), obstacles, trunks, footing: Footing::Ground, airborne: None }
    }

    /// Stands the player on the ground somewhere else.
    pub(crate) fn set_down(&mut self, position: Vec3, heading: f32) {
        self.player = Player { position, heading, id: self.player.id, ..Player::default() };
        (self.focus, self.footing, self.airborne) = (None, Footing::Ground, None);
    }

    /// Keeps a rider aboard when the creature's body is exchanged for another.
    pub(crate) fn reseat(&mut self, world: Surroundings<'_>) {
        if let Some(creature) = self.player.riding {
            let (seat, bearing) = (self.find_seat(creature, world), bearing(&world.creatures[creature.index()]));
            self.footing = Footing::Riding { creature, seat, bearing };
        }
    }

    /// Only the `nearby` creatures can be bumped into, or come into focus.
    pub(crate) fn step(&mut self, input: &Input, dt: f32, world: Surroundings<'_>, nearby: &[CreatureId]) {
        let wish = if input.movement.is_finite() { input.movement.clamp_length_max(1.0) } else { Vec2::ZERO };
        let mut velocity = wish * if input.run { RUN } else { WALK };
        if input.climb {
            self.start_climbing(world);
        }
        self.player.speed = velocity.length();
        let (feet, riding) = match self.footing {
            Footing::Ground => (self.walk(velocity * dt, world, nearby), None),
            Footing::Climbing { creature, ref way, ref mut height, upward } => {
                *height = (*height + if upward { dt } else { -dt } / CLIMB_SECONDS).clamp(0.0, 1.0);
                let body = &world.creatures[creature.index()];
                let (feet, facing) = way.at(*height, body, &world.valley.terrain);
                (velocity, self.player.speed) = (facing.xz(), RUN);
                match (*height, upward) {
                    (1.0, true) => {
                        self.footing = Footing::Riding { creature, seat: way.seat(), bearing: bearing(body) }
                    }
                    (0.0, false) => self.footing = Footing::Ground,
                    _ => {}
                }
                (feet, Some(creature))
            }
            Footing::Riding { creature, seat, bearing: before } => {
                let body = &world.creatures[creature.index()];
                let seat = self.stroll(creature, seat, velocity * dt, world);
                self.player.heading += turn_between(before, bearing(body));
                self.footing = Footing::Riding { creature, seat, bearing: bearing(body) };
                (place(body, &seat), Some(creature))
            }
        };
        self.player.position = feet + Vec3::Y * self.hop(input.jump, dt);
        self.player.riding = riding;
        if velocity != Vec2::ZERO {
            let turn = turn_between(self.player.heading, math::atan2(velocity.x, velocity.y));
            self.player.heading = (self.player.heading + turn * (1.0 - math::exp(-14.0 * dt))).rem_euclid(TAU);
        }
        self.player.swing_legs(dt);
        let distances = nearby.iter().map(|&id| (id, world.creatures[id.index()].distance(feet)));
        let beside = distances.filter(|(_, distance)| *distance <= REACH).min_by(|a, b| a.1.total_cmp(&b.1));
        self.focus = riding.or(beside.map(|(id, _)| id));
    }

    fn start_climbing(&mut self, world: Surroundings<'_>) {
        let (creature, seat, upward) = match (&self.footing, self.focus) {
            (Footing::Ground, Some(creature)) => (creature, self.find_seat(creature, world), true),
            (&Footing::Riding { creature, seat, .. }, _) => (creature, seat, false),
            _ => return,
        };
        let (host, body) = (&world.valley.breed(creature).host, &world.creatures[creature.index()]);
        let side = (seat.point.x - host.bounds().center().x).signum();
        let ground = if upward { self.player.position } else { body.beside(&world.valley.terrain, side, 3.0, 0.55) };
        let way = Climb::new(host, body, ground, seat);
        self.footing = Footing::Climbing { creature, way, height: if upward { 0.0 } else { 1.0 }, upward };
    }

    /// A nearby place where a plant has its root, or beside its trunk: on any host, that is somewhere to stand.
    fn find_seat(&mut self, creature: CreatureId, world: Surroundings<'_>) -> Anchor {
        let host = &world.valley.breed(creature).host;
        let plants = world.gardens[creature.index()].preset().plants();
        let body = &world.creatures[creature.index()];
        let seats = plants.iter().step_by(plants.len() / 48 + 1).map(|plant| host.nearest(plant.transform.translation));
        let effort = |seat: &Anchor| place(body, seat).distance(self.player.position) - 40.0 * seat.normal.y;
        let best = seats.min_by(|a, b| effort(a).total_cmp(&effort(b)));
        let seat = best.unwrap_or_else(|| host.nearest(host.bounds().center().with_y(host.bounds().max.y)));
        self.stroll(creature, seat, Vec2::ZERO, world)
    }

    /// Moves over the terrain, inside the rim, and around the creatures' legs, structures, trunks and solid actors.
    fn walk(&mut self, step: Vec2, world: Surroundings<'_>, nearby: &[CreatureId]) -> Vec3 {
        let (terrain, start) = (&world.valley.terrain, self.player.position.xz());
        let limit = terrain.walkable();
        let mut at = (start + step).clamp(-limit, limit);
        let feet = nearby.iter().flat_map(|&id| world.valley.feet(id, &world.creatures[id.index()]));
        // A structure is on every tile that it touches.
        let tile = world.valley.field().and_then(|field| field.ground.tile_at(at));
        let structures = tile.into_iter().flat_map(|tile| world.gardens[tile.0 as usize].structures());
        for (sole, radius) in feet.chain(structures.map(|it| (it.volume.center().xz(), it.volume.half_size().x - 0.05)))
        {
            if at.distance(sole) < radius {
                at = sole + (at - sole).normalize_or(Vec2::X) * radius;
            }
        }
        self.trunks.clear();
        if let Some(Field { ground, trunks, .. }) = world.valley.field() {
            for &(kind, thickest) in &trunks.kinds {
                let range = start.distance(at) + 2.0 * (GIRTH + thickest);
                let near = ground.plants_near(world.gardens, kind, start, range, world.now);
                self.trunks.extend(near.filter_map(|(_, plant)| trunks.footprint(plant)));
            }
        }
        let at = slide(start, at, self.obstacles.iter().chain(&self.trunks), GIRTH);
        vec3(at.x, terrain.height(at.x, at.y), at.y)
    }

    /// Takes a step on a creature's back, sliding along its edge and around structures and trunks.
    fn stroll(&mut self, creature: CreatureId, from: Anchor, step: Vec2, world: Surroundings<'_>) -> Anchor {
        let (breed, garden) = (world.valley.breed(creature), &world.gardens[creature.index()]);
        let step = math::unit(bearing(&world.creatures[creature.index()])).rotate(step) / breed.scale;
        let (start, girth) = (from.point.xz(), GIRTH / breed.scale);
        self.trunks.clear();
        for &(kind, thickest) in &breed.trunks.kinds {
            let near = garden.plants_near(kind, from.point, 2.0 * (step.length() + girth + thickest), world.now);
            self.trunks.extend(near.filter_map(|plant| breed.trunks.footprint(plant)));
        }
        let walled = |point| garden.structures().any(|structure| walls_hold(&structure, point, breed.scale));
        let attempt = |veer: f32| {
            let to = slide(start, start + math::unit(veer).rotate(step) * math::cos(veer), self.trunks.iter(), girth);
            // Pushing out of a trunk may leave a rounding error, which is no reason to move again.
            if to.distance(start) < 1e-4 * girth {
                return Some(from);
            }
            let reach = 0.5 / breed.scale + to.distance(start);
            let ray =
                Ray { origin: vec3(to.x, from.point.y + reach, to.y), direction: Vec3::NEG_Y, length: 2.0 * reach };
            let to = breed.host.raycast(&[], ray)?.anchor;
            // Somebody whom a structure was built around may walk out of it.
            (to.normal.y > 0.6 && (!walled(to.point) || walled(from.point))).then_some(to)
        };
        [0.0, 0.6, -0.6, 1.2, -1.2].into_iter().find_map(attempt).unwrap_or(from)
    }

    /// The height of a jump: a parabola in time, so it is the same at any frame rate.
    fn hop(&mut self, jump: bool, dt: f32) -> f32 {
        let seconds = self.airborne.or(jump.then_some(0.0)).map(|seconds| seconds + dt);
        self.airborne = seconds.filter(|&seconds| seconds < 2.0 * JUMP / GRAVITY);
        self.airborne.map_or(0.0, |seconds| seconds * (JUMP - GRAVITY * seconds / 2.0))
    }
}

fn place(creature: &Creature, seat: &Anchor) -> Vec3 {
    creature.transform.transform_point3(seat.skin.transform_point(creature.joints(), seat.point))
}

pub(crate) fn bearing(creature: &Creature) -> f32 {
    math::atan2(creature.transform.z_axis.x, creature.transform.z_axis.z)
}

/// Goes towards a place in steps too short to cross a wall, however thin, and keeps `girth` from each obstacle.
fn slide<'a>(start: Vec2, goal: Vec2, obstacles: impl Iterator<Item = &'a Shape> + Clone, girth: f32) -> Vec2 {
    if obstacles.clone().next().is_none() {
        return goal;
    }
    let steps = (start.distance(goal) / (0.8 * girth)).ceil().max(1.0);
    (0..steps as u32).fold(start, |from, _| {
        let clear = |at, shape: &Shape| shape.grown(girth).push_out(at);
        let to = obstacles.clone().fold(from + (goal - start) / steps, clear);
        // In a corner, one wall may push it into the other. Somebody whom a gate closed on may still leave.
        let is_inside = |at| obstacles.clone().any(|shape| shape.distance(at) < 0.5 * girth);
        if is_inside(to) && !is_inside(from) { from } else { to }
    })
}
