//! The user's data folder, and locks on the files in it.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use groveback_sim::Config;

use crate::platform::save_folder;
use crate::{Error, World, cannot};

/// One of Groveback's folders, which is made if need be. `XDG_DATA_HOME` moves them on every system.
pub(crate) fn folder(name: &str) -> Result<PathBuf, Error> {
    let chosen = std::env::var_os("XDG_DATA_HOME").filter(|path| !path.is_empty()).map(PathBuf::from);
    let data = chosen.or_else(|| Some(directories::BaseDirs::new()?.data_dir().to_owned()));
    let data = data.ok_or_else(|| Error("this user has no data folder; set XDG_DATA_HOME, or use --no-save".into()))?;
    let folder = data.join("groveback").join(name);
    let advise = |error| cannot("make", &folder, format_args!("{error}; set XDG_DATA_HOME, or use --no-save"));
    fs::create_dir_all(&folder).map_err(advise)?;
    Ok(folder)
}

/// The file in the user's data folder for a world of this scene, scale and seed.
pub fn default_save<W: World>(config: &Config) -> Result<PathBuf, Error> {
    Ok(save_folder(W::FOLDER)?.join(format!("{}-scale-{}-seed-{}.save", config.scene, config.scale, config.seed)))
}

/// Has `file` for this process until the result is dropped, unless another process has it. The lock is on a file
/// beside it, since each save replaces the file itself.
pub(crate) fn lock(file: &Path) -> Result<Option<File>, Error> {
    let path = file.with_added_extension("lock");
    let opened = File::options().create(true).append(true).read(true).open(&path);
    let lock = opened.map_err(|error| cannot("write", &path, error))?;
    // On a file system without locks it is better to run unguarded than not at all.
    Ok((!matches!(lock.try_lock(), Err(TryLockError::WouldBlock))).then_some(lock))
}
