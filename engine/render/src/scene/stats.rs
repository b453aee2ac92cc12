//! The scene renderer's counters.

use std::iter::Sum;
use std::ops::{Add, Range};
use std::time::Duration;

use hemiola_trace::Stat;

use super::DriverCounts;
use super::timer::{NAMES, Times};

/// Counters of a [`Renderer`](crate::Renderer). Those that the GPU counts are from the latest frame that it has
/// finished. Most are in the stats registry too, under `render/` and `gpu/`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Stats {
    /// On all the hosts, standing or not.
    pub plants: u64,
    /// On the whole ground, as by [`Ground::plants`](hemiola_foliage::Ground::plants).
    pub ground_plants: u64,
    /// Standing plants drawn.
    pub plants_drawn: u32,
    /// Plants in view that did not fit in the visible lists.
    pub plants_dropped: u32,
    /// Fallen plants drawn as debris.
    pub debris_drawn: u32,
    /// Animals drawn.
    pub animals_drawn: u32,
    /// Hosts drawn.
    pub hosts_drawn: u32,
    /// Submitted in all passes, for everything.
    pub triangles: u64,
    /// Those of them that went into shadow maps.
    pub shadow_triangles: u64,
    /// The driver's own counts, if the device has [`wgpu::Features::PIPELINE_STATISTICS_QUERY`]. A [`Gpu`](crate::Gpu)
    /// asks for that while the environment has `HEMIOLA_DRIVER_COUNTS`.
    pub driver: Option<DriverCounts>,
    /// For plants and debris, in the camera's pass.
    pub garden_draw_calls: u32,
    /// For everything, in all passes.
    pub draw_calls: u32,
    /// Sent for gardens, joints and debris in the last frame.
    pub garden_upload_bytes: u64,
    /// Sent for everything in the last frame.
    pub upload_bytes: u64,
    /// Held on the GPU for gardens and debris.
    pub garden_gpu_bytes: u64,
    /// Held on the GPU for everything but the caller's target.
    pub gpu_bytes: u64,
    /// Render pipelines compiled so far. Each stalls the frame that first needs it, unless it was
    /// [prepared](crate::Renderer::prepare_quality).
    pub pipelines_compiled: u32,
    pub(super) times: Times,
}

impl Stats {
    /// The name and GPU time of each pass that ran, in order. There are none until
    /// [timing](crate::Renderer::set_gpu_timing) is on. A later release may have other passes.
    pub fn pass_times(&self) -> impl Iterator<Item = (&'static str, Duration)> + use<> {
        NAMES.into_iter().zip(self.times.passes).filter(|(_, time)| !time.is_zero())
    }

    /// From the start of the first pass to the end of the last, which is less than their sum where passes overlap. It
    /// is `None` unless the driver timed every pass.
    pub fn gpu_time(&self) -> Option<Duration> {
        self.times.whole
    }
}

/// What some draws hand to the GPU.
#[derive(Clone, Copy, Default)]
pub(super) struct Work {
    pub calls: u32,
    pub triangles: u64,
}

impl Work {
    /// Draws vertices that are not indexed.
    pub fn draw(pass: &mut wgpu::RenderPass<'_>, vertices: Range<u32>) -> Self {
        let triangles = vertices.len() as u64 / 3;
        pass.draw(vertices, 0..1);
        Self { calls: 1, triangles }
    }
}

impl Add for Work {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { calls: self.calls + other.calls, triangles: self.triangles + other.triangles }
    }
}

impl Sum for Work {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), Add::add)
    }
}

type Figure = (Stat, fn(&Stats) -> u64);

/// The entries of the stats registry that mirror [`Stats`].
pub(super) struct Published(Vec<Figure>);

impl Published {
    pub fn new(has_driver_counts: bool) -> Self {
        let mut figures: Vec<Figure> = vec![
            (Stat::counter("render/plants drawn"), |stats| stats.plants_drawn.into()),
            (Stat::counter("render/plants dropped"), |stats| stats.plants_dropped.into()),
            (Stat::counter("render/debris drawn"), |stats| stats.debris_drawn.into()),
            (Stat::counter("render/animals drawn"), |stats| stats.animals_drawn.into()),
            (Stat::counter("render/hosts drawn"), |stats| stats.hosts_drawn.into()),
            (Stat::counter("render/triangles"), |stats| stats.triangles),
            (Stat::counter("render/shadow triangles"), |stats| stats.shadow_triangles),
            (Stat::counter("render/draw calls"), |stats| stats.draw_calls.into()),
            (Stat::counter("render/pipelines compiled"), |stats| stats.pipelines_compiled.into()),
            (Stat::bytes("render/upload"), |stats| stats.upload_bytes),
            (Stat::bytes("gpu/gardens"), |stats| stats.garden_gpu_bytes),
            (Stat::bytes("gpu/total"), |stats| stats.gpu_bytes),
        ];
        if has_driver_counts {
            figures.push((Stat::counter("driver/triangles"), |stats| stats.driver.unwrap_or_default().triangles));
            figures.push((Stat::counter("driver/vertices"), |stats| stats.driver.unwrap_or_default().vertices));
        }
        Self(figures)
    }

    pub fn set(&self, stats: &Stats) {
        self.0.iter().for_each(|(stat, figure)| stat.set(figure(stats) as f64));
    }
}
