//! The scorer's own copy of a set's priority inputs, 22 bytes an object, and the journal that keeps it current.

use arrayvec::ArrayVec;
use hemiola_jobs::{Jobs, prefetch};

use crate::column::{reserve_tight, saved_struct};
use crate::handle::Key;
use crate::priority::{PriorityInput, shift};
use crate::tier::{Level, LevelChange};

/// A journal this long is applied even in a frame that needs no list.
pub(crate) const LONG_JOURNAL: usize = 1 << 14;
/// How many lines of the journal ahead a row is prefetched.
const AHEAD: usize = 24;
/// Each thread reads all of a journal to find its own rows, so few can gain, and only from a long one.
const MAX_READERS: usize = 8;
const WORTH_SHARING: usize = 1 << 14;

/// A set's time in 44 wrapping bits of 16 µs, which tell waits of up to four years.
#[derive(Clone, Copy, Default)]
pub(crate) struct Stamp([u32; 2]);

impl Stamp {
    pub const SECONDS: f32 = (1 << 14) as f32 * 1e-9;
    /// A stamp lies above the other bits of a [`Record`], so that differences wrap by themselves.
    const SHIFT: u32 = 20;
    const FRESH: u64 = 1 << 19;

    /// `fresh` marks an object that has yet to tick.
    #[inline]
    pub fn new(time: u64, fresh: bool) -> Self {
        Self::from_bits(time >> 14 << Self::SHIFT | if fresh { Self::FRESH } else { 0 })
    }

    #[inline(always)]
    fn from_bits(bits: u64) -> Self {
        Self([bits as u32, (bits >> 32) as u32])
    }

    #[inline(always)]
    fn bits(self) -> u64 {
        u64::from(self.0[0]) | u64::from(self.0[1]) << 32
    }
}

/// The upper half of an `f32`.
#[derive(Clone, Copy)]
pub(crate) struct Importance(u16);

/// One object, as the scorer knows it.
#[derive(Clone, Copy)]
#[repr(C, packed)]
pub(crate) struct Record {
    pub position: [f32; 3],
    /// The stamp of its last tick, with its level in bits 16 to 18 and its importance below them.
    packed: Stamp,
    /// Its [class](crate::schedule::cost).
    pub cost: u8,
}

impl Record {
    const LEVEL: u32 = 7 << 16;

    /// Its [`details`](Self::details), and the rest of its stamp.
    #[inline(always)]
    pub fn words(&self) -> [u32; 2] {
        self.packed.0
    }

    /// The time from a record's [`words`](Self::words) to `now`, in units of [`Stamp::SECONDS`]. It goes by halves, which
    /// vectorise.
    #[inline(always)]
    pub fn wait([low, high]: [u32; 2], Stamp([now_low, now_high]): Stamp) -> f32 {
        let low = (now_low >> Stamp::SHIFT) as i32 - (low >> Stamp::SHIFT) as i32;
        now_high.wrapping_sub(high) as i32 as f32 * (1 << (32 - Stamp::SHIFT)) as f32 + low as f32
    }

    /// The bits that [`importance`](Self::importance), [`level`](Self::level) and [`is_fresh`](Self::is_fresh) read.
    #[inline(always)]
    pub fn details(&self) -> u32 {
        self.words()[0]
    }

    #[inline]
    fn set_details(&mut self, details: u32) {
        self.packed = Stamp([details, self.words()[1]]);
    }

    pub fn input(&self) -> PriorityInput {
        PriorityInput { position: self.position, importance: Self::importance(self.details()) }
    }

    #[inline(always)]
    pub fn importance(details: u32) -> f32 {
        f32::from_bits(details << 16)
    }

    #[inline(always)]
    pub fn level(details: u32) -> u32 {
        (details & Self::LEVEL) >> 16
    }

    #[inline(always)]
    pub fn is_fresh(details: u32) -> bool {
        details & Stamp::FRESH as u32 != 0
    }

    /// Returns the level before.
    pub fn set_level(&mut self, level: Level) -> Level {
        let before = Self::level(self.details());
        self.set_details(self.details() & !Self::LEVEL | u32::from(level) << 16);
        before as Level
    }

    #[inline]
    fn set_last(&mut self, last: Stamp) {
        self.packed = Stamp::from_bits(last.bits() | self.packed.bits() & (Stamp::FRESH - 1));
    }

    #[inline]
    fn place(&mut self, position: [f32; 3], importance: Importance) {
        self.position = position;
        self.set_details(self.details() & !0xffff | u32::from(importance.0));
    }
}

