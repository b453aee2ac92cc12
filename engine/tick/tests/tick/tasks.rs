//! Long tasks, timed sleep, and ticks that say what they cost.

use std::time::Duration;

use hemiola_tick::{Budget, Context, Jobs, Replay, Settings, Steps, Tick, Ticks};

use crate::rig::{FRAME, Probe, Rig, Watch, ms, strategies, us};

/// A search in slices of 100 µs. With none left it ticks in 1 µs.
#[derive(Default)]
struct Search {
    slices: u32,
    lived: Duration,
}

impl Tick<Watch> for Search {
    fn tick(&mut self, watch: &Watch, cx: &mut Context<Self>) {
        self.lived += cx.elapsed();
        watch.spend(if self.slices > 0 { us(100) } else { us(1) });
        self.slices = self.slices.saturating_sub(1);
        if self.slices > 0 {
            cx.tick_again();
        }
    }
}

#[test]
fn orders_for_many_start_soon_and_overrun_no_frame() {
    for settings in &strategies(ms(2))[2..] {
        let mut rig = Rig::new(0);
        let set = rig.ticks.add_set("searches", settings.clone()).unwrap();
        let units: Vec<_> = (0..200_000).map(|_| rig.ticks[set].insert(Search::default())).collect();
        rig.frames(3);
        let ordered = &units[150_000..150_200];
        for &unit in ordered {
            rig.ticks[set].get_mut(unit).unwrap().slices = 1;
            assert!(rig.ticks[set].tick_soon(unit));
        }
        // 20 ms of work in half of each budget. Taking turns would reach them after 75 frames.
        for _ in 0..22 {
            rig.frames(1);
            let stats = rig.ticks[set].stats();
            assert!(stats.overshoot <= us(400) && stats.ticked > 500, "{stats:?}");
        }
        assert!(ordered.iter().all(|&unit| rig.ticks[set].get(unit).unwrap().slices == 0), "{settings:?}");
    }
}

#[test]
fn a_long_task_fills_the_budget_with_its_slices() {
    for settings in &strategies(ms(2))[2..] {
        let mut rig = Rig::new(1);
        let set = rig.ticks.add_set("searches", settings.clone()).unwrap();
        let search = rig.ticks[set].insert(Search { slices: 1_000, ..Search::default() });
        rig.ticks[set].extend((0..20).map(|_| Search::default()));
        let mut frames = 0;
        while rig.ticks[set].get(search).unwrap().slices > 0 {
            rig.frames(1);
            frames += 1;
            assert_eq!(rig.ticks[set].stats().overshoot, Duration::ZERO, "{settings:?}");
        }
        assert!(frames <= 55, "{frames} frames with {settings:?}");
        assert_eq!(rig.ticks[set].get(search).unwrap().lived, frames * FRAME);
    }
}

#[test]
fn long_tasks_take_equal_turns_and_leave_the_others_half() {
    let mut rig = Rig::new(0);
    let set = rig.ticks.add_set("searches", Settings::round_robin(ms(2))).unwrap();
    let searches = [(); 7].map(|()| rig.ticks[set].insert(Search { slices: 10_000, ..Search::default() }));
    rig.ticks[set].extend((0..50_000).map(|_| Search::default()));
    let left = |rig: &Rig| searches.map(|search| rig.ticks[set].get(search).unwrap().slices);
    rig.frames(5);
    let before = left(&rig);
    for _ in 0..40 {
        rig.frames(1);
        let stats = rig.ticks[set].stats();
        assert!(stats.ticked >= 900 && stats.spent > us(1_990), "{stats:?}");
    }
    let done: Vec<_> = before.iter().zip(left(&rig)).map(|(before, left)| before - left).collect();
    assert!(done.iter().all(|&slices| slices.abs_diff(done[0]) <= 1 && slices > 50), "{done:?}");
}

#[test]
fn a_task_that_never_ends_cannot_hang_a_frame_with_no_budget() {
    let mut rig = Rig::new(0);
    let set = rig.ticks.add_set("searches", Settings::batched()).unwrap();
    rig.ticks[set].insert(Search { slices: u32::MAX, ..Search::default() });
    rig.ticks[set].extend((0..1_000).map(|_| Search { slices: 2, ..Search::default() }));
    rig.frames(1);
    assert_eq!(rig.ticks[set].stats().extra_slices, 1_024 + 1_000);
    for _ in 0..3 {
        rig.frames(1);
        assert_eq!((rig.ticks[set].stats().ticked, rig.ticks[set].stats().extra_slices), (1_001, 1_024));
    }
}

