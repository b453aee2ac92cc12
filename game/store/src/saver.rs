//! Keeps a save file up to date, without a slow disk ever holding up a frame.

use std::path::Path;
use std::time::Duration;

use groveback_sim::{Game, Resumed, SaveError, Server};
use web_time::Instant;

use crate::platform::{IF_UNREADABLE, Slot, Writing};
use crate::{Error, cannot};

/// A change is saved within this time, and growth alone within the longer one.
const AFTER_A_CHANGE: Duration = Duration::from_secs(1);
const WHEN_IDLE: Duration = Duration::from_secs(30);

/// What can be saved: a [`Server`], or a [`Game`] that is played alone.
pub trait World {
    /// Where in the data folder its saves go.
    const FOLDER: &str;
    /// What to do if another process has the file.
    const IF_IN_USE: &str;
    /// As [`Server::revision`].
    fn revision(&self) -> u64;
    /// As [`Server::save`].
    fn save(&self) -> Vec<u8>;
    /// As [`Server::restore`].
    fn restore(&mut self, bytes: &[u8]) -> Result<Resumed, SaveError>;
}

impl World for Server {
    const FOLDER: &str = "servers";
    const IF_IN_USE: &str = "another server is using it; give this one --save FILE or --no-save";

    fn revision(&self) -> u64 {
        self.revision()
    }

    fn save(&self) -> Vec<u8> {
        self.save()
    }

    fn restore(&mut self, bytes: &[u8]) -> Result<Resumed, SaveError> {
        self.restore(bytes)
    }
}

impl World for Game {
    const FOLDER: &str = "games";
    const IF_IN_USE: &str = "another game is using it; give this one --no-save";

    fn revision(&self) -> u64 {
        self.revision()
    }

    fn save(&self) -> Vec<u8> {
        self.save()
    }

    fn restore(&mut self, bytes: &[u8]) -> Result<Resumed, SaveError> {
        self.restore(bytes)
    }
}

/// A save file in use.
#[derive(Debug)]
pub struct Saver {
    slot: Slot,
    writing: Option<Writing>,
    started: Instant,
    /// The world's revision in the latest write.
    saved_revision: u64,
    is_failing: bool,
}

impl Saver {
    /// Restores `world` from the file if there is one, and saves it at once, so that a file that cannot be written is
    /// found now. One that cannot be opened is left as it is, unless it is no save at all and `force` is set.
    /// `tell` gets lines for the user.
    pub fn open<W: World>(
        path: &Path,
        world: &mut W,
        force: bool,
        mut tell: impl FnMut(String),
    ) -> Result<Self, Error> {
        let slot = Slot::claim(path, W::IF_IN_USE)?;
        let mut lines = vec![format!("saving to {}", path.display())];
        match slot.read()?.map(|bytes| (world.restore(&bytes), bytes)) {
            Some((Ok(resumed), bytes)) => {
                lines = [vec![format!("going on from {}", path.display())], resumed.notes].concat();
                if resumed.converted {
                    lines.push(format!("the save as it was is now in {}", slot.copy_aside(&bytes)?.display()));
                }
            }
            Some((Err(SaveError::NotASave), _)) if force => {}
            Some((Err(error), _)) => return Err(cannot("open", path, format_args!("{error}. {IF_UNREADABLE}"))),
            None => {}
        }
        slot.write(&world.save())?;
        lines.into_iter().for_each(&mut tell);
        Ok(Self { slot, writing: None, started: Instant::now(), saved_revision: world.revision(), is_failing: false })
    }

    /// Call once a frame. A failed write is tried again each second. Returns a line for the user when writes begin to
    /// fail, and when they work again.
    pub fn keep_up(&mut self, world: &impl World) -> Option<String> {
        let mut news = None;
        if let Some(written) = self.writing.take_if(|writing| writing.is_finished()).map(Writing::wait)
            && written.is_err() != self.is_failing
        {
            self.is_failing = written.is_err();
            news = Some(match written {
                Ok(()) => format!("saved to {} after all", self.slot.path.display()),
                Err(error) => format!("warning: {error}; nothing is saved until that is mended"),
            });
        }
        let wait = if self.is_failing || self.saved_revision != world.revision() { AFTER_A_CHANGE } else { WHEN_IDLE };
        if self.writing.is_none() && self.started.elapsed() >= wait {
            (self.started, self.saved_revision) = (Instant::now(), world.revision());
            self.writing = Some(self.slot.start_writing(world.save()));
        }
        news
    }

    /// Saves at once, and waits for that.
    pub fn flush(&mut self, world: &impl World) -> Result<(), Error> {
        // Whatever came of an older write, it must not land after this one.
        drop(self.writing.take().map(Writing::wait));
        self.slot.write(&world.save())
    }

    /// Saves for the last time.
    pub fn finish(mut self, world: &impl World) -> Result<(), Error> {
        self.flush(world)
    }
}
