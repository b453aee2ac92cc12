//! All that differs between a desktop and a browser: how the game starts, what calls its frames, and what it offers.

#[cfg_attr(not(target_family = "wasm"), path = "desktop/mod.rs")]
#[cfg_attr(target_family = "wasm", path = "web/mod.rs")]
mod this;

pub use this::*;
