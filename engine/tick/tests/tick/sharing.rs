//! One budget across sets, spent where it buys most.

use std::time::Duration;

use fastrand::Rng;
use hemiola_tick::{
    Budget, Context, FrameBudget, Handle, Interval, Jobs, Priority, PriorityInput, Reason, SetId, Settings, Steps,
    Tick, Ticks, Tier, Viewer,
};

use crate::rig::{FRAME, Probe, Rig, Watch, ms, ns, us};

fn sharing(budget: Duration) -> Rig {
    let mut rig = Rig::new(0);
    rig.ticks.set_frame_budget(FrameBudget::Time(budget)).unwrap();
    rig.ticks.set_viewers(&[Viewer::at([0.0; 3])]);
    rig
}

fn add(rig: &mut Rig, settings: Settings, probes: impl IntoIterator<Item = (f32, Duration)>) -> SetId<Probe> {
    let set = rig.ticks.add_set(&format!("set {}", rig.ticks.stats().len()), settings).unwrap();
    rig.ticks[set].extend(probes.into_iter().map(|(x, cost)| Probe { cost, ..Probe::at(x) }));
    set
}

/// Each set's ticks an object and a second, and the longest frame.
fn rates(rig: &mut Rig, sets: &[SetId<Probe>], frames: usize) -> (Vec<f64>, Duration) {
    let total = |rig: &Rig, set| rig.steps(set).iter().sum::<u32>() as f64 / rig.ticks[set].len() as f64;
    let before: Vec<_> = sets.iter().map(|&set| total(rig, set)).collect();
    let longest = (0..frames).map(|_| rig.timed_frame()).max().unwrap();
    (sets.iter().zip(before).map(|(&set, before)| (total(rig, set) - before) * 60.0 / frames as f64).collect(), longest)
}

#[track_caller]
fn assert_near(value: f64, expected: f64, tolerance: f64) {
    assert!((value / expected - 1.0).abs() <= tolerance, "{value} is not {expected}");
}

#[test]
fn a_near_set_among_far_ones_ticks_as_if_all_were_one_set() {
    let place = |set: usize| (0..200).map(move |i| (i as f32 * 0.1 + if set == 0 { 0.0 } else { 2_000.0 }, us(20)));
    let mut rig = sharing(ms(4));
    let sets: Vec<_> = (0..8).map(|set| add(&mut rig, Settings::budgeted(), place(set))).collect();
    rig.frames(300);
    let (rates, longest) = rates(&mut rig, &sets, 900);
    assert_near(rates[0], 55.0, 0.03);
    rates[1..].iter().for_each(|&rate| assert_near(rate, 0.7, 0.15));
    assert!(longest <= ms(4), "{longest:?}");
}

#[test]
fn the_order_of_adding_sets_changes_nothing() {
    let outcomes = [0, 3].map(|place| {
        let mut rig = sharing(ms(3));
        let probes = |near: bool| if near { vec![(5.0, us(20)); 1_000] } else { vec![(900.0, ms(1)); 20] };
        let mut sets: Vec<_> = (0..4).map(|set| add(&mut rig, Settings::budgeted(), probes(set == place))).collect();
        sets.swap(0, place);
        rig.frames(600);
        let (rates, longest) = rates(&mut rig, &sets, 3_000);
        assert!(longest <= us(3_100), "{longest:?}");
        [rates[0], rates[1..].iter().sum()]
    });
    assert!(outcomes[0][0] * 1_000.0 / 60.0 > 140.0, "{outcomes:?}");
    assert_near(outcomes[0][0], outcomes[1][0], 0.02);
    assert_near(outcomes[0][1], outcomes[1][1], 0.1);
}

#[test]
fn twelve_sets_of_long_ticks_keep_the_budget_and_none_starves() {
    for settings in [Settings::budgeted(), Settings::round_robin(Budget::Share(1.0))] {
        let mut rig = sharing(ms(2));
        let sets: Vec<_> = (0..12).map(|_| add(&mut rig, settings.clone(), [(10.0, ms(1)); 5])).collect();
        assert!(rates(&mut rig, &sets, 60).1 <= ms(3));
        let (rates, longest) = rates(&mut rig, &sets, 1_200);
        assert!(longest <= ms(2), "{longest:?} with {settings:?}");
        rates.iter().for_each(|&rate| assert_near(rate, 2.0, 0.15));
    }
}

