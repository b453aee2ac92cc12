//! The server's world: it decides every request, and tells its clients what changed.

mod maps;

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use hemiola_foliage::{ClientId, Garden, Preset, Restored, SyncError, SyncServer, SyncSettings, Time};
use hemiola_trace::{message, zone};
use renet::ServerEvent;

use super::gate::{Gate, Traffic};
use super::guest::{Guest, Stage};
use super::protocol::{
    self, FOLIAGE, POSES, Pose, TALK, TICK_RATE, ToClient, ToServer, VERSION, Welcome, decode, encode,
};
use super::{Key, SaveError, save};
use crate::creature::{DAWN, REACH, Valley};
use crate::maps::{Hosted, SavedMaps};
use crate::player::Walker;
use crate::{Config, CreatureId, Event, GameError, Pack, Refusal, Request, Scene, rules};

/// A player may be this many metres beyond reach, since the creature has walked on while the request travelled.
const REACH_SLACK: f32 = 4.0;
/// Ten times a second, a client hears of the players nearest to it, and of some of the rest in turn.
const TICKS_PER_POSES: u64 = 3;
const NEAREST: usize = 20;
const IN_TURN: usize = 11;
/// The most names whose packs are kept.
const MAX_NAMES: usize = 4096;

/// A dedicated server, without its socket: datagrams go in, and come out through a callback.
///
/// It has no animals and no debris, and poses a creature only to check a player against it.
pub struct Server {
    config: Config,
    valley: Valley,
    pub(super) gardens: Vec<Garden>,
    gate: Gate,
    sync: SyncServer,
    /// By netcode's client id.
    guests: BTreeMap<u64, Guest>,
    /// By name. A named guest's is written through on every change.
    packs: BTreeMap<String, Pack>,
    maps: Option<Hosted>,
    /// From the save: changes to maps or actors that this server lacks. They go into its own saves as they are.
    other_maps: SavedMaps,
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
        Ok(Self {
            config: config.clone(),
            gate: Gate::new(key),
            sync: SyncServer::new(&gardens, SyncSettings::default()),
            guests: BTreeMap::new(),
            packs: BTreeMap::new(),
            maps: None,
            other_maps: SavedMaps::new(),
            tick: DAWN.as_secs() * u64::from(TICK_RATE),
            changes: 0,
            log: Vec::new(),
            valley,
            gardens,
        })
    }

    /// Takes in a datagram, which is decrypted in place. Any bytes are safe.
    pub fn receive(&mut self, from: SocketAddr, datagram: &mut [u8], mut send: impl FnMut(SocketAddr, &[u8])) {
        self.gate.receive(from, datagram, &mut send);
    }

    /// Moves on by `ticks`, which is 1 unless the caller has fallen behind, and answers the clients.
    pub fn advance(&mut self, ticks: u32, mut send: impl FnMut(SocketAddr, &[u8])) {
        let _zone = zone!("server tick");
        let (before, dt) = (self.tick, Duration::from_secs(ticks.into()) / TICK_RATE);
        self.tick += u64::from(ticks);
        self.gate.advance(dt, &mut send);
        self.stand_on(0);
        self.greet_and_part();
        for client in self.gate.renet.clients_id() {
            let Some(mut guest) = self.guests.remove(&client) else { continue };
            self.stand_on(guest.map);
            if guest.stage != Stage::Refused
                && let Err(reason) = self.hear(client, &mut guest)
            {
                self.turn_away(client, &mut guest, reason);
            }
            if !guest.pass(dt.as_secs_f32()) {
                self.gate.renet.disconnect(client);
            }
            self.guests.insert(client, guest);
        }
        self.play_maps(dt);
        let harvest_tick = (DAWN.as_secs() + 1) * u64::from(TICK_RATE);
        if self.config.scene == Scene::Harvest && (before + 1..=self.tick).contains(&harvest_tick) {
            let now = self.now();
            rules::great_harvest(&mut self.gardens[CreatureId::ELDER.index()], now, &mut Vec::new());
        }
        let (now, renet) = (self.now(), &mut self.gate.renet);
        self.sync.update(&self.gardens, now, |client, packet| renet.send_message(client.0, FOLIAGE, packet.to_vec()));
        if before / TICKS_PER_POSES != self.tick / TICKS_PER_POSES {
            self.share_poses();
        }
        self.gate.flush(&mut send);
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
        self.changes + self.maps.as_ref().map_or(0, Hosted::changes)
    }

    /// The totals since it started.
    pub fn traffic(&self) -> Traffic {
        self.gate.traffic
    }

    /// Lines about players who came, went or were refused, and from the maps, since the last call.
    pub fn take_log(&mut self) -> Vec<String> {
        std::mem::take(&mut self.log)
    }

    /// The gardens, structures, packs, changed actors, timers and clock, as the bytes of a save file.
    pub fn save(&self) -> Vec<u8> {
        let mut changed = self.other_maps.clone();
        self.maps.iter().for_each(|maps| maps.save(&mut changed));
        save::write(&self.config, &self.gardens, &self.packs, &changed, self.now())
    }

    /// Goes on from a save, which must have as many creatures. Call it before the first tick. On an error nothing
    /// has changed.
    pub fn restore(&mut self, bytes: &[u8]) -> Result<Restored, SaveError> {
        let (restored, packs, mut changed) = save::read(bytes, &mut self.gardens)?;
        self.maps.iter_mut().for_each(|maps| maps.restore(&mut changed));
        (self.tick, self.packs, self.other_maps) = (tick_of(restored.time), packs, changed);
        self.sync = SyncServer::new(&self.gardens, SyncSettings::default());
        Ok(restored)
    }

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

    fn greet_and_part(&mut self) {
        while let Some(event) = self.gate.renet.get_event() {
            match event {
                ServerEvent::ClientConnected { client_id } => {
                    let taken = |id: &u16| self.guests.values().any(|guest| guest.id == *id);
                    let id = (1..u16::MAX).find(|id| !taken(id)).unwrap_or(u16::MAX);
                    let start = Walker::new(&self.valley, &self.valley.creature(CreatureId::ELDER, self.clock()), id);
                    self.guests.insert(client_id, Guest::new(id, start.player.position));
                    self.sync.connect(ClientId(client_id));
                }
                ServerEvent::ClientDisconnected { client_id, .. } => {
                    self.sync.disconnect(ClientId(client_id));
                    if let Some(guest) = self.guests.remove(&client_id).filter(|guest| guest.stage != Stage::Refused) {
                        self.note(format!("{} left", guest.label()));
                    }
                }
            }
        }
    }

    fn turn_away(&mut self, client: u64, guest: &mut Guest, reason: String) {
        self.note(format!("{} was refused: {reason}", guest.label()));
        self.sync.disconnect(ClientId(client));
        self.gate.renet.send_message(client, TALK, encode(&ToClient::Refused(reason)));
        guest.refuse();
    }

    /// Reads all that one client sent. The error is the reason to turn it away.
    fn hear(&mut self, client: u64, guest: &mut Guest) -> Result<(), String> {
        let malformed = || "it sent a malformed message".to_owned();
        while let Some(packet) = self.gate.renet.receive_message(client, FOLIAGE) {
            self.sync.receive(ClientId(client), &packet).ok();
        }
        match self.sync.failure(ClientId(client)) {
            Some(SyncError::Refused(difference)) => return Err(super::other_presets(difference)),
            Some(failure) => return Err(failure.to_string()),
            None => {}
        }
        if guest.stage == Stage::Joining && self.sync.has_joined(ClientId(client)) {
            guest.stage = Stage::Playing;
            self.note(format!("{} joined", guest.label()));
        }
        // Only the last pose of a tick is worth the work of checking it.
        if let Some(pose) = std::iter::from_fn(|| self.gate.renet.receive_message(client, POSES)).last() {
            let pose: Pose = decode(&pose).ok_or_else(malformed)?;
            if guest.stage == Stage::Playing && !guest.follow(pose, &self.valley, self.clock()) {
                return Err(malformed());
            }
        }
        while let Some(message) = self.gate.renet.receive_message(client, TALK) {
            let reply = match (guest.stage, decode(&message).ok_or_else(malformed)?) {
                (Stage::AwaitingVersion, ToServer::Version(VERSION)) => {
                    guest.stage = Stage::AwaitingName;
                    continue;
                }
                (Stage::AwaitingVersion, ToServer::Version(other)) => {
                    return Err(format!("the server speaks protocol {VERSION}, and the client {other}"));
                }
                (Stage::AwaitingName, ToServer::Name(name)) => self.welcome(guest, name)?,
                (Stage::Playing, ToServer::Request(request)) => self.answer(guest, request)?,
                (Stage::Playing, ToServer::Enter(travel)) => {
                    self.enter(guest, travel)?;
                    continue;
                }
                _ => return Err(malformed()),
            };
            self.gate.renet.send_message(client, TALK, encode(&reply));
        }
        Ok(())
    }

    fn welcome(&mut self, guest: &mut Guest, name: String) -> Result<ToClient, String> {
        if !name.is_empty() {
            if !protocol::is_name(&name) {
                return Err("its name is too long, or holds control characters".into());
            }
            if self.packs.len() >= MAX_NAMES && !self.packs.contains_key(&name) {
                return Err(format!("the server keeps the packs of at most {MAX_NAMES} names; join without one"));
            }
            // A player who crashed is back before the old connection times out, so the newer one wins.
            let namesake = self.guests.iter().find(|(_, other)| other.name == name && other.stage != Stage::Refused);
            if let Some((client, mut old)) =
                namesake.map(|(&client, _)| client).and_then(|c| self.guests.remove_entry(&c))
            {
                self.turn_away(client, &mut old, format!("{name} has joined from somewhere else"));
                self.guests.insert(client, old);
            }
            guest.pack = self.packs.get(&name).copied().unwrap_or_default();
        }
        (guest.name, guest.stage) = (name, Stage::Joining);
        let Config { scene, seed, scale, .. } = self.config;
        let (scene, maps) = (scene.name().into(), self.maps.as_ref().map(Hosted::fingerprint));
        Ok(ToClient::Welcome(Welcome { scene, seed, scale, player: guest.id, pack: guest.pack, maps }))
    }

    fn answer(&mut self, guest: &mut Guest, request: Request) -> Result<ToClient, String> {
        let outcome = if guest.requests.take_one() {
            self.decide(guest, request)
        } else if guest.patience.take_one() {
            Err(Refusal::TooFast)
        } else {
            return Err("it sent too many requests".into());
        };
        if let Ok(event) = outcome {
            message(format_args!("Player {}: {event}", guest.id));
            self.changes += 1;
            self.maps.iter_mut().for_each(|maps| maps.tell(guest.map, guest.id, guest.position, event));
            if !guest.name.is_empty() {
                self.packs.insert(guest.name.clone(), guest.pack);
            }
        }
        Ok(ToClient::Answer(outcome.unwrap_or_else(Event::Refused), guest.pack))
    }

    fn decide(&mut self, guest: &mut Guest, request: Request) -> Result<Event, Refusal> {
        let (id, now, clock) = (request.creature(), self.now(), self.clock());
        let garden = self.gardens.get_mut(id.index()).ok_or(Refusal::NotThere)?;
        if self.valley.creature(id, clock).distance(guest.position) > REACH + REACH_SLACK {
            return Err(Refusal::OutOfReach);
        }
        rules::carry_out(request, garden, self.valley.breed(id), &mut guest.pack, now, &mut Vec::new())
    }

    fn share_poses(&mut self) {
        let _zone = zone!("share poses");
        let seen: Vec<_> =
            self.guests.values().filter_map(|guest| Some((guest.id, guest.pose?, guest.position, guest.map))).collect();
        let mut others = Vec::new();
        for (&client, guest) in self.guests.iter().filter(|(_, guest)| guest.stage == Stage::Playing) {
            others.clear();
            others.extend(seen.iter().filter(|(id, .., map)| *id != guest.id && *map == guest.map));
            if others.len() > NEAREST + IN_TURN {
                let distance = |other: &(u16, Pose, glam::Vec3, u8)| other.2.distance_squared(guest.position);
                others.select_nth_unstable_by(NEAREST, |a, b| distance(a).total_cmp(&distance(b)));
                // The turn goes by id, so that it is not upset as players move about.
                let first = (self.tick / TICKS_PER_POSES * IN_TURN as u64 % protocol::MAX_PLAYERS as u64) as usize;
                others[NEAREST..]
                    .sort_unstable_by_key(|other| (usize::from(other.0) + 1024 - first) % protocol::MAX_PLAYERS);
                others.truncate(NEAREST + IN_TURN);
            }
            if !others.is_empty() {
                let poses: Vec<(u16, Pose)> = others.iter().map(|&(id, pose, ..)| (id, pose)).collect();
                self.gate.renet.send_message(client, POSES, encode(&poses));
            }
        }
    }
}

/// The first tick at or after a time.
pub(super) fn tick_of(time: Time) -> u64 {
    time.0.saturating_mul(TICK_RATE.into()).div_ceil(1000)
}
