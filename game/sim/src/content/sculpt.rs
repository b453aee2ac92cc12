//! Flat-shaded shapes, built in code.

use std::f32::consts::TAU;

use glam::{Vec3, vec3};
use hemiola_foliage::{Mesh, Skin};

use crate::math;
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
            angles
                .map(|angle| centre + (across * math::cos(angle) + along.cross(across) * math::sin(angle)) * radius)
                .collect()
        };
        for index in 1..rings.len() {
            self.band(&ring(index - 1), &ring(index), |_| colour);
        }
    }

    /// A lumpy ball, stretched to `radii`: 20 facets, or 80 if it is `fine`.
    pub(super) fn boulder(&mut self, centre: Vec3, radii: Vec3, fine: bool, colour: Colour) {
        let ring = |height: f32, turn: f32| -> Vec<Vec3> {
            let radius = (1.0 - height * height).sqrt();
            let angles = (0..5).map(|corner| TAU * (corner as f32 + turn) / 5.0);
            angles.map(|angle| vec3(math::sin(angle) * radius, height, math::cos(angle) * radius)).collect()
        };
        let place = |out: Vec3| {
            let out = out.normalize();
            let wave = out * 4.3 + centre * 5.0;
            let lump = math::sin(wave.x + 1.7 * wave.y) * math::sin(1.3 * wave.z - wave.y);
            centre + out * radii * (1.0 + 0.17 * lump)
        };
        let [low, high] = [ring(-0.447, 0.0), ring(0.447, 0.5)];
        for (i, next) in (0..5).map(|i| (i, (i + 1) % 5)) {
            for [a, b, c] in [
                [Vec3::NEG_Y, low[next], low[i]],
                [low[i], low[next], high[i]],
                [low[next], high[next], high[i]],
                [high[i], high[next], Vec3::Y],
            ] {
                let quarters = [[a, a + b, c + a], [b, b + c, a + b], [c, c + a, b + c], [a + b, b + c, c + a]];
                let facets = if fine { &quarters[..] } else { &[[a, b, c]] };
                facets.iter().for_each(|facet| self.face(facet.map(place), colour));
            }
        }
    }

    /// Multiplies the colour of each vertex from `first` on by a function of its place.
    pub(super) fn shade(&mut self, first: usize, factor: impl Fn(Vec3) -> Vec3) {
        for (colour, &at) in self.mesh.colors.iter_mut().zip(&self.mesh.positions).skip(first) {
            *colour = (Vec3::from_slice(colour) * factor(at)).min(Vec3::ONE).extend(1.0).to_array();
        }
    }
}

/// `colour` in linear light.
pub(super) fn linear(colour: Colour) -> Vec3 {
    Vec3::from([16, 8, 0].map(|shift| ((colour >> shift) & 0xff) as f32 / 255.0)).powf(2.2)
}

/// `colour` in linear light, a little lighter or darker so that neighbouring facets differ.
fn dapple(colour: Colour, facet: usize) -> [f32; 4] {
    let shade = 0.88 + 0.01 * (mix(facet as u64 + 1) % 21) as f32;
    (linear(colour) * shade).min(Vec3::ONE).extend(1.0).to_array()
}
