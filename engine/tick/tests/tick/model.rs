//! Seeded random calls, checked against a plain table of what each object should have lived through.

use std::collections::BTreeMap;
use std::time::Duration;

use fastrand::Rng;
use hemiola_tick::{Budget, Handle, Interval, Overload, Priority, Publish, SetId, Settings, Viewer};

use crate::rig::{Probe, Rig, ms, strategies, us};

impl Publish for Probe {
    type View = (u32, f32);
    fn publish(&self) -> (u32, f32) {
        (self.steps, self.x)
    }
}

#[derive(Default)]
struct Entry {
    /// Time awake since joining.
    age: Duration,
    steps: u32,
    asleep: bool,
    always: bool,
    next: bool,
}

struct Model {
    rig: Rig,
    set: SetId<Probe>,
    random: Rng,
    entries: BTreeMap<Handle<Probe>, Entry>,
    handles: Vec<Handle<Probe>>,
}

fn random_settings(random: &mut Rng) -> Settings {
    let budget = [Budget::None, Budget::Count(random.usize(..40)), Budget::Time(us(random.u64(..60)))];
    strategies(budget[random.usize(..3)])[random.usize(..8)].clone().with(|s| {
        s.interval =
            [Interval::Frames(1), Interval::Frames(2), Interval::Time(ms(50))][random.usize(..6).saturating_sub(3)];
        s.max_wait = random.bool().then_some(ms(120));
        s.overload = if random.bool() { Overload::KeepBudget } else { Overload::KeepMaxWait };
        s.slices = random.bool();
        if random.u8(..4) == 0 {
            s.priority = Priority::visibility(10.0, 0.1).always_within(5.0);
        }
    })
}

impl Model {
    fn meddle(&mut self) {
        let Self { rig, set, random, entries, handles } = self;
        let set = &mut rig.ticks[*set];
        for _ in 0..random.usize(..12) {
            let Some(handle) = random.choice(&*handles).copied().filter(|_| random.u8(..4) > 0) else {
                handles.push(set.insert(Probe::at(random.f32() * 100.0)));
                entries.insert(handles[handles.len() - 1], Entry::default());
                continue;
            };
            let (known, mut gone) = (entries.contains_key(&handle), Entry::default());
            let entry = entries.get_mut(&handle).unwrap_or(&mut gone);
            let accepted = match random.u8(..7) {
                0 => (entries.remove(&handle), set.remove(handle).is_some()).1,
                1 => (entry.asleep = true, set.sleep(handle)).1,
                2 | 3 => (entry.asleep = false, set.wake(handle)).1,
                4 => (entry.next = true, set.tick_next_frame(handle)).1,
                5 => (entry.always ^= true, set.always_tick(handle, entry.always)).1,
                _ => set.get_mut(handle).map(|probe| probe.x = random.f32() * 100.0).is_some(),
            };
            assert_eq!(accepted, known);
        }
    }

    fn frame(&mut self) {
        if self.random.u8(..15) == 0 {
            self.rig.ticks.configure(self.set, |s| *s = random_settings(&mut self.random)).unwrap();
        }
        self.meddle();
        let delta = us(self.random.u64(1_000..30_000));
        self.rig.ticks.set_viewers(&[Viewer::at([self.random.f32() * 100.0, 0.0, 0.0])]);
        self.rig.ticks.begin_frame(delta);
        self.entries.values_mut().filter(|entry| !entry.asleep).for_each(|entry| entry.age += delta);
        self.meddle();
        self.rig.ticks.run(&mut self.rig.watch);
        self.check();
    }

    fn check(&mut self) {
        let (set, views) = (&self.rig.ticks[self.set], self.rig.ticks.views(self.set));
        let everyone = set.settings().budget == Budget::None && set.settings().interval == Interval::Frames(1);
        assert_eq!((set.len(), views.iter().count()), (self.entries.len(), self.entries.len()));
        let mut ticked = 0;
        for (&handle, entry) in &mut self.entries {
            let (probe, pending) = (set.get(handle).unwrap(), set.pending(handle).unwrap());
            assert_eq!(probe.lived + pending, entry.age);
            assert_eq!(views.get(handle), Some(&probe.publish()));
            let steps = probe.steps - std::mem::replace(&mut entry.steps, probe.steps);
            assert!(steps <= u32::from(!entry.asleep));
            if !entry.asleep && (everyone || entry.always || entry.next) {
                assert_eq!(pending, Duration::ZERO);
            }
            entry.next &= !entry.asleep && steps == 0;
            ticked += steps as usize;
        }
        assert_eq!(set.stats().ticked, ticked);
    }
}

#[test]
fn any_sequence_of_calls_keeps_time_handles_and_views_right() {
    for seed in 0..150 {
        println!("seed {seed}");
        let (mut rig, mut random) = (Rig::new(seed as usize % 3), Rng::with_seed(seed));
        let (set, _) = rig.add("probes", random_settings(&mut random), 0);
        rig.ticks.publish(set);
        let mut model = Model { rig, set, random, entries: BTreeMap::new(), handles: Vec::new() };
        (0..120).for_each(|_| model.frame());
    }
}
