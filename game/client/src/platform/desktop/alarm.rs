//! Wakes an event loop that has missed a frame's time.
//!
//! While a window is dragged, Windows runs a loop of its own, which ignores winit's deadline and delivers messages only.

use std::{
    sync::mpsc::{RecvTimeoutError, Sender, channel},
    thread,
    time::{Duration, Instant},
};

/// The loop has this long to wake by itself. Waiting also lets input through, which a posted message would overtake.
const GRACE: Duration = Duration::from_millis(4);

/// A thread that ends when this drops.
pub struct Alarm(Sender<Option<Instant>>);

impl Alarm {
    pub fn new(ring: impl Fn() + Send + 'static) -> Self {
        let (sender, settings) = channel();
        thread::spawn(move || {
            let mut time: Option<Instant> = None;
            loop {
                let wait = time.take().map_or(Duration::MAX, |time| time.saturating_duration_since(Instant::now()));
                match settings.recv_timeout(wait) {
                    Ok(setting) => time = setting,
                    Err(RecvTimeoutError::Timeout) => ring(),
                    Err(RecvTimeoutError::Disconnected) => return,
                }
            }
        });
        Self(sender)
    }

    /// It rings once, soon after `due`, unless it is set again or cleared first.
    pub fn set(&self, due: Instant) {
        let _ = self.0.send(Some(due.max(Instant::now()) + GRACE));
    }

    pub fn clear(&self) {
        let _ = self.0.send(None);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loop_that_only_gets_messages_is_woken_once_for_each_frame() {
        let (ring, rings) = channel();
        let alarm = Alarm::new(move || ring.send(()).unwrap());
        for _ in 0..3 {
            alarm.set(Instant::now());
            rings.recv_timeout(Duration::from_secs(120)).unwrap();
        }
        alarm.set(Instant::now() + Duration::from_secs(3600));
        alarm.clear();
        drop(alarm);
        assert_eq!(rings.iter().count(), 0);
    }
}
