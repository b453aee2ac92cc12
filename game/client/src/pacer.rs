//! When the next frame is due.

use std::time::{Duration, Instant};

/// Spaces frames evenly. It only names the deadline; the caller sleeps until then.
pub struct Pacer {
    period: Duration,
    due: Instant,
    last: Instant,
}

impl Pacer {
    pub fn new(period: Duration, now: Instant) -> Self {
        Self { period, due: now, last: now.checked_sub(period).unwrap_or(now) }
    }

    pub fn due(&self) -> Instant {
        self.due
    }

    /// Starts a frame, and returns the real time since the one before.
    pub fn begin(&mut self, now: Instant) -> Duration {
        // Counting from the deadline keeps late wake-ups from lowering the rate. After a missed frame the
        // schedule starts afresh, since catching up would show as a burst.
        let next = self.due + self.period;
        self.due = if next > now { next } else { now + self.period };
        now - std::mem::replace(&mut self.last, now)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PERIOD: Duration = Duration::from_millis(10);

    #[test]
    fn late_wake_ups_do_not_lower_the_rate() {
        let start = Instant::now();
        let mut pacer = Pacer::new(PERIOD, start);
        for _ in 0..100 {
            pacer.begin(pacer.due() + Duration::from_millis(2));
        }
        assert_eq!(pacer.due(), start + PERIOD * 100);
    }

    #[test]
    fn a_stall_is_reported_whole_and_starts_no_burst() {
        let start = Instant::now();
        let mut pacer = Pacer::new(PERIOD, start);
        pacer.begin(start);
        assert_eq!(pacer.begin(start + PERIOD * 7), PERIOD * 7);
        assert_eq!(pacer.due(), start + PERIOD * 8);
    }
}
