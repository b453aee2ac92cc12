//! Where a pass looks from, and the light and air that it looks through.

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, Vec3};

use crate::bounds::Sphere;

/// Light, fog and wind. Colours are linear.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Atmosphere {
    /// The direction from the ground to the sun.
    pub to_sun: Vec3,
    /// Light on a surface that faces the sun.
    pub sun_color: Vec3,
    /// Ambient light from above.
    pub sky_light: Vec3,
    /// Ambient light from below.
    pub ground_light: Vec3,
    /// The colour of the fog and of the sky at the horizon.
    pub horizon_color: Vec3,
    /// The colour of the sky overhead.
    pub zenith_color: Vec3,
    /// The wind's direction; its length is how far a plant's tip bends, as a share of the plant's height.
    pub wind: Vec3,
}

impl Default for Atmosphere {
    /// A clear afternoon.
    fn default() -> Self {
        Self {
            to_sun: Vec3::new(0.6, 0.62, 0.5).normalize(),
            sun_color: Vec3::new(1.2, 1.02, 0.74),
            sky_light: Vec3::new(0.36, 0.45, 0.62),
            ground_light: Vec3::new(0.27, 0.26, 0.2),
            horizon_color: Vec3::new(0.62, 0.74, 0.84),
            zenith_color: Vec3::new(0.12, 0.33, 0.78),
            wind: Vec3::new(0.08, 0.0, 0.04),
        }
    }
}

/// A camera and its surroundings for one frame.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct View {
    /// World space to clip space, in any depth convention.
    pub view_projection: Mat4,
    /// The camera's position.
    pub eye: Vec3,
    /// Seconds on the clock that animates wind and debris.
    pub time: f32,
    /// Light, fog colour and wind.
    pub atmosphere: Atmosphere,
    /// Where the fog becomes opaque, in metres. Nothing is drawn beyond it.
    pub distance: f32,
}

impl View {
    /// A view without fog, in the default atmosphere.
    pub fn new(view_projection: Mat4, eye: Vec3, time: f32) -> Self {
        Self { view_projection, eye, time, atmosphere: Atmosphere::default(), distance: 1e9 }
    }
}

/// `View` in view.wgsl.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub(crate) struct ViewUniform {
    pub view_projection: Mat4,
    pub shadow_projection: Mat4,
    pub eye: Vec3,
    pub time: f32,
    pub to_sun: Vec3,
    pub fog_start: f32,
    pub sun_color: Vec3,
    pub fog_rate: f32,
    pub sky_light: Vec3,
    pub shadow_texel: f32,
    pub ground_light: Vec3,
    pub shadow_offset: f32,
    pub horizon_color: Vec3,
    pub staleness: f32,
    pub zenith_color: Vec3,
    pub unused: f32,
    pub blobs: [Sphere; 6],
}

impl From<&View> for ViewUniform {
    fn from(view: &View) -> Self {
        let air = &view.atmosphere;
        let fog_start = view.distance * 0.08;
        Self {
            view_projection: view.view_projection,
            eye: view.eye,
            time: view.time,
            to_sun: air.to_sun.normalize_or(Vec3::Y),
            fog_start,
            sun_color: air.sun_color,
            fog_rate: 1.0 / (view.distance - fog_start),
            sky_light: air.sky_light,
            ground_light: air.ground_light,
            horizon_color: air.horizon_color,
            zenith_color: air.zenith_color,
            ..Self::default()
        }
    }
}
