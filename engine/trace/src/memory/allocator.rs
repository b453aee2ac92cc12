//! The global allocator that charges each block to a tag.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr;

use super::MemoryContext;
use super::tag::HEAP;
use crate::tracy;

/// Wraps an allocator, and feeds [`MemoryTag`](crate::MemoryTag)s, [`AllocationMeter`](crate::AllocationMeter)s and
/// Tracy's memory view. A program opts in; libraries never install it.
///
/// ```
/// #[global_allocator]
/// static ALLOCATOR: hemiola_trace::TrackingAllocator = hemiola_trace::TrackingAllocator::system();
/// ```
///
/// Each block takes 24 bytes more, which the figures leave out.
///
/// Tracy's pools show only the blocks that were allocated while it was connected. The tags' own figures count every
/// block since the program began.
#[derive(Debug)]
pub struct TrackingAllocator<A = System>(A);

impl TrackingAllocator {
    /// Wraps the system's allocator.
    pub const fn system() -> Self {
        Self(System)
    }
}

impl<A> TrackingAllocator<A> {
    /// Wraps another allocator.
    pub const fn new(inner: A) -> Self {
        Self(inner)
    }
}

/// Lies unaligned just after the user's bytes. A header would cost a whole alignment unit of a well-aligned block.
#[derive(Clone, Copy)]
struct Trailer {
    owner: MemoryContext,
    /// Tracy must not hear of a free without having heard of the allocation.
    sent_to_tracy: bool,
}

fn with_trailer(size: usize, align: usize) -> Option<Layout> {
    Layout::from_size_align(size.checked_add(size_of::<Trailer>())?, align).ok()
}

/// # Safety
/// `block` is null, or has room for `size` bytes and a trailer.
#[inline]
unsafe fn charge(block: *mut u8, size: usize, owner: MemoryContext) -> *mut u8 {
    if !block.is_null() {
        HEAP.charge(size);
        owner.tag.charge(size);
        if let Some(meter) = owner.meter {
            meter.charge(size);
        }
        let sent_to_tracy = tracy::allocated(block, size, owner.tag.name);
        // SAFETY: the caller promises the room.
        unsafe { block.add(size).cast::<Trailer>().write_unaligned(Trailer { owner, sent_to_tracy }) };
    }
    block
}

/// # Safety
/// `block` was charged with this `size`, and is still allocated.
#[inline]
unsafe fn refund(block: *mut u8, size: usize) -> MemoryContext {
    // SAFETY: `charge` wrote a trailer there.
    let Trailer { owner, sent_to_tracy } = unsafe { block.add(size).cast::<Trailer>().read_unaligned() };
    HEAP.refund(size);
    owner.tag.refund(size);
    if let Some(meter) = owner.meter {
        meter.refund(size);
    }
    if sent_to_tracy {
        tracy::freed(block, owner.tag.name);
    }
    owner
}

// SAFETY: every block comes from the inner allocator with the user's alignment and a larger size, and goes back to it
// with that same layout. Nothing here allocates or unwinds.
unsafe impl<A: GlobalAlloc> GlobalAlloc for TrackingAllocator<A> {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let Some(outer) = with_trailer(layout.size(), layout.align()) else { return ptr::null_mut() };
        // SAFETY: `outer` is not empty, and has room for the trailer.
        unsafe { charge(self.0.alloc(outer), layout.size(), MemoryContext::current()) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        let Some(outer) = with_trailer(layout.size(), layout.align()) else { return ptr::null_mut() };
        // SAFETY: as in `alloc`.
        unsafe { charge(self.0.alloc_zeroed(outer), layout.size(), MemoryContext::current()) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the block was allocated here with `layout`, so `with_trailer` accepted that layout then.
        unsafe {
            refund(block, layout.size());
            self.0.dealloc(block, with_trailer(layout.size(), layout.align()).unwrap_unchecked());
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        let Some(outer) = with_trailer(size, layout.align()) else { return ptr::null_mut() };
        // SAFETY: as in `dealloc`. The refund comes first because another thread may be given the old address as soon
        // as it is free. If the inner allocator fails, the old block is intact and is charged again.
        unsafe {
            let old = refund(block, layout.size());
            let owner = MemoryContext { tag: old.tag, meter: MemoryContext::current().meter };
            let old_layout = with_trailer(layout.size(), layout.align()).unwrap_unchecked();
            let moved = self.0.realloc(block, old_layout, outer.size());
            if moved.is_null() {
                charge(block, layout.size(), old);
            }
            charge(moved, size, owner)
        }
    }
}
