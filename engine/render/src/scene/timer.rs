//! Times whole passes with timestamp queries. Stamps within a pass would credit the wrong draw on tiled and
//! software drivers.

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

pub(super) struct Timer {
    queries: wgpu::QuerySet,
    resolved: wgpu::Buffer,
    ring: readback::Ring<Used>,
    used: Used,
    nanos_per_tick: f32,
    /// `None` until the GPU has given a timestamp that is not zero.
    timeline: Option<GpuTimeline>,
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
            record_least_work(device, encoder, compute_writes(&queries, 0));
            encoder.resolve_query_set(&queries, 0..2, &resolved, 0);
            encoder.copy_buffer_to_buffer(&resolved, 8, target, 0, 8);
        });
        let nanos_per_tick = queue.get_timestamp_period();
        let now: u64 = bytemuck::pod_read_unaligned(&now.ok()?);
        Some(Self {
            timeline: (now != 0).then(|| GpuTimeline::new("GPU", now, nanos_per_tick)),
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
                *time = first.and_then(|first| span(&stamps, first)).map_or(Duration::ZERO, |(start, end)| {
                    let timeline =
                        self.timeline.get_or_insert_with(|| GpuTimeline::new("GPU", end, self.nanos_per_tick));
                    timeline.record(label, start, end);
                    Duration::from_nanos(((end - start) as f32 * self.nanos_per_tick) as u64)
                });
                stat.set(time.as_secs_f64() * 1e3);
            }
        });
    }
}

/// The start and end of a pass, unless the driver left either at zero or has them the wrong way round.
fn span(stamps: &[u64], first: u32) -> Option<(u64, u64)> {
    let (start, end) = (stamps[first as usize], stamps[first as usize + 1]);
    (0 < start && start <= end).then_some((start, end))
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
    #[test]
    fn a_pass_with_a_zero_timestamp_is_not_timed() {
        let stamps = [0, 900, 700, 0, 900, 700, 700, 900];
        assert_eq!([0, 2, 4, 6].map(|first| super::span(&stamps, first)), [None, None, None, Some((700, 900))]);
    }
}
