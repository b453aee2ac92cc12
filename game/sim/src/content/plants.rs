//! The plant species. Each stands on the origin at its usual size. Trees have up to 140 triangles, and the rest
//! up to 40.

use std::f32::consts::TAU;

use glam::{Vec3, vec3};
use hemiola_foliage::Mesh;

use super::sculpt::{Colour, Sculpt, linear};
use crate::Resource;
use crate::math;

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
    Sward,
    Poppy,
    Daisy,
    Lupin,
    Shrub,
}

const BARK: Colour = 0x6e4b32;
const STALK: Colour = 0x5f9e3c;

impl Plant {
    pub(super) fn resource(self) -> Resource {
        match self {
            Self::Pine | Self::Oak | Self::Birch | Self::Cherry | Self::Maple => Resource::Wood,
            Self::Grass | Self::Fern | Self::Wheat | Self::Lavender | Self::Sward | Self::Lupin => Resource::Fibre,
            Self::Berries | Self::Toadstool | Self::Sunflower | Self::Pumpkin => Resource::Food,
            Self::Poppy | Self::Daisy | Self::Shrub => Resource::Food,
        }
    }

    pub(super) fn mesh(self) -> Mesh {
        let mut plant = Sculpt::default();
        match self {
            Self::Pine => pine(&mut plant),
            Self::Oak => broadleaf(&mut plant, BARK, vec3(1.0, 0.9, 1.0), [0x5a9638, 0x78ad42]),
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
            Self::Sward => sward(&mut plant),
            Self::Poppy => flower(&mut plant, 0.62, 0.06, 0.045, 0xf0401f),
            Self::Daisy => flower(&mut plant, 0.55, 0.048, 0.012, 0xfffaea),
            Self::Lupin => {
                stem(&mut plant, 0.6);
                for (tier, colour) in [0.0, 1.0, 2.0].into_iter().zip([0x7a62d8, 0x9b7cf0, 0xc4aaf8]) {
                    let at = |rise: f32| vec3(0.008 * tier * tier, 0.5 + 0.075 * tier + rise, 0.0);
                    plant.tube(4, &[(at(0.0), 0.036 - 0.008 * tier), (at(0.12), 0.0)], colour);
                }
            }
            Self::Shrub => {
                plant.boulder(Vec3::Y * 0.5, vec3(0.9, 0.75, 0.9), false, 0x4c8a3c);
                plant.boulder(vec3(0.75, 0.35, 0.3), vec3(0.62, 0.55, 0.62), false, 0x6da043);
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
        let has_flat_leaves =
            self.resource() == Resource::Fibre || matches!(self, Self::Sunflower | Self::Poppy | Self::Daisy);
        mesh.parts[0].material.double_sided = has_flat_leaves;
        mesh
    }
}

fn around(angle: f32) -> Vec3 {
    vec3(math::sin(angle), 0.0, math::cos(angle))
}

/// It starts below the origin, so that it still meets the ground on a slope.
fn trunk(plant: &mut Sculpt, top: Vec3, colour: Colour) {
    plant.tube(4, &[(Vec3::Y * -0.3, 0.2), (top, 0.06)], colour);
}

/// Tiers of drooping boughs, dark within and light at the tips.
fn pine(plant: &mut Sculpt) {
    trunk(plant, Vec3::Y * 1.4, BARK);
    let first = plant.mesh.positions.len();
    for tier in (0..5_u8).map(f32::from) {
        let (base, radius) = (0.75 + 0.64 * tier, 1.1 - 0.185 * tier);
        let hem = |corner: u8| {
            let bough = f32::from(corner % 2);
            around(TAU * f32::from(corner % 12) / 12.0 + tier) * radius * (0.68 + 0.32 * bough)
                + Vec3::Y * (base - 0.2 * bough * radius)
        };
        (0..12).for_each(|corner| plant.face([hem(corner), hem(corner + 1), Vec3::Y * (base + 1.25)], 0x37784c));
    }
    plant.shade(first, |at| Vec3::splat(0.5 + 0.55 * at.with_y(0.0).length() + 0.14 * at.y));
}

/// A crown that is cool and dark beneath, and warm on top.
fn broadleaf(plant: &mut Sculpt, bark: Colour, crown: Vec3, [leaves, sunlit]: [Colour; 2]) {
    let centre = Vec3::Y * (1.55 + crown.y);
    let boughs = [vec3(0.8, -0.3, 0.3), vec3(-0.62, -0.12, -0.6)].map(|side| centre + side * crown);
    trunk(plant, centre + Vec3::X * 0.12, bark);
    boughs.iter().for_each(|&bough| plant.tube(3, &[(Vec3::Y * 1.0, 0.08), (bough, 0.0)], bark));
    let first = plant.mesh.positions.len();
    plant.boulder(centre + Vec3::Y * 0.1, crown, true, leaves);
    boughs.iter().for_each(|&bough| plant.boulder(bough, crown * vec3(0.68, 0.6, 0.68), false, sunlit));
    plant.shade(first, |at| vec3(0.5, 0.58, 0.66).lerp(vec3(1.2, 1.15, 1.0), 0.5 + 0.5 * (at.y - centre.y) / crown.y));
}

/// Three arching blades. Their normals lean upwards, so that a field is lit as one surface and not as a confetti.
fn sward(plant: &mut Sculpt) {
    for (turn, height, lean) in [(0.0, 0.56, 0.13), (2.3, 0.46, 0.2), (4.1, 0.38, 0.24)] {
        let (out, first) = (around(turn), plant.mesh.positions.len());
        let side = Vec3::Y.cross(out) * 0.017;
        let [root, knee, tip] = [(0.04, -0.03), (0.04 + 0.3 * lean, 0.58 * height), (0.04 + lean, height)]
            .map(|(outwards, up)| out * outwards + Vec3::Y * up);
        for facet in [
            [root - side, root + side, knee + side],
            [root - side, knee + side, knee - side],
            [knee - side, knee + side, tip],
        ] {
            plant.face(facet, 0);
        }
        plant.mesh.normals[first..].fill((Vec3::Y - out * 0.55).normalize());
    }
    // The ground gives it its hue. These colours only say how the tips differ from the roots.
    for (colour, at) in plant.mesh.colors.iter_mut().zip(&plant.mesh.positions) {
        *colour = linear(0x6f9c48).lerp(linear(0xb4c262), (at.y / 0.56).powi(2)).extend(1.0).to_array();
    }
}

fn stem(plant: &mut Sculpt, height: f32) {
    plant.face([Vec3::X * -0.012, Vec3::X * 0.012, Vec3::Y * height], STALK);
}

/// A cup of five petals, `depth` deep, that nods a little.
fn flower(plant: &mut Sculpt, height: f32, radius: f32, depth: f32, colour: Colour) {
    stem(plant, height);
    let (heart, facing) = (Vec3::Y * height, vec3(0.0, 0.85, 0.5));
    plant.tube(5, &[(heart, 0.0), (heart + facing * depth, radius)], colour);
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
