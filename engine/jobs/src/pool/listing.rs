//! Where other threads find an offer, and what keeps it alive while they use it. See "Offers" in `protocol.md`.

use std::ptr;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use super::Scope;
use super::offer::Offer;
use crate::sync::{AtomicPtr, AtomicU64};

const LISTED: u64 = 1;
/// The offer may have a piece to spare. Helpers come only while this is set.
const INVITING: u64 = 2;
/// The rest of the word's lower half counts the helpers inside.
const HELPER: u64 = 4;
const HELPERS: u64 = u32::MAX as u64 & !(HELPER - 1);
/// The upper half holds the marks of the scopes that the offer is inside, so that most waiters can tell from outside
/// that it is not for them.
const MARKS_SHIFT: u32 = 32;

/// Names a listing.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Position {
    pub(super) thread: usize,
    pub(super) depth: usize,
}

/// One level of a thread's stack of offers. It lives as long as the pool, so it can be read at any time.
pub(super) struct Listing {
    state: AtomicU64,
    /// Relaxed: written before `state` is listed, and read after entering through `state`.
    offer: AtomicPtr<Offer<'static>>,
}

impl Listing {
    pub(super) fn new() -> Self {
        Self { state: AtomicU64::new(0), offer: AtomicPtr::new(ptr::null_mut()) }
    }

    /// # Safety
    /// This is closed and belongs to this thread. `offer` stays valid until `try_close` succeeds.
    #[inline]
    pub(super) unsafe fn list(&self, offer: &Offer<'_>) {
        self.offer.store(ptr::from_ref(offer).cast_mut().cast(), Relaxed);
        self.state.fetch_or(LISTED | INVITING | u64::from(offer.scope.outer_marks) << MARKS_SHIFT, SeqCst);
    }

    /// For the owner. If it succeeds, all that the helpers did is visible, and none can enter.
    #[inline]
    pub(super) fn try_close(&self) -> bool {
        self.state.fetch_update(SeqCst, SeqCst, |state| (state & HELPERS == 0).then_some(0)).is_ok()
    }

    /// Whether `enter` is worth trying, for a thread that takes only work from `within` a scope if that is given.
    pub(super) fn looks_open(&self, within: Option<&Scope>) -> bool {
        let needed = INVITING | within.map_or(0, |scope| u64::from(scope.mark) << MARKS_SHIFT);
        self.state.load(SeqCst) & needed == needed
    }

    /// Counts this thread until it calls `leave`, which it must. Returns the offer if there is one, valid until then.
    ///
    /// An addition never has to be tried again, however many threads come at once.
    pub(super) fn enter(&self) -> Option<*const Offer<'static>> {
        (self.state.fetch_add(HELPER, SeqCst) & LISTED != 0).then(|| self.offer.load(Relaxed).cast_const())
    }

    /// Returns whether this was the last helper.
    pub(super) fn leave(&self) -> bool {
        self.state.fetch_sub(HELPER, SeqCst) & HELPERS == HELPER
    }

    /// For the owner or a helper.
    pub(super) fn start_inviting(&self) {
        if !self.is_inviting() {
            self.state.fetch_or(INVITING, SeqCst);
        }
    }

    /// For the owner or a helper.
    pub(super) fn stop_inviting(&self) {
        self.state.fetch_and(!INVITING, SeqCst);
    }

    #[inline]
    pub(super) fn is_inviting(&self) -> bool {
        self.state.load(SeqCst) & INVITING != 0
    }

    pub(super) fn is_listed(&self) -> bool {
        self.state.load(SeqCst) & LISTED != 0
    }

    pub(super) fn has_helpers(&self) -> bool {
        self.state.load(SeqCst) & HELPERS != 0
    }
}
