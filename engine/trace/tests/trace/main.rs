//! The crate as its users see it.

mod memory;
mod recording;
mod stats;

#[global_allocator]
static ALLOCATOR: hemiola_trace::TrackingAllocator = hemiola_trace::TrackingAllocator::system();
