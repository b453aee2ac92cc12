//! Stands in for `tracy.rs` without the `tracy` feature. All of it compiles to nothing.

use crate::registry::Name;
use crate::{Stat, StatKind};

pub(crate) struct Location;

impl Location {
    pub(crate) fn new(_: Name) -> Self {
        Self
    }
}

pub(crate) struct Span;

impl Span {
    pub(crate) fn begin(_: &'static Location) -> Self {
        Self
    }

    pub(crate) fn end(&self) {}
}

pub(crate) struct GpuContext;

impl GpuContext {
    pub(crate) fn new(_name: &str, _now_ticks: u64, _nanos_per_tick: f32) -> Self {
        Self
    }

    pub(crate) fn zone(&mut self, _name: &str, _start_ticks: u64, _end_ticks: u64) {}
}

#[inline]
pub(crate) fn is_connected() -> bool {
    false
}

pub(crate) fn plot(_: Stat) {}

pub(crate) fn configure_plot(_: Name, _: StatKind) {}

pub(crate) fn message(_: &str) {}

pub(crate) fn named_zone(_name: &str, _text: &str) {}

pub(crate) fn frame_mark() {}

pub(crate) fn set_thread_name(_: &str) {}

#[inline]
pub(crate) fn allocated(_: *const u8, _: usize, _pool: Name) -> bool {
    false
}

#[inline]
pub(crate) fn freed(_: *const u8, _pool: Name) {}
