//! Messages and progress, on standard error.

use std::io::{IsTerminal, stderr};

use web_time::Instant;

use crate::platform::write_message;

/// Like `eprintln!`, which would panic once the reader has left, as `head` does.
macro_rules! tell {
    ($($format:tt)*) => {
        $crate::platform::write_message(format_args!("{}\n", format_args!($($format)*)))
    };
}
pub(crate) use tell;

/// A frame counter on standard error, for runs that last long enough to need one.
pub struct Progress {
    frames: u64,
    /// A terminal gets one line, rewritten; a log gets a new one now and then.
    in_place: bool,
    shown: Instant,
}

impl Progress {
    pub fn new(frames: u64) -> Self {
        Self { frames, in_place: stderr().is_terminal(), shown: Instant::now() }
    }

    pub fn show(&mut self, frame: u64) {
        let (interval, end) = if self.in_place { (0.25, '\r') } else { (10.0, '\n') };
        if self.shown.elapsed().as_secs_f32() > interval {
            write_message(format_args!("frame {frame} of {}{end}", self.frames));
            self.shown = Instant::now();
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.in_place {
            write_message(format_args!("{:32}\r", ""));
        }
    }
}
