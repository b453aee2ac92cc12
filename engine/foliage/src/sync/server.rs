//! The server's side: notices what changed in its gardens, and tells every client.

use std::collections::BTreeMap;

use super::link::Link;
use super::manifest::Manifest;
use super::message::{Notice, PROTOCOL, Request};
use super::{Checksum, SyncError, SyncSettings};
use crate::envelope::{decode, encode};
use crate::garden::{Clearing, ClearingEntry, Harvest};
use crate::{Garden, Revision, Time};

/// A client's hello may be this much longer than the server's own would be.
const HELLO_SLACK_BYTES: usize = 16 << 10;
/// A client may have this much waiting, beyond one snapshot.
const MAX_BACKLOG_BYTES: usize = 1 << 20;
/// A client gets the whole state at most once in this time.
const SNAPSHOT_INTERVAL_MS: u64 = 1000;

/// The transport's name for a connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClientId(pub u64);

#[derive(Debug)]
struct Peer {
    link: Link,
    /// The server's time in the last notice to it.
    stamp: Time,
    /// Whether its hello was accepted.
    greeted: bool,
    wants_snapshot: bool,
    /// When it last got the whole state; `None` until it has joined.
    snapshot_at: Option<Time>,
    failure: Option<SyncError>,
}

impl Peer {
    fn follows_changes(&self) -> bool {
        self.snapshot_at.is_some() && self.failure.is_none()
    }

    fn send(&mut self, now: Time, notice: &[u8], scratch: &mut Vec<u8>) {
        scratch.clear();
        encode(&now.signed_age(std::mem::replace(&mut self.stamp, now)), scratch);
        scratch.extend_from_slice(notice);
        self.link.send(scratch);
    }

    fn refuse(&mut self, reason: String) -> SyncError {
        let mut notice = Vec::new();
        encode(&Notice::Refused(reason.clone()), &mut notice);
        self.send(self.stamp, &notice, &mut Vec::new());
        SyncError::Refused(reason)
    }

    fn read(&mut self, packet: &[u8], ours: &Manifest, settings: &SyncSettings) -> Result<(), SyncError> {
        const UNEXPECTED: SyncError = SyncError::Malformed("an unknown or untimely message");
        self.link.receive(packet)?;
        while let Some(message) = self.link.next_message()? {
            match decode(message).ok_or(UNEXPECTED)? {
                Request::Hello { protocol, game_protocol, manifest } if !self.greeted => {
                    let versions = [("foliage", PROTOCOL, protocol), ("game", settings.game_protocol, game_protocol)];
                    let difference = match versions.into_iter().find(|(_, server, client)| server != client) {
                        Some((layer, server, client)) => {
                            Some(format!("the server speaks {layer} protocol {server}, and the client {client}"))
                        }
                        None => ours.difference(&decode(manifest).ok_or(UNEXPECTED)?),
                    };
                    if let Some(difference) = difference {
                        return Err(self.refuse(difference));
                    }
                    self.greeted = true;
                }
                Request::Repair if self.greeted => {}
                _ => return Err(UNEXPECTED),
            }
            self.wants_snapshot = true;
        }
        Ok(())
    }
}

#[derive(Debug, Default)]
struct Audience {
    peers: BTreeMap<ClientId, Peer>,
    notice: Vec<u8>,
    scratch: Vec<u8>,
}

impl Audience {
    fn tell(&mut self, now: Time, notice: Notice) {
        self.notice.clear();
        encode(&notice, &mut self.notice);
        for peer in self.peers.values_mut().filter(|peer| peer.follows_changes()) {
            peer.send(now, &self.notice, &mut self.scratch);
        }
    }
}

/// One garden's records as the clients last heard of them.
#[derive(Debug)]
struct Told {
    revision: Revision,
    fingerprint: u64,
    harvests: Vec<Harvest>,
    clearings: Vec<Clearing>,
    next_felling: u32,
}

impl Told {
    fn new(garden: &Garden) -> Self {
        Self {
            revision: garden.revision(Time(0)),
            fingerprint: garden.fingerprint(),
            next_felling: garden.next_felling(),
            harvests: garden.harvests().to_vec(),
            clearings: garden.clearings().to_vec(),
        }
    }

