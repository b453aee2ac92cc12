//! The Elder's pond, on a ledge of its shell, and the water that falls from it.

use std::f32::consts::TAU;

use glam::{IVec2, Mat4, Quat, Vec3, vec3};
use groveback_sim::Terrain;
use hemiola_render::{MeshId, Prop, RenderError, Renderer};

use super::{
    scenery::Dice,
    shape::{Shape, up},
};

/// Where the water leaves the ledge, from the shell's edge, which faces +X; and how fast, in metres a second.
const SPOUT: Vec3 = vec3(2.5, 0.1, 0.0);
const OUTWARD_SPEED: f32 = 0.9;
/// Less than the world's, as befits something huge.
const GRAVITY: f32 = 6.0;
const WATER: [f32; 4] = [0.55, 1.25, 1.7, 0.72];
const MIST: [f32; 3] = [1.7, 1.9, 2.1];

pub struct Waterfall {
    ledge: MeshId,
    sheet: MeshId,
    foam: MeshId,
}

impl Waterfall {
    pub fn new(renderer: &mut Renderer) -> Result<Self, RenderError> {
        let [ledge, sheet, foam] = [ledge, sheet, foam].map(|build| {
            let mut shape = Shape::default();
            build(&mut shape);
            renderer.add_mesh(&shape.mesh())
        });
        Ok(Self { ledge: ledge?, sheet: sheet?, foam: foam? })
    }

    /// Adds it at `edge`, a frame on the rim of the shell. `level` is the quality, from 0 to 1.
    pub fn place(&self, edge: Mat4, terrain: &Terrain, seconds: f32, level: f32, props: &mut Vec<Prop>) {
        let (spout, outward) = (edge.transform_point3(SPOUT), edge.x_axis.truncate().with_y(0.0).normalize());
        let below = spout + outward * 1.5;
        let drop = (spout.y - terrain.height(below.x, below.z)).max(1.0);
        let reach = OUTWARD_SPEED * (2.0 * drop / GRAVITY).sqrt();
        // From the space in which the water falls from the origin to (1, -1, 0).
        let fall = Mat4::from_cols(
            (outward * reach).extend(0.0),
            up(drop).extend(0.0),
            outward.cross(Vec3::Y).extend(0.0),
            spout.extend(1.0),
        );
        props.extend([Prop::new(self.ledge, edge), Prop::new(self.sheet, fall).tinted(WATER)]);
        for index in 0..(10.0 + 110.0 * level.powi(3)) as i32 {
            let mut dice = Dice::at(IVec2::new(index, 0), 11);
            let age = (seconds * dice.between(0.5, 0.62) + dice.between(0.0, 1.0)).fract();
            let (side, turn) = (dice.between(-1.0, 1.0), Quat::from_rotation_y(dice.between(0.0, TAU)));
            let (size, at, alpha) = if index % 3 == 0 {
                let spray = turn * vec3(0.3 + 2.0 * age * side.abs(), 1.6 * age * (1.7 - age), 0.0);
                let size = Vec3::splat((0.3 + 0.6 * age) * (6.0 * (1.0 - age)).min(1.0));
                (size, fall.transform_point3(vec3(1.0, -1.0, 0.0)) + spray, 0.6 * (1.0 - age))
            } else {
                let streak = vec3(0.07, 0.2 + 1.1 * age, 0.07) * dice.between(0.6, 1.3) * (8.0 * age).min(1.0);
                (streak, fall.transform_point3(vec3(age + 0.03, -age * age, side * half_width(age))), 0.8)
            };
            let transform = Mat4::from_scale_rotation_translation(size, turn, at);
            props.push(Prop::new(self.foam, transform).tinted([MIST[0], MIST[1], MIST[2], alpha]));
        }
    }
}

/// Of the falling water, in metres, at a share of its time in the air.
fn half_width(share: f32) -> f32 {
    0.55 + 0.4 * share
}

fn ledge(shape: &mut Shape) {
    let (bottom, top) = (vec3(0.2, -2.2, 0.0), vec3(0.7, 0.1, 0.0));
    shape.lathe(bottom, top.with_x(bottom.x), 7, &[(0.0, 0.0), (0.55, 1.7), (1.0, 2.1)], 0x77757a);
    shape.lathe(bottom.with_y(0.0), bottom.with_y(0.1), 7, &[(1.0, 2.1), (1.0, 0.0)], 0x58b4d6);
    shape.warp(|at| at + Vec3::X * (top.x - bottom.x) * (at.y - bottom.y) / (top.y - bottom.y));
    for stone in 1..8_u8 {
        let (sine, cosine) = (TAU * (f32::from(stone) + 0.5) / 9.0).sin_cos();
        let (at, size) = (top + vec3(cosine, 0.0, sine) * 1.95, 0.7 - 0.2 * cosine + 0.12 * f32::from(stone % 2));
        shape.spindle(
            [at - up(size), at + up(size)],
            5,
            0.6,
            1.15 * size,
            [0x8d8a88, 0x6f7f66][usize::from(stone % 2)],
        );
    }
}

fn sheet(shape: &mut Shape) {
    let edge = |step: u8, side: f32| {
        let share = f32::from(step) / 5.0;
        vec3(share - 0.1 * side.abs(), -share * share, side * half_width(share))
    };
    for (step, [from, to]) in (0..5).flat_map(|step| [(step, [-1.0, 0.0]), (step, [0.0, 1.0])]) {
        shape.sheet(&[edge(step, from), edge(step, to), edge(step + 1, to), edge(step + 1, from)], 0xffffff);
    }
}

fn foam(shape: &mut Shape) {
    shape.lathe(up(-1.0), up(1.0), 5, &[(0.0, 0.0), (0.25, 0.9), (0.7, 0.9), (1.0, 0.0)], 0xffffff);
}
