//! The server's world: it decides every request, and tells its clients what changed. `tick.rs` has its job graph.

mod maps;
mod poses;
mod referee;
mod tick;

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use hemiola_foliage::{Garden, Preset, Restored, SyncServer, SyncSettings, Time};
use hemiola_jobs::Jobs;
use hemiola_trace::message;

use super::gate::{Gate, Traffic};
use super::guest::{Guest, Stage};
use super::protocol::TICK_RATE;
use super::{Key, SaveError, save};
use crate::creature::{DAWN, Valley};
use crate::maps::{Hosted, SavedMaps};
use crate::{Config, GameError, Pack};

/// Messages of one channel, each with the client that it is for.
type Messages = Vec<(u64, Vec<u8>)>;

/// A dedicated server, without its socket: datagrams go in, and come out through a callback.
///
/// It has no animals and no debris, and poses a creature only to check a player against it.
pub struct Server {
    state: State,
    pub(super) gardens: Vec<Garden>,
    gate: Gate,
    sync: SyncServer,
    /// By netcode's client id.
    guests: BTreeMap<u64, Guest>,
    tick: tick::Tick,
    jobs: Jobs,
}

/// What only the game thread's jobs use.
struct State {
    config: Config,
    valley: Valley,
    /// By name. A named guest's is written through on every change.
    packs: BTreeMap<String, Pack>,
    maps: Option<Hosted>,
    /// From the save: changes to maps or actors that this server lacks. They go into its own saves as they are.
    other_maps: SavedMaps,
    /// Likewise, the ground of terrains that it lacks.
    other_fields: save::SavedFields,
    tick: u64,
    changes: u64,
    log: Vec<String>,
}

impl Server {
    /// Builds the world of the config's scene, scale and seed. With a `preset`, every creature carries that. With no
    /// `key`, anyone who can reach the server can join.
    pub fn new(config: &Config, preset: Option<Arc<Preset>>, key: Option<&Key>) -> Result<Self, GameError> {
        config.check()?;
        let valley = Valley::with_preset(config, preset)?;
        let gardens = valley.young_gardens()?;
        let state = State {
            config: config.clone(),
            valley,
            packs: BTreeMap::new(),
            maps: None,
            other_maps: SavedMaps::new(),
            other_fields: save::SavedFields::new(),
            tick: DAWN.as_secs() * u64::from(TICK_RATE),
            changes: 0,
            log: Vec::new(),
        };
        Ok(Self {
            state,
            gate: Gate::new(key),
            sync: SyncServer::new(&gardens, SyncSettings::default()),
            gardens,
            guests: BTreeMap::new(),
            tick: tick::Tick::new(),
            // The graph is two jobs wide.
            jobs: Jobs::new(config.workers.min(1)),
        })
    }

    /// Takes in a datagram, which is decrypted in place. Any bytes are safe.
    pub fn receive(&mut self, from: SocketAddr, datagram: &mut [u8], mut send: impl FnMut(SocketAddr, &[u8])) {
        self.gate.receive(from, datagram, &mut send);
    }

    /// Tells every client that the server is going.
    pub fn close(&mut self, mut send: impl FnMut(SocketAddr, &[u8])) {
        self.gate.renet.disconnect_all();
        self.gate.flush(&mut send);
    }

    /// The latest tick that was hashed, and the foliage hash then. There is one each second.
    pub fn foliage_hash(&self) -> Option<(u64, u64)> {
        self.sync.checksum().map(|checksum| (tick_of(checksum.time), checksum.hash))
    }

    /// How many players have joined and not left.
    pub fn players(&self) -> usize {
        self.guests.values().filter(|guest| guest.stage == Stage::Playing).count()
    }

    /// How often requests and scripts have changed the world. While this stays the same, a save loses only growth
    /// and timers.
    pub fn changes(&self) -> u64 {
        self.state.changes + self.state.maps.as_ref().map_or(0, Hosted::changes)
    }

    /// The totals since it started.
    pub fn traffic(&self) -> Traffic {
        self.gate.traffic
    }

    /// Lines about players who came, went or were refused, and from the maps, since the last call.
    pub fn take_log(&mut self) -> Vec<String> {
        std::mem::take(&mut self.state.log)
    }

    /// The gardens, ground, structures, packs, changed actors, timers and clock, as the bytes of a save file.
    pub fn save(&self) -> Vec<u8> {
        let mut changed = self.state.other_maps.clone();
        self.state.maps.iter().for_each(|maps| maps.save(&mut changed));
        let (State { config, valley, packs, other_fields, .. }, now) = (&self.state, self.state.now());
        save::write(config, valley, &self.gardens, (packs, &changed, other_fields), now)
    }

    /// Goes on from a save, which must have as many creatures. Call it before the first tick. On an error nothing
    /// has changed.
    pub fn restore(&mut self, bytes: &[u8]) -> Result<Restored, SaveError> {
        let (restored, packs, mut changed, other_fields) = save::read(bytes, &self.state.valley, &mut self.gardens)?;
        self.state.other_fields = other_fields;
        self.state.maps.iter_mut().for_each(|maps| maps.restore(&mut changed));
        (self.state.tick, self.state.packs, self.state.other_maps) = (tick_of(restored.time), packs, changed);
        self.sync = SyncServer::new(&self.gardens, SyncSettings::default());
        Ok(restored)
    }
}

impl State {
    fn now(&self) -> Time {
        Time::from_tick(self.tick, TICK_RATE)
    }

    fn clock(&self) -> Duration {
        Duration::from_millis(self.now().0)
    }

    fn note(&mut self, line: String) {
        message(format_args!("{line}"));
        self.log.push(line);
    }
}

/// The first tick at or after a time.
pub(super) fn tick_of(time: Time) -> u64 {
    time.0.saturating_mul(TICK_RATE.into()).div_ceil(1000)
}
