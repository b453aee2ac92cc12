//! A limit on how much of something may happen in a second.

/// A token bucket that starts full.
#[derive(Clone, Copy, Debug)]
pub(super) struct Allowance {
    left: f32,
    per_second: f32,
    burst: f32,
}

impl Allowance {
    pub(super) const fn new(per_second: f32, burst: f32) -> Self {
        Self { left: burst, per_second, burst }
    }

    pub(super) fn refill(&mut self, seconds: f32) {
        self.left = (self.left + self.per_second * seconds).min(self.burst);
    }

    /// Takes as much of `wanted` as is left.
    pub(super) fn take_up_to(&mut self, wanted: f32) -> f32 {
        let taken = wanted.min(self.left);
        self.left -= taken;
        taken
    }

    /// Takes one, if a whole one is left.
    pub(super) fn take_one(&mut self) -> bool {
        self.left >= 1.0 && self.take_up_to(1.0) > 0.0
    }
}
