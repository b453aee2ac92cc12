//! Saving, loading and rolling back.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use fastrand::Rng;
use hemiola_tick::{
    Budget, Context, Error, Handle, Interval, Jobs, Overload, Priority, PriorityInput, Publish, Receive, Replay, SetId,
    Settings, Snapshot, Steps, Tick, Ticks, Tier, Viewer,
};
use hemiola_trace::AllocationMeter;
use serde::{Deserialize, Serialize};

use crate::rig::{FRAME, Rig, ms, strategies, us};

/// Its state depends on all that a tick can see, and it does all that a tick can do.
#[derive(Clone, Hash, Serialize, Deserialize)]
struct Citizen {
    state: u64,
    friend: Option<Handle<Citizen>>,
}

/// It is passed on this many times more.
#[derive(Clone, Serialize, Deserialize)]
struct Rumour(u32);

impl Citizen {
    fn new(state: u64) -> Self {
        Self { state, friend: None }
    }

    fn mix(&mut self, value: u64) -> u64 {
        self.state = (self.state ^ value).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29);
        self.state >> 8
    }
}

type Sets = [SetId<Citizen>; 2];

impl Tick<Sets> for Citizen {
    fn tick(&mut self, sets: &Sets, cx: &mut Context<Self>) {
        self.mix(cx.elapsed().as_nanos() as u64 ^ (cx.tier() as u64) << 40 ^ u64::from(cx.pressure().to_bits()));
        let roll = self.mix(self.friend.and_then(|friend| cx.read(friend)).copied().unwrap_or(0));
        let views = cx.views(sets[roll as usize % 2]);
        let Some((other, _)) = views.at((roll >> 16) as u32 % (cx.handle().slot() + 20)) else {
            return (cx.handle().slot() < 30).then(|| Self::new(roll)).into_iter().for_each(|child| cx.spawn(child));
        };
        match (roll >> 1) % 200 {
            0 => cx.remove(other),
            1 => cx.sleep(other),
            2..6 => cx.wake(other),
            6 => cx.sleep_for(cx.handle(), ms(roll % 900)),
            7 => cx.tick_next_frame(other),
            8 => cx.always_tick(self.friend.unwrap_or(other), roll.is_multiple_of(5)),
            9..20 => cx.tick_again(),
            20 if roll.is_multiple_of(3) => cx.charge(20),
            21..30 => cx.send(other, Rumour(roll as u32 % 25)),
            _ => self.friend = Some(other),
        }
    }

    fn priority_input(&self) -> Option<PriorityInput> {
        (!self.state.is_multiple_of(4)).then(|| PriorityInput::at([(self.state % 997) as f32, 0.0, 0.0]))
    }
}

impl Receive<Rumour> for Citizen {
    fn receive(&mut self, Rumour(hops): Rumour, cx: &mut Context<Self>) {
        self.mix(cx.time().as_nanos() as u64 + u64::from(hops));
        let friend = self.friend.unwrap_or(cx.handle());
        match hops {
            0 if self.state.is_multiple_of(9) => cx.spawn_in(friend.set(), Self::new(self.state)),
            0 if self.state % 9 == 1 => cx.spawn(Self::new(self.state)),
            0 => cx.wake(friend),
            _ => cx.send(friend, Rumour(hops - 1)),
        }
    }
}

impl Publish for Citizen {
    type View = u64;
    fn publish(&self) -> u64 {
        self.state
    }
}

fn random_settings(random: &mut Rng, objects: usize) -> Settings {
    let budget =
        if objects < 1_000 && random.u8(..5) == 0 { Budget::None } else { Budget::Count(random.usize(20..200)) };
    strategies(budget)[random.usize(if objects < 1_000 { 0 } else { 2 }..8)].clone().with(|s| {
        s.interval =
            [Interval::Frames(1), Interval::Frames(2), Interval::Time(ms(70))][random.usize(..6).saturating_sub(3)];
        s.max_wait = random.bool().then_some(ms(objects.max(100) as u64));
        s.overload = if random.bool() { Overload::KeepBudget } else { Overload::KeepMaxWait };
        s.steps = [Steps::Whole, Steps::Fixed { step: ms(20), most: 3 }][random.usize(..4) / 3];
        s.max_joins = random.usize(1..4);
        if random.bool() {
            s.priority = Priority::visibility(30.0, 0.2).always_within(2.0);
            s.tiers = if random.bool() { vec![Tier::top(9), Tier::above(0.05)] } else { Vec::new() };
        }
    })
}

struct Colony {
    ticks: Ticks<Sets>,
    sets: Sets,
}

