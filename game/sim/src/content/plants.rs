//! The plant species. Each stands on the origin at its usual size and has 12 to 40 triangles.

use std::f32::consts::TAU;

use glam::{Vec3, vec3};
use hemiola_foliage::Mesh;

use super::sculpt::{Colour, Sculpt};
use crate::Resource;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Plant {
    Pine,
    Oak,
    Birch,
    Cherry,
    Maple,
    Grass,
    Fern,
    Wheat,
    Lavender,
    Berries,
    Toadstool,
    Sunflower,
    Pumpkin,
}

const BARK: Colour = 0x6e4b32;
const STALK: Colour = 0x5f9e3c;

impl Plant {
    pub(super) fn resource(self) -> Resource {
        match self {
            Self::Pine | Self::Oak | Self::Birch | Self::Cherry | Self::Maple => Resource::Wood,
            Self::Grass | Self::Fern | Self::Wheat | Self::Lavender => Resource::Fibre,
            Self::Berries | Self::Toadstool | Self::Sunflower | Self::Pumpkin => Resource::Food,
        }
    }

    pub(super) fn mesh(self) -> Mesh {
        let mut plant = Sculpt::default();
        match self {
            Self::Pine => {
                trunk(&mut plant, 0.9, BARK);
                for (base, top, radius, colour) in
                    [(0.7, 2.2, 0.95, 0x27694a), (1.55, 3.0, 0.72, 0x2f7d52), (2.4, 3.9, 0.48, 0x3d945c)]
                {
                    plant.tube(6, &[(Vec3::Y * base, radius), (Vec3::Y * top, 0.0)], colour);
                }
            }
            Self::Oak => broadleaf(&mut plant, BARK, vec3(1.0, 0.9, 1.0), [0x4f9a3a, 0x6db544]),
            Self::Birch => broadleaf(&mut plant, 0xe9e4d6, vec3(0.66, 1.2, 0.66), [0xc9cf4a, 0xe8d658]),
            Self::Cherry => broadleaf(&mut plant, 0x553a35, vec3(1.05, 0.75, 1.05), [0xf29bb8, 0xfcc6d6]),
            Self::Maple => broadleaf(&mut plant, BARK, vec3(0.92, 0.95, 0.92), [0xd9562b, 0xf08c34]),
            Self::Grass => tuft(&mut plant, 6, [0.13, 0.26, 0.26, 0.46], 0.045, [0x5c9f3a, 0x93cc52]),
            Self::Fern => tuft(&mut plant, 6, [0.24, 0.34, 0.52, 0.3], 0.09, [0x2f7f4b, 0x4fae62]),
            Self::Wheat => tuft(&mut plant, 6, [0.1, 0.44, 0.19, 0.7], 0.04, [0xc2a843, 0xf2d572]),
            Self::Lavender => tuft(&mut plant, 6, [0.11, 0.34, 0.18, 0.6], 0.045, [0x6e9c66, 0xa183dd]),
            Self::Berries => {
                plant.tube(5, &[(Vec3::ZERO, 0.14), (Vec3::Y * 0.24, 0.32), (Vec3::Y * 0.56, 0.0)], 0x36834a);
                for berry in 0..4 {
                    let out = around(berry as f32 * 1.7);
                    let at = out * (0.2 - 0.025 * berry as f32) + Vec3::Y * (0.28 + 0.045 * berry as f32);
                    plant.tube(3, &[(at, 0.1), (at + (out + Vec3::Y) * 0.11, 0.0)], 0xe0314b);
                }
            }
            Self::Toadstool => {
                plant.tube(3, &[(Vec3::ZERO, 0.08), (Vec3::Y * 0.34, 0.055)], 0xf3ead3);
                plant.tube(6, &[(Vec3::Y * 0.3, 0.25), (Vec3::Y * 0.44, 0.15)], 0xdb4437);
                plant.tube(6, &[(Vec3::Y * 0.44, 0.15), (Vec3::Y * 0.49, 0.0)], 0xf0705a);
            }
            Self::Sunflower => {
                let (head, facing) = (vec3(0.0, 0.8, 0.05), vec3(0.0, 0.8, 0.6));
                plant.tube(3, &[(Vec3::ZERO, 0.035), (head, 0.0)], STALK);
                plant.tube(7, &[(head, 0.2), (head + facing * 0.03, 0.0)], 0xffcb2e);
                plant.tube(4, &[(head + facing * 0.02, 0.09), (head + facing * 0.07, 0.0)], 0x63391d);
                tuft(&mut plant, 2, [0.14, 0.36, 0.28, 0.42], 0.07, [STALK, STALK]);
            }
            Self::Pumpkin => {
                let rings = [(Vec3::ZERO, 0.17), (Vec3::Y * 0.2, 0.27), (Vec3::Y * 0.35, 0.0)];
                plant.tube(6, &rings, 0xf08422);
                plant.tube(3, &[(Vec3::Y * 0.3, 0.05), (vec3(0.04, 0.47, 0.0), 0.0)], STALK);
            }
        }
        let mut mesh = plant.mesh;
        mesh.name = format!("{self:?}").to_lowercase();
        mesh.complete();
        let has_flat_leaves = self.resource() == Resource::Fibre || self == Self::Sunflower;
        mesh.parts[0].material.double_sided = has_flat_leaves;
        mesh
    }
}

fn around(angle: f32) -> Vec3 {
    vec3(angle.sin(), 0.0, angle.cos())
}

/// It starts below the origin, so that it still meets the ground on a slope.
fn trunk(plant: &mut Sculpt, height: f32, colour: Colour) {
    plant.tube(3, &[(Vec3::Y * -0.15, 0.19), (Vec3::Y * height, 0.1)], colour);
}

fn broadleaf(plant: &mut Sculpt, bark: Colour, crown: Vec3, [leaves, sunlit]: [Colour; 2]) {
    let centre = Vec3::Y * (1.35 + crown.y);
    trunk(plant, centre.y, bark);
    plant.boulder(centre, crown, leaves);
    let shoot = centre + vec3(0.5, 0.55, 0.2) * crown;
    plant.tube(5, &[(shoot - Vec3::Y * 0.4, 0.0), (shoot, 0.6 * crown.x), (shoot + Vec3::Y * 0.55, 0.0)], sunlit);
}

/// Leaves that fan out from the root, widest at the middle. `arc` is (out, up) of that middle and of the tip.
fn tuft(plant: &mut Sculpt, leaves: u32, arc: [f32; 4], half_width: f32, [lower, upper]: [Colour; 2]) {
    for leaf in 0..leaves {
        let out = around(TAU * leaf as f32 / leaves as f32 + 0.3 * (leaf % 3) as f32);
        let length = 0.8 + 0.1 * ((leaf * 7) % 5) as f32;
        let middle = (out * arc[0] + Vec3::Y * arc[1]) * length;
        let tip = (out * arc[2] + Vec3::Y * arc[3]) * length;
        let side = Vec3::Y.cross(out) * half_width;
        plant.face([Vec3::ZERO, middle - side, middle + side], lower);
        plant.face([middle + side, middle - side, tip], upper);
    }
}
