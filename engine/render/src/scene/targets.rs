//! The textures that a frame is drawn into on its way to the caller's target.

use crate::buffer::bind_group;
use crate::model::cheap_filter;
use crate::offscreen::attachment;
use crate::pipeline::picture_layout;

pub(super) const DEPTH: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Shape {
    pub size: [u32; 2],
    pub samples: u32,
    /// Whether `size` is less than the caller's target.
    pub scaled: bool,
    pub finished: bool,
}

/// A texture that one pass draws and a later one samples.
pub(super) struct Picture {
    pub view: wgpu::TextureView,
    pub bindings: wgpu::BindGroup,
}

pub(super) struct Targets {
    pub shape: Shape,
    depth: wgpu::TextureView,
    multisampled: Option<wgpu::TextureView>,
    /// The scene, unless it is drawn straight into the caller's target.
    pub scene: Option<Picture>,
    /// The finishing pass's highlights, before and after they are blurred.
    pub glow: Option<[Picture; 2]>,
}

impl Targets {
    pub fn new(device: &wgpu::Device, format: wgpu::TextureFormat, shape: Shape) -> Self {
        let view = |label, format, samples, usage| {
            attachment(device, label, shape.size, format, samples, usage).create_view(&Default::default())
        };
        let none = wgpu::TextureUsages::empty();
        let filter = if shape.finished { wgpu::FilterMode::Linear } else { cheap_filter(device) };
        let picture = |label, size| {
            let texture = attachment(device, label, size, format, 1, wgpu::TextureUsages::TEXTURE_BINDING);
            let view = texture.create_view(&Default::default());
            let sampler = wgpu::SamplerDescriptor { mag_filter: filter, min_filter: filter, ..Default::default() };
            let sampler = device.create_sampler(&sampler);
            let resources = [wgpu::BindingResource::TextureView(&view), wgpu::BindingResource::Sampler(&sampler)];
            Picture { bindings: bind_group(device, &picture_layout(device), &resources), view }
        };
        Self {
            shape,
            depth: view("depth", DEPTH, shape.samples, none),
            multisampled: (shape.samples > 1).then(|| view("multisampled picture", format, shape.samples, none)),
            scene: (shape.scaled || shape.finished).then(|| picture("scene", shape.size)),
            glow: shape
                .finished
                .then(|| ["highlights", "glow"].map(|label| picture(label, shape.size.map(|side| side / 4)))),
        }
    }

    /// Assumes four bytes a pixel in every texture.
    pub fn bytes(&self) -> u64 {
        let Shape { size: [width, height], samples, finished, .. } = self.shape;
        let layers = samples + if samples > 1 { samples } else { 0 } + u32::from(self.scene.is_some());
        let bytes = u64::from(width) * u64::from(height) * 4;
        bytes * u64::from(layers) + u64::from(finished) * bytes / 8
    }

    /// Begins the main pass of a frame that ends in `target`.
    pub fn begin<'a>(
        &self,
        encoder: &'a mut wgpu::CommandEncoder,
        target: &wgpu::TextureView,
        background: wgpu::Color,
        timestamp_writes: Option<wgpu::RenderPassTimestampWrites<'_>>,
    ) -> wgpu::RenderPass<'a> {
        let mut color = self.color(target);
        color.ops.load = wgpu::LoadOp::Clear(background);
        encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            label: Some("scene"),
            color_attachments: &[Some(color)],
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &self.depth,
                depth_ops: Some(wgpu::Operations { load: wgpu::LoadOp::Clear(0.0), store: wgpu::StoreOp::Discard }),
                stencil_ops: None,
            }),
            timestamp_writes,
            ..Default::default()
        })
    }

    fn color<'a>(&'a self, target: &'a wgpu::TextureView) -> wgpu::RenderPassColorAttachment<'a> {
        let resolved = self.scene.as_ref().map_or(target, |scene| &scene.view);
        match &self.multisampled {
            Some(view) => {
                let mut attachment = cleared(view);
                attachment.resolve_target = Some(resolved);
                attachment.ops.store = wgpu::StoreOp::Discard;
                attachment
            }
            None => cleared(resolved),
        }
    }
}

pub(super) fn cleared(view: &wgpu::TextureView) -> wgpu::RenderPassColorAttachment<'_> {
    let ops = wgpu::Operations { load: wgpu::LoadOp::Clear(wgpu::Color::BLACK), store: wgpu::StoreOp::Store };
    wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops }
}
