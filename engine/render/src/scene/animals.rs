//! Crowds of small animals. Only those in view are uploaded; the shader moves them on and animates them.

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3, Vec3Swizzles};
use hemiola_foliage::Mesh;
use wgpu::vertex_attr_array;

use super::crowd::{Crowd, Member};
use super::instanced::{Instanced, Levels, List};
use super::stats::Work;
use super::{Motion, Shadows, Sight};
use crate::RenderError;
use crate::bounds::Sphere;
use crate::model::{Model, Vertex, levels, scatter};
use crate::pass::PassSetup;
use crate::pipeline::{Finish, Layer, Program, per_instance, per_vertex};

/// At a detail of 1, an animal vanishes at this many times its radius.
const RANGE: f32 = 480.0;
/// How far from its cell an animal is still found, in metres: it moves on between ticks.
const DRIFT: f32 = 6.0;

/// A type of animal that [`Renderer::add_crowd`](crate::Renderer::add_crowd) has taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CrowdId(usize);

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct AnimalVertex {
    vertex: Vertex,
    swing: Vec3,
    delay: f32,
    rhythm: Vec3,
}

const PROGRAM: Program = Program {
    source: hemiola_shaders::ANIMALS,
    entry: "animal",
    buffers: &[
        per_vertex::<AnimalVertex>(&vertex_attr_array![
            0 => Float32x3, 1 => Snorm8x4, 2 => Unorm8x4, 3 => Float32x2, 4 => Float32x4, 5 => Float32x3
        ]),
        per_instance::<Member>(&vertex_attr_array![8 => Float32x4, 9 => Float32x3, 10 => Snorm8x4]),
    ],
    storage: 0,
    layer: Layer::Solid,
};

struct Kind {
    crowd: Crowd,
    levels: Levels,
    /// The longest side of its box.
    length: f32,
    sphere: Sphere,
}

pub(super) struct Animals {
    pub instanced: Instanced<AnimalVertex, Member>,
    kinds: Vec<Kind>,
    /// Those drawn in the last frame, for picking.
    shown: Vec<(CrowdId, u32, Sphere)>,
}

impl Animals {
    pub fn new(device: &wgpu::Device) -> Self {
        Self { instanced: Instanced::new(device), kinds: Vec::new(), shown: Vec::new() }
    }

    pub fn add(&mut self, mesh: &Mesh, motion: Motion) -> Result<CrowdId, RenderError> {
        let model = Model::checked(mesh)?;
        let ((low, high), sphere) = (model.span(), model.sphere());
        let length = model.size();
        let levels = self.instanced.add_levels(&levels::of_animal(model), |_, vertex| {
            let (swing, delay, rhythm) = motion.at(vertex.position, low, high);
            AnimalVertex { vertex, swing, delay, rhythm }
        });
        self.kinds.push(Kind { crowd: Crowd::new(), levels, length, sphere });
        Ok(CrowdId(self.kinds.len() - 1))
    }

    #[inline]
    pub fn crowd(&mut self, id: CrowdId) -> &mut Crowd {
        &mut self.kinds[id.0].crowd
    }

    pub fn clear(&mut self) {
        self.kinds.iter_mut().for_each(|kind| kind.crowd = Crowd::new());
        self.shown.clear();
    }

    pub fn gather(&mut self, sight: &Sight, time: f32) {
        self.instanced.clear();
        self.shown.clear();
        for (id, Kind { crowd, levels, length, sphere }) in self.kinds.iter().enumerate() {
            let range = (sphere.radius * RANGE * sight.detail).min(sight.distance);
            let in_view = |low: Vec2, high: Vec2| {
                let (low, high, y) = (low - DRIFT, high + DRIFT, sight.eye.y);
                sight.frustum.touches_box(Vec3::new(low.x, y - range, low.y), Vec3::new(high.x, y + range, high.y))
            };
            crowd.visit(sight.eye.xz(), range + DRIFT, in_view, |slot, member| {
                let centre = member.position_at(time) + Vec3::Y * sphere.centre.y;
                let distance = centre.distance(sight.eye);
                if distance >= range {
                    return;
                }
                // Each has its own range, so that a crowd thins out and has no edge.
                let chance = scatter(slot);
                let bounds = Sphere { centre, radius: 2.0 * sphere.radius };
                if distance < range * (0.6 + 0.4 * chance) && sight.frustum.touches(bounds) {
                    let seen = sight.pixels_per_metre(Sphere::point(centre));
                    let instance = Member { cell: (chance * 16_777_216.0) as u32 as u16, ..*member };
                    self.instanced.push(List::Opaque, levels.at(length * seen), instance, false);
                    if sight.shadows == Shadows::All && sight.sees_shadow(bounds) {
                        for (list, mapped) in sight.shadow_maps(bounds) {
                            self.instanced.push(list, levels.at(length * seen.min(mapped)), instance, false);
                        }
                    }
                    self.shown.push((CrowdId(id), slot, Sphere { centre, radius: sphere.radius }));
                }
            });
        }
    }

    pub fn pick(&self, origin: Vec3, direction: Vec3) -> Option<(CrowdId, u32)> {
        let direction = direction.try_normalize()?;
        let misses = self.shown.iter().filter_map(|&(crowd, slot, Sphere { centre, radius })| {
            let along = (centre - origin).dot(direction);
            // Far animals are a few pixels wide, so a near miss counts.
            let miss = centre.distance(origin + direction * along) / (radius + 0.02 * along);
            (along > 0.0 && miss < 1.0).then_some((miss, crowd, slot))
        });
        misses.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, crowd, slot)| (crowd, slot))
    }

    pub fn programs(&self) -> impl Iterator<Item = (Program, Finish)> {
        self.instanced.programs(PROGRAM)
    }

    pub fn draw(&self, pass: &mut wgpu::RenderPass<'_>, setup: &PassSetup, list: List) -> Work {
        self.instanced.draw(pass, setup, &PROGRAM, list)
    }
}
