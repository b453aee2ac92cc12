//! Boulders, pines, bushes, grass and flowers around the camera. They are only for show: the rules know nothing of them.
//!
//! Each is a function of its grid cell, so nothing is stored for the rest of the world.

use std::f32::consts::{PI, TAU};

use glam::{IVec2, Mat4, Quat, Vec2, Vec3, Vec3Swizzles, ivec2, vec2, vec3};
use groveback_sim::Terrain;
use hemiola_render::{MeshId, Prop, RenderError, Renderer};

use super::{
    land,
    shape::{Shape, rgb},
};

/// How far the camera moves before the scenery is laid out again, in metres.
const SLACK: f32 = 4.0;

/// Repeatable random numbers for one grid cell.
pub(super) struct Dice(u64);

impl Dice {
    pub fn at(cell: IVec2, salt: u64) -> Self {
        Self((u64::from(cell.x as u32) << 32 | u64::from(cell.y as u32)) ^ salt.wrapping_mul(0x9e37_79b9_7f4a_7c15))
    }

    pub fn between(&mut self, low: f32, high: f32) -> f32 {
        for _ in 0..2 {
            self.0 = (self.0 ^ self.0 >> 31).wrapping_mul(0xd6e8_feb8_6659_fd93).wrapping_add(1);
        }
        low + (high - low) * (self.0 >> 40) as f32 / (1 << 24) as f32
    }
}

/// One kind of scenery.
struct Layer {
    mesh: MeshId,
    /// Side of the cells, each of which holds at most one, in metres.
    cell: f32,
    /// How far from the camera it is shown, at the lowest and the highest quality.
    range: [f32; 2],
    size: [f32; 2],
    /// The chance that one stands at a place.
    chance: fn(&Terrain, Vec2) -> f32,
    tint: fn(&Terrain, Vec2) -> Vec3,
}

struct Piece {
    prop: Prop,
    layer: usize,
}

pub struct Scenery {
    layers: [Layer; 5],
    pieces: Vec<Piece>,
    /// The camera position and the quality level that `pieces` were laid out for.
    laid_for: Option<(Vec2, f32)>,
}

impl Scenery {
    pub fn new(renderer: &mut Renderer) -> Result<Self, RenderError> {
        let [boulder, pine, bush, tuft, flower] = [boulder, pine, bush, tuft, flower].map(|build| {
            let mut shape = Shape::default();
            build(&mut shape);
            renderer.add_mesh(&shape.mesh())
        });
        let layers = [
            Layer {
                mesh: boulder?,
                cell: 17.0,
                range: [60.0, 220.0],
                size: [0.4, 1.5],
                chance: |terrain, at| 0.95 - terrain.lushness(at.x, at.y),
                tint: |_, _| Vec3::ONE,
            },
            Layer {
                mesh: pine?,
                cell: 7.0,
                range: [80.0, 380.0],
                size: [0.7, 1.4],
                chance: |terrain, at| {
                    let foothills = at.abs().max_element() > terrain.half_size() - 46.0;
                    if foothills && terrain.height(at.x, at.y) < 21.0 { 0.7 } else { 0.0 }
                },
                tint: |_, at| Vec3::splat(1.0 + 0.25 * (at.x + at.y).sin()),
            },
            Layer {
                mesh: bush?,
                cell: 4.0,
                range: [24.0, 190.0],
                size: [0.5, 1.25],
                chance: |terrain, at| {
                    let thicket = (at.x * 0.083 + (at.y * 0.05).sin()).sin() * (at.y * 0.097 + 1.0).sin();
                    terrain.lushness(at.x, at.y) * (4.0 * thicket - 2.7).max(0.025)
                },
                tint: |_, at| rgb(0x4a9140).lerp(rgb(0x93b545), Dice::at(at.as_ivec2(), 7).between(0.0, 1.0)),
            },
            Layer {
                mesh: tuft?,
                cell: 1.5,
                range: [9.0, 70.0],
                size: [0.7, 1.6],
                chance: |terrain, at| terrain.lushness(at.x, at.y),
                tint: |terrain, at| land::color(terrain, at) * 1.6,
            },
            Layer {
                mesh: flower?,
                cell: 1.0,
                range: [9.0, 90.0],
                size: [0.9, 1.7],
                chance: |terrain, at| {
                    terrain.lushness(at.x, at.y) * (2.2 * (at.x * 0.21).sin() * (at.y * 0.17).sin() - 0.9)
                },
                tint: |_, at| {
                    let drift = Dice::at((at * vec2(0.21, 0.17) / PI).floor().as_ivec2(), 9).between(0.0, 4.0);
                    rgb([0xffffff, 0xffd83d, 0xf2738f, 0xa98cf5][drift as usize % 4])
                },
            },
        ];
        Ok(Self { layers, pieces: Vec::new(), laid_for: None })
    }

