//! A tick set for each type.

use hemiola_jobs::Jobs;
use hemiola_tick::{Context, FrameBudget, Handle, PriorityInput, SetId, Settings, Tick, Ticks};

use super::{Typed, codes};
use crate::budget::hemiola::Manager;
use crate::budget::{Agent, Frame, Ranking, Scene, Strategy};

impl<const N: u32> Tick<Frame> for Typed<N> {
    #[inline]
    fn tick(&mut self, frame: &Frame, _: &mut Context<'_, Self>) {
        Self::step(&mut self.0, frame);
    }

    #[inline]
    fn priority_input(&self) -> Option<PriorityInput> {
        self.0.priority_input()
    }
}

/// Reaches a set's agents, whatever its type.
pub(super) trait Members {
    fn agent_mut<'a>(&self, ticks: &'a mut Ticks<Frame>, index: usize) -> &'a mut Agent;

    fn visit(&self, ticks: &Ticks<Frame>, visitor: &mut dyn FnMut(&Agent));
}

struct Set<const N: u32> {
    id: SetId<Typed<N>>,
    handles: Vec<Handle<Typed<N>>>,
}

impl<const N: u32> Members for Set<N> {
    fn agent_mut<'a>(&self, ticks: &'a mut Ticks<Frame>, index: usize) -> &'a mut Agent {
        &mut ticks[self.id].get_mut(self.handles[index]).expect("every handle is live").0
    }

    fn visit(&self, ticks: &Ticks<Frame>, visitor: &mut dyn FnMut(&Agent)) {
        ticks[self.id].iter().for_each(|(_, agent)| visitor(&agent.0));
    }
}

pub(super) type AddSet = fn(&mut Ticks<Frame>, &str, Settings, Vec<Agent>) -> Box<dyn Members>;

pub(super) fn add_set<const N: u32>(
    ticks: &mut Ticks<Frame>,
    name: &str,
    settings: Settings,
    agents: Vec<Agent>,
) -> Box<dyn Members> {
    let id = ticks.add_set(name, settings).expect("valid settings");
    ticks[id].reserve(agents.len());
    let handles = agents.into_iter().map(|agent| ticks[id].insert(Typed(agent))).collect();
    Box::new(Set::<N> { id, handles })
}

pub(crate) struct HemiolaSets {
    manager: Manager,
    /// Each with the index of its first agent.
    sets: Vec<(usize, Box<dyn Members>)>,
}

impl HemiolaSets {
    /// Every set gets the same `settings`.
    pub(crate) fn new(scene: &Scene, settings: &Settings) -> Self {
        let mut manager = Manager::new(Jobs::new(scene.workers));
        manager.ticks.set_frame_budget(FrameBudget::Time(scene.budget)).expect("any time is valid");
        let (mut population, mut sets, mut first) = (scene.population(), Vec::new(), 0);
        for (size, code) in scene.type_sizes().into_iter().zip(codes()) {
            let (name, agents) = (format!("type {}", sets.len() + 1), population.by_ref().take(size).collect());
            sets.push((first, (code.add_set)(&mut manager.ticks, &name, settings.clone(), agents)));
            first += size;
        }
        Self { manager, sets }
    }
}

impl Strategy for HemiolaSets {
    fn begin(&mut self, frame: &Frame) {
        self.manager.begin(frame);
    }

    fn tick(&mut self, frame: &mut Frame) {
        self.manager.ticks.run(frame);
    }

    fn read_stats(&mut self) {
        self.manager.read_stats();
    }

    fn uses_workers(&self) -> bool {
        true
    }

    fn ranking(&self) -> Option<Ranking> {
        Some(self.manager.ranking())
    }

    fn agent_mut(&mut self, index: usize) -> &mut Agent {
        let (first, set) = &self.sets[self.sets.partition_point(|(first, _)| *first <= index) - 1];
        set.agent_mut(&mut self.manager.ticks, index - first)
    }

    fn visit(&self, visitor: &mut dyn FnMut(&Agent)) {
        self.sets.iter().for_each(|(_, set)| set.visit(&self.manager.ticks, visitor));
    }
}
