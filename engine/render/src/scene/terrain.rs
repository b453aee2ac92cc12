//! A height field, drawn as a quadtree of faceted patches that are built when first seen.

use std::collections::HashMap;

use bytemuck::{Pod, Zeroable};
use glam::{IVec2, Vec2, Vec3, Vec3Swizzles};

use super::Sight;
use crate::RenderError;
use crate::buffer::Buffer;
use crate::model::{pack_color, pack_normal};
use crate::pass::{Finish, Layer, Pass, Program, per_vertex};

/// A square grid of heights. Each cell is split along the diagonal from its least x and z to its greatest.
#[derive(Clone, Copy, Debug)]
pub struct Terrain<'a> {
    /// The world x and z of the first sample.
    pub origin: Vec2,
    /// Metres between samples.
    pub spacing: f32,
    /// Samples along each side.
    pub side: u32,
    /// One height for each sample, at index `z * side + x`.
    pub heights: &'a [f32],
    /// One linear colour for each sample.
    pub colors: &'a [[f32; 3]],
}

/// Quads along a patch's side.
const QUADS: i32 = 8;
const PATCH_VERTICES: usize = (QUADS * QUADS * 6) as usize;
/// Patches kept on the GPU: more than the widest view needs at the highest detail.
const SLOTS: usize = 768;
const SIDES: [IVec2; 4] = [IVec2::NEG_X, IVec2::X, IVec2::NEG_Y, IVec2::Y];

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Vertex {
    position: Vec3,
    normal: [i8; 4],
    color: [u8; 4],
}

const PROGRAM: Program = Program {
    source: hemiola_shaders::TERRAIN,
    entry: "terrain",
    buffers: &[per_vertex::<Vertex>(&wgpu::vertex_attr_array![0 => Float32x3, 1 => Snorm8x4, 2 => Unorm8x4])],
    storage: 0,
    layer: Layer::Ground,
};

/// A square of the quadtree. A quad at `level` spans `1 << level` cells.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Node {
    level: u32,
    at: IVec2,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Patch {
    node: Node,
    /// For each of `SIDES`, whether the neighbour there is coarser, so that the edge must match it.
    coarser: [bool; 4],
}

struct Field {
    origin: Vec2,
    spacing: f32,
    side: i32,
    heights: Vec<f32>,
    colors: Vec<[f32; 3]>,
    /// The lowest and highest ground in each node.
    spans: HashMap<Node, (f32, f32)>,
    root: Node,
}

impl Field {
    /// Samples beyond the edge collapse onto it.
    fn sample(&self, at: IVec2) -> (Vec3, Vec3) {
        let at = at.clamp(IVec2::ZERO, IVec2::splat(self.side - 1));
        let index = at.y as usize * self.side as usize + at.x as usize;
        let place = self.origin + at.as_vec2() * self.spacing;
        (Vec3::new(place.x, self.heights[index], place.y), self.colors[index].into())
    }

    fn children(node: Node) -> [Node; 4] {
        [IVec2::ZERO, IVec2::X, IVec2::Y, IVec2::ONE].map(|step| Node { level: node.level - 1, at: node.at * 2 + step })
    }

    fn measure(&mut self, node: Node) -> Option<(f32, f32)> {
        let first = node.at * (QUADS << node.level);
        if first.max_element() >= self.side - 1 {
            return None;
        }
        let join = |a: (f32, f32), b: (f32, f32)| (a.0.min(b.0), a.1.max(b.1));
        let span = if node.level == 0 {
            let corners = (0..=QUADS).flat_map(|z| (0..=QUADS).map(move |x| first + IVec2::new(x, z)));
            corners.map(|at| self.sample(at).0.y).map(|height| (height, height)).reduce(join)
        } else {
            Self::children(node).into_iter().filter_map(|child| self.measure(child)).reduce(join)
        }?;
        self.spans.insert(node, span);
        Some(span)
    }

    fn square(&self, node: Node) -> (Vec2, f32) {
        let size = (QUADS << node.level) as f32 * self.spacing;
        (self.origin + node.at.as_vec2() * size, size)
    }

    /// From `eye` to the node's square, along each axis.
    fn gap(&self, node: Node, eye: Vec2) -> Vec2 {
        let (low, size) = self.square(node);
        (eye.clamp(low, low + size) - eye).abs()
    }

    /// With `reach` of 1 or more, neighbours never differ by more than one level.
    fn splits(&self, node: Node, eye: Vec2, reach: f32) -> bool {
        node.level > 0 && self.gap(node, eye).max_element() < reach * self.square(node).1
    }

