//! What a budget pays for beside ticks: it is bounded, it is named, and it leaves the ticks half.

use std::time::Duration;

use hemiola_tick::{Budget, Context, FrameBudget, Handle, Priority, Publish, Settings, Tick, Trouble};

use crate::rig::{Probe, Rig, Watch, ms, ns, us};

/// Publishing or dropping it takes time.
struct Costly {
    watch: Watch,
    steps: u32,
}

impl Tick<Watch> for Costly {
    fn tick(&mut self, watch: &Watch, _: &mut Context<Self>) {
        watch.spend(ns(500));
        self.steps += 1;
    }
}

impl Publish for Costly {
    type View = u32;
    fn publish(&self) -> u32 {
        self.watch.spend(ns(50));
        self.steps
    }
}

impl Drop for Costly {
    fn drop(&mut self) {
        self.watch.spend(ns(200));
    }
}

fn costly(rig: &mut Rig, settings: Settings) -> Vec<Handle<Costly>> {
    let set = rig.ticks.add_set("costly", settings).unwrap();
    rig.ticks.publish(set);
    (0..50_000).map(|_| rig.ticks[set].insert(Costly { watch: rig.watch.clone(), steps: 0 })).collect()
}

#[test]
fn changing_every_published_object_leaves_half_the_ticks_and_is_named() {
    let mut rig = Rig::new(0);
    let set = costly(&mut rig, Settings::priority_async(ms(2)))[0].set();
    rig.frames(30);
    let ticked = rig.ticks[set].stats().ticked;
    for _ in 0..10 {
        rig.ticks[set].iter_mut().for_each(|(_, object)| object.steps += 1);
        rig.frames(1);
        let stats = rig.ticks[set].stats();
        assert!(stats.ticked >= ticked / 2 && stats.refresh_time == 50_000 * ns(50), "{stats:?}");
    }
}

#[test]
fn ranking_on_the_game_thread_keeps_the_budget_and_leaves_half_of_it_to_ticks() {
    for settings in [Settings::priority_async, Settings::priority_inline, Settings::priority_parallel] {
        let mut rig = Rig::new(0);
        let watch = rig.watch.clone();
        // A whole pass takes five budgets.
        let priority =
            Priority::custom(move |_, distance| (watch.spend(ns(50)), 1.0 / (1.0 + distance * distance / 400.0)).1);
        let (set, _) = rig.add_field(settings(ms(2)).with(|s| s.priority = priority), 200_000, ns(250));
        for _ in 0..300 {
            rig.frames(1);
            let stats = rig.ticks[set].stats();
            assert!(stats.overshoot.is_zero() && stats.tick_time >= ms(1), "{stats:?}");
        }
        let steps = |near: bool| {
            rig.ticks[set].iter().filter(move |(_, probe)| if near { probe.x < 10.0 } else { probe.x > 990.0 })
        };
        let [near, far] = [true, false].map(|near| steps(near).map(|(_, probe)| probe.steps).sum::<u32>());
        assert!(!rig.steps(set).contains(&0) && near > 4 * far, "{near} and {far}");
    }
}

#[test]
fn remote_removals_are_spread_under_the_budget_and_none_ticks_again() {
    for settings in [Settings::round_robin(ms(2)), Settings::priority_async(ms(2))] {
        let mut rig = Rig::new(0);
        let handles = costly(&mut rig, settings);
        let (set, (removed, kept)) = (handles[0].set(), handles.split_at(40_000));
        rig.frames(20);
        let remote = rig.ticks[set].remote();
        removed.iter().for_each(|&handle| remote.remove(handle));
        let steps =
            |rig: &Rig| kept.iter().map(|&handle| rig.ticks[set].get(handle).unwrap().steps as usize).sum::<usize>();
        let mut dropping = Duration::ZERO;
        for _ in 0..20 {
            let before = steps(&rig);
            rig.frames(1);
            let (objects, stats) = (&rig.ticks[set], rig.ticks[set].stats());
            assert!(stats.spent <= us(2_050) && stats.tick_time >= ms(1), "{stats:?}");
            assert_eq!((objects.len(), objects.iter().len(), objects.iter().count()), (10_000, 10_000, 10_000));
            assert_eq!((rig.ticks.views(set).iter().count(), objects.get(removed[0]).is_none()), (10_000, true));
            assert_eq!(steps(&rig) - before, stats.ticked);
            dropping += stats.membership_time;
        }
        assert_eq!(dropping, 40_000 * ns(200));
    }
}

#[test]
fn remote_joins_can_be_limited_and_wait_in_order() {
    let mut rig = Rig::new(0);
    let (set, _) = rig.add("probes", Settings::batched().with(|s| s.max_joins = 4), 0);
    let remote = rig.ticks[set].remote();
    let handles: Vec<_> = (0..11).map(|x| remote.insert(Probe::at(x as f32))).collect();
    remote.remove(handles[9]);
    rig.frames(3);
    assert_eq!(rig.steps(set), [3, 3, 3, 3, 2, 2, 2, 2, 1, 1]);
    assert!(rig.ticks[set].get(handles[9]).is_none() && rig.ticks[set].get(handles[10]).is_some());
}

#[test]
fn a_quarter_of_the_budget_is_kept_for_the_rest_when_too_many_must_tick() {
    for budget in [Budget::Time(ms(2)), Budget::Count(2_000), Budget::Share(1.0)] {
        let mut rig = Rig::new(0);
        rig.ticks.set_frame_budget(FrameBudget::Time(ms(2))).unwrap();
        let settings =
            Settings::priority_async(budget).with(|s| s.priority = Priority::distance(20.0).always_within(299.95));
        let (set, _) = rig.add_field(settings, 10_000, us(1));
        for _ in 0..5 {
            rig.frames(1);
            let stats = rig.ticks[set].stats();
            assert_eq!((stats.ticked, stats.forced, stats.forced_time), (3_500, 3_000, ms(3)), "{budget:?}");
            assert!(stats.troubles.contains(Trouble::ForcedOverBudget));
        }
    }
}
