//! A manager as jobs of a graph.

use std::fmt;
use std::time::Duration;

use hemiola_jobs::{GraphBuilder, JobContext, JobId, Slot};

use super::Ticks;
use crate::views::Published;

/// The slots and jobs that [`Ticks::add_to_graph`] made. Bind the three slots in each run.
#[non_exhaustive]
pub struct TickJobs<W: ?Sized + 'static> {
    /// The manager. Jobs that call `update_all` or `run_set` go between `begin` and `run`.
    pub ticks: Slot<Ticks<W>>,
    /// The frame's length, for [`Ticks::begin_frame`].
    pub delta: Slot<Duration>,
    /// What the sets have published, for jobs on any thread. It is empty from `begin` to `run`, so its readers go
    /// after both, or before. Bind the same value in every run.
    pub published: Slot<Published>,
    /// Begins the frame and starts the ranking. Put the job that sets the viewers before it.
    pub begin: JobId,
    /// Runs the sets. It only reads the world, unless the manager has local sets.
    pub run: JobId,
}

impl<W: ?Sized + 'static> Ticks<W> {
    /// Adds this manager to a graph, once it has its sets: two game-thread jobs, `NAME: begin` and `NAME: run`, and between
    /// them a node `NAME: rank SET` for each set that has a priority, which shows in the graph's picture and critical path.
    /// Build the graph again to show a set that is added later, and before the first local set.
    ///
    /// ```
    /// # use {hemiola_tick::*, hemiola_jobs::Graph, std::time::Duration};
    /// # struct Wolf;
    /// # impl Tick<Vec<f32>> for Wolf { fn tick(&mut self, _: &Vec<f32>, _: &mut Context<Self>) {} }
    /// # impl Publish for Wolf { type View = f32; fn publish(&self) -> f32 { 0.0 } }
    /// let jobs = Jobs::default();
    /// let mut ticks = Ticks::new(jobs.clone());
    /// let wolves = ticks.add_set::<Wolf>("wolves", Settings::priority_async(Duration::from_millis(2)))?;
    /// ticks.publish(wolves);
    ///
    /// let mut frame = Graph::builder("frame");
    /// let terrain = frame.slot::<Vec<f32>>("terrain");
    /// let ai = ticks.add_to_graph(&mut frame, "ai", terrain);
    /// frame.job("physics", terrain.read(), |_terrain, _| { /* beside the ranking and the ticks */ });
    /// frame.job("draw", ai.published.read(), move |all, _| _ = all.views(wolves).as_slice()).after(ai.run);
    /// let mut frame = frame.build()?;
    ///
    /// let (heights, delta, mut published) = (vec![0.0; 64], Duration::from_millis(16), Published::default());
    /// frame.run(&jobs, [
    ///     terrain.bind(&heights),
    ///     ai.ticks.bind_mut(&mut ticks),
    ///     ai.delta.bind(&delta),
    ///     ai.published.bind_mut(&mut published),
    /// ])?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn add_to_graph(&self, graph: &mut GraphBuilder, name: &str, world: Slot<W>) -> TickJobs<W> {
        let ticks = graph.slot::<Self>(name);
        let delta = graph.slot::<Duration>(&format!("{name}: delta"));
        let published = graph.slot::<Published>(&format!("{name}: published"));
        let (begin, run) = (format!("{name}: begin"), format!("{name}: run"));
        let begin = graph
            .game_thread_job(
                &begin,
                (ticks.write(), published.write(), delta.read()),
                |(ticks, published, delta), _| {
                    published.clear();
                    ticks.begin_frame(*delta);
                },
            )
            .id();
        let ranked = self
            .sets
            .iter()
            .map(|set| set.state())
            .filter(|state| !state.schedule.settings().priority.is_round_robin());
        let rankings: Vec<_> = ranked
            .map(|state| {
                let node = graph.external_work(&format!("{name}: rank {}", state.name()));
                (state.number, node.after(begin).before(&run).id())
            })
            .collect();
        let run = if self.sets.local.is_empty() {
            graph.game_thread_job(
                &run,
                (ticks.write(), published.write(), world.read()),
                move |(ticks, published, world), job| {
                    ticks.publishing(published, |ticks| {
                        ticks.run_shared(world).expect("add local sets before the manager is added to a graph");
                    });
                    ticks.report_rankings(&rankings, job);
                },
            )
        } else {
            graph.game_thread_job(
                &run,
                (ticks.write(), published.write(), world.write()),
                move |(ticks, published, world), job| {
                    ticks.publishing(published, |ticks| ticks.run(world));
                    ticks.report_rankings(&rankings, job);
                },
            )
        };
        TickJobs { ticks, delta, published, begin, run: run.after(begin).id() }
    }

    fn publishing(&mut self, published: &mut Published, work: impl FnOnce(&mut Self)) {
        published.clear();
        work(self);
        self.share_views(published);
    }

    fn report_rankings(&mut self, rankings: &[(u16, JobId)], job: &JobContext<'_>) {
        for &(number, node) in rankings {
            let span = self.sets.get_mut(number).and_then(|set| set.state_mut().schedule.take_ranking_span());
            if let Some((start, duration)) = span {
                job.report_time(node, start, duration);
            }
        }
    }
}

impl<W: ?Sized> Clone for TickJobs<W> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<W: ?Sized> Copy for TickJobs<W> {}

impl<W: ?Sized> fmt::Debug for TickJobs<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TickJobs").field("begin", &self.begin).field("run", &self.run).finish_non_exhaustive()
    }
}
