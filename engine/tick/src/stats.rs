//! What a set did in a frame.

use std::time::Duration;

use hemiola_trace::Stat;

use crate::settings::Settings;
use crate::tier::MAX_TIERS;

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
    /// Those of them that ticked whatever the budget: marked, near a viewer, overdue, or the minimum past the deadline.
    pub forced: usize,
    /// Further slices that long tasks [asked for](crate::Context::tick_again) and got.
    pub extra_slices: usize,
    /// Awake objects that the budget or the interval left for a later frame.
    pub deferred: usize,
    /// Ticks that came later than [`Settings::max_wait`](crate::Settings::max_wait), for want of budget.
    pub overdue: usize,
    /// The longest that an awake object had waited when the turn began. With a late list it is an upper bound. In a
    /// ranked set of 4,096 or more it covers the objects that ticked or were ranked in this frame.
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
    /// The frames so far in which the ranked list had not arrived when it was needed.
    pub late_lists: u64,
    /// The replies so far that were dropped for [`Settings::max_replies`](crate::Settings::max_replies).
    pub lost_messages: u64,
}

/// What a budget pays for beside ticks.
#[derive(Clone, Copy)]
pub(crate) enum Overhead {
    Ranking,
    Mail,
    Publish,
    Refresh,
    Membership,
}

/// This frame's figures as they are gathered. Times are nanoseconds.
#[derive(Default)]
pub(crate) struct Tally {
    pub had_turn: bool,
    pub late: bool,
    /// Awake objects at the turn.
    pub awake: usize,
    pub ticked: usize,
    pub forced: usize,
    pub extra_slices: usize,
    pub overdue: usize,
    pub oldest_wait: u64,
    pub dropped: u64,
    pub budget: Option<u64>,
    /// What the set's weight alone would have given it of the frame budget.
    pub fair_share: u64,
    pub ticking: u64,
    /// The time for ticks on all threads together.
    pub work: u64,
    pub forced_time: u64,
    pub updating: u64,
    /// The part of the overhead that came after the turn.
    pub settling: u64,
    overhead: [u64; 5],
    all_overhead: u64,
}

impl Tally {
    pub fn charge(&mut self, kind: Overhead, time: u64) {
        self.overhead[kind as usize] += time;
        self.all_overhead += time;
    }

    #[inline]
    pub fn spent(&self) -> u64 {
        self.ticking + self.all_overhead
    }

    fn overshoot(&self) -> u64 {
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

/// A set's entries in the stats registry, which Tracy plots.
pub(crate) struct Plots {
    spent: Stat,
    ticked: Stat,
    budget_use: Stat,
    oldest_wait: Stat,
    /// The overshoot, the forced ticks, and each [`Overhead`]: only once the set has had a budget of time.
    breakdown: Option<Box<[Stat; 7]>>,
    tiers: Vec<Stat>,
}

impl Plots {
    pub fn new(set: &str) -> Self {
        Self {
            spent: Stat::timer(&format!("ticks/{set}/spent")),
            ticked: Stat::counter(&format!("ticks/{set}/ticked")),
            budget_use: Stat::counter(&format!("ticks/{set}/budget use %")),
            oldest_wait: Stat::timer(&format!("ticks/{set}/oldest wait")),
            breakdown: None,
            tiers: Vec::new(),
        }
    }

    /// Adds the plots that these settings call for.
    pub fn follow(&mut self, set: &str, settings: &Settings) {
        if settings.is_timed() && self.breakdown.is_none() {
            let names = ["overshoot", "forced", "ranking", "mail", "publish", "refresh", "membership"];
            self.breakdown = Some(Box::new(names.map(|name| Stat::timer(&format!("ticks/{set}/{name}")))));
        }
        let new_tiers = self.tiers.len()..settings.tiers.len();
        self.tiers.extend(new_tiers.map(|tier| Stat::counter(&format!("ticks/{set}/tier {tier}"))));
    }

    #[inline]
    pub fn set(&self, tally: &Tally) {
        let spent = tally.spent() as f64;
        self.spent.set(spent * 1e-6);
        self.ticked.set(tally.ticked as f64);
        // A set that earlier ones left nothing is measured against the share that it should have had.
        self.budget_use.set(match tally.budget.map(|budget| budget.max(tally.fair_share)) {
            None => 0.0,
            Some(0) => 100.0,
            Some(budget) => 100.0 * spent / budget as f64,
        });
        self.oldest_wait.set(tally.oldest_wait as f64 * 1e-6);
        if let Some(plots) = &self.breakdown {
            let times = [tally.overshoot(), tally.forced_time].into_iter().chain(tally.overhead);
            plots.iter().zip(times).for_each(|(plot, time)| plot.set(time as f64 * 1e-6));
        }
    }

    pub fn set_tiers(&self, level_counts: &[usize; MAX_TIERS + 1], tiers: usize) {
        for (tier, plot) in self.tiers.iter().enumerate() {
            plot.set(if tier < tiers { level_counts[tiers - tier] as f64 } else { 0.0 });
        }
    }
}
