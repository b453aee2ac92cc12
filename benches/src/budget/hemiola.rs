//! The agents in a tick set.

use std::time::Duration;

use hemiola_jobs::{Jobs, Pinned};
use hemiola_tick::{Context, Handle, Place, Priority, PriorityInput, SetId, Settings, Tick, Ticks, Viewer};

use super::scene::FALLOFF;
use super::{Agent, FRAME, Frame, Ranking, Scene, Strategy};

impl Tick<Frame> for Agent {
    #[inline]
    fn tick(&mut self, frame: &Frame, _: &mut Context<'_, Self>) {
        self.step(frame);
    }

    #[inline]
    fn priority_input(&self) -> Option<PriorityInput> {
        Some(PriorityInput::at(on_the_ground(self.position)))
    }
}

pub(super) fn on_the_ground([x, z]: [f32; 2]) -> [f32; 3] {
    [x, 0.0, z]
}

/// What a game does with its manager, however many sets it has.
pub(super) struct Manager {
    pub(super) ticks: Ticks<Frame>,
    viewers: Vec<Viewer>,
    /// How long each set's list in use took to make, and all the lists so far.
    list_times: Vec<Duration>,
    ranking_time: Duration,
}

impl Manager {
    pub(super) fn new(jobs: Jobs) -> Self {
        Self { ticks: Ticks::new(jobs), viewers: Vec::new(), list_times: Vec::new(), ranking_time: Duration::ZERO }
    }

    pub(super) fn begin(&mut self, frame: &Frame) {
        self.viewers.clear();
        self.viewers.extend(frame.viewers.iter().map(|&viewer| Viewer::at(on_the_ground(viewer))));
        self.ticks.set_viewers(&self.viewers);
        self.ticks.begin_frame(FRAME);
    }

    pub(super) fn read_stats(&mut self) {
        self.list_times.resize(self.ticks.stats().count(), Duration::ZERO);
        for (stats, last) in self.ticks.stats().zip(&mut self.list_times) {
            // A late list serves for several frames, and counts once. No two take the very same nanoseconds.
            if std::mem::replace(last, stats.scoring_time) != stats.scoring_time {
                self.ranking_time += stats.scoring_time;
            }
        }
    }

    pub(super) fn ranking(&self) -> Ranking {
        let late_lists: u64 = self.ticks.stats().map(|stats| stats.late_lists).sum();
        Ranking { time: self.ranking_time, late_share: late_lists as f64 / self.ticks.stats().count() as f64 }
    }
}

pub(crate) struct Hemiola {
    manager: Manager,
    agents: SetId<Agent>,
    handles: Vec<Handle<Agent>>,
    /// The workers, if they are to be pinned.
    to_pin: Option<Jobs>,
    pinned: Option<Pinned>,
}

impl Hemiola {
    pub(crate) fn new(scene: &Scene, settings: Settings, pinned: bool) -> Self {
        let jobs = Jobs::new(scene.workers);
        let mut manager = Manager::new(jobs.clone());
        let ticks = &mut manager.ticks;
        let settings = settings.with(|settings| settings.priority = Priority::distance(FALLOFF));
        let agents = ticks.add_set("agents", settings).expect("valid settings");
        ticks[agents].reserve(scene.agents);
        let handles = scene.population().map(|agent| ticks[agents].insert(agent)).collect();
        Self { manager, agents, handles, to_pin: pinned.then_some(jobs), pinned: None }
    }

    /// What the agents themselves and this benchmark's handles to them take.
    pub(crate) fn own_bytes(&self) -> usize {
        self.handles.len() * size_of::<Agent>() + self.handles.capacity() * size_of::<Handle<Agent>>()
    }
}

impl Strategy for Hemiola {
    fn begin(&mut self, frame: &Frame) {
        self.manager.begin(frame);
    }

    fn walk(&mut self) {
        let ticks = &mut self.manager.ticks;
        if ticks[self.agents].settings().ticking == Place::Parallel {
            ticks.update_all_parallel(self.agents, Agent::walk);
        } else {
            ticks.update_all(self.agents, Agent::walk);
        }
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
        self.manager.ticks[self.agents].get_mut(self.handles[index]).expect("every handle is live")
    }

    fn prefetch(&mut self, indices: &[usize]) {
        self.manager.ticks[self.agents].prefetch(indices.iter().map(|&index| self.handles[index]));
    }

    fn replace(&mut self, index: usize, newcomer: Agent) -> Agent {
        let set = &mut self.manager.ticks[self.agents];
        let leaver = set.remove(self.handles[index]).expect("every handle is live");
        self.handles[index] = set.insert(newcomer);
        leaver
    }

    fn visit(&self, visitor: &mut dyn FnMut(&Agent)) {
        self.manager.ticks[self.agents].iter().for_each(|(_, agent)| visitor(agent));
    }

    fn set_active(&mut self, active: bool) {
        let jobs = self.to_pin.as_ref().filter(|_| active);
        self.pinned = jobs.map(|jobs| jobs.pin_threads().expect("the case checked that threads can be pinned"));
    }
}
