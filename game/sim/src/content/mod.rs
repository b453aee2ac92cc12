//! The built-in creatures and their gardens. All of it is generated, so the game needs no asset files.

pub(crate) mod beast;
mod gardens;
mod plants;
mod sculpt;

pub(crate) use gardens::{ELDER_SIZE, presets, put_on_beast};
