//! A *batch*: some rows that one thread goes through until they or the budget run out.
//!
//! It works in *groups*: it picks the rows of a few ticks that are expected to fit, hands them to the set's *kernel*, and
//! books those that ran. The kernel looks at the clock after each, unless they are tiny. Only the kernel is generic.

mod group;
pub(crate) mod kernel;
mod meter;
pub(crate) mod parallel;
mod source;
mod work;

pub(crate) use meter::{Limit, Meter};
pub(crate) use source::{Filter, Source};
pub(crate) use work::{Batch, Call, Kernel, Output, Pace, Progress, Run, Ticked};