#[test]
fn a_maximum_wait_that_cannot_be_met_starves_no_other_set() {
    let mut rig = sharing(ms(2));
    let hurried = add(&mut rig, Settings::budgeted().with(|s| s.max_wait = Some(ms(50))), vec![(500.0, us(10)); 3_000]);
    let sets = [hurried, add(&mut rig, Settings::budgeted(), [(5.0, us(10)); 10])];
    rig.frames(60);
    // Taking turns would give each 4 Hz, and one near the viewer waits at most twice as long as that.
    let (rates, _) = rates(&mut rig, &sets, 600);
    assert!(rates[0] > 3.5 && rates[1] > 1.5, "{rates:?}");
}

#[test]
fn a_tick_that_is_longer_than_the_whole_budget_still_comes_round() {
    for settings in [Settings::budgeted(), Settings::round_robin(Budget::Share(1.0))] {
        let mut rig = sharing(ms(2));
        let sets = [vec![(30.0, us(10)); 2_000], vec![(30.0, ms(5))], vec![(30.0, us(10)); 2_000]];
        let sets = sets.map(|probes| add(&mut rig, settings.clone(), probes));
        rig.frames(100);
        let (rates, longest) = rates(&mut rig, &sets, 2_000);
        assert!(rates.iter().all(|&rate| rate > 0.3) && longest <= ms(7), "{rates:?} in {longest:?} with {settings:?}");
        assert_near(rates[0], rates[2], 0.15);
    }
}

#[test]
fn the_room_for_a_costly_tick_is_used_whichever_set_comes_first() {
    for cost in [ms(1), ms(3)] {
        let outcomes = [false, true].map(|is_last| {
            let mut rig = sharing(ms(2));
            let mut probes = [(0..3_000).map(|i| (30.0 + i as f32 / 8.0, us(10))).collect(), vec![(55.0, cost); 10]];
            probes.rotate_left(usize::from(!is_last));
            let sets = probes.map(|probes| add(&mut rig, Settings::budgeted(), probes));
            rig.frames(300);
            let start = rig.watch.now();
            let (rates, longest) = rates(&mut rig, &sets, 1_500);
            assert!(longest <= cost.max(ms(2)) + us(200), "{longest:?} with {cost:?}");
            assert!(rig.watch.now() - start >= 1_500 * us(1_960), "{:?} with {cost:?}", rig.watch.now() - start);
            rates[usize::from(is_last)]
        });
        assert_near(outcomes[0], outcomes[1], 0.1);
    }
}

#[test]
fn a_set_that_comes_last_soon_gets_its_part_after_all_costs_have_jumped() {
    let mut rig = sharing(ms(2));
    let sets =
        [(200.0, 3_000), (5.0, 20)].map(|(x, count)| add(&mut rig, Settings::budgeted(), vec![(x, ns(200)); count]));
    rig.frames(300);
    for set in sets {
        rig.ticks[set].iter_mut().for_each(|(_, probe)| probe.cost = us(10));
    }
    rig.frames(30);
    let longest = rig.ticks[sets[1]].iter().map(|(_, probe)| probe.longest_step).max().unwrap();
    assert!(longest <= 6 * FRAME, "{longest:?}");
}

#[test]
fn a_crowd_that_wakes_after_a_teleport_holds_up_no_near_object_and_leaves_no_budget_idle() {
    let mut rig = sharing(ms(2));
    let tiers = vec![Tier::above(0.1), Tier::above(0.005).every(ms(500))];
    let settings = Settings::budgeted().with(|s| (s.tiers, s.last_tier) = (tiers, Interval::Never));
    let set = add(&mut rig, settings, square_kilometre(50_000, 4).map(|x| (x, us(1))));
    rig.ticks.set_viewers(&[Viewer::at([-5_000.0, 0.0, 0.0])]);
    rig.frames(300);
    rig.ticks.set_viewers(&[Viewer::at([0.0; 3])]);
    for frame in 0..20 {
        let spent = rig.timed_frame();
        assert!(frame >= 5 || spent >= us(1_900), "{spent:?} in frame {frame}");
        let mut near = rig.ticks[set].iter().filter(|(_, probe)| probe.x < 19.0);
        assert!(near.all(|(probe, _)| rig.ticks[set].pending(probe).unwrap() <= 2 * FRAME), "frame {frame}");
    }
}

