//! Seeded random games: several sets with every setting drawn, whose objects send mail, run long tasks, sleep, spawn and
//! panic. After every frame, no time or message is lost, the budgets hold, `explain` is true, and a replay and a loaded
//! copy are in the same state. At the end, nobody starves.

use std::collections::BTreeMap;
use std::time::Duration;

use fastrand::Rng;
use hemiola_tick::{
    Budget, Clock, Context, FrameBudget, Handle, Interval, Overload, Phase, Place, Priority, PriorityInput, Publish,
    Reason, Receive, Recording, Replay, SetId, Settings, Steps, Tick, Ticks, Tier, Viewer,
};
use serde::{Deserialize, Serialize};

use crate::rig::{Watch, fail, ms, panics, us};

const SETS: usize = 3;
/// The first objects of each set are never removed, so the messages among them can be counted.
const POSTMEN: u32 = 3;
const SLOWEST: Duration = us(25);
const MOST_STEPS: u32 = 3;
const MOST_CHARGED: usize = 6;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Actor {
    /// It depends on all that the actor has seen, and decides all that it does.
    state: u64,
    lived: Duration,
    steps: u32,
    /// Of letters that arrive within their stage, and of those that may take longer.
    sent: [u32; 2],
    received: [u32; 2],
}

#[derive(Clone, Serialize, Deserialize)]
struct Letter {
    long: bool,
    hops: u32,
}

struct World {
    watch: Watch,
    sets: [SetId<Actor>; SETS],
    quiet: bool,
}

impl Actor {
    fn new(state: u64) -> Self {
        Self { state, ..Self::default() }
    }

    fn mix(&mut self, value: u64) -> u64 {
        self.state = (self.state ^ value).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29);
        self.state >> 8
    }

    fn post(&mut self, set: SetId<Self>, letter: Letter, cx: &mut Context<Self>) {
        self.sent[usize::from(letter.long)] += 1;
        cx.send(cx.views(set).at(self.state as u32 % POSTMEN).unwrap().0, letter);
    }
}

impl Tick<World> for Actor {
    fn tick(&mut self, world: &World, cx: &mut Context<Self>) {
        (self.lived, self.steps) = (self.lived + cx.elapsed(), self.steps + 1);
        let (me, left) = (cx.handle(), cx.time_left().map_or(0, |left| left.as_nanos() as u64));
        let roll = self.mix(
            (cx.time() + cx.elapsed()).as_nanos() as u64 ^ cx.tier() as u64 ^ left ^ u64::from(cx.pressure().to_bits()),
        );
        let is_costly = me.slot() % 7 == 6 || roll.is_multiple_of(50);
        world.watch.spend(if is_costly { SLOWEST } else { us(1) });
        if me.set() != world.sets[0] {
            cx.charge(if is_costly { MOST_CHARGED } else { 0 });
        }
        let set = world.sets[(roll >> 8) as usize % SETS];
        let Some((other, &view)) = cx.views(set).at((roll >> 16) as u32 % 40).filter(|_| !world.quiet) else { return };
        match self.mix(view) % 100 {
            0 if other.slot() >= POSTMEN => cx.remove(other),
            1 => cx.sleep(other),
            2..5 => cx.wake(other),
            5..8 => cx.sleep_for(me, ms(roll % 90)),
            8 => cx.tick_next_frame(other),
            9 => cx.tick_soon(other),
            10 => cx.always_tick(other, roll.is_multiple_of(4)),
            11 if cx.views(me.set()).at(30).is_none() => cx.spawn(Self::new(roll)),
            12 if roll.is_multiple_of(8) => fail(),
            13..25 => cx.tick_again(),
            50.. if me.slot() < POSTMEN => {
                let hops = roll as u32 % 20;
                self.post(set, Letter { long: hops > 7, hops }, cx);
            }
            _ => {}
        }
    }

    fn priority_input(&self) -> Option<PriorityInput> {
        Some(PriorityInput::at([(self.state % 100) as f32, 0.0, 0.0]))
    }
}

impl Receive<Letter> for Actor {
    fn receive(&mut self, Letter { long, hops }: Letter, cx: &mut Context<Self>) {
        self.received[usize::from(long)] += 1;
        if self.mix(hops.into()).is_multiple_of(9) {
            cx.tick_again();
        }
        if hops > 0 {
            self.post(cx.handle().set(), Letter { long, hops: hops - 1 }, cx);
        }
    }
}

impl Publish for Actor {
    type View = u64;
    fn publish(&self) -> u64 {
        self.state
    }
}

fn pick<T: Clone>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())].clone()
}

