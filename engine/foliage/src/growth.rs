//! Time, and the fixed-point arithmetic of growing. A shader can repeat every step in `u32`.

use std::ops::{Add, Sub};
use std::time::Duration;

use bytemuck::{Pod, Zeroable};

/// The size of a fully grown plant. One that is gone has size 0; a sapling is in between.
pub const FULL_SIZE: u16 = 1023;

/// The longest that one plant may take to grow: 18.6 hours.
const MAX_GROW_MS: u32 = 1 << 26;
/// The longest that a whole kind may take to sprout again: 12.4 days.
const MAX_SPROUT_MS: u64 = 1 << 30;
/// Whatever happened longer ago than this has left no trace.
pub(crate) const MAX_AGE_MS: u32 = MAX_SPROUT_MS as u32 + MAX_GROW_MS;

/// Simulation time in milliseconds. In a networked game it is the server's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(pub u64);

impl Time {
    /// The time of a fixed step's tick.
    pub const fn from_tick(tick: u64, ticks_per_second: u32) -> Self {
        Self(tick.saturating_mul(1000) / ticks_per_second as u64)
    }

    /// The low 32 bits, which is what a shader holds.
    pub const fn wrapped(self) -> u32 {
        self.0 as u32
    }

    /// Milliseconds since `earlier`: 0 if that is still to come, and capped where nothing changes any more.
    pub(crate) fn age(self, earlier: Time) -> u32 {
        self.0.saturating_sub(earlier.0).min(MAX_AGE_MS.into()) as u32
    }
}

impl From<Duration> for Time {
    /// The time this long after the start.
    fn from(duration: Duration) -> Self {
        Self(0) + duration
    }
}

impl Sub for Time {
    type Output = Duration;

    /// Zero if `earlier` is the later one.
    fn sub(self, earlier: Self) -> Duration {
        Duration::from_millis(self.0.saturating_sub(earlier.0))
    }
}

impl Add<Duration> for Time {
    type Output = Self;

    fn add(self, duration: Duration) -> Self {
        Self(self.0.saturating_add(u64::try_from(duration.as_millis()).unwrap_or(u64::MAX)))
    }
}

/// How fast one kind grows back, in integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Growth {
    /// The time between two sprouts after a harvest, in 1/256 ms.
    #[doc(hidden)]
    pub sprout_interval: u32,
    /// The time from sprouting to full size.
    #[doc(hidden)]
    pub grow_ms: u32,
    /// Size gained each millisecond, in 1/2²².
    #[doc(hidden)]
    pub size_step: u32,
}

impl Growth {
    pub(crate) fn from_rates(sprouts_per_second: f32, grow_seconds: f32, plants: u32) -> Result<Self, String> {
        let interval = (256_000.0 / f64::from(sprouts_per_second)).round();
        if !(sprouts_per_second > 0.0 && interval <= f64::from(u32::MAX)) {
            return Err(format!("its rate is {sprouts_per_second} plants a second; it must be at least 0.0001"));
        }
        if grow_seconds.is_nan() || grow_seconds < 0.0 {
            return Err(format!("it grows in {grow_seconds} s; that must be zero or more"));
        }
        Self::new((interval as u32).max(1), ((f64::from(grow_seconds) * 1000.0).round() as u32).max(1), plants)
    }

    pub(crate) fn new(sprout_interval: u32, grow_ms: u32, plants: u32) -> Result<Self, String> {
        if !(1..=MAX_GROW_MS).contains(&grow_ms) {
            return Err(format!("a plant takes {} s to grow; the limit is 18 hours", grow_ms / 1000));
        }
        if sprout_interval == 0 || u64::from(plants) * u64::from(sprout_interval) / 256 > MAX_SPROUT_MS {
            return Err(format!("its {plants} plants must all sprout within 12 days; raise its rate"));
        }
        Ok(Self { sprout_interval, grow_ms, size_step: (u32::from(FULL_SIZE) << 22) / grow_ms })
    }

    /// How many plants sprout each second after a harvest.
    pub fn sprouts_per_second(&self) -> f32 {
        256_000.0 / self.sprout_interval as f32
    }

    /// How long each then takes to reach full size.
    pub fn grow_seconds(&self) -> f32 {
        self.grow_ms as f32 / 1000.0
    }

    /// The size of a plant that sprouted `age_ms` ago.
    pub fn size_at_age(&self, age_ms: u32) -> u16 {
        if age_ms >= self.grow_ms { FULL_SIZE } else { ((age_ms * self.size_step) >> 22) as u16 }
    }

    /// The size of plant `number`, `age_ms` after a harvest of everything below `index`.
    pub fn size_after_harvest(&self, number: u32, index: u32, age_ms: u32) -> u16 {
        if number >= index {
            return FULL_SIZE;
        }
        self.size_at_age(age_ms.saturating_sub(self.sprout_delay(index - number)))
    }

    /// The product is split so that neither half overflows 32 bits.
    pub(crate) fn sprout_delay(&self, places: u32) -> u32 {
        places * (self.sprout_interval >> 8) + ((places * (self.sprout_interval & 255)) >> 8)
    }

    /// The lowest number that has reached `size` after a harvest. Sizes never fall as numbers rise.
    pub(crate) fn first_of_size(&self, size: u16, index: u32, age_ms: u32) -> u32 {
        let (mut low, mut high) = (0, index);
        while low < high {
            let middle = low.midpoint(high);
            if self.size_after_harvest(middle, index, age_ms) >= size { high = middle } else { low = middle + 1 }
        }
        low
    }
}
