//! The animals in the engine's tick manager: a set for each species, and settings for each strategy.

use std::time::Duration;

use glam::Vec3;
use hemiola_tick::{
    Budget, Context, FrameBudget, Jobs, Place, Priority, PriorityInput, Publish, SetId, Settings, Stats, Tick, Ticks,
    Viewer,
};

use super::behaviour::{AnimalView, Body};
use super::habitat::Habitat;
use super::species::Species;
use super::{Animal, Schedule, for_each_species};
use crate::{Scene, Strategy, TickSetStats};

/// An animal this far from the player has half the weight of one beside the player, in metres.
const FALLOFF: f32 = 30.0;

/// A deterministic run counts each tick as this much of the budget.
const COUNTED_TICK: Duration = Duration::from_nanos(250);

/// However slow a frame turns out, it ticks one animal for this much of the budget: 10,000 at 60 Hz.
const SLOWEST_TICK: Duration = Duration::from_nanos(400);

impl<const S: usize> Tick<Habitat> for Animal<S> {
    #[inline]
    fn tick(&mut self, habitat: &Habitat, cx: &mut Context<'_, Self>) {
        Self::tick_slice(std::slice::from_mut(self), habitat, cx);
    }

    #[inline]
    fn tick_slice(animals: &mut [Self], habitat: &Habitat, cx: &mut Context<'_, Self>) {
        let kin = cx.views(cx.handle().set()).as_slice();
        animals.iter_mut().for_each(|animal| animal.live(habitat, kin, cx.dt()));
    }

    #[inline]
    fn priority_input(&self) -> Option<PriorityInput> {
        Some(PriorityInput::at(self.0.view().position))
    }
}

impl<const S: usize> Publish for Animal<S> {
    type View = AnimalView;

    #[inline]
    fn publish(&self) -> AnimalView {
        self.0.view()
    }
}

/// One species' set, whatever its type.
trait AnySpecies {
    fn configure(&self, ticks: &mut Ticks<Habitat>, settings: Settings);
    fn board<'a>(&self, ticks: &'a Ticks<Habitat>) -> (&'a [AnimalView], &'a [u32]);
    fn stats(&self, ticks: &Ticks<Habitat>) -> Stats;
    fn bodies(&self, ticks: &Ticks<Habitat>) -> Vec<Body>;
    fn explain(&self, ticks: &Ticks<Habitat>, slot: u32) -> Option<String>;
}

impl<const S: usize> AnySpecies for SetId<Animal<S>> {
    fn configure(&self, ticks: &mut Ticks<Habitat>, settings: Settings) {
        ticks.configure(*self, |old| *old = settings).expect("every schedule gives valid settings");
    }

    fn board<'a>(&self, ticks: &'a Ticks<Habitat>) -> (&'a [AnimalView], &'a [u32]) {
        let views = ticks.views(*self);
        (views.as_slice(), views.changed())
    }

    fn stats(&self, ticks: &Ticks<Habitat>) -> Stats {
        ticks[*self].stats()
    }

    fn bodies(&self, ticks: &Ticks<Habitat>) -> Vec<Body> {
        ticks[*self].iter().map(|(_, animal)| animal.0).collect()
    }

    fn explain(&self, ticks: &Ticks<Habitat>, slot: u32) -> Option<String> {
        let (handle, _) = ticks.views(*self).at(slot)?;
        Some(ticks.explain(handle).to_string())
    }
}

pub(super) struct Managed {
    ticks: Ticks<Habitat>,
    /// By species.
    sets: [Box<dyn AnySpecies>; 8],
    /// Each set's late lists, as last counted.
    late_lists: [u64; 8],
}

