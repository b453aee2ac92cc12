//! The animals in the engine's tick manager: a set for each species, and settings for each strategy.

use hemiola_tick::{
    self as tick, Context, Explanation, PriorityInput, Publish, SetId, Settings, Stats, Tick, Ticks, Tier,
};

use super::behaviour::{AnimalView, Body, Detail};
use super::habitat::Habitat;
use super::species::Species;
use super::{Animal, for_each_species, weight};
use crate::budget::{Budget, COUNTED_TICK};
use crate::{Strategy, TickSetStats};

impl<const S: usize> Tick<Habitat> for Animal<S> {
    #[inline]
    fn tick(&mut self, habitat: &Habitat, cx: &mut Context<'_, Self>) {
        Self::tick_slice(std::slice::from_mut(self), habitat, cx);
    }

    #[inline]
    fn tick_slice(animals: &mut [Self], habitat: &Habitat, cx: &mut Context<'_, Self>) {
        let (kin, dt) = (cx.views(cx.handle().set()).as_slice(), cx.dt());
        cx.each(animals, |animal, cx| animal.live(habitat, kin, dt, Detail::of_tier(cx.tier())));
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
    fn remove(&self, ticks: &mut Ticks<Habitat>);
    fn board<'a>(&self, ticks: &'a Ticks<Habitat>) -> (&'a [AnimalView], &'a [u32]);
    fn stats(&self, ticks: &Ticks<Habitat>) -> Stats;
    fn bodies(&self, ticks: &Ticks<Habitat>) -> Vec<Body>;
    fn explain(&self, ticks: &Ticks<Habitat>, slot: u32) -> Option<(Explanation, Detail)>;
}

impl<const S: usize> AnySpecies for SetId<Animal<S>> {
    fn configure(&self, ticks: &mut Ticks<Habitat>, settings: Settings) {
        ticks.configure(*self, |old| *old = settings).expect("every strategy gives valid settings");
    }

    fn remove(&self, ticks: &mut Ticks<Habitat>) {
        ticks.remove_set(*self).expect("every frame is run to its end");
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

    fn explain(&self, ticks: &Ticks<Habitat>, slot: u32) -> Option<(Explanation, Detail)> {
        let (handle, _) = ticks.views(*self).at(slot)?;
        Some((ticks.explain(handle), Detail::of_tier(ticks[*self].tier(handle)?)))
    }
}

pub(super) struct Managed {
    /// By species.
    sets: [Box<dyn AnySpecies>; 8],
    /// Each set's late lists, as last counted.
    late_lists: [u64; 8],
}

impl Managed {
    pub(super) fn new(budget: &mut Budget, bodies: [Vec<Body>; 8], strategy: Strategy) -> Self {
        type Add = fn(&mut Ticks<Habitat>, &[Body]) -> Box<dyn AnySpecies>;
        fn add<const S: usize>(ticks: &mut Ticks<Habitat>, bodies: &[Body]) -> Box<dyn AnySpecies> {
            let set = ticks.add_set(Species::ALL[S].name(), Settings::batched()).expect("the names differ");
            ticks.publish(set);
            ticks[set].extend(bodies.iter().map(|&body| Animal::<S>(body)));
            Box::new(set)
        }
        let adders: [Add; 8] = for_each_species!(add);
        let sets = std::array::from_fn(|species| adders[species](&mut budget.ticks, &bodies[species]));
        let managed = Self { sets, late_lists: [0; 8] };
        managed.configure(budget, strategy);
        budget.ticks.refresh_views();
        managed
    }

    pub(super) fn configure(&self, budget: &mut Budget, strategy: Strategy) {
        let counts = self.sets.each_ref().map(|set| set.stats(&budget.ticks).objects as f64);
        let ticks_each = budget.total().div_duration_f64(COUNTED_TICK) / counts.iter().sum::<f64>().max(1.0);
        for ((set, species), count) in self.sets.iter().zip(Species::ALL).zip(counts) {
            // A count is a set's own: sets share only time.
            let own = tick::Budget::Count((ticks_each * count).ceil() as usize);
            let given = if budget.is_counted { own } else { tick::Budget::Share(species.importance()) };
            set.configure(&mut budget.ticks, settings(strategy, given));
        }
    }

    /// Takes its sets out of the manager.
    pub(super) fn remove(&self, ticks: &mut Ticks<Habitat>) {
        self.sets.iter().for_each(|set| set.remove(ticks));
    }

    pub(super) fn read_stats(&mut self, ticks: &Ticks<Habitat>, stats: &mut [TickSetStats; 8]) {
        for ((stats, set), counted) in stats.iter_mut().zip(&self.sets).zip(&mut self.late_lists) {
            let set = set.stats(ticks);
            (stats.budget, stats.spent, stats.ticked, stats.max_wait) =
                (set.budget, set.spent, set.ticked, set.oldest_wait);
            // The total outlives these sets, which a change of strategy may replace.
            stats.late_lists += set.late_lists - std::mem::replace(counted, set.late_lists);
        }
    }

    /// A species' views, and the slots that changed in this frame.
    pub(super) fn board<'a>(&self, ticks: &'a Ticks<Habitat>, species: Species) -> (&'a [AnimalView], &'a [u32]) {
        self.sets[species as usize].board(ticks)
    }

    pub(super) fn bodies(&self, ticks: &Ticks<Habitat>) -> [Vec<Body>; 8] {
        self.sets.each_ref().map(|set| set.bodies(ticks))
    }

    pub(super) fn explain(&self, ticks: &Ticks<Habitat>, species: Species, slot: u32) -> (Explanation, Detail) {
        self.sets[species as usize].explain(ticks, slot).expect("every slot holds an animal")
    }
}

/// A strategy is nothing but a set's settings.
fn settings(strategy: Strategy, budget: tick::Budget) -> Settings {
    let ranked = |settings: Settings| settings.with(|s| s.tiers = vec![Tier::above(weight(Detail::FULL_WITHIN))]);
    match strategy {
        Strategy::Naive | Strategy::Bands => unreachable!("these two have no sets"),
        Strategy::Batched => Settings::batched(),
        Strategy::Parallel => Settings::parallel(),
        Strategy::RoundRobin => Settings::round_robin(budget),
        Strategy::PriorityInline => ranked(Settings::priority_inline(budget)),
        Strategy::PriorityParallel => ranked(Settings::priority_parallel(budget)),
        Strategy::PriorityAsync => ranked(Settings::priority_async(budget)),
        Strategy::AllCores => ranked(Settings::all_cores(budget)),
        Strategy::AllAsync => ranked(Settings::all_async(budget)),
    }
}
