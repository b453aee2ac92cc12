//! Judges a strategy by what its ticks wrote, never by its own stats.

use std::time::Duration;

use super::bound::{Bound, Demand, plain_cost};
use super::{Agent, Frame, Strategy};
use crate::Freshness;
use crate::work::round_nanos;

/// The weight at the falloff distance.
const NEAR_WEIGHT: f32 = 0.5;

pub(super) struct Staleness {
    /// Measures the machine's present speed.
    round_nanos: fn() -> f64,
    frames_per_sample: u32,
    /// Of agents that have left.
    retired: History,
    /// What all frames so far cost the game thread.
    time: Duration,
    samples: Vec<Sample>,
}

/// What some agents have been through since the first frame.
#[derive(Clone, Copy, Default)]
struct History {
    ticks: u64,
    /// What those ticks would take in a plain loop.
    plain_rounds: f64,
    longest_wait: u32,
}

impl History {
    fn add(&mut self, agent: &Agent, frame: &Frame) {
        self.ticks += u64::from(agent.ticks);
        self.plain_rounds += f64::from(agent.ticks) * f64::from(plain_cost(agent.effort));
        self.longest_wait = self.longest_wait.max(agent.longest_wait).max(frame.number - agent.last_tick);
    }
}

/// All agents, after one frame's ticks.
struct Sample {
    frame: u32,
    time: Duration,
    round_nanos: f64,
    history: History,
    staleness: f64,
    bound: Bound,
    near_agents: u32,
    near_age: f64,
    never_ticked: u32,
}

impl Staleness {
    /// Reading every agent disturbs the caches, so it is not done every frame. Primes keep out of step with cycles.
    pub(super) fn new(agents: usize) -> Self {
        Self {
            round_nanos: || round_nanos(2),
            frames_per_sample: if agents > 2_000_000 { 71 } else { 7 },
            retired: History::default(),
            time: Duration::ZERO,
            samples: Vec::new(),
        }
    }

    pub(super) fn retire(&mut self, agent: &Agent, frame: &Frame) {
        self.retired.add(agent, frame);
    }

    /// After a frame that cost the game thread `time`.
    pub(super) fn observe(&mut self, strategy: &dyn Strategy, frame: &Frame, time: Duration) {
        self.time += time;
        if frame.number.is_multiple_of(self.frames_per_sample) {
            self.samples.push(self.sample(strategy, frame));
        }
    }

    fn sample(&self, strategy: &dyn Strategy, frame: &Frame) -> Sample {
        let round_nanos = (self.round_nanos)();
        let (mut history, mut demand) = (self.retired, Demand::new());
        let (mut total_weight, mut weighted_age) = (0.0, 0.0);
        let (mut near_agents, mut near_age, mut never_ticked) = (0, 0.0, 0);
        strategy.visit(&mut |agent| {
            let (weight, age) = (frame.weight(agent), f64::from(frame.number - agent.last_tick) + 0.5);
            history.add(agent, frame);
            demand.add(weight, plain_cost(agent.effort));
            total_weight += f64::from(weight);
            weighted_age += f64::from(weight) * age;
            if weight >= NEAR_WEIGHT {
                near_agents += 1;
                near_age += age;
            }
            never_ticked += u32::from(agent.last_tick == 0);
        });
        let (staleness, bound) = (weighted_age / total_weight, demand.into_bound());
        Sample {
            frame: frame.number,
            time: self.time,
            round_nanos,
            history,
            staleness,
            bound,
            near_agents,
            near_age,
            never_ticked,
        }
    }

    pub(super) fn report(&self, strategy: &dyn Strategy, frame: &Frame, budget: Duration) -> Freshness {
        let end = self.sample(strategy, frame);
        let (ranking, frames) = (strategy.ranking(), frame.number.max(1));
        Freshness {
            budget_ns: budget.as_nanos() as u64,
            ticks_per_frame: end.history.ticks as f64 / f64::from(frames),
            max_wait_frames: end.history.longest_wait,
            never_ticked: end.never_ticked,
            ranking_ns: ranking.map(|ranking| (ranking.time / frames).as_nanos() as u64),
            late_share: ranking.map(|ranking| ranking.late_share / f64::from(frames)),
            // The first half is for settling: all agents start fresh, and no strategy knows their costs yet.
            ..ages(&self.samples[self.samples.len() / 2..], budget)
        }
    }
}

