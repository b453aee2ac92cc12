//! Saves of versions 1 and 2, which list every garden's records by its index. Times are ages before the save's own.
//!
//! They say nothing of where a garden was, so the present gardens tell that, as far as they are the same.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;

use super::UNFIT;
use super::format::{Grid, Plot, Save, SavedClearing, SavedFelling, SavedHarvest, SavedPreset};
use super::sites::{Site, Sites};
use crate::garden::{self, ClearingEntry};
use crate::{FormatError, Garden, Preset, Time, Volume};

#[derive(Deserialize)]
pub(super) struct Version1 {
    time: u64,
    presets: Vec<SavedPreset>,
    gardens: Vec<(usize, Records1)>,
}

/// A singly felled plant was one of the clearings.
#[derive(Deserialize)]
struct Records1 {
    harvests: Vec<(u8, u32, i64)>,
    /// The id, the tag, the plants, and the age since they sprouted.
    clearings: Vec<(u32, u32, Region, Option<i64>)>,
    next_clearing: u32,
}

#[derive(Deserialize)]
enum Region {
    Plant(u32),
    Volume(Volume),
}

#[derive(Deserialize)]
pub(super) struct Version2 {
    time: u64,
    presets: Vec<SavedPreset>,
    /// An index into `presets`, and the records unless nothing has touched the garden.
    gardens: Vec<(usize, Option<Records2>)>,
}

#[derive(Default, Deserialize)]
struct Records2 {
    /// The kind, index and age of each.
    harvests: Vec<(u8, u32, i64)>,
    clearings: Vec<ClearingEntry>,
    next_clearing: u32,
    /// How many plants lie between each and the one before, and its age unless it is for good.
    fellings: Vec<(u32, Option<i64>)>,
}

impl Version1 {
    pub fn migrate(self) -> Result<Version2, FormatError> {
        let gardens = self.gardens.into_iter().map(|(preset, records)| Ok((preset, Some(records.migrate()?))));
        Ok(Version2 { time: self.time, presets: self.presets, gardens: gardens.collect::<Result<_, FormatError>>()? })
    }
}

impl Records1 {
    fn migrate(self) -> Result<Records2, FormatError> {
        let (mut clearings, mut felled) = (Vec::new(), BTreeMap::<u32, i64>::new());
        for (id, tag, region, lifted_age) in self.clearings {
            match region {
                Region::Volume(volume) => clearings.push(ClearingEntry { id, tag, volume, lifted_age }),
                Region::Plant(plant) => {
                    // Of two fellings of one plant, the later counts.
                    let age = lifted_age.ok_or(UNFIT)?;
                    felled.entry(plant).and_modify(|known| *known = age.min(*known)).or_insert(age);
                }
            }
        }
        let fellings = garden::Records::pack_fellings(felled.into_iter().map(|(plant, age)| (plant, Some(age))));
        Ok(Records2 { harvests: self.harvests, clearings, next_clearing: self.next_clearing, fellings })
    }
}

impl Version2 {
    pub fn migrate(self, gardens: &[Garden]) -> Result<Save, FormatError> {
        let verdicts: Vec<_> = self.presets.iter().map(|preset| is_of_tiles(preset, gardens)).collect();
        let (mut hosts, mut tiles) = (Vec::new(), Vec::new());
        for (index, (preset, records)) in self.gardens.into_iter().enumerate() {
            let by_index = || gardens.get(index).or(gardens.last()).is_some_and(|garden| garden.ground().is_some());
            let is_tile = verdicts.get(preset).ok_or(UNFIT)?.unwrap_or_else(by_index);
            let site =
                if is_tile { Site::Numbered { index: tiles.len(), of: 0 } } else { Site::Host(hosts.len() as u32) };
            let plot = records.unwrap_or_default().migrate(site, preset, &self.presets[preset], Time(self.time))?;
            if is_tile { tiles.push(plot) } else { hosts.push(plot) }
        }
        let grids = locate(&mut tiles, &Sites::new(gardens), gardens);
        tiles.retain(|plot| !plot.is_empty() || plot.next_clearing != 0);
        hosts.append(&mut tiles);
        Ok(Save { time: self.time, presets: self.presets, grids, plots: hosts })
    }
}

