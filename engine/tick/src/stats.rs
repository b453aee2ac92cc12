//! What a set did in a frame.

use std::time::Duration;

use crate::handle::Key;
use crate::trouble::Troubles;

/// What one set did in the latest frame.
///
/// `spent` is the sum of `tick_time`, `ranking_time`, `mail_time`, `publish_time`, `refresh_time` and
/// `membership_time`, so an overshoot always has a name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// The set's name.
    pub name: &'static str,
    /// Its objects, asleep or awake.
    pub objects: usize,
    /// Those of them that are asleep.
    pub asleep: usize,
    /// Objects that ticked.
    pub ticked: usize,
    /// Those of them that ticked whatever the budget: marked, near a viewer, overdue, or the one that a spent budget
    /// still allows.
    pub forced: usize,
    /// Further slices that long tasks [asked for](crate::Context::tick_again) and got.
    pub extra_slices: usize,
    /// Awake objects that the budget or the interval left for a later frame.
    pub deferred: usize,
    /// Ticks that came later than [`Settings::max_wait`](crate::Settings::max_wait), for want of budget.
    pub overdue: usize,
    /// The longest that an awake object had waited when the turn began. With a late list it is an upper bound. In a
    /// ranked set of 512 or more it covers the objects that ticked or were ranked in this frame.
    pub oldest_wait: Duration,
    /// The time budget, or the share granted.
    pub budget: Option<Duration>,
    /// All the time that counts against the budget.
    pub spent: Duration,
    /// How far `spent` passed `budget`.
    pub overshoot: Duration,
    /// The part of `spent` that went on ticks.
    pub tick_time: Duration,
    /// The part of `tick_time` that went on the `forced` ones.
    pub forced_time: Duration,
    /// The part of `spent` that went on starting the ranking, doing it, or waiting for it.
    pub ranking_time: Duration,
    /// The part of `spent` that went on the messages and other requests that the set's objects sent.
    pub mail_time: Duration,
    /// The part of `spent` that went on publishing the objects that ticked.
    pub publish_time: Duration,
    /// The part of `spent` that went on reading the views and priority inputs of objects changed outside their ticks.
    pub refresh_time: Duration,
    /// The part of `spent` that went on joins and removals through a [`Remote`](crate::Remote), and on waking timed
    /// sleepers.
    pub membership_time: Duration,
    /// The time of [`update_all`](crate::Ticks::update_all), which is not charged to the budget.
    pub update_time: Duration,
    /// How long the ranked list in use took to make, on whichever thread.
    pub scoring_time: Duration,
    /// How many objects were weighed to make it.
    pub scored: usize,
    /// The most time that one object lost to [`Settings::max_frame`](crate::Settings::max_frame) and
    /// [`Steps`](crate::Steps).
    pub dropped: Duration,
    /// All the time that those limits have cut off so far, summed over the objects.
    pub lost_time: Duration,
    /// The frames so far in which the ranked list had not arrived when it was needed.
    pub late_lists: u64,
    /// The replies so far that were dropped for [`Settings::max_replies`](crate::Settings::max_replies).
    pub lost_messages: u64,
    /// The slowest ticks of 50 µs or more.
    pub slowest: Slowest,
    /// The settings that cannot do what they seem to ask for.
    pub troubles: Troubles,
}

/// A tick that took long.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SlowTick {
    /// The object. [`SetId::handle`](crate::SetId::handle) makes a handle of it.
    pub key: Key,
    /// How long it took.
    pub time: Duration,
    /// Usually 1. Tiny ticks are timed together, and then it was this object or one of those that ticked next.
    pub among: usize,
}

/// Up to three [`SlowTick`]s, the slowest first. It is a slice of them.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Slowest {
    ticks: [SlowTick; 3],
    len: usize,
}

impl Slowest {
    pub(crate) fn add(&mut self, tick: SlowTick) {
        let place = self.partition_point(|other| other.time >= tick.time);
        if place < self.ticks.len() {
            self.ticks[place..].rotate_right(1);
            (self.ticks[place], self.len) = (tick, self.ticks.len().min(self.len + 1));
        }
    }

    #[inline]
    pub(crate) fn clear(&mut self) {
        if self.len > 0 {
            *self = Self::default();
        }
    }
}

impl std::ops::Deref for Slowest {
    type Target = [SlowTick];

    fn deref(&self) -> &[SlowTick] {
        &self.ticks[..self.len]
    }
}

impl std::fmt::Debug for Slowest {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        (**self).fmt(f)
    }
}

/// What a budget pays for beside ticks. Each has its time in [`Stats`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Overhead {
    /// Starting the ranking, doing it, or waiting for it.
    Ranking,
    /// Delivering messages.
    Mail,
    /// Publishing views.
    Publish,
    /// Reading positions.
    Refresh,
    /// Joining, leaving and waking.
    Membership,
}

/// This frame's figures as they are gathered. Times are nanoseconds.
#[derive(Default)]
pub(crate) struct Tally {
    pub turns: u32,
    pub late: bool,
    /// Whether the overrun has had its message.
    pub reported: bool,
    /// Awake objects at each turn, added up.
    pub awake: usize,
    pub ticked: usize,
    pub forced: usize,
    pub extra_slices: usize,
    /// What the turns have taken of the set's budget, in its unit.
    pub drawn: u64,
    pub slices_asked: usize,
    /// The elapsed times of the ticks that were logged, added up with wrapping.
    pub given: u64,
    pub overdue: usize,
    pub oldest_wait: u64,
    pub dropped: u64,
    pub budget: Option<u64>,
    pub ticking: u64,
    /// The time for ticks on all threads together.
    pub work: u64,
    pub forced_time: u64,
    pub updating: u64,
    /// The part of the overhead that came after the turn.
    pub settling: u64,
    pub overhead: [u64; 5],
    pub all_overhead: u64,
}

impl Tally {
    #[inline]
    pub fn charge(&mut self, kind: Overhead, time: u64) {
        self.overhead[kind as usize] += time;
        self.all_overhead += time;
    }

    #[inline]
    pub fn spent(&self) -> u64 {
        self.ticking + self.all_overhead
    }

    #[inline]
    pub fn overshoot(&self) -> u64 {
        self.budget.map_or(0, |budget| self.spent().saturating_sub(budget))
    }

    /// The figures that the tally alone knows.
    pub fn stats(&self) -> Stats {
        let time = Duration::from_nanos;
        let [ranking_time, mail_time, publish_time, refresh_time, membership_time] = self.overhead.map(time);
        Stats {
            ticked: self.ticked,
            forced: self.forced,
            extra_slices: self.extra_slices,
            overdue: self.overdue,
            oldest_wait: time(self.oldest_wait),
            budget: self.budget.map(time),
            spent: time(self.spent()),
            overshoot: time(self.overshoot()),
            tick_time: time(self.ticking),
            forced_time: time(self.forced_time),
            ranking_time,
            mail_time,
            publish_time,
            refresh_time,
            membership_time,
            update_time: time(self.updating),
            ..Stats::default()
        }
    }
}
