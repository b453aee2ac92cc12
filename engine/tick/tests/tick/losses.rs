//! With default settings, no message, time or handle is lost where two features meet.

use std::time::Duration;

use hemiola_tick::{
    Budget, Clock, Context, Error, Handle, Interval, Jobs, Phase, Priority, Publish, Receive, Replay, Settings,
    Snapshot, Steps, Tick, Ticks, Tier, Trouble, Viewer,
};
use serde::{Deserialize, Serialize};

use crate::rig::{FRAME, Probe, Rig, ms, us};

fn frames(ticks: &mut Ticks, count: usize) {
    (0..count).for_each(|_| (ticks.begin_frame(FRAME), ticks.run(&mut ())).1);
}

/// It passes each message on to itself `fan_out` times, until its hops run out.
#[derive(Clone, Default)]
struct Relay {
    fan_out: u32,
    received: u64,
}

impl Tick for Relay {
    fn tick(&mut self, _: &(), _: &mut Context<Self>) {}
}

impl Receive<u32> for Relay {
    fn receive(&mut self, hops: u32, cx: &mut Context<Self>) {
        self.received += 1;
        if hops > 0 {
            (0..self.fan_out).for_each(|_| cx.send(cx.handle(), hops - 1));
        }
    }
}

#[test]
fn a_finite_exchange_of_two_million_replies_loses_none() {
    let mut ticks: Ticks = Ticks::new(Jobs::new(0));
    let set = ticks.add_driven_set("relays", Settings::batched(), |_| None).unwrap();
    ticks[set].extend(vec![Relay { fan_out: 20, received: 0 }; 100_000]);
    ticks.begin_frame(FRAME);
    ticks.run_set(set, |_, cx| cx.send(cx.handle(), 1));
    assert!(ticks[set].iter().all(|(_, relay)| relay.received == 21));
    assert_eq!((ticks[set].stats().lost_messages, ticks.take_error()), (0, None));
}

#[test]
fn an_avalanche_is_stopped_with_an_error() {
    for (max_replies, limit) in [(None, (1 << 22) + 32), (Some(1_000), 1_000)] {
        let mut ticks = Ticks::new(Jobs::new(0));
        let set = ticks.add_set("echoes", Settings::batched().with(|s| s.max_replies = max_replies)).unwrap();
        let echo = ticks[set].insert(Relay { fan_out: 16, received: 0 });
        frames(&mut ticks, 1);
        ticks.send(echo, u32::MAX);
        let received = ticks[set].get(echo).unwrap().received;
        frames(&mut ticks, 3);
        assert!(received <= limit as u64 && ticks[set].get(echo).unwrap().received == received);
        assert_eq!(ticks.take_error(), Some(Error::Avalanche { set: "echoes".into(), limit }));
        let stats = ticks[set].stats();
        assert!(stats.lost_messages > limit as u64 && stats.troubles.contains(Trouble::Avalanche));
    }
}

#[test]
fn a_message_from_outside_is_received_at_once_and_a_long_chain_later() {
    let mut ticks = Ticks::new(Jobs::new(0));
    let set = ticks.add_set("relays", Settings::batched()).unwrap();
    let relay = ticks[set].insert(Relay { fan_out: 1, received: 0 });
    ticks.send(relay, 20);
    assert_eq!(ticks[set].get(relay).unwrap().received, 9);
    frames(&mut ticks, 2);
    assert_eq!(ticks[set].get(relay).unwrap().received, 21);
}

#[test]
fn an_object_that_streams_out_and_back_gets_its_time() {
    let mut rig = Rig::new(0);
    let (set, _) = rig.add("probes", Settings::budgeted(), 0);
    // From an earlier run of the game, so more than has passed in this one.
    let probe = rig.ticks[set].insert(Probe::at(0.0));
    assert!(rig.ticks[set].add_pending(probe, ms(90_000)));
    rig.frames(1);
    assert_eq!(rig.probe(probe).lived, ms(90_000) + FRAME);
}

#[derive(Clone, Default)]
struct Caller {
    ticks: u32,
    asks: bool,
}

