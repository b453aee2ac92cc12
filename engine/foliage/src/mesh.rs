//! Triangle meshes as plain arrays.

use std::ops::Range;
use std::sync::Arc;

use glam::{Mat3, Mat4, Vec2, Vec3};

use crate::{Bounds, ContentError, Skin};

/// The longest side that a texture may have, in texels.
pub const MAX_TEXTURE_SIZE: u32 = 8192;

/// An image in sRGB with straight alpha.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Texture {
    /// In texels.
    pub width: u32,
    /// In texels.
    pub height: u32,
    /// Rows from the top, four bytes a texel.
    pub rgba: Vec<u8>,
}

/// What lies beyond a texture's edge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Wrap {
    /// The texture again.
    #[default]
    Repeat,
    /// The texels at the edge.
    Clamp,
    /// The texture again, with every other copy mirrored.
    Mirror,
}

/// How a texture is looked up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Sampler {
    /// Along U, and along V.
    pub wrap: [Wrap; 2],
    /// Whether magnified texels show as squares, as pixel art wants.
    pub nearest: bool,
}

/// How one part of a mesh looks: its colour × the vertex colour × the texture.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Material {
    /// Linear RGBA.
    pub color: [f32; 4],
    /// Looked up with the mesh's `uvs`.
    pub texture: Option<Arc<Texture>>,
    /// How the texture is looked up.
    pub sampler: Sampler,
    /// Fragments with less alpha than this are cut out; 0 keeps them all.
    pub alpha_cutoff: f32,
    /// Whether the back of each triangle shows too.
    pub double_sided: bool,
}

impl Default for Material {
    fn default() -> Self {
        Self { color: [1.0; 4], texture: None, sampler: Sampler::default(), alpha_cutoff: 0.0, double_sided: false }
    }
}

/// A run of a mesh's triangles in one material.
#[derive(Clone, Debug, PartialEq)]
pub struct Part {
    /// A range of [`Mesh::indices`].
    pub indices: Range<u32>,
    /// How those triangles look.
    pub material: Material,
}

/// Indexed triangles, counter-clockwise from the front. A plant's mesh has its root at the origin and grows along +Y.
///
/// Only `positions` and `indices` are needed: [`complete`](Self::complete) fills in the rest, and every mesh in a
/// [`Preset`](crate::Preset) or a [`Host`](crate::Host) has been through it.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Mesh {
    /// For messages and reports.
    pub name: String,
    /// In metres.
    pub positions: Vec<Vec3>,
    /// One unit vector for each position.
    pub normals: Vec<Vec3>,
    /// One linear RGBA colour for each position.
    pub colors: Vec<[f32; 4]>,
    /// One texture coordinate for each position.
    pub uvs: Vec<Vec2>,
    /// One for each position, or none for a rigid mesh.
    pub skins: Vec<Skin>,
    /// Three for each triangle.
    pub indices: Vec<u32>,
    /// They cover `indices` in order.
    pub parts: Vec<Part>,
    /// A plant's coarser levels of detail, finest first, which have none of their own. Without any, the renderer makes
    /// them.
    pub levels: Vec<Mesh>,
    /// Whether the wind leaves a plant of this mesh alone, as it does a rock.
    pub rigid: bool,
}

impl Mesh {
    /// An empty mesh.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// Adds a flat-shaded triangle to the last part.
    pub fn push_triangle(&mut self, corners: [Vec3; 3], color: [f32; 4]) {
        self.complete();
        let normal = (corners[1] - corners[0]).cross(corners[2] - corners[0]).normalize_or(Vec3::Y);
        let first = self.positions.len() as u32;
        self.positions.extend(corners);
        self.normals.extend([normal; 3]);
        self.colors.extend([color; 3]);
        self.indices.extend(first..first + 3);
        if let Some(part) = self.parts.last_mut() {
            part.indices.end = self.indices.len() as u32;
        }
        self.complete();
    }

    /// Adds a copy of `other`, moved by `matrix`. A mirroring matrix keeps the fronts of the triangles outward.
    pub fn append(&mut self, other: &Mesh, matrix: Mat4) {
        self.complete();
        let mut other = other.clone();
        other.complete();
        let (first_vertex, first_index) = (self.positions.len(), self.indices.len() as u32);
        let linear = Mat3::from_mat4(matrix);
        let normal_matrix = linear.inverse().transpose();
        self.positions.extend(other.positions.iter().map(|&p| matrix.transform_point3(p)));
        self.normals.extend(other.normals.iter().map(|&n| (normal_matrix * n).normalize_or(Vec3::Y)));
        self.colors.extend(other.colors);
        self.uvs.extend(other.uvs);
        if !other.skins.is_empty() {
            self.skins.resize(first_vertex, Skin::ROOT);
            self.skins.extend(other.skins);
        }
        if linear.determinant() < 0.0 {
            other.indices.chunks_exact_mut(3).for_each(|triangle| triangle.swap(1, 2));
        }
        self.indices.extend(other.indices.iter().map(|index| index + first_vertex as u32));
        for Part { indices, material } in other.parts {
            let indices = indices.start + first_index..indices.end + first_index;
            match self.parts.last_mut() {
                Some(last) if last.material == material => last.indices.end = indices.end,
                _ => self.parts.push(Part { indices, material }),
            }
        }
        self.complete();
    }

