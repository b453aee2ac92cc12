//! Keeps each thread's events in memory until they are written out.

use std::cell::OnceCell;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{fmt, io, mem};

use web_time::Instant;

use crate::registry::lock;
use crate::{Excerpt, Label, Stat, chrome, memory};

/// Reserved at a thread's first event, so that recording never reallocates. Untouched pages cost nothing.
const EVENTS_PER_THREAD: usize = 1 << 21;

/// Relaxed throughout: the events themselves pass through each timeline's mutex.
static ON: AtomicBool = AtomicBool::new(false);
/// How many of its latest events a thread keeps, or 0 if it keeps its first ones.
static ROLLING: AtomicUsize = AtomicUsize::new(0);
static TIMELINES: Mutex<Vec<Arc<Mutex<Timeline>>>> = Mutex::new(Vec::new());

thread_local! {
    static TRACK: OnceCell<Track> = const { OnceCell::new() };
}

#[derive(Default)]
pub(crate) struct Timeline {
    pub(crate) thread: String,
    pub(crate) events: VecDeque<(Instant, Event)>,
    pub(crate) dropped: u64,
}

#[derive(Clone)]
pub(crate) enum Event {
    Zone { label: Label, nanos: u64 },
    PastZone { name: Box<str>, nanos: u64 },
    Plot { stat: Stat, value: f64 },
    Message(Box<str>),
    Frame,
}

/// Records zones, messages, frames and plots from every thread, for a trace viewer such as Perfetto.
///
/// It keeps the first 2,097,152 events of each thread. The file says how many came after those.
#[derive(Debug)]
#[must_use = "recording stops when the recorder drops"]
pub struct Recorder {
    start: Instant,
}

/// Another [`Recorder`] is running in this process.
#[derive(Debug)]
#[non_exhaustive]
pub struct AlreadyRecording;

impl fmt::Display for AlreadyRecording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a trace is already being recorded; write or drop that recorder first")
    }
}

impl std::error::Error for AlreadyRecording {}

impl Recorder {
    /// Starts recording. One recorder runs at a time.
    pub fn start() -> Result<Self, AlreadyRecording> {
        Self::begin(0)
    }

    /// Starts a recorder that can run for ever: each thread keeps its latest `events`, at 40 bytes each.
    pub fn rolling(events: usize) -> Result<Self, AlreadyRecording> {
        Self::begin(events.clamp(1, EVENTS_PER_THREAD))
    }

    fn begin(rolling: usize) -> Result<Self, AlreadyRecording> {
        let start = Instant::now();
        if ON.swap(true, Relaxed) {
            return Err(AlreadyRecording);
        }
        ROLLING.store(rolling, Relaxed);
        Ok(Self { start })
    }

    /// Copies the events that ended at `since` or later, and goes on recording. It costs by the events copied.
    pub fn excerpt(&self, since: Instant) -> Excerpt {
        let _own = memory::own_use();
        let recent = |(at, event): &&(Instant, Event)| match event {
            Event::Zone { nanos, .. } | Event::PastZone { nanos, .. } => *at + Duration::from_nanos(*nanos) >= since,
            _ => *at >= since,
        };
        let copy = |timeline: &Arc<Mutex<Timeline>>| {
            let timeline = lock(timeline);
            // Events arrive in the order in which they end.
            let count = timeline.events.iter().rev().take_while(recent).count();
            let events = timeline.events.range(timeline.events.len() - count..).cloned().collect();
            let dropped = if count == timeline.events.len() { timeline.dropped } else { 0 };
            (count > 0).then(|| Timeline { thread: timeline.thread.clone(), events, dropped })
        };
        Excerpt { start: self.start, timelines: lock(&TIMELINES).iter().filter_map(copy).collect() }
    }

    /// Stops recording, and writes the Chrome trace format (JSON). Zones that are still open are left out.
    pub fn write(self, out: impl io::Write) -> io::Result<()> {
        let _own = memory::own_use();
        let (start, timelines) = (self.start, take_timelines());
        drop(self);
        chrome::write(out, start, &timelines)
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        ON.store(false, Relaxed);
        take_timelines();
    }
}

fn take_timelines() -> Vec<Timeline> {
    let mut timelines = lock(&TIMELINES);
    let taken = timelines.iter().map(|timeline| {
        let mut timeline = lock(timeline);
        let thread = timeline.thread.clone();
        mem::replace(&mut *timeline, Timeline { thread, ..Timeline::default() })
    });
    let taken = taken.filter(|timeline| !timeline.events.is_empty()).collect();
    // Threads that have ended.
    timelines.retain(|timeline| Arc::strong_count(timeline) > 1);
    taken
}

#[inline]
pub(crate) fn is_on() -> bool {
    ON.load(Relaxed)
}

pub(crate) fn zone(label: Label, start: Instant) {
    push(start, Event::Zone { label, nanos: start.elapsed().as_nanos() as u64 });
}

pub(crate) fn past_zone(name: String, duration: Duration, ago: Duration) {
    if let Some(start) = Instant::now().checked_sub(duration.saturating_add(ago)) {
        push(start, Event::PastZone { name: name.into(), nanos: duration.as_nanos() as u64 });
    }
}

pub(crate) fn plot_all() {
    if is_on() {
        let now = Instant::now();
        with_track(|track| track.extend(Stat::all().map(|stat| (now, Event::Plot { stat, value: stat.get() }))));
    }
}

pub(crate) fn message(text: String) {
    push(Instant::now(), Event::Message(text.into()));
}

pub(crate) fn frame() {
    push(Instant::now(), Event::Frame);
}

pub(crate) fn set_thread_name(name: &str) {
    with_track(|track| name.clone_into(&mut lock(&track.0).thread));
}

fn push(at: Instant, event: Event) {
    if is_on() {
        with_track(|track| track.push(at, event));
    }
}

fn with_track(edit: impl FnOnce(&Track)) {
    let new = || {
        let _own = memory::own_use();
        Track::new(std::thread::current().name().unwrap_or("unnamed"))
    };
    // Fails only while the thread's locals are being destroyed, when there is no timeline to add to.
    let _ = TRACK.try_with(|track| edit(track.get_or_init(new)));
}

/// The writing end of a thread's or a GPU's timeline.
pub(crate) struct Track(Arc<Mutex<Timeline>>);

impl Track {
    pub(crate) fn new(name: &str) -> Self {
        let timeline = Arc::new(Mutex::new(Timeline { thread: name.to_owned(), ..Timeline::default() }));
        let mut timelines = lock(&TIMELINES);
        // A rolling recorder forgets threads that have ended, or a program that starts many would grow for ever.
        let keep_ended = ROLLING.load(Relaxed) == 0;
        timelines.retain(|other| Arc::strong_count(other) > 1 || (keep_ended && !lock(other).events.is_empty()));
        timelines.push(Arc::clone(&timeline));
        Self(timeline)
    }

    pub(crate) fn push(&self, at: Instant, event: Event) {
        self.extend([(at, event)]);
    }

    fn extend(&self, events: impl IntoIterator<Item = (Instant, Event)>) {
        let mut timeline = lock(&self.0);
        if !is_on() {
            return;
        }
        let rolling = ROLLING.load(Relaxed);
        let limit = if rolling == 0 { EVENTS_PER_THREAD } else { rolling };
        if timeline.events.capacity() == 0 {
            let _own = memory::own_use();
            timeline.events.reserve_exact(limit);
        }
        for event in events {
            if timeline.events.len() >= limit {
                timeline.dropped += 1;
                if rolling == 0 {
                    continue;
                }
                timeline.events.pop_front();
            }
            timeline.events.push_back(event);
        }
    }
}