    fn select(&self, node: Node, sight: &Sight, chosen: &mut Vec<(f32, Patch)>) {
        let Some(&(floor, ceiling)) = self.spans.get(&node) else { return };
        let (eye, reach) = (sight.eye.xz(), (sight.detail * 2.0).clamp(1.0, 3.0));
        let (low, size) = self.square(node);
        let distance = self.gap(node, eye).length();
        let (low, high) = (Vec3::new(low.x, floor, low.y), Vec3::new(low.x + size, ceiling, low.y + size));
        if distance > sight.distance || !sight.frustum.touches_box(low, high) {
            return;
        }
        if self.splits(node, eye, reach) {
            Self::children(node).into_iter().for_each(|child| self.select(child, sight, chosen));
        } else {
            let parent = |side| Node { level: node.level + 1, at: (node.at + side) >> 1 };
            chosen.push((distance, Patch { node, coarser: SIDES.map(|side| !self.splits(parent(side), eye, reach)) }));
        }
    }

    fn build(&self, Patch { node, coarser }: Patch, vertices: &mut Vec<Vertex>) {
        let corner = |mut at: IVec2| {
            if (at.x == 0 && coarser[0]) || (at.x == QUADS && coarser[1]) {
                at.y &= !1;
            }
            if (at.y == 0 && coarser[2]) || (at.y == QUADS && coarser[3]) {
                at.x &= !1;
            }
            self.sample((node.at * QUADS + at) << node.level)
        };
        for at in (0..QUADS).flat_map(|z| (0..QUADS).map(move |x| IVec2::new(x, z))) {
            for steps in [[IVec2::ZERO, IVec2::Y, IVec2::ONE], [IVec2::ZERO, IVec2::ONE, IVec2::X]] {
                let [a, b, c] = steps.map(|step| corner(at + step));
                let Some(normal) = (b.0 - a.0).cross(c.0 - a.0).try_normalize() else { continue };
                // A little noise tells neighbouring facets apart, even on level ground.
                let centre = a.0 + b.0 + c.0;
                let noise = ((centre.x * 12.99 + centre.z * 78.23).sin() * 4375.85).fract();
                let color = pack_color((a.1 + b.1 + c.1) / 3.0 * (1.0 + 0.045 * noise), 0.0);
                let normal = pack_normal(normal, false);
                vertices.extend([a, b, c].map(|(position, _)| Vertex { position, normal, color }));
            }
        }
    }
}

pub(super) struct Ground {
    field: Field,
    pub vertices: Buffer,
    /// The vertices of each patch that is on the GPU.
    built: HashMap<Patch, std::ops::Range<u32>>,
    visible: Vec<(f32, Patch)>,
    scratch: Vec<Vertex>,
}

impl Ground {
    pub fn new(device: &wgpu::Device, terrain: Terrain<'_>) -> Result<Self, RenderError> {
        let Terrain { origin, spacing, side, heights, colors } = terrain;
        let samples = side as usize * side as usize;
        if side < 2 || heights.len() != samples || colors.len() != samples {
            return Err(RenderError::Terrain(format!(
                "it has {} heights and {} colours, but needs one of each for {side} by {side} samples, and at least \
                 2 samples a side",
                heights.len(),
                colors.len()
            )));
        }
        if !(spacing > 0.0 && spacing.is_finite() && origin.is_finite() && heights.iter().all(|h| h.is_finite())) {
            return Err(RenderError::Terrain("its spacing must be positive, and all its numbers finite".into()));
        }
        let root = Node { level: (side - 1).div_ceil(QUADS as u32).next_power_of_two().ilog2(), at: IVec2::ZERO };
        let (heights, colors) = (heights.to_vec(), colors.to_vec());
        let mut field = Field { origin, spacing, side: side as i32, heights, colors, spans: HashMap::new(), root };
        field.measure(root);
        let size = (SLOTS * PATCH_VERTICES * size_of::<Vertex>()) as u64;
        let vertices = Buffer::with_size(device, "terrain", wgpu::BufferUsages::VERTEX, size);
        Ok(Self { field, vertices, built: HashMap::new(), visible: Vec::new(), scratch: Vec::new() })
    }

    pub fn prepare(&mut self, queue: &wgpu::Queue, sight: &Sight) {
        self.visible.clear();
        self.field.select(self.field.root, sight, &mut self.visible);
        self.visible.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        self.visible.truncate(SLOTS);
        let missing = self.visible.iter().filter(|(_, patch)| !self.built.contains_key(patch)).count();
        if self.built.len() + missing > SLOTS {
            self.built.clear();
        }
        for &(_, patch) in &self.visible {
            let first = self.built.len() * PATCH_VERTICES;
            self.built.entry(patch).or_insert_with(|| {
                self.scratch.clear();
                self.field.build(patch, &mut self.scratch);
                self.vertices.write(queue, first, &self.scratch);
                first as u32..(first + self.scratch.len()) as u32
            });
        }
    }

    /// Returns the number of draw calls.
    pub fn draw(&self, pass: &mut wgpu::RenderPass<'_>, setup: &Pass) -> u32 {
        setup.bind(pass, &PROGRAM, Finish::default());
        pass.set_vertex_buffer(0, self.vertices.raw.slice(..));
        for (_, patch) in &self.visible {
            pass.draw(self.built[patch].clone(), 0..1);
        }
        self.visible.len() as u32
    }
}
