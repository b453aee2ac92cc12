//! What a server and its clients say to each other, encoded with postcard.
//!
//! The first variant of [`ToServer`] and of [`ToClient`], and the channels, must never change: they are how two
//! releases tell each other that they differ.

use std::f32::consts::TAU;
use std::net::{Ipv4Addr, SocketAddr, SocketAddrV4};
use std::time::{Duration, SystemTime};

use glam::{IVec3, Vec3};
use hemiola_foliage::Time;
use renet::{ChannelConfig, ConnectionConfig, SendType};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::roster::{Challenge, Proof};
use crate::maps::MapNews;
use crate::player::bearing;
use crate::terrain::TerrainPlan;
use crate::{Creature, CreatureId, Event, Pack, Player, Request};

/// Raise this when a message changes, or anything that both sides derive: terrain, routes or rules.
pub(super) const VERSION: u32 = 4;

/// Netcode ignores a client with another id, so this one is constant and versions are compared afterwards.
pub(super) const NETCODE_ID: u64 = u64::from_be_bytes(*b"GROVEBAK");

/// Netcode wants a token to name its server's address, which a server behind a forwarded port does not know. So
/// every token names this stand-in, and nothing is ever sent to it.
pub(super) const ANY_SERVER: SocketAddr = SocketAddr::V4(SocketAddrV4::new(Ipv4Addr::UNSPECIFIED, 0));

/// A server's ticks in a second.
pub const TICK_RATE: u32 = 30;

/// The most players on one server.
pub const MAX_PLAYERS: usize = 64;

/// No datagram of either side is longer.
pub(super) const MAX_DATAGRAM: usize = renetcode::NETCODE_MAX_PACKET_BYTES;

/// Reliable and ordered: [`ToServer`] and [`ToClient`].
pub(super) const TALK: u8 = 0;
/// The packets of the engine's garden sync, which sees to their delivery itself.
pub(super) const FOLIAGE: u8 = 1;
/// Unreliable: a [`Pose`] from a client, and a list of ids with poses from the server.
pub(super) const POSES: u8 = 2;

pub(super) fn channels() -> ConnectionConfig {
    let each_way = |talk_bytes, foliage_bytes| {
        let reliable = SendType::ReliableOrdered { resend_time: Duration::from_millis(250) };
        [
            (TALK, talk_bytes, reliable),
            (FOLIAGE, foliage_bytes, SendType::Unreliable),
            (POSES, 16 << 10, SendType::Unreliable),
        ]
        .map(|(channel_id, max_memory_usage_bytes, send_type)| ChannelConfig {
            channel_id,
            max_memory_usage_bytes,
            send_type,
        })
        .to_vec()
    };
    ConnectionConfig {
        available_bytes_per_tick: 60_000,
        server_channels_config: each_way(16 << 10, 256 << 10),
        client_channels_config: each_way(4 << 10, 32 << 10),
    }
}

/// A client keeps what overtakes a lost message until that is sent again, and meanwhile the server goes on sending.
/// So it needs more room than the server: here, enough for the maps' news at full rate until the connection times out.
pub(super) fn client_channels() -> ConnectionConfig {
    let mut config = channels();
    config.server_channels_config[usize::from(TALK)].max_memory_usage_bytes = 4 << 20;
    config
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum ToServer {
    Version(u32),
    /// Answers the challenge. The name may be empty, and a player without a secret has no proof.
    Name(String, Option<Proof>),
    Request(Request),
    /// It has opened the maps. With a number, it has travelled to the start of that one.
    Enter(Option<u8>),
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum ToClient {
    Refused(String),
    /// Answers the version.
    Challenge(Challenge),
    Welcome(Welcome),
    /// What came of a request, and the pack afterwards.
    Answer(Event, Pack),
    /// A script has changed the pack.
    Pack(Pack),
    Map(MapNews),
}

/// All that a client needs to build the same world.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Welcome {
    pub scene: String,
    pub seed: u64,
    pub scale: f32,
    pub player: u16,
    pub pack: Pack,
    /// The fingerprint of the maps, if there are any.
    pub maps: Option<u64>,
    /// The terrains that have plants on them, in the order of their tiles.
    pub fields: Vec<TerrainPlan>,
}

/// Where a player is. A rider's place and heading are relative to the creature, so delay cannot pull the two apart.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Pose {
    /// The low 16 bits of the server's time in milliseconds, as the player saw it.
    #[serde(with = "postcard::fixint::le")]
    pub stamp: u16,
    pub riding: Option<CreatureId>,
    /// In centimetres.
    pub place: [i32; 3],
    /// In 256ths of a circle.
    pub heading: u8,
    /// In tenths of a metre a second.
    pub speed: u8,
}

