//! The built-in creatures, their gardens, and what grows on the ground. All of it is generated, so the game needs no
//! asset files.

pub(crate) mod beast;
mod gardens;
pub(crate) mod ground;
mod plants;
mod sculpt;

pub(crate) use gardens::{ELDER_SIZE, presets, put_on_beast};
