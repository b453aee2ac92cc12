//! Keeps a save file up to date, without a slow disk ever holding up a frame.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use groveback_sim::{Game, Resumed, SaveError, Server};

use crate::folder::lock;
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
    path: PathBuf,
    _lock: File,
    writing: Option<JoinHandle<Result<(), Error>>>,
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
        if hemiola_files::is_stream(path) {
            return Err(cannot("open", path, "it is not an ordinary file"));
        }
        let checked = hemiola_files::check_output(path).and_then(|()| hemiola_files::destination(path));
        let file = checked.map_err(|error| cannot("write", path, error))?;
        let lock = lock(&file)?.ok_or_else(|| cannot("open", path, W::IF_IN_USE))?;
        let mut lines = vec![format!("saving to {}", path.display())];
        match fs::read(path).map(|bytes| (world.restore(&bytes), bytes)) {
            Ok((Ok(resumed), bytes)) => {
                lines = [vec![format!("going on from {}", path.display())], resumed.notes].concat();
                if resumed.converted {
                    lines.push(format!("the save as it was is now in {}", copy_aside(&file, &bytes)?.display()));
                }
            }
            Ok((Err(SaveError::NotASave), _)) if force => {}
            Ok((Err(error), _)) => {
                let advice = "The file is left as it is; move it away to start afresh, or use --no-save";
                return Err(cannot("open", path, format_args!("{error}. {advice}")));
            }
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            Err(error) => return Err(cannot("read", path, error)),
        }
        write(path, &world.save())?;
        lines.into_iter().for_each(&mut tell);
        let (path, started, saved_revision) = (path.to_owned(), Instant::now(), world.revision());
        Ok(Self { path, _lock: lock, writing: None, started, saved_revision, is_failing: false })
    }

    /// Call once a frame. A failed write is tried again each second. Returns a line for the user when writes begin to
    /// fail, and when they work again.
    pub fn keep_up(&mut self, world: &impl World) -> Option<String> {
        let mut news = None;
        if let Some(Ok(written)) = self.writing.take_if(|writing| writing.is_finished()).map(JoinHandle::join)
            && written.is_err() != self.is_failing
        {
            self.is_failing = written.is_err();
            news = Some(match written {
                Ok(()) => format!("saved to {} after all", self.path.display()),
                Err(error) => format!("warning: {error}; nothing is saved until that is mended"),
            });
        }
        let wait = if self.is_failing || self.saved_revision != world.revision() { AFTER_A_CHANGE } else { WHEN_IDLE };
        if self.writing.is_none() && self.started.elapsed() >= wait {
            (self.started, self.saved_revision) = (Instant::now(), world.revision());
            let (path, bytes) = (self.path.clone(), world.save());
            self.writing = Some(thread::spawn(move || write(&path, &bytes)));
        }
        news
    }

    /// Saves for the last time.
    pub fn finish(self, world: &impl World) -> Result<(), Error> {
        // Whatever came of an older write, it must not land after this one.
        drop(self.writing.map(JoinHandle::join));
        write(&self.path, &world.save())
    }
}

fn write(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    hemiola_files::save(path, bytes).map_err(|error| cannot("write", path, error))
}

/// Writes `FILE.1.old`, or the first higher number that is free or holds the same bytes.
fn copy_aside(file: &Path, bytes: &[u8]) -> Result<PathBuf, Error> {
    let mut number = 0;
    loop {
        number += 1;
        let copy = file.with_added_extension(format!("{number}.old"));
        if copy.symlink_metadata().is_err() || fs::read(&copy).is_ok_and(|found| found == bytes) {
            return write(&copy, bytes).map(|()| copy);
        }
    }
}
