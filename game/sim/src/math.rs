//! Functions that give the same bits on every platform, so that the state hash does. The standard library's and glam's
//! `sin`, `atan2`, `exp` and their kin are the system's, and Windows rounds them differently from Linux.

use glam::{Quat, Vec2, Vec3, vec2};
pub(crate) use libm::{atan2f as atan2, cosf as cos, expf as exp, sincosf as sin_cos, sinf as sin};

/// As `Vec2::from_angle`.
pub(crate) fn unit(angle: f32) -> Vec2 {
    let (sin, cos) = sin_cos(angle);
    vec2(cos, sin)
}

/// A rotation about an axis of unit length.
pub(crate) fn turn_about(axis: Vec3, angle: f32) -> Quat {
    let (sin, cos) = sin_cos(angle * 0.5);
    Quat::from_vec4((axis * sin).extend(cos))
}
