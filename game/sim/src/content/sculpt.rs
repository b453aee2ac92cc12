//! Flat-shaded shapes, built in code.

use std::f32::consts::TAU;

use glam::{Vec3, vec3};
use hemiola_foliage::{Mesh, Skin};

use crate::random::mix;

/// sRGB, as `0xRRGGBB`.
pub(super) type Colour = u32;

#[derive(Default)]
pub(super) struct Sculpt {
    pub mesh: Mesh,
    /// The joint that new faces follow. A plant has none.
    pub joint: Option<usize>,
}

impl Sculpt {
    /// Adds a triangle, anticlockwise from the front, unless it has no area.
    pub(super) fn face(&mut self, corners: [Vec3; 3], colour: Colour) {
        let [a, b, c] = corners;
        if (b - a).cross(c - a).length_squared() > 1e-12 {
            let first = self.mesh.positions.len();
            self.mesh.push_triangle(corners, dapple(colour, first));
            if let Some(joint) = self.joint {
                self.mesh.skins.splice(first.., [Skin::rigid(joint as u16); 3]);
            }
        }
    }

    /// Joins two closed rings of equal length. Seen from beyond `to`, both run anticlockwise.
    pub(super) fn band(&mut self, from: &[Vec3], to: &[Vec3], colour: impl Fn(usize) -> Colour) {
        for i in 0..from.len() {
            let next = (i + 1) % from.len();
            self.face([from[i], from[next], to[next]], colour(i));
            self.face([from[i], to[next], to[i]], colour(i));
        }
    }

    /// A skin over rings, each given by its centre and radius. A radius of zero closes an end.
    pub(super) fn tube(&mut self, sides: usize, rings: &[(Vec3, f32)], colour: Colour) {
        let run = (rings[rings.len() - 1].0 - rings[0].0).normalize();
        let reference = if run.x.abs() < 0.9 { Vec3::X } else { Vec3::Z };
        let ring = |index: usize| -> Vec<Vec3> {
            let along = (rings[(index + 1).min(rings.len() - 1)].0 - rings[index.saturating_sub(1)].0).normalize();
            let across = reference.reject_from_normalized(along).normalize();
            let (centre, radius) = rings[index];
            let angles = (0..sides).map(|side| TAU * side as f32 / sides as f32);
            angles.map(|angle| centre + (across * angle.cos() + along.cross(across) * angle.sin()) * radius).collect()
        };
        for index in 1..rings.len() {
            self.band(&ring(index - 1), &ring(index), |_| colour);
        }
    }

    /// An icosahedron, stretched to `radii`.
    pub(super) fn boulder(&mut self, centre: Vec3, radii: Vec3, colour: Colour) {
        let ring = |height: f32, turn: f32| -> Vec<Vec3> {
            let radius = (1.0 - height * height).sqrt();
            let angles = (0..5).map(|corner| TAU * (corner as f32 + turn) / 5.0);
            angles.map(|angle| centre + vec3(angle.sin() * radius, height, angle.cos() * radius) * radii).collect()
        };
        let rings = [ring(-1.0, 0.0), ring(-0.447, 0.0), ring(0.447, -0.5), ring(1.0, 0.0)];
        for pair in rings.windows(2) {
            self.band(&pair[0], &pair[1], |_| colour);
        }
    }
}

/// `colour` in linear light, a little lighter or darker so that neighbouring facets differ.
fn dapple(colour: Colour, facet: usize) -> [f32; 4] {
    let shade = 0.88 + 0.01 * (mix(facet as u64 + 1) % 21) as f32;
    let channel = |shift: u32| ((((colour >> shift) & 0xff) as f32 / 255.0).powf(2.2) * shade).min(1.0);
    [channel(16), channel(8), channel(0), 1.0]
}
