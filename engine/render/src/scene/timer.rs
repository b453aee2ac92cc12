//! Times whole passes with timestamp queries. Stamps within a pass would credit the wrong draw on tiled and
//! software drivers.
//!
//! A frame's stamps are resolved in the frame after, because Metal may not have written a pass's last one by the end
//! of its own. So two sets of queries take turns.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use hemiola_trace::{GpuTimeline, Label, Stat};

use crate::buffer::{Buffer, bind_group};
use crate::readback;

/// The passes of a frame, in order.
#[derive(Clone, Copy)]
pub(super) enum Timed {
    Cull,
    Shadows,
    Scene,
    Upscale,
    Finish,
}

pub(super) const NAMES: [&str; 5] = ["cull", "shadows", "scene", "upscale", "finish"];
const BYTES: u64 = NAMES.len() as u64 * 16;

/// For each pass that ran, the first of its two queries.
type Used = [Option<u32>; NAMES.len()];

/// How long the GPU took over a frame.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Times {
    /// Zero for one that did not run, or was not timed.
    pub passes: [Duration; NAMES.len()],
    pub whole: Option<Duration>,
}

pub(super) struct Timer {
    /// This frame's, and the last one's.
    queries: wgpu::QuerySet,
    last_queries: wgpu::QuerySet,
    /// What the last frame used, and a flag that it sets when done. Its encoder shares the flag until then.
    last: Option<(Used, Arc<AtomicBool>)>,
    /// The first stamp of the latest frame that was read. None of a later frame can be as old.
    latest_start: u64,
    resolved: wgpu::Buffer,
    ring: readback::Ring<Used>,
    used: Used,
    nanos_per_tick: f32,
    /// `None` until the GPU has given a timestamp that is not zero.
    timeline: Option<GpuTimeline>,
    outputs: [(Label, Stat); NAMES.len()],
}

impl Timer {
    /// `None` on a device without timestamps. Where it can, it waits for the GPU once, to align its clock with the CPU's.
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Option<Self> {
        if !device.features().contains(wgpu::Features::TIMESTAMP_QUERY) {
            return None;
        }
        let (label, count) = (Some("pass times"), 2 * NAMES.len() as u32);
        let [queries, last_queries] = [(); 2].map(|()| {
            device.create_query_set(&wgpu::QuerySetDescriptor { label, ty: wgpu::QueryType::Timestamp, count })
        });
        let usage = wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC;
        let resolved =
            device.create_buffer(&wgpu::BufferDescriptor { label, size: BYTES, usage, mapped_at_creation: false });
        let now = readback::blocking(device, queue, 8, |encoder, target| {
            record_least_work(device, encoder, compute_writes(&queries, 0));
            encoder.resolve_query_set(&queries, 0..2, &resolved, 0);
            encoder.copy_buffer_to_buffer(&resolved, 8, target, 0, 8);
        });
        let nanos_per_tick = queue.get_timestamp_period();
        let now: u64 = now.map_or(0, |bytes| bytemuck::pod_read_unaligned(&bytes));
        Some(Self {
            timeline: (now != 0).then(|| GpuTimeline::new("GPU", now, nanos_per_tick)),
            queries,
            last_queries,
            last: None,
            latest_start: 0,
            resolved,
            ring: readback::Ring::new(device, BYTES),
            used: Used::default(),
            nanos_per_tick,
            outputs: NAMES.map(|name| (Label::new(&format!("GPU {name}")), Stat::timer(&format!("gpu/{name}")))),
        })
    }

    pub fn begin_frame(&mut self) {
        self.used = Used::default();
    }

    pub fn compute(&mut self, pass: Timed) -> wgpu::ComputePassTimestampWrites<'_> {
        let first = query_count(self.used);
        self.used[pass as usize] = Some(first);
        compute_writes(&self.queries, first)
    }

    pub fn render(&mut self, pass: Timed) -> wgpu::RenderPassTimestampWrites<'_> {
        let wgpu::ComputePassTimestampWrites { query_set, beginning_of_pass_write_index, end_of_pass_write_index } =
            self.compute(pass);
        wgpu::RenderPassTimestampWrites { query_set, beginning_of_pass_write_index, end_of_pass_write_index }
    }

    pub fn end_frame(&mut self, encoder: &mut wgpu::CommandEncoder) {
        let done = Arc::new(AtomicBool::new(false));
        if let Some((used, mut was_done)) = self.last.replace((self.used, Arc::clone(&done))) {
            let was_dropped = Arc::get_mut(&mut was_done).is_some_and(|done| !*done.get_mut());
            if !was_dropped {
                encoder.resolve_query_set(&self.last_queries, 0..query_count(used), &self.resolved, 0);
                self.ring.request(encoder, &self.resolved, used);
            }
        }
        // Relaxed: dropping this `Arc` is the release that `Arc::get_mut` above acquires.
        encoder.on_submitted_work_done(move || done.store(true, Ordering::Relaxed));
        std::mem::swap(&mut self.queries, &mut self.last_queries);
    }

    /// Passes the frames that have finished to the profiler, and leaves the latest in `times`.
    pub fn collect(&mut self, times: &mut Times) {
        let between = |(start, end): Span| Duration::from_nanos(((end - start) as f32 * self.nanos_per_tick) as u64);
        self.ring.collect(|bytes, used| {
            let stamps: [u64; 2 * NAMES.len()] = bytemuck::pod_read_unaligned(bytes);
            let spans = used.map(|first| span(&stamps, first?, self.latest_start));
            for ((span, (label, stat)), time) in spans.into_iter().zip(self.outputs).zip(&mut times.passes) {
                if let Some((start, end)) = span {
                    let timeline =
                        self.timeline.get_or_insert_with(|| GpuTimeline::new("GPU", end, self.nanos_per_tick));
                    timeline.record(label, start, end);
                }
                *time = span.map_or(Duration::ZERO, between);
                stat.set(time.as_secs_f64() * 1e3);
            }
            let whole = whole(&stamps, used, self.latest_start);
            (times.whole, self.latest_start) = (whole.map(between), whole.map_or(0, |(start, _)| start));
        });
    }
}

