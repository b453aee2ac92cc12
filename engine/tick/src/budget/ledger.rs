//! Dividing one budget among those who claim it. Amounts are in the budget's unit.
//!
//! The *parties* are the ranked sets together, each other set, and each [`BudgetUser`](super::BudgetUser). They divide by
//! weighted max-min fairness: each is planned the lesser of what it needs and its weight's part of what the modest ones
//! leave. The ranking divides the ranked sets' part. When a claimant's moment comes, it is granted its plan's part of what
//! is really left.

/// Whatever the overheads take, ticks get this part of the budget. Of that, the others get this part whatever is forced.
const FOR_TICKS: f64 = 0.5;
const FOR_UNFORCED: f64 = 0.25;
/// The most that ranking takes of the budget, on the game thread.
pub(crate) const FOR_RANKING: f64 = 0.42;
/// A claimant may take all that is left but this many times the plans of those who come later.
const MARGIN: f64 = 1.25;
/// No more than this many budgets are ever owed.
const MOST_OWED: f64 = 4.0;
/// Debts fade from frame to frame, since one to a party that cannot spend would never be repaid.
const KEPT_CREDIT: f64 = 0.99;
/// A ranked set owes nothing for passing its grant by this part of the budget, which rounding to whole ticks may take.
const ROUNDING: f64 = 1.0 / 32.0;
/// A set that has been refused in this many frames in a row may tick whatever is left.
const PATIENCE: u32 = 2;

/// What a claimant carries from frame to frame.
#[derive(Clone, Copy, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Standing {
    /// How much less it has had than its fair part; negative after an overrun.
    pub credit: f64,
    /// The frames in a row in which it could not do what was planned.
    pub refused: u32,
    /// Whether it would have taken more.
    pub hungry: bool,
}

