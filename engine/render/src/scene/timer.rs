//! Times whole passes with timestamp queries. Stamps within a pass would credit the wrong draw on tiled and
//! software drivers.

use std::time::Duration;

use hemiola_trace::{GpuTimeline, Label, Stat};

use crate::readback;

/// The passes of a frame, in order.
#[derive(Clone, Copy)]
pub(super) enum Timed {
    Cull,
    Shadows,
    Scene,
    Upscale,
}

pub(super) const NAMES: [&str; 4] = ["cull", "shadows", "scene", "upscale"];
const BYTES: u64 = NAMES.len() as u64 * 16;

/// For each pass that ran, the first of its two queries.
type Used = [Option<u32>; NAMES.len()];

pub(super) struct Timer {
    queries: wgpu::QuerySet,
    resolved: wgpu::Buffer,
    ring: readback::Ring<Used>,
    used: Used,
    nanos_per_tick: f32,
    timeline: GpuTimeline,
    outputs: [(Label, Stat); NAMES.len()],
}

impl Timer {
    /// `None` on a device without timestamps. Waits for the GPU once, to align its clock with the CPU's.
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Option<Self> {
        if !device.features().contains(wgpu::Features::TIMESTAMP_QUERY) {
            return None;
        }
        let (label, count) = (Some("pass times"), 2 * NAMES.len() as u32);
        let queries =
            device.create_query_set(&wgpu::QuerySetDescriptor { label, ty: wgpu::QueryType::Timestamp, count });
        let usage = wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC;
        let resolved =
            device.create_buffer(&wgpu::BufferDescriptor { label, size: BYTES, usage, mapped_at_creation: false });
        let now = readback::blocking(device, queue, 8, |encoder, target| {
            let timestamp_writes = Some(compute_writes(&queries, 0));
            encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label, timestamp_writes });
            encoder.resolve_query_set(&queries, 0..2, &resolved, 0);
            encoder.copy_buffer_to_buffer(&resolved, 8, target, 0, 8);
        });
        let nanos_per_tick = queue.get_timestamp_period();
        Some(Self {
            timeline: GpuTimeline::new("GPU", bytemuck::pod_read_unaligned(&now.ok()?), nanos_per_tick),
            queries,
            resolved,
            ring: readback::Ring::new(device, BYTES),
            used: Used::default(),
            nanos_per_tick,
            outputs: NAMES.map(|name| (Label::new(&format!("GPU {name}")), Stat::timer(&format!("gpu/{name}")))),
        })
    }

    /// Queries are handed out densely, because resolving one that was never written may wait for ever.
    fn next_query(&self) -> u32 {
        2 * self.used.iter().flatten().count() as u32
    }

    pub fn begin_frame(&mut self) {
        self.used = Used::default();
    }

    pub fn compute(&mut self, pass: Timed) -> wgpu::ComputePassTimestampWrites<'_> {
        let first = self.next_query();
        self.used[pass as usize] = Some(first);
        compute_writes(&self.queries, first)
    }

    pub fn render(&mut self, pass: Timed) -> wgpu::RenderPassTimestampWrites<'_> {
        let wgpu::ComputePassTimestampWrites { query_set, beginning_of_pass_write_index, end_of_pass_write_index } =
            self.compute(pass);
        wgpu::RenderPassTimestampWrites { query_set, beginning_of_pass_write_index, end_of_pass_write_index }
    }

    pub fn end_frame(&mut self, encoder: &mut wgpu::CommandEncoder) {
        encoder.resolve_query_set(&self.queries, 0..self.next_query(), &self.resolved, 0);
        self.ring.request(encoder, &self.resolved, self.used);
    }

    /// Passes the frames that have finished to the profiler, and leaves the latest in `times`.
    pub fn collect(&mut self, times: &mut [Duration; NAMES.len()]) {
        self.ring.collect(|bytes, used| {
            let stamps: [u64; 2 * NAMES.len()] = bytemuck::pod_read_unaligned(bytes);
            for ((first, (label, stat)), time) in used.into_iter().zip(self.outputs).zip(&mut *times) {
                *time = first.map_or(Duration::ZERO, |first| {
                    let (start, end) = (stamps[first as usize], stamps[first as usize + 1]);
                    self.timeline.record(label, start, end);
                    Duration::from_nanos((end.saturating_sub(start) as f32 * self.nanos_per_tick) as u64)
                });
                stat.set(time.as_secs_f64() * 1e3);
            }
        });
    }
}

fn compute_writes(query_set: &wgpu::QuerySet, first: u32) -> wgpu::ComputePassTimestampWrites<'_> {
    wgpu::ComputePassTimestampWrites {
        query_set,
        beginning_of_pass_write_index: Some(first),
        end_of_pass_write_index: Some(first + 1),
    }
}
