//! Where Groveback keeps saved games and a player's secret: in files, by default in the user's data folder, or in a
//! browser's storage.
//!
//! The game and the server only make and take bytes. All that depends on the platform's storage is in this crate.

#![forbid(unsafe_code)]

mod folder;
mod platform;
mod saver;
mod secret;

use std::fmt::Display;
use std::path::Path;

pub use folder::default_save;
pub use saver::{Saver, World};
pub use secret::{Secret, read_or_make_key};

/// A line for the user, which names the file and the cause.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

fn cannot(action: &str, path: &Path, cause: impl Display) -> Error {
    Error(format!("cannot {action} {}: {cause}", path.display()))
}
