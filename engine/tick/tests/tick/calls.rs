//! Seeded random calls from outside the ticks, checked after every frame against a model of sleep, marks and waits.

use std::collections::BTreeMap;
use std::time::Duration;

use fastrand::Rng;
use hemiola_tick::{
    Budget, Clock, FrameBudget, Handle, Interval, Overload, Place, Priority, Publish, Reason, SetId, Settings, Tier,
    Viewer,
};

use crate::rig::{Probe, Rig, ms, panics, strategies, us};

const SLOWEST: Duration = us(25);

/// What an object should have lived through.
#[derive(Default)]
struct Entry {
    /// Time awake since joining.
    age: Duration,
    steps: u32,
    asleep: bool,
    alarm: Option<Duration>,
    always: bool,
    next: bool,
    panics: bool,
}

struct Model {
    rig: Rig,
    workers: u32,
    set: SetId<Probe>,
    random: Rng,
    entries: BTreeMap<Handle<Probe>, Entry>,
    handles: Vec<Handle<Probe>>,
    /// Through a remote: who joins, and who leaves.
    requests: Vec<(Handle<Probe>, bool)>,
    /// The game clock's speed, at which a frame may stand for hours.
    speed: u32,
    paused: bool,
    viewer: f32,
    always_within: Option<f32>,
}

impl Model {
    fn configure(&mut self) {
        let Self { random, speed, .. } = self;
        let budget =
            [Budget::None, Budget::Count(random.usize(..40)), Budget::Time(us(random.u64(..60))), Budget::Share(1.0)];
        let mut settings = strategies(budget[random.usize(..4)])[random.usize(..8)].clone();
        let interval = *speed * ms(random.u64(20..120));
        settings.interval =
            [Interval::Frames(1), Interval::Frames(2), Interval::Time(interval)][random.usize(..5).saturating_sub(2)];
        settings.max_wait = random.bool().then(|| *speed * ms(random.u64(120..400)));
        settings.overload = if random.bool() { Overload::KeepBudget } else { Overload::KeepMaxWait };
        settings.clock = if random.u8(..6) == 0 { Clock::Real } else { Clock::Game };
        settings.time_scale = [1.0, 1.0, 0.5, 2.0][random.usize(..4)];
        settings.slices = random.bool();
        self.always_within = (random.u8(..3) == 0).then_some(5.0);
        if let Some(radius) = self.always_within {
            settings.priority = Priority::visibility(10.0, 0.1).always_within(radius);
            settings.tiers = if random.bool() { vec![Tier::top(3), Tier::above(0.2)] } else { Vec::new() };
        }
        self.rig.ticks.configure(self.set, |s| *s = settings).unwrap();
    }

    fn meddle(&mut self) {
        let Self { rig, set, random, entries, handles, requests, speed, .. } = self;
        let set = &mut rig.ticks[*set];
        for _ in 0..random.usize(..12) {
            let Some(handle) = random.choice(&*handles).copied().filter(|_| random.u8(..4) > 0) else {
                let cost = if random.u8(..10) == 0 { SLOWEST } else { us(1) };
                let probe = Probe { cost, ..Probe::at(random.f32() * 100.0) };
                if random.bool() {
                    entries.insert(*handles.push_mut(set.insert(probe)), Entry::default());
                } else {
                    requests.push((*handles.push_mut(set.remote().insert(probe)), true));
                }
                continue;
            };
            let (known, mut gone) = (entries.contains_key(&handle), Entry::default());
            let entry = entries.get_mut(&handle).unwrap_or(&mut gone);
            let accepted = match random.u8(..40) {
                0..3 => (entries.remove(&handle), set.remove(handle).is_some()).1,
                3..6 => (requests.push((handle, false)), set.remote().remove(handle), known).2,
                6..9 => ((entry.asleep, entry.alarm) = (true, None), set.sleep(handle)).1,
                9..13 => {
                    let time = *speed * ms(random.u64(..200));
                    (entry.asleep, entry.alarm) = (true, Some(set.time() + time));
                    set.sleep(handle) && set.sleep_for(handle, time)
                }
                13..22 => ((entry.asleep, entry.alarm) = (false, None), set.wake(handle)).1,
                22..26 => {
                    ((entry.next, entry.asleep, entry.alarm) = (true, false, None), set.tick_next_frame(handle)).1
                }
                26..29 => (entry.always = !entry.always && random.bool(), set.always_tick(handle, entry.always)).1,
                29 => (entry.panics = true, set.get_mut(handle).map(|probe| probe.panics = true).is_some()).1,
                30..34 => set.get_mut(handle).map(|probe| probe.burst = Some(SLOWEST)).is_some(),
                _ => set.get_mut(handle).map(|probe| probe.x = random.f32() * 100.0).is_some(),
            };
            assert_eq!(accepted, known);
        }
    }

