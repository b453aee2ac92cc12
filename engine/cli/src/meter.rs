//! Progress on standard error.

use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

/// One line that a terminal redraws, or a few lines in a log. Short runs show none.
pub struct Meter {
    due: Instant,
    terminal: bool,
    shown: bool,
}

impl Meter {
    pub fn new() -> Self {
        Self { due: Instant::now() + Duration::from_millis(500), terminal: io::stderr().is_terminal(), shown: false }
    }

    pub fn show(&mut self, stage: &str, done: usize, total: usize) {
        if Instant::now() >= self.due {
            let (start, end, pause) = if self.terminal { ("\r\x1b[K", "", 100) } else { ("", "\n", 1000) };
            _ = write!(io::stderr(), "{start}{stage}: {done} of {total}{end}");
            (self.due, self.shown) = (Instant::now() + Duration::from_millis(pause), true);
        }
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        if self.terminal && self.shown {
            _ = write!(io::stderr(), "\r\x1b[K");
        }
    }
}
