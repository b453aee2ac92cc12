//! The maps of the ground that the tiles in use lie on, as textures.

use std::sync::Arc;

use hemiola_foliage::Ground;
use wgpu::util::DeviceExt;

use crate::RenderError;
use crate::buffer::Usage;
use crate::model::pack_color;
use crate::pass::array_view;

pub(super) struct GroundTextures {
    pub ground: Option<Arc<Ground>>,
    pub surface: wgpu::TextureView,
    pub density: wgpu::TextureView,
    usage: Usage,
}

impl GroundTextures {
    /// With no ground they are one texel each, so that there is something to bind.
    pub fn blank(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        Self::upload(device, queue, ([1, 1], &[[0; 2]]), ([1, 1], &[0]))
    }

    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue, ground: &Arc<Ground>) -> Result<Self, RenderError> {
        let maps = ground.maps();
        let longest = device.limits().max_texture_dimension_2d;
        let [width, depth] = maps.density_size;
        RenderError::check("samples along a side of the ground", width.max(depth) as usize, longest.into())?;
        let sample = |(index, &height): (usize, &i32)| {
            let color = pack_color(maps.colors.get(index).copied().unwrap_or_default(), 0.0);
            [(height as f32 / 1000.0).to_bits(), u32::from_le_bytes(color)]
        };
        let surface: Vec<[u32; 2]> = maps.heights.iter().enumerate().map(sample).collect();
        let densities =
            if maps.densities.is_empty() { ([1, 1], &[0][..]) } else { (maps.density_size, &maps.densities[..]) };
        Ok(Self { ground: Some(ground.clone()), ..Self::upload(device, queue, (maps.size, &surface), densities) })
    }

    fn upload(
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        (size, surface): ([u32; 2], &[[u32; 2]]),
        (density_size, densities): ([u32; 2], &[u8]),
    ) -> Self {
        let texture = |label, format, size: [u32; 2], layers: usize, data: &[u8]| {
            let descriptor = wgpu::TextureDescriptor {
                label: Some(label),
                size: wgpu::Extent3d { width: size[0], height: size[1], depth_or_array_layers: layers as u32 },
                mip_level_count: 1,
                sample_count: 1,
                dimension: wgpu::TextureDimension::D2,
                format,
                usage: wgpu::TextureUsages::TEXTURE_BINDING,
                view_formats: &[],
            };
            device.create_texture_with_data(queue, &descriptor, Default::default(), data)
        };
        let bytes = (size_of_val(surface) + densities.len()) as u64;
        let kinds = densities.len() / (density_size[0] * density_size[1]) as usize;
        let surface = texture("ground", wgpu::TextureFormat::Rg32Uint, size, 1, bytemuck::cast_slice(surface));
        Self {
            ground: None,
            surface: surface.create_view(&Default::default()),
            density: array_view(&texture(
                "ground density",
                wgpu::TextureFormat::R8Uint,
                density_size,
                kinds,
                densities,
            )),
            usage: Usage { resident: bytes, uploaded: bytes },
        }
    }

    pub fn account(&mut self, usage: &mut Usage) {
        usage.resident += self.usage.resident;
        usage.uploaded += std::mem::take(&mut self.usage.uploaded);
    }
}
