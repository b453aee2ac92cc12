//! What one frame shows, and what of the world that takes in.

use glam::camera::rh::{proj::directx, view::look_to_mat4};
use glam::{Mat4, Vec3};
use hemiola_foliage::Time;

use super::instanced::List;
use super::{Prop, Quality, Shadows, shadow};
use crate::bounds::{Frustum, Sphere};
use crate::view::CASCADES;
use crate::{Atmosphere, PosedHost, Trampler, View};

/// The distance to the near plane, in metres.
const NEAR: f32 = 0.2;
/// The most that anything is taken to rise above the ground that it shades, in metres.
pub(super) const TALLEST: f32 = 40.0;

/// A perspective camera with +Y up.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Camera {
    /// Where it is.
    pub eye: Vec3,
    /// What it looks at.
    pub target: Vec3,
    /// The vertical field of view, in radians.
    pub fov_y: f32,
}

impl Camera {
    /// A camera at `eye` that looks at `target`, and sees `fov_y` radians from top to bottom.
    pub fn new(eye: Vec3, target: Vec3, fov_y: f32) -> Self {
        Self { eye, target, fov_y }
    }

    pub(super) fn forward(&self) -> Vec3 {
        (self.target - self.eye).normalize_or(Vec3::NEG_Z)
    }

    /// World space to clip space for a picture of `size`, with reversed depth and no far plane.
    pub fn view_projection(&self, [width, height]: [u32; 2]) -> Mat4 {
        let forward = self.forward();
        let up = if forward.y.abs() > 0.9999 { Vec3::NEG_Z } else { Vec3::Y };
        let aspect = width.max(1) as f32 / height.max(1) as f32;
        directx::perspective_infinite_reverse(self.fov_y, aspect, NEAR) * look_to_mat4(self.eye, forward, up)
    }
}

/// Everything that may change from one frame to the next.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Frame<'a> {
    /// Where the picture is taken from.
    pub camera: Camera,
    /// Seconds on the clock of animals, wind and debris.
    pub time: f32,
    /// The time that plants have grown to.
    pub now: Time,
    /// The hosts and their gardens, and the [tiles](PosedHost::tile) of ground that are loaded.
    pub hosts: &'a [PosedHost<'a>],
    /// The rigid meshes.
    pub props: &'a [Prop],
    /// What small plants bend away from. The first 32 count.
    pub tramplers: &'a [Trampler],
    /// Light, sky and wind.
    pub atmosphere: Atmosphere,
    /// What to trade for frame time.
    pub quality: Quality,
    /// `false` draws every plant in full, for comparison.
    pub cull_plants: bool,
    /// Colours animals by the time since their last tick, from green at 10 ms through yellow to red at a second.
    pub show_staleness: bool,
    /// A point to keep in sight, such as the player's chest: plants that would hide it fade.
    pub subject: Option<Vec3>,
}

impl Frame<'_> {
    /// A frame with no hosts or props, at time zero and medium quality.
    pub fn new(camera: Camera) -> Self {
        Self {
            camera,
            time: 0.0,
            now: Time(0),
            hosts: &[],
            props: &[],
            tramplers: &[],
            atmosphere: Atmosphere::default(),
            quality: Quality::default(),
            cull_plants: true,
            show_staleness: false,
            subject: None,
        }
    }

    /// For a target of `size`, of which a picture `height` pixels high is drawn.
    pub(super) fn view(&self, size: [u32; 2], height: u32) -> View {
        let view = View::new(self.camera.view_projection(size), self.camera.eye, self.time);
        let Quality { weather, view_distance, ground_cover, .. } = self.quality;
        let clear = Atmosphere { cloud_shadows: 0.0, mist: 0.0, ..self.atmosphere };
        let atmosphere = if weather { self.atmosphere } else { clear };
        View { atmosphere, distance: view_distance.max(1.0), ground_cover, height, subject: self.subject, ..view }
    }
}

/// What the CPU culls against.
pub(super) struct Sight {
    pub eye: Vec3,
    pub frustum: Frustum,
    pub distance: f32,
    pub detail: f32,
    pub shadows: Shadows,
    pub to_sun: Vec3,
    /// Where a shadow falls, for each metre of its caster's height.
    pub shadow_slant: Vec3,
    /// For the camera, as by [`View::pixel_scale`], times the detail of bodies.
    pixel_scale: f32,
    /// The same for each shadow map, with what it covers.
    cascades: [Option<(Frustum, f32)>; CASCADES],
}

impl Sight {
    pub fn new(view: &View, cascades: &[View], quality: &Quality) -> Self {
        let scale = |view: &View| view.pixel_scale() * quality.body_detail();
        let to_sun = view.atmosphere.to_sun.normalize_or(Vec3::Y);
        Self {
            eye: view.eye,
            frustum: Frustum::new(view.view_projection),
            distance: view.distance,
            detail: quality.detail.max(1e-3),
            shadows: quality.shadows,
            to_sun,
            shadow_slant: -to_sun / to_sun.y.max(0.25),
            pixel_scale: scale(view),
            cascades: std::array::from_fn(|index| {
                cascades.get(index).map(|map| (Frustum::new(map.view_projection), scale(map)))
            }),
        }
    }

    /// On the screen, halfway from its centre to its nearest point.
    pub fn pixels_per_metre(&self, sphere: Sphere) -> f32 {
        self.pixel_scale / (sphere.centre.distance(self.eye) - 0.5 * sphere.radius).max(1e-3)
    }

    /// The list of each shadow map that holds it, and that map's pixels to the metre.
    pub fn shadow_maps(&self, sphere: Sphere) -> impl Iterator<Item = (List, f32)> {
        let maps = self.cascades.iter().flatten().enumerate();
        maps.filter(move |(_, (frustum, _))| frustum.touches(sphere))
            .map(|(index, &(_, scale))| (List::Shadow(index), scale))
    }

    pub fn sees(&self, sphere: Sphere) -> bool {
        sphere.centre.distance(self.eye) - sphere.radius < self.distance && self.frustum.touches(sphere)
    }

    /// For something that stands on the ground.
    pub fn sees_shadow(&self, sphere: Sphere) -> bool {
        let distance = sphere.centre.distance(self.eye);
        let (smallest, farthest) = match self.shadows {
            Shadows::Off | Shadows::Blobs => return false,
            // The map is too coarse for anything smaller, except right by the camera.
            Shadows::Hosts => (0.03 * distance, 2.0 * shadow::RADIUS),
            Shadows::All => (0.003 * distance, self.distance),
        };
        sphere.radius >= smallest
            && distance - sphere.radius < farthest
            && self.frustum.swept(self.shadow_slant * (2.0 * sphere.radius).min(TALLEST)).touches(sphere)
    }
}
