//! How one set is scheduled.

use std::time::Duration;

use crate::error::Error;
use crate::priority::Priority;
use crate::stopwatch::nanos;
use crate::tier::{MAX_TIERS, Tier};

pub(crate) const MAX_FRAME: Duration = Duration::from_secs(1);

/// When in the frame a set runs. Lower phases run first; any number will do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Phase(pub i32);

impl Phase {
    /// Before the frame's other work.
    pub const EARLY: Self = Self(-100);
    /// The default.
    pub const MAIN: Self = Self(0);
    /// After the rest: cameras, say.
    pub const LATE: Self = Self(100);
}

/// Where a set's scoring or ticking happens. With no workers, all of it happens on the game thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Place {
    /// On the calling thread.
    GameThread,
    /// In a parallel loop that the game thread takes part in. Ticks too cheap to share stay on the game thread, and
    /// the sets of a stage that have no budget of time may tick beside each other.
    Parallel,
    /// On a worker, beside the game thread. Scoring overlaps all that follows
    /// [`begin_frame`](crate::Ticks::begin_frame). Ticking overlaps the other sets of its stage, and the closure of
    /// [`run_beside`](crate::Ticks::run_beside).
    Async,
}

/// How much a set may tick in a frame.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Budget {
    /// Everything that is due.
    None,
    /// All the time that the set costs the thread that runs it: ticks, messages, publishing, joins, removals and
    /// ranking. Ticks always get at least half of it.
    Time(Duration),
    /// A number of ticks, to which ticks may [add](crate::Context::charge). The set waits for its ranked list, so runs
    /// repeat exactly on any number of workers.
    Count(usize),
    /// A share of the [`FrameBudget`](crate::FrameBudget). All ranked sets with a share are ranked together, and this
    /// number multiplies the weights of the set's objects. Together they claim the sum of their shares, beside
    /// round-robin sets and [`BudgetUser`](crate::BudgetUser)s.
    Share(f32),
}

/// What a budget is measured in.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Unit {
    #[default]
    Unlimited,
    Nanoseconds,
    /// With what they charge.
    Ticks,
}

impl Budget {
    #[inline]
    pub(crate) fn unit(self) -> Unit {
        match self {
            Self::None => Unit::Unlimited,
            Self::Time(_) | Self::Share(_) => Unit::Nanoseconds,
            Self::Count(_) => Unit::Ticks,
        }
    }

    /// The size of a budget that is nobody else's, in its [`unit`](Self::unit).
    #[inline]
    pub(crate) fn amount(self) -> Option<u64> {
        match self {
            Self::Time(time) => Some(nanos(time)),
            Self::Count(count) => Some((count as u64).min(1 << 60)),
            Self::None | Self::Share(_) => None,
        }
    }
}

impl From<Duration> for Budget {
    fn from(time: Duration) -> Self {
        Self::Time(time)
    }
}

/// How often objects are due.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Interval {
    /// The whole set runs once in this many frames.
    Frames(u32),
    /// Each object ticks about this often, and the objects are spread evenly over the frames between.
    Time(Duration),
    /// Objects tick only when they are asked to, as by [`tick_soon`](crate::TickSet::tick_soon). Unlike a sleeper's,
    /// their time adds up meanwhile.
    Never,
}

impl Interval {
    /// The least time between two regular ticks, in nanoseconds.
    pub(crate) fn spacing(self) -> u64 {
        match self {
            Self::Frames(_) => 0,
            Self::Time(time) => nanos(time),
            Self::Never => u64::MAX,
        }
    }
}

/// What gives way when the budget is too small for [`Settings::max_wait`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Overload {
    /// Overdue objects go first, but within the budget. [`Stats::overdue`](crate::Stats::overdue)
    /// counts those that came too late.
    KeepBudget,
    /// Overdue objects tick regardless. [`Stats::forced_time`](crate::Stats::forced_time) gives the cost.
    KeepMaxWait,
}

/// The time that a set lives in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Clock {
    /// Follows [`Ticks::set_paused`](crate::Ticks::set_paused) and
    /// [`Ticks::set_time_scale`](crate::Ticks::set_time_scale).
    Game,
    /// Ignores both, and [`Settings::max_frame`].
    Real,
}

