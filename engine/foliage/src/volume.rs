//! Quantised volumes, which hold the same plants on every platform.

use glam::{Quat, Vec3, Vec4};
use serde::{Deserialize, Serialize};

use crate::digest::Digest;

/// How far from a host's origin a plant or a volume may be, in metres.
pub(crate) const MAX_COORDINATE: f32 = 100_000.0;
/// The length of a quantised quaternion.
const ROTATION_SCALE: f32 = 2047.0;

pub(crate) fn millimetres(metres: Vec3) -> [i32; 3] {
    metres.to_array().map(|value| (f64::from(value.clamp(-MAX_COORDINATE, MAX_COORDINATE)) * 1000.0).round() as i32)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Shape {
    Sphere,
    Cylinder,
    Cuboid,
}

/// A sphere, cylinder or box in a host's rest space, rounded to the millimetre. It holds a plant if it holds its root.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Volume {
    shape: Shape,
    center: [i32; 3],
    half_size: [i32; 3],
    /// Not normalised, and never all zero.
    rotation: [i16; 4],
}

impl Serialize for Volume {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.shape, self.center, self.half_size, self.rotation).serialize(serializer)
    }
}

/// Refuses values that no constructor makes, since they could overflow the integer test.
impl<'de> Deserialize<'de> for Volume {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (shape, center, half_size, rotation) = Deserialize::deserialize(deserializer)?;
        let volume = Self { shape, center, half_size, rotation };
        let limit = MAX_COORDINATE as i32 * 1000;
        let sound = center.iter().all(|value| (-limit..=limit).contains(value))
            && half_size.iter().all(|value| (0..=limit).contains(value))
            && rotation.iter().all(|&part| f32::from(part).abs() <= ROTATION_SCALE)
            && rotation != [0; 4];
        if sound { Ok(volume) } else { Err(serde::de::Error::custom("the volume is out of range")) }
    }
}

impl Volume {
    /// A ball.
    pub fn sphere(center: Vec3, radius: f32) -> Self {
        Self::new(Shape::Sphere, center, Vec3::splat(radius), Quat::IDENTITY)
    }

    /// A cylinder along the rotated Y axis.
    pub fn cylinder(center: Vec3, radius: f32, half_height: f32, rotation: Quat) -> Self {
        Self::new(Shape::Cylinder, center, Vec3::new(radius, half_height, radius), rotation)
    }

    /// A rotated box.
    pub fn cuboid(center: Vec3, half_size: Vec3, rotation: Quat) -> Self {
        Self::new(Shape::Cuboid, center, half_size, rotation)
    }

    fn new(shape: Shape, center: Vec3, half_size: Vec3, rotation: Quat) -> Self {
        let rotation = (Vec4::from(rotation).normalize_or(Vec4::W) * ROTATION_SCALE).round().to_array();
        Self {
            shape,
            center: millimetres(center),
            half_size: millimetres(half_size.abs()),
            rotation: rotation.map(|part| part as i16),
        }
    }

    /// Its middle.
    pub fn center(&self) -> Vec3 {
        Vec3::from(self.center.map(|value| value as f32 / 1000.0))
    }

    /// Half its length along each of its own axes.
    pub fn half_size(&self) -> Vec3 {
        Vec3::from(self.half_size.map(|value| value as f32 / 1000.0))
    }

    /// How it is turned.
    pub fn rotation(&self) -> Quat {
        Quat::from_array(self.rotation.map(f32::from)).normalize()
    }

    /// Whether it holds a point in rest space.
    pub fn contains(&self, point: Vec3) -> bool {
        self.holds(millimetres(point))
    }

    /// The same volume, so many millimetres higher.
    pub(crate) fn raised(mut self, rise: i32) -> Self {
        let limit = MAX_COORDINATE as i32 * 1000;
        self.center[1] = self.center[1].saturating_add(rise).clamp(-limit, limit);
        self
    }

    pub(crate) fn digest(&self, digest: &mut Digest) {
        let parts = self.center.into_iter().chain(self.half_size).chain(self.rotation.map(i32::from));
        parts.chain([self.shape as i32]).for_each(|part| digest.word(part as u64));
    }

    /// Whether it may hold any point with this x and z.
    pub(crate) fn may_hold(&self, [x, z]: [i32; 2]) -> bool {
        let reach = self.half_size.iter().map(|&half| half.unsigned_abs()).sum::<u32>();
        x.abs_diff(self.center[0]).max(z.abs_diff(self.center[2])) <= reach
    }

    pub(crate) fn holds(&self, point: [i32; 3]) -> bool {
        let offset = [0, 1, 2].map(|axis| i64::from(point[axis]) - i64::from(self.center[axis]));
        let half = self.half_size.map(i64::from);
        if offset.iter().any(|along| along.abs() > half[0] + half[1] + half[2]) {
            return false;
        }
        // The axes of an unnormalised quaternion are polynomials in it, each as long as its squared length.
        let [x, y, z, w] = self.rotation.map(i64::from);
        let axes = [
            [w * w + x * x - y * y - z * z, 2 * (x * y + w * z), 2 * (x * z - w * y)],
            [2 * (x * y - w * z), w * w - x * x + y * y - z * z, 2 * (y * z + w * x)],
            [2 * (x * z + w * y), 2 * (y * z - w * x), w * w - x * x - y * y + z * z],
        ];
        let [dx, dy, dz] = axes.map(|axis| i128::from(axis[0] * offset[0] + axis[1] * offset[1] + axis[2] * offset[2]));
        let [hx, hy, hz] = half.map(|half| i128::from(half * (w * w + x * x + y * y + z * z)));
        match self.shape {
            Shape::Sphere => dx * dx + dy * dy + dz * dz <= hx * hx,
            Shape::Cylinder => dx * dx + dz * dz <= hx * hx && dy.abs() <= hy,
            Shape::Cuboid => dx.abs() <= hx && dy.abs() <= hy && dz.abs() <= hz,
        }
    }
}
