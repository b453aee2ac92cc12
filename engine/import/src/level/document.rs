//! A glTF file's JSON and buffers.

use std::cell::{Cell, OnceCell};
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use gltf_json::{Index, Root, buffer};
use meshoptimizer_rs::codec::{self, Filter, Mode};
use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::parse::{MESHOPT, parse, whole};
use crate::error::{Locate, Result, quoted};
use crate::limits::{NUMBERS, Total};
use crate::reading::{Reading, beside};

const GLB_HEADER_BYTES: usize = 12;

pub(super) struct Document {
    pub root: Root,
    path: PathBuf,
    buffers: Vec<Vec<u8>>,
    /// For each buffer view, its bytes once they are decompressed.
    unpacked: Vec<OnceCell<Result<Vec<u8>>>>,
    numbers: Cell<Total>,
}

/// Follows a reference into one of the root's lists.
pub(super) fn follow<'a, T>(list: &'a [T], index: Index<T>, what: &str) -> Result<&'a T> {
    list.get(index.value()).ok_or_else(|| format!("{what} {} does not exist", index.value()))
}

impl Document {
    pub fn open(path: &Path, bytes: Vec<u8>, reading: &mut Reading) -> Result<Self> {
        let (json, mut embedded) = if bytes.starts_with(b"glTF") { split_glb(bytes)? } else { (bytes, None) };
        let root = parse(&{ json }, reading)?;
        let unpacked = vec![OnceCell::new(); root.buffer_views.len()];
        let mut document =
            Self { root, path: path.to_owned(), buffers: Vec::new(), unpacked, numbers: Cell::new(NUMBERS) };
        let is_fallback = |buffer: &&gltf_json::Buffer| {
            buffer
                .extensions
                .as_ref()
                .and_then(|found| MESHOPT.iter().find_map(|name| found.others.get(*name)))
                .is_some_and(|found| found["fallback"] == true)
        };
        let stored =
            document.root.buffers.iter().filter(|buffer| !is_fallback(buffer)).map(|buffer| buffer.byte_length.0);
        let packed =
            document.root.buffer_views.iter().filter(|view| compression(view).is_some()).map(|view| view.byte_length.0);
        stored.chain(packed).try_for_each(|bytes| reading.totals.buffer_bytes.charge(bytes))?;

        let is_packed = document.root.extensions_required.iter().any(|name| MESHOPT.contains(&&name[..]));
        for (number, buffer) in document.root.buffers.iter().enumerate() {
            // It stands for what the compressed views give.
            if is_fallback(&buffer) || (is_packed && number > 0 && buffer.uri.is_none()) {
                document.buffers.push(Vec::new());
                continue;
            }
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
            reading.totals.buffer_bytes.charge(data.len() as u64 - buffer.byte_length.0)?;
            document.buffers.push(data);
        }
        Ok(document)
    }

    /// The bytes of a `data:` URI, or of a file beside this one.
    pub fn fetch(&self, uri: &str, reading: &mut Reading) -> Result<Vec<u8>> {
        if uri.starts_with("data:") {
            let (kind, data) = uri.split_once(',').ok_or("its data URI has no data")?;
            let data = std::borrow::Cow::from(percent_decode_str(data.trim_end_matches('=')));
            let unpad = || STANDARD_NO_PAD.decode(&data).at(|| "its data URI is damaged".into());
            return if kind.ends_with(";base64") { unpad() } else { Ok(data.into_owned()) };
        }
        if uri.contains("://") {
            return Err(format!("{} is not a file beside the level", quoted(uri)));
        }
        let path = beside(&self.path, &percent_decode_str(uri).decode_utf8_lossy());
        reading.file(&path).at(|| path.display().to_string())
    }

    /// A buffer view's bytes, and its stride if it has one.
    pub fn view(&self, index: Index<buffer::View>) -> Result<(&[u8], Option<usize>)> {
        let view = follow(&self.root.buffer_views, index, "buffer view")?;
        let bytes = match compression(view) {
            Some(packed) => {
                let unpacked = self.unpacked[index.value()].get_or_init(|| self.unpack(packed, view.byte_length.0));
                unpacked.as_deref().map_err(String::clone)
            }
            None => self.slice(view.buffer.value(), view.byte_offset.map_or(0, |offset| offset.0), view.byte_length.0),
        };
        let stride = view.byte_stride.map(|stride| stride.0).filter(|&stride| stride > 0);
        Ok((bytes.at(|| format!("buffer view {}", index.value()))?, stride))
    }

    fn slice(&self, buffer: usize, start: u64, length: u64) -> Result<&[u8]> {
        let bytes = self.buffers.get(buffer).and_then(|buffer| buffer.get(start as usize..)?.get(..length as usize));
        bytes.ok_or_else(|| "it lies outside its buffer".into())
    }

    fn unpack(&self, packed: &Value, length: u64) -> Result<Vec<u8>> {
        let [buffer, start, size, count, stride] = ["buffer", "byteOffset", "byteLength", "count", "byteStride"]
            .map(|key| whole(&packed[key]).map_or(0, u64::from));
        if count * stride != length {
            return Err(format!("it has {length} bytes, but its compressed data has {count} times {stride}"));
        }
        let source = self.slice(buffer as usize, start, size)?;
        let [mode, filter] = ["mode", "filter"].map(|key| packed[key].as_str());
        let (count, stride, workspace) = (count as usize, stride as usize, &mut Default::default());
        let decoded = Mode::parse(mode.unwrap_or_default()).and_then(|mode| {
            if mode != Mode::Attributes {
                return codec::decode_buffer_view(
                    mode,
                    Filter::parse(filter.unwrap_or("NONE"))?,
                    count,
                    stride,
                    source,
                    workspace,
                );
            }
            // The library's call for a whole view lacks the newer vertex format and the colour filter.
            let mut bytes = codec::decode_vertex_buffer(count, stride, source, workspace)?;
            match filter.unwrap_or("NONE") {
                "OCTAHEDRAL" => codec::decode_filter_oct(&mut bytes, count, stride, workspace),
                "QUATERNION" => codec::decode_filter_quat(&mut bytes, count, stride, workspace),
                "EXPONENTIAL" => codec::decode_filter_exp(&mut bytes, count, stride, workspace),
                "COLOR" => codec::decode_filter_color(&mut bytes, count, stride, workspace),
                other => Filter::parse(other).map(drop),
            }?;
            Ok(bytes)
        });
        decoded.at(|| "its compressed data is damaged".into())
    }

    /// Counts numbers that are about to be read or worked on. One accessor may be used any number of times.
    pub fn charge(&self, numbers: usize) -> Result<()> {
        let mut total = self.numbers.get();
        total.charge(numbers as u64).map(|()| self.numbers.set(total))
    }
}

fn compression(view: &buffer::View) -> Option<&Value> {
    MESHOPT.iter().find_map(|name| view.extensions.as_ref()?.others.get(*name))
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