impl Pose {
    /// `mount` is the creature that the player rides, if any.
    pub(super) fn new(player: &Player, mount: Option<&Creature>, now: Time) -> Self {
        let (place, heading) = mount.map_or((player.position, player.heading), |mount| {
            let (_, rotation, origin) = mount.transform.to_scale_rotation_translation();
            (rotation.inverse() * (player.position - origin), player.heading - bearing(mount))
        });
        Self {
            stamp: now.0 as u16,
            riding: player.riding,
            place: (place * 100.0).round().as_ivec3().to_array(),
            heading: (heading / TAU * 256.0).round().rem_euclid(256.0) as u8,
            speed: (player.speed * 10.0).round() as u8,
        }
    }

    /// Its place and heading in the world, given the creature that it rides as that stands now.
    pub(super) fn resolve(&self, mount: Option<&Creature>) -> (Vec3, f32) {
        let (place, heading) = (IVec3::from(self.place).as_vec3() / 100.0, f32::from(self.heading) / 256.0 * TAU);
        mount.map_or((place, heading), |mount| {
            let (_, rotation, origin) = mount.transform.to_scale_rotation_translation();
            (origin + rotation * place, heading + bearing(mount))
        })
    }

    /// Milliseconds from its stamp to `stamp`, which must be within half a minute.
    pub(super) fn age_at(&self, stamp: u16) -> i32 {
        (stamp.wrapping_sub(self.stamp) as i16).into()
    }
}

pub(crate) fn encode(message: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(message).expect("the game's own types always encode")
}

/// `None` unless the bytes are exactly one `T`.
pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    postcard::take_from_bytes(bytes).ok().filter(|(_, rest)| rest.is_empty()).map(|(message, _)| message)
}

pub(super) fn is_name(name: &str) -> bool {
    (1..=32).contains(&name.len()) && !name.chars().any(char::is_control)
}

/// Netcode dates its tokens by the calendar.
pub(super) fn calendar_time() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

/// Whether netcode can safely be shown a datagram. renetcode 2.0 trusts the length of the sequence number in the
/// first byte, and panics if it is over 8 or leaves no room for the signature. No real session gets to 7.
pub(super) fn is_well_framed(datagram: &[u8]) -> bool {
    let sequence_bytes = datagram.first().map_or(0, |prefix| usize::from(prefix >> 4));
    sequence_bytes < 7 && (17 + sequence_bytes..=MAX_DATAGRAM).contains(&datagram.len())
}

/// Whether renet can safely be shown a decrypted packet. renet 2.0 panics on a slice of a long message whose index
/// is out of range, and stores empty reliable messages without limit. This protocol sends neither slices nor those.
pub(super) fn is_plain_packet(packet: &[u8]) -> bool {
    const RELIABLE: u8 = 0;
    const UNRELIABLE: u8 = 1;
    const ACKNOWLEDGEMENT: u8 = 4;
    let check = |mut bytes: octets::Octets<'_>| -> octets::Result<bool> {
        let kind = bytes.get_u8()?;
        if kind != RELIABLE {
            return Ok(kind == UNRELIABLE || kind == ACKNOWLEDGEMENT);
        }
        let (_sequence, _channel) = (bytes.get_varint()?, bytes.get_u8()?);
        for _ in 0..bytes.get_u16()? {
            let _id = bytes.get_varint()?;
            if bytes.get_bytes_with_varint_length()?.is_empty() {
                return Ok(false);
            }
        }
        Ok(true)
    };
    check(octets::Octets::with_slice(packet)).unwrap_or(false)
}