/// The figures that are means over `samples`.
fn ages(samples: &[Sample], budget: Duration) -> Freshness {
    let [first, .., last] = samples else { return Freshness::default() };
    let sum = |figure: &dyn Fn(&Sample) -> f64| samples.iter().map(figure).sum::<f64>();
    let time = last.time - first.time;
    let allowed = budget.max(time / (last.frame - first.frame)).as_nanos() as f64;
    let mean_round_nanos = sum(&|sample| sample.round_nanos) / samples.len() as f64;
    let plain_nanos = (last.history.plain_rounds - first.history.plain_rounds) * mean_round_nanos;
    let (staleness, near_agents) = (sum(&|sample| sample.staleness), sum(&|sample| sample.near_agents.into()));
    Freshness {
        staleness_frames: Some(staleness / samples.len() as f64),
        near_staleness_frames: (near_agents > 0.0).then(|| sum(&|sample| sample.near_age) / near_agents),
        staleness_ratio: Some(staleness / sum(&|sample| sample.bound.least_staleness(allowed / sample.round_nanos))),
        work_share: Some(plain_nanos / time.as_nanos().max(1) as f64),
        ..Freshness::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Options;
    use crate::budget::Scene;

    /// Agents in one spot. Two of the first ten tick each frame, in turn.
    struct Turns(Vec<Agent>);

    impl Strategy for Turns {
        fn tick(&mut self, frame: &mut Frame) {
            self.0[frame.number as usize % 5 * 2..][..2].iter_mut().for_each(|agent| agent.step(frame));
        }

        fn agent_mut(&mut self, index: usize) -> &mut Agent {
            &mut self.0[index]
        }

        fn visit(&self, visitor: &mut dyn FnMut(&Agent)) {
            self.0.iter().for_each(visitor);
        }
    }

    /// The budget and what a frame is said to cost are counted in ticks.
    fn play(agents: usize, budget: f32, spent: f32) -> Freshness {
        let scene = Scene::new(agents, &Options { tick: Duration::from_micros(20), ..Options::default() });
        let (mut turns, mut frame) = (Turns(scene.population().collect()), scene.start());
        turns.0.iter_mut().for_each(|agent| agent.position = [250.0, 0.0]);
        let tick = Duration::from_secs_f32(plain_cost(turns.0[0].effort) * 3e-9);
        let mut staleness = Staleness { round_nanos: || 3.0, ..Staleness::new(agents) };
        for number in 1..=70 {
            scene.move_to(&mut frame, number);
            turns.tick(&mut frame);
            staleness.observe(&turns, &frame, tick.mul_f32(spent));
        }
        staleness.report(&turns, &frame, tick.mul_f32(budget))
    }

    fn is_near(figure: Option<f64>, expected: f64) -> bool {
        (figure.unwrap() - expected).abs() < 1e-3
    }

    #[test]
    fn taking_turns_among_equal_weights_meets_the_bound_exactly() {
        let report = play(10, 2.0, 2.0);
        assert_eq!((report.ticks_per_frame, report.max_wait_frames, report.never_ticked), (2.0, 5, 0));
        assert!(is_near(report.staleness_frames, 2.5) && is_near(report.near_staleness_frames, 2.5), "{report:?}");
        assert!(is_near(report.staleness_ratio, 1.0) && is_near(report.work_share, 1.0), "{report:?}");
    }

    #[test]
    fn the_bound_forgives_neither_unused_time_nor_overhead_nor_overruns() {
        for (budget, spent, work_share) in [(4.0, 2.0, 1.0), (4.0, 4.0, 0.5), (2.0, 4.0, 0.5)] {
            let report = play(10, budget, spent);
            assert!(is_near(report.staleness_ratio, 2.0) && is_near(report.work_share, work_share), "{report:?}");
        }
    }

    #[test]
    fn an_agent_that_never_ticks_is_counted_and_ages_from_the_start() {
        let report = play(11, 2.0, 2.0);
        assert_eq!((report.never_ticked, report.max_wait_frames), (1, 70));
        assert!(is_near(report.staleness_frames, (25.0 + 56.5) / 11.0), "{report:?}");
    }
}
