//! A set's dealings with its budget: the claim when a frame begins, the grant at its turn, and the bill afterwards.

use std::sync::Arc;

use super::Schedule;
use super::clock::Due;
use super::turn::Outcome;
use crate::budget::ledger::{Claim, Grant, Role};
use crate::budget::purse::Books;
use crate::budget::{Allowance, Common};
use crate::priority::Viewer;
use crate::rank::{LONG_JOURNAL, Request};
use crate::settings::Unit;
use crate::stats::Overhead;
use crate::stopwatch::nanos;

/// A set that has had no turn for this many frames is planned only a little, until it has one.
const ABSENT_AFTER: u32 = 8;
const ABSENT_PART: f32 = 1.0 / 16.0;

impl Schedule {
    /// Claims a part of the frame budget in `shared`, or else divides the set's own. Then it returns the size of that, if it
    /// is a time, and how long that took.
    #[inline]
    pub(crate) fn claim(
        &mut self,
        common: &Common,
        shared: &mut Books,
        viewers: &[Viewer],
    ) -> Option<(Option<u64>, u64)> {
        assert!(std::ptr::eq(common, &*self.common), "tick set `{}` belongs to other Budgets", self.name());
        self.open();
        if self.settings.share().is_some() {
            self.seat = Some(self.enter(shared));
            return None;
        }
        let Some(purse) = self.purse.clone() else {
            self.shorten_journal();
            return Some((self.tally.budget, 0));
        };
        let (mut books, mut mark, budget) = (purse.lock(), common.stopwatch.now(), self.settings.budget);
        books.open();
        self.enter(&mut books);
        books.ledger.fits = self.state.forecast.fits;
        books.close(budget.unit(), budget.amount().unwrap_or(0), viewers, common);
        self.state.forecast.fits = books.ledger.fits;
        let time = common.stopwatch.lap(&mut mark);
        self.charge_nanos(Overhead::Ranking, time);
        Some((self.tally.budget, time))
    }

    /// Enters the set's claim, and asks for a list if no pass is under way. Returns its seat.
    fn enter(&mut self, books: &mut Books) -> usize {
        if self.ranking.asked.is_some() {
            // A pass that never ends must not let the journal grow without bound.
            let is_swamped = self.out.journal.len() > 8 * (self.awake() + LONG_JOURNAL);
            if !self.settings.is_timed() || is_swamped || self.needs_preparing() {
                books.finish_ranking();
            }
            if !books.is_ranking() {
                self.collect_list();
            }
        }
        if self.needs_preparing() {
            self.prepare(&mut |_| None);
        }
        if self.is_touched() && !self.publishes {
            // An owner that can read inputs has done so by now.
            self.read_touched(|_| None);
        }
        let due = if self.awaits_turn { self.state.clock.due } else { Due::Anybody };
        if self.ranking.is_active() && due == Due::Anybody && !books.is_ranking() {
            self.ask_for_list(books);
        } else {
            self.shorten_journal();
        }
        self.overhead_claimed = self.tally.all_overhead;
        books.ledger.claim(self.make_claim(due))
    }

    #[inline]
    fn is_absent(&self) -> bool {
        self.frames_missed >= ABSENT_AFTER && self.settings.share().is_some()
    }

    #[inline]
    fn make_claim(&self, due: Due) -> Claim {
        let (state, ranking, timed) = (&self.state, &self.ranking, self.settings.is_timed());
        let has_list = ranking.is_active() && (ranking.list.before > 0 || !self.settings.lists());
        let mut claim = Claim {
            weight: self.settings.share().unwrap_or(1.0).into(),
            overhead: if timed { (self.tally.all_overhead + self.timing.settling()) as i64 as f64 } else { 0.0 },
            role: match self.settings.priority.is_round_robin() {
                true => Role::RoundRobin,
                false => Role::Ranked(has_list.then_some(if due == Due::Anybody { ranking.list.planned } else { 0.0 })),
            },
            absent: self.is_absent(),
            standing: state.forecast.standing,
            ..Claim::default()
        };
        if matches!(due, Due::Anybody | Due::Forced) && !claim.absent {
            claim.forced = state.forecast.forced[0].min(state.forecast.forced[1]) as i64 as f64;
        }
        if due != Due::Anybody || claim.absent {
            claim.standing.hungry = false;
            return claim;
        }
        let (mean, objects) = (f64::from(state.costs.mean()), state.due(&self.settings) * f64::from(self.last_turns));
        let each = if mean > 0.0 { mean } else { state.costs.forecast(self.settings.budget.unit(), 1.0).usual.into() };
        claim.standing.hungry |= mean == 0.0 && objects > 0.0;
        claim.demand = (if timed { 1.1 } else { 1.0 } * each * objects - claim.forced).max(0.0);
        claim.tasks = match state.forecast.tasks_left {
            true => f64::INFINITY,
            false => (each * state.tasks.len() as i64 as f64).max(1.25 * state.forecast.tasks as i64 as f64),
        };
        claim
    }

    #[inline]
    fn ask_for_list(&mut self, books: &mut Books) {
        let (clock, unit) = (&self.state.clock, self.settings.budget.unit());
        let mut costs =
            self.state.costs.forecast(unit, if unit == Unit::Nanoseconds { self.timing.own_part() } else { 1.0 });
        costs.plan_scale *= if self.is_absent() { ABSENT_PART } else { 1.0 };
        let repaying = self.state.forecast.standing.repay(self.last_budget as f64 + f64::from(costs.usual));
        let request = Request {
            share: self.settings.share().map_or(1.0, |share| share * repaying),
            now: if self.awaits_turn { clock.now } else { clock.now + clock.period },
            period: clock.period,
            before: clock.now + u64::from(!self.awaits_turn),
            awake: self.awake(),
            overdue: self.settings.max_wait.map(|wait| clock.last_safe_wait(nanos(wait))),
            costs,
            seat: books.ledger.next_seat(),
        };
        let Some(member) = &self.ranking.member else { return };
        member.lock().ask(&self.settings, request, &mut self.out.journal);
        books.ranker(&self.common).ask(member, &self.settings, request.awake);
        self.ranking.displaced.begin_pass();
        (self.ranking.asked, self.ranking.fresh) = (Some(self.frame), false);
    }

