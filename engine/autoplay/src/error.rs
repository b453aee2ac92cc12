//! Why the autoplayer cannot go on.

use std::io;
use std::path::{Path, PathBuf};

/// A failure of the autoplayer itself. What goes wrong in the game is in the [`Report`](crate::Report).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting is out of range.
    #[error("{0}")]
    Settings(String),
    /// Another autoplayer holds the folder.
    #[error("another autoplayer is using {}; stop it, or choose another folder", .0.display())]
    InUse(PathBuf),
    /// A file could not be read or written.
    #[error("cannot {action} {}: {source}", path.display())]
    #[non_exhaustive]
    File {
        /// What was tried.
        action: &'static str,
        /// On which file.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
    /// A file comes from a later version. It is left as it is.
    #[error("{} has version {version}, and this program reads version {}; update the program, or choose another folder",
        path.display(), crate::folder::VERSION)]
    #[non_exhaustive]
    Newer {
        /// The file.
        path: PathBuf,
        /// Its version.
        version: u64,
    },
    /// A folder to report on holds nothing that an autoplayer wrote.
    #[error("{} holds no autoplay results", .0.display())]
    NoResults(PathBuf),
    /// The process already records a trace, so clips could have none.
    #[error(transparent)]
    Recording(#[from] hemiola_trace::AlreadyRecording),
    /// The supervised game does not get as far as its first frame.
    #[error("the game does not start: {0}")]
    NoStart(String),
}

impl Error {
    pub(crate) fn file(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::File { action, path: path.to_owned(), source }
    }
}
