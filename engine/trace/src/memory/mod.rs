//! Who owns the heap. The figures stay at zero unless the program installs the [`TrackingAllocator`].

mod allocator;
mod context;
mod snapshot;
mod tag;

pub use allocator::TrackingAllocator;
pub(crate) use context::own_use;
pub use context::{MemoryContext, MemoryScope};
pub use snapshot::{MemoryGrowth, MemorySnapshot, TagUsage};
pub use tag::{AllocationMeter, MemoryTag};