    /// Takes this frame's list if it is there, can be made in a part of the budget, or must be waited for. Then takes the
    /// set's part of its budget, unless it has been given an `allowance`. Returns that, and what it is measured in.
    #[inline]
    pub(super) fn draw(&mut self, mark: &mut u64, allowance: Option<&Allowance>) -> (Unit, Grant) {
        let shares = self.settings.share().filter(|_| allowance.is_none());
        let mut grant = None;
        if let Some(purse) = self.purse.take_if(|_| self.ranking.asked.is_some() || shares.is_some()) {
            let mut books = purse.lock();
            if self.ranking.asked.is_some() {
                self.fetch_list(&mut books, mark);
            }
            grant = shares.map(|weight| self.take_share(&mut books, weight));
            drop(books);
            self.purse = Some(purse);
        }
        let (unit, amount) = match allowance {
            Some(allowance) => allowance.remaining(),
            None => (self.settings.budget.unit(), self.settings.budget.amount().unwrap_or(0)),
        };
        let overhead = self.tally.all_overhead + self.timing.settling();
        let grant = grant.unwrap_or_else(|| match unit {
            Unit::Nanoseconds if allowance.is_some() => {
                self.tally.budget = Some(self.tally.spent() + amount);
                Grant::whole(amount)
            }
            Unit::Nanoseconds if self.tally.turns > 1 => {
                Grant::rest(amount.saturating_sub(self.tally.ticking + overhead))
            }
            Unit::Nanoseconds => {
                // The set may have been made or configured since the frame began.
                self.tally.budget = Some(amount);
                Grant::after_overhead(amount, overhead)
            }
            Unit::Ticks if allowance.is_none() && self.tally.drawn > 0 => {
                Grant::rest(amount.saturating_sub(self.tally.drawn))
            }
            Unit::Ticks | Unit::Unlimited => Grant::whole(amount),
        });
        (unit, grant)
    }

    fn fetch_list(&mut self, books: &mut Books, mark: &mut u64) {
        let Books { ranker: Some(ranker), ledger, .. } = books else { return };
        if !ranker.is_idle() {
            if self.settings.is_timed() {
                let time = ledger.time_for_ranking((self.tally.all_overhead + self.timing.settling()) as f64);
                ranker.help(mark.saturating_add(time), time);
            } else {
                ranker.finish();
            }
            self.charge_nanos(Overhead::Ranking, self.common.stopwatch.lap(mark));
        }
        if !ranker.is_idle() {
            return ranker.note_late();
        }
        if let Some(lists) = ranker.take_news() {
            ledger.follow_lists(lists);
        }
        self.collect_list();
    }

    #[inline]
    fn take_share(&mut self, books: &mut Books, weight: f32) -> Grant {
        if books.starting_time > 0 {
            self.charge_nanos(Overhead::Ranking, std::mem::take(&mut books.starting_time));
        }
        let unforeseen =
            self.tally.all_overhead - std::mem::replace(&mut self.overhead_claimed, self.tally.all_overhead);
        let paid = if unforeseen > 0 { books.ledger.charge_overhead(unforeseen as f64) } else { 0.0 };
        let mut grant = match self.seat.take() {
            Some(seat) => books.ledger.grant(seat),
            None => books.ledger.grant_spare(weight.into(), self.state.forecast.standing),
        };
        grant.overhead += paid;
        grant
    }

    /// Books what a turn took, which ended at `mark`, and learns from it.
    #[inline]
    pub(super) fn settle(&mut self, grant: &Grant, outcome: &Outcome, mark: u64, allowance: Option<&Allowance>) {
        let (forced, forecast) = (outcome.forced as i64 as f64, &mut self.state.forecast);
        self.tally.drawn += if allowance.is_none() { outcome.spent } else { 0 };
        if let Some(allowance) = allowance {
            allowance.charge(outcome.spent as usize);
            if outcome.cut_short {
                allowance.run_out();
            }
        } else if let Some(purse) = self.purse.as_ref().filter(|purse| Arc::ptr_eq(purse, &self.common.purse)) {
            let mut books = purse.lock();
            forecast.standing.credit = books.ledger.settle(grant, forced, outcome.spent as i64 as f64 - forced);
            books.ticked = mark;
            let granted = grant.overhead + grant.paid(forced) + grant.limits(forced).0;
            self.tally.budget = Some(self.tally.budget.unwrap_or(0) + granted as i64 as u64);
        }
        if self.state.clock.due == Due::Anybody {
            let refused = outcome.needs_more || grant.planned && outcome.cut_short && outcome.spent == outcome.forced;
            // One that has had its minimum of progress queues up again.
            let refused = refused && !grant.entitled;
            forecast.standing.refused = if refused { forecast.standing.refused.saturating_add(1) } else { 0 };
            forecast.standing.hungry = outcome.cut_short;
            forecast.forced = [outcome.forced, forecast.forced[0]];
            (forecast.tasks, forecast.tasks_left) = (outcome.for_tasks, self.state.tasks.len() > 0);
        }
    }
}
