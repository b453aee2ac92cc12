//! Spawning, despawning, moving and viewers need no glue.

use std::collections::BTreeSet;

use bevy_ecs::entity_disabling::Disabled;
use bevy_time::Fixed;
use hemiola_bevy::hemiola_tick::{Reason, Viewer};
use hemiola_bevy::{Importance, Priority, Tier, TierChange};

use super::*;

fn ranked(count: usize, entities: usize) -> (App, Vec<Entity>, Entity) {
    let mut app = app(Settings::priority_async(Budget::Count(count)));
    app.add_systems(Update, think);
    let (row, viewer) = (spawn_row(&mut app, entities), app.world_mut().spawn((TickViewer, Position(0.0))).id());
    (app, row, viewer)
}

#[test]
fn the_budget_goes_to_those_near_a_viewer_wherever_it_moves() {
    let (mut app, row, viewer) = ranked(100, 1000);
    let [near, far] = ticks_in(&mut app, 200, [row[0], row[999]]);
    assert!(far > 0 && near > 10 * far, "{near} and {far}");
    assert_eq!(row.iter().map(|&entity| brain(&app, entity).ticks).sum::<u32>(), 100 * 200);

    app.world_mut().get_mut::<Position>(viewer).unwrap().0 = 999.0;
    let [far, near] = ticks_in(&mut app, 200, [row[0], row[999]]);
    assert!(far > 0 && near > 10 * far, "{near} and {far}");
}

#[test]
fn a_move_is_noticed_soon_even_if_it_bypasses_change_detection() {
    let (mut app, row, _) = ranked(1000, 20_000);
    play(&mut app, 30);
    app.world_mut().get_mut::<Position>(row[19_999]).unwrap().bypass_change_detection().0 = 0.0;
    // Each frame reads 8,192 positions that seem unchanged.
    play(&mut app, 3);
    let [moved, native, far] = ticks_in(&mut app, 40, [row[19_999], row[0], row[19_998]]);
    assert!(native > 20 && moved > 20 && far < 3, "{moved}, {native} and {far}");
}

#[test]
fn an_inserted_position_or_importance_counts_in_the_next_frame() {
    let (mut app, row, _) = ranked(1000, 50_000);
    play(&mut app, 71);
    app.world_mut().entity_mut(row[49_999]).insert(Position(0.0));
    app.world_mut().entity_mut(row[49_000]).insert(Importance(1e7));
    let [teleported, important] = ticks_in(&mut app, 3, [row[49_999], row[49_000]]);
    assert!(teleported >= 2 && important >= 2, "{teleported} and {important}");
}

#[test]
fn a_viewer_can_face_one_way() {
    let mut app = bare_app();
    let settings = Settings::round_robin(Budget::Count(50)).with(|s| s.priority = Priority::visibility(20.0, 0.01));
    let plugin = plugin().with_viewer(|at| Viewer::at([at.0, 0.0, 0.0]).facing([1.0, 0.0, 0.0], 1.0));
    app.add_plugins(plugin).add_budget::<Brain>(settings).add_systems(Update, think);
    let row = spawn_row(&mut app, 1000);
    app.world_mut().spawn((TickViewer, Position(500.0)));
    let [ahead, behind] = ticks_in(&mut app, 200, [row[520], row[480]]);
    assert!(ahead > 5 * behind, "{ahead} and {behind}");
}

#[test]
fn entities_join_and_leave_at_any_moment() {
    let mut app = bare_app();
    let early = app.world_mut().spawn(Brain::default()).id();
    let hidden = app.world_mut().spawn((Brain::default(), Disabled)).id();
    app.add_plugins(plugin()).add_budget::<Brain>(Settings::batched());
    // After the frame has begun, and before the ticks.
    let doomed = spawn_row(&mut app, 1)[0];
    let despawn = move |mut commands: Commands| commands.entity(doomed).despawn();
    app.add_systems(Update, (despawn.run_if(run_once), think).chain());
    let brief = spawn_row(&mut app, 1)[0];
    app.world_mut().despawn(brief);
    let reborn = spawn_row(&mut app, 1)[0];
    play(&mut app, 2);

    app.world_mut().entity_mut(reborn).remove::<Brain>().insert(Brain::default());
    app.world_mut().entity_mut(hidden).remove::<Disabled>();
    play(&mut app, 3);
    let lives = [early, hidden, reborn].map(|entity| brain(&app, entity));
    assert_eq!(lives, [5, 3, 3].map(|ticks| Brain { ticks, lived: FRAME * ticks }));
    assert_eq!(with_brains(&mut app, |brains| brains.stats().objects), 3);
}

