//! Saves in a browser's local storage, as Base64. It is the only storage that a closing page can count on writing.

use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use web_sys::Storage;
use web_sys::wasm_bindgen::JsValue;

use crate::{Error, cannot};

pub(crate) const IF_UNREADABLE: &str =
    "The save is left as it is; clear this site's data to start afresh, or add ?no-save to the address";

pub(crate) fn save_folder(name: &str) -> Result<PathBuf, Error> {
    Ok(Path::new("groveback").join(name))
}

/// A save that belongs to the tab that opened it last. A tab may die without a word, so none can hold a lock.
#[derive(Debug)]
pub(crate) struct Slot {
    pub path: PathBuf,
    storage: Storage,
    /// What `PATH.owner` holds until another tab opens the save.
    owner: String,
}

impl Slot {
    pub fn claim(path: &Path, _if_in_use: &str) -> Result<Self, Error> {
        let storage = web_sys::window().and_then(|window| window.local_storage().ok()?);
        let forbidden = "this browser lets the page store nothing; allow that, or add ?no-save to the address";
        let storage = storage.ok_or_else(|| cannot("open", path, forbidden))?;
        let slot = Self { path: path.to_owned(), storage, owner: web_sys::js_sys::Math::random().to_string() };
        slot.set(&path.with_added_extension("owner"), &slot.owner)?;
        Ok(slot)
    }

    pub fn read(&self) -> Result<Option<Vec<u8>>, Error> {
        let damaged = |_| cannot("open", &self.path, format_args!("it is damaged. {IF_UNREADABLE}"));
        self.get(&self.path)?.map(|text| BASE64_STANDARD.decode(text).map_err(damaged)).transpose()
    }

    pub fn write(&self, bytes: &[u8]) -> Result<(), Error> {
        if self.get(&self.path.with_added_extension("owner"))?.is_some_and(|owner| owner != self.owner) {
            return Err(Error("another tab has taken this game over, so reload to go on here".into()));
        }
        self.set(&self.path, &BASE64_STANDARD.encode(bytes))
    }

    pub fn start_writing(&self, bytes: Vec<u8>) -> Writing {
        Writing(self.write(&bytes))
    }

    /// Storage is small, so only the latest copy is kept.
    pub fn copy_aside(&self, bytes: &[u8]) -> Result<PathBuf, Error> {
        let copy = self.path.with_added_extension("old");
        self.set(&copy, &BASE64_STANDARD.encode(bytes)).map(|()| copy)
    }

    fn get(&self, key: &Path) -> Result<Option<String>, Error> {
        self.storage.get_item(&key.to_string_lossy()).map_err(|error| cannot("read", key, cause(error)))
    }

    fn set(&self, key: &Path, text: &str) -> Result<(), Error> {
        self.storage.set_item(&key.to_string_lossy(), text).map_err(|error| cannot("write", key, cause(error)))
    }
}

fn cause(error: JsValue) -> String {
    web_sys::js_sys::Error::from(error).message().into()
}

/// A write here is over as soon as it has begun.
#[derive(Debug)]
pub(crate) struct Writing(Result<(), Error>);

impl Writing {
    pub fn is_finished(&self) -> bool {
        true
    }

    pub fn wait(self) -> Result<(), Error> {
        self.0
    }
}