/// Only the last set has a phase and a prerequisite, so that none is refused.
fn random_settings(random: &mut Rng, set: usize, timed: bool) -> Settings {
    let (count, time, interval) = (random.usize(..30), us(random.u64(..80)), ms(random.u64(20..120)));
    let (places, step) = ([Place::GameThread, Place::Parallel, Place::Async], ms(random.u64(5..30)));
    let budgets = [Budget::None, Budget::Count(count), Budget::Time(time), Budget::Share(1.0), Budget::Share(3.0)];
    let priorities = [
        Priority::round_robin(),
        Priority::distance(20.0),
        Priority::distance(20.0),
        Priority::visibility(10.0, 0.1).always_within(4.0),
    ];
    let (priority, most) = (random.usize(..priorities.len()), MOST_STEPS);
    Settings::batched().with(|s| {
        (s.budget, s.priority) = (pick(random, &budgets[..if timed { 5 } else { 2 }]), priorities[priority].clone());
        (s.scoring, s.ticking) = (pick(random, &places), pick(random, &places));
        (s.slices, s.long_slices, s.parallel_delivery) = (random.u8(..4) > 0, random.u8(..6) == 0, random.bool());
        let every_frame = Interval::Frames(1);
        s.interval = pick(
            random,
            &[every_frame, every_frame, every_frame, Interval::Frames(3), Interval::Time(interval), Interval::Never],
        );
        s.max_wait = (random.u8(..3) == 0).then(|| ms(random.u64(150..400)));
        s.overload = pick(random, &[Overload::KeepBudget, Overload::KeepMaxWait]);
        (s.clock, s.paused) = (pick(random, &[Clock::Game, Clock::Game, Clock::Real]), random.u8(..12) == 0);
        (s.time_scale, s.max_frame) = (pick(random, &[1.0, 1.0, 0.5, 2.0]), pick(random, &[ms(1_000), ms(24)]));
        s.steps = pick(
            random,
            &[Steps::Whole, Steps::Whole, Steps::Cap(step), Steps::Split { step, most }, Steps::Fixed { step, most }],
        );
        (s.max_joins, s.max_replies) = (pick(random, &[1, usize::MAX]), pick(random, &[None, Some(100_000)]));
        if priority > 0 && random.bool() {
            s.tiers = vec![Tier::top(3), pick(random, &[Tier::above(0.2), Tier::above(0.2).every(interval)])];
            (s.last_tier, s.hysteresis) =
                (pick(random, &[every_frame, Interval::Time(2 * interval), Interval::Never]), random.f32());
        }
        if set == SETS - 1 {
            s.phase = pick(random, &[Phase::MAIN, Phase::LATE]);
            s.after.extend(random.bool().then(|| "set 0".to_owned()));
        }
    })
}

struct Game {
    ticks: Ticks<World>,
    world: World,
}

impl Game {
    fn empty(workers: usize) -> Self {
        let watch = Watch::default();
        let mut ticks = watch.manager(workers);
        ticks.set_frame_budget(FrameBudget::Time(us(60))).unwrap();
        let sets = std::array::from_fn(|number| {
            let set = ticks.add_set(&format!("set {number}"), Settings::batched()).unwrap();
            ticks.publish(set);
            ticks.register_serde(set, 1);
            ticks.register_serde_message::<Letter, _>(set, "letter");
            set
        });
        Self { ticks, world: World { watch, sets, quiet: false } }
    }

    fn new(seed: u64, workers: usize, timed: bool) -> Self {
        let (mut game, mut random) = (Self::empty(workers), Rng::with_seed(seed));
        for (number, set) in game.world.sets.into_iter().enumerate() {
            game.ticks.configure(set, |s| *s = random_settings(&mut random, number, timed)).unwrap();
            game.ticks[set].extend((0..random.usize(5..30)).map(|_| Actor::new(random.u64(..))));
        }
        game
    }

    /// What the player does between two frames.
    fn meddle(&mut self, mut random: Rng, timed: bool) {
        let (number, ticks) = (random.usize(..SETS), &mut self.ticks);
        let set = self.world.sets[number];
        let (some, _) = ticks[set].iter().nth(random.usize(..ticks[set].len())).unwrap();
        match random.u8(..30) {
            0..2 => ticks.configure(set, |s| *s = random_settings(&mut random, number, timed)).unwrap(),
            2 => ticks.set_paused(random.u8(..3) == 0),
            3..6 => (0..3).for_each(|state| _ = ticks[set].remote().insert(Actor::new(state))),
            6..10 if some.slot() >= POSTMEN => ticks[set].remote().remove(some),
            10 => ticks[set].get_mut(some).unwrap().state += 1,
            11 => _ = ticks[set].tick_soon(some),
            12..16 => _ = ticks[set].wake(some),
            16 => ticks.set_viewers(&[]),
            17..25 => ticks.set_viewers(&[Viewer::at([random.f32() * 100.0, 0.0, 0.0]).facing([1.0, 0.0, 0.0], 2.0)]),
            _ => {}
        }
    }

