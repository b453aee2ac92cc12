//! Offering borrowed work to other threads. See "Offers" in `protocol.md`.

use std::time::Duration;
use std::{hint, mem, ptr};

use hemiola_trace::MemoryContext;

use super::listing::{Listing, Position};
use super::mailbox::Call;
use super::{AbortOnUnwind, Pool, Scope};
use crate::sync::{MAX_NESTING, now};

/// Borrowed work that any number of threads can take pieces of. No method may unwind.
pub(crate) trait Work: Sync {
    /// How many pieces a helper could take now. Any count above two may be given as three.
    fn available(&self) -> usize;

    /// Whether `help` would find something for the owner. It must be exact when no helper is inside.
    fn has_work_for_owner(&self) -> bool;

    /// Does pieces until none is available, or until `called_away` says so between two of them.
    fn help(&self, me: &Participant<'_>, called_away: &dyn Fn() -> bool);
}

/// Lives on its owner's stack for the length of [`Pool::share`]. Helpers read it while the owner writes that stack.
#[repr(align(64))]
pub(super) struct Offer<'a> {
    pub(super) work: &'a dyn Work,
    pub(super) scope: Scope,
    pub(super) memory: MemoryContext,
}

/// A thread's hold on an offer, as its owner or as a helper that the listing counts.
pub(crate) struct Participant<'a> {
    pub(super) pool: &'a Pool,
    pub(super) offer: &'a Offer<'a>,
    pub(super) position: Position,
    pub(super) thread: usize,
}

impl Pool {
    /// Offers `work` to other threads, and returns when they have left it and it has nothing more for its owner.
    ///
    /// The caller does its part in `own`, which must not unwind, and must call `invite` to wake anybody. If the work
    /// cannot be listed, `own` gets `None` and must do it all.
    #[inline]
    pub(crate) fn share<R>(&self, work: &impl Work, own: impl FnOnce(Option<&Participant<'_>>) -> R) -> R {
        let membership = self.admit();
        let position = membership.as_ref().map(|member| member.position).filter(|at| at.depth < MAX_NESTING);
        let scope = Scope::nested(position.map_or(0, |at| at.thread + 11 * at.depth));
        let offer = Offer { work, scope, memory: MemoryContext::current() };
        let owner =
            position.map(|position| Participant { pool: self, offer: &offer, position, thread: position.thread });
        let listed = AbortOnUnwind;
        if let Some(owner) = &owner {
            // SAFETY: the membership gives this thread the listing, which is closed below; unwinding aborts.
            unsafe { owner.listing().list(&offer) };
        }
        let result = own(owner.as_ref());
        if let Some(owner) = &owner {
            let closed = owner.listing().try_close();
            if !closed || work.has_work_for_owner() {
                owner.finish(closed);
            }
        }
        mem::forget(listed);
        result
    }

    /// Whether no worker is idle, and this thread's offer from `levels` levels out still waits for one.
    #[inline]
    pub(crate) fn has_surplus(&self, levels: usize) -> bool {
        self.next_position().is_some_and(|Position { thread, depth }| {
            let outer = self.threads[thread].listings.0.get(depth.wrapping_sub(levels));
            outer.is_some_and(Listing::is_inviting) && self.idle_workers.is_empty()
        })
    }
}

impl Participant<'_> {
    #[inline]
    pub(crate) fn is_owner(&self) -> bool {
        self.thread == self.position.thread
    }

    /// A number from 0 to the number of workers, for choosing a part of the work. The owner has 0, and a thread has the
    /// same number in every offer of one owner. Guests may share one.
    pub(crate) fn home(&self) -> usize {
        let number = |thread: usize| if thread < self.pool.workers { thread + 1 } else { 0 };
        match number(self.thread) {
            _ if self.is_owner() => 0,
            0 => number(self.position.thread),
            own => own,
        }
    }

    /// Says that a piece is available: calls one idle thread, the worker with that `home` if it can.
    #[inline]
    pub(crate) fn invite(&self, home: usize) {
        if self.should_invite() {
            self.listing().start_inviting();
            self.call_helper(home);
        }
    }

    /// Whether `invite` would do anything. It reads only lines that change when a thread comes, goes or idles.
    #[inline]
    pub(crate) fn should_invite(&self) -> bool {
        !self.pool.idle_workers.is_empty()
            || !self.listing().is_inviting()
            || self.ancestry().any(|scope| scope.waiter().is_some())
    }

    /// Turns further helpers away, unless a piece is still available.
    pub(crate) fn withdraw(&self) {
        if self.listing().is_inviting() {
            self.listing().stop_inviting();
            if self.offer.work.available() > 0 {
                self.invite(self.home() + 1);
            }
        }
    }

    /// Says that the work has gained a piece for its owner alone.
    pub(crate) fn call_owner(&self) {
        self.pool.threads[self.position.thread].mailbox.call(Call::Check);
    }

    /// Spins until `done`, for no longer than `limit` or the pool's spin time. The thread does not count as idle.
    pub(crate) fn spin_until(&self, limit: Duration, done: impl Fn() -> bool) {
        let (start, limit) = (now(), limit.min(self.pool.spin));
        while now() - start < limit && !done() {
            hint::spin_loop();
        }
    }

    /// Each thread that starts work calls two more, so that an owner pays for one wake-up however many workers there are.
    pub(super) fn recruit(&self, spare_pieces: usize) {
        (0..spare_pieces.min(2)).for_each(|child| self.invite(2 * self.home() + child));
    }

    fn call_helper(&self, home: usize) {
        let (pool, call) = (self.pool, Call::Offer(self.position));
        // A waiter is awake as a rule, and has nothing else that it may do.
        if !self.ancestry().any(|scope| pool.call_waiter(scope, call)) {
            pool.call_worker(home.saturating_sub(1), call);
        }
    }

    pub(super) fn is_inside(&self, ancestor: &Scope) -> bool {
        self.ancestry().any(|scope| ptr::eq(scope, ancestor))
    }

    #[inline]
    fn ancestry(&self) -> impl Iterator<Item = &Scope> {
        // SAFETY: `share` made the scope, and does not return while there is a participant.
        unsafe { self.offer.scope.ancestry() }
    }

    #[inline]
    pub(super) fn listing(&self) -> &Listing {
        self.pool.listing(self.position)
    }

    /// The owner's wait for its helpers. Returns with the listing closed.
    #[inline(never)]
    fn finish(&self, mut closed: bool) {
        let (work, listing) = (self.offer.work, self.listing());
        let has_work = || work.has_work_for_owner();
        loop {
            if has_work() {
                if mem::take(&mut closed) {
                    // SAFETY: as in `share`. A helper left a piece behind just before the listing closed.
                    unsafe { listing.list(self.offer) };
                }
                self.recruit(work.available().saturating_sub(1));
                work.help(self, &|| false);
            } else if closed {
                return;
            } else if listing.try_close() {
                closed = true;
            } else {
                self.pool.wait_as(self.thread, &self.offer.scope, &|| !listing.has_helpers() || has_work());
            }
        }
    }
}
