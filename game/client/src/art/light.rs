//! The sun and the sky.

use glam::{Quat, Vec3Swizzles, vec3};
use groveback_sim::{CreatureId, WorldView};
use hemiola_render::Atmosphere;

/// The hour before sunset. The sun stands where it rakes the face and flank that the player sees first, whatever the seed.
pub fn afternoon(game: WorldView<'_>) -> Atmosphere {
    let ahead = game.creatures()[CreatureId::ELDER.0 as usize].transform.z_axis.truncate().xz().normalize();
    let mut air = Atmosphere::default();
    air.to_sun = (Quat::from_rotation_y(0.18) * vec3(ahead.x, 0.29, ahead.y)).normalize();
    air.sun_color = vec3(2.9, 1.75, 0.8);
    air.sky_light = vec3(0.21, 0.32, 0.54);
    air.ground_light = vec3(0.15, 0.15, 0.12);
    air.horizon_color = vec3(0.74, 0.63, 0.56);
    air.zenith_color = vec3(0.07, 0.18, 0.44);
    air.wind = vec3(0.2, 0.0, 0.1);
    (air.exposure, air.root_shade, air.cloud_shadows, air.mist) = (Some(0.72), 0.65, 0.6, 0.0011);
    air
}
