//! The scene renderer's counters.

use std::time::Duration;

use hemiola_trace::Stat;

use super::timer::NAMES;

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
    /// For plants and debris, in each pass that has them.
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
    /// Render pipelines compiled so far. Each stalls the frame that first needs it.
    pub pipelines_compiled: u32,
    pub(super) pass_times: [Duration; NAMES.len()],
}

impl Stats {
    /// The name and GPU time of each pass that ran, in order. There are none until
    /// [timing](crate::Renderer::set_gpu_timing) is on. A later release may have other passes.
    pub fn pass_times(&self) -> impl Iterator<Item = (&'static str, Duration)> + use<> {
        NAMES.into_iter().zip(self.pass_times).filter(|(_, time)| !time.is_zero())
    }
}

type Figure = (Stat, fn(&Stats) -> u64);

/// The entries of the stats registry that mirror [`Stats`].
pub(super) struct Published([Figure; 10]);

impl Published {
    pub fn new() -> Self {
        Self([
            (Stat::counter("render/plants drawn"), |stats| stats.plants_drawn.into()),
            (Stat::counter("render/plants dropped"), |stats| stats.plants_dropped.into()),
            (Stat::counter("render/debris drawn"), |stats| stats.debris_drawn.into()),
            (Stat::counter("render/animals drawn"), |stats| stats.animals_drawn.into()),
            (Stat::counter("render/hosts drawn"), |stats| stats.hosts_drawn.into()),
            (Stat::counter("render/draw calls"), |stats| stats.draw_calls.into()),
            (Stat::counter("render/pipelines compiled"), |stats| stats.pipelines_compiled.into()),
            (Stat::bytes("render/upload"), |stats| stats.upload_bytes),
            (Stat::bytes("gpu/gardens"), |stats| stats.garden_gpu_bytes),
            (Stat::bytes("gpu/total"), |stats| stats.gpu_bytes),
        ])
    }

    pub fn set(&self, stats: &Stats) {
        self.0.iter().for_each(|(stat, figure)| stat.set(figure(stats) as f64));
    }
}
