//! What the sets of a stage share while they tick and receive.

use hemiola_jobs::Jobs;

use crate::stopwatch::Stopwatch;
use crate::views::Boards;

pub(crate) struct Stage<'a> {
    pub jobs: &'a Jobs,
    pub boards: &'a Boards,
    pub stopwatch: &'a Stopwatch,
}

impl Stage<'_> {
    #[inline]
    pub fn threads(&self) -> usize {
        self.jobs.workers() + 1
    }
}
