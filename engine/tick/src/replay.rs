//! Recording who ticked, and ticking exactly them again.

use std::ops::Range;
use std::time::Duration;

use crate::clock::FrameTime;
use crate::erased::Entry;
use crate::{Error, Ticks};

const MAGIC: &[u8; 8] = b"HEMITICK";
const VERSION: u32 = 1;

/// The rows that one set ticked in one frame, in order.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Turn {
    awake: u32,
    pub runs: Vec<Range<u32>>,
}

impl Turn {
    pub fn fits(&self, awake: usize) -> bool {
        self.awake as usize == awake && self.runs.iter().all(|run| run.end <= self.awake)
    }
}

#[derive(Clone, Debug, PartialEq)]
struct RecordedFrame {
    time: FrameTime,
    /// By set; `None` if the frame never reached it.
    turns: Vec<Option<Turn>>,
}

/// All that timing decided in a run: each frame's length, and who ticked. It takes up to eight bytes a tick.
///
/// Your own inputs are not in it. A replay must start from the same state, and make the same changes in the same
/// frames, those through a [`Remote`](crate::Remote) included.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Recording {
    frames: Vec<RecordedFrame>,
}

/// How a replay is going.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Replay {
    /// None was started.
    #[default]
    Off,
    /// It has matched so far.
    Playing,
    /// It matched to the end, and the manager is live again.
    Finished,
    /// A set held another number of awake objects than was recorded. The manager has been live since.
    Diverged {
        /// Counted from zero.
        frame: usize,
        /// The set's name, or an empty string if the number of sets differed.
        set: &'static str,
    },
}

impl Recording {
    /// The length of each frame, for the rest of your game to use.
    pub fn frames(&self) -> impl ExactSizeIterator<Item = Duration> + '_ {
        self.frames.iter().map(|frame| Duration::from_nanos(frame.time.real))
    }

    /// The recording in a versioned format, which is the same on every platform.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut words = vec![VERSION, self.frames.len() as u32];
        for RecordedFrame { time, turns } in &self.frames {
            words.extend([time.real as u32, (time.real >> 32) as u32, time.game_speed.to_bits(), turns.len() as u32]);
            for turn in turns {
                let Some(turn) = turn else {
                    words.push(u32::MAX);
                    continue;
                };
                words.extend([turn.awake, turn.runs.len() as u32]);
                words.extend(turn.runs.iter().flat_map(|run| [run.start, run.end]));
            }
        }
        MAGIC.iter().copied().chain(words.into_iter().flat_map(u32::to_le_bytes)).collect()
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let mut rest = bytes.strip_prefix(MAGIC).ok_or(Error::Recording("it does not begin with HEMITICK"))?;
        let mut word = || {
            let (word, after) = rest.split_first_chunk().ok_or(Error::Recording("it is cut short"))?;
            rest = after;
            Ok(u32::from_le_bytes(*word))
        };
        match word()? {
            VERSION => {}
            found => return Err(Error::RecordingVersion { found, supported: VERSION }),
        }
        let mut frames = Vec::new();
        for _ in 0..word()? {
            let time =
                FrameTime { real: u64::from(word()?) | u64::from(word()?) << 32, game_speed: f32::from_bits(word()?) };
            if !(0.0..=1e6).contains(&time.game_speed) {
                return Err(Error::Recording("a frame's time scale is out of range"));
            }
            let mut turns = Vec::new();
            for _ in 0..word()? {
                turns.push(match word()? {
                    u32::MAX => None,
                    awake => {
                        let runs = (0..word()?).map(|_| Ok(word()?..word()?)).collect::<Result<_, Error>>()?;
                        Some(Turn { awake, runs })
                    }
                });
            }
            frames.push(RecordedFrame { time, turns });
        }
        if rest.is_empty() { Ok(Self { frames }) } else { Err(Error::Recording("there are bytes after its end")) }
    }
}

#[derive(Default)]
pub(crate) struct Tape {
    recording: Option<Recording>,
    /// The frame under way, if it is being recorded.
    open: Option<FrameTime>,
    playing: std::vec::IntoIter<RecordedFrame>,
    /// Whether the frame under way is being replayed.
    scripted: bool,
    played: usize,
    status: Replay,
}

impl Tape {
    /// Returns the frame's time, and whether the frame is a replayed one.
    #[inline]
    pub fn begin_frame<W: ?Sized>(&mut self, mut time: FrameTime, sets: &mut [Entry<W>]) -> (FrameTime, bool) {
        if let Some(frame) = self.playing.next() {
            if frame.turns.len() == sets.len() {
                time = frame.time;
                sets.iter_mut().zip(frame.turns).for_each(|(set, turn)| set.get_mut().books_mut().script = turn);
                self.scripted = true;
            } else {
                self.diverge("");
            }
        }
        if self.recording.is_some() {
            sets.iter_mut().for_each(|set| set.get_mut().books_mut().recording = true);
            self.open = Some(time);
        }
        (time, self.scripted)
    }

    #[inline]
    pub fn end_frame<W: ?Sized>(&mut self, sets: &mut [Entry<W>]) {
        if let Some(time) = self.open.take() {
            let turns = sets.iter_mut().map(|set| set.get_mut().books_mut()).filter_map(|books| {
                let runs = books.log.iter().map(|run| run.start..run.start + run.len).collect();
                let turn = books.tally.had_turn.then_some(Turn { awake: books.tally.awake as u32, runs });
                // A set that was added during the frame is no part of it.
                std::mem::take(&mut books.recording).then_some(turn)
            });
            let frame = RecordedFrame { time, turns: turns.collect() };
            self.recording.iter_mut().for_each(|recording| recording.frames.push(frame.clone()));
        }
        if std::mem::take(&mut self.scripted) {
            let books = sets.iter_mut().map(|set| set.get_mut().books_mut());
            match books.filter_map(|books| books.script.take().map(|_| books.name.as_str())).reduce(|first, _| first) {
                Some(set) => self.diverge(set),
                None if self.playing.len() == 0 => self.status = Replay::Finished,
                None => self.played += 1,
            }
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
