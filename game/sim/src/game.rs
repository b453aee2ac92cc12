//! The game as a client sees it: one step a frame, and what to draw afterwards.

mod ground;
mod maps;
mod save;

use std::sync::Arc;
use std::time::Duration;

use glam::Vec3;
use hemiola_foliage::{DebrisSpawn, Garden, KindId, Preset, Time, foliage_hash};
use hemiola_jobs::{Graph, Jobs};
use hemiola_trace::{MemoryTag, message};
use web_time::Instant;

use crate::animals::Animals;
use crate::budget::Budget;
use crate::creature::{DAWN, Valley};
use crate::frame::{DRAWING, Frame};
use crate::online::Online;
use crate::play_state::PlayState;
use crate::player::{Surroundings, Walker};
use crate::random::fold;
use crate::save::{Records, carry_over};
use crate::stats::Plots;
use crate::world::{CurrentFrame, Step, World};
use crate::{
    AnimalId, AnimalView, Config, Creature, CreatureId, DrawnFrame, Event, FrameStats, GameError, Goal, Input, Join,
    NetError, NetStats, Pack, Painter, Player, Scene, Species, Strategy, StructureView, Terrain, WorldView,
};

/// One kind in a creature's inventory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stock<'a> {
    /// What to name in a [`Request::Harvest`](crate::Request::Harvest).
    pub kind: KindId,
    /// The kind's name.
    pub name: &'a str,
    /// The plants that are fully grown.
    pub stock: u32,
    /// The plants of a full garden.
    pub capacity: u32,
}

/// A running game. It stays on the thread that made it.
pub struct Game {
    config: Config,
    jobs: Jobs,
    frame: Frame,
    world: World,
    frames: u64,
    content_version: u32,
    stats: FrameStats,
    plots: Plots,
    /// What the save that it went on from held, and that has no place here.
    records: Records,
    memory: MemoryTag,
}

impl Game {
    /// Builds the scene.
    pub fn new(config: &Config) -> Result<Self, GameError> {
        config.check()?;
        let valley = Valley::new(config)?;
        let gardens = valley.young_gardens()?;
        Ok(Self::start(config, valley, gardens, DAWN, 0))
    }

    /// Joins a server, and waits until that is done or has failed: 5 s if nothing answers. The scene, scale and
    /// seed are the server's, whatever `config` says. From then on the world follows the server's clock, so step
    /// the game in real time.
    pub fn connect(config: &Config, join: &Join) -> Result<Self, NetError> {
        config.check()?;
        let mut session = crate::net::Session::dial(join)?;
        let (config, player) = session.wait(&mut [], |session| session.world(config))??;
        let valley = session.valley(&config, join)?;
        let mut gardens = valley.full_gardens();
        session.follow(&gardens);
        let now = session.wait(&mut gardens, |session| session.time(session.local()))?;
        let mut game = Self::start(&config, valley, gardens, Duration::from_millis(now.0), player);
        game.world.play.pack = session.pack;
        game.world.online = Some(Online::new(session));
        Ok(game)
    }

    fn start(config: &Config, valley: Valley, gardens: Vec<Garden>, clock: Duration, player: u16) -> Self {
        let memory = MemoryTag::new("game/state");
        let _memory = memory.enter();
        let jobs = Jobs::new(config.workers);
        let creatures: Vec<_> = valley.ids().map(|id| valley.creature(id, clock)).collect();
        let walker = Walker::new(&valley, &creatures[CreatureId::ELDER.index()], player);
        let (mut budget, users) = Budget::new(config, &jobs);
        let animals = Animals::new(config, &mut budget, valley.terrain.clone(), walker.player.position);
        let (current, play) = (CurrentFrame { clock, ..CurrentFrame::default() }, PlayState::new(gardens, config));
        let mut world = World {
            current,
            valley,
            creatures,
            walker,
            play,
            animals,
            budget,
            users,
            maps: None,
            online: None,
            others: Vec::new(),
        };
        if config.scene == Scene::Stampede {
            world.play.progress.note_stampede();
        }
        let mut stats = FrameStats { plants: plants(&world), ..FrameStats::default() };
        world.animals.report(&world.budget, &mut stats);
        let (frame, plots, records) = (Frame::new(), Plots::new(), Records::default());
        Self {
            config: config.clone(),
            jobs,
            frame,
            world,
            frames: 0,
            content_version: 0,
            stats,
            plots,
            records,
            memory,
        }
    }

