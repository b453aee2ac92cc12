//! The scene renderer's counters.

use hemiola_trace::Stat;

use super::timer::NAMES;

/// Counters of a [`Renderer`](crate::Renderer). Those that the GPU counts are from the latest frame that it has
/// finished. Most are in the stats registry too, under `render/` and `gpu/`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Stats {
    /// In all the gardens, standing or not.
    pub plants: u64,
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
    pub foliage_draw_calls: u32,
    /// For everything, in all passes.
    pub draw_calls: u32,
    /// Sent for gardens, joints and debris in the last frame.
    pub foliage_upload_bytes: u64,
    /// Sent for everything in the last frame.
    pub upload_bytes: u64,
    /// Held on the GPU for gardens and debris.
    pub foliage_gpu_bytes: u64,
    /// Held on the GPU for everything but the caller's target.
    pub gpu_bytes: u64,
    /// Each pass's name and milliseconds; zero until [timing](crate::Renderer::set_gpu_timing) is on.
    pub gpu_ms: [(&'static str, f32); 4],
}

impl Default for Stats {
    fn default() -> Self {
        Self {
            plants: 0,
            plants_drawn: 0,
            plants_dropped: 0,
            debris_drawn: 0,
            animals_drawn: 0,
            hosts_drawn: 0,
            foliage_draw_calls: 0,
            draw_calls: 0,
            foliage_upload_bytes: 0,
            upload_bytes: 0,
            foliage_gpu_bytes: 0,
            gpu_bytes: 0,
            gpu_ms: NAMES.map(|name| (name, 0.0)),
        }
    }
}

type Figure = (Stat, fn(&Stats) -> u64);

/// The entries of the stats registry that mirror [`Stats`].
pub(super) struct Published([Figure; 9]);

impl Published {
    pub fn new() -> Self {
        Self([
            (Stat::counter("render/plants drawn"), |stats| stats.plants_drawn.into()),
            (Stat::counter("render/plants dropped"), |stats| stats.plants_dropped.into()),
            (Stat::counter("render/debris drawn"), |stats| stats.debris_drawn.into()),
            (Stat::counter("render/animals drawn"), |stats| stats.animals_drawn.into()),
            (Stat::counter("render/hosts drawn"), |stats| stats.hosts_drawn.into()),
            (Stat::counter("render/draw calls"), |stats| stats.draw_calls.into()),
            (Stat::bytes("render/upload"), |stats| stats.upload_bytes),
            (Stat::bytes("gpu/gardens"), |stats| stats.foliage_gpu_bytes),
            (Stat::bytes("gpu/total"), |stats| stats.gpu_bytes),
        ])
    }

    pub fn set(&self, stats: &Stats) {
        self.0.iter().for_each(|(stat, figure)| stat.set(figure(stats) as f64));
    }
}
