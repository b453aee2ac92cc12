//! Sorting scored rows into tiers.
//!
//! A tier with no cap depends on a row's weight alone, so the scan settles it. For the tiers with caps, every pass scores
//! all their members and collects the heaviest other rows, and then the places are given out afresh. So no cap is ever
//! exceeded, however few rows the pass scored.

use super::block::{BLOCK, for_each_where};
use super::mirror::{Mirror, Record};
use crate::priority::{WEIGHTS, at_most, choose, select};
use crate::settings::Settings;
use crate::tier::Level;

/// A row that is nearly heavy enough for a tier with a cap is scored within this many steps.
const WATCHED_STEPS: f32 = 4.0;

/// Columns of one block of scored rows.
pub(super) struct Scored<'a> {
    pub rows: &'a [u32],
    pub weights: &'a [f32],
    pub squared: &'a [f32],
    pub details: &'a [u32],
}

/// A row that may get a place in a tier with a cap.
#[derive(Clone, Copy)]
struct Contender {
    row: u32,
    /// As a tier that it is not in sees it, and as one that it is in does.
    weights: [f32; 2],
}

impl Contender {
    /// The heaviest comes first, and then the lowest row, however the rows were shared among threads.
    fn order(&self, inside: bool) -> (u32, u32) {
        (!self.weights[usize::from(inside)].to_bits(), self.row)
    }
}

/// What one piece of a pass has found.
#[derive(Default)]
pub(super) struct TierFindings {
    /// The members of the tiers with caps, and the heaviest of the other rows.
    members: Vec<Contender>,
    others: Vec<Contender>,
    /// How many of those are needed, and the least weight that can still be among them.
    places: usize,
    bar: f32,
    /// Rows whose level was set, with the level before.
    moved: Vec<(u32, Level)>,
}

/// The tiers with caps come first. Returns how many there are, and their places in all.
fn capped(settings: &Settings) -> (usize, usize) {
    let caps = settings.tiers.iter().filter_map(|tier| tier.cap);
    caps.fold((0, 0), |(count, places), cap| (count + 1, places.saturating_add(cap)))
}

/// A row's weight as a tier that it is in sees it. Close to a viewer, weights hardly differ, and the full hysteresis would
/// let a bystander keep out an attacker at arm's length. So a row never counts as nearer than a part of its distance.
#[inline(always)]
fn boosted(settings: &Settings, weight: f32, squared: f32) -> f32 {
    let (falloff, nearer) = (settings.priority.falloff(), 1.0 + 4.0 * settings.hysteresis);
    let if_nearer = (falloff * falloff + squared) / (falloff * falloff + squared / (nearer * nearer));
    weight * at_most(if_nearer, 1.0 + settings.hysteresis)
}

/// Whether a row of this level is in tier number `tier` or a better one.
#[inline(always)]
fn is_inside(settings: &Settings, tier: usize, level: u32) -> bool {
    level >= (settings.tiers.len() - tier) as u32
}

/// Sets `levels` to those that the rows have unless they win a place in a tier with a cap.
#[inline(always)]
fn uncapped_levels(
    settings: &Settings,
    capped: usize,
    [weights, boosted]: [&[f32]; 2],
    details: &[u32],
    levels: &mut [u32],
) {
    levels.fill(0);
    for number in (capped..settings.tiers.len()).rev() {
        let (least, own) = (settings.tiers[number].min_weight, (settings.tiers.len() - number) as u32);
        for (((new, &weight), &boosted), &details) in levels.iter_mut().zip(weights).zip(boosted).zip(details) {
            let weight = choose(is_inside(settings, number, Record::level(details)), boosted, weight);
            *new = select(weight >= least, own, *new);
        }
    }
}

impl TierFindings {
    pub fn reset(&mut self, settings: &Settings, rows: usize, bar: f32) {
        self.members.clear();
        self.others.clear();
        self.moved.clear();
        // What is infinitely far away wins no place, even a free one.
        (self.places, self.bar) = (capped(settings).1.min(rows), bar.max(WEIGHTS.0.next_up()));
        self.others.reserve(if self.places == 0 { 0 } else { rows.min(2 * self.places + BLOCK) });
    }

