//! `groveback`, run the way its users run it.

mod autoplay;
mod command_line;
mod dependencies;
mod ground;
mod headless;
#[cfg(target_os = "linux")]
mod lost_device;
mod multiplayer;
mod offscreen;
mod pictures;
mod preset;
mod saves;
mod window;
mod worlds;
