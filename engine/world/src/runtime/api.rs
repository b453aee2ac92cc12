//! All that a script can do. It has no files, network, clock or modules, and each call's work is limited.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use rhai::{AST, Dynamic, Engine, ImmutableString, Scope};

use super::{Effect, State};
use crate::script::sandbox::{Meter, Outcome, Sandbox};
use crate::script::{ME, has_timer_function};
use crate::{Actor, ActorId, Change, Script, Value, ground};

const MAX_EFFECTS: usize = 256;

pub(crate) type Lent = Rc<RefCell<Option<Box<State>>>>;

pub(super) struct Compiled {
    pub script: Arc<Script>,
    pub ast: AST,
    pub constants: Scope<'static>,
}

/// The handler that is running.
pub(super) struct Call {
    pub me: ActorId,
    pub compiled: Rc<Compiled>,
    pub effects: usize,
    /// The cost of its changes to footprints.
    pub ground: f64,
}

/// An actor, to a script.
#[derive(Clone, Copy)]
struct Handle(ActorId);

#[derive(Clone, Copy)]
pub(super) struct Player(pub u32);

/// Lets the engine's functions reach the state.
#[derive(Clone)]
struct StateAccess(Lent);

impl StateAccess {
    fn enter<T>(&self, work: impl FnOnce(&mut State, &mut Call) -> Result<T, String>) -> Outcome<T> {
        let mut lent = self.0.borrow_mut();
        let running = lent.as_mut().and_then(|state| Some((state.call.take()?, state)));
        let (mut call, state) = running.ok_or("a constant cannot depend on the world")?;
        let outcome = work(state, &mut call);
        state.call = Some(call);
        Ok(outcome?)
    }

    fn cause(&self, effect: Effect) -> Outcome<()> {
        self.enter(|state, call| cause(state, call, effect))
    }
}

fn cause(state: &mut State, call: &mut Call, effect: Effect) -> Result<(), String> {
    call.effects += 1;
    if call.effects > MAX_EFFECTS {
        return Err(format!("it ran away: one call has at most {MAX_EFFECTS} effects on the game"));
    }
    state.effects.push(effect);
    Ok(())
}

pub(crate) fn engine(lent: &Lent) -> Sandbox {
    Sandbox::new(|engine, meter| {
        let [access, printer, debugger] = [(); 3].map(|()| StateAccess(lent.clone()));
        engine.on_print(move |text| _ = printer.cause(Effect::Print(text.into())));
        engine.on_debug(move |text, _, _| _ = debugger.cause(Effect::Print(text.into())));
        add_variables(engine, access.clone(), meter);
        add_actors(engine, &access);
        add_players(engine, &access);
        add_timers(engine, &access);
    })
}

/// Makes bindings, constants and `me` plain variables in every function.
fn add_variables(engine: &mut Engine, access: StateAccess, meter: Rc<Meter>) {
    #[allow(deprecated, reason = "Rhai marks this as volatile, and it is the only way")]
    engine.on_var(move |name, index, mut context| {
        if index == 0 && !context.scope().contains(name) {
            let value = access.enter(|state, Call { me, compiled, .. }| {
                let bound = state.scene.actor(*me).and_then(|actor| actor.bindings.get(name));
                Ok(match bound.filter(|_| compiled.script.binding(name).is_some()) {
                    Some(target) => Some(resolve(state, target)),
                    None if name == ME => Some(Dynamic::from(Handle(*me))),
                    None => compiled.constants.get(name).cloned(),
                })
            })?;
            // Returned, it would be read-only, and `gate.solid = false` would fail.
            value.map(|value| context.scope_mut().push_dynamic(name, value));
        }
        context.scope().get(name).into_iter().chain(context.this_ptr()).try_for_each(|value| meter.weigh(value))?;
        Ok(None)
    });
}

fn resolve(state: &State, name: &str) -> Dynamic {
    let id = ActorId::of(name);
    state.scene.actor(id).map_or(Dynamic::UNIT, |_| Dynamic::from(Handle(id)))
}

