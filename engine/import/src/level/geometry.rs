//! A glTF mesh as one [`Mesh`], with a part for each primitive.

use std::collections::{BTreeSet, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

use glam::{Mat4, Vec2, Vec3};
use gltf_json::mesh::{Mode, Primitive, Semantic};
use gltf_json::validation::Checked::{Invalid, Valid};
use gltf_json::{Accessor, Index};
use hemiola_foliage::{Mesh, Part, Skin};

use super::document::{Document, follow};
use super::draco::Attributes;
use super::instances;
use super::material::{Look, Materials};
use super::tree::Entry;
use crate::error::{Locate, Result, quoted};
use crate::reading::Reading;

/// A glTF mesh with its morph weights applied, and perhaps a pose.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Shape(usize);

/// A glTF mesh, and the bits of its morph weights if any is not zero.
type Source = (Index<gltf_json::Mesh>, Vec<u32>);

/// Reads each shape once.
pub(super) struct Geometry<'a> {
    document: &'a Document,
    materials: Materials,
    /// `None` until it is read.
    shapes: HashMap<Source, Option<Shape>>,
    /// With a hash of the triangles.
    meshes: Vec<(Rc<Mesh>, u64)>,
}

fn source(document: &Document, entry: &Entry) -> Option<Source> {
    let index = entry.node.mesh?;
    let weights = entry.node.weights.as_ref().or_else(|| document.root.meshes.get(index.value())?.weights.as_ref());
    let weights = weights.filter(|weights| weights.iter().any(|weight| *weight != 0.0));
    Some((index, weights.into_iter().flatten().map(|weight| weight.to_bits()).collect()))
}

