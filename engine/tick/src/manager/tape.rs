//! Recording who ticked, and ticking exactly them again. Sets that snapshots skip stay live.

use super::Ticks;
use crate::recording::{RecordedFrame, Recording, Replay};
use crate::schedule::clock::FrameTime;
use crate::schedule::tape::Playback;

#[derive(Default)]
pub(super) struct Tape {
    recording: Option<Recording>,
    playing: std::vec::IntoIter<RecordedFrame>,
    /// The frame under way, unless it is an ordinary one.
    open: Option<(FrameTime, Playback)>,
    /// Whether any set may have been given a part in the latest frame.
    in_use: bool,
    played: usize,
    status: Replay,
}

impl Tape {
    /// Whether the frame to come is one of a recording before version 3, in which a new set's time started at zero.
    pub fn has_old_rules(&self) -> bool {
        let next = self.playing.as_slice().first().and_then(|frame| frame.sets.first());
        next.is_some_and(|record| record.check.is_none())
    }

    fn diverge(&mut self, set: &'static str) {
        self.status = Replay::Diverged { frame: self.played, set };
        self.playing = std::vec::IntoIter::default();
    }
}

impl<W: ?Sized> Ticks<W> {
    /// Returns the frame's time.
    #[inline]
    pub(super) fn begin_tape(&mut self, live: FrameTime) -> FrameTime {
        if std::mem::take(&mut self.tape.in_use) {
            self.sets.iter_mut().for_each(|set| set.state_mut().schedule.end_tape());
        }
        let frame = self.tape.playing.next();
        if frame.is_none() && self.tape.recording.is_none() {
            return live;
        }
        let Self { tape, sets, registry, .. } = self;
        let taped = sets.iter().filter(|set| !registry.skips(set.state().number)).count();
        // Recordings before version 3 hold the skipped sets too.
        let holds_all = frame.as_ref().is_some_and(|frame| frame.sets.len() == sets.len());
        if frame.as_ref().is_some_and(|frame| !holds_all && frame.sets.len() != taped) {
            tape.diverge("");
            return self.begin_tape(live);
        }
        if let (Some(recording), Some(frame)) = (&mut tape.recording, &frame) {
            recording.frames.push(frame.clone());
        }
        let (time, playback) =
            frame.as_ref().map_or((live, Playback::Recording), |frame| (frame.time, Playback::Replaying));
        let mut records = frame.into_iter().flat_map(|frame| frame.sets);
        sets.for_each(|set| {
            let skipped = registry.skips(set.state().number);
            let record = if holds_all || !skipped { records.next() } else { None };
            if !skipped {
                set.state_mut().schedule.begin_tape(record);
            }
        });
        (tape.open, tape.in_use) = (Some((time, playback)), true);
        time
    }

    #[inline]
    pub(super) fn end_tape(&mut self) {
        if let Some((time, playback)) = self.tape.open.take() {
            self.close_tape(time, playback);
        }
    }

    fn close_tape(&mut self, time: FrameTime, playback: Playback) {
        let (tape, mut records, mut differs) = (&mut self.tape, Vec::new(), None);
        self.sets.for_each(|set| {
            let state = set.state_mut();
            match state.schedule.playback() {
                // It is skipped, or was added during the frame.
                Playback::Live => {}
                Playback::Recording => records.push(state.schedule.end_recording(state.sent)),
                Playback::Replaying if state.schedule.replay_matches(state.sent) => {}
                Playback::Replaying => differs = differs.or(Some(state.name())),
            }
        });
        match (playback, differs) {
            (Playback::Replaying, Some(set)) => tape.diverge(set),
            (Playback::Replaying, None) if tape.playing.len() == 0 => tape.status = Replay::Finished,
            (Playback::Replaying, None) => tape.played += 1,
            _ => tape.recording.get_or_insert_default().frames.push(RecordedFrame { time, sets: records }),
        }
    }

    /// Records from the next frame on, in place of any recording so far.
    pub fn record(&mut self) {
        if matches!(self.tape.open, Some((_, Playback::Recording))) {
            self.end_tape();
        }
        self.tape.recording = Some(Recording::default());
    }

    /// Stops recording, and returns the frames that have run. `None` if nothing was being recorded.
    pub fn take_recording(&mut self) -> Option<Recording> {
        self.end_tape();
        self.tape.recording.take()
    }

    /// From the next frame on, takes each frame's length and who ticks from `recording`, in place of budgets and
    /// priorities. Any number of workers gives the same result.
    pub fn replay(&mut self, recording: Recording) {
        self.end_tape();
        self.tape.status = if recording.frames.is_empty() { Replay::Finished } else { Replay::Playing };
        self.tape.playing = recording.frames.into_iter();
        self.tape.played = 0;
    }

    /// How the replay is going.
    pub fn replay_status(&self) -> Replay {
        self.tape.status
    }
}
