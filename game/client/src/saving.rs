//! What the game keeps between runs: a game that a person plays alone, or the secret that servers know the player by.

use groveback_sim::Game;
use groveback_store::{Saver, Secret, default_save};

use crate::{error::Error, options::Options, session::Session};

/// The secret to join a server with, unless nothing is to be kept.
pub fn secret(options: &Options) -> Result<Option<Secret>, Error> {
    let is_wanted = options.connect.is_some() && !options.no_save;
    Ok(is_wanted.then(|| Secret::claim(options.name.is_some())).transpose()?)
}

impl Session {
    /// Goes on from the saved game, if there is one, and keeps it from now on. Call it before the first frame.
    pub fn start_saving(&mut self, options: &Options) -> Result<(), Error> {
        // The saved game is of the scene's own terrain.
        if options.connect.is_none() && options.ground.is_none() && !options.no_save {
            let (path, mut lines) = (default_save::<Game>(self.game.config())?, Vec::new());
            self.saver = Some(Saver::open(&path, &mut self.game, options.force, |line| lines.push(line))?);
            lines.into_iter().for_each(|line| self.say(line));
        }
        Ok(())
    }

    /// Call it once a frame.
    pub fn keep_saving(&mut self) {
        if let Some(line) = self.saver.as_mut().and_then(|saver| saver.keep_up(&self.game)) {
            self.say(line);
        }
    }

    /// Saves for the last time.
    pub fn finish_saving(&mut self) -> Result<(), Error> {
        Ok(self.saver.take().map_or(Ok(()), |saver| saver.finish(&self.game))?)
    }
}
