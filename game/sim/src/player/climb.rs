//! The way from the ground to a creature's back: to a foot, up the leg, round the flank and across to the seat.

use glam::{Vec3, Vec3Swizzles};
use hemiola_foliage::{Anchor, Host, Ray};

use super::place;
use crate::Creature;
use crate::terrain::Terrain;

/// The holds on the side of the body, at even heights, and those on the whole way.
const SIDE_HOLDS: usize = 16;
const HOLDS: usize = 20;
/// A climber's feet are this many metres out from the hold, and this many below it.
const HANG: [f32; 2] = [0.3, 0.9];
/// Past the widest part of the body, it gets on its feet within this many holds.
const MANTLE: f32 = 2.0;

/// Holds on the skin, which move with it. They follow the outline of the body, so any host can be climbed.
#[derive(Clone, Debug)]
pub(super) struct Climb {
    /// Where it leaves or meets the ground, in the world.
    ground: Vec3,
    holds: [Anchor; HOLDS],
    /// Away from the body, in its own space.
    outward: Vec3,
    /// The hold that is furthest out.
    rim: usize,
    /// The share of the way at which each hold is reached.
    shares: [f32; HOLDS],
}

impl Climb {
    pub(super) fn new(host: &Host, body: &Creature, ground: Vec3, seat: Anchor) -> Self {
        let bounds = host.bounds();
        let foot = nearest_foot(host, body.transform.inverse().transform_point3(ground));
        let outward = (foot - bounds.center()).with_y(0.0).normalize_or(Vec3::X);
        let span = bounds.size().length();
        let mut holds = [seat; HOLDS];
        let mut last = foot;
        for (index, hold) in holds[..SIDE_HOLDS].iter_mut().enumerate() {
            let share = (index as f32 + 0.5) / SIDE_HOLDS as f32;
            let level = last.with_y(foot.y + (seat.point.y - foot.y) * share);
            // No further than the middle of the body, or it could find a leg on the other side.
            let length = span + (level - bounds.center()).dot(outward);
            let ray = Ray { origin: level + outward * span, direction: -outward, length };
            *hold = host.raycast(&[], ray).map_or_else(|| host.nearest(level), |hit| hit.anchor);
            last = hold.point;
        }
        for (step, hold) in (1..).zip(&mut holds[SIDE_HOLDS..HOLDS - 1]) {
            *hold = host.nearest(last.lerp(seat.point, step as f32 / (HOLDS - SIDE_HOLDS) as f32));
        }
        let out = |index: &usize| holds[*index].point.dot(outward);
        let rim = (SIDE_HOLDS / 2..SIDE_HOLDS).max_by(|a, b| out(a).total_cmp(&out(b))).unwrap_or_default();

        let (mut from, mut metres) = (ground, 0.0);
        let distances = holds.map(|hold| {
            let to = place(body, &hold);
            metres += std::mem::replace(&mut from, to).distance(to).max(1e-3);
            metres
        });
        Self { ground, holds, outward, rim, shares: distances.map(|distance| distance / metres) }
    }

    pub(super) fn seat(&self) -> Anchor {
        self.holds[HOLDS - 1]
    }

    /// Where the feet are at this share of the way up, and the way that the climber faces.
    pub(super) fn at(&self, share: f32, body: &Creature, terrain: &Terrain) -> (Vec3, Vec3) {
        let outward = body.transform.transform_vector3(self.outward).normalize();
        let feet = |index: usize| {
            let hanging = (1.0 - (index as f32 - self.rim as f32) / MANTLE).clamp(0.0, 1.0);
            place(body, &self.holds[index]) + (outward * HANG[0] - Vec3::Y * HANG[1]) * hanging
        };
        let next = self.shares.partition_point(|&reached| reached < share).min(HOLDS - 1);
        let (from, since) = next.checked_sub(1).map_or((self.ground, 0.0), |last| (feet(last), self.shares[last]));
        let at = from.lerp(feet(next), (share - since) / (self.shares[next] - since));
        let floor = terrain.height(at.x, at.z);
        let facing = if next == 0 || next >= SIDE_HOLDS { feet(next) - from } else { -outward };
        (at.with_y(if next == 0 { floor } else { at.y.max(floor) }), facing)
    }
}

/// Of the vertices in the lowest tenth of the body, the nearest to a point in rest space.
fn nearest_foot(host: &Host, point: Vec3) -> Vec3 {
    let bounds = host.bounds();
    let low = host.mesh().positions.iter().filter(|vertex| vertex.y <= bounds.min.y + 0.1 * bounds.size().y);
    let distance = |vertex: &&Vec3| vertex.xz().distance_squared(point.xz());
    low.min_by(|a, b| distance(a).total_cmp(&distance(b))).copied().unwrap_or(bounds.min)
}
