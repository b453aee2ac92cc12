//! The real time that budgets are measured in, as whole nanoseconds.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

/// Saturates at 34 years, which leaves room to add and scale without overflow.
#[inline]
pub(crate) fn nanos(time: Duration) -> u64 {
    time.as_secs().min(1 << 30) * 1_000_000_000 + u64::from(time.subsec_nanos())
}

enum Source {
    /// The processor's own counter, with the nanoseconds in 2³² counts. Unlike `Instant::now`, reading it does not wait
    /// for the ticks before it to finish.
    System {
        clock: quanta::Clock,
        scale: u64,
    },
    Injected(Box<dyn Fn() -> Duration + Send + Sync>),
}

/// No reading is kept for longer than a frame, so a counter that restarts spoils only that frame.
pub(crate) struct Stopwatch {
    source: Source,
    /// Whether ticks have passed in no time, and the least other time that they have taken. Both are only hints, so
    /// `Relaxed` is enough.
    stood_still: AtomicBool,
    least_step: AtomicU64,
}

impl Stopwatch {
    pub fn system() -> Arc<Self> {
        static SYSTEM: LazyLock<Arc<Stopwatch>> = LazyLock::new(|| {
            let clock = quanta::Clock::new();
            Stopwatch::new(Source::System { scale: clock.delta_as_nanos(0, 1 << 32), clock })
        });
        Arc::clone(&SYSTEM)
    }

    pub fn injected(now: impl Fn() -> Duration + Send + Sync + 'static) -> Arc<Self> {
        Self::new(Source::Injected(Box::new(now)))
    }

    fn new(source: Source) -> Arc<Self> {
        Arc::new(Self { source, stood_still: AtomicBool::new(false), least_step: AtomicU64::new(u64::MAX) })
    }

    #[inline]
    pub fn now(&self) -> u64 {
        match &self.source {
            Source::System { clock, scale } => ((u128::from(clock.raw()) * u128::from(*scale)) >> 32) as u64,
            Source::Injected(now) => nanos(now()),
        }
    }

    /// The time since `mark`, which moves up to now.
    #[inline]
    pub fn lap(&self, mark: &mut u64) -> u64 {
        let before = std::mem::replace(mark, self.now());
        mark.saturating_sub(before)
    }

    /// Learns the [`grain`](Self::grain) from the time that some ticks seemed to take.
    #[inline]
    pub fn observe(&self, time: u64) {
        if time < self.least_step.load(Relaxed) {
            if time > 0 {
                self.least_step.store(time, Relaxed);
            } else if !self.stood_still.load(Relaxed) {
                self.stood_still.store(true, Relaxed);
            }
        }
    }

    /// How wrong a lap can be: the step of a clock that is coarser than a tick, as a browser's is. Otherwise zero.
    #[inline]
    pub fn grain(&self) -> u64 {
        match self.least_step.load(Relaxed) {
            step if step < u64::MAX && self.stood_still.load(Relaxed) => step,
            _ => 0,
        }
    }
}
