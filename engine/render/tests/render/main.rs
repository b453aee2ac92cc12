//! Tests that need a graphics adapter. A software one will do.

mod content;
mod culling;
mod embedding;
mod plants;
mod rig;
mod scene;
