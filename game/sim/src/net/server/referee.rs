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
use crate::rules::Rules;
use crate::{Config, CreatureId, Event, Refusal, Request};

/// A player may be this many metres beyond reach, since the creature has walked on while the request travelled.
const REACH_SLACK: f32 = 4.0;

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
                    let challenge = renetcode::generate_random_bytes();
                    guest.stage = Stage::AwaitingName(challenge);
                    ToClient::Challenge(challenge)
                }
                (Stage::AwaitingVersion, ToServer::Version(other)) => {
                    return Err(format!("the server speaks protocol {VERSION}, and the client {other}"));
                }
                (Stage::AwaitingName(challenge), ToServer::Name(name, proof)) => {
                    let owner = proof.map(|proof| proof.check(&challenge, &self.state.key).ok_or_else(malformed));
                    self.welcome(guest, name, owner.transpose()?)?
                }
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

    fn welcome(&mut self, guest: &mut Guest, name: String, owner: Option<[u8; 32]>) -> Result<ToClient, String> {
        if !name.is_empty() && !protocol::is_name(&name) {
            return Err("its name is too long, or holds control characters".into());
        }
        if let Some((account, pack)) = self.state.records.players.admit(&name, owner)? {
            // A player who crashed is back before the old connection times out, so the newer one wins.
            let is_same =
                |_: &u64, old: &mut Guest| old.account.as_ref() == Some(&account) && old.stage != Stage::Refused;
            let same = self.guests.extract_if(.., is_same).next();
            if let Some((client, mut old)) = same {
                let who = if name.is_empty() { "this player" } else { &name };
                self.turn_away(client, &mut old, format!("{who} has joined from somewhere else"));
                self.guests.insert(client, old);
            }
            (guest.account, guest.pack) = (Some(account), pack);
            self.state.admissions += 1;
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
            self.state.records.players.keep(guest.account.as_ref(), guest.pack);
        }
        Ok(ToClient::Answer(outcome.unwrap_or_else(Event::Refused), guest.pack))
    }

    fn decide(&mut self, guest: &mut Guest, request: Request) -> Result<Event, Refusal> {
        let (valley, clock, player) = (&self.state.valley, self.state.clock(), guest.position);
        let distance_to = &|id| valley.creature(id, clock).distance(player);
        let rules = Rules { valley, player, reach: REACH + REACH_SLACK, distance_to };
        rules.carry_out(request, self.gardens, &mut guest.pack, self.state.now(), &mut Vec::new(), None)
    }
}
