//! Numbers plants so that any run of numbers is spread evenly over the host.
//!
//! The plants are put in order along a space-filling curve. The plant in place `i` then gets the key `i × φ mod 1`,
//! and numbers follow the keys. A range of keys picks places at no more than three distinct, nearly equal gaps, and
//! equal gaps along the curve are equal shares of the plants in space.

use glam::Vec3;

use crate::Bounds;

const GOLDEN_FRACTION: u32 = 0x9e37_79b9;
const CURVE_BITS: u32 = 21;

/// The indices of `roots`, in the order of the numbers that they get.
pub(super) fn even_order(roots: &[Vec3]) -> Vec<u32> {
    let bounds = Bounds::around(roots.iter().copied());
    let scale = ((1 << CURVE_BITS) - 1) as f32 / bounds.size().max_element().max(1e-6);
    let z_order = |root: Vec3| {
        let [x, y, z] = ((root - bounds.min) * scale).as_uvec3().to_array().map(spread_bits);
        x << 2 | z << 1 | y
    };
    let mut keyed: Vec<(u64, u32)> = roots.iter().zip(0..).map(|(&root, index)| (z_order(root), index)).collect();
    keyed.sort_unstable();
    for (entry, place) in keyed.iter_mut().zip(0_u32..) {
        entry.0 = place.wrapping_mul(GOLDEN_FRACTION).into();
    }
    keyed.sort_unstable_by_key(|entry| entry.0);
    keyed.into_iter().map(|entry| entry.1).collect()
}

/// Puts two zero bits after each bit.
fn spread_bits(value: u32) -> u64 {
    (0..CURVE_BITS).fold(0, |spread, bit| spread | u64::from(value >> bit & 1) << (3 * bit))
}
