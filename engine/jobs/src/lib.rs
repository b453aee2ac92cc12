//! A task graph that is built once and run every frame, and the worker threads under it.
//!
//! | You have | Use |
//! |---|---|
//! | a frame's systems, with an order among them | [`Graph`] |
//! | a slice to go through | [`Jobs::for_each`], [`Jobs::for_each_chunk`] |
//! | two things to do at once | [`Jobs::join`] |
//! | urgent work that the frame should not wait for | [`Errand`] |
//! | slow work, such as loading | [`Jobs::background`] |
//!
//! Jobs declare the [`Slot`]s that they read and write, and each run lends the game's data to those slots. Two jobs
//! that could race are an error when the graph is built. A steady frame allocates nothing, and idle workers sleep.
//!
//! ```
//! use hemiola_jobs::{Graph, Jobs};
//!
//! let mut frame = Graph::builder("frame");
//! let speeds = frame.slot::<[f32]>("speeds");
//! let heights = frame.slot::<[f32]>("heights");
//! frame.job("gravity", speeds.write(), |speeds, _| speeds.iter_mut().for_each(|speed| *speed -= 1.0));
//! frame
//!     .job("move", (speeds.read(), heights.write()), |(speeds, heights), _| {
//!         heights.iter_mut().zip(speeds).for_each(|(height, speed)| *height += speed);
//!     })
//!     .after("gravity");
//! let mut frame = frame.build()?;
//!
//! let jobs = Jobs::default();
//! let (mut ball_speeds, mut ball_heights) = (vec![0.0; 100], vec![10.0; 100]);
//! for _ in 0..3 {
//!     frame.run(&jobs, [speeds.bind_mut(&mut ball_speeds), heights.bind_mut(&mut ball_heights)])?;
//! }
//! assert_eq!(ball_heights[0], 4.0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![allow(unsafe_code)]

mod background;
#[cfg(all(feature = "bevy_tasks", not(target_family = "wasm")))]
mod bevy_pool;
mod errand;
mod graph;
mod jobs;
mod join;
mod loops;
mod pages;
mod panic;
mod pinning;
mod pool;
mod prefetch;
mod settings;
mod sync;
mod threads;
mod vectors;
mod worker;

pub use background::{Background, BackgroundError, Cancellation};
pub use errand::Errand;
pub use graph::{
    Access, Binding, BuildError, Graph, GraphBuilder, JobBuilder, JobContext, JobId, JobRef, JobTime, Phase, Read,
    RunError, RunStats, SendAccess, Slot, Write,
};
pub use jobs::Jobs;
pub use pages::prefer_huge_pages;
pub use panic::JobPanic;
pub use pinning::Pinned;
pub use prefetch::{prefetch, prefetch_bytes};
pub use settings::JobsSettings;
pub use vectors::with_wide_vectors;
pub use worker::Worker;

#[cfg(feature = "bevy_tasks")]
pub use bevy_tasks;
pub use bumpalo;