impl Colony {
    fn empty(workers: usize) -> Self {
        let mut ticks = Ticks::new(Jobs::new(workers));
        let sets = ["town", "farms"].map(|name| {
            let set = ticks.add_set(name, Settings::batched()).unwrap();
            ticks.publish(set);
            ticks.register_serde(set, 1);
            ticks.register_serde_message::<Rumour, _>(set, "rumour");
            set
        });
        Self { ticks, sets }
    }

    fn new(seed: u64, objects: usize) -> Self {
        let (mut colony, mut random) = (Self::empty(seed as usize % 3), Rng::with_seed(seed));
        for set in colony.sets {
            colony.ticks.configure(set, |s| *s = random_settings(&mut random, objects)).unwrap();
            colony.ticks[set].extend((0..objects).map(|_| Citizen::new(random.u64(..))));
        }
        colony
    }

    /// The player's part in each frame depends on its number alone. Returns a hash of every frame's state.
    fn play(&mut self, frames: std::ops::Range<u64>) -> u64 {
        let mut hasher = DefaultHasher::new();
        for frame in frames {
            let mut random = Rng::with_seed(frame);
            self.ticks.begin_frame(us(random.u64(10_000..25_000)));
            self.ticks.run(&mut self.sets);

            let set = self.sets[random.usize(..2)];
            let objects = &mut self.ticks[set];
            let some = objects.iter().nth(random.usize(..objects.len().max(1))).map(|(handle, _)| handle);
            objects.tier_changes().for_each(|change| (change.handle, change.to).hash(&mut hasher));
            match (random.u8(..40), some) {
                (0..8, _) => (0..4).for_each(|i| objects.remote().insert(Citizen::new(i)).hash(&mut hasher)),
                (8..12, Some(some)) => objects.remote().remove(some),
                (12..16, Some(some)) => objects.get_mut(some).unwrap().state += 1,
                (16, Some(some)) => objects.feed([(some, PriorityInput::at([1.0; 3]))]),
                (17, _) => {
                    let settings = random_settings(&mut random, objects.len().max(100));
                    self.ticks.configure(set, |s| *s = settings).unwrap();
                }
                (18, _) => self.ticks.set_time_scale(random.f32() + 0.5).unwrap(),
                (19..24, _) => self.ticks.update_all(set, |citizen, dt| citizen.state ^= u64::from(dt.to_bits())),
                (24..32, _) => self
                    .ticks
                    .set_viewers(&[Viewer::at([(frame % 150 * 3) as f32, 0.0, 0.0]).facing([1.0, 0.0, 0.0], 2.0)]),
                _ => {}
            }
            if frame % 10 == 9 {
                self.sets.iter().flat_map(|&set| self.ticks[set].iter()).for_each(|object| object.hash(&mut hasher));
            }
        }
        hasher.finish()
    }
}

#[test]
fn a_copy_goes_on_as_the_original_does() {
    let mut snapshot = Snapshot::default();
    for seed in 0..40 {
        // Large sets are ranked in another way.
        let objects = if seed % 5 == 0 { 17_000 } else { 300 };
        let (start, frame) = (1_000 * seed, 1_000 * seed + Rng::with_seed(seed).u64(..90));
        let (mut original, mut untouched) = (Colony::new(seed, objects), Colony::new(seed, objects));
        assert_eq!(original.play(start..frame), untouched.play(start..frame));
        original.ticks.snapshot(&mut snapshot).unwrap();
        let bytes = original.ticks.save().unwrap();
        let future = untouched.play(frame..frame + 200);
        assert_eq!(original.play(frame..frame + 200), future, "saving changed seed {seed}");

        original.ticks.restore(&snapshot).unwrap();
        assert_eq!(original.play(frame..frame + 200), future, "rolled back, seed {seed}");
        let mut loaded = Colony::empty(seed as usize % 4);
        loaded.ticks.load(&bytes).unwrap();
        assert_eq!(loaded.play(frame..frame + 200), future, "loaded, seed {seed}");
    }
}

#[test]
fn a_recording_can_begin_at_a_snapshot() {
    let mut colony = Colony::new(1, 3_000);
    for set in colony.sets {
        let tiers = vec![Tier::top(9)];
        colony.ticks.configure(set, |s| *s = Settings::all_cores(us(60)).with(|s| s.tiers = tiers)).unwrap();
    }
    colony.play(0..15);
    let bytes = colony.ticks.save().unwrap();
    colony.ticks.record();
    let future = colony.play(15..60);
    let mut again = Colony::empty(2);
    again.ticks.load(&bytes).unwrap();
    again.ticks.replay(colony.ticks.take_recording().unwrap());
    assert_eq!((again.play(15..60), again.ticks.replay_status()), (future, Replay::Finished));
}

