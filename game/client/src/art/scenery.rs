//! Boulders around the camera. They are only for show: the rules know nothing of them.
//!
//! Each is a function of its grid cell, so nothing is stored for the rest of the world.

use std::f32::consts::TAU;

use glam::{IVec2, Mat4, Quat, Vec2, Vec3, Vec3Swizzles, ivec2, vec2, vec3};
use groveback_sim::Terrain;
use hemiola_render::{MeshId, Prop, RenderError, Renderer};

use super::shape::Shape;

/// How far the camera moves before the scenery is laid out again, in metres.
const SLACK: f32 = 4.0;
/// The side of the cells, each of which holds at most one boulder.
const CELL: f32 = 17.0;
/// How far from the camera they are shown, at the lowest and the highest quality.
const RANGE: [f32; 2] = [60.0, 220.0];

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

pub struct Scenery {
    boulder: MeshId,
    places: Vec<Mat4>,
    /// The camera position and the quality level that `places` were laid out for.
    laid_for: Option<(Vec2, f32)>,
}

impl Scenery {
    pub fn new(renderer: &mut Renderer) -> Result<Self, RenderError> {
        let mut shape = Shape::default();
        shape
            .lathe(Vec3::Y * -0.4, Vec3::Y * 0.9, 5, &[(0.0, 1.05), (0.7, 0.75), (1.0, 0.0)], 0x8a888b)
            .warp(|at| vec3(at.x * 1.3 + 0.25 * at.y, at.y + 0.14 * (5.0 * at.x + 3.0 * at.z).sin(), at.z));
        Ok(Self { boulder: renderer.add_mesh(&shape.mesh())?, places: Vec::new(), laid_for: None })
    }

    /// Has it laid out again, for new ground.
    pub fn forget(&mut self) {
        self.laid_for = None;
    }

    /// Adds the scenery around `eye`. `level` is the quality, from 0 to 1.
    pub fn place(&mut self, terrain: &Terrain, eye: Vec3, level: f32, props: &mut Vec<Prop>) {
        let range = RANGE[0] + (RANGE[1] - RANGE[0]) * level.powi(3);
        if self.laid_for.is_none_or(|(centre, laid)| centre.distance(eye.xz()) > SLACK || laid != level) {
            self.laid_for = Some((eye.xz(), level));
            self.places.clear();
            self.places.extend(scatter(terrain, eye.xz(), range + SLACK));
        }
        for &place in &self.places {
            // They shrink away over the last fifth of their range, so none pops in.
            let size = (5.0 * (1.0 - place.w_axis.truncate().distance(eye) / range)).min(1.0);
            if size > 0.05 {
                props.push(Prop::new(self.boulder, place * Mat4::from_scale(Vec3::splat(size))));
            }
        }
    }
}

fn scatter(terrain: &Terrain, centre: Vec2, range: f32) -> impl Iterator<Item = Mat4> {
    let edge = Vec2::splat(terrain.half_size() - CELL);
    let [low, high] = [-range, range].map(|side| ((centre + side).clamp(-edge, edge) / CELL).floor().as_ivec2());
    let cells = (low.y..=high.y).flat_map(move |z| (low.x..=high.x).map(move |x| ivec2(x, z)));
    cells.filter_map(move |cell| {
        let mut dice = Dice::at(cell, 1);
        let at = (cell.as_vec2() + vec2(dice.between(0.0, 1.0), dice.between(0.0, 1.0))) * CELL;
        (at.distance(centre) < range && dice.between(0.0, 1.0) < 0.95 - terrain.lushness(at.x, at.y)).then(|| {
            Mat4::from_scale_rotation_translation(
                Vec3::splat(dice.between(0.6, 1.7)),
                Quat::from_rotation_y(dice.between(0.0, TAU)),
                vec3(at.x, terrain.height(at.x, at.y), at.y),
            )
        })
    })
}
