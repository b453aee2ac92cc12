//! The sun's shadow maps: squares of ground ahead of the camera, each larger and coarser than the one before.

use glam::camera::rh::{proj::directx, view::look_to_mat4};
use glam::{Mat4, Vec3};

use super::{Quality, Shadows};
use crate::pass::{PassFormat, PassSetup, ShadowMaps, array_view};
use crate::view::{CASCADES, View};

const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Depth16Unorm;
/// Half the width of the one map of [`Shadows::Hosts`], in metres.
pub(super) const RADIUS: f32 = 85.0;
/// Half the width of each cascade but the last, which follows the view distance.
const RADII: [f32; CASCADES - 1] = [15.0, 40.0, 100.0];
/// How far a map reaches towards the sun and away from it, beyond its own radius, in metres.
const DEPTH: f32 = 220.0;
/// A plant casts a shadow into a map if it extends over this many texels.
const LEAST_TEXELS: f32 = 9.0;

pub(super) struct ShadowMap {
    mode: Shadows,
    texels: u32,
    map: wgpu::TextureView,
    /// One for each cascade in use.
    pub layers: Vec<wgpu::TextureView>,
    pub passes: [PassSetup; CASCADES],
    pub views: Vec<View>,
}

impl ShadowMap {
    /// With shadows off.
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        let mut format = PassFormat::new(None, FORMAT);
        format.depth_bias = wgpu::DepthBiasState { constant: 4, slope_scale: 1.5, clamp: 0.0 };
        let first = PassSetup::new(device, queue, format);
        Self {
            mode: Shadows::Off,
            texels: 1,
            map: array_view(&blank_map(device, 1, 1)),
            layers: Vec::new(),
            passes: std::array::from_fn(|_| first.sibling()),
            views: Vec::with_capacity(CASCADES),
        }
    }

    pub fn set_quality(&mut self, device: &wgpu::Device, quality: &Quality) {
        let (texels, cascades) = match quality.shadows {
            Shadows::Off | Shadows::Blobs => (1, 0),
            Shadows::Hosts => (512, 1),
            Shadows::All => (if quality.antialias { 2048 } else { 1536 }, CASCADES as u32),
        };
        if (self.mode, self.texels) != (quality.shadows, texels) {
            let map = blank_map(device, texels, cascades.max(1));
            let layer = |base_array_layer| {
                let (dimension, array_layer_count) = (Some(wgpu::TextureViewDimension::D2), Some(1));
                map.create_view(&wgpu::TextureViewDescriptor {
                    dimension,
                    base_array_layer,
                    array_layer_count,
                    ..Default::default()
                })
            };
            self.layers = (0..cascades).map(layer).collect();
            (self.mode, self.texels, self.map) = (quality.shadows, texels, array_view(&map));
        }
    }

    pub fn casts_all(&self) -> bool {
        self.mode == Shadows::All
    }

    pub fn bytes(&self) -> u64 {
        u64::from(self.texels).pow(2) * 2 * self.layers.len() as u64
    }

    /// Centres the maps ahead of the camera, and tells its pass where they lie.
    pub fn aim(&mut self, camera: &View, forward: Vec3, main: &mut PassSetup) {
        let to_sun = camera.atmosphere.to_sun.normalize_or(Vec3::Y);
        let from_sun = look_to_mat4(Vec3::ZERO, -to_sun, if to_sun.y.abs() > 0.99 { Vec3::Z } else { Vec3::Y });
        let mut projections = [Mat4::IDENTITY; CASCADES];
        self.views.clear();
        for (index, pass) in self.passes.iter_mut().enumerate().take(self.layers.len()) {
            // In steps, so that the shadows do not crawl while the view distance changes.
            let last = (0.5 * camera.distance / 50.0).round().clamp(3.0, 8.0) * 50.0;
            let radius = if self.mode == Shadows::All { RADII.get(index).copied().unwrap_or(last) } else { RADIUS };
            // Moving by whole texels keeps the edges of shadows from crawling.
            let (texel, depth) = (2.0 * radius / self.texels as f32, radius + DEPTH);
            let Vec3 { x, y, z } =
                (from_sun.transform_point3(camera.eye + forward * (radius * 0.7)) / texel).round() * texel;
            let projection =
                directx::orthographic(x - radius, x + radius, y - radius, y + radius, -z - depth, -z + depth);
            projections[index] = projection * from_sun;
            // Ground cover would only speckle itself with shadow, so `root_shade` stands in for that.
            let view = View {
                view_projection: projections[index],
                ground_cover: 0.0,
                smallest: LEAST_TEXELS * texel,
                // Filtering blurs away what is finer than two texels.
                height: self.texels / 2,
                subject: None,
                ..*camera
            };
            pass.set_view(&view);
            self.views.push(view);
        }
        let maps = (!self.layers.is_empty()).then(|| ShadowMaps::new(&self.map, &projections[..self.layers.len()]));
        main.receive_shadows(self.mode, maps);
    }

    pub fn begin<'a>(
        &self,
        encoder: &'a mut wgpu::CommandEncoder,
        cascade: usize,
        timestamp_writes: Option<wgpu::RenderPassTimestampWrites<'_>>,
    ) -> wgpu::RenderPass<'a> {
        encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            label: Some("shadows"),
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &self.layers[cascade],
                depth_ops: Some(wgpu::Operations { load: wgpu::LoadOp::Clear(1.0), store: wgpu::StoreOp::Store }),
                stencil_ops: None,
            }),
            timestamp_writes,
            ..Default::default()
        })
    }
}

fn blank_map(device: &wgpu::Device, texels: u32, layers: u32) -> wgpu::Texture {
    device.create_texture(&wgpu::TextureDescriptor {
        label: Some("shadow maps"),
        size: wgpu::Extent3d { width: texels, height: texels, depth_or_array_layers: layers },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: FORMAT,
        usage: wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::RENDER_ATTACHMENT,
        view_formats: &[],
    })
}
