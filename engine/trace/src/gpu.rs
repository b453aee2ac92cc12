//! Zones on a GPU's timeline.

use std::time::Duration;

use web_time::Instant;

use crate::{Label, memory, recorder, tracy};

/// The timeline of one GPU queue, fed with timestamps that the renderer has read back. It knows no graphics API.
///
/// ```
/// use hemiola_trace::{GpuTimeline, Label};
///
/// let (timestamp_now, nanos_per_tick) = (5_000, 1.0);
/// let mut timeline = GpuTimeline::new("GPU", timestamp_now, nanos_per_tick);
/// // A few frames later, when the queries have been read back:
/// timeline.record(Label::new("shadows"), 9_000, 12_000);
/// ```
pub struct GpuTimeline {
    origin: Instant,
    origin_ticks: u64,
    nanos_per_tick: f64,
    track: recorder::Track,
    context: tracy::GpuContext,
}

impl GpuTimeline {
    /// `now_ticks` is a timestamp that the GPU has only just written. It aligns the GPU's clock with the CPU's.
    pub fn new(name: &str, now_ticks: u64, nanos_per_tick: f32) -> Self {
        let _own = memory::own_use();
        Self {
            origin: Instant::now(),
            origin_ticks: now_ticks,
            nanos_per_tick: nanos_per_tick.into(),
            track: recorder::Track::new(name),
            context: tracy::GpuContext::new(name, now_ticks, nanos_per_tick),
        }
    }

    /// Adds a zone that has ended. Give zones in the order in which they ran.
    ///
    /// One that ends before it starts is ignored, since drivers return zeros for queries that were never written.
    pub fn record(&mut self, label: Label, start_ticks: u64, end_ticks: u64) {
        if !crate::is_recording() || end_ticks < start_ticks || end_ticks == 0 {
            return;
        }
        let _own = memory::own_use();
        self.context.zone(label.as_str(), start_ticks, end_ticks);
        let nanos = |ticks: u64| (ticks as f64 * self.nanos_per_tick) as u64;
        let since_origin = Duration::from_nanos(nanos(start_ticks.saturating_sub(self.origin_ticks)));
        if let Some(start) = self.origin.checked_add(since_origin) {
            self.track.push(start, recorder::Event::Zone { label, nanos: nanos(end_ticks - start_ticks) });
        }
    }
}

impl std::fmt::Debug for GpuTimeline {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("GpuTimeline").field("nanos_per_tick", &self.nanos_per_tick).finish_non_exhaustive()
    }
}
