//! Why a game could not start, or take new content.

use hemiola_foliage::{ContentError, GardenError};

/// A failure to start a game or to change its content.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum GameError {
    /// A setting is out of range; the text says which.
    #[error("{0}")]
    Config(String),
    /// The presets and the ground of a connected game are the server's to choose.
    #[error("the preset and the ground cannot change while connected to a server")]
    Connected,
    /// A map's file is unreadable, malformed or of a newer format.
    #[error(transparent)]
    Map(#[from] hemiola_world::Error),
    /// A connected game was given other maps than its server has.
    #[error("the server plays other maps; give the server and the game the same --world, or neither")]
    OtherMaps,
    /// A preset or a ground cannot be used.
    #[error(transparent)]
    Content(#[from] ContentError),
    /// A preset lacks what the scene does to it.
    #[error(transparent)]
    Garden(#[from] GardenError),
}
