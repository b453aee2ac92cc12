//! The walk: how a creature sits on the ground, and its joints, as a function of how far it has come.

use std::f32::consts::{PI, TAU};

use glam::{Affine3A, Mat3, Mat4, Quat, Vec2, Vec3, Vec3Swizzles, vec3};

use crate::content::beast::{self, BODY, HEAD, LEGS, NECK, PIVOTS, TAIL};
use crate::math;
use crate::terrain::{Terrain, smooth};

/// Metres walked while each leg steps once, at size 1.
const STRIDE: f32 = 4.2;
/// The share of a stride for which a foot stays planted.
const STANCE: f32 = 0.7;

/// The frame of a creature at `place`, tilted to the ground under its feet.
pub(crate) fn footing(terrain: &Terrain, place: Vec2, forward: Vec2, size: f32) -> Affine3A {
    let left = -forward.perp();
    let [rear_left, front_left, rear_right, front_right] = [0, 1, 2, 3].map(|leg| {
        let sole = beast::leg(leg)[2] * size;
        let at = place + left * sole.x + forward * sole.z;
        vec3(at.x, terrain.ground(at).height, at.y)
    });
    let z = (front_left + front_right - rear_left - rear_right).normalize();
    let y = z.cross(front_left + rear_left - front_right - rear_right).normalize();
    let centre = (rear_left + front_left + rear_right + front_right) / 4.0;
    Affine3A::from_mat3_translation(Mat3::from_cols(y.cross(z), y, z), centre)
}

/// Writes the skin matrices, in the creature's frame, after `distance` metres.
pub(crate) fn walk(terrain: &Terrain, frame: &Affine3A, size: f32, distance: f64, joints: &mut [Mat4]) {
    let cycle = |length: f32| (distance / f64::from(length * size)).fract() as f32;
    let phase = cycle(STRIDE);
    let (sway, surge) = math::sin_cos(TAU * phase);
    let about = |joint: usize, rotation: Quat| swing(PIVOTS[joint] * size, PIVOTS[joint] * size, rotation);

    let sink = Affine3A::from_translation(Vec3::Y * size * (0.16 * sway * surge + 0.45));
    let body = sink * about(BODY, math::turn_about(Vec3::Z, 0.014 * sway));
    let (glance, nod) = math::sin_cos(TAU * cycle(23.0));
    let neck = body * about(NECK, math::turn_about(Vec3::Y, 0.2 * glance) * math::turn_about(Vec3::X, 0.08 * nod));
    let head = neck * about(HEAD, math::turn_about(Vec3::Y, 0.25 * glance) * math::turn_about(Vec3::X, 0.05 * surge));
    let tail = body * about(TAIL, math::turn_about(Vec3::Y, 0.22 * sway));
    for (joint, matrix) in [(BODY, body), (NECK, neck), (HEAD, head), (TAIL, tail)] {
        joints[joint] = matrix.into();
    }

    for leg in 0..4 {
        let rest = beast::leg(leg).map(|point| point * size);
        let mut sole = rest[2] + step((phase + 1.0 - leg as f32 / 4.0).fract()) * size;
        let over = frame.transform_point3(sole.with_y(0.0));
        sole.y += terrain.ground(over.xz()).height - over.y;
        let [thigh, shin] = reach(rest, body.transform_point3(rest[0]), sole);
        joints[LEGS + 2 * leg] = thigh.into();
        joints[LEGS + 2 * leg + 1] = shin.into();
    }
}

/// A sole's offset from rest. While planted it moves back exactly as fast as the body moves on.
fn step(phase: f32) -> Vec3 {
    let half = STRIDE * STANCE / 2.0;
    if phase < STANCE {
        return vec3(0.0, 0.0, half - STRIDE * phase);
    }
    let lifted = (phase - STANCE) / (1.0 - STANCE);
    vec3(0.0, 0.9 * math::sin(PI * lifted), half * (2.0 * smooth(lifted) - 1.0))
}

/// Bends a leg of two equal bones so that it runs from `hip` towards `sole`, with the knee to the side that it has at rest.
fn reach([rest_hip, rest_knee, rest_sole]: [Vec3; 3], hip: Vec3, sole: Vec3) -> [Affine3A; 2] {
    let bone = rest_hip.distance(rest_knee);
    let span = (sole - hip).clamp_length_max(2.0 * bone);
    let bulge = (bone * bone - span.length_squared() / 4.0).max(0.0).sqrt();
    let knee = hip + span / 2.0 + span.cross(Vec3::X).normalize_or_zero() * bulge.copysign(rest_knee.z - rest_hip.z);
    let turn = |from: Vec3, to: Vec3| Quat::from_rotation_arc(from / bone, to.normalize());
    [
        swing(rest_hip, hip, turn(rest_knee - rest_hip, knee - hip)),
        swing(rest_knee, knee, turn(rest_sole - rest_knee, hip + span - knee)),
    ]
}

/// Rotates about `pivot`, and moves that point `to` a new place.
fn swing(pivot: Vec3, to: Vec3, rotation: Quat) -> Affine3A {
    Affine3A::from_rotation_translation(rotation, to - rotation * pivot)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::route::Route;

    #[test]
    fn feet_step_and_at_least_two_are_always_on_the_ground() {
        let (terrain, route) = (Terrain::new(2, 100.0), Route::plan(2, 1)[0]);
        let mut highest = [0.0f32; 4];
        for time in (0..2000).map(|tenth| Duration::from_millis(tenth * 100)) {
            let (place, forward) = route.at(time);
            let frame = footing(&terrain, place, forward, 1.0);
            let mut joints = [Mat4::ZERO; LEGS + 8];
            walk(&terrain, &frame, 1.0, route.distance(time), &mut joints);
            let gaps = [0, 1, 2, 3].map(|leg| {
                let sole = frame.transform_point3(joints[LEGS + 2 * leg + 1].transform_point3(beast::leg(leg)[2]));
                sole.y - terrain.height(sole.x, sole.z)
            });
            assert!(gaps.iter().filter(|gap| gap.abs() < 0.15).count() >= 2, "{gaps:?} at {time:?}");
            highest = [0, 1, 2, 3].map(|leg| highest[leg].max(gaps[leg]));
        }
        assert!(highest.iter().all(|lift| (0.7..1.5).contains(lift)), "{highest:?}");
    }
}
