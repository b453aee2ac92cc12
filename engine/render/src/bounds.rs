//! Bounding spheres and the view volume that they are tested against.

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, Vec3, Vec4};

#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub(crate) struct Sphere {
    pub centre: Vec3,
    pub radius: f32,
}

impl Sphere {
    pub fn point(centre: Vec3) -> Self {
        Self { centre, radius: 0.0 }
    }

    /// A sphere that holds all of `spheres`, centred on their box.
    pub fn around(spheres: impl Iterator<Item = Self> + Clone) -> Self {
        let (low, high) = spheres.clone().fold((Vec3::INFINITY, Vec3::NEG_INFINITY), |(low, high), sphere| {
            (low.min(sphere.centre - sphere.radius), high.max(sphere.centre + sphere.radius))
        });
        if low.x > high.x {
            return Self::default();
        }
        let centre = low.midpoint(high);
        Self { centre, radius: spheres.map(|s| s.centre.distance(centre) + s.radius).fold(0.0, f32::max) }
    }

    pub fn transformed(self, transform: &Mat4) -> Self {
        Self { centre: transform.transform_point3(self.centre), radius: self.radius * stretch(transform) }
    }
}

/// An upper bound on how much `transform` lengthens any vector; exact unless it shears.
pub(crate) fn stretch(transform: &Mat4) -> f32 {
    let glam::Mat3A { x_axis: x, y_axis: y, z_axis: z } = glam::Mat3A::from_mat4(*transform);
    let shear = x.dot(y).abs() + y.dot(z).abs() + z.dot(x).abs();
    (x.length_squared().max(y.length_squared()).max(z.length_squared()) + shear).sqrt()
}

/// The four side planes of a view, facing inwards. Near and far are left out, so any depth convention works.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Frustum(pub [Vec4; 4]);

impl Frustum {
    pub fn new(view_projection: Mat4) -> Self {
        let [x, y, _, w] = [0, 1, 2, 3].map(|row| view_projection.row(row));
        Self([w + x, w - x, w + y, w - y].map(|plane| plane / plane.truncate().length()))
    }

    /// Widened to hold whatever would enter it if moved by up to `offset`, as a shadow does.
    pub fn swept(self, offset: Vec3) -> Self {
        Self(self.0.map(|plane| plane + Vec4::W * plane.truncate().dot(offset).max(0.0)))
    }

    pub fn touches(&self, sphere: Sphere) -> bool {
        self.0.iter().all(|plane| plane.dot(sphere.centre.extend(1.0)) >= -sphere.radius)
    }

    pub fn touches_box(&self, low: Vec3, high: Vec3) -> bool {
        let farthest = |plane: &Vec4| Vec3::select(plane.truncate().cmpgt(Vec3::ZERO), high, low);
        self.0.iter().all(|plane| plane.dot(farthest(plane).extend(1.0)) >= 0.0)
    }
}

/// A transform as the shaders take it: three rows, each with its translation last.
pub(crate) fn rows(transform: &Mat4) -> [Vec4; 3] {
    [0, 1, 2].map(|row| transform.row(row))
}
