//! Reloading on save.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::Duration;

use hemiola_jobs::Jobs;

use crate::files::MANIFEST;
use crate::{Error, Files, World};

/// A change is read once it has stood for one look, so a save is seldom caught half done.
const INTERVAL: Duration = Duration::from_millis(150);

/// Reopens a world when its files are saved, with the settings that they give.
///
/// It has a thread of its own, which ends when it drops. As a background job, reopening a large world would hold up
/// the loading of cells.
#[derive(Debug)]
pub struct Watcher {
    saves: Receiver<Result<World, Error>>,
    _alive: Sender<()>,
}

impl Watcher {
    /// Watches this world's folder for saves since it was opened. A world in memory never changes.
    ///
    /// # Panics
    /// If the system cannot start a thread.
    pub fn new(world: &World) -> Self {
        let ((sender, saves), (alive, dropped)) = (channel(), channel());
        let (files, stamp, fingerprint) = (world.files().clone(), world.0.stamp, world.fingerprint());
        if files.path().is_some() {
            std::thread::spawn(move || watch(&files, stamp, fingerprint, &sender, &dropped));
        }
        Self { saves, _alive: alive }
    }

    /// Call it every frame; it never waits. Once after each save it returns the new world, or why that cannot open.
    pub fn poll(&mut self) -> Option<Result<World, Error>> {
        self.saves.try_iter().last()
    }
}

fn watch(files: &Files, mut read: u64, fingerprint: u64, saves: &Sender<Result<World, Error>>, dropped: &Receiver<()>) {
    hemiola_trace::set_thread_name("world watch");
    // The fingerprint is `None` after an error, so that undoing the mistake is reported too.
    let (mut seen, mut fingerprint) = (read, Some(fingerprint));
    while dropped.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
        let now = stamp(files);
        if std::mem::replace(&mut seen, now) == now && now != read {
            read = now;
            // The game's workers are left to its frames.
            let opened = World::open(files, &Jobs::new(0));
            let before = std::mem::replace(&mut fingerprint, opened.as_ref().ok().map(World::fingerprint));
            if opened.is_err() || before != fingerprint {
                _ = saves.send(opened);
            }
        }
    }
}

/// A hash of the files' names, sizes and dates.
pub(crate) fn stamp(files: &Files) -> u64 {
    let mut hasher = DefaultHasher::new();
    let listed =
        [("actors", "toml"), ("scripts", "rhai")].map(|(folder, end)| files.list(folder, end).unwrap_or_default());
    for path in listed.iter().flatten().map(String::as_str).chain([MANIFEST]) {
        let about = files.path().and_then(|root| root.join(path).metadata().ok());
        (path, about.map(|about| (about.len(), about.modified().ok()))).hash(&mut hasher);
    }
    hasher.finish()
}