#[test]
fn a_replay_repeats_the_slices_and_what_they_saw_of_the_clock() {
    struct Watcher(u64);
    impl Tick for Watcher {
        fn tick(&mut self, _: &(), cx: &mut Context<Self>) {
            let left = cx.time_left().unwrap();
            self.0 = self.0.wrapping_mul(31).wrapping_add(left.as_nanos() as u64);
            if self.0.is_multiple_of(3) {
                cx.tick_again();
            }
        }
    }
    for settings in &strategies(us(300))[2..] {
        let game = |workers| {
            let mut ticks = Ticks::new(Jobs::new(workers));
            let set = ticks.add_set("watchers", settings.clone()).unwrap();
            ticks[set].extend((0..2_000).map(Watcher));
            (ticks, set)
        };
        let play = |(ticks, set): &mut (Ticks, hemiola_tick::SetId<Watcher>)| {
            (0..20).for_each(|_| (ticks.begin_frame(FRAME), ticks.run(&mut ())).1);
            ticks[*set].iter().map(|(_, watcher)| watcher.0).collect::<Vec<_>>()
        };
        let (mut live, mut again) = (game(1), game(3));
        live.0.record();
        let seen = play(&mut live);
        again.0.replay(hemiola_tick::Recording::from_bytes(&live.0.take_recording().unwrap().to_bytes()).unwrap());
        assert!(play(&mut again) == seen && again.0.replay_status() == Replay::Finished, "{settings:?}");
    }
}

#[test]
fn a_timed_sleeper_costs_nothing_and_ticks_when_its_time_has_come() {
    for settings in strategies(Budget::Count(10)) {
        let mut rig = Rig::new(1);
        let (set, probes) = rig.add_field(settings.clone(), 1_000, us(1));
        let (sleeper, woken, kept) = (probes[1], probes[2], probes[3]);
        assert!([sleeper, woken, kept].iter().all(|&probe| rig.ticks[set].sleep_for(probe, ms(95))));
        assert!(rig.ticks[set].wake(woken) && rig.ticks[set].sleep(woken) && rig.ticks[set].sleep_for(kept, ms(500)));
        (0..9).for_each(|_| rig.frame_of(ms(10)));
        assert_eq!((rig.probe(sleeper).steps, rig.ticks[set].stats().asleep), (0, 3));
        rig.frame_of(ms(10));
        assert_eq!((rig.probe(sleeper).steps, rig.probe(sleeper).lived), (1, ms(10)), "{settings:?}");
        assert_eq!(rig.ticks[set].stats().asleep, 2);
    }
}

#[test]
fn ticks_that_say_what_they_cost_let_a_count_bound_the_frame() {
    struct Unit(usize);
    impl Tick<Watch> for Unit {
        fn tick(&mut self, watch: &Watch, cx: &mut Context<Self>) {
            watch.spend(us(1 + self.0 as u64));
            cx.charge(self.0);
        }
    }
    for settings in &strategies(Budget::Count(2_000))[2..] {
        let mut rig = Rig::new(2);
        let set = rig.ticks.add_set("units", settings.clone()).unwrap();
        rig.ticks[set].extend((0..5_000).map(|i| Unit(if (1_000..1_400).contains(&i) { 49 } else { 0 })));
        let over = if settings.ticking == hemiola_tick::Place::Parallel { 64 * 50 } else { 50 };
        for _ in 0..30 {
            let before = rig.watch.now();
            rig.frames(1);
            assert!((us(1_950)..us(2_000 + over)).contains(&(rig.watch.now() - before)), "{settings:?}");
        }
    }
}

