//! Where saves lie: in files, or in a browser's storage under the same kind of name.

#[cfg_attr(not(target_family = "wasm"), path = "desktop.rs")]
#[cfg_attr(target_family = "wasm", path = "web.rs")]
mod this;

pub(crate) use this::{IF_UNREADABLE, Slot, Writing, save_folder};
