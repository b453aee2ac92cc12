//! The interface as triangles, which the frame's `encode` job paints over the scene.

use hemiola_render::Gpu;
use hemiola_trace::MemoryTag;

pub struct Panels {
    renderer: egui_wgpu::Renderer,
    gpu: Gpu,
    /// The last layout.
    primitives: Vec<egui::ClippedPrimitive>,
    pixels_per_point: f32,
    memory: MemoryTag,
}

impl Panels {
    pub fn new(gpu: &Gpu, format: wgpu::TextureFormat) -> Self {
        let memory = MemoryTag::new("client/interface");
        let _memory = memory.enter();
        let options = egui_wgpu::RendererOptions { dithering: false, ..Default::default() };
        let renderer = egui_wgpu::Renderer::new(gpu.device(), format, options);
        Self { renderer, gpu: gpu.clone(), primitives: Vec::new(), pixels_per_point: 1.0, memory }
    }

    pub(super) fn replace(
        &mut self,
        primitives: Vec<egui::ClippedPrimitive>,
        mut textures: egui::TexturesDelta,
        pixels_per_point: f32,
    ) {
        (self.primitives, self.pixels_per_point) = (primitives, pixels_per_point);
        for (id, deltas) in textures.set.drain() {
            for delta in deltas {
                self.renderer.update_texture(self.gpu.device(), self.gpu.queue(), id, &delta);
            }
        }
        // Only the font atlas is ever painted, and egui never frees that.
        textures.free.drain().for_each(|id| self.renderer.free_texture(&id));
    }

    /// Paints the last layout over `view`.
    pub fn paint(&mut self, encoder: &mut wgpu::CommandEncoder, view: &wgpu::TextureView) {
        let _memory = self.memory.enter();
        let screen = egui_wgpu::ScreenDescriptor {
            size_in_pixels: [view.texture().width(), view.texture().height()],
            pixels_per_point: self.pixels_per_point,
        };
        self.renderer.update_buffers(self.gpu.device(), self.gpu.queue(), encoder, &self.primitives, &screen);
        let ops = wgpu::Operations { load: wgpu::LoadOp::Load, store: wgpu::StoreOp::Store };
        let attachment = wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops };
        let pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            label: Some("interface"),
            color_attachments: &[Some(attachment)],
            ..Default::default()
        });
        self.renderer.render(&mut pass.forget_lifetime(), &self.primitives, &screen);
    }
}
