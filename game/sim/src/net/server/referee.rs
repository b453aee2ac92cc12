//! What a server makes of its clients' messages.

use std::collections::BTreeMap;
use std::time::Duration;

use hemiola_foliage::{ClientId, Garden, SyncError, SyncServer};
use hemiola_trace::message;
use renet::ServerEvent;

use super::State;
use crate::creature::REACH;
use crate::maps::Hosted;
use crate::net::gate::Gate;
use crate::net::guest::{Guest, Stage};
use crate::net::protocol::{self, FOLIAGE, POSES, Pose, TALK, ToClient, ToServer, VERSION, Welcome, decode, encode};
use crate::player::Walker;
use crate::{Config, CreatureId, Event, Refusal, Request, rules};

/// A player may be this many metres beyond reach, since the creature has walked on while the request travelled.
const REACH_SLACK: f32 = 4.0;
/// The most names whose packs are kept.
const MAX_NAMES: usize = 4096;

/// The parts of a server that a client's messages can change.
pub(super) struct Referee<'a> {
    pub state: &'a mut State,
    pub gate: &'a mut Gate,
    pub guests: &'a mut BTreeMap<u64, Guest>,
    pub gardens: &'a mut [Garden],
    pub sync: &'a mut SyncServer,
}

impl Referee<'_> {
    /// Reads all that the clients have sent in the last `dt`, and decides their requests.
    pub(super) fn hear_everyone(&mut self, dt: Duration) {
        self.state.stand_on(0);
        self.greet_and_part();
        for client in self.gate.renet.clients_id() {
            let Some(mut guest) = self.guests.remove(&client) else { continue };
            self.state.stand_on(guest.map);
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
    }

    fn greet_and_part(&mut self) {
        while let Some(event) = self.gate.renet.get_event() {
            match event {
                ServerEvent::ClientConnected { client_id } => {
                    let taken = |id: &u16| self.guests.values().any(|guest| guest.id == *id);
                    let id = (1..u16::MAX).find(|id| !taken(id)).unwrap_or(u16::MAX);
                    let start = Walker::new(
                        &self.state.valley,
                        &self.state.valley.creature(CreatureId::ELDER, self.state.clock()),
                        id,
                    );
                    self.guests.insert(client_id, Guest::new(id, start.player.position));
                    self.sync.connect(ClientId(client_id));
                }
                ServerEvent::ClientDisconnected { client_id, .. } => {
                    self.sync.disconnect(ClientId(client_id));
                    if let Some(guest) = self.guests.remove(&client_id).filter(|guest| guest.stage != Stage::Refused) {
                        self.state.note(format!("{} left", guest.label()));
                    }
                }
            }
        }
    }

    fn turn_away(&mut self, client: u64, guest: &mut Guest, reason: String) {
        self.state.note(format!("{} was refused: {reason}", guest.label()));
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
            Some(SyncError::Refused(difference)) => return Err(crate::net::other_presets(difference)),
            Some(failure) => return Err(failure.to_string()),
            None => {}
        }
        if guest.stage == Stage::Joining && self.sync.has_joined(ClientId(client)) {
            guest.stage = Stage::Playing;
            self.state.note(format!("{} joined", guest.label()));
        }
        // Only the last pose of a tick is worth the work of checking it.
        if let Some(pose) = std::iter::from_fn(|| self.gate.renet.receive_message(client, POSES)).last() {
            let pose: Pose = decode(&pose).ok_or_else(malformed)?;
            if guest.stage == Stage::Playing && !guest.follow(pose, &self.state.valley, self.state.clock()) {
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
                    self.state.enter(guest, travel)?;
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
            if self.state.packs.len() >= MAX_NAMES && !self.state.packs.contains_key(&name) {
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
            guest.pack = self.state.packs.get(&name).copied().unwrap_or_default();
        }
        (guest.name, guest.stage) = (name, Stage::Joining);
        let Config { scene, seed, scale, .. } = self.state.config;
        let (scene, maps) = (scene.name().into(), self.state.maps.as_ref().map(Hosted::fingerprint));
        let fields = self.state.valley.fields.iter().map(|field| field.plan).collect();
        Ok(ToClient::Welcome(Welcome { scene, seed, scale, player: guest.id, pack: guest.pack, maps, fields }))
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
            self.state.changes += 1;
            self.state.maps.iter_mut().for_each(|maps| maps.tell(guest.map, guest.id, guest.position, event));
            if !guest.name.is_empty() {
                self.state.packs.insert(guest.name.clone(), guest.pack);
            }
        }
        Ok(ToClient::Answer(outcome.unwrap_or_else(Event::Refused), guest.pack))
    }

    fn decide(&mut self, guest: &mut Guest, request: Request) -> Result<Event, Refusal> {
        let (valley, now, clock) = (&self.state.valley, self.state.now(), self.state.clock());
        if let Request::Ground(work) = request {
            return work.carry_out(
                valley,
                self.gardens,
                (guest.position, REACH + REACH_SLACK),
                &mut guest.pack,
                now,
                None,
            );
        }
        let id = request.creature().filter(|id| id.index() < valley.ids().len()).ok_or(Refusal::NotThere)?;
        let garden = &mut self.gardens[id.index()];
        if valley.creature(id, clock).distance(guest.position) > REACH + REACH_SLACK {
            return Err(Refusal::OutOfReach);
        }
        rules::carry_out(request, garden, valley.breed(id), &mut guest.pack, now, &mut Vec::new())
    }
}
