//! What a ray from the camera points at, and what could be done there.

use std::f32::consts::TAU;

use glam::{Mat4, Vec3};
use hemiola_foliage::{Ray, SkinHit, Structure};

use crate::creature::REACH;
use crate::rules::Rules;
use crate::{CreatureId, Game, Refusal, Request, StructureKind};

/// Creatures farther than this from the player, in metres, cannot be pointed at.
const SIGHT: f32 = 70.0;

/// What a ray meets first.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Aim {
    /// The creature, unless it is the ground.
    pub creature: Option<CreatureId>,
    /// Where, in the world.
    pub point: Vec3,
    /// Fells the plant there, if it is a plant.
    pub fell: Option<Request>,
    /// Removes the structure there, if it is a structure.
    pub remove: Option<Request>,
}

/// A structure where it would stand.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Preview {
    /// As [`StructureView::transform`](crate::StructureView::transform).
    pub transform: Mat4,
    /// Builds it.
    pub request: Request,
    /// What the answer to that would be.
    pub verdict: Result<(), Refusal>,
}

impl Game {
    /// The first skin, plant or structure of a creature along a ray in the world.
    pub fn aim(&self, origin: Vec3, direction: Vec3) -> Option<Aim> {
        let hits = self.rays(origin, direction).flat_map(|(creature, ray, scale)| {
            let (body, garden) = (&self.creatures()[creature.index()], self.garden(creature));
            let hit = move |distance: f32, fell, remove| {
                let point = body.transform.transform_point3(ray.origin + ray.direction * distance);
                (distance * scale, Aim { creature: Some(creature), point, fell, remove })
            };
            let skin = self.skin_hit(creature, ray).map(|skin| hit(skin.distance, None, None));
            let plant = garden.raycast(body.joints(), ray, self.now()).map(|plant| {
                hit(plant.distance, Some(Request::Fell { host: creature.0, plant: plant.plant.0, uproot: false }), None)
            });
            let structures = garden.structures().filter_map(move |structure| {
                let distance = enter(&structure, body.joints(), ray, scale)?;
                Some(hit(distance, None, Some(Request::Remove { host: creature.0, structure: structure.id.0 })))
            });
            skin.into_iter().chain(plant).chain(structures)
        });
        hits.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, aim)| aim)
    }

    /// Where a structure would go if built where a ray meets a creature's skin. `yaw` turns it about the
    /// creature's own vertical, in radians.
    pub fn preview(&self, kind: StructureKind, origin: Vec3, direction: Vec3, yaw: f32) -> Option<Preview> {
        let hits =
            self.rays(origin, direction).filter_map(|(id, ray, scale)| Some((id, self.skin_hit(id, ray)?, scale)));
        let (creature, hit, scale) = hits.min_by(|a, b| (a.1.distance * a.2).total_cmp(&(b.1.distance * b.2)))?;
        let body = &self.creatures()[creature.index()];
        let base = (hit.anchor.point * 1000.0).round().as_ivec3().to_array();
        let turn = turn_of(yaw);
        let transform = kind.transform(kind.volume(hit.anchor.point, turn, scale), hit.anchor.skin, body, scale);
        Some(self.try_building(Some(creature), kind, base, turn, transform))
    }

    /// Asks the rules about a [`Request::Build`] that would be drawn at `transform`.
    pub(crate) fn try_building(
        &self,
        creature: Option<CreatureId>,
        kind: StructureKind,
        base: [i32; 3],
        turn: u8,
        transform: Mat4,
    ) -> Preview {
        let player = self.player().position;
        let distance_to = &|id: CreatureId| self.creatures()[id.index()].distance(player);
        let rules = Rules { valley: self.valley(), player, reach: REACH, distance_to };
        let verdict = rules.survey(self.all_gardens(), self.pack(), creature, kind, base, turn).map(drop);
        Preview { transform, request: Request::Build { creature, kind, base, turn }, verdict }
    }

    /// The ray in the space of each nearby creature that it passes close to, with that space's scale.
    fn rays(&self, origin: Vec3, direction: Vec3) -> impl Iterator<Item = (CreatureId, Ray, f32)> {
        let player = self.player().position;
        self.valley().ids().zip(self.creatures()).filter_map(move |(id, body)| {
            let bounds = self.presets()[body.preset].bounds();
            if body.transform.transform_point3(bounds.center()).distance(player) > SIGHT {
                return None;
            }
            let to_host = body.transform.inverse();
            let (origin, direction) = (to_host.transform_point3(origin), to_host.transform_vector3(direction));
            let direction = direction.try_normalize()?;
            let passes = (bounds.center() - origin).cross(direction).length() <= bounds.radius();
            let length = bounds.center().distance(origin) + bounds.radius();
            passes.then(|| (id, Ray { origin, direction, length }, self.valley().breed(id).scale))
        })
    }

    fn skin_hit(&self, creature: CreatureId, ray: Ray) -> Option<SkinHit> {
        self.valley().breed(creature).host.raycast(self.creatures()[creature.index()].joints(), ray)
    }
}

/// An angle in 256ths of a circle.
pub(crate) fn turn_of(yaw: f32) -> u8 {
    (yaw / TAU * 256.0).round().rem_euclid(256.0) as u8
}

/// How far along a ray the box around a structure begins.
pub(crate) fn enter(structure: &Structure, joints: &[Mat4], ray: Ray, scale: f32) -> Option<f32> {
    let to_box = structure.matrix(joints).inverse();
    let (origin, direction) = (to_box.transform_point3(ray.origin), to_box.transform_vector3(ray.direction));
    let half = StructureKind::of(structure).size() / (2.0 * scale);
    let (low, high) = ((-half - origin) / direction, (half - origin) / direction);
    let (near, far) = (low.min(high).max_element(), low.max(high).min_element());
    (0.0..=far).contains(&near).then_some(near)
}
