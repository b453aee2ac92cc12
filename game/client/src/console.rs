//! Messages and progress, on standard error.

use std::{
    fmt,
    io::{IsTerminal, Write, stderr},
    time::Instant,
};

/// Like `eprintln!`, which would panic once the reader has left, as `head` does.
macro_rules! tell {
    ($($format:tt)*) => {
        $crate::console::write(format_args!("{}\n", format_args!($($format)*)))
    };
}
pub(crate) use tell;

pub fn write(text: fmt::Arguments<'_>) {
    let _ = stderr().write_fmt(text);
}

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
            write(format_args!("frame {frame} of {}{end}", self.frames));
            self.shown = Instant::now();
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.in_place {
            write(format_args!("{:32}\r", ""));
        }
    }
}
