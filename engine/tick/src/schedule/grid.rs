//! When the interval of a ranked object, or of its tier, is up.
//!
//! Each row has moments, one interval apart, at an offset of its own. It is due once such a moment has passed since its
//! last tick. So the rate is exact whatever the frames' length, and objects that joined together are spread out.

use crate::tier::{Level, MAX_TIERS};

/// 2³² over the golden ratio: any range of rows gets evenly spread offsets.
const GOLDEN: u32 = 0x9e37_79b9;
const NEVER: u64 = u64::MAX;

pub(crate) struct Grid {
    /// For each level: its interval, which may be zero or [`NEVER`], and how far the set's time is into one.
    levels: [(u64, u64); MAX_TIERS + 1],
    /// A row that has waited this long is due whatever its level.
    pub overdue: u64,
}

impl Grid {
    pub fn new(intervals: [u64; MAX_TIERS + 1], now: u64) -> Self {
        Self { levels: intervals.map(|interval| (interval, now % interval.max(1))), overdue: NEVER }
    }

    #[inline]
    pub fn is_due(&self, row: usize, level: Level, wait: u64) -> bool {
        let (interval, into) = self.levels[usize::from(level) & MAX_TIERS];
        let offset = ((u128::from((row as u32).wrapping_mul(GOLDEN)) * u128::from(interval)) >> 32) as u64;
        let since_moment = || if into + offset < interval { into + offset } else { into + offset - interval };
        wait >= self.overdue || interval != NEVER && since_moment() < wait
    }

    /// The same grid in floats, for the ranker.
    pub fn approximate(&self) -> RoughGrid {
        RoughGrid(self.levels.map(|(interval, into)| {
            // Rounding up keeps a moment that has just passed from seeming a whole interval old.
            let into = (u128::from(into) << 32) / u128::from(interval.max(1)) + 2;
            (if interval == NEVER { f32::INFINITY } else { interval as f32 * 1e-9 }, into as u32)
        }))
    }
}

/// Its intervals are in seconds.
pub(crate) struct RoughGrid([(f32, u32); MAX_TIERS + 1]);

impl RoughGrid {
    /// The seconds until a row that has waited this long is due. It errs towards zero.
    #[inline(always)]
    pub fn until_due(&self, row: u32, level: u32, wait: f32) -> f32 {
        let (interval, into) = self.0[level as usize & MAX_TIERS];
        let part = (into.wrapping_add(row.wrapping_mul(GOLDEN)) >> 8) as i32 - 4;
        match part as f32 / 16_777_216.0 * interval {
            _ if interval == f32::INFINITY => interval,
            since if since < wait => 0.0,
            since => interval - since,
        }
    }
}
