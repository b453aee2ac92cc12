//! The sun and the sky.

use glam::{Quat, Vec3Swizzles, vec3};
use groveback_sim::{CreatureId, WorldView};
use hemiola_render::Atmosphere;

/// A warm afternoon. The sun stands where it lights the face and flank that the player sees first, whatever the seed.
pub fn afternoon(game: WorldView<'_>) -> Atmosphere {
    let ahead = game.creatures()[CreatureId::ELDER.0 as usize].transform.z_axis.truncate().xz().normalize();
    let mut air = Atmosphere::default();
    air.to_sun = (Quat::from_rotation_y(0.2) * vec3(ahead.x, 0.66, ahead.y)).normalize();
    air.sun_color = vec3(1.4, 1.12, 0.74);
    air.sky_light = vec3(0.34, 0.44, 0.64);
    air.horizon_color = vec3(0.66, 0.76, 0.84);
    air.zenith_color = vec3(0.07, 0.28, 0.8);
    air
}