#[test]
fn a_rate_holds_with_a_user_after_the_ticks() {
    let mut rig = Rig::new(0);
    add(&mut rig, Settings::budgeted(), vec![(50.0, us(10)); 3_000]);
    let (user, mut late) = (rig.ticks.add_budget_user("meshing", 1.0).unwrap(), 0);
    for frame in 0..600 {
        let start = rig.watch.now();
        rig.ticks.begin_frame(FRAME);
        rig.watch.spend(ms(5));
        rig.ticks.run(&mut rig.watch);
        user.spend(|allowance| {
            while !allowance.is_spent() {
                rig.watch.spend(ms(1))
            }
        });
        rig.ticks.end_frame();
        late += usize::from(frame >= 30 && rig.watch.now() - start > FRAME);
        rig.watch.spend(FRAME.saturating_sub(rig.watch.now() - start));
    }
    assert_eq!(late, 0);
}

#[test]
fn a_user_with_long_steps_sits_frames_out_and_one_that_never_asks_starves_nobody() {
    for (asks, least_ticks) in [(true, 90), (false, 20)] {
        let mut rig = sharing(ms(2));
        let set = add(&mut rig, Settings::budgeted(), vec![(50.0, us(10)); 3_000]);
        let (user, mut steps) = (rig.ticks.add_budget_user("meshing", 1.0).unwrap(), 0);
        for _ in 0..400 {
            rig.ticks.begin_frame(FRAME);
            user.spend(|allowance| {
                if !asks || !allowance.is_spent() {
                    steps += 1;
                    rig.watch.spend(ms(3));
                }
                allowance.is_spent()
            });
            rig.ticks.run(&mut rig.watch);
        }
        let ticks = rig.steps(set).iter().sum::<u32>() / 400;
        assert!(ticks >= least_ticks && (!asks || (110..200).contains(&steps)), "{ticks} ticks, {steps} steps");
    }
}

#[test]
fn a_share_makes_a_ranked_sets_objects_matter_more() {
    let mut rig = sharing(ms(1));
    let probes = || (0..3_000).map(|i| (i as f32 * 0.1, us(2)));
    let sets = [1.0, 4.0].map(|share| add(&mut rig, Settings::priority_async(Budget::Share(share)), probes()));
    rig.frames(200);
    let (rates, _) = rates(&mut rig, &sets, 600);
    assert_near(rates[1] / rates[0], 2.0, 0.07);
}

#[test]
fn a_set_repays_its_own_overrun() {
    let mut rig = sharing(ms(2));
    let sets = [(); 2].map(|()| add(&mut rig, Settings::budgeted(), (0..5_000).map(|i| (i as f32 * 0.01, us(2)))));
    rig.frames(100);
    let mut spent = [Duration::ZERO; 2];
    for frame in 0..400 {
        if frame % 10 == 0 {
            let (some, _) = rig.ticks[sets[0]].iter().nth(frame).unwrap();
            rig.ticks[sets[0]].get_mut(some).unwrap().burst = Some(ms(4));
        }
        rig.frames(1);
        spent = [0, 1].map(|set| spent[set] + rig.ticks[sets[set]].stats().spent);
    }
    // The first set's bursts take 160 ms, and the second still has its half of the budget.
    assert!(spent[1] >= ms(400) && spent[0].abs_diff(spent[1]) < ms(50), "{spent:?}");
}

fn square_kilometre(count: usize, seed: u64) -> impl Iterator<Item = f32> {
    let mut random = Rng::with_seed(seed);
    (0..count).map(move |_| (1_000.0 * (random.f32() - 0.5)).hypot(1_000.0 * (random.f32() - 0.5)))
}