    /// Has it laid out again, for new ground.
    pub fn forget(&mut self) {
        self.laid_for = None;
    }

    /// Adds the scenery around `eye`. `level` is the quality, from 0 to 1.
    pub fn place(&mut self, terrain: &Terrain, eye: Vec3, level: f32, props: &mut Vec<Prop>) {
        let ranges =
            self.layers.each_ref().map(|layer| layer.range[0] + (layer.range[1] - layer.range[0]) * level.powi(3));
        if self.laid_for.is_none_or(|(centre, laid)| centre.distance(eye.xz()) > SLACK || laid != level) {
            self.laid_for = Some((eye.xz(), level));
            self.pieces.clear();
            for (index, layer) in self.layers.iter().enumerate() {
                let scattered = layer.scatter(terrain, index as u64 + 1, eye.xz(), ranges[index] + SLACK);
                self.pieces.extend(scattered.map(|prop| Piece { prop, layer: index }));
            }
        }
        for piece in &self.pieces {
            // Pieces shrink away over the last fifth of their range, so none pops in.
            let distance = piece.prop.transform.w_axis.truncate().distance(eye);
            let size = (5.0 * (1.0 - distance / ranges[piece.layer])).min(1.0);
            if size > 0.05 {
                let mut prop = piece.prop;
                prop.transform *= Mat4::from_scale(Vec3::splat(size));
                props.push(prop);
            }
        }
    }
}

impl Layer {
    fn scatter(&self, terrain: &Terrain, salt: u64, centre: Vec2, range: f32) -> impl Iterator<Item = Prop> {
        let edge = Vec2::splat(terrain.half_size() - self.cell);
        let [low, high] =
            [-range, range].map(|side| ((centre + side).clamp(-edge, edge) / self.cell).floor().as_ivec2());
        let cells = (low.y..=high.y).flat_map(move |z| (low.x..=high.x).map(move |x| ivec2(x, z)));
        cells.filter_map(move |cell| {
            let mut dice = Dice::at(cell, salt);
            let at = (cell.as_vec2() + vec2(dice.between(0.0, 1.0), dice.between(0.0, 1.0))) * self.cell;
            (at.distance(centre) < range && dice.between(0.0, 1.0) < (self.chance)(terrain, at)).then(|| {
                let transform = Mat4::from_scale_rotation_translation(
                    Vec3::splat(dice.between(self.size[0], self.size[1])),
                    Quat::from_rotation_y(dice.between(0.0, TAU)),
                    vec3(at.x, terrain.height(at.x, at.y), at.y),
                );
                Prop::new(self.mesh, transform).tinted((self.tint)(terrain, at).extend(1.0).to_array())
            })
        })
    }
}

fn boulder(shape: &mut Shape) {
    shape
        .lathe(Vec3::Y * -0.4, Vec3::Y * 0.9, 5, &[(0.0, 1.05), (0.7, 0.75), (1.0, 0.0)], 0xa09e9f)
        .warp(|at| vec3(at.x * 1.3 + 0.25 * at.y, at.y + 0.14 * (5.0 * at.x + 3.0 * at.z).sin(), at.z));
}

fn pine(shape: &mut Shape) {
    shape
        .spike(Vec3::Y * -1.0, Vec3::Y * 4.0, 3, 0.45, 0x5d4030)
        .spike(Vec3::Y * 1.0, Vec3::Y * 6.0, 5, 2.2, 0x2f6b48)
        .spike(Vec3::Y * 3.8, Vec3::Y * 8.2, 5, 1.55, 0x3a7d50);
}

fn bush(shape: &mut Shape) {
    let dome = [(0.0, 0.7), (0.45, 1.0), (0.85, 0.62), (1.0, 0.0)];
    shape.lathe(Vec3::Y * -0.2, Vec3::Y * 1.15, 5, &dome, 0xffffff);
    shape.spindle([vec3(0.9, -0.3, 0.4), vec3(0.9, 0.8, 0.4)], 5, 0.55, 0.66, 0xe4ead8);
}

fn tuft(shape: &mut Shape) {
    for (turn, height) in [(0.0, 0.5), (2.2, 0.38), (4.1, 0.3)] {
        let out = Quat::from_rotation_y(turn) * Vec3::X;
        shape.spike(out * 0.05 - Vec3::Y * 0.04, out * 0.2 + Vec3::Y * height, 3, 0.055, 0xffffff);
    }
}

fn flower(shape: &mut Shape) {
    // The tint colours the stem too, which this green mostly hides.
    shape.spike(Vec3::ZERO, Vec3::Y * 0.34, 3, 0.015, 0x60d860);
    shape.spindle([Vec3::Y * 0.26, vec3(0.02, 0.37, 0.0)], 5, 0.8, 0.1, 0xffffff);
}
