//! The time that a set lives in, as whole nanoseconds.

use crate::settings::{Clock, Interval, MAX_FRAME, Settings, Steps};
use crate::stopwatch::nanos;

/// A clock starts here, so that an object can be owed time from before the start. It stops at the second, after 64 years.
pub(crate) const EPOCH: u64 = 1 << 58;
pub(crate) const END_OF_TIME: u64 = (1 << 61) - 1;
/// How many steps a fixed-step clock may stray from true time to keep one step a frame.
const MAX_DRIFT_STEPS: i64 = 4;

/// One frame's time, as the manager saw it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct FrameTime {
    pub real: u64,
    /// Zero while the game is paused.
    pub game_speed: f32,
}

impl FrameTime {
    /// What it adds to the game clock and to the real one, for a set with the default settings.
    pub fn on_clocks(self) -> [u64; 2] {
        [scaled(self.real.min(nanos(MAX_FRAME)), self.game_speed), self.real]
    }
}

#[inline]
fn scaled(time: u64, speed: f32) -> u64 {
    if speed == 1.0 { time } else { ((time as f64 * f64::from(speed)) as u64).min(1 << 60) }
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

#[derive(Clone, Copy)]
pub(crate) struct SetClock {
    pub now: u64,
    pub due: Due,
    /// The time between the last two frames in which anybody was due.
    pub period: u64,
    /// What `max_frame` cut from this frame.
    pub dropped: u64,
    /// The true time of this frame, which fixed steps round; and what the latest frame that moved the clock added.
    pub passed: u64,
    pub added: u64,
    /// A fading maximum of that.
    pub longest_frame: u64,
    pub last_due: u64,
    pub frames_waited: u32,
    /// True time less the fixed-step clock's.
    pub owed: i64,
}

impl Default for SetClock {
    fn default() -> Self {
        Self::at(0)
    }
}

impl SetClock {
    /// A clock for which this much time has passed.
    pub fn at(time: u64) -> Self {
        let (due, period, dropped, passed, added, longest_frame, frames_waited, owed) = Default::default();
        let now = time.saturating_add(EPOCH).min(END_OF_TIME);
        Self { now, due, period, dropped, passed, added, longest_frame, last_due: now, frames_waited, owed }
    }

    #[inline]
    pub fn time(&self) -> u64 {
        self.now - EPOCH
    }

    #[inline]
    pub fn advance(&mut self, frame: FrameTime, settings: &Settings) {
        let speed = match settings.clock {
            _ if settings.paused => 0.0,
            Clock::Game => settings.time_scale * frame.game_speed,
            Clock::Real => settings.time_scale,
        };
        let scale = |time: u64| scaled(time, speed);
        let counted =
            if settings.clock == Clock::Real { frame.real } else { frame.real.min(nanos(settings.max_frame)) };
        self.dropped = scale(frame.real - counted);
        let passed = scale(counted).min(END_OF_TIME - self.now);
        self.passed = passed;
        let delta = match settings.steps {
            Steps::Fixed { step, .. } if passed > 0 => self.whole_steps(passed as i64, nanos(step) as i64),
            _ => passed,
        };
        if delta == 0 {
            self.due = if passed == 0 { Due::Nobody } else { Due::NoStep };
            return;
        }
        (self.now, self.added) = (END_OF_TIME.min(self.now + delta), delta);
        self.longest_frame = delta.max(self.longest_frame - self.longest_frame / 128);
        self.frames_waited = self.frames_waited.saturating_add(1);
        if matches!(settings.interval, Interval::Frames(frames) if self.frames_waited < frames) {
            self.due = Due::Forced;
        } else {
            self.due = Due::Anybody;
            self.frames_waited = 0;
            self.period = self.now - std::mem::replace(&mut self.last_due, self.now);
        }
    }

    /// The wait at which an object must tick, because the next frame would be too late if it were a quarter longer
    /// than any recent one.
    pub fn last_safe_wait(&self, max_wait: u64) -> u64 {
        max_wait.saturating_sub(self.longest_frame.saturating_add(self.longest_frame / 4))
    }

    /// How far true time has come through the step that ends at `now`, counted half a step behind, since the clock
    /// rounds to the nearest step.
    pub fn step_fraction(&self, steps: Steps) -> f64 {
        let Steps::Fixed { step, .. } = steps else { return 1.0 };
        (self.owed as f64 / nanos(step) as f64 + 0.5).clamp(0.0, 1.0)
    }

    pub fn draw_time(&self, steps: Steps) -> u64 {
        let Steps::Fixed { step, .. } = steps else { return self.time() };
        self.time().saturating_sub(((1.0 - self.step_fraction(steps)) * nanos(step) as f64) as u64)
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
