//! One budget for the frame, divided by weighted max-min fair sharing: each user gets the lesser of what it needs and its
//! weight's part of what the modest ones leave.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

use hemiola_trace::{Label, Stat};

use crate::stopwatch::{Stopwatch, nanos};

/// The part of a frame that a rate fills. The rest absorbs jitter.
const FILL: f64 = 0.9;
/// The part of a frame that the budget keeps when other work takes all of it.
const FLOOR: f64 = 0.05;

/// The time that sets with a [`Budget::Share`](crate::Budget::Share), and each [`BudgetUser`], divide by weight. What one
/// does not need goes to the others.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum FrameBudget {
    /// This much a frame.
    Time(Duration),
    /// Whatever holds this many frames a second: nine tenths of a frame, less the other work measured from
    /// [`begin_frame`](crate::Ticks::begin_frame) to [`end_frame`](crate::Ticks::end_frame), and at least a twentieth.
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

/// A system of your own that draws on the frame budget, from any thread. It leaves the budget when its last clone drops.
///
/// ```
/// # use hemiola_tick::*;
/// # let mut ticks: Ticks = Ticks::new(Jobs::new(0));
/// # let mut chunks_to_mesh = vec![1, 2, 3];
/// let meshing = ticks.add_budget_user("meshing", 1.0)?;
///
/// ticks.begin_frame(std::time::Duration::from_millis(16));
/// meshing.spend(|allowance| {
///     while let Some(_chunk) = chunks_to_mesh.pop() {
///         // ... mesh it ...
///         if allowance.is_spent() {
///             break;
///         }
///     }
/// });
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone)]
pub struct BudgetUser(Arc<Account>);

struct Account {
    name: Label,
    weight: f64,
    plots: [Stat; 2],
    pool: Arc<Pool>,
    stopwatch: Arc<Stopwatch>,
    usage: Mutex<Usage>,
}

#[derive(Default)]
struct Usage {
    /// This frame's, until it is granted.
    claim: Option<Claim>,
    granted: u64,
    spent: u64,
    /// What it is expected to need.
    demand: f64,
}

/// The time that a [`BudgetUser`] may take now.
pub struct Allowance<'a> {
    time: u64,
    start: u64,
    stopwatch: &'a Stopwatch,
}

impl Allowance<'_> {
    /// All of it. To put another tick manager on the same budget, give it this as its [`FrameBudget::Time`].
    pub fn time(&self) -> Duration {
        Duration::from_nanos(self.time)
    }

    /// What has yet to pass of it.
    pub fn left(&self) -> Duration {
        Duration::from_nanos((self.start + self.time).saturating_sub(self.stopwatch.now()))
    }

    /// Whether it has passed. It can be zero from the start, so do a little before you ask.
    pub fn is_spent(&self) -> bool {
        self.left().is_zero()
    }
}

impl BudgetUser {
    /// Calls `work` with this user's share, in a zone of its name, and charges the time that it takes. What is left over
    /// goes to those who come later in the frame, and an overrun is taken from them. A second call in one frame gets
    /// what the first left, if nobody else has used it.
    pub fn spend<R>(&self, work: impl FnOnce(&Allowance<'_>) -> R) -> R {
        let Account { name, plots: [spent, overshoot], pool, stopwatch, usage, .. } = &*self.0;
        let time = {
            let usage = &mut *lock(usage);
            match usage.claim.take() {
                Some(claim) => {
                    usage.granted = pool.grant(claim);
                    usage.granted
                }
                None => pool.take(usage.granted.saturating_sub(usage.spent)),
            }
        };
        let (_zone, mut mark) = (name.zone(), stopwatch.now());
        let result = work(&Allowance { time, start: mark, stopwatch });
        let used = stopwatch.lap(&mut mark);
        pool.refund(time, used);
        let mut usage = lock(usage);
        usage.spent += used;
        spent.set(usage.spent as f64 * 1e-6);
        overshoot.set(usage.spent.saturating_sub(usage.granted) as f64 * 1e-6);
        result
    }
}

impl fmt::Debug for BudgetUser {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("BudgetUser").field(&self.0.name.as_str()).finish()
    }
}

impl fmt::Debug for Allowance<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Allowance").field("time", &self.time()).finish_non_exhaustive()
    }
}

/// One user's call on this frame's budget.
#[derive(Clone, Copy)]
pub(crate) struct Claim {
    weight: f64,
    /// Nanoseconds to do all that is due.
    demand: f64,
    /// Whether the demand is within its fair part.
    modest: bool,
    /// Its weight's part of the whole budget.
    pub fair_share: u64,
}

/// What is left of this frame's budget, and sums over the claims that have yet to be granted.
#[derive(Default)]
struct Balance {
    left: f64,
    weights: f64,
    modest_demands: f64,
    hungry_weights: f64,
}

#[derive(Default)]
pub(crate) struct Pool(Mutex<Balance>);

impl Pool {
    /// Takes a claim's share out of the pool, in constant time.
    pub fn grant(&self, Claim { weight, demand, modest, .. }: Claim) -> u64 {
        let balance = &mut *lock(&self.0);
        let left = balance.left.max(0.0);
        let by_weight = left * weight / balance.weights.max(weight);
        let by_demand = if modest { demand * (left / balance.modest_demands.max(1.0)).min(1.0) } else { 0.0 };
        balance.weights -= weight;
        *if modest { &mut balance.modest_demands } else { &mut balance.hungry_weights } -=
            if modest { demand } else { weight };
        // A modest user may also take a hungry one's part of the spare time: its demand is only a forecast.
        let of_spare = (left - balance.modest_demands) * weight / (balance.hungry_weights.max(0.0) + weight);
        let share = by_weight.max(by_demand).max(of_spare).min(left) as u64;
        balance.left -= share as f64;
        share
    }

