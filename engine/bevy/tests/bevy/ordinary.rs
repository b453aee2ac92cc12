//! What works with a plain `Query` works with `Budgeted`.

use bevy_ecs::schedule::{LogLevel, ScheduleBuildSettings};
use bevy_ecs::system::RunSystemOnce;
use hemiola_bevy::hemiola_tick::{Reason, Steps};
use hemiola_bevy::{TickBudget, Tier, TierChange};

use super::*;

fn hit_all(app: &mut App, entities: &[Entity]) {
    entities.iter().for_each(|&entity| app.world_mut().get_mut::<Health>(entity).unwrap().0 += 1);
}

#[test]
fn each_entity_reacts_to_a_change_once_at_its_next_tick() {
    fn by_ref(mut brains: Budgeted<Brain, (&mut Brain, Ref<Health>)>) {
        brains.for_each(|(mut brain, health), _| brain.ticks += u32::from(health.is_changed()));
    }
    for by_filter in [true, false] {
        let mut app = app(Settings::round_robin(Budget::Count(100)));
        _ = if by_filter {
            app.add_systems(Update, think_if::<Changed<Health>>)
        } else {
            app.add_systems(Update, by_ref)
        };
        let row = spawn_row(&mut app, 1000);
        insert_all(&mut app, &row, Health::default);
        play(&mut app, 25);
        assert!(row.iter().all(|&entity| brain(&app, entity).ticks == 1));
        hit_all(&mut app, &row);
        play(&mut app, 10);
        assert!(row.iter().all(|&entity| brain(&app, entity).ticks == 2));
        play(&mut app, 30);
        assert_eq!(total_ticks(&app, &row), 2000);
    }
}

#[test]
fn each_entity_is_added_once() {
    for budget in [Budget::None, Budget::Count(7)] {
        let mut app = app(Settings::round_robin(budget));
        app.add_systems(Update, think_if::<Added<Brain>>);
        let mut row = spawn_row(&mut app, 50);
        play(&mut app, 3);
        row.extend(spawn_row(&mut app, 50));
        play(&mut app, 40);
        assert!(row.iter().all(|&entity| brain(&app, entity).ticks == 1), "{budget:?}");
    }
}

#[test]
fn a_filter_on_changes_lets_a_tick_have_all_its_steps_and_slices() {
    let steps = Steps::Split { step: FRAME / 2, most: 10 };
    let mut stepped = app(Settings::batched().with(|s| s.steps = steps));
    stepped.add_systems(Update, think_if::<Added<Brain>>);
    let entity = spawn_row(&mut stepped, 1)[0];
    play(&mut stepped, 3);
    assert_eq!(brain(&stepped, entity), Brain { ticks: 2, lived: FRAME });

    let mut sliced = app(Settings::round_robin(Budget::Count(2)));
    sliced.add_systems(Update, |mut brains: Budgeted<Brain, &mut Brain, Added<Brain>>| {
        brains.for_each(|mut brain, tick| {
            assert_eq!(brain.is_added(), brain.ticks == 0);
            brain.ticks += 1;
            if brain.ticks < 5 {
                tick.tick_again();
            }
        });
    });
    let row = spawn_row(&mut sliced, 3);
    play(&mut sliced, 30);
    assert!(row.iter().all(|&entity| brain(&sliced, entity).ticks == 5));
}

#[test]
fn two_systems_on_one_component_both_tick_within_its_budget() {
    let mut app = app(Settings::round_robin(Budget::Count(40)));
    app.add_systems(Update, (think_if::<With<Wolf>>, think_if::<Without<Wolf>>));
    let row = spawn_row(&mut app, 400);
    insert_all(&mut app, &row[..100], || Wolf);
    app.update();
    let before = [&row[..100], &row[100..]].map(|kind| total_ticks(&app, kind));
    play(&mut app, 50);
    assert_eq!([total_ticks(&app, &row[..100]) - before[0], total_ticks(&app, &row[100..]) - before[1]], [500, 1500]);
    assert_eq!(with_brains(&mut app, |brains| (brains.stats().ticked, brains.stats().objects)), (40, 400));

    let before: Vec<_> = row.iter().map(|&entity| brain(&app, entity).ticks).collect();
    app.update();
    for (&entity, before) in row.iter().zip(before) {
        let reason = with_brains(&mut app, |brains| brains.explain(entity)).unwrap().reason;
        assert_eq!(reason == Reason::Ticked, brain(&app, entity).ticks > before);
        assert_eq!(earned(&mut app, entity), FRAME * 52);
    }
}

#[test]
fn an_entity_that_is_filtered_out_loses_only_that_time_and_uses_no_turns() {
    let mut app = app(Settings::round_robin(Budget::Count(4)));
    app.add_systems(Update, think_if::<Without<Stunned>>);
    let row = spawn_row(&mut app, 1000);
    play(&mut app, 245);
    insert_all(&mut app, &row[..990], || Stunned);
    let before = total_ticks(&app, &row[990..]);
    play(&mut app, 10);
    assert_eq!(total_ticks(&app, &row[990..]) - before, 40);
    remove_all::<Stunned>(&mut app, &row[..990]);
    play(&mut app, 100);
    assert!(row[..990].iter().all(|&entity| earned(&mut app, entity) == FRAME * 345));
}

