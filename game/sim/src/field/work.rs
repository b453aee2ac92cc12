//! The rules for changing what grows and stands on the ground.

use glam::{IVec2, Quat, Vec2, Vec3, Vec3Swizzles};
use hemiola_foliage::{DebrisQueue, Garden, HostId, PlantId, Removed, StructureId, Time, Volume};
use serde::{Deserialize, Serialize};

use super::Field;
use crate::creature::Valley;
use crate::rules::yield_of;
use crate::structure::crowd;
use crate::{Event, Pack, Refusal, StructureKind, Terrain};

/// The radius of the patch that one stroke mows, in metres.
pub(super) const SWATH: f32 = 1.6;

/// A change to the ground of the player's map. A place is an x and a z in millimetres.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum GroundWork {
    /// Takes all that grows in a patch. [`Game::mowing`](crate::Game::mowing) makes these.
    Mow {
        /// Its middle.
        at: [i32; 2],
    },
    /// Takes one plant. [`Game::aim_at_ground`](crate::Game::aim_at_ground) makes these.
    Fell {
        /// The tile's [`HostId`].
        tile: u32,
        /// An index into its preset's plants.
        plant: u32,
        /// Whether it never grows back.
        uproot: bool,
    },
    /// Pays for a structure, and takes the plants in its way.
    /// [`Game::preview_on_ground`](crate::Game::preview_on_ground) makes these.
    Build {
        /// What.
        kind: StructureKind,
        /// The middle of its base.
        at: [i32; 2],
        /// About the vertical, in 256ths of a circle.
        turn: u8,
    },
    /// Takes a structure down, for what it cost. [`Game::aim_at_ground`](crate::Game::aim_at_ground) makes these.
    Remove {
        /// The [`HostId`] of the tile under its middle.
        tile: u32,
        /// Its [`StructureId`] there.
        structure: u32,
    },
}

pub(super) fn to_place(at: Vec2) -> [i32; 2] {
    (at * 1000.0).round().as_ivec2().into()
}

pub(super) fn from_place(terrain: &Terrain, at: [i32; 2]) -> Vec3 {
    let at = IVec2::from(at).as_vec2() / 1000.0;
    at.extend(terrain.height(at.x, at.y)).xzy()
}

impl Field {
    /// Checks that a structure could go up, and returns the volume that it would clear.
    pub(super) fn survey(
        &self,
        terrain: &Terrain,
        gardens: &[Garden],
        pack: Pack,
        kind: StructureKind,
        base: Vec3,
        turn: u8,
    ) -> Result<Volume, Refusal> {
        let (volume, shortfall) = (kind.volume(base, turn, 1.0), pack.shortfall(kind.cost()));
        let around = self.ground.tiles_in(base.xz() - 4.0, base.xz() + 4.0);
        if terrain.normal(base.x, base.z).y < 0.95 {
            Err(Refusal::NoFooting)
        } else if around.flat_map(|tile| gardens[tile.0 as usize].structures()).any(|it| crowd(it.volume, volume)) {
            Err(Refusal::Crowded)
        } else if !shortfall.is_empty() {
            Err(Refusal::Short(shortfall))
        } else {
            Ok(volume)
        }
    }
}

impl GroundWork {
    /// Where in the world it happens, if what it names is there.
    pub(crate) fn site(self, valley: &Valley, gardens: &[Garden]) -> Option<Vec3> {
        let field = valley.field()?;
        let own = |tile: u32| field.tiles.contains(&(tile as usize)).then_some(HostId(tile));
        match self {
            Self::Mow { at } | Self::Build { at, .. } => Some(from_place(&valley.terrain, at)),
            Self::Fell { tile, plant, .. } => {
                Some(gardens[own(tile)?.0 as usize].plant(PlantId(plant))?.transform.translation)
            }
            Self::Remove { tile, structure } => {
                Some(field.ground.structures(gardens, own(tile)?).find(|it| it.id.0 == structure)?.volume.center())
            }
        }
    }

    /// Does it, if it lies within `reach` metres of `player`. The plants that go are handed to `debris`.
    pub(crate) fn carry_out(
        self,
        valley: &Valley,
        gardens: &mut [Garden],
        (player, reach): (Vec3, f32),
        pack: &mut Pack,
        now: Time,
        mut debris: Option<&mut DebrisQueue>,
    ) -> Result<Event, Refusal> {
        let (field, site) = valley.field().zip(self.site(valley, gardens)).ok_or(Refusal::NotThere)?;
        if site.distance(player) > reach {
            return Err(Refusal::OutOfReach);
        }
        let (mut plants, mut gained, removed) = (0, Pack::default(), &mut Vec::new());
        let mut gather = |gardens: &mut [Garden], tile: HostId, removed: &mut Vec<Removed>| {
            plants += removed.len() as u32;
            gained = gained.with(yield_of(&gardens[tile.0 as usize], removed));
            debris.iter_mut().for_each(|debris| debris.push(gardens, tile, removed));
            removed.clear();
        };
        match self {
            Self::Mow { .. } => {
                let swath = Volume::cylinder(site, SWATH, SWATH, Quat::IDENTITY);
                field.ground.fell_volume(gardens, swath, now, removed, gather)?;
            }
            Self::Fell { tile, plant, uproot } => {
                let (garden, plant) = (&mut gardens[tile as usize], PlantId(plant));
                if garden.size(plant, now) == 0 {
                    return Err(Refusal::NotThere);
                }
                let fell = if uproot { Garden::uproot_plant } else { Garden::fell_plant };
                fell(garden, plant, now, removed)?;
                gather(gardens, HostId(tile), removed);
            }
            Self::Build { kind, turn, .. } => {
                let volume = field.survey(&valley.terrain, gardens, *pack, kind, site, turn)?;
                field.ground.build(gardens, volume, kind as u32, now, removed, gather)?;
                *pack = pack.without(kind.cost()).with(gained);
                return Ok(Event::Built { creature: None, kind, gained });
            }
            Self::Remove { tile, structure } => {
                let kind =
                    StructureKind::of(&field.ground.remove(gardens, HostId(tile), StructureId(structure), now)?);
                *pack = pack.with(kind.cost());
                return Ok(Event::Removed { creature: None, kind });
            }
        }
        *pack = pack.with(gained);
        if plants == 0 { Err(Refusal::NothingToTake) } else { Ok(Event::Harvested { creature: None, plants, gained }) }
    }
}
