//! Puts each saved record at its place in the present gardens, and gathers those that have none.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::Vec3Swizzles;

use super::format::{Grid, Plot, Save, SavedClearing, SavedHarvest, SavedKind};
use super::sites::{Site, Sites};
use super::{Restored, Unplaced, fellings};
use crate::garden::{ClearingEntry, Harvest, NEVER, Records};
use crate::{FULL_SIZE, Garden, Kind, MAX_STRUCTURES, Time};

/// The records that one garden is to have.
#[derive(Default)]
struct Draft {
    harvests: BTreeMap<u8, Harvest>,
    /// Each with whether it brings its id along.
    clearings: Vec<(ClearingEntry, bool)>,
    next_clearing: u32,
    fellings: BTreeMap<u32, Time>,
}

struct Placer<'a> {
    gardens: &'a [Garden],
    sites: &'a Sites,
    now: Time,
    /// By the garden's index.
    drafts: BTreeMap<usize, Draft>,
    missing_kinds: Vec<String>,
}

/// The save must be sound.
pub(super) fn restore(mut save: Save, gardens: &mut [Garden]) -> Restored {
    let (sites, now) = (Sites::new(gardens), Time(save.time));
    save.plots.iter_mut().for_each(|plot| plot.site = sites.locate(plot.site));
    let mut left = Save { grids: lay_out(&save.grids, &sites, gardens), ..Save::default() };

    let mut felled = fellings::find(&save, &sites, gardens).into_iter();
    let mut placer = Placer { gardens, sites: &sites, now, drafts: BTreeMap::new(), missing_kinds: Vec::new() };
    let mut rebuilt = 0;
    for plot in &save.plots {
        let (preset, home) = (&save.presets[plot.preset], sites.same(plot.site));
        let grid = save.grids.iter().find(|grid| Some(grid.ground) == plot.site.ground());
        let mut intact = false;
        if let Some(home) = home {
            let draft = placer.draft(home);
            draft.next_clearing = draft.next_clearing.max(plot.next_clearing);
            rebuilt += usize::from(!plot.unplaced && gardens[home].preset().fingerprint() != preset.fingerprint);
            let ground = gardens[home].ground().map(|ground| ground.fingerprint());
            intact = ground.is_none() || !plot.unplaced && ground == grid.map(|grid| grid.fingerprint);
        }

        let mut rest = Plot { unplaced: true, ..Plot::empty(plot.site, 0) };
        for harvest in &plot.harvests {
            if !placer.harvest(plot.site, &preset.kinds[usize::from(harvest.kind)], harvest) {
                rest.harvests.push(*harvest);
            }
        }
        let growing =
            |sprouts: Option<u64>, kind: &SavedKind| sprouts.is_none_or(|at| now.age(Time(at)) < kind.grow_ms);
        for (index, clearing) in plot.clearings.iter().enumerate() {
            let matters = clearing.lifted.is_none() || preset.kinds.iter().any(|kind| growing(clearing.lifted, kind));
            if matters && !placer.clearing(plot, index, home, intact) {
                rest.clearings.push(*clearing);
            }
        }
        for (felling, found) in plot.fellings.iter().zip(&mut felled) {
            if let Some((garden, plant)) = found {
                placer.draft(garden).fell(plant, felling.sprouts.map_or(NEVER, Time));
            } else if growing(felling.sprouts, &preset.kinds[usize::from(felling.kind)]) {
                rest.fellings.push(*felling);
            }
        }
        if !rest.is_empty() {
            rest.preset = left.add_preset(preset);
            left.plots.push(rest);
        }
    }

    let Placer { drafts, missing_kinds, .. } = placer;
    for (index, draft) in drafts {
        let shift = gardens[index].tile().map_or([0; 2], |tile| tile.shift);
        gardens[index].set_records(&draft.finish(shift, now), now);
    }
    let unplaced = name(&left);
    let left = (!left.plots.is_empty() || !left.grids.is_empty()).then(|| Arc::new(left));
    gardens.iter_mut().for_each(|garden| garden.unplaced.clone_from(&left));
    Restored { time: now, rebuilt, missing_kinds, unplaced }
}

