//! Reloading on save.

use std::path::PathBuf;

use hemiola_files::{Stamps, Watch, Watched};
use hemiola_jobs::Jobs;

use crate::files::MANIFEST;
use crate::{Error, Files, World};

/// Reopens a world when its files are saved, with the settings that they give.
///
/// It has a thread of its own, which ends when it drops. As a background job, reopening a large world would hold up
/// the loading of cells.
#[derive(Debug)]
pub struct Watcher(Option<Watch<Result<World, Error>>>);

impl Watcher {
    /// Watches this world's folder for saves since it was opened. A world in memory never changes.
    ///
    /// # Panics
    /// If the system cannot start a thread.
    pub fn new(world: &World) -> Self {
        let folder = Folder { files: world.files().clone(), fingerprint: Some(world.fingerprint()) };
        Self(world.files().path().map(|_| Watch::start("world watch", folder, world.0.stamps.clone())))
    }

    /// Call it every frame; it never waits. Once after each save it returns the new world, or why that cannot open.
    pub fn poll(&mut self) -> Option<Result<World, Error>> {
        self.0.as_ref()?.poll()
    }
}

struct Folder {
    files: Files,
    /// `None` after an error, so that undoing the mistake is reported too.
    fingerprint: Option<u64>,
}

impl Watched for Folder {
    type Loaded = Result<World, Error>;

    fn paths(&self) -> Vec<PathBuf> {
        paths(&self.files)
    }

    fn reload(&mut self, _: &mut Stamps) -> Option<Self::Loaded> {
        // The game's workers are left to its frames.
        let opened = World::open(&self.files, &Jobs::new(0));
        let before = std::mem::replace(&mut self.fingerprint, opened.as_ref().ok().map(World::fingerprint));
        (opened.is_err() || before != self.fingerprint).then_some(opened)
    }
}

/// The files on disk that a world is read from.
pub(crate) fn paths(files: &Files) -> Vec<PathBuf> {
    let Some(root) = files.path() else { return Vec::new() };
    let listed =
        [("actors", "toml"), ("scripts", "rhai")].map(|(folder, end)| files.list(folder, end).unwrap_or_default());
    listed.iter().flatten().map(String::as_str).chain([MANIFEST]).map(|path| root.join(path)).collect()
}
