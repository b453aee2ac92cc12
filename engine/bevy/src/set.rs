//! One budgeted component: its settings, and the passes of the systems that tick it.

use std::any::TypeId;
use std::panic::Location;
use std::sync::{Arc, Weak};
use std::time::Duration;

use bevy_ecs::change_detection::Tick;
use bevy_ecs::component::ComponentId;
use bevy_ecs::entity::{Entity, EntityHashMap};
use bevy_ecs::world::World;
use hemiola_tick::{Budget, Budgets, Error, Overhead, Place, Settings, SlowTick, Stats, Table};

use crate::pass::{News, Order, Pass, Row, Shapes};
use crate::tier::Move;

/// An entity that joins a pass this long after an order to tick still gets it.
const ORDER_LASTS: Duration = Duration::from_secs(1);
/// A pass that has not run for this many frames leaves the component's budget and tiers to the others.
const IDLE_FRAMES: u32 = 60;
/// The pass of a system that is gone waits this many frames for another of its kind, such as `run_system_once` makes.
const ORPHAN_FRAMES: u32 = 600;
/// A time is divided in this many steps, so that a few joins change no setting.
const PARTS: u32 = 64;

/// The latest order for each entity, for the passes that it has yet to join.
#[derive(Default)]
pub(crate) struct Orders {
    /// With the time at which each lapses.
    latest: EntityHashMap<(Order, Duration)>,
    now: Duration,
    /// How many the last tidying left.
    tidy_len: usize,
}

impl Orders {
    fn give(&mut self, entity: Entity, order: Order) {
        let lasts = if let Order::Sleep(time) = order { time } else { ORDER_LASTS };
        self.latest.insert(entity, (order, self.now.saturating_add(lasts)));
        if self.latest.len() > 2 * self.tidy_len + 64 {
            self.latest.retain(|_, (_, lapses)| *lapses > self.now);
            self.tidy_len = self.latest.len();
        }
    }

    pub fn standing(&self, entity: Entity) -> Option<Order> {
        let &(order, lapses) = self.latest.get(&entity).filter(|(_, lapses)| *lapses > self.now)?;
        Some(if let Order::Sleep(_) = order { Order::Sleep(lapses - self.now) } else { order })
    }
}

/// Names a pass: by its system parameter, that one's type, and the loop's place in the source. A loop that runs again in
/// one `run` of its system has another pass.
#[derive(Clone, Copy)]
pub(crate) struct PassId<'a> {
    pub owner: &'a Arc<()>,
    pub kind: TypeId,
    pub site: &'static Location<'static>,
    pub run: Tick,
}

/// Where a pass is kept, and what can be reached while its loop has it.
pub(crate) struct Slot {
    owner: Weak<()>,
    kind: TypeId,
    site: &'static Location<'static>,
    news: Vec<(Entity, News)>,
    /// Those whose new shape has been looked at once. If that was from an observer, a removal had yet to happen.
    unsure: Vec<Entity>,
    /// `None` during its loop.
    pub pass: Option<Box<Pass>>,
    /// Of the latest frame in which it ran, and the frames that have begun since.
    pub stats: Stats,
    pub slowest: Vec<(Entity, SlowTick)>,
    pub idle: u32,
    /// Present while other passes run and this one does not, so that its tiers are out of date. It lists those who had one.
    stale_tiers: Option<Vec<Entity>>,
}

impl Slot {
    pub fn belongs_to(&self, owner: &Arc<()>) -> bool {
        std::ptr::eq(self.owner.as_ptr(), Arc::as_ptr(owner))
    }

    pub fn tier(&self, entity: Entity) -> Option<usize> {
        let pass = self.pass.as_ref()?;
        pass.tier(entity).map(|tier| if self.stale_tiers.is_some() { pass.table.settings().tiers.len() } else { tier })
    }

    /// Whether it has run in this frame or the one before.
    pub fn is_current(&self) -> bool {
        self.idle <= 1
    }

    fn is_orphan(&self) -> bool {
        self.owner.strong_count() == 0
    }

