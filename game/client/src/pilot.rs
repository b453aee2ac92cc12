//! Playing without a person.

use std::time::Duration;

use groveback_sim::{Input, Tour};
use hemiola_render::Gpu;

use crate::{ending::Mode, error::Error, session::Session};

/// Plays through the player's own input, in any mode.
pub trait Pilot {
    /// Learns how the game is shown, before the first frame.
    fn begin(&mut self, _session: &Session, _mode: Mode, _gpu: Option<&Gpu>) {}

    /// The game time that a frame stands for where the game does not keep real time, if not the usual.
    fn step(&self) -> Option<Duration> {
        None
    }

    /// The input and the camera for the next frame. `None` ends the run.
    fn steer(&mut self, session: &mut Session) -> Option<Input>;

    /// Whether it wants to see this frame, if it is drawn.
    fn wants_picture(&self) -> bool {
        false
    }

    /// Sees a finished frame. The time that this takes is not the frame's.
    fn take_picture(&mut self, _gpu: &Gpu, _frame: &wgpu::Texture) -> Result<(), Error> {
        Ok(())
    }

    /// Hears of each frame once it is over: the game time that it stood for, and the `work` that it took.
    fn review(&mut self, _session: &mut Session, _step: Duration, _work: Duration) {}
}

impl Pilot for Tour {
    fn steer(&mut self, session: &mut Session) -> Option<Input> {
        Some(self.next(&session.game))
    }
}
