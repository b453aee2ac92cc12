//! What a ray from the camera points at on the ground, and what could be done there.

use glam::{Vec2, Vec3, Vec3Swizzles};
use hemiola_foliage::Ray;

use crate::aim::{enter, turn_of};
use crate::rules::SWATH;
use crate::{Aim, Game, Preview, Request, StructureKind, math};

/// A ray is followed this many metres past the player.
const SIGHT: f32 = 25.0;
/// Beyond that, a preview looks for the terrain in this many steps of this many metres.
const FAR_STEPS: u16 = 500;
const FAR_STEP: f32 = 2.0;

impl Game {
    /// Mows the patch in front of the player.
    pub fn mowing(&self) -> Request {
        let (player, (x, z)) = (self.player(), math::sin_cos(self.player().heading));
        Request::Mow { at: ((player.position.xz() + Vec2::new(x, z) * 0.9 * SWATH) * 1000.0).round().as_ivec2().into() }
    }

    /// The first plant or structure on the ground along a ray in the world. With `uproot`, the plant that it
    /// [fells](Aim::fell) never grows back.
    pub fn aim_at_ground(&self, origin: Vec3, direction: Vec3, uproot: bool) -> Option<Aim> {
        let (ground, gardens) = (&self.valley().field()?.ground, self.all_gardens());
        let ray = self.ray_to_terrain(origin, direction)?.0;
        let hit = |distance: f32, fell, remove| {
            (distance, Aim { creature: None, point: origin + ray.direction * distance, fell, remove })
        };
        let plant = ground.raycast(gardens, ray, self.now()).map(|(tile, found)| {
            hit(found.distance, Some(Request::Fell { host: tile.0, plant: found.plant.0, uproot }), None)
        });
        let player = self.player().position.xz();
        let structures = ground.tiles_in(player - SIGHT, player + SIGHT).flat_map(|tile| {
            ground.structures(gardens, tile).filter_map(move |structure| {
                let distance = enter(&structure, &[], ray, 1.0).filter(|&distance| distance <= ray.length)?;
                Some(hit(distance, None, Some(Request::Remove { host: tile.0, structure: structure.id.0 })))
            })
        });
        structures.chain(plant).min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, aim)| aim)
    }

    /// Where a structure would go if built where a ray meets the terrain. `yaw` turns it, in radians.
    pub fn preview_on_ground(&self, kind: StructureKind, origin: Vec3, direction: Vec3, yaw: f32) -> Option<Preview> {
        let (ray, lands) = self.ray_to_terrain(origin, direction)?;
        // Ground that is far away still gets its refusal, which needs no exact place.
        let mut beyond = (0..FAR_STEPS).map(|step| origin + ray.direction * (ray.length + FAR_STEP * f32::from(step)));
        let at = (beyond.find(|at| lands || at.y <= self.terrain().height(at.x, at.z))? * 1000.0).round();
        let (base, turn) = ((at / 1000.0).with_y(self.terrain().height(at.x / 1000.0, at.z / 1000.0)), turn_of(yaw));
        Some(self.try_building(None, kind, at.as_ivec3().into(), turn, kind.at_rest(kind.volume(base, turn, 1.0), 1.0)))
    }

    /// The ray as far as the terrain or the end of sight, and whether it meets the terrain.
    fn ray_to_terrain(&self, origin: Vec3, direction: Vec3) -> Option<(Ray, bool)> {
        let direction = direction.try_normalize().filter(|_| origin.is_finite())?;
        let sight = (origin.distance(self.player().position) + SIGHT).min(200.0);
        let lands = (0..(sight * 20.0) as u16).map(|step| f32::from(step) / 20.0).find(|&distance| {
            let at = origin + direction * distance;
            at.y <= self.terrain().height(at.x, at.z)
        });
        Some((Ray { origin, direction, length: lands.unwrap_or(sight) }, lands.is_some()))
    }
}
