//! A client's side of the conversation: joining, asking, and following what the server decides.

use std::time::{Duration, Instant};

use hemiola_foliage::{DebrisQueue, Garden, SyncClient, SyncSettings, Time};

use super::link::{self, Link, Wire};
use super::others::Others;
use super::protocol::{self, FOLIAGE, POSES, Pose, TALK, ToClient, ToServer, VERSION, Welcome, decode, encode};
use super::roster::Proof;
use super::server::tick_of;
use super::{Join, Key, NetError, NetStats};
use crate::creature::Valley;
use crate::maps::MapNews;
use crate::{Config, Creature, Event, Pack, Player, Request};

/// Packets leave this often, whatever the frame rate, and at once for a request.
const SEND_INTERVAL: Duration = Duration::from_millis(48);
/// A server that answers but never lets the client in is given this long.
pub(super) const JOIN_LIMIT: Duration = Duration::from_secs(30);

/// `local` is always the time since the session began.
pub(crate) struct Session {
    pub(super) link: Link,
    join: Join,
    welcome: Option<Welcome>,
    sync: Option<SyncClient>,
    others: Others,
    /// As the server last gave it.
    pub pack: Pack,
    /// The answers that have come, for the caller to take.
    pub answers: Vec<Event>,
    /// Likewise. None comes before [`enter`](Self::enter).
    pub map_news: Vec<MapNews>,
    foliage_bytes: u64,
    next_send: Duration,
    began: Instant,
}

impl Session {
    /// Starts to join over UDP.
    pub(crate) fn dial(join: &Join) -> Result<Self, NetError> {
        Self::over(Box::new(link::dial(&join.address)?), join, VERSION)
    }

    pub(super) fn over(wire: Box<dyn Wire>, join: &Join, version: u32) -> Result<Self, NetError> {
        if join.name.as_deref().is_some_and(|name| !protocol::is_name(name)) {
            return Err(NetError::Name);
        }
        let mut link = Link::new(wire, &join.address, join.key.as_ref())?;
        link.renet.send_message(TALK, encode(&ToServer::Version(version)));
        Ok(Self {
            link,
            join: join.clone(),
            welcome: None,
            sync: None,
            others: Others::default(),
            pack: Pack::default(),
            answers: Vec::new(),
            map_news: Vec::new(),
            foliage_bytes: 0,
            next_send: Duration::ZERO,
            began: Instant::now(),
        })
    }

    /// The real time since the session began.
    pub(crate) fn local(&self) -> Duration {
        self.began.elapsed()
    }

    /// Talks to the server, in real time, until `ready` has something to return.
    pub(crate) fn wait<T>(
        &mut self,
        gardens: &mut [Garden],
        ready: impl Fn(&Self) -> Option<T>,
    ) -> Result<T, NetError> {
        while self.local() < JOIN_LIMIT {
            self.receive(self.local(), gardens, None)?;
            if let Some(found) = ready(self) {
                return Ok(found);
            }
            self.send(self.local(), None);
            std::thread::sleep(Duration::from_millis(4));
        }
        Err(NetError::Broken("it answers, but has not let this client in after 30 seconds".into()))
    }

    /// Once the server has welcomed it: `config` with the server's world, and the player's number.
    pub(crate) fn world(&self, config: &Config) -> Option<Result<(Config, u16), NetError>> {
        let Welcome { scene, seed, scale, player, .. } = self.welcome.clone()?;
        let adopt = || {
            let config = Config { scene: scene.parse().map_err(NetError::Broken)?, seed, scale, ..config.clone() };
            config.check()?;
            Ok((config, player))
        };
        Some(adopt())
    }

    /// The world that [`world`](Self::world) gave the config of, with the server's fields.
    pub(crate) fn valley(&self, config: &Config, join: &Join) -> Result<Valley, NetError> {
        let mut valley = Valley::with_preset(config, join.preset.clone())?;
        self.welcome.iter().for_each(|welcome| valley.fields.sow_like(&welcome.fields));
        Ok(valley)
    }

    /// Asks for the state of these gardens, which must be of the server's world.
    pub(crate) fn follow(&mut self, gardens: &[Garden]) {
        self.sync = Some(SyncClient::new(gardens, SyncSettings::default()));
        self.next_send = Duration::ZERO;
    }