impl Tick for Caller {
    fn tick(&mut self, _: &(), cx: &mut Context<Self>) {
        self.ticks += 1;
        if self.ticks.is_multiple_of(2) {
            cx.send(cx.handle(), ());
        }
    }
}

impl Receive<()> for Caller {
    fn receive(&mut self, (): (), cx: &mut Context<Self>) {
        if self.asks {
            cx.tick_again();
        }
    }
}

#[test]
fn a_replay_repeats_the_slices_that_receivers_asked_for_and_says_when_it_differs() {
    let play = |asks: bool, recording| {
        let mut ticks = Ticks::new(Jobs::new(0));
        let set = ticks.add_set("callers", Settings::batched()).unwrap();
        let caller = ticks[set].insert(Caller { ticks: u32::from(!asks), asks });
        match recording {
            Some(recording) => ticks.replay(recording),
            None => ticks.record(),
        }
        frames(&mut ticks, 30);
        (ticks[set].get(caller).unwrap().ticks, ticks.replay_status(), ticks.take_recording())
    };
    let (live, _, recording) = play(true, None);
    assert_eq!(play(true, recording.clone()), (live, Replay::Finished, None));
    assert_eq!(play(false, recording).1, Replay::Diverged { frame: 0, set: "callers" });
}

#[test]
fn a_set_that_snapshots_skip_does_not_end_a_replay() {
    let (mut rig, mut snapshot) = (Rig::new(0), Snapshot::default());
    let [(sparks, _), (set, _)] = ["sparks", "probes"].map(|name| rig.add(name, Settings::priority_async(us(30)), 100));
    rig.ticks.skip_in_snapshots(sparks);
    rig.ticks.register(set);
    rig.ticks.snapshot(&mut snapshot).unwrap();
    rig.ticks.record();
    let play = |rig: &mut Rig| {
        (0..10).for_each(|_| (rig.ticks[sparks].insert(Probe::at(0.0)), rig.frames(1)).1);
        rig.steps(set)
    };
    let (live, recording) = (play(&mut rig), rig.ticks.take_recording().unwrap());
    rig.ticks.restore(&snapshot).unwrap();
    rig.ticks.replay(recording);
    assert_eq!((play(&mut rig), rig.ticks.replay_status()), (live, Replay::Finished));
}

#[derive(Clone, Serialize, Deserialize)]
struct Bullet(Option<Handle<Bullet>>);

impl Tick for Bullet {
    fn tick(&mut self, _: &(), cx: &mut Context<Self>) {
        self.0 = self.0.filter(|&other| cx.read(other).is_some());
    }
}

impl Publish for Bullet {
    type View = ();
    fn publish(&self) {}
}

#[test]
fn a_set_that_has_worn_out_a_slot_comes_back_like_any_other() {
    let add = |ticks: &mut Ticks| {
        let set = ticks.add_set("bullets", Settings::batched()).unwrap();
        ticks.register_serde(set, 1);
        ticks.publish(set);
        set
    };
    let (mut ticks, mut snapshot) = (Ticks::new(Jobs::new(0)), Snapshot::default());
    let set = add(&mut ticks);
    let fire = |ticks: &mut Ticks| {
        let bullet = ticks[set].insert(Bullet(None));
        ticks[set].remove(bullet);
        bullet
    };
    for churn in [65_535, 1, 70_000] {
        let old: Vec<_> = (0..churn).map(|_| fire(&mut ticks)).collect();
        ticks.snapshot(&mut snapshot).unwrap();
        let bytes = ticks.save().unwrap();
        ticks.remove_set(set).unwrap();
        assert_eq!(add(&mut ticks), set);
        let new: Vec<_> = old.iter().rev().take(3).map(|&old| ticks[set].insert(Bullet(Some(old)))).collect();
        frames(&mut ticks, 1);
        assert!(old.iter().all(|&old| ticks[set].get(old).is_none()));
        assert!(new.iter().all(|&new| new.slot() < 6 && ticks[set].get(new).unwrap().0.is_none()));
        assert!(ticks.save().unwrap().len() < 400);
        assert_eq!((ticks.restore(&snapshot), ticks.load(&bytes)), (Ok(()), Ok(())));
    }
}

