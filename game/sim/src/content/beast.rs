//! The creature's body: a horned, long-necked tortoise with a meadow for a shell. It faces +Z and stands on y = 0.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3, vec2, vec3};
use hemiola_foliage::{ContentError, Host, Joint, Skeleton, Transform};

use super::sculpt::{Colour, Sculpt};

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

#[derive(Clone, Copy)]
pub(super) struct Coat {
    pub turf: Colour,
    pub plates: [Colour; 2],
    pub skin: Colour,
}

/// Hip, knee and sole of a leg at rest. Legs are numbered in the order in which they step.
pub(crate) fn leg(leg: usize) -> [Vec3; 3] {
    let (side, end) = [(1.0, -1.0), (1.0, 1.0), (-1.0, -1.0), (-1.0, 1.0)][leg];
    let (x, z) = (4.3 * side, 5.2 * end);
    [vec3(x, 5.0, z), vec3(x, 2.5, z + 1.15), vec3(x, 0.0, z)]
}

fn shell_ring(share: f32, height: f32) -> Vec<Vec3> {
    let angles = (0..SIDES).map(|side| TAU * (side as f32 + 0.5) / SIDES as f32);
    angles.map(|angle| vec3(angle.sin() * SHELL.x * share, height, angle.cos() * SHELL.y * share)).collect()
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
    for index in 0..4 {
        let [hip, knee, sole] = leg(index);
        beast.joint = Some(LEGS + 2 * index);
        beast.tube(6, &[(hip + Vec3::Y * 0.3, 1.65), (knee, 1.2), (knee + (knee - hip) * 0.35, 0.0)], coat.skin);
        beast.joint = Some(LEGS + 2 * index + 1);
        let ankle = sole + vec3(0.0, 0.8, 0.15);
        beast.tube(6, &[(knee + (knee - sole) * 0.35, 0.0), (knee, 1.2), (ankle, 1.05)], coat.skin);
        beast.tube(6, &[(ankle + Vec3::Y * 0.1, 1.05), (sole + vec3(0.0, -0.25, 0.15), 1.5)], coat.plates[0]);
    }
    let mut mesh = beast.mesh;
    mesh.name = "groveback".into();
    mesh.positions.iter_mut().for_each(|position| *position *= size);
    Host::new(mesh, skeleton(size)?, Vec::new())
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
    // Moss hangs over the plates, in tongues of uneven length.
    let (edge, hem) = (shell_ring(DOME[0].0, DOME[0].1), shell_ring(1.09, 4.9));
    for tongue in 0..2 * SIDES {
        let (side, start) = (tongue / 2, 0.5 * (tongue % 2) as f32);
        let along = |ring: &[Vec3], share: f32| ring[side].lerp(ring[(side + 1) % SIDES], start + 0.5 * share);
        let tip = along(&edge, 0.5).lerp(along(&hem, 0.5), 0.35 + 0.12 * (tongue * 3 % 5) as f32);
        beast.face([along(&edge, 0.0), tip, along(&edge, 1.0)], coat.turf);
    }
    for band in DOME.windows(2) {
        beast.band(&shell_ring(band[0].0, band[0].1), &shell_ring(band[1].0, band[1].1), |_| coat.turf);
    }
}

fn head(beast: &mut Sculpt, coat: Coat) {
    const HORN: Colour = 0xf1e5c4;
    let pivot = PIVOTS[HEAD];
    beast.joint = Some(NECK);
    let neck = [(vec3(0.0, 4.7, 7.0), 1.9), (vec3(0.0, 5.4, 11.0), 1.45), (pivot + vec3(0.0, 0.3, 0.2), 1.1)];
    beast.tube(6, &neck, coat.skin);
    beast.joint = Some(HEAD);
    let at = |x: f32, y: f32, z: f32| pivot + vec3(x, y, z);
    let skull =
        [(at(0.0, 0.6, -1.4), 0.0), (at(0.0, 0.6, -0.5), 1.5), (at(0.0, 0.6, 1.2), 1.75), (at(0.0, 0.15, 2.7), 1.2)];
    beast.tube(6, &skull, coat.skin);
    let muzzle = [(at(0.0, 0.2, 2.55), 1.25), (at(0.0, -0.1, 3.8), 1.0), (at(0.0, -0.15, 4.2), 0.0)];
    beast.tube(6, &muzzle, 0xdcc9a0);
    for side in [-1.0, 1.0] {
        let eye = at(side * 1.05, 1.05, 1.55);
        let outward = vec3(side * 0.8, 0.3, 0.52);
        beast.tube(8, &[(eye, 0.56), (eye + outward * 0.45, 0.42), (eye + outward * 0.62, 0.0)], 0x2b1d18);
        // A glint turns a stare into a friendly look.
        let glint = eye + outward * 0.56 + vec3(0.0, 0.14, 0.08);
        beast.tube(4, &[(glint, 0.13), (glint + outward * 0.09, 0.0)], 0xffffff);
        beast.tube(3, &[(at(side * 0.4, 0.35, 3.7), 0.2), (at(side * 0.45, 0.5, 4.05), 0.0)], 0x4a3a30);
        let horn = [
            (at(side * 0.7, 1.6, 0.1), 0.48),
            (at(side * 1.9, 2.7, -0.4), 0.38),
            (at(side * 2.1, 4.0, -0.2), 0.24),
            (at(side * 1.6, 5.0, 0.4), 0.0),
        ];
        beast.tube(4, &horn, HORN);
        let ear =
            [(at(side * 1.2, 0.9, -0.2), 0.0), (at(side * 2.1, 0.7, -0.5), 0.48), (at(side * 3.0, 0.2, -0.7), 0.0)];
        beast.tube(3, &ear, coat.skin);
    }
}
