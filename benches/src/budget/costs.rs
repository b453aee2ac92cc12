//! How long each agent's ticks take.

use std::f32::consts::TAU;
use std::ops::Range;
use std::time::Duration;

use crate::Options;
use crate::work::{Effort, Random};

/// Two seconds.
const FRAMES_PER_BURST: u32 = 120;
/// How many standard deviations above its mean a normal distribution has its 99th percentile.
const Z_99: f32 = 2.326;

#[derive(Clone, Copy)]
pub(crate) struct Costs {
    pub(super) usual: Duration,
    pub(super) slow: Duration,
    /// The share of the agents, scattered in memory, whose every tick is slow.
    pub(super) slow_share: f64,
    /// How many neighbours in memory get one slow tick every two seconds.
    pub(super) burst: usize,
    /// Replaces `slow_share`: costs are log-normal and sorted in memory, with `usual` as their median and `slow` as
    /// their 99th percentile.
    pub(super) log_normal: bool,
}

impl Costs {
    pub(super) fn new(options: &Options) -> Self {
        let Options { tick, slow_tick, slow_share, burst, .. } = *options;
        Self { usual: tick, slow: slow_tick, slow_share, burst, log_normal: false }
    }

    pub(super) fn are_uneven(&self) -> bool {
        self.log_normal || self.slow_share > 0.0 || self.burst > 0
    }

    /// Of an agent's tick, bursts aside.
    pub(super) fn mean(&self) -> Duration {
        if self.log_normal {
            self.usual.mul_f32((self.sigma().powi(2) / 2.0).exp())
        } else {
            self.usual.mul_f64(1.0 - self.slow_share) + self.slow.mul_f64(self.slow_share)
        }
    }

    fn sigma(&self) -> f32 {
        self.slow.div_duration_f32(self.usual).ln() / Z_99
    }

    /// What each of `count` agents does in a tick, in memory order.
    pub(super) fn efforts(&self, count: usize) -> Vec<Effort> {
        let mut random = Random::new(3);
        let mut draw = || {
            if self.log_normal {
                // The Box-Muller transform.
                let normal = (-2.0 * (1.0 - random.between(0.0, 1.0)).ln()).sqrt() * random.between(0.0, TAU).cos();
                self.usual.mul_f32((self.sigma() * normal).exp())
            } else if f64::from(random.between(0.0, 1.0)) < self.slow_share {
                self.slow
            } else {
                self.usual
            }
        };
        let mut efforts: Vec<_> = (0..count).map(|_| Effort::lasting(draw())).collect();
        if self.log_normal {
            efforts.sort_unstable();
        }
        efforts
    }

    /// Those of `count` agents that are given a slow tick in this frame.
    pub(super) fn burst_in(&self, frame: u32, count: usize) -> Range<usize> {
        let size = if frame % FRAMES_PER_BURST == FRAMES_PER_BURST / 2 { self.burst.min(count) } else { 0 };
        let first = Random::new(frame.into()).below(count - size + 1);
        first..first + size
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn log_normal_costs_are_sorted_and_have_the_stated_percentiles() {
        let (usual, slow) = (Duration::from_nanos(2000), Duration::from_micros(200));
        let efforts = Costs { usual, slow, slow_share: 0.0, burst: 0, log_normal: true }.efforts(100_000);
        assert!(efforts.is_sorted());
        let below = |time| efforts.partition_point(|effort| *effort < Effort::lasting(time));
        assert!((49_000..51_000).contains(&below(usual)) && (98_850..99_150).contains(&below(slow)));
    }

    #[test]
    fn a_share_is_slow_and_a_burst_comes_every_two_seconds() {
        let costs = Costs::new(&Options { slow_share: 0.1, burst: 200, ..Options::default() });
        let slow = costs.efforts(10_000).into_iter().filter(|effort| *effort == Effort::lasting(costs.slow));
        assert!((900..1100).contains(&slow.count()));
        let bursts = (1..=600).map(|frame| costs.burst_in(frame, 1000)).filter(|burst| !burst.is_empty());
        assert_eq!(bursts.map(|burst| (burst.len(), burst.end <= 1000)).collect::<Vec<_>>(), [(200, true); 5]);
        assert_eq!(costs.burst_in(60, 50), 0..50);
    }
}
