//! What timing decided in a run, and its stored form.

use std::time::Duration;

use crate::error::Error;
use crate::handle::Key;
use crate::schedule::clock::FrameTime;
use crate::schedule::tape::{SetRecord, TurnRecord};
use crate::tier::LevelChange;

const MAGIC: &[u8; 8] = b"HEMITICK";
const VERSION: u32 = 3;
const NONE: u32 = u32::MAX;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct RecordedFrame {
    pub time: FrameTime,
    /// By set number, without those that snapshots skip.
    pub sets: Vec<SetRecord>,
}

/// All that timing decided in a run: each frame's length, who ticked, and what they saw of the clock and their tiers.
/// It takes up to eight bytes a tick.
///
/// Your own inputs are not in it. A replay must start from the same state, such as a [`Snapshot`](crate::Snapshot) taken
/// just before [`record`](crate::Ticks::record), and make the same changes in the same frames, those through a [`Remote`](crate::Remote) included.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Recording {
    pub(crate) frames: Vec<RecordedFrame>,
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
    /// A set held other objects than was recorded, or its ticks asked for other things. The manager has been live since.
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
        let halves = |value: u64| [value as u32, (value >> 32) as u32];
        let mut words = vec![VERSION, self.frames.len() as u32];
        for RecordedFrame { time, sets } in &self.frames {
            words.extend(halves(time.real));
            words.extend([time.game_speed.to_bits(), sets.len() as u32]);
            for SetRecord { chores: [dropped, woken], check, turn } in sets {
                words.extend(
                    [*dropped, *woken, *check, turn.as_ref().map(|turn| turn.awake)].map(|word| word.unwrap_or(NONE)),
                );
                let Some(TurnRecord { runs, readings, pressure, level_changes, .. }) = turn else { continue };
                words.extend([pressure.map_or(NONE, f32::to_bits), runs.len() as u32]);
                words.extend(runs.iter().flat_map(|run| [run.start, run.end]));
                words.push(readings.len() as u32);
                words.extend(readings.iter().copied().flat_map(halves));
                words.push(level_changes.len() as u32);
                for LevelChange { key, from, to } in level_changes {
                    let [low, high] = key.generation.to_le_bytes();
                    words.extend([key.slot, u32::from_le_bytes([low, high, *from, *to])]);
                }
            }
        }
        MAGIC.iter().copied().chain(words.into_iter().flat_map(u32::to_le_bytes)).collect()
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote, in this release or an earlier one.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let mut words = Words(bytes.strip_prefix(MAGIC).ok_or(Error::Recording("it does not begin with HEMITICK"))?);
        let version = words.next()?;
        if !(1..=VERSION).contains(&version) {
            return Err(Error::RecordingVersion { found: version, supported: VERSION });
        }
        let frames = words.list(|words| {
            let time = FrameTime { real: words.wide()?, game_speed: f32::from_bits(words.next()?) };
            if !(0.0..=1e6).contains(&time.game_speed) {
                return Err(Error::Recording("a frame's time scale is out of range"));
            }
            Ok(RecordedFrame { time, sets: words.list(|words| words.set(version))? })
        })?;
        if words.0.is_empty() { Ok(Self { frames }) } else { Err(Error::Recording("there are bytes after its end")) }
    }
}

struct Words<'a>(&'a [u8]);

impl Words<'_> {
    fn next(&mut self) -> Result<u32, Error> {
        let (word, rest) = self.0.split_first_chunk().ok_or(Error::Recording("it is cut short"))?;
        self.0 = rest;
        Ok(u32::from_le_bytes(*word))
    }

    fn wide(&mut self) -> Result<u64, Error> {
        Ok(u64::from(self.next()?) | u64::from(self.next()?) << 32)
    }

    fn optional(&mut self) -> Result<Option<u32>, Error> {
        Ok(Some(self.next()?).filter(|&word| word != NONE))
    }

    fn list<T>(&mut self, item: impl Fn(&mut Self) -> Result<T, Error>) -> Result<Vec<T>, Error> {
        (0..self.next()?).map(|_| item(self)).collect()
    }

    fn set(&mut self, version: u32) -> Result<SetRecord, Error> {
        let chores = if version > 1 { [self.optional()?, self.optional()?] } else { [None; 2] };
        let check = if version > 2 { self.optional()? } else { None };
        let Some(awake) = self.optional()? else { return Ok(SetRecord { chores, check, turn: None }) };
        let pressure = if version > 2 { self.optional()?.map(f32::from_bits) } else { None };
        if pressure.is_some_and(|pressure| !(0.0..=1.0).contains(&pressure)) {
            return Err(Error::Recording("a turn's pressure is out of range"));
        }
        let runs = self.list(|words| Ok(words.next()?..words.next()?))?;
        let mut turn = TurnRecord { awake, runs, pressure, ..TurnRecord::default() };
        if version > 1 {
            turn.readings = self.list(Self::wide)?;
            turn.level_changes = self.list(|words| {
                let (slot, [low, high, from, to]) = (words.next()?, words.next()?.to_le_bytes());
                Ok(LevelChange { key: Key { slot, generation: u16::from_le_bytes([low, high]) }, from, to })
            })?;
        }
        Ok(SetRecord { chores, check, turn: Some(turn) })
    }
}