/// How the time since an object's last tick is given to it. Whatever a limit cuts off is reported in
/// [`Stats::lost_time`](crate::Stats::lost_time). An object takes its steps one after another, and they count as one tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Steps {
    /// All of it, in one step.
    Whole,
    /// One step of at most this long.
    Cap(Duration),
    /// Equal steps.
    Split {
        /// The longest step.
        step: Duration,
        /// The most steps in one tick.
        most: u32,
    },
    /// Steps of one exact length. Frames within a tenth of a step of a whole number of steps get that number, so jitter
    /// causes no stutter, until the set's clock is four steps away from true time.
    Fixed {
        /// The length of every step.
        step: Duration,
        /// The most steps in one tick.
        most: u32,
    },
}

impl Steps {
    /// How many steps `elapsed` is given in, how much of it they cover, and how much is cut off. The rest stays pending.
    #[inline]
    pub(crate) fn divide(self, elapsed: u64) -> (u64, u64, u64) {
        let (count, covered) = match self {
            Self::Whole => (1, elapsed),
            // Another slice of a long task.
            _ if elapsed == 0 => (1, 0),
            Self::Cap(step) => (1, elapsed.min(nanos(step))),
            Self::Split { step, most } => {
                let count = elapsed.div_ceil(nanos(step)).min(most.into());
                (count, elapsed.min(count.saturating_mul(nanos(step))))
            }
            Self::Fixed { step, most } => {
                let count = (elapsed / nanos(step)).min(most.into());
                return (count, count * nanos(step), (elapsed / nanos(step) - count) * nanos(step));
            }
        };
        (count, covered, elapsed - covered)
    }

    /// The length and the greatest number of steps, if there can be several.
    #[inline]
    pub(crate) fn several(self) -> Option<(Duration, u32)> {
        match self {
            Self::Split { step, most } | Self::Fixed { step, most } => Some((step, most)),
            Self::Whole | Self::Cap(_) => None,
        }
    }
}

/// How a set is scheduled. Start from a named combination, and change it at any time with
/// [`Ticks::configure`](crate::Ticks::configure).
///
/// ```
/// # use {hemiola_tick::*, std::time::Duration};
/// let settings = Settings::budgeted().with(|s| {
///     s.priority = Priority::distance(50.0).always_within(10.0);
///     s.max_wait = Some(Duration::from_secs(5));
/// });
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// Default: [`Phase::MAIN`].
    pub phase: Phase,
    /// The names of sets whose ticks, messages and views this set sees in the same frame.
    pub after: Vec<String>,
    /// Where priorities are computed.
    pub scoring: Place,
    /// Where ticks run.
    pub ticking: Place,
    /// Whether neighbours in memory tick together through `tick_slice` (the default), or each through `tick`.
    pub slices: bool,
    /// Who ticks when not everyone can.
    pub priority: Priority,
    /// How much may tick.
    pub budget: Budget,
    /// Looks at the clock only about 16 times in a budget, going by the mean cost of a tick. It suits tiny ticks of equal
    /// cost, and a `tick_slice` with a costly setup. They then come in long slices; a burst of slow ones can overrun the
    /// budget many times. Default: off.
    pub long_slices: bool,
    /// Default: every frame.
    pub interval: Interval,
    /// The longest that an awake object should go without a tick. Default: none.
    pub max_wait: Option<Duration>,
    /// Default: [`Overload::KeepBudget`].
    pub overload: Overload,
    /// Default: [`Clock::Game`].
    pub clock: Clock,
    /// Stops this set's time and its ticks.
    pub paused: bool,
    /// Multiplies the clock's speed for this set.
    pub time_scale: f32,
    /// The most real time that one frame counts for on the game clock, so that a breakpoint or a suspended machine is
    /// not simulated. Default: one second.
    pub max_frame: Duration,
    /// Default: [`Steps::Whole`].
    pub steps: Steps,
    /// Levels of detail, most important first; at most seven. Objects in none of them have the number after the last.
    /// They need a priority other than round-robin. Default: none.
    pub tiers: Vec<Tier>,
    /// How often the objects that are in none of the `tiers` are due: in every frame, which is the default, once in a
    /// [`Time`](Interval::Time), or [`Never`](Interval::Never), so that they lie dormant until a viewer comes near.
    pub last_tier: Interval,
    /// An object keeps its tier as if its weight were greater by this part, or less close to a viewer. Default: 0.25.
    pub hysteresis: f32,
    /// The most objects that join through a [`Remote`](crate::Remote) in one frame. The others wait in order.
    /// Default: no limit.
    pub max_joins: usize,
    /// The most replies from this set's receivers that may be on their way at once. An avalanche that outgrows it is
    /// dropped, with an [error](crate::Ticks::take_error). The default, `None`, allows 2²² and 32 for each object in
    /// the manager.
    pub max_replies: Option<usize>,
    /// Lets a large batch of messages to this set be received on all threads. Each object still gets its own in order,
    /// and the outcome is the same on any number of workers. Default: off.
    pub parallel_delivery: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self::batched()
    }
}

