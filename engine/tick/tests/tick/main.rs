//! The tick manager as its users meet it. Time is injected: a tick costs what it adds to the stopwatch.

mod budgets;
mod calls;
mod deadline;
mod driven;
mod explain;
mod graph;
mod guarantees;
mod interaction;
mod lifetimes;
mod losses;
mod memory;
mod model;
mod overheads;
mod priorities;
mod ranking;
mod replay;
mod rig;
mod settings;
mod sharing;
mod snapshots;
mod staleness;
mod tables;
mod tasks;
mod threads;
mod tiers;
mod time;

#[global_allocator]
static ALLOCATOR: hemiola_trace::TrackingAllocator = hemiola_trace::TrackingAllocator::system();
