//! The body of a garden save. Lengths are in millimetres, and times are the game's own.

use glam::Vec3Swizzles;
use serde::{Deserialize, Serialize};

use super::sites::Site;
use crate::garden::NEVER;
use crate::{Garden, Ground, Growth, MAX_PLANTS, Preset, Time, Volume};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Save {
    pub(super) time: u64,
    pub(super) presets: Vec<SavedPreset>,
    /// One for each ground, and then those that the grounds had before.
    pub(super) grids: Vec<Grid>,
    pub(super) plots: Vec<Plot>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct SavedPreset {
    pub fingerprint: u64,
    pub kinds: Vec<SavedKind>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct SavedKind {
    pub name: String,
    pub count: u32,
    sprout_interval: u32,
    pub grow_ms: u32,
}

/// How a ground's tiles lay.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Grid {
    pub ground: usize,
    pub fingerprint: u64,
    origin: [i32; 2],
    tile_size: u32,
    shift: [u16; 2],
}

/// What play did to one host or tile.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Plot {
    pub site: Site,
    /// An index into [`Save::presets`], whose kinds its records name.
    pub preset: usize,
    /// Whether it is what an earlier restore found no place for.
    pub unplaced: bool,
    pub harvests: Vec<SavedHarvest>,
    pub clearings: Vec<SavedClearing>,
    pub next_clearing: u32,
    pub fellings: Vec<SavedFelling>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct SavedHarvest {
    pub kind: u8,
    pub index: u32,
    pub time: u64,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct SavedClearing {
    pub id: u32,
    pub tag: u32,
    pub volume: Volume,
    pub lifted: Option<u64>,
    /// The height of the ground under its middle, if that is known.
    pub floor: Option<i32>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct SavedFelling {
    pub kind: u8,
    /// Its index in the preset, which spares a search while that is unchanged.
    pub plant: u32,
    /// As by [`Garden::spot`]. Older saves lack it.
    pub spot: Option<[i32; 3]>,
    /// `None` if it is uprooted.
    pub sprouts: Option<u64>,
}

impl Save {
    /// Returns its index.
    pub(super) fn add_preset(&mut self, preset: &SavedPreset) -> usize {
        self.presets.iter().position(|known| known == preset).unwrap_or_else(|| {
            self.presets.push(preset.clone());
            self.presets.len() - 1
        })
    }

    /// Whether every index in it names something, and every kind is one that a preset could have.
    pub(super) fn is_sound(&self) -> bool {
        let fits = |plot: &Plot, kinds: &[SavedKind]| {
            let count = |kind: u8| kinds.get(usize::from(kind)).map(|kind| kind.count);
            plot.harvests.iter().all(|harvest| Some(harvest.index) <= count(harvest.kind))
                && plot.fellings.iter().all(|felling| count(felling.kind).is_some())
        };
        self.presets.iter().flat_map(|preset| &preset.kinds).all(|kind| kind.growth().is_some())
            && self.plots.iter().all(|plot| self.presets.get(plot.preset).is_some_and(|it| fits(plot, &it.kinds)))
    }
}

impl SavedPreset {
    pub fn new(preset: &Preset) -> Self {
        let kinds = preset.kinds().iter().map(|kind| SavedKind {
            name: kind.name.clone(),
            count: kind.count,
            sprout_interval: kind.growth.sprout_interval,
            grow_ms: kind.growth.grow_ms,
        });
        Self { fingerprint: preset.fingerprint(), kinds: kinds.collect() }
    }
}

impl SavedKind {
    pub fn growth(&self) -> Option<Growth> {
        Growth::new(self.sprout_interval, self.grow_ms, self.count).ok().filter(|_| self.count as usize <= MAX_PLANTS)
    }
}

impl Grid {
    pub fn new(number: usize, ground: &Ground, shift: [u16; 2]) -> Self {
        let maps = ground.maps();
        Self {
            ground: number,
            fingerprint: ground.fingerprint(),
            origin: maps.origin,
            tile_size: maps.tile_size,
            shift,
        }
    }

    /// The shift that gives a ground this layout, if its tiles are the same squares of the world.
    pub fn shift_for(&self, ground: &Ground) -> Option<[u16; 2]> {
        let (maps, size) = (ground.maps(), i64::from(ground.maps().tile_size));
        let moved = [0, 1].map(|axis| i64::from(maps.origin[axis]) - i64::from(self.origin[axis]));
        let lined_up = maps.tile_size == self.tile_size && moved.iter().all(|along| along % size == 0);
        lined_up.then(|| [0, 1].map(|axis| self.shift[axis].wrapping_add((moved[axis] / size) as u16)))
    }
}

impl Plot {
    pub fn empty(site: Site, preset: usize) -> Self {
        let (harvests, clearings, fellings) = Default::default();
        Self { site, preset, unplaced: false, harvests, clearings, next_clearing: 0, fellings }
    }

    /// All that still matters of a garden at `now`.
    pub fn new(garden: &Garden, site: Site, now: Time) -> Self {
        let harvests = garden.harvests().iter().zip(0..=u8::MAX).filter(|(harvest, _)| harvest.index > 0);
        let harvests = harvests.map(|(it, kind)| SavedHarvest { kind, index: it.index, time: it.time.0 });
        let clearings = garden.clearings().iter().filter(|clearing| clearing.matters(garden.preset(), now));
        let clearings = clearings.map(|clearing| SavedClearing {
            id: clearing.id,
            tag: clearing.tag,
            volume: clearing.volume,
            lifted: clearing.lifted.map(|time| time.0),
            floor: garden.ground().map(|ground| floor_under(clearing.volume, ground)),
        });
        let fellings = garden.live_fellings(now).map(|felling| SavedFelling {
            kind: garden.preset().plants()[felling.plant as usize].kind.0,
            plant: felling.plant,
            spot: Some(garden.spot(felling.plant)),
            sprouts: (felling.sprouts != NEVER).then_some(felling.sprouts.0),
        });
        Self {
            harvests: harvests.collect(),
            clearings: clearings.collect(),
            next_clearing: garden.next_clearing(),
            fellings: fellings.collect(),
            ..Self::empty(site, 0)
        }
    }

    pub fn is_empty(&self) -> bool {
        self.harvests.is_empty() && self.clearings.is_empty() && self.fellings.is_empty()
    }
}

impl SavedClearing {
    /// Its volume, as far above a ground as it was above the old one.
    pub fn volume_on(&self, ground: &Ground) -> Volume {
        self.volume.raised(self.floor.map_or(0, |floor| floor_under(self.volume, ground).saturating_sub(floor)))
    }
}

fn floor_under(volume: Volume, ground: &Ground) -> i32 {
    (ground.height(volume.center().xz()) * 1000.0).round() as i32
}
