//! How long the game thread was ready to run and had no core. Without this, a busy machine's stalls would be blamed
//! on whichever zone they happened to fall in.

use std::fs::File;
use std::io::{Read, Seek};
use std::time::{Duration, Instant};

/// Asking the system takes microseconds, so short frames share a reading.
const READ_INTERVAL: Duration = Duration::from_millis(5);

pub(super) struct Crowding {
    /// Only Linux has it.
    scheduler: Option<File>,
    /// When it was last read before a frame, and the total wait until then.
    last: Option<(Instant, Duration)>,
}

impl Crowding {
    pub(super) fn of_this_thread() -> Self {
        Self { scheduler: File::open("/proc/thread-self/schedstat").ok(), last: None }
    }

    pub(super) fn before_frame(&mut self, now: Instant) {
        if self.last.is_none_or(|(time, _)| now - time > READ_INTERVAL) {
            self.last = self.total().map(|total| (now, total));
        }
    }

    /// The least that the thread can have waited since `start`, which is no earlier than the last reading.
    pub(super) fn since(&self, start: Instant) -> Option<Duration> {
        let (time, before) = self.last?;
        self.total()?.checked_sub(before + (start - time))
    }

    fn total(&self) -> Option<Duration> {
        let (mut file, mut text) = (self.scheduler.as_ref()?, [0; 64]);
        let length = file.rewind().and_then(|()| file.read(&mut text)).ok()?;
        str::from_utf8(&text[..length]).ok()?.split(' ').nth(1)?.parse().ok().map(Duration::from_nanos)
    }
}