impl Standing {
    /// Repays a part of a ranked set's debt out of a turn that has lately had this much. Returns the factor for its objects'
    /// weights that slows them by as much.
    #[inline]
    pub fn repay(&mut self, usual: f64) -> f32 {
        if self.credit >= 0.0 {
            return 1.0;
        }
        let repaid = (-self.credit / 4.0).min(usual);
        self.credit = if repaid < usual / 64.0 { 0.0 } else { self.credit + repaid };
        (usual / (usual + repaid)).powi(2) as f32
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Claim {
    pub weight: f64,
    /// What the objects that are due are expected to take, and what long tasks want beside that.
    pub demand: f64,
    pub tasks: f64,
    /// What it takes whatever it is granted.
    pub overhead: f64,
    pub forced: f64,
    pub role: Role,
    /// Whether it has stayed away from its turns, so that little is kept for it.
    pub absent: bool,
    pub standing: Standing,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Role {
    #[default]
    User,
    RoundRobin,
    /// With the part of the ranked sets' budget that its list takes, if it has one.
    Ranked(Option<f32>),
}

struct Seat {
    claim: Claim,
    plan: f64,
    /// The part of `plan` that is for long tasks.
    for_tasks: f64,
    modest: bool,
    granted: bool,
}

impl Seat {
    fn is_ranked(&self) -> bool {
        matches!(self.claim.role, Role::Ranked(_))
    }
}

#[derive(Clone, Copy, Default)]
struct Party {
    /// `None` for the ranked sets.
    seat: Option<usize>,
    weight: f64,
    demand: f64,
    credit: f64,
}

/// A claimant's part of the budget, before its forced ticks are known.
#[derive(Clone, Copy, Default)]
pub(crate) struct Grant {
    /// What the budget has left, with what was kept for these forced ticks; and the least that counts as left.
    left: f64,
    least: f64,
    /// The claimant's part of that, and what is kept for the others.
    part: f64,
    others: f64,
    /// What the ledger had left, and what it has put aside since.
    before: f64,
    reserved: f64,
    role: Role,
    /// What the ranking expects it to take. A tick that is longer than the budget runs up no debt if it was planned.
    listed: f64,
    /// The part of the grant that long tasks may take while others wait.
    pub for_tasks: f64,
    /// The overhead that the budget has paid for.
    pub overhead: f64,
    pub planned: bool,
    /// Whether at least half of its plan is left.
    pub keeps_plan: bool,
    /// Whether it makes some progress however little is left. One set in a frame does.
    pub entitled: bool,
    credit: f64,
}

impl Grant {
    /// All of a budget that is nobody else's.
    pub fn whole(amount: u64) -> Self {
        let left = amount as f64;
        Self { left, least: FOR_UNFORCED * left, part: 1.0, for_tasks: 0.5, entitled: true, ..Self::default() }
    }

    /// What earlier turns of the frame have left of it.
    pub fn rest(amount: u64) -> Self {
        Self { entitled: false, ..Self::whole(amount) }
    }

    /// What is left of a budget of time of one's own, after these overheads.
    pub fn after_overhead(budget: u64, overhead: u64) -> Self {
        Self::whole(budget.saturating_sub(overhead).max((FOR_TICKS * budget as f64) as u64))
    }

    /// The part of what the forced ticks took that the budget has paid for.
    pub fn paid(&self, forced: f64) -> f64 {
        (self.left - self.limits(forced).1).max(0.0)
    }

    /// What to aim for after the forced ticks have taken this much, and what must not be passed.
    #[inline]
    pub fn limits(&self, forced: f64) -> (f64, f64) {
        let left = (self.left - forced).max(self.least);
        ((left * self.part).max(left - self.others), left)
    }
}

#[derive(Default)]
pub(crate) struct Ledger {
    pub total: f64,
    seats: Vec<Seat>,
    parties: Vec<Party>,
    left: f64,
    /// What there was for ticks, forced or not, and the parts of the claims for overhead and forced ticks that it covers.
    for_ticks: f64,
    overhead_part: f64,
    forced_part: f64,
    /// Sums over the claims that have yet to be granted, and of all plans.
    planned: f64,
    weights: f64,
    all_planned: f64,
    entitled: Option<usize>,
    has_progressed: bool,
    /// What the ranked sets have for their lists, what all their objects would take, and their credit.
    pub ranked_budget: f64,
    pub ranked_demand: f64,
    ranked_credit: f64,
    /// Whether the ranked sets have room for all that is due.
    pub fits: bool,
    /// Whether their plans may still follow a new list.
    ranked_open: bool,
}

impl Ledger {
    pub fn clear(&mut self) {
        self.seats.clear();
    }

    pub fn is_empty(&self) -> bool {
        self.seats.is_empty()
    }

    #[inline]
    pub fn next_seat(&self) -> usize {
        self.seats.len()
    }

    /// Returns the claim's seat.
    #[inline]
    pub fn claim(&mut self, claim: Claim) -> usize {
        self.seats.push(Seat { claim, plan: 0.0, for_tasks: 0.0, modest: false, granted: false });
        self.seats.len() - 1
    }

    pub fn divide(&mut self, total: f64) {
        let (mut overhead, mut forced, mut ranked) = (0.0, 0.0, Party::default());
        (self.weights, self.ranked_demand, self.ranked_open, self.has_progressed) = (0.0, 0.0, false, false);
        self.parties.clear();
        for (seat, Seat { claim, .. }) in self.seats.iter().enumerate() {
            (overhead, forced, self.weights) =
                (overhead + claim.overhead, forced + claim.forced, self.weights + claim.weight);
            let demand = if claim.standing.hungry { f64::INFINITY } else { claim.demand + claim.tasks };
            if let Role::Ranked(_) = claim.role {
                (ranked.weight, ranked.demand) = (ranked.weight + claim.weight, ranked.demand + demand);
                self.ranked_demand += claim.demand;
            } else {
                self.parties.push(Party {
                    seat: Some(seat),
                    weight: claim.weight,
                    demand,
                    credit: claim.standing.credit,
                });
            }
        }
        self.parties.extend((ranked.weight > 0.0).then_some(Party { credit: self.ranked_credit, ..ranked }));
        self.total = total;
        self.for_ticks = (total - overhead).max(FOR_TICKS * total);
        self.left = (self.for_ticks - forced).max(FOR_UNFORCED * self.for_ticks);
        self.overhead_part = (total - self.for_ticks) / overhead.max(1.0);
        self.forced_part = (self.for_ticks - self.left) / forced.max(1e-9);
        self.share_among_parties();
        self.share_among_ranked();
        self.all_planned = self.planned;
    }

    fn share_among_parties(&mut self) {
        let mut parties = std::mem::take(&mut self.parties);
        parties.sort_unstable_by(|a, b| (a.demand / a.weight).total_cmp(&(b.demand / b.weight)));
        // Even a budget of zero has plans, which say who makes its minimum of progress.
        let (mut rest, mut weights) = (self.left.max(1e-3), self.weights);
        let mut hungry = &parties[..];
        while let [party, others @ ..] = hungry
            && party.demand < rest * party.weight / weights
        {
            self.plan(party, (party.demand, rest * party.weight / weights), 0.0, true);
            (rest, weights, hungry) = (rest - party.demand, weights - party.weight, others);
        }
        let (credits, most) = (hungry.iter().map(|party| party.credit).sum::<f64>(), MOST_OWED * self.total);
        let fair_and_credit = |party: &Party| {
            let part = party.weight / weights;
            (rest * part, (KEPT_CREDIT * (party.credit - credits * part)).clamp(-most, most))
        };
        let wish = |(fair, credit): (f64, f64)| (fair + credit).max(1e-12 * fair);
        let scale = rest / hungry.iter().map(|party| wish(fair_and_credit(party))).sum::<f64>();
        for party in hungry {
            let (fair, credit) = fair_and_credit(party);
            self.plan(party, (wish((fair, credit)) * scale, fair), credit, false);
        }
        self.parties = parties;
    }

    /// `fair` is what the party could have had by its weight.
    fn plan(&mut self, party: &Party, (plan, fair): (f64, f64), credit: f64, modest: bool) {
        let credit = if modest { 0.0 } else { credit + fair };
        if let Some(seat) = party.seat.map(|seat| &mut self.seats[seat]) {
            (seat.plan, seat.modest, seat.claim.standing.credit) = (plan, modest, credit);
            // One that is in debt has no call on the minimum of progress.
            seat.claim.standing.refused *= u32::from(modest || credit >= 0.9 * fair);
            return;
        }
        // The margin keeps a game at the edge from starting and stopping its ranking in every frame.
        self.fits = modest && (self.fits || 1.1 * plan < fair);
        (self.ranked_budget, self.ranked_credit) = (if modest { fair } else { plan }, credit);
        self.ranked_open = !modest;
        let wanted: f64 =
            self.seats.iter().filter(|seat| seat.is_ranked()).map(|seat| seat.claim.tasks.min(plan)).sum();
        // Long tasks get half while other objects wait, and all that those leave.
        let for_tasks = if modest { wanted } else { wanted.min((plan / 2.0).max(plan - self.ranked_demand)) };
        for seat in self.seats.iter_mut().filter(|seat| seat.is_ranked()) {
            seat.for_tasks = seat.claim.tasks.min(plan) * for_tasks / wanted.max(1e-9);
            (seat.plan, seat.modest) = (seat.claim.demand + seat.for_tasks, modest);
        }
        self.ranked_budget -= for_tasks;
    }

    /// Plans each ranked set what its list takes. Then adds up the plans, and finds who is entitled to progress.
    fn share_among_ranked(&mut self) {
        if self.ranked_open {
            let all_demand = self.ranked_demand.max(1e-9);
            let part = |seat: &Seat| match seat.claim.role {
                Role::Ranked(Some(listed)) => f64::from(listed) + 1e-6 * seat.claim.demand / all_demand,
                Role::Ranked(None) => seat.claim.demand / all_demand,
                Role::User | Role::RoundRobin => 0.0,
            };
            let scale = self.ranked_budget / self.seats.iter().map(part).sum::<f64>().max(1e-12);
            for seat in self.seats.iter_mut().filter(|seat| seat.is_ranked()) {
                seat.plan = part(seat) * scale + seat.for_tasks;
            }
        }
        let mut best = (0, 0.0);
        (self.planned, self.entitled) = (0.0, None);
        for (number, seat) in self.seats.iter().enumerate().filter(|(_, seat)| !seat.granted) {
            self.planned += seat.plan;
            let refused = seat.claim.standing.refused.saturating_sub(PATIENCE - 1);
            if seat.claim.role != Role::User && seat.plan > 0.0 && (refused, seat.plan) > best {
                (best, self.entitled) = ((refused, seat.plan), Some(number));
            }
        }
    }

    /// Takes the parts of the ranked budget that this frame's lists call for, by seat, unless it is too late for that.
    pub fn follow_lists(&mut self, lists: &[(usize, f32)]) {
        if self.ranked_open {
            for &(seat, part) in lists {
                self.seats[seat].claim.role = Role::Ranked(Some(part));
            }
            self.share_among_ranked();
        }
    }

    /// The time that ranking may take at a turn, when the set's own overheads have taken this much. It always moves on.
    pub fn time_for_ranking(&self, overhead: f64) -> u64 {
        (FOR_RANKING * self.total - overhead.max(self.total - self.for_ticks)).max(0.1 * self.total) as u64
    }

    /// What the budget has left, and the part of the whole budget that belongs to the claims yet to be granted.
    #[inline]
    fn outlook(&self) -> (f64, f64) {
        (self.left.max(0.0), self.for_ticks * (self.planned / self.all_planned.max(1e-9)).min(1.0))
    }

    /// Takes work that no claim foresaw out of the budget, and returns how much of it that could pay for.
    #[inline]
    pub fn charge_overhead(&mut self, amount: f64) -> f64 {
        let paid =
            amount.min(self.left - self.outlook().1 / self.for_ticks.max(1e-9) * FOR_TICKS * self.total).max(0.0);
        self.left -= paid;
        paid
    }

    #[inline]
    pub fn grant(&mut self, number: usize) -> Grant {
        let (left, remaining) = self.outlook();
        let seat = &mut self.seats[number];
        let Claim { weight, forced, overhead, role, absent, standing, .. } = seat.claim;
        // A demand is only a forecast, so whoever is not hungry can always have its weight's part.
        let by_weight = if seat.modest || absent || role == Role::User && standing.credit > 0.0 {
            weight / self.weights.max(weight)
        } else {
            0.0
        };
        let others = (self.planned - seat.plan).max(0.0);
        let mut grant = Grant {
            left: left + forced * self.forced_part,
            least: left.min(FOR_UNFORCED * remaining),
            part: (seat.plan / self.planned.max(1e-9)).max(by_weight).min(1.0),
            others: MARGIN * others,
            before: left,
            reserved: 0.0,
            role,
            listed: if let Role::Ranked(Some(listed)) = role { f64::from(listed) * self.ranked_budget } else { 0.0 },
            for_tasks: (seat.for_tasks / seat.plan.max(1e-9)).clamp(0.5, 1.0),
            overhead: overhead * self.overhead_part,
            keeps_plan: left >= 0.5 * seat.plan,
            planned: seat.plan > 1e-5 * self.all_planned,
            entitled: self.entitled == Some(number) && (standing.refused >= PATIENCE || !self.has_progressed),
            credit: standing.credit,
        };
        grant.reserved = grant.limits(forced * self.forced_part).0;
        self.ranked_open &= !seat.is_ranked();
        (self.left, self.planned, self.weights) = (self.left - grant.reserved, others, self.weights - weight);
        seat.granted = true;
        grant
    }

    /// A grant for one who has no claim, or has used it: its weight's part, less what the others count on.
    pub fn grant_spare(&mut self, weight: f64, standing: Standing) -> Grant {
        let left = self.left.max(0.0);
        let part = if standing.hungry { 0.0 } else { weight / (self.weights.max(0.0) + weight) };
        let mut grant = Grant { left, least: 0.0, part, others: self.planned, before: left, ..Grant::rest(0) };
        (grant.reserved, grant.credit) = (grant.limits(0.0).0, standing.credit);
        self.left -= grant.reserved;
        grant
    }

    /// Books what was taken of a grant, and returns the claimant's new credit.
    #[inline]
    pub fn settle(&mut self, grant: &Grant, forced: f64, unforced: f64) -> f64 {
        let (aim, left) = grant.limits(forced);
        // A user that overruns in every frame must not starve those who come later.
        let kept = if grant.role == Role::User { (FOR_UNFORCED * self.outlook().1).min(self.left) } else { f64::MIN };
        self.left = (self.left + grant.reserved + left - grant.before - unforced).max(kept);
        self.has_progressed |= unforced > 0.0 && grant.role != Role::User;
        if !matches!(grant.role, Role::Ranked(_)) {
            return grant.credit - unforced;
        }
        self.ranked_credit -= unforced;
        let overrun = unforced - aim.max(grant.listed) - ROUNDING * self.total;
        (grant.credit - overrun.max(0.0)).clamp(-MOST_OWED * self.total, 0.0)
    }
}