#[test]
fn a_disabling_component_of_your_own_frees_the_turns_too() {
    let mut app = app(Settings::round_robin(Budget::Count(50)));
    app.world_mut().register_disabling_component::<Stunned>();
    app.add_systems(Update, think);
    let row = spawn_row(&mut app, 1000);
    app.update();
    insert_all(&mut app, &row[..900], || Stunned);
    play(&mut app, 20);
    assert!(row[900..].iter().all(|&entity| brain(&app, entity).ticks == 10));
    assert!(!with_brains(&mut app, |brains| brains.tick_soon(row[0])));
}

#[test]
fn budgets_add_no_ambiguity() {
    let mut app = app(Settings::budgeted().with(|s| s.tiers = vec![Tier::top(1)]));
    app.add_budget::<Health>(Settings::budgeted());
    let heal = |mut healths: Budgeted<Health>| healths.for_each(|mut health, _| health.0 += 1);
    let watch = |_: Budgeted<Brain, ()>, _: TickBudget, _: MessageReader<TierChange<Brain>>| ();
    app.add_systems(Update, (think_if::<With<Wolf>>, think_if::<Without<Wolf>>, heal, watch));
    app.add_systems(PreUpdate, |_: Query<&mut Position>| ()).add_systems(Last, watch);
    let strict = ScheduleBuildSettings { ambiguity_detection: LogLevel::Error, ..ScheduleBuildSettings::new() };
    app.configure_schedules(strict);
    let entity = app.world_mut().spawn((Brain::default(), Health(0))).id();
    play(&mut app, 3);
    assert_eq!((brain(&app, entity).ticks, app.world().get::<Health>(entity).unwrap().0), (3, 3));
}

#[test]
fn one_system_takes_several_and_uses_one_inside_the_loop_of_another() {
    let mut app = app(Settings::batched());
    app.add_budget::<Health>(Settings::batched());
    let system = |mut brains: Budgeted<Brain>, mut healths: Budgeted<Health>, mut control: Budgeted<Brain, ()>| {
        brains.for_each(|mut brain, tick| {
            brain.tick(tick);
            healths.sleep_for(tick.entity(), Duration::MAX);
            if control.stats().ticked > 0 {
                control.sleep_for(tick.entity(), Duration::MAX);
            }
        });
        healths.for_each(|mut health, _| health.0 += 1);
    };
    app.add_systems(Update, system);
    let [both, alone] = [(); 2].map(|()| app.world_mut().spawn(Health(0)).id());
    app.world_mut().entity_mut(both).insert(Brain::default());
    play(&mut app, 5);
    assert_eq!([both, alone].map(|entity| app.world().get::<Health>(entity).unwrap().0), [0, 5]);
    assert_eq!(brain(&app, both).ticks, 2);
}

#[test]
fn each_loop_of_a_system_gives_all_the_time() {
    let mut app = app(Settings::round_robin(Budget::Count(6)));
    app.add_systems(Update, |mut brains: Budgeted<Brain>| {
        brains.for_each(|mut brain, tick| brain.tick(tick));
        brains.for_each(|mut brain, tick| brain.tick(tick));
    });
    let row = spawn_row(&mut app, 30);
    play(&mut app, 20);
    with_brains(&mut app, |brains| brains.configure(|s| s.budget = Budget::None)).unwrap();
    app.update();
    assert!(row.iter().all(|&entity| brain(&app, entity).lived == FRAME * 2 * 21));
}

#[test]
fn a_system_that_is_made_anew_for_each_run_starves_nobody() {
    let mut app = app(Settings::round_robin(Budget::Count(10)));
    app.add_systems(Update, |world: &mut World| world.run_system_once(think).unwrap());
    let row = spawn_row(&mut app, 100);
    play(&mut app, 20);
    assert!(row.iter().all(|&entity| brain(&app, entity).ticks == 2));
}

#[test]
fn an_observer_can_ask_and_give_orders_while_a_component_is_being_removed() {
    let mut app = app(Settings::round_robin(Budget::Count(2)));
    app.add_systems(Update, think_if::<Without<Stunned>>);
    let recover = |event: On<Remove<Stunned>>, mut brains: Budgeted<Brain, ()>| {
        assert!(brains.pending(event.entity).is_some() && brains.tick_soon(event.entity));
    };
    // Whether it runs before the plugin's own observer or after.
    app.add_observer(recover);
    let row = spawn_row(&mut app, 100);
    app.update();
    app.add_observer(recover);
    insert_all(&mut app, &row[99..], || Stunned);
    app.update();
    remove_all::<Stunned>(&mut app, &row[99..]);
    assert_eq!(ticks_in(&mut app, 1, [row[99]]), [1]);
}

#[test]
fn after_a_tick_has_panicked_the_system_goes_on() {
    let mut app = app(Settings::batched());
    let row = spawn_row(&mut app, 3);
    let mut state = bevy_ecs::system::SystemState::<Budgeted<Brain>>::new(app.world_mut());
    for culprit in [Some(row[1]), None] {
        app.update();
        let mut brains = state.get_mut(app.world_mut()).unwrap();
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            brains.for_each(|mut brain, tick| {
                assert_ne!(Some(tick.entity()), culprit);
                brain.tick(tick);
            });
        }));
        assert_eq!(outcome.is_err(), culprit.is_some());
    }
    assert_eq!(total_ticks(&app, &row), 5);
}
