//! Records the indirect draws of plants and debris.

use wgpu::util::DrawIndexedIndirectArgs;
use wgpu::vertex_attr_array;

use super::GardenRenderer;
use super::cull::INSTANCE;
use super::library::{Draw, PlantVertex};
use crate::pass::{Finish, Layer, PassSetup, Program, per_instance, per_vertex};

const VERTEX: [wgpu::VertexAttribute; 6] =
    vertex_attr_array![0 => Float32x3, 1 => Snorm8x4, 2 => Unorm8x4, 3 => Float32x2, 4 => Float32x3, 5 => Uint32x2];
const INSTANCES: Option<wgpu::VertexBufferLayout<'static>> = per_instance::<[u8; INSTANCE]>(
    &vertex_attr_array![8 => Float32x4, 9 => Float32x4, 10 => Float32x4, 11 => Uint32x4],
);

const PLANT: Program = Program {
    source: hemiola_shaders::PLANTS,
    entry: "plant",
    buffers: &[per_vertex::<PlantVertex>(VERTEX.split_at(4).0), INSTANCES],
    storage: 0,
    layer: Layer::Solid,
};
const DEBRIS: Program =
    Program { entry: "debris", buffers: &[per_vertex::<PlantVertex>(VERTEX.split_at(5).0), INSTANCES], ..PLANT };
const PLANT_FETCHED: Program =
    Program { entry: "plant_fetched", buffers: &[per_vertex::<PlantVertex>(&VERTEX)], storage: 2, ..PLANT };
const DEBRIS_FETCHED: Program = Program { entry: "debris_fetched", ..PLANT_FETCHED };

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
        self.library.geometry.bind_buffers(pass);
        let (plant, debris) = match &output.fetch_bindings {
            Some(bindings) => {
                pass.set_bind_group(1, bindings, &[]);
                (&PLANT_FETCHED, &DEBRIS_FETCHED)
            }
            None => {
                pass.set_vertex_buffer(1, self.culler.instances.raw.slice(..));
                (&PLANT, &DEBRIS)
            }
        };
        let state = |draw: &Draw| (draw.section.texture, draw.section.both_faces, self.is_falling(draw));
        let mut offset = 0;
        for (program, falling) in [(plant, false), (debris, true)] {
            for run in self.library.draws.chunk_by(|a, b| state(a) == state(b)) {
                // Binding compiles a pipeline, which must not wait for the first harvest.
                let (both_faces, cross_fade) = (falling || self.hosts.mirrored, self.cross_fading && !falling);
                let finish = Finish { both_faces, cross_fade, cut_out: false };
                self.library.geometry.bind_section(pass, setup, program, &run[0].section, finish);
                if !falling || self.is_falling(&run[0]) {
                    pass.multi_draw_indexed_indirect(&output.draw_arguments.raw, offset, run.len() as u32);
                }
                offset += (run.len() * size_of::<DrawIndexedIndirectArgs>()) as u64;
            }
        }
    }

    fn is_falling(&self, draw: &Draw) -> bool {
        self.debris.by_species[draw.species] > 0
    }

    /// Every draw within a multi-draw counts.
    pub(crate) fn draw_calls(&self) -> u32 {
        self.library.draws.iter().map(|draw| 1 + u32::from(self.is_falling(draw))).sum()
    }
}
