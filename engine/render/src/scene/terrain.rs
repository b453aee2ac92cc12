//! A height field, drawn as a quadtree of faceted patches that are built when first seen.

use std::collections::HashMap;

use bytemuck::{Pod, Zeroable};
use glam::{IVec2, Vec2, Vec3, Vec3Swizzles};

use super::frame::TALLEST;
use super::stats::Work;
use super::{Shadows, Sight};
use crate::RenderError;
use crate::bounds::{Frustum, Sphere};
use crate::buffer::Buffer;
use crate::model::{pack_color, pack_normal};
use crate::pass::PassSetup;
use crate::pipeline::{Finish, Layer, Program, per_vertex};

/// A grid of heights. Each cell is split along the diagonal from its least x and z to its greatest.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Terrain<'a> {
    /// The world x and z of the first sample.
    pub origin: Vec2,
    /// Metres between samples along x.
    pub spacing: f32,
    /// Samples along x.
    pub side: u32,
    /// The spacing and the samples along z, if they differ from those along x.
    pub along_z: Option<(f32, u32)>,
    /// One height for each sample, at index `z * side + x`.
    pub heights: &'a [f32],
    /// One linear colour for each sample.
    pub colors: &'a [[f32; 3]],
}

impl<'a> Terrain<'a> {
    /// `side` by `side` samples from `origin` on. [`Renderer::set_terrain`](crate::Renderer::set_terrain) checks them.
    pub fn new(origin: Vec2, spacing: f32, side: u32, heights: &'a [f32], colors: &'a [[f32; 3]]) -> Self {
        Self { origin, spacing, side, along_z: None, heights, colors }
    }
}

/// Cells along the side of the smallest node, and quads along the side of a patch that is not `fine`.
const QUADS: i32 = 4;
const PATCH_VERTICES: usize = (4 * QUADS * QUADS * 6) as usize;
/// From this detail up, patches are `fine`.
const FINE: f32 = 0.3;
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

/// For the patches that a shadow may fall on, and for the others: looking one up doubles what a pixel costs a software
/// driver.
pub(super) fn programs() -> impl Iterator<Item = (Program, Finish)> {
    [Layer::Ground, Layer::Solid].into_iter().map(|layer| (Program { layer, ..PROGRAM }, Finish::default()))
}

/// A square of the quadtree. Its side is `QUADS << level` cells.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Node {
    level: u32,
    at: IVec2,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Patch {
    node: Node,
    /// Whether it has twice the quads each way. Its node is then never of level 0.
    fine: bool,
    /// For each of `SIDES`, whether the neighbour there is coarser, so that the edge must match it.
    coarser: [bool; 4],
}

/// A patch that is in view, or may cast a shadow into it.
struct Chosen {
    patch: Patch,
    distance: f32,
    /// The corners of its box.
    low: Vec3,
    high: Vec3,
    /// Whether a shadow may fall on it.
    shaded: bool,
    in_view: bool,
}

impl Chosen {
    /// Whether `caster` may shade it, given the direction to the sun.
    fn lies_under(&self, caster: Sphere, to_sun: Vec3) -> bool {
        let slant = -to_sun / to_sun.y.max(1e-3);
        let [near, far] = [self.high.y, self.low.y].map(|y| caster.centre.xz() + slant.xz() * (caster.centre.y - y));
        // A sphere's shadow is an ellipse, longer the lower the sun.
        let reach = caster.radius * (1.0 + slant.xz() * slant.xz()).map(f32::sqrt);
        (near.min(far) - reach).cmple(self.high.xz()).all() && (near.max(far) + reach).cmpge(self.low.xz()).all()
    }
}

struct Field {
    origin: Vec2,
    spacing: Vec2,
    size: IVec2,
    heights: Vec<f32>,
    colors: Vec<[f32; 3]>,
    /// The lowest and highest ground in each node.
    spans: HashMap<Node, (f32, f32)>,
    root: Node,
}

impl Field {
    /// Samples beyond the edge collapse onto it.
    fn sample(&self, at: IVec2) -> (Vec3, Vec3) {
        let at = at.clamp(IVec2::ZERO, self.size - 1);
        let index = at.y as usize * self.size.x as usize + at.x as usize;
        let place = self.origin + at.as_vec2() * self.spacing;
        (Vec3::new(place.x, self.heights[index], place.y), self.colors[index].into())
    }

    fn children(node: Node) -> [Node; 4] {
        [IVec2::ZERO, IVec2::X, IVec2::Y, IVec2::ONE].map(|step| Node { level: node.level - 1, at: node.at * 2 + step })
    }

