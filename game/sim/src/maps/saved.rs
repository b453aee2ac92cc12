//! The maps' part of a save, which is the same on a server and in a game played alone.

use std::collections::BTreeMap;

use hemiola_world::{ActorId, Change};

use super::{Atlas, Site};
use crate::terrain::TerrainPlan;

/// What play has changed on each map, and its scripts' timers, by the map's name.
pub(crate) type SavedMaps = BTreeMap<String, Vec<(ActorId, Change)>>;

/// Grows with every change to an actor.
pub(super) fn changes(sites: &[Site]) -> u64 {
    sites.iter().map(|site| site.runtime.latest_change()).sum()
}

/// Each map's name, and the terrain that it lies on.
pub(super) fn plans<'a>(atlas: &'a Atlas, sites: &[Site]) -> Vec<(&'a str, TerrainPlan)> {
    atlas.0.iter().zip(sites).map(|(map, site)| (map.name(), site.terrain.plan())).collect()
}

pub(super) fn save(atlas: &Atlas, sites: &[Site], saved: &mut SavedMaps) {
    for (map, site) in atlas.0.iter().zip(sites) {
        saved.entry(map.name().into()).or_default().extend(site.runtime.snapshot());
    }
}

/// Takes the changes that fit. Those for maps or actors that are not there stay in `saved`.
pub(super) fn restore(atlas: &Atlas, sites: &mut [Site], saved: &mut SavedMaps) {
    for (map, site) in atlas.0.iter().zip(sites) {
        if let Some(changes) = saved.get_mut(map.name()) {
            changes.retain(|(actor, change)| site.runtime.apply(*actor, change.clone()).is_err());
        }
    }
}
