//! Promises that once broke where settings met.

use std::time::Duration;

use hemiola_tick::{
    Budget, Context, Handle, Interval, Jobs, Overload, Phase, PriorityInput, Reason, Receive, Replay, Settings, Tick,
    Ticks, Viewer,
};
use hemiola_trace::AllocationMeter;

use crate::rig::{FRAME, Probe, Rig, fail, ms, panics, strategies, us};

const SECOND: Duration = Duration::from_secs(1);
const HOUR: Duration = Duration::from_secs(3_600);

#[test]
fn the_longest_wait_holds_while_objects_sleep_wake_and_leave() {
    let mut random = fastrand::Rng::with_seed(1);
    for settings in [Budget::Count(5), Budget::Time(us(5))].into_iter().flat_map(strategies) {
        for interval in [Interval::Frames(1), Interval::Frames(7), Interval::Time(SECOND)] {
            let mut rig = Rig::new(1);
            let settings = settings
                .clone()
                .with(|s| (s.interval, s.max_wait, s.overload) = (interval, Some(SECOND), Overload::KeepMaxWait));
            let (set, mut probes) = rig.add_field(settings.clone(), 1_000, us(1));
            random.shuffle(&mut probes);
            for frame in 0..300 {
                for _ in 0..10 {
                    rig.ticks[set].sleep(probes[random.usize(..1_000)]);
                    rig.ticks[set].wake(probes[random.usize(..1_000)]);
                }
                probes[..if frame == 100 { 800 } else { 0 }].iter().for_each(|&probe| _ = rig.ticks[set].remove(probe));
                rig.frames(1);
            }
            for (handle, probe) in rig.ticks[set].iter() {
                let wait = probe.longest_step.max(rig.ticks[set].pending(handle).unwrap());
                assert!(wait <= SECOND, "{wait:?} with {settings:?}");
            }
        }
    }
}

#[test]
fn a_timed_interval_keeps_its_rate_in_every_kind_of_set() {
    for budget in [Budget::None, Budget::Count(900), Budget::Time(ms(2))] {
        for settings in [Settings::round_robin(budget), Settings::priority_async(budget)] {
            let mut rig = Rig::new(0);
            let (set, _) = rig.add_field(settings.clone().with(|s| s.interval = Interval::Time(ms(40))), 1_000, us(1));
            rig.frames(3_600);
            let steps = rig.steps(set);
            let range = (steps.iter().min().unwrap(), steps.iter().max().unwrap());
            assert!(*range.0 >= 1_499 && *range.1 <= 1_501, "{range:?} with {settings:?}");
        }
    }
}

#[test]
fn newcomers_beside_the_viewer_do_not_stretch_the_interval_of_the_others() {
    for settings in [Settings::batched(), Settings::priority_async(Budget::None)] {
        let mut rig = Rig::new(0);
        let (set, mut probes) = rig.add_field(settings.with(|s| s.interval = Interval::Time(SECOND)), 1_000, us(1));
        for frame in 0..3_600 {
            for reborn in &mut probes[frame % 20 * 5..][..5] {
                rig.ticks[set].remove(*reborn);
                *reborn = rig.ticks[set].insert(Probe::at(0.0));
            }
            rig.frames(1);
        }
        let longest = rig.ticks[set].iter().map(|(_, probe)| probe.longest_step).max().unwrap();
        assert!(longest <= SECOND + us(1), "{longest:?}");
        assert!(probes[100..].iter().all(|&probe| (59..=62).contains(&rig.probe(probe).steps)));
    }
}

#[test]
fn waits_of_days_work_in_a_ranked_set() {
    let hours = |settings: Settings, count: usize| {
        let mut rig = Rig::new(0);
        rig.ticks.set_time_scale(3_600.0).unwrap();
        let (set, probes) = rig.add_field(settings, count, us(1));
        (0..1_000).for_each(|_| rig.frame_of(ms(100)));
        (rig, set, probes)
    };
    for budget in [Budget::None, Budget::Count(50)] {
        let (rig, set, probes) =
            hours(Settings::priority_async(budget).with(|s| s.interval = Interval::Time(10 * HOUR)), 300);
        assert!(rig.steps(set).iter().all(|steps| (9..=11).contains(steps)));
        assert!(probes.iter().all(|&probe| matches!(rig.ticks.explain(probe).reason, Reason::NotDue | Reason::Ticked)));
    }
    let (rig, set, _) =
        hours(Settings::priority_async(Budget::Count(100)).with(|s| s.max_wait = Some(24 * HOUR)), 20_000);
    let waits =
        rig.ticks[set].iter().map(|(handle, probe)| probe.longest_step.max(rig.ticks[set].pending(handle).unwrap()));
    let longest = waits.max().unwrap();
    assert!(longest > 20 * HOUR && longest <= 24 * HOUR, "{longest:?}");
}