    /// Plays one frame of length `dt`, or 250 ms if that is less. The game runs equally fast at any frame rate.
    pub fn step(&mut self, input: &Input, dt: Duration) {
        let (start, _memory) = (Instant::now(), self.memory.enter());
        let step = self.next_step(input, dt);
        self.frame.run(&self.jobs, &step, &mut self.world);
        self.stats.note_graph(&self.frame.graph);
        self.end_frame(start.elapsed());
    }

    /// As [`step`](Self::step), with the jobs that draw the frame in the same graph.
    pub fn step_and_draw<P: Painter>(&mut self, input: &Input, dt: Duration, frame: &mut DrawnFrame<P>) {
        let _memory = self.memory.enter();
        let step = self.next_step(input, dt);
        frame.run(&self.jobs, &step, &mut self.world);
        self.stats.note_graph(frame.graph());
        let simulation = frame.graph().job_times().filter(|job| !DRAWING.contains(&job.name));
        self.end_frame(simulation.map(|job| job.duration).sum());
    }

    fn next_step(&self, input: &Input, dt: Duration) -> Step {
        let great_harvest = self.config.scene == Scene::Harvest && self.frames == 60 && self.world.online.is_none();
        Step { input: *input, dt, number: self.frames, great_harvest }
    }

    fn end_frame(&mut self, sim: Duration) {
        self.frames += 1;
        self.world.animals.report(&self.world.budget, &mut self.stats);
        self.stats.debris = self.world.play.debris.stats();
        self.stats.sim = sim;
        self.plots.set(&self.stats);
    }

    /// The jobs of [`step`](Self::step), with their times in the last one.
    pub fn graph(&self) -> &Graph {
        &self.frame.graph
    }

    /// What the game started from. When connected, it has the server's scene, scale and seed.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// How it stands with its server, if it [connected](Self::connect) to one.
    pub fn net(&self) -> Option<NetStats> {
        self.world.online.as_ref().map(Online::stats)
    }

    /// Why the connection ended, once it has. The world goes on, but requests get no answer.
    pub fn connection_lost(&self) -> Option<&NetError> {
        self.world.online.as_ref()?.lost()
    }

    /// The steps taken so far, which is also the number of the next frame.
    pub fn frame(&self) -> u64 {
        self.frames
    }

    /// Seconds played: the clock of [`AnimalView::time`].
    pub fn seconds(&self) -> f32 {
        self.world.animals.seconds()
    }

    /// The clock of the gardens.
    pub fn now(&self) -> Time {
        self.world.current.clock.into()
    }

    pub(crate) fn clock(&self) -> Duration {
        self.world.current.clock
    }

    /// A hash of the animals, plants, structures, creatures, player and changed actors. It visits every animal.
    pub fn state_hash(&self) -> u64 {
        let World { creatures, walker, play, animals, budget, .. } = &self.world;
        let places = creatures.iter().map(|creature| creature.transform.w_axis.truncate());
        let places = places.chain(self.structures().map(|structure| structure.transform.w_axis.truncate()));
        let words = places.chain([walker.player.position]).flat_map(|place| place.to_array().map(f32::to_bits));
        let start = fold(animals.hash(budget), foliage_hash(&play.gardens, self.now()));
        let start = self.world.maps.as_ref().map_or(start, |visit| visit.hash(start));
        words.chain(play.pack.0).fold(start, |hash, word| fold(hash, word.into()))
    }

