//! The ways to store and tick objects of many types.

use std::hint::black_box;
use std::rc::Rc;
use std::time::Duration;

use bevy_ecs::prelude::*;
use bevy_ecs::schedule::SingleThreadedExecutor;
use hemiola_jobs::Jobs;
use hemiola_tick::{Settings, Ticks};
use rayon::prelude::*;

use super::{DT, FRAME, Object};
use crate::case::timed;
use crate::work::Random;
use crate::{Contender, Entry};

type Checksum<S> = Box<dyn Fn(&mut S) -> u64>;

/// Rayon splits no vector finer than this. Without a limit, its splits cost more than light ticks.
const RAYON_MIN_LEN: usize = 1024;

/// What each contender needs to know about one type. The slices are the ids of its objects.
#[derive(Clone)]
pub(super) struct ObjectType {
    boxed: fn(u32) -> Box<dyn Ticker>,
    vec: fn(&[u32]) -> Box<dyn Batch>,
    /// The flag asks for Bevy's fastest loop: over slices, without change detection.
    bevy: fn(&mut World, &mut Schedule, bool, &[u32]) -> Checksum<World>,
    hemiola: fn(&mut Ticks, &Settings, &[u32]) -> Checksum<Ticks>,
}

pub(super) fn object_type<T: Object>() -> ObjectType {
    ObjectType {
        boxed: |id| Box::new(T::new(id)),
        vec: |ids| Box::new(Objects(ids.iter().map(|&id| T::new(id)).collect())),
        bevy: |world, schedule, contiguous, ids| {
            ids.iter().for_each(|&id| _ = world.spawn(T::new(id)));
            schedule.add_systems(move |mut query: Query<&mut T>| {
                // As for the others, the step is not known when the loop is compiled.
                let dt = black_box(DT);
                if contiguous {
                    for mut objects in query.contiguous_iter_mut().expect("the components are stored in tables") {
                        step_all(objects.bypass_change_detection(), dt);
                    }
                } else {
                    query.iter_mut().for_each(|mut object| object.step(dt));
                }
            });
            Box::new(|world| sum(world.query::<&T>().iter(world).map(T::checksum)))
        },
        hemiola: |ticks, settings, ids| {
            let set = ticks.add_set::<T>(std::any::type_name::<T>(), settings.clone()).expect("valid settings");
            ids.iter().for_each(|&id| _ = ticks[set].insert(T::new(id)));
            Box::new(move |ticks| sum(ticks[set].iter().map(|(_, object)| object.checksum())))
        },
    }
}

/// Never inlined, so that `vec` and Bevy's contiguous loop run the very same instructions.
#[inline(never)]
fn step_all<T: Object>(objects: &mut [T], dt: f32) {
    objects.iter_mut().for_each(|object| object.step(dt));
}

/// Contenders visit objects in different orders.
pub(super) fn sum(checksums: impl Iterator<Item = u64>) -> u64 {
    checksums.fold(0, u64::wrapping_add)
}

struct Population {
    types: Vec<ObjectType>,
    objects: usize,
    workers: usize,
}

impl Population {
    /// Each object's id and type. Types are mixed at random, as they are when a level spawns them.
    fn spawn_order(&self) -> impl Iterator<Item = (u32, usize)> {
        let mut random = Random::new(32);
        (0..self.objects as u32).map(move |id| (id, random.below(self.types.len())))
    }

    fn by_type(&self) -> impl Iterator<Item = (&ObjectType, Vec<u32>)> {
        let mut ids = vec![Vec::new(); self.types.len()];
        self.spawn_order().for_each(|(id, kind)| ids[kind].push(id));
        self.types.iter().zip(ids)
    }

    fn vec(&self) -> Tickers {
        Tickers(self.by_type().map(|(kind, ids)| (kind.vec)(&ids) as Box<dyn Ticker>).collect())
    }

    fn rayon(&self) -> Rayon {
        crate::pools::start_rayon(self.workers);
        Rayon(self.by_type().map(|(kind, ids)| (kind.vec)(&ids)).collect())
    }

    fn boxed(&self, sorted: bool) -> Tickers {
        let mut objects: Vec<_> = self.spawn_order().map(|(id, kind)| (kind, (self.types[kind].boxed)(id))).collect();
        if sorted {
            objects.sort_by_key(|(kind, _)| *kind);
        }
        Tickers(objects.into_iter().map(|(_, object)| object).collect())
    }

