//! A system of the game's own that draws on the frame budget.

use std::fmt;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use hemiola_trace::{Label, Stat, message};

use super::ledger::{Claim, Ledger, Standing};
use super::purse::Books;
use super::{Allowance, BudgetUse, Common, NOTABLE};
use crate::settings::Unit;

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
///     while !allowance.is_spent() && let Some(_chunk) = chunks_to_mesh.pop() {
///         // ... mesh it ...
///     }
/// });
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone)]
pub struct BudgetUser(pub(super) Arc<Account>);

pub(super) struct Account {
    name: Label,
    weight: f64,
    plots: [Stat; 2],
    common: Arc<Common>,
    /// Locked after the purse, never before.
    usage: Mutex<Usage>,
}

#[derive(Default)]
struct Usage {
    /// This frame's, until it is granted.
    seat: Option<usize>,
    granted: u64,
    spent: u64,
    /// What it is expected to need.
    demand: f64,
    standing: Standing,
}

impl BudgetUser {
    /// Calls `work` with this user's share, in a zone of its name, and charges the time that it takes. What is left over
    /// goes to those who come later in the frame, and an overrun is repaid in later frames, whose share can then be zero. A second call in one frame
    /// gets what nobody else counts on.
    pub fn spend<R>(&self, work: impl FnOnce(&Allowance) -> R) -> R {
        let Account { name, weight, plots: [spent, overshoot], common, .. } = &*self.0;
        let grant = {
            let (ledger, usage) = (&mut common.purse.lock().ledger, &mut *self.0.usage());
            match usage.seat.take() {
                Some(seat) => ledger.grant(seat),
                None => ledger.grant_spare(*weight, usage.standing),
            }
        };
        let (_zone, time) = (name.zone(), grant.limits(0.0).0 as u64);
        let allowance = Allowance::starting_now(Unit::Nanoseconds, time, Arc::clone(&common.stopwatch));
        let result = work(&allowance);
        let used = allowance.elapsed();
        common.spent[1].fetch_add(used, Relaxed);

        let (Books { ledger, ticked, .. }, usage) = (&mut *common.purse.lock(), &mut *self.0.usage());
        *ticked = common.stopwatch.now();
        usage.standing.credit = ledger.settle(&grant, 0.0, used as f64);
        usage.standing.hungry |= allowance.has_run_out() || used > 0 && used >= time - time / 16;
        (usage.granted, usage.spent) = (usage.granted.min(usage.spent) + time, usage.spent + used);
        spent.set(usage.spent as f64 * 1e-6);
        overshoot.set(usage.spent.saturating_sub(usage.granted) as f64 * 1e-6);
        if used.saturating_sub(time + common.stopwatch.grain()) as f64 > NOTABLE * ledger.total {
            let [used, time] = [used, time].map(Duration::from_nanos);
            message(format_args!("Over budget: {name} took {used:.2?} of {time:.2?}"));
        }
        result
    }
}

impl Account {
    pub fn new(name: &str, weight: f32, common: Arc<Common>) -> Self {
        let plots = ["spent", "overshoot"].map(|plot| Stat::timer(&format!("budget/{name}/{plot}")));
        let usage = Usage { standing: Standing { hungry: true, ..Standing::default() }, ..Usage::default() };
        Self { name: Label::new(name), weight: weight.into(), plots, common, usage: Mutex::new(usage) }
    }

    /// No code of the game runs under this lock.
    fn usage(&self) -> MutexGuard<'_, Usage> {
        self.usage.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn claim(&self, ledger: &mut Ledger) {
        let usage = &mut *self.usage();
        usage.demand = (0.8 * usage.demand).max(1.2 * usage.spent as f64);
        let claim = Claim { weight: self.weight, demand: usage.demand, standing: usage.standing, ..Claim::default() };
        (usage.seat, usage.granted, usage.spent, usage.standing.hungry) = (Some(ledger.claim(claim)), 0, 0, false);
    }

    pub fn latest_use(&self) -> BudgetUse {
        let (usage, time) = (self.usage(), Duration::from_nanos);
        BudgetUse { name: self.name.as_str(), granted: time(usage.granted), spent: time(usage.spent) }
    }
}

impl fmt::Debug for BudgetUser {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("BudgetUser").field(&self.0.name.as_str()).finish()
    }
}