    fn play(&mut self, delta: Duration) {
        self.ticks.begin_frame(delta);
        panics(|| self.ticks.run(&mut self.world));
    }

    fn actors(&self) -> impl Iterator<Item = (Handle<Actor>, &Actor)> {
        self.world.sets.iter().flat_map(|&set| self.ticks[set].iter())
    }

    #[track_caller]
    fn assert_equals(&self, other: &Self, frame: usize) {
        let state = |game: &Self, (handle, actor): (Handle<Actor>, &Actor)| {
            let set = &game.ticks[handle.set()];
            (handle, actor.clone(), set.pending(handle), set.tier(handle), set.stats().lost_time)
        };
        for (own, theirs) in self.actors().zip(other.actors()) {
            let set = &other.ticks[theirs.0.set()];
            assert_eq!(
                state(self, own),
                state(other, theirs),
                "frame {frame}: {:?}, {:?}",
                set.settings(),
                set.stats()
            );
        }
        assert_eq!(self.actors().count(), other.actors().count());
    }

    /// The letters of one kind that are on their way.
    fn under_way(&self, long: bool) -> i64 {
        self.actors()
            .map(|(_, actor)| i64::from(actor.sent[usize::from(long)]) - i64::from(actor.received[usize::from(long)]))
            .sum()
    }

    /// Plays a frame, and checks it.
    fn check_frame(&mut self, delta: Duration, workers: u32) {
        let sets = self.world.sets;
        let had = |game: &Self, handle: Handle<Actor>| {
            let set = &game.ticks[handle.set()];
            set.get(handle).map(|actor| (actor.lived, set.pending(handle).unwrap(), actor.steps))
        };
        let before: BTreeMap<_, _> = self.actors().map(|(handle, _)| (handle, had(self, handle).unwrap())).collect();
        let clocks = sets.map(|set| (self.ticks[set].time(), self.ticks[set].stats().lost_time));
        self.ticks.begin_frame(delta);
        let awake: BTreeMap<_, _> =
            self.actors().map(|(handle, _)| (handle, self.ticks.explain(handle).reason != Reason::Asleep)).collect();
        let cut_off = sets.map(|set| self.ticks[set].stats().dropped);
        panics(|| self.ticks.run(&mut self.world));

        for ((set, (time, lost)), cut_off) in sets.into_iter().zip(clocks).zip(cut_off) {
            let (objects, mut missing, mut all_here) = (&self.ticks[set], Duration::ZERO, true);
            let passed = objects.time() - time;
            for (&handle, &awake) in awake.iter().filter(|(handle, _)| handle.set() == set) {
                let Some((lived, pending, steps)) = had(self, handle) else {
                    all_here = false;
                    continue;
                };
                let (lived_before, pending_before, steps_before) = before.get(&handle).copied().unwrap_or_default();
                let owed = lived_before + pending_before + if awake { passed + cut_off } else { Duration::ZERO };
                missing += owed.checked_sub(lived + pending).expect("no time is invented");
                assert_eq!(self.ticks.views(set).get(handle), Some(&objects.get(handle).unwrap().state));
                if awake {
                    self.check_reason(handle, steps > steps_before, passed);
                }
            }
            let lost = objects.stats().lost_time - lost;
            assert!(missing == lost || !all_here && missing < lost, "{missing:?} is missing, and {lost:?} was cut off");
            self.check_budget(set, workers);
        }
        assert_eq!(self.under_way(false), 0, "no message is lost");
    }

    fn check_reason(&self, handle: Handle<Actor>, ticked: bool, passed: Duration) {
        let (set, explanation) = (&self.ticks[handle.set()], self.ticks.explain(handle));
        let (settings, stats, is_last) = (set.settings(), set.stats(), set.tier(handle) == Some(2));
        let is_fixed = matches!(settings.steps, Steps::Fixed { .. });
        let has_rate =
            settings.tiers.iter().any(|tier| tier.interval.is_some()) || settings.last_tier != Interval::Frames(1);
        let could_run_out = settings.budget != Budget::None && (stats.deferred > 0 || stats.asleep > 0 || is_fixed);
        // An object that stops early keeps the time of its other steps, and one that has slept may have been woken again.
        let has_steps_left = ticked && settings.steps != Steps::Whole;
        let is_true = match explanation.reason {
            Reason::Ticked => ticked || is_fixed,
            Reason::Asleep => true,
            Reason::Paused => passed.is_zero() && !ticked,
            Reason::JustJoined => passed.is_zero() && explanation.waited.is_zero() || !ticked && stats.deferred == 0,
            Reason::Dormant => settings.interval == Interval::Never || is_last && settings.last_tier == Interval::Never,
            Reason::NotDue => settings.interval != Interval::Frames(1) || has_rate || is_fixed,
            Reason::OutOfBudget { .. } | Reason::Outranked => could_run_out,
            Reason::ListLate => stats.late_lists > 0,
            _ => false,
        };
        let says_ticked = matches!(explanation.reason, Reason::Ticked | Reason::Asleep);
        assert!(
            is_true && (says_ticked || !ticked) || has_steps_left,
            "{explanation:?} with {settings:?} and {stats:?}"
        );
    }

