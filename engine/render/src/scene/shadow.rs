//! The sun's shadow map: one square of ground ahead of the camera.

use glam::camera::rh::{proj::directx, view::look_to_mat4};
use glam::{Mat4, Vec3};

use super::Shadows;
use crate::offscreen::attachment;
use crate::pass::{PassFormat, PassSetup, ShadowInput};
use crate::view::ViewUniform;

const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Depth16Unorm;
/// Half the map's width, in metres.
pub(super) const RADIUS: f32 = 85.0;
/// How far the map reaches towards the sun and away from it, in metres.
const DEPTH: f32 = 300.0;

pub(super) struct ShadowMap {
    pub mode: Shadows,
    pub pass: PassSetup,
    map: wgpu::TextureView,
    texels: u32,
}

impl ShadowMap {
    /// With shadows off.
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        let mut format = PassFormat::new(None, FORMAT);
        format.depth_bias = wgpu::DepthBiasState { constant: 4, slope_scale: 1.5, clamp: 0.0 };
        Self { mode: Shadows::Off, pass: PassSetup::new(device, queue, format), map: blank_map(device, 1), texels: 1 }
    }

    /// Replaces the map, which outdates its [`input`](Self::input).
    pub fn set_mode(&mut self, device: &wgpu::Device, mode: Shadows) {
        self.texels = match mode {
            Shadows::Off | Shadows::Blobs => 1,
            Shadows::Hosts => 512,
            Shadows::All => 3072.min(device.limits().max_texture_dimension_2d),
        };
        (self.mode, self.map) = (mode, blank_map(device, self.texels));
    }

    pub fn input(&self) -> ShadowInput<'_> {
        let (ground_taps, solid_taps) = match self.mode {
            Shadows::Off | Shadows::Blobs => (0, 0),
            Shadows::Hosts => (1, 0),
            Shadows::All => (4, 4),
        };
        ShadowInput { map: &self.map, ground_taps, solid_taps }
    }

    pub fn bytes(&self) -> u64 {
        u64::from(self.texels).pow(2) * 2
    }

    /// Centres the map ahead of the camera, and tells the camera's `view` where it lies.
    pub fn aim(&mut self, view: &mut ViewUniform, forward: Vec3) {
        let up = if view.to_sun.y.abs() > 0.99 { Vec3::Z } else { Vec3::Y };
        let from_sun = look_to_mat4(Vec3::ZERO, -view.to_sun, up);
        // Moving by whole texels keeps the edges of shadows from crawling.
        let texel = 2.0 * RADIUS / self.texels as f32;
        let Vec3 { x, y, z } = (from_sun.transform_point3(view.eye + forward * (RADIUS * 0.7)) / texel).round() * texel;
        let projection = directx::orthographic(x - RADIUS, x + RADIUS, y - RADIUS, y + RADIUS, -z - DEPTH, -z + DEPTH);
        let view_projection = projection * from_sun;
        self.pass.set_uniform(&ViewUniform { view_projection, ..*view });

        let to_texture = Mat4::from_translation(Vec3::new(0.5, 0.5, 0.0)) * Mat4::from_scale(Vec3::new(0.5, -0.5, 1.0));
        view.shadow_projection = to_texture * view_projection;
        view.shadow_texel = 1.0 / self.texels as f32;
        view.shadow_offset = if self.mode == Shadows::All { 1.6 * texel } else { 0.0 };
    }

    pub fn begin<'a>(
        &self,
        encoder: &'a mut wgpu::CommandEncoder,
        timestamp_writes: Option<wgpu::RenderPassTimestampWrites<'_>>,
    ) -> wgpu::RenderPass<'a> {
        encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            label: Some("shadows"),
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &self.map,
                depth_ops: Some(wgpu::Operations { load: wgpu::LoadOp::Clear(1.0), store: wgpu::StoreOp::Store }),
                stencil_ops: None,
            }),
            timestamp_writes,
            ..Default::default()
        })
    }
}

fn blank_map(device: &wgpu::Device, texels: u32) -> wgpu::TextureView {
    let map = attachment(device, "shadow map", [texels; 2], FORMAT, 1, wgpu::TextureUsages::TEXTURE_BINDING);
    map.create_view(&Default::default())
}
