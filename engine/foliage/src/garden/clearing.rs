//! Structures and felled volumes: sets of plants that are no run of numbers.
//!
//! A structure is a clearing that stays until it is removed; a felled volume is one that starts to grow back at once. Of
//! the clearings that hold a plant, the one that let go last keeps it smallest, so the mask names only that one.
//!
//! The mask has few slots. When they are full, the plants of the older clearings that have let go become fellings,
//! which changes no size.

use glam::Mat4;

use super::{Felling, Garden, Removed, Yield};
use crate::ground::Tile;
use crate::{FULL_SIZE, GardenError, KindId, PlantId, Preset, Skin, Time, Volume};

/// The most structures that may stand on one host.
pub const MAX_STRUCTURES: usize = 32;
/// The clearings that a mask can name.
pub(super) const SLOTS: usize = super::mask::SLOT_MASK as usize;
/// So many felled volumes keep their slots when room is made, since a server may not have sent them yet.
const RECENT: usize = 15;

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

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Clearing {
    pub id: u32,
    pub tag: u32,
    pub volume: Volume,
    /// When its plants sprout again; `None` while a structure stands.
    pub lifted: Option<Time>,
    /// As [`Felling::serial`].
    serial: u32,
    /// Derived from the volume.
    skin: Skin,
}

impl Clearing {
    pub fn new(preset: &Preset, id: u32, tag: u32, volume: Volume, lifted: Option<Time>) -> Self {
        let skin = preset.host().map_or(Skin::ROOT, |host| host.nearest(volume.center()).skin);
        Self { id, tag, volume, lifted, serial: 0, skin }
    }

    fn structure(&self) -> Option<Structure> {
        let Self { id, tag, volume, lifted, skin, .. } = *self;
        lifted.is_none().then_some(Structure { id: StructureId(id), tag, volume, skin })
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
        let clearing = Clearing::new(&self.preset, self.next_clearing, tag, volume, None);
        Ok((StructureId(clearing.id), self.apply_clearing(clearing, now.max(self.changed_at), removed)?))
    }

    /// Takes a structure away and returns it. Its plants start to grow back.
    pub fn remove(&mut self, id: StructureId, now: Time) -> Result<Structure, GardenError> {
        self.apply_lift(id, now.max(self.changed_at))
    }

    /// Harvests the plants in a volume, which start to grow back at once. Any number of volumes may be felled.
    pub fn fell_volume(&mut self, volume: Volume, now: Time, removed: &mut Vec<Removed>) -> Result<Yield, GardenError> {
        let now = now.max(self.changed_at);
        if self.rooted_in(volume).all(|plant| self.size(PlantId(plant), now) == 0) {
            return Ok(Yield::NONE);
        }
        self.apply_clearing(Clearing::new(&self.preset, self.next_clearing, 0, volume, Some(now)), now, removed)
    }

    /// The structures that stand, oldest first.
    pub fn structures(&self) -> impl Iterator<Item = Structure> {
        self.clearings.iter().filter_map(Clearing::structure)
    }

    /// Whether it can take one more structure.
    pub(crate) fn check_room(&self) -> Result<(), GardenError> {
        if self.structures().count() < MAX_STRUCTURES { Ok(()) } else { Err(GardenError::TooManyStructures) }
    }

    fn rooted_in(&self, volume: Volume) -> impl Iterator<Item = u32> {
        rooted_in(&self.preset, self.tile.as_ref(), volume)
    }

    pub(crate) fn apply_clearing(
        &mut self,
        clearing: Clearing,
        now: Time,
        removed: &mut Vec<Removed>,
    ) -> Result<Yield, GardenError> {
        if clearing.lifted.is_none() {
            self.check_room()?;
        }
        let taken = self.take(self.rooted_in(clearing.volume), now, removed);
        self.begin_change(now);
        self.next_clearing = clearing.id.wrapping_add(1);
        let serial = self.take_serial();
        self.push_clearing(Clearing { serial, ..clearing }, now);
        Ok(taken)
    }

    pub(super) fn push_clearing(&mut self, clearing: Clearing, now: Time) {
        self.free_slots(now);
        self.clearings.push(clearing);
        self.mark_from(self.clearings.len() - 1);
    }

