//! Alpha-cut textures and their mipmaps.

use std::sync::LazyLock;

use glam::{Vec2, Vec3, Vec4};
use hemiola_foliage::{Material, Texture, Wrap};
use wgpu::util::DeviceExt;

use super::mipmap::{self, Level};
use crate::buffer::bind_group;
use crate::pipeline::picture_layout;

/// The texels with alpha shifted so that the material's cut-off lies at one half.
fn texels<'a>(material: &'a Material, texture: &'a Texture) -> impl Iterator<Item = [u8; 4]> + 'a {
    texture.rgba.chunks_exact(4).map(|texel| {
        let (alpha, cutoff) = (f32::from(texel[3]) / 255.0 * material.color[3], material.alpha_cutoff);
        let shifted = match alpha >= cutoff {
            true if cutoff <= 0.0 || cutoff >= 1.0 => 255.0,
            true => 128.0 + 127.0 * (alpha - cutoff) / (1.0 - cutoff),
            false => 127.0 * alpha / cutoff,
        };
        [texel[0], texel[1], texel[2], shifted as u8]
    })
}

/// The texel nearest to `uv`, if the material has a texture.
fn texel_at(material: &Material, uv: Vec2) -> Option<&[u8]> {
    let texture = material.texture.as_deref()?;
    let along = |share: f32, wrap: Wrap, texels: u32| {
        let share = match wrap {
            Wrap::Repeat => share - share.floor(),
            Wrap::Clamp => share,
            Wrap::Mirror => 1.0 - (share.rem_euclid(2.0) - 1.0).abs(),
        };
        ((share * texels as f32) as usize).min(texels as usize - 1)
    };
    let [u, v] = material.sampler.wrap;
    let first = 4 * (along(uv.y, v, texture.height) * texture.width as usize + along(uv.x, u, texture.width));
    Some(&texture.rgba[first..first + 4])
}

/// Whether the cut-off keeps the material at `uv`.
pub(super) fn is_kept(material: &Material, uv: Vec2) -> bool {
    texel_at(material, uv).is_none_or(|texel| f32::from(texel[3]) / 255.0 * material.color[3] >= material.alpha_cutoff)
}

/// The texture's linear colour at `uv`; white without a texture.
pub(super) fn color_at(material: &Material, uv: Vec2) -> Vec3 {
    texel_at(material, uv).map_or(Vec3::ONE, linear)
}

fn linear(texel: &[u8]) -> Vec3 {
    static LINEAR: LazyLock<[f32; 256]> = LazyLock::new(|| {
        let decode = |srgb: f32| if srgb < 0.04045 { srgb / 12.92 } else { ((srgb + 0.055) / 1.055).powf(2.4) };
        std::array::from_fn(|byte| decode(byte as f32 / 255.0))
    });
    Vec3::new(LINEAR[usize::from(texel[0])], LINEAR[usize::from(texel[1])], LINEAR[usize::from(texel[2])])
}

/// The mean linear colour of what the cut-off keeps; white without a texture.
pub(super) fn mean_color(material: &Material) -> Vec3 {
    let Some(texture) = &material.texture else { return Vec3::ONE };
    let stride = (texture.rgba.len() / 4 / 4096) | 1;
    let kept = texels(material, texture).step_by(stride).filter(|texel| texel[3] >= 128);
    let sum: Vec4 = kept.map(|texel| linear(&texel).extend(1.0)).sum();
    sum.truncate() / sum.w.max(1.0)
}

/// Returns the texture's bindings and its size in bytes. Levels that the device cannot hold are left out.
pub(super) fn upload(
    device: &wgpu::Device,
    queue: &wgpu::Queue,
    material: &Material,
    texture: &Texture,
) -> (wgpu::BindGroup, u64) {
    let full = Level { size: [texture.width, texture.height], texels: texels(material, texture).collect() };
    let mut levels = mipmap::chain(full);
    levels.retain(|level| level.size.iter().all(|&side| side <= device.limits().max_texture_dimension_2d));
    let (view, bytes) = create(device, queue, "cut-out", wgpu::TextureFormat::Rgba8UnormSrgb, &levels);
    let [address_mode_u, address_mode_v] = material.sampler.wrap.map(|wrap| match wrap {
        Wrap::Repeat => wgpu::AddressMode::Repeat,
        Wrap::Clamp => wgpu::AddressMode::ClampToEdge,
        Wrap::Mirror => wgpu::AddressMode::MirrorRepeat,
    });
    let sampler = device.create_sampler(&wgpu::SamplerDescriptor {
        address_mode_u,
        address_mode_v,
        mag_filter: if material.sampler.nearest { wgpu::FilterMode::Nearest } else { wgpu::FilterMode::Linear },
        min_filter: wgpu::FilterMode::Linear,
        mipmap_filter: wgpu::MipmapFilterMode::Linear,
        ..Default::default()
    });
    let resources = [wgpu::BindingResource::TextureView(&view), wgpu::BindingResource::Sampler(&sampler)];
    (bind_group(device, &picture_layout(device), &resources), bytes)
}

/// For a picture whose texels are about as large as pixels. Blending four of them costs a software driver too much.
pub(crate) fn cheap_filter(device: &wgpu::Device) -> wgpu::FilterMode {
    let is_software = device.adapter_info().device_type == wgpu::DeviceType::Cpu;
    if is_software { wgpu::FilterMode::Nearest } else { wgpu::FilterMode::Linear }
}

/// Returns a texture with these mipmaps, and its size in bytes.
pub(super) fn create(
    device: &wgpu::Device,
    queue: &wgpu::Queue,
    label: &str,
    format: wgpu::TextureFormat,
    levels: &[Level],
) -> (wgpu::TextureView, u64) {
    let data: Vec<u8> = levels.iter().flat_map(|level| level.texels.as_flattened()).copied().collect();
    let [width, height] = levels[0].size;
    let descriptor = wgpu::TextureDescriptor {
        label: Some(label),
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: levels.len() as u32,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: wgpu::TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
    };
    let texture = device.create_texture_with_data(queue, &descriptor, Default::default(), &data);
    (texture.create_view(&Default::default()), data.len() as u64)
}
