//! Worker threads for a game's frame.
#![allow(unsafe_code)]

mod background;
mod errand;
mod jobs;
mod panic;
mod parallel;
mod pinning;
mod pool;
mod prefetch;
mod scope;
mod signal;
mod sync;
mod threads;

pub use background::{Background, BackgroundError, Cancellation};
pub use bevy_tasks;
pub use errand::Errand;
pub use jobs::{Jobs, JobsSettings};
pub use panic::JobPanic;
pub use pinning::Pinned;
pub use prefetch::prefetch;