    /// The game's worker threads.
    pub fn jobs(&self) -> &Jobs {
        &self.jobs
    }

    /// The figures of the last step.
    pub fn stats(&self) -> &FrameStats {
        &self.stats
    }
}

/// What to draw.
impl Game {
    /// What a [`Painter`] is shown of the last step.
    pub fn view(&self) -> WorldView<'_> {
        self.world.view()
    }

    /// The ground. Only travel changes it.
    pub fn terrain(&self) -> &Terrain {
        &self.world.valley.terrain
    }

    pub(crate) fn valley(&self) -> &Valley {
        &self.world.valley
    }

    /// The gardens' layouts. Each has a host.
    pub fn presets(&self) -> &[Arc<Preset>] {
        &self.world.valley.presets
    }

    /// Changes whenever the [`presets`](Self::presets) do.
    pub fn content_version(&self) -> u32 {
        self.content_version
    }

    /// By [`CreatureId`].
    pub fn creatures(&self) -> &[Creature] {
        &self.world.creatures
    }

    /// By [`CreatureId`].
    pub fn gardens(&self) -> &[Garden] {
        &self.all_gardens()[..self.world.creatures.len()]
    }

    /// With the tiles of the ground.
    pub(crate) fn all_gardens(&self) -> &[Garden] {
        &self.world.play.gardens
    }

    /// One of the [`gardens`](Self::gardens). Panics if there is no such creature.
    pub fn garden(&self, creature: CreatureId) -> &Garden {
        &self.gardens()[creature.index()]
    }

    /// The plants that turned into debris in the last step.
    pub fn debris(&self) -> &[DebrisSpawn] {
        self.world.play.debris.spawns()
    }

    /// As [`WorldView::structures`].
    pub fn structures(&self) -> impl Iterator<Item = StructureView> {
        self.view().structures()
    }

    /// The animals of a species, by slot. Only a [stampede](Self::call_stampede) changes their number.
    pub fn animals(&self, species: Species) -> &[AnimalView] {
        self.world.animals.board(&self.world.budget, species).0
    }

    /// The slots that ticked in the last step.
    pub fn changed_animals(&self, species: Species) -> &[u32] {
        self.world.animals.board(&self.world.budget, species).1
    }

    pub(crate) fn fauna(&self) -> &Animals {
        &self.world.animals
    }

    /// The player whom [`Input`] moves.
    pub fn player(&self) -> Player {
        self.world.walker.player
    }

    /// The other players on the server.
    pub fn other_players(&self) -> impl Iterator<Item = Player> {
        self.world.others.iter().copied()
    }
}

/// What the player has, and can do.
impl Game {
    /// The creature that the player rides, or else the nearest one in reach.
    pub fn focus(&self) -> Option<CreatureId> {
        self.world.walker.focus
    }

    /// What a creature's garden holds. It fills as the plants grow.
    pub fn inventory(&self, creature: CreatureId) -> impl Iterator<Item = Stock<'_>> {
        let (garden, now) = (self.garden(creature), self.now());
        garden.preset().kinds().iter().zip((0..=u8::MAX).map(KindId)).map(move |(about, kind)| Stock {
            kind,
            name: &about.name,
            stock: garden.stock(kind, now),
            capacity: about.count,
        })
    }

    /// What the player carries.
    pub fn pack(&self) -> Pack {
        self.world.play.pack
    }

    /// What to do next.
    pub fn goal(&self) -> Goal {
        self.world.play.progress.goal()
    }

    /// The answers that the last step brought to the player's requests.
    pub fn events(&self) -> &[Event] {
        &self.world.play.events
    }
}

/// What can be changed and inspected while it runs.
impl Game {
    /// How the animals tick.
    pub fn strategy(&self) -> Strategy {
        self.world.animals.strategy()
    }

