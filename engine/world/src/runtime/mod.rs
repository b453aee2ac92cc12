//! A world in play.

mod api;
mod effect;
mod loader;
mod scene;
mod scripts;
mod source;
mod streaming;
mod timers;

use std::time::Duration;

use web_time::Instant;

use glam::{Vec2, Vec3Swizzles};
use hemiola_jobs::Jobs;
use hemiola_nav::Grid;
use hemiola_tick::{Allowance, Budget, BudgetUser};
use hemiola_trace::{MemoryTag, Stat, zone};

pub(crate) use self::api::{Lent, engine};
pub use self::effect::Effect;
use self::scene::Scene;
use self::scripts::Scripts;
use self::source::Players;
pub use self::source::Source;
use self::streaming::Streamer;
pub use self::timers::Timer;
use crate::change::Journal;
use crate::{Actor, ActorId, Area, Change, Error, Event, EventKind, ScriptStats, World};

/// How much of a frame a [`Runtime`] may take. A budget that is neither a time nor a count sets no limit.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RuntimeSettings {
    /// For planning, and for putting actors in and taking them out. A count is in steps, of which an actor takes two
    /// each way. With anything but a time, a frame waits for the last one's loading, so runs repeat exactly.
    /// Default: 0.5 ms.
    pub streaming: Budget,
    /// For the scripts. A count is in script actors. Default: 1 ms.
    pub scripts: Budget,
    /// Turn it off on a server's client, which is told the changes. Default: `true`.
    pub run_scripts: bool,
}

impl Default for RuntimeSettings {
    fn default() -> Self {
        Self {
            streaming: Duration::from_micros(500).into(),
            scripts: Duration::from_millis(1).into(),
            run_scripts: true,
        }
    }
}

/// The figures of the last update.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct RuntimeStats {
    /// The loaded cells that hold actors of their own.
    pub cells: usize,
    /// The loaded actors.
    pub actors: usize,
    /// Whether anything is still on its way in or out.
    pub busy: bool,
    /// What streaming cost the game thread.
    pub streaming: Duration,
    /// The scripts' tick set.
    pub scripts: ScriptStats,
}

/// What scripts can reach.
pub(crate) struct State {
    scene: Scene,
    timers: timers::Timers,
    players: Players,
    effects: Vec<Effect>,
    call: Option<api::Call>,
}

/// Streams a [`World`] around its sources, and runs its scripts. It stays on the thread that made it.
pub struct Runtime {
    jobs: Jobs,
    settings: RuntimeSettings,
    /// Through whom streaming and scripts draw on a game's frame budget.
    users: [Option<BudgetUser>; 2],
    /// Absent only while it is lent to the scripts.
    state: Option<Box<State>>,
    streamer: Streamer,
    scripts: Scripts,
    /// Who stands on which of the actors that scripts listen to, sorted: now, and a frame ago.
    overlaps: [Vec<(u32, ActorId)>; 2],
    reloading: bool,
    streaming_time: Duration,
    plots: [Stat; 3],
    /// For actors and for scripts.
    memory: [MemoryTag; 2],
}

const LENT: &str = "the state is only lent within an update";

impl Runtime {
    /// With nothing loaded yet.
    pub fn new(world: &World, jobs: &Jobs, settings: &RuntimeSettings) -> Self {
        let memory = ["world/actors", "world/scripts"].map(MemoryTag::new);
        let _memory = memory[1].enter();
        let (timers, players, effects) = Default::default();
        let state = State { scene: Scene::new(world, Journal::default()), timers, players, effects, call: None };
        Self {
            jobs: jobs.clone(),
            settings: settings.clone(),
            users: [None, None],
            state: Some(Box::new(state)),
            streamer: Streamer::new(jobs),
            scripts: Scripts::new(world, jobs, settings),
            overlaps: Default::default(),
            reloading: false,
            streaming_time: Duration::ZERO,
            plots: [
                Stat::counter("world/loaded cells"),
                Stat::counter("world/loaded actors"),
                Stat::timer("world/streaming"),
            ],
            memory,
        }
    }

