//! The creature's body: a horned, long-necked tortoise with a meadow for a shell. It faces +Z and stands on y = 0.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3, vec2, vec3};
use hemiola_foliage::{ContentError, Host, Joint, Skeleton, Transform};

use super::sculpt::{Colour, Sculpt};
use crate::math;
use crate::random::Random;

pub(crate) const BODY: usize = 0;
pub(crate) const NECK: usize = 1;
pub(crate) const HEAD: usize = 2;
pub(crate) const TAIL: usize = 3;
/// Each leg has a thigh at `LEGS + 2 * leg` and a shin after it.
pub(crate) const LEGS: usize = 4;

/// Where the joints before the legs are at rest.
pub(crate) const PIVOTS: [Vec3; LEGS] =
    [vec3(0.0, 5.0, 0.0), vec3(0.0, 5.0, 7.6), vec3(0.0, 8.3, 13.0), vec3(0.0, 4.9, -8.4)];

/// Half the width and length of the shell.
pub(super) const SHELL: Vec2 = vec2(7.0, 10.0);

/// The shell's rings from its edge to its top: share of [`SHELL`], and height.
const DOME: [(f32, f32); 5] = [(1.0, 6.2), (0.84, 7.15), (0.6, 7.85), (0.3, 8.25), (0.0, 8.35)];
const SIDES: usize = 14;
const HORN: Colour = 0xf1e5c4;

#[derive(Clone, Copy)]
pub(super) struct Coat {
    pub turf: Colour,
    pub plates: [Colour; 2],
    pub skin: Colour,
    pub blossom: Colour,
}

/// The middle of the shell's left edge, at rest.
pub(crate) fn left_edge() -> Vec3 {
    vec3(0.975 * SHELL.x, DOME[0].1, 0.0)
}

/// Hip, knee and sole of a leg at rest. Legs are numbered in the order in which they step.
pub(crate) fn leg(leg: usize) -> [Vec3; 3] {
    let (side, end) = [(1.0, -1.0), (1.0, 1.0), (-1.0, -1.0), (-1.0, 1.0)][leg];
    let (x, z) = (4.3 * side, 5.2 * end);
    [vec3(x, 5.0, z), vec3(x, 2.5, z + 2.1 * end), vec3(x, 0.0, z)]
}

fn shell_ring(share: f32, height: f32) -> Vec<Vec3> {
    let angles = (0..SIDES).map(|side| TAU * (side as f32 + 0.5) / SIDES as f32);
    angles.map(|angle| vec3(math::sin(angle) * SHELL.x * share, height, math::cos(angle) * SHELL.y * share)).collect()
}

/// The height of the shell's facets above `at`, which is given as a share of [`SHELL`].
///
/// Roots are hashed to compare presets across a network, so this avoids `sin` and `cos`, which vary by platform.
pub(super) fn shell_height(at: Vec2) -> f32 {
    /// The cosine and sine of one side's angle, and the cosine of half of it.
    const TURN: Vec2 = vec2(0.900_968_9, 0.433_883_74);
    const APOTHEM: f32 = 0.974_927_9;
    let sides = std::iter::successors(Some(Vec2::Y), |side| Some(TURN.rotate(*side))).take(SIDES);
    let share = sides.fold(0.0, |share, side| side.dot(at).max(share)) / APOTHEM;
    let band = DOME.windows(2).find(|band| share >= band[1].0).unwrap_or(&DOME[3..]);
    band[1].1 + (band[0].1 - band[1].1) * (share - band[1].0) / (band[0].0 - band[1].0)
}

pub(super) fn host(coat: Coat, size: f32) -> Result<Host, ContentError> {
    let mut beast = Sculpt::default();
    shell(&mut beast, coat);
    head(&mut beast, coat);
    beast.joint = Some(TAIL);
    let tail = [(vec3(0.0, 5.0, -7.4), 1.4), (vec3(0.0, 4.2, -11.2), 0.85), (vec3(0.0, 4.5, -14.8), 0.0)];
    beast.tube(5, &tail, coat.skin);
    (0..4).for_each(|index| limb(&mut beast, index, coat));
    // Mud and shade darken it towards the ground.
    beast.shade(0, |at| vec3(0.5, 0.52, 0.45).lerp(Vec3::ONE, (at.y / 4.5).clamp(0.0, 1.0)));
    let mut mesh = beast.mesh;
    mesh.name = "groveback".into();
    mesh.positions.iter_mut().for_each(|position| *position *= size);
    Host::new(mesh, skeleton(size)?, Vec::new())
}