impl Managed {
    pub(super) fn new(bodies: [Vec<Body>; 8], schedule: Schedule, habitat: &Habitat, jobs: &Jobs) -> Self {
        type Add = fn(&mut Ticks<Habitat>, &[Body]) -> Box<dyn AnySpecies>;
        fn add<const S: usize>(ticks: &mut Ticks<Habitat>, bodies: &[Body]) -> Box<dyn AnySpecies> {
            let set = ticks.add_set(Species::ALL[S].name(), Settings::batched()).expect("the names differ");
            ticks.publish(set);
            ticks[set].extend(bodies.iter().map(|&body| Animal::<S>(body)));
            Box::new(set)
        }
        let (mut ticks, adders): (_, [Add; 8]) = (Ticks::new(jobs.clone()), for_each_species!(add));
        // Sets are ranked and ticked in the order in which they were added. With the smallest first, the worker's
        // lead over the game thread grows faster than the sets do.
        let mut order = Species::ALL;
        order.sort_by_key(|&species| schedule.scene.shares()[species as usize]);
        let mut sets = order.map(|species| (species, adders[species as usize](&mut ticks, &bodies[species as usize])));
        sets.sort_by_key(|&(species, _)| species as usize);
        let mut managed = Self { ticks, sets: sets.map(|(_, set)| set), late_lists: [0; 8] };
        managed.reschedule(schedule);
        // A frame of no length publishes everyone and builds the rankers, so that the first real one need not.
        managed.begin_frame(Duration::ZERO, habitat.player);
        managed
    }

    pub(super) fn reschedule(&mut self, schedule: Schedule) {
        self.ticks.set_frame_budget(FrameBudget::Time(schedule.budget)).expect("any time will do");
        for (set, species) in self.sets.iter().zip(Species::ALL) {
            set.configure(&mut self.ticks, settings(schedule, species));
        }
    }

    pub(super) fn begin_frame(&mut self, dt: Duration, player: Vec3) {
        self.ticks.set_viewers(&[Viewer::at(player)]);
        self.ticks.begin_frame(dt);
    }

    pub(super) fn tick(&mut self, habitat: &mut Habitat, stats: &mut [TickSetStats; 8]) {
        self.ticks.run(habitat);
        for ((stats, set), counted) in stats.iter_mut().zip(&self.sets).zip(&mut self.late_lists) {
            let set = set.stats(&self.ticks);
            (stats.budget, stats.spent, stats.ticked, stats.max_wait) =
                (set.budget, set.spent, set.ticked, set.oldest_wait);
            // The total outlives this manager, which a change of strategy may replace.
            stats.late_lists += set.late_lists - std::mem::replace(counted, set.late_lists);
        }
    }

    /// A species' views, and the slots that changed in this frame.
    pub(super) fn board(&self, species: Species) -> (&[AnimalView], &[u32]) {
        self.sets[species as usize].board(&self.ticks)
    }

    pub(super) fn bodies(&self) -> [Vec<Body>; 8] {
        self.sets.each_ref().map(|set| set.bodies(&self.ticks))
    }

    pub(super) fn explain(&self, species: Species, slot: u32) -> String {
        self.sets[species as usize].explain(&self.ticks, slot).unwrap_or_default()
    }
}

/// A strategy is nothing but a set's settings.
fn settings(schedule: Schedule, species: Species) -> Settings {
    let percent = schedule.scene.shares()[species as usize];
    let count = |tick: Duration| (schedule.budget.div_duration_f64(tick) * percent as f64 / 100.0).ceil() as usize;
    let budget =
        if schedule.deterministic { Budget::Count(count(COUNTED_TICK)) } else { Budget::Share(percent as f32) };
    let priority = Priority::distance(FALLOFF).always_within(schedule.scene.always_within());
    let ranked = |settings: Settings| settings.with(|s| s.priority = priority);
    let settings = match schedule.strategy {
        Strategy::Naive | Strategy::Bands => unreachable!("these two do without the tick manager"),
        Strategy::Batched => Settings::batched(),
        Strategy::Parallel => Settings::parallel(),
        Strategy::RoundRobin => Settings::round_robin(budget),
        Strategy::PriorityInline => ranked(Settings::priority_inline(budget)),
        Strategy::PriorityParallel => ranked(Settings::priority_parallel(budget)),
        Strategy::PriorityAsync => ranked(Settings::priority_async(budget)),
        Strategy::AllCores => ranked(Settings::priority_async(budget).with(|s| s.ticking = Place::Parallel)),
        Strategy::AllAsync => ranked(Settings::priority_async(budget).with(|s| s.ticking = Place::Async)),
    };
    // In a stampede any tick may be a search, so no number of them is sure to fit.
    settings.with(|s| s.min_ticks = if schedule.scene == Scene::Stampede { 1 } else { count(SLOWEST_TICK) })
}
