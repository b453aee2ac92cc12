//! The pipelines and the view of one render pass.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use glam::{Mat4, Vec3};

use crate::RenderError;
use crate::buffer::{Buffer, READ, UNIFORM, bind_group, bind_layout};
use crate::offscreen::attachment;
use crate::view::{CASCADES, View, ViewUniform};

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
    /// The same, with a colour for each pixel.
    PaintedSky,
}

/// What a part of a mesh asks of the pipeline.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Finish {
    pub cut_out: bool,
    pub both_faces: bool,
    pub cross_fade: bool,
}

/// Your shadow maps, for plants to receive the sun's shadows from. See [`PassSetup::set_shadows`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ShadowMaps<'a> {
    /// A depth texture with a square layer for each cascade, viewed as `D2Array` even if there is only one.
    pub texture: &'a wgpu::TextureView,
    /// For each layer, the matrix that it was drawn with, from world space to clip space. There may be four, finest
    /// first: a pixel takes the first that holds it.
    pub cascades: &'a [Mat4],
    /// Whether nearer things have greater depth in them; `false` by default.
    pub reversed_depth: bool,
}

impl<'a> ShadowMaps<'a> {
    /// Maps in which nearer things have less depth.
    pub fn new(texture: &'a wgpu::TextureView, cascades: &'a [Mat4]) -> Self {
        Self { texture, cascades, reversed_depth: false }
    }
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
    /// The view, and where the shadow maps lie.
    state: ViewUniform,
    uniform: Buffer,
    /// The shadow map that is bound, unless it is the blank one, and whether its depth is reversed.
    shadow_map: Option<(wgpu::TextureView, bool)>,
    layout: wgpu::BindGroupLayout,
    bindings: wgpu::BindGroup,
    pipelines: Arc<Mutex<HashMap<Variant, wgpu::RenderPipeline>>>,
}

/// What tells the pipelines of one [`PassSetup`] apart.
#[derive(PartialEq, Eq, Hash)]
struct Variant {
    entry: &'static str,
    layer: Layer,
    finish: Finish,
    taps: u32,
    samples: u32,
    weather: bool,
}

