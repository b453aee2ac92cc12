//! Two closures, of which another thread may take one.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::Ordering::SeqCst;

use crate::panic::drop_quietly;
use crate::pool::{Participant, Pool, Work};
use crate::sync::{AtomicBool, UnsafeCell};

/// A thread with this many offers that nobody has come for makes no more while the workers are busy. Its outer halves
/// are the larger ones, and are there for whoever becomes idle.
const SURPLUS_OFFERS: usize = 4;

#[inline]
pub(crate) fn join<A, B: Send>(pool: &Pool, here: impl FnOnce() -> A, there: impl FnOnce() -> B + Send) -> (A, B) {
    if pool.workers == 0 || pool.has_surplus(SURPLUS_OFFERS) { (here(), there()) } else { offer(pool, here, there) }
}

#[inline(never)]
fn offer<A, B: Send>(pool: &Pool, here: impl FnOnce() -> A, there: impl FnOnce() -> B + Send) -> (A, B) {
    let half = Half { taken: AtomicBool::new(false), call: UnsafeCell::new((Some(there), None)) };
    let ours = pool.share(&half, |owner| {
        if let Some(owner) = owner {
            owner.invite(1);
        }
        catch_unwind(AssertUnwindSafe(here))
    });
    // SAFETY: `share` has returned, so no other thread can reach the cell.
    let (there, result) = half.call.with_mut(|call| unsafe { ((*call).0.take(), (*call).1.take()) });
    let theirs = there.map(|there| catch_unwind(AssertUnwindSafe(there))).or(result);
    match (ours, theirs.expect("a helper that takes the closure leaves its result")) {
        (Ok(a), Ok(b)) => (a, b),
        (Err(payload), other) => {
            drop_quietly(other);
            resume_unwind(payload)
        }
        (other, Err(payload)) => {
            drop_quietly(other);
            resume_unwind(payload)
        }
    }
}

/// The half of a join that may run elsewhere. If no helper takes it, the owner runs it after closing the offer.
struct Half<F, B> {
    /// Picks one helper. Entering and leaving the offer order the data.
    taken: AtomicBool,
    call: UnsafeCell<(Option<F>, Option<std::thread::Result<B>>)>,
}

// SAFETY: only the thread that sets `taken` touches the cell while the work is shared.
unsafe impl<F: Send, B: Send> Sync for Half<F, B> {}

impl<F: FnOnce() -> B + Send, B: Send> Work for Half<F, B> {
    fn available(&self) -> usize {
        usize::from(!self.taken.load(SeqCst))
    }

    #[inline]
    fn has_work_for_owner(&self) -> bool {
        false
    }

    fn help(&self, me: &Participant<'_>, _: &dyn Fn() -> bool) {
        if !self.taken.swap(true, SeqCst) {
            me.withdraw();
            self.call.with_mut(|call| {
                // SAFETY: this thread set `taken`.
                let (there, result) = unsafe { &mut *call };
                *result = there.take().map(|there| catch_unwind(AssertUnwindSafe(there)));
            });
        }
    }
}
