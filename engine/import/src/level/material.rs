//! Base colours, alpha-cut textures and their samplers.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use glam::{Affine2, Vec2};
use gltf_json::Index;
use gltf_json::material::AlphaMode;
use gltf_json::texture::{Info, MagFilter, WrappingMode};
use gltf_json::validation::Checked::Valid;
use hemiola_foliage::{Material, Texture, Wrap};
use serde_json::Value;

use super::document::{Document, follow};
use super::image::Image;
use super::parse::{SPECULAR_GLOSSINESS, TEXTURE_TRANSFORM, WEBP, whole};
use crate::error::{Locate, Result};
use crate::reading::Reading;

/// A material, and how a primitive's texture coordinates feed it.
#[derive(Clone, Default)]
pub(super) struct Look {
    pub material: Material,
    pub uv_set: u32,
    pub uv_transform: Affine2,
    image: Option<usize>,
}

/// The materials in use, by their numbers.
#[derive(Default)]
pub(super) struct Materials(HashMap<usize, Look>);

impl Materials {
    /// Reads these materials without their images, and charges for the texels of those.
    pub fn new(document: &Document, used: BTreeSet<usize>, reading: &mut Reading) -> Result<Self> {
        let read = |number: usize| Ok((number, read_look(document, number).at(|| format!("material {number}"))?));
        let materials = Self(used.into_iter().map(read).collect::<Result<_>>()?);
        for number in materials.images() {
            // One that cannot be opened is reported when it is decoded.
            let texels = with_image(document, number, reading, |image| Ok(image.width * image.height));
            let charged = reading.totals.texels.charge(texels.unwrap_or(0).into());
            charged.map_err(|cause| format!("image {number}: {cause}; use smaller textures"))?;
        }
        Ok(materials)
    }

    fn images(&self) -> BTreeSet<usize> {
        self.0.values().filter_map(|look| look.image).collect()
    }

    pub fn decode_images(&mut self, document: &Document, reading: &mut Reading) {
        let (images, mut textures) = (self.images(), HashMap::<usize, Arc<Texture>>::new());
        for (done, &number) in images.iter().enumerate() {
            reading.report("decoding images", done, images.len());
            match with_image(document, number, reading, |image| image.decode()) {
                Ok(texture) => _ = textures.insert(number, Arc::new(texture)),
                Err(cause) => reading.flaws.note("images are left out", || format!("image {number}: {cause}")),
            }
        }
        for look in self.0.values_mut() {
            look.material.texture = look.image.and_then(|image| textures.get(&image).cloned());
        }
    }

    pub fn look(&self, index: Option<Index<gltf_json::Material>>) -> Look {
        index.and_then(|index| self.0.get(&index.value()).cloned()).unwrap_or_default()
    }
}

fn read_look(document: &Document, number: usize) -> Result<Look> {
    let (root, mut look) = (&document.root, Look::default());
    let source = root.materials.get(number).ok_or("it does not exist")?;
    look.material.double_sided = source.double_sided;
    look.material.alpha_cutoff = match source.alpha_mode {
        Valid(AlphaMode::Mask) => source.alpha_cutoff.unwrap_or_default().0,
        Valid(AlphaMode::Blend) => 0.5,
        _ => 0.0,
    };
    let info;
    (look.material.color, info) = base_color(document, source)?;
    let Some(info) = info else { return Ok(look) };

    let texture = follow(&root.textures, info.index, "texture")?;
    // Naming an image of any other format gives the right reason for leaving it out.
    let sources =
        texture.extensions.iter().flat_map(|found| found.others.get(WEBP).into_iter().chain(found.others.values()));
    let other = sources.filter_map(|found| whole(&found["source"])).next();
    let core = Some(texture.source.value()).filter(|image| *image < root.images.len());
    look.image = Some(core.or(other.map(|image| image as usize)).unwrap_or(texture.source.value()));
    if let Some(sampler) = texture.sampler.and_then(|sampler| root.samplers.get(sampler.value())) {
        look.material.sampler.wrap = [sampler.wrap_s, sampler.wrap_t].map(|mode| match mode {
            Valid(WrappingMode::ClampToEdge) => Wrap::Clamp,
            Valid(WrappingMode::MirroredRepeat) => Wrap::Mirror,
            _ => Wrap::Repeat,
        });
        look.material.sampler.nearest = sampler.mag_filter == Some(Valid(MagFilter::Nearest));
    }
    look.uv_set = info.tex_coord;
    if let Some(moved) = info.extensions.as_ref().and_then(|found| found.others.get(TEXTURE_TRANSFORM)) {
        let pair = |key: &str, default| Vec2::from(numbers(&moved[key], default));
        let angle = -moved["rotation"].as_f64().unwrap_or(0.0) as f32;
        look.uv_transform = Affine2::from_scale_angle_translation(pair("scale", 1.0), angle, pair("offset", 0.0));
        look.uv_set = whole(&moved["texCoord"]).unwrap_or(look.uv_set);
    }
    Ok(look)
}

/// A specular-glossiness material's is its diffuse colour, unless it has a metallic-roughness one to fall back on.
fn base_color(document: &Document, source: &gltf_json::Material) -> Result<([f32; 4], Option<Info>)> {
    let core = &source.pbr_metallic_roughness;
    let is_given = core.base_color_texture.is_some() || core.base_color_factor.0 != [1.0; 4];
    let is_required = document.root.extensions_required.iter().any(|name| name == SPECULAR_GLOSSINESS);
    let glossy = source.extensions.as_ref().and_then(|found| found.others.get(SPECULAR_GLOSSINESS));
    let Some(glossy) = glossy.filter(|_| is_required || !is_given) else {
        return Ok((core.base_color_factor.0, core.base_color_texture.clone()));
    };
    let info = serde_json::from_str(&glossy["diffuseTexture"].to_string()).at(|| "its diffuse texture".into())?;
    Ok((numbers(&glossy["diffuseFactor"], 1.0), info))
}

fn numbers<const N: usize>(list: &Value, default: f32) -> [f32; N] {
    std::array::from_fn(|index| list[index].as_f64().map_or(default, |number| number as f32))
}

fn with_image<T>(
    document: &Document,
    number: usize,
    reading: &mut Reading,
    work: impl FnOnce(Image) -> Result<T>,
) -> Result<T> {
    let image = document.root.images.get(number).ok_or("it does not exist")?;
    match (&image.uri, image.buffer_view) {
        (Some(uri), _) => work(Image::open(&document.fetch(uri, reading)?)?),
        (None, Some(view)) => work(Image::open(document.view(view)?.0)?),
        (None, None) => Err("it has no data".into()),
    }
}
