//! The maps that a game can travel between.

use std::path::Path;
use std::sync::Arc;

use glam::{Vec2, Vec3, Vec3Swizzles};
use hemiola_foliage::Footprint;
use hemiola_jobs::Jobs;
use hemiola_world::{Actor, ActorId, Files, Value, World};

use crate::random::fold;
use crate::terrain::RIM;
use crate::{GameError, Terrain, math};

/// The protocol numbers a map with one byte.
const MAX_MAPS: usize = 255;
/// The ground reaches at most this many metres from the origin, however large the map.
const MAX_REACH: f32 = 2_000.0;

/// One map.
#[derive(Clone, Debug)]
pub struct Map {
    name: String,
    world: World,
}

impl Map {
    /// The name in its `world.toml`, when it was first opened.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// A hash of its files.
    pub fn fingerprint(&self) -> u64 {
        self.world.fingerprint()
    }

    /// The map as its files describe it.
    pub fn world(&self) -> &World {
        &self.world
    }

    pub(super) fn with_world(&self, world: World) -> Self {
        Self { name: self.name.clone(), world }
    }

    /// The scene's ground, unless that is a built-in one and the map has a `terrain` property or needs more room.
    pub(super) fn terrain(&self, seed: u64, scene: &Arc<Terrain>) -> Arc<Terrain> {
        let grid = self.world.navigation();
        let far = grid.origin() + Vec2::new(grid.width() as f32, grid.height() as f32) * grid.cell_size();
        // The player can walk this far into the rim.
        let needed = grid.origin().abs().max(far.abs()).max_element().min(MAX_REACH) - 0.4 * RIM;
        let valley = scene.half_size() - RIM;
        match self.world.settings().properties.get("terrain").and_then(Value::as_number) {
            _ if scene.is_own() => scene.clone(),
            None if needed <= valley => scene.clone(),
            own => Arc::new(Terrain::new(own.map_or(seed, |own| fold(seed, own as u64)), valley.max(needed))),
        }
    }

    /// Where nothing grows: under its solid actors and its paths, as the files place them.
    pub(super) fn footprints(&self) -> std::io::Result<Vec<Footprint>> {
        let mut footprints = Vec::new();
        self.world.visit_actors(|Actor { kind, transform, size, round, solid, .. }| {
            let (center, half) = (transform.position.xz(), size.xz() * transform.scale / 2.0);
            if (solid || kind == "path") && half != Vec2::ZERO {
                footprints.push(match round {
                    true => Footprint::circle(center, half.x),
                    false => Footprint::rectangle(center, half, transform.angles().x),
                });
            }
        })?;
        Ok(footprints)
    }

    /// Where a traveller arrives, and its heading: at the actor `start`, or else at the origin.
    pub(super) fn arrival(&self, terrain: &Terrain) -> (Vec3, f32) {
        let start = self.world.actor(ActorId::of("start")).map(|start| start.transform);
        let (wanted, facing) =
            start.map_or((Vec2::ZERO, Vec3::Z), |start| (start.position.xz(), start.rotation * Vec3::Z));
        let grid = self.world.navigation();
        let at = grid.nearest_open(wanted, 64.0).map_or(wanted, |cell| grid.center(cell));
        (Vec3::new(at.x, terrain.height(at.x, at.y), at.y), math::atan2(facing.x, facing.z))
    }
}

/// One map or more, in order.
#[derive(Clone, Debug)]
pub struct Atlas(pub(super) Vec<Map>);

impl Atlas {
    /// The three maps that are built in.
    pub fn embedded() -> Result<Self, GameError> {
        Self::of(groveback_worlds::MAPS.iter().map(|(name, files)| Files::in_memory(name, files.iter().copied())))
    }

    /// The world in a folder, or else each world in the folders directly within it. They reload when they are saved.
    pub fn open(folder: &Path) -> Result<Self, GameError> {
        let is_world = |folder: &Path| folder.join("world.toml").exists();
        let inner = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
        let mut folders: Vec<_> = inner.filter(|inner| !is_world(folder) && is_world(inner)).collect();
        folders.sort();
        if folders.is_empty() {
            folders.push(folder.into());
        }
        Self::of(folders.into_iter().map(Files::folder))
    }

    /// These worlds: from 1 to 255, each with a name of its own.
    pub fn of(worlds: impl IntoIterator<Item = Files>) -> Result<Self, GameError> {
        let (jobs, mut maps) = (Jobs::new(0), Vec::<Map>::new());
        for files in worlds {
            let world = World::open(&files, &jobs)?;
            let name = world.settings().name.clone();
            if maps.iter().any(|map| map.name == name) {
                return Err(GameError::Config(format!("two maps are called `{name}`; rename one in its world.toml")));
            }
            maps.push(Map { name, world });
        }
        match maps.len() {
            1..=MAX_MAPS => Ok(Self(maps)),
            count => Err(GameError::Config(format!("a game has 1 to {MAX_MAPS} maps, not {count}"))),
        }
    }

    /// Its maps.
    pub fn maps(&self) -> &[Map] {
        &self.0
    }

    /// The index of the map with this name, in any letter case.
    pub fn find(&self, name: &str) -> Result<usize, GameError> {
        let exact = self.0.iter().position(|map| map.name == name);
        exact.or_else(|| self.0.iter().position(|map| map.name.eq_ignore_ascii_case(name))).ok_or_else(|| {
            let names: Vec<_> = self.0.iter().map(Map::name).collect();
            GameError::Config(format!("no map is called `{name}`; choose from {}", names.join(", ")))
        })
    }

    /// What a client and its server must agree on. The scripts are the server's business.
    pub(crate) fn fingerprint(&self) -> u64 {
        self.0.iter().fold(0, |hash, map| fold(hash, map.world.actor_fingerprint()))
    }
}
