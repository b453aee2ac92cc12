//! Budgets of time and count, overload, and the frame budget.

use std::time::Duration;

use hemiola_tick::{Budget, FrameBudget, Interval, Overload, Place, Priority, Settings, Viewer};

use crate::rig::{FRAME, Gate, Probe, Rig, ms, strategies, us};

#[test]
fn equal_objects_take_equal_turns() {
    for budget in [Budget::Count(100), Budget::Time(us(100))] {
        // Workers could be late with a list, and time budgets do not wait.
        let workers = usize::from(budget == Budget::Count(100));
        for settings in &strategies(budget)[2..] {
            let mut rig = Rig::new(workers);
            let (set, _) = rig.add("probes", settings.clone(), 1_000);
            for lap in 1..=3 {
                rig.frames(10);
                assert_eq!(rig.steps(set), [lap; 1_000], "{settings:?}");
            }
            let stats = rig.ticks[set].stats();
            assert_eq!((stats.ticked, stats.deferred, stats.overshoot), (100, 900, Duration::ZERO));
            assert!(stats.oldest_wait.abs_diff(10 * FRAME) < ms(1), "{:?}", stats.oldest_wait);
        }
    }
}

#[test]
fn a_zero_budget_makes_the_minimum_of_progress() {
    for budget in [Budget::Count(0), Budget::Time(Duration::ZERO)] {
        for settings in &strategies(budget)[2..] {
            let mut rig = Rig::new(0);
            let (set, _) = rig.add("probes", settings.clone(), 20);
            rig.frames(20);
            assert_eq!(rig.steps(set).iter().sum::<u32>(), 20);
            rig.frames(20);
            assert!(!rig.steps(set).contains(&0));
        }
    }
}

#[test]
fn a_tick_longer_than_the_budget_is_reported() {
    let mut rig = Rig::new(0);
    let (set, probes) = rig.add("probes", Settings::round_robin(ms(2)), 10);
    rig.ticks[set].get_mut(probes[0]).unwrap().cost = ms(5);
    rig.frames(1);
    let stats = rig.ticks[set].stats();
    assert_eq!((stats.ticked, stats.budget, stats.tick_time, stats.overshoot), (1, Some(ms(2)), ms(5), ms(3)));
}

#[test]
fn a_time_budget_is_filled_and_holds_when_ticks_turn_slower() {
    for settings in &strategies(ms(2))[2..] {
        let mut rig = Rig::new(0);
        let (set, _) = rig.add("probes", settings.clone(), 20_000);
        for cost in [us(1), us(8), Duration::from_nanos(250)] {
            rig.ticks[set].iter_mut().for_each(|(_, probe)| probe.cost = cost);
            for _ in 0..10 {
                rig.frames(1);
                let spent = rig.ticks[set].stats().spent;
                assert!(spent > us(1_980) && spent <= ms(2), "{spent:?} at {cost:?} with {settings:?}");
            }
        }
    }
}

#[test]
fn rare_slow_ticks_overrun_by_at_most_one() {
    let mut rig = Rig::new(0);
    let (set, probes) = rig.add("probes", Settings::round_robin(ms(1)), 10_000);
    probes[5_000..5_100].iter().for_each(|&slow| rig.ticks[set].get_mut(slow).unwrap().cost = us(300));
    for _ in 0..100 {
        rig.frames(1);
        assert!(rig.ticks[set].stats().overshoot < us(300));
    }
    assert!(rig.probe(probes[5_099]).steps > 0);
}

#[test]
fn scoring_on_the_game_thread_takes_under_half_the_budget_and_goes_on_next_frame() {
    let mut rig = Rig::new(0);
    let watch = rig.watch.clone();
    let slow = Priority::custom(move |_, _| (watch.spend(Duration::from_nanos(100)), 1.0).1);
    let (set, _) = rig.add("probes", Settings::priority_inline(ms(2)).with(|s| s.priority = slow), 15_000);
    rig.frames(1);
    let stats = rig.ticks[set].stats();
    assert!(stats.ranking_time > us(800) && stats.tick_time > ms(1) && stats.spent <= ms(2), "{stats:?}");
    rig.frames(1);
    assert_eq!((rig.ticks[set].stats().scoring_time, rig.ticks[set].stats().scored), (us(1_500), 15_000));
}

