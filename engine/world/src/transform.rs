//! Position, rotation and scale.

use glam::{Mat3, Mat4, Quat, Vec3};
use libm::{atan2f, sincosf};
use serde::{Deserialize, Serialize};

use crate::actor::{MAX_COORDINATE, MAX_SIZE};

/// Where an actor stands. The scale is uniform, so that composing two is exact.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "Numbers", into = "Numbers")]
pub struct Transform {
    /// In metres.
    pub position: Vec3,
    /// A unit quaternion.
    pub rotation: Quat,
    /// From 0.001 to 1,000.
    pub scale: f32,
}

impl Transform {
    /// At the origin, unturned and unscaled.
    pub const IDENTITY: Self = Self { position: Vec3::ZERO, rotation: Quat::IDENTITY, scale: 1.0 };

    /// From the actor's space to the world's.
    pub fn matrix(&self) -> Mat4 {
        Mat4::from_scale_rotation_translation(Vec3::splat(self.scale), self.rotation, self.position)
    }

    /// Yaw, pitch and roll in radians.
    pub fn angles(&self) -> Vec3 {
        // Unlike glam's, libm's functions give the same bits on every platform, and so the same state hash.
        let Mat3 { x_axis: x, y_axis: y, z_axis: z } = Mat3::from_quat(self.rotation);
        let level = (z.x * z.x + z.z * z.z).sqrt();
        // Straight up or down, yaw and roll turn about one axis.
        let is_upright = level < 16.0 * f32::EPSILON;
        let (yaw, roll) = if is_upright { (atan2f(-x.z, x.x), 0.0) } else { (atan2f(z.x, z.z), atan2f(x.y, y.y)) };
        // Adding zero takes the sign off a negative one.
        Vec3::new(yaw, atan2f(-z.y, level), roll) + 0.0
    }

    pub(crate) fn set_angles(&mut self, angles: Vec3) {
        let about = |axis: Vec3, angle: f32| {
            let (sin, cos) = sincosf(angle / 2.0);
            Quat::from_vec4((axis * sin).extend(cos))
        };
        self.rotation = about(Vec3::Y, angles.x) * about(Vec3::X, angles.y) * about(Vec3::Z, angles.z);
    }

    /// Where something stands that has the transform `inner` within this one.
    pub(crate) fn compose(&self, inner: &Self) -> Self {
        Self {
            position: self.position + self.rotation * inner.position * self.scale,
            rotation: (self.rotation * inner.rotation).normalize(),
            scale: self.scale * inner.scale,
        }
    }

    /// What is out of range for an actor of this size, if anything.
    pub(crate) fn fault(&self, size: Vec3) -> Option<String> {
        if !self.position.abs().cmple(Vec3::splat(MAX_COORDINATE)).all() {
            Some(format!("a position must be within {MAX_COORDINATE} m of the origin, not {}", self.position))
        } else if !(self.rotation.is_finite() && self.rotation.is_normalized()) {
            Some("the rotation is not a unit quaternion".into())
        } else if !(0.001..=1000.0).contains(&self.scale) {
            Some(format!("a scale must be from 0.001 to 1000, not {}", self.scale))
        } else {
            (size.max_element() * self.scale > MAX_SIZE).then(|| format!("an actor is at most {MAX_SIZE} m long"))
        }
    }
}

/// As saved games hold it.
#[derive(Serialize, Deserialize)]
#[serde(transparent)]
struct Numbers([f32; 8]);

impl From<Numbers> for Transform {
    fn from(Numbers([x, y, z, i, j, k, w, scale]): Numbers) -> Self {
        Self { position: Vec3::new(x, y, z), rotation: Quat::from_array([i, j, k, w]), scale }
    }
}

impl From<Transform> for Numbers {
    fn from(Transform { position, rotation, scale }: Transform) -> Self {
        Self([position.x, position.y, position.z, rotation.x, rotation.y, rotation.z, rotation.w, scale])
    }
}
