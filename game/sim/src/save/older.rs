//! Formats 1 to 3, each of which added a part to the one before.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::fields::SavedField;
use super::{Contents, Records};
use crate::Pack;
use crate::maps::SavedMaps;
use crate::net::{Roster, decode};
use crate::terrain::TerrainPlan;

#[derive(Deserialize)]
struct First {
    scene: String,
    scale: f32,
    creatures: usize,
    /// By the player's name.
    packs: BTreeMap<String, Pack>,
    gardens: Vec<u8>,
}

pub(super) fn read(version: u32, bytes: &[u8]) -> Option<Contents> {
    let (first, maps, fields): (First, SavedMaps, BTreeMap<TerrainPlan, Vec<u8>>) = match version {
        1 => (decode(bytes)?, SavedMaps::new(), BTreeMap::new()),
        2 => decode(bytes).map(|(first, maps)| (first, maps, BTreeMap::new()))?,
        _ => decode(bytes)?,
    };
    let First { scene, scale, creatures, packs, gardens } = first;
    let fields = fields.into_iter().map(|(plan, tiles)| SavedField { maps: Vec::new(), plan, tiles }).collect();
    let records = Records { players: Roster::unclaimed(packs), solo: None, maps, fields };
    Some(Contents { scene, scale, creatures, gardens, records })
}