#[test]
fn a_warm_snapshot_allocates_nothing() {
    let mut rig = Rig::new(1);
    let (set, _) = rig.add_field(
        Settings::priority_async(Budget::Count(500)).with(|s| s.tiers = vec![Tier::top(9)]),
        50_000,
        us(1),
    );
    rig.ticks.register(set);
    let (mut snapshot, meter) = (Snapshot::default(), AllocationMeter::new());
    for round in 0..20 {
        rig.frames(3);
        let _counted = (round >= 10).then(|| meter.enter());
        rig.ticks.snapshot(&mut snapshot).unwrap();
        rig.ticks.restore(&snapshot).unwrap();
    }
    assert_eq!(meter.allocations(), 0);
}

fn problem<T>(result: Result<T, Error>) -> String {
    result.err().expect("an error").to_string()
}

#[test]
fn a_damaged_save_is_refused_and_changes_nothing() {
    let mut colony = Colony::new(2, 100);
    colony.play(0..20);
    let bytes = colony.ticks.save().unwrap();
    colony.play(20..30);
    let before = colony.ticks.save().unwrap();
    for at in (0..bytes.len()).step_by(7) {
        assert!(problem(colony.ticks.load(&bytes[..at])).contains(if at < 8 { "HEMISNAP" } else { "cut short" }));
        let mut damaged = bytes.clone();
        damaged[at] ^= 1 << (at % 8);
        assert!(problem(colony.ticks.load(&damaged)).contains(if at < 24 { "snapshot" } else { "damaged" }));
    }
    assert!(problem(colony.ticks.load(&[&bytes[..], b"\n"].concat())).contains("after its end"));
    assert!(problem(colony.ticks.load(&[b"HEMISNAP\x03", &bytes[9..]].concat())).contains("format version 3"));
    assert!(colony.ticks.save().unwrap() == before);
}

#[test]
fn a_save_for_other_sets_is_refused_with_the_cause() {
    let mut colony = Colony::new(3, 100);
    let (bytes, mut snapshot) = (colony.ticks.save().unwrap(), Snapshot::default());
    colony.ticks.snapshot(&mut snapshot).unwrap();
    let with_sets = |names: &[&str], version| {
        let mut ticks = Ticks::<Sets>::new(Jobs::new(0));
        for name in names {
            let set = ticks.add_set::<Citizen>(name, Settings::batched()).unwrap();
            ticks.register_serde(set, version);
        }
        ticks
    };
    assert!(problem(with_sets(&["town"], 1).load(&bytes)).contains("\"farms\", which this manager lacks"));
    assert!(problem(with_sets(&["farms", "town"], 1).load(&bytes)).contains("same order"));
    assert!(problem(with_sets(&["town", "farms", "mines"], 1).restore(&snapshot)).contains("no set `mines`"));
    assert!(problem(with_sets(&["town", "farms"], 2).load(&bytes)).contains("saved as version 1"));

    let mut other = with_sets(&["town"], 1);
    let numbers = other.add_driven_set::<u8>("farms", Settings::batched(), |_| None).unwrap();
    assert!(problem(other.snapshot(&mut Snapshot::default())).contains("`farms` is not registered"));
    other.register_serde(numbers, 1);
    assert!(problem(other.restore(&snapshot)).contains("another type"));
    assert!(problem(other.load(&bytes)).contains("other types"));
    assert!(problem(colony.ticks.restore(&Snapshot::default())).contains("no set `town`"));

    colony.ticks.configure(colony.sets[0], |s| s.priority = Priority::custom(|_, _| 1.0)).unwrap();
    assert!(problem(Colony::empty(0).ticks.load(&colony.ticks.save().unwrap())).contains("custom priority"));
    colony.ticks.begin_frame(FRAME);
    assert_eq!(colony.ticks.restore(&snapshot), Err(Error::FrameUnderWay));
}

#[test]
fn a_game_whose_sets_come_and_go_loads_and_rolls_back() {
    let add = |ticks: &mut Ticks, name: &str| {
        let set = ticks.add_driven_set::<u8>(name, Settings::batched(), |_| None).unwrap();
        ticks.register_serde(set, 1);
        ticks.register(set);
        set
    };
    let add_widgets = |ticks: &mut Ticks| {
        let widgets = ticks.add_driven_set("widgets", Settings::batched(), |_| None).unwrap();
        ticks.skip_in_snapshots(widgets);
        ticks[widgets].insert(std::rc::Rc::new(()))
    };
    let mut ticks = Ticks::new(Jobs::new(0));
    let (widget, [cave, forest, hill]) =
        (add_widgets(&mut ticks), ["cave", "forest", "hill"].map(|name| add(&mut ticks, name)));
    ticks.remove_set(cave).unwrap();
    let (tree, bytes) = (ticks[forest].insert(7), ticks.save().unwrap());
    let later = |ticks: &mut Ticks| ["cave", "town"].map(|name| add(ticks, name)).map(|set| ticks[set].insert(0));
    let handles = later(&mut ticks);

    let mut loaded = Ticks::new(Jobs::new(0));
    assert_eq!(loaded.prepare_load(&bytes).unwrap(), ["forest", "hill"]);
    assert_eq!([add(&mut loaded, "hill"), add(&mut loaded, "forest")], [hill, forest]);
    loaded.load(&bytes).unwrap();
    assert_eq!((loaded[forest].get(tree).copied(), later(&mut loaded)), (Some(7), handles));

    [handles[0].set(), handles[1].set(), forest].into_iter().for_each(|set| ticks.remove_set(set).unwrap());
    add(&mut ticks, "forest");
    ticks.load(&bytes).unwrap();
    assert_eq!((ticks[forest].get(tree).copied(), later(&mut ticks)), (Some(7), handles));
    assert!(ticks[widget.set()].get(widget).is_some());
}

