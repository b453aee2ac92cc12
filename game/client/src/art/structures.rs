//! What players build. Each reaches below its base, so that it meets a sloping back.

use glam::{Vec3, vec3};
use groveback_sim::StructureKind;
use hemiola_foliage::Mesh;

use super::shape::{Shape, up};

const TIMBER: u32 = 0x7a5030;
const PLANK: u32 = 0xc0925a;
const GLOW: u32 = 0xffe28a;
/// How far foundations go down, in metres.
const FOOTING: f32 = 0.8;

pub fn model(kind: StructureKind) -> Mesh {
    let mut shape = Shape::default();
    match kind {
        StructureKind::Lantern => lantern(&mut shape),
        StructureKind::Hut => hut(&mut shape),
        StructureKind::Tower => tower(&mut shape),
    }
    shape.mesh()
}

fn lantern(shape: &mut Shape) {
    shape
        .lathe(up(-FOOTING), up(1.6), 4, &[(0.0, 0.14), (0.92, 0.07), (1.0, 0.3), (1.0, 0.0)], TIMBER)
        .lathe(up(1.6), up(2.05), 4, &[(0.0, 0.24), (1.0, 0.32)], GLOW)
        .lathe(up(2.05), up(2.4), 4, &[(0.0, 0.0), (0.0, 0.52), (1.0, 0.0)], 0xc8482f);
}

fn hut(shape: &mut Shape) {
    let (eave, ridge) = (vec3(1.55, 1.5, 1.5), vec3(0.0, 2.8, 1.5));
    let behind = |corner: Vec3| corner.with_z(-corner.z);
    shape
        .block(up(0.1 - FOOTING / 2.0), vec3(2.8, FOOTING + 0.2, 2.8), 0x8d8a84)
        .block(up(0.95), vec3(2.4, 1.5, 2.4), 0xf3e6c8)
        .block(vec3(0.0, 0.85, 1.2), vec3(0.7, 1.3, 0.08), TIMBER)
        .block(up(1.1), vec3(2.46, 0.5, 0.7), GLOW)
        .block(vec3(0.6, 2.4, -0.6), vec3(0.36, 0.8, 0.36), 0x8d8a84)
        .both_sides(|half| half.sheet(&[eave, behind(eave), behind(ridge), ridge], 0xc8482f));
    for z in [1.2, -1.2] {
        shape.face(&[vec3(-z, 1.7, z), vec3(z, 1.7, z), vec3(0.0, 2.75, z)], PLANK);
    }
}

fn tower(shape: &mut Shape) {
    for z in [1.0, -1.0] {
        let (foot, top) = (vec3(1.1, -FOOTING, 1.1 * z), vec3(0.7, 4.9, 0.7 * z));
        shape.both_sides(|half| {
            half.lathe(foot, top, 4, &[(0.0, 0.15), (1.0, 0.1)], TIMBER);
            half.lathe(vec3(1.0, 0.4, z), vec3(-0.82, 3.2, 0.82 * z), 3, &[(0.0, 0.07), (1.0, 0.07)], PLANK)
        });
    }
    shape
        .block(up(3.3), vec3(2.3, 0.16, 2.3), TIMBER)
        .block(up(3.7), vec3(1.9, 0.7, 1.9), PLANK)
        .lathe(up(4.8), up(5.7), 4, &[(0.0, 0.0), (0.0, 1.7), (1.0, 0.0)], 0x2f7f9a)
        .sheet(&[up(5.6), vec3(0.8, 5.85, 0.1), up(6.0)], 0xffc928);
}