#[test]
fn a_fed_input_is_kept_for_a_queued_object_and_through_any_settings() {
    let mut ticks: Ticks = Ticks::new(Jobs::new(0));
    let set = ticks.add_driven_set::<u32>("ids", Settings::priority_async(Budget::Count(10)), |_| None).unwrap();
    ticks.set_viewers(&[Viewer::at([0.0; 3])]);
    let far: Vec<_> = (0..1_000).map(|_| ticks[set].insert(0)).collect();
    ticks[set].feed(far.iter().map(|&handle| (handle, PriorityInput::at([5_000.0, 0.0, 0.0]))));
    let near = ticks[set].remote().insert(0);
    ticks[set].feed([(near, PriorityInput::at([0.0; 3]))]);
    for budget in [Budget::Count(10), Budget::None, Budget::Count(10)] {
        ticks.configure(set, |s| s.budget = budget).unwrap();
        let before = ticks[set].get(near).copied().unwrap_or(0);
        for _ in 0..50 {
            ticks.begin_frame(FRAME);
            ticks.run_set(set, |steps, _| *steps += 1);
        }
        assert_eq!(ticks[set].get(near), Some(&(before + 50)));
    }
}

#[test]
fn each_gives_every_object_of_a_slice_its_own_handle() {
    struct Spark(u32);
    impl Tick for Spark {
        fn tick(&mut self, _: &(), cx: &mut Context<Self>) {
            if self.0 % 3 == 2 {
                cx.remove(cx.handle());
            }
        }
        fn tick_slice(sparks: &mut [Self], world: &(), cx: &mut Context<Self>) {
            cx.each(sparks, |spark, cx| spark.tick(world, cx));
        }
    }
    let mut ticks = Ticks::new(Jobs::new(0));
    let set = ticks.add_set("sparks", Settings::batched()).unwrap();
    ticks[set].extend((0..300).map(Spark));
    ticks.begin_frame(FRAME);
    ticks.run(&mut ());
    assert!(ticks[set].len() == 200 && ticks[set].iter().all(|(_, spark)| spark.0 % 3 != 2));
}

#[derive(Default, Debug, PartialEq, Clone)]
struct Fragile {
    lived: Duration,
    received: u32,
    panics_in_tick: bool,
    panics_on_receipt: bool,
}

impl Tick for Fragile {
    fn tick(&mut self, _: &(), cx: &mut Context<Self>) {
        if std::mem::take(&mut self.panics_in_tick) {
            fail();
        }
        self.lived += cx.elapsed();
        cx.send(cx.handle(), ());
    }
}

impl Receive<()> for Fragile {
    fn receive(&mut self, (): (), _: &mut Context<Self>) {
        if std::mem::take(&mut self.panics_on_receipt) {
            fail();
        }
        self.received += 1;
    }
}

#[test]
fn a_panic_affects_only_its_culprit_and_a_replay_repeats_it() {
    for settings in strategies(Budget::Count(2_000)) {
        let play = |recording| {
            let mut ticks = Ticks::new(Jobs::new(2));
            let set = ticks.add_set("fragile", settings.clone()).unwrap();
            let handles: Vec<_> = (0..2_000).map(|_| ticks[set].insert(Fragile::default())).collect();
            match recording {
                Some(recording) => ticks.replay(recording),
                None => ticks.record(),
            }
            let panicked = [1, 2, 3, 4].map(|frame| {
                ticks[set].get_mut(handles[500]).unwrap().panics_in_tick = frame == 2;
                ticks[set].get_mut(handles[700]).unwrap().panics_on_receipt = frame == 3;
                ticks.begin_frame(FRAME);
                panics(|| ticks.run(&mut ()))
            });
            assert_eq!(panicked, [false, true, true, false]);
            for (index, (_, object)) in ticks[set].iter().enumerate() {
                let expected = ((4 - u32::from(index == 500)) * FRAME, 4 - u32::from(index == 500 || index == 700));
                assert_eq!((object.lived, object.received), expected, "{index} with {settings:?}");
            }
            (ticks.take_recording(), ticks.replay_status())
        };
        assert_eq!(play(play(None).0).1, Replay::Finished);
    }
}

