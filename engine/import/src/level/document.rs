//! A glTF file's JSON and buffers.
//!
//! Only the `gltf` project's parser is used. Its validator and accessor readers index without checking, and refuse
//! `EXT_mesh_gpu_instancing` when it is required; here every reference is checked where it is followed.

use std::path::{Path, PathBuf};

use base64::Engine;
use gltf_json::{Index, Root, buffer};
use serde_json::Value;

use crate::error::{Locate, Result, json_problem, quoted};
use crate::reading::{Reading, beside};
use crate::table::decode_text;

pub(super) const INSTANCING: &str = "EXT_mesh_gpu_instancing";
/// Prefixes of required extensions that are read, or that change nothing which a preset holds.
const UNDERSTOOD: [&str; 5] =
    [INSTANCING, "KHR_mesh_quantization", "KHR_texture_transform", "KHR_materials_", "KHR_lights_"];
const GLB_HEADER_BYTES: usize = 12;

pub(super) struct Document {
    pub root: Root,
    path: PathBuf,
    buffers: Vec<Vec<u8>>,
}

/// Follows a reference into one of the root's lists.
pub(super) fn follow<'a, T>(list: &'a [T], index: Index<T>, what: &str) -> Result<&'a T> {
    list.get(index.value()).ok_or_else(|| format!("{what} {} does not exist", index.value()))
}

impl Document {
    pub fn open(path: &Path, bytes: Vec<u8>, reading: &mut Reading) -> Result<Self> {
        let (json, mut embedded) = if bytes.starts_with(b"glTF") { split_glb(bytes)? } else { (bytes, None) };
        let root = parse(decode_text(json)?.trim_end_matches('\0'))?;
        let version = root.asset.min_version.as_ref().unwrap_or(&root.asset.version);
        if !root.asset.version.starts_with("2.") || (root.asset.min_version.is_some() && version != "2.0") {
            return Err(format!("it is glTF version {}; only version 2.0 can be read", quoted(version)));
        }
        let understood = |name: &&String| UNDERSTOOD.iter().any(|prefix| name.starts_with(prefix));
        if let Some(name) = root.extensions_required.iter().find(|name| !understood(name)) {
            return Err(format!(
                "it requires the extension {}; export it without that, and uncompressed",
                quoted(name)
            ));
        }

        let mut document = Self { root, path: path.to_owned(), buffers: Vec::new() };
        for (number, buffer) in document.root.buffers.iter().enumerate() {
            let data = match &buffer.uri {
                Some(uri) => document.fetch(uri, reading),
                None => embedded.take().ok_or_else(|| "it has no uri, and the file holds no binary chunk".into()),
            };
            let data = data.at(|| format!("buffer {number}"))?;
            if (data.len() as u64) < buffer.byte_length.0 {
                return Err(format!(
                    "buffer {number} is truncated: {} of {} bytes are there",
                    data.len(),
                    buffer.byte_length.0
                ));
            }
            document.buffers.push(data);
        }
        Ok(document)
    }

    /// The bytes of a `data:` URI, or of a file beside this one.
    pub fn fetch(&self, uri: &str, reading: &mut Reading) -> Result<Vec<u8>> {
        if uri.starts_with("data:") {
            let (_, encoded) = uri.split_once(";base64,").ok_or("its data URI is not in base64")?;
            return base64::engine::general_purpose::STANDARD.decode(encoded).at(|| "its data URI is damaged".into());
        }
        if uri.contains("://") {
            return Err(format!("{} is not a file beside the level", quoted(uri)));
        }
        let path = beside(&self.path, &percent_encoding::percent_decode_str(uri).decode_utf8_lossy());
        reading.file(&path).at(|| path.display().to_string())
    }

    /// A buffer view's bytes, and its stride if it has one.
    pub fn view(&self, index: Index<buffer::View>) -> Result<(&[u8], Option<usize>)> {
        let view = follow(&self.root.buffer_views, index, "buffer view")?;
        let (start, length) = (view.byte_offset.map_or(0, |offset| offset.0 as usize), view.byte_length.0 as usize);
        let bytes = self.buffers.get(view.buffer.value()).and_then(|buffer| buffer.get(start..)?.get(..length));
        let bytes = bytes.ok_or_else(|| format!("buffer view {} lies outside its buffer", index.value()))?;
        Ok((bytes, view.byte_stride.map(|stride| stride.0).filter(|&stride| stride > 0)))
    }
}

fn parse(json: &str) -> Result<Root> {
    let parsed = Root::from_str(json).or_else(|error| {
        // The format lets an empty scene leave out `nodes`, as Blender does, but the parser insists on it.
        if !error.to_string().starts_with("missing field `nodes`") {
            return Err(error);
        }
        let mut value: Value = serde_json::from_str(json)?;
        let scenes = value.get_mut("scenes").and_then(Value::as_array_mut).into_iter().flatten();
        for scene in scenes.filter_map(Value::as_object_mut) {
            scene.entry("nodes").or_insert(Value::Array(Vec::new()));
        }
        Root::from_str(&value.to_string())
    });
    parsed.map_err(|error| json_problem(json, &error))
}

/// The JSON chunk and the binary chunk.
fn split_glb(mut bytes: Vec<u8>) -> Result<(Vec<u8>, Option<Vec<u8>>)> {
    let truncated = |needed: usize| format!("it is truncated: {} of {needed} bytes are there", bytes.len());
    let word = |at: usize| {
        let word = bytes.get(at..).and_then(|rest| rest.first_chunk()).ok_or_else(|| truncated(at + 4))?;
        Result::Ok(u32::from_le_bytes(*word) as usize)
    };
    let (version, length) = (word(4)?, word(8)?);
    if version != 2 {
        return Err(format!("it is binary glTF version {version}; only version 2 can be read"));
    }
    if length > bytes.len() {
        return Err(truncated(length));
    }
    let chunk = |at: usize, tag: &[u8; 4]| {
        let end = at + 8 + word(at)?;
        let whole = bytes.get(at..end).ok_or_else(|| truncated(end))?;
        Result::Ok((whole[4..8] == *tag).then_some(at + 8..end))
    };
    let json = chunk(GLB_HEADER_BYTES, b"JSON")?.ok_or("its first chunk is not JSON")?;
    let binary = if json.end < length { chunk(json.end, b"BIN\0")? } else { None };
    let binary = binary.map(|range| bytes[range].to_vec());
    bytes.truncate(json.end);
    bytes.drain(..json.start);
    Ok((bytes, binary))
}
