//! What a thread does with no work of its own: a worker's life, and a wait. See "Idle threads" in `protocol.md`.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::task::{Poll, Waker};
use std::{hint, mem};

use super::listing::Position;
use super::mailbox::{Call, Sleeper};
use super::{AbortOnUnwind, Participant, Pool, Queued, Scope};
use crate::panic::drop_quietly;
use crate::sync::{MAX_NESTING, now, thread};

/// A thread that waits for its own work is on the frame's critical path, so it polls this many times longer than an
/// idle worker before it parks.
const WAITER_PATIENCE: u32 = 10;

enum Task<'a> {
    Errand(Arc<dyn Queued>),
    Offer(Helper<'a>),
}

/// A thread inside somebody else's offer. It leaves when this drops.
struct Helper<'a> {
    pool: &'a Pool,
    /// Not a reference, since the offer may be gone before `drop` returns.
    offer: *const super::offer::Offer<'static>,
    position: Position,
    thread: usize,
    /// Pieces that were available on entering.
    available: usize,
}

impl Helper<'_> {
    fn participant(&self) -> Participant<'_> {
        // SAFETY: the listing counts this thread until `self` drops, and the owner cannot close it before that.
        Participant { pool: self.pool, offer: unsafe { &*self.offer }, position: self.position, thread: self.thread }
    }

    fn help(self, called_away: &dyn Fn() -> bool) {
        let me = self.participant();
        let inside = AbortOnUnwind;
        me.recruit(self.available - 1);
        let _memory = me.offer.memory.enter();
        me.offer.scope.run(|| me.offer.work.help(&me, called_away));
        me.withdraw();
        mem::forget(inside);
    }
}

impl Drop for Helper<'_> {
    fn drop(&mut self) {
        self.pool.leave(self.position);
    }
}

impl Pool {
    /// A worker's life on a thread that has nothing else to do.
    ///
    /// # Safety
    /// No other thread acts as `worker` meanwhile.
    pub(crate) unsafe fn work_until_shut_down(&self, worker: usize) {
        // SAFETY: the same contract.
        while unsafe { self.work_until_idle(worker) } {
            self.threads[worker].mailbox.sleep();
        }
    }

    /// A worker's life as a task. `waker` is woken when there is work again.
    ///
    /// # Safety
    /// As for `work_until_shut_down`.
    pub(crate) unsafe fn poll_worker(&self, worker: usize, waker: &Waker) -> Poll<()> {
        // SAFETY: the same contract.
        while unsafe { self.work_until_idle(worker) } {
            if self.threads[worker].mailbox.wake_on_call(Sleeper::Task(waker.clone())) {
                return Poll::Pending;
            }
        }
        self.threads[worker].mailbox.forget_sleeper();
        Poll::Ready(())
    }

    /// Takes a worker out of service, and finds another for any call that it has had.
    ///
    /// # Safety
    /// As for `work_until_shut_down`.
    pub(crate) unsafe fn retire_worker(&self, worker: usize) {
        self.pass_on(worker, self.stop_idling(worker));
        self.threads[worker].mailbox.forget_sleeper();
    }

    /// Returns true, with the mailbox open, when there has been no work for a while. Returns false at the end.
    unsafe fn work_until_idle(&self, worker: usize) -> bool {
        // SAFETY: the caller is the only thread that acts as `worker`.
        let _membership = unsafe { self.admit_worker(worker) };
        let (state, mut call) = (&self.threads[worker], self.stop_idling(worker));
        while !self.shut_down.load(SeqCst) {
            let mut task = self.find_task(worker, call.take());
            if task.is_none() {
                state.mailbox.open();
                self.idle_workers.insert(worker);
                task = self.find_task(worker, None);
                if task.is_none() && !self.shut_down.load(SeqCst) && !state.mailbox.poll(self.spin, hint::spin_loop) {
                    return true;
                }
                call = self.stop_idling(worker);
            }
            let Some(task) = task else { continue };
            self.pass_on(worker, call.take().filter(|&call| !task.answers(call)));
            let start = now();
            match task {
                Task::Offer(helper) => helper.help(&|| self.errands.answer_summons()),
                Task::Errand(errand) => {
                    // SAFETY: just taken from the queue.
                    errand.scope().run(|| unsafe { errand.run() });
                    self.call_waiter(errand.scope(), Call::Check);
                    // If its owner has gone, this drops the user's state.
                    drop_quietly(errand);
                }
            }
            state.busy_nanos.store(state.busy_nanos.load(Relaxed) + (now() - start).as_nanos() as u64, Relaxed);
        }
        false
    }

    fn stop_idling(&self, worker: usize) -> Option<Call> {
        self.idle_workers.remove(worker);
        self.threads[worker].mailbox.close()
    }

