//! Render pipelines: what tells them apart, and a cache that any thread may fill.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::buffer::{READ, UNIFORM, bind_layout};
use crate::{PassFormat, Shadows};

/// A vertex stage, and how its triangles meet the target.
#[derive(Clone, Copy)]
pub(crate) struct Program {
    pub source: &'static str,
    pub entry: &'static str,
    pub buffers: &'static [Option<wgpu::VertexBufferLayout<'static>>],
    /// Storage buffers in group 1.
    pub storage: usize,
    pub layer: Layer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Layer {
    Solid,
    Plant,
    /// Of so few and so small triangles that their corners tell enough about shadows.
    SmallPlant,
    Impostor,
    Ground,
    Translucent,
    /// Fills what is left, in the order drawn.
    Sky,
    /// The same, with a colour for each pixel.
    PaintedSky,
}

impl Layer {
    fn is_opaque(self) -> bool {
        self <= Self::Ground
    }

    /// The shadows that it takes where a pass has these, and whether it looks them up for each pixel.
    fn receives(self, shadows: Shadows) -> (Shadows, bool) {
        match (self, shadows) {
            (Self::Solid | Self::Plant | Self::Impostor | Self::Ground, Shadows::All) => (shadows, true),
            (Self::Ground, Shadows::Hosts) => (shadows, true),
            (Self::Plant | Self::SmallPlant | Self::Ground, _) => (shadows, false),
            _ => (Shadows::Off, false),
        }
    }
}

/// What a part of a mesh asks of the pipeline.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Finish {
    pub cut_out: bool,
    pub both_faces: bool,
    pub cross_fade: bool,
}

/// What a pass asks of all its pipelines.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Style {
    pub samples: u32,
    pub shadows: Shadows,
    pub weather: bool,
}

/// What tells the pipelines of one format apart.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Variant {
    entry: &'static str,
    layer: Layer,
    finish: Finish,
    style: Style,
    pixel_shadows: bool,
}

pub(crate) struct Pipelines {
    pub device: wgpu::Device,
    pub format: PassFormat,
    pub view_layout: wgpu::BindGroupLayout,
    modules: Mutex<HashMap<&'static str, wgpu::ShaderModule>>,
    compiled: Mutex<HashMap<Variant, wgpu::RenderPipeline>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Pipelines {
    pub fn new(device: &wgpu::Device, format: PassFormat) -> Self {
        let types = [
            UNIFORM,
            texture_binding(wgpu::TextureSampleType::Depth, wgpu::TextureViewDimension::D2Array),
            wgpu::BindingType::Sampler(wgpu::SamplerBindingType::Comparison),
        ];
        let view_layout = bind_layout(device, wgpu::ShaderStages::VERTEX_FRAGMENT, &types);
        Self { device: device.clone(), format, view_layout, modules: Mutex::default(), compiled: Mutex::default() }
    }

    pub fn count(&self) -> usize {
        lock(&self.compiled).len()
    }

    pub fn has(&self, program: &Program, finish: Finish, style: Style) -> bool {
        lock(&self.compiled).contains_key(&self.variant(program, finish, style))
    }

    /// Compiles it if this is its first use. No lock is held meanwhile, so another thread can go on drawing.
    pub fn get(&self, program: &Program, finish: Finish, style: Style) -> wgpu::RenderPipeline {
        let variant = self.variant(program, finish, style);
        let known = lock(&self.compiled).get(&variant).cloned();
        known.unwrap_or_else(|| {
            let pipeline = self.compile(program, variant);
            lock(&self.compiled).insert(variant, pipeline.clone());
            pipeline
        })
    }

    fn variant(&self, program: &Program, mut finish: Finish, style: Style) -> Variant {
        let (shadows, pixel_shadows) = program.layer.receives(style.shadows);
        let mut layer = program.layer;
        if self.format.color.is_none() {
            // Plants are open shells, whose backs must cast shadows too.
            finish.both_faces = true;
            layer = if layer == Layer::Impostor { layer } else { Layer::Solid };
        }
        Variant { entry: program.entry, layer, finish, style: Style { shadows, ..style }, pixel_shadows }
    }

    fn module(&self, source: &'static str) -> wgpu::ShaderModule {
        let descriptor = wgpu::ShaderModuleDescriptor { label: None, source: wgpu::ShaderSource::Wgsl(source.into()) };
        lock(&self.modules).entry(source).or_insert_with(|| self.device.create_shader_module(descriptor)).clone()
    }

    fn compile(&self, program: &Program, variant: Variant) -> wgpu::RenderPipeline {
        let _zone = hemiola_trace::zone!("compile pipeline");
        let Variant { layer, finish, style, pixel_shadows, .. } = variant;
        let (device, label, module) = (&self.device, Some(program.entry), self.module(program.source));
        let format = PassFormat { samples: style.samples, ..self.format };
        let storage = (program.storage > 0).then(|| storage_layout(device, program.storage));
        let texture = match layer {
            Layer::Impostor => Some(impostor_layout(device)),
            _ => finish.cut_out.then(|| picture_layout(device)),
        };
        let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label,
            bind_group_layouts: &[Some(&self.view_layout), storage.as_ref(), texture.as_ref()],
            immediate_size: 0,
        });

