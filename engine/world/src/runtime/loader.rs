//! The background job that reads groups, and frees the actors that have left.
//!
//! Each thread frees only the lists and actors that it allocated. An allocator such as glibc's has a lock for each
//! thread's heap, and a block from the loader's, once freed on the game thread, is cached and reused there. The game
//! thread would then wait for the loader in the middle of a step.

use std::io;

use hemiola_jobs::{Background, Jobs};

use crate::{Actor, ActorId, World};

/// A group's actors, last first. The loader allocates and frees it.
pub(super) type Cargo = Vec<(ActorId, Box<Actor>)>;
/// Groups, with their actors.
pub(super) type Delivery = Vec<(u32, io::Result<Cargo>)>;

pub(super) struct Loader {
    jobs: Jobs,
    /// It hands back both of the game thread's lists, the second one empty.
    job: Option<Background<(Delivery, Vec<Cargo>)>>,
    /// For the next job to free.
    trash: Vec<Cargo>,
}

impl Loader {
    pub(super) fn new(jobs: &Jobs) -> Self {
        Self { jobs: jobs.clone(), job: None, trash: Vec::new() }
    }

    pub(super) fn is_idle(&self) -> bool {
        self.job.is_none() && self.trash.is_empty()
    }

    pub(super) fn discard(&mut self, cargo: Cargo) {
        self.trash.push(cargo);
    }

    /// Starts a job if there is anything to do. While the last is out, it takes nothing from `groups`.
    pub(super) fn dispatch(&mut self, world: &World, groups: impl Iterator<Item = u32>) {
        if self.job.is_some() {
            return;
        }
        let mut delivery: Delivery = groups.map(|group| (group, Ok(Cargo::new()))).collect();
        if delivery.is_empty() && self.trash.is_empty() {
            return;
        }
        let (world, mut trash) = (world.clone(), std::mem::take(&mut self.trash));
        self.job = Some(self.jobs.background("load cells", move |_| {
            trash.clear();
            delivery.iter_mut().for_each(|(group, cargo)| *cargo = read(&world, *group));
            (delivery, trash)
        }));
    }

    /// What the job has read, if it has ended.
    pub(super) fn receive(&mut self, wait: bool) -> Option<Delivery> {
        let outcome = if wait { self.job.take()?.wait() } else { self.job.as_mut()?.try_take()? };
        self.job = None;
        Some(outcome.unwrap_or_else(|error| panic!("{error}")).0)
    }
}

fn read(world: &World, group: u32) -> io::Result<Cargo> {
    let mut cargo = Cargo::with_capacity(world.0.partition.groups[group as usize].actors);
    world.0.partition.read(group, |(.., actor)| cargo.push((actor.id(), Box::new(actor))))?;
    cargo.reverse();
    Ok(cargo)
}
