//! Messages and commands from ticks, kept unboxed and in the order they were sent.

use std::any::{Any, TypeId, type_name};
use std::collections::VecDeque;
use std::collections::vec_deque::Drain;
use std::ops::Range;
use std::sync::Mutex;

use crate::schedule::batch::parallel::Extra;
use crate::views::Boards;

/// What receivers can read, and the most replies that a set may have on their way unless its settings say otherwise.
pub(crate) type Delivery<'a> = (&'a Boards, usize);

/// What a set's ticks, or its receivers, leave for the end of the stage.
pub(crate) struct Outbox<T> {
    pub mail: Mail,
    /// Apart from the mail, which is `Send` even when `T` is not.
    pub spawned: Vec<T>,
    /// The messages that have been sent. Those past `room` are not kept.
    pub sent: usize,
    pub room: usize,
}

impl<T> Outbox<T> {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.mail.is_empty() && self.spawned.is_empty()
    }
}

impl<T> Default for Outbox<T> {
    fn default() -> Self {
        Self { mail: Mail::default(), spawned: Vec::new(), sent: 0, room: usize::MAX }
    }
}

impl<T> Extra for Outbox<T> {
    fn append(&mut self, later: &mut Self) {
        self.mail.append(&mut later.mail);
        self.spawned.append(&mut later.spawned);
        (self.sent, later.sent, later.room) = (self.sent + later.sent, 0, usize::MAX);
    }
}

/// Something done to a set when a stage ends.
pub(crate) trait Letter: Send + Sized + 'static {
    const IS_MESSAGE: bool = false;

    /// Delivers letters to `set`, unless it is not the set that they were meant for. `bins` is kept between calls.
    fn deliver(letters: Drain<'_, Self>, set: &mut dyn Any, delivery: Delivery<'_>, bins: &mut Bins<Self>);
}

/// Letters and their rows, sorted among the pieces of a parallel loop.
pub(crate) type Bins<L> = Vec<Mutex<Vec<(usize, L)>>>;

/// Finds a set by its number.
pub(crate) trait Recipients {
    fn set(&mut self, index: u16) -> Option<&mut dyn Any>;
}

trait AnyQueue: Any + Send {
    fn deliver(&mut self, count: usize, set: Option<&mut dyn Any>, delivery: Delivery<'_>);
    fn move_to(&mut self, count: usize, set: u16, mail: &mut Mail);
    fn letters(&self) -> (&dyn Any, &'static str);
    /// Returns whether it holds messages.
    fn drop_messages(&mut self) -> bool;
}

struct Queue<L> {
    letters: VecDeque<L>,
    bins: Bins<L>,
}

impl<L: Letter> AnyQueue for Queue<L> {
    fn deliver(&mut self, count: usize, set: Option<&mut dyn Any>, delivery: Delivery<'_>) {
        let letters = self.letters.drain(..count);
        if let Some(set) = set {
            L::deliver(letters, set, delivery, &mut self.bins);
        }
    }

    fn move_to(&mut self, count: usize, set: u16, mail: &mut Mail) {
        mail.open::<L>(set, count).extend(self.letters.drain(..count));
    }

    fn letters(&self) -> (&dyn Any, &'static str) {
        (&self.letters, type_name::<L>())
    }

    fn drop_messages(&mut self) -> bool {
        if L::IS_MESSAGE {
            self.letters = VecDeque::new();
        }
        L::IS_MESSAGE
    }
}

/// Consecutive letters of one type to one set.
struct Bundle {
    queue: usize,
    set: u16,
    count: usize,
}

/// A bundle, for a snapshot to copy.
pub(crate) struct Waiting<'a> {
    pub kind: TypeId,
    pub type_name: &'static str,
    pub set: u16,
    /// A `VecDeque` of letters, of which `range` belongs to the bundle.
    pub queue: &'a dyn Any,
    pub range: Range<usize>,
}

/// A queue for each type of letter, and the order in which to take from them.
#[derive(Default)]
pub(crate) struct Mail {
    queues: Vec<(TypeId, Box<dyn AnyQueue>)>,
    bundles: Vec<Bundle>,
}

impl Mail {
    #[inline]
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
            self.queues.push((kind, Box::new(Queue::<L> { letters: VecDeque::new(), bins: Vec::new() })));
            self.queues.len() - 1
        });
        match self.bundles.last_mut() {
            Some(last) if last.queue == queue && last.set == set => last.count += count,
            _ => self.bundles.push(Bundle { queue, set, count }),
        }
        let queue: &mut dyn Any = &mut *self.queues[queue].1;
        &mut queue.downcast_mut::<Queue<L>>().expect("queues are filed under their letter's type").letters
    }

    /// Moves all of `later` behind this mail.
    pub fn append(&mut self, later: &mut Mail) {
        for bundle in later.bundles.drain(..) {
            later.queues[bundle.queue].1.move_to(bundle.count, bundle.set, self);
        }
    }

    pub fn deliver(&mut self, recipients: &mut dyn Recipients, delivery: Delivery<'_>) {
        for bundle in self.bundles.drain(..) {
            self.queues[bundle.queue].1.deliver(bundle.count, recipients.set(bundle.set), delivery);
        }
    }

    /// Keeps only the other letters.
    pub fn drop_messages(&mut self) {
        self.bundles.retain(|bundle| !self.queues[bundle.queue].1.drop_messages());
    }

    pub fn clear(&mut self) {
        if !self.is_empty() {
            *self = Self::default();
        }
    }

    pub fn waiting(&self) -> impl Iterator<Item = Waiting<'_>> {
        let mut starts = vec![0; if self.is_empty() { 0 } else { self.queues.len() }];
        self.bundles.iter().map(move |bundle| {
            let ((kind, queue), start) = (&self.queues[bundle.queue], starts[bundle.queue]);
            starts[bundle.queue] += bundle.count;
            let (queue, type_name) = queue.letters();
            Waiting { kind: *kind, type_name, set: bundle.set, queue, range: start..start + bundle.count }
        })
    }
}
