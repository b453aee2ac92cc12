//! Between a table's axes and units and the engine's: metres, Y up, right-handed.

use glam::{DQuat, DVec3, Vec3Swizzles};
use hemiola_foliage::Transform;

use super::field::Slot;
use super::row::Row;
use crate::error::{Result, quoted};
use crate::layout::narrow;
use crate::{Axes, Options, metres_in};

const TWO_ROTATIONS: &str = "it gives its rotation in two forms; keep one, or leave one out with --column NAME=none";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Space {
    pub axes: Axes,
    z_up: bool,
    /// What the engine's axes are multiplied by, once Y is up.
    signs: DVec3,
    /// 1 if right-handed, and -1 if left-handed.
    hand: f64,
    /// Dividing by 100 is exact more often than multiplying by 0.01.
    pub units_per_metre: f64,
}

impl Space {
    /// `stated` is what the table says of itself, as [`Self::describe`] writes it. The options win.
    pub fn new(options: &Options, stated: Option<&str>) -> Result<Self> {
        let mut words = stated.into_iter().flat_map(str::split_whitespace);
        let unknown =
            || format!("its Table Axes are {}, and not such as \"y-up m\"", quoted(stated.unwrap_or_default()));
        let axes = words.next().map(|name| Axes::named(name).ok_or_else(unknown)).transpose()?;
        let metres =
            |unit: &str| metres_in(unit).or(unit.parse().ok()).filter(|metres| metres.is_normal() && *metres > 0.0);
        let unit = words.next().map(|unit| metres(unit).ok_or_else(unknown)).transpose()?;
        Ok(match axes {
            Some(axes) if [Axes::Unstated, axes].contains(&options.axes) => {
                Self::of(axes, options.metres_per_unit.or(unit))
            }
            _ => Self::of(options.axes, options.metres_per_unit),
        })
    }

    pub fn of(axes: Axes, metres_per_unit: Option<f64>) -> Self {
        let axes = if axes == Axes::Unstated { Axes::Unreal } else { axes };
        let (z_up, signs, hand, units) = match axes {
            Axes::Unstated | Axes::Unreal => (true, [1.0, 1.0, 1.0], -1.0, 100.0),
            Axes::YUp => (false, [1.0, 1.0, 1.0], 1.0, 1.0),
            Axes::ZUp => (true, [1.0, 1.0, -1.0], 1.0, 1.0),
            Axes::Unity => (false, [-1.0, 1.0, 1.0], -1.0, 1.0),
        };
        Self { axes, z_up, signs: signs.into(), hand, units_per_metre: metres_per_unit.map_or(units, f64::recip) }
    }

    pub fn metres_per_unit(&self) -> f64 {
        self.units_per_metre.recip()
    }

    /// As in `unreal cm`.
    pub fn describe(&self) -> String {
        format!("{} {}", self.axes.name(), self.unit_name())
    }

    /// A symbol, or a number of metres.
    pub fn unit_name(&self) -> String {
        let is_own = |unit: &&str| metres_in(unit).map(f64::recip) == Some(self.units_per_metre);
        ["m", "cm", "mm", "ft", "in"]
            .into_iter()
            .find(is_own)
            .map_or_else(|| self.metres_per_unit().to_string(), String::from)
    }

    fn swap_up(&self, vector: DVec3) -> DVec3 {
        if self.z_up { vector.xzy() } else { vector }
    }

    pub fn placement(&self, row: &Row) -> Result<Transform> {
        let vector =
            |first: usize, default: f64| DVec3::from([0, 1, 2].map(|i| row.numbers[first + i].unwrap_or(default)));
        let quaternion = |xyz: DVec3| DQuat::from_vec4(xyz.extend(row.numbers[Slot::QUATERNION + 3].unwrap_or(1.0)));
        let turn = match (row.has(Slot::QUATERNION, 4), row.has(Slot::ROTATION, 3), row.has(Slot::ROTATOR, 3)) {
            (true, _, true) | (_, true, true) => return Err(TWO_ROTATIONS.into()),
            (true, false, false) => quaternion(vector(Slot::QUATERNION, 0.0)),
            // Beside a W, the X, Y and Z of a rotation are no angles.
            (true, true, false) if !row.has(Slot::QUATERNION, 3) => {
                quaternion(vector(Slot::ROTATION, 0.0) * if row.radians { 1_f64.to_radians() } else { 1.0 })
            }
            (true, true, false) => {
                let (turn, angles) = (quaternion(vector(Slot::QUATERNION, 0.0)), vector(Slot::ROTATION, 0.0));
                let readings = [angles, angles * 1_f64.to_degrees()]
                    .map(|angles| [true, false].map(|order| self.euler(angles, order)));
                let agrees =
                    readings.as_flattened().iter().any(|other| other.dot(turn).abs() > 0.99999 * turn.length());
                agrees.then_some(turn).ok_or(TWO_ROTATIONS)?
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
