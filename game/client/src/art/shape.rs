//! Flat-coloured solids to assemble models from.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3, vec3};
use hemiola_foliage::Mesh;

/// A linear colour from `0xRRGGBB` in sRGB.
pub fn rgb(hex: u32) -> Vec3 {
    let channel = |shift: u32| egui::ecolor::linear_f32_from_gamma_u8((hex >> shift) as u8);
    vec3(channel(16), channel(8), channel(0))
}

/// A point on the vertical axis.
pub fn up(height: f32) -> Vec3 {
    Vec3::Y * height
}

/// A model under construction: counter-clockwise triangles, each with one colour.
#[derive(Default)]
pub struct Shape {
    triangles: Vec<([Vec3; 3], Vec3)>,
}

impl Shape {
    /// A convex polygon, seen from the side where its corners run counter-clockwise.
    pub fn face(&mut self, corners: &[Vec3], color: u32) -> &mut Self {
        for pair in corners[1..].windows(2) {
            if (pair[0] - corners[0]).cross(pair[1] - corners[0]).length_squared() > 1e-14 {
                self.triangles.push(([corners[0], pair[0], pair[1]], rgb(color)));
            }
        }
        self
    }

    /// A polygon that is seen from both sides.
    pub fn sheet(&mut self, corners: &[Vec3], color: u32) -> &mut Self {
        let reversed: Vec<Vec3> = corners.iter().rev().copied().collect();
        self.face(corners, color).face(&reversed, color)
    }

    /// A solid of revolution about `from`..`to`. `profile` holds (share of the length, radius); an end is open unless
    /// its radius is zero.
    pub fn lathe(&mut self, from: Vec3, to: Vec3, sides: u32, profile: &[(f32, f32)], color: u32) -> &mut Self {
        let axis = (to - from).normalize();
        let reference = if axis.y.abs() < 0.9 { Vec3::Y } else { Vec3::Z };
        let across = reference.cross(axis).normalize();
        let up = axis.cross(across);
        let point = |(along, radius): (f32, f32), side: u32| {
            // Half a side's turn puts a face, not an edge, on top.
            let turn = Vec2::from_angle((side as f32 + 0.5) / sides as f32 * TAU);
            from.lerp(to, along) + (up * turn.x - across * turn.y) * radius
        };
        for rings in profile.windows(2) {
            for side in 0..sides {
                let (near, far) = (rings[0], rings[1]);
                self.face(&[point(near, side), point(near, side + 1), point(far, side + 1), point(far, side)], color);
            }
        }
        self
    }

    /// A cone without a base.
    pub fn spike(&mut self, base: Vec3, tip: Vec3, sides: u32, radius: f32, color: u32) -> &mut Self {
        self.lathe(base, tip, sides, &[(0.0, radius), (1.0, 0.0)], color)
    }

    /// Two cones that meet at `widest`, a share of the length.
    pub fn spindle(&mut self, [from, to]: [Vec3; 2], sides: u32, widest: f32, radius: f32, color: u32) -> &mut Self {
        self.lathe(from, to, sides, &[(0.0, 0.0), (widest, radius), (1.0, 0.0)], color)
    }

    /// A box along the axes.
    pub fn block(&mut self, centre: Vec3, size: Vec3, color: u32) -> &mut Self {
        let axes = [Vec3::X, Vec3::Y, Vec3::Z].map(|axis| axis * size / 2.0);
        for (index, &out) in axes.iter().enumerate() {
            for sign in [1.0, -1.0] {
                let (middle, u, v) = (centre + out * sign, axes[(index + 1) % 3] * sign, axes[(index + 2) % 3]);
                self.face(&[middle - u - v, middle + u - v, middle + u + v, middle - u + v], color);
            }
        }
        self
    }

    /// Adds what `half` builds, and its mirror image in x.
    pub fn both_sides(&mut self, half: impl FnOnce(&mut Self) -> &mut Self) -> &mut Self {
        let first = self.triangles.len();
        half(self);
        for index in first..self.triangles.len() {
            let ([a, b, c], color) = self.triangles[index];
            self.triangles.push(([a, c, b].map(|corner| corner * vec3(-1.0, 1.0, 1.0)), color));
        }
        self
    }

    /// Moves every corner.
    pub fn warp(&mut self, to: impl Fn(Vec3) -> Vec3) -> &mut Self {
        self.triangles.iter_mut().for_each(|(corners, _)| *corners = corners.map(&to));
        self
    }

    pub fn mesh(&self) -> Mesh {
        let mut mesh = Mesh::default();
        for &(corners, color) in &self.triangles {
            mesh.push_triangle(corners, color.extend(1.0).to_array());
        }
        mesh
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn solids_face_outwards() {
        let mut shape = Shape::default();
        shape.block(Vec3::ZERO, vec3(1.0, 2.0, 3.0), 0);
        for tip in [Vec3::X, Vec3::Y, Vec3::NEG_Y, Vec3::Z] {
            shape.both_sides(|half| half.spindle([-tip, tip], 5, 0.4, 0.5, 0));
        }
        assert_eq!(shape.triangles.len(), 12 + 4 * 2 * 10);
        assert!(shape.triangles.iter().all(|&([a, b, c], _)| (b - a).cross(c - a).dot(a + b + c) > 0.0));
    }
}
