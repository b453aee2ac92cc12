//! Seeded numbers, and work of a chosen length.

use std::hint::black_box;
use std::sync::OnceLock;
use std::time::Duration;

use crate::case::timed;

/// SplitMix64's finaliser.
pub(crate) const fn hash(value: u64) -> u64 {
    let value = (value ^ (value >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let value = (value ^ (value >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    value ^ (value >> 31)
}

pub(crate) fn hash_all(values: impl IntoIterator<Item = u32>) -> u64 {
    values.into_iter().fold(1, |sum, value| hash(sum ^ u64::from(value)))
}

/// SplitMix64. Workloads must not change with a dependency's version.
pub(crate) struct Random(u64);

impl Random {
    pub(crate) fn new(seed: u64) -> Self {
        Self(hash(seed))
    }

    pub(crate) fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        hash(self.0)
    }

    pub(crate) fn below(&mut self, limit: usize) -> usize {
        (self.bits() % limit as u64) as usize
    }

    pub(crate) fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * ((self.bits() >> 40) as f32 / (1 << 24) as f32)
    }
}

/// How long a round of an [`Effort`] takes just now: the least in so many tries of some microseconds.
pub(crate) fn round_nanos(tries: usize) -> f64 {
    let probe = Effort { rounds: 5000 };
    let fastest = (0..tries).map(|_| timed(|| _ = black_box(black_box(probe).spend(black_box(1))))).min();
    fastest.unwrap_or_default().as_nanos().max(1) as f64 / f64::from(probe.rounds)
}

/// A fixed amount of arithmetic, which took a chosen time when this process measured it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Effort {
    rounds: u32,
}

impl Effort {
    pub(crate) fn lasting(time: Duration) -> Self {
        static ROUND_NANOS: OnceLock<f64> = OnceLock::new();
        let round = ROUND_NANOS.get_or_init(|| round_nanos(800));
        Self { rounds: (time.as_nanos() as f64 / round).round() as u32 }
    }

    pub(crate) fn rounds(self) -> u32 {
        self.rounds
    }

    /// Never inlined, so that every contender runs the very same instructions.
    #[inline(never)]
    pub(crate) fn spend(self, state: u64) -> u64 {
        self.spend_with(0x9e37_79b9_7f4a_7c15, state)
    }

    /// For code that needs a copy of the loop to itself. `factor` is large and odd.
    #[inline(always)]
    pub(crate) fn spend_with(self, factor: u64, state: u64) -> u64 {
        (0..self.rounds).fold(state, |state, _| (state ^ (state >> 29)).wrapping_mul(factor))
    }
}
