//! The running scripts: one object in a tick set for each loaded script actor. An idle one sleeps.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use hemiola_jobs::Jobs;
use hemiola_tick::{Budget, Context, FrameBudget, Handle, LocalTick, SetId, Settings, Stats, Ticks};
use rhai::{CallFnOptions, Dynamic, Scope};

use super::api::{Call, Compiled, Lent, Player, engine};
use super::scene::Residence;
use super::{Effect, RuntimeSettings, State};
use crate::script::ON_TICK;
use crate::script::sandbox::Sandbox;
use crate::{ActorId, Event, EventKind, Problem, Script, World};

/// The most events that one tick handles. The budget is only looked at between ticks.
const EVENTS_A_TICK: usize = 4;
const MAX_INBOX: usize = 100_000;

/// What a tick works with.
struct Machine {
    /// Made only for a world that has scripts to run.
    engine: Option<Sandbox>,
    /// Holds the runtime's state while the set runs, so that the engine's functions can reach it.
    lent: Lent,
    compiled: BTreeMap<String, Rc<Compiled>>,
    /// Those that have stopped in this run, and whether by a fault.
    finished: Vec<(ActorId, bool)>,
}

struct Instance {
    id: ActorId,
    script: Arc<Script>,
    /// Each binding's actor, then the script actor itself; and whether the script has heard that it is loaded.
    targets: Vec<(ActorId, bool)>,
    /// With the index of the handler.
    inbox: VecDeque<(usize, Event)>,
    leaving: bool,
    residence: Rc<Residence>,
}

pub(super) struct Scripts {
    ticks: Ticks<Machine>,
    set: SetId<Instance>,
    machine: Machine,
    running: BTreeMap<ActorId, Handle<Instance>>,
    /// An actor, a script actor that listens to it, and its index in that one's targets.
    listeners: BTreeSet<Listening>,
    /// These stay stopped until the world is reloaded.
    failed: BTreeSet<ActorId>,
}

impl Scripts {
    pub(super) fn new(world: &World, jobs: &Jobs, settings: &RuntimeSettings) -> Self {
        let lent = Lent::default();
        let engine = (settings.run_scripts && world.script_names().next().is_some()).then(|| engine(&lent));
        let budget = match settings.scripts {
            // The set is its manager's only one, so its share is all of what `set_time` gives.
            Budget::Time(_) => Budget::Share(1.0),
            count @ Budget::Count(_) => count,
            _ => Budget::None,
        };
        let settings = Settings::round_robin(budget);
        let mut ticks = Ticks::new(jobs.clone());
        let set = ticks.add_local_set("scripts", settings).expect("any time or count is a valid budget");
        let machine = Machine { engine, lent, compiled: BTreeMap::new(), finished: Vec::new() };
        Self { ticks, set, machine, running: BTreeMap::new(), listeners: BTreeSet::new(), failed: BTreeSet::new() }
    }

    pub(super) fn set_time(&mut self, time: Duration) {
        self.ticks.set_frame_budget(FrameBudget::Time(time)).expect("any time will do");
    }

    pub(super) fn stats(&self) -> Stats {
        self.ticks[self.set].stats()
    }

    /// Starts an actor's script, if it has one. The map check has reported those that cannot start.
    pub(super) fn start(&mut self, id: ActorId, state: &State, residence: &Rc<Residence>) -> Option<()> {
        self.machine.engine.as_ref()?;
        let actor = state.scene.actor(id)?;
        let script = state.scene.world.0.scripts.get(actor.script.as_ref()?)?.as_ref().ok();
        let script = script.filter(|_| !self.failed.contains(&id))?.clone();
        let bound = script.bindings().iter().map(|binding| Some(ActorId::of(actor.bindings.get(&binding.name)?)));
        let targets: Vec<_> = bound.chain([Some(id)]).map(|target| Some((target?, false))).collect::<Option<_>>()?;
        let inbox = VecDeque::new();
        let mut instance = Instance { id, script, targets, inbox, leaving: false, residence: residence.clone() };
        // Its own `on_load` comes first.
        let own = instance.targets.len() - 1;
        for slot in [own].into_iter().chain(0..own) {
            let target = instance.targets[slot].0;
            self.listeners.insert((target, id, slot));
            if state.scene.actor(target).is_some() {
                instance.hear(slot, &Event::LOAD);
            }
        }
        residence.scripts.set(residence.scripts.get() + 1);
        self.running.insert(id, self.ticks[self.set].insert(instance));
        Some(())
    }

    /// Has a script handle the unloading of its cluster, and then end.
    pub(super) fn stop(&mut self, id: ActorId) -> Option<()> {
        let (set, handle) = (&mut self.ticks[self.set], *self.running.get(&id)?);
        let instance = set.get_mut(handle)?;
        for slot in 0..instance.targets.len() {
            if instance.script.bindings().get(slot).is_none_or(|binding| !binding.soft) {
                instance.hear(slot, &Event::UNLOAD);
            }
        }
        instance.leaving = true;
        set.wake(handle);
        Some(())
    }

    /// For a script that has been given a timer from outside.
    pub(super) fn wake(&mut self, id: ActorId) {
        if let Some(handle) = self.running.get(&id) {
            self.ticks[self.set].wake(*handle);
        }
    }

    pub(super) fn is_heard(&self, target: ActorId) -> bool {
        listeners_of(&self.listeners, target).next().is_some()
    }

    pub(super) fn deliver(&mut self, target: ActorId, event: &Event) {
        for &(_, listener, slot) in listeners_of(&self.listeners, target) {
            let (set, handle) = (&mut self.ticks[self.set], self.running[&listener]);
            if set.get_mut(handle).is_some_and(|instance| instance.hear(slot, event)) {
                set.wake(handle);
            }
        }
    }

