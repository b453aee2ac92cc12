//! `KHR_draco_mesh_compression`: a primitive's triangles and attributes in one compressed view.

use draco_core::{DecodeLimits, DecoderBuffer, MeshDecoder};
use gltf_json::Index;
use gltf_json::accessor::{ComponentType, GenericComponentType};
use gltf_json::mesh::{Primitive, Semantic};
use gltf_json::validation::Checked::Valid;
use serde_json::Value;

use super::document::{Document, follow};
use super::parse::{DRACO, whole};
use crate::error::{Locate, Result};
use crate::reading::Reading;

/// More than all the attributes that a vertex has in practice.
const MAX_VERTEX_BYTES: u64 = 512;

/// Where a primitive's attributes come from: its accessors, or its compressed view.
pub(super) struct Attributes<'a> {
    document: &'a Document,
    primitive: &'a Primitive,
    /// With the number that it gives each attribute.
    unpacked: Option<(draco_core::Mesh, &'a Value)>,
}

impl<'a> Attributes<'a> {
    /// The accessors' counts have been charged for, so the view may not give much more than they say.
    pub fn new(document: &'a Document, primitive: &'a Primitive, reading: &mut Reading) -> Result<Self> {
        let plain = Self { document, primitive, unpacked: None };
        let packed = primitive.extensions.as_ref().and_then(|found| found.others.get(DRACO));
        let (Some(packed), Some(&positions)) = (packed, primitive.attributes.get(&Valid(Semantic::Positions))) else {
            return Ok(plain);
        };
        // A file may hold the same data uncompressed, which is exact.
        if follow(&document.root.accessors, positions, "accessor")?.buffer_view.is_some() {
            return Ok(plain);
        }
        let view = whole(&packed["bufferView"]).ok_or("its Draco data has no buffer view")?;
        let vertices = document.count(positions);
        let triangles = primitive.indices.map_or(vertices, |indices| document.count(indices)) / 3;
        // Encoders split vertices at seams, and not all of them bring the counts up to date.
        let most = (vertices.saturating_mul(2).saturating_add(1024)).min(1 << 24);
        let bytes = reading.totals.buffer_bytes.left().min(most * MAX_VERTEX_BYTES);
        let limits =
            DecodeLimits::default().with_max_points(most).with_max_faces(triangles).with_max_decoded_bytes(bytes);
        let (mut source, mut mesh) =
            (DecoderBuffer::new(document.view(Index::new(view))?.0).with_limits(limits), draco_core::Mesh::new());
        MeshDecoder::new()
            .decode(&mut source, &mut mesh)
            .at(|| "its Draco data is damaged, or larger than its accessors say".into())?;
        let decoded = (0..mesh.num_attributes()).map(|number| mesh.attribute(number).buffer().data_size() as u64);
        reading.totals.buffer_bytes.charge(decoded.sum())?;
        reading.totals.vertices.charge((mesh.num_points() as u64).saturating_sub(vertices))?;
        Ok(Self { unpacked: Some((mesh, &packed["attributes"])), ..plain })
    }

    /// Three for each triangle, if the primitive is compressed.
    pub fn triangle_corners(&self) -> Option<Vec<u32>> {
        Some(self.unpacked.as_ref()?.0.faces().iter().flatten().map(|corner| corner.0).collect())
    }

    /// How many components it has; 0 if it is missing.
    pub fn width(&self, semantic: Semantic) -> usize {
        self.primitive.attributes.get(&Valid(semantic)).map_or(0, |&accessor| self.document.width(accessor))
    }

    pub fn read<const N: usize>(&self, semantic: Semantic) -> Result<Option<Vec<[f32; N]>>> {
        let name = semantic.to_string();
        let Some(&index) = self.primitive.attributes.get(&Valid(semantic)) else { return Ok(None) };
        let Some((mesh, number)) =
            self.unpacked.as_ref().and_then(|(mesh, numbers)| Some((mesh, whole(&numbers[&name])?)))
        else {
            if self.unpacked.is_some()
                && self.document.root.accessors.get(index.value()).is_some_and(|found| found.buffer_view.is_none())
            {
                return Err(format!("its Draco data does not list {name}"));
            }
            return self.document.read(index).map(Some);
        };
        let attribute = mesh.attribute_by_unique_id(number).filter(|found| usize::from(found.num_components()) == N);
        let attribute = attribute.ok_or_else(|| format!("its Draco data has no {name} of {N} components"))?;
        self.document.charge(mesh.num_points().saturating_mul(N))?;
        let accessor = follow(&self.document.root.accessors, index, "accessor")?;
        let full = match accessor.component_type {
            _ if !accessor.normalized || attribute.data_type() == draco_core::DataType::Float32 => None,
            Valid(GenericComponentType(ComponentType::I8)) => Some(127.0),
            Valid(GenericComponentType(ComponentType::U8)) => Some(255.0),
            Valid(GenericComponentType(ComponentType::I16)) => Some(32767.0),
            _ => Some(65535.0),
        };
        let values = attribute.read_f32s(mesh.num_points(), N);
        if !values.iter().all(|value| value.is_finite()) {
            return Err(format!("its Draco data holds NaN or infinity in {name}"));
        }
        let scaled = |value: f32| full.map_or(value, |full: f32| (value / full).max(-1.0));
        Ok(Some(values.as_chunks::<N>().0.iter().map(|element| element.map(scaled)).collect()))
    }
}