/// 100 objects that must tick, and ten times as many others as the budget has room for. Returns the set's stats over
/// the frames, and the longest that any object waited.
fn overload(settings: Settings, frames: usize) -> (Vec<hemiola_tick::Stats>, Duration) {
    let mut rig = Rig::new(0);
    let (set, probes) = rig.add("probes", settings, 1_100);
    probes[500..600].iter().for_each(|&probe| _ = rig.ticks[set].always_tick(probe, true));
    let odd = [f32::NAN, -1.0, 0.0, f32::INFINITY, f32::NEG_INFINITY, 1.0, 1e30];
    for (i, (_, probe)) in rig.ticks[set].iter_mut().enumerate() {
        (probe.importance, probe.x) = (odd[i % 7], if i % 11 == 0 { odd[i % 5] } else { probe.x });
    }
    rig.ticks.set_viewers(&[Viewer::at([0.0; 3])]);
    let stats = (0..frames).map(|_| (rig.frames(1), rig.ticks[set].stats()).1).collect();
    assert!(probes[500..600].iter().all(|&probe| rig.probe(probe).steps == frames as u32));
    let waits = probes.iter().map(|&probe| rig.probe(probe).longest_step.max(rig.ticks[set].pending(probe).unwrap()));
    (stats, waits.max().unwrap())
}

#[test]
fn no_object_starves_whatever_its_score() {
    for settings in &strategies(us(200))[2..] {
        let (_, longest) = overload(settings.clone(), 1_500);
        assert!(longest <= 720 * FRAME, "{longest:?} with {settings:?}");
    }
}

#[test]
fn under_overload_the_wait_holds_or_the_counter_says_why_not() {
    for settings in &strategies(us(200))[2..] {
        let limited = |wait, overload| settings.clone().with(|s| (s.max_wait, s.overload) = (Some(wait), overload));

        let (stats, longest) = overload(limited(ms(100), Overload::KeepMaxWait), 100);
        assert!(longest <= ms(100), "{longest:?} with {settings:?}");
        assert!(stats.iter().all(|stats| stats.overdue == 0));
        assert!(stats.iter().any(|stats| !stats.overshoot.is_zero()));

        let (stats, longest) = overload(limited(ms(100), Overload::KeepBudget), 100);
        assert!(longest <= 20 * FRAME, "{longest:?} with {settings:?}");
        assert!(stats.iter().all(|stats| stats.overshoot.is_zero()));
        assert!(stats[20..].iter().all(|stats| stats.overdue > 0));

        let (stats, longest) = overload(limited(ms(500), Overload::KeepBudget), 300);
        assert!(longest <= ms(500), "{longest:?} with {settings:?}");
        assert!(stats.iter().all(|stats| stats.overshoot.is_zero() && stats.overdue == 0));
    }
}

#[test]
fn a_late_list_never_holds_up_the_frame() {
    let (gate, mut rig) = (Gate::default(), Rig::new(1));
    let (set, _) = rig.add("probes", Settings::priority_async(us(100)).with(|s| s.priority = gate.priority()), 1_000);
    gate.shut();
    rig.ticks.begin_frame(FRAME);
    gate.wait_for_the_scorer();
    rig.ticks.run(&mut rig.watch);
    rig.frames(9);
    gate.open();
    assert_eq!((rig.steps(set), rig.ticks[set].stats().late_lists), (vec![1; 1_000], 10));
}

#[test]
fn a_set_that_starts_to_rank_does_not_report_its_age_as_a_wait() {
    let (gate, mut rig) = (Gate::default(), Rig::new(1));
    let (set, _) = rig.add("probes", Settings::batched(), 1_000);
    rig.frames(50);
    rig.ticks.configure(set, |s| (s.budget, s.priority) = (us(100).into(), gate.priority())).unwrap();
    gate.shut();
    rig.ticks.begin_frame(FRAME);
    gate.wait_for_the_scorer();
    rig.ticks.run(&mut rig.watch);
    gate.open();
    assert_eq!(rig.ticks[set].stats().oldest_wait, FRAME);
}

