//! Reloading files when they are saved.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::{Duration, SystemTime};

/// How often the files are looked at. A change is read once it has stood for one look, so a save is seldom caught
/// half done. Polling works on network folders too, and with editors that replace a file in place of writing to it.
const INTERVAL: Duration = Duration::from_millis(100);

/// Each file's length and time of change, or that it is missing.
///
/// Take them before reading the files, so that a save during the read is not missed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Stamps(BTreeMap<PathBuf, Option<(u64, SystemTime)>>);

impl Stamps {
    /// Those of these files, now.
    pub fn of(paths: impl IntoIterator<Item = PathBuf>) -> Self {
        Self::default().extended_to(paths)
    }

    /// Those of these files: the known ones as they were, the others as they are now. It is for files that only
    /// reading another one reveals.
    pub fn extended_to(&self, paths: impl IntoIterator<Item = PathBuf>) -> Self {
        let stamp = |path: &Path| {
            let found = path.metadata().ok().filter(std::fs::Metadata::is_file)?;
            Some((found.len(), found.modified().ok()?))
        };
        let entry = |path: PathBuf| {
            let stamp = self.0.get(&path).copied().unwrap_or_else(|| stamp(&path));
            (path, stamp)
        };
        Self(paths.into_iter().map(entry).collect())
    }
}

/// Something that is loaded from files.
pub trait Watched: Send + 'static {
    /// What a reload gives.
    type Loaded: Send + 'static;

    /// The files to look at.
    fn paths(&self) -> Vec<PathBuf>;

    /// Reads the files, whose stamps were just taken. `None` says that nothing of note has changed.
    fn reload(&mut self, stamps: &mut Stamps) -> Option<Self::Loaded>;
}

/// Reloads something after each save, on a thread that ends when this drops.
#[derive(Debug)]
pub struct Watch<T> {
    saves: Receiver<T>,
    _alive: Sender<()>,
}

impl<T: Send + 'static> Watch<T> {
    /// Watches for any change from `loaded`, the stamps of the files as they were last read.
    ///
    /// # Panics
    /// If the system cannot start a thread.
    pub fn start(thread_name: &'static str, mut watched: impl Watched<Loaded = T>, mut loaded: Stamps) -> Self {
        let ((sender, saves), (alive, dropped)) = (channel(), channel());
        std::thread::spawn(move || {
            hemiola_trace::set_thread_name(thread_name);
            let mut seen = loaded.clone();
            while dropped.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
                let now = Stamps::of(watched.paths());
                if now == seen && now != loaded {
                    loaded.clone_from(&now);
                    if let Some(reloaded) = watched.reload(&mut loaded) {
                        _ = sender.send(reloaded);
                    }
                }
                seen = now;
            }
        });
        Self { saves, _alive: alive }
    }

    /// What the latest save holds, if there has been one since the last call. It never waits.
    pub fn poll(&self) -> Option<T> {
        self.saves.try_iter().last()
    }
}