    /// Fills in each row's level, unless the contest changes it, and lowers the limits of those that must be watched.
    #[inline(always)]
    pub fn sort_block(
        &mut self,
        settings: &Settings,
        bar: f32,
        &Scored { rows, weights, squared, details }: &Scored<'_>,
        (levels, limits): (&mut [u32], &mut [f32]),
        (records, first_row): (&mut [Record], usize),
    ) {
        let (capped, _) = capped(settings);
        let (highest_uncapped, watched) = ((settings.tiers.len() - capped) as u32, bar / (1.0 + settings.hysteresis));
        let watched = if capped == 0 { f32::INFINITY } else { watched };
        let (mut inside, mut matter) = ([0.0; BLOCK], [false; BLOCK]);
        for ((inside, &weight), &squared) in inside.iter_mut().zip(weights).zip(squared) {
            *inside = boosted(settings, weight, squared);
        }
        uncapped_levels(settings, capped, [weights, &inside], details, levels);
        // Most rows stay where they are.
        for (((matter, &new), &weight), &details) in matter.iter_mut().zip(&*levels).zip(weights).zip(details) {
            *matter = (new != Record::level(details)) | (weight >= watched);
        }
        for_each_where(matter[..rows.len()].iter().copied(), |i| {
            let (row, weight, level) = (rows[i], weights[i], Record::level(details[i]));
            let contender = Contender { row, weights: [weight, inside[i]] };
            if level > highest_uncapped {
                self.members.push(contender);
                return (levels[i], limits[i]) = (level, 1.0);
            }
            if levels[i] != level {
                self.moved.push((row, records[row as usize - first_row].set_level(levels[i] as Level)));
            }
            if weight >= watched && bar > 0.0 {
                limits[i] = limits[i].min(WATCHED_STEPS);
            }
            if weight >= self.bar && self.places > 0 {
                self.others.push(contender);
                if self.others.len() >= 2 * self.places + BLOCK {
                    self.trim();
                }
            }
        });
    }

    fn trim(&mut self) {
        if (1..=self.others.len()).contains(&self.places) {
            let (_, lightest, _) = self.others.select_nth_unstable_by_key(self.places - 1, |other| other.order(false));
            self.bar = lightest.weights[0].next_up();
            self.others.truncate(self.places);
        }
    }
}

/// Gives out the places in the tiers with caps, and reports every change of level to the mirror.
#[derive(Default)]
pub(super) struct TierJudge {
    contenders: Vec<Contender>,
    /// Rows, whether it was the contest that moved them, and their levels before.
    moved: Vec<(u32, bool, Level)>,
}

impl TierJudge {
    /// Returns the weight that a row needs to be a contender in the next pass. It falls only gradually, so that a place
    /// which has come free does not go to some far row that happened to be scored.
    pub fn judge<'a>(
        &mut self,
        settings: &Settings,
        bar: f32,
        findings: impl Iterator<Item = &'a mut TierFindings>,
        mirror: &mut Mirror,
    ) -> f32 {
        let Self { contenders, moved } = self;
        contenders.clear();
        moved.clear();
        for piece in findings {
            piece.trim();
            contenders.extend(piece.members.iter().chain(&piece.others));
            moved.extend(piece.moved.drain(..).map(|(row, from)| (row, false, from)));
        }
        let (capped, places) = capped(settings);
        let (mut rest, mut lightest, mut filled) = (&mut contenders[..], f32::INFINITY, 0);
        for (number, tier) in settings.tiers[..capped].iter().enumerate() {
            let inside = |contender: &Contender| {
                is_inside(settings, number, Record::level(mirror.records[contender.row as usize].details()))
            };
            let weight = |contender: &Contender| contender.weights[usize::from(inside(contender))];
            let count = tier.cap.unwrap_or(0).min(rest.iter().filter(|&row| weight(row) >= tier.min_weight).count());
            if count < rest.len() {
                rest.select_nth_unstable_by_key(count, |contender| contender.order(inside(contender)));
            }
            let (winners, losers) = rest.split_at_mut(count);
            lightest = winners.iter().map(weight).fold(lightest, f32::min);
            for winner in winners.iter() {
                let (row, level) = (winner.row as usize, (settings.tiers.len() - number) as Level);
                let before = mirror.records[row].set_level(level);
                moved.extend((before != level).then_some((winner.row, true, before)));
                mirror.due[row] = mirror.next_step;
            }
            (rest, filled) = (losers, filled + count);
        }
        for loser in rest.iter() {
            let record = &mut mirror.records[loser.row as usize];
            if Record::level(record.details()) as usize > settings.tiers.len() - capped {
                let mut new = [0];
                uncapped_levels(
                    settings,
                    capped,
                    [&loser.weights[..1], &loser.weights[1..]],
                    &[record.details()],
                    &mut new,
                );
                moved.push((loser.row, true, record.set_level(new[0] as Level)));
            }
        }
        // A row that both the scan and the contest moved is reported once, from its level before the scan.
        moved.sort_unstable();
        moved.dedup_by_key(|(row, ..)| *row);
        // Those that drop come first, so that a game with as many voices as the cap always has one free.
        for drops in [true, false] {
            for &(row, _, from) in moved.iter() {
                if drops == (Record::level(mirror.records[row as usize].details()) < from.into()) {
                    mirror.report_level(row as usize, from);
                }
            }
        }

        let entry = settings.tiers[..capped].iter().fold(f32::INFINITY, |entry, tier| entry.min(tier.min_weight));
        let contested = if filled == places { lightest / (1.0 + settings.hysteresis) } else { 0.8 * bar };
        if capped == 0 { 0.0 } else { contested.max(entry) }
    }
}