#[test]
fn waiting_mail_of_an_unregistered_type_is_named() {
    #[derive(Clone)]
    struct Echo;
    impl Tick for Echo {
        fn tick(&mut self, _: &(), cx: &mut Context<Self>) {
            cx.send(cx.handle(), 0_i16);
        }
    }
    impl Receive<i16> for Echo {
        fn receive(&mut self, message: i16, cx: &mut Context<Self>) {
            cx.send(cx.handle(), message);
        }
    }
    let mut ticks = Ticks::new(Jobs::new(0));
    let set = ticks.add_set("echoes", Settings::batched()).unwrap();
    ticks.register(set);
    ticks[set].insert(Echo);
    ticks.begin_frame(FRAME);
    ticks.run(&mut ());
    assert!(problem(ticks.snapshot(&mut Snapshot::default())).contains("i16"));
    ticks.register_message::<i16, _>(set);
    assert_eq!(ticks.snapshot(&mut Snapshot::default()), Ok(()));
}

/// Returns a hash of the state after the recording, which begins at the save. So `Citizen` must not change.
fn replay_fixture(save: &[u8], recording: &[u8]) -> u64 {
    let mut colony = Colony::empty(1);
    colony.ticks.load(save).unwrap();
    colony.ticks.replay(hemiola_tick::Recording::from_bytes(recording).unwrap());
    for _ in 0..4 {
        colony.ticks.begin_frame(Duration::ZERO);
        colony.ticks.run(&mut colony.sets);
    }
    assert_eq!(colony.ticks.replay_status(), Replay::Finished);
    let mut all = Citizen::new(0);
    colony.sets.iter().flat_map(|&set| colony.ticks[set].iter()).for_each(|(_, citizen)| _ = all.mix(citizen.state));
    all.state
}

/// The fixture holds tiers, queued joins and waiting mail.
#[test]
fn a_save_of_the_first_format_and_a_recording_of_the_second_still_load() {
    let state =
        replay_fixture(include_bytes!("../fixtures/format-1.snapshot"), include_bytes!("../fixtures/format-2.ticks"));
    assert_eq!(state, 0x17cd_1db5_bbc6_7370);
}

#[test]
fn a_save_of_the_second_format_and_a_recording_of_the_third_still_load() {
    let state =
        replay_fixture(include_bytes!("../fixtures/format-2.snapshot"), include_bytes!("../fixtures/format-3.ticks"));
    assert_eq!(state, 0x8d75_c0da_c937_7d7f);
}

#[test]
fn a_save_that_is_damaged_behind_a_good_checksum_is_refused_or_harmless() {
    let mut random = Rng::with_seed(13);
    let mut saves: Vec<_> = (0..6)
        .map(|seed| Colony::new(3 * seed, 12))
        .map(|mut colony| (colony.play(0..25), colony.ticks.save().unwrap()).1)
        .collect();
    saves.push(include_bytes!("../fixtures/format-1.snapshot").to_vec());
    let mut loaded = 0;
    for round in 0..6_000 {
        let mut bytes = saves[round % saves.len()].clone();
        for _ in 0..random.usize(1..3) {
            let at = random.usize(24..bytes.len());
            bytes[at] = if random.bool() { bytes[at] ^ 1 << random.u8(..8) } else { random.u8(..) };
        }
        let checksum = crc32fast::hash(&bytes[24..]);
        bytes[20..24].copy_from_slice(&checksum.to_le_bytes());
        let mut colony = Colony::empty(0);
        if colony.ticks.load(&bytes).is_ok() {
            println!("round {round}");
            loaded += 1;
            colony.play(25..31);
            for set in colony.sets {
                colony.ticks[set].iter().for_each(|(handle, _)| _ = colony.ticks.explain(handle).to_string());
                colony.ticks.remove_set(set).ok();
            }
        }
    }
    assert!(loaded > 1_000, "{loaded}");
}
