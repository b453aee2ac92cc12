//! The accounts that allocations are charged to.

use std::fmt;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use super::{MemoryContext, MemoryScope};
use crate::registry::{Name, Registry};

static TAGS: Registry<Account> = Registry::new();
pub(super) static UNTAGGED: Account = Account::new(Name::from_terminated("untagged\0"));
pub(super) static TRACE: Account = Account::new(Name::from_terminated("trace\0"));
pub(super) static HEAP: Account = Account::new(Name::from_terminated("heap\0"));

/// Relaxed throughout: the figures publish nothing but themselves.
#[repr(align(64))]
pub(super) struct Account {
    pub(super) name: Name,
    live: AtomicUsize,
    peak: AtomicUsize,
    allocations: AtomicU64,
}

impl Account {
    const fn new(name: Name) -> Self {
        Self { name, live: AtomicUsize::new(0), peak: AtomicUsize::new(0), allocations: AtomicU64::new(0) }
    }

    #[inline]
    pub(super) fn charge(&self, bytes: usize) {
        self.allocations.fetch_add(1, Relaxed);
        let live = self.live.fetch_add(bytes, Relaxed) + bytes;
        if live > self.peak.load(Relaxed) {
            self.peak.fetch_max(live, Relaxed);
        }
    }

    #[inline]
    pub(super) fn refund(&self, bytes: usize) {
        self.live.fetch_sub(bytes, Relaxed);
    }
}

/// The owner of heap memory: a system, or a piece of content. Make it once and keep it.
///
/// An allocation belongs to the innermost tag entered on its thread. It stays with that tag when it grows, and until
/// it is freed, wherever that happens. Slashes group names, as in `foliage/preset/orchard`. Each distinct name is kept
/// until the process ends.
///
/// ```
/// use hemiola_trace::{MemoryTag, TrackingAllocator};
///
/// #[global_allocator]
/// static ALLOCATOR: TrackingAllocator = TrackingAllocator::system();
///
/// let tag = MemoryTag::new("navigation");
/// let grid = {
///     let _memory = tag.enter();
///     vec![0_u8; 4096]
/// };
/// assert_eq!(tag.live_bytes(), grid.len());
/// ```
#[derive(Clone, Copy)]
pub struct MemoryTag(pub(super) &'static Account);

impl MemoryTag {
    /// The tag with this name.
    pub fn new(name: &str) -> Self {
        let built_in = [&UNTAGGED, &TRACE].into_iter().find(|account| account.name.as_str() == name);
        Self(built_in.unwrap_or_else(|| TAGS.intern(name, Account::new)))
    }

    /// Every tag, oldest first, beginning with `untagged`. Takes no lock and allocates nothing.
    pub fn all() -> impl Iterator<Item = Self> {
        [&UNTAGGED, &TRACE].into_iter().chain(TAGS.iter()).map(Self)
    }

    /// Charges this thread's allocations to the tag, and those of the work it hands out, until the guard drops.
    #[inline]
    pub fn enter(self) -> MemoryScope {
        MemoryContext { tag: self.0, ..MemoryContext::current() }.enter()
    }

    /// The tag's name.
    pub fn name(self) -> &'static str {
        self.0.name.as_str()
    }

    /// Bytes allocated and not yet freed.
    pub fn live_bytes(self) -> usize {
        self.0.live.load(Relaxed)
    }

    /// The most that [`live_bytes`](Self::live_bytes) has been.
    pub fn peak_bytes(self) -> usize {
        self.0.peak.load(Relaxed)
    }

    /// Allocations and reallocations so far.
    pub fn allocations(self) -> u64 {
        self.0.allocations.load(Relaxed)
    }
}

impl fmt::Debug for MemoryTag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("MemoryTag").field(&self.name()).finish()
    }
}

/// Counts what one activity allocates, under any tags, and on any threads that it hands work to.
///
/// Other threads do not disturb it, so it suits a test, or a simulation that runs beside a graphics driver. Only the
/// innermost meter counts. Each meter keeps 64 bytes until the process ends.
///
/// ```
/// use hemiola_trace::{AllocationMeter, TrackingAllocator};
///
/// #[global_allocator]
/// static ALLOCATOR: TrackingAllocator = TrackingAllocator::system();
///
/// let meter = AllocationMeter::new();
/// let _scope = meter.enter();
/// let bytes = std::hint::black_box(vec![0_u8; 100]);
/// assert_eq!((meter.allocations(), meter.live_bytes()), (1, bytes.len()));
/// ```
#[derive(Clone, Copy)]
pub struct AllocationMeter(&'static Account);

impl AllocationMeter {
    /// A meter at zero.
    pub fn new() -> Self {
        let _own = super::own_use();
        Self(Box::leak(Box::new(Account::new(Name::from_terminated("meter\0")))))
    }

    /// Counts this thread's allocations, and those of the work it hands out, until the guard drops.
    #[inline]
    pub fn enter(self) -> MemoryScope {
        MemoryContext { meter: Some(self.0), ..MemoryContext::current() }.enter()
    }

    /// Allocations and reallocations so far.
    pub fn allocations(self) -> u64 {
        self.0.allocations.load(Relaxed)
    }

    /// Bytes that were counted here and are not yet freed.
    pub fn live_bytes(self) -> usize {
        self.0.live.load(Relaxed)
    }
}

impl Default for AllocationMeter {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for AllocationMeter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "AllocationMeter({} allocations, {} live bytes)", self.allocations(), self.live_bytes())
    }
}