#[test]
fn a_costly_boss_at_arms_length_ticks_at_least_every_second_frame() {
    for own_set in [false, true] {
        let mut rig = sharing(ms(2));
        let crowd = add(&mut rig, Settings::budgeted(), square_kilometre(30_000, 1).map(|x| (x, ns(800))));
        let set = if own_set { add(&mut rig, Settings::budgeted(), []) } else { crowd };
        let boss = rig.ticks[set].insert(Probe { cost: us(500), ..Probe::at(2.0) });
        rig.frames(100);
        for _ in 0..200 {
            assert!(rig.timed_frame() <= us(2_070));
            assert!(rig.ticks[set].pending(boss).unwrap() <= FRAME);
        }
    }
}

#[test]
fn cost_slows_a_far_object_by_its_root_and_at_most_fourfold() {
    let mut rig = sharing(ms(2));
    let set = add(&mut rig, Settings::budgeted(), square_kilometre(30_000, 2).map(|x| (x, us(1))));
    let probes = [1, 4, 400].map(|cost| rig.ticks[set].insert(Probe { cost: us(cost), ..Probe::at(150.0) }));
    rig.frames(200);
    let before = probes.map(|probe| rig.probe(probe).steps);
    rig.frames(1_500);
    let [cheap, dear, dearest] = [0, 1, 2].map(|i| f64::from(rig.probe(probes[i]).steps - before[i]));
    assert_near(cheap / dear, 2.0, 0.15);
    assert_near(cheap / dearest, 4.0, 0.2);
    assert_near(rig.ticks.explain(probes[2]).cost.unwrap().as_secs_f64(), 400e-6, 0.15);
}

#[test]
fn one_slow_tick_does_not_make_an_object_costly() {
    let mut rig = sharing(ms(1));
    let set = add(&mut rig, Settings::budgeted(), (0..10_000).map(|_| (100.0, us(1))));
    let (probe, _) = rig.ticks[set].iter().nth(5_000).unwrap();
    rig.frames(50);
    rig.ticks[set].get_mut(probe).unwrap().burst = Some(us(300));
    rig.frames(100);
    assert!(rig.probe(probe).burst.is_none() && rig.probe(probe).longest_step <= 14 * FRAME);
}

#[test]
fn a_cost_that_grows_with_the_wait_does_not_feed_on_itself() {
    let mut rig = sharing(ms(2));
    let stepped = Settings::budgeted().with(|s| s.steps = Steps::Fixed { step: FRAME, most: 1_000 });
    let sets = [(stepped, 500), (Settings::budgeted(), 20_000)]
        .map(|(settings, count)| add(&mut rig, settings, vec![(100.0, us(1)); count]));
    rig.frames(600);
    let [stepped, plain] =
        sets.map(|set| rig.ticks[set].iter().map(|(probe, _)| rig.ticks[set].pending(probe).unwrap()).max().unwrap());
    assert!(stepped <= plain * 3 / 2, "{stepped:?} against {plain:?}");
}

#[test]
fn far_objects_with_a_rate_take_only_what_that_needs() {
    for budget in [Budget::Share(1.0), Budget::Count(3_000), Budget::None] {
        let mut rig = sharing(ms(15));
        let settings = Settings::priority_async(budget).with(|s| {
            (s.tiers, s.last_tier) =
                (vec![Tier::above(0.5), Tier::above(0.01).every(ms(100))], Interval::Time(ms(1_000)));
        });
        let sets = [5.0, 100.0, 5_000.0]
            .map(|x| add(&mut rig, settings.clone(), vec![(x, us(5)); if x > 1_000.0 { 3_000 } else { 60 }]));
        rig.frames(60);
        let (rates, longest) = rates(&mut rig, &sets, 600);
        rates.into_iter().zip([60.0, 10.0, 1.0]).for_each(|(rate, expected)| assert_near(rate, expected, 0.01));
        assert!(longest <= us(5) * (60 + 10 + 50 + 8), "{longest:?} under {budget:?}");
        assert!(rig.ticks.stats().all(|stats| stats.scored < 1_000));
    }
}