#[test]
fn draining_takes_the_objects_that_a_remote_has_queued_too() {
    let mut rig = Rig::new(0);
    let (set, probes) = rig.add("probes", Settings::priority_async(ms(1)), 3);
    let remote = rig.ticks[set].remote();
    remote.insert(Probe::at(3.0));
    remote.remove(probes[1]);
    assert_eq!(rig.ticks[set].drain().map(|probe| probe.x).collect::<Vec<_>>(), [0.0, 2.0, 3.0]);
    rig.frames(1);
    assert!(rig.ticks[set].is_empty());
}

#[test]
fn nothing_piles_up_while_objects_come_and_go_in_a_pause() {
    for settings in [Settings::batched(), Settings::priority_async(ms(1))] {
        let (mut rig, meter) = (Rig::new(0), AllocationMeter::new());
        let _counted = meter.enter();
        let (set, _) = rig.add("probes", settings, 100);
        rig.ticks.publish(set);
        rig.ticks.set_paused(true);
        let mut bytes_after = |frames: usize| {
            for _ in 0..frames {
                let probes = [(); 100].map(|()| rig.ticks[set].insert(Probe::at(0.0)));
                for probe in probes {
                    let set = &mut rig.ticks[set];
                    assert!(set.always_tick(probe, true) && set.tick_next_frame(probe) && set.sleep_for(probe, SECOND));
                    set.remove(probe);
                }
                rig.frames(1);
            }
            meter.live_bytes()
        };
        assert_eq!(bytes_after(300), bytes_after(2_000));
    }
}

#[test]
fn ten_times_the_sets_take_ten_times_the_memory_and_clock_reads_with_chains_and_phases() {
    let cost = |count: usize| {
        let reads = crate::rig::Watch::default();
        let (meter, counter) = (AllocationMeter::new(), reads.clone());
        let _counted = meter.enter();
        let mut ticks = Ticks::with_stopwatch(Jobs::new(0), move || (counter.spend(us(1)), Duration::ZERO).1);
        for number in 0..count {
            let settings = Settings::round_robin(Budget::Share(1.0)).with(|s| {
                s.phase = Phase(if number < count / 2 { 0 } else { number as i32 });
                s.after.extend(number.checked_sub(1).map(|before| format!("link {before} of {count}")));
            });
            let set = ticks.add_set(&format!("link {number} of {count}"), settings).unwrap();
            ticks[set].insert(Fragile::default());
        }
        ticks.begin_frame(FRAME);
        ticks.run(&mut ());
        assert!(ticks.stats().all(|stats| stats.ticked == 1));
        [meter.allocations() as f64, meter.live_bytes() as f64, reads.now().as_secs_f64()]
    };
    let (few, many) = (cost(600), cost(6_000));
    assert!(few.iter().zip(many).all(|(few, many)| many < 12.0 * few), "{few:?} and {many:?}");
}

#[test]
fn a_message_can_act_from_the_time_that_it_was_sent() {
    #[derive(Default)]
    struct Troll {
        damage: f32,
        poisoned_at: Option<Duration>,
        victim: Option<Handle<Troll>>,
    }
    impl Tick for Troll {
        fn tick(&mut self, _: &(), cx: &mut Context<Self>) {
            self.damage += self.poisoned_at.map_or(0.0, |time| 10.0 * cx.dt_since(time));
            self.victim.take().into_iter().for_each(|victim| cx.send(victim, ()));
        }
    }
    impl Receive<()> for Troll {
        fn receive(&mut self, (): (), cx: &mut Context<Self>) {
            self.poisoned_at = Some(cx.time());
        }
    }
    let mut ticks = Ticks::new(Jobs::new(0));
    let set = ticks.add_set("trolls", Settings::batched().with(|s| s.interval = Interval::Frames(55))).unwrap();
    let victim = ticks[set].insert(Troll::default());
    let attacker = ticks[set].insert(Troll { victim: Some(victim), ..Troll::default() });
    for frame in 1..=110 {
        if frame == 50 {
            ticks[set].tick_next_frame(attacker);
        }
        ticks.begin_frame(ms(100));
        ticks.run(&mut ());
        if frame % 55 == 0 {
            assert_eq!(ticks[set].get(victim).unwrap().damage, (frame - 50) as f32);
        }
    }
}