fn limb(beast: &mut Sculpt, index: usize, coat: Coat) {
    let [hip, knee, sole] = leg(index);
    beast.joint = Some(LEGS + 2 * index);
    beast.tube(7, &[(hip + Vec3::Y * 0.3, 1.5), (hip.lerp(knee, 0.35), 1.75), (knee, 1.15)], coat.skin);
    beast.boulder(knee, Vec3::splat(1.38), false, coat.skin);
    beast.joint = Some(LEGS + 2 * index + 1);
    let ankle = sole.lerp(knee, 0.3);
    beast.tube(7, &[(knee, 1.15), (ankle, 1.0)], coat.skin);
    beast.tube(
        7,
        &[(ankle + Vec3::Y * 0.9, 0.0), (ankle + Vec3::Y * 0.2, 1.15), (sole.lerp(ankle, 0.5).with_y(-0.5), 1.6)],
        coat.skin,
    );
    for toe in [-0.8_f32, 0.0, 0.8] {
        let (out, foot) = (vec3(math::sin(toe), 0.0, math::cos(toe)), sole.lerp(ankle, 0.6).with_y(0.35));
        beast.tube(4, &[(foot + out * 0.9, 0.55), (foot + out * 2.0 - Vec3::Y * 0.45, 0.0)], HORN);
    }
}

fn skeleton(size: f32) -> Result<Skeleton, ContentError> {
    let trunk = [("body", None), ("neck", Some(BODY)), ("head", Some(NECK)), ("tail", Some(BODY))];
    let mut bones: Vec<_> =
        trunk.iter().zip(PIVOTS).map(|(&(name, parent), at)| (name.to_owned(), parent, at)).collect();
    for index in 0..4 {
        let [hip, knee, _] = leg(index);
        bones.push((format!("thigh {index}"), Some(BODY), hip));
        bones.push((format!("shin {index}"), Some(LEGS + 2 * index), knee));
    }
    let joints = bones.iter().map(|(name, parent, at)| {
        let offset = at - parent.map_or(Vec3::ZERO, |parent| bones[parent].2);
        Joint::new(name, parent.map(|parent| parent as u16), Transform::at(offset * size))
    });
    Skeleton::new(joints.collect())
}

fn shell(beast: &mut Sculpt, coat: Coat) {
    beast.joint = Some(BODY);
    beast.band(&shell_ring(0.0, 3.3), &shell_ring(0.62, 3.6), |_| 0xcdb98c);
    beast.band(&shell_ring(0.62, 3.6), &shell_ring(1.06, 4.9), |_| 0xb9a275);
    beast.band(&shell_ring(1.06, 4.9), &shell_ring(DOME[0].0, DOME[0].1), |side| coat.plates[side % 2]);
    overgrowth(beast, coat);
    for band in DOME.windows(2) {
        beast.band(&shell_ring(band[0].0, band[0].1), &shell_ring(band[1].0, band[1].1), |_| coat.turf);
    }
}

/// The garden spills over the rim: a lip of turf, bushes, and creepers that hang far below the shell.
fn overgrowth(beast: &mut Sculpt, coat: Coat) {
    let (edge, lip) = (shell_ring(DOME[0].0, DOME[0].1), shell_ring(1.11, 5.65));
    beast.band(&lip, &edge, |_| coat.turf);
    beast.band(&shell_ring(1.03, 5.5), &lip, |_| 0x56693a);
    let mut random = Random::new(3, 4);
    for (side, step) in (0..SIDES).flat_map(|side| (0..5_u8).map(move |step| (side, step))) {
        let top =
            lip[side].lerp(lip[(side + 1) % SIDES], (f32::from(step) + random.unit()) / 5.0) * vec3(0.98, 1.0, 0.98);
        let (length, first) = (0.7 + 3.0 * random.unit().powi(3), beast.mesh.positions.len());
        if step == 2 {
            let bush = Vec3::splat(random.between(0.5, 0.95)) * vec3(1.0, 0.7, 1.0);
            beast.boulder(top * vec3(0.96, 1.0, 0.96) + Vec3::Y * 0.3, bush, false, coat.turf);
        }
        // The neck and the tail keep theirs short.
        if length < 1.3 || top.x.abs() < 2.2 {
            beast.tube(3, &[(top + Vec3::Y * 0.05, 0.45), (top - Vec3::Y * length.min(1.3), 0.0)], coat.turf);
        } else {
            let mut from = top + Vec3::Y * 0.2;
            for leaf in 0..(length / 0.75) as u8 + 1 {
                let to = from + vec3(random.between(-0.14, 0.14), -1.0, random.between(-0.14, 0.14));
                let colour = if leaf > 1 && step == 0 { coat.blossom } else { coat.turf };
                beast.tube(3, &[(from, 0.0), (from.lerp(to, 0.35), 0.34 - 0.045 * f32::from(leaf)), (to, 0.0)], colour);
                from = from.lerp(to, 0.7);
            }
        }
        let tone = vec3(random.between(0.45, 1.0), random.between(0.65, 0.95), 0.7);
        beast.shade(first, |_| tone);
    }
}

