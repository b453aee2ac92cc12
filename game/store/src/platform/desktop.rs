//! Saves in files, written on another thread.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::thread::{self, JoinHandle};

pub(crate) use crate::folder::folder as save_folder;
use crate::folder::lock;
use crate::{Error, cannot};

pub(crate) const IF_UNREADABLE: &str = "The file is left as it is; move it away to start afresh, or use --no-save";

/// A save file that no other process writes.
#[derive(Debug)]
pub(crate) struct Slot {
    pub path: PathBuf,
    /// Where `path` leads, if it is a link.
    file: PathBuf,
    _lock: File,
}

impl Slot {
    pub fn claim(path: &Path, if_in_use: &str) -> Result<Self, Error> {
        if hemiola_files::is_stream(path) {
            return Err(cannot("open", path, "it is not an ordinary file"));
        }
        let checked = hemiola_files::check_output(path).and_then(|()| hemiola_files::destination(path));
        let file = checked.map_err(|error| cannot("write", path, error))?;
        let lock = lock(&file)?.ok_or_else(|| cannot("open", path, if_in_use))?;
        Ok(Self { path: path.to_owned(), file, _lock: lock })
    }

    pub fn read(&self) -> Result<Option<Vec<u8>>, Error> {
        match fs::read(&self.path) {
            Ok(bytes) => Ok(Some(bytes)),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(cannot("read", &self.path, error)),
        }
    }

    pub fn write(&self, bytes: &[u8]) -> Result<(), Error> {
        write(&self.path, bytes)
    }

    pub fn start_writing(&self, bytes: Vec<u8>) -> Writing {
        let path = self.path.clone();
        Writing(thread::spawn(move || write(&path, &bytes)))
    }

    /// Writes `FILE.1.old`, or the first higher number that is free or holds the same bytes.
    pub fn copy_aside(&self, bytes: &[u8]) -> Result<PathBuf, Error> {
        let mut number = 0;
        loop {
            number += 1;
            let copy = self.file.with_added_extension(format!("{number}.old"));
            if copy.symlink_metadata().is_err() || fs::read(&copy).is_ok_and(|found| found == bytes) {
                return write(&copy, bytes).map(|()| copy);
            }
        }
    }
}

#[derive(Debug)]
pub(crate) struct Writing(JoinHandle<Result<(), Error>>);

impl Writing {
    pub fn is_finished(&self) -> bool {
        self.0.is_finished()
    }

    pub fn wait(self) -> Result<(), Error> {
        self.0.join().unwrap_or_else(|_| Err(Error("the thread that saves has panicked".into())))
    }
}

fn write(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    hemiola_files::save(path, bytes).map_err(|error| cannot("write", path, error))
}
