//! The part of [`Game`] that is about an artist's own ground.

use std::sync::Arc;

use hemiola_foliage::{DebrisQueue, Ground, HostId};

use super::Game;
use crate::field::Fields;
use crate::player::Walker;
use crate::save::carry_over;
use crate::terrain::RIM;
use crate::world::World;
use crate::{CreatureId, GameError, Terrain};

impl Game {
    /// What the [first tile](hemiola_foliage::GroundBuilder::first_tile) of a ground for this game must be.
    pub fn first_tile(&self) -> HostId {
        HostId(self.world.creatures.len() as u32)
    }

    /// Puts the whole game, with any maps, on a ground that is centred on the origin. What play has done to an
    /// earlier such ground carries over, and the animals start afresh. On an error nothing changes.
    pub fn replace_ground(&mut self, ground: Arc<Ground>) -> Result<(), GameError> {
        if self.world.online.is_some() {
            return Err(GameError::Connected);
        }
        if ground.tile_at(ground.corners()[0]) != Some(self.first_tile()) {
            return Err(GameError::Config("the ground's tiles must follow the creatures' gardens".into()));
        }
        let _memory = self.memory.enter();
        let World { current, valley, creatures, walker, play, animals, budget, maps, .. } = &mut self.world;
        let is_reload = valley.terrain.is_own();
        valley.terrain = Arc::new(Terrain::under(ground.clone(), valley.reach + RIM));
        valley.fields = Fields::only(&valley.terrain, ground, creatures.len());
        // Whatever awaits its debris is let go, since the tiles that it is on are about to be.
        play.debris.settings.plants_per_frame = u32::MAX;
        play.debris.spawn(&mut play.gardens, |_, _| Default::default());
        play.debris = DebrisQueue::default();
        let old = play.gardens.split_off(creatures.len());
        valley.fields.add_tiles(&mut play.gardens);
        if is_reload {
            carry_over(&old, &mut play.gardens[creatures.len()..], current.clock.into());
        }
        if let Some(visit) = maps {
            visit.replace_terrain(valley, &mut play.gardens);
        }
        *creatures = valley.ids().map(|id| valley.creature(id, current.clock)).collect();
        if self.frames == 0 && maps.is_none() {
            *walker = Walker::new(valley, &creatures[CreatureId::ELDER.index()], walker.player.id);
        }
        animals.repopulate(budget, valley.terrain.clone(), walker.player.position);
        valley.terrain_version += 1;
        Ok(())
    }
}
