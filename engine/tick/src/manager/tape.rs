//! Recording who ticked, and ticking exactly them again.

use super::Ticks;
use super::sets::Sets;
use crate::context::Playback;
use crate::recording::{RecordedFrame, Recording, Replay, SetRecord};
use crate::schedule::clock::FrameTime;

#[derive(Default)]
pub(super) struct Tape {
    recording: Option<Recording>,
    playing: std::vec::IntoIter<RecordedFrame>,
    /// The frame under way, unless it is an ordinary one.
    open: Option<(FrameTime, Playback)>,
    played: usize,
    status: Replay,
}

impl Tape {
    /// Returns the frame's time, and what kind of frame it is.
    #[inline]
    pub fn begin_frame<W: ?Sized>(&mut self, live: FrameTime, sets: &mut Sets<W>) -> (FrameTime, Playback) {
        self.open = self.recording.as_ref().map(|_| (live, Playback::Recording));
        match self.playing.next() {
            Some(frame) if frame.sets.len() == sets.len() => {
                self.recording.iter_mut().for_each(|recording| recording.frames.push(frame.clone()));
                self.open = Some((frame.time, Playback::Replaying));
                let mut records = frame.sets.into_iter();
                sets.for_each(|set| set.state_mut().record = records.next().unwrap_or_default());
            }
            Some(_) => self.diverge(""),
            None => {}
        }
        self.open.unwrap_or((live, Playback::Live))
    }

    #[inline]
    pub fn end_frame<W: ?Sized>(&mut self, sets: &mut Sets<W>) {
        if let Some((time, playback)) = self.open.take() {
            self.close(time, playback, sets);
        }
    }

    fn close<W: ?Sized>(&mut self, time: FrameTime, playback: Playback, sets: &mut Sets<W>) {
        let (mut records, mut unplayed) = (Vec::new(), None);
        sets.for_each(|set| {
            let state = set.state_mut();
            match state.playback {
                // It was added during the frame, and is no part of it.
                Playback::Live => {}
                Playback::Recording => records.push(state.take_record()),
                Playback::Replaying => unplayed = unplayed.or(state.record.turn.as_ref().map(|_| state.name.as_str())),
            }
            (state.playback, state.record) = (Playback::Live, SetRecord::default());
        });
        match (playback, unplayed) {
            (Playback::Replaying, Some(set)) => self.diverge(set),
            (Playback::Replaying, None) if self.playing.len() == 0 => self.status = Replay::Finished,
            (Playback::Replaying, None) => self.played += 1,
            _ => self.recording.get_or_insert_default().frames.push(RecordedFrame { time, sets: records }),
        }
    }

    fn diverge(&mut self, set: &'static str) {
        self.status = Replay::Diverged { frame: self.played, set };
        self.playing = std::vec::IntoIter::default();
    }
}

impl<W: ?Sized> Ticks<W> {
    /// Records from the next frame on, in place of any recording so far.
    pub fn record(&mut self) {
        if matches!(self.tape.open, Some((_, Playback::Recording))) {
            self.tape.end_frame(&mut self.sets);
        }
        self.tape.recording = Some(Recording::default());
    }

    /// Stops recording, and returns the frames that have run. `None` if nothing was being recorded.
    pub fn take_recording(&mut self) -> Option<Recording> {
        self.tape.end_frame(&mut self.sets);
        self.tape.recording.take()
    }

    /// From the next frame on, takes each frame's length and who ticks from `recording`, in place of budgets and
    /// priorities. Any number of workers gives the same result.
    pub fn replay(&mut self, recording: Recording) {
        self.tape.end_frame(&mut self.sets);
        self.tape.status = if recording.frames.is_empty() { Replay::Finished } else { Replay::Playing };
        self.tape.playing = recording.frames.into_iter();
        self.tape.played = 0;
    }

    /// How the replay is going.
    pub fn replay_status(&self) -> Replay {
        self.tape.status
    }
}