#[test]
fn blending_by_the_step_fraction_moves_evenly_at_any_frame_rate() {
    for frame in [us(6_944), us(4_167), ms(45)] {
        let mut rig = Rig::new(0);
        let (set, _) =
            rig.add("probes", Settings::batched().with(|s| s.steps = Steps::Fixed { step: ms(20), most: 8 }), 0);
        let probe = rig.ticks[set].insert(Probe::at(0.0));
        (0..10).for_each(|_| rig.frame_of(frame));
        for _ in 0..500 {
            let before = rig.ticks[set].draw_time();
            rig.frame_of(frame);
            let (drawn, fraction) = (rig.ticks[set].draw_time(), rig.ticks[set].step_fraction());
            assert!((drawn - before).abs_diff(frame) < us(1));
            assert!(drawn.abs_diff(rig.probe(probe).lived - ms(20).mul_f32(1.0 - fraction)) < us(1));
        }
    }
}

#[test]
fn tasks_get_their_half_when_the_others_are_overdue() {
    for (budget, frames) in [(Budget::Time(ms(2)), 105), (Budget::Count(2_000), 3)] {
        let mut rig = Rig::new(0);
        let set =
            rig.ticks.add_set("searches", Settings::round_robin(budget).with(|s| s.max_wait = Some(ms(20)))).unwrap();
        let search = rig.ticks[set].insert(Search { slices: 1_000, ..Search::default() });
        rig.ticks[set].extend((0..50_000).map(|_| Search::default()));
        rig.frames(frames);
        assert_eq!(rig.ticks[set].get(search).unwrap().slices, 0, "{budget:?}");
    }
}

#[test]
fn slices_longer_than_the_budget_leave_the_others_their_half_over_time() {
    struct Hog(bool);
    impl Tick<Watch> for Hog {
        fn tick(&mut self, watch: &Watch, cx: &mut Context<Self>) {
            watch.spend(if self.0 { us(2_100) } else { us(1) });
            if self.0 {
                cx.tick_again();
            }
        }
    }
    let mut rig = Rig::new(0);
    let set = rig.ticks.add_set("hogs", Settings::round_robin(ms(2))).unwrap();
    rig.ticks[set].extend((0..200_000).map(|i| Hog(i == 0)));
    let ticked: usize = (0..100).map(|_| (rig.frames(1), rig.ticks[set].stats().ticked).1).sum();
    assert!((90_000..115_000).contains(&ticked), "{ticked}");
}

#[test]
fn a_sleeper_that_a_message_wakes_can_ask_for_a_tick() {
    struct Unit(Option<hemiola_tick::Handle<Unit>>, u32);
    impl Tick for Unit {
        fn tick(&mut self, _: &(), cx: &mut Context<Self>) {
            self.1 += 1;
            self.0.take().into_iter().for_each(|other| cx.send(other, ()));
        }
    }
    impl hemiola_tick::Receive<()> for Unit {
        fn receive(&mut self, (): (), cx: &mut Context<Self>) {
            cx.tick_again();
            cx.wake(cx.handle());
        }
    }
    let mut ticks = Ticks::new(Jobs::new(0));
    let set = ticks.add_set("units", Settings::round_robin(Budget::Count(10))).unwrap();
    let units: Vec<_> = (0..500).map(|_| ticks[set].insert(Unit(None, 0))).collect();
    ticks[set].sleep(units[400]);
    ticks[set].get_mut(units[0]).unwrap().0 = Some(units[400]);
    (0..2).for_each(|_| (ticks.begin_frame(FRAME), ticks.run(&mut ())).1);
    assert_eq!(ticks[set].get(units[400]).unwrap().1, 1);
}

#[test]
fn many_timed_sleepers_wake_over_several_frames_and_a_replay_follows() {
    let play = |recording, read: Duration| {
        let mut watch = Watch::default();
        let clock = watch.clone();
        let mut ticks = Ticks::with_stopwatch(Jobs::new(0), move || (clock.spend(read), clock.now()).1);
        let set = ticks.add_set("probes", Settings::round_robin(us(800))).unwrap();
        for _ in 0..20_000 {
            let probe = ticks[set].insert(Probe::at(0.0));
            ticks[set].sleep_for(probe, FRAME);
        }
        match recording {
            Some(recording) => ticks.replay(recording),
            None => ticks.record(),
        }
        let asleep = [(); 4].map(|()| (ticks.begin_frame(FRAME), ticks.run(&mut watch), ticks[set].stats().asleep).2);
        (asleep, ticks.take_recording())
    };
    let (asleep, recording) = play(None, us(1));
    assert!(asleep[0] > 10_000 && asleep[3] == 0, "{asleep:?}");
    assert_eq!(play(recording, Duration::ZERO).0, asleep);
}
