//! The sky: a dome, a sun, clouds and far ridges, as one mesh painted back to front.

use std::f32::consts::{FRAC_PI_2, TAU};

use bytemuck::{Pod, Zeroable};
use glam::{Quat, Vec3};

use super::stats::Work;
use crate::buffer::Buffer;
use crate::model::scatter;
use crate::pass::PassSetup;
use crate::pipeline::{Finish, Layer, Program, per_vertex};

// The parts, as sky.wgsl numbers them.
const DOME: u32 = 0;
const SUN: u32 = 1;
const CLOUD: u32 = 2;
const RIDGE: u32 = 3;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Vertex {
    position: Vec3,
    normal: Vec3,
    presence: f32,
    part: u32,
}

const PROGRAM: Program = Program {
    source: hemiola_shaders::SKY,
    entry: "sky",
    buffers: &[per_vertex::<Vertex>(
        &wgpu::vertex_attr_array![0 => Float32x3, 1 => Float32x3, 2 => Float32, 3 => Uint32],
    )],
    storage: 0,
    layer: Layer::Sky,
};

const PAINTED: Program = Program { layer: Layer::PaintedSky, ..PROGRAM };
const FINISH: Finish = Finish { both_faces: true, cut_out: false, cross_fade: false };

pub(super) fn programs(painted: bool) -> impl Iterator<Item = (Program, Finish)> {
    [(PROGRAM, FINISH)].into_iter().chain(painted.then_some((PAINTED, FINISH)))
}

fn direction(bearing: f32, elevation: f32) -> Vec3 {
    Vec3::new(bearing.sin() * elevation.cos(), elevation.sin(), bearing.cos() * elevation.cos())
}

#[derive(Default)]
struct Painter(Vec<Vertex>);

impl Painter {
    fn triangle(&mut self, part: u32, normal: Vec3, corners: [(Vec3, f32); 3]) {
        self.0.extend(corners.map(|(position, presence)| Vertex { position, normal, presence, part }));
    }

    fn dome(&mut self) {
        const SEGMENTS: u8 = 16;
        // Lower down is the target's clear colour, which the land mostly hides.
        for band in [-0.08, 0.02, 0.1, 0.22, 0.4, 0.65, 1.0, FRAC_PI_2].windows(2) {
            for segment in 0..SEGMENTS {
                let at = |step, edge: usize| {
                    (direction(f32::from((segment + step) % SEGMENTS) * TAU / f32::from(SEGMENTS), band[edge]), 0.0)
                };
                self.triangle(DOME, Vec3::ZERO, [at(0, 0), at(1, 0), at(1, 1)]);
                self.triangle(DOME, Vec3::ZERO, [at(0, 0), at(1, 1), at(0, 1)]);
            }
        }
    }

    /// Around +Z; the shader turns it to the sun.
    fn sun(&mut self) {
        for segment in 0..12u8 {
            let rim = |step, radius: f32| {
                let (sin, cos) = (f32::from(segment + step) * TAU / 12.0).sin_cos();
                Vec3::new(cos * radius, sin * radius, 1.0)
            };
            self.triangle(SUN, Vec3::ZERO, [(Vec3::Z, 0.6), (rim(0, 0.16), 0.0), (rim(1, 0.16), 0.0)]);
            self.triangle(SUN, Vec3::ZERO, [(Vec3::Z, 1.0), (rim(0, 0.04), 1.0), (rim(1, 0.04), 1.0)]);
        }
    }

    /// A row of flat-bottomed puffs, each a fan of facets.
    fn cloud(&mut self, seed: u32, bearing: f32) {
        let elevation = 0.13 + 0.4 * scatter(seed).powi(2);
        let size = (0.025 + 0.03 * scatter(seed + 1)) * (0.7 + 2.0 * elevation);
        let turn = Quat::from_rotation_y(bearing) * Quat::from_rotation_x(-elevation);
        let presence = (0.45 + 2.0 * elevation).min(0.95);
        for (puff, (offset, scale)) in (2..).zip([(-1.2, 0.7), (1.25, 0.6), (0.0, 1.0)]) {
            let scale = scale * (0.8 + 0.4 * scatter(seed + puff));
            let place =
                |x: f32, y: f32| (turn * Vec3::new((offset + x * scale) * size, y * scale * size, 1.0), presence);
            let rim = [(1.4, 0.0), (0.95, 0.5), (0.25, 0.85), (-0.7, 0.65), (-1.4, 0.0), (1.4, 0.0)];
            for edge in rim.windows(2) {
                let ((x0, y0), (x1, y1)) = (edge[0], edge[1]);
                let normal = turn * Vec3::new((x0 + x1) * 0.3, (y0 + y1) * 1.3 - 0.7, -0.4).normalize();
                self.triangle(CLOUD, normal, [place(0.1, 0.2), place(x0, y0), place(x1, y1)]);
            }
        }
    }

    /// Peaks of two facets each, which rise out of the haze.
    fn ridge(&mut self, seed: u32, peaks: u32, height: f32, presence: f32) {
        let step = TAU / peaks as f32;
        for peak in 0..peaks {
            let random = |index| scatter(seed + peak * 4 + index);
            let bearing = (peak as f32 + random(0) * 0.7) * step;
            let tall = height * (0.45 + 0.55 * random(1));
            let top = (direction(bearing, tall), presence * tall / height);
            let foot = |offset: f32| (direction(bearing + offset * tall, 0.0), 0.0);
            let spur = foot(random(2) * 1.6 - 0.8);
            for side in [-1.0, 1.0] {
                let normal = Quat::from_rotation_y(bearing) * Vec3::new(side * 0.7, 0.5, -0.5);
                self.triangle(RIDGE, normal, [top, spur, foot(side * (1.8 + random(3)))]);
            }
        }
    }
}

pub(super) struct Sky {
    pub vertices: Buffer,
    /// Where the vertices of the dome end, where those of the ridges start, and where they end.
    marks: [u32; 3],
}

impl Sky {
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        let mut painter = Painter::default();
        painter.dome();
        let dome = painter.0.len();
        painter.sun();
        for cloud in 0..18 {
            painter.cloud(cloud * 8, (cloud as f32 + scatter(cloud + 500)) * TAU / 18.0);
        }
        let ridges = painter.0.len();
        painter.ridge(1000, 26, 0.15, 0.6);
        let mut vertices = Buffer::new(device, "sky", wgpu::BufferUsages::VERTEX);
        vertices.fill(device, queue, &painter.0);
        Self { vertices, marks: [dome, ridges, painter.0.len()].map(|mark| mark as u32) }
    }

    /// A `painted` sky has its sun and clouds computed for each pixel.
    pub fn draw(&self, pass: &mut wgpu::RenderPass<'_>, setup: &PassSetup, painted: bool) -> Work {
        let [dome, ridges, end] = self.marks;
        pass.set_vertex_buffer(0, self.vertices.raw.slice(..));
        let mut work = Work::default();
        if painted {
            setup.bind(pass, &PAINTED, FINISH);
            work = Work::draw(pass, 0..dome);
        }
        setup.bind(pass, &PROGRAM, FINISH);
        work + Work::draw(pass, if painted { ridges } else { 0 }..end)
    }
}
