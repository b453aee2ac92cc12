//! The job graph: built once, and run every frame.

mod arena;
mod builder;
mod compile;
mod error;
mod execute;
mod inspect;
mod pace;
mod plan;
mod ready;
mod schedule;
mod shape;
mod slot;

use std::fmt;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use bumpalo::Bump;
use hemiola_trace::{Label, MemoryTag};
use web_time::Instant;

pub use builder::{GraphBuilder, JobBuilder, JobId, JobRef, Phase};
pub use error::{BuildError, RunError};
pub use inspect::{JobTime, RunStats};
pub use slot::{Access, Binding, Read, SendAccess, Slot, Write};

use crate::Jobs;
use crate::panic::FirstPanic;
use crate::sync::{UnsafeCell, now};
use execute::{Execution, Span};
use pace::Measured;
use shape::{Role, Shape};
use slot::{Address, Claim};

/// Named jobs with dependencies, checked and compiled. The [crate's front page](crate) has an example.
///
/// A graph stays on the thread that built it, since its game-thread jobs need not be `Send`.
pub struct Graph {
    id: u64,
    name: Label,
    /// In topological order, as in `shape`.
    nodes: Vec<Node>,
    shape: Shape,
    phases: Vec<String>,
    /// The nodes that stand for external work.
    externals: Vec<(JobId, usize)>,
    slots: Vec<SlotState>,
    /// For each slot. Valid only during a run.
    addresses: Vec<Address>,
    schedule: schedule::Schedule,
    spans: Vec<Span>,
    pace: pace::Pace,
    arenas: arena::Arenas,
    gauges: inspect::Gauges,
    memory: MemoryTag,
}

struct Node {
    label: Label,
    body: UnsafeCell<builder::Body>,
    claims: Vec<Claim>,
    phase: Option<usize>,
}

#[derive(Default)]
struct SlotState {
    name: String,
    used: bool,
    written: bool,
    bound: bool,
}

/// What a job has besides its slots.
pub struct JobContext<'a> {
    run: &'a Execution<'a>,
    arena: &'a Bump,
}

impl<'a> JobContext<'a> {
    /// The workers that the graph is running on, for loops, joins, errands and background jobs.
    pub fn jobs(&self) -> &'a Jobs {
        self.run.jobs
    }

    /// This thread's scratch memory. It is emptied after each run, without running destructors.
    ///
    /// Nothing in it can outlive the job:
    ///
    /// ```compile_fail,E0521
    /// let mut frame = hemiola_jobs::Graph::builder("frame");
    /// let mut kept: Vec<&'static u32> = Vec::new();
    /// frame.job("hoard", (), move |(), context| kept.push(context.arena().alloc(1)));
    /// ```
    pub fn arena(&self) -> &'a Bump {
        self.arena
    }

    /// Says when the work behind an [`external_work`](GraphBuilder::external_work) node ran. Call it from a job that
    /// comes after that node. Work that began before this run is shown as starting with it.
    ///
    /// # Panics
    /// If `work` is not such a node of this graph.
    pub fn report_time(&self, work: JobId, start: Instant, duration: Duration) {
        let external = self.run.externals.iter().find(|(id, _)| *id == work);
        let &(_, node) = external.expect("only a node from this graph's `external_work` takes a reported time");
        self.run.record_time(node, start, duration);
    }
}

impl fmt::Debug for JobContext<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("JobContext").field("jobs", self.jobs()).field("arena", self.arena).finish()
    }
}

impl Graph {
    /// Starts describing a graph. `name` names its zone and its stats.
    pub fn builder(name: &str) -> GraphBuilder {
        GraphBuilder::new(name)
    }

    fn new(id: u64, name: Label, nodes: Vec<Node>, shape: Shape, slots: Vec<SlotState>, phases: Vec<String>) -> Self {
        Self {
            addresses: vec![Address::UNBOUND; slots.len()],
            schedule: schedule::Schedule::new(&shape),
            spans: nodes.iter().map(|_| Span::default()).collect(),
            pace: pace::Pace::default(),
            arenas: arena::Arenas::new(),
            gauges: inspect::Gauges::new(name),
            memory: MemoryTag::new("jobs"),
            externals: Vec::new(),
            id,
            name,
            nodes,
            shape,
            phases,
            slots,
        }
    }