    fn check_budget(&self, set: SetId<Actor>, workers: u32) {
        let (settings, stats) = (self.ticks[set].settings(), self.ticks[set].stats());
        if let Budget::Count(count) = settings.budget {
            assert!(
                stats.ticked.saturating_sub(stats.forced) <= count + 2,
                "the count holds: {stats:?} with {settings:?}"
            );
        }
        // Sets that tick side by side see each other's ticks on the one stopwatch.
        if let Some(budget) = stats.budget.filter(|_| workers == 0 && !settings.long_slices) {
            let unforced = stats.spent - stats.forced_time;
            assert!(unforced <= budget + 2 * MOST_STEPS * SLOWEST, "the deadline holds: {stats:?} with {settings:?}");
        }
        let in_first_tier = self.ticks[set].iter().filter(|&(handle, _)| self.ticks[set].tier(handle) == Some(0));
        assert!(settings.tiers.is_empty() || in_first_tier.count() <= 3);
    }

    /// Once the actors ask for nothing more, all mail arrives, and all who are due tick within 64 laps.
    fn check_that_nobody_starves(&mut self) {
        self.world.quiet = true;
        self.ticks.set_paused(false);
        (0..5).for_each(|_| self.play(ms(20)));
        assert_eq!(self.under_way(true), 0, "no message is lost");
        let mut waiting: Vec<_> = self.actors().map(|(handle, actor)| (handle, actor.steps)).collect();
        for _ in 0..64 * waiting.len() {
            self.play(ms(20));
            waiting.retain(|&(handle, steps)| {
                let is_due =
                    !matches!(self.ticks.explain(handle).reason, Reason::Asleep | Reason::Paused | Reason::Dormant);
                is_due
                    && self.ticks[handle.set()].get(handle).is_some_and(|actor| actor.steps == steps)
                    && self.ticks.explain(handle).interval.is_some()
            });
            if waiting.is_empty() {
                return;
            }
        }
        panic!("{} with {:?}", self.ticks.explain(waiting[0].0), self.ticks[waiting[0].0.set()].settings());
    }
}

#[test]
fn any_game_keeps_every_promise() {
    let rounds = std::env::var("HEMIOLA_FUZZ_ROUNDS").map_or(240, |rounds| rounds.parse().unwrap());
    // The last three draw rare meetings: starving objects behind a long tick, and behind another set's overdue ones; and
    // an object just past its interval in a set with no budget.
    for seed in (0..rounds).chain([1793, 6373, 27_125]) {
        println!("seed {seed}");
        let (workers, timed) = ((seed as u32 % 4).saturating_sub(1), seed % 3 > 0);
        let (mut live, mut replayed) =
            (Game::new(seed, workers as usize, timed), Game::new(seed, seed as usize % 2, timed));
        let (mut copy, mut random) = (Game::empty(1 - seed as usize % 2), Rng::with_seed(seed));
        for frame in 0..80 {
            let (player, delta) = (random.fork(), us(2 * random.u64(500..15_000)));
            // Under a time, only a replay repeats a run. A copy is also left to itself for some frames.
            if !timed && frame % 8 < 4 {
                copy.ticks.load(&live.ticks.save().unwrap()).unwrap();
            }
            live.meddle(player.clone(), timed);
            live.ticks.record();
            live.check_frame(delta, workers);

            let recording = Recording::from_bytes(&live.ticks.take_recording().unwrap().to_bytes()).unwrap();
            replayed.meddle(player.clone(), timed);
            replayed.ticks.replay(recording);
            replayed.play(Duration::ZERO);
            replayed.assert_equals(&live, frame);
            assert_eq!(replayed.ticks.replay_status(), Replay::Finished, "frame {frame}");
            if !timed {
                copy.meddle(player, timed);
                copy.play(delta);
                copy.assert_equals(&live, frame);
            }
        }
        live.check_that_nobody_starves();
    }
}
