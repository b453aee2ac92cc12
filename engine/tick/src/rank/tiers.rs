//! Sorting scored rows into tiers.
//!
//! A tier with no cap depends on a row's weight alone, so the scan settles it. For the tiers with caps, every pass scores
//! all their members and collects the heaviest other rows, and then the places are given out afresh. So no cap is ever
//! exceeded, however few rows the pass scored.

use super::block::{BLOCK, for_each_where};
use super::mirror::{Mirror, Record};
use super::select::{Best, Candidate};
use crate::priority::select;
use crate::settings::Settings;
use crate::tier::Level;

/// A row that is nearly heavy enough for a tier with a cap is scored within this many steps.
const WATCHED_STEPS: f32 = 4.0;

/// What one piece of a pass has found.
#[derive(Default)]
pub(super) struct TierFindings {
    /// The members of the tiers with caps, and the heaviest of the other rows. Scores are weights.
    members: Vec<Candidate>,
    others: Best,
    /// Rows whose level was set, with the level before.
    moved: Vec<(u32, Level)>,
}

/// The tiers with caps come first. Returns how many there are, and their places in all.
fn capped(settings: &Settings) -> (usize, usize) {
    let caps = settings.tiers.iter().filter_map(|tier| tier.cap);
    caps.fold((0, 0), |(count, places), cap| (count + 1, places.saturating_add(cap)))
}

/// A row's weight as tier number `tier` sees it: more, if the row is in that tier or a better one.
#[inline(always)]
fn boosted(settings: &Settings, tier: usize, weight: f32, level: u32) -> f32 {
    let inside = level >= (settings.tiers.len() - tier) as u32;
    weight * f32::from_bits(select(inside, (1.0 + settings.hysteresis).to_bits(), 1.0_f32.to_bits()))
}

/// Raises `levels`, which start at zero, to those that the rows have unless they win a place in a tier with a cap.
#[inline(always)]
fn uncapped_levels(settings: &Settings, capped: usize, (weights, details): (&[f32], &[u32]), levels: &mut [u32]) {
    for number in (capped..settings.tiers.len()).rev() {
        let (least, own) = (settings.tiers[number].min_weight, (settings.tiers.len() - number) as u32);
        for ((new, &weight), &details) in levels.iter_mut().zip(weights).zip(details) {
            *new = select(boosted(settings, number, weight, Record::level(details)) >= least, own, *new);
        }
    }
}

impl TierFindings {
    pub fn reset(&mut self, settings: &Settings, rows: usize, bar: f32) {
        self.members.clear();
        self.moved.clear();
        self.others.reset(capped(settings).1.min(rows), rows, bar.to_bits());
    }

    #[inline(always)]
    pub fn sort_block(
        &mut self,
        settings: &Settings,
        bar: f32,
        (rows, weights, details, limits): (&[u32], &[f32], &[u32], &mut [f32]),
        (records, first_row): (&mut [Record], usize),
    ) {
        let (capped, _) = capped(settings);
        let (highest_uncapped, watched) = ((settings.tiers.len() - capped) as u32, bar / (1.0 + settings.hysteresis));
        let watched = if capped == 0 { f32::INFINITY } else { watched };
        let mut levels = [0; BLOCK];
        uncapped_levels(settings, capped, (weights, details), &mut levels);
        // Most rows stay where they are.
        let columns = levels.iter().zip(weights).zip(details);
        let matter = columns.map(|((&new, &weight), &details)| (new != Record::level(details)) | (weight >= watched));
        for_each_where(matter, |i| {
            let (row, weight, level) = (rows[i], weights[i], Record::level(details[i]));
            let candidate = Candidate { score: weight.to_bits(), row };
            if level > highest_uncapped {
                self.members.push(candidate);
                limits[i] = 1.0;
                return;
            }
            if levels[i] != level {
                self.moved.push((row, records[row as usize - first_row].set_level(levels[i] as Level)));
            }
            if weight >= watched && bar > 0.0 {
                limits[i] = limits[i].min(WATCHED_STEPS);
            }
            if candidate.score >= self.others.bar() {
                self.others.extend(&[candidate]);
            }
        });
    }
}

/// Gives out the places in the tiers with caps, and reports every change of level to the mirror.
#[derive(Default)]
pub(super) struct TierJudge {
    contenders: Vec<Candidate>,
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
            piece.others.trim();
            contenders.extend(piece.members.iter().chain(&piece.others.candidates));
            moved.extend(piece.moved.drain(..).map(|(row, from)| (row, false, from)));
        }
        let (capped, places) = capped(settings);
        let (mut rest, mut lightest, mut filled) = (&mut contenders[..], f32::INFINITY, 0);
        for (number, tier) in settings.tiers[..capped].iter().enumerate() {
            let weight = |contender: &Candidate| {
                let level = Record::level(mirror.records[contender.row as usize].details());
                boosted(settings, number, f32::from_bits(contender.score), level)
            };
            let count = tier.cap.unwrap_or(0).min(rest.iter().filter(|&row| weight(row) >= tier.min_weight).count());
            if count < rest.len() {
                rest.select_nth_unstable_by_key(count, |row| (!weight(row).to_bits(), row.row));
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
                uncapped_levels(settings, capped, (&[f32::from_bits(loser.score)], &[record.details()]), &mut new);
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
