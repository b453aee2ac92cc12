//! `EXT_mesh_gpu_instancing`: many placements of one node's mesh.

use glam::DAffine3;
use gltf_json::{Accessor, Index};
use serde_json::Value;

use super::document::{Document, follow};
use super::parse::{INSTANCING, is_placing, whole};
use super::tree::{Entry, compose};
use crate::error::{Locate, Result, quoted};
use crate::reading::Reading;

const PARTS: [&str; 3] = ["TRANSLATION", "ROTATION", "SCALE"];

pub(super) fn instancing<'a>(entry: &Entry<'a>) -> Option<&'a Value> {
    entry.extension(INSTANCING)
}

fn accessor(value: &Value) -> Result<Index<Accessor>> {
    whole(value).map(Index::new).ok_or_else(|| "it is not the number of an accessor".into())
}

/// How many instances a node has, without reading them; `None` if it is not instanced.
pub(super) fn count(document: &Document, entry: &Entry) -> Result<Option<u64>> {
    let mut most = None;
    for (name, value) in instancing(entry).and_then(|found| found["attributes"].as_object()).into_iter().flatten() {
        let found = accessor(value).and_then(|index| follow(&document.root.accessors, index, "accessor"));
        most = most.max(Some(found.at(|| format!("instance {name}"))?.count.0));
    }
    Ok(most)
}

/// Charges for a node's placements, and reports what of its instancing is not read.
pub(super) fn charge(document: &Document, entry: &Entry, reading: &mut Reading) -> Result<()> {
    let count = count(document, entry)?;
    let keys = |value: Option<&Value>| {
        value.and_then(Value::as_object).into_iter().flatten().map(|pair| pair.0.clone()).collect::<Vec<_>>()
    };
    // A name with an underscore is an application's own.
    let names = keys(instancing(entry).map(|found| &found["attributes"]));
    for name in names.iter().filter(|name| !PARTS.contains(&&name[..]) && !name.starts_with('_')) {
        if is_placing(name) {
            return Err(format!("its instances have {}, where glTF has TRANSLATION, ROTATION and SCALE", quoted(name)));
        }
        reading.flaws.note("instance attributes are not read", || format!("{} of {}", quoted(name), entry.label()));
    }
    match count {
        None if instancing(entry).is_some() => return Err(format!("its {INSTANCING} has no attributes")),
        Some(0) => reading.flaws.note("instanced nodes list no instances", || entry.label()),
        _ => {}
    }
    reading.totals.instances.charge(count.unwrap_or(1))
}

/// Each instance relative to the node; `None` if the node is not instanced.
pub(super) fn read_instances(document: &Document, entry: &Entry) -> Result<Option<Vec<DAffine3>>> {
    let (Some(extension), Some(count)) = (instancing(entry), count(document, entry)?) else { return Ok(None) };
    let translations = attribute::<3>(document, extension, PARTS[0])?;
    let rotations = attribute::<4>(document, extension, PARTS[1])?;
    let scales = attribute::<3>(document, extension, PARTS[2])?;
    let counts = [translations.as_ref().map(Vec::len), rotations.as_ref().map(Vec::len), scales.as_ref().map(Vec::len)];
    let count = counts.into_iter().flatten().max().unwrap_or(count as usize);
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
    let read = |value: &Value| document.read(accessor(value)?);
    extension["attributes"].get(name).map(read).transpose().at(|| format!("instance {name}"))
}
