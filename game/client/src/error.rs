//! Why a run ended early. Each error prints as one line.

use std::{io, path::PathBuf};

use hemiola_render::{GpuError, RenderError};

/// A failure that ends the program with status 1.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot write {}: {source}", path.display())]
    Output { path: PathBuf, source: io::Error },
    #[error("{} is named by both {first} and {second}; give each its own file", path.display())]
    SharedOutput { path: PathBuf, first: &'static str, second: &'static str },
    #[error(transparent)]
    Game(#[from] groveback_sim::GameError),
    #[error(transparent)]
    Preset(#[from] hemiola_import::ImportError),
    #[error("cannot use the key {}: {source}", path.display())]
    Key { path: PathBuf, source: groveback_sim::BadKey },
    #[error(transparent)]
    Join(#[from] groveback_sim::NetError),
    #[error(transparent)]
    Store(#[from] groveback_store::Error),
    #[error("{0}")]
    Disconnected(String),
    #[error("{0}; --headless simulates without drawing")]
    NoAdapter(GpuError),
    #[error("cannot draw the scene: {0}")]
    Render(#[from] RenderError),
    #[error("the graphics device was lost ({0}); start the game again, and update the driver if it happens often")]
    DeviceLost(String),
    #[error("the window failed: {0}; --offscreen draws without one")]
    Window(String),
    #[error(transparent)]
    Autoplay(Box<dyn std::error::Error + Send + Sync>),
    #[error("cannot manage the game's process: {0}")]
    Process(io::Error),
    #[error("{0}")]
    Verdict(String),
    #[error("the game panicked")]
    Panic,
    #[error("{0}; also, {1}")]
    Both(Box<Self>, Box<Self>),
}

impl From<GpuError> for Error {
    fn from(error: GpuError) -> Self {
        match error {
            GpuError::Lost(cause) => Self::DeviceLost(cause.split_whitespace().collect::<Vec<_>>().join(" ")),
            other => Self::NoAdapter(other),
        }
    }
}

impl Error {
    /// The failures among `outcomes`, so that none hides another.
    pub fn all(outcomes: impl IntoIterator<Item = Result<(), Self>>) -> Result<(), Self> {
        let failures = outcomes.into_iter().filter_map(Result::err);
        failures.reduce(|first, second| Self::Both(first.into(), second.into())).map_or(Ok(()), Err)
    }

    pub fn window(cause: impl ToString) -> Self {
        Self::Window(cause.to_string())
    }
}
