//! Between a table's axes and units and the engine's: metres, Y up, right-handed.

use glam::{DQuat, DVec3, Vec3Swizzles};
use hemiola_foliage::Transform;

use super::field::Slot;
use super::row::Row;
use crate::error::Result;
use crate::layout::narrow;
use crate::{Axes, Options};

#[derive(Clone, Copy, Debug)]
pub(super) struct Space {
    z_up: bool,
    /// What the engine's axes are multiplied by, once Y is up.
    signs: DVec3,
    /// 1 if right-handed, and -1 if left-handed.
    hand: f64,
    /// Dividing by 100 is exact more often than multiplying by 0.01.
    pub units_per_metre: f64,
}

impl Space {
    pub fn new(options: &Options) -> Self {
        let (z_up, signs, hand, units) = match options.axes {
            Axes::Unreal => (true, [1.0, 1.0, 1.0], -1.0, 100.0),
            Axes::YUp => (false, [1.0, 1.0, 1.0], 1.0, 1.0),
            Axes::ZUp => (true, [1.0, 1.0, -1.0], 1.0, 1.0),
            Axes::Unity => (false, [-1.0, 1.0, 1.0], -1.0, 1.0),
        };
        Self { z_up, signs: signs.into(), hand, units_per_metre: options.metres_per_unit.map_or(units, f64::recip) }
    }

    fn swap_up(&self, vector: DVec3) -> DVec3 {
        if self.z_up { vector.xzy() } else { vector }
    }

    pub fn placement(&self, row: &Row) -> Result<Transform> {
        let vector =
            |first: usize, default: f64| DVec3::from([0, 1, 2].map(|i| row.numbers[first + i].unwrap_or(default)));
        let turn = match (row.has(Slot::QUATERNION, 4), row.has(Slot::ROTATION, 3), row.has(Slot::ROTATOR, 3)) {
            (true, _, true) | (_, true, true) => return Err("it gives its rotation in two forms; keep one".into()),
            (true, loose, false) => {
                let first = if loose && !row.has(Slot::QUATERNION, 3) { Slot::ROTATION } else { Slot::QUATERNION };
                DQuat::from_vec4(vector(first, 0.0).extend(row.numbers[Slot::QUATERNION + 3].unwrap_or(1.0)))
            }
            (false, true, false) => self.euler(vector(Slot::ROTATION, 0.0), !self.z_up && self.hand < 0.0),
            // Roll, then pitch, then yaw about the up axis.
            (false, false, _) if self.z_up => self.euler(vector(Slot::ROTATOR, 0.0).zxy(), false),
            (false, false, _) => self.euler(vector(Slot::ROTATOR, 0.0), true),
        };
        let scale = vector(Slot::SCALE, 1.0) * row.numbers[Slot::UNIFORM_SCALE].unwrap_or(1.0);
        let position = self.swap_up(vector(Slot::POSITION, 0.0) / self.units_per_metre) * self.signs;
        let turn = DQuat::from_vec4((self.swap_up(turn.xyz()) * self.signs * self.hand).extend(turn.w));
        Ok(narrow(position, turn, self.swap_up(scale)))
    }

    /// Position, quaternion and scale as a table holds them, with no more digits than bring back the same `f32`.
    pub fn numbers(&self, Transform { translation, rotation, scale }: Transform) -> impl Iterator<Item = String> {
        let back = |vector: glam::Vec3, signs| self.swap_up(vector.as_dvec3() * signs).as_vec3().to_array();
        let shortest = |metres: f32| {
            let units = f64::from(metres + 0.0) * self.units_per_metre;
            let mut rounded = (5..17).filter_map(|digits| format!("{units:.digits$e}").parse::<f64>().ok());
            rounded.find(|units| (units / self.units_per_metre) as f32 == metres).unwrap_or(units).to_string()
        };
        let turn = back(rotation.xyz(), self.signs * self.hand).into_iter().chain([rotation.w]);
        let rest = turn.chain(back(scale, DVec3::ONE)).map(|value| (value + 0.0).to_string());
        back(translation, self.signs).map(shortest).into_iter().chain(rest)
    }

    /// Degrees about X, Y and then Z, or with `z_first` as in Unity, about Z, X and then Y. Unreal's X and Y turn the
    /// other way from its Z.
    fn euler(&self, degrees: DVec3, z_first: bool) -> DQuat {
        let (sign, [x, y, z]) = (if self.z_up { self.hand } else { 1.0 }, degrees.to_array().map(f64::to_radians));
        let [x, y, z] = [DQuat::from_rotation_x(sign * x), DQuat::from_rotation_y(sign * y), DQuat::from_rotation_z(z)];
        if z_first { y * x * z } else { z * y * x }
    }
}
