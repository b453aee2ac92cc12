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
    axes: Axes,
    /// Dividing by 100 is exact more often than multiplying by 0.01.
    pub units_per_metre: f64,
}

impl Space {
    pub fn new(options: &Options) -> Self {
        let default = if options.axes == Axes::Unreal { 100.0 } else { 1.0 };
        Self { axes: options.axes, units_per_metre: options.metres_per_unit.map_or(default, f64::recip) }
    }

    pub fn placement(&self, row: &Row) -> Result<Transform> {
        let given = |first: usize, count: usize| row.numbers[first..first + count].iter().any(Option::is_some);
        let vector =
            |first: usize, default: f64| DVec3::from([0, 1, 2].map(|i| row.numbers[first + i].unwrap_or(default)));
        let rotation = match (given(Slot::QUATERNION, 4), given(Slot::ROTATION, 3), given(Slot::ROTATOR, 3)) {
            (true, _, true) | (_, true, true) => return Err("it gives its rotation in two forms; keep one".into()),
            (true, loose, false) => {
                let DVec3 { x, y, z } =
                    vector(if loose && !given(Slot::QUATERNION, 3) { Slot::ROTATION } else { Slot::QUATERNION }, 0.0);
                DQuat::from_xyzw(x, y, z, row.numbers[Slot::QUATERNION + 3].unwrap_or(1.0))
            }
            (false, true, false) => self.euler(vector(Slot::ROTATION, 0.0)),
            (false, false, _) => self.rotator(vector(Slot::ROTATOR, 0.0)),
        };
        let scale = vector(Slot::SCALE, 1.0) * row.numbers[Slot::UNIFORM_SCALE].unwrap_or(1.0);
        let (position, DQuat { x, y, z, w }) = (vector(Slot::POSITION, 0.0) / self.units_per_metre, rotation);
        Ok(match self.axes {
            Axes::Unreal => narrow(position.xzy(), DQuat::from_xyzw(-x, -z, -y, w), scale.xzy()),
            Axes::YUp => narrow(position, rotation, scale),
            Axes::ZUp => {
                narrow(position.xzy() * DVec3::new(1.0, 1.0, -1.0), DQuat::from_xyzw(x, z, -y, w), scale.xzy())
            }
        })
    }

    /// Position, quaternion and scale as a table holds them, with no more digits than bring back the same `f32`.
    pub fn numbers(&self, transform: Transform) -> impl Iterator<Item = String> {
        let ([px, py, pz], [x, y, z, w]) = (transform.translation.to_array(), transform.rotation.to_array());
        let [sx, sy, sz] = transform.scale.to_array();
        let (position, rest) = match self.axes {
            Axes::Unreal => ([px, pz, py], [-x, -z, -y, w, sx, sz, sy]),
            Axes::YUp => ([px, py, pz], [x, y, z, w, sx, sy, sz]),
            Axes::ZUp => ([px, -pz, py], [x, -z, y, w, sx, sz, sy]),
        };
        let shortest = |metres: f32| {
            let units = f64::from(metres + 0.0) * self.units_per_metre;
            let mut rounded = (5..17).filter_map(|digits| format!("{units:.digits$e}").parse::<f64>().ok());
            rounded.find(|units| (units / self.units_per_metre) as f32 == metres).unwrap_or(units).to_string()
        };
        position.map(shortest).into_iter().chain(rest.map(|value| (value + 0.0).to_string()))
    }

    /// Degrees about the table's X, Y and Z, in that order. Unreal's X and Y turn the other way from its Z.
    fn euler(&self, degrees: DVec3) -> DQuat {
        let sign = if self.axes == Axes::Unreal { -1.0 } else { 1.0 };
        let [x, y, z] = degrees.to_array().map(f64::to_radians);
        DQuat::from_rotation_z(z) * DQuat::from_rotation_y(sign * y) * DQuat::from_rotation_x(sign * x)
    }

    /// Roll, then pitch, then yaw about the up axis.
    fn rotator(&self, degrees: DVec3) -> DQuat {
        let [pitch, yaw, roll] = degrees.to_array();
        if self.axes != Axes::YUp {
            return self.euler(DVec3::new(roll, pitch, yaw));
        }
        let [pitch, yaw, roll] = [pitch, yaw, roll].map(f64::to_radians);
        DQuat::from_rotation_y(yaw) * DQuat::from_rotation_x(pitch) * DQuat::from_rotation_z(roll)
    }
}