fn add_actors(engine: &mut Engine, access: &StateAccess) {
    let [getter, setter, namer] = [(); 3].map(|()| access.clone());
    // Rhai turns to the indexer for any property that has no getter of its own.
    engine
        .register_type_with_name::<Handle>("Actor")
        .register_indexer_get(move |actor: &mut Handle, key: ImmutableString| {
            getter.enter(|state, _| Ok(get(state, loaded(state, actor.0)?, &key)))
        })
        .register_indexer_set(move |actor: &mut Handle, key: ImmutableString, value: Dynamic| {
            setter.enter(|state, call| {
                let Some(change) = set(state, loaded(state, actor.0)?, &key, value)? else { return Ok(()) };
                if call.ground > ground::MAX_IN_CALL && matches!(change, Change::Transform(_) | Change::Solid(_)) {
                    let most = ground::MAX_IN_CALL;
                    return Err(format!("it ran away: one call changes at most {most} cells of ground"));
                }
                state.scene.apply(actor.0, change).map(|cost| call.ground += cost)
            })
        })
        .register_fn("to_string", move |actor: &mut Handle| {
            namer.enter(|state, _| Ok(loaded(state, actor.0)?.name.clone()))
        })
        .register_fn("==", |a: Handle, b: Handle| a.0 == b.0)
        .register_fn("!=", |a: Handle, b: Handle| a.0 != b.0)
        .register_fn("==", |_: Handle, (): ()| false)
        .register_fn("!=", |_: Handle, (): ()| true);
}

fn loaded(state: &State, id: ActorId) -> Result<&Actor, String> {
    state.scene.actor(id).ok_or_else(|| "that actor is not loaded".into())
}

fn get(state: &State, actor: &Actor, key: &str) -> Dynamic {
    let float = |number: f32| Dynamic::from_float(number.into());
    match key {
        "id" => actor.name.as_str().into(),
        "kind" => actor.kind.as_str().into(),
        "x" => float(actor.transform.position.x),
        "y" => float(actor.transform.position.y),
        "z" => float(actor.transform.position.z),
        "yaw" => Dynamic::from_float((f64::from(actor.transform.angles().x).to_degrees() * 1e3).round() / 1e3),
        "scale" => float(actor.transform.scale),
        "solid" => actor.solid.into(),
        "hidden" => actor.hidden.into(),
        _ => match (actor.references.get(key), actor.properties.get(key)) {
            (Some(reference), _) => resolve(state, &reference.target),
            (_, Some(Value::Bool(value))) => (*value).into(),
            (_, Some(Value::Integer(value))) => (*value).into(),
            (_, Some(Value::Float(value))) => (*value).into(),
            (_, Some(Value::Text(value))) => value.as_str().into(),
            (None, None) => Dynamic::UNIT,
        },
    }
}

fn set(state: &State, actor: &Actor, key: &str, value: Dynamic) -> Result<Option<Change>, String> {
    // After `a.b.c = 1` or `a.b.len()`, Rhai writes `a.b` back.
    if matches!(key, "id" | "kind") || actor.references.contains_key(key) {
        let identity =
            |value: &Dynamic| value.read_lock::<Handle>().map(|actor| actor.0).ok_or_else(|| value.to_string());
        let same = identity(&get(state, actor, key)) == identity(&value);
        return if same { Ok(None) } else { Err(format!("a script cannot change `{key}`")) };
    }
    let flag = || value.as_bool().map_err(|_| format!("`{key}` must be true or false"));
    let number = || as_number(&value).map(|number| number as f32).ok_or(format!("`{key}` must be a number"));
    let mut transform = actor.transform;
    match key {
        "x" => transform.position.x = number()?,
        "y" => transform.position.y = number()?,
        "z" => transform.position.z = number()?,
        "yaw" => transform.set_angles(transform.angles().with_x(number()?.to_radians())),
        "scale" => transform.scale = number()?,
        "solid" => return Ok(Some(Change::Solid(flag()?))),
        "hidden" => return Ok(Some(Change::Hidden(flag()?))),
        _ => return Ok(Some(Change::Property(key.into(), (!value.is_unit()).then(|| plain(value)).transpose()?))),
    }
    Ok(Some(Change::Transform(transform)))
}

