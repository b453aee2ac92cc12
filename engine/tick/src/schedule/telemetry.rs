//! What a set tells Tracy and trace files: its zones, memory tag, plots and overruns.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use hemiola_trace::{Label, MemoryTag, Stat, is_recording, message};

use crate::stats::{Slowest, Tally};
use crate::tier::MAX_TIERS;

/// Plots and tags last as long as the process. So that a game which names a set for each cell of its world does not fill
/// its memory with them, sets share one name after this many.
const MAX_NAMES: usize = 4096;
const CAUSES: [&str; 6] = ["forced", "ranking", "mail", "publish", "refresh", "membership"];

pub(super) struct Telemetry {
    pub name: Label,
    /// Saves a look at the label.
    pub text: &'static str,
    pub memory: MemoryTag,
    /// The name in the plots.
    shown: &'static str,
    spent: Stat,
    ticked: Stat,
    budget_use: Stat,
    oldest_wait: Stat,
    /// The overshoot and its [`CAUSES`]: only once the set has been recorded under a budget of time.
    breakdown: Option<Box<(Stat, [Stat; 6])>>,
    tiers: Vec<Stat>,
}

impl Telemetry {
    pub fn new(name: &str) -> Self {
        static NAMES: AtomicUsize = AtomicUsize::new(0);
        let name = Label::new(name);
        let has_plots = Stat::find(&format!("ticks/{name}/spent")).is_some() || NAMES.fetch_add(1, Relaxed) < MAX_NAMES;
        let shown = if has_plots { name.as_str() } else { "other sets" };
        Self {
            name,
            text: name.as_str(),
            memory: MemoryTag::new(&format!("ticks/{shown}")),
            shown,
            spent: Stat::timer(&format!("ticks/{shown}/spent")),
            ticked: Stat::counter(&format!("ticks/{shown}/ticked")),
            budget_use: Stat::counter(&format!("ticks/{shown}/budget use %")),
            oldest_wait: Stat::timer(&format!("ticks/{shown}/oldest wait")),
            breakdown: None,
            tiers: Vec::new(),
        }
    }

    pub fn ranking_zone(&self) -> Label {
        Label::new(&format!("priorities: {}", self.shown))
    }

    #[inline]
    pub fn plot(&self, tally: &Tally) {
        let spent = tally.spent() as i64 as f64;
        self.spent.set(spent * 1e-6);
        self.ticked.set(tally.ticked as i64 as f64);
        self.budget_use.set(match tally.budget {
            None => 0.0,
            Some(0) => 100.0,
            Some(budget) => 100.0 * spent / budget as i64 as f64,
        });
        self.oldest_wait.set(tally.oldest_wait as i64 as f64 * 1e-6);
    }

    pub fn plot_tiers(&mut self, level_counts: &[usize; MAX_TIERS + 1], tiers: usize) {
        let shown = self.shown;
        let new = self.tiers.len()..tiers;
        self.tiers.extend(new.map(|tier| Stat::counter(&format!("ticks/{shown}/tier {tier}"))));
        for (tier, plot) in self.tiers.iter().enumerate() {
            plot.set(if tier < tiers { level_counts[tiers - tier] as f64 } else { 0.0 });
        }
    }

    /// Plots where the time went, and names the cause if the set overran by more than `notable` nanoseconds.
    #[inline]
    pub fn explain(&mut self, tally: &mut Tally, slowest: &Slowest, notable: impl FnOnce() -> u64) {
        if tally.budget.is_some() && is_recording() {
            self.plot_causes(tally);
            if !tally.reported && tally.overshoot() > notable() {
                tally.reported = true;
                self.report_overrun(tally, slowest);
            }
        }
    }

    fn plot_causes(&mut self, tally: &Tally) {
        let plot = |name: &str| Stat::timer(&format!("ticks/{}/{name}", self.shown));
        let (overshoot, causes) =
            &**self.breakdown.get_or_insert_with(|| Box::new((plot("overshoot"), CAUSES.map(plot))));
        overshoot.set(tally.overshoot() as f64 * 1e-6);
        for (plot, time) in causes.iter().zip(cause_times(tally)) {
            plot.set(time as f64 * 1e-6);
        }
    }

    fn report_overrun(&self, tally: &Tally, slowest: &Slowest) {
        let time = Duration::from_nanos;
        let (cause, most) =
            CAUSES.into_iter().zip(cause_times(tally)).max_by_key(|&(_, time)| time).unwrap_or_default();
        let why = match slowest.first() {
            Some(tick) if 2 * tick.time >= time(most.max(tally.overshoot())) => {
                format!("the tick of #{} took {:.2?}", tick.key.slot, tick.time)
            }
            _ if 2 * most >= tally.overshoot() => format!("{cause} took {:.2?}", time(most)),
            _ => format!("{} ticks took {:.2?}", tally.ticked, time(tally.ticking)),
        };
        let (spent, budget) = (time(tally.spent()), time(tally.budget.unwrap_or(0)));
        message(format_args!("Over budget: {} took {spent:.2?} of {budget:.2?}; {why}", self.name));
    }
}

fn cause_times(tally: &Tally) -> impl Iterator<Item = u64> {
    std::iter::once(tally.forced_time).chain(tally.overhead)
}