/// A start and an end, in the GPU's ticks.
type Span = (u64, u64);

/// Queries are handed out densely, because resolving one that was never written may wait for ever.
fn query_count(used: Used) -> u32 {
    2 * used.iter().flatten().count() as u32
}

/// That of a pass, unless the driver left a stamp at zero, or as it was in a frame that began by `stale`.
fn span(stamps: &[u64], first: u32, stale: u64) -> Option<Span> {
    let (start, end) = (stamps[first as usize], stamps[first as usize + 1]);
    (stale < start && start <= end).then_some((start, end))
}

/// From the first start to the last end, if no pass is missing.
fn whole(stamps: &[u64], used: Used, stale: u64) -> Option<Span> {
    let mut spans = used.into_iter().flatten().map(|first| span(stamps, first, stale));
    let first = spans.next()??;
    spans.try_fold(first, |(first, last), span| span.map(|(start, end)| (first.min(start), last.max(end))))
}

/// Metal writes zeros for the timestamps of an empty pass.
fn record_least_work(
    device: &wgpu::Device,
    encoder: &mut wgpu::CommandEncoder,
    stamps: wgpu::ComputePassTimestampWrites<'_>,
) {
    let (label, source) = (Some("read the clock"), wgpu::ShaderSource::Wgsl(hemiola_shaders::CLOCK.into()));
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label,
        layout: None,
        module: &device.create_shader_module(wgpu::ShaderModuleDescriptor { label, source }),
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    });
    let ticks = Buffer::new(device, "ticks", wgpu::BufferUsages::STORAGE);
    let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label, timestamp_writes: Some(stamps) });
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(
        0,
        &bind_group(device, &pipeline.get_bind_group_layout(0), &[ticks.raw.as_entire_binding()]),
        &[],
    );
    pass.dispatch_workgroups(1, 1, 1);
}

/// Of stamps around several passes, those that the pass at `index` of `count` writes.
pub(super) fn part_of<'a>(
    all: &Option<wgpu::RenderPassTimestampWrites<'a>>,
    index: usize,
    count: usize,
) -> Option<wgpu::RenderPassTimestampWrites<'a>> {
    let (is_first, is_last) = (index == 0, index + 1 == count);
    all.as_ref().filter(|_| is_first || is_last).map(|all| wgpu::RenderPassTimestampWrites {
        query_set: all.query_set,
        beginning_of_pass_write_index: all.beginning_of_pass_write_index.filter(|_| is_first),
        end_of_pass_write_index: all.end_of_pass_write_index.filter(|_| is_last),
    })
}

fn compute_writes(query_set: &wgpu::QuerySet, first: u32) -> wgpu::ComputePassTimestampWrites<'_> {
    wgpu::ComputePassTimestampWrites {
        query_set,
        beginning_of_pass_write_index: Some(first),
        end_of_pass_write_index: Some(first + 1),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const THREE_PASSES: Used = [Some(0), Some(2), Some(4), None, None];

    #[test]
    fn a_pass_with_a_zero_timestamp_is_not_timed() {
        let stamps = [0, 900, 700, 0, 900, 700, 700, 900];
        assert_eq!([0, 2, 4, 6].map(|first| span(&stamps, first, 0)), [None, None, None, Some((700, 900))]);
    }

    #[test]
    fn passes_that_overlap_count_once_and_the_gaps_between_them_count_too() {
        assert_eq!(whole(&[100, 200, 150, 900, 160, 800], THREE_PASSES, 0), Some((100, 900)));
        assert_eq!(whole(&[100, 200, 500, 600, 700, 800], THREE_PASSES, 0), Some((100, 800)));
    }

    #[test]
    fn a_missing_or_stale_pass_gives_no_time_in_place_of_a_short_one() {
        for scene in [[0, 0], [300, 0], [300, 40], [30, 40]] {
            assert_eq!(whole(&[[100, 200], [200, 300], scene].concat(), THREE_PASSES, 50), None, "{scene:?}");
        }
    }
}