    fn frame(&mut self) {
        if self.random.u8(..25) == 0 {
            self.configure();
        }
        self.paused = self.random.u8(..if self.paused { 3 } else { 40 }) == 0;
        self.rig.ticks.set_paused(self.paused);
        self.meddle();
        self.viewer = if self.random.u8(..9) == 0 { self.random.f32() * 100.0 } else { self.viewer + 0.1 };
        self.rig.ticks.set_viewers(&[Viewer::at([self.viewer, 0.0, 0.0])]);

        let (real, settings) = (us(2 * self.random.u64(500..15_000)), self.rig.ticks[self.set].settings());
        let speed = if settings.clock == Clock::Real { 1 } else { u32::from(!self.paused) * self.speed };
        let delta = real * speed * (2.0 * settings.time_scale) as u32 / 2;
        let now = self.rig.ticks[self.set].time() + delta;
        self.rig.ticks.begin_frame(real);
        assert_eq!(self.rig.ticks[self.set].time(), now);
        for (handle, joins) in self.requests.drain(..) {
            _ = if joins { self.entries.insert(handle, Entry::default()) } else { self.entries.remove(&handle) };
        }
        for entry in self.entries.values_mut() {
            entry.asleep &= entry.alarm.take_if(|alarm| *alarm <= now && !delta.is_zero()).is_none();
            entry.age += if entry.asleep { Duration::ZERO } else { delta };
        }
        let undisturbed = self.random.bool();
        if !undisturbed {
            self.meddle();
        }
        let panicked = panics(|| self.rig.ticks.run(&mut self.rig.watch));
        self.check_objects(delta, undisturbed, panicked);
        self.check_budget(delta);
    }

    fn check_objects(&mut self, delta: Duration, undisturbed: bool, panicked: bool) {
        let (set, views) = (&self.rig.ticks[self.set], self.rig.ticks.views(self.set));
        let (settings, runs) = (set.settings(), !delta.is_zero());
        let unlimited = settings.budget == Budget::None;
        let waits_for_list = matches!(settings.budget, Budget::Count(_)) && settings.interval != Interval::Frames(2);
        assert_eq!((set.len(), views.iter().count()), (self.entries.len(), self.entries.len()));
        let (mut ticked, mut culprits) = (0, 0);
        for (&handle, entry) in &mut self.entries {
            let (probe, pending) = (set.get(handle).unwrap(), set.pending(handle).unwrap());
            assert_eq!(probe.lived + pending, entry.age, "time adds up");
            assert_eq!(views.get(handle), Some(&probe.publish()));
            let steps = probe.steps - std::mem::replace(&mut entry.steps, probe.steps);
            assert!(steps <= u32::from(runs && !entry.asleep));
            let reason = self.rig.ticks.explain(handle).reason;
            assert!(steps == 0 || reason == Reason::Ticked, "{reason:?}");
            assert_eq!(reason == Reason::Asleep, entry.asleep);
            if runs && !entry.asleep && !pending.is_zero() {
                assert!(!entry.always && !entry.next && reason != Reason::Ticked, "marked objects tick");
                assert!(!unlimited || settings.interval != Interval::Frames(1), "with no budget, all tick");
                if let (Interval::Time(interval), true) = (settings.interval, unlimited) {
                    assert!(pending < interval, "the interval holds");
                }
                if let (Some(wait), Overload::KeepMaxWait) = (settings.max_wait, settings.overload) {
                    assert!(pending + delta <= wait, "the longest wait holds for another frame like this");
                }
                if let (Some(radius), true) = (self.always_within, waits_for_list && undisturbed) {
                    assert!((probe.x - self.viewer).abs() > radius - 0.01, "near objects tick");
                }
            }
            entry.next &= !runs || !entry.asleep && steps == 0;
            culprits += u32::from(steps > 0 && std::mem::take(&mut entry.panics));
            ticked += steps as usize;
        }
        assert_eq!((set.stats().ticked, panicked), (ticked, culprits > 0));
        let in_first_tier = self.entries.keys().filter(|&&handle| set.tier(handle) == Some(0)).count();
        assert!(settings.tiers.is_empty() || in_first_tier <= 3);
    }

    fn check_budget(&self, delta: Duration) {
        let (settings, stats) = (self.rig.ticks[self.set].settings(), self.rig.ticks[self.set].stats());
        let parts = [
            stats.tick_time,
            stats.ranking_time,
            stats.mail_time,
            stats.publish_time,
            stats.refresh_time,
            stats.membership_time,
        ];
        assert_eq!(stats.spent, parts.iter().sum());
        let asleep = self.entries.values().filter(|entry| entry.asleep).count();
        assert_eq!((stats.objects, stats.asleep), (self.entries.len(), asleep));
        if let Budget::Count(count) = settings.budget {
            assert!(stats.ticked - stats.forced <= count.max(1), "the count holds");
        }
        if let Some(budget) = stats.budget {
            let threads = if settings.ticking == Place::Parallel { self.workers + 1 } else { 1 };
            assert!(stats.spent - stats.forced_time <= budget + threads * 4 * SLOWEST, "the deadline holds");
        }
        let waiting = self.rig.ticks[self.set].iter().any(|(handle, _)| {
            !self.entries[&handle].asleep && !self.rig.ticks[self.set].pending(handle).unwrap().is_zero()
        });
        let runs = !delta.is_zero() && settings.interval == Interval::Frames(1);
        assert!(!(runs && waiting) || stats.ticked > 0, "something always ticks");
    }
}

#[test]
fn any_settings_and_calls_keep_every_promise() {
    for seed in 0..400 {
        println!("seed {seed}");
        let workers = seed as u32 % 3;
        let (mut rig, speed) = (Rig::new(workers as usize), if seed % 4 == 3 { 500_000 } else { 1 });
        let (set, _) = rig.add("probes", Settings::batched(), 0);
        rig.ticks.publish(set);
        rig.ticks.set_time_scale(speed as f32).unwrap();
        rig.ticks.set_frame_budget(FrameBudget::Time(us(40))).unwrap();
        let (entries, handles, requests, paused, viewer, always_within) = Default::default();
        let random = Rng::with_seed(seed);
        let mut model =
            Model { rig, workers, set, random, entries, handles, requests, speed, paused, viewer, always_within };
        model.configure();
        (0..150).for_each(|_| model.frame());
    }
}
