//! The driver's own counts of a frame's geometry, on a device that was opened with pipeline statistics.

use std::cell::Cell;

use crate::readback;

/// The most render passes in a frame.
const PASSES: u32 = 8;
const BYTES: u64 = PASSES as u64 * size_of::<DriverCounts>() as u64;

/// What the driver says that all the render passes of a frame did. See [`Stats::driver`](crate::Stats::driver).
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[non_exhaustive]
pub struct DriverCounts {
    /// Runs of a vertex shader.
    pub vertices: u64,
    /// Triangles that reached the clipper, which is all that were submitted.
    pub triangles: u64,
}

pub(super) struct Counter {
    queries: wgpu::QuerySet,
    resolved: wgpu::Buffer,
    ring: readback::Ring<u32>,
    passes: Cell<u32>,
}

impl Counter {
    pub fn new(device: &wgpu::Device) -> Option<Self> {
        use wgpu::PipelineStatisticsTypes as Types;
        device.features().contains(wgpu::Features::PIPELINE_STATISTICS_QUERY).then(|| {
            let label = Some("driver's counts");
            let ty = wgpu::QueryType::PipelineStatistics(Types::VERTEX_SHADER_INVOCATIONS | Types::CLIPPER_INVOCATIONS);
            let usage = wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC;
            Self {
                queries: device.create_query_set(&wgpu::QuerySetDescriptor { label, ty, count: PASSES }),
                resolved: device.create_buffer(&wgpu::BufferDescriptor {
                    label,
                    size: BYTES,
                    usage,
                    mapped_at_creation: false,
                }),
                ring: readback::Ring::new(device, BYTES),
                passes: Cell::new(0),
            }
        })
    }

    pub fn end_frame(&mut self, encoder: &mut wgpu::CommandEncoder) {
        let passes = self.passes.take();
        encoder.resolve_query_set(&self.queries, 0..passes, &self.resolved, 0);
        self.ring.request(encoder, &self.resolved, passes);
    }

    /// Leaves the latest frame that has finished in `latest`.
    pub fn collect(&mut self, latest: &mut Option<DriverCounts>) {
        self.ring.collect(|bytes, passes| {
            let sum = latest.insert(DriverCounts::default());
            for pass in bytes.chunks_exact(size_of::<DriverCounts>()).take(passes as usize) {
                let pass: DriverCounts = bytemuck::pod_read_unaligned(pass);
                sum.vertices += pass.vertices;
                sum.triangles += pass.triangles;
            }
        });
    }
}

/// Records a whole pass, and has it counted if there is a counter.
pub(super) fn counted<T>(
    counter: Option<&Counter>,
    mut pass: wgpu::RenderPass<'_>,
    draw: impl FnOnce(&mut wgpu::RenderPass<'_>) -> T,
) -> T {
    let Some(Counter { queries, passes, .. }) = counter else { return draw(&mut pass) };
    pass.begin_pipeline_statistics_query(queries, passes.replace(passes.get() + 1));
    let drawn = draw(&mut pass);
    pass.end_pipeline_statistics_query();
    drawn
}
