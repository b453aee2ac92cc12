//! A world in play.

mod api;
mod scene;
mod scripts;
mod streaming;
mod timers;

use std::time::{Duration, Instant};

use glam::{Vec2, Vec3, Vec3Swizzles};
use hemiola_jobs::Jobs;
use hemiola_nav::Grid;
use hemiola_tick::Budget;
use hemiola_trace::{MemoryTag, Stat, zone};

pub(crate) use self::api::{Lent, engine};
use self::scene::Scene;
use self::scripts::Scripts;
use self::streaming::{Allowance, Streamer};
use crate::change::Journal;
use crate::{Actor, ActorId, Area, Change, Error, Event, Problem, Value, World};

/// A player: the world loads around it, and scripts can see it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Source<'a> {
    /// The game's number for it.
    pub id: u32,
    /// Where it stands.
    pub position: Vec3,
    /// Each item that it can carry, and how many it has. Scripts may take and give these.
    pub items: &'a [(&'static str, u32)],
}

impl<'a> Source<'a> {
    /// One that carries nothing.
    pub fn new(id: u32, position: Vec3) -> Self {
        Self { id, position, items: &[] }
    }

    /// The same, with [`items`](Self::items).
    #[must_use]
    pub fn carrying(self, items: &'a [(&'static str, u32)]) -> Self {
        Self { items, ..self }
    }
}

/// What scripts ask of the game. Their changes to actors are in [`Runtime::changes_since`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Effect {
    /// From `say`: words to show.
    Say {
        /// To whom, or else to everyone.
        player: Option<u32>,
        /// At most 400 bytes.
        text: String,
    },
    /// From `give` and `take`. Apply it before the next update.
    Give {
        /// Whose items.
        player: u32,
        /// One of its [`Source::items`].
        item: String,
        /// Below zero if they were taken. Never more is taken than there was.
        amount: i64,
    },
    /// From `send`: whatever the game and its scripts agree on.
    Signal {
        /// Whom it is about, if anyone.
        player: Option<u32>,
        /// What it means.
        name: String,
        /// Its detail.
        value: Value,
    },
    /// From `print` and `debug`, for the log.
    Print(String),
    /// A script failed or ran away, and stays stopped until the world is reloaded. The rest goes on.
    Failed(Problem),
}

/// How much of a frame a [`Runtime`] may take.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RuntimeSettings {
    /// For planning, and for putting actors in and taking them out. A count is in steps, of which an actor takes two
    /// each way. With anything but a time, a frame waits for the last one's loading, so runs repeat exactly.
    /// Default: 0.5 ms.
    pub streaming: Budget,
    /// For the scripts' tick set. With `None` no script runs, as on a server's client. Default: 1 ms.
    pub scripts: Option<Budget>,
}

impl Default for RuntimeSettings {
    fn default() -> Self {
        Self { streaming: Duration::from_micros(500).into(), scripts: Some(Duration::from_millis(1).into()) }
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
    pub scripts: hemiola_tick::Stats,
}

/// What scripts can reach.
pub(crate) struct State {
    scene: Scene,
    timers: timers::Timers,
    players: Vec<u32>,
    /// A player, an item and its count.
    items: Vec<(u32, &'static str, u32)>,
    effects: Vec<Effect>,
    call: Option<api::Call>,
}

/// Streams a [`World`] around its sources, and runs its scripts. It stays on the thread that made it.
pub struct Runtime {
    jobs: Jobs,
    settings: RuntimeSettings,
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
        let (timers, players, items, effects) = Default::default();
        let state = State { scene: Scene::new(world, Journal::default()), timers, players, items, effects, call: None };
        Self {
            jobs: jobs.clone(),
            settings: settings.clone(),
            state: Some(Box::new(state)),
            streamer: Streamer::new(jobs),
            scripts: Scripts::new(world, jobs, settings.scripts),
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

    /// Plays one frame of length `dt`: streams, raises overlaps, and ticks the scripts.
    pub fn update(&mut self, sources: &[Source<'_>], dt: Duration) -> std::vec::Drain<'_, Effect> {
        self.frame(sources, dt, self.settings.streaming);
        self.state.as_mut().expect(LENT).effects.drain(..)
    }

    /// Loads and unloads all that these sources call for, however long it takes: at the start, or after a jump.
    pub fn settle(&mut self, sources: &[Source<'_>]) -> std::vec::Drain<'_, Effect> {
        // Scripts have to tick, since a cluster only goes once they have heard of it.
        self.frame(sources, Duration::from_nanos(1), Budget::None);
        while !self.streamer.is_idle() {
            self.frame(sources, Duration::from_nanos(1), Budget::None);
        }
        self.state.as_mut().expect(LENT).effects.drain(..)
    }

    /// Goes on with a new version of the world. Changes and timers are kept, everything loads afresh, and scripts
    /// that had failed start again. Call [`settle`](Self::settle) next, or the actors blink and overlaps wait.
    pub fn reload(&mut self, world: &World) {
        let _memory = self.memory[1].enter();
        let scene = &mut self.state.as_mut().expect(LENT).scene;
        *scene = Scene::new(world, std::mem::take(&mut scene.journal));
        self.reloading = true;
        (self.streamer, self.scripts) =
            (Streamer::new(&self.jobs), Scripts::new(world, &self.jobs, self.settings.scripts));
    }

    fn frame(&mut self, sources: &[Source<'_>], dt: Duration, budget: Budget) {
        let state = self.state.as_mut().expect(LENT);
        {
            let (_zone, _memory, start) = (zone!("stream"), self.memory[0].enter(), Instant::now());
            self.streamer.run(sources, state, &mut self.scripts, Allowance::new(budget, start));
            self.streaming_time = start.elapsed();
        }
        let _memory = self.memory[1].enter();
        state.players.clear();
        state.players.extend(sources.iter().map(|source| source.id));
        state.items.clear();
        state
            .items
            .extend(sources.iter().flat_map(|source| source.items.iter().map(|item| (source.id, item.0, item.1))));
        // Until a reloaded world is back, nobody has left or entered anything.
        self.reloading &= !self.streamer.is_idle();
        if !self.reloading {
            self.raise_overlaps(sources);
        }
        self.scripts.run(&mut self.state, dt);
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
            self.scripts.deliver(id, &Event::Leave(player));
        }
        for &(player, id) in now.iter().filter(|pair| before.binary_search(pair).is_err()) {
            self.scripts.deliver(id, &Event::Overlap(player));
        }
    }

    fn scene(&self) -> &Scene {
        &self.state.as_ref().expect(LENT).scene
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
    pub fn apply(&mut self, actor: ActorId, change: Change) -> Result<(), Error> {
        let scene = &mut self.state.as_mut().expect(LENT).scene;
        scene.apply(actor, change).map_err(|cause| scene.world.files().problem("actors", 0, cause).into())
    }

    /// The changes in force that are numbered above `number`, in order. Start from 0 to save a game or to brief a
    /// new client, and go on from the last number seen to keep one up to date.
    pub fn changes_since(&self, number: u64) -> impl Iterator<Item = (u64, ActorId, &Change)> {
        self.scene().journal.since(number)
    }

    /// The number of the latest change, or 0. While it stays the same, there is nothing new to save.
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
        self.streamer.visible(self.world()).filter_map(|(area, one_cell)| one_cell.then_some(area))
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

impl std::fmt::Debug for Runtime {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Runtime").field("world", self.world()).field("stats", &self.stats()).finish_non_exhaustive()
    }
}