    fn catch_up(&mut self, host: u32, garden: &Garden, now: Time, audience: &mut Audience) {
        let revision = garden.revision(Time(0));
        if !revision.record_differs(self.revision) {
            return;
        }
        let successor = |old: &Clearing| garden.clearings().iter().find(|new| new.id == old.id);
        let follows = revision.continues(self.revision)
            && self.clearings.iter().all(|old| old.lifted.is_some() || successor(old).is_some());
        if follows {
            for felling in garden.fellings_since(self.next_felling) {
                audience.tell(now, Notice::Fell { host, plant: felling.plant, age: felling.age(now) });
            }
            let harvests = garden.harvests().iter().zip(&self.harvests).zip(0..=u8::MAX);
            for ((new, _), kind) in harvests.filter(|((new, old), _)| new != old) {
                audience.tell(now, Notice::Harvest { host, kind, index: new.index, age: now.signed_age(new.time) });
            }
            for old in self.clearings.iter().filter(|old| old.lifted.is_none()) {
                if let Some(lifted) = successor(old).and_then(|new| new.lifted) {
                    audience.tell(now, Notice::Lift { host, id: old.id, age: now.signed_age(lifted) });
                }
            }
            let age = now.signed_age(garden.changed_at());
            for new in garden.clearings().iter().filter(|new| self.clearings.iter().all(|old| old.id != new.id)) {
                audience.tell(now, Notice::Clear { host, entry: ClearingEntry::new(new, now), age });
            }
        } else {
            audience.tell(now, Notice::Replace { host, records: garden.records(now) });
        }
        (self.revision, self.next_felling) = (revision, garden.next_felling());
        garden.harvests().clone_into(&mut self.harvests);
        garden.clearings().clone_into(&mut self.clearings);
    }
}

/// Sends the changes in a slice of gardens to any number of [`SyncClient`](crate::SyncClient)s.
///
/// The game changes its gardens directly, after its own checks of reach and rights; [`update`](Self::update) finds
/// what changed. The packets may be lost, repeated or reordered, but not altered: the transport must see to that.
///
/// ```
/// # use hemiola_foliage::*;
/// # use std::time::Duration;
/// # let mut mesh = Mesh::new("reed");
/// # mesh.push_triangle([glam::Vec3::X, glam::Vec3::Y, glam::Vec3::Z], [1.0; 4]);
/// # let mut layout = Preset::builder("marsh");
/// # let (reed, fiber) = (layout.species(mesh), layout.kind("fiber", 1.0, 60.0));
/// # layout.plant(reed, fiber, Transform::IDENTITY);
/// # let mut on_server = vec![Garden::new(layout.build()?.into())];
/// # let mut on_client = on_server.clone();
/// let mut server = SyncServer::new(&on_server, SyncSettings::default());
/// let mut client = SyncClient::new(&on_client, SyncSettings::default());
/// server.connect(ClientId(7));
/// on_server[0].harvest(fiber, Share::ALL, Time(0), &mut Vec::new())?;
///
/// client.update(Duration::ZERO, |packet| server.receive(ClientId(7), packet).unwrap());
/// server.update(&on_server, Time(0), |_, packet| {
///     client.receive(packet, Duration::ZERO, &mut on_client, |_, _, _| {}).unwrap();
/// });
/// assert_eq!(foliage_hash(&on_client, Time(9000)), foliage_hash(&on_server, Time(9000)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct SyncServer {
    settings: SyncSettings,
    manifest: Manifest,
    told: Vec<Told>,
    audience: Audience,
    checksum: Option<Checksum>,
    snapshot_bytes: usize,
}

impl SyncServer {
    /// A server with no clients.
    pub fn new(gardens: &[Garden], settings: SyncSettings) -> Self {
        Self {
            settings,
            manifest: Manifest::new(gardens),
            told: gardens.iter().map(Told::new).collect(),
            audience: Audience::default(),
            checksum: None,
            snapshot_bytes: 0,
        }
    }

    /// Starts a connection, or starts it afresh.
    pub fn connect(&mut self, client: ClientId) {
        let mut manifest = Vec::new();
        encode(&self.manifest, &mut manifest);
        let link = Link::new(self.settings.resend_after, manifest.len() + HELLO_SLACK_BYTES);
        let peer =
            Peer { link, stamp: Time(0), greeted: false, wants_snapshot: false, snapshot_at: None, failure: None };
        self.audience.peers.insert(client, peer);
    }