impl Settings {
    /// The one to start with: [`priority_async`](Self::priority_async) with a [`Share`](Budget::Share) of 1. The set is
    /// ranked together with all others like it, under the [`FrameBudget`](crate::FrameBudget).
    pub fn budgeted() -> Self {
        Self::priority_async(Budget::Share(1.0))
    }

    /// Every object ticks every frame, on the game thread.
    pub fn batched() -> Self {
        Self {
            phase: Phase::MAIN,
            after: Vec::new(),
            scoring: Place::Async,
            ticking: Place::GameThread,
            slices: true,
            priority: Priority::round_robin(),
            budget: Budget::None,
            long_slices: false,
            interval: Interval::Frames(1),
            max_wait: None,
            overload: Overload::KeepBudget,
            clock: Clock::Game,
            paused: false,
            time_scale: 1.0,
            max_frame: MAX_FRAME,
            steps: Steps::Whole,
            tiers: Vec::new(),
            last_tier: Interval::Frames(1),
            hysteresis: 0.25,
            max_joins: usize::MAX,
            max_replies: None,
            parallel_delivery: false,
        }
    }

    /// Every object ticks every frame, in a parallel loop.
    pub fn parallel() -> Self {
        Self { ticking: Place::Parallel, ..Self::batched() }
    }

    /// Objects take turns under a budget.
    pub fn round_robin(budget: impl Into<Budget>) -> Self {
        Self { budget: budget.into(), ..Self::batched() }
    }

    /// Objects near a viewer tick most often, by [`Priority::distance`] with 20 m. A worker ranks them while the game
    /// thread does something else.
    pub fn priority_async(budget: impl Into<Budget>) -> Self {
        Self { priority: Priority::distance(20.0), ..Self::round_robin(budget) }
    }

    /// As [`priority_async`](Self::priority_async), but ranked on the game thread and charged to the budget.
    pub fn priority_inline(budget: impl Into<Budget>) -> Self {
        Self { scoring: Place::GameThread, ..Self::priority_async(budget) }
    }

    /// As [`priority_async`](Self::priority_async), but ranked in a parallel loop and charged to the budget.
    pub fn priority_parallel(budget: impl Into<Budget>) -> Self {
        Self { scoring: Place::Parallel, ..Self::priority_async(budget) }
    }

    /// As [`priority_async`](Self::priority_async), and ticked on every thread: more cores buy more ticks in the same
    /// time.
    pub fn all_cores(budget: impl Into<Budget>) -> Self {
        Self { ticking: Place::Parallel, ..Self::priority_async(budget) }
    }

    /// As [`priority_async`](Self::priority_async), and ticked on a worker too, beside the closure of
    /// [`run_beside`](crate::Ticks::run_beside) and the other sets of its stage.
    pub fn all_async(budget: impl Into<Budget>) -> Self {
        Self { ticking: Place::Async, ..Self::priority_async(budget) }
    }

