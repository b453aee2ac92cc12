//! The least staleness that a time can buy.
//!
//! An agent of weight w whose tick costs c, and that ticks every T frames, is T/2 stale and takes c/T of each frame. The
//! weighted staleness is least at T = max(1, k√(c/w)), with the one k at which the times add up to what there is.
//!
//! The speed of a shared machine drifts by a tenth within a run, so costs are kept in rounds of an [`Effort`].

use std::hint::black_box;
use std::sync::OnceLock;

use super::{Agent, Frame};
use crate::case::timed;
use crate::work::{Effort, round_nanos};

/// Of a float's bits, the sign, the exponent and two more make a class. Intervals within one differ by under 12%.
const CLASS_SHIFT: u32 = 21;
const CLASSES: usize = 1 << (31 - CLASS_SHIFT);

fn class_of(positive: f32) -> usize {
    (positive.to_bits() >> CLASS_SHIFT) as usize
}

/// The rounds that a tick takes in a plain loop. It is measured once for each class of efforts.
pub(super) fn plain_cost(effort: Effort) -> f32 {
    static ROUNDS_PER_STEP: [OnceLock<f32>; CLASSES] = [const { OnceLock::new() }; CLASSES];
    let steps = effort.rounds() as f32 + 1.0;
    steps * ROUNDS_PER_STEP[class_of(steps)].get_or_init(|| time_plain_loop(effort) / steps)
}

/// The median rounds a tick.
fn time_plain_loop(effort: Effort) -> f32 {
    let count = (100_000 / (effort.rounds() + 1)).clamp(1, 1000);
    let mut agents: Vec<_> = (0..count).map(|state| Agent::new(effort, state.into())).collect();
    let frame = Frame::default();
    let mut rounds = [0; 15].map(|_| {
        let time = timed(|| black_box(&mut agents).iter_mut().for_each(|agent| agent.step(&frame)));
        time.as_nanos().max(1) as f64 / round_nanos(2)
    });
    rounds.sort_by(f64::total_cmp);
    rounds[rounds.len() / 2] as f32 / count as f32
}

/// Sums over agents whose best intervals are nearly equal.
#[derive(Clone, Copy, Default)]
struct Class {
    weight: f64,
    cost: f64,
    /// Of √(cost × weight).
    root: f64,
}

/// What all agents ask for at one moment.
pub(super) struct Demand(Vec<Class>);

impl Demand {
    pub(super) fn new() -> Self {
        Self(vec![Class::default(); CLASSES])
    }

    pub(super) fn add(&mut self, weight: f32, cost: f32) {
        let class = &mut self.0[class_of(cost / weight)];
        class.weight += f64::from(weight);
        class.cost += f64::from(cost);
        class.root += f64::from((cost * weight).sqrt());
    }

    /// Once all have been added.
    pub(super) fn into_bound(mut self) -> Bound {
        self.0.retain(|class| class.weight > 0.0);
        Bound(self.0.into())
    }
}

/// The bound at one moment, for any time.
pub(super) struct Bound(Box<[Class]>);

impl Bound {
    /// In frames, for the time of `rounds` in each.
    pub(super) fn least_staleness(&self, rounds: f64) -> f64 {
        let rounds_at = |k: f64| self.0.iter().map(|class| class.cost.min(class.root / k)).sum::<f64>();
        let (mut low, mut high) = (1e-12_f64, 1e12);
        for _ in 0..50 {
            let k = (low * high).sqrt();
            if rounds_at(k) > rounds {
                low = k;
            } else {
                high = k;
            }
        }
        let weighted_intervals: f64 = self.0.iter().map(|class| class.weight.max(high * class.root)).sum();
        weighted_intervals / (2.0 * self.0.iter().map(|class| class.weight).sum::<f64>())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::work::Random;

    /// Each agent is a weight and a cost.
    fn least(agents: &[(f32, f32)], rounds: f64) -> f64 {
        let mut demand = Demand::new();
        agents.iter().for_each(|&(weight, cost)| demand.add(weight, cost));
        demand.into_bound().least_staleness(rounds)
    }

    #[test]
    fn a_cheap_agent_ticks_more_often_but_never_twice_in_a_frame() {
        let agents = [(1.0, 100.0), (1.0, 10_000.0)];
        // Intervals of 2 and 20; of 1 and 4; and of 1 and 1, with time to spare.
        for (rounds, expected) in [(550.0, 5.5), (2600.0, 1.25), (1e6, 0.5)] {
            assert!((least(&agents, rounds) - expected).abs() < 1e-6, "{rounds}: {}", least(&agents, rounds));
        }
    }

    #[test]
    fn classes_give_the_same_bound_as_single_agents() {
        let mut random = Random::new(5);
        let agent = |_| (random.between(-8.0, 0.0).exp(), random.between(3.0, 12.0).exp());
        let agents: Vec<_> = (0..5000).map(agent).collect();
        for k in [0.001, 0.01, 0.1, 10.0] {
            let (mut rounds, mut ages, mut weights) = (0.0, 0.0, 0.0);
            for &(weight, cost) in &agents {
                let interval = (k * f64::from(cost / weight).sqrt()).max(1.0);
                rounds += f64::from(cost) / interval;
                ages += f64::from(weight) * interval / 2.0;
                weights += f64::from(weight);
            }
            assert!((least(&agents, rounds) / (ages / weights) - 1.0).abs() < 1e-3, "{k}");
        }
    }
}
