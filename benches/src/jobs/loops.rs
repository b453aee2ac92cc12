//! Parallel loops over a slice. Hemiola is told nothing about the items; each peer is told what its docs ask for.

use std::time::Duration;

use bevy_tasks::{ParallelSliceMut, TaskPoolBuilder};
use hemiola_jobs::Jobs;

use crate::case::timed;
use crate::pools::start_rayon;
use crate::work::{Effort, Random, hash, hash_all};
use crate::{Case, Contender, Entry};

/// For uneven items, the most that a peer which takes a limit puts in one task.
const UNEVEN_CHUNK_LEN: usize = 25;

pub(super) trait Item: Send + Sync + 'static {
    fn step(&mut self);

    fn checksum(&self) -> u64;
}

/// 32 bytes, and a dozen float operations with a branch.
struct Ball {
    position: [f32; 3],
    velocity: [f32; 3],
    age: f32,
    bounces: u32,
}

impl Item for Ball {
    #[inline]
    fn step(&mut self) {
        const DT: f32 = 1.0 / 64.0;
        self.velocity[0] -= self.position[0] * 0.5 * DT;
        self.velocity[1] -= 9.0 * DT;
        for (position, velocity) in self.position.iter_mut().zip(self.velocity) {
            *position += velocity * DT;
        }
        self.age += DT;
        if self.position[1] < 0.0 {
            self.velocity[1] = self.velocity[1].abs();
            self.bounces += 1;
        }
    }

    fn checksum(&self) -> u64 {
        let [x, y, z] = self.position.map(f32::to_bits);
        hash_all([x, y, z, self.age.to_bits(), self.bounces])
    }
}

fn balls(count: usize) -> Vec<Ball> {
    let mut random = Random::new(32);
    let ball = |_| {
        let position = [0; 3].map(|_| random.between(0.0, 100.0));
        Ball { position, velocity: [0; 3].map(|_| random.between(-5.0, 5.0)), age: 0.0, bounces: 0 }
    };
    (0..count).map(ball).collect()
}

/// Arithmetic of a chosen length.
pub(super) struct Task {
    effort: Effort,
    state: u64,
}

impl Item for Task {
    #[inline]
    fn step(&mut self) {
        self.state = self.effort.spend(self.state.wrapping_add(1));
    }

    fn checksum(&self) -> u64 {
        self.state
    }
}

pub(super) fn tasks(count: usize, nanos: fn(usize) -> u64) -> Vec<Task> {
    let task = |index| Task { effort: Effort::lasting(Duration::from_nanos(nanos(index))), state: index as u64 };
    (0..count).map(task).collect()
}

pub(super) fn checksum(items: &[impl Item]) -> u64 {
    items.iter().fold(0, |sum, item| hash(sum ^ item.checksum()))
}

pub(super) fn cases(workers: usize) -> Vec<Case> {
    let uneven = |count| tasks(count, |index| if (3000..3100).contains(&index) { 20_000 } else { 100 });
    vec![
        case("loop-light", 100_000, balls, Shape::Even, workers),
        case("loop-short", 2000, balls, Shape::Repeated(50), workers),
        case("loop-heavy", 1000, |count| tasks(count, |_| 1000), Shape::Even, workers),
        case("loop-uneven", 10_000, uneven, Shape::Uneven, workers),
    ]
}

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Even,
    /// This many even loops in a row make a frame.
    Repeated(usize),
    Uneven,
}

type Loop<T> = Box<dyn FnMut(&mut [T])>;

/// Takes the number of workers, and whether the items all cost the same.
type Build<T> = fn(usize, bool) -> Loop<T>;

fn case<T: Item>(name: &str, count: usize, items: fn(usize) -> Vec<T>, shape: Shape, workers: usize) -> Case {
    let (even, repeats) = (shape != Shape::Uneven, if let Shape::Repeated(loops) = shape { loops } else { 1 });
    let loops: [(_, Build<T>); 6] = [
        ("hemiola", hemiola),
        ("serial", serial),
        ("rayon", rayon),
        ("paralight", paralight),
        ("micropool", micropool),
        ("bevy_tasks", bevy_tasks),
    ];
    let entry = |(name, build): (_, Build<T>)| {
        Entry::new(name, move || Looped { items: items(count), repeats, run: build(workers, even) })
    };
    super::case(name, count * repeats, if even { 1000 } else { 300 }, loops.map(entry).into())
}

fn hemiola<T: Item>(workers: usize, _: bool) -> Loop<T> {
    let jobs = Jobs::new(workers);
    Box::new(move |items| jobs.for_each(items, T::step))
}

fn serial<T: Item>(_: usize, _: bool) -> Loop<T> {
    Box::new(|items| items.iter_mut().for_each(T::step))
}

fn rayon<T: Item>(workers: usize, even: bool) -> Loop<T> {
    use rayon::prelude::*;
    start_rayon(workers);
    if even {
        Box::new(|items| items.par_iter_mut().for_each(T::step))
    } else {
        Box::new(|items| items.par_iter_mut().with_max_len(UNEVEN_CHUNK_LEN).for_each(T::step))
    }
}

/// Its caller only waits, so its pool gets a thread in that one's place.
fn paralight<T: Item>(workers: usize, even: bool) -> Loop<T> {
    use paralight::prelude::*;
    let mut pool = ThreadPoolBuilder {
        num_threads: ThreadCount::try_from(workers + 1).expect("the count is not zero"),
        range_strategy: if even { RangeStrategy::Fixed } else { RangeStrategy::WorkStealing },
        cpu_pinning: CpuPinningPolicy::IfSupported,
    }
    .build();
    Box::new(move |items| items.par_iter_mut().with_thread_pool(&mut pool).for_each(T::step))
}

/// The caller takes a part too.
fn micropool<T: Item>(workers: usize, even: bool) -> Loop<T> {
    use micropool::iter::*;
    let pool = micropool::ThreadPoolBuilder::default().num_threads(workers).build();
    if even {
        Box::new(move |items| items.par_iter_mut().with_thread_pool(pool.split_by_threads()).for_each(T::step))
    } else {
        Box::new(move |items| items.par_iter_mut().with_thread_pool(pool.split_per(UNEVEN_CHUNK_LEN)).for_each(T::step))
    }
}

/// The caller runs tasks too.
fn bevy_tasks<T: Item>(workers: usize, even: bool) -> Loop<T> {
    let pool = TaskPoolBuilder::new().num_threads(workers).build();
    Box::new(move |mut items| {
        let chunk_len = if even { items.len().div_ceil(workers + 1) } else { 2 * UNEVEN_CHUNK_LEN };
        items.par_chunk_map_mut(&pool, chunk_len, |_, chunk| chunk.iter_mut().for_each(T::step));
    })
}

struct Looped<T> {
    items: Vec<T>,
    repeats: usize,
    run: Loop<T>,
}

impl<T: Item> Contender for Looped<T> {
    fn frame(&mut self) -> Duration {
        timed(|| (0..self.repeats).for_each(|_| (self.run)(&mut self.items)))
    }

    fn checksum(&mut self) -> u64 {
        checksum(&self.items)
    }
}
