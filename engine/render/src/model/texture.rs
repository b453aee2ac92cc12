//! Alpha-cut textures and their mipmaps.

use glam::{Vec3, Vec4};
use hemiola_foliage::{Material, Texture, Wrap};
use wgpu::util::DeviceExt;

use super::mipmap::{self, Level};
use crate::buffer::bind_group;
use crate::pass::picture_layout;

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

/// The mean linear colour of what the cut-off keeps; white without a texture.
pub(super) fn mean_color(material: &Material) -> Vec3 {
    let Some(texture) = &material.texture else { return Vec3::ONE };
    let stride = (texture.rgba.len() / 4 / 4096) | 1;
    let kept = texels(material, texture).step_by(stride).filter(|texel| texel[3] >= 128);
    let sum: Vec4 = kept.map(|texel| (Vec4::from(texel.map(f32::from)) / 255.0).powf(2.2).with_w(1.0)).sum();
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
    let data: Vec<u8> = levels.iter().flat_map(|level| level.texels.as_flattened()).copied().collect();
    let [width, height] = levels[0].size;
    let descriptor = wgpu::TextureDescriptor {
        label: Some("cut-out"),
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: levels.len() as u32,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: wgpu::TextureFormat::Rgba8UnormSrgb,
        usage: wgpu::TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
    };
    let texture = device.create_texture_with_data(queue, &descriptor, Default::default(), &data);
    let view = texture.create_view(&Default::default());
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
    (bind_group(device, &picture_layout(device), &resources), data.len() as u64)
}