impl<'a> Geometry<'a> {
    /// For the meshes of these entries. It charges for all their placements, vertices and texels before it decodes any.
    pub fn new<'e>(
        document: &'a Document,
        entries: impl Iterator<Item = &'e Entry<'e>>,
        reading: &mut Reading,
    ) -> Result<Self> {
        let (mut shapes, mut materials) = (HashMap::new(), BTreeSet::new());
        for (entry, source) in entries.filter_map(|entry| Some((entry, source(document, entry)?))) {
            let charge = move |shapes: &mut HashMap<_, _>, materials: &mut BTreeSet<_>, reading: &mut Reading| {
                instances::charge(document, entry, reading)?;
                let mesh = follow(&document.root.meshes, source.0, "mesh")?;
                document.charge(source.1.len())?;
                for primitive in if shapes.insert(source, None).is_none() { &mesh.primitives[..] } else { &[] } {
                    let count =
                        |semantic| primitive.attributes.get(&Valid(semantic)).map(|&accessor| document.count(accessor));
                    let vertices = count(Semantic::Positions).unwrap_or(0);
                    let corners = primitive.indices.map_or(vertices, |indices| document.count(indices));
                    let triangles = if primitive.mode == Valid(Mode::Triangles) { corners / 3 } else { corners };
                    reading.totals.triangles.charge(triangles.max(1))?;
                    reading
                        .totals
                        .vertices
                        .charge(count(Semantic::Normals).map_or(triangles.saturating_mul(3), |_| vertices))?;
                    materials.extend(primitive.material.map(|material| material.value()));
                }
                Result::Ok(())
            };
            charge(&mut shapes, &mut materials, reading).at(|| entry.label())?;
        }
        let mut materials = Materials::new(document, materials, reading)?;
        materials.decode_images(document, reading);
        Ok(Self { document, materials, shapes, meshes: Vec::new() })
    }

    /// Charges for one more copy of a mesh.
    pub fn charge(mesh: &Mesh, reading: &mut Reading) -> Result<()> {
        reading.totals.vertices.charge(mesh.positions.len() as u64)?;
        reading.totals.triangles.charge(mesh.triangles().len() as u64)
    }

    /// That of an entry, if it has a mesh.
    pub fn shape(&mut self, entry: &Entry, reading: &mut Reading) -> Result<Option<Shape>> {
        let Some(key) = source(self.document, entry) else { return Ok(None) };
        if let Some(&Some(known)) = self.shapes.get(&key) {
            return Ok(Some(known));
        }
        reading.report("reading meshes", self.meshes.len().min(self.shapes.len()), self.shapes.len());
        let source = follow(&self.document.root.meshes, key.0, "mesh")?;
        let label = || format!("mesh {}", source.name.as_deref().map_or(key.0.value().to_string(), quoted));
        let (mut mesh, weights) = (Mesh::default(), key.1.iter().map(|&bits| f32::from_bits(bits)).collect::<Vec<_>>());
        for primitive in &source.primitives {
            match self.primitive(primitive, &weights, reading).at(label)? {
                Some(piece) => mesh.append(&piece, Mat4::IDENTITY),
                None => {
                    reading.flaws.note("primitives have no triangles, and are left out", || format!("in {}", label()))
                }
            }
        }
        if source.primitives.is_empty() {
            reading.flaws.note("meshes have no primitives, and are left out", label);
        }
        let shape = self.add(mesh);
        self.shapes.insert(key, Some(shape));
        Ok(Some(shape))
    }

    pub fn add(&mut self, mesh: Mesh) -> Shape {
        let mut hasher = DefaultHasher::new();
        mesh.indices.hash(&mut hasher);
        mesh.positions.iter().for_each(|position| position.to_array().map(f32::to_bits).hash(&mut hasher));
        self.meshes.push((Rc::new(mesh), hasher.finish()));
        Shape(self.meshes.len() - 1)
    }

    /// It has no name and may have no triangles. Its skins name joints by their place in a glTF skin.
    pub fn mesh(&self, shape: Shape) -> Rc<Mesh> {
        self.meshes[shape.0].0.clone()
    }

    pub fn hash(&self, shape: Shape) -> u64 {
        self.meshes[shape.0].1
    }

    fn vectors(&self, accessor: Index<Accessor>) -> Result<Vec<Vec3>> {
        Ok(self.document.read(accessor)?.into_iter().map(Vec3::from).collect())
    }

    /// Adds a morph target's displacements.
    fn morph(&self, values: &mut [Vec3], target: Option<Index<Accessor>>, weight: f32) -> Result<()> {
        let Some(target) = target.filter(|_| weight != 0.0 && !values.is_empty()) else { return Ok(()) };
        let offsets = self.vectors(target)?;
        if offsets.len() != values.len() {
            return Err(format!("it has {} positions, but a morph target with {}", values.len(), offsets.len()));
        }
        values.iter_mut().zip(offsets).for_each(|(value, offset)| *value += offset * weight);
        Ok(())
    }

    fn primitive(&self, primitive: &Primitive, weights: &[f32], reading: &mut Reading) -> Result<Option<Mesh>> {
        let (document, attributes) = (self.document, Attributes::new(self.document, primitive, reading)?);
        let vectors =
            |semantic| Result::Ok(attributes.read(semantic)?.into_iter().flatten().map(Vec3::from).collect::<Vec<_>>());
        if !primitive.attributes.contains_key(&Valid(Semantic::Positions)) {
            return match primitive.attributes.contains_key(&Invalid) {
                true => Err("a primitive has no POSITION, but an attribute that glTF does not have".into()),
                false => Ok(None),
            };
        }
        let mut mesh = Mesh::default();
        mesh.positions = vectors(Semantic::Positions)?;
        let count = mesh.positions.len();

        let (corners, mode): (Vec<u32>, _) = match (attributes.triangle_corners(), primitive.indices) {
            (Some(corners), _) => (corners, Valid(Mode::Triangles)),
            (_, Some(indices)) => {
                (document.read(indices)?.into_iter().map(|[index]| index as u32).collect(), primitive.mode)
            }
            _ => ((0..count as u32).collect(), primitive.mode),
        };
        if let Some(index) = corners.iter().find(|&&index| index as usize >= count) {
            return Err(format!("index {index} is past its {count} vertices"));
        }
        let triples = corners.windows(3);
        mesh.indices = match mode {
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

        let Look { material, uv_set, uv_transform, .. } = self.materials.look(primitive.material);
        mesh.parts = vec![Part { indices: 0..mesh.indices.len() as u32, material }];
        mesh.normals = vectors(Semantic::Normals)?;
        for (target, &weight) in primitive.targets.iter().flatten().zip(weights) {
            self.morph(&mut mesh.positions, target.positions, weight)?;
            self.morph(&mut mesh.normals, target.normals, weight)?;
        }
        let uvs = attributes.read(Semantic::TexCoords(uv_set))?.into_iter().flatten();
        mesh.uvs = uvs.map(|uv| uv_transform.transform_point2(Vec2::from(uv))).collect();
        mesh.colors = match attributes.width(Semantic::Colors(0)) {
            3 => vectors(Semantic::Colors(0))?.into_iter().map(|color| color.extend(1.0).into()).collect(),
            _ => attributes.read(Semantic::Colors(0))?.unwrap_or_default(),
        };
        let mut sets = Vec::new();
        while let (Some(joints), Some(weights)) = (
            attributes.read::<4>(Semantic::Joints(sets.len() as u32))?,
            attributes.read::<4>(Semantic::Weights(sets.len() as u32))?,
        ) {
            sets.push((joints, weights));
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
