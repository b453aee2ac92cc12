//! Models drawn many times, from lists that the CPU refills each frame.

use bytemuck::Pod;

use crate::RenderError;
use crate::buffer::{Buffer, Usage};
use crate::model::{Corner, Geometry, Model, Section, Vertex};
use crate::pass::{Finish, PassSetup, Program};

#[derive(Clone, Copy)]
pub(super) enum List {
    Opaque,
    Shadow,
    Translucent,
}

struct Batch<I> {
    instances: Vec<I>,
    first: u32,
    mirrored: bool,
}

pub(super) struct Instanced<V, I> {
    geometry: Geometry<V>,
    /// Each model's sections, and its batch in each `List`.
    models: Vec<(Vec<Section>, [Batch<I>; 3])>,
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
        self.models.push((sections, [(); 3].map(|()| Batch { instances: Vec::new(), first: 0, mirrored: false })));
        self.models.len() - 1
    }

    /// Adds a model and a simpler one for each triangle count in `targets`. A level that would save little repeats
    /// the one before.
    pub fn add_levels<const N: usize>(
        &mut self,
        mut model: Model,
        targets: [usize; N],
        extend: impl Fn(&Corner, Vertex) -> V,
    ) -> (usize, [usize; N]) {
        let full = self.add(&model, &extend);
        let simpler = targets.map(|target| {
            if let Some(simpler) = model.simplified(target) {
                model = simpler;
                self.add(&model, &extend);
            }
            self.models.len() - 1
        });
        (full, simpler)
    }

    pub fn clear(&mut self) {
        for batch in self.models.iter_mut().flat_map(|model| &mut model.1) {
            batch.instances.clear();
            batch.mirrored = false;
        }
    }

    pub fn push(&mut self, list: List, model: usize, instance: I, mirrored: bool) {
        let batch = &mut self.models[model].1[list as usize];
        batch.instances.push(instance);
        batch.mirrored |= mirrored;
    }

    pub fn count(&self, list: List) -> u32 {
        self.models.iter().map(|model| model.1[list as usize].instances.len() as u32).sum()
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

    /// Returns the number of draw calls.
    pub fn draw(&self, pass: &mut wgpu::RenderPass<'_>, setup: &PassSetup, program: &Program, list: List) -> u32 {
        self.geometry.bind_buffers(pass);
        pass.set_vertex_buffer(1, self.buffer.raw.slice(..));
        let mut calls = 0;
        for (sections, batches) in &self.models {
            let Batch { instances, first, mirrored } = &batches[list as usize];
            for section in sections.iter().filter(|_| !instances.is_empty()) {
                // A mirror reverses the winding of triangles, so with one about, neither face is culled.
                let finish = Finish { both_faces: *mirrored, ..Finish::default() };
                self.geometry.bind_section(pass, setup, program, section, finish);
                pass.draw_indexed(section.indices.clone(), 0, *first..first + instances.len() as u32);
                calls += 1;
            }
        }
        calls
    }
}
