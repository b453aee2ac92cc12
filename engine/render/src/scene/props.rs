//! Rigid meshes that the caller places afresh each frame.

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, Vec4};
use hemiola_foliage::Mesh;
use wgpu::vertex_attr_array;

use super::Sight;
use super::instanced::{Instanced, List};
use super::stats::Work;
use crate::RenderError;
use crate::bounds::{Sphere, rows};
use crate::model::{Model, Vertex};
use crate::pass::PassSetup;
use crate::pipeline::{Finish, Layer, Program, per_instance, per_vertex};

/// At a detail of 1, a prop vanishes at this many times its radius.
const RANGE: f32 = 500.0;

/// A mesh that [`Renderer::add_mesh`](crate::Renderer::add_mesh) has taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MeshId(usize);

/// One placement of a rigid mesh.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Prop {
    /// What to draw.
    pub mesh: MeshId,
    /// From the mesh's space to the world.
    pub transform: Mat4,
    /// Multiplies the mesh's colours. An alpha below 1 makes a translucent preview, which casts no shadow.
    pub tint: [f32; 4],
}

impl Prop {
    /// An opaque prop in the mesh's own colours.
    #[inline]
    pub fn new(mesh: MeshId, transform: Mat4) -> Self {
        Self { mesh, transform, tint: [1.0; 4] }
    }

    /// The same with another [`tint`](Self::tint).
    #[inline]
    #[must_use]
    pub fn tinted(self, tint: [f32; 4]) -> Self {
        Self { tint, ..self }
    }
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct Instance {
    rows: [Vec4; 3],
    tint: [f32; 4],
}

const PROGRAM: Program = Program {
    source: hemiola_shaders::PROPS,
    entry: "prop",
    buffers: &[
        per_vertex::<Vertex>(&vertex_attr_array![0 => Float32x3, 1 => Snorm8x4, 2 => Unorm8x4, 3 => Float32x2]),
        per_instance::<Instance>(&vertex_attr_array![8 => Float32x4, 9 => Float32x4, 10 => Float32x4, 11 => Float32x4]),
    ],
    storage: 0,
    layer: Layer::Solid,
};

pub(super) struct Props {
    pub instanced: Instanced<Vertex, Instance>,
    spheres: Vec<Sphere>,
}

impl Props {
    pub fn new(device: &wgpu::Device) -> Self {
        Self { instanced: Instanced::new(device), spheres: Vec::new() }
    }

    pub fn add(&mut self, mesh: &Mesh) -> Result<MeshId, RenderError> {
        let model = Model::checked(mesh)?;
        self.spheres.push(model.sphere());
        Ok(MeshId(self.instanced.add(&model, |_, vertex| vertex)))
    }

    pub fn gather(&mut self, props: &[Prop], sight: &Sight, casters: &mut Vec<Sphere>) {
        self.instanced.clear();
        for &Prop { mesh: MeshId(model), transform, tint } in props {
            let sphere = self.spheres[model].transformed(&transform);
            if sphere.centre.distance(sight.eye) > sphere.radius * RANGE * sight.detail {
                continue;
            }
            let (instance, mirrored) = (Instance { rows: rows(&transform), tint }, transform.determinant() < 0.0);
            let opaque = tint[3] >= 1.0;
            if sight.sees(sphere) {
                self.instanced.push(if opaque { List::Opaque } else { List::Translucent }, model, instance, mirrored);
            }
            if opaque && sight.sees_shadow(sphere) {
                for (list, _) in sight.shadow_maps(sphere) {
                    self.instanced.push(list, model, instance, mirrored);
                }
                casters.push(sphere);
            }
        }
    }

    pub fn programs(&self) -> impl Iterator<Item = (Program, Finish)> {
        self.instanced.programs(PROGRAM)
    }

    pub fn preview_programs(&self) -> impl Iterator<Item = (Program, Finish)> {
        self.instanced.programs(Program { layer: Layer::Translucent, ..PROGRAM })
    }

    pub fn draw(&self, pass: &mut wgpu::RenderPass<'_>, setup: &PassSetup, list: List) -> Work {
        let layer = if matches!(list, List::Translucent) { Layer::Translucent } else { Layer::Solid };
        self.instanced.draw(pass, setup, &Program { layer, ..PROGRAM }, list)
    }
}
