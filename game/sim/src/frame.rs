//! One whole frame, as a job graph. `groveback --graph F.dot` draws it.
//!
//! ```text
//! input ─ hear the server ─ reload and travel ─┬─ pose creatures ─ move player ─ apply requests ─ spawn debris ─┐
//!                                              └─ list ticked animals ─┬─ rank animals                          │
//!                                                                      └─ update crowds                         │
//!   ┌───────────────────────────────────────────────────────────────────────────────────────────────────────────┘
//!   └─ aim camera ─ place actors ─┬─ place props ─ encode ─ submit              draws this frame's picture
//!                                 └─ update map ─ tick animals                  simulates for the next one
//! ```
//!
//! What answers the player comes first, and is short. Then the picture is drawn from it while the budgeted work goes
//! on beside it. The tick manager and the scripts stay on the thread that made them, so their jobs are the game
//! thread's.

use hemiola_jobs::{Binding, Graph, GraphBuilder, Jobs, Read, Slot};

use crate::animals::Animals;
use crate::budget::{Budget, BudgetUsers};
use crate::creature::{self, Valley};
use crate::maps::Visit;
use crate::online::Online;
use crate::play_state::PlayState;
use crate::player::{Surroundings, Walker};
use crate::world::{CurrentFrame, Step, World, WorldMut};
use crate::{Creature, Layout, Painter, Player, TickedAnimals};

/// The report's `stats` have keys that are made from this name, so it must stay.
const GRAPH: &str = "simulation";

/// Adds the jobs that every frame has.
fn simulate(graph: &mut GraphBuilder, slots: &Slots) {
    let &Slots { step, current, valley, creatures, walker, play, animals, budget, users, maps, online, others } = slots;

    graph.job("input", (step.read(), current.write(), play.write()), |(step, current, play), _| {
        current.begin(step);
        play.events.clear();
    });

    graph
        .job("hear the server", (current.write(), play.write(), online.write()), |(current, play, online), _| {
            online.iter_mut().for_each(|online| online.receive(current, play));
        })
        .after("input");

    let world = (valley.write(), creatures.write(), walker.write(), play.write(), animals.write(), budget.write());
    let access = (current.write(), maps.write(), online.write(), world);
    graph
        .game_thread_job("reload and travel", access, |(current, maps, online, world), _| {
            let mut world = WorldMut::from(world);
            if let Some(maps) = maps {
                maps.begin_frame(current, &mut world, online.as_mut().map(Online::session));
            }
            current.seconds = world.animals.advance_clock(current.dt);
        })
        .after("hear the server");

    // This also divides the budget. It takes the player's place from the last frame, so that the workers rank while the
    // player moves.
    graph
        .game_thread_job(
            "rank animals",
            (current.read(), walker.read(), budget.write()),
            |(current, walker, budget), _| {
                budget.begin_frame(walker.player.position, current.dt);
            },
        )
        .after("reload and travel")
        .before("move player");

    let access = (current.read(), valley.read(), walker.read(), creatures.write());
    graph
        .job("pose creatures", access, |(current, valley, walker, creatures), _| {
            valley.pose_all(current.clock, current.number, walker.player.position, creatures);
        })
        .after("reload and travel");

    let access = (current.read(), valley.read(), creatures.read(), play.read(), walker.write());
    graph
        .job("move player", access, |(current, valley, creatures, play, walker), context| {
            let world = Surroundings { valley, creatures, gardens: &play.gardens, now: current.clock.into() };
            let nearby = creature::around(creatures, walker.player.position, context.arena());
            walker.step(&current.input, current.dt.as_secs_f32(), world, nearby);
        })
        .after("pose creatures");

    let access = (current.read(), creatures.read(), walker.read(), online.write(), others.write());
    graph
        .job("tell the server", access, |(current, creatures, walker, online, others), _| {
            online.iter_mut().for_each(|online| online.send(current, &walker.player, creatures, others));
        })
        .after("move player");

    let access = (current.read(), valley.read(), creatures.read(), walker.read(), play.write());
    graph
        .job("apply requests", access, |(current, valley, creatures, walker, play), _| {
            let now = current.clock.into();
            if let Some(request) = current.input.request {
                play.decide(request, valley, creatures, walker.player.position, now);
            }
            if current.great_harvest {
                play.great_harvest(now);
            }
            play.progress.note(walker.player.riding.is_some(), play.pack, &play.events);
        })
        .after("move player");

    // From here on each job draws on the budget. What one leaves goes to those after it, and an overrun is taken from them.
    let access = (users.read(), current.read(), creatures.read(), play.write());
    graph
        .job("spawn debris", access, |(users, current, creatures, play), _| {
            users.debris.spend(|allowance| play.spawn_debris(creatures, &current.input, allowance));
        })
        .after("apply requests");

    let map = || (current.read(), walker.read(), play.read(), maps.write());
    graph
        .game_thread_job("update map", (map(), animals.read()), |(map, animals), _| {
            if !animals.tick_on_workers() {
                update_map(map);
            }
        })
        .after("spawn debris");

    // The animals can use any amount of the budget, so they go last. If they tick on workers, the map is updated meanwhile.
    let access = (map(), valley.read(), creatures.read(), animals.write(), budget.write());
    graph
        .game_thread_job("tick animals", access, |(map, valley, creatures, animals, budget), _| {
            let (current, walker, ..) = map;
            let (player, map) = (walker.player.position, animals.tick_on_workers().then_some(map));
            let feet = valley.feet_near(creatures, player);
            animals.tick(budget, player, current.input.horn, feet, || map.into_iter().for_each(update_map));
            budget.ticks.end_frame();
        })
        .after("update map");

    graph
        .game_thread_job("give gifts", (maps.write(), play.write()), |(maps, play), _| {
            maps.iter_mut().for_each(|maps| maps.give_gifts(&mut play.pack));
        })
        .after("tick animals");
}

