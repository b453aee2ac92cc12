//! The agents as entities of a Bevy app.

use std::time::Duration;

use bevy_app::{App, PreUpdate, Update};
use bevy_ecs::prelude::*;
use bevy_ecs::query::ArchetypeFilter;
use bevy_ecs::schedule::SingleThreadedExecutor;
use bevy_tasks::{ComputeTaskPool, TaskPoolBuilder};
use bevy_time::{Timer, TimerMode};
use hemiola_bevy::{AddBudget, Budgeted, FrameBudget, HemiolaPlugin, Priority, Settings, TickViewer};

use super::bands::{Census, Layout};
use super::bound::plain_cost;
use super::costs::{Costs, Spread};
use super::hemiola::on_the_ground;
use super::scene::FALLOFF;
use super::types::{Types, codes};
use super::{Agent, FRAME, Frame, Scene, Strategy, entry};
use crate::Entry;
use crate::case::timed;
use crate::families::each_type;
use crate::work::round_nanos;

/// Where an entity is, in a component of its own, and as large as Bevy's `Transform`.
#[derive(Component)]
#[repr(align(16))]
struct Place {
    position: [f32; 2],
    _rest: [f32; 10],
}

#[derive(Component)]
struct Think(Timer);

/// The component of the `N`-th type of agent.
#[derive(Component)]
struct Kind<const N: u32>;

type Step = fn(&mut Agent, &Frame);

/// What is compiled anew for each of those.
#[derive(Clone, Copy)]
struct KindCode {
    mark: fn(&mut World, Entity),
    add_budget: fn(&mut App, Step),
    add_timers: fn(&mut App, Layout, Step),
}

trait HasCode {
    const CODE: KindCode;
}

impl<const N: u32> HasCode for Kind<N> {
    const CODE: KindCode = KindCode {
        mark: |world, entity| _ = world.entity_mut(entity).insert(Self),
        add_budget: |app, step| {
            let think = move |mut agents: Budgeted<Self, &mut Agent>, frame: Res<Frame>| {
                agents.for_each(|mut agent, _| step(&mut agent, &frame));
            };
            app.add_budget::<Self>(settings()).add_systems(Update, think);
        },
        add_timers: add_timers::<With<Self>>,
    };
}

/// Twenty, unless the build [has fewer](crate::families::HAS_ALL_TYPES).
fn kinds() -> Vec<KindCode> {
    fn code<T: HasCode>() -> KindCode {
        T::CODE
    }
    each_type!(code, Kind, 0 1 2).into_iter().take(20).collect()
}

fn settings() -> Settings {
    Settings::budgeted().with(|settings| settings.priority = Priority::distance(FALLOFF))
}

fn add_timers<F: ArchetypeFilter + 'static>(
    app: &mut App,
    layout: Layout,
    step: impl Fn(&mut Agent, &Frame) + Send + Sync + 'static,
) {
    app.add_systems(Update, move |mut agents: Query<(&mut Think, &mut Agent), F>, frame: Res<Frame>| {
        for (mut timers, mut agents) in agents.contiguous_iter_mut().expect("the components are stored in tables") {
            for (Think(timer), agent) in
                timers.bypass_change_detection().iter_mut().zip(agents.bypass_change_detection())
            {
                if timer.tick(FRAME).just_finished() {
                    step(agent, &frame);
                    timer.set_duration(FRAME * layout.interval(agent, &frame));
                }
            }
        }
    });
}

/// The contenders for a scene of one type.
pub(crate) fn entries(scene: Scene) -> Vec<Entry> {
    vec![
        entry("timer-bands", scene, Crowd::with_timers),
        entry("hemiola-bevy", scene, |scene| Crowd::with_budget(scene, false)),
        entry("hemiola-bevy-all-cores", scene, |scene| Crowd::with_budget(scene, true)),
    ]
}

/// The same agents as twenty types of equal size, each with a component, a system and a cost of its own. The costs are
/// spread as in the case `types`.
pub(crate) fn entries_of_many_types(scene: Scene) -> Vec<Entry> {
    let (usual, slow) = (Duration::from_micros(2), Duration::from_micros(50));
    let costs = Costs { usual, slow, spread: Spread::LogNormalByType, burst: 0 };
    let scene = Scene { types: Types::Equal(kinds().len()), costs, ..scene };
    vec![entry("timer-bands", scene, Crowd::with_timers), entry("hemiola-bevy", scene, Crowd::with_budget_for_kinds)]
}

struct Crowd {
    app: App,
    agents: Vec<Entity>,
    viewer: Entity,
    ranks: bool,
}

impl Crowd {
    /// `more` gives an agent's further components.
    fn new<B: Bundle<Effect = ()>>(scene: &Scene, more: impl Fn(u32, &Agent, &Frame) -> B) -> Self {
        // The pool is global: the first call decides its size.
        ComputeTaskPool::get_or_init(|| TaskPoolBuilder::new().num_threads(scene.workers).build());
        let (mut app, mut frame) = (App::new(), scene.start());
        scene.move_to(&mut frame, 0);
        let place = |position| Place { position, _rest: [0.0; 10] };
        let bundles = scene
            .population()
            .zip(0..)
            .map(|(agent, index)| (more(index, &agent, &frame), place(agent.position), agent));
        let agents = app.world_mut().spawn_batch(bundles).collect();
        let viewer = app.world_mut().spawn((TickViewer, place([0.0; 2]))).id();
        app.insert_resource(frame).init_schedule(PreUpdate);
        Self { app, agents, viewer, ranks: false }
    }