    /// Fills in what is missing: smooth normals, white, zero `uvs`, and a default part for triangles that have none.
    pub fn complete(&mut self) {
        let count = self.positions.len();
        if self.normals.len() < count {
            let mut sums = vec![Vec3::ZERO; count];
            for triangle in self.indices.chunks_exact(3).filter(|t| t.iter().all(|&i| (i as usize) < count)) {
                let [a, b, c] = [0, 1, 2].map(|corner| self.positions[triangle[corner] as usize]);
                triangle.iter().for_each(|&index| sums[index as usize] += (b - a).cross(c - a));
            }
            let known = self.normals.len();
            self.normals.extend(sums[known..].iter().map(|sum| sum.normalize_or(Vec3::Y)));
        }
        self.colors.resize(count.max(self.colors.len()), [1.0; 4]);
        self.uvs.resize(count.max(self.uvs.len()), Vec2::ZERO);
        if !self.skins.is_empty() {
            self.skins.resize(count.max(self.skins.len()), Skin::ROOT);
        }
        let covered = self.parts.last().map_or(0, |part| part.indices.end);
        if (covered as usize) < self.indices.len() {
            self.parts.push(Part { indices: covered..self.indices.len() as u32, material: Material::default() });
        }
        self.levels.iter_mut().for_each(Self::complete);
    }

    /// The box around its positions.
    pub fn bounds(&self) -> Bounds {
        Bounds::around(self.positions.iter().copied())
    }

    /// The vertex numbers of each triangle.
    pub fn triangles(&self) -> impl ExactSizeIterator<Item = [usize; 3]> {
        self.indices.chunks_exact(3).map(|t| [t[0] as usize, t[1] as usize, t[2] as usize])
    }

    /// Heap bytes, with each part's texture.
    pub fn heap_bytes(&self) -> usize {
        let textures = self.parts.iter().filter_map(|part| part.material.texture.as_ref());
        size_of_val(&*self.positions)
            + size_of_val(&*self.normals)
            + size_of_val(&*self.colors)
            + size_of_val(&*self.uvs)
            + size_of_val(&*self.skins)
            + size_of_val(&*self.indices)
            + textures.map(|texture| texture.rgba.len()).sum::<usize>()
            + self.levels.iter().map(Self::heap_bytes).sum::<usize>()
    }

    /// Checks that the mesh is complete, finite and not empty, and that every index is in range.
    pub fn validate(&self) -> Result<(), ContentError> {
        self.problem().map_or(Ok(()), |problem| Err(ContentError::invalid(format!("mesh \"{}\"", self.name), problem)))
    }

    fn problem(&self) -> Option<String> {
        let count = self.positions.len();
        let skins = if self.skins.is_empty() { count } else { self.skins.len() };
        let lengths = [
            ("normals", self.normals.len()),
            ("colours", self.colors.len()),
            ("uvs", self.uvs.len()),
            ("skins", skins),
        ];
        if let Some((what, length)) = lengths.into_iter().find(|&(_, length)| length != count) {
            return Some(format!("it has {count} positions but {length} {what}"));
        }
        if self.indices.is_empty() || !self.indices.len().is_multiple_of(3) {
            return Some(format!("it has {} indices; it needs three for each triangle", self.indices.len()));
        }
        if let Some(index) = self.indices.iter().find(|&&index| index as usize >= count) {
            return Some(format!("index {index} is past its {count} vertices"));
        }
        let finite = |v: usize| {
            let color = self.colors[v].iter().all(|channel| channel.is_finite());
            color && self.positions[v].is_finite() && self.normals[v].is_finite() && self.uvs[v].is_finite()
        };
        if let Some(vertex) = (0..count).find(|&vertex| !finite(vertex)) {
            return Some(format!("vertex {vertex} holds NaN or infinity"));
        }
        for (level, number) in self.levels.iter().zip(1..) {
            let nested = (!level.levels.is_empty()).then(|| "it has levels of its own".into());
            if let Some(problem) = nested.or_else(|| level.problem()) {
                return Some(format!("level {number}: {problem}"));
            }
        }
        let mut covered = 0;
        for (number, Part { indices, material }) in self.parts.iter().enumerate() {
            if indices.start != covered || indices.end < indices.start || !indices.end.is_multiple_of(3) {
                return Some(format!("part {number} must hold whole triangles from index {covered} on"));
            }
            covered = indices.end;
            if let Some(problem) = material.problem() {
                return Some(format!("part {number} {problem}"));
            }
        }
        (covered as usize != self.indices.len())
            .then(|| format!("its parts cover {covered} of {} indices", self.indices.len()))
    }
}

impl Material {
    fn problem(&self) -> Option<String> {
        if !self.color.iter().chain([&self.alpha_cutoff]).all(|value| value.is_finite()) {
            return Some("has NaN or infinity in its material".into());
        }
        let Texture { width, height, rgba } = self.texture.as_deref()?;
        if ![width, height].iter().all(|side| (1..=MAX_TEXTURE_SIZE).contains(side)) {
            return Some(format!("has a {width}x{height} texture; each side must be 1 to {MAX_TEXTURE_SIZE}"));
        }
        (rgba.len() != (width * height * 4) as usize)
            .then(|| format!("has a {width}x{height} texture of {} bytes; it needs four a texel", rgba.len()))
    }
}
