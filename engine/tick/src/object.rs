//! The traits that a game's objects implement.

use crate::{Context, PriorityInput};

/// An object that ticks while reading a shared world `W`. Every strategy calls the same [`tick`](Self::tick).
///
/// A tick may run on any thread, so it cannot change the world:
///
/// ```compile_fail,E0594
/// # use hemiola_tick::*;
/// struct Counter;
/// impl Tick<u32> for Counter {
///     fn tick(&mut self, world: &u32, _: &mut Context<Self>) { *world += 1; }
/// }
/// ```
///
/// and the object must be `Send`. [`LocalTick`] lifts both limits.
///
/// ```compile_fail,E0277
/// # use hemiola_tick::*;
/// struct Widget(std::rc::Rc<u32>);
/// impl Tick for Widget {
///     fn tick(&mut self, _: &(), _: &mut Context<Self>) {}
/// }
/// ```
pub trait Tick<W: ?Sized = ()>: Send + Sized + 'static {
    /// Advances the object by [`Context::dt`].
    fn tick(&mut self, world: &W, cx: &mut Context<'_, Self>);

    /// Advances neighbours in memory that share one [`Context::dt`]. Override it to hoist work out of the loop.
    /// Where slices begin and end varies with timing, and a lone object may get [`tick`](Self::tick) instead, so the
    /// result must not depend on either.
    #[inline]
    fn tick_slice(objects: &mut [Self], world: &W, cx: &mut Context<'_, Self>) {
        cx.each(objects, |object, cx| object.tick(world, cx));
    }

    /// What the object is ranked by, read after it joins, ticks or is changed.
    /// `None` keeps what [`TickSet::feed`](crate::TickSet::feed) last gave it.
    #[inline]
    fn priority_input(&self) -> Option<PriorityInput> {
        None
    }
}

/// An object that ticks on the game thread only. It need not be `Send`, and it may change the world: it can be a bare
/// id whose data stays in your ECS. Its priorities can still be computed on a worker.
pub trait LocalTick<W: ?Sized = ()>: Sized + 'static {
    /// Advances the object by [`Context::dt`].
    fn tick(&mut self, world: &mut W, cx: &mut Context<'_, Self>);

    /// As [`Tick::tick_slice`]: the place to set up an ECS query once for many ids.
    #[inline]
    fn tick_slice(objects: &mut [Self], world: &mut W, cx: &mut Context<'_, Self>) {
        cx.each(objects, |object, cx| object.tick(world, cx));
    }

    /// As [`Tick::priority_input`].
    #[inline]
    fn priority_input(&self) -> Option<PriorityInput> {
        None
    }
}

/// An object that others can read, once [`Ticks::publish`](crate::Ticks::publish) is called for its set.
pub trait Publish {
    /// The part of the object that others see.
    type View: Send + Sync + 'static;

    /// Called after the object joins, ticks or is changed.
    fn publish(&self) -> Self::View;
}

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
    /// Called on the game thread, whether or not the object ticked or is awake. No time passes: [`Context::dt`] is zero.
    ///
    /// Replies, and all else that it asks of `cx`, follow once the messages under way are delivered. After eight such
    /// rounds in a stage, the rest waits for the end of this set's next turn.
    fn receive(&mut self, message: M, cx: &mut Context<'_, Self>);
}