    /// Has streaming and scripts draw on a game's frame budget, in place of the times in the [`RuntimeSettings`]. A count
    /// there still decides how much is done, so that runs repeat.
    ///
    /// ```
    /// # fn join(ticks: &mut hemiola_tick::Ticks, runtime: &mut hemiola_world::Runtime) -> Result<(), hemiola_tick::Error> {
    /// runtime.draw_on(ticks.add_budget_user("streaming", 1.0)?, ticks.add_budget_user("scripts", 1.0)?);
    /// # Ok(()) }
    /// ```
    pub fn draw_on(&mut self, streaming: BudgetUser, scripts: BudgetUser) {
        self.users = [Some(streaming), Some(scripts)];
    }

    /// Plays one frame of length `dt`: streams, raises overlaps, and ticks the scripts. Returns what they ask for.
    pub fn update(&mut self, sources: &[Source<'_>], dt: Duration) -> &[Effect] {
        self.state_mut().effects.clear();
        let [streaming, scripts] = self.users.clone();
        spend(self.settings.streaming, streaming, |allowance| self.stream(sources, allowance));
        spend(self.settings.scripts, scripts, |allowance| self.run_scripts(sources, dt, allowance));
        &self.state().effects
    }

    /// Loads and unloads all that these sources call for, however long it takes: at the start, or after a jump.
    pub fn settle(&mut self, sources: &[Source<'_>]) -> &[Effect] {
        self.state_mut().effects.clear();
        let mut moved = false;
        loop {
            self.stream(sources, &Allowance::new(Budget::None));
            // Scripts have to tick, since a cluster only goes once they have heard of it.
            self.run_scripts(sources, Duration::from_nanos(1), &Allowance::new(self.settings.scripts));
            // What they move is followed later. Here, one that moves on each load and unload would never end.
            moved |= std::mem::take(&mut self.state_mut().scene.strays_changed);
            if self.streamer.is_idle() {
                self.state_mut().scene.strays_changed = moved;
                return &self.state().effects;
            }
        }
    }

    /// Goes on with a new version of the world. Changes and timers are kept, everything loads afresh, and scripts
    /// that had failed start again. Call [`settle`](Self::settle) next, or the actors blink and overlaps wait.
    pub fn reload(&mut self, world: &World) {
        let _memory = self.memory[1].enter();
        let scene = &mut self.state_mut().scene;
        *scene = Scene::new(world, std::mem::take(&mut scene.journal));
        self.reloading = true;
        (self.streamer, self.scripts) = (Streamer::new(&self.jobs), Scripts::new(world, &self.jobs, &self.settings));
    }

    fn stream(&mut self, sources: &[Source<'_>], allowance: &Allowance) {
        let state = self.state.as_mut().expect(LENT);
        let (_zone, _memory, start) = (zone!("stream cells"), self.memory[0].enter(), Instant::now());
        self.streamer.run(sources, state, &mut self.scripts, allowance);
        self.streaming_time = start.elapsed();
    }

    fn run_scripts(&mut self, sources: &[Source<'_>], dt: Duration, allowance: &Allowance) {
        let (_memory, state) = (self.memory[1].enter(), self.state.as_mut().expect(LENT));
        state.players.copy(sources);
        // Until a reloaded world is back, nobody has left or entered anything.
        self.reloading &= !self.streamer.is_idle();
        if !self.reloading {
            self.raise_overlaps(sources);
        }
        self.scripts.run(&mut self.state, dt, allowance);
        let figures =
            [self.streamer.cells as f64, self.streamer.actors as f64, self.streaming_time.as_secs_f64() * 1e3];
        self.plots.iter().zip(figures).for_each(|(plot, figure)| plot.set(figure));
    }

    fn raise_overlaps(&mut self, sources: &[Source<'_>]) {
        self.overlaps.swap(0, 1);
        let ([now, before], scene) = (&mut self.overlaps, &self.state.as_ref().expect(LENT).scene);
        now.clear();
        for source in sources {
            let under = scene.near(source.position.xz(), 0.0).filter(|(id, _)| self.scripts.is_heard(*id));
            now.extend(under.map(|(id, _)| (source.id, id)));
        }
        now.sort_unstable();
        for &(player, id) in before.iter().filter(|pair| now.binary_search(pair).is_err()) {
            self.scripts.deliver(id, &Event::bare(EventKind::Leave, player));
        }
        for &(player, id) in now.iter().filter(|pair| before.binary_search(pair).is_err()) {
            self.scripts.deliver(id, &Event::bare(EventKind::Overlap, player));
        }
    }

    fn state(&self) -> &State {
        self.state.as_ref().expect(LENT)
    }

    fn state_mut(&mut self) -> &mut State {
        self.state.as_mut().expect(LENT)
    }

    fn scene(&self) -> &Scene {
        &self.state().scene
    }

    /// Tells the scripts that listen to an actor. They handle it in the next update.
    pub fn notify(&mut self, actor: ActorId, event: &Event) {
        self.scripts.deliver(actor, event);
    }

    /// As [`notify`](Self::notify), for every actor whose footprint holds a point.
    pub fn notify_at(&mut self, point: Vec2, event: &Event) {
        let scene = &self.state.as_ref().expect(LENT).scene;
        scene.near(point, 0.0).for_each(|(id, _)| self.scripts.deliver(id, event));
    }

    /// Changes an actor for good, as a script would. If it is not loaded, this reads its cell.
    ///
    /// # Errors
    /// If the world has no such actor, a value is out of range, or the actor has 256 changed fields or 16 timers
    /// already. Nothing has changed then.
    pub fn apply(&mut self, actor: ActorId, change: Change) -> Result<(), Error> {
        let State { scene, timers, .. } = &mut **self.state.as_mut().expect(LENT);
        let outcome = match change {
            Change::Timer(timer) if scene.world.0.partition.home(actor).is_some() => {
                timers.set(actor, timer).map(|()| self.scripts.wake(actor))
            }
            change => scene.apply(actor, change).map(drop),
        };
        outcome.map_err(|cause| scene.world.files().problem("actors", 0, cause).into())
    }

    /// All that a saved game needs: the changes in force, and the scripts' timers. To go on from it,
    /// [`apply`](Self::apply) each to a new runtime.
    pub fn snapshot(&self) -> impl Iterator<Item = (ActorId, Change)> {
        let changes = self.changes_since(0).map(|(_, actor, change)| (actor, change.clone()));
        changes.chain(self.state().timers.saved().map(|(actor, timer)| (actor, Change::Timer(timer))))
    }

    /// The changes in force that are numbered above `number`, in order and each with its number. Start from 0 to
    /// brief a new client, and go on from the last number seen to keep it up to date.
    pub fn changes_since(&self, number: u64) -> impl Iterator<Item = (u64, ActorId, &Change)> {
        self.scene().journal.since(number)
    }

    /// The number of the latest change, or 0. While it stays the same, no actor has changed.
    pub fn latest_change(&self) -> u64 {
        self.scene().journal.latest
    }

    /// What it plays.
    pub fn world(&self) -> &World {
        &self.scene().world
    }

    /// An actor as it is now, if it is loaded.
    pub fn actor(&self, id: ActorId) -> Option<&Actor> {
        self.scene().actor(id)
    }

    /// The loaded actors, in the order of their [`ActorId`]s.
    pub fn actors(&self) -> impl Iterator<Item = &Actor> {
        self.scene().actors()
    }

    /// The loaded actors whose footprints come within `radius` metres of a point, which counts as at most 2,000.
    pub fn actors_near(&self, point: Vec2, radius: f32) -> impl Iterator<Item = &Actor> {
        self.scene().near(point, radius.min(crate::actor::MAX_SIZE)).map(|(_, actor)| actor)
    }

    /// The loaded cells that hold actors of their own.
    pub fn loaded_cells(&self) -> impl Iterator<Item = Area> {
        self.streamer.visible(self.world()).filter(|group| group.is_one_cell()).map(|group| group.area)
    }

    /// The whole world's ground, loaded or not, with the solid actors as they are now.
    pub fn navigation(&self) -> &Grid {
        &self.scene().grid
    }

    /// The figures of the last update.
    pub fn stats(&self) -> RuntimeStats {
        let (cells, actors) = (self.streamer.cells, self.streamer.actors);
        RuntimeStats {
            cells,
            actors,
            busy: !self.streamer.is_idle(),
            streaming: self.streaming_time,
            scripts: self.scripts.stats(),
        }
    }
}

fn spend(own: Budget, user: Option<BudgetUser>, work: impl FnOnce(&Allowance)) {
    match (user, own) {
        (None, _) => work(&Allowance::new(own)),
        (Some(user), Budget::Count(_)) => user.spend(|_| work(&Allowance::new(own))),
        (Some(user), _) => user.spend(work),
    }
}

impl std::fmt::Debug for Runtime {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Runtime").field("world", self.world()).field("stats", &self.stats()).finish_non_exhaustive()
    }
}