    /// With no component on its budget yet.
    fn with_plugin(scene: &Scene) -> Self {
        let mut crowd = Self::new(scene, |_, _, _| ());
        let plugin = HemiolaPlugin::new(|place: &Place| on_the_ground(place.position), |_: &Frame| FRAME);
        crowd.app.add_plugins(plugin.with_budget(FrameBudget::Time(scene.budget)));
        Self { ranks: true, ..crowd }
    }

    fn with_budget(scene: &Scene, all_cores: bool) -> Self {
        let mut crowd = Self::with_plugin(scene);
        crowd.app.add_budget::<Agent>(settings());
        crowd.app.add_systems(Update, move |mut agents: Budgeted<Agent>, frame: Res<Frame>| {
            if all_cores {
                agents.par_for_each(|mut agent, _| agent.step(&frame));
            } else {
                agents.for_each(|mut agent, _| agent.step(&frame));
            }
        });
        crowd
    }

    fn with_budget_for_kinds(scene: &Scene) -> Self {
        let mut crowd = Self::with_plugin(scene);
        crowd.add_kinds(scene, |app, kind, step| (kind.add_budget)(app, step));
        crowd
    }

    /// Gives each agent its type's component, and calls `add_system` for each type. The systems can only run one after
    /// another, and for that Bevy's single-threaded executor is the fastest.
    fn add_kinds(&mut self, scene: &Scene, add_system: impl Fn(&mut App, &KindCode, Step)) {
        let mut agents = self.agents.iter();
        for ((size, kind), code) in scene.type_sizes().into_iter().zip(kinds()).zip(codes()) {
            agents.by_ref().take(size).for_each(|&agent| (kind.mark)(self.app.world_mut(), agent));
            add_system(&mut self.app, &kind, code.step);
        }
        self.app.edit_schedule(Update, |schedule| _ = schedule.set_executor(SingleThreadedExecutor::new()));
    }

    /// What a Bevy game usually does: each entity has a `Timer`, whose length depends on its distance band. The bands get
    /// the advantages of [`Bands`](super::bands::Bands), and the timers Bevy's fastest loop. Rehearsals fit the ticks into
    /// what the timers leave of the budget, or into a twentieth of it if that is more.
    fn with_timers(scene: &Scene) -> Self {
        let census = Census::take(scene);
        let rehearse = |ticks: f64| Self::with_layout(scene, census.layout(ticks)).rehearse(scene);
        let all_rounds: f64 = scene.population().map(|agent| f64::from(plain_cost(agent.effort))).sum();
        let fitting = scene.budget.as_nanos() as f64 * scene.agents as f64 / (all_rounds * round_nanos(8));
        let mut ticks = fitting / 4.0;
        for _ in 0..6 {
            // A tick costs more than its work, for its cache misses.
            let spare = 1.0 - rehearse(ticks).div_duration_f64(scene.budget);
            ticks = (ticks + 0.6 * spare * fitting).clamp(fitting / 20.0, fitting);
        }
        Self::with_layout(scene, census.layout(ticks))
    }

    fn with_layout(scene: &Scene, layout: Layout) -> Self {
        let mut crowd = Self::new(scene, |index, agent, frame| {
            let interval = layout.interval(agent, frame);
            let mut timer = Timer::new(FRAME * interval, TimerMode::Repeating);
            timer.set_elapsed(FRAME * (index % interval));
            Think(timer)
        });
        if scene.types == Types::One {
            add_timers::<()>(&mut crowd.app, layout, Agent::step);
        } else {
            crowd.add_kinds(scene, |app, kind, step| (kind.add_timers)(app, layout, step));
        }
        crowd
    }

    /// The median time of a frame.
    fn rehearse(mut self, scene: &Scene) -> Duration {
        let mut frame = scene.start();
        let play = |number| {
            scene.move_to(&mut frame, number);
            let early = timed(|| self.begin(&frame));
            self.walk();
            early + timed(|| self.tick(&mut frame))
        };
        let mut times: Vec<_> = (1..=60).map(play).collect();
        times.sort_unstable();
        times[times.len() / 2]
    }
}

impl Strategy for Crowd {
    fn begin(&mut self, frame: &Frame) {
        let world = self.app.world_mut();
        world.resource_mut::<Frame>().clone_from(frame);
        world.get_mut::<Place>(self.viewer).expect("the viewer stays").position = frame.viewers[0];
        world.run_schedule(PreUpdate);
    }

    fn walk(&mut self) {
        let walk = |mut agents: Query<(&mut Agent, &mut Place)>| {
            agents.iter_mut().for_each(|(mut agent, mut place)| {
                agent.walk(FRAME.as_secs_f32());
                place.position = agent.position;
            });
        };
        self.app.world_mut().run_system_cached(walk).expect("the system needs no resource");
    }

    fn tick(&mut self, _: &mut Frame) {
        self.app.world_mut().run_schedule(Update);
    }

    fn agent_mut(&mut self, index: usize) -> &mut Agent {
        self.app.world_mut().get_mut::<Agent>(self.agents[index]).expect("every agent stays").into_inner()
    }

    fn visit(&self, visitor: &mut dyn FnMut(&Agent)) {
        let world = self.app.world();
        world.try_query::<&Agent>().expect("there are agents").iter(world).for_each(visitor);
    }

    fn uses_workers(&self) -> bool {
        self.ranks
    }
}