#[test]
fn each_component_has_its_own_budget() {
    #[derive(Component, Default)]
    struct Nose(u32);

    let (mut app, row, _) = ranked(10, 100);
    app.add_budget::<Nose>(Settings::round_robin(Budget::Count(5)));
    app.add_systems(Update, |mut noses: Budgeted<Nose>| noses.for_each(|mut nose, _| nose.0 += 1));
    row[50..].iter().for_each(|&entity| _ = app.world_mut().entity_mut(entity).insert(Nose(0)));
    play(&mut app, 20);
    assert!(row[50..].iter().all(|&entity| app.world().get::<Nose>(entity).unwrap().0 == 2));
    assert_eq!(row.iter().map(|&entity| brain(&app, entity).ticks).sum::<u32>(), 200);
}

#[test]
fn every_entry_to_a_tier_is_reported_once_and_so_is_every_way_out() {
    #[derive(Resource, Default)]
    struct Top(BTreeSet<Entity>);
    #[derive(Resource)]
    struct Unloaded;

    fn follow(mut changes: MessageReader<TierChange<Brain>>, mut top: ResMut<Top>) {
        for change in changes.read() {
            assert!(if change.to == 0 { top.0.insert(change.entity) } else { top.0.remove(&change.entity) });
            assert!(top.0.len() <= 3);
        }
    }
    fn expect(app: &mut App, top: &[Entity]) {
        play(app, 5);
        assert_eq!(app.world().resource::<Top>().0, top.iter().copied().collect());
    }
    let mut app = app(Settings::priority_async(Budget::Count(100)).with(|s| s.tiers = vec![Tier::top(3)]));
    // The reader comes first, and both run several times in a frame.
    app.init_resource::<Top>().insert_resource(Time::<Fixed>::from_duration(FRAME / 3));
    app.add_systems(FixedUpdate, (follow, think.run_if(not(resource_exists::<Unloaded>))).chain());
    let (row, viewer) = (spawn_row(&mut app, 1000), app.world_mut().spawn((TickViewer, Position(999.5))).id());
    expect(&mut app, &row[997..]);
    app.world_mut().get_mut::<Position>(viewer).unwrap().0 = -0.5;
    expect(&mut app, &row[..3]);

    app.world_mut().despawn(row[0]);
    app.world_mut().entity_mut(row[1]).remove::<Brain>();
    app.world_mut().entity_mut(row[2]).insert(Disabled);
    expect(&mut app, &row[3..6]);
    with_brains(&mut app, |brains| {
        assert_eq!([0, 2, 3].map(|index| brains.tier(row[index])), [None, Some(1), Some(0)]);
        assert_eq!(brains.explain(row[2]).unwrap().reason, Reason::Unmatched);
        assert!(brains.sleep_for(row[3], Duration::MAX));
    });
    expect(&mut app, &row[4..7]);

    app.insert_resource(Unloaded);
    row[1..].iter().for_each(|&entity| _ = app.world_mut().despawn(entity));
    expect(&mut app, &[]);
}

#[test]
fn a_budgeted_system_is_not_exclusive() {
    let mut app = app(Settings::batched());
    let mut system = IntoSystem::into_system(think);
    let access = system.initialize(app.world_mut());
    assert!(!access.is_exclusive());
}

#[test]
fn a_position_or_importance_that_is_written_in_place_counts_in_the_next_frame() {
    let (mut app, row, _) = ranked(1000, 50_000);
    app.world_mut().entity_mut(row[30_000]).insert(Importance(1.0));
    play(&mut app, 71);
    app.world_mut().get_mut::<Position>(row[40_000]).unwrap().0 = 0.0;
    app.world_mut().get_mut::<Importance>(row[30_000]).unwrap().0 = 1e7;
    assert_eq!(ticks_in(&mut app, 2, [row[40_000], row[30_000]]), [2, 2]);
}

