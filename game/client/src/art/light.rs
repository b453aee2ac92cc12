//! The sun and the sky.

use glam::{Quat, Vec3, Vec3Swizzles, vec3};
use groveback_sim::{CreatureId, Game};
use hemiola_render::Atmosphere;

fn k(n: &str, d: f32) -> f32 { std::env::var(n).map_or(d, |v| v.parse().unwrap()) }
fn v(n: &str, d: Vec3) -> Vec3 { std::env::var(n).map_or(d, |v| Vec3::from_slice(&v.split(',').map(|x| x.parse().unwrap()).collect::<Vec<f32>>())) }

/// A warm afternoon. The sun stands where it lights the face and flank that the player sees first, whatever the seed.
pub fn afternoon(game: &Game) -> Atmosphere {
    let ahead = game.creatures()[CreatureId::ELDER.0 as usize].transform.z_axis.truncate().xz().normalize();
    let mut air = Atmosphere::default();
    air.to_sun = (Quat::from_rotation_y(k("SA", 0.2)) * vec3(ahead.x, k("SE", 0.66), ahead.y)).normalize();
    air.sun_color = v("SUN", vec3(1.4, 1.12, 0.74));
    air.sky_light = v("SKY", vec3(0.34, 0.44, 0.64));
    air.horizon_color = v("HOR", vec3(0.66, 0.76, 0.84));
    air.zenith_color = v("ZEN", vec3(0.07, 0.28, 0.8));
    air
}
