//! The agents as entities of a Bevy app.

use std::time::Duration;

use bevy_app::{App, PreUpdate, Update};
use bevy_ecs::prelude::*;
use bevy_tasks::{ComputeTaskPool, TaskPoolBuilder};
use bevy_time::{Timer, TimerMode};
use hemiola_bevy::{AddBudget, Budgeted, HemiolaPlugin, Priority, Settings, TickViewer};

use super::bands::{Census, Layout};
use super::hemiola::on_the_ground;
use super::scene::FALLOFF;
use super::{Agent, FRAME, Frame, Scene, Strategy};
use crate::case::timed;

/// Where an entity is, in a component of its own, and as large as Bevy's `Transform`.
#[derive(Component)]
#[repr(align(16))]
struct Place {
    position: [f32; 2],
    _rest: [f32; 10],
}

#[derive(Component)]
struct Think(Timer);

pub(crate) struct Crowd {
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

    pub(crate) fn with_budget(scene: &Scene, all_cores: bool) -> Self {
        let Self { mut app, agents, viewer, .. } = Self::new(scene, |_, _, _| ());
        let settings =
            if all_cores { Settings::all_cores(scene.budget) } else { Settings::priority_async(scene.budget) };
        app.add_plugins(HemiolaPlugin::new(|place: &Place| on_the_ground(place.position), |_: &Frame| FRAME))
            .add_budget::<Agent>(settings.with(|settings| settings.priority = Priority::distance(FALLOFF)))
            .add_systems(Update, move |mut agents: Budgeted<Agent>, frame: Res<Frame>| {
                if all_cores {
                    agents.par_for_each(|agent, _| agent.step(&frame));
                } else {
                    agents.for_each(|mut agent, _| agent.step(&frame));
                }
            });
        Self { app, agents, viewer, ranks: true }
    }

    /// What a Bevy game usually does: each entity has a `Timer`, whose length depends on its distance band. The bands get
    /// the advantages of [`Bands`](super::bands::Bands), and the timers Bevy's fastest loop. Rehearsals fit the ticks into
    /// what the timers leave of the budget, or into a twentieth of it if that is more.
    pub(crate) fn with_timers(scene: &Scene) -> Self {
        let census = Census::take(scene);
        let rehearse = |ticks: f64| Self::with_layout(scene, census.layout(ticks)).rehearse(scene);
        let fitting = scene.budget.div_duration_f64(scene.costs.mean());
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
        crowd.app.add_systems(Update, move |mut agents: Query<(&mut Think, &mut Agent)>, frame: Res<Frame>| {
            for (mut timers, mut agents) in agents.contiguous_iter_mut().expect("the components are stored in tables") {
                for (Think(timer), agent) in
                    timers.bypass_change_detection().iter_mut().zip(agents.bypass_change_detection())
                {
                    if timer.tick(FRAME).just_finished() {
                        agent.step(&frame);
                        timer.set_duration(FRAME * layout.interval(agent, &frame));
                    }
                }
            }
        });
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
