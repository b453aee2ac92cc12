//! What a tick can ask of other objects, and how each request reaches its set.

use std::any::Any;
use std::collections::vec_deque::Drain;
use std::sync::PoisonError;
use std::time::Duration;

use crate::context::Context;
use crate::handle::{Handle, SetId};
use crate::mail::{Bins, Delivery, Letter};
use crate::panic::FirstPanic;
use crate::schedule::batch::parallel::Extra;
use crate::schedule::step::Step;
use crate::set::TickSet;
use crate::views::Boards;

/// A parallel delivery always has this many pieces, since they decide the order of the replies.
const PIECES: usize = 32;
/// The fewest messages that are worth a parallel loop.
const WORTH_SHARING: usize = 1024;

/// An object that accepts messages of type `M` from [`Context::send`]. Sending any other type does not compile:
///
/// ```compile_fail,E0277
/// # use hemiola_tick::*;
/// struct Rock;
/// impl Tick for Rock {
///     fn tick(&mut self, _: &(), cx: &mut Context<Self>) { cx.send(cx.handle(), "hello"); }
/// }
/// ```
pub trait Receive<M>: Sized {
    /// Called whether or not the object ticked or is awake, and on the game thread unless its set has
    /// [`parallel_delivery`](crate::Settings::parallel_delivery). No time passes: [`Context::dt`] is zero.
    ///
    /// Replies, and all else that it asks of `cx`, follow once the messages under way are delivered. After eight such
    /// rounds in a stage, the rest waits for the end of this set's next turn.
    fn receive(&mut self, message: M, cx: &mut Context<'_, Self>);
}

impl<T: 'static> Context<'_, T> {
    /// Sends a message. It is dropped if its target has been removed by then.
    #[inline]
    pub fn send<U: Receive<M> + 'static, M: Send + 'static>(&mut self, to: Handle<U>, message: M) {
        self.outbox.sent += 1;
        if self.outbox.sent <= self.outbox.room {
            self.outbox.mail.post(to.set, Message(to, message));
        }
    }

    /// Adds an object to any set.
    pub fn spawn_in<U: Send + 'static>(&mut self, set: SetId<U>, object: U) {
        self.outbox.mail.post(set.index, Spawn(object));
    }

    /// Removes and drops an object, this one included.
    pub fn remove<U: 'static>(&mut self, object: Handle<U>) {
        self.stop_if_own(object);
        self.command(object, Action::Remove);
    }

    /// As [`TickSet::sleep`].
    pub fn sleep<U: 'static>(&mut self, object: Handle<U>) {
        self.stop_if_own(object);
        self.command(object, Action::Sleep);
    }

    /// As [`TickSet::sleep_for`].
    pub fn sleep_for<U: 'static>(&mut self, object: Handle<U>, time: Duration) {
        self.stop_if_own(object);
        self.command(object, Action::SleepFor(time));
    }

    /// As [`TickSet::wake`].
    pub fn wake<U: 'static>(&mut self, object: Handle<U>) {
        self.command(object, Action::Wake);
    }

    /// As [`TickSet::tick_next_frame`].
    pub fn tick_next_frame<U: 'static>(&mut self, object: Handle<U>) {
        self.command(object, Action::TickNextFrame);
    }

    /// As [`TickSet::tick_soon`].
    pub fn tick_soon<U: 'static>(&mut self, object: Handle<U>) {
        self.command(object, Action::TickSoon);
    }

    /// As [`TickSet::always_tick`].
    pub fn always_tick<U: 'static>(&mut self, object: Handle<U>, always: bool) {
        self.command(object, Action::AlwaysTick(always));
    }

    fn command<U: 'static>(&mut self, object: Handle<U>, action: Action) {
        self.outbox.mail.post(object.set, Command(object, action));
    }
}

#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(
    feature = "serde",
    serde(bound(serialize = "M: serde::Serialize", deserialize = "M: serde::Deserialize<'de>"))
)]
pub(crate) struct Message<T, M>(pub Handle<T>, pub M);

impl<T, M: Clone> Clone for Message<T, M> {
    fn clone(&self) -> Self {
        Self(self.0, self.1.clone())
    }
}

impl<T: Receive<M> + 'static, M: Send + 'static> Letter for Message<T, M> {
    const IS_MESSAGE: bool = true;

    fn deliver(letters: Drain<'_, Self>, set: &mut dyn Any, (boards, room): Delivery<'_>, bins: &mut Bins<Self>) {
        let Some(set) = set.downcast_mut::<TickSet<T>>() else { return };
        set.replies.room = set.settings().max_replies.unwrap_or(room);
        if letters.len() >= WORTH_SHARING && set.settings().parallel_delivery {
            deliver_in_parallel(letters, set, boards, bins);
            return queue_receivers_that_asked(set);
        }
        for Self(to, message) in letters {
            let Some(row) = set.find(to) else { continue };
            let TickSet { objects, state, replies, .. } = set;
            state.schedule.touch(row);
            let (around, schedule) = (state.schedule.surroundings(), &state.schedule);
            let step = Step::new(&around, (schedule.rows(), 0), &mut state.replies, schedule.clock().now);
            receive(&mut objects[row], (row, message), &mut Context { step, set: to.set, boards, outbox: replies });
        }
        queue_receivers_that_asked(set);
    }
}