/// Whether a saved preset is that of tiles, if the present tiles or the present hosts alone have one like it.
fn is_of_tiles(saved: &SavedPreset, gardens: &[Garden]) -> Option<bool> {
    let same = |preset: &Arc<Preset>| preset.fingerprint() == saved.fingerprint;
    let alike =
        |it: &Arc<Preset>| it.kinds().iter().map(|kind| &kind.name).eq(saved.kinds.iter().map(|kind| &kind.name));
    let verdict = |test: &dyn Fn(&Arc<Preset>) -> bool| {
        let wearers = || gardens.iter().filter(|garden| garden.possible_presets().iter().any(test));
        let [hosts, tiles] = [false, true].map(|tile| wearers().any(|garden| garden.ground().is_some() == tile));
        (hosts != tiles).then_some(tiles)
    };
    verdict(&same).or_else(|| verdict(&alike))
}

/// Gives the saved tiles the squares of the present ones, if whole grounds have as many and each clearing is on its
/// tile. Returns the grids of those grounds.
fn locate(plots: &mut [Plot], sites: &Sites, gardens: &[Garden]) -> Vec<Grid> {
    let (mut grids, mut present) = (Vec::new(), Vec::<usize>::new());
    for (number, tiles) in sites.grounds.iter().enumerate() {
        if present.len() < plots.len() {
            present.extend(&tiles.members);
            grids.push(Grid::new(number, &tiles.ground, [0; 2]));
        }
    }
    let lies_on = |plot: &Plot, garden: &Garden| {
        let under = |tile: &crate::ground::Tile, volume| tile.ground.tiles_under(volume).any(|id| id == tile.id());
        garden.tile().is_some_and(|tile| plot.clearings.iter().all(|clearing| under(tile, clearing.volume)))
    };
    let as_many = present.len() == plots.len();
    let lined_up = as_many && plots.iter().zip(&present).all(|(plot, &garden)| lies_on(plot, &gardens[garden]));
    // A count that is the same and yet does not line up will never tell the squares.
    let of = if as_many { 0 } else { plots.len() };
    for (index, plot) in plots.iter_mut().enumerate() {
        plot.site = if lined_up { sites.all[present[index]] } else { Site::Numbered { index, of } };
    }
    grids
}

impl Records2 {
    fn migrate(self, site: Site, index: usize, preset: &SavedPreset, now: Time) -> Result<Plot, FormatError> {
        let time = |age: i64| now.before(age).0;
        let harvests = self.harvests.iter().map(|&(kind, index, age)| SavedHarvest { kind, index, time: time(age) });
        let clearings = self.clearings.iter().map(|&ClearingEntry { id, tag, volume, lifted_age }| SavedClearing {
            id,
            tag,
            volume,
            lifted: lifted_age.map(time),
            floor: None,
        });
        let mut next = 0_u32;
        let fellings = self.fellings.iter().map(|&(gap, age)| {
            let plant = next.checked_add(gap).ok_or(UNFIT)?;
            next = plant.saturating_add(1);
            let mut end = 0;
            let kind = preset.kinds.iter().position(|kind| {
                end += u64::from(kind.count);
                u64::from(plant) < end
            });
            Ok(SavedFelling { kind: kind.ok_or(UNFIT)? as u8, plant, spot: None, sprouts: age.map(time) })
        });
        Ok(Plot {
            harvests: harvests.collect(),
            clearings: clearings.collect(),
            next_clearing: self.next_clearing,
            fellings: fellings.collect::<Result<_, FormatError>>()?,
            ..Plot::empty(site, index)
        })
    }
}
