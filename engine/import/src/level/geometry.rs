//! A glTF mesh as one [`Mesh`], with a part for each primitive.

use std::collections::HashMap;
use std::rc::Rc;

use glam::{Mat4, Vec2, Vec3};
use gltf_json::Index;
use gltf_json::mesh::{Mode, Primitive, Semantic};
use gltf_json::validation::Checked::Valid;
use hemiola_foliage::{Mesh, Part, Skin};

use super::accessor::MAX_ELEMENTS;
use super::document::{Document, follow};
use super::material::{Look, Materials};
use crate::error::{Locate, Result, quoted};
use crate::reading::Reading;

/// Reads each mesh once, and keeps the level within its limit of vertices.
pub(super) struct Geometry<'a> {
    document: &'a Document,
    materials: Materials,
    meshes: HashMap<usize, Rc<Mesh>>,
    vertices: usize,
    indices: usize,
}

impl<'a> Geometry<'a> {
    pub fn new(document: &'a Document) -> Self {
        Self { document, materials: Materials::default(), meshes: HashMap::new(), vertices: 0, indices: 0 }
    }

    /// The mesh has no name and may have no triangles. Its skins name joints by their place in a glTF skin.
    pub fn mesh(&mut self, index: Index<gltf_json::Mesh>, reading: &mut Reading) -> Result<Rc<Mesh>> {
        if let Some(known) = self.meshes.get(&index.value()) {
            return Ok(known.clone());
        }
        let source = follow(&self.document.root.meshes, index, "mesh")?;
        let label = || format!("mesh {}", source.name.as_deref().map_or(index.value().to_string(), quoted));
        let mut mesh = Mesh::default();
        for primitive in &source.primitives {
            match self.primitive(primitive, reading).at(label)? {
                Some(piece) => self.append(&mut mesh, &piece, Mat4::IDENTITY)?,
                None => reading.warn(format!("{} has a primitive without triangles, which is left out", label())),
            }
        }
        Ok(self.meshes.entry(index.value()).or_insert(Rc::new(mesh)).clone())
    }

    pub fn append(&mut self, mesh: &mut Mesh, piece: &Mesh, matrix: Mat4) -> Result<()> {
        self.vertices += piece.positions.len();
        self.indices += piece.indices.len();
        if self.vertices.max(self.indices / 3) > MAX_ELEMENTS {
            return Err(format!("its meshes have more than {MAX_ELEMENTS} vertices or triangles, which is the limit"));
        }
        mesh.append(piece, matrix);
        Ok(())
    }

    fn primitive(&mut self, primitive: &Primitive, reading: &mut Reading) -> Result<Option<Mesh>> {
        let document = self.document;
        let attribute = |semantic| primitive.attributes.get(&Valid(semantic)).copied();
        let Some(positions) = attribute(Semantic::Positions) else { return Ok(None) };
        let vectors = |accessor| document.read(accessor).map(|all| all.into_iter().map(Vec3::from).collect::<Vec<_>>());
        let mut mesh = Mesh::default();
        mesh.positions = vectors(positions)?;
        let count = mesh.positions.len();

        let corners: Vec<u32> = match primitive.indices {
            Some(indices) => document.read(indices)?.into_iter().map(|[index]| index as u32).collect(),
            None => (0..count as u32).collect(),
        };
        if let Some(index) = corners.iter().find(|&&index| index as usize >= count) {
            return Err(format!("index {index} is past its {count} vertices"));
        }
        let triples = corners.windows(3);
        mesh.indices = match primitive.mode {
            Valid(Mode::Triangles) => corners[..corners.len() / 3 * 3].to_vec(),
            Valid(Mode::TriangleStrip) => {
                triples.enumerate().flat_map(|(n, t)| [t[0], t[1 + n % 2], t[2 - n % 2]]).collect()
            }
            Valid(Mode::TriangleFan) => triples.flat_map(|t| [corners[0], t[1], t[2]]).collect(),
            _ => Vec::new(),
        };
        if mesh.indices.is_empty() {
            return Ok(None);
        }

        let look = primitive.material.map(|material| self.materials.look(document, material, reading)).transpose()?;
        let Look { material, uv_set, uv_transform } = look.unwrap_or_default();
        mesh.parts = vec![Part { indices: 0..mesh.indices.len() as u32, material }];
        mesh.normals = attribute(Semantic::Normals).map(vectors).transpose()?.unwrap_or_default();
        if let Some(uvs) = attribute(Semantic::TexCoords(uv_set)) {
            mesh.uvs =
                document.read(uvs)?.into_iter().map(|uv| uv_transform.transform_point2(Vec2::from(uv))).collect();
        }
        mesh.colors = match attribute(Semantic::Colors(0)) {
            Some(rgb) if document.width(rgb) == 3 => vectors(rgb)?.into_iter().map(|c| c.extend(1.0).into()).collect(),
            Some(rgba) => document.read(rgba)?,
            None => Vec::new(),
        };
        let mut sets = Vec::new();
        while let (Some(joints), Some(weights)) =
            (attribute(Semantic::Joints(sets.len() as u32)), attribute(Semantic::Weights(sets.len() as u32)))
        {
            sets.push((document.read::<4>(joints)?, document.read::<4>(weights)?));
        }
        let lengths = sets.iter().flat_map(|set| [set.0.len(), set.1.len()]);
        let optional = [mesh.normals.len(), mesh.uvs.len(), mesh.colors.len()].into_iter().filter(|&length| length > 0);
        if let Some(length) = lengths.chain(optional).find(|&length| length != count) {
            return Err(format!("it has {count} positions, but an attribute with {length} elements"));
        }
        if !sets.is_empty() {
            let influences =
                |v: usize| sets.iter().flat_map(move |set| set.0[v].map(|j| j as u16).into_iter().zip(set.1[v]));
            mesh.skins = (0..count).map(|vertex| Skin::blend(influences(vertex))).collect();
        }
        if mesh.normals.is_empty() {
            unshare_vertices(&mut mesh);
        }
        Ok(Some(mesh))
    }
}

/// A primitive without normals is shaded flat, so no two triangles may share a vertex.
fn unshare_vertices(mesh: &mut Mesh) {
    fn spread<T: Copy>(values: &mut Vec<T>, indices: &[u32]) {
        *values = indices.iter().filter_map(|&index| values.get(index as usize).copied()).collect();
    }
    spread(&mut mesh.positions, &mesh.indices);
    spread(&mut mesh.colors, &mesh.indices);
    spread(&mut mesh.uvs, &mesh.indices);
    spread(&mut mesh.skins, &mesh.indices);
    mesh.indices = (0..mesh.indices.len() as u32).collect();
}
