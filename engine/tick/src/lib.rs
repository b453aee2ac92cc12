//! Ticks thousands to millions of objects in the time that you give it.
//!
//! Objects of one type live in a set and tick as a batch. All sets share one budget. A worker ranks their objects early in
//! the frame, and later the game thread ticks those that matter most for their cost, until the budget is spent. An object
//! that was skipped gets all its elapsed time at its next tick. It needs no GPU, ECS or global state.
//!
//! ```
//! use hemiola_tick::{Context, FrameBudget, Jobs, PriorityInput, Settings, Tick, Ticks, Viewer};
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
//! ticks.set_frame_budget(FrameBudget::Time(Duration::from_millis(2)))?;
//! let sheep = ticks.add_set("sheep", Settings::budgeted())?;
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
//! - [`Budgets`] and [`Table`] are the scheduler alone, for an engine that has its own objects and messages.

#![forbid(unsafe_code)]

mod budget;
mod column;
mod context;
mod error;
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
mod slots;
mod snapshot;
mod stats;
mod stopwatch;
mod table;
mod tier;
mod trouble;
mod views;

pub use budget::{Allowance, BudgetUse, BudgetUser, Budgets, FrameBudget};
pub use context::Context;
pub use error::Error;
pub use handle::{Handle, Key, SetId};
pub use hemiola_jobs::Jobs;
pub use letters::Receive;
pub use manager::Ticks;
pub use manager::graph::TickJobs;
pub use object::{LocalTick, Tick};
pub use priority::{Priority, PriorityInput, Viewer};
pub use recording::{Recording, Replay};
pub use schedule::Schedule;
pub use schedule::explain::{Explanation, Reason};
pub use schedule::step::Step;
pub use set::TickSet;
pub use set::remote::Remote;
pub use settings::{Budget, Clock, Interval, Overload, Phase, Place, Settings, Steps};
pub use snapshot::Snapshot;
pub use stats::{Overhead, SlowTick, Slowest, Stats};
pub use table::{Batch, Table};
pub use tier::{Tier, TierChange};
pub use trouble::{Trouble, Troubles};
pub use views::{Publish, Published, Views};