    /// Runs every job once, on this thread and on the workers, and returns when all have ended.
    ///
    /// `bindings` lends the game's data to the slots. Jobs with no order between them may still run one after the
    /// other, so they must not wait for each other. A steady run allocates nothing.
    ///
    /// ```
    /// let mut frame = hemiola_jobs::Graph::builder("frame");
    /// let score = frame.slot::<u32>("score");
    /// frame.job("count", score.write(), |score, _| *score += 1);
    /// let (mut frame, mut points) = (frame.build()?, 0);
    /// frame.run(&hemiola_jobs::Jobs::default(), [score.bind_mut(&mut points)])?;
    /// assert_eq!(points, 1);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// The borrow checker sees to it that two slots never share what one of them may write:
    ///
    /// ```compile_fail,E0502
    /// let mut frame = hemiola_jobs::Graph::builder("frame");
    /// let (old, new) = (frame.slot::<u32>("old"), frame.slot::<u32>("new"));
    /// let mut score = 0;
    /// frame.build().unwrap().run(&hemiola_jobs::Jobs::new(0), [old.bind(&score), new.bind_mut(&mut score)]);
    /// ```
    ///
    /// # Errors
    /// If the bindings do not fit the slots, or if a job panics. The graph can be run again afterwards.
    pub fn run<'a>(&mut self, jobs: &Jobs, bindings: impl IntoIterator<Item = Binding<'a>>) -> Result<(), RunError> {
        self.bind(&mut bindings.into_iter())?;
        // SAFETY: just bound, and `'a` outlasts this call.
        unsafe { self.execute(jobs) }
    }

    fn bind(&mut self, bindings: &mut dyn Iterator<Item = Binding<'_>>) -> Result<(), RunError> {
        self.slots.iter_mut().for_each(|slot| slot.bound = false);
        for binding in bindings {
            if binding.slot.graph != self.id {
                return Err(RunError::ForeignSlot);
            }
            let slot = &mut self.slots[binding.slot.index];
            if slot.bound {
                return Err(RunError::BoundTwice { slot: slot.name.clone() });
            }
            if slot.written && !binding.writable {
                return Err(RunError::ReadOnly { slot: slot.name.clone() });
            }
            slot.bound = true;
            self.addresses[binding.slot.index] = binding.address;
        }
        let unbound = self.slots.iter().find(|slot| slot.used && !slot.bound);
        unbound.map_or(Ok(()), |slot| Err(RunError::Unbound { slot: slot.name.clone() }))
    }

    /// # Safety
    /// `bind` has just succeeded, and what it bound is still borrowed.
    unsafe fn execute(&mut self, jobs: &Jobs) -> Result<(), RunError> {
        let _zone = self.name.zone();
        let shared = jobs.workers() > 0 && self.pace.should_share();
        let timed = self.pace.should_time(self.nodes.len());
        if timed {
            self.spans.fill_with(Span::default);
        }
        let start = now();
        self.arenas.prepare(jobs.workers() + 1);
        if shared {
            let _memory = self.memory.enter();
            self.schedule.prepare(&self.shape, jobs.workers() + 1);
        }
        let execution = Execution {
            nodes: &self.nodes,
            shape: &self.shape,
            addresses: &self.addresses,
            externals: &self.externals,
            jobs,
            arenas: &self.arenas,
            start,
            spans: timed.then_some(&self.spans),
            traced: hemiola_trace::is_recording(),
            panic: FirstPanic::new(),
        };
        let shared = shared && self.schedule.run(&self.shape, jobs.pool(), &execution);
        if !shared {
            self.arenas.with(0, |arena| execution.run_alone(arena));
        }
        let (panic, end) = (execution.panic.into_inner(), now());

        let measured = if timed {
            let nanos = |node: usize| self.spans[node].nanos.load(Relaxed);
            if jobs.workers() > 0 {
                self.schedule.learn(nanos, self.pace.runs());
            }
            let inside = (0..self.nodes.len()).filter(|&node| self.shape.roles[node] != Role::External);
            Measured::Work(inside.map(nanos).sum())
        } else {
            let nanos = (end - start).as_nanos() as u64;
            if shared { Measured::SharedRun(nanos) } else { Measured::Work(nanos) }
        };
        self.pace.observe(measured, self.nodes.len());
        self.arenas.reset();
        self.gauges.update(jobs, start, end, &self.arenas);
        panic.map_or(Ok(()), |panic| Err(RunError::Panicked(panic)))
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Graph").field("name", &self.name).field("nodes", &self.nodes.len()).finish_non_exhaustive()
    }
}
