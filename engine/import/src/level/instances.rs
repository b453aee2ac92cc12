//! `EXT_mesh_gpu_instancing`: many placements of one node's mesh.

use glam::DAffine3;
use gltf_json::Index;
use serde_json::Value;

use super::document::{Document, INSTANCING, follow};
use super::species::Piece;
use super::tree::{Entry, compose};
use crate::error::{Locate, Result};
use crate::layout::check_plant_count;

pub(super) fn instancing<'a>(entry: &Entry<'a>) -> Option<&'a Value> {
    entry.node.extensions.as_ref()?.others.get(INSTANCING)
}

/// Adds a node's mesh once for each instance, or just once.
pub(super) fn push_pieces(document: &Document, entry: &Entry, matrix: DAffine3, pieces: &mut Vec<Piece>) -> Result<()> {
    if let Some(mesh) = entry.node.mesh {
        let instances =
            read_instances(document, entry).at(|| entry.label())?.unwrap_or_else(|| vec![DAffine3::IDENTITY]);
        pieces.extend(instances.into_iter().map(|instance| (mesh, matrix * instance)));
    }
    if pieces.len() > u16::MAX.into() {
        return Err(format!(
            "{}: one plant is made of more than {} meshes, which is the limit",
            entry.label(),
            u16::MAX
        ));
    }
    Ok(())
}

/// Each instance relative to the node; `None` if the node is not instanced.
pub(super) fn read_instances(document: &Document, entry: &Entry) -> Result<Option<Vec<DAffine3>>> {
    let Some(extension) = instancing(entry) else { return Ok(None) };
    let translations = attribute::<3>(document, extension, "TRANSLATION")?;
    let rotations = attribute::<4>(document, extension, "ROTATION")?;
    let scales = attribute::<3>(document, extension, "SCALE")?;
    let counts = [translations.as_ref().map(Vec::len), rotations.as_ref().map(Vec::len), scales.as_ref().map(Vec::len)];
    let Some(count) = counts.into_iter().flatten().max() else { return Ok(None) };
    if counts.into_iter().flatten().any(|other| other != count) {
        return Err("its instance attributes differ in length".into());
    }
    let instance = |n: usize| {
        compose(
            translations.as_ref().map(|all| all[n]),
            rotations.as_ref().map(|all| all[n]),
            scales.as_ref().map(|all| all[n]),
        )
        .at(|| format!("instance {n}"))
    };
    (0..count).map(instance).collect::<Result<_>>().map(Some)
}

fn attribute<const N: usize>(document: &Document, extension: &Value, name: &str) -> Result<Option<Vec<[f32; N]>>> {
    let read = |value: &Value| {
        let index = value.as_u64().and_then(|index| u32::try_from(index).ok());
        let index = Index::new(index.ok_or("it is not the number of an accessor")?);
        check_plant_count(follow(&document.root.accessors, index, "accessor")?.count.0 as usize)?;
        document.read(index)
    };
    extension["attributes"].get(name).map(read).transpose().at(|| format!("instance {name}"))
}
