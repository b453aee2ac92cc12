//! Where each creature walks. A route is a function of the clock alone, so a server and its clients agree on it
//! without a word, and nothing depends on the frame rate.
//!
//! Creatures keep to lanes that circle the origin, and those in one lane go equally fast, so none ever meet.

use std::f64::consts::TAU;
use std::time::Duration;

use glam::{DVec2, Vec2};

use crate::random::Random;

/// Lengths are in metres.
const INNER_LANE: f64 = 50.0;
const LANE_WIDTH: f64 = 32.0;
const SPACING: f64 = 88.0;
const MEANDER: f64 = 3.0;
/// Metres a second.
const SPEED: f64 = 1.3;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Route {
    radius: f64,
    /// Angle about the origin at time zero.
    start: f64,
    /// 1 or -1.
    direction: f64,
    /// Puts its meander and its steps out of time with the others', in seconds.
    offset: f64,
}

impl Route {
    /// Routes for `count` creatures, from the innermost lane out.
    pub(crate) fn plan(seed: u64, count: usize) -> Vec<Self> {
        let mut random = Random::new(seed, 1);
        let mut routes = Vec::with_capacity(count);
        let (mut radius, mut direction) = (INNER_LANE, 1.0);
        while routes.len() < count {
            let places = ((TAU * radius / SPACING) as usize).min(count - routes.len());
            let turn = f64::from(random.unit());
            for place in 0..places {
                let start = TAU * (turn + (place as f64 + f64::from(random.between(-0.2, 0.2))) / places as f64);
                routes.push(Self { radius, start, direction, offset: f64::from(random.between(0.0, 100.0)) });
            }
            (radius, direction) = (radius + LANE_WIDTH, -direction);
        }
        routes
    }

    /// How far from the origin any part of the creature may get.
    pub(crate) fn extent(&self) -> f32 {
        (self.radius + LANE_WIDTH / 2.0) as f32
    }

    /// Metres walked, from an arbitrary start. It drives the legs.
    pub(crate) fn distance(&self, time: Duration) -> f64 {
        SPEED * (time.as_secs_f64() + self.offset)
    }

    /// The place on the ground as (x, z), and the unit direction of travel.
    pub(crate) fn at(&self, time: Duration) -> (Vec2, Vec2) {
        const WAVELENGTH: f64 = 140.0;
        let (sin, cos) = libm::sincos(self.start + self.direction * SPEED * time.as_secs_f64() / self.radius);
        let outward = DVec2::new(cos, sin);
        let (swing, swing_rate) = libm::sincos(TAU * self.distance(time) / WAVELENGTH);
        let forward = outward.perp() * self.direction + outward * (MEANDER * swing_rate * TAU / WAVELENGTH);
        ((outward * (self.radius + MEANDER * swing)).as_vec2(), forward.as_vec2().normalize())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn creatures_keep_moving_and_never_meet() {
        let routes = Route::plan(7, 60);
        for second in (0..4000).step_by(7) {
            let time = Duration::from_secs(second);
            for (index, route) in routes.iter().enumerate() {
                let (place, forward) = route.at(time);
                let step = route.at(time + Duration::from_secs(1)).0 - place;
                assert!(step.dot(forward) > 1.0);
                assert!(routes[..index].iter().all(|other| other.at(time).0.distance(place) > 25.0));
            }
        }
    }
}