    fn bevy(&self, threaded: bool, contiguous: bool) -> Bevy {
        let (mut world, mut schedule) = (World::new(), Schedule::default());
        if threaded {
            schedule.set_executor(crate::jobs::bevy_executor(self.workers));
        } else {
            schedule.set_executor(SingleThreadedExecutor::new());
        }
        let checksums =
            self.by_type().map(|(kind, ids)| (kind.bevy)(&mut world, &mut schedule, contiguous, &ids)).collect();
        Bevy { world, schedule, checksums }
    }

    fn hemiola(&self, settings: &Settings) -> Hemiola {
        let mut ticks = Ticks::new(Jobs::new(self.workers));
        let checksums = self.by_type().map(|(kind, ids)| (kind.hemiola)(&mut ticks, settings, &ids)).collect();
        Hemiola { ticks, checksums }
    }
}

pub(super) fn entries(types: Vec<ObjectType>, objects: usize, workers: usize) -> Vec<Entry> {
    fn entry<C: Contender + 'static>(name: &'static str, of: &Rc<Population>, build: fn(&Population) -> C) -> Entry {
        let population = Rc::clone(of);
        Entry::new(name, move || build(&population))
    }
    let population = Rc::new(Population { types, objects, workers });
    vec![
        entry("vec", &population, Population::vec),
        entry("boxed", &population, |population| population.boxed(false)),
        entry("boxed-sorted", &population, |population| population.boxed(true)),
        entry("bevy_ecs", &population, |population| population.bevy(false, false)),
        entry("bevy_ecs-contiguous", &population, |population| population.bevy(false, true)),
        entry("bevy_ecs-mt", &population, |population| population.bevy(true, true)),
        entry("rayon", &population, Population::rayon),
        entry("hemiola", &population, |population| population.hemiola(&Settings::batched())),
        entry("hemiola-parallel", &population, |population| population.hemiola(&Settings::parallel())),
    ]
}

/// One object, or all those of one type, behind a virtual call.
trait Ticker {
    fn advance(&mut self, dt: f32);

    fn hash(&self) -> u64;
}

impl<T: Object> Ticker for T {
    fn advance(&mut self, dt: f32) {
        self.step(dt);
    }

    fn hash(&self) -> u64 {
        self.checksum()
    }
}

/// All the objects of one type.
trait Batch: Ticker + Send {
    fn advance_in_parallel(&mut self, dt: f32);
}

struct Objects<T>(Vec<T>);

impl<T: Object> Batch for Objects<T> {
    fn advance_in_parallel(&mut self, dt: f32) {
        self.0.par_iter_mut().with_min_len(RAYON_MIN_LEN).for_each(|object| object.step(dt));
    }
}

impl<T: Object> Ticker for Objects<T> {
    fn advance(&mut self, dt: f32) {
        step_all(&mut self.0, dt);
    }

    fn hash(&self) -> u64 {
        sum(self.0.iter().map(T::checksum))
    }
}

struct Tickers(Vec<Box<dyn Ticker>>);

impl Contender for Tickers {
    fn frame(&mut self) -> Duration {
        timed(|| self.0.iter_mut().for_each(|ticker| ticker.advance(DT)))
    }

    fn checksum(&mut self) -> u64 {
        sum(self.0.iter().map(|ticker| ticker.hash()))
    }
}

/// The types tick beside each other too, so that no thread waits between one and the next.
struct Rayon(Vec<Box<dyn Batch>>);

impl Contender for Rayon {
    fn frame(&mut self) -> Duration {
        timed(|| self.0.par_iter_mut().for_each(|batch| batch.advance_in_parallel(DT)))
    }

    fn checksum(&mut self) -> u64 {
        sum(self.0.iter().map(|batch| batch.hash()))
    }
}

struct Bevy {
    world: World,
    schedule: Schedule,
    checksums: Vec<Checksum<World>>,
}

impl Contender for Bevy {
    fn frame(&mut self) -> Duration {
        timed(|| self.schedule.run(&mut self.world))
    }

    fn checksum(&mut self) -> u64 {
        sum(self.checksums.iter().map(|checksum| checksum(&mut self.world)))
    }
}

struct Hemiola {
    ticks: Ticks,
    checksums: Vec<Checksum<Ticks>>,
}

impl Contender for Hemiola {
    fn frame(&mut self) -> Duration {
        timed(|| {
            self.ticks.begin_frame(FRAME);
            self.ticks.run(&mut ());
        })
    }

    fn checksum(&mut self) -> u64 {
        sum(self.checksums.iter().map(|checksum| checksum(&mut self.ticks)))
    }
}