    /// Forgets a connection.
    pub fn disconnect(&mut self, client: ClientId) {
        self.audience.peers.remove(&client);
    }

    /// Takes in a packet from a client. After an error that client gets no more changes, and its
    /// [`failure`](Self::failure) says why. Keep a refused client for a few seconds, so that it hears the reason.
    pub fn receive(&mut self, client: ClientId, packet: &[u8]) -> Result<(), SyncError> {
        let peer = self.audience.peers.get_mut(&client).ok_or(SyncError::UnknownClient)?;
        if peer.failure.is_none() {
            peer.failure = peer.read(packet, &self.manifest, &self.settings).err();
        }
        peer.failure.clone().map_or(Ok(()), Err)
    }

    /// Call once a tick, after that tick's changes: hands `transmit` each packet to send.
    ///
    /// If the number of gardens or their presets have changed, the present clients are refused and must join again.
    pub fn update(&mut self, gardens: &[Garden], now: Time, mut transmit: impl FnMut(ClientId, &[u8])) {
        if !gardens.iter().map(Garden::fingerprint).eq(self.told.iter().map(|told| told.fingerprint)) {
            self.change_presets(gardens);
        }
        for ((told, garden), host) in self.told.iter_mut().zip(gardens).zip(0..) {
            told.catch_up(host, garden, now, &mut self.audience);
        }
        self.send_snapshots(gardens, now);
        let interval = (self.settings.checksum_interval.as_millis() as u64).max(1);
        if self.checksum.is_none_or(|last| last.time.0 / interval != now.0 / interval) {
            let (checksum, short) = Checksum::take(gardens, now);
            self.checksum = Some(checksum);
            self.audience.tell(now, Notice::Checksum(short));
        }
        for (&client, peer) in &mut self.audience.peers {
            if matches!(peer.failure, None | Some(SyncError::Refused(_))) {
                peer.link.flush(now.0, |packet| transmit(client, packet));
            }
            if peer.link.backlog() > MAX_BACKLOG_BYTES + self.snapshot_bytes {
                peer.failure.get_or_insert(SyncError::TooFarBehind);
            }
        }
    }

    /// Whether a client was accepted, has been sent the state, and follows the changes.
    pub fn has_joined(&self, client: ClientId) -> bool {
        self.audience.peers.get(&client).is_some_and(Peer::follows_changes)
    }

    /// Why a client gets no more changes. The game should disconnect it.
    pub fn failure(&self, client: ClientId) -> Option<&SyncError> {
        self.audience.peers.get(&client)?.failure.as_ref()
    }

    /// The latest checksum.
    pub fn checksum(&self) -> Option<Checksum> {
        self.checksum
    }

    fn change_presets(&mut self, gardens: &[Garden]) {
        let old = std::mem::replace(&mut self.manifest, Manifest::new(gardens));
        self.told = gardens.iter().map(Told::new).collect();
        let difference = self.manifest.difference(&old).unwrap_or_default();
        for peer in self.audience.peers.values_mut().filter(|peer| peer.greeted && peer.failure.is_none()) {
            peer.failure = Some(peer.refuse(difference.clone()));
        }
    }

    fn send_snapshots(&mut self, gardens: &[Garden], now: Time) {
        let Audience { peers, notice, scratch } = &mut self.audience;
        notice.clear();
        let due = |peer: &Peer| peer.snapshot_at.is_none_or(|last| now.0.abs_diff(last.0) >= SNAPSHOT_INTERVAL_MS);
        for peer in peers.values_mut().filter(|peer| peer.wants_snapshot && peer.failure.is_none() && due(peer)) {
            if notice.is_empty() {
                let all = gardens.iter().map(|garden| garden.records(now).unless_empty());
                encode(&Notice::Snapshot(all.collect()), notice);
                self.snapshot_bytes = self.snapshot_bytes.max(notice.len());
            }
            peer.send(now, notice, scratch);
            (peer.wants_snapshot, peer.snapshot_at) = (false, Some(now));
        }
    }
}