#[test]
fn a_pass_that_no_worker_has_begun_is_taken_over_if_it_fits_in_half_the_budget() {
    for (nanos_an_object, late_lists) in [(40, 0), (60, 6)] {
        let (gate, mut rig) = (Gate::default(), Rig::new(1));
        rig.add("holds the worker", Settings::priority_async(us(100)).with(|s| s.priority = gate.priority()), 10);
        let watch = rig.watch.clone();
        let priority = Priority::custom(move |input, _| {
            watch.spend(Duration::from_nanos(nanos_an_object));
            input.importance
        });
        let (set, _) = rig.add("probes", Settings::priority_inline(us(100)).with(|s| s.priority = priority), 1_000);
        gate.shut();
        rig.ticks.begin_frame(FRAME);
        gate.wait_for_the_scorer();
        rig.ticks.run(&mut rig.watch);
        rig.ticks.configure(set, |s| s.scoring = Place::Async).unwrap();
        rig.frames(5);
        gate.open();
        let stats = rig.ticks[set].stats();
        assert_eq!((stats.late_lists, stats.overshoot), (late_lists, Duration::ZERO));
    }
}

#[test]
fn a_set_with_an_interval_goes_on_at_its_pace_without_a_list() {
    let (gate, mut rig) = (Gate::default(), Rig::new(1));
    let settings = Settings::priority_async(ms(1)).with(|s| s.priority = gate.priority());
    let (set, _) = rig.add("probes", settings.with(|s| s.interval = Interval::Time(ms(100))), 1_000);
    gate.shut();
    rig.ticks.begin_frame(ms(10));
    gate.wait_for_the_scorer();
    (0..58).for_each(|_| rig.frame_of(ms(10)));
    gate.open();
    let steps = rig.steps(set);
    assert!(steps.iter().all(|steps| (5..=6).contains(steps)) && steps.iter().sum::<u32>().abs_diff(5_900) <= 2);
}

#[test]
fn a_parallel_set_keeps_its_budget() {
    let mut rig = Rig::new(3);
    let (set, _) = rig.add("probes", Settings::round_robin(ms(2)).with(|s| s.ticking = Place::Parallel), 10_000);
    // The threads see each other's ticks on the one stopwatch, so a turn may end a little early.
    (0..5).for_each(|_| assert!(rig.timed_frame() <= ms(2) + us(4)));
    assert!(rig.steps(set).iter().filter(|&&steps| steps == 1).count() >= 9_000);
}

#[test]
fn round_robin_sets_share_the_frame_budget_by_weight_and_lend_what_they_do_not_need() {
    for order in [[0, 1, 2], [2, 1, 0], [1, 2, 0]] {
        let mut rig = Rig::new(0);
        rig.ticks.set_frame_budget(FrameBudget::Time(ms(5))).unwrap();
        let sets = [("one", 1.0, 10_000), ("three", 3.0, 10_000), ("small", 6.0, 1_000)];
        for (name, weight, count) in order.map(|i| sets[i]) {
            rig.add(name, Settings::round_robin(Budget::Share(weight)), count);
        }
        rig.frames(5);
        let ticked = |name| rig.ticks.stats().find(|stats| stats.name == name).unwrap().ticked;
        assert_eq!(ticked("small"), 1_000);
        assert!(ticked("one").abs_diff(1_000) <= 100 && ticked("three").abs_diff(3_000) <= 100, "{order:?}");
        assert!((4_900..=5_000).contains(&(ticked("one") + ticked("three") + 1_000)));
    }
}

#[test]
fn a_frame_rate_gives_ticks_what_other_work_leaves() {
    let mut rig = Rig::new(0);
    rig.ticks.set_frame_budget(FrameBudget::Rate(100.0)).unwrap();
    let (set, _) = rig.add("probes", Settings::round_robin(Budget::Share(1.0)), 0);
    rig.ticks[set].extend((0..5_000).map(|_| Probe { cost: us(10), ..Probe::at(0.0) }));
    for (other_work, expected) in [(ms(2), 700), (ms(6), 300), (ms(30), 50), (ms(4), 500)] {
        for _ in 0..80 {
            rig.ticks.begin_frame(ms(10));
            rig.watch.spend(other_work / 2);
            rig.ticks.run(&mut rig.watch);
            rig.watch.spend(other_work / 2);
            rig.ticks.end_frame();
            rig.watch.spend(ms(1));
        }
        assert!(rig.ticks[set].stats().ticked.abs_diff(expected) <= 2, "{:?}", rig.ticks[set].stats());
    }
}
