//! A device, a target, and pictures to make assertions about.

use std::sync::OnceLock;

use crate::garden::drawn::DrawnPlant;
use crate::{Camera, Frame, GardenRenderer, Gpu, Offscreen, PassFormat, PassSetup, PosedHost, Renderer, View};
use glam::{Mat4, Vec3};
use hemiola_foliage::{Garden, Time};

pub const SIZE: [u32; 2] = [256, 144];

/// A device with those of `features` that the adapter has. Without an adapter the test fails if
/// `HEMIOLA_REQUIRE_GPU=1`, and otherwise says that it is skipped.
pub fn gpu_with(features: wgpu::Features) -> Option<Gpu> {
    static INSTANCE: OnceLock<wgpu::Instance> = OnceLock::new();
    let error = match pollster::block_on(Gpu::open(INSTANCE.get_or_init(Gpu::instance), None, features)) {
        Ok(gpu) => return Some(gpu),
        Err(error) => error,
    };
    assert!(std::env::var_os("HEMIOLA_REQUIRE_GPU").is_none_or(|value| value != "1"), "{error}");
    // Written directly, because the test harness hides what a passing test prints.
    let notice = format!("skipped {}: {error}\n", std::thread::current().name().unwrap_or("a test"));
    std::io::Write::write_all(&mut std::io::stderr(), notice.as_bytes()).unwrap();
    None
}

pub fn gpu() -> Option<Gpu> {
    gpu_with(Gpu::OPTIONAL_FEATURES)
}

pub fn camera(eye: [f32; 3], target: [f32; 3]) -> Camera {
    Camera { eye: eye.into(), target: target.into(), fov_y: 1.0 }
}

pub fn view(camera: Camera, time: f32) -> View {
    View { height: SIZE[1], ..View::new(camera.view_projection(SIZE), camera.eye, time) }
}

pub fn at_rest(garden: &Garden) -> PosedHost<'_> {
    PosedHost { garden, transform: Mat4::IDENTITY, joints: &[] }
}

#[derive(PartialEq)]
pub struct Picture(pub Vec<[u8; 3]>);

impl Picture {
    pub fn read(target: &Offscreen) -> Self {
        Self(target.read().unwrap().chunks_exact(4).map(|pixel| [pixel[0], pixel[1], pixel[2]]).collect())
    }

    /// The pixel that a point of the world falls on.
    pub fn at(&self, camera: Camera, point: impl Into<Vec3>) -> [u8; 3] {
        let clip = camera.view_projection(SIZE).project_point3(point.into());
        assert!(clip.x.abs() < 1.0 && clip.y.abs() < 1.0, "the point is out of view");
        let (x, y) = ((clip.x + 1.0) / 2.0 * SIZE[0] as f32, (1.0 - clip.y) / 2.0 * SIZE[1] as f32);
        self.0[y as usize * SIZE[0] as usize + x as usize]
    }

    pub fn count(&self, wanted: impl Fn([u8; 3]) -> bool) -> usize {
        self.0.iter().filter(|&&pixel| wanted(pixel)).count()
    }

    /// Pixels that are not the black background.
    pub fn covered(&self) -> usize {
        self.count(|pixel| pixel != [0; 3])
    }

    /// The mean row of the covered pixels, from the top.
    pub fn mean_row(&self) -> f32 {
        let rows = (0..).zip(&self.0).filter(|(_, pixel)| **pixel != [0; 3]).map(|(index, _)| index / SIZE[0]);
        rows.sum::<u32>() as f32 / self.covered() as f32
    }

    /// Pixels that differ by more than rounding.
    pub fn differences(&self, other: &Self) -> usize {
        self.0.iter().zip(&other.0).filter(|(a, b)| (0..3).any(|channel| a[channel].abs_diff(b[channel]) > 2)).count()
    }
}

pub fn is_red([r, g, b]: [u8; 3]) -> bool {
    r / 2 > g.max(b)
}

pub fn is_green([r, g, b]: [u8; 3]) -> bool {
    g / 2 > r.max(b)
}