#[test]
fn an_attacker_gets_the_top_tier_from_a_crowd_of_bystanders_at_once() {
    let mut rig = Rig::new(0);
    let (set, _) = rig.add_field(
        Settings::priority_async(Budget::Count(100)).with(|s| s.tiers = vec![Tier::top(40)]),
        5_000,
        us(1),
    );
    rig.ticks[set].iter_mut().for_each(|(_, probe)| probe.x = probe.x.max(9.5));
    rig.frames(20);
    let attacker = rig.ticks[set].insert(Probe::at(0.1));
    rig.frames(1);
    assert_eq!(rig.ticks[set].tier(attacker), Some(0));
}

#[test]
fn a_frame_with_no_viewer_promotes_nobody() {
    for priority in [Priority::distance(20.0), Priority::custom(|_, distance| 1.0 / (1.0 + distance))] {
        let (mut rig, tiers) = (Rig::new(0), vec![Tier::above(0.5).with_cap(500), Tier::above(0.1)]);
        let settings = Settings::priority_async(Budget::Count(100)).with(|s| (s.priority, s.tiers) = (priority, tiers));
        let (set, _) = rig.add_field(settings, 10_000, us(1));
        rig.frames(5);
        rig.ticks.set_viewers(&[]);
        rig.frames(1);
        assert!(rig.ticks[set].tier_changes().count() > 0);
        assert!(rig.ticks[set].tier_changes().all(|change| change.to > change.from));
    }
}

#[test]
fn asking_a_sleeper_to_tick_wakes_it() {
    for settings in [Settings::batched(), Settings::priority_async(Budget::Count(5))] {
        let mut rig = Rig::new(0);
        let (set, probes) = rig.add_field(settings, 1_000, us(1));
        let [soon, next] = [probes[500], probes[501]];
        assert!(rig.ticks[set].sleep(soon) && rig.ticks[set].sleep_for(next, ms(9_000)));
        rig.frames(3);
        assert!(rig.ticks[set].tick_soon(soon) && rig.ticks[set].tick_next_frame(next));
        rig.frames(1);
        assert_eq!([soon, next].map(|probe| rig.probe(probe).lived), [FRAME; 2]);
    }
}

#[test]
fn sets_on_one_clock_agree_whenever_they_were_added() {
    let mut rig = Rig::new(0);
    let add = |rig: &mut Rig, when: &str| {
        [Clock::Game, Clock::Real]
            .map(|clock| rig.add(&format!("{when} {clock:?}"), Settings::batched().with(|s| s.clock = clock), 0).0)
    };
    let early = add(&mut rig, "early");
    for (paused, scale, delta) in [(false, 1.0, ms(100_000)), (true, 1.0, ms(500)), (false, 0.3, FRAME)] {
        rig.ticks.set_paused(paused);
        rig.ticks.set_time_scale(scale).unwrap();
        rig.frame_of(delta);
    }
    let late = add(&mut rig, "late");
    rig.frames(1);
    assert_eq!(early.map(|set| rig.ticks[set].time()), late.map(|set| rig.ticks[set].time()));
    assert_eq!(rig.ticks[late[1]].time(), ms(100_500) + 2 * FRAME);
}

#[test]
fn an_object_that_sleeps_for_a_tenth_of_a_second_in_each_tick_ticks_ten_times_a_second() {
    for frame in [ms(1_000) / 60, FRAME, ms(7), ms(45)] {
        let mut ticks: Ticks = Ticks::new(Jobs::new(0));
        let set = ticks.add_driven_set("timers", Settings::batched(), |_| None).unwrap();
        let timer = ticks[set].insert(0);
        while ticks[set].time() + frame <= ms(60_000) {
            ticks.begin_frame(frame);
            ticks.run_set(set, |count, cx| (*count += 1, cx.sleep_for(cx.handle(), ms(100))).1);
        }
        assert_eq!(ticks[set].get(timer), Some(&600), "{frame:?}");
    }
}

