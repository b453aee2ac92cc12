//! Why a game could not start, or take new content.

use hemiola_foliage::{ContentError, GardenError};

/// A failure to start a game or to change its content.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum GameError {
    /// A setting is out of range; the text says which.
    #[error("{0}")]
    Config(String),
    /// The presets of a connected game are the server's to choose.
    #[error("the preset cannot change while connected to a server")]
    Connected,
    /// A preset cannot be used.
    #[error(transparent)]
    Content(#[from] ContentError),
    /// A preset lacks what the scene does to it.
    #[error(transparent)]
    Garden(#[from] GardenError),
}