fn as_number(value: &Dynamic) -> Option<f64> {
    value.as_float().or(value.as_int().map(|number| number as f64)).ok()
}

fn plain(value: Dynamic) -> Result<Value, String> {
    let simple =
        value.as_bool().map(Value::Bool).or(value.as_int().map(Value::Integer)).or(value.as_float().map(Value::Float));
    let value = simple.or_else(|_| value.into_string().map(Value::Text));
    let value = value.map_err(|_| "only a number, a text, true or false can be kept or sent")?;
    value.fault().map_or(Ok(value), Err)
}

fn text(value: &str) -> Result<String, String> {
    Value::Text(value.into()).fault().map_or(Ok(value.into()), Err)
}

fn add_players(engine: &mut Engine, access: &StateAccess) {
    let [counter, taker, giver, all_say, one_say, all_send, one_send] = [(); 7].map(|()| access.clone());
    let say = |access: &StateAccess, player, words: &str| access.cause(Effect::Say { player, text: text(words)? });
    let send = |access: &StateAccess, player, name: &str, value| {
        access.cause(Effect::Signal { player, name: text(name)?, value: plain(value)? })
    };
    engine
        .register_type_with_name::<Player>("Player")
        .register_get("id", |player: &mut Player| i64::from(player.0))
        .register_fn("==", |a: Player, b: Player| a.0 == b.0)
        .register_fn("!=", |a: Player, b: Player| a.0 != b.0)
        .register_fn("count", move |player: Player, item: &str| {
            counter.enter(|state, _| Ok(state.players.holding(player.0, item)?.map_or(0, |held| i64::from(*held))))
        })
        .register_fn("take", move |player: Player, item: &str, amount: i64| trade(&taker, player, item, amount, -1))
        .register_fn("give", move |player: Player, item: &str, amount: i64| trade(&giver, player, item, amount, 1))
        .register_fn("say", move |words: &str| say(&all_say, None, words))
        .register_fn("say", move |player: Player, words: &str| say(&one_say, Some(player.0), words))
        .register_fn("send", move |name: &str, value: Dynamic| send(&all_send, None, name, value))
        .register_fn("send", move |player: Player, name: &str, value: Dynamic| {
            send(&one_send, Some(player.0), name, value)
        });
}

/// Moves as many as there are, or as there is room for, and returns how many.
fn trade(access: &StateAccess, player: Player, item: &str, amount: i64, sign: i64) -> Outcome<i64> {
    access.enter(|state, call| {
        if amount < 0 {
            return Err(format!("an amount cannot be below zero, as {amount} is"));
        }
        let Some(held) = state.players.holding(player.0, item)? else { return Ok(0) };
        let before = i64::from(*held);
        let amount = before.saturating_add(amount * sign).clamp(0, u32::MAX.into()) - before;
        if amount != 0 {
            cause(state, call, Effect::Give { player: player.0, item: item.into(), amount })?;
            state.players.holding(player.0, item)?.into_iter().for_each(|held| *held = (before + amount) as u32);
        }
        Ok(amount.abs())
    })
}

fn add_timers(engine: &mut Engine, access: &StateAccess) {
    for (name, repeat) in [("after", false), ("every", true)] {
        let access = access.clone();
        engine.register_fn(name, move |seconds: Dynamic, function: &str| {
            access.enter(|state, call| {
                if !has_timer_function(&call.compiled.ast, function) {
                    return Err(format!("the timer needs a function `{function}` with no parameters"));
                }
                let seconds = as_number(&seconds).ok_or("a timer needs a number of seconds")?;
                state.timers.start(call.me, function, seconds, repeat)
            })
        });
    }
    let access = access.clone();
    engine.register_fn("cancel", move |function: &str| {
        access.enter(|state, call| {
            state.timers.cancel(call.me, function);
            Ok(())
        })
    });
}
