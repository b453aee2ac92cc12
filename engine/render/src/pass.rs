//! The pipelines and the view of one render pass.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Mutex, PoisonError};

use glam::Vec3;

use crate::buffer::{Buffer, READ, UNIFORM, bind_group, bind_layout};
use crate::offscreen::attachment;
use crate::view::{View, ViewUniform};

/// The attachments of a render pass, and its depth convention.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PassFormat {
    /// The colour attachment's format, or `None` for a depth-only pass such as a shadow map. Float and sRGB
    /// formats receive linear colour; plain 8- and 10-bit ones receive sRGB.
    pub color: Option<wgpu::TextureFormat>,
    /// The depth attachment's format.
    pub depth: wgpu::TextureFormat,
    /// `Less` by default; `Greater` for reversed depth.
    pub depth_compare: wgpu::CompareFunction,
    /// None by default.
    pub depth_bias: wgpu::DepthBiasState,
    /// Samples a pixel; 1 by default.
    pub samples: u32,
}

impl PassFormat {
    /// A single-sampled pass in which nearer things have less depth.
    pub fn new(color: Option<wgpu::TextureFormat>, depth: wgpu::TextureFormat) -> Self {
        Self { color, depth, depth_compare: wgpu::CompareFunction::Less, depth_bias: Default::default(), samples: 1 }
    }

    pub(crate) fn encodes_srgb(&self) -> bool {
        use wgpu::TextureFormat::{Bgra8Unorm, Rgb10a2Unorm, Rgba8Unorm};
        matches!(self.color, Some(Rgba8Unorm | Bgra8Unorm | Rgb10a2Unorm))
    }
}

/// A vertex stage, and how its triangles meet the target.
pub(crate) struct Program {
    pub source: &'static str,
    pub entry: &'static str,
    pub buffers: &'static [Option<wgpu::VertexBufferLayout<'static>>],
    /// Storage buffers in group 1.
    pub storage: usize,
    pub layer: Layer,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Layer {
    /// Opaque, and the only layer that receives cheap shadows.
    Ground,
    Solid,
    Translucent,
    /// Fills what is left, in the order drawn.
    Sky,
}

/// What a part of a mesh asks of the pipeline.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Finish {
    pub cut_out: bool,
    pub both_faces: bool,
}

/// A shadow map, and how many samples of it each kind of surface takes.
pub(crate) struct ShadowInput<'a> {
    pub map: &'a wgpu::TextureView,
    pub ground_taps: u32,
    pub solid_taps: u32,
}

/// What gardens need in order to be drawn in one of your render passes: pipelines for its format, and its view.
///
/// Make one for each pass of your frame and keep it. Pipelines are compiled when first needed.
pub struct PassSetup {
    device: wgpu::Device,
    queue: wgpu::Queue,
    format: PassFormat,
    ground_taps: u32,
    solid_taps: u32,
    uniform: Buffer,
    layout: wgpu::BindGroupLayout,
    bindings: wgpu::BindGroup,
    pipelines: Mutex<HashMap<Variant, wgpu::RenderPipeline>>,
}

/// What tells the pipelines of one [`PassSetup`] apart.
#[derive(PartialEq, Eq, Hash)]
struct Variant {
    entry: &'static str,
    layer: Layer,
    finish: Finish,
    taps: u32,
    samples: u32,
}