    pub(super) fn run(&mut self, state: &mut Option<Box<State>>, dt: Duration) {
        self.machine.lent.replace(state.take());
        self.ticks.begin_frame(dt);
        self.ticks.run(&mut self.machine);
        *state = self.machine.lent.take();
        for (id, failed) in self.machine.finished.drain(..) {
            let Some(instance) = self.running.remove(&id).and_then(|handle| self.ticks[self.set].remove(handle)) else {
                continue;
            };
            for (slot, (target, _)) in instance.targets.into_iter().enumerate() {
                self.listeners.remove(&(target, id, slot));
            }
            instance.residence.scripts.set(instance.residence.scripts.get() - 1);
            self.failed.extend(failed.then_some(id));
        }
    }
}

type Listening = (ActorId, ActorId, usize);

fn listeners_of(all: &BTreeSet<Listening>, target: ActorId) -> impl Iterator<Item = &Listening> {
    all.range((target, ActorId::MIN, 0)..=(target, ActorId::MAX, usize::MAX))
}

impl Instance {
    /// Returns whether it now has something to do.
    fn hear(&mut self, slot: usize, event: &Event) -> bool {
        if matches!(event.kind, EventKind::Load | EventKind::Unload) {
            let present = event.kind == EventKind::Load;
            if std::mem::replace(&mut self.targets[slot].1, present) == present {
                return false;
            }
        }
        let binding = self.script.bindings().get(slot).map(|binding| &binding.name);
        let mut handlers = self.script.handlers().iter();
        let handler = handlers.position(|handler| handler.event == event.kind && handler.binding.as_ref() == binding);
        let handler = handler.filter(|_| !self.leaving && self.inbox.len() <= MAX_INBOX);
        self.inbox.extend(handler.map(|handler| (handler, event.clone())));
        handler.is_some()
    }

    /// Returns whether it has more to do.
    fn advance(&mut self, machine: &mut Machine, dt: Duration) -> Result<bool, Problem> {
        if self.inbox.len() > MAX_INBOX {
            return Err(Problem::new(&self.script.shown, 0, format!("it has fallen {MAX_INBOX} events behind")));
        }
        // Timers go first, so that one which a handler sets now is not charged for the time before.
        if !self.leaving {
            machine.with(|state| state.timers.pass(self.id, dt));
            while let Some(function) = machine.with(|state| state.timers.take_due(self.id)) {
                machine.call(self, &function, &[], true)?;
            }
        }
        for _ in 0..EVENTS_A_TICK {
            let Some((handler, event)) = self.inbox.pop_front() else { break };
            let (handler, arguments) = (&self.script.handlers()[handler], arguments(event));
            machine.call(self, &handler.function, &arguments[..handler.parameters], false)?;
        }
        if let Some(parameters) = self.script.tick.filter(|_| !self.leaving) {
            machine.call(self, ON_TICK, &[Dynamic::from_float(dt.as_secs_f64())][..parameters], false)?;
        }
        let ongoing = self.script.tick.is_some() || machine.with(|state| state.timers.has_any(self.id));
        Ok(!self.inbox.is_empty() || ongoing && !self.leaving)
    }
}

impl LocalTick<Machine> for Instance {
    fn tick(&mut self, machine: &mut Machine, cx: &mut Context<'_, Self>) {
        match self.advance(machine, cx.elapsed()) {
            Ok(true) => {}
            Ok(false) if self.leaving => machine.finished.push((self.id, false)),
            Ok(false) => cx.sleep(cx.handle()),
            Err(mut problem) => {
                machine.with(|state| {
                    let name = state.scene.actor(self.id).map_or("", |actor| &actor.name);
                    problem.cause = format!("the script of `{name}` was stopped: {}", problem.cause);
                    state.effects.push(Effect::Failed(problem));
                });
                machine.finished.push((self.id, true));
            }
        }
    }
}

fn arguments(Event { player, name, amount, .. }: Event) -> [Dynamic; 3] {
    [Dynamic::from(Player(player)), name.into(), i64::from(amount).into()]
}

impl Machine {
    fn with<T>(&self, work: impl FnOnce(&mut State) -> T) -> T {
        work(self.lent.borrow_mut().as_mut().expect("the state is lent while the set runs"))
    }

    /// A timer may outlive its function, if the script was edited. It is then dropped.
    fn call(&mut self, from: &Instance, name: &str, arguments: &[Dynamic], timer: bool) -> Result<(), Problem> {
        let (script, engine) = (&from.script, self.engine.as_ref().expect("no script starts without an engine"));
        if !self.compiled.contains_key(script.path()) {
            let (ast, constants) = script.compile(engine)?;
            self.compiled.insert(script.path().into(), Rc::new(Compiled { script: script.clone(), ast, constants }));
        }
        let compiled = &self.compiled[script.path()];
        if timer && !crate::script::has_timer_function(&compiled.ast, name) {
            self.with(|state| state.timers.cancel(from.id, name));
            return Ok(());
        }
        self.with(|state| state.call = Some(Call { me: from.id, compiled: compiled.clone(), effects: 0, ground: 0.0 }));
        let options = CallFnOptions::new().eval_ast(false);
        let run = || {
            let (mut scope, arguments) = (Scope::new(), arguments.to_vec());
            engine.run(|engine| {
                engine.call_fn_with_options::<Dynamic>(options, &mut scope, &compiled.ast, name, arguments)
            })
        };
        // Rhai promises not to panic, but a fault in its library must not take the game with it either.
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(run));
        self.with(|state| state.call = None);
        let outcome = outcome
            .map_err(|_| Problem::new(&script.shown, script.line_of(name), format!("Rhai panicked in `{name}`")))?;
        outcome.map(drop).map_err(|error| script.failure(*error, script.line_of(name)))
    }
}
