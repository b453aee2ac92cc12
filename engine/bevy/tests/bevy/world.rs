//! Spawning, despawning, moving and viewers need no glue.

use std::collections::BTreeSet;

use bevy_ecs::entity_disabling::Disabled;
use bevy_time::Fixed;
use hemiola_bevy::hemiola_tick::{Reason, Viewer};
use hemiola_bevy::{Budget, Importance, Priority, TickViewer, Tier, TierChange};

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
fn a_move_is_noticed_within_one_round_even_if_it_bypasses_change_detection() {
    let (mut app, row, _) = ranked(1000, 20_000);
    play(&mut app, 30);
    app.world_mut().get_mut::<Position>(row[19_999]).unwrap().bypass_change_detection().0 = 0.0;
    // 8,192 positions are read in each frame.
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
        assert_eq!(brains.explain(row[2]).unwrap().reason, Reason::Asleep);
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