impl PassSetup {
    /// Prepares for passes of this format. One that the device cannot draw to is a wgpu error in the first draw.
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue, format: PassFormat) -> Self {
        let uniform = Buffer::with_size(device, "view", wgpu::BufferUsages::UNIFORM, size_of::<ViewUniform>() as u64);
        let types = [
            UNIFORM,
            texture_binding(wgpu::TextureSampleType::Depth),
            wgpu::BindingType::Sampler(wgpu::SamplerBindingType::Comparison),
        ];
        let layout = bind_layout(device, wgpu::ShaderStages::VERTEX_FRAGMENT, &types);
        let depth = wgpu::TextureFormat::Depth16Unorm;
        let map = attachment(device, "no shadows", [1, 1], depth, 1, wgpu::TextureUsages::TEXTURE_BINDING);
        Self {
            bindings: view_bindings(device, &layout, &uniform, &map.create_view(&Default::default())),
            device: device.clone(),
            queue: queue.clone(),
            format,
            ground_taps: 0,
            solid_taps: 0,
            uniform,
            layout,
            pipelines: Mutex::default(),
        }
    }

    /// Keeps the pipelines compiled so far, so that a change of quality stalls at most once.
    pub(crate) fn set_shadows(&mut self, shadows: &ShadowInput<'_>) {
        self.bindings = view_bindings(&self.device, &self.layout, &self.uniform, shadows.map);
        (self.ground_taps, self.solid_taps) = (shadows.ground_taps, shadows.solid_taps);
    }

    pub(crate) fn set_samples(&mut self, samples: u32) {
        self.format.samples = samples;
    }

    /// Sets the view for the next submission.
    pub fn set_view(&mut self, view: &View) {
        self.set_uniform(&view.into());
    }

    pub(crate) fn set_uniform(&mut self, uniform: &ViewUniform) {
        self.uniform.write(&self.queue, 0, std::slice::from_ref(uniform));
    }

    /// The value that clears the target to a linear colour.
    pub(crate) fn clear_color(&self, color: Vec3) -> wgpu::Color {
        let srgb =
            |linear: f32| if linear < 0.003_130_8 { 12.92 * linear } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 };
        let [r, g, b] = if self.format.encodes_srgb() { color.map(srgb) } else { color }.as_dvec3().into();
        wgpu::Color { r, g, b, a: 1.0 }
    }

    /// Sets the pipeline and the view.
    pub(crate) fn bind(&self, pass: &mut wgpu::RenderPass<'_>, program: &Program, finish: Finish) {
        pass.set_pipeline(&self.pipeline(program, finish));
        pass.set_bind_group(0, &self.bindings, &[]);
    }

    /// Compiles it if this is its first use.
    fn pipeline(&self, program: &Program, finish: Finish) -> wgpu::RenderPipeline {
        let taps = match program.layer {
            Layer::Ground => self.ground_taps,
            Layer::Solid => self.solid_taps,
            Layer::Translucent | Layer::Sky => 0,
        };
        let variant =
            Variant { entry: program.entry, layer: program.layer, finish, taps, samples: self.format.samples };
        let mut pipelines = self.pipelines.lock().unwrap_or_else(PoisonError::into_inner);
        pipelines.entry(variant).or_insert_with(|| self.compile(program, finish, taps)).clone()
    }

    fn compile(&self, program: &Program, finish: Finish, taps: u32) -> wgpu::RenderPipeline {
        let _zone = hemiola_trace::zone!("compile pipeline");
        let (device, format, label) = (&self.device, self.format, Some(program.entry));
        let source = wgpu::ShaderSource::Wgsl(program.source.into());
        let module = device.create_shader_module(wgpu::ShaderModuleDescriptor { label, source });
        let storage = (program.storage > 0).then(|| storage_layout(device, program.storage));
        let texture = finish.cut_out.then(|| picture_layout(device));
        let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label,
            bind_group_layouts: &[Some(&self.layout), storage.as_ref(), texture.as_ref()],
            immediate_size: 0,
        });

        let constants = [
            ("SHADOW_TAPS", f64::from(taps)),
            ("ENCODE_SRGB", f64::from(format.encodes_srgb())),
            ("CUT_OUT", f64::from(finish.cut_out)),
            ("DEPTH_ONLY", f64::from(format.color.is_none())),
        ];
        let options = wgpu::PipelineCompilationOptions { constants: &constants, ..Default::default() };
        let blend = (program.layer == Layer::Translucent).then_some(wgpu::BlendState::ALPHA_BLENDING);
        let targets =
            [format.color.map(|format| wgpu::ColorTargetState { format, blend, write_mask: wgpu::ColorWrites::ALL })];
        let fragment = match (format.color.is_some(), finish.cut_out) {
            (true, false) => Some("plain"),
            (true, true) => Some("cut_out"),
            (false, true) => Some("cut_out_depth"),
            (false, false) => None,
        };
        // Cards face the camera, so a shadow pass may see their backs.
        let both_faces = finish.both_faces || format.color.is_none();

        device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label,
            layout: Some(&layout),
            vertex: wgpu::VertexState {
                module: &module,
                entry_point: label,
                compilation_options: options.clone(),
                buffers: program.buffers,
            },
            primitive: wgpu::PrimitiveState {
                cull_mode: (!both_faces).then_some(wgpu::Face::Back),
                ..Default::default()
            },
            depth_stencil: Some(wgpu::DepthStencilState {
                format: format.depth,
                depth_write_enabled: Some(matches!(program.layer, Layer::Ground | Layer::Solid)),
                depth_compare: Some(match program.layer {
                    Layer::Sky => wgpu::CompareFunction::GreaterEqual,
                    _ => format.depth_compare,
                }),
                stencil: Default::default(),
                bias: format.depth_bias,
            }),
            multisample: wgpu::MultisampleState { count: format.samples, ..Default::default() },
            fragment: fragment.map(|entry| wgpu::FragmentState {
                module: &module,
                entry_point: Some(entry),
                compilation_options: options,
                targets: &targets[..usize::from(format.color.is_some())],
            }),
            multiview_mask: None,
            cache: None,
        })
    }
}