    /// An errand, or else the offer that the worker was called to, or else any.
    fn find_task(&self, worker: usize, call: Option<Call>) -> Option<Task<'_>> {
        if let Some(errand) = self.errands.pop() {
            self.pass_on(worker, call.filter(|&call| call != Call::Errand));
            return Some(Task::Errand(errand));
        }
        self.enter_called(worker, call, None).or_else(|| self.enter_any(worker, None)).map(Task::Offer)
    }

    /// Returns once `done`, helping meanwhile with work that was started inside `scope`, which is an errand's.
    pub(crate) fn wait_until(&self, scope: &Scope, done: &dyn Fn() -> bool) {
        while !done() {
            match self.next_position() {
                Some(position) => self.wait_as(position.thread, scope, done),
                None => self.as_guest(|guest| self.wait_as(guest, scope, done)).unwrap_or_else(thread::yield_now),
            }
        }
    }

    /// Returns once `done`. Whoever makes that true must then call `thread`, or the waiter of `scope`.
    pub(super) fn wait_as(&self, thread: usize, scope: &Scope, done: &dyn Fn() -> bool) {
        let mailbox = &self.threads[thread].mailbox;
        loop {
            mailbox.open();
            scope.set_waiter(Some(self.address_of(thread)));
            let finished = done();
            let found = if finished { None } else { self.enter_any(thread, Some(scope)) };
            if !finished
                && found.is_none()
                && !mailbox.poll(self.spin, hint::spin_loop)
                // Yielding, in case the thread that we wait for needs this very core.
                && !mailbox.poll(self.spin.saturating_mul(WAITER_PATIENCE), thread::yield_now)
            {
                mailbox.sleep();
            }
            scope.set_waiter(None);
            let call = mailbox.close();
            let helper = if found.is_some() || finished || done() {
                let answered = found.as_ref().map(|helper| Call::Offer(helper.position));
                self.pass_on(thread, call.filter(|_| call != answered));
                let Some(helper) = found else { return };
                Some(helper)
            } else {
                self.enter_called(thread, call, Some(scope))
            };
            if let Some(helper) = helper {
                helper.help(done);
            }
        }
    }

    /// Enters the offer that `thread` was called to, or else passes the call on.
    fn enter_called(&self, thread: usize, call: Option<Call>, within: Option<&Scope>) -> Option<Helper<'_>> {
        let Some(Call::Offer(position)) = call else { return None };
        let helper = self.enter_to_work(thread, position, within);
        if helper.is_none() && within.is_some() {
            self.pass_on(thread, call);
        }
        helper
    }

    /// Looks through the other threads' offers, outermost first: that is where a join has its largest half.
    fn enter_any(&self, thread: usize, within: Option<&Scope>) -> Option<Helper<'_>> {
        (thread + 1..self.threads_used.load(SeqCst)).chain(0..thread).find_map(|owner| {
            let positions = (0..MAX_NESTING).map(|depth| Position { thread: owner, depth });
            let mut listed = positions.take_while(|&position| self.listing(position).is_listed());
            listed.find_map(|position| self.enter_to_work(thread, position, within))
        })
    }

    /// Enters an offer if it has a piece available, and was started inside `within` if that is given.
    fn enter_to_work(&self, thread: usize, position: Position, within: Option<&Scope>) -> Option<Helper<'_>> {
        let mut helper = self.enter(thread, position, within)?;
        let me = helper.participant();
        if within.is_some_and(|scope| !me.is_inside(scope)) {
            return None;
        }
        let available = me.offer.work.available();
        if available == 0 {
            me.withdraw();
            return None;
        }
        helper.available = available;
        Some(helper)
    }

    fn enter(&self, thread: usize, position: Position, within: Option<&Scope>) -> Option<Helper<'_>> {
        // A participant of the owner's thread counts as the owner, so a thread never helps itself.
        if position.thread == thread || !self.listing(position).looks_open(within) {
            return None;
        }
        let Some(offer) = self.listing(position).enter() else {
            self.leave(position);
            return None;
        };
        Some(Helper { pool: self, offer, position, thread, available: 0 })
    }

    fn leave(&self, position: Position) {
        if self.listing(position).leave() {
            self.threads[position.thread].mailbox.call(Call::Check);
        }
    }

    /// Finds another thread for a call that `thread` will not answer.
    fn pass_on(&self, thread: usize, call: Option<Call>) {
        match call {
            Some(Call::Errand) if !self.errands.is_empty() => self.find_worker_for_errand(),
            Some(Call::Offer(position)) => {
                if let Some(helper) = self.enter(thread, position, None) {
                    let me = helper.participant();
                    me.recruit(me.offer.work.available().min(1));
                }
            }
            _ => {}
        }
    }
}

impl Task<'_> {
    fn answers(&self, call: Call) -> bool {
        match self {
            // The errand may be an older one than the call is for.
            Self::Errand(_) => false,
            Self::Offer(helper) => call == Call::Offer(helper.position),
        }
    }
}
