//! Settings that are refused, and settings that change.

use std::time::Duration;

use hemiola_tick::{Budget, Context, Error, FrameBudget, Interval, LocalTick, Phase, Priority, Settings, Steps};

use crate::rig::{FRAME, Probe, Rig, Watch, ms};

#[test]
fn bad_settings_are_refused_with_their_cause_and_change_nothing() {
    type Change = fn(&mut Settings);
    let cases: [(Change, &str); 13] = [
        (|s| s.interval = Interval::Frames(0), "interval"),
        (|s| s.interval = Interval::Time(Duration::ZERO), "interval"),
        (|s| s.budget = Budget::Share(f32::NAN), "share"),
        (|s| s.last_tier = Interval::Frames(2), "last_tier"),
        (|s| s.last_tier = Interval::Never, "needs tiers"),
        (|s| s.max_wait = Some(Duration::ZERO), "max_wait"),
        (|s| (s.max_wait, s.interval) = (Some(ms(1)), Interval::Time(ms(2))), "shorter than the interval"),
        (|s| s.time_scale = -1.0, "time_scale"),
        (|s| s.steps = Steps::Fixed { step: ms(1), most: 0 }, "steps"),
        (|s| s.priority = Priority::distance(0.0), "falloff"),
        (|s| s.priority = Priority::visibility(1.0, 2.0), "hidden"),
        (|s| s.priority = Priority::round_robin().always_within(1.0), "always_within"),
        (|s| s.after.push("nobody".into()), "`nobody`"),
    ];
    let mut rig = Rig::new(0);
    let (set, _) = rig.add("probes", Settings::batched(), 1);
    for (change, cause) in cases {
        let message = rig.ticks.configure(set, change).unwrap_err().to_string();
        assert!(message.contains("`probes`") && message.contains(cause), "{message}");
        assert!(rig.ticks.add_set::<Probe>("other", Settings::batched().with(change)).is_err());
        rig.frames(1);
    }
    assert_eq!((rig.steps(set), rig.ticks.stats().len()), (vec![13], 1));
    assert_eq!(rig.ticks.set_frame_budget(FrameBudget::Rate(0.0)), Err(Error::FrameRate));
    assert_eq!(rig.ticks.set_time_scale(f32::NAN), Err(Error::TimeScale));
}

#[test]
fn errors_of_order_name_the_sets() {
    let mut rig = Rig::new(0);
    let (a, _) = rig.add("a", Settings::batched(), 0);
    rig.add("b", Settings::batched().with(|s| s.after.push("a".into())), 0);
    let message = |result: Result<(), Error>| result.unwrap_err().to_string();
    assert!(message(rig.ticks.configure(a, |s| s.after.push("b".into()))).ends_with("a -> b -> a"));
    assert!(message(rig.ticks.configure(a, |s| s.phase = Phase::LATE)).contains("`b` runs after `a`"));
    assert!(message(rig.ticks.add_set::<Probe>("a", Settings::batched()).map(drop)).contains("named `a`"));
}

#[test]
fn a_local_set_cannot_leave_the_game_thread() {
    struct Local;
    impl LocalTick<Watch> for Local {
        fn tick(&mut self, _: &mut Watch, _: &mut Context<Self>) {}
    }
    let error = Rig::new(0).ticks.add_local_set::<Local>("local", Settings::parallel()).unwrap_err();
    assert!(error.to_string().contains("game thread only"));
}

#[test]
fn changes_during_a_frame_apply_from_the_next() {
    let mut rig = Rig::new(1);
    let (set, _) = rig.add("probes", Settings::priority_async(Budget::Count(3)), 10);
    rig.ticks.begin_frame(FRAME);
    rig.ticks.configure(set, |s| *s = Settings::parallel()).unwrap();
    let (added, _) = rig.add("added", Settings::batched(), 1);
    rig.ticks.run(&mut rig.watch);
    assert_eq!((rig.ticks[set].stats().ticked, rig.steps(added)), (3, vec![0]));
    rig.frames(1);
    assert!(rig.ticks[set].iter().all(|(_, probe)| probe.lived == 2 * FRAME));
    assert_eq!(rig.steps(added), [1]);
}
