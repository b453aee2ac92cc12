//! What comes out of a frame.

use crate::{Problem, Value};

/// What scripts ask of the game. Their changes to actors are in [`Runtime::changes_since`](crate::Runtime::changes_since).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Effect {
    /// From `say`: words to show.
    #[non_exhaustive]
    Say {
        /// To whom, or else to everyone.
        player: Option<u32>,
        /// At most 400 bytes.
        text: String,
    },
    /// From `give` and `take`. Apply it before the next update.
    #[non_exhaustive]
    Give {
        /// Whose items.
        player: u32,
        /// One that it is [`carrying`](crate::Source::carrying).
        item: String,
        /// Below zero if they were taken. Never more is taken than there was.
        amount: i64,
    },
    /// From `send`: whatever the game and its scripts agree on.
    #[non_exhaustive]
    Signal {
        /// Whom it is about, if anyone.
        player: Option<u32>,
        /// What it means.
        name: String,
        /// Its detail.
        value: Value,
    },
    /// From `print` and `debug`, for the log.
    Print(String),
    /// A script failed or ran away, and stays stopped until the world is reloaded; or a cell could not
    /// be read, and is empty. The rest goes on.
    Failed(Problem),
}
