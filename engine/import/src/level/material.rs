//! Base colours and alpha-cut textures.

use std::collections::HashMap;
use std::io::Cursor;
use std::sync::Arc;

use glam::{Affine2, Vec2};
use gltf_json::material::AlphaMode;
use gltf_json::validation::Checked::Valid;
use gltf_json::{Image, Index};
use hemiola_foliage::{MAX_TEXTURE_SIZE, Material, Texture};
use serde_json::Value;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::document::{Document, follow};
use crate::error::Result;
use crate::reading::Reading;

/// A material, and how a primitive's texture coordinates feed it.
#[derive(Default)]
pub(super) struct Look {
    pub material: Material,
    pub uv_set: u32,
    pub uv_transform: Affine2,
}

/// The images decoded so far; `None` for one that could not be.
#[derive(Default)]
pub(super) struct Materials(HashMap<usize, Option<Arc<Texture>>>);

impl Materials {
    pub fn look(
        &mut self,
        document: &Document,
        index: Index<gltf_json::Material>,
        reading: &mut Reading,
    ) -> Result<Look> {
        let source = follow(&document.root.materials, index, "material")?;
        let mut look = Look::default();
        look.material.color = source.pbr_metallic_roughness.base_color_factor.0;
        look.material.double_sided = source.double_sided;
        look.material.alpha_cutoff = match source.alpha_mode {
            Valid(AlphaMode::Mask) => source.alpha_cutoff.unwrap_or_default().0,
            Valid(AlphaMode::Blend) => 0.5,
            _ => 0.0,
        };
        let Some(info) = &source.pbr_metallic_roughness.base_color_texture else { return Ok(look) };
        let image = follow(&document.root.textures, info.index, "texture")?.source;
        let texture = self.0.entry(image.value()).or_insert_with(|| {
            let texture = read_image(document, image, reading);
            texture
                .map_err(|cause| reading.warn(format!("image {} is left out: {cause}", image.value())))
                .ok()
                .map(Arc::new)
        });
        look.material.texture = texture.clone();
        look.uv_set = info.tex_coord;
        if let Some(moved) = info.extensions.as_ref().and_then(|found| found.others.get("KHR_texture_transform")) {
            let number = |value: &Value, default| value.as_f64().map_or(default, |number| number as f32);
            let pair = |key: &str, default| Vec2::new(number(&moved[key][0], default), number(&moved[key][1], default));
            let angle = -number(&moved["rotation"], 0.0);
            look.uv_transform = Affine2::from_scale_angle_translation(pair("scale", 1.0), angle, pair("offset", 0.0));
            look.uv_set = moved["texCoord"].as_u64().map_or(look.uv_set, |set| set as u32);
        }
        Ok(look)
    }
}

fn read_image(document: &Document, index: Index<Image>, reading: &mut Reading) -> Result<Texture> {
    let image = follow(&document.root.images, index, "image")?;
    let bytes = match (&image.uri, image.buffer_view) {
        (Some(uri), _) => document.fetch(uri, reading)?,
        (None, Some(view)) => document.view(view)?.0.to_vec(),
        (None, None) => return Err("it has no data".into()),
    };
    match bytes[..] {
        [0x89, b'P', b'N', b'G', ..] => decode_png(&bytes),
        [0xff, 0xd8, ..] => decode_jpeg(&bytes),
        _ => Err("it is neither PNG nor JPEG".into()),
    }
}

fn decode_png(bytes: &[u8]) -> Result<Texture> {
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    let mut reader = decoder.read_info().map_err(|error| error.to_string())?;
    let (width, height) = reader.info().size();
    if width.max(height) > MAX_TEXTURE_SIZE {
        return Err(format!("it is {width}x{height}, and the limit is {MAX_TEXTURE_SIZE} a side"));
    }
    let mut samples = vec![0; reader.output_buffer_size().unwrap_or(0)];
    let frame = reader.next_frame(&mut samples).map_err(|error| error.to_string())?;
    Ok(to_rgba(frame.width, frame.height, &samples[..frame.buffer_size()], frame.color_type.samples()))
}

fn decode_jpeg(bytes: &[u8]) -> Result<Texture> {
    let limit = MAX_TEXTURE_SIZE as usize;
    let options =
        DecoderOptions::default().set_max_width(limit).set_max_height(limit).jpeg_set_out_colorspace(ColorSpace::RGB);
    let mut decoder = zune_jpeg::JpegDecoder::new_with_options(ZCursor::new(bytes), options);
    let samples = decoder.decode().map_err(|error| error.to_string())?;
    let (info, space) = decoder.info().zip(decoder.output_colorspace()).ok_or("it has no header")?;
    Ok(to_rgba(info.width.into(), info.height.into(), &samples, space.num_components().max(1)))
}

fn to_rgba(width: u32, height: u32, samples: &[u8], channels: usize) -> Texture {
    let texel = |texel: &[u8]| match *texel {
        [red, green, blue, alpha, ..] => [red, green, blue, alpha],
        [red, green, blue] => [red, green, blue, 255],
        [grey, alpha] => [grey, grey, grey, alpha],
        _ => [texel[0], texel[0], texel[0], 255],
    };
    Texture { width, height, rgba: samples.chunks_exact(channels).flat_map(texel).collect() }
}
