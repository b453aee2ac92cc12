//! Messages and commands from ticks, kept unboxed and in the order they were sent.

use std::any::{Any, TypeId, type_name};
use std::collections::VecDeque;
use std::collections::vec_deque::Drain;
use std::ops::Range;
use std::sync::Mutex;

use crate::stage::Stage;

/// The stage, and the replies that a set may send in a frame unless its settings say otherwise.
pub(crate) type Delivery<'a> = (&'a Stage<'a>, usize);

/// Something done to a set when a stage ends.
pub(crate) trait Letter: Send + Sized + 'static {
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
