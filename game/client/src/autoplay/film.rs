//! Small copies of finished frames, for clips. The GPU scales them down, so little is read back.

use hemiola_render::{Gpu, GpuError, Offscreen};
use wgpu::{
    Texture, TextureUsages,
    util::{TextureBlitter, TextureBlitterBuilder},
};

use crate::output::Picture;

/// The longer side of a clip, in pixels.
const SIDE: u32 = 320;

pub struct Film {
    /// A window's texture can be copied on every platform, but not sampled.
    copy: Texture,
    blitter: TextureBlitter,
    small: Offscreen,
    size: [u32; 2],
}

impl Film {
    /// `None` if frames like this one cannot be read back.
    pub fn new(gpu: &Gpu, frame: &Texture) -> Option<Self> {
        if !frame.usage().contains(TextureUsages::COPY_SRC) {
            return None;
        }
        let (format, full) = (frame.format(), [frame.width(), frame.height()]);
        let size = full.map(|side| (side * SIDE / full[0].max(full[1]).max(SIDE)).max(1));
        let small = Offscreen::new(gpu, size, format).ok()?;
        let copy = gpu.device().create_texture(&wgpu::TextureDescriptor {
            label: Some("frame for a clip"),
            size: frame.size(),
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: TextureUsages::COPY_DST | TextureUsages::TEXTURE_BINDING,
            view_formats: &[],
        });
        let blitter = TextureBlitterBuilder::new(gpu.device(), format).sample_type(wgpu::FilterMode::Linear).build();
        Some(Self { copy, blitter, small, size })
    }

    pub fn fits(&self, frame: &Texture) -> bool {
        (self.copy.size(), self.copy.format()) == (frame.size(), frame.format())
    }

    pub fn take(&self, gpu: &Gpu, frame: &Texture) -> Result<Picture, GpuError> {
        let mut encoder = gpu.device().create_command_encoder(&Default::default());
        let source = if frame.usage().contains(TextureUsages::TEXTURE_BINDING) {
            frame
        } else {
            encoder.copy_texture_to_texture(frame.as_image_copy(), self.copy.as_image_copy(), frame.size());
            &self.copy
        };
        self.blitter.copy(gpu.device(), &mut encoder, &source.create_view(&Default::default()), self.small.view());
        gpu.queue().submit([encoder.finish()]);
        Ok(Picture { size: self.size, rgba: self.small.read()? })
    }
}
