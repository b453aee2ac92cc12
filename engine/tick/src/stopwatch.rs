//! The real time that budgets are measured in, as whole nanoseconds.

use std::time::Duration;

/// Saturates at 34 years, which leaves room to add and scale without overflow.
#[inline]
pub(crate) fn nanos(time: Duration) -> u64 {
    time.as_secs().min(1 << 30) * 1_000_000_000 + u64::from(time.subsec_nanos())
}

pub(crate) enum Stopwatch {
    /// The processor's own counter. Unlike `Instant::now`, reading it does not wait for the ticks before it to finish.
    System {
        clock: quanta::Clock,
        start: u64,
    },
    Injected(Box<dyn Fn() -> Duration + Send + Sync>),
}

impl Stopwatch {
    pub fn system() -> Self {
        let clock = quanta::Clock::new();
        Self::System { start: clock.raw(), clock }
    }

    #[inline]
    pub fn now(&self) -> u64 {
        match self {
            Self::System { clock, start } => clock.delta_as_nanos(*start, clock.raw()),
            Self::Injected(now) => nanos(now()),
        }
    }

    /// The time since `mark`, which moves up to now.
    #[inline]
    pub fn lap(&self, mark: &mut u64) -> u64 {
        let before = std::mem::replace(mark, self.now());
        mark.saturating_sub(before)
    }
}
