//! Structures and fellings: sets of plants that are no run of numbers.
//!
//! A structure is a clearing that stays until it is removed; a felling is one that starts to grow back at once. Of
//! the clearings that hold a plant, the one that let go last keeps it smallest, so the mask names only that one.

use glam::Mat4;
use serde::{Deserialize, Serialize};

use super::{Garden, Removed, Yield};
use crate::{FULL_SIZE, GardenError, KindId, PlantId, Preset, Skin, Time, Volume};

/// The most structures that may stand on one host.
pub const MAX_STRUCTURES: usize = 32;
/// The most clearings on one host: its structures, and the fellings and removed structures that are still growing back.
pub const MAX_CLEARINGS: usize = 63;

/// Names a structure within its garden. It is the same on every client, and is not reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StructureId(pub u32);

/// Something built on a host.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Structure {
    /// Its name within the garden.
    pub id: StructureId,
    /// The game's own: for example what was built, and by whom.
    pub tag: u32,
    /// Where it stands, and what it keeps clear.
    pub volume: Volume,
    /// How it follows the host's skeleton.
    pub skin: Skin,
}

impl Structure {
    /// From the structure's own space, whose origin is the middle of its volume, to that of `joint_matrices`.
    pub fn matrix(&self, joint_matrices: &[Mat4]) -> Mat4 {
        self.skin.matrix(joint_matrices) * Mat4::from_rotation_translation(self.volume.rotation(), self.volume.center())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Region {
    Plant(u32),
    Volume(Volume),
}

impl Region {
    /// The plants in it, in ascending order.
    fn plants(self, preset: &Preset) -> impl Iterator<Item = u32> {
        let candidates = match self {
            Self::Plant(plant) => plant..plant + 1,
            Self::Volume(_) => 0..preset.roots().len() as u32,
        };
        candidates.filter(move |&plant| match self {
            Self::Plant(_) => true,
            Self::Volume(volume) => volume.holds(preset.roots()[plant as usize]),
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Clearing {
    pub id: u32,
    pub tag: u32,
    pub region: Region,
    /// When its plants sprout again; `None` while a structure stands.
    pub lifted: Option<Time>,
    /// Derived from the region.
    skin: Skin,
}

impl Clearing {
    pub fn new(preset: &Preset, id: u32, tag: u32, region: Region, lifted: Option<Time>) -> Self {
        let skin = match (region, preset.host()) {
            (Region::Volume(volume), Some(host)) => host.nearest(volume.center()).skin,
            _ => Skin::ROOT,
        };
        Self { id, tag, region, lifted, skin }
    }

    fn structure(&self) -> Option<Structure> {
        match (self.region, self.lifted) {
            (Region::Volume(volume), None) => {
                Some(Structure { id: StructureId(self.id), tag: self.tag, volume, skin: self.skin })
            }
            _ => None,
        }
    }

    fn holds_until(&self) -> Time {
        self.lifted.unwrap_or(Time(u64::MAX))
    }

    /// Whether it can still keep any plant of the preset below full size.
    pub fn matters(&self, preset: &Preset, now: Time) -> bool {
        self.lifted.is_none_or(|lifted| preset.kinds().iter().any(|kind| now.age(lifted) < kind.growth.grow_ms))
    }
}

impl Garden {
    /// Places a structure and harvests the plants in its volume. They stay away until it is removed.
    pub fn build(
        &mut self,
        volume: Volume,
        tag: u32,
        now: Time,
        removed: &mut Vec<Removed>,
    ) -> Result<(StructureId, Yield), GardenError> {
        if self.structures().count() >= MAX_STRUCTURES {
            return Err(GardenError::TooManyStructures);
        }
        let clearing = Clearing::new(&self.preset, self.next_clearing, tag, Region::Volume(volume), None);
        Ok((StructureId(clearing.id), self.apply_clearing(clearing, now.max(self.changed_at), removed)?))
    }

    /// Takes a structure away and returns it. Its plants start to grow back.
    pub fn remove(&mut self, id: StructureId, now: Time) -> Result<Structure, GardenError> {
        self.apply_lift(id, now.max(self.changed_at))
    }

    /// Harvests one plant, which starts to grow back at once.
    pub fn fell_plant(&mut self, plant: PlantId, now: Time, removed: &mut Vec<Removed>) -> Result<Yield, GardenError> {
        if plant.0 as usize >= self.preset.plants().len() {
            return Err(GardenError::NoSuchPlant(plant));
        }
        self.fell(Region::Plant(plant.0), now, removed)
    }

    /// Harvests the plants in a volume, which start to grow back at once.
    pub fn fell_volume(&mut self, volume: Volume, now: Time, removed: &mut Vec<Removed>) -> Result<Yield, GardenError> {
        self.fell(Region::Volume(volume), now, removed)
    }

    /// The structures that stand, oldest first.
    pub fn structures(&self) -> impl Iterator<Item = Structure> {
        self.clearings.iter().filter_map(Clearing::structure)
    }

    fn fell(&mut self, region: Region, now: Time, removed: &mut Vec<Removed>) -> Result<Yield, GardenError> {
        let now = now.max(self.changed_at);
        if region.plants(&self.preset).all(|plant| self.size(PlantId(plant), now) == 0) {
            return Ok(Yield::NONE);
        }
        self.apply_clearing(Clearing::new(&self.preset, self.next_clearing, 0, region, Some(now)), now, removed)
    }

    /// A region that names a plant must name one of the preset's.
    pub(crate) fn apply_clearing(
        &mut self,
        clearing: Clearing,
        now: Time,
        removed: &mut Vec<Removed>,
    ) -> Result<Yield, GardenError> {
        let live = self.clearings.iter().filter(|old| old.matters(&self.preset, now)).count();
        if live >= MAX_CLEARINGS {
            return Err(GardenError::TooManyClearings);
        }
        let taken = self.take(clearing.region.plants(&self.preset), now, removed);
        self.begin_change(now);
        self.next_clearing = clearing.id.wrapping_add(1);
        let any_expired = live < self.clearings.len();
        self.clearings.retain(|old| old.matters(&self.preset, now));
        self.clearings.push(clearing);
        self.mark_from(if any_expired { 0 } else { live });
        Ok(taken)
    }

    pub(crate) fn apply_lift(&mut self, id: StructureId, now: Time) -> Result<Structure, GardenError> {
        let mut standing = self.clearings.iter_mut().filter_map(|clearing| Some((clearing.structure()?, clearing)));
        let (structure, clearing) = standing.find(|found| found.0.id == id).ok_or(GardenError::NoSuchStructure(id))?;
        clearing.lifted = Some(now);
        self.begin_change(now);
        self.mark_from(0);
        Ok(structure)
    }

    /// Writes the clearings from `first` on into the mask. From 0, that is the whole mask afresh.
    pub(super) fn mark_from(&mut self, first: usize) {
        if first == 0 {
            self.cleared.drain(..).for_each(|plant| self.mask.set_slot(plant, 0));
        }
        for (index, clearing) in self.clearings.iter().enumerate().skip(first) {
            for plant in clearing.region.plants(&self.preset) {
                match self.mask.slot(plant) {
                    0 => self.cleared.push(plant),
                    slot if self.clearings[slot - 1].holds_until() >= clearing.holds_until() => continue,
                    _ => {}
                }
                self.mask.set_slot(plant, index + 1);
            }
        }
        self.cleared.sort_unstable();
    }

    pub(super) fn size_by_clearing(&self, kind: KindId, plant: u32, now: Time) -> u16 {
        match self.mask.slot(plant) {
            0 => FULL_SIZE,
            slot => {
                let age = now.age(self.clearings[slot - 1].holds_until());
                self.preset.kinds()[kind.0 as usize].growth.size_at_age(age)
            }
        }
    }

    /// The numbers of a kind, from `number` up, that a clearing keeps below full size.
    pub(super) fn stunted_from(&self, kind: KindId, number: u32, now: Time) -> impl Iterator<Item = u32> {
        let found = &self.preset.kinds()[kind.0 as usize];
        let start = self.cleared.partition_point(|&plant| plant < found.first + number);
        self.cleared[start..]
            .iter()
            .take_while(|&&plant| plant < found.first + found.count)
            .filter(move |&&plant| self.size_by_clearing(kind, plant, now) < FULL_SIZE)
            .map(|plant| plant - found.first)
    }
}
