//! The last few seconds, kept in case something happens in them.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hemiola_trace::{MemorySnapshot, Recorder};

use super::PICTURE_INTERVAL;
use super::clips::{Clip, ClipNotes, ClipStore, Event, Picture};
use super::writer_thread::WriterThread;
use crate::{Error, Settings, say};

/// The most events that one clip lists. Beyond it, a worse event takes the place of a milder one of its kind.
const EVENTS: usize = 12;

struct Pending {
    events: Vec<Event>,
    memory: MemorySnapshot,
}

pub(crate) struct ClipBuffer {
    run: u32,
    length: f64,
    after: f64,
    pub real_time: bool,
    /// The game time at the end of each frame, and a real time no later than its beginning.
    frames: VecDeque<(f64, Instant)>,
    pictures: VecDeque<Arc<Picture>>,
    pending: Option<Pending>,
    clips: u32,
    store: WriterThread<ClipStore>,
    was_saving: bool,
}

impl ClipBuffer {
    pub(super) fn start(settings: &Settings, run: u32) -> Result<Self, Error> {
        let store = WriterThread::start("autoplay clips", ClipStore::open(&settings.folder, settings.max_clips_bytes));
        Ok(Self {
            run,
            length: settings.clip_length.as_secs_f64(),
            after: settings.clip_after.as_secs_f64(),
            real_time: settings.real_time,
            frames: VecDeque::new(),
            pictures: VecDeque::new(),
            pending: None,
            clips: 0,
            store: store.map_err(Error::file("start writing to", &settings.folder))?,
            was_saving: false,
        })
    }

    /// Returns whether a clip was being saved during the frame, which may have slowed it.
    pub(super) fn begin_frame(&mut self, seconds: f64, since: Instant) -> bool {
        self.frames.push_back((seconds, since));
        // One long frame can carry the game far past the end of a pending clip.
        let from = self.pending.as_ref().map_or(seconds, |pending| seconds.min(self.end_of(pending))) - self.length;
        while self.frames.pop_front_if(|(time, _)| *time < from).is_some() {}
        while self.pictures.pop_front_if(|picture| picture.seconds < from).is_some() {}
        self.was_saving
    }

    pub(super) fn end_frame(&mut self, seconds: f64, recorder: &Recorder) {
        if self.pending.as_ref().is_some_and(|pending| seconds >= self.end_of(pending)) {
            self.cut(seconds, recorder);
            while !self.real_time && self.store.is_busy() {
                std::thread::sleep(Duration::from_millis(1));
            }
        }
        self.was_saving = self.store.is_busy();
    }

    fn end_of(&self, pending: &Pending) -> f64 {
        pending.events[0].moment.seconds + self.after
    }

    pub(crate) fn wants_picture(&self, seconds: f64) -> bool {
        let due = self.pictures.back().is_none_or(|last| seconds - last.seconds > PICTURE_INTERVAL - 5e-4);
        let event = self.pending.as_ref().and_then(|pending| pending.events.last());
        due || event.is_some_and(|event| event.moment.seconds == seconds)
    }

    pub(crate) fn add_picture(&mut self, picture: Picture) {
        if self.pictures.back().is_some_and(|last| last.size != picture.size) {
            self.pictures.clear();
        }
        self.pictures.push_back(Arc::new(picture));
    }

    /// Starts a clip, or joins the one that is waiting for its end.
    pub(super) fn note(&mut self, event: Event) {
        let pending = self.pending.get_or_insert_with(|| {
            let Event { text, moment, cause, .. } = &event;
            let colon = if cause.is_empty() { "" } else { ": " };
            say(format_args!("{text} at {:.1} s on {}{colon}{cause}", moment.seconds, moment.place));
            Pending { events: Vec::new(), memory: MemorySnapshot::take() }
        });
        if pending.events.len() < EVENTS {
            return pending.events.push(event);
        }
        let alike = pending.events[1..].iter_mut().filter(|other| other.trigger == event.trigger);
        match alike.min_by(|a, b| a.severity.total_cmp(&b.severity)) {
            Some(mildest) if mildest.severity < event.severity => *mildest = event,
            Some(_) => {}
            None => pending.events.push(event),
        }
    }

    fn cut(&mut self, seconds: f64, recorder: &Recorder) {
        let Some(Pending { events, memory }) = self.pending.take() else { return };
        let (from, since) = self.frames.front().copied().unwrap_or((seconds, Instant::now()));
        self.clips += 1;
        let clip = Clip {
            name: format!("{:06}-{:04}-{}", self.run, self.clips, events[0].trigger.name()),
            notes: ClipNotes { run: self.run, from, to: seconds, pictures: self.pictures.len(), events },
            pictures: self.pictures.iter().cloned().collect(),
            trace: recorder.excerpt(since),
            memory: [memory, MemorySnapshot::take()],
        };
        self.store.queue(move |store| store.add(&clip));
    }

    /// Cuts a pending clip short, and waits for the disk.
    pub(super) fn finish(mut self, seconds: f64, recorder: &Recorder) -> Result<(), Error> {
        self.cut(seconds, recorder);
        self.store.finish()
    }
}