/// Gives the tiles of each saved ground their saved layout, fully grown. Returns the grids that fit no ground.
fn lay_out(grids: &[Grid], sites: &Sites, gardens: &mut [Garden]) -> Vec<Grid> {
    let shift = |grid: &Grid| grid.shift_for(&sites.grounds.get(grid.ground)?.ground);
    for (number, tiles) in sites.grounds.iter().enumerate() {
        let mut own = grids.iter().filter(|grid| grid.ground == number).peekable();
        if own.peek().is_some() {
            let blank = Records { shift: own.find_map(shift).unwrap_or_default(), ..Records::default() };
            tiles.members.iter().for_each(|&tile| gardens[tile].set_records(&blank, Time(0)));
        }
    }
    grids.iter().filter(|grid| shift(grid).is_none()).copied().collect()
}

impl Placer<'_> {
    fn draft(&mut self, garden: usize) -> &mut Draft {
        self.drafts.entry(garden).or_default()
    }

    /// Returns false if it has no place, and has not grown back.
    fn harvest(&mut self, site: Site, was: &SavedKind, saved: &SavedHarvest) -> bool {
        let old = Harvest { index: saved.index, time: Time(saved.time) };
        let unripe = was.growth().map_or(0, |it| it.first_of_size(FULL_SIZE, old.index, self.now.age(old.time)));
        let mut placed = unripe == 0;
        for index in self.sites.at(site) {
            let garden = &self.gardens[index];
            let Some(id) = garden.preset().kind_named(&was.name) else {
                if unripe > 0 && !self.missing_kinds.contains(&was.name) {
                    self.missing_kinds.push(was.name.clone());
                }
                continue;
            };
            let kind = &garden.preset().kinds()[usize::from(id.0)];
            let same = (kind.count, Some(kind.growth)) == (was.count, was.growth());
            let harvest = if same { old } else { carry_over(was, unripe, old.time, kind, self.now) };
            let whole = site.covers(self.sites.all[index]);
            let draft = self.draft(index);
            if whole && !draft.harvests.contains_key(&id.0) {
                draft.harvests.insert(id.0, harvest);
            } else {
                // One record cannot say that only a part of a tile was harvested.
                for number in (0..harvest.index).filter(|number| site.holds(garden.spot(kind.first + number))) {
                    let delay = kind.growth.sprout_delay(harvest.index - number);
                    draft.fell(kind.first + number, Time(harvest.time.0.saturating_add(delay.into())));
                }
            }
            placed = true;
        }
        placed
    }

    /// Puts one of a plot's clearings on `home` alone if that is `intact`, or else on every tile under it. Returns
    /// false if it has no place.
    fn clearing(&mut self, plot: &Plot, index: usize, home: Option<usize>, intact: bool) -> bool {
        let saved = &plot.clearings[index];
        let SavedClearing { id, tag, mut volume, lifted, .. } = *saved;
        let targets: Vec<usize> = match plot.site.ground().and_then(|ground| self.sites.grounds.get(ground)) {
            Some(tiles) if !intact => {
                volume = saved.volume_on(&tiles.ground);
                let middle = tiles.ground.tile_at(volume.center().xz()).and_then(|tile| tiles.find(tile));
                if middle.is_none() && lifted.is_none() {
                    return false;
                }
                tiles.ground.tiles_under(volume).filter_map(|tile| tiles.find(tile)).collect()
            }
            _ => home.into_iter().collect(),
        };
        let entry = ClearingEntry { id, tag, volume, lifted_age: lifted.map(|at| self.now.signed_age(Time(at))) };
        // Each tile under a clearing saved a copy of it, but equal clearings of one tile are as many.
        let equal = |other: &&SavedClearing| (other.tag, other.volume, other.lifted) == (tag, saved.volume, lifted);
        let nth = plot.clearings[..index].iter().filter(equal).count();
        if targets.iter().any(|&garden| !self.draft(garden).has_room(&entry, nth)) {
            return false;
        }
        for &garden in &targets {
            self.draft(garden).clear(entry, nth, !plot.unplaced && Some(garden) == home);
        }
        !targets.is_empty()
    }
}

