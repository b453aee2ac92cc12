//! What every Hemiola program does with files: [`decode`] their text, [`save`] them, and [`Watch`] for saves.
//! An [`Output`] replaces only what the program wrote itself.
//!
//! ```
//! use hemiola_files::{Accept, decode, save};
//!
//! # let folder = tempfile::tempdir()?;
//! let path = folder.path().join("notes.txt");
//! save(&path, "\u{feff}Épi".as_bytes())?;
//! assert_eq!(decode(&std::fs::read(&path)?, Accept::Utf8)?, "Épi");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]

mod atomic;
mod output;
mod seal;
mod text;
mod watch;

pub use crate::atomic::{check_output, create_secret, destination, is_stream, save, save_with};
pub use crate::output::{Format, Output};
pub use crate::seal::SEAL;
pub use crate::text::{Accept, BadText, decode};
pub use crate::watch::{Stamps, Watch, Watched};
