//! The camera's place, and the way between pixels and the world.

use std::f32::consts::FRAC_PI_3;

use glam::{Vec2, Vec3};
use groveback_sim::Input;

/// The vertical field of view that the tour is framed for.
pub const FOV_Y: f32 = FRAC_PI_3;

/// Where the camera is, and its unit direction.
#[derive(Clone, Copy)]
pub struct Viewpoint {
    pub eye: Vec3,
    pub look: Vec3,
}

impl Viewpoint {
    pub fn of(input: &Input) -> Self {
        Self { eye: input.eye, look: input.look }
    }

    /// The direction through `pixel` of a picture of `size`.
    pub fn ray(self, pixel: Vec2, size: Vec2) -> Vec3 {
        let offset = (2.0 * pixel - size) / size.y * (FOV_Y / 2.0).tan();
        let right = self.look.cross(Vec3::Y).normalize_or(Vec3::X);
        (self.look + right * offset.x - right.cross(self.look) * offset.y).normalize()
    }

    /// Where a point falls in a picture of `size`, unless it is behind the camera.
    pub fn pixel(self, point: Vec3, size: Vec2) -> Option<Vec2> {
        let (offset, right) = (point - self.eye, self.look.cross(Vec3::Y).normalize_or(Vec3::X));
        let (across, depth) =
            (Vec2::new(offset.dot(right), -offset.dot(right.cross(self.look))), offset.dot(self.look));
        (depth > 0.1).then(|| (across / (depth * (FOV_Y / 2.0).tan()) * size.y + size) / 2.0)
    }
}