fn head(beast: &mut Sculpt, coat: Coat) {
    let pivot = PIVOTS[HEAD];
    beast.joint = Some(NECK);
    let neck = [
        (vec3(0.0, 4.7, 7.0), 2.0),
        (vec3(0.0, 4.9, 9.8), 1.7),
        (vec3(0.0, 6.0, 11.9), 1.4),
        (pivot + vec3(0.0, 0.3, 0.2), 1.1),
    ];
    beast.tube(8, &neck, coat.skin);
    beast.joint = Some(HEAD);
    let at = |x: f32, y: f32, z: f32| pivot + vec3(x, y, z);
    let skull =
        [(at(0.0, 0.6, -1.4), 0.0), (at(0.0, 0.6, -0.5), 1.5), (at(0.0, 0.6, 1.2), 1.75), (at(0.0, 0.15, 2.7), 1.2)];
    beast.tube(8, &skull, coat.skin);
    let muzzle = [(at(0.0, 0.2, 2.55), 1.25), (at(0.0, -0.1, 3.8), 1.0), (at(0.0, -0.15, 4.2), 0.0)];
    beast.tube(8, &muzzle, 0xdcc9a0);
    // A cap and a beard of moss.
    beast.boulder(at(0.0, 1.95, 0.2), vec3(1.0, 0.45, 1.3), false, coat.turf);
    for (x, z, leaves) in [(0.0, 2.0, 3), (0.6, 1.4, 2), (-0.5, 1.3, 4), (0.3, 0.8, 5)] {
        for leaf in (0..leaves).map(|leaf: u8| f32::from(leaf)) {
            let top = at(x + 0.07 * math::sin(2.0 * leaf), -0.6 - 0.42 * leaf, z - 0.04 * leaf);
            let rings = [(top, 0.0), (top - Vec3::Y * 0.3, 0.26 - 0.04 * leaf), (top - Vec3::Y * 0.7, 0.0)];
            beast.tube(3, &rings, coat.turf);
        }
    }
    for side in [-1.0, 1.0] {
        let eye = at(side * 1.15, 0.95, 1.6);
        let outward = vec3(side * 0.8, 0.3, 0.52);
        beast.tube(8, &[(eye, 0.42), (eye + outward * 0.47, 0.3), (eye + outward * 0.62, 0.0)], 0x2b1d18);
        let brow = eye + outward * 0.3 + Vec3::Y * 0.36;
        beast.tube(
            4,
            &[(brow - Vec3::Z * 0.9, 0.0), (brow, 0.34), (brow + vec3(-0.3 * side, -0.1, 0.8), 0.0)],
            coat.skin,
        );
        // A glint turns a stare into a friendly look.
        let glint = eye + outward * 0.56 + vec3(0.0, 0.1, 0.06);
        beast.tube(4, &[(glint, 0.08), (glint + outward * 0.09, 0.0)], 0xffffff);
        beast.tube(3, &[(at(side * 0.4, 0.35, 3.7), 0.2), (at(side * 0.45, 0.5, 4.05), 0.0)], 0x4a3a30);
        let horn = [
            (at(side * 0.7, 1.6, 0.1), 0.48),
            (at(side * 1.9, 2.7, -0.4), 0.38),
            (at(side * 2.1, 4.0, -0.2), 0.24),
            (at(side * 1.6, 5.0, 0.4), 0.0),
        ];
        beast.tube(5, &horn, HORN);
        let ear =
            [(at(side * 1.2, 0.9, -0.2), 0.0), (at(side * 2.1, 0.7, -0.5), 0.48), (at(side * 3.0, 0.2, -0.7), 0.0)];
        beast.tube(3, &ear, coat.skin);
    }
}
