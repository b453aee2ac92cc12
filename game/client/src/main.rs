//! Groveback, the sample game of the Hemiola engine.
//!
//! A frame is [`session::Session::step_and_draw`], which runs the job graph of `game/sim/src/frame.rs`, and then
//! [`session::Session::end_frame`]. [`window`] drives those from a player's input, and [`tour`] from a
//! [`pilot::Pilot`]'s. [`platform`] starts one of them, on a desktop or in a browser.

#![forbid(unsafe_code)]
#![cfg_attr(target_family = "wasm", allow(dead_code, reason = "a browser has no files to write"))]

mod art;
#[cfg(not(target_family = "wasm"))]
mod autoplay;
mod console;
mod ending;
mod error;
mod governor;
mod ground;
mod options;
mod output;
mod pacer;
mod pilot;
mod platform;
mod preset;
mod report;
mod saving;
mod session;
mod stage;
mod tour;
mod ui;
mod window;

use std::process::ExitCode;

use hemiola_trace::TrackingAllocator;

#[global_allocator]
static ALLOCATOR: TrackingAllocator = TrackingAllocator::system();

fn main() -> ExitCode {
    platform::main()
}
