//! The frame's budgets: dividing them, and ranking those who draw on them.

mod allowance;
pub(crate) mod ledger;
pub(crate) mod purse;
mod rate;
mod user;

use std::fmt;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, Weak};
use std::time::Duration;

pub use allowance::Allowance;
use hemiola_jobs::Jobs;
use hemiola_trace::Stat;
use purse::Purse;
use rate::{RateControl, Readings};
use user::Account;
pub use user::BudgetUser;

use crate::error::Error;
use crate::priority::{Viewer, shift};
use crate::schedule::Schedule;
use crate::settings::Unit;
use crate::stopwatch::{Stopwatch, nanos};

/// An overrun by this part of the whole budget gets a message in Tracy and in trace files.
pub(crate) const NOTABLE: f64 = 0.2;

/// The time that sets with a [`Budget::Share`](crate::Budget::Share), and each [`BudgetUser`], divide. What one does not
/// need goes to the others.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum FrameBudget {
    /// This much a frame.
    Time(Duration),
    /// Whatever holds this many frames a second: nine tenths of a frame, less your other work, and at least a twentieth.
    /// The default is 60.
    Rate(f32),
}

/// What one set or [`BudgetUser`] drew from the frame budget in the latest frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct BudgetUse {
    /// The set's or the user's name.
    pub name: &'static str,
    /// What it was allowed. What it left was lent on, so the grants can add up to more than the budget.
    pub granted: Duration,
    /// What it took.
    pub spent: Duration,
}

/// What a [`Budgets`] shares with its schedules and users. The atomics publish no other data, so `Relaxed` is enough.
pub(crate) struct Common {
    pub jobs: Jobs,
    pub stopwatch: Arc<Stopwatch>,
    /// The frame budget's.
    pub purse: Arc<Purse>,
    /// Its ledger's `fits`, for those who do not hold the lock.
    pub fits: AtomicBool,
    pub frame: AtomicU64,
    /// This frame's nanoseconds under sets' own budgets of time, and under the frame budget.
    pub spent: [AtomicU64; 2],
    viewers: RwLock<Vec<Viewer>>,
}

impl Common {
    pub fn viewers(&self) -> RwLockReadGuard<'_, Vec<Viewer>> {
        self.viewers.read().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The scheduler without the [manager](crate::Ticks): it divides each frame among [`Table`](crate::Table)s and
/// [`BudgetUser`]s, and ranks the tables' objects together. Use it to bring budgets to an engine that has its own objects,
/// messages and order of systems.
///
/// ```
/// # use {hemiola_tick::*, std::time::Duration};
/// let mut budgets = Budgets::new(Jobs::new(1));
/// budgets.set_frame_budget(FrameBudget::Time(Duration::from_millis(2)))?;
/// let mut wolves = Table::new("wolves", Settings::budgeted(), &budgets)?;
/// let mut hunger = vec![0.0; 1000];
/// for id in 0..hunger.len() {
///     wolves.insert(id, Some(PriorityInput::at([id as f32, 0.0, 0.0])));
/// }
///
/// budgets.set_viewers(&[Viewer::at([0.0; 3])]);
/// budgets.begin_frame();
/// wolves.advance(Duration::from_millis(16));
/// budgets.rank([wolves.schedule_mut()]); // a worker starts ranking
/// // ... your other work ...
/// wolves.turn(|id, step| hunger[*id] += step.dt());
/// budgets.end_frame();
/// assert!(wolves.stats().ticked > 0);
/// # Ok::<(), Error>(())
/// ```
pub struct Budgets {
    pub(crate) common: Arc<Common>,
    setting: FrameBudget,
    rate: RateControl,
    readings: Readings,
    /// Whether this frame has been divided.
    ranked: bool,
    users: Vec<Weak<Account>>,
    /// This frame's budget, if anybody draws on it; and that with the sets' own budgets of time.
    total: Option<u64>,
    all_budgets: Option<u64>,
    /// Made with the first budget of time.
    plots: Option<[Stat; 2]>,
}

impl Budgets {
    /// Budgets that rank on these workers, and are measured with the system's clock.
    pub fn new(jobs: Jobs) -> Self {
        Self::with(jobs, Stopwatch::system())
    }

    /// Budgets that are measured with your clock, which may start anywhere: for tests, or another timer.
    pub fn with_stopwatch(jobs: Jobs, now: impl Fn() -> Duration + Send + Sync + 'static) -> Self {
        Self::with(jobs, Stopwatch::injected(now))
    }

    fn with(jobs: Jobs, stopwatch: Arc<Stopwatch>) -> Self {
        let (purse, fits, frame, spent, viewers) = Default::default();
        let (rate, readings, users, total, all_budgets, plots) = Default::default();
        let common = Arc::new(Common { jobs, stopwatch, purse, fits, frame, spent, viewers });
        Self {
            common,
            setting: FrameBudget::Rate(60.0),
            rate,
            readings,
            ranked: false,
            users,
            total,
            all_budgets,
            plots,
        }
    }

    /// Sets the time that sets with a [`Budget::Share`](crate::Budget::Share), and each [`BudgetUser`], divide.
    pub fn set_frame_budget(&mut self, budget: FrameBudget) -> Result<(), Error> {
        if matches!(budget, FrameBudget::Rate(rate) if !(rate >= 1.0 && rate.is_finite())) {
            return Err(Error::FrameRate);
        }
        self.setting = budget;
        Ok(())
    }

    /// The time that there was to divide in the latest frame.
    pub fn frame_budget(&self) -> Duration {
        Duration::from_nanos(self.total.unwrap_or(0))
    }

