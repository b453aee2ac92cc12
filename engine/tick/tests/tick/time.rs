//! Elapsed time, intervals, clocks and steps.

use std::time::Duration;

use hemiola_tick::{Budget, Clock, Context, Interval, Jobs, Settings, Steps, Tick, Ticks, Viewer};

use crate::rig::{FRAME, Rig, ms, strategies, us};

#[test]
fn time_delivered_and_time_pending_add_up_exactly() {
    let mut random = fastrand::Rng::with_seed(4);
    for settings in strategies(us(40)) {
        for interval in [Interval::Frames(1), Interval::Frames(3), Interval::Time(ms(70))] {
            let mut rig = Rig::new(1);
            let (set, _) = rig.add("probes", settings.clone().with(|s| s.interval = interval), 300);
            rig.ticks.set_viewers(&[Viewer::at([0.0; 3])]);
            let mut total = Duration::ZERO;
            for _ in 0..200 {
                let delta = Duration::from_nanos(random.u64(5_000_000..30_000_000));
                total += delta;
                rig.frame_of(delta);
            }
            for (handle, probe) in rig.ticks[set].iter() {
                assert!(probe.steps > 0, "{settings:?} {interval:?}");
                assert_eq!(probe.lived + rig.ticks[set].pending(handle).unwrap(), total);
            }
        }
    }
}

#[test]
fn a_set_that_runs_every_second_frame_ticks_five_times_in_ten() {
    let mut rig = Rig::new(0);
    let (set, probes) = rig.add("probes", Settings::batched().with(|s| s.interval = Interval::Frames(2)), 3);
    rig.ticks[set].always_tick(probes[2], true);
    rig.frames(10);
    assert_eq!(rig.steps(set), [5, 5, 10]);
    assert!(probes.iter().all(|&probe| rig.probe(probe).lived == 10 * FRAME));
}

#[test]
fn objects_that_join_together_are_spread_over_their_interval() {
    for settings in [Settings::batched(), Settings::priority_async(Budget::None)] {
        let mut rig = Rig::new(1);
        let (set, _) = rig.add("probes", settings.with(|s| s.interval = Interval::Time(ms(1_000))), 60_000);
        rig.ticks.set_viewers(&[Viewer::at([0.0; 3])]);
        for frame in 0..180 {
            rig.frames(1);
            let ticked = rig.ticks[set].stats().ticked;
            assert!((990..=1_010).contains(&ticked), "{ticked} in frame {frame}");
        }
        let steps = rig.steps(set);
        assert!(steps.iter().all(|steps| (2..=4).contains(steps)));
        assert!(steps.iter().filter(|&&steps| steps == 3).count() > 59_000);
    }
}

#[test]
fn catching_up_is_capped_and_the_lost_time_reported() {
    let mut rig = Rig::new(0);
    let (set, probes) =
        rig.add("probes", Settings::batched().with(|s| s.steps = Steps::Fixed { step: ms(10), most: 4 }), 1);
    rig.ticks[set].get_mut(probes[0]).unwrap().cost = ms(25);

    // Each frame is as long as the ticks of the one before.
    let mut delta = ms(10);
    for _ in 0..20 {
        let before = rig.watch.now();
        rig.frame_of(delta);
        delta = rig.watch.now() - before;
    }
    assert_eq!((delta, rig.ticks[set].stats().dropped), (ms(100), ms(60)));

    let before = rig.probe(probes[0]).lived;
    rig.frame_of(Duration::from_secs(3_600));
    assert_eq!(rig.probe(probes[0]).lived - before, ms(40));
    assert_eq!(rig.ticks[set].stats().dropped, Duration::from_secs(3_600) - ms(40));
}

#[test]
fn a_long_wait_is_given_whole_capped_or_split() {
    let cases = [
        (Steps::Whole, 1, ms(100), ms(100)),
        (Steps::Cap(ms(30)), 1, ms(30), ms(30)),
        (Steps::Split { step: ms(30), most: 10 }, 4, ms(25), ms(100)),
        (Steps::Split { step: ms(30), most: 2 }, 2, ms(30), ms(60)),
    ];
    for (steps, count, longest, lived) in cases {
        let mut rig = Rig::new(0);
        let (set, probes) = rig.add("probes", Settings::batched().with(|s| s.steps = steps), 2);
        rig.frame_of(ms(100));
        let probe = rig.probe(probes[1]);
        assert_eq!((probe.steps, probe.longest_step, probe.lived), (count, longest, lived), "{steps:?}");
        assert_eq!(rig.ticks[set].stats().dropped, ms(100) - lived);
    }
}

