//! A manager with an injected stopwatch, and an object that remembers its ticks.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use hemiola_tick::{Context, Handle, Jobs, Priority, PriorityInput, SetId, Settings, Tick, Ticks};

pub const FRAME: Duration = Duration::from_nanos(16_666_667);

pub const fn us(micros: u64) -> Duration {
    Duration::from_micros(micros)
}

pub const fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

#[derive(Clone, Default)]
pub struct Watch(Arc<AtomicU64>);

impl Watch {
    pub fn spend(&self, time: Duration) {
        self.0.fetch_add(time.as_nanos() as u64, SeqCst);
    }

    pub fn now(&self) -> Duration {
        Duration::from_nanos(self.0.load(SeqCst))
    }

    pub fn manager<W>(&self, workers: usize) -> Ticks<W> {
        let watch = self.clone();
        Ticks::with_stopwatch(Jobs::new(workers), move || watch.now())
    }
}

#[derive(Clone, Debug)]
pub struct Probe {
    pub x: f32,
    pub importance: f32,
    pub cost: Duration,
    pub steps: u32,
    pub lived: Duration,
    pub longest_step: Duration,
}

impl Probe {
    pub fn at(x: f32) -> Self {
        Self { x, importance: 1.0, cost: us(1), steps: 0, lived: Duration::ZERO, longest_step: Duration::ZERO }
    }
}

impl Tick<Watch> for Probe {
    fn tick(&mut self, watch: &Watch, cx: &mut Context<Self>) {
        watch.spend(self.cost);
        self.steps += 1;
        self.lived += cx.elapsed();
        self.longest_step = self.longest_step.max(cx.elapsed());
    }

    fn priority_input(&self) -> Option<PriorityInput> {
        Some(PriorityInput::at([self.x, 0.0, 0.0]).with_importance(self.importance))
    }
}

pub struct Rig {
    pub ticks: Ticks<Watch>,
    pub watch: Watch,
}

impl Rig {
    pub fn new(workers: usize) -> Self {
        let watch = Watch::default();
        Self { ticks: watch.manager(workers), watch }
    }

    /// Adds a set of probes that stand a metre apart.
    pub fn add(&mut self, name: &str, settings: Settings, count: usize) -> (SetId<Probe>, Vec<Handle<Probe>>) {
        let set = self.ticks.add_set(name, settings).unwrap();
        (set, (0..count).map(|x| self.ticks[set].insert(Probe::at(x as f32))).collect())
    }

    pub fn frame_of(&mut self, delta: Duration) {
        self.ticks.begin_frame(delta);
        self.ticks.run(&mut self.watch);
    }

    pub fn frames(&mut self, count: usize) {
        (0..count).for_each(|_| self.frame_of(FRAME));
    }

    pub fn probe(&self, handle: Handle<Probe>) -> &Probe {
        self.ticks[handle.set()].get(handle).unwrap()
    }

    pub fn steps(&self, set: SetId<Probe>) -> Vec<u32> {
        self.ticks[set].iter().map(|(_, probe)| probe.steps).collect()
    }
}

/// Holds a worker in the middle of its priority pass.
#[derive(Clone, Default)]
pub struct Gate(Arc<GateState>);

#[derive(Default)]
struct GateState {
    shut: AtomicBool,
    holding: Mutex<bool>,
    changed: Condvar,
}

impl Gate {
    /// Weighs by importance, once the gate lets it.
    pub fn priority(&self) -> Priority {
        let gate = Arc::clone(&self.0);
        Priority::custom(move |input, _| {
            if gate.shut.load(SeqCst) {
                let mut holding = gate.holding.lock().unwrap();
                *holding = true;
                gate.changed.notify_all();
                *gate.changed.wait_while(holding, |_| gate.shut.load(SeqCst)).unwrap() = false;
            }
            input.importance
        })
    }

    pub fn shut(&self) {
        self.0.shut.store(true, SeqCst);
    }

    pub fn wait_for_the_scorer(&self) {
        drop(self.0.changed.wait_while(self.0.holding.lock().unwrap(), |holding| !*holding));
    }

    pub fn open(&self) {
        let _holding = self.0.holding.lock().unwrap();
        self.0.shut.store(false, SeqCst);
        self.0.changed.notify_all();
    }
}

/// Every named combination, with this budget where it has one.
pub fn strategies(budget: impl Into<hemiola_tick::Budget> + Copy) -> [Settings; 8] {
    use hemiola_tick::Place;
    [
        Settings::batched(),
        Settings::parallel(),
        Settings::round_robin(budget),
        Settings::priority_inline(budget),
        Settings::priority_parallel(budget),
        Settings::priority_async(budget),
        Settings::priority_async(budget).with(|s| s.ticking = Place::Parallel),
        Settings::priority_async(budget).with(|s| s.ticking = Place::Async),
    ]
}