    /// What was spent of that.
    pub fn spent(&self) -> Duration {
        Duration::from_nanos(self.common.spent[1].load(Relaxed))
    }

    /// Lets a system of your own draw on the frame budget from the next frame on, with a weight like that of a
    /// [`Budget::Share`](crate::Budget::Share). [`BudgetUser`] has an example.
    pub fn add_user(&mut self, name: &str, weight: f32) -> Result<BudgetUser, Error> {
        if !(weight > 0.0 && weight.is_finite()) {
            return Err(Error::BudgetWeight(name.to_owned()));
        }
        let account = Arc::new(Account::new(name, weight, Arc::clone(&self.common)));
        self.users.push(Arc::downgrade(&account));
        Ok(BudgetUser(account))
    }

    /// What each [`BudgetUser`] drew in the latest frame.
    pub fn uses(&self) -> impl Iterator<Item = BudgetUse> {
        self.users.iter().filter_map(Weak::upgrade).map(|account| account.latest_use())
    }

    /// Sets where the players and cameras are. Call it before [`rank`](Self::rank).
    pub fn set_viewers(&mut self, viewers: &[Viewer]) {
        viewers.clone_into(&mut self.common.viewers.write().unwrap_or_else(PoisonError::into_inner));
    }

    /// Adds `offset` to the viewers' positions. Call [`Schedule::shift_origin`] for each schedule too.
    pub fn shift_origin(&mut self, offset: [f32; 3]) {
        for viewer in self.common.viewers.write().unwrap_or_else(PoisonError::into_inner).iter_mut() {
            viewer.position = shift(viewer.position, offset);
        }
        self.common.purse.lock().shift_origin(offset);
    }

    /// The clock that budgets are measured with, to time what you [`charge`](Schedule::charge).
    pub fn now(&self) -> Duration {
        Duration::from_nanos(self.common.stopwatch.now())
    }

    /// Starts a frame. Joins, positions and [`advance`](crate::Table::advance) come next, and then [`rank`](Self::rank).
    pub fn begin_frame(&mut self) {
        let now = self.common.stopwatch.now();
        self.plot();
        let [_, spent] = self.common.spent.each_ref().map(|spent| spent.swap(0, Relaxed));
        if let (FrameBudget::Rate(rate), Some(_)) = (self.setting, self.total) {
            self.readings.ticked = self.common.purse.lock().ticked;
            self.rate.learn(1e9 / f64::from(rate), self.readings, now, spent);
        }
        (self.readings, self.ranked) = (Readings { began: now, ..Readings::default() }, false);
        self.common.frame.fetch_add(1, Relaxed);
    }

    /// Divides the frame's budgets among these schedules and the users, and sets workers ranking. Call it as early as you can; a
    /// second call in a frame does nothing. A schedule that has yet to advance is ranked as if it would advance as far as last time.
    ///
    /// # Panics
    /// If a schedule belongs to other `Budgets`.
    pub fn rank<'a>(&mut self, schedules: impl IntoIterator<Item = &'a mut Schedule>) {
        self.rank_since(None, schedules);
    }

    /// Also charges the time since this reading, less what the schedules have been charged for it.
    pub(crate) fn rank_since<'a>(&mut self, since: Option<u64>, schedules: impl IntoIterator<Item = &'a mut Schedule>) {
        if std::mem::replace(&mut self.ranked, true) {
            return;
        }
        let common = &*self.common;
        let (viewers, mut books, mut mark) =
            (common.viewers(), common.purse.lock(), since.unwrap_or_else(|| common.stopwatch.now()));
        let (mut own_budgets, mut elsewhere) = (None, 0);
        books.open();
        for schedule in schedules {
            elsewhere += since.map_or(0, |_| schedule.tally().all_overhead);
            if let Some((budget, time)) = schedule.claim(common, &mut books, &viewers) {
                own_budgets =
                    budget.map_or(own_budgets, |budget| Some(budget.saturating_add(own_budgets.unwrap_or(0))));
                elsewhere += time;
            }
        }
        self.users.retain(|user| user.upgrade().map(|account| account.claim(&mut books.ledger)).is_some());
        let total = match self.setting {
            FrameBudget::Time(time) => nanos(time),
            FrameBudget::Rate(rate) => self.rate.budget(1e9 / f64::from(rate)) as u64,
        };
        self.total = (!books.ledger.is_empty()).then_some(total);
        self.all_budgets = self.total.into_iter().chain(own_budgets).reduce(u64::saturating_add);
        books.close(Unit::Nanoseconds, total, &viewers, common);
        books.starting_time = common.stopwatch.lap(&mut mark).saturating_sub(elsewhere);
        common.fits.store(books.ledger.fits, Relaxed);
    }

    /// Says that the frame's work is done and only pacing remains. [`FrameBudget::Rate`] holds without it, but then has
    /// to find out from late frames how long the work after the ticks takes.
    pub fn end_frame(&mut self) {
        if self.total.is_some() {
            self.readings.ended = self.common.stopwatch.now();
        }
        self.plot();
    }

    pub(crate) fn plot(&mut self) {
        if let Some(budgets) = self.all_budgets {
            let [total, spent] = self.plots.get_or_insert_with(|| ["budget/total", "budget/spent"].map(Stat::timer));
            total.set(budgets as f64 * 1e-6);
            spent.set(self.common.spent.iter().map(|spent| spent.load(Relaxed)).sum::<u64>() as f64 * 1e-6);
        }
    }
}

impl fmt::Debug for Budgets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Budgets").field("frame_budget", &self.setting).finish_non_exhaustive()
    }
}
