//! A glTF file's JSON.
//!
//! Only the `gltf` project's parser is used. Its validator and accessor readers index without checking, and refuse
//! `EXT_mesh_gpu_instancing` when it is required; here every reference is checked where it is followed.

use gltf_json::Root;
use hemiola_files::{Accept, decode};
use serde_json::Value;

use crate::error::{Result, quoted};
use crate::json::json_problem;
use crate::names::is_slip_of;
use crate::reading::Reading;

pub(super) const DRACO: &str = "KHR_draco_mesh_compression";
pub(super) const INSTANCING: &str = "EXT_mesh_gpu_instancing";
pub(super) const MESHOPT: [&str; 2] = ["EXT_meshopt_compression", "KHR_meshopt_compression"];
pub(super) const SPECULAR_GLOSSINESS: &str = "KHR_materials_pbrSpecularGlossiness";
pub(super) const TEXTURE_TRANSFORM: &str = "KHR_texture_transform";
pub(super) const VISIBILITY: &str = "KHR_node_visibility";
pub(super) const WEBP: &str = "EXT_texture_webp";
const READ: [&str; 9] = [
    DRACO,
    INSTANCING,
    MESHOPT[0],
    MESHOPT[1],
    SPECULAR_GLOSSINESS,
    TEXTURE_TRANSFORM,
    VISIBILITY,
    WEBP,
    "KHR_mesh_quantization",
];
/// In the names of extensions without which every plant still has its shape and place.
const COSMETIC: [&str; 4] = ["_materials_", "_lights_", "_texture_", "_animation_pointer"];
/// The keys of glTF that plants get their places from.
const PLACING_KEYS: &str = "scene scenes nodes children mesh matrix translation rotation scale skin weights extensions \
                            bufferView byteOffset byteStride normalized sparse indices inverseBindMatrices";
/// What other formats call those of a node.
const OTHER_NAMES: [&str; 8] =
    ["position", "positions", "location", "translate", "quaternion", "transform", "instances", "meshes"];

/// Whether a key that is not read was probably meant to place plants.
pub(super) fn is_placing(key: &str) -> bool {
    OTHER_NAMES.contains(&&key.to_lowercase()[..]) || PLACING_KEYS.split(' ').any(|known| is_slip_of(key, known))
}

pub(super) fn parse(bytes: &[u8], reading: &mut Reading) -> Result<Root> {
    let text = decode(bytes, Accept::Utf8).map_err(|error| format!("line {}: {error}", error.line))?;
    let text = text.trim_end_matches('\0');
    // A tree of values takes many times the file's size, so it is only made for a file that the parser refuses.
    let (root, misspelt) = deserialize(text, reading).or_else(|refusal| {
        let mut tree: Value = serde_json::from_str(text).map_err(|error| json_problem(text, &error))?;
        if !relax(&mut tree) {
            return Err(json_problem(text, &refusal));
        }
        let without_place =
            |error: serde_json::Error| error.to_string().rsplit_once(" at line").map(|part| part.0.to_owned());
        let invalid = |error| format!("its JSON is invalid: {}", without_place(error).unwrap_or_default());
        deserialize(&tree.to_string(), reading).map_err(invalid)
    })?;
    if let Some(key) = misspelt {
        return Err(format!(
            "glTF has no key {}, so plants would be lost or moved; spell it as glTF does, or remove it",
            quoted(&key)
        ));
    }
    let version = root.asset.min_version.as_ref().unwrap_or(&root.asset.version);
    if !root.asset.version.starts_with("2.") || (root.asset.min_version.is_some() && version != "2.0") {
        return Err(format!("it is glTF version {}; only version 2.0 can be read", quoted(version)));
    }
    for name in root.extensions_required.iter().filter(|name| !READ.contains(&&name[..])) {
        if !COSMETIC.iter().any(|part| name.contains(part)) {
            return Err(format!("it requires the extension {}; export it without that", quoted(name)));
        }
        reading
            .flaws
            .note("required extensions change only shading or its animation, and are not read", || quoted(name));
    }
    Ok(root)
}

/// Reports each key that glTF does not have, and returns the first that [`is_placing`].
fn deserialize(text: &str, reading: &mut Reading) -> serde_json::Result<(Root, Option<String>)> {
    let (mut json, mut flaws) = (serde_json::Deserializer::from_str(text), reading.flaws.clone());
    let mut misspelt = None;
    let root = serde_ignored::deserialize(&mut json, |path| {
        let whole = || path.to_string().replace(".?", "");
        if matches!(&path, serde_ignored::Path::Map { key, .. } if misspelt.is_none() && key != "extensions" && is_placing(key))
        {
            misspelt = Some(whole())
                .filter(|path| !["materials", "textures", "images", "asset"].iter().any(|list| path.starts_with(list)));
        }
        flaws.note("keys are not read", || quoted(&whole()));
    })?;
    json.end()?;
    reading.flaws = flaws;
    Ok((root, misspelt))
}

/// Rewrites what the format allows and the parser does not. Returns whether there was any of it.
fn relax(root: &mut Value) -> bool {
    fn list<'a>(owner: &'a mut Value, key: &str) -> impl Iterator<Item = &'a mut Value> + use<'a> {
        owner.get_mut(key).and_then(Value::as_array_mut).into_iter().flatten()
    }
    let mut changed = make_whole(root);
    for scene in list(root, "scenes").filter_map(Value::as_object_mut).filter(|scene| !scene.contains_key("nodes")) {
        scene.insert("nodes".into(), Value::Array(Vec::new()));
        changed = true;
    }
    // Such a channel is for an extension. No node has this number.
    let channels = list(root, "animations").flat_map(|animation| list(animation, "channels"));
    for target in channels.filter_map(|channel| channel.get_mut("target")?.as_object_mut()) {
        changed |= !target.contains_key("node");
        target.entry("node").or_insert(u32::MAX.into());
    }
    changed
}

/// `6.0` and `6e0` are integers too.
fn make_whole(value: &mut Value) -> bool {
    match value {
        Value::Array(items) => items.iter_mut().fold(false, |changed, item| make_whole(item) | changed),
        Value::Object(members) => members.values_mut().fold(false, |changed, member| make_whole(member) | changed),
        _ if value.is_f64() => whole(value).map(|number| *value = number.into()).is_some(),
        _ => false,
    }
}

/// An index or a count.
pub(super) fn whole(value: &Value) -> Option<u32> {
    value.as_f64().filter(|number| f64::from(*number as u32) == *number).map(|number| number as u32)
}