    /// These settings after `change`.
    #[must_use]
    pub fn with(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    /// Whether a frame may leave some objects out.
    #[inline]
    pub(crate) fn selects(&self) -> bool {
        !matches!((self.budget, self.interval), (Budget::None, Interval::Frames(_))) || self.has_tier_rates()
    }

    /// Whether the objects are weighed.
    #[inline]
    pub(crate) fn ranks(&self) -> bool {
        (self.selects() || !self.tiers.is_empty()) && !self.priority.is_round_robin()
    }

    /// Whether a ranked list says who ticks. Otherwise a pass only finds tiers and the objects that must tick.
    #[inline]
    pub(crate) fn lists(&self) -> bool {
        !self.priority.is_round_robin()
            && !matches!(self.interval, Interval::Never)
            && (!matches!(self.budget, Budget::None) || self.has_tier_rates())
    }

    /// Whether ranking has nothing to say while everything fits.
    #[inline]
    pub(crate) fn may_rest(&self) -> bool {
        self.tiers.is_empty() && self.priority.always_within.is_none() && matches!(self.interval, Interval::Frames(_))
    }

    #[inline]
    fn has_tier_rates(&self) -> bool {
        !matches!(self.last_tier, Interval::Frames(_)) || self.tiers.iter().any(|tier| tier.interval.is_some())
    }

    /// The [`spacing`](Interval::spacing) of each level's ticks, if any has one.
    #[inline]
    pub(crate) fn spacings(&self) -> Option<[u64; MAX_TIERS + 1]> {
        if matches!(self.interval, Interval::Frames(_)) && !self.has_tier_rates() {
            return None;
        }
        let mut spacings = [self.last_tier.spacing(); MAX_TIERS + 1];
        for (spacing, tier) in spacings[1..].iter_mut().zip(self.tiers.iter().rev()) {
            *spacing = tier.interval.map_or(0, nanos);
        }
        Some(spacings.map(|spacing| spacing.max(self.interval.spacing())))
    }

    #[inline]
    pub(crate) fn is_timed(&self) -> bool {
        self.budget.unit() == Unit::Nanoseconds
    }

    /// The length of an [`Interval::Time`], in nanoseconds.
    #[inline]
    pub(crate) fn timed_interval(&self) -> Option<u64> {
        if let Interval::Time(interval) = self.interval { Some(nanos(interval)) } else { None }
    }

    /// Whether objects would be ranked in the same way under both.
    pub(crate) fn ranks_like(&self, other: &Self) -> bool {
        self.priority.is_same(&other.priority)
            && (self.interval, self.max_wait, self.overload) == (other.interval, other.max_wait, other.overload)
            && (&self.tiers, self.last_tier, self.hysteresis) == (&other.tiers, other.last_tier, other.hysteresis)
            && (self.budget.unit(), self.share()) == (other.budget.unit(), other.share())
    }

    /// The weight of a [`Budget::Share`].
    #[inline]
    pub(crate) fn share(&self) -> Option<f32> {
        if let Budget::Share(weight) = self.budget { Some(weight) } else { None }
    }

    /// Names the first thing that is wrong with these settings.
    pub(crate) fn check(&self, set: &str) -> Result<(), Error> {
        let empty_steps = match self.steps {
            Steps::Whole => false,
            Steps::Cap(step) => step.is_zero(),
            Steps::Split { step, most } | Steps::Fixed { step, most } => step.is_zero() || most == 0,
        };
        let checks = [
            (
                matches!(self.interval, Interval::Frames(0) | Interval::Time(Duration::ZERO)),
                "the interval must be above zero; to stop the set, pause it",
            ),
            (
                matches!(self.last_tier, Interval::Frames(0 | 2..) | Interval::Time(Duration::ZERO)),
                "last_tier must be Frames(1), a time above zero, or Never",
            ),
            (self.tiers.is_empty() && self.has_tier_rates(), "last_tier needs tiers; without them, use interval"),
            (
                matches!(self.budget, Budget::Share(weight) if !(weight > 0.0 && weight.is_finite())),
                "a share of the frame budget must be a finite number above zero",
            ),
            (self.max_wait == Some(Duration::ZERO), "max_wait must be above zero"),
            (
                matches!((self.interval, self.max_wait), (Interval::Time(every), Some(wait)) if wait < every),
                "max_wait is shorter than the interval",
            ),
            (!(0.0..=1e6).contains(&self.time_scale), "time_scale must be from 0 to 1,000,000"),
            (self.max_frame.is_zero(), "max_frame must be above zero"),
            (empty_steps, "the length and the number of steps must be above zero"),
            (!(0.0..=10.0).contains(&self.hysteresis), "hysteresis must be from 0 to 10"),
            (!self.tiers.is_empty() && self.priority.is_round_robin(), "tiers need a priority other than round-robin"),
            (self.max_joins == 0, "max_joins must be at least 1"),
        ];
        let first = checks.iter().find(|(wrong, _)| *wrong).map(|(_, problem)| *problem);
        let problem = first.or(self.priority.problem()).or(Tier::problem(&self.tiers));
        problem.map_or(Ok(()), |problem| Err(Error::Setting { set: set.to_owned(), problem }))
    }
}
