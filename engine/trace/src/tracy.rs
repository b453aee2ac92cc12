//! Everything that is sent to Tracy.
//!
//! This never starts a client. `tracy-client` starts its one client before `main`, unless the program has chosen
//! `manual-lifetime`, in which case nothing is sent until the program starts it.
#![allow(unsafe_code)]

use tracy_client::{Client, GpuContextType, sys};

use crate::registry::Name;
use crate::{Stat, StatKind};

/// Tracy keeps a pointer to this, and reads it from its own thread.
pub(crate) struct Location(sys::___tracy_source_location_data);

// SAFETY: it is never changed, and points only at strings that are never changed or freed.
unsafe impl Sync for Location {}
// SAFETY: as for `Sync`.
unsafe impl Send for Location {}

impl Location {
    pub(crate) fn new(name: Name) -> Self {
        let (name, file) = (name.as_ptr(), c"hemiola".as_ptr());
        Self(sys::___tracy_source_location_data { name, function: name, file, line: 0, color: 0 })
    }
}

pub(crate) struct Span(Option<sys::___tracy_c_zone_context>);

impl Span {
    pub(crate) fn begin(location: &'static Location) -> Self {
        // SAFETY: a connected client is running, and the location lives for ever.
        Self(is_connected().then(|| unsafe { sys::___tracy_emit_zone_begin(&location.0, 1) }))
    }

    pub(crate) fn end(&self) {
        if let Some(zone) = self.0 {
            // SAFETY: the zone began on this thread, since `Zone` is not `Send`, and its drop ends it once.
            unsafe { sys::___tracy_emit_zone_end(zone) };
        }
    }
}

/// `None` if no client was running, or if the process has used up Tracy's 255 contexts.
pub(crate) struct GpuContext(Option<tracy_client::GpuContext>);

impl GpuContext {
    pub(crate) fn new(name: &str, now_ticks: u64, nanos_per_tick: f32) -> Self {
        let create = |client: Client| {
            client.new_gpu_context(Some(name), GpuContextType::Vulkan, now_ticks.cast_signed(), nanos_per_tick).ok()
        };
        Self(Client::running().and_then(create))
    }

    /// The zone and both of its times go out together, so a profiler never waits for the rest of a zone, or gets
    /// the times of one that began before it connected.
    pub(crate) fn zone(&mut self, name: &str, start_ticks: u64, end_ticks: u64) {
        let context = self.0.as_ref().filter(|_| is_connected());
        if let Some(mut span) = context.and_then(|context| context.span_alloc(name, "", "hemiola", 0).ok()) {
            span.end_zone();
            span.upload_timestamp_start(start_ticks.cast_signed());
            span.upload_timestamp_end(end_ticks.cast_signed());
        }
    }
}

#[inline]
pub(crate) fn is_connected() -> bool {
    Client::is_connected()
}

pub(crate) fn plot(stat: Stat) {
    if is_connected() {
        // SAFETY: a connected client is running, and the name lives for ever.
        unsafe { sys::___tracy_emit_plot(stat.0.name.as_ptr(), stat.get()) };
    }
}

/// Tracy keeps a plot's format for every later connection, so this is called once for each stat.
pub(crate) fn configure_plot(name: Name, kind: StatKind) {
    if kind == StatKind::Bytes && Client::is_running() {
        let format = sys::TracyPlotFormatEnum_TracyPlotFormatMemory as std::ffi::c_int;
        // SAFETY: the client is running, and the name lives for ever.
        unsafe { sys::___tracy_emit_plot_config(name.as_ptr(), format, 1, 1, 0) };
    }
}

pub(crate) fn message(text: &str) {
    // Tracy's messages have a 16-bit length.
    let text = &text[..text.floor_char_boundary(usize::from(u16::MAX) - 1)];
    if let Some(client) = Client::running() {
        client.message(text, 0);
    }
}

pub(crate) fn named_zone(name: &str, text: &str) {
    if let Some(client) = Client::running().filter(|_| is_connected()) {
        client.span_alloc(Some(&name[..name.floor_char_boundary(256)]), "", "hemiola", 0, 0).emit_text(text);
    }
}

pub(crate) fn frame_mark() {
    if let Some(client) = Client::running() {
        client.frame_mark();
    }
}

pub(crate) fn set_thread_name(name: &str) {
    if let Some(client) = Client::running() {
        client.set_thread_name(&name.replace('\0', " "));
    }
}

/// Adds a block to the memory pool of its tag, and returns whether it did.
#[inline]
pub(crate) fn allocated(block: *const u8, size: usize, pool: Name) -> bool {
    let connected = is_connected();
    if connected {
        // SAFETY: a connected client is running, the name lives for ever, and Tracy does not read the block.
        unsafe { sys::___tracy_emit_memory_alloc_named(block.cast(), size, pool.as_ptr()) };
    }
    connected
}

#[inline]
pub(crate) fn freed(block: *const u8, pool: Name) {
    if is_connected() {
        // SAFETY: as in `allocated`.
        unsafe { sys::___tracy_emit_memory_free_named(block.cast(), pool.as_ptr()) };
    }
}
