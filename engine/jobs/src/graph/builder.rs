//! Describing a graph.

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use hemiola_trace::{Label, MemoryTag};

use super::shape::Role;
use super::slot::{Access, Address, Claim, SendAccess, Slot, SlotId};
use super::{BuildError, Graph, JobContext, compile};

/// A job's function, with the slots that it borrows. Calling it has the contract of [`Access::borrow`].
pub(super) type Body = Box<dyn FnMut(&[Address], &JobContext<'_>)>;

/// A job of one graph. From [`JobBuilder::id`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct JobId {
    pub(super) graph: u64,
    pub(super) index: usize,
}

/// A stage of one graph. From [`GraphBuilder::phase`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Phase {
    pub(super) graph: u64,
    pub(super) index: usize,
}

/// A job, by its [`JobId`] or by its name. A name may be that of a job which is added later.
#[derive(Clone, Debug)]
pub struct JobRef(pub(super) Target);

#[derive(Clone, Debug)]
pub(super) enum Target {
    Id(JobId),
    Name(String),
}

impl From<JobId> for JobRef {
    fn from(id: JobId) -> Self {
        Self(Target::Id(id))
    }
}

impl From<&str> for JobRef {
    fn from(name: &str) -> Self {
        Self(Target::Name(name.to_owned()))
    }
}

impl From<&String> for JobRef {
    fn from(name: &String) -> Self {
        name.as_str().into()
    }
}

pub(super) struct Draft {
    pub(super) label: Label,
    pub(super) body: Body,
    pub(super) claims: Vec<Claim>,
    pub(super) role: Role,
    pub(super) phase: Option<Phase>,
    pub(super) after: Vec<JobRef>,
    pub(super) before: Vec<JobRef>,
}

/// Collects slots, phases and jobs. From [`Graph::builder`].
pub struct GraphBuilder {
    pub(super) id: u64,
    pub(super) name: Label,
    pub(super) slots: Vec<String>,
    pub(super) phases: Vec<String>,
    pub(super) jobs: Vec<Draft>,
}

