//! Judges a strategy by what its ticks wrote, never by its own stats.

use std::time::Duration;

use super::{Agent, Frame, Strategy};
use crate::Freshness;

/// The weight at the falloff distance.
const NEAR_WEIGHT: f32 = 0.5;

#[derive(Default)]
pub(super) struct Staleness {
    frames_per_sample: u32,
    /// Of agents that have left.
    retired_ticks: u64,
    retired_wait: u32,
    /// The frame's number and all ticks until then, at the first and the last sample since everyone had a turn.
    window: Option<[(u32, u64); 2]>,
    samples: u32,
    staleness: f64,
    /// The total age of the near agents, and their number, over all samples.
    near: [f64; 2],
    /// The bound is this over the ticks a frame.
    bound_times_ticks: f64,
}

#[derive(Default)]
struct Survey {
    weight: f64,
    root_weight: f64,
    weighted_age: f64,
    near: [f64; 2],
    ticks: u64,
    longest_wait: u32,
    some_never_ticked: bool,
}

impl Staleness {
    /// Reading every agent disturbs the caches, so it is not done every frame. Primes keep out of step with cycles.
    pub(super) fn new(agents: usize) -> Self {
        Self { frames_per_sample: if agents > 2_000_000 { 71 } else { 7 }, ..Self::default() }
    }

    pub(super) fn retire(&mut self, agent: &Agent, frame: &Frame) {
        self.retired_ticks += u64::from(agent.ticks);
        self.retired_wait = self.retired_wait.max(agent.longest_wait).max(frame.number - agent.last_tick);
    }

    /// After the frame's ticks.
    pub(super) fn observe(&mut self, strategy: &dyn Strategy, frame: &Frame) {
        if !frame.number.is_multiple_of(self.frames_per_sample) {
            return;
        }
        let survey = self.survey(strategy, frame);
        if !survey.some_never_ticked {
            let now = (frame.number, survey.ticks);
            self.window.get_or_insert([now; 2])[1] = now;
            self.samples += 1;
            self.near = [0, 1].map(|part| self.near[part] + survey.near[part]);
            self.staleness += survey.weighted_age / survey.weight;
            self.bound_times_ticks += survey.root_weight.powi(2) / (2.0 * survey.weight);
        }
    }

    fn survey(&self, strategy: &dyn Strategy, frame: &Frame) -> Survey {
        let mut survey = Survey { ticks: self.retired_ticks, longest_wait: self.retired_wait, ..Survey::default() };
        strategy.visit(&mut |agent| {
            let (weight, wait) = (frame.weight(agent), frame.number - agent.last_tick);
            survey.weight += f64::from(weight);
            survey.root_weight += f64::from(weight.sqrt());
            survey.weighted_age += f64::from(weight) * (f64::from(wait) + 0.5);
            if weight >= NEAR_WEIGHT {
                survey.near = [survey.near[0] + f64::from(wait) + 0.5, survey.near[1] + 1.0];
            }
            survey.ticks += u64::from(agent.ticks);
            survey.longest_wait = survey.longest_wait.max(agent.longest_wait).max(wait);
            survey.some_never_ticked |= agent.last_tick == 0;
        });
        survey
    }

    pub(super) fn report(&self, strategy: &dyn Strategy, frame: &Frame, budget: Duration) -> Freshness {
        let survey = self.survey(strategy, frame);
        let window = self.window.filter(|[first, last]| last.1 > first.1);
        let ticks_in_window = window.map(|[first, last]| (last.1 - first.1) as f64 / f64::from(last.0 - first.0));
        let (ranking, frames) = (strategy.ranking(), frame.number.max(1));
        Freshness {
            budget_ns: budget.as_nanos() as u64,
            ticks_per_frame: survey.ticks as f64 / f64::from(frames),
            staleness_frames: window.map(|_| self.staleness / f64::from(self.samples)),
            near_staleness_frames: window.filter(|_| self.near[1] > 0.0).map(|_| self.near[0] / self.near[1]),
            staleness_ratio: ticks_in_window.map(|ticks| self.staleness * ticks / self.bound_times_ticks),
            max_wait_frames: survey.longest_wait,
            ranking_ns: ranking.map(|ranking| (ranking.time / frames).as_nanos() as u64),
            late_share: ranking.map(|ranking| ranking.late_lists as f64 / f64::from(frames)),
            ..Freshness::default()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Options;
    use crate::budget::Scene;

    /// Ten agents in one spot; two tick each frame, in turn.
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

    #[test]
    fn taking_turns_among_equal_weights_meets_the_bound_exactly() {
        let scene = Scene::new(10, &Options::default());
        let (mut turns, mut frame) = (Turns(scene.population().collect()), scene.start());
        turns.0.iter_mut().for_each(|agent| agent.position = [250.0, 0.0]);
        let mut staleness = Staleness::new(10);
        for number in 1..=70 {
            scene.move_to(&mut frame, number);
            turns.tick(&mut frame);
            staleness.observe(&turns, &frame);
        }
        let report = staleness.report(&turns, &frame, scene.budget);
        assert_eq!((report.ticks_per_frame, report.max_wait_frames), (2.0, 5));
        assert!((report.staleness_frames.unwrap() - 2.5).abs() < 1e-6, "{report:?}");
        assert_eq!(report.near_staleness_frames, Some(2.5));
        assert!((report.staleness_ratio.unwrap() - 1.0).abs() < 1e-6, "{report:?}");
    }
}
