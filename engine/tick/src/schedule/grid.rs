//! When a ranked object's timed interval is up.
//!
//! Each row has moments, one interval apart, at an offset of its own. It is due once such a moment has passed since its
//! last tick. So the rate is exact whatever the frames' length, and objects that joined together are spread out.

/// 2³² over the golden ratio: any range of rows gets evenly spread offsets.
const GOLDEN: u32 = 0x9e37_79b9;

#[derive(Clone, Copy)]
pub(crate) struct Grid {
    interval: u64,
    /// How far the set's time is into an interval.
    into: u64,
}

impl Grid {
    pub fn new(interval: u64, now: u64) -> Self {
        Self { interval, into: now % interval }
    }

    #[inline]
    pub fn is_due(&self, row: usize, wait: u64) -> bool {
        let offset = ((u128::from((row as u32).wrapping_mul(GOLDEN)) * u128::from(self.interval)) >> 32) as u64;
        let since = self.into + offset;
        (if since < self.interval { since } else { since - self.interval }) < wait
    }

    /// The same grid in floats, for the ranker.
    pub fn approximate(&self) -> RoughGrid {
        // Rounding up keeps a moment that has just passed from seeming a whole interval old.
        let into = (u128::from(self.into) << 32) / u128::from(self.interval) + 2;
        RoughGrid { interval: self.interval as f32 * 1e-9, into: into as u32 }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct RoughGrid {
    /// In seconds.
    pub interval: f32,
    into: u32,
}

impl RoughGrid {
    /// The seconds since the row's latest moment, a little too few rather than too many.
    #[inline(always)]
    pub fn since(&self, row: u32) -> f32 {
        let part = (self.into.wrapping_add(row.wrapping_mul(GOLDEN)) >> 8) as i32 - 4;
        part as f32 / 16_777_216.0 * self.interval
    }
}
