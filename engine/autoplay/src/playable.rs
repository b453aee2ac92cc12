//! What the autoplayer needs to know of a game, and what it tells it.

use std::error::Error;

use glam::Vec2;
use hemiola_nav::Grid;

/// A game that an [`Autoplayer`](crate::Autoplayer) can explore. Points are the world's (x, z), in metres.
pub trait Playable {
    /// The maps to test. It is asked at the start and every few seconds.
    fn maps(&self) -> Vec<MapVersion>;

    /// The name of the map that the player is on.
    fn map(&self) -> &str;

    /// Where the player may stand on that map. It may change, as doors open.
    fn ground(&self) -> &Grid;

    /// Where the player is.
    fn position(&self) -> Vec2;

    /// Takes the player to the start of a map, at once or within ten seconds. It is also called with the present map,
    /// to free a trapped player.
    ///
    /// # Errors
    ///
    /// After any error, the autoplayer says so and leaves that map alone. By default every journey fails.
    fn travel(&mut self, _map: &str) -> Result<(), Box<dyn Error>> {
        Err("this game cannot travel".into())
    }

    /// Whether the game is moving or holding the player itself, as in a conversation. The autoplayer waits.
    fn is_busy(&self) -> bool {
        false
    }
}

/// A map, in one version.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MapVersion {
    pub(crate) name: String,
    pub(crate) fingerprint: u64,
}

impl MapVersion {
    /// `fingerprint` is any number that changes when the map does. The map's coverage then starts again.
    pub fn new(name: impl Into<String>, fingerprint: u64) -> Self {
        Self { name: name.into(), fingerprint }
    }
}

/// What to do with the player's controls in the next frame.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Steering {
    /// Where to go: a unit vector, or zero to stand still.
    pub direction: Vec2,
    /// Whether to jump, in the hope of coming free.
    pub jump: bool,
}
