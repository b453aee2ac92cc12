//! The entities of one budgeted component.

use std::any::{TypeId, type_name};
use std::time::Duration;

use bevy_ecs::entity::{Entity, EntityIndexMap};
use bevy_ecs::resource::Resource;
use hemiola_tick::{
    Budget, Error, Explanation, FrameBudget, Handle, Jobs, PriorityInput, SetId, Settings, Stats, TickSet, Ticks,
    Viewer,
};
use web_time::Instant;

/// A frame reads one entity's position for each of these in its budget, which then costs about a tenth of it.
const BUDGET_PER_READ: Duration = Duration::from_nanos(250);
const LEAST_READS: usize = 1024;
/// Where reading is slower, as in an unoptimised build, it stops once it has taken the budget over this.
const READING_DIVISOR: u32 = 5;
const READS_PER_LOOK: usize = 256;
/// For a budget that is no time.
const USUAL_READS: usize = 8192;
/// The most time that passes while a set's system does not run. It is also what Bevy allows one frame.
const MAX_SKIPPED: Duration = Duration::from_millis(250);

/// Every budgeted component's set. A tick manager stays on its thread, so this is not a `Resource`.
pub(crate) struct Sets {
    jobs: Jobs,
    pub list: Vec<Set>,
}

impl Sets {
    pub fn new(jobs: Jobs) -> Self {
        Self { jobs, list: Vec::new() }
    }

    pub fn add<C: 'static>(&mut self, settings: Settings) -> Result<(), Error> {
        let (component, name) = (TypeId::of::<C>(), type_name::<C>());
        if self.list.iter().any(|set| set.component == component) {
            return Err(Error::DuplicateName(name.to_owned()));
        }
        let mut ticks = Ticks::new(self.jobs.clone());
        let id = ticks.add_driven_set(name, for_manager(name, &settings)?, |_| None)?;
        let (members, next_read, skipped, awaits_system, upkeep) = Default::default();
        let (latest, tier_changes) = (ticks[id].stats(), Vec::new());
        self.list.push(Set {
            component,
            ticks,
            id,
            settings,
            members,
            next_read,
            skipped,
            awaits_system,
            upkeep,
            latest,
            tier_changes,
        });
        Ok(())
    }

    pub fn get<C: 'static>(&self) -> &Set {
        &self.list[self.place_of::<C>()]
    }

    pub fn get_mut<C: 'static>(&mut self) -> &mut Set {
        let place = self.place_of::<C>();
        &mut self.list[place]
    }

    fn place_of<C: 'static>(&self) -> usize {
        let place = self.list.iter().position(|set| set.component == TypeId::of::<C>());
        place.unwrap_or_else(|| panic!("{0} has no budget; call app.add_budget::<{0}>(settings)", type_name::<C>()))
    }
}

/// Turns a budget of time into the only share of a frame budget, which can change in every frame at no cost.
fn for_manager(name: &str, settings: &Settings) -> Result<Settings, Error> {
    match settings.budget {
        Budget::Share(_) => {
            let problem = "a component's budget cannot be a share; give it a time or a count";
            Err(Error::Setting { set: name.to_owned(), problem })
        }
        Budget::Time(_) => Ok(settings.clone().with(|settings| settings.budget = Budget::Share(1.0))),
        _ => Ok(settings.clone()),
    }
}

/// Something that happened to an entity. A set is named by its component.
#[derive(Clone, Copy)]
pub(crate) enum Change {
    Joined(TypeId, Entity),
    Left(TypeId, Entity),
    /// It was given a position or an importance.
    Placed(Entity),
    /// It gained or lost `Disabled`.
    Toggled(Entity),
}

/// What observers have seen since the last frame began, in order. They may run on any thread, and the sets may not.
#[derive(Resource, Default)]
pub(crate) struct Changes(pub Vec<Change>);

/// Each set has a manager to itself, so that its frame can stay open for as long as its system does not run.
pub(crate) struct Set {
    component: TypeId,
    ticks: Ticks,
    id: SetId<Entity>,
    /// As the user gave them.
    settings: Settings,
    members: EntityIndexMap<Member>,
    /// The member whose position is read next.
    next_read: usize,
    awaits_system: bool,
    /// The time of the frames in which the system did not run.
    skipped: Duration,
    /// What joins and removals, and then reading positions, took in this frame.
    upkeep: [Duration; 2],
    /// The stats of the latest turn.
    latest: Stats,
    /// Who has changed from which tier to which, and has yet to be reported.
    pub tier_changes: Vec<(Entity, usize, usize)>,
}

struct Member {
    handle: Handle<Entity>,
    /// What the ranking was last told. Unlike Bevy's change ticks, a comparison also sees writes that bypass them.
    fed: Option<PriorityInput>,
    disabled: bool,
}

impl Member {
    #[inline]
    fn news(&mut self, input: Option<PriorityInput>) -> Option<(Handle<Entity>, PriorityInput)> {
        let input = input?;
        (self.fed.replace(input) != Some(input)).then_some((self.handle, input))
    }
}

impl Set {
    pub fn begin_frame(
        &mut self,
        delta: Duration,
        changes: &[Change],
        viewers: &[Viewer],
        (locate, is_disabled): (impl Fn(Entity) -> Option<PriorityInput>, impl Fn(Entity) -> bool),
    ) {
        let start = Instant::now();
        changes.iter().for_each(|&change| self.apply(change, &locate, &is_disabled));
        if std::mem::replace(&mut self.awaits_system, true) {
            self.skipped = (self.skipped + delta).min(MAX_SKIPPED);
            return;
        }
        let joining = start.elapsed();
        self.read_positions(locate);
        let upkeep = start.elapsed();
        self.upkeep = [joining, upkeep - joining];
        if let Some(time) = self.time() {
            let left = FrameBudget::Time(time.saturating_sub(upkeep).max(time / 2));
            self.ticks.set_frame_budget(left).expect("any time is a valid budget");
        }
        self.ticks.set_viewers(viewers);
        // While the game is paused, skipped time waits too.
        let skipped = if delta.is_zero() { Duration::ZERO } else { std::mem::take(&mut self.skipped) };
        self.ticks.begin_frame(delta + skipped);
    }

