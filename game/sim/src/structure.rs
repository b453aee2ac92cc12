//! What can be built on a creature, and the space that each thing takes.

use std::f32::consts::TAU;

use glam::{Mat4, Vec3, Vec3Swizzles, vec3};
use hemiola_foliage::{Skin, Structure, StructureId, Volume};
use serde::{Deserialize, Serialize};

use crate::{Creature, CreatureId, Pack, math};

/// A structure clears this many metres beyond its walls, and below its base so as to catch the roots downhill.
const CLEARANCE: Vec3 = vec3(0.4, 1.2, 0.4);
/// Its base is this far into the shell, so that no gap shows on a slope.
const SUNK: f32 = 0.2;

/// A thing to build.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum StructureKind {
    /// A light on a post.
    Lantern,
    /// A small house.
    Hut,
    /// A lookout.
    Tower,
}

impl StructureKind {
    /// Every kind, cheapest first.
    pub const ALL: [Self; 3] = [Self::Lantern, Self::Hut, Self::Tower];

    /// The name, in lower case.
    pub fn name(self) -> &'static str {
        ["lantern", "hut", "tower"][self as usize]
    }

    /// What building it takes. Removing it gives all of that back.
    pub fn cost(self) -> Pack {
        Pack([[4, 0, 20], [24, 300, 0], [60, 600, 150]][self as usize])
    }

    /// Its width, height and depth in metres.
    pub fn size(self) -> Vec3 {
        [vec3(0.8, 2.4, 0.8), vec3(3.0, 2.8, 3.0), vec3(2.4, 6.0, 2.4)][self as usize]
    }

    /// A tag that no kind has, as a later release might save, counts as the last kind.
    pub(crate) fn of(structure: &Structure) -> Self {
        Self::ALL[(structure.tag as usize).min(Self::ALL.len() - 1)]
    }

    /// The volume that it clears when it stands on `base`, on a host with `scale` metres to a unit.
    pub(crate) fn volume(self, base: Vec3, turn: u8, scale: f32) -> Volume {
        let centre = base + Vec3::Y * (self.size().y / 2.0 - SUNK) / scale;
        let rotation = math::turn_about(Vec3::Y, f32::from(turn) / 256.0 * TAU);
        Volume::cuboid(centre, (self.size() / 2.0 + CLEARANCE) / scale, rotation)
    }

    /// From its model, whose origin is the middle of its base, to the world.
    pub(crate) fn transform(self, volume: Volume, skin: Skin, creature: &Creature, scale: f32) -> Mat4 {
        creature.transform * skin.matrix(creature.joints()) * self.at_rest(volume, scale)
    }

    /// From its model to rest space, which on the ground is the world.
    pub(crate) fn at_rest(self, volume: Volume, scale: f32) -> Mat4 {
        let model = Mat4::from_scale(Vec3::splat(1.0 / scale)) * Mat4::from_translation(Vec3::Y * self.size().y / -2.0);
        Mat4::from_rotation_translation(volume.rotation(), volume.center()) * model
    }
}

/// Whether a point in rest space is within a structure's walls.
pub(crate) fn walls_hold(structure: &Structure, point: Vec3, scale: f32) -> bool {
    let volume = structure.volume;
    let local = volume.rotation().inverse() * (point - volume.center());
    local.abs().cmple(volume.half_size() - CLEARANCE.with_y(0.0) / (2.0 * scale)).all()
}

/// Whether two structures would be too close, however each is turned.
pub(crate) fn crowd(a: Volume, b: Volume) -> bool {
    let (apart, room) = (a.center() - b.center(), a.half_size() + b.half_size());
    apart.y.abs() < room.y && apart.xz().length() < 1.12 * room.x
}

/// A structure as it stands in this frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StructureView {
    /// What carries it, unless it stands on the ground.
    pub creature: Option<CreatureId>,
    /// Its name on that creature, or on its tile.
    pub id: StructureId,
    /// What it is.
    pub kind: StructureKind,
    /// From its model, in metres with the origin at the middle of its base, to the world.
    pub transform: Mat4,
}
