//! The limits on one call of a script. They are counts, so a script stops at the same place in every run.
//!
//! Rhai's own limits leave gaps. It forgets the operations of what a built-in function calls, charges one operation
//! for copying an array of any size, does not count a map's keys, and lets data nest until the stack overflows.

use std::cell::Cell;
use std::ops::Deref;
use std::rc::Rc;

use rhai::{Dynamic, Engine, EvalAltResult, ImmutableString, NativeCallContext, Position};

/// About a millisecond or two of work.
const MAX_OPERATIONS: u64 = 20_000;
/// With those inside built-in functions, such as the comparisons of `contains` or the function that `map` calls.
const MAX_STEPS: u64 = 500_000;
/// An array or a map counts in full each time that its variable is used.
const MAX_ITEMS: usize = 1 << 23;
const MAX_NESTING: usize = 32;
/// Half of what Windows gives a main thread. The counts stop nearly every script long before this does.
const MAX_STACK_BYTES: usize = 512 << 10;

pub(crate) type Outcome<T> = Result<T, Box<EvalAltResult>>;

/// What the running call has used.
#[derive(Default)]
pub(crate) struct Meter {
    steps: Cell<u64>,
    items: Cell<usize>,
    stack_base: Cell<usize>,
    /// The limit that was passed. It is kept, since `sort` and `to_string` swallow errors.
    passed: Cell<Option<&'static str>>,
}

fn stack_position() -> usize {
    let marker = 0_u8;
    std::ptr::from_ref(std::hint::black_box(&marker)).addr()
}

impl Meter {
    fn step(&self) -> Option<&'static str> {
        self.steps.set(self.steps.get() + 1);
        if self.steps.get() > MAX_STEPS {
            self.pass("one call takes too many steps within built-in functions");
        } else if self.stack_base.get().abs_diff(stack_position()) > MAX_STACK_BYTES {
            self.pass("its calls or its data nest too deeply");
        }
        self.passed.get()
    }

    fn pass(&self, limit: &'static str) {
        self.passed.set(self.passed.get().or(Some(limit)));
    }

    /// Charges for a use of a variable.
    pub(crate) fn weigh(&self, value: &Dynamic) -> Outcome<()> {
        match items(value, MAX_NESTING).map(|items| self.items.get() + items) {
            Some(total) if total <= MAX_ITEMS => self.items.set(total),
            Some(_) => self.pass("one call handles too many items of arrays and maps"),
            None => self.pass("its arrays and maps nest too deeply"),
        }
        self.verdict()
    }

    /// An error that `try` does not catch.
    fn verdict(&self) -> Outcome<()> {
        self.passed
            .get()
            .map_or(Ok(()), |limit| Err(EvalAltResult::ErrorTerminated(limit.into(), Position::NONE).into()))
    }
}

/// How many items a value holds, with one more for each 32 bytes of a key; `None` if it nests deeper than `room`.
fn items(value: &Dynamic, room: usize) -> Option<usize> {
    if value.is_array() {
        let room = room.checked_sub(1)?;
        value.as_array_ref().ok()?.iter().map(|item| Some(1 + items(item, room)?)).sum()
    } else if value.is_map() {
        let room = room.checked_sub(1)?;
        value.as_map_ref().ok()?.iter().map(|(key, item)| Some(1 + key.len() / 32 + items(item, room)?)).sum()
    } else {
        Some(0)
    }
}

/// An engine whose calls are limited.
pub(crate) struct Sandbox {
    engine: Engine,
    meter: Rc<Meter>,
}

impl Sandbox {
    /// `equip` adds the game's functions. It must have each use of a variable [weighed](Meter::weigh).
    pub(crate) fn new(equip: impl FnOnce(&mut Engine, Rc<Meter>)) -> Self {
        let (mut engine, meter) = (Engine::new(), Rc::<Meter>::default());
        let stepper = meter.clone();
        engine
            .set_strict_variables(true)
            .set_max_operations(MAX_OPERATIONS)
            .set_max_call_levels(16)
            .set_max_expr_depths(48, 48)
            .set_max_string_size(4096)
            .set_max_array_size(1024)
            .set_max_map_size(1024)
            .set_max_variables(4096)
            // What closures and curried functions hold escapes the limits on size.
            .set_allow_anonymous_fn(false)
            .disable_symbol("curry")
            .disable_symbol("eval")
            .on_progress(move |_| stepper.step().map(Dynamic::from));
        let no_sleep = || -> Outcome<()> { Err("a script cannot sleep; use `after`".into()) };
        engine.register_fn("sleep", move |_: i64| no_sleep()).register_fn("sleep", move |_: f64| no_sleep());
        engine.register_fn("pad", pad);
        equip(&mut engine, meter.clone());
        Self { engine, meter }
    }

    /// Makes one call, with all its limits unused.
    pub(crate) fn run<T>(&self, call: impl FnOnce(&Engine) -> Outcome<T>) -> Outcome<T> {
        let Meter { steps, items, stack_base, passed } = &*self.meter;
        _ = (steps.take(), items.take(), passed.take(), stack_base.replace(stack_position()));
        let outcome = call(&self.engine);
        self.meter.verdict().and(outcome)
    }
}

impl Deref for Sandbox {
    type Target = Engine;

    fn deref(&self) -> &Engine {
        &self.engine
    }
}

/// Rhai's own never returns if the padding is empty.
fn pad(context: NativeCallContext<'_>, text: &mut ImmutableString, length: i64, padding: &str) -> Outcome<()> {
    let lacking = usize::try_from(length).unwrap_or(0).saturating_sub(text.chars().count());
    if lacking > 0 && padding.is_empty() {
        return Err("`pad` cannot fill a text with an empty one".into());
    }
    // Rhai refuses the result if it is too long.
    *text += padding.chars().cycle().take(lacking.min(context.engine().max_string_size() + 1)).collect::<String>();
    Ok(())
}