    /// Drops the clearings that have grown back. If the slots are full, the older ones that have let go follow.
    fn free_slots(&mut self, now: Time) {
        let mut spare = if self.clearings.len() < SLOTS { SLOTS } else { RECENT };
        let mut stays = [false; SLOTS];
        for (stays, clearing) in stays.iter_mut().zip(&self.clearings).rev() {
            *stays = clearing.lifted.is_none() || spare > 0 && clearing.matters(&self.preset, now);
            spare -= usize::from(*stays && clearing.lifted.is_some());
        }
        if !stays[..self.clearings.len()].contains(&false) {
            return;
        }
        let mut new_slots = [0; SLOTS];
        for (old, new) in (0..SLOTS).filter(|&old| stays[old]).zip(1..) {
            new_slots[old] = new;
        }
        let mut felled = Vec::new();
        self.cleared.retain(|&plant| {
            let old = self.mask.slot(plant) - 1;
            self.mask.set_slot(plant, new_slots[old]);
            let clearing = &self.clearings[old];
            let felling = Felling { plant, serial: clearing.serial, sprouts: clearing.holds_until() };
            if !stays[old] && felling.matters(&self.preset, now) {
                felled.push(felling);
            }
            stays[old]
        });
        let mut stays = stays.into_iter();
        self.clearings.retain(|_| stays.next() == Some(true));
        self.merge_fellings(felled, now);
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
            for plant in rooted_in(&self.preset, self.tile.as_ref(), clearing.volume) {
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

    /// The size that clearings and fellings leave a plant.
    pub(super) fn size_by_clearing(&self, kind: KindId, plant: u32, now: Time) -> u16 {
        let by_volume = match self.mask.slot(plant) {
            0 => FULL_SIZE,
            slot => {
                let age = now.age(self.clearings[slot - 1].holds_until());
                self.preset.kinds()[kind.0 as usize].growth.size_at_age(age)
            }
        };
        by_volume.min(self.size_by_felling(plant, now))
    }

    /// The numbers of a kind, from `number` up, that a clearing or a felling keeps below full size.
    pub(super) fn stunted_from(&self, kind: KindId, number: u32, now: Time) -> impl Iterator<Item = u32> {
        let found = &self.preset.kinds()[kind.0 as usize];
        let start = found.first + number;
        let mut cleared =
            self.cleared[self.cleared.partition_point(|&plant| plant < start)..].iter().copied().peekable();
        let felled = &self.fellings[self.fellings.partition_point(|felling| felling.plant < start)..];
        let mut felled = felled.iter().map(|felling| felling.plant).peekable();
        let merged = std::iter::from_fn(move || {
            let next = *cleared.peek().into_iter().chain(felled.peek()).min()?;
            cleared.next_if_eq(&next).or(felled.next_if_eq(&next))
        });
        merged
            .take_while(|&plant| plant < found.first + found.count)
            .filter(move |&plant| self.size_by_clearing(kind, plant, now) < FULL_SIZE)
            .map(|plant| plant - found.first)
    }

    /// The same, with those that do not grow on this tile of ground.
    pub(super) fn unripe_from(&self, kind: KindId, number: u32, now: Time) -> impl Iterator<Item = u32> {
        let found = &self.preset.kinds()[kind.0 as usize];
        let mut stunted = self.stunted_from(kind, number, now).peekable();
        let mut numbers = number..found.count;
        std::iter::from_fn(move || match &self.tile {
            None => stunted.next(),
            Some(tile) => numbers.find(|&number| {
                stunted.next_if_eq(&number).is_some() || !tile.grows(&self.preset, found.first + number)
            }),
        })
    }
}

/// The plants whose roots a volume holds, in ascending order.
fn rooted_in<'a>(preset: &'a Preset, tile: Option<&'a Tile>, volume: Volume) -> impl Iterator<Item = u32> + 'a {
    (0..preset.plants().len() as u32).filter(move |&plant| match tile {
        None => volume.holds(preset.roots()[plant as usize]),
        Some(tile) => tile.is_rooted_in(preset, plant, &volume),
    })
}
