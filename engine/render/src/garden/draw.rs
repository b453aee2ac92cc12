//! The indirect draws of plants, impostors and debris.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use wgpu::util::DrawIndexedIndirectArgs;
use wgpu::vertex_attr_array;

use super::GardenRenderer;
use super::cull::INSTANCE;
use super::species::Species;
use crate::buffer::{Buffer, Usage};
use crate::model::{Geometry, Model, Section, Vertex};
use crate::pipeline::{Finish, Layer, Program, per_instance, per_vertex};
use crate::{PassSetup, RenderError};

/// `BATCHES_PER_LEVEL` in garden.wgsl.
pub(crate) const BATCHES_PER_LEVEL: u32 = 3;
/// A small plant's level of fewer triangles takes its shadows at its corners.
const FEW_TRIANGLES: usize = 10;

/// What a level's instances are doing, in the order of its batches.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum State {
    Whole,
    Fading,
    Falling,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct PlantVertex {
    vertex: Vertex,
    /// The centre of its piece of debris, or of its impostor.
    pivot: Vec3,
    batch: u32,
}

const VERTEX: [wgpu::VertexAttribute; 6] =
    vertex_attr_array![0 => Float32x3, 1 => Snorm8x4, 2 => Unorm8x4, 3 => Float32x2, 4 => Float32x3, 5 => Uint32];
const INSTANCES: Option<wgpu::VertexBufferLayout<'static>> = per_instance::<[u8; INSTANCE]>(
    &vertex_attr_array![8 => Float32x4, 9 => Float32x4, 10 => Float32x4, 11 => Uint32x4],
);

const PLANT: Program = Program {
    source: hemiola_shaders::PLANTS,
    entry: "plant",
    buffers: &[per_vertex::<PlantVertex>(VERTEX.split_at(4).0), INSTANCES],
    storage: 0,
    layer: Layer::Plant,
};
const PIVOTED: Program = Program { buffers: &[per_vertex::<PlantVertex>(VERTEX.split_at(5).0), INSTANCES], ..PLANT };
const FETCHED: Program = Program { buffers: &[per_vertex::<PlantVertex>(&VERTEX)], storage: 2, ..PLANT };

/// How the presets use a species.
#[derive(Clone, Copy, Default)]
pub(super) struct Use {
    pub first_batch: u32,
    pub is_mirrored: bool,
    /// Whether any of its plants is too large to be ground cover.
    pub is_large: bool,
}

impl Use {
    /// Only plants that can fill a good part of the screen are worth the draws.
    pub fn fades(&self, species: &Species) -> bool {
        self.is_large || species.meshes[0].facets.len() > 32
    }
}

/// One indirect draw: a section of one batch.
struct Draw {
    section: Section,
    state: State,
    layer: Layer,
    species: usize,
    level: u32,
    batch: u32,
    /// An index into [`Draws::impostors`].
    impostor: Option<usize>,
}

impl Draw {
    /// What the draws of one multi-draw have in common.
    fn bindings(&self) -> impl Ord + use<> {
        (self.state, self.layer, self.section.texture, self.section.both_faces, self.impostor)
    }
}

pub(super) struct Draws {
    geometry: Geometry<PlantVertex>,
    /// Their bindings and their bytes.
    impostors: Vec<(wgpu::BindGroup, u64)>,
    /// Sorted by their bindings, and then from near to far, so that the depth test spares the most pixels.
    draws: Vec<Draw>,
    /// The indirect draws with no instances, which each view starts from.
    pub arguments: Vec<DrawIndexedIndirectArgs>,
    /// The batch of each draw.
    pub batches: Buffer,
}

impl Draws {
    pub fn empty(device: &wgpu::Device) -> Self {
        Self {
            geometry: Geometry::new(device),
            impostors: Vec::new(),
            draws: Vec::new(),
            arguments: Vec::new(),
            batches: Buffer::new(device, "batch of each draw", wgpu::BufferUsages::STORAGE),
        }
    }

    pub fn new<'a>(
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        all: impl Iterator<Item = (&'a Species, Use)>,
    ) -> Result<Self, RenderError> {
        let mut draws = Self::empty(device);
        for (index, (species, used)) in all.enumerate() {
            draws.add(device, queue, index, species, used);
        }
        draws.draws.sort_by_key(|draw| (draw.bindings(), draw.level));
        draws.arguments.extend(draws.draws.iter().map(|draw| DrawIndexedIndirectArgs {
            index_count: draw.section.indices.len() as u32,
            first_index: draw.section.indices.start,
            ..Default::default()
        }));
        draws.batches.fill(device, queue, &draws.draws.iter().map(|draw| draw.batch).collect::<Vec<_>>());
        draws.geometry.upload(device, queue)?;
        Ok(draws)
    }

