//! The server's world: it decides every request, and tells its clients what changed. `tick.rs` has its job graph.

mod maps;
mod poses;
mod referee;
mod tick;

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use hemiola_foliage::{Garden, Preset, SyncServer, SyncSettings, Time};
use hemiola_jobs::Jobs;
use hemiola_trace::message;

use super::Key;
use super::gate::{Gate, Traffic};
use super::guest::{Guest, Stage};
use super::protocol::TICK_RATE;
use crate::creature::{DAWN, Valley};
use crate::maps::Hosted;
use crate::save::{self, Records};
use crate::{Config, GameError, Resumed, SaveError};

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
    key: Key,
    maps: Option<Hosted>,
    /// The players' packs, which are written through on every change, and what the save held that has no place here.
    records: Records,
    tick: u64,
    changes: u64,
    /// How often a player with a secret has joined, and so may have claimed a name.
    admissions: u64,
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
            key: key.cloned().unwrap_or(Key::NONE),
            maps: None,
            records: Records::default(),
            tick: DAWN.as_secs() * u64::from(TICK_RATE),
            changes: 0,
            admissions: 0,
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

    /// How often requests and scripts have changed the world.
    pub fn changes(&self) -> u64 {
        self.state.changes + self.state.maps.as_ref().map_or(0, Hosted::changes)
    }

    /// While this stays the same, a save loses only growth and timers.
    pub fn revision(&self) -> u64 {
        self.changes() + self.state.admissions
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
        let State { config, valley, maps, records, .. } = &self.state;
        let mut records = records.clone();
        if let Some(maps) = maps {
            maps.save(&mut records.maps);
        }
        let plans = maps.as_ref().map_or(Vec::new(), Hosted::plans);
        save::write(config, valley, &plans, &self.gardens, records, self.state.now())
    }

    /// Goes on from a save, which must have as many creatures. Call it before the first tick. On an error nothing
    /// has changed.
    pub fn restore(&mut self, bytes: &[u8]) -> Result<Resumed, SaveError> {
        let plans = self.state.maps.as_ref().map_or(Vec::new(), Hosted::plans);
        let (mut resumed, mut records) = save::read(bytes, &self.state.valley, &plans, &mut self.gardens)?;
        if let Some(maps) = &mut self.state.maps {
            maps.restore(&mut records.maps);
        }
        resumed.note_maps(&records.maps);
        (self.state.tick, self.state.records) = (tick_of(resumed.time), records);
        self.sync = SyncServer::new(&self.gardens, SyncSettings::default());
        Ok(resumed)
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
