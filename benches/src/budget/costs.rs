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
    pub(super) spread: Spread,
    /// How many neighbours in memory get one slow tick every two seconds.
    pub(super) burst: usize,
}

/// Which agents are slow. In a log-normal spread, `usual` is the median and `slow` the 99th percentile.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Spread {
    /// This share of them, scattered in memory.
    SlowShare(f64),
    /// Each agent has a cost of its own, and they are sorted by it in memory.
    LogNormal,
    /// Each type has one cost.
    LogNormalByType,
}

impl Costs {
    pub(super) fn new(options: &Options) -> Self {
        let Options { tick, slow_tick, slow_share, burst, .. } = *options;
        Self { usual: tick, slow: slow_tick, spread: Spread::SlowShare(slow_share), burst }
    }

    pub(super) fn are_uneven(&self) -> bool {
        self.spread != Spread::SlowShare(0.0) || self.burst > 0
    }

    /// Of an agent's tick, bursts aside.
    pub(super) fn mean(&self) -> Duration {
        match self.spread {
            Spread::SlowShare(share) => self.usual.mul_f64(1.0 - share) + self.slow.mul_f64(share),
            Spread::LogNormal | Spread::LogNormalByType => self.usual.mul_f32((self.sigma().powi(2) / 2.0).exp()),
        }
    }

    fn sigma(&self) -> f32 {
        self.slow.div_duration_f32(self.usual).ln() / Z_99
    }

    fn draw(&self, random: &mut Random) -> Effort {
        Effort::lasting(match self.spread {
            Spread::SlowShare(share) if f64::from(random.between(0.0, 1.0)) < share => self.slow,
            Spread::SlowShare(_) => self.usual,
            Spread::LogNormal | Spread::LogNormalByType => {
                // The Box-Muller transform.
                let normal = (-2.0 * (1.0 - random.between(0.0, 1.0)).ln()).sqrt() * random.between(0.0, TAU).cos();
                self.usual.mul_f32((self.sigma() * normal).exp())
            }
        })
    }

    /// What each agent does in a tick, in memory order, for types of these sizes.
    pub(super) fn efforts(&self, sizes: &[usize]) -> Vec<Effort> {
        let mut random = Random::new(3);
        if self.spread == Spread::LogNormalByType {
            return sizes.iter().flat_map(|&size| std::iter::repeat_n(self.draw(&mut random), size)).collect();
        }
        let mut efforts: Vec<_> = (0..sizes.iter().sum::<usize>()).map(|_| self.draw(&mut random)).collect();
        if self.spread == Spread::LogNormal {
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
        let efforts = Costs { usual, slow, burst: 0, spread: Spread::LogNormal }.efforts(&[100_000]);
        assert!(efforts.is_sorted());
        let below = |time| efforts.partition_point(|effort| *effort < Effort::lasting(time));
        assert!((49_000..51_000).contains(&below(usual)) && (98_850..99_150).contains(&below(slow)));
    }

    #[test]
    fn each_type_has_one_cost_of_its_own() {
        let (usual, slow) = (Duration::from_micros(2), Duration::from_micros(50));
        let efforts = Costs { usual, slow, burst: 0, spread: Spread::LogNormalByType }.efforts(&[5, 3, 2]);
        assert_eq!(efforts.chunk_by(|a, b| a == b).map(<[_]>::len).collect::<Vec<_>>(), [5, 3, 2]);
    }

    #[test]
    fn a_share_is_slow_and_a_burst_comes_every_two_seconds() {
        let costs = Costs::new(&Options { slow_share: 0.1, burst: 200, ..Options::default() });
        let slow = costs.efforts(&[10_000]).into_iter().filter(|effort| *effort == Effort::lasting(costs.slow));
        assert!((900..1100).contains(&slow.count()));
        let bursts = (1..=600).map(|frame| costs.burst_in(frame, 1000)).filter(|burst| !burst.is_empty());
        assert_eq!(bursts.map(|burst| (burst.len(), burst.end <= 1000)).collect::<Vec<_>>(), [(200, true); 5]);
        assert_eq!(costs.burst_in(60, 50), 0..50);
    }
}
