//! The peers that go through the agents type by type.

use std::ops::Range;
use std::time::Instant;

use super::{Code, codes};
use crate::budget::bound::plain_cost;
use crate::budget::peers::LONG_CHUNK;
use crate::budget::{Agent, Frame, Scene, Strategy};
use crate::work::round_nanos;

/// Ticks everyone, whatever the budget.
pub(crate) struct PlainLoop {
    agents: Vec<Agent>,
    types: Vec<(Range<usize>, Code)>,
}

impl PlainLoop {
    pub(crate) fn new(scene: &Scene) -> Self {
        let mut end = 0;
        let ranges = scene.type_sizes().into_iter().map(|size| {
            end += size;
            end - size..end
        });
        Self { agents: scene.population().collect(), types: ranges.zip(codes()).collect() }
    }
}

impl Strategy for PlainLoop {
    fn tick(&mut self, frame: &mut Frame) {
        for (range, code) in &self.types {
            (code.step_all)(&mut self.agents[range.clone()], frame);
        }
    }

    fn agent_mut(&mut self, index: usize) -> &mut Agent {
        &mut self.agents[index]
    }

    fn visit(&self, visitor: &mut dyn FnMut(&Agent)) {
        self.agents.iter().for_each(visitor);
    }
}

/// Round-robin within each type, and an equal time for each. A type that overruns its time has less in the next frames.
pub(crate) struct EqualTime {
    all: PlainLoop,
    turns: Vec<Turn>,
    nanos_each: f32,
}

struct Turn {
    /// Among the type's agents.
    next: usize,
    /// The mean cost of a tick. It is known beforehand, which saves looks at the clock.
    expected_nanos: f32,
    /// Zero, or a debt.
    balance_nanos: f32,
}

impl EqualTime {
    pub(crate) fn new(scene: &Scene) -> Self {
        let (all, round_nanos) = (PlainLoop::new(scene), round_nanos(100));
        let turn = |(range, _): &(Range<usize>, Code)| {
            let rounds: f64 = all.agents[range.clone()].iter().map(|agent| f64::from(plain_cost(agent.effort))).sum();
            Turn { next: 0, expected_nanos: (rounds * round_nanos) as f32 / range.len() as f32, balance_nanos: 0.0 }
        };
        let turns: Vec<_> = all.types.iter().map(turn).collect();
        Self { nanos_each: scene.budget.as_nanos() as f32 / turns.len() as f32, all, turns }
    }
}

impl Strategy for EqualTime {
    fn tick(&mut self, frame: &mut Frame) {
        let mut clock = Instant::now();
        for ((range, code), turn) in self.all.types.iter().zip(&mut self.turns) {
            let agents = &mut self.all.agents[range.clone()];
            let (mut nanos, mut waiting) = (turn.balance_nanos + self.nanos_each, agents.len());
            while nanos > 0.0 && waiting > 0 {
                let fitting = (nanos / turn.expected_nanos).ceil() as usize;
                let chunk = fitting.clamp(1, LONG_CHUNK).min(waiting).min(agents.len() - turn.next);
                (code.step_all)(&mut agents[turn.next..][..chunk], frame);
                turn.next = (turn.next + chunk) % agents.len();
                waiting -= chunk;
                let start = std::mem::replace(&mut clock, Instant::now());
                nanos -= (clock - start).as_nanos() as f32;
            }
            turn.balance_nanos = nanos.min(0.0);
        }
    }

    fn agent_mut(&mut self, index: usize) -> &mut Agent {
        self.all.agent_mut(index)
    }

    fn visit(&self, visitor: &mut dyn FnMut(&Agent)) {
        self.all.visit(visitor);
    }
}
