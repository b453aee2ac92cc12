//! A client's estimate of the server's clock.
//!
//! Every notice says what time it was on the server. Delay only ever makes that look early, so the best estimate of
//! the offset is the greatest of the recent ones. The clock slides toward it, so that plants never visibly jump.

use std::time::Duration;

use crate::Time;

/// The best offset is kept for each of this many seconds in which something arrived.
const SECONDS_KEPT: usize = 4;
/// An error of more milliseconds than this is corrected at once.
const JUMP_MS: f64 = 1000.0;
/// A smaller one is corrected by running this much faster or slower.
const SLIDE: f64 = 0.1;

#[derive(Clone, Copy, Debug)]
pub(super) struct Clock {
    /// Server minus local milliseconds, newest first.
    offsets: [f64; SECONDS_KEPT],
    /// The last notice's local time, and the offset in use then.
    heard: Duration,
    offset_then: f64,
}

fn milliseconds(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1000.0
}

impl Clock {
    pub fn new(server: Time, local: Duration) -> Self {
        let offset = server.0 as f64 - milliseconds(local);
        Self { offsets: [offset; SECONDS_KEPT], heard: local, offset_then: offset }
    }

    pub fn observe(&mut self, server: Time, local: Duration) {
        self.offset_then = self.offset(local);
        let offset = server.0 as f64 - milliseconds(local);
        if local.as_secs() != self.heard.as_secs() {
            self.offsets.rotate_right(1);
            self.offsets[0] = offset;
        }
        self.offsets[0] = self.offsets[0].max(offset);
        self.heard = local;
    }

    pub fn time(&self, local: Duration) -> Time {
        Time((milliseconds(local) + self.offset(local)).round() as u64)
    }

    fn offset(&self, local: Duration) -> f64 {
        let error = self.offsets.into_iter().fold(f64::MIN, f64::max) - self.offset_then;
        let reach = milliseconds(local.saturating_sub(self.heard)) * SLIDE;
        self.offset_then + if error.abs() > JUMP_MS { error } else { error.clamp(-reach, reach) }
    }
}
