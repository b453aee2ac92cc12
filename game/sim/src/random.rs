//! Seeded random numbers that are the same on every platform and in every release.

/// Scrambles `value` so that neighbouring inputs give unrelated outputs (the SplitMix64 finaliser).
pub(crate) fn mix(value: u64) -> u64 {
    let value = (value ^ (value >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let value = (value ^ (value >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    value ^ (value >> 31)
}

/// Folds `value` into a running hash. The order of the values matters.
pub(crate) fn fold(hash: u64, value: u64) -> u64 {
    mix(hash.wrapping_add(0x9e37_79b9_7f4a_7c15) ^ value)
}

/// A stream of random numbers, small enough for each animal to carry its own.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Random(u64);

impl Random {
    /// One of the independent streams of `seed`.
    pub(crate) fn new(seed: u64, stream: u64) -> Self {
        Self(fold(mix(seed), stream))
    }

    pub(crate) fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        mix(self.0)
    }

    /// Uniform in `0..1`.
    pub(crate) fn unit(&mut self) -> f32 {
        (self.bits() >> 40) as f32 / (1 << 24) as f32
    }

    pub(crate) fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * self.unit()
    }

    /// Uniform over the unit disc.
    pub(crate) fn in_disc(&mut self) -> glam::Vec2 {
        loop {
            let point = glam::vec2(self.between(-1.0, 1.0), self.between(-1.0, 1.0));
            if point.length_squared() <= 1.0 {
                return point;
            }
        }
    }
}
