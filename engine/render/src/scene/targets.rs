//! The textures that a frame is drawn into on its way to the caller's target.

use crate::buffer::bind_group;
use crate::offscreen::attachment;
use crate::pass::picture_layout;

pub(super) const DEPTH: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Shape {
    pub size: [u32; 2],
    pub samples: u32,
    /// Whether `size` is less than the caller's target.
    pub scaled: bool,
}

pub(super) struct Targets {
    pub shape: Shape,
    depth: wgpu::TextureView,
    multisampled: Option<wgpu::TextureView>,
    small: Option<(wgpu::TextureView, wgpu::BindGroup, wgpu::RenderPipeline)>,
}

impl Targets {
    pub fn new(device: &wgpu::Device, format: wgpu::TextureFormat, shape: Shape) -> Self {
        let view = |label, format, samples, usage| {
            attachment(device, label, shape.size, format, samples, usage).create_view(&Default::default())
        };
        let none = wgpu::TextureUsages::empty();
        let small = shape.scaled.then(|| {
            let view = view("scaled picture", format, 1, wgpu::TextureUsages::TEXTURE_BINDING);
            // On a software driver, filtering every pixel of the target costs more than the smaller picture saves.
            let software = device.adapter_info().device_type == wgpu::DeviceType::Cpu;
            let filter = if software { wgpu::FilterMode::Nearest } else { wgpu::FilterMode::Linear };
            let sampler = wgpu::SamplerDescriptor { mag_filter: filter, min_filter: filter, ..Default::default() };
            let sampler = device.create_sampler(&sampler);
            let resources = [wgpu::BindingResource::TextureView(&view), wgpu::BindingResource::Sampler(&sampler)];
            let bindings = bind_group(device, &picture_layout(device), &resources);
            (view, bindings, upscale_pipeline(device, format))
        });
        Self {
            shape,
            depth: view("depth", DEPTH, shape.samples, none),
            multisampled: (shape.samples > 1).then(|| view("multisampled picture", format, shape.samples, none)),
            small,
        }
    }

    /// Assumes four bytes a pixel in every texture.
    pub fn bytes(&self) -> u64 {
        let Shape { size: [width, height], samples, scaled } = self.shape;
        let layers = samples + if samples > 1 { samples } else { 0 } + u32::from(scaled);
        u64::from(width) * u64::from(height) * 4 * u64::from(layers)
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
        let resolved = self.small.as_ref().map_or(target, |small| &small.0);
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

    /// Stretches a scaled picture over `target`.
    pub fn upscale(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        target: &wgpu::TextureView,
        timestamp_writes: Option<wgpu::RenderPassTimestampWrites<'_>>,
    ) {
        let Some((_, bindings, pipeline)) = &self.small else { return };
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            label: Some("upscale"),
            color_attachments: &[Some(cleared(target))],
            timestamp_writes,
            ..Default::default()
        });
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, bindings, &[]);
        pass.draw(0..3, 0..1);
    }
}

fn cleared(view: &wgpu::TextureView) -> wgpu::RenderPassColorAttachment<'_> {
    let ops = wgpu::Operations { load: wgpu::LoadOp::Clear(wgpu::Color::BLACK), store: wgpu::StoreOp::Store };
    wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops }
}

fn upscale_pipeline(device: &wgpu::Device, format: wgpu::TextureFormat) -> wgpu::RenderPipeline {
    let label = Some("upscale");
    let source = wgpu::ShaderSource::Wgsl(hemiola_shaders::UPSCALE.into());
    let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor { label, source });
    let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
        label,
        bind_group_layouts: &[Some(&picture_layout(device))],
        immediate_size: 0,
    });
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label,
        layout: Some(&layout),
        vertex: wgpu::VertexState { module, entry_point: None, compilation_options: Default::default(), buffers: &[] },
        primitive: Default::default(),
        depth_stencil: None,
        multisample: Default::default(),
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &[Some(format.into())],
        }),
        multiview_mask: None,
        cache: None,
    })
}