#[test]
fn the_last_tier_lies_dormant_until_a_viewer_comes_near_and_loses_no_time() {
    let mut rig = sharing(ms(2));
    let settings = Settings::budgeted().with(|s| (s.tiers, s.last_tier) = (vec![Tier::above(0.1)], Interval::Never));
    let set = add(&mut rig, settings, (0..5_000).map(|i| (1_000.0 + i as f32, us(1))));
    let (first, _) = rig.ticks[set].iter().next().unwrap();
    rig.frames(100);
    rig.ticks.set_viewers(&[]);
    rig.frames(100);
    assert_eq!((rig.watch.now(), rig.ticks.explain(first).reason), (Duration::ZERO, Reason::Dormant));
    for frame in 0..200 {
        rig.ticks.set_viewers(&[Viewer::at([800.0 + frame as f32, 0.0, 0.0])]);
        rig.frames(1);
    }
    assert_eq!(rig.probe(first).lived, 400 * FRAME);
    assert!((55..=62).contains(&rig.probe(first).steps) && rig.ticks[set].stats().ticked <= 60);
}

#[test]
fn nothing_is_ranked_while_everything_fits_and_ranking_resumes_where_objects_now_stand() {
    let mut rig = sharing(ms(2));
    let sets: Vec<_> = (0..20).map(|_| add(&mut rig, Settings::budgeted(), vec![(500.0, us(1)); 50])).collect();
    rig.frames(5);
    let (walker, _) = rig.ticks[sets[7]].iter().next().unwrap();
    rig.ticks[sets[7]].get_mut(walker).unwrap().x = 0.0;
    rig.frames(5);
    assert!(rig.ticks.stats().all(|stats| (stats.ticked, stats.scored) == (50, 0)));

    rig.ticks[sets[0]].extend((0..20_000).map(|_| Probe::at(500.0)));
    assert!((0..3).all(|_| rig.timed_frame() <= ms(2)));
    let before = rig.probe(walker).steps;
    rig.frames(50);
    assert_eq!(rig.probe(walker).steps - before, 50);
}

#[test]
fn an_object_just_outside_a_crowd_that_must_tick_waits_under_a_second() {
    let mut rig = Rig::new(0);
    rig.ticks.set_viewers(&[Viewer::at([0.0; 3])]);
    let settings = Settings::priority_async(ms(2)).with(|s| s.priority = Priority::distance(20.0).always_within(10.0));
    let set = add(
        &mut rig,
        settings,
        [5.0; 110].into_iter().chain(square_kilometre(5_000, 3).map(|x| x + 12.0)).map(|x| (x, us(20))),
    );
    let probe = rig.ticks[set].insert(Probe { cost: us(20), ..Probe::at(11.0) });
    rig.frames(900);
    assert!(rig.probe(probe).steps > 15 && rig.probe(probe).longest_step < ms(1_000), "{:?}", rig.probe(probe));
}

#[test]
fn none_starves_under_a_count_that_charges_or_forced_ticks_cut_short() {
    struct Unit(f32, usize, u32);
    impl Tick for Unit {
        fn tick(&mut self, _: &(), cx: &mut Context<Self>) {
            self.2 += 1;
            cx.charge(self.1);
        }
        fn priority_input(&self) -> Option<PriorityInput> {
            Some(PriorityInput::at([self.0, 0.0, 0.0]))
        }
    }
    for (count, charge, radius) in [(500, 9, 0.01), (200, 0, 15.0)] {
        let mut ticks = Ticks::new(Jobs::new(1));
        let settings = Settings::priority_async(Budget::Count(count))
            .with(|s| s.priority = Priority::distance(20.0).always_within(radius));
        let set = ticks.add_set("units", settings).unwrap();
        ticks.set_viewers(&[Viewer::at([0.0; 3])]);
        ticks[set].extend((0..1_000).map(|i| Unit(0.05 + i as f32 * 0.1, charge, 0)));
        (0..300).for_each(|_| (ticks.begin_frame(FRAME), ticks.run(&mut ())).1);
        assert!(ticks[set].iter().all(|(_, unit)| unit.2 >= 5), "Count({count})");
    }
}

