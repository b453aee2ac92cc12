//! A time budget under uneven costs.

use std::time::Duration;

use hemiola_tick::{Budget, Context, FrameBudget, Settings, Tick};

use crate::rig::{FRAME, Probe, Rig, Watch, ms, ns, strategies, us};

#[test]
fn a_burst_of_orders_overruns_the_budget_by_at_most_one_slow_tick_on_each_thread() {
    for (budget, workers) in [(Budget::Time(ms(2)), 0), (Budget::Time(ms(2)), 2), (Budget::Share(1.0), 1)] {
        for settings in &strategies(budget)[2..] {
            let mut rig = Rig::new(workers);
            rig.ticks.set_frame_budget(FrameBudget::Time(ms(2))).unwrap();
            let (set, probes) = rig.add_field(settings.clone(), 20_000, ns(300));
            let threads = if settings.ticking == hemiola_tick::Place::Parallel { workers as u32 + 1 } else { 1 };
            for frame in 0..150 {
                if frame % 60 == 10 {
                    probes[frame * 100..][..200]
                        .iter()
                        .for_each(|&probe| rig.ticks[set].get_mut(probe).unwrap().burst = Some(us(200)));
                }
                let before = rig.watch.now();
                rig.frames(1);
                let spent = rig.watch.now() - before;
                assert!(spent <= ms(2) + threads * us(200), "{spent:?} with {settings:?}");
            }
            assert!(probes[..7_200].iter().all(|&probe| rig.probe(probe).burst.is_none()), "{settings:?}");
        }
    }
}

#[test]
fn slow_objects_behind_many_cheap_ones_keep_the_budget() {
    for settings in &strategies(ms(2))[2..] {
        let mut rig = Rig::new(0);
        let (set, probes) = rig.add_field(settings.clone(), 50_000, ns(20));
        probes[48_000..].iter().for_each(|&probe| rig.ticks[set].get_mut(probe).unwrap().cost = us(20));
        for _ in 0..300 {
            rig.frames(1);
            assert!(rig.ticks[set].stats().spent < us(2_200), "{:?}", rig.ticks[set].stats());
        }
        assert!(!rig.steps(set).contains(&0));
    }
}

#[test]
fn in_a_set_of_tiny_ticks_a_burst_is_cut_off_within_sixteen() {
    let overshoot = |first: usize| {
        let mut rig = Rig::new(0);
        let (set, probes) = rig.add_field(Settings::round_robin(us(200)), 30_000, ns(10));
        rig.frames(20);
        probes[first..][..100].iter().for_each(|&probe| rig.ticks[set].get_mut(probe).unwrap().burst = Some(us(100)));
        (0..20).map(|_| (rig.frames(1), rig.ticks[set].stats().overshoot).1).max().unwrap()
    };
    let worst = (1..20).map(|place| overshoot(place * 1_499)).max().unwrap();
    assert!(worst > 4 * us(100) && worst <= 16 * us(100), "{worst:?}");
}

#[test]
fn a_tick_that_is_always_slow_is_put_off_to_a_frame_that_has_room_for_it() {
    for settings in &strategies(ms(2))[2..] {
        let mut rig = Rig::new(0);
        let (set, probes) = rig.add_field(settings.clone(), 5_000, us(1));
        probes.iter().step_by(500).for_each(|&probe| rig.ticks[set].get_mut(probe).unwrap().cost = us(900));
        rig.frames(100);
        let before = rig.steps(set);
        for _ in 0..100 {
            rig.frames(1);
            assert!(rig.ticks[set].stats().overshoot < us(100), "{:?} with {settings:?}", rig.ticks[set].stats());
        }
        assert!(rig.steps(set).iter().zip(before).all(|(now, before)| *now > before));
    }
}

#[test]
fn long_slices_and_sets_with_no_budget_seldom_look_at_the_clock() {
    struct Mote(usize);
    impl Tick<Watch> for Mote {
        fn tick(&mut self, watch: &Watch, cx: &mut Context<Self>) {
            Self::tick_slice(std::slice::from_mut(self), watch, cx);
        }
        fn tick_slice(motes: &mut [Self], watch: &Watch, _: &mut Context<Self>) {
            let len = motes.len();
            watch.spend(len as u32 * ns(10));
            motes.iter_mut().for_each(|mote| mote.0 = len);
        }
    }
    let longest_slice = |settings: Settings| {
        let mut rig = Rig::new(0);
        let set = rig.ticks.add_set("motes", settings).unwrap();
        rig.ticks[set].extend((0..100_000).map(|_| Mote(0)));
        rig.frames(30);
        assert_eq!(rig.ticks[set].stats().overshoot, Duration::ZERO);
        rig.ticks[set].iter().map(|(_, mote)| mote.0).max().unwrap()
    };
    assert_eq!(longest_slice(Settings::round_robin(us(500))), 16);
    assert!(longest_slice(Settings::round_robin(us(500)).with(|s| s.long_slices = true)) > 3_000);
    assert_eq!(longest_slice(Settings::batched()), 100_000);
}

#[test]
fn your_own_systems_and_sets_lend_each_other_the_frame_budget() {
    let mut rig = Rig::new(0);
    rig.ticks.set_frame_budget(FrameBudget::Time(ms(4))).unwrap();
    let (set, _) = rig.add("probes", Settings::round_robin(Budget::Share(1.0)), 0);
    rig.ticks[set].extend((0..10_000).map(|_| Probe::at(0.0)));
    let meshing = rig.ticks.add_budget_user("meshing", 3.0).unwrap();
    for (work, first, meshed, ticked) in
        [(9_000, true, 3_000, 1_000), (500, true, 500, 3_500), (500, false, 500, 3_400), (9_000, false, 3_000, 1_000)]
    {
        for _ in 0..30 {
            let watch = rig.watch.clone();
            let mesh = || {
                meshing
                    .spend(|allowance| (0..work).take_while(|_| !allowance.is_spent()).for_each(|_| watch.spend(us(1))))
            };
            rig.ticks.begin_frame(FRAME);
            first.then(mesh);
            rig.ticks.run(&mut rig.watch);
            (!first).then(mesh);
        }
        let uses: Vec<_> = rig.ticks.frame_budget_uses().map(|usage| (usage.name, usage.spent.as_micros())).collect();
        assert_eq!((uses[0].0, uses[1].0, rig.ticks.frame_budget()), ("probes", "meshing", ms(4)));
        assert!(uses[0].1.abs_diff(ticked) <= 5 && uses[1].1.abs_diff(meshed) <= 5, "{uses:?}");
    }
    assert!(rig.ticks.add_budget_user("nothing", 0.0).is_err());
    drop(meshing);
    rig.frames(1);
    assert_eq!((rig.ticks.frame_budget_uses().count(), rig.ticks[set].stats().ticked), (1, 4_000));
}

#[test]
fn ticks_that_were_slow_once_do_not_keep_later_turns_short() {
    for settings in &strategies(ms(2))[2..] {
        let mut rig = Rig::new(0);
        let (set, probes) = rig.add_field(settings.clone(), 2_000, ns(300));
        rig.frames(5);
        probes.iter().step_by(50).for_each(|&probe| rig.ticks[set].get_mut(probe).unwrap().burst = Some(us(2_500)));
        while rig.ticks[set].iter().any(|(_, probe)| probe.burst.is_some()) {
            rig.frames(1);
            let stats = rig.ticks[set].stats();
            assert!(stats.spent > ms(1) || stats.ticked > 1_900, "{stats:?}");
        }
        rig.frames(2);
        assert_eq!(rig.ticks[set].stats().ticked, 2_000, "{settings:?}");
    }
}
