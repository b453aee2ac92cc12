//! The secret by which servers know a player, and key files in general.

use std::fs::File;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use groveback_sim::Key;

use crate::folder::{folder, lock};
use crate::{Error, cannot};

/// What a client joins servers with. Keep it for as long as the client runs.
#[derive(Debug)]
pub struct Secret {
    /// For [`Join::secret`](groveback_sim::Join::secret).
    pub key: Key,
    /// The file that holds it.
    pub path: PathBuf,
    _lock: Option<File>,
}

impl Secret {
    /// This user's secret, which is made on first use. Clients that run at once and have no name would be one player,
    /// so each of those takes the first secret that no other is using.
    pub fn claim(has_name: bool) -> Result<Self, Error> {
        let (folder, mut number) = (folder("players")?, 0);
        loop {
            number += 1;
            let path = folder.join(format!("{number}.secret"));
            let lock = if has_name { None } else { lock(&path)? };
            if has_name || lock.is_some() {
                return Ok(Self { key: read_or_make_key(&path)?.0, path, _lock: lock });
            }
        }
    }
}

/// Reads a key, or makes one that only this user can read. Also returns whether it is new.
pub fn read_or_make_key(path: &Path) -> Result<(Key, bool), Error> {
    if !path.exists() {
        let key = Key::generate();
        match hemiola_files::create_secret(path, key.to_text().as_bytes()) {
            Ok(()) => return Ok((key, true)),
            // Another process has just made it.
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            Err(error) => return Err(cannot("write", path, error)),
        }
    }
    Key::read(path).map(|key| (key, false)).map_err(|error| cannot("use the key", path, error))
}
