//! Messages and commands from ticks, kept unboxed and in the order they were sent.

use std::any::{Any, TypeId};
use std::collections::VecDeque;

use crate::context::Surroundings;
use crate::views::Boards;
use crate::{Context, Handle, Receive, TickSet};

/// Something done to a set when a stage ends.
pub(crate) trait Letter: Send + 'static {
    type Object: 'static;
    fn deliver(self, set: &mut TickSet<Self::Object>, boards: &Boards);
}

pub(crate) struct Message<T, M>(pub Handle<T>, pub M);

impl<T: Receive<M> + 'static, M: Send + 'static> Letter for Message<T, M> {
    type Object = T;
    fn deliver(self, set: &mut TickSet<T>, boards: &Boards) {
        let Some(index) = set.find(self.0) else { return };
        let TickSet { objects, books, replies, .. } = set;
        books.touch(index);
        let around = Surroundings { set: books.index, rows: &books.roster.rows, boards };
        objects[index].receive(self.1, Context::new(around, replies, books.clock.now).move_to(index, 0));
    }
}

pub(crate) struct Spawn<T>(pub T);

impl<T: Send + 'static> Letter for Spawn<T> {
    type Object = T;
    fn deliver(self, set: &mut TickSet<T>, _: &Boards) {
        set.insert(self.0);
    }
}

pub(crate) enum Command<T> {
    Remove(Handle<T>),
    Sleep(Handle<T>),
    Wake(Handle<T>),
    TickNextFrame(Handle<T>),
    AlwaysTick(Handle<T>, bool),
}

impl<T: 'static> Letter for Command<T> {
    type Object = T;
    fn deliver(self, set: &mut TickSet<T>, _: &Boards) {
        match self {
            Self::Remove(handle) => set.remove(handle).is_some(),
            Self::Sleep(handle) => set.sleep(handle),
            Self::Wake(handle) => set.wake(handle),
            Self::TickNextFrame(handle) => set.tick_next_frame(handle),
            Self::AlwaysTick(handle, always) => set.always_tick(handle, always),
        };
    }
}

/// Finds a `TickSet` by its number.
pub(crate) trait Addresses {
    fn set(&mut self, index: u16) -> Option<&mut dyn Any>;
}

trait Queue: Any + Send {
    fn deliver(&mut self, count: usize, set: Option<&mut dyn Any>, boards: &Boards);
    fn move_to(&mut self, count: usize, set: u16, mail: &mut Mail);
}

impl<L: Letter> Queue for VecDeque<L> {
    fn deliver(&mut self, count: usize, set: Option<&mut dyn Any>, boards: &Boards) {
        let letters = self.drain(..count);
        if let Some(set) = set.and_then(|set| set.downcast_mut()) {
            letters.for_each(|letter| letter.deliver(set, boards));
        }
    }

    fn move_to(&mut self, count: usize, set: u16, mail: &mut Mail) {
        mail.open::<L>(set, count).extend(self.drain(..count));
    }
}

/// Consecutive letters of one type to one set.
struct Bundle {
    queue: usize,
    set: u16,
    count: usize,
}

/// A queue for each type of letter, and the order in which to take from them.
#[derive(Default)]
pub(crate) struct Mail {
    queues: Vec<(TypeId, Box<dyn Queue>)>,
    bundles: Vec<Bundle>,
}

impl Mail {
    pub fn is_empty(&self) -> bool {
        self.bundles.is_empty()
    }

    #[inline]
    pub fn post<L: Letter>(&mut self, set: u16, letter: L) {
        self.open::<L>(set, 1).push_back(letter);
    }

    /// Books `count` letters, which the caller then adds to the returned queue.
    #[inline]
    fn open<L: Letter>(&mut self, set: u16, count: usize) -> &mut VecDeque<L> {
        let kind = TypeId::of::<L>();
        let queue = self.queues.iter().position(|(id, _)| *id == kind).unwrap_or_else(|| {
            self.queues.push((kind, Box::new(VecDeque::<L>::new())));
            self.queues.len() - 1
        });
        match self.bundles.last_mut() {
            Some(last) if last.queue == queue && last.set == set => last.count += count,
            _ => self.bundles.push(Bundle { queue, set, count }),
        }
        let queue: &mut dyn Any = &mut *self.queues[queue].1;
        queue.downcast_mut().expect("queues are filed under their letter's type")
    }

    /// Moves all of `later` behind this mail.
    pub fn append(&mut self, later: &mut Mail) {
        for bundle in later.bundles.drain(..) {
            later.queues[bundle.queue].1.move_to(bundle.count, bundle.set, self);
        }
    }

    pub fn deliver(&mut self, sets: &mut dyn Addresses, boards: &Boards) {
        for bundle in self.bundles.drain(..) {
            self.queues[bundle.queue].1.deliver(bundle.count, sets.set(bundle.set), boards);
        }
    }
}
