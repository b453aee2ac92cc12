//! The format, the view and the shadows of one render pass.

use std::fmt;
use std::sync::Arc;

use glam::{Mat4, Vec3};

use crate::buffer::{Buffer, bind_group};
use crate::offscreen::attachment;
use crate::pipeline::{Finish, Pipelines, Program, Style};
use crate::view::{CASCADES, View, ViewUniform};
use crate::{RenderError, Shadows};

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
    queue: wgpu::Queue,
    pub(crate) pipelines: Arc<Pipelines>,
    pub(crate) style: Style,
    /// The view, and where the shadow maps lie.
    state: ViewUniform,
    uniform: Buffer,
    /// The shadow map that is bound, unless it is the blank one, and whether its depth is reversed.
    shadow_map: Option<(wgpu::TextureView, bool)>,
    bindings: wgpu::BindGroup,
}

impl PassSetup {
    /// Prepares for passes of this format. One that the device cannot draw to is a wgpu error in the first draw.
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue, format: PassFormat) -> Self {
        Self::sharing(queue, Arc::new(Pipelines::new(device, format)))
    }

    /// A setup for another view of the same format, such as the next cascade. The two share their pipelines.
    #[must_use]
    pub fn sibling(&self) -> Self {
        Self::sharing(&self.queue, self.pipelines.clone())
    }

    fn sharing(queue: &wgpu::Queue, pipelines: Arc<Pipelines>) -> Self {
        let size = size_of::<ViewUniform>() as u64;
        let uniform = Buffer::with_size(&pipelines.device, "view", wgpu::BufferUsages::UNIFORM, size);
        Self {
            bindings: view_bindings(&pipelines, &uniform, None),
            queue: queue.clone(),
            style: Style { samples: pipelines.format.samples, shadows: Shadows::Off, weather: false },
            pipelines,
            state: ViewUniform::default(),
            uniform,
            shadow_map: None,
        }
    }

    /// Has plants receive shadows from the next submission on, or with `None` stop. Call it whenever the cascades move.
    ///
    /// # Errors
    ///
    /// If there are more than four cascades. Nothing changes.
    pub fn set_shadows(&mut self, maps: Option<ShadowMaps<'_>>) -> Result<(), RenderError> {
        RenderError::check("shadow cascades", maps.map_or(0, |maps| maps.cascades.len()), CASCADES as u64)?;
        let maps = maps.filter(|maps| !maps.cascades.is_empty());
        self.receive_shadows(if maps.is_some() { Shadows::All } else { Shadows::Off }, maps);
        self.set_uniform(&{ self.state });
        Ok(())
    }

    /// It takes effect with the next view.
    pub(crate) fn receive_shadows(&mut self, shadows: Shadows, maps: Option<ShadowMaps<'_>>) {
        let wanted = maps.map(|maps| (maps.texture, maps.reversed_depth));
        if self.shadow_map.as_ref().map(|(map, reversed)| (map, *reversed)) != wanted {
            self.bindings = view_bindings(&self.pipelines, &self.uniform, wanted);
            self.shadow_map = wanted.map(|(map, reversed)| (map.clone(), reversed));
        }
        self.style.shadows = shadows;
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

    pub(crate) fn has_color(&self) -> bool {
        self.pipelines.format.color.is_some()
    }

    /// Sets the view for the next submission.
    pub fn set_view(&mut self, view: &View) {
        self.set_uniform(&view.into());
    }

    pub(crate) fn set_uniform(&mut self, uniform: &ViewUniform) {
        let ViewUniform { cascades, shadow_offsets, shadow_texel, cascade_count, .. } = self.state;
        self.state = ViewUniform { cascades, shadow_offsets, shadow_texel, cascade_count, ..*uniform };
        self.style.weather = self.has_color() && (uniform.cloud_shadows > 0.0 || uniform.mist > 0.0);
        self.uniform.write(&self.queue, 0, &[self.state]);
    }

    /// The value that clears the target to a linear colour.
    pub(crate) fn clear_color(&self, color: Vec3) -> wgpu::Color {
        let srgb =
            |linear: f32| if linear < 0.003_130_8 { 12.92 * linear } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 };
        let [r, g, b] = if self.pipelines.format.encodes_srgb() { color.map(srgb) } else { color }.as_dvec3().into();
        wgpu::Color { r, g, b, a: 1.0 }
    }

    /// Sets the pipeline and the view.
    pub(crate) fn bind(&self, pass: &mut wgpu::RenderPass<'_>, program: &Program, finish: Finish) {
        pass.set_pipeline(&self.pipelines.get(program, finish, self.style));
        pass.set_bind_group(0, &self.bindings, &[]);
    }
}

impl fmt::Debug for PassSetup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PassSetup").field("format", &self.pipelines.format).finish_non_exhaustive()
    }
}

fn view_bindings(
    Pipelines { device, view_layout, .. }: &Pipelines,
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
    bind_group(device, view_layout, &resources)
}

/// All the layers of a texture, even if it has only one.
pub(crate) fn array_view(texture: &wgpu::Texture) -> wgpu::TextureView {
    let dimension = Some(wgpu::TextureViewDimension::D2Array);
    texture.create_view(&wgpu::TextureViewDescriptor { dimension, ..Default::default() })
}