    /// Also looks `again` at those of whom it is unsure.
    fn catch_up(&mut self, again: bool, (budgets, shapes): (&Budgets, Shapes<'_>), orders: &Orders) {
        let unsure = if again { self.unsure.len() } else { 0 };
        let Some(pass) = self.pass.as_mut().filter(|_| self.news.len() + unsure > 0) else { return };
        let start = budgets.now();
        self.unsure.drain(..unsure).for_each(|entity| pass.catch_up(entity, News::Reshaped, shapes, orders));
        for (entity, news) in self.news.drain(..) {
            pass.catch_up(entity, news, shapes, orders);
            self.unsure.extend(matches!(news, News::Reshaped).then_some(entity));
        }
        pass.table.charge(Overhead::Membership, budgets.now().saturating_sub(start));
    }
}

pub(crate) struct Set {
    pub component: ComponentId,
    pub name: &'static str,
    /// As the user gave them. A system may be set up before its component has any.
    pub settings: Option<Settings>,
    reconfigured: bool,
    /// The components whose coming and going is observed.
    pub watched: Vec<ComponentId>,
    pub slots: Vec<Slot>,
    pub orders: Orders,
    /// The tiers that have been reported, but for the last.
    tiers: EntityHashMap<usize>,
    pub moves: Vec<Move>,
    pub write_moves: fn(&mut World, &mut Vec<Move>),
}

impl Set {
    pub fn new(component: ComponentId, name: &'static str, write_moves: fn(&mut World, &mut Vec<Move>)) -> Self {
        let (settings, reconfigured, watched, slots, orders, tiers, moves) = Default::default();
        Self { component, name, settings, reconfigured, watched, slots, orders, tiers, moves, write_moves }
    }

    pub fn settings(&self) -> &Settings {
        let name = self.name;
        self.settings
            .as_ref()
            .unwrap_or_else(|| panic!("{name} has no budget; call app.add_budget::<{name}>(settings)"))
    }

    /// The passes take them up when the next frame begins.
    pub fn configure(&mut self, settings: Settings, budgets: &Budgets) -> Result<(), Error> {
        if !settings.after.is_empty() {
            let problem = "`after` cannot order Bevy's systems; write `think.after(look)` where you add them";
            return Err(Error::Setting { set: self.name.to_owned(), problem });
        }
        Table::<Row>::new(self.name, settings.clone(), budgets)?;
        (self.settings, self.reconfigured) = (Some(settings), true);
        Ok(())
    }

    pub fn tell(&mut self, entity: Entity, news: News) {
        match news {
            News::Left => _ = self.orders.latest.remove(&entity),
            News::Ordered(order) => self.orders.give(entity, order),
            News::Reshaped => {}
        }
        self.slots.iter_mut().for_each(|slot| slot.news.push((entity, news)));
    }

    pub fn catch_up(&mut self, budgets: &Budgets, shapes: Shapes<'_>) {
        self.slots.iter_mut().for_each(|slot| slot.catch_up(false, (budgets, shapes), &self.orders));
    }

    pub fn passes_mut(&mut self) -> impl Iterator<Item = &mut Pass> {
        self.slots.iter_mut().filter_map(|slot| slot.pass.as_deref_mut())
    }

    pub fn begin_frame(&mut self, delta: Duration, budgets: &Budgets, shapes: Shapes<'_>) {
        self.orders.now = self.orders.now.saturating_add(delta);
        let passes = self.slots.len();
        self.slots.retain(|slot| !slot.is_orphan() || slot.idle < ORPHAN_FRAMES);
        self.slots.iter_mut().for_each(|slot| slot.idle = slot.idle.saturating_add(1));
        if self.reconfigured {
            let settings = for_table(self.settings());
            self.passes_mut().for_each(|pass| configure(pass, |old| old.clone_from(&settings)));
        }
        self.slots.iter_mut().for_each(|slot| slot.catch_up(true, (budgets, shapes), &self.orders));
        self.divide_budget();
        self.find_moves();
        let (least_idle, mut went_stale) = (self.slots.iter().map(|slot| slot.idle).min().unwrap_or(0), false);
        for slot in self.slots.iter_mut().filter(|slot| slot.idle - least_idle > IDLE_FRAMES) {
            went_stale |= slot.stale_tiers.is_none();
            slot.stale_tiers.get_or_insert_with(|| self.tiers.keys().copied().collect());
        }
        if std::mem::take(&mut self.reconfigured) || self.slots.len() < passes || went_stale {
            self.find_moves_among(&self.tiers.keys().copied().collect::<Vec<_>>());
        }
    }

    /// Divides a time or a count among the passes, by their numbers of entities.
    fn divide_budget(&mut self) {
        let Some(Settings { budget: whole, .. }) = self.settings else { return };
        let size = |slot: &Slot| slot.pass.as_ref().map_or(0, |pass| pass.matching()) as u128;
        let all: u128 = self.slots.iter().filter(|slot| slot.idle <= IDLE_FRAMES).map(size).sum();
        let mut before = 0;
        for slot in &mut self.slots {
            let own = size(slot);
            let (from, all) = if slot.idle <= IDLE_FRAMES { (before, all) } else { (0, all + own) };
            before += if slot.idle <= IDLE_FRAMES { own } else { 0 };
            // Rounding the running sum makes the parts add up to the whole.
            let part = |units: u128| match own == all {
                true => units,
                false => ((from + own) * units / all - from * units / all).max(units.min(1)),
            };
            let budget = match whole {
                Budget::Time(time) if own < all => Budget::Time(time / PARTS * part(PARTS.into()) as u32),
                Budget::Count(count) => Budget::Count(part(count as u128) as usize),
                _ => whole,
            };
            if let Some(pass) = slot.pass.as_mut().filter(|pass| pass.table.settings().budget != budget) {
                configure(pass, |settings| settings.budget = budget);
            }
        }
    }