    fn time(&self) -> Option<Duration> {
        if let Budget::Time(time) = self.settings.budget { Some(time) } else { None }
    }

    fn apply(
        &mut self,
        change: Change,
        locate: impl Fn(Entity) -> Option<PriorityInput>,
        is_disabled: impl Fn(Entity) -> bool,
    ) {
        let set = &mut self.ticks[self.id];
        match change {
            Change::Joined(component, entity) if component == self.component => {
                let join = || Member { handle: set.insert(entity), fed: None, disabled: false };
                let news = self.members.entry(entity).or_insert_with(join).news(locate(entity));
                set.feed(news);
                // Only an entity that no query finds can be disabled.
                if news.is_none() {
                    self.follow_disabled(entity, is_disabled(entity));
                }
            }
            Change::Left(component, entity) if component == self.component => {
                let Some(Member { handle, .. }) = self.members.swap_remove(&entity) else { return };
                let last = self.settings.tiers.len();
                self.tier_changes
                    .extend(set.tier(handle).filter(|&tier| tier != last).map(|tier| (entity, tier, last)));
                set.remove(handle);
            }
            Change::Placed(entity) => {
                set.feed(self.members.get_mut(&entity).and_then(|member| member.news(locate(entity))));
            }
            Change::Toggled(entity) => self.follow_disabled(entity, is_disabled(entity)),
            _ => {}
        }
    }

    /// A disabled entity sleeps.
    fn follow_disabled(&mut self, entity: Entity, disabled: bool) {
        if let Some(member) = self.members.get_mut(&entity).filter(|member| member.disabled != disabled) {
            member.disabled = disabled;
            let set = &mut self.ticks[self.id];
            _ = if disabled { set.sleep(member.handle) } else { set.wake(member.handle) };
        }
    }

    /// Reading every position would cost a large set its whole budget, so the members take turns.
    fn read_positions(&mut self, locate: impl Fn(Entity) -> Option<PriorityInput>) {
        let (start, time) = (Instant::now(), self.time());
        let reads = time.map_or(USUAL_READS, |time| time.div_duration_f32(BUDGET_PER_READ) as usize);
        let first = if self.next_read < self.members.len() { self.next_read } else { 0 };
        let end = self.members.len().min(first.saturating_add(reads.max(LEAST_READS)));
        for first in (first..end).step_by(READS_PER_LOOK) {
            self.next_read = end.min(first + READS_PER_LOOK);
            let members =
                self.members.get_range_mut(first..self.next_read).into_iter().flat_map(|slice| slice.iter_mut());
            self.ticks[self.id].feed(members.filter_map(|(&entity, member)| member.news(locate(entity))));
            if time.is_some_and(|time| start.elapsed() > time / READING_DIVISOR) {
                break;
            }
        }
    }

    /// Lets `run` give the set its turn, unless it has had one in this frame. `changes` are those since the frame began.
    pub fn take_turn(
        &mut self,
        changes: &[Change],
        is_disabled: impl Fn(Entity) -> bool,
        run: impl FnOnce(&mut Ticks, SetId<Entity>),
    ) {
        if !std::mem::take(&mut self.awaits_system) {
            return;
        }
        // One that has just been disabled would lose its pending time to a turn that it cannot use.
        for &change in changes {
            if let Change::Toggled(entity) = change {
                self.follow_disabled(entity, is_disabled(entity));
            }
        }
        run(&mut self.ticks, self.id);
        let set = &self.ticks[self.id];
        // Those that have left were reported then.
        let present = set.tier_changes().filter_map(|change| Some((*set.get(change.handle)?, change.from, change.to)));
        self.tier_changes.extend(present);
        self.latest = self.measure();
    }

    pub fn objects(&self) -> &TickSet<Entity> {
        &self.ticks[self.id]
    }

    pub fn handle(&self, entity: Entity) -> Option<Handle<Entity>> {
        Some(self.members.get(&entity)?.handle)
    }

    /// Returns `false` for an entity that is absent or disabled.
    pub fn edit(&mut self, entity: Entity, edit: impl FnOnce(&mut TickSet<Entity>, Handle<Entity>) -> bool) -> bool {
        self.members
            .get(&entity)
            .is_some_and(|member| !member.disabled && edit(&mut self.ticks[self.id], member.handle))
    }

    pub fn explain(&self, entity: Entity) -> Option<Explanation> {
        Some(self.ticks.explain(self.handle(entity)?))
    }

    pub fn configure(&mut self, change: impl FnOnce(&mut Settings)) -> Result<(), Error> {
        let settings = self.settings.clone().with(change);
        let inner = for_manager(self.objects().stats().name, &settings)?;
        self.ticks.configure(self.id, |old| *old = inner)?;
        self.settings = settings;
        Ok(())
    }

    pub fn stats(&self) -> Stats {
        self.latest
    }

    /// The manager's stats, with what was spent here before it got the rest of the budget.
    fn measure(&self) -> Stats {
        let (mut stats, [joining, reading]) = (self.objects().stats(), self.upkeep);
        stats.membership_time += joining;
        stats.refresh_time += reading;
        stats.spent += joining + reading;
        stats.budget = self.time();
        stats.overshoot = self.time().map_or(Duration::ZERO, |time| stats.spent.saturating_sub(time));
        stats
    }
}