    /// The server's clock, once the gardens are in step with it.
    pub(crate) fn time(&self, local: Duration) -> Option<Time> {
        self.sync.as_ref()?.time(local)
    }

    /// Applies all that has arrived. After an error the session is over.
    pub(crate) fn receive(
        &mut self,
        local: Duration,
        gardens: &mut [Garden],
        mut debris: Option<&mut DebrisQueue>,
    ) -> Result<(), NetError> {
        let malformed = || NetError::Broken("it sent a malformed message".into());
        self.link.receive(local);
        while let Some(message) = self.link.renet.receive_message(TALK) {
            match decode(&message).ok_or_else(malformed)? {
                ToClient::Refused(why) => return Err(NetError::Refused(why.replace(char::is_control, ""))),
                ToClient::Challenge(challenge) => {
                    let Join { secret, key, name, .. } = &self.join;
                    let server = key.as_ref().unwrap_or(&Key::NONE);
                    let proof = secret.as_ref().and_then(|secret| Proof::new(secret, &challenge, server));
                    self.link
                        .renet
                        .send_message(TALK, encode(&ToServer::Name(name.clone().unwrap_or_default(), proof)));
                    self.next_send = Duration::ZERO;
                }
                ToClient::Welcome(welcome) => (self.pack, self.welcome) = (welcome.pack, Some(welcome)),
                ToClient::Answer(event, pack) => {
                    self.pack = pack;
                    self.answers.push(event);
                }
                ToClient::Pack(pack) => self.pack = pack,
                ToClient::Map(news) => self.map_news.push(news),
            }
        }
        while let Some(packet) = self.link.renet.receive_message(FOLIAGE) {
            self.foliage_bytes += packet.len() as u64;
            self.sync.as_mut().ok_or_else(malformed)?.receive(&packet, local, gardens, |gardens, host, removed| {
                if let Some(debris) = &mut debris {
                    debris.push(gardens, host, removed);
                }
            })?;
        }
        while let Some(message) = self.link.renet.receive_message(POSES) {
            let poses: Vec<(u16, Pose)> = decode(&message).ok_or_else(malformed)?;
            if let Some(now) = self.time(local) {
                poses.into_iter().for_each(|(id, pose)| self.others.hear(id, pose, now));
            }
        }
        self.link.check()
    }

    pub(crate) fn request(&mut self, request: Request) {
        self.link.renet.send_message(TALK, encode(&ToServer::Request(request)));
        self.next_send = Duration::ZERO;
    }

    pub(crate) fn server_maps(&self) -> Option<u64> {
        self.welcome.as_ref()?.maps
    }

    /// Says that this game has opened the maps, or has travelled to the start of one.
    pub(crate) fn enter(&mut self, travel: Option<u8>) {
        self.link.renet.send_message(TALK, encode(&ToServer::Enter(travel)));
        (self.others, self.next_send) = (Others::default(), Duration::ZERO);
    }

    /// Sends what is due, with the player's place and the creature that it rides.
    pub(crate) fn send(&mut self, local: Duration, player: Option<(&Player, Option<&Creature>)>) {
        if local < self.next_send {
            return;
        }
        self.next_send = local + SEND_INTERVAL;
        if let Some(sync) = &mut self.sync {
            sync.update(local, |packet| self.link.renet.send_message(FOLIAGE, packet.to_vec()));
        }
        if let Some(((player, mount), now)) = player.zip(self.time(local)) {
            self.link.renet.send_message(POSES, encode(&Pose::new(player, mount, now)));
        }
        self.link.flush();
    }

    /// Moves the other players on, among creatures that are posed for `now`.
    pub(crate) fn place_others(&mut self, creatures: &[Creature], now: Time, dt: Duration) {
        self.others.place(creatures, now, dt.as_secs_f32());
    }

    pub(crate) fn others(&self) -> impl Iterator<Item = Player> {
        self.others.players()
    }

    pub(crate) fn stats(&self) -> NetStats {
        let checksum = self.sync.as_ref().and_then(SyncClient::checksum);
        NetStats {
            server_tick: checksum.map_or(0, |checksum| tick_of(checksum.time)),
            foliage_hash: checksum.map_or(0, |checksum| checksum.hash),
            resyncs: self.sync.as_ref().map_or(0, SyncClient::resyncs),
            bytes_received: self.link.bytes_received,
            datagrams_received: self.link.datagrams_received,
            foliage_bytes: self.foliage_bytes,
        }
    }
}
