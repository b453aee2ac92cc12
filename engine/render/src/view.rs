//! Where a pass looks from, and the light and air that it looks through.

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, Vec2, Vec3, Vec3Swizzles, Vec4};

use crate::bounds::Sphere;

/// `CASCADES` in view.wgsl.
pub(crate) const CASCADES: usize = 4;
/// How fast clouds drift, in metres a second.
const CLOUD_SPEED: f32 = 4.0;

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
    /// Multiplies the light, which then passes through a filmic tone curve. `None`, the default, leaves it linear.
    pub exposure: Option<f32>,
    /// How much of the sun the clouds hide as they drift downwind, from 0, the default, to 1.
    pub cloud_shadows: f32,
    /// Height fog: the share of light that it takes in a metre at [`mist_height`](Self::mist_height). It thins by a
    /// factor of e with each 9 m above that. The default is 0.
    pub mist: f32,
    /// In metres.
    pub mist_height: f32,
    /// How much darker a plant is at its root than at its top, from 0, the default, to 1.
    pub root_shade: f32,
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
            exposure: None,
            cloud_shadows: 0.0,
            mist: 0.0,
            mist_height: 0.0,
            root_shade: 0.0,
        }
    }
}

impl Atmosphere {
    /// `tone_curve` in view.wgsl.
    pub(crate) fn tone_curve(&self, color: Vec3) -> Vec3 {
        self.exposure.map_or(color, |exposure| {
            let exposed = color * exposure;
            let rise = exposed * (exposed + 0.05);
            1.05 * rise / (rise + 0.24 * exposed + 0.09)
        })
    }
}

/// A camera and its surroundings for one frame.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct View {
    /// World space to clip space, in any depth convention.
    pub view_projection: Mat4,
    /// The camera's position, from which plants thin out. In a shadow map's view it is still the camera's, so that the
    /// same plants are in both.
    pub eye: Vec3,
    /// The picture's height in pixels, since levels of detail follow size on the screen. The default is 1080.
    pub height: u32,
    /// Seconds on the clock that animates wind and debris.
    pub time: f32,
    /// Light, fog colour and wind.
    pub atmosphere: Atmosphere,
    /// Where the fog becomes opaque, in metres. Nothing is drawn beyond it.
    pub distance: f32,
    /// Multiplies [`GardenSettings::density`](crate::GardenSettings::density) for ground cover: the plants on a
    /// [`Ground`](hemiola_foliage::Ground) that extend less than 2 m. The default is 1, and 0 leaves it out.
    pub ground_cover: f32,
    /// Plants that extend less than this many metres are left out, as befits a coarse shadow map. The default is 0.
    pub smallest: f32,
    /// A point to keep in sight, such as the player's chest: plants that would hide it fade. There is none by default.
    pub subject: Option<Vec3>,
}

impl View {
    /// A view without fog, in the default atmosphere.
    pub fn new(view_projection: Mat4, eye: Vec3, time: f32) -> Self {
        Self {
            view_projection,
            eye,
            time,
            atmosphere: Atmosphere::default(),
            distance: 1e9,
            ground_cover: 1.0,
            smallest: 0.0,
            height: 1080,
            subject: None,
        }
    }

    /// Whether things look as large at any distance, as they do from the sun.
    pub(crate) fn is_parallel(&self) -> bool {
        self.view_projection.row(3).truncate() == Vec3::ZERO
    }

    /// The pixels that a metre spans: at a distance of one metre, or anywhere in a parallel view.
    pub(crate) fn pixel_scale(&self) -> f32 {
        self.view_projection.row(1).truncate().length() * self.height as f32 / 2.0
    }
}

/// `View` in view.wgsl.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub(crate) struct ViewUniform {
    pub view_projection: Mat4,
    pub cascades: [Mat4; CASCADES],
    pub shadow_offsets: Vec4,
    pub eye: Vec3,
    pub time: f32,
    pub to_sun: Vec3,
    pub fog_start: f32,
    pub sun_color: Vec3,
    pub fog_rate: f32,
    pub sky_light: Vec3,
    pub shadow_texel: f32,
    pub ground_light: Vec3,
    pub cascade_count: u32,
    pub horizon_color: Vec3,
    pub staleness: f32,
    pub zenith_color: Vec3,
    pub exposure: f32,
    pub cloud_drift: Vec2,
    pub cloud_shadows: f32,
    pub mist: f32,
    pub mist_height: f32,
    pub root_shade: f32,
    pub padding: [u32; 2],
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
            exposure: air.exposure.map_or(0.0, |exposure| exposure.max(1e-6)),
            cloud_drift: air.wind.xz().normalize_or_zero() * (view.time * CLOUD_SPEED),
            cloud_shadows: air.cloud_shadows,
            mist: air.mist,
            mist_height: air.mist_height,
            root_shade: air.root_shade,
            ..Self::default()
        }
    }
}