/// A user's own renderer, reduced to one pass with nothing but gardens on black.
pub struct Rig {
    pub gpu: Gpu,
    pub gardens: GardenRenderer,
    pub pass: PassSetup,
    format: PassFormat,
    target: Offscreen,
}

impl Rig {
    /// It keeps every plant in full detail, and culls only to the view.
    pub fn new(gpu: Gpu) -> Self {
        let mut format = PassFormat::new(Some(Offscreen::FORMAT), wgpu::TextureFormat::Depth32Float);
        format.depth_compare = wgpu::CompareFunction::Greater;
        Self::with_format(gpu, format)
    }

    pub fn with_format(gpu: Gpu, format: PassFormat) -> Self {
        let mut gardens = GardenRenderer::new(&gpu.device, &gpu.queue);
        (gardens.settings.detail, gardens.settings.density) = (f32::INFINITY, f32::INFINITY);
        let target = Offscreen::new(&gpu, SIZE, format.color.unwrap()).unwrap();
        Self { gardens, pass: PassSetup::new(&gpu.device, &gpu.queue, format), format, target, gpu }
    }

    pub fn cull(&mut self, view: &View, hosts: &[PosedHost<'_>], now: Time) -> Vec<DrawnPlant> {
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        self.gardens.prepare(&mut encoder, view, hosts, now).unwrap();
        self.gpu.queue.submit([encoder.finish()]);
        self.gpu.wait().unwrap();
        self.gardens.read_drawn().unwrap()
    }

    pub fn draw(&mut self, view: &View, hosts: &[PosedHost<'_>], now: Time) -> Picture {
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        self.gardens.prepare(&mut encoder, view, hosts, now).unwrap();
        self.finish(encoder, 0, view)
    }

    /// Draws one of the views that have been prepared, after whatever `encoder` holds.
    pub fn finish(&mut self, mut encoder: wgpu::CommandEncoder, index: usize, view: &View) -> Picture {
        let attachment = |format| {
            let texture = self.gpu.device.create_texture(&wgpu::TextureDescriptor {
                label: None,
                size: wgpu::Extent3d { width: SIZE[0], height: SIZE[1], depth_or_array_layers: 1 },
                mip_level_count: 1,
                sample_count: self.format.samples,
                dimension: wgpu::TextureDimension::D2,
                format,
                usage: wgpu::TextureUsages::RENDER_ATTACHMENT,
                view_formats: &[],
            });
            texture.create_view(&Default::default())
        };
        let depth = attachment(self.format.depth);
        let samples = self.format.color.filter(|_| self.format.samples > 1).map(attachment);
        let farthest = if self.format.depth_compare == wgpu::CompareFunction::Less { 1.0 } else { 0.0 };

        self.pass.set_view(view);
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: samples.as_ref().unwrap_or(self.target.view()),
                depth_slice: None,
                resolve_target: samples.as_ref().map(|_| self.target.view()),
                ops: wgpu::Operations::default(),
            })],
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &depth,
                depth_ops: Some(wgpu::Operations { load: wgpu::LoadOp::Clear(farthest), store: wgpu::StoreOp::Store }),
                stencil_ops: None,
            }),
            ..Default::default()
        });
        self.gardens.draw_view(index, &mut pass, &self.pass);
        drop(pass);
        self.gpu.queue.submit([encoder.finish()]);
        Picture::read(&self.target)
    }
}

/// The scene renderer with a target.
pub struct Studio {
    pub gpu: Gpu,
    pub renderer: Renderer,
    pub target: Offscreen,
}

impl Studio {
    pub fn new(gpu: Gpu) -> Self {
        let target = Offscreen::new(&gpu, SIZE, Offscreen::FORMAT).unwrap();
        Self { renderer: Renderer::new(&gpu.device, &gpu.queue, Offscreen::FORMAT), target, gpu }
    }

    pub fn draw(&mut self, frame: &Frame<'_>) -> Picture {
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        self.renderer.render(&mut encoder, self.target.view(), frame).unwrap();
        self.gpu.queue.submit([encoder.finish()]);
        Picture::read(&self.target)
    }
}
