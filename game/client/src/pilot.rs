//! Playing without a person.

use std::time::Duration;

use groveback_sim::{Input, Tour};

use crate::{error::Error, session::Session, stage::Stage};

/// Plays through the player's own input, in any mode.
pub trait Pilot {
    /// The input and the camera for the next frame. `None` ends the run.
    fn steer(&mut self, session: &mut Session) -> Option<Input>;

    /// Sees each frame once it is over, outside the `work` that it took. There is a stage unless the run is headless.
    fn review(&mut self, _session: &mut Session, _work: Duration, _stage: Option<&mut Stage>) -> Result<(), Error> {
        Ok(())
    }
}

impl Pilot for Tour {
    fn steer(&mut self, session: &mut Session) -> Option<Input> {
        Some(self.next(&session.game))
    }
}
