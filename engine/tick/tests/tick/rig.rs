//! A manager with an injected stopwatch, and an object that remembers its ticks.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use hemiola_tick::{Context, Handle, Jobs, Priority, PriorityInput, Publish, SetId, Settings, Tick, Ticks, Viewer};

pub const FRAME: Duration = Duration::from_nanos(16_666_667);

/// Panics without a message.
pub fn fail() -> ! {
    resume_unwind(Box::new("on purpose"))
}

pub fn panics(work: impl FnOnce()) -> bool {
    catch_unwind(AssertUnwindSafe(work)).is_err_and(|payload| payload.is::<&str>() || resume_unwind(payload))
}

pub const fn ns(nanos: u64) -> Duration {
    Duration::from_nanos(nanos)
}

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

    pub fn restart(&self) {
        self.0.store(0, SeqCst);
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
    /// What its next tick alone costs, and whether that tick ends in a panic.
    pub burst: Option<Duration>,
    pub panics: bool,
}

impl Probe {
    pub fn at(x: f32) -> Self {
        let (lived, longest_step) = Default::default();
        Self { x, importance: 1.0, cost: us(1), steps: 0, lived, longest_step, burst: None, panics: false }
    }
}

impl Tick<Watch> for Probe {
    fn tick(&mut self, watch: &Watch, cx: &mut Context<Self>) {
        watch.spend(self.burst.take().unwrap_or(self.cost));
        self.steps += 1;
        self.lived += cx.elapsed();
        self.longest_step = self.longest_step.max(cx.elapsed());
        if std::mem::take(&mut self.panics) {
            fail();
        }
    }

    fn priority_input(&self) -> Option<PriorityInput> {
        Some(PriorityInput::at([self.x, 0.0, 0.0]).with_importance(self.importance))
    }
}

impl Publish for Probe {
    type View = (u32, f32);
    fn publish(&self) -> (u32, f32) {
        (self.steps, self.x)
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

    /// Adds probes of this cost that are scattered over a kilometre, with a viewer at one end.
    pub fn add_field(
        &mut self,
        settings: Settings,
        count: usize,
        cost: Duration,
    ) -> (SetId<Probe>, Vec<Handle<Probe>>) {
        let set = self.ticks.add_set("probes", settings).unwrap();
        self.ticks.set_viewers(&[Viewer::at([0.0; 3])]);
        self.ticks[set].reserve(count);
        let probes = (0..count).map(|i| Probe { cost, ..Probe::at((i * 7919 % count) as f32 * 1000.0 / count as f32) });
        (set, probes.map(|probe| self.ticks[set].insert(probe)).collect())
    }

    pub fn frame_of(&mut self, delta: Duration) {
        self.ticks.begin_frame(delta);
        self.ticks.run(&mut self.watch);
    }

    /// Returns how long it took.
    pub fn timed_frame(&mut self) -> Duration {
        let before = self.watch.now();
        self.frame_of(FRAME);
        self.watch.now() - before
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
    [
        Settings::batched(),
        Settings::parallel(),
        Settings::round_robin(budget),
        Settings::priority_inline(budget),
        Settings::priority_parallel(budget),
        Settings::priority_async(budget),
        Settings::all_cores(budget),
        Settings::all_async(budget),
    ]
}
