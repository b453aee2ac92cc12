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

pub(crate) struct Hemiola {
    ticks: Ticks<Frame>,
    agents: SetId<Agent>,
    handles: Vec<Handle<Agent>>,
    viewers: Vec<Viewer>,
    /// How long the list in use took to make, and all the lists so far.
    list_time: Duration,
    ranking_time: Duration,
    /// The workers, if they are to be pinned.
    to_pin: Option<Jobs>,
    pinned: Option<Pinned>,
}

impl Hemiola {
    pub(crate) fn new(scene: &Scene, settings: Settings, pinned: bool) -> Self {
        let jobs = Jobs::new(scene.workers);
        let mut ticks = Ticks::new(jobs.clone());
        let settings = settings.with(|settings| settings.priority = Priority::distance(FALLOFF));
        let agents = ticks.add_set("agents", settings).expect("valid settings");
        ticks[agents].reserve(scene.agents);
        let handles = scene.population().map(|agent| ticks[agents].insert(agent)).collect();
        let (list_time, ranking_time) = Default::default();
        Self {
            ticks,
            agents,
            handles,
            viewers: Vec::new(),
            list_time,
            ranking_time,
            to_pin: pinned.then_some(jobs),
            pinned: None,
        }
    }

    /// What the agents themselves and this benchmark's handles to them take.
    pub(crate) fn own_bytes(&self) -> usize {
        self.handles.len() * size_of::<Agent>() + self.handles.capacity() * size_of::<Handle<Agent>>()
    }
}

impl Strategy for Hemiola {
    fn begin(&mut self, frame: &Frame) {
        self.viewers.clear();
        self.viewers.extend(frame.viewers.iter().map(|&viewer| Viewer::at(on_the_ground(viewer))));
        self.ticks.set_viewers(&self.viewers);
        self.ticks.begin_frame(FRAME);
    }

    fn walk(&mut self) {
        if self.ticks[self.agents].settings().ticking == Place::Parallel {
            self.ticks.update_all_parallel(self.agents, Agent::walk);
        } else {
            self.ticks.update_all(self.agents, Agent::walk);
        }
    }

    fn tick(&mut self, frame: &mut Frame) {
        self.ticks.run(frame);
        // A late list serves for several frames, and counts once. No two take the very same nanoseconds.
        let list_time = self.ticks[self.agents].stats().scoring_time;
        if std::mem::replace(&mut self.list_time, list_time) != list_time {
            self.ranking_time += list_time;
        }
    }

    fn uses_workers(&self) -> bool {
        true
    }

    fn ranking(&self) -> Option<Ranking> {
        Some(Ranking { time: self.ranking_time, late_lists: self.ticks[self.agents].stats().late_lists })
    }

    fn agent_mut(&mut self, index: usize) -> &mut Agent {
        self.ticks[self.agents].get_mut(self.handles[index]).expect("every handle is live")
    }

    fn prefetch(&mut self, indices: &[usize]) {
        self.ticks[self.agents].prefetch(indices.iter().map(|&index| self.handles[index]));
    }

    fn replace(&mut self, index: usize, newcomer: Agent) -> Agent {
        let set = &mut self.ticks[self.agents];
        let leaver = set.remove(self.handles[index]).expect("every handle is live");
        self.handles[index] = set.insert(newcomer);
        leaver
    }

    fn visit(&self, visitor: &mut dyn FnMut(&Agent)) {
        self.ticks[self.agents].iter().for_each(|(_, agent)| visitor(agent));
    }

    fn set_active(&mut self, active: bool) {
        let jobs = self.to_pin.as_ref().filter(|_| active);
        self.pinned = jobs.map(|jobs| jobs.pin_threads().expect("the case checked that threads can be pinned"));
    }
}
