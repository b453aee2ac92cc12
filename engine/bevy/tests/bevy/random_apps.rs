//! Random apps, each played with plain queries and under a budget. Every visit is compared.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::query::QueryFilter;
use bevy_ecs::schedule::ScheduleConfigs;
use bevy_ecs::system::ScheduleSystem;
use bevy_time::{Fixed, Virtual};
use hemiola_bevy::FrameBudget;

use super::*;

const FRAMES: u32 = 60;

/// The budgeted component. One that is inserted again has a new number.
#[derive(Component, Clone, Copy)]
struct Life(u32);

/// A disabling component.
#[derive(Component)]
struct Off;

struct Random(u64);

impl Random {
    fn below(&mut self, end: u32) -> u32 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as u32 % end
    }
}

/// What happens to the world. It never depends on the ticks.
#[derive(Resource)]
struct Story {
    random: Random,
    cast: Vec<(Entity, u32)>,
    lives: u32,
    ever_disabled: BTreeSet<u32>,
    is_over: bool,
}

fn toggle<B: Bundle>(entity: &mut EntityCommands, on: bool, bundle: B) {
    _ = if on { entity.insert(bundle) } else { entity.remove::<B>() };
}

fn act(mut story: ResMut<Story>, mut commands: Commands, mut healths: Query<&mut Health>) {
    let Story { random, cast, lives, ever_disabled, is_over: false } = &mut *story else { return };
    for _ in 0..4 {
        *lives += 1;
        if cast.len() < 30 {
            cast.push((commands.spawn((Life(*lives), Health(0), Position(random.below(300) as f32))).id(), *lives));
            continue;
        }
        let place = random.below(30) as usize;
        let (entity, life) = (&mut commands.entity(cast[place].0), &mut cast[place].1);
        let (event, on) = (random.below(16), random.below(3) == 0);
        if event < 2 && on {
            ever_disabled.insert(*life);
        }
        match event {
            0 => toggle(entity, on, Disabled),
            1 => toggle(entity, on, Off),
            2 | 3 => toggle(entity, on, Stunned),
            4 | 5 => toggle(entity, !on, Wolf),
            6 => toggle(entity, !on, Sparse),
            7 => _ = entity.insert(Health(0)),
            8 if on => {
                *life = *lives;
                entity.remove::<(Life, Disabled, Off)>().insert(Life(*lives));
            }
            9 => {
                entity.despawn();
                cast.swap_remove(place);
            }
            _ => _ = healths.get_mut(entity.id()).map(|mut health| health.0 += 1),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Visit {
    /// Of the system, counted from 1.
    run: u32,
    time: Duration,
    changed: bool,
}

/// One system's visits, by life.
type Visits = BTreeMap<u32, Vec<Visit>>;
type Log = Arc<Mutex<Visits>>;

#[derive(Clone, Copy, PartialEq)]
enum Loop {
    Plain,
    Serial,
    Parallel,
}

/// With whether its filter goes by changes.
fn system<F: QueryFilter + 'static>(kind: Loop, log: Log) -> (ScheduleConfigs<ScheduleSystem>, bool) {
    let note = move |(life, health): (&Life, Ref<Health>), run, time| {
        log.lock().unwrap().entry(life.0).or_default().push(Visit { run, time, changed: health.is_changed() });
    };
    let mut run = 0;
    let system = if kind == Loop::Plain {
        let system = move |query: Query<(&Life, Ref<Health>), F>, time: Res<Time>| {
            run += 1;
            query.iter().for_each(|item| note(item, run, time.delta()));
        };
        system.into_configs()
    } else {
        let system = move |mut query: Budgeted<Life, (&Life, Ref<Health>), F>, stopwatch: Res<Stopwatch>| {
            run += 1;
            let tick = |item: (&Life, Ref<Health>), tick: &mut TickContext| {
                stopwatch.spend(Duration::from_micros(100));
                note(item, run, tick.elapsed());
            };
            if kind == Loop::Serial { query.for_each(tick) } else { query.par_for_each(tick) }
        };
        system.into_configs()
    };
    (system, !F::IS_ARCHETYPAL)
}

/// Returns each system's visits with whether it filters by changes, and the story. In the end, everyone is made to match
/// every filter, and the budget is lifted.
fn play_app(seed: u64, settings: Option<Settings>, pauses: bool) -> (Vec<(Visits, bool)>, Story) {
    let mut random = Random(seed);
    let mut app = Stopwatch::default().app(plugin().with_budget(FrameBudget::Time(Duration::from_millis(1))));
    app.add_budget::<Life>(settings.clone().unwrap_or_default());
    app.insert_resource(Time::<Fixed>::from_duration(FRAME * (3 + random.below(30)) / 10));
    app.world_mut().register_disabling_component::<Off>();
    app.world_mut().spawn((TickViewer, Position(0.0)));
    let (cast, lives, ever_disabled, is_over) = Default::default();
    app.insert_resource(Story { random: Random(!seed), cast, lives, ever_disabled, is_over });

    let systems = [
        system::<()>,
        system::<Without<Stunned>>,
        system::<(With<Wolf>, Without<Stunned>)>,
        system::<Or<(With<Wolf>, With<Sparse>)>>,
        system::<Allow<Disabled>>,
        system::<Changed<Health>>,
        system::<Added<Life>>,
    ];
    let (mut logs, mut chains) = (Vec::new(), [Vec::new(), Vec::new(), Vec::new()]);
    for _ in 0..4 {
        let (log, kind) = (Log::default(), [Loop::Serial, Loop::Parallel][random.below(2) as usize]);
        let make = systems[random.below(systems.len() as u32) as usize];
        let (system, by_changes) = make(if settings.is_some() { kind } else { Loop::Plain }, Arc::clone(&log));
        let (mut dice, skips) = (Random(random.below(1000).into()), random.below(3));
        let system = system.run_if(move |story: Res<Story>| story.is_over || dice.below(4) >= skips);
        chains[random.below(3) as usize].push((act, system).chain());
        logs.push((log, by_changes));
    }
    let chains = chains.map(|chain| chain.into_iter().fold((|| ()).into_configs(), |all, next| (all, next).chain()));
    let [fixed, update, late] = chains;
    app.add_systems(FixedUpdate, fixed).add_systems(Update, update).add_systems(PostUpdate, late);

    for _ in 0..FRAMES {
        let speed = [1.0, 1.0, 0.5, 2.0, if pauses { 0.0 } else { 1.0 }][random.below(5) as usize];
        app.world_mut().resource_mut::<Time<Virtual>>().set_relative_speed(speed);
        app.update();
    }
    app.world_mut().resource_mut::<Time<Virtual>>().set_relative_speed(1.0);
    let mut story = app.world_mut().resource_mut::<Story>();
    story.is_over = true;
    let cast: Vec<_> = story.cast.iter().map(|&(entity, _)| entity).collect();
    remove_all::<(Disabled, Off, Stunned)>(&mut app, &cast);
    insert_all(&mut app, &cast, || Wolf);
    let lift = |mut lives: Budgeted<Life, ()>| lives.configure(|s| s.budget = Budget::None).unwrap();
    app.world_mut().run_system_cached(lift).unwrap();
    play(&mut app, 5);
    let logs = logs.into_iter().map(|(log, by_changes)| (log.lock().unwrap().clone(), by_changes)).collect();
    (logs, app.world_mut().remove_resource().unwrap())
}

/// Each budgeted visit must stand for exactly the plain ones since the visit before.
fn compare(plain: &[Visit], budgeted: &[Visit], by_changes: bool, story: &Story, life: u32) -> Result<(), String> {
    let mut rest = plain;
    let mut last_run = plain.first().map_or(0, |first| first.run - 1);
    for visit in budgeted {
        let covered = rest.split_off(..rest.partition_point(|plain| plain.run <= visit.run)).unwrap();
        let changed = covered.iter().any(|plain| plain.changed);
        let runs = visit.run.saturating_sub(std::mem::replace(&mut last_run, visit.run));
        // One who was owed a tick when it stopped matching may also see what has changed meanwhile.
        let is_right = if by_changes {
            !covered.is_empty() || story.ever_disabled.contains(&life)
        } else {
            covered.last().is_some_and(|plain| plain.run == visit.run)
                && visit.time == covered.iter().map(|plain| plain.time).sum()
                && (visit.changed == changed || visit.changed && covered.len() < runs as usize)
        };
        if !is_right {
            return Err(format!("{visit:?} stands for {covered:?}"));
        }
    }
    let survives = story.cast.iter().any(|&(_, living)| living == life);
    if survives && !rest.is_empty() { Err(format!("{rest:?} were lost")) } else { Ok(()) }
}

#[test]
fn under_any_budget_an_entity_gets_the_same_time_and_sees_the_same_changes() {
    let count = |logs: &[(Visits, bool)]| logs.iter().flat_map(|(log, _)| log.values()).map(Vec::len).sum::<usize>();
    let mut visits = [0, 0];
    for seed in 0..40 {
        let budget = [Budget::Count(8), Budget::Time(Duration::from_millis(1)), Budget::Share(1.0)][seed as usize % 3];
        let settings = if seed % 2 == 0 { Settings::round_robin(budget) } else { Settings::priority_async(budget) };
        let ((plain, story), (budgeted, _)) = (play_app(seed, None, true), play_app(seed, Some(settings), true));
        for (system, ((plain, by_changes), (budgeted, _))) in plain.iter().zip(&budgeted).enumerate() {
            for &life in plain.keys().chain(budgeted.keys()) {
                let [plain, budgeted] = [plain, budgeted].map(|log| log.get(&life).map_or(&[][..], Vec::as_slice));
                if let Err(problem) = compare(plain, budgeted, *by_changes, &story, life) {
                    panic!("seed {seed}, system {system}, life {life}: {problem}");
                }
            }
        }
        visits = [visits[0] + count(&plain), visits[1] + count(&budgeted)];
    }
    assert!(visits[1] > 10_000 && visits[0] > 2 * visits[1], "{visits:?}");
}

#[test]
fn with_no_limit_every_visit_is_that_of_the_plain_query() {
    for seed in 100..120 {
        let [plain, budgeted] = [None, Some(Settings::batched())].map(|settings| play_app(seed, settings, false).0);
        assert!(plain == budgeted && plain.iter().any(|(log, _)| log.len() > 10), "seed {seed}");
    }
}
