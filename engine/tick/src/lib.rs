//! Ticks thousands to millions of objects in the time that you give it.
//!
//! Objects of one type live in a set and tick as a batch. Each set has a budget. A worker ranks the set early in the
//! frame, and later the game thread ticks the objects that matter most until the budget is spent. An object that was
//! skipped gets all its elapsed time at its next tick. It needs no GPU, ECS or global state.
//!
//! ```
//! use hemiola_tick::{Context, Jobs, PriorityInput, Settings, Tick, Ticks, Viewer};
//! use std::time::Duration;
//!
//! struct Sheep { x: f32, hunger: f32 }
//!
//! impl Tick for Sheep {
//!     fn tick(&mut self, _world: &(), cx: &mut Context<Self>) {
//!         self.hunger += cx.dt();
//!     }
//!     fn priority_input(&self) -> Option<PriorityInput> {
//!         Some(PriorityInput::at([self.x, 0.0, 0.0]))
//!     }
//! }
//!
//! let mut ticks = Ticks::new(Jobs::new(1));
//! let sheep = ticks.add_set("sheep", Settings::priority_async(Duration::from_millis(2)))?;
//! ticks[sheep].extend((0..100_000).map(|i| Sheep { x: i as f32, hunger: 0.0 }));
//!
//! for _frame in 0..3 {
//!     ticks.set_viewers(&[Viewer::at([0.0, 0.0, 0.0])]);
//!     ticks.begin_frame(Duration::from_millis(16)); // a worker starts ranking
//!     // ... input, physics and your other work ...
//!     ticks.run(&mut ()); // ticks for 2 ms
//! }
//! assert!(ticks[sheep].stats().ticked > 0);
//! # Ok::<(), hemiola_tick::Error>(())
//! ```
//!
//! - [`Settings`] has the strategies, budgets, intervals and clocks. All of them call the same [`Tick::tick`].
//! - [`Context`] lets a tick read other objects, send them messages, spawn and remove.
//! - [`LocalTick`] is for types that are not `Send`, and for ids whose data stays in an ECS.
//! - [`Ticks::add_driven_set`] ticks with a closure that borrows anything, and [`Ticks::update_all`] adds a second rate.
//! - [`FrameBudget`] shares one budget, or a target frame rate, among sets and your own systems.
//! - [`Tier`]s tell an object how much to do, and a [`Snapshot`] saves or rolls back the whole manager.
//! - [`Ticks::add_to_graph`] makes it part of a job graph.
//! - [`Stats`] and [`Ticks::explain`] say what happened, and [`Ticks::record`] lets it happen again.

#![forbid(unsafe_code)]

mod batch;
mod column;
mod context;
mod cost;
mod error;
mod frame_budget;
mod handle;
mod letters;
mod mail;
mod manager;
mod object;
mod panic;
mod priority;
mod rank;
mod recording;
mod schedule;
mod set;
mod settings;
mod snapshot;
mod stage;
mod state;
mod stats;
mod stopwatch;
mod tier;
mod turn;
mod views;

pub use context::Context;
pub use error::Error;
pub use frame_budget::{Allowance, BudgetUse, BudgetUser, FrameBudget};
pub use handle::{Handle, SetId};
pub use hemiola_jobs::Jobs;
pub use letters::Receive;
pub use manager::Ticks;
pub use manager::explain::{Explanation, Reason};
pub use manager::graph::TickJobs;
pub use object::{LocalTick, Tick};
pub use priority::{Priority, PriorityInput, Viewer};
pub use recording::{Recording, Replay};
pub use set::TickSet;
pub use set::remote::Remote;
pub use settings::{Budget, Clock, Interval, Overload, Phase, Place, Settings, Steps};
pub use snapshot::Snapshot;
pub use stats::Stats;
pub use tier::{Tier, TierChange};
pub use views::{Publish, Published, Views};
