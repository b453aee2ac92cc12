//! The tick manager as its users meet it. Time is injected: a tick costs what it adds to the stopwatch.

mod budgets;
mod explain;
mod interaction;
mod lifetimes;
mod memory;
mod model;
mod priorities;
mod replay;
mod rig;
mod settings;
mod time;

#[global_allocator]
static ALLOCATOR: hemiola_trace::TrackingAllocator = hemiola_trace::TrackingAllocator::system();