        let to_coverage = texture.is_some() && format.samples > 1 && format.color.is_some() && layer.is_opaque();
        let constants = [
            ("CROSS_FADE", f64::from(finish.cross_fade)),
            ("MULTISAMPLED", f64::from(to_coverage)),
            ("SHADOWS", f64::from(style.shadows as u8)),
            ("PIXEL_SHADOWS", f64::from(pixel_shadows)),
            ("ENCODE_SRGB", f64::from(format.encodes_srgb())),
            ("WEATHER", f64::from(style.weather)),
            ("CUT_OUT", f64::from(finish.cut_out)),
            ("DEPTH_ONLY", f64::from(format.color.is_none())),
        ];
        let options = wgpu::PipelineCompilationOptions { constants: &constants, ..Default::default() };
        // Coverage leaves the shader as alpha, which must not make an opaque target translucent.
        let greater = wgpu::BlendComponent {
            src_factor: wgpu::BlendFactor::One,
            dst_factor: wgpu::BlendFactor::One,
            operation: wgpu::BlendOperation::Max,
        };
        let blend = match layer {
            Layer::Translucent => Some(wgpu::BlendState::ALPHA_BLENDING),
            _ => to_coverage.then_some(wgpu::BlendState { color: wgpu::BlendComponent::REPLACE, alpha: greater }),
        };
        let targets =
            [format.color.map(|format| wgpu::ColorTargetState { format, blend, write_mask: wgpu::ColorWrites::ALL })];
        let fragment = match (format.color.is_some(), finish.cut_out) {
            _ if layer == Layer::PaintedSky => Some("painted_sky"),
            (true, _) if layer == Layer::Impostor => Some("impostor_color"),
            (true, false) if finish.cross_fade => Some("fading"),
            (true, false) => Some("plain"),
            (true, true) => Some("cut_out"),
            (false, _) if layer == Layer::Impostor => Some("impostor_depth"),
            (false, true) => Some("cut_out_depth"),
            (false, false) => finish.cross_fade.then_some("fading_depth"),
        };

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
                cull_mode: (!finish.both_faces).then_some(wgpu::Face::Back),
                ..Default::default()
            },
            depth_stencil: Some(wgpu::DepthStencilState {
                format: format.depth,
                depth_write_enabled: Some(layer.is_opaque()),
                depth_compare: Some(match layer {
                    Layer::Sky | Layer::PaintedSky => wgpu::CompareFunction::GreaterEqual,
                    _ => format.depth_compare,
                }),
                stencil: Default::default(),
                bias: format.depth_bias,
            }),
            multisample: wgpu::MultisampleState {
                count: format.samples,
                mask: !0,
                alpha_to_coverage_enabled: to_coverage,
            },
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

const fn texture_binding(
    sample_type: wgpu::TextureSampleType,
    view_dimension: wgpu::TextureViewDimension,
) -> wgpu::BindingType {
    wgpu::BindingType::Texture { sample_type, view_dimension, multisampled: false }
}

/// The layout of `count` storage buffers that a vertex stage reads.
pub(crate) fn storage_layout(device: &wgpu::Device, count: usize) -> wgpu::BindGroupLayout {
    bind_layout(device, wgpu::ShaderStages::VERTEX, &vec![READ; count])
}

const PICTURE: wgpu::BindingType =
    texture_binding(wgpu::TextureSampleType::Float { filterable: true }, wgpu::TextureViewDimension::D2);
const SAMPLER: wgpu::BindingType = wgpu::BindingType::Sampler(wgpu::SamplerBindingType::Filtering);

/// The layout of a colour texture and its sampler.
pub(crate) fn picture_layout(device: &wgpu::Device) -> wgpu::BindGroupLayout {
    bind_layout(device, wgpu::ShaderStages::FRAGMENT, &[PICTURE, SAMPLER])
}

/// The same, and then an impostor's normals and depths.
pub(crate) fn impostor_layout(device: &wgpu::Device) -> wgpu::BindGroupLayout {
    bind_layout(device, wgpu::ShaderStages::FRAGMENT, &[PICTURE, SAMPLER, PICTURE])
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
