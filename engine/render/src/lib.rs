//! Draws gardens with wgpu. It takes plain slices, and knows no window and no game.
//!
//! - [`GardenRenderer`] culls, poses and draws plants and their debris inside your own renderer: on your device, in
//!   your passes, with your joint matrices. The `own_renderer` example shows how.
//! - [`Renderer`] is a small scene renderer built on it: sky, terrain, shadows, hosts, props and crowds of animals.
//!
//! ```
//! use glam::{Mat4, Vec3};
//! use hemiola_foliage::{Garden, Mesh, Preset, Transform};
//! use hemiola_render::{Camera, Frame, Gpu, Offscreen, PosedHost, Renderer};
//!
//! let mut pine = Mesh::new("pine");
//! pine.push_triangle([-Vec3::X, Vec3::X, Vec3::Y * 4.0], [0.1, 0.4, 0.1, 1.0]);
//! let mut layout = Preset::builder("row");
//! let (pine, wood) = (layout.species(pine), layout.kind("wood", 20.0, 10.0));
//! for x in [-3.0, 0.0, 3.0, 500.0] {
//!     layout.plant(pine, wood, Transform::at(Vec3::X * x));
//! }
//! let garden = Garden::new(layout.build()?.into());
//!
//! let Ok(gpu) = Gpu::headless() else { return Ok(()) };
//! let (mut renderer, picture) = (Renderer::new(&gpu, Offscreen::FORMAT), Offscreen::new(&gpu.device, [160, 90]));
//! let camera = Camera { eye: Vec3::new(0.0, 2.0, 10.0), target: Vec3::Y * 2.0, fov_y: 1.0 };
//! let hosts = [PosedHost { garden: &garden, transform: Mat4::IDENTITY, joints: &[] }];
//! let mut frame = Frame::new(camera);
//! frame.hosts = &hosts;
//!
//! let mut encoder = gpu.device.create_command_encoder(&Default::default());
//! renderer.render(&mut encoder, picture.view(), [160, 90], &frame)?;
//! gpu.queue.submit([encoder.finish()]);
//! assert_eq!(picture.read(&gpu)?.len(), 160 * 90 * 4);
//! assert_eq!(renderer.stats().plants_drawn, 3);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]

mod bounds;
mod buffer;
mod error;
mod garden;
mod gpu;
#[cfg(test)]
mod layouts;
mod model;
mod offscreen;
mod pass;
mod readback;
mod scene;
mod view;

pub use error::RenderError;
pub use garden::{DrawnPlant, GardenRenderer, GardenSettings, GardenStats, PosedHost};
pub use gpu::{Gpu, GpuError};
pub use offscreen::Offscreen;
pub use pass::{Pass, PassFormat};
pub use scene::{Animal, Camera, CrowdId, Frame, Gait, Prop, PropId, Quality, Renderer, Shadows, Stats, Terrain};
pub use view::{Atmosphere, View};
pub use wgpu;
