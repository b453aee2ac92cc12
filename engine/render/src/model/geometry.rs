//! Many models in one vertex buffer and one index buffer.

use std::collections::HashMap;
use std::ops::Range;

use bytemuck::Pod;
use glam::{Vec2, Vec3};
use hemiola_foliage::Material;

use super::{Corner, Model, pack_color, pack_normal, texture};
use crate::RenderError;
use crate::buffer::{Buffer, Usage};
use crate::pass::PassSetup;
use crate::pipeline::{Finish, Program};

/// What every kind of vertex starts with: locations 0 to 3 of its shader.
#[repr(C)]
#[derive(Clone, Copy, Pod, bytemuck::Zeroable)]
pub(crate) struct Vertex {
    pub position: Vec3,
    pub normal: [i8; 4],
    pub color: [u8; 4],
    pub uv: Vec2,
}

/// The triangles of one model that one draw call covers.
#[derive(Clone, Debug)]
pub(crate) struct Section {
    pub indices: Range<u32>,
    pub both_faces: bool,
    pub texture: Option<usize>,
}

impl Section {
    pub fn triangles(&self) -> u64 {
        self.indices.len() as u64 / 3
    }

    /// What it asks of the pipeline, together with what its instances ask.
    pub fn finish(&self, instances: Finish) -> Finish {
        Finish { cut_out: self.texture.is_some(), both_faces: self.both_faces || instances.both_faces, ..instances }
    }
}

pub(crate) struct Geometry<V> {
    vertices: Vec<V>,
    indices: Vec<u32>,
    /// The same triangles for passes without colour, where facets share the corners that differ only in their looks.
    depth_indices: Vec<u32>,
    /// The textured materials, in the order that sections number them.
    materials: Vec<Material>,
    textures: Vec<(wgpu::BindGroup, u64)>,
    vertex_buffer: Buffer,
    index_buffer: Buffer,
    depth_index_buffer: Buffer,
    stale: bool,
}

impl<V: Pod> Geometry<V> {
    pub fn new(device: &wgpu::Device) -> Self {
        Self {
            vertices: Vec::new(),
            indices: Vec::new(),
            depth_indices: Vec::new(),
            materials: Vec::new(),
            textures: Vec::new(),
            vertex_buffer: Buffer::new(device, "vertices", wgpu::BufferUsages::VERTEX),
            index_buffer: Buffer::new(device, "indices", wgpu::BufferUsages::INDEX),
            depth_index_buffer: Buffer::new(device, "indices for depth", wgpu::BufferUsages::INDEX),
            stale: false,
        }
    }

    /// Adds a model as one section for each texture, and one for all that has none. `extend` is given each
    /// facet's index and corners.
    pub fn add(&mut self, model: &Model, extend: impl Fn(usize, &Corner, Vertex) -> V) -> Vec<Section> {
        self.stale = true;
        let textures: Vec<_> = model.materials.iter().map(|material| self.texture(material)).collect();
        let mut order: Vec<_> = model.facets.iter().enumerate().collect();
        order.sort_by_key(|(_, facet)| textures[facet.material]);

        let (mut known, mut known_shapes) = (HashMap::new(), HashMap::new());
        let sections = order.chunk_by(|a, b| textures[a.1.material] == textures[b.1.material]).map(|run| {
            let first = self.indices.len() as u32;
            for &(index, facet) in run {
                for corner in &facet.corners {
                    let normal = pack_normal(corner.normal, model.materials[facet.material].double_sided);
                    let color = pack_color(corner.color, 0.0);
                    let vertex = Vertex { position: corner.position, normal, color, uv: corner.uv };
                    let uv = if textures[facet.material].is_some() { corner.uv } else { Vec2::ZERO };
                    let shape = extend(index, corner, Vertex { normal: [0; 4], color: [0; 4], uv, ..vertex });
                    let vertex = extend(index, corner, vertex);
                    let number = *known.entry(bytemuck::bytes_of(&vertex).to_vec()).or_insert_with(|| {
                        self.vertices.push(vertex);
                        self.vertices.len() as u32 - 1
                    });
                    self.indices.push(number);
                    self.depth_indices.push(*known_shapes.entry(bytemuck::bytes_of(&shape).to_vec()).or_insert(number));
                }
            }
            Section {
                indices: first..self.indices.len() as u32,
                both_faces: run.iter().any(|(_, facet)| model.materials[facet.material].double_sided),
                texture: textures[run[0].1.material],
            }
        });
        sections.collect()
    }

    fn texture(&mut self, material: &Material) -> Option<usize> {
        material.texture.as_ref()?;
        let same = |known: &Material| {
            (known.alpha_cutoff, known.color[3]) == (material.alpha_cutoff, material.color[3])
                && known.sampler == material.sampler
                && known.texture == material.texture
        };
        Some(self.materials.iter().position(same).unwrap_or_else(|| {
            self.materials.push(material.clone());
            self.materials.len() - 1
        }))
    }

    /// Sends what was added since the last call.
    pub fn upload(&mut self, device: &wgpu::Device, queue: &wgpu::Queue) -> Result<(), RenderError> {
        if self.stale {
            let bytes = size_of_val(&*self.vertices).max(size_of_val(&*self.indices));
            RenderError::check("bytes of meshes", bytes, device.limits().max_buffer_size)?;
            self.vertex_buffer.fill(device, queue, &self.vertices);
            self.index_buffer.fill(device, queue, &self.indices);
            self.depth_index_buffer.fill(device, queue, &self.depth_indices);
            for material in &self.materials[self.textures.len()..] {
                self.textures.extend(material.texture.as_ref().map(|t| texture::upload(device, queue, material, t)));
            }
            self.stale = false;
        }
        Ok(())
    }

    pub fn bind_buffers(&self, pass: &mut wgpu::RenderPass<'_>, setup: &PassSetup) {
        let indices = if setup.has_color() { &self.index_buffer } else { &self.depth_index_buffer };
        pass.set_vertex_buffer(0, self.vertex_buffer.raw.slice(..));
        pass.set_index_buffer(indices.raw.slice(..), wgpu::IndexFormat::Uint32);
    }

    /// Sets the pipeline and the texture of a section, whose instances ask for `finish`.
    pub fn bind_section(
        &self,
        pass: &mut wgpu::RenderPass<'_>,
        setup: &PassSetup,
        program: &Program,
        section: &Section,
        finish: Finish,
    ) {
        setup.bind(pass, program, section.finish(finish));
        if let Some(texture) = section.texture {
            pass.set_bind_group(2, &self.textures[texture].0, &[]);
        }
    }

    pub fn account(&mut self, usage: &mut Usage) {
        self.vertex_buffer.account(usage);
        self.index_buffer.account(usage);
        self.depth_index_buffer.account(usage);
        usage.resident += self.textures.iter().map(|texture| texture.1).sum::<u64>();
    }
}