    /// Takes up to `time` that no modest claim is counting on.
    fn take(&self, time: u64) -> u64 {
        let balance = &mut *lock(&self.0);
        let time = time.min((balance.left - balance.modest_demands) as u64);
        balance.left -= time as f64;
        time
    }

    /// Returns what was not used of a grant, or charges what overshot it.
    pub fn refund(&self, granted: u64, used: u64) {
        lock(&self.0).left += granted as f64 - used as f64;
    }
}

/// Who a claim is for.
enum Claimant {
    Set(u16),
    User(Arc<Account>),
}

/// The manager's side of the frame budget.
pub(crate) struct SharedBudget {
    pub setting: FrameBudget,
    pub pool: Arc<Pool>,
    users: Vec<Weak<Account>>,
    claims: Vec<(Claimant, Claim)>,
    /// This frame's budget, and the running estimate of the frame's work outside it, in nanoseconds.
    total: f64,
    other_work: f64,
    /// Made with the first user, so that a second manager inside one of the users does not write them too.
    plots: Option<[Stat; 2]>,
}

impl SharedBudget {
    pub fn new() -> Self {
        let (setting, pool) = (FrameBudget::Rate(60.0), Arc::default());
        Self { setting, pool, users: Vec::new(), claims: Vec::new(), total: 0.0, other_work: 0.0, plots: None }
    }

    pub fn add_user(&mut self, name: &str, weight: f32, stopwatch: &Arc<Stopwatch>) -> BudgetUser {
        self.plots.get_or_insert_with(|| ["budget/total", "budget/spent"].map(Stat::timer));
        let account = Arc::new(Account {
            name: Label::new(name),
            weight: weight.into(),
            plots: ["spent", "overshoot"].map(|plot| Stat::timer(&format!("budget/{name}/{plot}"))),
            pool: Arc::clone(&self.pool),
            stopwatch: Arc::clone(stopwatch),
            usage: Mutex::default(),
        });
        self.users.push(Arc::downgrade(&account));
        BudgetUser(account)
    }

    pub fn has_users(&self) -> bool {
        !self.users.is_empty()
    }

    pub fn total(&self) -> Duration {
        Duration::from_nanos(self.total as u64)
    }

    pub fn uses(&self) -> impl Iterator<Item = BudgetUse> {
        self.users.iter().filter_map(Weak::upgrade).map(|account| {
            let (usage, time) = (lock(&account.usage), Duration::from_nanos);
            BudgetUse { name: account.name.as_str(), granted: time(usage.granted), spent: time(usage.spent) }
        })
    }

    /// Enters a set's claim for the next [`divide`](Self::divide).
    pub fn claim(&mut self, set: u16, weight: f32, demand: f64) {
        self.claims.push((Claimant::Set(set), Claim { weight: weight.into(), demand, modest: false, fair_share: 0 }));
    }

    /// Refills the pool for a new frame, and hands each set its claim.
    pub fn divide(&mut self, mut hand: impl FnMut(u16, Claim)) {
        self.total = match self.setting {
            FrameBudget::Time(time) => nanos(time) as f64,
            FrameBudget::Rate(rate) => {
                let frame = 1e9 / f64::from(rate);
                (FILL * frame - self.other_work).max(FLOOR * frame)
            }
        };
        self.users.retain(|user| user.strong_count() > 0);
        for account in self.users.iter().filter_map(Weak::upgrade) {
            let demand = lock(&account.usage).begin_frame();
            let claim = Claim { weight: account.weight, demand, modest: false, fair_share: 0 };
            self.claims.push((Claimant::User(account), claim));
        }
        self.claims.sort_unstable_by(|(_, a), (_, b)| (a.demand / a.weight).total_cmp(&(b.demand / b.weight)));
        let weights = self.claims.iter().map(|(_, claim)| claim.weight).sum();
        let mut balance = Balance { left: self.total, weights, modest_demands: 0.0, hungry_weights: weights };
        for (claimant, mut claim) in self.claims.drain(..) {
            claim.fair_share = (self.total * claim.weight / weights) as u64;
            claim.modest = claim.demand < (self.total - balance.modest_demands) * claim.weight / balance.hungry_weights;
            if claim.modest {
                balance.modest_demands += claim.demand;
                balance.hungry_weights -= claim.weight;
            }
            match claimant {
                Claimant::Set(set) => hand(set, claim),
                Claimant::User(account) => lock(&account.usage).claim = Some(claim),
            }
        }
        *lock(&self.pool.0) = balance;
    }

    /// Plots what sets and users have `spent` together in this frame.
    pub fn plot(&self, spent: impl FnOnce() -> u64) {
        if let Some([total, all]) = &self.plots {
            total.set(self.total * 1e-6);
            all.set(spent() as f64 * 1e-6);
        }
    }

    /// Rises quickly and falls slowly, since a missed frame is worse than a few ticks fewer.
    pub fn learn_other_work(&mut self, time: u64) {
        let FrameBudget::Rate(rate) = self.setting else { return };
        let time = (time as f64).min(1e9 / f64::from(rate));
        self.other_work += (time - self.other_work) * if time > self.other_work { 0.5 } else { 0.1 };
    }
}

impl Usage {
    /// Returns the demand. A user that took nearly all of its grant is taken to want as much as it can get.
    fn begin_frame(&mut self) -> f64 {
        let (granted, spent) = (std::mem::take(&mut self.granted) as f64, std::mem::take(&mut self.spent) as f64);
        self.demand = (1.25 * spent).max(0.8 * self.demand);
        if spent > 0.8 * granted { f64::INFINITY } else { self.demand }
    }
}

/// No code of the game runs under these locks.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
