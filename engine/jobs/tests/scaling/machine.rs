//! A simulated machine. Each thread has a clock, and only one runs at a time: the one that is furthest behind.
//!
//! Caches are unlimited. A line is *transferred* when a thread reads it after another has written it, or writes it
//! while another holds a copy. Transfers of one line queue up. Only atomics and locks are followed, not plain data.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};

const LINE_BYTES: usize = 64;
const LOAD_NANOS: u64 = 1;
const UPDATE_NANOS: u64 = 7;
const TRANSFER_NANOS: u64 = 70;
/// A thread may get this far ahead of the others before one of them runs.
const SLACK_NANOS: u64 = 150;
/// Stands for whichever thread made an atomic anew, on its stack.
const MAKER: u64 = 1 << 63;

#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub locks: u64,
    pub transfers: u64,
}

#[derive(Default)]
struct Line {
    /// One bit for each thread that has a copy.
    holders: u64,
    busy_until: u64,
}

#[derive(Clone, Default)]
struct Core {
    /// As of when it last stopped running.
    nanos: u64,
    stopped: bool,
    unparked: bool,
}

#[derive(Default)]
struct State {
    running: usize,
    cores: Vec<Core>,
    lines: HashMap<usize, Line>,
    /// What each atomic held after its last access.
    values: HashMap<usize, u64>,
    counts: Counts,
}

struct Machine {
    state: Mutex<State>,
    turns: Vec<Condvar>,
}

thread_local! {
    static MACHINE: RefCell<Option<Arc<Machine>>> = const { RefCell::new(None) };
    static THREAD: Cell<usize> = const { Cell::new(0) };
    static NANOS: Cell<u64> = const { Cell::new(0) };
}

/// Runs `first` as thread 0 and `other` as each further one, until all have returned.
pub fn run<R>(threads: usize, other: &(dyn Fn(usize) + Sync), first: impl FnOnce() -> R) -> R {
    let state = State { cores: vec![Core::default(); threads], ..State::default() };
    let machine = Arc::new(Machine { state: state.into(), turns: (0..threads).map(|_| Condvar::new()).collect() });
    std::thread::scope(|scope| {
        let machine = &machine;
        (1..threads).for_each(|thread| _ = scope.spawn(move || machine.run_as(thread, || other(thread))));
        machine.run_as(0, first)
    })
}

impl Machine {
    fn run_as<R>(self: &Arc<Self>, thread: usize, work: impl FnOnce() -> R) -> R {
        MACHINE.set(Some(Arc::clone(self)));
        THREAD.set(thread);
        drop(self.wait_for_turn(self.state.lock().unwrap()));
        let result = work();
        let mut state = self.state.lock().unwrap();
        state.cores[thread] = Core { nanos: u64::MAX, stopped: true, unparked: false };
        self.give_turn(&mut state);
        result
    }

    fn give_turn(&self, state: &mut State) {
        let runnable = (0..state.cores.len()).filter(|&thread| !state.cores[thread].stopped);
        if let Some(next) = runnable.min_by_key(|&thread| state.cores[thread].nanos) {
            state.running = next;
            self.turns[next].notify_one();
        } else if state.cores.iter().any(|core| core.nanos < u64::MAX) {
            eprintln!("every simulated thread is parked");
            std::process::abort();
        }
    }

    fn wait_for_turn<'a>(&self, state: MutexGuard<'a, State>) -> MutexGuard<'a, State> {
        let state = self.turns[thread()].wait_while(state, |state| state.running != thread()).unwrap();
        NANOS.set(state.cores[thread()].nanos);
        state
    }

    fn switch<'a>(&self, mut state: MutexGuard<'a, State>) -> MutexGuard<'a, State> {
        state.cores[thread()].nanos = nanos();
        self.give_turn(&mut state);
        self.wait_for_turn(state)
    }
}

/// Calls `step` once no other thread is far behind this one.
fn in_turn<R>(step: impl FnOnce(&Machine, MutexGuard<'_, State>) -> R) -> R {
    MACHINE.with_borrow(|machine| {
        let machine = machine.as_ref().expect("this thread is simulated");
        let mut state = machine.state.lock().unwrap();
        state.cores[thread()].nanos = nanos();
        if state.cores.iter().any(|core| !core.stopped && core.nanos + SLACK_NANOS < nanos()) {
            state = machine.switch(state);
        }
        step(machine, state)
    })
}

pub fn thread() -> usize {
    THREAD.get()
}

/// This thread's clock.
pub fn nanos() -> u64 {
    NANOS.get()
}

/// Stands for work.
pub fn spend(nanos: u64) {
    NANOS.set(NANOS.get() + nanos);
}

/// The counts since the last call.
pub fn take_counts() -> Counts {
    in_turn(|_, mut state| std::mem::take(&mut state.counts))
}

/// Does `operation` on the atomic at `address`, whose content `value` reads.
pub fn access<R>(address: usize, writes: bool, value: impl Fn() -> u64, operation: impl FnOnce() -> R) -> R {
    in_turn(|_, mut state| {
        let made_anew = state.values.get(&address).is_some_and(|&last| last != value());
        let (line, me) = (state.lines.entry(address / LINE_BYTES).or_default(), 1 << thread());
        if made_anew {
            line.holders = MAKER;
        }
        let transferred = line.holders & !me != 0 && (writes || line.holders & me == 0);
        line.holders = if writes { me } else { line.holders | me };
        if transferred {
            line.busy_until = line.busy_until.max(nanos()) + TRANSFER_NANOS;
            NANOS.set(line.busy_until);
            state.counts.transfers += 1;
        }
        spend(if writes { UPDATE_NANOS } else { LOAD_NANOS });
        let result = operation();
        state.values.insert(address, value());
        result
    })
}

pub fn count_lock() {
    in_turn(|_, mut state| state.counts.locks += 1);
}

pub fn park() {
    in_turn(|machine, mut state| {
        if !state.cores[thread()].unparked {
            state.cores[thread()].stopped = true;
            state = machine.switch(state);
        }
        state.cores[thread()].unparked = false;
    });
}

pub fn unpark(thread: usize) {
    in_turn(|_, mut state| {
        let core = &mut state.cores[thread];
        core.unparked = true;
        if core.stopped && core.nanos < u64::MAX {
            (core.stopped, core.nanos) = (false, core.nanos.max(nanos()));
        }
    });
}