/// One line of the journal, in 20 bytes. Numbers are rows.
#[derive(Clone, Copy)]
pub(crate) enum Change {
    /// The time of the ticks and joins that follow.
    Now(Stamp),
    Ticked(u32),
    TickedAt(u32, [f32; 3], Importance),
    Input(u32, [f32; 3], Importance),
    Last(u32, Stamp),
    Level(u32, Level),
    Cost(u32, u8),
    Slept(u32),
    Push(Key),
    Swap(u32, u32),
    Pop,
    /// An awake row at the end, which has joined now, for a mirror with no keys.
    Join([f32; 3], Importance),
    /// The last row takes this one's place.
    Leave(u32),
    /// Every position moves by this.
    Shift([f32; 3]),
}

impl Change {
    #[inline]
    pub fn ticked(row: usize, input: Option<PriorityInput>) -> Self {
        match input {
            Some(input) => Self::TickedAt(row as u32, input.position, importance(input)),
            None => Self::Ticked(row as u32),
        }
    }

    #[inline]
    pub fn input(row: usize, input: PriorityInput) -> Self {
        Self::Input(row as u32, input.position, importance(input))
    }

    #[inline]
    pub fn join(input: PriorityInput) -> Self {
        Self::Join(input.position, importance(input))
    }

    /// Whether it concerns no more than one row's record.
    fn is_local(&self) -> bool {
        use Change::{Cost, Input, Last, Level, Now, Ticked, TickedAt};
        matches!(self, Now(_) | Ticked(_) | TickedAt(..) | Input(..) | Last(..) | Level(..) | Cost(..))
    }
}

#[inline]
fn importance(input: PriorityInput) -> Importance {
    Importance((input.importance.to_bits() >> 16) as u16)
}

saved_struct! {
    /// Columns parallel to the roster's rows.
    pub(crate) struct Mirror {
        pub records: Vec<Record>,
        /// The step of the [calendar](super::calendar) at which each row is next scored.
        pub due: Vec<u8>,
        /// The step for rows that have changed: the next.
        pub next_step: u8,
        /// Only for a set with tiers, whose changes must name objects that may have moved by the time they arrive.
        pub keys: Option<Vec<Key>>,
        /// Changes of level that the game thread has yet to take.
        pub level_changes: Vec<LevelChange>,
        now: Stamp,
    }
}

impl Mirror {
    pub fn reserve(&mut self, more: usize) {
        reserve_tight(&mut self.records, more);
        reserve_tight(&mut self.due, more);
        self.keys.iter_mut().for_each(|keys| reserve_tight(keys, more));
    }

