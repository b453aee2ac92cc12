//! A *batch*: some rows that one thread goes through until they or the time run out.
//!
//! It works in *groups* of a few ticks: it books a group, ticks it and looks at the clock. So nothing is ever booked that
//! does not run. None of this is generic, so it is compiled once however many types tick.

pub(crate) mod kernel;
mod pace;
pub(crate) mod parallel;
mod work;

pub(crate) use pace::{Pace, RecentCost, Timing};
pub(crate) use work::{Batch, Call, Filter, Kernel, Output, Progress, Run, Source, Ticked};