impl PassSetup {
    /// Prepares for passes of this format. One that the device cannot draw to is a wgpu error in the first draw.
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue, format: PassFormat) -> Self {
        let uniform = Buffer::with_size(device, "view", wgpu::BufferUsages::UNIFORM, size_of::<ViewUniform>() as u64);
        let types = [
            UNIFORM,
            texture_binding(wgpu::TextureSampleType::Depth, wgpu::TextureViewDimension::D2Array),
            wgpu::BindingType::Sampler(wgpu::SamplerBindingType::Comparison),
        ];
        let layout = bind_layout(device, wgpu::ShaderStages::VERTEX_FRAGMENT, &types);
        Self {
            bindings: view_bindings(device, &layout, &uniform, None),
            device: device.clone(),
            queue: queue.clone(),
            format,
            ground_taps: 0,
            solid_taps: 0,
            state: ViewUniform::default(),
            uniform,
            shadow_map: None,
            layout,
            pipelines: Arc::default(),
        }
    }

    /// A setup for another view of the same format, such as the next cascade. The two share their pipelines.
    #[must_use]
    pub fn sibling(&self) -> Self {
        Self { pipelines: self.pipelines.clone(), ..Self::new(&self.device, &self.queue, self.format) }
    }

    /// Has plants receive shadows from the next submission on, or with `None` stop. Call it whenever the cascades move.
    ///
    /// # Errors
    ///
    /// If there are more than four cascades. Nothing changes.
    pub fn set_shadows(&mut self, maps: Option<ShadowMaps<'_>>) -> Result<(), RenderError> {
        RenderError::check("shadow cascades", maps.map_or(0, |maps| maps.cascades.len()), CASCADES as u64)?;
        self.receive_shadows(maps.filter(|maps| !maps.cascades.is_empty()), [4, 4]);
        self.set_uniform(&{ self.state });
        Ok(())
    }

    /// With so many samples a pixel for the ground and for all else. It takes effect with the next view.
    pub(crate) fn receive_shadows(&mut self, maps: Option<ShadowMaps<'_>>, taps: [u32; 2]) {
        let wanted = maps.map(|maps| (maps.texture, maps.reversed_depth));
        if self.shadow_map.as_ref().map(|(map, reversed)| (map, *reversed)) != wanted {
            self.bindings = view_bindings(&self.device, &self.layout, &self.uniform, wanted);
            self.shadow_map = wanted.map(|(map, reversed)| (map.clone(), reversed));
        }
        [self.ground_taps, self.solid_taps] = if maps.is_some() { taps } else { [0; 2] };
        let Some(ShadowMaps { texture, cascades, .. }) = maps else { return };
        let to_texture = Mat4::from_translation(Vec3::new(0.5, 0.5, 0.0)) * Mat4::from_scale(Vec3::new(0.5, -0.5, 1.0));
        let texel = 1.0 / texture.texture().width() as f32;
        (self.state.cascade_count, self.state.shadow_texel) = (cascades.len() as u32, texel);
        for (index, cascade) in cascades.iter().enumerate() {
            self.state.cascades[index] = to_texture * *cascade;
            // A little more than a texel's width in the world, which keeps a surface from shading itself.
            self.state.shadow_offsets[index] = 3.2 * texel / cascade.row(0).truncate().length();
        }
    }

    pub(crate) fn pipelines_compiled(&self) -> usize {
        self.pipelines.lock().unwrap_or_else(PoisonError::into_inner).len()
    }

    pub(crate) fn set_samples(&mut self, samples: u32) {
        self.format.samples = samples;
    }

    /// Sets the view for the next submission.
    pub fn set_view(&mut self, view: &View) {
        self.set_uniform(&view.into());
    }

    pub(crate) fn set_uniform(&mut self, uniform: &ViewUniform) {
        let ViewUniform { cascades, shadow_offsets, shadow_texel, cascade_count, .. } = self.state;
        self.state = ViewUniform { cascades, shadow_offsets, shadow_texel, cascade_count, ..*uniform };
        self.uniform.write(&self.queue, 0, &[self.state]);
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
            Layer::Translucent | Layer::Sky | Layer::PaintedSky => 0,
        };
        let finish = Finish { cross_fade: finish.cross_fade && self.format.color.is_some(), ..finish };
        let weather = self.state.cloud_shadows > 0.0 || self.state.mist > 0.0;
        let variant =
            Variant { entry: program.entry, layer: program.layer, finish, taps, samples: self.format.samples, weather };
        let mut pipelines = self.pipelines.lock().unwrap_or_else(PoisonError::into_inner);
        pipelines.entry(variant).or_insert_with(|| self.compile(program, finish, taps, weather)).clone()
    }

    fn compile(&self, program: &Program, finish: Finish, taps: u32, weather: bool) -> wgpu::RenderPipeline {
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

        let to_coverage =
            finish.cut_out && format.samples > 1 && format.color.is_some() && program.layer == Layer::Solid;
        let constants = [
            ("CROSS_FADE", f64::from(finish.cross_fade)),
            ("MULTISAMPLED", f64::from(to_coverage)),
            ("SHADOW_TAPS", f64::from(taps)),
            ("ENCODE_SRGB", f64::from(format.encodes_srgb())),
            ("WEATHER", f64::from(weather)),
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
        let blend = match program.layer {
            Layer::Translucent => Some(wgpu::BlendState::ALPHA_BLENDING),
            _ => to_coverage.then_some(wgpu::BlendState { color: wgpu::BlendComponent::REPLACE, alpha: greater }),
        };
        let targets =
            [format.color.map(|format| wgpu::ColorTargetState { format, blend, write_mask: wgpu::ColorWrites::ALL })];
        let fragment = match (format.color.is_some(), finish.cut_out) {
            _ if program.layer == Layer::PaintedSky => Some("painted_sky"),
            (true, false) if finish.cross_fade => Some("fading"),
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

impl fmt::Debug for PassSetup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PassSetup").field("format", &self.format).finish_non_exhaustive()
    }
}

fn view_bindings(
    device: &wgpu::Device,
    layout: &wgpu::BindGroupLayout,
    view: &Buffer,
    shadow_map: Option<(&wgpu::TextureView, bool)>,
) -> wgpu::BindGroup {
    let (shadow_map, reversed) = shadow_map.map_or_else(
        || {
            let depth = wgpu::TextureFormat::Depth16Unorm;
            let blank = attachment(device, "no shadows", [1, 1], depth, 1, wgpu::TextureUsages::TEXTURE_BINDING);
            (array_view(&blank), false)
        },
        |(map, reversed)| (map.clone(), reversed),
    );
    let sampler = device.create_sampler(&wgpu::SamplerDescriptor {
        mag_filter: wgpu::FilterMode::Linear,
        min_filter: wgpu::FilterMode::Linear,
        compare: Some(if reversed { wgpu::CompareFunction::GreaterEqual } else { wgpu::CompareFunction::LessEqual }),
        ..Default::default()
    });
    let resources = [
        view.raw.as_entire_binding(),
        wgpu::BindingResource::TextureView(&shadow_map),
        wgpu::BindingResource::Sampler(&sampler),
    ];
    bind_group(device, layout, &resources)
}

/// All the layers of a texture, even if it has only one.
pub(crate) fn array_view(texture: &wgpu::Texture) -> wgpu::TextureView {
    let dimension = Some(wgpu::TextureViewDimension::D2Array);
    texture.create_view(&wgpu::TextureViewDescriptor { dimension, ..Default::default() })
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

/// The layout of a colour texture and its sampler.
pub(crate) fn picture_layout(device: &wgpu::Device) -> wgpu::BindGroupLayout {
    let types = [
        texture_binding(wgpu::TextureSampleType::Float { filterable: true }, wgpu::TextureViewDimension::D2),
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
