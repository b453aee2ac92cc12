//! The part of [`Game`] that is about maps.

use hemiola_nav::Grid;
use hemiola_world::Runtime;

use super::Game;
use crate::maps::Visit;
use crate::online::Online;
use crate::world::{World, WorldMut};
use crate::{Atlas, GameError, Map, Notice};

impl Game {
    /// Whether it would normally be given an [`Atlas`]: its scene has maps, or its server does.
    pub fn wants_maps(&self) -> bool {
        self.world.online.as_ref().map_or(self.config.scene.has_maps(), |online| online.server_maps().is_some())
    }

    /// Lays maps over the valley. The player goes to the start of the map `first`, or with `None` stays beside the
    /// Elder, on the first map. Call it once, before the first step. A connected game needs its server's maps.
    pub fn open_atlas(&mut self, atlas: Atlas, first: Option<usize>) -> Result<(), GameError> {
        if self.world.maps.is_some() || self.frames > 0 {
            return Err(GameError::Config("maps are opened once, before the first step".into()));
        }
        if self.world.online.as_ref().is_some_and(|online| online.server_maps() != Some(atlas.fingerprint())) {
            return Err(GameError::OtherMaps);
        }
        let _memory = self.memory.enter();
        let World { current, valley, creatures, walker, play, animals, budget, users, maps, online, .. } =
            &mut self.world;
        let mut world = WorldMut { valley, creatures, walker, play, animals, budget };
        let mut session = online.as_mut().map(Online::session);
        let mut visit = Visit::new(atlas, &self.config, &self.jobs, &mut world, current.clock, session.as_deref_mut());
        visit.draw_on(users);
        if let Some(map) = first {
            visit.travel(map, &mut world, current.clock, session);
        }
        *maps = Some(visit);
        Ok(())
    }

    /// The maps that [`Input::travel`](crate::Input::travel) leads to. There are none without an atlas.
    pub fn maps(&self) -> &[Map] {
        self.world.maps.as_ref().map_or(&[], Visit::maps)
    }

    /// Which of the [`maps`](Self::maps) the player is on.
    pub fn map(&self) -> Option<usize> {
        self.world.maps.as_ref().map(|visit| visit.present)
    }

    /// The present map's actors, as far as they are loaded. Their y counts from the ground.
    pub fn actors(&self) -> Option<&Runtime> {
        self.world.maps.as_ref().map(Visit::runtime)
    }

    /// Where the player can walk on the present map, with its gates as they are now. It knows nothing of creatures.
    pub fn navigation(&self) -> Option<&Grid> {
        self.actors().map(Runtime::navigation)
    }

    /// What the maps had to say in the last step.
    pub fn notices(&self) -> &[Notice] {
        self.world.maps.as_ref().map_or(&[], |visit| &visit.notices)
    }

    /// What is wrong with the present map just now, each with its file and line.
    pub fn map_troubles(&self) -> &[String] {
        self.world.maps.as_ref().map_or(&[], Visit::troubles)
    }

    /// Changes whenever travel or a new ground exchanges the [`terrain`](Self::terrain). The animals and
    /// [`seconds`](Self::seconds) then start afresh.
    pub fn terrain_version(&self) -> u32 {
        self.world.valley.terrain_version
    }
}
