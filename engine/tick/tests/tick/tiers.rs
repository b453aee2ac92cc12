//! Levels of detail.

use std::collections::HashMap;

use hemiola_tick::{
    Budget, Context, Handle, Jobs, Priority, PriorityInput, SetId, Settings, Tick, Ticks, Tier, Viewer,
};

use crate::rig::{FRAME, us};

struct Deer {
    position: [f32; 3],
    /// Its tier and the set's pressure at its last tick.
    saw: (usize, f32),
}

impl Tick for Deer {
    fn tick(&mut self, _: &(), cx: &mut Context<Self>) {
        self.saw = (cx.tier(), cx.pressure());
    }

    fn priority_input(&self) -> Option<PriorityInput> {
        Some(PriorityInput::at(self.position))
    }
}

/// A square kilometre of deer, and the tiers that their changes add up to.
struct Herd {
    ticks: Ticks,
    set: SetId<Deer>,
    handles: Vec<Handle<Deer>>,
    tiers: HashMap<Handle<Deer>, usize>,
    random: fastrand::Rng,
}

impl Herd {
    fn new(budget: Budget, count: usize) -> Self {
        let mut ticks = Ticks::new(Jobs::new(1));
        let tiers = vec![Tier::top(40), Tier::above(0.05).with_cap(300), Tier::above(0.02)];
        let set = ticks.add_set("deer", Settings::priority_async(budget).with(|s| s.tiers = tiers)).unwrap();
        let mut herd =
            Self { ticks, set, handles: Vec::new(), tiers: HashMap::new(), random: fastrand::Rng::with_seed(5) };
        herd.handles = (0..count).map(|_| herd.add()).collect();
        herd
    }

    fn add(&mut self) -> Handle<Deer> {
        let position = [self.random.f32() * 1_000.0, 0.0, self.random.f32() * 1_000.0];
        self.ticks[self.set].insert(Deer { position, saw: (9, 0.0) })
    }

    /// Returns who changed tier.
    fn frame(&mut self, [x, z]: [f32; 2]) -> Vec<Handle<Deer>> {
        self.ticks.set_viewers(&[Viewer::at([x, 0.0, z])]);
        self.ticks.begin_frame(FRAME);
        self.ticks.run(&mut ());
        let mut voices = self.count(0);
        for change in self.ticks[self.set].tier_changes() {
            assert_eq!(self.tiers.insert(change.handle, change.to).unwrap_or(3), change.from);
            voices = voices + usize::from(change.to == 0) - usize::from(change.from == 0);
            assert!(voices <= 40);
        }
        self.tiers.retain(|_, tier| *tier < 3);
        assert!(self.count(0) <= 40 && self.count(1) <= 300);
        self.ticks[self.set].tier_changes().map(|change| change.handle).collect()
    }

    fn count(&self, tier: usize) -> usize {
        self.tiers.values().filter(|&&own| own == tier).count()
    }

    fn by_distance(&self, [x, z]: [f32; 2]) -> Vec<(f32, usize)> {
        let set = &self.ticks[self.set];
        let mut all: Vec<_> = set
            .iter()
            .map(|(handle, deer)| ((deer.position[0] - x).hypot(deer.position[2] - z), set.tier(handle).unwrap()))
            .collect();
        all.sort_by(|a, b| a.0.total_cmp(&b.0));
        all
    }
}

#[test]
fn the_nearest_fill_the_tiers_and_ticks_see_theirs() {
    for (budget, pressure) in [(Budget::None, 0.0), (Budget::Count(5_000), 0.9)] {
        let mut herd = Herd::new(budget, 50_000);
        (0..30).for_each(|_| _ = herd.frame([500.0; 2]));
        for (rank, (distance, tier)) in herd.by_distance([500.0; 2]).into_iter().enumerate() {
            assert_eq!(tier, [rank >= 40, rank >= 340, distance > 140.0].iter().filter(|&&past| past).count());
        }
        let set = &herd.ticks[herd.set];
        assert!(herd.tiers.iter().all(|(&handle, &tier)| set.get(handle).unwrap().saw == (tier, pressure)));
    }
}

#[test]
fn a_viewer_that_jitters_by_a_metre_changes_no_tier_twice() {
    for count in [5_000, 300_000] {
        let mut herd = Herd::new(Budget::Count(2_000), count);
        (0..10).for_each(|_| _ = herd.frame([500.0; 2]));
        let mut changed = Vec::new();
        for _ in 0..300 {
            let place = [500.0 + herd.random.f32(), 500.0];
            changed.extend(herd.frame(place));
        }
        changed.sort();
        assert!(changed.windows(2).all(|pair| pair[0] != pair[1]));
    }
}

#[test]
fn caps_hold_and_changes_add_up_while_all_move_sleep_and_leave() {
    for budget in [Budget::None, Budget::Count(1_000), Budget::Time(us(100))] {
        let mut herd = Herd::new(budget, 30_000);
        let mut place = [100.0; 2];
        for frame in 0..300 {
            place = if frame % 100 == 50 { [place[1] + 200.0, place[0]] } else { [place[0] + 0.5, place[1]] };
            let members: Vec<_> = herd.tiers.iter().filter(|(_, tier)| **tier < 2).map(|(handle, _)| *handle).collect();
            if let [leaves, sleeps, ..] = members[..] {
                herd.ticks[herd.set].remove(leaves);
                herd.ticks[herd.set].sleep(sleeps);
                herd.add();
            }
            herd.frame(place);
        }
        herd.ticks.configure(herd.set, |s| s.budget = Budget::Count(1_000)).unwrap();
        (0..10).for_each(|_| _ = herd.frame(place));
        assert!(herd.tiers.iter().all(|(&handle, &tier)| herd.ticks[herd.set].tier(handle) == Some(tier)));
        assert_eq!(herd.count(0), 40);
        assert!(herd.by_distance(place).iter().all(|&(distance, tier)| tier > 0 || distance < 60.0));
    }
}

#[test]
fn a_custom_priority_can_use_visibility() {
    let mut ticks = Ticks::new(Jobs::new(0));
    let settings = Settings::batched().with(|s| {
        s.priority = Priority::custom_with_visibility(|_, _, seen| if seen { 1.0 } else { 0.1 });
        s.tiers = vec![Tier::above(0.5)];
    });
    let set = ticks.add_set("deer", settings).unwrap();
    let deer = [9.0, -9.0].map(|x| ticks[set].insert(Deer { position: [x, 0.0, 0.0], saw: (9, 0.0) }));
    for (forward, tiers) in [(1.0, [0, 1]), (-1.0, [1, 0])] {
        ticks.set_viewers(&[Viewer::at([0.0; 3]).facing([forward, 0.0, 0.0], 1.0)]);
        ticks.begin_frame(FRAME);
        ticks.run(&mut ());
        assert_eq!(deer.map(|deer| ticks[set].get(deer).unwrap().saw.0), tiers);
    }
}

#[test]
fn an_object_that_leaves_while_the_priority_changes_is_still_listed() {
    let mut herd = Herd::new(Budget::Count(100), 5_000);
    herd.frame([500.0; 2]);
    let first: Vec<_> = herd.tiers.iter().filter(|(_, tier)| **tier == 0).map(|(handle, _)| *handle).collect();
    herd.ticks[herd.set].remove(first[0]);
    herd.ticks.configure(herd.set, |s| s.priority = Priority::distance(25.0)).unwrap();
    herd.ticks[herd.set].remove(first[1]);
    herd.frame([500.0; 2]);
    assert!(!herd.tiers.contains_key(&first[0]) && !herd.tiers.contains_key(&first[1]) && herd.count(0) == 40);
}
