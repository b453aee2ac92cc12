//! Meshes on their way to the GPU: loose triangles that are easy to simplify and cut up.

mod geometry;
pub(crate) mod impostor;
mod leaves;
pub(crate) mod levels;
mod mipmap;
mod raster;
mod simplify;
mod texture;

use glam::{Vec2, Vec3, Vec4};
use hemiola_foliage::{Material, Mesh, Skin};

pub(crate) use self::geometry::{Geometry, Section, Vertex};
pub(crate) use self::texture::cheap_filter;
use crate::RenderError;
use crate::bounds::Sphere;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Corner {
    pub position: Vec3,
    pub normal: Vec3,
    /// With the material's colour multiplied in.
    pub color: Vec3,
    pub uv: Vec2,
    pub skin: Skin,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Facet {
    pub corners: [Corner; 3],
    /// An index into [`Model::materials`].
    pub material: usize,
}

impl Facet {
    pub fn centre(&self) -> Vec3 {
        self.corners.iter().map(|corner| corner.position).sum::<Vec3>() / 3.0
    }

    pub fn color(&self) -> Vec3 {
        self.corners.iter().map(|corner| corner.color).sum::<Vec3>() / 3.0
    }

    /// Of its front, or zero if it has no area.
    pub fn normal(&self) -> Vec3 {
        let [a, b, c] = self.corners.map(|corner| corner.position);
        (b - a).cross(c - a).normalize_or_zero()
    }

    pub fn area(&self) -> f32 {
        let [a, b, c] = self.corners.map(|corner| corner.position);
        (b - a).cross(c - a).length() / 2.0
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Model {
    pub facets: Vec<Facet>,
    pub materials: Vec<Material>,
}

impl Model {
    /// From a mesh that may be incomplete or wrong.
    pub fn checked(mesh: &Mesh) -> Result<Self, RenderError> {
        let mut mesh = mesh.clone();
        mesh.complete();
        mesh.validate()?;
        Ok(Self::new(&mesh))
    }

    /// From a valid mesh.
    pub fn new(mesh: &Mesh) -> Self {
        let mut facets = Vec::with_capacity(mesh.indices.len() / 3);
        for (material, part) in mesh.parts.iter().enumerate() {
            let corner = |index: usize| Corner {
                position: mesh.positions[index],
                normal: mesh.normals[index],
                color: (Vec4::from(mesh.colors[index]) * Vec4::from(part.material.color)).truncate(),
                uv: mesh.uvs[index],
                skin: mesh.skins.get(index).copied().unwrap_or(Skin::ROOT),
            };
            let triangles = mesh.indices[part.indices.start as usize..part.indices.end as usize].chunks_exact(3);
            facets.extend(triangles.map(|t| Facet { corners: [0, 1, 2].map(|i| corner(t[i] as usize)), material }));
        }
        Self { facets, materials: mesh.parts.iter().map(|part| part.material.clone()).collect() }
    }

    pub fn corners(&self) -> impl Iterator<Item = &Corner> + Clone {
        self.facets.iter().flat_map(|facet| &facet.corners)
    }

    pub fn sphere(&self) -> Sphere {
        Sphere::around(self.corners().map(|corner| Sphere::point(corner.position)))
    }

    /// The lowest and the highest corner of its box.
    pub fn span(&self) -> (Vec3, Vec3) {
        span(self.corners().map(|corner| corner.position))
    }

    /// The longest side of its box.
    pub fn size(&self) -> f32 {
        let (low, high) = self.span();
        (high - low).max_element().max(1e-6)
    }

    /// Gives positions that all but coincide the same key.
    fn welder(&self) -> impl Fn(Vec3) -> [i64; 3] + use<> {
        let cell = self.size() * 1e-5;
        move |position| (position / cell).round().as_i64vec3().to_array()
    }

    /// How far it extends from its origin.
    pub fn extent(&self) -> f32 {
        self.corners().map(|corner| corner.position.length()).fold(1e-6, f32::max)
    }

    /// Weighted by area, with the textures.
    pub fn mean_color(&self) -> Vec3 {
        let tints: Vec<Vec3> = self.materials.iter().map(texture::mean_color).collect();
        let weighted = |facet: &Facet| (facet.color() * tints[facet.material]).extend(1.0) * facet.area();
        let sum: Vec4 = self.facets.iter().map(weighted).sum();
        sum.truncate() / sum.w.max(1e-20)
    }

    /// Cuts it into compact pieces, and returns the centre of each facet's piece.
    pub fn pivots(&self) -> Vec<Vec3> {
        let mut order: Vec<usize> = (0..self.facets.len()).collect();
        let mut pivots = vec![Vec3::ZERO; order.len()];
        let pieces = if order.len() < 64 { 4 } else { 8 };
        let most = order.len().div_ceil(pieces).max(2);
        split(&mut order, most, &|&facet| self.facets[facet].centre(), &mut |piece| {
            let centre = piece.iter().map(|&facet| self.facets[facet].centre()).sum::<Vec3>() / piece.len() as f32;
            piece.iter().for_each(|&facet| pivots[facet] = centre);
        });
        pivots
    }
}

fn span(points: impl Iterator<Item = Vec3>) -> (Vec3, Vec3) {
    points.fold((Vec3::INFINITY, Vec3::NEG_INFINITY), |(low, high), point| (low.min(point), high.max(point)))
}

/// Halves `items` across their longest side until no group has more than `most`. All groups but one are full.
pub(crate) fn split<T>(items: &mut [T], most: usize, place: &impl Fn(&T) -> Vec3, group: &mut impl FnMut(&mut [T])) {
    if items.len() <= most {
        return group(items);
    }
    let (low, high) = span(items.iter().map(place));
    let axis = (high - low).max_position();
    let middle = items.len().div_ceil(most) / 2 * most;
    items.select_nth_unstable_by(middle, |a, b| place(a)[axis].total_cmp(&place(b)[axis]));
    let (left, right) = items.split_at_mut(middle);
    split(left, most, place, group);
    split(right, most, place, group);
}

/// A number from 0 up to 1 that looks unrelated to its neighbours'.
pub(crate) fn scatter(seed: u32) -> f32 {
    let mixed = (seed ^ 0x68e3_1da4).wrapping_mul(0x7feb_352d);
    let mixed = (mixed ^ (mixed >> 15)).wrapping_mul(0x846c_a68b);
    ((mixed ^ (mixed >> 16)) >> 8) as f32 / (1 << 24) as f32
}

/// The colour is stored as its square root; see `albedo` in view.wgsl.
pub(crate) fn pack_color(color: Vec3, alpha: f32) -> [u8; 4] {
    color.max(Vec3::ZERO).map(f32::sqrt).extend(alpha).to_array().map(|channel| (channel * 255.0).round() as u8)
}

pub(crate) fn pack_normal(normal: Vec3, two_sided: bool) -> [i8; 4] {
    normal.normalize_or(Vec3::Y).extend(f32::from(two_sided)).to_array().map(|axis| (axis * 127.0).round() as i8)
}

/// Joints and weights as bytes, heaviest first. The weights add up to 255 exactly.
pub(crate) fn pack_skin(skin: Skin) -> ([u8; 4], [u8; 4]) {
    let skin = Skin::blend(skin.joints.into_iter().zip(skin.weights));
    let mut weights = skin.weights.map(|weight| (weight * 255.0).round() as u8);
    weights[0] = 255 - weights[1..].iter().sum::<u8>();
    (skin.joints.map(|joint| joint as u8), weights)
}