    /// Changes how the animals tick. They carry on where they are.
    pub fn set_strategy(&mut self, strategy: Strategy) {
        message(format_args!("Strategy: {strategy}"));
        self.world.animals.set_strategy(&mut self.world.budget, strategy);
    }

    /// Whether the animals are a stampede: the scene's own, or one that was called.
    pub fn is_stampede(&self) -> bool {
        self.world.animals.is_stampede()
    }

    /// Replaces the animals with those of [`Scene::Stampede`], around the player, and soon sounds the horn. Each call
    /// gathers the same herd, so strategies can be compared on it.
    pub fn call_stampede(&mut self, strategy: Strategy) {
        message(format_args!("Strategy: {strategy}"));
        self.world.animals.set_stampede(&mut self.world.budget, true, strategy);
        self.world.play.progress.note_stampede();
    }

    /// Brings back the scene's own animals, or in place of a stampede's the meadow's.
    pub fn end_stampede(&mut self) {
        let strategy = self.strategy();
        self.world.animals.set_stampede(&mut self.world.budget, false, strategy);
    }

    /// The time that animals, scripts, streaming and debris may take together in a frame.
    pub fn tick_budget(&self) -> Duration {
        self.world.budget.total()
    }

    /// Changes the [`tick_budget`](Self::tick_budget), within 1 µs to 1 s.
    pub fn set_tick_budget(&mut self, budget: Duration) {
        self.world.budget.set_total(budget.clamp(Duration::from_micros(1), Duration::from_secs(1)));
        self.world.animals.follow_budget(&mut self.world.budget);
    }

    /// Aims for another frame rate, from 1 to 1000, and sets the budget to suit it.
    pub fn set_target_fps(&mut self, rate: u32) {
        self.config.target_fps = rate.clamp(1, 1000);
        self.set_tick_budget(self.config.budget());
    }

    /// Whether debris is spread over frames.
    pub fn stagger(&self) -> bool {
        self.world.play.stagger()
    }

    /// Changes [`stagger`](Self::stagger).
    pub fn set_stagger(&mut self, stagger: bool) {
        self.world.play.set_stagger(stagger);
    }

    /// The animal drawn nearest to a ray, if one is within about a degree of it. It visits every animal.
    pub fn pick_animal(&self, origin: Vec3, direction: Vec3) -> Option<AnimalId> {
        self.world.animals.pick(&self.world.budget, origin, direction.try_normalize()?)
    }

    /// What an animal costs and weighs, how often it ticks, and why it did or did not in the last step.
    pub fn explain(&self, animal: AnimalId) -> String {
        self.world.animals.explain(&self.world.budget, animal)
    }

    /// Gives every creature this preset. What play has done carries over. One with a host brings its own body
    /// and plays its clip; one without is laid out on the built-in body. On an error nothing changes.
    pub fn replace_preset(&mut self, preset: Arc<Preset>) -> Result<(), GameError> {
        if self.world.online.is_some() {
            return Err(GameError::Connected);
        }
        let _memory = self.memory.enter();
        let World { current, valley, creatures, walker, play, .. } = &mut self.world;
        valley.replace_preset(preset)?;
        *creatures = valley.ids().map(|id| valley.creature(id, current.clock)).collect();
        let old: Vec<_> =
            play.gardens.splice(..creatures.len(), valley.ids().map(|id| valley.full_garden(id))).collect();
        if self.frames > 0 {
            carry_over(&old, &mut play.gardens[..creatures.len()], current.clock.into());
        }
        walker.reseat(Surroundings { valley, creatures, gardens: &play.gardens, now: current.clock.into() });
        message(format_args!("Preset: {}", valley.presets[0].name()));
        self.stats.plants = plants(&self.world);
        self.content_version += 1;
        Ok(())
    }
}

fn plants(world: &World) -> u64 {
    world.play.gardens[..world.creatures.len()].iter().map(|garden| garden.preset().plants().len() as u64).sum()
}
