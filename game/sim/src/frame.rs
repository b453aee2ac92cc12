//! One frame of the simulation, as a job graph.
//!
//! ```text
//! game thread   rank animals ─ pose creatures ─ move player ─ apply requests ─┬─ tick animals
//! worker             └─ score and select, a species at a time ────────────────┴─ spawn debris
//! ```

use std::time::Duration;

use hemiola_jobs::{Graph, Jobs, RunError, Slot};

use crate::animals::Animals;
use crate::creature::{self, Valley};
use crate::holding::Holding;
use crate::player::{Surroundings, Walker};
use crate::{Creature, Input};

/// What one frame is to do.
pub(crate) struct Turn {
    pub input: Input,
    pub dt: Duration,
    /// The frames before this one.
    pub number: u64,
    /// The clock at the end of the frame.
    pub clock: Duration,
    /// Whether this is the frame of the `harvest` scene's event.
    pub great_harvest: bool,
}

/// The data that the jobs work on.
pub(crate) struct World {
    pub valley: Valley,
    pub creatures: Vec<Creature>,
    pub walker: Walker,
    pub holding: Holding,
    pub animals: Animals,
}

pub(crate) struct Frame {
    graph: Graph,
    turn: Slot<Turn>,
    valley: Slot<Valley>,
    creatures: Slot<[Creature]>,
    walker: Slot<Walker>,
    holding: Slot<Holding>,
    animals: Slot<Animals>,
}

impl Frame {
    pub(crate) fn new() -> Self {
        let mut graph = Graph::builder("simulation");
        let turn = graph.slot::<Turn>("turn");
        let valley = graph.slot::<Valley>("valley");
        let creatures = graph.slot::<[Creature]>("creatures");
        let walker = graph.slot::<Walker>("player");
        let holding = graph.slot::<Holding>("gardens");
        let animals = graph.slot::<Animals>("animals");

        // It goes first, with the player's place from the last frame, so that all the rest overlaps the ranking.
        let access = (turn.read(), walker.read(), animals.write());
        graph.game_thread_job("rank animals", access, |(turn, walker, animals), _| {
            animals.begin_frame(turn.dt, walker.player.position);
        });

        let access = (turn.read(), valley.read(), walker.read(), creatures.write());
        graph
            .game_thread_job("pose creatures", access, |(turn, valley, walker, creatures), _| {
                valley.pose_all(turn.clock, turn.number, walker.player.position, creatures);
            })
            .after("rank animals");

        let access = (turn.read(), valley.read(), creatures.read(), holding.read(), walker.write());
        graph
            .job("move player", access, |(turn, valley, creatures, holding, walker), context| {
                let world = Surroundings { valley, creatures, gardens: &holding.gardens };
                let nearby = creature::around(creatures, walker.player.position, context.arena());
                walker.step(&turn.input, turn.dt.as_secs_f32(), world, nearby);
            })
            .after("pose creatures");

        let access = (turn.read(), valley.read(), creatures.read(), walker.read(), holding.write());
        graph
            .job("apply requests", access, |(turn, valley, creatures, walker, holding), _| {
                let now = turn.clock.into();
                if let Some(request) = turn.input.request {
                    holding.decide(request, valley, creatures, walker.player.position, now);
                }
                if turn.great_harvest {
                    holding.great_harvest(now);
                }
                holding.progress.note(walker.player.riding.is_some(), holding.pack, &holding.events);
            })
            .after("move player");

        let access = (turn.read(), creatures.read(), holding.write());
        graph
            .job("spawn debris", access, |(turn, creatures, holding), _| holding.spawn_debris(creatures, &turn.input))
            .after("apply requests");

        let access = (walker.read(), animals.write());
        graph
            .game_thread_job("tick animals", access, |(walker, animals), _| animals.tick(walker.player.position))
            .after("apply requests");

        let graph = graph.build().expect("the jobs above are in order");
        Self { graph, turn, valley, creatures, walker, holding, animals }
    }

    pub(crate) fn run(&mut self, jobs: &Jobs, turn: &Turn, world: &mut World) {
        let bindings = [
            self.turn.bind(turn),
            self.valley.bind(&world.valley),
            self.creatures.bind_mut(&mut world.creatures),
            self.walker.bind_mut(&mut world.walker),
            self.holding.bind_mut(&mut world.holding),
            self.animals.bind_mut(&mut world.animals),
        ];
        self.graph.run(jobs, bindings).unwrap_or_else(|error: RunError| panic!("the frame failed: {error}"));
    }
}