    fn add(&mut self, device: &wgpu::Device, queue: &wgpu::Queue, index: usize, species: &Species, used: Use) {
        let height = species.meshes[0].span().1.y.max(species.extent * 0.5);
        let standing = &[State::Whole, State::Fading][..1 + usize::from(used.fades(species))];
        let mut add = |level, model: &Model, layer, impostor: Option<usize>, states: &[State], pivots: &[Vec3]| {
            let batch = |state: State| used.first_batch + level * BATCHES_PER_LEVEL + state as u32;
            let sections = self.geometry.add(model, |facet, corner, mut vertex| {
                vertex.color[3] = ((corner.position.y / height).max(0.0).powi(2) * 255.0) as u8;
                PlantVertex { vertex, pivot: pivots.get(facet).copied().unwrap_or_default(), batch: batch(states[0]) }
            });
            for mut section in sections {
                for &state in states {
                    section.both_faces |= used.is_mirrored || impostor.is_some() || state == State::Falling;
                    let section = section.clone();
                    self.draws.push(Draw {
                        section,
                        state,
                        layer,
                        species: index,
                        level,
                        batch: batch(state),
                        impostor,
                    });
                }
            }
        };
        for (level, model) in (0..).zip(&species.meshes) {
            let is_small = !used.is_large && model.facets.len() < FEW_TRIANGLES;
            let layer = if is_small { Layer::SmallPlant } else { Layer::Plant };
            // Only debris has pivots, which would keep the facets of a standing plant from sharing their corners.
            add(level, model, layer, None, standing, &[]);
            add(level, model, layer, None, &[State::Falling], &model.pivots());
        }
        if let Some(impostor) = &species.impostor {
            let (level, number) = (species.meshes.len() as u32, Some(self.impostors.len()));
            add(level, &impostor.card(), Layer::Impostor, number, standing, &[impostor.centre; 2]);
            self.impostors.push(impostor.upload(device, queue));
        }
    }

    pub fn account(&mut self, usage: &mut Usage) {
        self.geometry.account(usage);
        self.batches.account(usage);
        usage.resident += self.impostors.iter().map(|impostor| impostor.1).sum::<u64>();
    }
}

impl GardenRenderer {
    /// Draws what the last [`prepare`](Self::prepare) found. Call it in as many passes as you like.
    ///
    /// It changes the pass's pipeline, bind groups 0 to 2, vertex buffers 0 and 1, and index buffer.
    pub fn draw(&self, pass: &mut wgpu::RenderPass<'_>, setup: &PassSetup) {
        self.draw_view(0, pass, setup);
    }

    /// Draws what the last [`prepare_views`](Self::prepare_views) found for the view at `index`, if there was one.
    pub fn draw_view(&self, index: usize, pass: &mut wgpu::RenderPass<'_>, setup: &PassSetup) {
        let Some(output) = self.culler.views[..self.prepared_views].get(index) else { return };
        let Draws { geometry, impostors, draws, .. } = &self.library.draws;
        geometry.bind_buffers(pass, setup);
        match &output.fetch_bindings {
            Some(bindings) => pass.set_bind_group(1, bindings, &[]),
            None => pass.set_vertex_buffer(1, self.culler.instances.raw.slice(..)),
        }
        let mut offset = 0;
        let is_live = |draw: &Draw| self.may_have_instances(draw, output.fades);
        for run in draws.chunk_by(|a, b| a.bindings() == b.bindings() && is_live(a) == is_live(b)) {
            let (program, finish) = self.program(&run[0]);
            if is_live(&run[0]) {
                geometry.bind_section(pass, setup, &program, &run[0].section, finish);
                if let Some(impostor) = run[0].impostor {
                    pass.set_bind_group(2, &impostors[impostor].0, &[]);
                }
                pass.multi_draw_indexed_indirect(&output.draw_arguments.raw, offset, run.len() as u32);
            } else if run[0].state == State::Falling {
                // Compiling must not wait for the first harvest.
                setup.pipelines.get(&program, finish, setup.style);
            }
            offset += (run.len() * size_of::<DrawIndexedIndirectArgs>()) as u64;
        }
    }

    fn program(&self, draw: &Draw) -> (Program, Finish) {
        let is_fetched = !self.device.features().contains(wgpu::Features::INDIRECT_FIRST_INSTANCE);
        let (direct, entry, fetched) = match (draw.state, draw.layer) {
            (State::Falling, _) => (PIVOTED, "debris", "debris_fetched"),
            (_, Layer::Impostor) => (PIVOTED, "impostor", "impostor_fetched"),
            _ => (PLANT, "plant", "plant_fetched"),
        };
        let (program, entry) = if is_fetched { (FETCHED, fetched) } else { (direct, entry) };
        let finish =
            Finish { both_faces: self.hosts.mirrored, cross_fade: draw.state == State::Fading, cut_out: false };
        (Program { entry, layer: draw.layer, ..program }, draw.section.finish(finish))
    }

    /// All that a view may draw with, in which plants fade or do not.
    pub(crate) fn programs(&self, fades: bool) -> impl Iterator<Item = (Program, Finish)> {
        let draws = self.library.draws.draws.iter().filter(move |draw| fades || draw.state != State::Fading);
        draws.map(|draw| self.program(draw))
    }

    fn may_have_instances(&self, draw: &Draw, fades: bool) -> bool {
        match draw.state {
            State::Whole => true,
            State::Fading => fades,
            State::Falling => self.debris.by_species[draw.species] > 0,
        }
    }

    /// Those of a view that has been prepared. Every draw within a multi-draw counts.
    pub(crate) fn draw_calls(&self, view: usize) -> u32 {
        let fades = self.culler.views[view].fades;
        self.library.draws.draws.iter().filter(|draw| self.may_have_instances(draw, fades)).count() as u32
    }
}