impl GraphBuilder {
    pub(super) fn new(name: &str) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let (id, name) = (NEXT_ID.fetch_add(1, Relaxed), Label::new(name));
        Self { id, name, slots: Vec::new(), phases: Vec::new(), jobs: Vec::new() }
    }

    /// Adds a slot for a `T`. The name appears in errors and in the graph's picture.
    pub fn slot<T: ?Sized + 'static>(&mut self, name: &str) -> Slot<T> {
        self.slots.push(name.to_owned());
        Slot::new(SlotId { graph: self.id, index: self.slots.len() - 1 })
    }

    /// Adds a phase after the earlier ones. Its jobs start when all of theirs have ended.
    ///
    /// ```
    /// let mut frame = hemiola_jobs::Graph::builder("frame");
    /// let score = frame.slot::<u32>("score");
    /// let [update, draw] = ["update", "draw"].map(|name| frame.phase(name));
    /// frame.job("show", score.read(), |score, _| assert_eq!(*score, 1)).in_phase(draw);
    /// frame.job("count", score.write(), |score, _| *score += 1).in_phase(update);
    /// frame.build()?.run(&hemiola_jobs::Jobs::new(1), [score.bind_mut(&mut 0)])?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn phase(&mut self, name: &str) -> Phase {
        self.phases.push(name.to_owned());
        Phase { graph: self.id, index: self.phases.len() - 1 }
    }

    /// Adds a job that any thread may run. `work` gets references in the shape of `access`.
    ///
    /// ```
    /// let mut frame = hemiola_jobs::Graph::builder("frame");
    /// let (wind, sails) = (frame.slot::<f32>("wind"), frame.slot::<[f32]>("sails"));
    /// frame.job("blow", (wind.read(), sails.write()), |(wind, sails), context| {
    ///     context.jobs().for_each(sails, |sail| *sail += wind);
    /// });
    /// ```
    ///
    /// A job cannot write what it declared as read:
    ///
    /// ```compile_fail,E0594
    /// let mut frame = hemiola_jobs::Graph::builder("frame");
    /// let score = frame.slot::<u32>("score");
    /// frame.job("cheat", score.read(), |score, _| *score += 1);
    /// ```
    ///
    /// It cannot keep a reference beyond its run:
    ///
    /// ```compile_fail,E0521
    /// let mut frame = hemiola_jobs::Graph::builder("frame");
    /// let score = frame.slot::<u32>("score");
    /// let mut kept: Vec<&'static u32> = Vec::new();
    /// frame.job("hoard", score.read(), move |score, _| kept.push(score));
    /// ```
    ///
    /// And it cannot take to a worker what must stay on its thread:
    ///
    /// ```compile_fail,E0277
    /// let mut frame = hemiola_jobs::Graph::builder("frame");
    /// let score = frame.slot::<std::cell::Cell<u32>>("score");
    /// frame.job("race", score.read(), |score, _| score.set(1));
    /// ```
    ///
    /// ```compile_fail,E0277
    /// let mut frame = hemiola_jobs::Graph::builder("frame");
    /// let score = frame.slot::<std::rc::Rc<u32>>("score");
    /// frame.job("race", score.write(), |score, _| drop(score.clone()));
    /// ```
    pub fn job<A, F>(&mut self, name: &str, access: A, work: F) -> JobBuilder<'_>
    where
        A: SendAccess,
        F: for<'a> FnMut(A::Refs<'a>, &JobContext<'a>) + Send + 'static,
    {
        self.add(name, access, work, Role::Job)
    }

    /// Adds a job that only the thread which calls [`Graph::run`] may run. Nothing that it uses need be `Send`.
    ///
    /// ```
    /// let mut frame = hemiola_jobs::Graph::builder("frame");
    /// let title = frame.slot::<std::rc::Rc<str>>("title");
    /// frame.game_thread_job("show", title.read(), |title, _| println!("{title}"));
    /// ```
    pub fn game_thread_job<A, F>(&mut self, name: &str, access: A, work: F) -> JobBuilder<'_>
    where
        A: Access,
        F: for<'a> FnMut(A::Refs<'a>, &JobContext<'a>) + 'static,
    {
        self.add(name, access, work, Role::GameThreadJob)
    }

    /// Adds a node that stands for work done outside the graph, such as an [`Errand`](crate::Errand).
    ///
    /// The node runs nothing and waits for nothing. Place it after the job that starts the work and before the job that
    /// needs it, and let the latter call [`JobContext::report_time`]. The work then shows in [`Graph::job_times`],
    /// [`Graph::critical_path`] and [`Graph::to_dot`].
    ///
    /// ```
    /// use std::time::{Duration, Instant};
    /// use hemiola_jobs::{Errand, Graph, Jobs};
    ///
    /// let mut frame = Graph::builder("frame");
    /// let planner = frame.slot::<Errand<(Instant, Duration)>>("planner");
    /// frame.job("start", planner.write(), |planner, context| planner.start(context.jobs()));
    /// let plan = frame.external_work("plan").after("start").before("follow").id();
    /// frame.job("follow", planner.write(), move |planner, context| {
    ///     let &mut (start, duration) = planner.finish();
    ///     context.report_time(plan, start, duration);
    /// });
    /// let mut frame = frame.build()?;
    ///
    /// let mut errand = Errand::new((Instant::now(), Duration::ZERO), |(start, duration)| {
    ///     *start = Instant::now();
    ///     std::thread::sleep(Duration::from_millis(1));
    ///     *duration = start.elapsed();
    /// });
    /// frame.run(&Jobs::new(1), [planner.bind_mut(&mut errand)])?;
    /// let path = frame.critical_path();
    /// assert_eq!((path[1].name, path[1].duration), ("plan", errand.finish().1));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn external_work(&mut self, name: &str) -> JobBuilder<'_> {
        self.add(name, (), |(), _| {}, Role::External)
    }

    fn add<A, F>(&mut self, name: &str, access: A, mut work: F, role: Role) -> JobBuilder<'_>
    where
        A: Access,
        F: for<'a> FnMut(A::Refs<'a>, &JobContext<'a>) + 'static,
    {
        let mut claims = Vec::new();
        access.declare(&mut claims);
        // SAFETY: passed on to whoever calls a `Body`. `work` takes any lifetime, so it cannot keep the references.
        let body: Body = Box::new(move |addresses, context| work(unsafe { access.borrow(addresses) }, context));
        let (label, index) = (Label::new(name), self.jobs.len());
        self.jobs.push(Draft { label, body, claims, role, phase: None, after: vec![], before: vec![] });
        JobBuilder { id: JobId { graph: self.id, index }, draft: &mut self.jobs[index] }
    }

    /// Checks the graph and compiles it.
    ///
    /// # Errors
    /// For a cycle, an unknown or repeated name, or two jobs that conflict over a slot and have no order between them.
    pub fn build(self) -> Result<Graph, BuildError> {
        let _memory = MemoryTag::new("jobs").enter();
        compile::compile(self)
    }
}

impl fmt::Debug for GraphBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GraphBuilder").field("name", &self.name).field("jobs", &self.jobs.len()).finish_non_exhaustive()
    }
}

/// Places a job that has just been added.
pub struct JobBuilder<'a> {
    id: JobId,
    draft: &'a mut Draft,
}

impl JobBuilder<'_> {
    /// This job starts only after `job` has ended.
    pub fn after(self, job: impl Into<JobRef>) -> Self {
        self.draft.after.push(job.into());
        self
    }

    /// `job` starts only after this job has ended.
    pub fn before(self, job: impl Into<JobRef>) -> Self {
        self.draft.before.push(job.into());
        self
    }

    /// Puts the job in a phase. A job without one may overlap any phase.
    pub fn in_phase(self, phase: Phase) -> Self {
        self.draft.phase = Some(phase);
        self
    }

    /// A handle for other jobs to depend on.
    pub fn id(self) -> JobId {
        self.id
    }
}

impl fmt::Debug for JobBuilder<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("JobBuilder").field(&self.draft.label).finish()
    }
}
