//! Zones, stats and memory tags, for Tracy or a trace file.
//!
//! - A [`zone!`] or a [`Label`] times a scope. It costs one load while nothing records.
//! - A [`Stat`] is a named figure in the one registry that overlays, reports and Tracy all read.
//! - A [`MemoryTag`] says who owns the heap memory that a scope allocates.
//! - A [`Recorder`] keeps zones for a Chrome trace file. The `tracy` feature sends them to Tracy as well.
//!
//! A library may use all of these freely. Only a program calls [`frame_mark`] or installs the [`TrackingAllocator`].
//!
//! ```
//! use hemiola_trace::{Recorder, Stat, zone};
//!
//! let recorder = Recorder::start()?;
//! let backlog = Stat::counter("paths/backlog");
//! for frame in 0..3 {
//!     {
//!         let _zone = zone!("find paths");
//!         backlog.set(f64::from(frame));
//!     }
//!     hemiola_trace::frame_mark();
//! }
//! let mut json = Vec::new();
//! recorder.write(&mut json)?;
//! assert_eq!(String::from_utf8(json)?.matches("find paths").count(), 3);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod chrome;
mod crash;
mod excerpt;
mod gpu;
mod memory;
mod recorder;
mod registry;
mod stat;
#[cfg_attr(not(feature = "tracy"), path = "no_tracy.rs")]
mod tracy;
mod zone;

use std::time::Duration;

pub use crash::backtrace_on_abort;
pub use excerpt::{Excerpt, RecordedZone};
pub use gpu::GpuTimeline;
pub use memory::{
    AllocationMeter, MemoryContext, MemoryGrowth, MemoryScope, MemorySnapshot, MemoryTag, TagUsage, TrackingAllocator,
};
pub use recorder::{AlreadyRecording, Recorder};
pub use stat::{Stat, StatKind};
#[doc(hidden)]
pub use zone::ZoneSite;
pub use zone::{Label, Zone};

/// Whether a [`Recorder`] is running or a Tracy profiler is connected.
#[inline]
pub fn is_recording() -> bool {
    recorder::is_on() || tracy::is_connected()
}

/// Puts an event on this thread's timeline. The text is formatted only while something records.
///
/// ```
/// hemiola_trace::message(format_args!("harvested {} plants", 300));
/// ```
pub fn message(text: std::fmt::Arguments<'_>) {
    if is_recording() {
        let _own = memory::own_use();
        let text = text.to_string();
        tracy::message(&text);
        recorder::message(text);
    }
}

/// Puts a zone on this thread's timeline for work that turned out to be worth one: it took `duration`, and ended `ago`.
/// The name is formatted only while something records.
///
/// Tracy cannot date a thread's zone back. There it is a short zone just after the work, with the duration as its text.
pub fn past_zone(name: std::fmt::Arguments<'_>, duration: Duration, ago: Duration) {
    if is_recording() {
        let _own = memory::own_use();
        let name = name.to_string();
        tracy::named_zone(&name, &format!("took {duration:.2?}"));
        recorder::past_zone(name, duration, ago);
    }
}

/// Ends a frame, and plots every [`Stat`]. The program calls it once a frame; libraries never do.
pub fn frame_mark() {
    if is_recording() {
        plot_stats();
        recorder::frame();
    }
    tracy::frame_mark();
}

/// Plots every [`Stat`] without ending a frame, for a program that marks its frames in Tracy itself.
pub fn plot_stats() {
    if is_recording() {
        let _own = memory::own_use();
        recorder::plot_all();
        if tracy::is_connected() {
            Stat::all().for_each(tracy::plot);
        }
    }
}

/// Names this thread in traces. A thread that never calls it goes by the name it was spawned with.
pub fn set_thread_name(name: &str) {
    let _own = memory::own_use();
    recorder::set_thread_name(name);
    tracy::set_thread_name(name);
}