fn update_map((current, walker, play, maps): (&CurrentFrame, &Walker, &PlayState, &mut Option<Visit>)) {
    if let Some(maps) = maps {
        maps.update(current.dt, &walker.player, play);
    }
}

/// Adds the jobs of a frame that is drawn.
fn draw<P: Painter>(graph: &mut GraphBuilder, slots: &Slots, drawing: &DrawingSlots<P>) {
    let (&Slots { animals, budget, maps, .. }, &DrawingSlots { ticked, layout, painter }) = (slots, drawing);

    // This copy is what lets the animals tick again while they are drawn.
    graph
        .game_thread_job(
            "list ticked animals",
            (animals.read(), budget.read(), ticked.write()),
            |(animals, budget, ticked), _| {
                ticked.copy_from(animals, budget);
            },
        )
        .after("reload and travel")
        .before("rank animals");

    graph
        .job("update crowds", (ticked.read(), painter.write()), |(ticked, painter), _| painter.update_crowds(ticked))
        .after("list ticked animals");

    graph
        .game_thread_job("aim camera", (slots.view(), maps.read(), layout.write()), |(world, maps, layout), _| {
            layout.aim_camera(world.into(), maps.as_ref().map(Visit::runtime));
        })
        .after("spawn debris")
        .after("tell the server");

    graph
        .game_thread_job("place actors", (slots.view(), maps.read(), layout.write()), |(world, maps, layout), _| {
            layout.place_actors(world.into(), maps.as_ref().map(Visit::runtime));
        })
        .after("aim camera")
        .before("update map");

    graph
        .job("place props", (slots.view(), layout.write()), |(world, layout), _| layout.place_props(world.into()))
        .after("place actors");

    graph
        .job("update land", (slots.view(), painter.write()), |(world, painter), _| painter.update_land(world.into()))
        .after("update crowds")
        .after("spawn debris")
        .after("tell the server");

    graph
        .job("encode", (slots.view(), layout.read(), painter.write()), |(world, layout, painter), _| {
            painter.encode(world.into(), layout);
        })
        .after("place props")
        .after("update land")
        .before("give gifts");

    graph.job("submit", painter.write(), |painter, _| painter.submit()).after("encode");
}

/// The jobs that [`draw`] adds.
pub(crate) const DRAWING: [&str; 8] = [
    "list ticked animals",
    "update crowds",
    "aim camera",
    "place actors",
    "place props",
    "update land",
    "encode",
    "submit",
];

/// One for each part of the [`World`], and one for the step that is asked of it.
struct Slots {
    step: Slot<Step>,
    current: Slot<CurrentFrame>,
    valley: Slot<Valley>,
    creatures: Slot<Vec<Creature>>,
    walker: Slot<Walker>,
    play: Slot<PlayState>,
    animals: Slot<Animals>,
    budget: Slot<Budget>,
    users: Slot<BudgetUsers>,
    maps: Slot<Option<Visit>>,
    online: Slot<Option<Online>>,
    others: Slot<Vec<Player>>,
}