#[inline]
fn receive<T: Receive<M> + 'static, M>(object: &mut T, (row, message): (usize, M), cx: &mut Context<'_, T>) {
    let mut panic = FirstPanic::default();
    cx.step.move_to(row, 1, 0);
    panic.catch(|| object.receive(message, cx));
    cx.step.requests.panic.take_from(&mut panic);
}

fn deliver_in_parallel<T: Receive<M> + 'static, M: Send + 'static>(
    letters: Drain<'_, Message<T, M>>,
    set: &mut TickSet<T>,
    boards: &Boards,
    bins: &mut Bins<Message<T, M>>,
) {
    let rows_per_piece = set.objects.len().div_ceil(PIECES).max(1);
    bins.resize_with(PIECES, Default::default);
    for letter in letters {
        if let Some(row) = set.find(letter.0) {
            set.state.schedule.touch(row);
            bins[row / rows_per_piece].get_mut().unwrap_or_else(PoisonError::into_inner).push((row, letter));
        }
    }
    let TickSet { objects, state, lanes, replies, spread, .. } = set;
    let spread = spread.expect("settings allow parallel delivery only in sets that can cross threads");
    let (set, schedule, lanes) = (state.number, &state.schedule, lanes.first(PIECES));
    let (around, rows, now) = (schedule.surroundings(), schedule.rows(), schedule.clock().now);
    // Any one piece may hold a hub that sends most of the replies.
    lanes.iter_mut().for_each(|lane| lane.extra.room = replies.room.saturating_sub(replies.sent));
    spread(&schedule.common().jobs, (objects, rows_per_piece), lanes, &|piece, objects, lane| {
        let step = Step::new(&around, (rows, 0), &mut lane.out.requests, now);
        let mut cx = Context { step, set, boards, outbox: &mut lane.extra };
        for (row, letter) in bins[piece].lock().unwrap_or_else(PoisonError::into_inner).drain(..) {
            receive(&mut objects[row - piece * rows_per_piece], (row, letter.1), &mut cx);
        }
    });
    for lane in lanes {
        state.replies.append(&mut lane.out.requests);
        replies.append(&mut lane.extra);
    }
}

/// Puts the receivers that asked for a tick in the queue of long tasks, before any row can move. A sleeper's request goes
/// behind its replies, since one of those may wake it.
fn queue_receivers_that_asked<T: 'static>(TickSet { state, replies, .. }: &mut TickSet<T>) {
    for row in state.replies.again.drain(..).map(|row| row as usize) {
        state.schedule.queue_task(row);
        if row >= state.schedule.awake() {
            let handle = Handle::<T>::new(state.number, state.schedule.rows()[row].key());
            replies.mail.post(state.number, Command(handle, Action::TickAgain));
        }
    }
    state.replies.charge = 0;
}

#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Spawn<T>(pub T);

impl<T: Send + 'static> Letter for Spawn<T> {
    fn deliver(letters: Drain<'_, Self>, set: &mut dyn Any, _: Delivery<'_>, _: &mut Bins<Self>) {
        if let Some(set) = set.downcast_mut::<TickSet<T>>() {
            set.extend(letters.map(|Self(object)| object));
        }
    }
}

#[derive(Clone, Copy)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
enum Action {
    Remove,
    Sleep,
    SleepFor(Duration),
    Wake,
    TickNextFrame,
    AlwaysTick(bool),
    TickAgain,
    TickSoon,
}

#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(bound = ""))]
pub(crate) struct Command<T>(Handle<T>, Action);

impl<T> Clone for Command<T> {
    fn clone(&self) -> Self {
        Self(self.0, self.1)
    }
}

impl<T: 'static> Letter for Command<T> {
    fn deliver(letters: Drain<'_, Self>, set: &mut dyn Any, _: Delivery<'_>, _: &mut Bins<Self>) {
        let Some(set) = set.downcast_mut::<TickSet<T>>() else { return };
        for Self(handle, action) in letters {
            match action {
                Action::Remove => set.remove(handle).map(|object| set.state.drop_object(object)).is_some(),
                Action::Sleep => set.sleep(handle),
                Action::SleepFor(time) => set.sleep_for(handle, time),
                Action::Wake => set.wake(handle),
                Action::TickNextFrame => set.tick_next_frame(handle),
                Action::AlwaysTick(always) => set.always_tick(handle, always),
                Action::TickAgain => set.find(handle).map(|row| set.state.schedule.queue_task(row)).is_some(),
                Action::TickSoon => set.tick_soon(handle),
            };
        }
    }
}
