//! Keeps clients' gardens equal to a server's. It takes and gives packets of bytes, and opens no socket.
//!
//! `link` turns packets that may be lost, repeated or reordered into an ordered stream of `message`s. So when a client
//! reads a checksum, it has applied exactly the changes that the server had, and can compare at the server's time.

mod client;
mod clock;
mod link;
mod manifest;
mod message;
mod server;

use std::time::Duration;

pub use self::client::SyncClient;
pub use self::link::MAX_PACKET_BYTES;
pub use self::server::{ClientId, SyncServer};
use crate::digest::Digest;
use crate::{Garden, Time, foliage_hash};

/// Settings for either side.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SyncSettings {
    /// The game's own protocol version. A client with another one is refused.
    pub game_protocol: u32,
    /// How long an unacknowledged packet waits to be sent again; 500 ms by default. Use `None` over a transport that
    /// loses nothing.
    pub resend_after: Option<Duration>,
    /// The server sends a checksum each time that its clock passes a multiple of this; 1 s by default.
    pub checksum_interval: Duration,
}

impl Default for SyncSettings {
    fn default() -> Self {
        Self {
            game_protocol: 0,
            resend_after: Some(Duration::from_millis(500)),
            checksum_interval: Duration::from_secs(1),
        }
    }
}

/// Why a packet was dropped, or a connection cannot go on.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SyncError {
    /// The two sides differ in protocol or presets; the text says how.
    #[error("the server refused this client: {0}")]
    Refused(String),
    /// The other side sent something that it never should.
    #[error("malformed foliage data: {0}")]
    Malformed(&'static str),
    /// A client acknowledges so little that the server gave up on it.
    #[error("the client has fallen too far behind")]
    TooFarBehind,
    /// The server was never told of this client, or was told that it left.
    #[error("the client is not connected")]
    UnknownClient,
}

/// One side's [`foliage_hash`] at a time that the server chose.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Checksum {
    /// The `now` of one of the server's updates.
    pub time: Time,
    /// Computed from this side's own gardens.
    pub hash: u64,
}

impl Checksum {
    /// Also returns the short form that is sent. It adds the structures, which may cover no plant.
    fn take(gardens: &[Garden], time: Time) -> (Self, [u8; 4]) {
        let hash = foliage_hash(gardens, time);
        let mut digest = Digest(hash);
        for (garden, host) in gardens.iter().zip(0..) {
            for structure in garden.structures() {
                digest.word(host);
                digest.word(u64::from(structure.id.0) << 32 | u64::from(structure.tag));
                structure.volume.digest(&mut digest);
            }
        }
        (Self { time, hash }, (digest.0 as u32).to_le_bytes())
    }
}
