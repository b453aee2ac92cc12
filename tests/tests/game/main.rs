//! `groveback`, run the way its users run it.

mod autoplay;
mod command_line;
mod dependencies;
mod headless;
mod multiplayer;
mod offscreen;
mod pictures;
mod preset;
mod window;
mod worlds;
