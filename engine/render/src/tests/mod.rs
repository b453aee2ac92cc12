//! All but `layouts` need a graphics adapter. A software one will do.

mod content;
mod culling;
mod embedding;
mod ground;
mod layouts;
mod levels;
mod plants;
mod qualities;
mod rig;
mod scene;
mod views;
