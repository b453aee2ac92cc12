//! All of a set that does not have its type.

use crate::schedule::Schedule;
use crate::schedule::step::Requests;
use crate::stats::{Overhead, Stats};
use crate::trouble::Trouble;

pub(crate) struct SetState {
    pub number: u16,
    pub schedule: Schedule,
    /// What the set's receivers have asked of its schedule, and the panics of the game's code outside its ticks.
    pub replies: Requests,
    /// The slots whose views are to be withdrawn, if the set publishes.
    pub vacated: Option<Vec<u32>>,
    /// The messages that its objects have sent in this frame, and the replies that have ever been dropped.
    pub sent: u64,
    pub lost_messages: u64,
}

impl SetState {
    pub fn new(number: u16, schedule: Schedule) -> Self {
        Self { number, schedule, replies: Requests::default(), vacated: None, sent: 0, lost_messages: 0 }
    }

    #[inline]
    pub fn name(&self) -> &'static str {
        self.schedule.name()
    }

    pub fn charge(&mut self, kind: Overhead, time: u64) {
        self.schedule.charge_nanos(kind, time);
        self.schedule.plot();
    }

    /// Whether any view or priority input is out of date, or a panic outside the ticks has yet to be passed on.
    #[inline]
    pub fn is_dirty(&self) -> bool {
        let vacated = self.vacated.as_ref().is_some_and(|slots| !slots.is_empty());
        self.schedule.is_touched() || vacated || self.replies.panic.is_some()
    }

    #[inline]
    pub fn vacate(&mut self, slot: u32) {
        if let Some(slots) = &mut self.vacated {
            slots.push(slot);
        }
    }

    /// Drops an object of the set, whose panic must not keep others from theirs.
    pub fn drop_object<T>(&mut self, object: T) {
        self.replies.panic.catch(|| drop(object));
    }

    /// Passes on the first panic of the game's code.
    #[inline]
    pub fn pass_panic(&mut self, to: &mut crate::panic::FirstPanic) {
        to.take_from(self.schedule.panic());
        to.take_from(&mut self.replies.panic);
    }

    pub fn stats(&self) -> Stats {
        let mut stats = Stats { lost_messages: self.lost_messages, ..self.schedule.stats() };
        stats.troubles.note(Trouble::Avalanche, self.lost_messages > 0);
        stats
    }
}