#[test]
fn a_stall_reaches_the_real_clock_whole_and_what_limits_cut_off_is_kept_as_a_total() {
    let mut rig = Rig::new(0);
    let (_, real) = rig.add("real", Settings::batched().with(|s| s.clock = Clock::Real), 1);
    let (set, game) = rig.add("game", Settings::batched().with(|s| s.steps = Steps::Cap(ms(600))), 3);
    rig.ticks[set].sleep(game[2]);
    rig.frame_of(ms(4_000));
    assert!(rig.ticks[set].stats().troubles.contains(Trouble::TimeCutOff));
    rig.frames(1);
    assert_eq!([real[0], game[0]].map(|probe| rig.probe(probe).lived - FRAME), [ms(4_000), ms(600)]);
    assert_eq!(rig.ticks[set].stats().lost_time, 2 * ms(3_400));
}

#[test]
fn a_patched_game_migrates_its_objects_starts_a_new_set_empty_and_keeps_its_budget_of_time() {
    #[derive(Clone, Serialize, Deserialize)]
    struct Old<T>(u8, Option<Handle<T>>);
    #[derive(Clone, Serialize, Deserialize)]
    struct New(u32, Option<Handle<New>>, String);

    let mut old: Ticks = Ticks::new(Jobs::new(0));
    let set = old.add_driven_set::<Old<()>>("citizens", Settings::priority_async(ms(2)), |_| None).unwrap();
    old.register_serde(set, 1);
    let ada = old[set].insert(Old(1, None));
    let bob =
        old[set].remote().insert(Old(2, Some(postcard::from_bytes(&postcard::to_allocvec(&ada).unwrap()).unwrap())));
    let bytes = old.save().unwrap();

    let mut new: Ticks = Ticks::new(Jobs::new(0));
    new.prepare_load(&bytes).unwrap();
    let pets = new.add_driven_set::<u8>("pets", Settings::batched(), |_| None).unwrap();
    let set = new.add_driven_set::<New>("citizens", Settings::priority_async(ms(3)), |_| None).unwrap();
    let pet = new[pets].insert(0);
    new.register_serde(pets, 1);
    new.register_serde(set, 2);
    assert!(new.load(&bytes).unwrap_err().to_string().contains("register_migration"));
    new.register_migration(set, 1, |old: Old<New>| New(old.0.into(), old.1, String::new()));
    new.load(&bytes).unwrap();
    new.begin_frame(FRAME);
    let friend = new[set].get(set.handle(bob.key())).unwrap().1.unwrap();
    assert_eq!((new[set].get(friend).unwrap().0, new[set].settings().budget), (1, Budget::Time(ms(3))));
    assert!(new[pets].is_empty() && new[pets].insert(0) != pet);
}

#[test]
fn a_brain_can_tick_right_after_its_own_eyes() {
    struct Eye(Handle<Brain>, Duration);
    struct Brain(Option<Handle<Eye>>, [u32; 2]);
    impl Tick for Eye {
        fn tick(&mut self, _: &(), cx: &mut Context<Self>) {
            self.1 = cx.time();
            cx.tick_next_frame(self.0);
        }
    }
    impl Publish for Eye {
        type View = Duration;
        fn publish(&self) -> Duration {
            self.1
        }
    }
    impl Tick for Brain {
        fn tick(&mut self, _: &(), cx: &mut Context<Self>) {
            self.1[usize::from(cx.read(self.0.unwrap()) == Some(&cx.time()))] += 1;
        }
    }
    let mut ticks = Ticks::new(Jobs::new(0));
    let eyes = ticks.add_set("eyes", Settings::round_robin(Budget::Count(150))).unwrap();
    let brains = ticks
        .add_set("brains", Settings::batched().with(|s| (s.phase, s.interval) = (Phase::LATE, Interval::Never)))
        .unwrap();
    ticks.publish(eyes);
    for _ in 0..3_000 {
        let brain = ticks[brains].insert(Brain(None, [0; 2]));
        ticks[brains].get_mut(brain).unwrap().0 = Some(ticks[eyes].insert(Eye(brain, Duration::ZERO)));
    }
    ticks.set_viewers(&[Viewer::at([0.0; 3])]);
    frames(&mut ticks, 100);
    assert!(ticks[brains].iter().all(|(_, brain)| brain.1 == [0, 5]));
}
