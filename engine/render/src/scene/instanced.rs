//! Models drawn many times, from lists that the CPU refills each frame.

use bytemuck::Pod;

use super::stats::Work;
use crate::RenderError;
use crate::buffer::{Buffer, Usage};
use crate::model::levels::Level;
use crate::model::{Corner, Geometry, Model, Section, Vertex};
use crate::pass::PassSetup;
use crate::pipeline::{Finish, Program};
use crate::view::CASCADES;

#[derive(Clone, Copy)]
pub(super) enum List {
    Opaque,
    Translucent,
    /// Of the cascade with this index.
    Shadow(usize),
}

impl List {
    const COUNT: usize = 2 + CASCADES;

    fn index(self) -> usize {
        match self {
            Self::Opaque => 0,
            Self::Translucent => 1,
            Self::Shadow(cascade) => 2 + cascade,
        }
    }
}

/// A model's levels of detail, fullest first: the index of each, and the pixels below which it is used.
pub(super) struct Levels(Vec<(usize, f32)>);

impl Levels {
    /// For a model whose longest side spans so many pixels.
    pub fn at(&self, pixels: f32) -> usize {
        self.0.iter().rfind(|&&(_, size)| pixels < size).unwrap_or(&self.0[0]).0
    }
}

struct Batch<I> {
    instances: Vec<I>,
    first: u32,
    mirrored: bool,
}

pub(super) struct Instanced<V, I> {
    geometry: Geometry<V>,
    /// Each model's sections, and its batch in each `List`.
    models: Vec<(Vec<Section>, [Batch<I>; List::COUNT])>,
    packed: Vec<I>,
    buffer: Buffer,
}

impl<V: Pod, I: Pod> Instanced<V, I> {
    pub fn new(device: &wgpu::Device) -> Self {
        let buffer = Buffer::new(device, "instances", wgpu::BufferUsages::VERTEX);
        Self { geometry: Geometry::new(device), models: Vec::new(), packed: Vec::new(), buffer }
    }

    pub fn add(&mut self, model: &Model, extend: impl Fn(&Corner, Vertex) -> V) -> usize {
        let sections = self.geometry.add(model, |_, corner, vertex| extend(corner, vertex));
        self.models
            .push((sections, [(); List::COUNT].map(|()| Batch { instances: Vec::new(), first: 0, mirrored: false })));
        self.models.len() - 1
    }

    pub fn add_levels(&mut self, levels: &[Level], extend: impl Fn(&Corner, Vertex) -> V) -> Levels {
        Levels(levels.iter().map(|level| (self.add(&level.model, &extend), level.size)).collect())
    }

    /// All that `draw` may need with `program`.
    pub fn programs(&self, program: Program) -> impl Iterator<Item = (Program, Finish)> {
        self.models.iter().flat_map(move |(sections, batches)| {
            let mirrors = [false, batches.iter().any(|batch| batch.mirrored)].map(mirrored);
            sections.iter().flat_map(move |section| mirrors.map(|finish| (program, section.finish(finish))))
        })
    }

    pub fn clear(&mut self) {
        for batch in self.models.iter_mut().flat_map(|model| &mut model.1) {
            batch.instances.clear();
            batch.mirrored = false;
        }
    }

    pub fn push(&mut self, list: List, model: usize, instance: I, mirrored: bool) {
        let batch = &mut self.models[model].1[list.index()];
        batch.instances.push(instance);
        batch.mirrored |= mirrored;
    }

    pub fn count(&self, list: List) -> u32 {
        self.models.iter().map(|model| model.1[list.index()].instances.len() as u32).sum()
    }

    pub fn upload(&mut self, device: &wgpu::Device, queue: &wgpu::Queue, usage: &mut Usage) -> Result<(), RenderError> {
        self.packed.clear();
        for batch in self.models.iter_mut().flat_map(|model| &mut model.1) {
            batch.first = self.packed.len() as u32;
            self.packed.extend_from_slice(&batch.instances);
        }
        RenderError::check("instances", self.packed.len(), device.limits().max_buffer_size / size_of::<I>() as u64)?;
        self.geometry.upload(device, queue)?;
        self.buffer.fill(device, queue, &self.packed);
        self.geometry.account(usage);
        self.buffer.account(usage);
        Ok(())
    }

    pub fn draw(&self, pass: &mut wgpu::RenderPass<'_>, setup: &PassSetup, program: &Program, list: List) -> Work {
        self.geometry.bind_buffers(pass, setup);
        pass.set_vertex_buffer(1, self.buffer.raw.slice(..));
        let mut work = Work::default();
        for (sections, batches) in &self.models {
            let batch = &batches[list.index()];
            let count = batch.instances.len() as u32;
            for section in sections.iter().filter(|_| count > 0) {
                self.geometry.bind_section(pass, setup, program, section, mirrored(batch.mirrored));
                pass.draw_indexed(section.indices.clone(), 0, batch.first..batch.first + count);
                work = work + Work { calls: 1, triangles: section.triangles() * u64::from(count) };
            }
        }
        work
    }
}

/// A mirror reverses the winding of triangles, so with one about, neither face is culled.
fn mirrored(is_mirrored: bool) -> Finish {
    Finish { both_faces: is_mirrored, ..Finish::default() }
}