#[test]
fn a_child_is_ranked_by_the_position_that_is_propagated_to_it() {
    /// As `Transform` is to `GlobalTransform`.
    #[derive(Component)]
    struct Offset(f32);

    fn propagate(mut riders: Query<(&mut Position, &Offset, &ChildOf)>, horses: Query<&Position, Without<ChildOf>>) {
        for (mut at, offset, horse) in &mut riders {
            at.0 = horses.get(horse.parent()).unwrap().0 + offset.0;
        }
    }
    let (mut app, row, viewer) = ranked(500, 20_000);
    app.add_systems(PostUpdate, propagate).world_mut().get_mut::<Position>(viewer).unwrap().0 = 9000.0;
    play(&mut app, 50);
    let rider = app.world_mut().spawn((Brain::default(), Position(0.0), Offset(0.5), ChildOf(row[9000]))).id();
    let [rider, walker] = ticks_in(&mut app, 30, [rider, row[9001]]);
    assert!(walker >= 10 && rider + 2 >= walker, "{rider} and {walker}");
}

#[test]
fn in_a_crowd_that_takes_many_frames_to_read_a_move_near_a_viewer_counts_at_once() {
    /// Each position takes 100 ns to read.
    static NOW: AtomicU64 = AtomicU64::new(0);
    let position = |at: &Position| {
        NOW.fetch_add(100, Relaxed);
        [at.0, 0.0, 0.0]
    };
    let plugin = HemiolaPlugin::new(position, <Time>::delta).with_stopwatch(|| Duration::from_nanos(NOW.load(Relaxed)));
    let settings = Settings::priority_async(Duration::from_millis(1));
    let mut app = bare_app();
    app.add_plugins(plugin).add_budget::<Brain>(settings);
    let walk = |mut all: Query<&mut Position, With<Brain>>| all.iter_mut().for_each(|mut at| at.0 += 1e-3);
    let think = |mut brains: Budgeted<Brain>| brains.for_each(|_, _| _ = NOW.fetch_add(10_000, Relaxed));
    app.add_systems(Update, (walk, think).chain()).world_mut().spawn((TickViewer, Position(0.0)));
    let row = spawn_row(&mut app, 10_000);
    play(&mut app, 40);
    for x in [20.0, 0.0, 10.0, 20.0, 0.0, 10.0, 20.0, 0.0, 10.0, 20.0, 0.0, 10.0] {
        app.world_mut().get_mut::<Position>(row[5]).unwrap().0 = x;
        app.update();
        let (weight, stats) = with_brains(&mut app, |brains| (brains.explain(row[5]).unwrap().weight, brains.stats()));
        assert!((weight.unwrap() - 1.0 / (1.0 + x * x / 400.0)).abs() < 0.01, "{weight:?} at {x}");
        assert!(stats.refresh_time < Duration::from_micros(130), "{stats:?}");
    }
    // A lap takes ten frames.
    app.world_mut().get_mut::<Position>(row[9000]).unwrap().0 = 0.0;
    play(&mut app, 12);
    assert!(with_brains(&mut app, |brains| brains.explain(row[9000])).unwrap().weight > Some(0.99));
}

#[test]
fn a_position_can_be_stored_in_a_sparse_set() {
    #[derive(Component)]
    #[component(storage = "SparseSet")]
    struct Spot(f32);

    let mut app = bare_app();
    app.add_plugins(HemiolaPlugin::new(|at: &Spot| [at.0, 0.0, 0.0], <Time>::delta));
    app.add_budget::<Brain>(Settings::priority_async(Budget::Count(50))).add_systems(Update, think);
    let row: Vec<_> = app.world_mut().spawn_batch((0..1000).map(|x| (Spot(x as f32), Brain::default()))).collect();
    app.world_mut().spawn((TickViewer, Spot(0.0)));
    play(&mut app, 50);
    app.world_mut().get_mut::<Spot>(row[999]).unwrap().0 = 0.0;
    let [moved, far] = ticks_in(&mut app, 50, [row[999], row[998]]);
    assert!(moved > 10 * far.max(1), "{moved} and {far}");
}