impl fmt::Debug for PassSetup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PassSetup").field("format", &self.format).finish_non_exhaustive()
    }
}

fn view_bindings(
    device: &wgpu::Device,
    layout: &wgpu::BindGroupLayout,
    view: &Buffer,
    shadow_map: &wgpu::TextureView,
) -> wgpu::BindGroup {
    let sampler = device.create_sampler(&wgpu::SamplerDescriptor {
        mag_filter: wgpu::FilterMode::Linear,
        min_filter: wgpu::FilterMode::Linear,
        compare: Some(wgpu::CompareFunction::LessEqual),
        ..Default::default()
    });
    let resources = [
        view.raw.as_entire_binding(),
        wgpu::BindingResource::TextureView(shadow_map),
        wgpu::BindingResource::Sampler(&sampler),
    ];
    bind_group(device, layout, &resources)
}

const fn texture_binding(sample_type: wgpu::TextureSampleType) -> wgpu::BindingType {
    wgpu::BindingType::Texture { sample_type, view_dimension: wgpu::TextureViewDimension::D2, multisampled: false }
}

/// The layout of `count` storage buffers that a vertex stage reads.
pub(crate) fn storage_layout(device: &wgpu::Device, count: usize) -> wgpu::BindGroupLayout {
    bind_layout(device, wgpu::ShaderStages::VERTEX, &vec![READ; count])
}

/// The layout of a colour texture and its sampler.
pub(crate) fn picture_layout(device: &wgpu::Device) -> wgpu::BindGroupLayout {
    let types = [
        texture_binding(wgpu::TextureSampleType::Float { filterable: true }),
        wgpu::BindingType::Sampler(wgpu::SamplerBindingType::Filtering),
    ];
    bind_layout(device, wgpu::ShaderStages::FRAGMENT, &types)
}

/// The layout of a buffer with one `T` for each vertex.
pub(crate) const fn per_vertex<T>(
    attributes: &'static [wgpu::VertexAttribute],
) -> Option<wgpu::VertexBufferLayout<'static>> {
    let array_stride = size_of::<T>() as u64;
    Some(wgpu::VertexBufferLayout { array_stride, step_mode: wgpu::VertexStepMode::Vertex, attributes })
}

/// The layout of a buffer with one `T` for each instance.
pub(crate) const fn per_instance<T>(
    attributes: &'static [wgpu::VertexAttribute],
) -> Option<wgpu::VertexBufferLayout<'static>> {
    let array_stride = size_of::<T>() as u64;
    Some(wgpu::VertexBufferLayout { array_stride, step_mode: wgpu::VertexStepMode::Instance, attributes })
}
