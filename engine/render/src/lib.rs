//! Draws gardens with wgpu. It takes plain slices, and knows no window and no game.
//!
//! - [`GardenRenderer`] culls, poses and draws plants and their debris inside your own renderer: on your device, in
//!   your passes, with your joint matrices. The `own_renderer` example shows how.
//! - [`Renderer`] is a small scene renderer built on it: sky, terrain, shadows, hosts, props and crowds of animals.
//! - [`Gpu`] opens a device for a program that has none, and [`Offscreen`] takes the place of a window.
//!
//! Signatures use the types of [`wgpu`] and [`glam`], which are re-exported so that you get the same versions.
//!
//! ```
//! use hemiola_foliage::{Garden, Mesh, Preset, Transform};
//! use hemiola_render::glam::{Mat4, Vec3};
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
//! # if std::env::var("HEMIOLA_REQUIRE_GPU").as_deref() != Ok("1") && Gpu::headless().is_err() { return Ok(()) }
//! let gpu = Gpu::headless()?;
//! let mut renderer = Renderer::new(gpu.device(), gpu.queue(), Offscreen::FORMAT);
//! let picture = Offscreen::new(&gpu, [160, 90], Offscreen::FORMAT)?;
//! let hosts = [PosedHost::new(&garden, Mat4::IDENTITY, &[])];
//! let mut frame = Frame::new(Camera::new(Vec3::new(0.0, 2.0, 10.0), Vec3::Y * 2.0, 1.0));
//! frame.hosts = &hosts;
//!
//! let mut encoder = gpu.device().create_command_encoder(&Default::default());
//! renderer.render(&mut encoder, picture.view(), &frame)?;
//! gpu.queue().submit([encoder.finish()]);
//! assert_eq!(picture.read()?.len(), 160 * 90 * 4);
//! assert_eq!(renderer.stats().plants_drawn, 3);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]
#![warn(missing_debug_implementations)]

mod bounds;
mod buffer;
mod error;
mod garden;
mod gpu;
mod loss;
mod model;
mod offscreen;
mod pass;
mod pipeline;
mod platform;
mod readback;
mod scene;
#[cfg(test)]
mod tests;
mod view;

pub use error::RenderError;
pub use garden::{GardenRenderer, GardenSettings, GardenStats, PosedHost, Trampler};
pub use glam;
pub use gpu::{Gpu, GpuError};
pub use offscreen::Offscreen;
pub use pass::{PassFormat, PassSetup, ShadowMaps};
pub use scene::{
    Animal, Camera, CrowdId, DriverCounts, Frame, Gait, MeshId, Motion, Prop, Quality, Renderer, Shadows, Stats,
    Terrain,
};
pub use view::{Atmosphere, View};
pub use wgpu;