#[test]
fn an_object_that_sleeps_itself_keeps_the_time_of_its_other_steps() {
    struct Dozer(u32);
    impl Tick for Dozer {
        fn tick(&mut self, _: &(), cx: &mut Context<Self>) {
            self.0 += 1;
            if self.0 == 2 {
                cx.sleep(cx.handle());
            }
        }
    }
    let mut ticks = Ticks::new(Jobs::new(0));
    let settings = Settings::batched().with(|s| s.steps = Steps::Split { step: ms(10), most: 10 });
    let set = ticks.add_set("dozers", settings).unwrap();
    let handles = [0, 10].map(|steps| ticks[set].insert(Dozer(steps)));
    ticks.begin_frame(ms(50));
    ticks.run(&mut ());
    assert_eq!(handles.map(|handle| ticks[set].get(handle).unwrap().0), [2, 15]);
    assert_eq!((ticks[set].pending(handles[0]), ticks[set].stats().lost_time), (Some(ms(30)), Duration::ZERO));
}

#[test]
fn a_fixed_step_takes_one_step_a_frame_under_jitter() {
    let mut rig = Rig::new(0);
    let settings = Settings::batched().with(|s| s.steps = Steps::Fixed { step: FRAME, most: 8 });
    let (_, probes) = rig.add("probes", settings, 1);
    let (mut random, mut total) = (fastrand::Rng::with_seed(10), Duration::ZERO);
    for frame in 1..=10_000 {
        let delta = FRAME - us(300) + us(random.u64(0..=600));
        total += delta;
        rig.frame_of(delta);
        assert_eq!(rig.probe(probes[0]).steps, frame);
        assert!(rig.probe(probes[0]).lived.abs_diff(total) <= 4 * FRAME);
    }
}

#[test]
fn a_fixed_step_follows_true_time_at_any_frame_rate() {
    for delta in [us(1_000), us(6_944), us(16_683), us(20_000), us(34_000), ms(100)] {
        let mut rig = Rig::new(0);
        let settings = Settings::batched().with(|s| s.steps = Steps::Fixed { step: FRAME, most: 8 });
        let (_, probes) = rig.add("probes", settings, 1);
        (0..20_000).for_each(|_| rig.frame_of(delta));
        let probe = rig.probe(probes[0]);
        assert_eq!(probe.lived, probe.steps * FRAME);
        assert!(probe.lived.abs_diff(20_000 * delta) <= 4 * FRAME, "{delta:?}");
    }
}

#[test]
fn a_pause_stops_game_time_and_not_the_camera() {
    let mut rig = Rig::new(1);
    let (_, game) = rig.add("game", Settings::priority_async(Budget::Count(1)), 1);
    let (_, camera) = rig.add("camera", Settings::batched().with(|s| s.clock = Clock::Real), 1);
    let (_, slow) = rig.add("slow", Settings::batched().with(|s| s.time_scale = 0.5), 1);
    for (paused, frames) in [(false, 50), (true, 500), (false, 50)] {
        rig.ticks.set_paused(paused);
        (0..frames).for_each(|_| rig.frame_of(ms(20)));
    }
    let [game, camera, slow] = [game[0], camera[0], slow[0]].map(|handle| rig.probe(handle));
    assert_eq!((game.lived, game.longest_step), (ms(2_000), ms(20)));
    assert_eq!((camera.lived, camera.steps), (ms(12_000), 600));
    assert_eq!((slow.lived, slow.longest_step), (ms(1_000), ms(10)));
}

#[test]
fn the_game_clock_and_a_set_multiply_their_speeds() {
    let mut rig = Rig::new(0);
    let (set, probes) = rig.add("probes", Settings::batched().with(|s| s.time_scale = 0.5), 1);
    rig.ticks.set_time_scale(8.0).unwrap();
    rig.frame_of(ms(10));
    rig.ticks.configure(set, |s| s.paused = true).unwrap();
    rig.frame_of(ms(10));
    assert_eq!((rig.probe(probes[0]).lived, rig.ticks[set].time()), (ms(40), ms(40)));
}

#[test]
fn the_longest_durations_overflow_nothing() {
    for settings in strategies(Duration::MAX) {
        let mut rig = Rig::new(0);
        let settings =
            settings.with(|s| (s.max_frame, s.max_wait, s.time_scale) = (Duration::MAX, Some(Duration::MAX), 1e6));
        let (set, _) = rig.add("probes", settings, 5);
        (0..3).for_each(|_| rig.frame_of(Duration::MAX));
        assert_eq!(rig.steps(set), [2; 5], "its clock has stopped after 64 years");
    }
}
