//! What a tick is told, and what it can ask of its schedule.

use std::any::Any;
use std::fmt;
use std::time::Duration;

use hemiola_trace::Label;

use super::Schedule;
use super::clock::EPOCH;
use super::roster::Row;
use super::tape::Playback;
use crate::budget::Common;
use crate::handle::Key;
use crate::panic::FirstPanic;
use crate::stopwatch::nanos;
use crate::tier::tier_of;

/// A recorded answer of [`Step::time_left`] that was `None`.
const NO_DEADLINE: u64 = u64::MAX;

/// What ticks ask of their schedule.
#[derive(Default)]
pub(crate) struct Requests {
    /// What ticks have added to their cost, and whether any has said.
    pub charge: u64,
    pub charges: bool,
    /// Set when an object removes itself, goes to sleep or panics, so that its remaining steps are not taken.
    pub stopped: bool,
    pub panic: FirstPanic,
    /// The rows that want another slice.
    pub again: Vec<u32>,
    pub sleeps: Vec<(Key, Duration)>,
    /// The answers of [`Step::time_left`]: those given so far, or in a replay those to give, last first.
    pub readings: Vec<u64>,
}

impl Requests {
    /// Moves all of `later` behind these.
    pub fn append(&mut self, later: &mut Self) {
        self.again.append(&mut later.again);
        self.sleeps.append(&mut later.sleeps);
        self.readings.append(&mut later.readings);
        self.charge += std::mem::take(&mut later.charge);
        self.charges |= std::mem::take(&mut later.charges);
        self.panic.take_from(&mut later.panic);
    }
}

/// What all of a set's ticks may look at.
#[derive(Clone, Copy)]
pub(crate) struct Surroundings<'a> {
    pub common: &'a Common,
    pub name: Label,
    /// A reading of the stopwatch.
    pub deadline: Option<u64>,
    pub playback: Playback,
    pub pressure: f32,
    pub tiers: usize,
}

impl Schedule {
    /// Those of a call outside any turn.
    #[inline]
    pub(crate) fn surroundings(&self) -> Surroundings<'_> {
        let (name, pressure, tiers) = (self.telemetry.name, self.state.pressure, self.settings.tiers.len());
        Surroundings { common: &self.common, name, deadline: None, playback: Playback::Live, pressure, tiers }
    }
}

/// One object's tick in a [`Table`](crate::Table): its time, its level of detail, and its way to ask for more. Where
/// [`Context`](crate::Context) has a method of the same name, it has the details.
pub struct Step<'a> {
    dt: f32,
    /// The length of this step, and the set's time at its end, in nanoseconds.
    length: u64,
    time: u64,
    /// The ticking objects, as a range of `rows`.
    pub(crate) index: usize,
    pub(crate) len: usize,
    /// Some of the set's rows, and where they begin.
    rows: &'a [Row],
    first_row: usize,
    around: &'a Surroundings<'a>,
    pub(crate) requests: &'a mut Requests,
}

impl<'a> Step<'a> {
    /// For steps that end at the set's `time`.
    #[inline]
    pub(crate) fn new(
        around: &'a Surroundings<'a>,
        rows: (&'a [Row], usize),
        requests: &'a mut Requests,
        time: u64,
    ) -> Self {
        Self { dt: 0.0, length: 0, time, index: 0, len: 1, rows: rows.0, first_row: rows.1, around, requests }
    }

    #[inline]
    pub(crate) fn move_to(&mut self, index: usize, len: usize, length: u64) {
        (self.index, self.len, self.length, self.dt) = (index, len, length, (length as i64 as f64 * 1e-9) as f32);
    }

    /// Notes a panic, and returns the index after its culprits.
    #[cold]
    pub(crate) fn recover(&mut self, payload: Box<dyn Any + Send>) -> usize {
        self.requests.panic.keep(payload);
        self.requests.stopped = true;
        self.index + self.len
    }

    /// Seconds to simulate: all the time since this object last ticked, unless the set's [`Steps`](crate::Steps) cap or
    /// split it.
    #[inline]
    pub fn dt(&self) -> f32 {
        self.dt
    }

    /// [`dt`](Self::dt), exactly.
    #[inline]
    pub fn elapsed(&self) -> Duration {
        Duration::from_nanos(self.length)
    }

    /// The set's time that this tick brings the object up to.
    #[inline]
    pub fn time(&self) -> Duration {
        Duration::from_nanos(self.time.saturating_sub(EPOCH))
    }

    /// The part of [`dt`](Self::dt) that lies after `time`.
    #[inline]
    pub fn dt_since(&self, time: Duration) -> f32 {
        (self.time.saturating_sub(EPOCH + nanos(time)).min(self.length) as f64 * 1e-9) as f32
    }

    /// The ticking object.
    #[inline]
    pub fn key(&self) -> Key {
        self.rows[self.index].key()
    }

    /// Its place in [`Settings::tiers`](crate::Settings::tiers), or their number if it is in none.
    #[inline]
    pub fn tier(&self) -> usize {
        tier_of(self.rows[self.index].level(), self.around.tiers)
    }

    /// The part of the due objects that the set's last turn had to leave out.
    #[inline]
    pub fn pressure(&self) -> f32 {
        self.around.pressure
    }

    /// What is left of the turn's time; `None` without a budget of time.
    pub fn time_left(&mut self) -> Option<Duration> {
        let Surroundings { common, deadline, playback, .. } = self.around;
        let live = || deadline.map_or(NO_DEADLINE, |deadline| deadline.saturating_sub(common.stopwatch.now()));
        let readings = &mut self.requests.readings;
        let left = match playback {
            Playback::Live => live(),
            Playback::Recording => *readings.push_mut(live()),
            Playback::Replaying => readings.pop().unwrap_or(NO_DEADLINE),
        };
        (left != NO_DEADLINE).then(|| Duration::from_nanos(left))
    }

    /// Asks for another tick as soon as the budget has room.
    pub fn tick_again(&mut self) {
        self.requests.again.push((self.first_row + self.index) as u32);
    }

    /// Counts this tick as `ticks` more against a [`Budget::Count`](crate::Budget::Count).
    #[inline]
    pub fn charge(&mut self, ticks: usize) {
        self.requests.charge += (ticks as u64).min(u32::MAX.into());
        self.requests.charges = true;
    }

    /// Puts this object to [sleep](crate::Table::sleep_for) when the turn ends. It takes no further steps.
    pub fn sleep_for(&mut self, time: Duration) {
        self.requests.sleeps.push((self.key(), time));
        self.requests.stopped = true;
    }
}

/// What a tick is given: a [`Step`], or something around one.
pub(crate) trait HasStep<'a> {
    fn step(&mut self) -> &mut Step<'a>;
}

impl<'a> HasStep<'a> for Step<'a> {
    #[inline(always)]
    fn step(&mut self) -> &mut Self {
        self
    }
}

/// Calls `tick` for each object of a slice, with a context that is that object's.
#[inline(always)]
pub(crate) fn each<'a, T, C: HasStep<'a>>(cx: &mut C, objects: &mut [T], mut tick: impl FnMut(&mut T, &mut C)) {
    let first = cx.step().index;
    cx.step().len = 1;
    for (offset, object) in objects.iter_mut().enumerate() {
        cx.step().index = first + offset;
        tick(object, cx);
    }
    let step = cx.step();
    (step.index, step.len) = (first, objects.len());
}

impl fmt::Debug for Step<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Step").field("key", &self.key()).field("elapsed", &self.elapsed()).finish_non_exhaustive()
    }
}
