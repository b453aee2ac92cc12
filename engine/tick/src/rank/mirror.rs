//! The scorer's own copy of a set's priority inputs, 18 bytes an object, and the journal that keeps it current.

use hemiola_jobs::prefetch;

use crate::PriorityInput;
use crate::roster::reserve_tight;

/// How many lines of the journal ahead a row is prefetched.
const AHEAD: usize = 8;

/// A set's time in 32 wrapping bits, which tell waits of up to nine hours. The low bit is not time: it marks an object
/// that has yet to tick.
#[derive(Clone, Copy, Default)]
pub(crate) struct Stamp(u32);

impl Stamp {
    pub const NANOS: f32 = (1 << 14) as f32;

    #[inline]
    pub fn new(time: u64, fresh: bool) -> Self {
        Self((time >> 14) as u32 & !1 | u32::from(fresh))
    }

    #[inline]
    pub fn is_fresh(self) -> bool {
        self.0 & 1 == 1
    }

    /// In units of [`NANOS`](Self::NANOS), and at least 1. A wait too long to tell stays long.
    #[inline]
    pub fn wait_until(self, now: Stamp) -> f32 {
        ((now.0.wrapping_sub(self.0 & !1) | 1) as i32 as f32).abs()
    }
}

/// The upper half of an `f32`.
#[derive(Clone, Copy)]
pub(crate) struct Importance(u16);

impl Importance {
    #[inline]
    fn new(value: f32) -> Self {
        Self((value.to_bits() >> 16) as u16)
    }

    #[inline]
    pub fn get(self) -> f32 {
        f32::from_bits(u32::from(self.0) << 16)
    }
}

/// One line of the journal, in 20 bytes. Numbers are rows.
#[derive(Clone, Copy)]
pub(crate) enum Change {
    /// The time of the ticks that follow.
    Now(Stamp),
    Ticked(u32),
    TickedAt(u32, [f32; 3], Importance),
    Input(u32, [f32; 3], Importance),
    Last(u32, Stamp),
    Push,
    Swap(u32, u32),
    Pop,
}

impl Change {
    #[inline]
    pub fn ticked(row: usize, input: Option<PriorityInput>) -> Self {
        match input {
            Some(input) => Self::TickedAt(row as u32, input.position, Importance::new(input.importance)),
            None => Self::Ticked(row as u32),
        }
    }

    #[inline]
    pub fn input(row: usize, input: PriorityInput) -> Self {
        Self::Input(row as u32, input.position, Importance::new(input.importance))
    }
}

/// Columns parallel to the roster's rows.
#[derive(Default)]
pub(crate) struct Mirror {
    pub position: [Vec<f32>; 3],
    pub importance: Vec<Importance>,
    pub last: Vec<Stamp>,
    now: Stamp,
}

impl Mirror {
    pub fn reserve(&mut self, more: usize) {
        self.position.iter_mut().for_each(|axis| reserve_tight(axis, more));
        reserve_tight(&mut self.importance, more);
        reserve_tight(&mut self.last, more);
    }

    pub fn push(&mut self, input: PriorityInput, last: Stamp) {
        self.reserve(1);
        self.position.iter_mut().zip(input.position).for_each(|(axis, value)| axis.push(value));
        self.importance.push(Importance::new(input.importance));
        self.last.push(last);
    }

    pub fn catch_up(&mut self, journal: &[Change]) {
        for (position, &change) in journal.iter().enumerate() {
            if let Some(&(Change::TickedAt(row, ..) | Change::Swap(row, _))) = journal.get(position + AHEAD)
                && let Some(last) = self.last.get(row as usize)
            {
                prefetch(last);
                prefetch(&self.importance[row as usize]);
                self.position.iter().for_each(|axis| prefetch(&axis[row as usize]));
            }
            self.apply(change);
        }
    }

    #[inline]
    fn apply(&mut self, change: Change) {
        match change {
            Change::Now(now) => self.now = now,
            Change::Ticked(row) => self.last[row as usize] = self.now,
            Change::TickedAt(row, position, importance) => {
                self.last[row as usize] = self.now;
                self.place(row as usize, position, importance);
            }
            Change::Input(row, position, importance) => self.place(row as usize, position, importance),
            Change::Last(row, last) => self.last[row as usize] = last,
            Change::Push => self.push(PriorityInput::UNPLACED, self.now),
            Change::Swap(a, b) => {
                let (a, b) = (a as usize, b as usize);
                self.position.iter_mut().for_each(|axis| axis.swap(a, b));
                self.importance.swap(a, b);
                self.last.swap(a, b);
            }
            Change::Pop => {
                self.position.iter_mut().for_each(|axis| _ = axis.pop());
                self.importance.pop();
                self.last.pop();
            }
        }
    }

    #[inline]
    fn place(&mut self, row: usize, position: [f32; 3], importance: Importance) {
        self.position.iter_mut().zip(position).for_each(|(axis, value)| axis[row] = value);
        self.importance[row] = importance;
    }
}
