//! The small animals. Each is modelled one unit long, then scaled to its species.

use glam::{Vec3, vec3};
use groveback_sim::Species;
use hemiola_foliage::Mesh;
use hemiola_render::Gait;

use super::shape::Shape;

/// A species' mesh, and how the shader moves it.
pub fn model(species: Species) -> (Mesh, Gait) {
    let (build, gait): (fn(&mut Shape), _) = match species {
        Species::Sheep => (sheep, Gait::Walk),
        Species::Deer => (deer, Gait::Walk),
        Species::Boar => (boar, Gait::Walk),
        Species::Rabbit => (rabbit, Gait::Hop),
        Species::Starling => (starling, Gait::Fly),
        Species::Crane => (crane, Gait::Fly),
        Species::Butterfly => (butterfly, Gait::Fly),
        Species::Bee => (bee, Gait::Fly),
    };
    let mut shape = Shape::default();
    build(&mut shape);
    (shape.warp(|corner| corner * species.length()).mesh(), gait)
}

/// A point on the plane of symmetry.
fn spine(height: f32, forward: f32) -> Vec3 {
    vec3(0.0, height, forward)
}

/// Four legs whose tops are at `hip` and at its mirror images in x and z.
fn legs(shape: &mut Shape, hip: Vec3, radius: f32, color: u32) {
    for z in [hip.z, -hip.z] {
        shape.both_sides(|half| half.spike(hip.with_z(z), vec3(hip.x, -0.03, z), 3, radius, color));
    }
}

fn sheep(shape: &mut Shape) {
    let fleece = [(0.0, 0.0), (0.12, 0.26), (0.84, 0.28), (1.0, 0.0)];
    shape.lathe(spine(0.47, -0.46), spine(0.5, 0.36), 5, &fleece, 0xf6efdf);
    shape.spindle([spine(0.68, 0.26), spine(0.5, 0.58)], 4, 0.35, 0.12, 0x433a3a);
    legs(shape, vec3(0.12, 0.36, 0.22), 0.07, 0x433a3a);
}

fn deer(shape: &mut Shape) {
    let coat = 0xc2854a;
    shape.lathe(spine(0.56, -0.42), spine(0.58, 0.3), 4, &[(0.0, 0.0), (0.14, 0.15), (0.8, 0.17), (1.0, 0.0)], coat);
    shape.spike(spine(0.56, 0.16), spine(1.0, 0.37), 3, 0.11, coat);
    shape.spindle([spine(0.92, 0.27), spine(0.84, 0.54)], 3, 0.3, 0.075, 0x9c6636);
    let antler = [vec3(0.02, 0.92, 0.34), vec3(0.17, 1.17, 0.25), vec3(0.09, 1.14, 0.34)];
    shape.both_sides(|half| half.sheet(&antler, 0xefe2c4));
    legs(shape, vec3(0.07, 0.52, 0.22), 0.055, 0x80532f);
}

fn boar(shape: &mut Shape) {
    let hide = [(0.0, 0.0), (0.1, 0.19), (0.62, 0.26), (1.0, 0.05)];
    shape.lathe(spine(0.4, -0.48), spine(0.33, 0.5), 4, &hide, 0x63493c);
    shape.spindle([spine(0.33, 0.44), spine(0.32, 0.54)], 3, 0.7, 0.07, 0xd39a8c);
    let tusk = [vec3(0.06, 0.3, 0.36), vec3(0.06, 0.3, 0.43), vec3(0.13, 0.46, 0.46)];
    shape.both_sides(|half| half.sheet(&tusk, 0xf6efdf));
    legs(shape, vec3(0.1, 0.28, 0.22), 0.07, 0x382a24);
}

fn rabbit(shape: &mut Shape) {
    shape.spindle([spine(0.14, -0.48), spine(0.4, 0.34)], 5, 0.35, 0.3, 0xc9ab88);
    shape.spindle([spine(0.52, 0.1), spine(0.42, 0.54)], 4, 0.4, 0.17, 0xd8c0a0);
    let ear = [vec3(0.05, 0.54, 0.26), vec3(0.1, 0.98, 0.06), vec3(0.17, 0.9, 0.2)];
    shape.both_sides(|half| half.sheet(&ear, 0xe6c2b4));
    shape.spike(spine(0.2, -0.36), spine(0.38, -0.58), 3, 0.12, 0xffffff);
}

fn starling(shape: &mut Shape) {
    shape.spindle([spine(0.0, -0.5), spine(0.0, 0.5)], 3, 0.65, 0.14, 0x2e3550);
    let wing = [spine(0.03, 0.3), vec3(0.85, 0.12, -0.2), spine(0.03, -0.14)];
    shape.both_sides(|half| half.sheet(&wing, 0x3d4a70));
}

fn crane(shape: &mut Shape) {
    shape.spindle([spine(0.0, -0.5), spine(0.02, 0.42)], 3, 0.45, 0.09, 0xfaf7f0);
    shape.spindle([spine(0.02, 0.3), spine(0.02, 0.55)], 3, 0.3, 0.035, 0xd8402f);
    let (lead, trail) = (vec3(0.5, 0.07, 0.14), vec3(0.5, 0.07, -0.14));
    shape.both_sides(|half| {
        half.sheet(&[spine(0.02, 0.08), lead, trail, spine(0.02, -0.2)], 0xfaf7f0);
        half.sheet(&[lead, vec3(0.86, 0.06, -0.1), trail], 0x34343e)
    });
}

fn butterfly(shape: &mut Shape) {
    shape.both_sides(|half| {
        half.sheet(&[spine(0.0, 0.1), vec3(0.6, 0.25, 0.55), vec3(0.75, 0.3, -0.05)], 0xff9a2e);
        half.sheet(&[spine(0.0, 0.1), vec3(0.6, 0.22, -0.15), vec3(0.28, 0.1, -0.5)], 0xffd75e)
    });
}

fn bee(shape: &mut Shape) {
    shape.spike(spine(0.0, 0.1), spine(0.0, -0.5), 3, 0.32, 0xffc928);
    shape.spike(spine(0.0, 0.1), spine(0.0, 0.5), 3, 0.32, 0x3a2c1c);
    let wing = [spine(0.15, 0.15), vec3(0.6, 0.4, 0.05), vec3(0.4, 0.3, -0.25)];
    shape.both_sides(|half| half.sheet(&wing, 0xeaf4ff));
}
