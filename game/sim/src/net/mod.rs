//! Multiplayer. `docs/multiplayer.md` describes it for users.
//!
//! | Layer | Server | Client |
//! |---|---|---|
//! | encrypted datagrams, by netcode | `gate` | `link` |
//! | the messages of `protocol`, by renet | `server`, `guest` | `session`, `others` |
//!
//! Only `link` opens a socket, behind a trait, so that tests can put a bad network in between.

mod allowance;
mod crowd;
mod gate;
mod guest;
mod key;
mod link;
mod others;
mod protocol;
mod roster;
mod server;
mod session;
#[cfg(test)]
mod tests;

use std::sync::Arc;

pub use crowd::Crowd;
pub use gate::Traffic;
use hemiola_foliage::{Preset, SyncError};
pub use key::{BadKey, Key};
pub use protocol::{MAX_PLAYERS, TICK_RATE};
pub(crate) use protocol::{decode, encode};
pub(crate) use roster::Roster;
pub use server::Server;
pub(crate) use session::Session;

use crate::GameError;

/// The port that a server uses, and a client tries, unless told another.
pub const DEFAULT_PORT: u16 = 7350;

/// Which server to join, and as whom.
#[derive(Clone, Debug, Default)]
pub struct Join {
    /// A host name or an IP address, with or without a port.
    pub address: String,
    /// The server's key, if it has one.
    pub key: Option<Key>,
    /// What the server knows this player by. Without it, the player's pack goes when it leaves.
    pub secret: Option<Key>,
    /// At most 32 bytes. One secret has a pack for each name, and one for none.
    pub name: Option<String>,
    /// The preset that the server was started with, if it is not using the built-in ones.
    pub preset: Option<Arc<Preset>>,
}

/// How a connected client stands with its server.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct NetStats {
    /// The latest tick that both sides hashed.
    pub server_tick: u64,
    /// This client's own foliage hash at that tick.
    pub foliage_hash: u64,
    /// How many times its gardens were found to differ, and were repaired.
    pub resyncs: u32,
    /// The bytes of all datagrams from the server, without their UDP and IP headers.
    pub bytes_received: u64,
    /// How many datagrams those were.
    pub datagrams_received: u64,
    /// How many of the bytes were about gardens.
    pub foliage_bytes: u64,
}

/// Why a client could not join, or is no longer connected.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum NetError {
    /// The address is not one, or no socket can be opened to it.
    #[error("cannot reach `{address}`: {cause}")]
    Address {
        /// As it was given.
        address: String,
        /// What the system said.
        cause: std::io::Error,
    },
    /// The name cannot be used.
    #[error("a player's name must be 1 to 32 bytes long, with no control characters")]
    Name,
    /// Nothing came back. A server says nothing to a client with the wrong key.
    #[error("no answer from {0}: no server is listening there, or its key is not ours")]
    NoAnswer(String),
    /// The server has all the players that it can take.
    #[error("the server is full: it takes {MAX_PLAYERS} players")]
    Full,
    /// The server turned this client away; the text says why.
    #[error("the server refused this client: {0}")]
    Refused(String),
    /// The server stopped, or ended the connection.
    #[error("the server closed the connection")]
    Closed,
    /// The server went silent.
    #[error("lost the server: nothing has come from it for 5 seconds")]
    Lost,
    /// The server sent something that it never should, or the transport failed.
    #[error("the connection to the server broke: {0}")]
    Broken(String),
    /// The settings or the preset cannot be used.
    #[error(transparent)]
    Game(#[from] GameError),
}

impl From<SyncError> for NetError {
    fn from(error: SyncError) -> Self {
        match error {
            SyncError::Refused(difference) => Self::Refused(other_presets(&difference)),
            other => Self::Broken(other.to_string()),
        }
    }
}

/// The game's own protocol is compared first, so the gardens can differ only in their presets.
fn other_presets(difference: &str) -> String {
    format!("{difference}; give the server and the game the same --preset, or neither")
}
