//! Finding the budget that holds a frame rate. Times are nanoseconds, and parts are of a frame at that rate.
//!
//! The work outside the budget has two parts. One is *seen*, between the frame's beginning and its end. The other is
//! *hidden*: drawing that comes after the end, or that cannot be told from a wait for the display. It shows only in late
//! frames, so it rises with each of those, and is then lowered by trial, ever more seldom.

/// The part of a frame that is filled. The rest absorbs jitter.
const FILL: f64 = 0.9;
/// The part that the budget keeps when other work takes all of the frame.
const FLOOR: f64 = 0.05;
/// One frame is late if it is this much too long, and a run of frames if their mean is.
const LATE: f64 = 1.15;
const LATE_ON_AVERAGE: f64 = 1.03;
/// The frames in which a trial gives back what one late frame took.
const PATIENCE: (f64, f64) = (120.0, 3840.0);
/// After this many late frames with the least budget, the rate is out of reach, and the one reached stands in for it.
const HOPELESS: u32 = 30;

/// Readings of the stopwatch in one frame.
#[derive(Clone, Copy, Default)]
pub(super) struct Readings {
    pub began: u64,
    /// After the last turn, and at `end_frame` if that came later.
    pub ticked: u64,
    pub ended: u64,
}

#[derive(Default)]
pub(super) struct RateControl {
    seen: f64,
    hidden: f64,
    /// The fading part of the frames that filled their time to its end. If most do, the end comes after the wait.
    filled: f64,
    /// The mean length of the frames since a late one, and the one reached when the rate is out of reach.
    mean: f64,
    reached: f64,
    frames_on_time: f64,
    patience: f64,
    late_at_floor: u32,
}

impl RateControl {
    pub fn budget(&self, frame: f64) -> f64 {
        (FILL * frame - self.seen - self.hidden).max(FLOOR * frame)
    }

    /// Learns from a frame that lasted until `now`, and in which the budget's users took `spent`.
    pub fn learn(&mut self, frame: f64, readings: Readings, now: u64, spent: u64) {
        let since = |reading: u64| reading.saturating_sub(readings.began) as f64;
        let (length, ended, spent) = (since(now), since(readings.ended.max(readings.ticked)), spent as f64);
        let at_floor = self.budget(frame) <= FLOOR * frame;
        self.reached = self.reached.min(self.reached + (length - self.reached) / 16.0);
        let expected = frame.max(self.reached);
        let mean = self.mean + (length.min(LATE * expected) - self.mean) / 8.0;
        let late = length > LATE * expected || mean > LATE_ON_AVERAGE * expected;
        if !late {
            let filled = ended >= 0.95 * frame.max(length) && since(readings.ticked) < 0.97 * ended;
            self.filled += (f64::from(u8::from(filled)) - self.filled) / 8.0;
        }

        // It rises quickly and falls slowly, since a missed frame is worse than a few ticks fewer.
        let busy = if self.filled > 0.5 { since(readings.ticked) } else { ended };
        let seen = (busy - spent).clamp(0.0, frame);
        self.seen += (seen - self.seen) * if seen > self.seen { 0.5 } else { 0.1 };

        self.late_at_floor = if late && at_floor { self.late_at_floor + 1 } else { 0 };
        if self.late_at_floor > HOPELESS {
            self.reached = length;
        }
        self.patience = self.patience.max(PATIENCE.0);
        let is_explained = busy > 1.02 * FILL * expected;
        if late && !is_explained {
            let tried = self.frames_on_time > self.patience / 2.0 && self.hidden > 0.0;
            self.patience = if tried { PATIENCE.1.min(2.0 * self.patience) } else { PATIENCE.0 };
            (self.hidden, self.frames_on_time) = ((self.hidden + (1.0 - FILL) * frame).min(frame), 0.0);
        } else {
            // The trial starts gently and then speeds up, so that it soon finds room which has come free.
            self.frames_on_time += 1.0;
            let part = self.frames_on_time / self.patience;
            self.hidden -= (1.0 - FILL) * frame * 3.0 * part * part / self.patience;
        }
        // What turns out not to be hidden has been seen, as when a loop that never waits gets a frame in early.
        let revealed = (self.hidden - (length - busy)).max(0.0);
        self.seen = self.seen.max(seen.min(self.seen + revealed));
        self.hidden = self.hidden.min(length - busy).max(0.0);
        self.mean = if late || is_explained { mean.min(expected) } else { mean };
    }
}
