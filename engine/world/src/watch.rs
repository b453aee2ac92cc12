//! Reloading on save.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::{Duration, Instant};

use hemiola_jobs::{Background, Jobs};

use crate::world::MANIFEST;
use crate::{Error, Files, World};

const INTERVAL: Duration = Duration::from_millis(250);

/// The files' sizes and dates as a hash, and the world if they had changed.
type Look = (u64, Option<Result<World, Error>>);

/// Reopens a world when its files are saved. It looks four times a second, as a background job.
#[derive(Debug)]
pub struct Watcher {
    files: Files,
    jobs: Jobs,
    /// Of the world that the caller has. `None` after an error, so that undoing the mistake is reported too.
    fingerprint: Option<u64>,
    stamp: Option<u64>,
    last_look: Instant,
    looking: Option<Background<Look>>,
}

impl Watcher {
    /// Watches this world's folder. A world in memory never changes.
    pub fn new(world: &World, jobs: &Jobs) -> Self {
        let (files, fingerprint) = (world.files().clone(), Some(world.fingerprint()));
        Self { files, jobs: jobs.clone(), fingerprint, stamp: None, last_look: Instant::now(), looking: None }
    }

    /// Call it every frame; it never waits. Once after each save it returns the new world, or why that cannot open.
    pub fn poll(&mut self) -> Option<Result<World, Error>> {
        if self.looking.is_none() && self.last_look.elapsed() >= INTERVAL && self.files.path().is_some() {
            let (files, before) = (self.files.clone(), self.stamp);
            self.looking = Some(self.jobs.background("watch world", move |_| {
                let stamp = stamp(&files);
                // The game's workers are left to its frames.
                (stamp, (Some(stamp) != before).then(|| World::open(&files, &Jobs::new(0))))
            }));
        }
        let outcome = self.looking.as_mut()?.try_take()?;
        (self.looking, self.last_look) = (None, Instant::now());
        let (stamp, opened) = outcome.ok()?;
        self.stamp = Some(stamp);
        let opened = opened?;
        let before = std::mem::replace(&mut self.fingerprint, opened.as_ref().ok().map(World::fingerprint));
        (opened.is_err() || before != self.fingerprint).then_some(opened)
    }
}

fn stamp(files: &Files) -> u64 {
    let mut hasher = DefaultHasher::new();
    let listed =
        [("actors", "toml"), ("scripts", "rhai")].map(|(folder, end)| files.list(folder, end).unwrap_or_default());
    for path in listed.iter().flatten().map(String::as_str).chain([MANIFEST]) {
        let about = files.path().and_then(|root| root.join(path).metadata().ok());
        (path, about.map(|about| (about.len(), about.modified().ok()))).hash(&mut hasher);
    }
    hasher.finish()
}
