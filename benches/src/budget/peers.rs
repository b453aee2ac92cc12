//! The two obvious ways to keep a budget.

use std::time::{Duration, Instant};

use hemiola_jobs::prefetch;

use super::{Agent, FRAME, Frame, Scene, Strategy};

/// The most ticks between two looks at the clock, for a peer that trusts ticks to cost the same.
pub(super) const LONG_CHUNK: usize = 256;

/// Calls `tick` with chunks of `0..most` until the budget that began at `start` is spent. Returns how far it got.
///
/// It reads the clock once a chunk, and a chunk is expected to take half of the time that is left.
fn until_spent(
    scene: &Scene,
    start: Instant,
    most: usize,
    max_chunk: usize,
    mut tick: impl FnMut(std::ops::Range<usize>),
) -> usize {
    let expected = scene.costs.mean() + Duration::from_nanos(10);
    let mut done = 0;
    while done < most
        && let Some(left) = scene.budget.checked_sub(start.elapsed())
    {
        let chunk = if max_chunk == 1 {
            1
        } else {
            (left.div_duration_f32(expected * 2) as usize).clamp(1, max_chunk).min(most - done)
        };
        tick(done..done + chunk);
        done += chunk;
    }
    done
}

/// Agents take turns in memory order.
pub(crate) struct RoundRobin {
    scene: Scene,
    agents: Vec<Agent>,
    next: usize,
    max_chunk: usize,
}

impl RoundRobin {
    pub(crate) fn new(scene: &Scene) -> Self {
        Self { scene: *scene, agents: scene.population().collect(), next: 0, max_chunk: LONG_CHUNK }
    }

    /// Reads the clock before every tick, as one would who knew that some ticks are slow.
    pub(super) fn checked(scene: &Scene) -> Self {
        Self { max_chunk: 1, ..Self::new(scene) }
    }
}

impl Strategy for RoundRobin {
    fn walk(&mut self) {
        let dt = std::hint::black_box(FRAME.as_secs_f32());
        self.agents.iter_mut().for_each(|agent| agent.walk(dt));
    }

    fn tick(&mut self, frame: &mut Frame) {
        let count = self.agents.len();
        until_spent(&self.scene, Instant::now(), count, self.max_chunk, |chunk| {
            for _ in chunk {
                self.agents.get(self.next + 4).inspect(|&ahead| prefetch(ahead));
                self.agents[self.next].step(frame);
                self.next = if self.next + 1 == count { 0 } else { self.next + 1 };
            }
        });
    }

    fn agent_mut(&mut self, index: usize) -> &mut Agent {
        &mut self.agents[index]
    }

    fn visit(&self, visitor: &mut dyn FnMut(&Agent)) {
        self.agents.iter().for_each(visitor);
    }
}

/// Scores everyone by weight × wait², selects as many of the best as could fit, sorts those, and ticks from the top with
/// what time is left.
pub(super) struct SortInline {
    scene: Scene,
    agents: Vec<Agent>,
    /// A score's inverted bits above an index, so that a sort of integers puts the best first.
    ranked: Vec<u64>,
}

impl SortInline {
    pub(super) fn new(scene: &Scene) -> Self {
        Self { scene: *scene, agents: scene.population().collect(), ranked: Vec::new() }
    }
}

impl Strategy for SortInline {
    fn tick(&mut self, frame: &mut Frame) {
        let start = Instant::now();
        let score = |agent: &Agent| frame.weight(agent) * ((frame.number - agent.last_tick) as f32).powi(2);
        self.ranked.clear();
        self.ranked
            .extend(self.agents.iter().zip(0..).map(|(agent, index)| u64::from(!score(agent).to_bits()) << 32 | index));
        let most = self.scene.budget.div_duration_f64(self.scene.costs.usual) as usize + 1;
        if most < self.ranked.len() {
            self.ranked.select_nth_unstable(most);
            self.ranked.truncate(most);
        }
        self.ranked.sort_unstable();
        until_spent(&self.scene, start, self.ranked.len(), LONG_CHUNK, |chunk| {
            for rank in chunk {
                self.ranked.get(rank + 4).inspect(|&&ahead| prefetch(&self.agents[ahead as u32 as usize]));
                self.agents[self.ranked[rank] as u32 as usize].step(frame);
            }
        });
    }

    fn agent_mut(&mut self, index: usize) -> &mut Agent {
        &mut self.agents[index]
    }

    fn visit(&self, visitor: &mut dyn FnMut(&Agent)) {
        self.agents.iter().for_each(visitor);
    }
}
