//! Turning all members' candidates into their lists.
//!
//! A list is cut into *bands* by position. Within one, rows stay in memory order, which caches like and parallel loops
//! need. Lumps come first, while there is room for them; then the very best, so that no turn is too short for those; then
//! the many that are all but sure to tick, in one sweep through memory; and then narrow bands around the budget's end.

use super::member::{Member, SharedMember};
use super::price::Supply;
use super::scan::FIRST_STARVING;
use super::select::{BUDGET, Candidate, Histogram, LUMP, key_of, score_of};

const BANDS: usize = 16;
const UNLISTED: u8 = BANDS as u8;
/// By 32nds of the budget.
const BAND_AT: [u8; 41] = {
    let mut bands = [2; 41];
    bands[0] = 1;
    let mut part = 24;
    while part < bands.len() {
        bands[part] = if part < 32 { part - 21 } else { 11 + (part - 32) / 2 } as u8;
        part += 1;
    }
    bands
};
const FIRST_UNPLANNED: u8 = BAND_AT[32];

#[derive(Default)]
pub(super) struct Lister {
    pub histogram: Box<Histogram>,
    pub has_lumps: bool,
    /// Their positions, members, rows and costs: at first of all that could be listed, and then of those that are.
    lumps: Vec<(u32, usize, u32, u32)>,
    /// Where the starving rows end, where the planned ticks other than lumps do, and where the lists do.
    starving: u32,
    edge: u32,
    want: u32,
}

impl Lister {
    pub fn clear(&mut self) {
        self.histogram.clear();
        self.lumps.clear();
        self.has_lumps = false;
    }

    /// Decides what fits, once every candidate is in the histogram. Returns the lowest score that is planned to tick.
    pub fn plan(&mut self, members: &[SharedMember], want: u32) -> f32 {
        let price = self.histogram.key_at(BUDGET).map_or(0.0, |key| f32::from_bits(score_of(key)));
        self.starving = self.histogram.size_from(key_of(FIRST_STARVING.to_bits()));
        self.histogram.accumulate();
        (self.edge, self.want) = (BUDGET, want);
        if self.has_lumps {
            self.plan_lumps(members);
        }
        price
    }

    /// A lump that has come within the budget pushes smaller ticks out of it, unless other lumps leave it no room. It
    /// pushes out none of the starving rows that outrank it.
    fn plan_lumps(&mut self, members: &[SharedMember]) {
        let mut positions = Histogram::clone(&self.histogram);
        self.lumps.reserve((self.want / LUMP).min(64) as usize);
        for (number, member) in members.iter().enumerate() {
            for candidate in member.lock().pieces.iter().flat_map(|piece| &piece.shortlist.candidates) {
                let position = positions.place(candidate);
                if candidate.cost > LUMP && position < self.want {
                    self.lumps.push((position, number, candidate.row, candidate.cost));
                }
            }
        }
        self.lumps.sort_unstable();
        let (mut edge, mut taken) = (i64::from(BUDGET), 0_u32);
        self.lumps.retain(|&(position, _, _, cost)| {
            if i64::from(position) >= edge {
                return false;
            }
            // Rounding has made each cost a little too high.
            let ahead = taken.max(position.min(self.starving));
            let fits = ahead == 0 || ahead.saturating_add(cost) <= BUDGET + BUDGET / 1024;
            edge += i64::from(LUMP) - if fits { i64::from(cost) } else { 0 };
            taken = taken.saturating_add(if fits { cost } else { 0 });
            fits
        });
        self.edge = edge.clamp(1, self.want.into()) as u32;
    }

    /// Makes one member's list. The members must come in their order.
    pub fn list(&mut self, number: usize, member: &mut Member, typical_cost: f32, supply: &mut Supply) {
        let (mut starts, mut planned, mut rooted) = ([0; BANDS + 2], 0_u64, 0.0_f32);
        let mut last = ((0, false), 0.0);
        let per_part = (32_u64 << 32) / u64::from(self.edge);
        let (to_rank_cost, caps) = (member.rank_cost_of_part, [16.0 * typical_cost, typical_cost]);
        for candidate in member.pieces.iter_mut().flat_map(|piece| &mut piece.shortlist.candidates) {
            let position = self.histogram.place(candidate);
            let part = (u64::from(position).saturating_mul(per_part) >> 32) as usize;
            let band = BAND_AT[part.min(BAND_AT.len() - 1)].max(FIRST_UNPLANNED * u8::from(position >= self.edge));
            candidate.band = match candidate.cost > LUMP {
                true => self.band_of_lump(number, candidate),
                false => [UNLISTED, band][usize::from(position < self.want)],
            };
            starts[usize::from(candidate.band) + 1] += 1;
            let cost = candidate.cost * u32::from(candidate.band < FIRST_UNPLANNED);
            planned += u64::from(cost);
            // Most cost the same as the one before.
            if last.0 != (candidate.cost, candidate.near) {
                let counted = (candidate.cost as f32 * to_rank_cost).min(caps[usize::from(candidate.near)]);
                last = ((candidate.cost, candidate.near), counted.sqrt());
            }
            rooted += cost as f32 * last.1;
        }
        supply.costs += planned as f64;
        supply.rooted_costs += f64::from(rooted);

        member.list.has_lump = starts[1] > 0;
        for band in 1..starts.len() {
            starts[band] += starts[band - 1];
        }
        let (ranked, listed) = (&mut member.list.ranked, starts[BANDS]);
        ranked.reserve(member.request.awake.min(256).saturating_sub(ranked.len()));
        ranked.resize(starts[BANDS + 1], 0);
        for candidate in member.pieces.iter().flat_map(|piece| &piece.shortlist.candidates) {
            let next = &mut starts[usize::from(candidate.band)];
            ranked[*next] = candidate.row;
            *next += 1;
        }
        ranked.truncate(listed);
        (member.list.planned, member.knowledge.calendar.listed) = (planned as f32 / BUDGET as f32, listed);
    }

    fn band_of_lump(&self, member: usize, candidate: &Candidate) -> u8 {
        let planned = self.lumps.iter().find(|&&(_, number, row, _)| (number, row) == (member, candidate.row));
        // A lump may cost more than it is expected to, so it goes behind a starving row that outranks it.
        planned.map_or(UNLISTED, |&(position, ..)| if position.min(self.starving) == 0 { 0 } else { BAND_AT[1] })
    }
}
