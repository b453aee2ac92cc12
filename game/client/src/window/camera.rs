//! The third-person camera.

use glam::{Vec2, Vec3, Vec3Swizzles};
use groveback_sim::{Player, Terrain, WorldView};
use hemiola_foliage::Ray;
use hemiola_world::Runtime;

use crate::{art::actors::place, stage::Viewpoint};

/// Height above the player's feet that the camera turns about, in metres.
const SHOULDER: f32 = 2.2;
/// How much further back the camera stands while riding, so that it clears the garden's trees.
const RIDING_ZOOM: f32 = 1.55;

/// Orbits the player, trailing a little so that steps and climbs do not jolt the picture.
#[derive(Clone, Copy)]
pub struct OrbitCamera {
    /// The camera looks along (sin yaw, 0, cos yaw), tilted down by `pitch`.
    yaw: f32,
    pitch: f32,
    distance: f32,
    pivot: Vec3,
    /// From 0 on the ground to 1 on a creature.
    riding: f32,
    /// The share of the way back that the creature in reach leaves free.
    clearance: f32,
}

impl OrbitCamera {
    pub fn behind(player: &Player) -> Self {
        let pivot = player.position + Vec3::Y * SHOULDER;
        Self { yaw: player.heading + 0.3, pitch: -0.06, distance: 11.0, pivot, riding: 0.0, clearance: 1.0 }
    }

    /// Turns right by `angles.x` and down by `angles.y`, in radians.
    pub fn turn(&mut self, angles: Vec2) {
        self.yaw -= angles.x;
        self.pitch = (self.pitch + angles.y).clamp(-0.7, 1.1);
    }

    /// Backs off and looks down, for an overview of the ground around the player.
    pub fn survey(&mut self) {
        (self.pitch, self.distance) = (self.pitch.max(0.55), self.distance.max(20.0));
    }

    /// Moves in by this many notches of the wheel.
    pub fn zoom(&mut self, notches: f32) {
        self.distance = (self.distance * 0.88f32.powf(notches)).clamp(3.0, 60.0);
    }

    /// Turns a (right, forward) wish into a direction on the ground, as (x, z).
    pub fn on_ground(&self, wish: Vec2) -> Vec2 {
        let forward = Vec2::new(self.yaw.sin(), self.yaw.cos());
        forward * wish.y + forward.perp() * wish.x
    }

    pub fn follow(&mut self, game: WorldView<'_>, actors: Option<&Runtime>) {
        let (player, seconds) = (game.player(), game.dt());
        let ease = |rate: f32| 1.0 - (-rate * seconds).exp();
        self.pivot = self.pivot.lerp(player.position + Vec3::Y * SHOULDER, ease(10.0));
        self.riding += (f32::from(player.riding.is_some()) - self.riding) * ease(3.0);
        // In at once, so that the camera is never inside the body; out again gently.
        let free = self.free_share(game).unwrap_or(1.0).min(self.share_before_walls(game, actors).unwrap_or(1.0));
        self.clearance = free.min(self.clearance + (free - self.clearance) * ease(2.5));
    }

    pub fn viewpoint(&self, terrain: &Terrain) -> Viewpoint {
        let mut eye = self.pivot + self.boom() * self.clearance;
        eye.y = eye.y.max(terrain.height(eye.x, eye.z) + 0.8);
        Viewpoint { eye, look: -self.boom().normalize() }
    }

    /// From the pivot to where the camera would like to be.
    fn boom(&self) -> Vec3 {
        let pitch = self.pitch + 0.46 * self.riding;
        let look = Vec3::new(self.yaw.sin() * pitch.cos(), -pitch.sin(), self.yaw.cos() * pitch.cos());
        -look * self.distance * (1.0 + (RIDING_ZOOM - 1.0) * self.riding)
    }

    /// How far along the boom it meets a solid actor that is wide enough to hide the player.
    fn share_before_walls(&self, game: WorldView<'_>, actors: Option<&Runtime>) -> Option<f32> {
        let (boom, steps) = (self.boom(), 40);
        let near = actors?.actors_near((self.pivot + boom / 2.0).xz(), boom.length() / 2.0 + 1.0);
        let walls = near.filter(|actor| actor.solid && !actor.hidden && actor.size.xz().max_element() > 1.5);
        let first_steps = walls.filter_map(|actor| {
            let (shape, top) =
                (actor.footprint()?, place(actor, game.terrain()).y + actor.size.y * actor.transform.scale);
            (1..=steps).find(|&step| {
                let at = self.pivot + boom * step as f32 / steps as f32;
                at.y < top + 0.2 && shape.distance(at.xz()) < 0.2
            })
        });
        first_steps.min().map(|step| ((step - 1) as f32 / steps as f32).max(0.02))
    }

    /// How far along the boom it meets the skin of the creature in reach.
    fn free_share(&self, game: WorldView<'_>) -> Option<f32> {
        let id = game.focus()?;
        let creature = &game.creatures()[id.0 as usize];
        let to_host = creature.transform.inverse();
        let (direction, length) = to_host.transform_vector3(self.boom()).normalize_and_length();
        let ray = Ray { origin: to_host.transform_point3(self.pivot), direction, length };
        let hit = game.garden(id).preset().host()?.raycast(creature.joints(), ray)?;
        Some((0.9 * hit.distance / length).max(0.15))
    }
}
