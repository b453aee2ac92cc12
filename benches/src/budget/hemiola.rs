//! The agents in a tick set.

use hemiola_jobs::{Jobs, Pinned};
use hemiola_tick::{Context, Handle, Priority, PriorityInput, SetId, Settings, Tick, Ticks, Viewer};

use super::scene::FALLOFF;
use super::{Agent, FRAME, Frame, Scene, Strategy};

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

fn on_the_ground([x, z]: [f32; 2]) -> [f32; 3] {
    [x, 0.0, z]
}

pub(crate) struct Hemiola {
    ticks: Ticks<Frame>,
    agents: SetId<Agent>,
    handles: Vec<Handle<Agent>>,
    viewers: Vec<Viewer>,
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
        Self { ticks, agents, handles, viewers: Vec::new(), to_pin: pinned.then_some(jobs), pinned: None }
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

    fn tick(&mut self, frame: &mut Frame) {
        self.ticks.run(frame);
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
