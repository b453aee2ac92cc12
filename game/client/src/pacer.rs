//! When the next frame is due.

use std::time::Duration;

use web_time::Instant;

/// What a window's display can show.
#[derive(Clone, Copy)]
pub struct Display {
    /// Pictures a second, if the system says.
    pub rate: Option<u32>,
    /// Whether presenting waits for it, so that no higher rate can be had.
    pub holds_frames: bool,
    /// Whether the driver draws on the CPU.
    pub is_software: bool,
}

/// The frames a second to aim for in a window, where `asked` is `--target-fps`.
pub fn frame_rate(asked: Option<u32>, display: Display) -> u32 {
    match (asked, display.rate) {
        (Some(asked), Some(rate)) if display.holds_frames => asked.min(rate),
        (Some(asked), _) => asked,
        (None, Some(rate)) if display.is_software => rate.min(60),
        (None, rate) => rate.unwrap_or(60),
    }
}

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
    fn the_rate_is_the_displays_unless_another_is_asked_for_and_can_be_shown() {
        let display = Display { rate: Some(144), holds_frames: false, is_software: false };
        let rates = |display| [None, Some(30), Some(240)].map(|asked| frame_rate(asked, display));
        assert_eq!(rates(display), [144, 30, 240]);
        assert_eq!(rates(Display { holds_frames: true, ..display }), [144, 30, 144]);
        assert_eq!(rates(Display { is_software: true, ..display }), [60, 30, 240]);
        assert_eq!(rates(Display { rate: None, holds_frames: true, ..display }), [60, 30, 240]);
    }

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
