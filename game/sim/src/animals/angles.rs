//! Angles by short polynomials. An animal needs three digits, and the library's functions took a fifth of its tick.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use glam::{Vec2, vec2};

/// `(cos, sin)` of an angle within a million turns of zero.
#[inline(always)]
pub(super) fn direction(angle: f32) -> Vec2 {
    /// Adding this and taking it away again rounds to a whole number, with no call to the library.
    const ROUNDER: f32 = 12_582_912.0;
    let turns = angle * (1.0 / TAU);
    let quarter = (turns - ((turns + ROUNDER) - ROUNDER)) * FRAC_PI_2;
    let square = quarter * quarter;
    let cos = 1.0 - square * (0.5 - square * (1.0 / 24.0 - square * (1.0 / 720.0)));
    let sin = quarter * (1.0 - square * (1.0 / 6.0 - square * (1.0 / 120.0 - square * (1.0 / 5040.0))));
    let double = |v: Vec2| vec2(v.x * v.x - v.y * v.y, 2.0 * v.x * v.y);
    double(double(vec2(cos, sin)))
}

/// The angle whose `(sin, cos)` points along `v`, which is not zero.
#[inline(always)]
pub(super) fn heading(v: Vec2) -> f32 {
    // The tangent of the angle from the diagonal lies in -1..1 for the whole quadrant.
    let size = v.abs();
    let tangent = (size.x - size.y) / (size.x + size.y);
    let square = tangent * tangent;
    let from_side = tangent * (0.995_354 - square * (0.288_679 - square * 0.079_331)) - PI / 4.0;
    (FRAC_PI_2 + from_side * 1f32.copysign(v.y)) * 1f32.copysign(v.x)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[expect(clippy::disallowed_methods, reason = "the library is the reference")]
    fn both_are_right_to_three_digits_all_round_the_circle() {
        for angle in (-2000..2000).map(|step| step as f32 * 0.01) {
            let exact = Vec2::from_angle(angle);
            assert!(direction(angle).distance(exact) < 1e-3, "{angle}");
            assert!(Vec2::from_angle(heading(vec2(exact.y, exact.x) * 3.0)).distance(exact) < 1e-3, "{angle}");
        }
    }
}
