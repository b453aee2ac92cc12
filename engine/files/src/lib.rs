//! What every Hemiola program does with files: [`decode`] their text, [`save`] them, and [`Watch`] for saves.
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

mod output;
mod text;
mod watch;

pub use crate::output::{check_output, create_secret, destination, is_stream, save, save_with};
pub use crate::text::{Accept, BadText, decode};
pub use crate::watch::{Stamps, Watch, Watched};
