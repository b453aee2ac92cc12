//! Noting what timing decided in a set's frame, and having it decided in the same way again.

use std::ops::Range;
use std::sync::Arc;

use super::Schedule;
use crate::stopwatch::Stopwatch;
use crate::tier::LevelChange;

/// What a set with a share of the frame budget counts on at least, in nanoseconds.
const LEAST_SHARE: u64 = 400_000;

/// Whether the frame is an ordinary one, is being recorded, or is being replayed.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Playback {
    #[default]
    Live,
    Recording,
    Replaying,
}

/// One set's turn in one frame.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct TurnRecord {
    pub awake: u32,
    /// The rows that ticked, in order.
    pub runs: Vec<Range<u32>>,
    /// The answers of `Context::time_left`, in order.
    pub readings: Vec<u64>,
    /// The pressure that it left. Recordings before version 3 have none.
    pub pressure: Option<f32>,
    pub level_changes: Vec<LevelChange>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct SetRecord {
    /// By [`Chore`]: how many objects were dealt with when the frame began, if there was a limit.
    pub chores: [Option<u32>; 2],
    /// `None` if the frame never reached the set.
    pub turn: Option<TurnRecord>,
    /// A hash of what came of the frame. Recordings before version 3 have none.
    pub check: Option<u32>,
}

/// Work that a budget of time spreads over frames.
#[derive(Clone, Copy)]
pub(crate) enum Chore {
    Dropping,
    Waking,
}

/// How much of a chore a frame has room for.
pub(crate) enum Ration {
    Count(usize),
    /// With the objects between two looks at the clock.
    Until(Arc<Stopwatch>, u64, usize),
}

impl Ration {
    #[inline]
    pub fn allows(&self, done: usize) -> bool {
        match self {
            Self::Count(most) => done < *most,
            Self::Until(stopwatch, deadline, stride) => done % stride != stride - 1 || stopwatch.now() < *deadline,
        }
    }
}

#[derive(Default)]
pub(super) struct Tape {
    pub playback: Playback,
    /// In a replay, what the set has yet to do in this frame. In a recording, what it has done.
    record: SetRecord,
}

impl Tape {
    #[inline]
    pub fn is_replaying(&self) -> bool {
        self.playback == Playback::Replaying
    }

    /// Whether this is a replay of a recording before version 3. When those were made, asking a sleeper to tick did not
    /// wake it, every sleep counted from the set's time, and steps that were not taken were lost.
    #[inline]
    pub fn has_old_rules(&self) -> bool {
        self.is_replaying() && self.record.check.is_none()
    }

    /// The recorded turn, if it is one that a set with so many awake rows could have had.
    #[inline]
    pub fn take_turn(&mut self, awake: usize, ticks: bool) -> Option<TurnRecord> {
        let fits =
            |turn: &TurnRecord| turn.awake as usize == awake && turn.runs.iter().all(|run| run.end <= turn.awake);
        self.record.turn.take_if(|turn| fits(turn) && (ticks || turn.runs.is_empty()))
    }
}

impl Schedule {
    pub(crate) fn playback(&self) -> Playback {
        self.tape.playback
    }

    /// Records the frame that is about to begin, or replays it.
    pub(crate) fn begin_tape(&mut self, replay: Option<SetRecord>) {
        let playback = if replay.is_some() { Playback::Replaying } else { Playback::Recording };
        self.tape = Tape { playback, record: replay.unwrap_or_default() };
    }

    /// Returns what the set did in a recorded frame. `sent` is how many messages its objects sent.
    pub(crate) fn end_recording(&mut self, sent: u64) -> SetRecord {
        let turn = (self.tally.turns > 0).then(|| TurnRecord {
            awake: self.tally.awake as u32,
            runs: self.out.log.iter().map(|run| run.start..run.start + run.len).collect(),
            readings: std::mem::take(&mut self.out.requests.readings),
            pressure: Some(self.state.pressure),
            level_changes: self.level_changes.clone(),
        });
        self.tape.playback = Playback::Live;
        SetRecord { turn, check: Some(self.check(sent)), ..self.tape.record }
    }

    /// Returns whether a replayed frame came out as it was recorded. Until the next frame begins, the set keeps its rules.
    pub(crate) fn replay_matches(&self, sent: u64) -> bool {
        self.tape.record.turn.is_none() && self.tape.record.check.is_none_or(|check| check == self.check(sent))
    }

    #[inline]
    pub(crate) fn end_tape(&mut self) {
        if self.tape.playback != Playback::Live {
            self.tape = Tape::default();
        }
    }

    fn check(&self, sent: u64) -> u32 {
        let counts = [self.tally.ticked, self.tally.extra_slices, self.tally.slices_asked, self.len(), self.awake()];
        let words = counts.map(|count| count as u64).into_iter().chain([self.tally.given, sent]);
        (words.fold(0, |hash: u64, word| (hash.rotate_left(23) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15)) >> 33)
            as u32
    }

    /// `None` if all of the chore is to be done at once.
    pub(crate) fn ration(&self, chore: Chore) -> Option<Ration> {
        if self.tape.is_replaying() {
            return self.tape.record.chores[chore as usize].map(|count| Ration::Count(count as usize));
        }
        let (part, stride) = [(4, 4), (8, 64)][chore as usize];
        let budget = self.settings.budget.amount().unwrap_or(self.last_budget.max(LEAST_SHARE));
        let stopwatch = &self.common.stopwatch;
        self.settings.is_timed().then(|| Ration::Until(Arc::clone(stopwatch), stopwatch.now() + budget / part, stride))
    }

    pub(crate) fn record_chore(&mut self, chore: Chore, done: Option<usize>) {
        if self.tape.playback == Playback::Recording {
            self.tape.record.chores[chore as usize] = done.map(|done| done as u32);
        }
    }
}
