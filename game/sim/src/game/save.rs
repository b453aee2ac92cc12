//! The part of [`Game`] that saves a game played alone, and goes on from one.

use std::time::Duration;

use glam::Vec3;

use super::Game;
use crate::maps::Visit;
use crate::player::{Surroundings, Walker};
use crate::save::{self, Solo};
use crate::world::{World, WorldMut};
use crate::{CreatureId, Player, Resumed, SaveError};

impl Game {
    /// While this stays the same, a save loses only growth, timers and the player's steps.
    pub fn revision(&self) -> u64 {
        self.world.play.changes + self.world.maps.as_ref().map_or(0, Visit::changes)
    }

    /// The gardens, ground, structures, changed actors, timers, clock and player, as the bytes of a save file.
    pub fn save(&self) -> Vec<u8> {
        let World { valley, play, maps, .. } = &self.world;
        let Player { position, heading, riding, .. } = self.player();
        let map = self.map().map(|map| self.maps()[map].name().to_owned());
        let mut records = self.records.clone();
        records.solo =
            Some(Solo { pack: play.pack, progress: play.progress, map, position: position.into(), heading, riding });
        if let Some(visit) = maps {
            visit.save(&mut records.maps);
        }
        let plans = maps.as_ref().map_or(Vec::new(), Visit::plans);
        save::write(&self.config, valley, &plans, &play.gardens, records, self.now())
    }

    /// Goes on from a save, which must have as many creatures. Call it on a game played alone, once that has its
    /// content and before the first step. A player who was sent to a map stays there. On an error nothing has changed.
    pub fn restore(&mut self, bytes: &[u8]) -> Result<Resumed, SaveError> {
        let _memory = self.memory.enter();
        let World { current, valley, creatures, walker, play, animals, budget, users, maps, .. } = &mut self.world;
        let plans = maps.as_ref().map_or(Vec::new(), Visit::plans);
        let (mut resumed, mut records) = save::read(bytes, valley, &plans, &mut play.gardens)?;
        current.clock = Duration::from_millis(resumed.time.0);
        let mut world = WorldMut { valley, creatures, walker, play, animals, budget };

        let solo = records.solo.take();
        if let Some(solo) = &solo {
            (world.play.pack, world.play.progress) = (solo.pack, solo.progress);
        }
        let was_sent = maps.as_ref().is_some_and(|visit| visit.has_travelled);
        let returns = |solo: &Solo| match (maps.as_mut(), &solo.map) {
            (Some(visit), Some(map)) => visit.return_to(map, &mut world, current.clock),
            (visit, map) => visit.is_none() && map.is_none(),
        };
        let place = solo.filter(|_| !was_sent).filter(returns);
        *world.creatures = world.valley.ids().map(|id| world.valley.creature(id, current.clock)).collect();
        if !was_sent {
            put_back(place, &mut world, resumed.time);
        }
        if let Some(visit) = maps {
            visit.restore(&mut records.maps, &self.config, &self.jobs, &mut world);
            visit.draw_on(users);
        }
        resumed.note_maps(&records.maps);
        self.records = records;
        Ok(resumed)
    }
}

/// Puts the player where the save has it, or else beside the Elder.
fn put_back(solo: Option<Solo>, world: &mut WorldMut<'_>, now: hemiola_foliage::Time) {
    let WorldMut { valley, creatures, walker, play, .. } = world;
    **walker = Walker::new(valley, &creatures[CreatureId::ELDER.index()], walker.player.id);
    let sound = |solo: &Solo| Vec3::from(solo.position).is_finite() && solo.heading.is_finite();
    if let Some(Solo { position, heading, riding, .. }) = solo.filter(sound) {
        walker.set_down(position.into(), heading);
        walker.player.riding = riding.filter(|creature| creature.index() < creatures.len());
        walker.reseat(Surroundings { valley, creatures, gardens: &play.gardens, now });
    }
}
