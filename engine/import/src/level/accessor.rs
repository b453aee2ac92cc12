//! Typed arrays out of buffers: any component type, interleaved or sparse.

use gltf_json::accessor::{ComponentType, GenericComponentType, IndexComponentType};
use gltf_json::validation::Checked::Valid;
use gltf_json::{Accessor, Index};

use super::document::{Document, follow};
use crate::error::{Locate, Result};

/// The most elements in an accessor.
const MAX_ELEMENTS: usize = 1 << 24;

/// Elements of `N` components, somewhere in a buffer view.
struct Run<'a, const N: usize> {
    bytes: &'a [u8],
    stride: usize,
    component: ComponentType,
    count: usize,
}

impl<'a, const N: usize> Run<'a, N> {
    fn new(view: (&'a [u8], Option<usize>), offset: u64, component: ComponentType, count: usize) -> Result<Self> {
        let size = N * component.size();
        let stride = view.1.unwrap_or(size);
        let length = count.checked_sub(1).map_or(0, |last| last.saturating_mul(stride).saturating_add(size));
        let bytes = view.0.get(offset as usize..).and_then(|rest| rest.get(..length));
        Ok(Self { bytes: bytes.ok_or("it runs past the end of its buffer view")?, stride, component, count })
    }

    fn elements(&self, normalized: bool) -> impl Iterator<Item = [f32; N]> {
        (0..self.count).map(move |element| {
            std::array::from_fn(|part| {
                let b = &self.bytes[element * self.stride + part * self.component.size()..];
                let (value, full) = match self.component {
                    ComponentType::F32 => return f32::from_le_bytes([b[0], b[1], b[2], b[3]]),
                    // Exact up to `MAX_ELEMENTS`, and a greater index is out of range anyway.
                    ComponentType::U32 => return u32::from_le_bytes([b[0], b[1], b[2], b[3]]) as f32,
                    ComponentType::U16 => (f32::from(u16::from_le_bytes([b[0], b[1]])), 65535.0),
                    ComponentType::I16 => (f32::from(i16::from_le_bytes([b[0], b[1]])), 32767.0),
                    ComponentType::U8 => (f32::from(b[0]), 255.0),
                    ComponentType::I8 => (f32::from(b[0] as i8), 127.0),
                };
                if normalized { (value / full).max(-1.0) } else { value }
            })
        })
    }
}

impl Document {
    /// How many components each element has; 0 if that is unknown.
    pub fn width(&self, index: Index<Accessor>) -> usize {
        match self.root.accessors.get(index.value()).map(|accessor| accessor.type_) {
            Some(Valid(shape)) => shape.multiplicity(),
            _ => 0,
        }
    }

    /// How many elements it has; 0 if that is unknown.
    pub fn count(&self, index: Index<Accessor>) -> u64 {
        self.root.accessors.get(index.value()).map_or(0, |accessor| accessor.count.0)
    }

    pub fn read<const N: usize>(&self, index: Index<Accessor>) -> Result<Vec<[f32; N]>> {
        let accessor = follow(&self.root.accessors, index, "accessor")?;
        let elements = match self.width(index) {
            width if width == N => self.elements(accessor),
            width => Err(format!("its elements have {width} components where {N} are needed")),
        };
        elements.at(|| format!("accessor {}", index.value()))
    }

    fn elements<const N: usize>(&self, accessor: &Accessor) -> Result<Vec<[f32; N]>> {
        let Valid(GenericComponentType(component)) = accessor.component_type else {
            return Err("its component type is unknown".into());
        };
        let count = accessor.count.0 as usize;
        if count > MAX_ELEMENTS {
            return Err(format!("it has {count} elements, and the limit is {MAX_ELEMENTS}"));
        }
        self.charge(count * N)?;
        let offset = accessor.byte_offset.map_or(0, |offset| offset.0);
        let mut elements = match accessor.buffer_view {
            Some(view) => Run::new(self.view(view)?, offset, component, count)?.elements(accessor.normalized).collect(),
            None => vec![[0.0; N]; count],
        };
        if let Some(sparse) = &accessor.sparse {
            let (indices, values, count) = (&sparse.indices, &sparse.values, sparse.count.0 as usize);
            let Valid(IndexComponentType(index_type)) = indices.component_type else {
                return Err("the type of its sparse indices is unknown".into());
            };
            self.charge(count.saturating_mul(N))?;
            let indices = Run::new(self.view(indices.buffer_view)?, indices.byte_offset.0, index_type, count)?;
            let values = Run::new(self.view(values.buffer_view)?, values.byte_offset.0, component, count)?;
            for ([index], value) in indices.elements(false).zip(values.elements(accessor.normalized)) {
                *elements.get_mut(index as usize).ok_or("a sparse index is past its end")? = value;
            }
        }
        match elements.iter().position(|element| !element.iter().all(|part| part.is_finite())) {
            Some(element) => Err(format!("element {element} holds NaN or infinity")),
            None => Ok(elements),
        }
    }
}