#[test]
fn a_count_ranks_by_what_ticks_charge_on_any_number_of_workers() {
    struct Unit(usize, u32);
    impl Tick for Unit {
        fn tick(&mut self, _: &(), cx: &mut Context<Self>) {
            self.1 += 1;
            cx.charge(self.0);
        }
        fn priority_input(&self) -> Option<PriorityInput> {
            Some(PriorityInput::at([100.0, 0.0, 0.0]))
        }
    }
    let play = |workers| {
        let mut ticks = Ticks::new(Jobs::new(workers));
        let set = ticks.add_set("units", Settings::all_cores(Budget::Count(500))).unwrap();
        ticks.set_viewers(&[Viewer::at([0.0; 3])]);
        ticks[set].extend((0..4_000).map(|i| Unit(i % 2 * 8, 0)));
        (0..1_000).for_each(|_| (ticks.begin_frame(FRAME), ticks.run(&mut ())).1);
        ticks[set].iter().map(|(_, unit)| unit.1).collect::<Vec<_>>()
    };
    let steps = play(0);
    let [cheap, dear] = [0, 1].map(|first| steps.iter().skip(first).step_by(2).sum::<u32>());
    assert_near(f64::from(cheap) / f64::from(dear), 3.0, 0.15);
    assert!(play(3) == steps);
}

#[test]
fn a_hungry_set_gets_what_a_later_user_with_small_needs_leaves() {
    let mut rig = sharing(ms(1));
    let set = add(&mut rig, Settings::budgeted(), vec![(50.0, us(1)); 10_000]);
    let (user, mut random) = (rig.ticks.add_budget_user("audio", 1.0).unwrap(), Rng::with_seed(1));
    for frame in 0..200 {
        rig.frames(1);
        user.spend(|_| rig.watch.spend(us(random.u64(50..=52))));
        assert!(frame < 5 || (930..=950).contains(&rig.ticks[set].stats().ticked), "{:?}", rig.ticks[set].stats());
    }
}

#[test]
fn a_rate_holds_and_uses_most_of_the_room_wherever_the_frame_is_ended() {
    #[derive(Clone, Copy, Debug, PartialEq)]
    enum End {
        Never,
        BeforeDrawing,
        BeforeWaiting,
        AfterWaiting,
    }
    let ends = [End::Never, End::BeforeDrawing, End::BeforeWaiting, End::AfterWaiting];
    for (end, has_display) in ends.into_iter().flat_map(|end| [(end, false), (end, true)]) {
        let mut rig = Rig::new(0);
        let set = add(&mut rig, Settings::round_robin(Budget::Share(1.0)), vec![(0.0, us(100)); 1_000]);
        let (mut late, mut ticking, mut all) = (0, Duration::ZERO, Duration::ZERO);
        for frame in 0..3_300 {
            let (start, end_if) = (rig.watch.now(), |rig: &mut Rig, now| (end == now).then(|| rig.ticks.end_frame()));
            rig.frames(1);
            end_if(&mut rig, End::BeforeDrawing);
            rig.watch.spend(ms(6));
            end_if(&mut rig, End::BeforeWaiting);
            if has_display {
                rig.watch.spend(FRAME - ns(((rig.watch.now() - start).as_nanos() % FRAME.as_nanos()) as u64));
            }
            end_if(&mut rig, End::AfterWaiting);
            if frame >= 300 {
                late += usize::from(rig.watch.now() - start > FRAME * 11 / 10);
                (ticking, all) = (ticking + rig.ticks[set].stats().spent, all + rig.watch.now() - start);
            }
        }
        let outcome = format!("{late} late, {:?} of {:?} with {end:?}, {has_display}", ticking / 3_000, all / 3_000);
        assert!(late <= 6 && all <= FRAME * 3_000 * 101 / 100 && ticking >= 3_000 * ms(8), "{outcome}");
    }
}

#[test]
fn a_rate_that_is_out_of_reach_does_not_keep_the_budget_at_its_floor() {
    let mut rig = Rig::new(0);
    rig.ticks.set_frame_budget(FrameBudget::Rate(144.0)).unwrap();
    let set = add(&mut rig, Settings::round_robin(Budget::Share(1.0)), vec![(0.0, us(100)); 1_000]);
    for _ in 0..900 {
        let spent = rig.timed_frame();
        rig.watch.spend(FRAME - spent);
    }
    assert!(rig.ticks[set].stats().spent > ms(6));
}