    /// The input that a row will have once `journal`, which is given from its last line to its first, has been applied.
    /// There will be `rows` by then.
    pub fn input_after<'a>(
        &self,
        journal: impl Iterator<Item = &'a Change>,
        (mut row, mut rows): (u32, u32),
    ) -> PriorityInput {
        let mut offset = [0.0; 3];
        let found = |position, Importance(high), offset| PriorityInput {
            position: shift(position, offset),
            importance: Record::importance(high.into()),
        };
        for &change in journal {
            match change {
                Change::TickedAt(other, position, importance) | Change::Input(other, position, importance)
                    if other == row =>
                {
                    return found(position, importance, offset);
                }
                Change::Join(position, importance) if row + 1 == rows => return found(position, importance, offset),
                Change::Push(_) if row + 1 == rows => return PriorityInput::UNPLACED,
                Change::Join(..) | Change::Push(_) => rows -= 1,
                Change::Pop => rows += 1,
                Change::Leave(other) => (row, rows) = (if other == row { rows } else { row }, rows + 1),
                Change::Swap(a, b) if row == a || row == b => row ^= a ^ b,
                Change::Shift(more) => offset = shift(offset, more),
                _ => {}
            }
        }
        let input = self.records[row as usize].input();
        PriorityInput { position: shift(input.position, offset), ..input }
    }

    pub fn catch_up(&mut self, journal: &[Change], jobs: Option<&Jobs>) {
        let Some(jobs) = jobs.filter(|jobs| journal.len() >= WORTH_SHARING && jobs.workers() > 0) else {
            return self.apply_all(journal);
        };
        for lines in journal.chunk_by(|a, b| a.is_local() == b.is_local()) {
            if lines.len() < WORTH_SHARING || !lines[0].is_local() {
                self.apply_all(lines);
                continue;
            }
            let rows = self.records.len().div_ceil((jobs.workers() + 1).min(MAX_READERS)).max(1);
            let (now, next_step) = (self.now, self.next_step);
            let mut shards: ArrayVec<_, MAX_READERS> = (self.records.chunks_mut(rows).zip(self.due.chunks_mut(rows)))
                .zip((0..).step_by(rows))
                .map(|((records, due), first_row)| Shard { records, due, first_row, now, next_step })
                .collect();
            jobs.for_each(&mut shards, |shard| {
                for (position, change) in lines.iter().enumerate() {
                    shard.prefetch(lines.get(position + AHEAD));
                    shard.apply(change);
                }
            });
            self.now = shards.first().map_or(now, |shard| shard.now);
        }
    }

    fn apply_all(&mut self, journal: &[Change]) {
        let mut position = 0;
        while position < journal.len() {
            let mut shard = self.shard();
            while let Some(change) = journal.get(position).filter(|change| change.is_local()) {
                shard.prefetch(journal.get(position + AHEAD));
                shard.apply(change);
                position += 1;
            }
            shard.prefetch(journal.get(position + AHEAD));
            self.now = shard.now;
            if let Some(&change) = journal.get(position) {
                self.apply(change);
            }
            position += 1;
        }
    }

    #[inline]
    pub fn apply(&mut self, change: Change) {
        match change {
            Change::Now(now) => self.now = now,
            Change::Slept(row) => self.set_level(row as usize, 0),
            Change::Push(key) => {
                self.push(PriorityInput::UNPLACED.position, importance(PriorityInput::UNPLACED));
                self.keys.iter_mut().for_each(|keys| keys.push(key));
            }
            Change::Join(position, importance) => self.push(position, importance),
            Change::Leave(row) => {
                self.records.swap_remove(row as usize);
                self.due[row as usize] = self.next_step;
                self.due.pop();
            }
            Change::Swap(a, b) => {
                let (a, b) = (a as usize, b as usize);
                self.records.swap(a, b);
                (self.due[a], self.due[b]) = (self.next_step, self.next_step);
                self.keys.iter_mut().for_each(|keys| keys.swap(a, b));
            }
            Change::Pop => {
                self.records.pop();
                self.due.pop();
                self.keys.iter_mut().for_each(|keys| _ = keys.pop());
            }
            Change::Shift(offset) => {
                for record in &mut self.records {
                    record.position = shift(record.position, offset);
                }
            }
            local => self.shard().apply(&local),
        }
    }

    #[inline]
    fn push(&mut self, position: [f32; 3], importance: Importance) {
        self.reserve(1);
        let mut record = Record { position, packed: Stamp::from_bits(self.now.bits() | Stamp::FRESH), cost: 0 };
        record.place(position, importance);
        self.records.push(record);
        self.due.push(self.next_step);
    }

    fn set_level(&mut self, row: usize, to: Level) {
        let from = self.records[row].set_level(to);
        self.report_level(row, from);
    }

    /// Lists a row's change of level for the game thread, unless it is back where it was.
    pub fn report_level(&mut self, row: usize, from: Level) {
        let to = Record::level(self.records[row].details()) as Level;
        if let Some(keys) = self.keys.as_ref().filter(|_| from != to) {
            self.level_changes.push(LevelChange { key: keys[row], from, to });
        }
    }

    #[inline]
    fn shard(&mut self) -> Shard<'_> {
        Shard { records: &mut self.records, due: &mut self.due, first_row: 0, now: self.now, next_step: self.next_step }
    }
}

/// Some rows of a mirror. It ignores changes to the others.
struct Shard<'a> {
    records: &'a mut [Record],
    due: &'a mut [u8],
    first_row: usize,
    now: Stamp,
    next_step: u8,
}

impl Shard<'_> {
    #[inline(always)]
    fn prefetch(&self, change: Option<&Change>) {
        if let Some(&(Change::TickedAt(row, ..) | Change::Ticked(row) | Change::Swap(row, _) | Change::Leave(row))) =
            change
        {
            let index = (row as usize).wrapping_sub(self.first_row);
            self.records.get(index).into_iter().for_each(prefetch);
            self.due.get(index).into_iter().for_each(prefetch);
        }
    }

    /// By reference, because reading the fields of a fresh copy stalls on its stores.
    #[inline(always)]
    fn apply(&mut self, change: &Change) {
        let now = self.now;
        match *change {
            Change::Now(now) => self.now = now,
            Change::Ticked(row) => self.edit(row, |record| record.set_last(now)),
            Change::TickedAt(row, position, importance) => self.edit(row, |record| {
                record.set_last(now);
                record.place(position, importance);
            }),
            Change::Input(row, position, importance) => self.edit(row, |record| record.place(position, importance)),
            Change::Last(row, last) => self.edit(row, |record| record.set_last(last)),
            Change::Level(row, level) => self.edit(row, |record| _ = record.set_level(level)),
            Change::Cost(row, class) => self.edit(row, |record| record.cost = class),
            _ => {}
        }
    }

    #[inline(always)]
    fn edit(&mut self, row: u32, edit: impl FnOnce(&mut Record)) {
        let index = (row as usize).wrapping_sub(self.first_row);
        if let Some(record) = self.records.get_mut(index) {
            edit(record);
            self.due[index] = self.next_step;
        }
    }
}
