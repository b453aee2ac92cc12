//! Each scheduler, set up to run a list of jobs.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use bevy_ecs::schedule::MultiThreadedExecutor;
use bevy_tasks::{ComputeTaskPool, ParallelSlice, TaskPoolBuilder};
use hemiola_jobs::{Graph, Jobs};
use rayon::prelude::*;

use super::graphs::Job;
use crate::pools::start_rayon;

/// Takes the jobs and the number of workers, and returns a function that runs one frame.
pub(super) type Build = fn(&[Arc<Job>], usize) -> Box<dyn FnMut()>;

pub(super) const ALL: [(&str, Build); 5] =
    [("hemiola", hemiola), ("serial", serial), ("bevy_ecs", bevy_ecs), ("rayon", rayon), ("bevy_tasks", bevy_tasks)];

fn hemiola(jobs: &[Arc<Job>], workers: usize) -> Box<dyn FnMut()> {
    let (mut graph, mut ids) = (Graph::builder("bench"), Vec::new());
    for (index, job) in jobs.iter().enumerate() {
        let own = Arc::clone(job);
        let added = graph.job(&format!("job {index}"), (), move |(), _| own.run());
        ids.push(job.after.iter().fold(added, |added, &earlier| added.after(ids[earlier])).id());
    }
    let (mut graph, pool) = (graph.build().expect("jobs wait only for earlier ones"), Jobs::new(workers));
    Box::new(move || graph.run(&pool, []).expect("the jobs have no slots and do not panic"))
}

fn serial(jobs: &[Arc<Job>], _: usize) -> Box<dyn FnMut()> {
    let jobs = jobs.to_vec();
    Box::new(move || jobs.iter().for_each(|job| job.run()))
}

/// Bevy's executor leaves the calling thread waiting, so its pool gets a thread in that one's place. The pool is
/// global: the first call decides its size.
pub(crate) fn bevy_executor(workers: usize) -> MultiThreadedExecutor {
    ComputeTaskPool::get_or_init(|| TaskPoolBuilder::new().num_threads(workers + 1).build());
    MultiThreadedExecutor::new()
}

fn bevy_ecs(jobs: &[Arc<Job>], workers: usize) -> Box<dyn FnMut()> {
    #[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
    struct JobSet(usize);

    let (mut world, mut schedule) = (World::new(), Schedule::default());
    schedule.set_executor(bevy_executor(workers));
    for (index, job) in jobs.iter().enumerate() {
        let own = Arc::clone(job);
        let system = (move || own.run()).in_set(JobSet(index));
        schedule.add_systems(job.after.iter().fold(system, |system, &earlier| system.after(JobSet(earlier))));
    }
    Box::new(move || schedule.run(&mut world))
}

/// Each job goes in the first layer after all that it waits for.
fn layers(jobs: &[Arc<Job>]) -> Vec<Vec<Arc<Job>>> {
    let (mut layers, mut depths) = (Vec::<Vec<_>>::new(), Vec::new());
    for job in jobs {
        let depth = job.after.iter().map(|&earlier| depths[earlier] + 1).max().unwrap_or(0);
        depths.push(depth);
        layers.resize_with(layers.len().max(depth + 1), Vec::new);
        layers[depth].push(Arc::clone(job));
    }
    layers
}

fn rayon(jobs: &[Arc<Job>], workers: usize) -> Box<dyn FnMut()> {
    start_rayon(workers);
    let layers = layers(jobs);
    Box::new(move || layers.iter().for_each(|layer| layer.par_iter().for_each(|job| job.run())))
}

/// The caller runs tasks too. A task is dear, so a wide layer, whose jobs are equal, gets one for each thread.
fn bevy_tasks(jobs: &[Arc<Job>], workers: usize) -> Box<dyn FnMut()> {
    let (layers, pool) = (layers(jobs), TaskPoolBuilder::new().num_threads(workers).build());
    Box::new(move || {
        for layer in &layers {
            let chunk_len = if layer.len() < 20 { 1 } else { layer.len().div_ceil(workers + 1) };
            layer.par_chunk_map(&pool, chunk_len, |_, chunk| chunk.iter().for_each(|job| job.run()));
        }
    })
}