/// A harvest of exactly the unripe share, so recent that none of it has ripened. Rounding never adds stock.
fn carry_over(was: &SavedKind, unripe: u32, time: Time, kind: &Kind, now: Time) -> Harvest {
    let index = (u64::from(unripe) * u64::from(kind.count)).div_ceil(was.count.max(1).into());
    let grow_ms = u64::from(kind.growth.grow_ms);
    let age = (u64::from(now.age(time)) * grow_ms / u64::from(was.grow_ms)).min(grow_ms - 1);
    Harvest { index: index as u32, time: Time(now.0.saturating_sub(age)) }
}

impl Draft {
    fn fell(&mut self, plant: u32, sprouts: Time) {
        self.fellings.entry(plant).and_modify(|known| *known = sprouts.max(*known)).or_insert(sprouts);
    }

    /// The place of the `nth` clearing that is like `entry` but for its id.
    fn copy_of(&self, entry: &ClearingEntry, nth: usize) -> Option<usize> {
        let is_copy = |&at: &usize| ClearingEntry { id: entry.id, ..self.clearings[at].0 } == *entry;
        (0..self.clearings.len()).filter(is_copy).nth(nth)
    }

    fn has_room(&self, entry: &ClearingEntry, nth: usize) -> bool {
        entry.lifted_age.is_some()
            || self.copy_of(entry, nth).is_some()
            || self.clearings.iter().filter(|(other, _)| other.lifted_age.is_none()).count() < MAX_STRUCTURES
    }

    fn clear(&mut self, entry: ClearingEntry, nth: usize, keeps_id: bool) {
        match self.copy_of(&entry, nth) {
            Some(at) if keeps_id => self.clearings[at] = (entry, true),
            Some(_) => {}
            None => self.clearings.push((entry, keeps_id)),
        }
    }

    fn finish(mut self, shift: [u16; 2], now: Time) -> Records {
        for (entry, _) in self.clearings.iter_mut().filter(|(_, has_id)| !has_id) {
            (entry.id, self.next_clearing) = (self.next_clearing, self.next_clearing.wrapping_add(1));
        }
        self.clearings.sort_by_key(|(entry, _)| entry.id);
        let age = |sprouts: Time| (sprouts != NEVER).then(|| now.signed_age(sprouts));
        Records {
            harvests: self.harvests.iter().map(|(&kind, it)| (kind, it.index, now.signed_age(it.time))).collect(),
            clearings: self.clearings.into_iter().map(|(entry, _)| entry).collect(),
            next_clearing: self.next_clearing,
            fellings: Records::pack_fellings(self.fellings.into_iter().map(|(plant, sprouts)| (plant, age(sprouts)))),
            shift,
        }
    }
}

fn name(left: &Save) -> Vec<Unplaced> {
    let (mut named, mut harvests, mut fellings) = (Vec::new(), BTreeMap::new(), BTreeMap::new());
    for plot in &left.plots {
        let host = if let Site::Host(host) = plot.site { Some(host) } else { None };
        for clearing in plot.clearings.iter().filter(|clearing| clearing.lifted.is_none()) {
            let structure = Unplaced::Structure { host, tag: clearing.tag, volume: clearing.volume };
            if host.is_some() || !named.contains(&structure) {
                named.push(structure);
            }
        }
        let kind = |kind: u8| &left.presets[plot.preset].kinds[usize::from(kind)].name;
        plot.harvests.iter().for_each(|harvest| *harvests.entry(kind(harvest.kind)).or_insert(0) += 1);
        plot.fellings.iter().for_each(|felling| *fellings.entry(kind(felling.kind)).or_insert(0) += 1);
    }
    named.extend(harvests.into_iter().map(|(kind, count)| Unplaced::Harvests { kind: kind.clone(), count }));
    named.extend(fellings.into_iter().map(|(kind, count)| Unplaced::Fellings { kind: kind.clone(), count }));
    named
}