#[test]
fn an_entity_in_two_systems_has_one_tier() {
    #[derive(Resource, Default)]
    struct Heard(Vec<(Entity, usize, usize)>);

    let mut app = app(Settings::priority_async(Budget::Count(10)).with(|s| s.tiers = vec![Tier::top(1)]));
    let listen = |mut changes: MessageReader<TierChange<Brain>>, mut heard: ResMut<Heard>| {
        heard.0.extend(changes.read().map(|change| (change.entity, change.from, change.to)));
    };
    app.init_resource::<Heard>().add_systems(Update, (think, think_if::<Without<Stunned>>, listen).chain());
    let row = spawn_row(&mut app, 100);
    app.world_mut().spawn((TickViewer, Position(-1.0)));
    play(&mut app, 5);
    insert_all(&mut app, &row[..1], || Stunned);
    play(&mut app, 5);
    assert_eq!(app.world().resource::<Heard>().0, [(row[0], 1, 0), (row[1], 1, 0)]);
}

#[derive(Resource)]
struct Alarm;

#[test]
fn a_system_that_has_stopped_leaves_the_tiers_to_those_that_run() {
    #[derive(Resource, Default)]
    struct Top(BTreeSet<Entity>);

    let mut app = app(Settings::priority_async(Budget::Count(100)).with(|s| s.tiers = vec![Tier::top(1)]));
    let follow = |mut changes: MessageReader<TierChange<Brain>>, mut top: ResMut<Top>| {
        for change in changes.read() {
            assert!(if change.to == 0 { top.0.insert(change.entity) } else { top.0.remove(&change.entity) });
        }
    };
    let systems = (think_if::<Without<Wolf>>, think_if::<With<Wolf>>.run_if(resource_exists::<Alarm>), follow);
    app.init_resource::<Top>().insert_resource(Alarm).add_systems(Update, systems.chain());
    let row = spawn_row(&mut app, 100);
    insert_all(&mut app, &row[50..], || Wolf);
    app.world_mut().spawn((TickViewer, Position(-1.0)));
    let top_after = |app: &mut App, frames| {
        play(app, frames);
        app.world().resource::<Top>().0.clone()
    };
    assert_eq!(top_after(&mut app, 5), [row[0], row[50]].into());
    app.world_mut().remove_resource::<Alarm>();
    assert_eq!(top_after(&mut app, 70), [row[0]].into());
    with_brains(&mut app, |brains| {
        assert_eq!((brains.tier(row[50]), brains.explain(row[50]).unwrap().reason), (Some(1), Reason::Paused));
    });
    app.insert_resource(Alarm);
    assert_eq!(top_after(&mut app, 5), [row[0], row[50]].into());
}

#[test]
fn a_loop_that_runs_only_sometimes_takes_no_time_from_the_next() {
    let mut app = app(Settings::priority_async(Budget::Count(10)));
    app.add_systems(Update, |mut brains: Budgeted<Brain>, mut frame: Local<u32>| {
        *frame += 1;
        if frame.is_multiple_of(10) {
            brains.for_each(|_, _| ());
        }
        brains.for_each(|mut brain, tick| brain.tick(tick));
    });
    let row = spawn_row(&mut app, 100);
    play(&mut app, 200);
    with_brains(&mut app, |brains| brains.configure(|s| s.budget = Budget::None).unwrap());
    play(&mut app, 3);
    assert!(row.iter().all(|&entity| brain(&app, entity).lived == FRAME * 203));
}

#[test]
fn a_turn_that_fails_a_change_filter_is_explained() {
    let mut app = app(Settings::batched());
    app.add_systems(Update, think_if::<Changed<Position>>);
    let row = spawn_row(&mut app, 2);
    play(&mut app, 3);
    app.world_mut().get_mut::<Position>(row[1]).unwrap().0 = 5.0;
    play(&mut app, 1);
    with_brains(&mut app, |brains| {
        assert_eq!([0, 1].map(|index| brains.explain(row[index]).unwrap().reason), [Reason::Unmatched, Reason::Ticked]);
    });
}
