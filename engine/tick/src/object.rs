//! The traits that make an object tick.

use crate::context::Context;
use crate::priority::PriorityInput;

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
    /// Advances the object by [`Context::dt`]. To call it from [`tick_slice`](Self::tick_slice), go through
    /// [`Context::each`], or else [`Context::handle`] names the slice's first object.
    fn tick(&mut self, world: &W, cx: &mut Context<'_, Self>);

    /// Advances neighbours in memory that share one [`Context::dt`]. Override it to hoist work out of the loop.
    /// Where slices begin and end varies with timing, and a lone object may get [`tick`](Self::tick) instead, so the
    /// result must not depend on either. Under a budget of time only tiny ticks come in slices, of up to 16, unless the set asks for
    /// [`long_slices`](crate::Settings::long_slices).
    ///
    /// Go through the slice with [`Context::each`]. It gives each object its own handle and tier, and if one panics, the
    /// objects after it come again as a new slice. Without it, a panic costs the whole slice its tick.
    ///
    /// ```
    /// # use hemiola_tick::*;
    /// struct Spark(f32);
    /// impl Tick for Spark {
    ///     fn tick(&mut self, world: &(), cx: &mut Context<Self>) {
    ///         Self::tick_slice(std::slice::from_mut(self), world, cx);
    ///     }
    ///     fn tick_slice(sparks: &mut [Self], _: &(), cx: &mut Context<Self>) {
    ///         let fade = (-cx.dt()).exp();
    ///         cx.each(sparks, |spark, cx| {
    ///             spark.0 *= fade;
    ///             if spark.0 < 0.01 {
    ///                 cx.remove(cx.handle());
    ///             }
    ///         });
    ///     }
    /// }
    /// ```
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

    /// As [`Tick::tick_slice`]: the place to set up an ECS query once for many ids. Under a budget of time, that
    /// needs [`long_slices`](crate::Settings::long_slices).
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
