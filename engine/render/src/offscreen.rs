//! A colour target without a window, and reading it back.

use crate::{Gpu, GpuError, RenderError, readback};

/// A texture to draw into and read back.
#[derive(Debug)]
pub struct Offscreen {
    gpu: Gpu,
    texture: wgpu::Texture,
    view: wgpu::TextureView,
}

impl Offscreen {
    /// The usual format. The renderers encode sRGB for it at each vertex, which costs a
    /// software driver less than its own encoding of each pixel.
    pub const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;

    /// A target of `size` pixels, or of one for a side of zero. `format` is [`FORMAT`](Self::FORMAT), or a surface's.
    ///
    /// # Errors
    ///
    /// If a side is too long for the device, or the format does not have 8 bits each of RGBA or BGRA.
    pub fn new(gpu: &Gpu, size: [u32; 2], format: wgpu::TextureFormat) -> Result<Self, RenderError> {
        use wgpu::TextureFormat::{Bgra8Unorm, Rgba8Unorm};
        if !matches!(format.remove_srgb_suffix(), Rgba8Unorm | Bgra8Unorm) {
            return Err(RenderError::Unreadable(format));
        }
        let longest = gpu.device.limits().max_texture_dimension_2d;
        RenderError::check("pixels along a side", size[0].max(size[1]) as usize, longest.into())?;
        let texture = attachment(&gpu.device, "offscreen", size, format, 1, wgpu::TextureUsages::COPY_SRC);
        Ok(Self { gpu: gpu.clone(), view: texture.create_view(&Default::default()), texture })
    }

    /// The view to draw into.
    pub fn view(&self) -> &wgpu::TextureView {
        &self.view
    }

    /// Waits for the GPU and returns the picture as sRGB RGBA bytes, top row first.
    ///
    /// # Errors
    ///
    /// If the device is lost, or in a browser, which cannot wait.
    pub fn read(&self) -> Result<Vec<u8>, GpuError> {
        let (gpu, row) = (&self.gpu, self.texture.width() * 4);
        let stride = row.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let bytes = u64::from(stride) * u64::from(self.texture.height());
        let copy = |encoder: &mut wgpu::CommandEncoder, buffer: &wgpu::Buffer| {
            let layout = wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(stride), rows_per_image: None };
            let target = wgpu::TexelCopyBufferInfo { buffer, layout };
            encoder.copy_texture_to_buffer(self.texture.as_image_copy(), target, self.texture.size());
        };
        let padded = gpu.guard(|| readback::blocking(&gpu.device, &gpu.queue, bytes, copy))??;
        let mut pixels = padded.chunks(stride as usize).map(|line| &line[..row as usize]).collect::<Vec<_>>().concat();
        if self.texture.format().remove_srgb_suffix() == wgpu::TextureFormat::Bgra8Unorm {
            pixels.chunks_exact_mut(4).for_each(|pixel| pixel.swap(0, 2));
        }
        Ok(pixels)
    }
}

/// A two-dimensional render attachment.
pub(crate) fn attachment(
    device: &wgpu::Device,
    label: &str,
    [width, height]: [u32; 2],
    format: wgpu::TextureFormat,
    sample_count: u32,
    usage: wgpu::TextureUsages,
) -> wgpu::Texture {
    device.create_texture(&wgpu::TextureDescriptor {
        label: Some(label),
        size: wgpu::Extent3d { width: width.max(1), height: height.max(1), depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: usage | wgpu::TextureUsages::RENDER_ATTACHMENT,
        view_formats: &[],
    })
}