#[test]
fn budgets_hold_and_are_fair_on_a_clock_that_steps_by_a_millisecond() {
    for settings in [Settings::budgeted(), Settings::round_robin(Budget::Share(1.0)), Settings::priority_async(us(250))]
    {
        let (watch, mut random) = (Watch::default(), Rng::with_seed(7));
        let clock = watch.clone();
        let mut rig =
            Rig { ticks: Ticks::with_stopwatch(Jobs::new(0), move || ms(clock.now().as_millis() as u64)), watch };
        rig.ticks.set_frame_budget(FrameBudget::Time(ms(2))).unwrap();
        let sets = [(); 8].map(|()| add(&mut rig, settings.clone(), vec![(0.0, us(5)); 1_000]));
        let mut frame = |rig: &mut Rig| (rig.watch.spend(us(random.u64(14_000..15_000))), rig.timed_frame()).1;
        (0..300).for_each(|_| _ = frame(&mut rig));
        let before = sets.map(|set| rig.steps(set).iter().sum::<u32>());
        let mut frames: Vec<_> = (0..600).map(|_| frame(&mut rig)).collect();
        frames.sort();
        assert!((us(1_600)..=us(2_500)).contains(&frames[300]), "{:?} with {settings:?}", frames[300]);
        let ticks: Vec<_> = (0..8).map(|set| rig.steps(sets[set]).iter().sum::<u32>() - before[set]).collect();
        assert!(ticks.iter().all(|&ticks| (20_000..40_000).contains(&ticks)), "{ticks:?} with {settings:?}");
    }
}

#[test]
fn budgets_hold_after_the_clock_has_restarted() {
    let mut rig = Rig::new(0);
    let sets = [Settings::budgeted(), Settings::priority_async(ms(1))]
        .map(|settings| add(&mut rig, settings, vec![(0.0, us(10)); 5_000]));
    rig.frames(50);
    let before = sets.map(|set| rig.ticks[set].stats().spent);
    rig.watch.restart();
    for _ in 0..5 {
        rig.frames(1);
        for (set, before) in sets.into_iter().zip(before) {
            assert!(rig.ticks[set].stats().spent.abs_diff(before) < before / 8);
        }
    }
}

#[test]
fn objects_that_an_update_brings_near_a_viewer_tick_in_that_frame() {
    let mut rig = sharing(us(300));
    let settings = Settings::budgeted().with(|s| s.priority = Priority::distance(20.0).always_within(10.0));
    let set = add(&mut rig, settings, (0..150_000).map(|i| ((i * 7_919 % 150_000) as f32 * 0.2, us(1))));
    for _ in 0..100 {
        rig.ticks.begin_frame(FRAME);
        rig.ticks.update_all(set, |probe, dt| probe.x -= 30.0 * dt);
        rig.ticks.run(&mut rig.watch);
        let mut near = rig.ticks[set].iter().filter(|(_, probe)| probe.x.abs() < 10.0);
        assert!(near.all(|(handle, _)| rig.ticks[set].pending(handle) == Some(Duration::ZERO)));
    }
}

#[test]
fn shifting_the_origin_changes_no_tier_and_no_tick() {
    let play = |shifts: bool| {
        let mut rig = sharing(ms(1));
        let settings =
            Settings::priority_async(Budget::Count(300)).with(|s| s.tiers = vec![Tier::top(30), Tier::above(0.1)]);
        let set = add(&mut rig, settings, (0..20_000).map(|i| ((i * 7_919 % 20_000) as f32 / 16.0, us(1))));
        let mut changes: Vec<(Handle<Probe>, usize)> = Vec::new();
        for frame in 0..100 {
            let offset = if shifts && frame == 50 { -1_024.0 } else { 0.0 };
            rig.ticks.shift_origin([offset, 0.0, 0.0]);
            rig.ticks.update_all(set, |probe, _| probe.x += offset);
            rig.frames(1);
            changes.extend(rig.ticks[set].tier_changes().map(|change| (change.handle, change.to)));
        }
        (changes, rig.steps(set))
    };
    assert!(play(true) == play(false));
}
