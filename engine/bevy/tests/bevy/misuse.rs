//! Each mistake gets a message that says what to do.

use super::*;

#[test]
#[should_panic(expected = "add HemiolaPlugin before any budget")]
fn a_budget_needs_the_plugin() {
    bare_app().add_budget::<Brain>(Settings::batched());
}

#[test]
#[should_panic(expected = "call app.add_budget::<bevy::Brain>")]
fn a_system_needs_a_budget() {
    with_brains(bare_app().add_plugins(plugin()), |brains| brains.stats());
}

#[test]
#[should_panic(expected = "already a tick set named `bevy::Brain`")]
fn a_component_has_one_budget() {
    app(Settings::batched()).add_budget::<Brain>(Settings::batched());
}

#[test]
fn wrong_settings_are_refused_and_change_nothing() {
    let budget = Duration::from_millis(3);
    let mut app = app(Settings::round_robin(budget));
    with_brains(&mut app, |brains| {
        let after = brains.configure(|s| s.after = vec!["eyes".to_owned()]).unwrap_err();
        assert!(after.to_string().contains("write `think.after(look)`"), "{after}");
        let none = brains.configure(|s| (s.budget, s.max_wait) = (Budget::Count(1), Some(Duration::ZERO))).unwrap_err();
        assert!(none.to_string().contains("max_wait"), "{none}");
    });
    app.add_systems(Update, think).update();
    assert_eq!(with_brains(&mut app, |brains| brains.stats().budget), Some(budget));
}

#[test]
#[should_panic(expected = "cannot add HemiolaPlugin")]
fn a_frame_rate_of_zero_is_refused() {
    bare_app().add_plugins(plugin().with_budget(hemiola_bevy::FrameBudget::Rate(0.0)));
}

#[test]
#[should_panic(expected = "B0001")]
fn two_parameters_that_write_the_same_entities_are_refused_as_queries_are() {
    app(Settings::batched()).add_systems(Update, |_: Budgeted<Brain>, _: Budgeted<Brain>| ()).update();
}
