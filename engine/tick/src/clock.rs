//! The time that a set lives in, and the stopwatch that budgets are measured with. Times are whole nanoseconds.

use std::time::{Duration, Instant};

use crate::{Clock, Interval, Settings, Steps};

/// How many steps a fixed-step clock may stray from true time to keep one step a frame.
const MAX_DRIFT_STEPS: i64 = 4;

/// Saturates at 34 years, which leaves room to add and scale without overflow.
#[inline]
pub(crate) fn nanos(time: Duration) -> u64 {
    time.as_secs().min(1 << 30) * 1_000_000_000 + u64::from(time.subsec_nanos())
}

pub(crate) enum Stopwatch {
    System(Instant),
    Injected(Box<dyn Fn() -> Duration + Send + Sync>),
}

impl Stopwatch {
    #[inline]
    pub fn now(&self) -> u64 {
        nanos(match self {
            Self::System(start) => start.elapsed(),
            Self::Injected(now) => now(),
        })
    }

    /// The time since `mark`, which moves up to now.
    #[inline]
    pub fn lap(&self, mark: &mut u64) -> u64 {
        let before = std::mem::replace(mark, self.now());
        mark.saturating_sub(before)
    }
}

/// One frame's time, as the manager saw it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct FrameTime {
    pub real: u64,
    /// Zero while the game is paused.
    pub game_speed: f32,
}

/// Who in a set may tick this frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Due {
    /// Time stands still.
    #[default]
    Nobody,
    /// Time passed, but too little for a fixed step.
    NoStep,
    /// The set is between the frames of its interval.
    Forced,
    Anybody,
}

#[derive(Default)]
pub(crate) struct SetClock {
    pub now: u64,
    pub due: Due,
    /// The time between the last two frames in which anybody was due.
    pub period: u64,
    /// What `max_frame` cut from this frame.
    pub dropped: u64,
    last_due: u64,
    frames_waited: u32,
    /// True time less the fixed-step clock's.
    owed: i64,
}

impl SetClock {
    #[inline]
    pub fn advance(&mut self, frame: FrameTime, settings: &Settings) {
        let speed = match settings.clock {
            _ if settings.paused => 0.0,
            Clock::Game => settings.time_scale * frame.game_speed,
            Clock::Real => settings.time_scale,
        };
        let scale =
            |time: u64| if speed == 1.0 { time } else { ((time as f64 * f64::from(speed)) as u64).min(1 << 60) };
        let counted = frame.real.min(nanos(settings.max_frame));
        self.dropped = scale(frame.real - counted);
        let passed = scale(counted);
        let delta = match settings.steps {
            Steps::Fixed { step, .. } if passed > 0 => self.whole_steps(passed as i64, nanos(step) as i64),
            _ => passed,
        };
        if delta == 0 {
            self.due = if passed == 0 { Due::Nobody } else { Due::NoStep };
            return;
        }
        self.now = self.now.saturating_add(delta);
        self.frames_waited += 1;
        if matches!(settings.interval, Interval::Frames(frames) if self.frames_waited < frames) {
            self.due = Due::Forced;
        } else {
            self.due = Due::Anybody;
            self.frames_waited = 0;
            self.period = self.now - std::mem::replace(&mut self.last_due, self.now);
        }
    }

    fn whole_steps(&mut self, passed: i64, step: i64) -> u64 {
        let nearest = |time: i64| (time + step / 2).div_euclid(step);
        self.owed += passed;
        let mut steps = nearest(passed);
        if steps > 0 && (passed - steps * step).abs() <= step / 10 {
            let drift = self.owed - steps * step;
            if drift.abs() > MAX_DRIFT_STEPS * step {
                steps += drift.signum();
            }
        } else {
            steps = nearest(self.owed).max(0);
        }
        self.owed -= steps * step;
        (steps * step) as u64
    }
}

impl Steps {
    /// How many steps `elapsed` is given in, and how much of it they cover.
    #[inline]
    pub(crate) fn divide(self, elapsed: u64) -> (u64, u64) {
        match self {
            Self::Whole => (1, elapsed),
            Self::Cap(step) => (1, elapsed.min(nanos(step))),
            Self::Split { step, most } => {
                let count = elapsed.div_ceil(nanos(step)).min(most.into());
                (count, elapsed.min(count * nanos(step)))
            }
            Self::Fixed { step, most } => {
                let count = (elapsed / nanos(step)).min(most.into());
                (count, count * nanos(step))
            }
        }
    }
}