type ViewAccess =
    (Read<CurrentFrame>, Read<Valley>, Read<Vec<Creature>>, Read<Walker>, Read<PlayState>, Read<Vec<Player>>);

impl Slots {
    fn new(graph: &mut GraphBuilder) -> Self {
        Self {
            step: graph.slot("step"),
            current: graph.slot("current frame"),
            valley: graph.slot("valley"),
            creatures: graph.slot("creatures"),
            walker: graph.slot("player"),
            play: graph.slot("gardens"),
            animals: graph.slot("animals"),
            budget: graph.slot("budget"),
            users: graph.slot("budget users"),
            maps: graph.slot("maps"),
            online: graph.slot("network"),
            others: graph.slot("others"),
        }
    }

    /// What a [`WorldView`](crate::WorldView) is made of.
    fn view(&self) -> ViewAccess {
        let Self { current, valley, creatures, walker, play, others, .. } = self;
        (current.read(), valley.read(), creatures.read(), walker.read(), play.read(), others.read())
    }

    fn bind<'a>(&self, step: &'a Step, world: &'a mut World) -> [Binding<'a>; 12] {
        [
            self.step.bind(step),
            self.current.bind_mut(&mut world.current),
            self.valley.bind_mut(&mut world.valley),
            self.creatures.bind_mut(&mut world.creatures),
            self.walker.bind_mut(&mut world.walker),
            self.play.bind_mut(&mut world.play),
            self.animals.bind_mut(&mut world.animals),
            self.budget.bind_mut(&mut world.budget),
            self.users.bind(&world.users),
            self.maps.bind_mut(&mut world.maps),
            self.online.bind_mut(&mut world.online),
            self.others.bind_mut(&mut world.others),
        ]
    }
}

struct DrawingSlots<P: Painter> {
    ticked: Slot<TickedAnimals>,
    layout: Slot<P::Layout>,
    painter: Slot<P>,
}

/// The graph of a frame that is only simulated.
pub(crate) struct Frame {
    pub graph: Graph,
    slots: Slots,
}

impl Frame {
    pub(crate) fn new() -> Self {
        let mut graph = Graph::builder(GRAPH);
        let slots = Slots::new(&mut graph);
        simulate(&mut graph, &slots);
        Self { graph: graph.build().expect("the jobs above are in order"), slots }
    }

    pub(crate) fn run(&mut self, jobs: &Jobs, step: &Step, world: &mut World) {
        let bindings = self.slots.bind(step, world);
        self.graph.run(jobs, bindings).unwrap_or_else(|error| panic!("the frame failed: {error}"));
    }
}

/// The graph of a frame that is simulated and drawn, for [`Game::step_and_draw`](crate::Game::step_and_draw).
pub struct DrawnFrame<P: Painter> {
    /// Decides what is in the picture.
    pub layout: P::Layout,
    /// Draws it.
    pub painter: P,
    ticked: TickedAnimals,
    graph: Graph,
    slots: Slots,
    drawing: DrawingSlots<P>,
}

impl<P: Painter> DrawnFrame<P> {
    /// Builds the graph.
    pub fn new(layout: P::Layout, painter: P) -> Self {
        let mut graph = Graph::builder(GRAPH);
        let slots = Slots::new(&mut graph);
        let drawing =
            DrawingSlots { ticked: graph.slot("ticked"), layout: graph.slot("layout"), painter: graph.slot("painter") };
        simulate(&mut graph, &slots);
        draw(&mut graph, &slots, &drawing);
        let graph = graph.build().expect("the jobs above are in order");
        Self { layout, painter, ticked: TickedAnimals::default(), graph, slots, drawing }
    }

    /// The jobs, with their times in the last frame.
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// Has the next frame give the painter every animal, ticked or not.
    pub fn resend_animals(&mut self) {
        self.ticked.forget();
    }

    pub(crate) fn run(&mut self, jobs: &Jobs, step: &Step, world: &mut World) {
        let bindings = self.slots.bind(step, world).into_iter().chain([
            self.drawing.ticked.bind_mut(&mut self.ticked),
            self.drawing.layout.bind_mut(&mut self.layout),
            self.drawing.painter.bind_mut(&mut self.painter),
        ]);
        self.graph.run(jobs, bindings).unwrap_or_else(|error| panic!("the frame failed: {error}"));
    }
}
