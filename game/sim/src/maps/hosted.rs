//! The maps as a server has them: each streams around the players on it, and runs its scripts.

use std::sync::Arc;
use std::time::Duration;

use glam::Vec3;
use hemiola_foliage::Garden;
use hemiola_jobs::Jobs;
use hemiola_world::{ActorId, Change, Source};
use serde::{Deserialize, Serialize};

use super::{Atlas, Gift, Notice, SavedMaps, Site, add, items, make_way, saved};
use crate::field::Fields;
use crate::terrain::TerrainPlan;
use crate::{Config, Event, Pack, Terrain};

/// What a server tells a client of its scripts' work.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum MapNews {
    Changed(u8, ActorId, Change),
    Said(String),
}

pub(crate) struct Hosted {
    atlas: Atlas,
    sites: Vec<Site>,
    pub notices: Vec<Notice>,
}

impl Hosted {
    pub(crate) fn new(atlas: Atlas, config: &Config, scene: &Arc<Terrain>) -> Self {
        let (jobs, mut notices) = (Jobs::new(0), Vec::new());
        let mut sites: Vec<_> = atlas.0.iter().map(|map| Site::new(map, config, scene, &jobs, true)).collect();
        sites.iter_mut().zip(&atlas.0).for_each(|(site, map)| site.survey(map, &mut notices));
        Self { atlas, sites, notices }
    }

    pub(crate) fn len(&self) -> usize {
        self.sites.len()
    }

    pub(crate) fn fingerprint(&self) -> u64 {
        self.atlas.fingerprint()
    }

    pub(crate) fn terrain(&self, map: u8) -> &Arc<Terrain> {
        &self.sites[usize::from(map)].terrain
    }

    pub(crate) fn sow(&mut self, fields: &mut Fields) {
        self.sites.iter_mut().zip(&self.atlas.0).for_each(|(site, map)| site.sow(map, fields, &mut self.notices));
    }

    /// Keeps plants out of the actors of any map that was read since the last call.
    pub(crate) fn make_way(&mut self, fields: &mut Fields, gardens: &mut [Garden]) {
        make_way(&mut self.sites, fields, gardens);
    }

    pub(crate) fn arrival(&self, map: u8) -> Vec3 {
        self.atlas.0[usize::from(map)].arrival(self.terrain(map)).0
    }

    pub(crate) fn tell(&mut self, map: u8, player: u16, at: Vec3, event: Event) {
        self.sites[usize::from(map)].tell(player, at, event);
    }

    /// Plays a tick of one map. `players` are those on it, and their packs may change. `say` is told whom words are
    /// for, unless they are for all.
    pub(crate) fn play(
        &mut self,
        map: u8,
        players: &mut [(u16, Vec3, Pack)],
        dt: Duration,
        mut say: impl FnMut(Option<u32>, String),
    ) {
        let site = &mut self.sites[usize::from(map)];
        site.reload(&mut self.atlas.0[usize::from(map)], &mut self.notices);
        if players.is_empty() && site.runtime.stats().actors == 0 && !site.runtime.stats().busy {
            return;
        }
        let carried: Vec<_> = players.iter().map(|(.., pack)| items(*pack)).collect();
        let source = |((id, at, _), carried): (&(u16, Vec3, Pack), _)| Source::new((*id).into(), *at).carrying(carried);
        let sources: Vec<_> = players.iter().zip(carried.iter().map(|items| &items[..])).map(source).collect();
        site.play(
            |runtime| runtime.update(&sources, dt),
            &mut self.notices,
            |player, gift| match gift {
                Gift::Words(text) => say(player, text),
                Gift::Goods(resource, amount) => {
                    let owner = players.iter_mut().filter(|(id, ..)| Some(u32::from(*id)) == player);
                    owner.for_each(|(.., pack)| add(pack, resource, amount));
                }
            },
        );
    }

    /// A map's changes above a number, each with its own.
    pub(crate) fn news_since(&self, map: u8, number: u64) -> impl Iterator<Item = (u64, MapNews)> {
        let changes = self.sites[usize::from(map)].runtime.changes_since(number);
        changes.map(move |(number, actor, change)| (number, MapNews::Changed(map, actor, change.clone())))
    }

    pub(crate) fn changes(&self) -> u64 {
        saved::changes(&self.sites)
    }

    pub(crate) fn plans(&self) -> Vec<(&str, TerrainPlan)> {
        saved::plans(&self.atlas, &self.sites)
    }

    pub(crate) fn save(&self, into: &mut SavedMaps) {
        saved::save(&self.atlas, &self.sites, into);
    }

    pub(crate) fn restore(&mut self, from: &mut SavedMaps) {
        saved::restore(&self.atlas, &mut self.sites, from);
    }
}