    /// A table for a new pass.
    pub fn new_table(&self, budgets: &Budgets) -> Table<Row> {
        let name = match self.slots.len() {
            0 => self.name.to_owned(),
            others => format!("{} ({})", self.name, others + 1),
        };
        Table::new(&name, for_table(self.settings()), budgets).expect("the settings have been checked")
    }

    /// Takes a pass out for its loop, once it has caught up. If there is none yet, `new` makes it.
    pub fn lend(
        &mut self,
        id: PassId<'_>,
        ticking: Place,
        (budgets, shapes): (&Budgets, Shapes<'_>),
        new: impl FnOnce(&Self) -> Pass,
    ) -> Box<Pass> {
        let find = |is_ours: &dyn Fn(&Slot) -> bool| {
            let is_due = |slot: &Slot| slot.pass.as_ref().is_some_and(|pass| pass.last_run != id.run);
            self.slots
                .iter()
                .position(|slot| is_ours(slot) && (slot.kind, slot.site) == (id.kind, id.site) && is_due(slot))
        };
        let place = find(&|slot| slot.belongs_to(id.owner)).or_else(|| find(&Slot::is_orphan)).unwrap_or_else(|| {
            let start = budgets.now();
            let mut pass = Box::new(new(self));
            pass.table.charge(Overhead::Membership, budgets.now().saturating_sub(start));
            let (owner, news, unsure, stats, slowest, idle, stale_tiers) = Default::default();
            let (PassId { kind, site, .. }, pass) = (id, Some(pass));
            self.slots.push(Slot { owner, kind, site, news, unsure, pass, stats, slowest, idle, stale_tiers });
            self.divide_budget();
            self.slots.len() - 1
        });
        let slot = &mut self.slots[place];
        slot.owner = Arc::downgrade(id.owner);
        slot.catch_up(true, (budgets, shapes), &self.orders);
        let mut pass = slot.pass.take().expect("a loop borrows its parameter, so it cannot nest");
        if pass.table.settings().ticking != ticking {
            configure(&mut pass, |settings| settings.ticking = ticking);
        }
        pass
    }

    pub fn take_back(&mut self, id: PassId<'_>, mut pass: Box<Pass>) {
        let Some(slot) = self.slots.iter_mut().find(|slot| slot.belongs_to(id.owner) && slot.pass.is_none()) else {
            return;
        };
        pass.retiered.extend(slot.stale_tiers.take().into_iter().flatten());
        (slot.stats, slot.idle) = (pass.table.stats(), 0);
        slot.slowest.clear();
        slot.slowest
            .extend(slot.stats.slowest.iter().filter_map(|tick| Some((pass.table.get(tick.key)?.entity, *tick))));
        slot.pass = Some(pass);
    }

    /// Adds the changes of tier that the passes have seen to `moves`. No loop may be running.
    pub fn find_moves(&mut self) {
        for place in 0..self.slots.len() {
            let Some(pass) = self.slots[place].pass.as_mut().filter(|pass| !pass.retiered.is_empty()) else { continue };
            let mut entities = std::mem::take(&mut pass.retiered);
            self.find_moves_among(&entities);
            entities.clear();
            if let Some(pass) = &mut self.slots[place].pass {
                pass.retiered = entities;
            }
        }
    }

    fn find_moves_among(&mut self, entities: &[Entity]) {
        let last = self.settings.as_ref().map_or(0, |settings| settings.tiers.len());
        // One who drops comes before the one who takes its place.
        for rising in [false, true] {
            for &entity in entities {
                let from = self.tiers.get(&entity).copied().unwrap_or(last);
                let to = self.slots.iter().filter_map(|slot| slot.tier(entity)).fold(last, usize::min);
                if (to < from) == rising {
                    self.moves.extend((from != to).then_some((entity, from, to)));
                    _ = if to == last { self.tiers.remove(&entity) } else { self.tiers.insert(entity, to) };
                }
            }
        }
    }
}

/// Bevy has already limited a frame's time, so the default limit must not cut off more.
fn for_table(settings: &Settings) -> Settings {
    let is_default = settings.max_frame == Settings::default().max_frame;
    settings.clone().with(|settings| settings.max_frame = if is_default { Duration::MAX } else { settings.max_frame })
}

fn configure(pass: &mut Pass, change: impl FnOnce(&mut Settings)) {
    pass.table.configure(change).expect("the settings have been checked");
}
