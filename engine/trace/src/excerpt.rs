//! A copy of a recorder's latest events.

use std::time::Duration;
use std::{fmt, io};

use web_time::Instant;

use crate::recorder::{Event, Timeline};
use crate::{Label, chrome, memory};

/// What [`Recorder::excerpt`](crate::Recorder::excerpt) copied. Any thread can read or write it.
pub struct Excerpt {
    pub(crate) start: Instant,
    pub(crate) timelines: Vec<Timeline>,
}

/// A finished zone in an [`Excerpt`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct RecordedZone<'a> {
    /// Its name.
    pub label: Label,
    /// The number of its timeline within the excerpt.
    pub timeline: usize,
    /// The name of its thread or GPU. Threads may share a name.
    pub thread: &'a str,
    /// When it began.
    pub start: Instant,
    /// How long it lasted, with the zones inside it.
    pub duration: Duration,
}

impl Excerpt {
    /// The zones, one timeline after another, each in the order in which they ended.
    pub fn zones(&self) -> impl Iterator<Item = RecordedZone<'_>> {
        self.timelines.iter().enumerate().flat_map(|(timeline, Timeline { thread, events, .. })| {
            events.iter().filter_map(move |&(start, ref event)| match *event {
                Event::Zone { label, nanos } => {
                    Some(RecordedZone { label, timeline, thread, start, duration: Duration::from_nanos(nanos) })
                }
                _ => None,
            })
        })
    }

    /// Writes the Chrome trace format (JSON). Times count from the recorder's start.
    pub fn write(&self, out: impl io::Write) -> io::Result<()> {
        let _own = memory::own_use();
        chrome::write(out, self.start, &self.timelines)
    }
}

impl fmt::Debug for Excerpt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Excerpt({} events)", self.timelines.iter().map(|timeline| timeline.events.len()).sum::<usize>())
    }
}