    fn measure(&mut self, node: Node) -> Option<(f32, f32)> {
        let first = node.at * (QUADS << node.level);
        if first.cmpge(self.size - 1).any() {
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

    fn square(&self, node: Node) -> (Vec2, Vec2) {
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
        self.gap(node, eye).cmplt(reach * self.square(node).1).all()
    }

    fn select(&self, node: Node, sight: &Sight, chosen: &mut Vec<Chosen>) {
        let Some(&(floor, ceiling)) = self.spans.get(&node) else { return };
        let (eye, reach) = (sight.eye.xz(), (sight.detail * 2.0).clamp(1.0, 3.0));
        let (fine, (low, size)) = (sight.detail >= FINE, self.square(node));
        let distance = self.gap(node, eye).length();
        let (low, high) = (Vec3::new(low.x, floor, low.y), Vec3::new(low.x + size.x, ceiling, low.y + size.y));
        let reach_of_shadow = if sight.shadows == Shadows::All { sight.shadow_slant * TALLEST } else { Vec3::ZERO };
        if distance > sight.distance || !sight.frustum.swept(reach_of_shadow).touches_box(low, high) {
            return;
        }
        if node.level > u32::from(fine) && self.splits(node, eye, reach) {
            Self::children(node).into_iter().for_each(|child| self.select(child, sight, chosen));
        } else {
            let parent = |side| Node { level: node.level + 1, at: (node.at + side) >> 1 };
            let patch = Patch { node, fine, coarser: SIDES.map(|side| !self.splits(parent(side), eye, reach)) };
            chosen.push(Chosen {
                patch,
                distance,
                low,
                high,
                shaded: true,
                in_view: sight.frustum.touches_box(low, high),
            });
        }
    }

    fn build(&self, Patch { node, fine, coarser }: Patch, vertices: &mut Vec<Vertex>) {
        let quads = QUADS << u32::from(fine);
        let corner = |mut at: IVec2| {
            if (at.x == 0 && coarser[0]) || (at.x == quads && coarser[1]) {
                at.y &= !1;
            }
            if (at.y == 0 && coarser[2]) || (at.y == quads && coarser[3]) {
                at.x &= !1;
            }
            self.sample((node.at * quads + at) << (node.level - u32::from(fine)))
        };
        for at in (0..quads).flat_map(|z| (0..quads).map(move |x| IVec2::new(x, z))) {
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
    visible: Vec<Chosen>,
    scratch: Vec<Vertex>,
}

impl Ground {
    pub fn new(device: &wgpu::Device, terrain: Terrain<'_>) -> Result<Self, RenderError> {
        let Terrain { origin, spacing, side, along_z, heights, colors } = terrain;
        let (spacing_z, rows) = along_z.unwrap_or((spacing, side));
        let (spacing, samples) = (Vec2::new(spacing, spacing_z), (side as usize).saturating_mul(rows as usize));
        if side.min(rows) < 2 || heights.len() != samples || colors.len() != samples {
            return Err(RenderError::Terrain(format!(
                "it has {} heights and {} colours, but needs one of each for {side} by {rows} samples, and at least \
                 2 samples a side",
                heights.len(),
                colors.len()
            )));
        }
        if !(spacing.min_element() > 0.0
            && spacing.is_finite()
            && origin.is_finite()
            && heights.iter().all(|h| h.is_finite()))
        {
            return Err(RenderError::Terrain("its spacing must be positive, and all its numbers finite".into()));
        }
        let root = Node {
            level: (side.max(rows) - 1).div_ceil(QUADS as u32).next_power_of_two().ilog2().max(1),
            at: IVec2::ZERO,
        };
        let (heights, colors) = (heights.to_vec(), colors.to_vec());
        let size = IVec2::new(side as i32, rows as i32);
        let mut field = Field { origin, spacing, size, heights, colors, spans: HashMap::new(), root };
        field.measure(root);
        let size = (SLOTS * PATCH_VERTICES * size_of::<Vertex>()) as u64;
        let vertices = Buffer::with_size(device, "terrain", wgpu::BufferUsages::VERTEX, size);
        Ok(Self { field, vertices, built: HashMap::new(), visible: Vec::new(), scratch: Vec::new() })
    }

    pub fn prepare(&mut self, queue: &wgpu::Queue, sight: &Sight, casters: &[Sphere]) {
        self.visible.clear();
        self.field.select(self.field.root, sight, &mut self.visible);
        self.visible.sort_unstable_by(|a, b| a.distance.total_cmp(&b.distance));
        self.visible.truncate(SLOTS);
        if sight.shadows == Shadows::Hosts {
            for chosen in &mut self.visible {
                chosen.shaded = casters.iter().any(|&caster| chosen.lies_under(caster, sight.to_sun));
            }
        }
        let missing = self.visible.iter().filter(|chosen| !self.built.contains_key(&chosen.patch)).count();
        if self.built.len() + missing > SLOTS {
            self.built.clear();
        }
        for &Chosen { patch, .. } in &self.visible {
            let first = self.built.len() * PATCH_VERTICES;
            self.built.entry(patch).or_insert_with(|| {
                self.scratch.clear();
                self.field.build(patch, &mut self.scratch);
                self.vertices.write(queue, first, &self.scratch);
                first as u32..(first + self.scratch.len()) as u32
            });
        }
    }

    pub fn draw(&self, pass: &mut wgpu::RenderPass<'_>, setup: &PassSetup) -> Work {
        pass.set_vertex_buffer(0, self.vertices.raw.slice(..));
        let draw = |((program, finish), shaded)| {
            setup.bind(pass, &program, finish);
            let patches = self.visible.iter().filter(|chosen| chosen.in_view && chosen.shaded == shaded);
            patches.map(|chosen| Work::draw(pass, self.built[&chosen.patch].clone())).sum::<Work>()
        };
        programs().zip([true, false]).map(draw).sum()
    }

    /// Draws into a shadow map that covers `frustum`.
    pub fn cast(&self, pass: &mut wgpu::RenderPass<'_>, setup: &PassSetup, frustum: Frustum) -> Work {
        pass.set_vertex_buffer(0, self.vertices.raw.slice(..));
        setup.bind(pass, &PROGRAM, Finish::default());
        let casting = self.visible.iter().filter(|chosen| frustum.touches_box(chosen.low, chosen.high));
        casting.map(|chosen| Work::draw(pass, self.built[&chosen.patch].clone())).sum()
    }
}
