//! Keeps the save file up to date, without a slow disk ever holding up a tick.

use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use groveback_sim::Server;

use crate::files::{self, cannot};
use crate::log;

/// A change is saved within this time, and growth alone within the longer one.
const AFTER_A_CHANGE: Duration = Duration::from_secs(1);
const WHEN_IDLE: Duration = Duration::from_secs(30);

pub struct Saver {
    path: PathBuf,
    /// Locked for as long as this server runs. The save itself cannot be, since each write replaces it.
    _lock: File,
    writing: Option<JoinHandle<Result<(), String>>>,
    started: Instant,
    /// The server's count of changes in the last save, or `None` if that failed.
    saved_changes: Option<u64>,
}

impl Saver {
    /// Restores `server` from the file if there is one, and starts the file if not. One that cannot be opened is
    /// left as it is.
    pub fn open(path: &Path, server: &mut Server) -> Result<Self, String> {
        if hemiola_files::is_stream(path) {
            return Err(cannot("open", path, "it is not an ordinary file"));
        }
        files::check_writable(path)?;
        let file = hemiola_files::destination(path).map_err(|error| cannot("write", path, error))?;
        let lock_path = file.with_added_extension("lock");
        let lock = File::create(&lock_path).map_err(|error| cannot("write", &lock_path, error))?;
        // On a file system without locks it is better to run unguarded than not at all.
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            return Err(cannot("open", path, "another server is using it"));
        }
        match fs::read(path) {
            Ok(bytes) => {
                let untouched = |error| cannot("open", path, format_args!("{error}. The file is left as it is"));
                let restored = server.restore(&bytes).map_err(untouched)?;
                log(format_args!("going on from {}", path.display()));
                if restored.rebuilt > 0 {
                    log(format_args!(
                        "{} gardens have a changed preset; their harvested shares carry over",
                        restored.rebuilt
                    ));
                }
                if !restored.missing_kinds.is_empty() {
                    log(format_args!("these kinds are gone from the preset: {}", restored.missing_kinds.join(", ")));
                }
            }
            Err(error) if error.kind() == ErrorKind::NotFound => files::save(path, &server.save())?,
            Err(error) => return Err(cannot("read", path, error)),
        }
        let saved_changes = Some(server.changes());
        Ok(Self { path: path.to_owned(), _lock: lock, writing: None, started: Instant::now(), saved_changes })
    }

    /// Call once a tick. A failed write is reported and tried again; the players are not thrown out for it.
    pub fn keep_up(&mut self, server: &Server) {
        if let Some(Ok(Err(error))) = self.writing.take_if(|writing| writing.is_finished()).map(JoinHandle::join) {
            log(format_args!("{error}; trying again"));
            self.saved_changes = None;
        }
        let wait = if self.saved_changes == Some(server.changes()) { WHEN_IDLE } else { AFTER_A_CHANGE };
        if self.writing.is_none() && self.started.elapsed() >= wait {
            (self.started, self.saved_changes) = (Instant::now(), Some(server.changes()));
            let (path, bytes) = (self.path.clone(), server.save());
            self.writing = Some(thread::spawn(move || files::save(&path, &bytes)));
        }
    }

    pub fn finish(self, server: &Server) -> Result<(), String> {
        // Whatever came of an older write, it must not land after this one.
        drop(self.writing.map(JoinHandle::join));
        files::save(&self.path, &server.save())
    }
}
