//! The running scripts: one object in a table for each loaded script actor. An idle one sleeps.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use hemiola_jobs::Jobs;
use hemiola_tick::{Allowance, Budget, Budgets, Key, Settings, Stats, Step, Table};
use rhai::{CallFnOptions, Dynamic, Scope};

use super::api::{Call, Compiled, Lent, Player, engine};
use super::scene::Residence;
use super::timers::MAX_TIMERS;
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
    /// Holds the runtime's state while the scripts run, so that the engine's functions can reach it.
    lent: Lent,
    compiled: BTreeMap<String, Rc<Compiled>>,
}

/// Why a script needs no further tick.
#[derive(PartialEq)]
enum Rest {
    Idle,
    Unloaded,
    Failed,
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
    /// It only marks the frames: each turn is given its allowance.
    budgets: Budgets,
    table: Table<Instance>,
    machine: Machine,
    running: BTreeMap<ActorId, Key>,
    /// Those that came to rest in this turn.
    resting: Vec<(Key, Rest)>,
    /// An actor, a script actor that listens to it, and its index in that one's targets.
    listeners: BTreeSet<Listening>,
    /// These stay stopped until the world is reloaded.
    failed: BTreeSet<ActorId>,
}

impl Scripts {
    pub(super) fn new(world: &World, jobs: &Jobs, settings: &RuntimeSettings) -> Self {
        let lent = Lent::default();
        let engine = (settings.run_scripts && world.script_names().next().is_some()).then(|| engine(&lent));
        let budgets = Budgets::new(jobs.clone());
        let budget = if let Budget::Share(_) = settings.scripts { Budget::None } else { settings.scripts };
        let table = Table::new("scripts", Settings::round_robin(budget), &budgets).expect("any time or count will do");
        let machine = Machine { engine, lent, compiled: BTreeMap::new() };
        let (running, resting, listeners, failed) = Default::default();
        Self { budgets, table, machine, running, resting, listeners, failed }
    }

    pub(super) fn stats(&self) -> Stats {
        self.table.stats()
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
        self.running.insert(id, self.table.insert(instance, None));
        Some(())
    }

    /// Has a script handle the unloading of its cluster, and then end.
    pub(super) fn stop(&mut self, id: ActorId) -> Option<()> {
        let key = *self.running.get(&id)?;
        let instance = self.table.get_mut(key)?;
        for slot in 0..instance.targets.len() {
            if instance.script.bindings().get(slot).is_none_or(|binding| !binding.soft) {
                instance.hear(slot, &Event::UNLOAD);
            }
        }
        instance.leaving = true;
        self.table.wake(key);
        Some(())
    }

    /// For a script that has been given a timer from outside.
    pub(super) fn wake(&mut self, id: ActorId) {
        if let Some(&key) = self.running.get(&id) {
            self.table.wake(key);
        }
    }

    pub(super) fn is_heard(&self, target: ActorId) -> bool {
        listeners_of(&self.listeners, target).next().is_some()
    }

    pub(super) fn deliver(&mut self, target: ActorId, event: &Event) {
        for &(_, listener, slot) in listeners_of(&self.listeners, target) {
            let key = self.running[&listener];
            if self.table.get_mut(key).is_some_and(|instance| instance.hear(slot, event)) {
                self.table.wake(key);
            }
        }
    }

    pub(super) fn run(&mut self, state: &mut Option<Box<State>>, dt: Duration, allowance: &Allowance) {
        self.budgets.begin_frame();
        self.table.advance(dt);
        self.machine.lent.replace(state.take());
        self.table.turn_within(allowance, |instance, step| {
            self.resting.extend(instance.tick(&mut self.machine, step).map(|rest| (step.key(), rest)));
        });
        *state = self.machine.lent.take();
        for (key, rest) in self.resting.drain(..) {
            if rest == Rest::Idle {
                self.table.sleep(key);
                continue;
            }
            let Some(instance) = self.table.remove(key) else { continue };
            let id = instance.id;
            self.running.remove(&id);
            for (slot, (target, _)) in instance.targets.into_iter().enumerate() {
                self.listeners.remove(&(target, id, slot));
            }
            instance.residence.scripts.set(instance.residence.scripts.get() - 1);
            self.failed.extend((rest == Rest::Failed).then_some(id));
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
    fn advance(&mut self, machine: &mut Machine, step: &mut Step<'_>) -> Result<bool, Problem> {
        let dt = step.elapsed();
        if self.inbox.len() > MAX_INBOX {
            return Err(Problem::new(&self.script.shown, 0, format!("it has fallen {MAX_INBOX} events behind")));
        }
        // Timers go first, so that one which a handler sets now is not charged for the time before.
        if !self.leaving {
            machine.with(|state| state.timers.pass(self.id, dt));
            for _ in 0..MAX_TIMERS {
                let Some(function) = machine.with(|state| state.timers.take_due(self.id)) else { break };
                machine.call(self, &function, &[], true)?;
            }
        }
        for _ in 0..EVENTS_A_TICK {
            let Some((handler, event)) = self.inbox.pop_front() else { break };
            let (handler, arguments) = (&self.script.handlers()[handler], arguments(event));
            machine.call(self, &handler.function, &arguments[..handler.parameters], false)?;
        }
        if let Some(parameters) = self.script.tick.filter(|_| !self.leaving && !dt.is_zero()) {
            machine.call(self, ON_TICK, &[Dynamic::from_float(dt.as_secs_f64())][..parameters], false)?;
        }
        if !self.leaving && machine.with(|state| state.timers.has_due(self.id)) {
            step.tick_again();
        }
        let ongoing = self.script.tick.is_some() || machine.with(|state| state.timers.has_any(self.id));
        Ok(!self.inbox.is_empty() || ongoing && !self.leaving)
    }

    fn tick(&mut self, machine: &mut Machine, step: &mut Step<'_>) -> Option<Rest> {
        match self.advance(machine, step) {
            Ok(true) => None,
            Ok(false) if self.leaving => Some(Rest::Unloaded),
            Ok(false) => Some(Rest::Idle),
            Err(mut problem) => {
                machine.with(|state| {
                    let name = state.scene.actor(self.id).map_or("", |actor| &actor.name);
                    problem.cause = format!("the script of `{name}` was stopped: {}", problem.cause);
                    state.effects.push(Effect::Failed(problem));
                });
                Some(Rest::Failed)
            }
        }
    }
}

fn arguments(Event { player, name, amount, .. }: Event) -> [Dynamic; 3] {
    [Dynamic::from(Player(player)), name.into(), i64::from(amount).into()]
}

impl Machine {
    fn with<T>(&self, work: impl FnOnce(&mut State) -> T) -> T {
        work(self.lent.borrow_mut().as_mut().expect("the state is lent while the scripts run"))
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
