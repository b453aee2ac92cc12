//! The foliage crate, through its public interface.

mod bad_network;
mod content;
mod debris;
mod fellings;
mod fixtures;
mod ground;
mod harvest;
mod ledger;
mod places;
mod plan;
mod posed;
mod save;
mod stored;
mod structures;
mod sync;

#[global_allocator]
static ALLOCATOR: hemiola_trace::TrackingAllocator = hemiola_trace::TrackingAllocator::system();
