//! "Why did this object not tick?"

use hemiola_tick::{Budget, Interval, Phase, Priority, Reason, Settings, Tier, Trouble, Viewer};

use crate::rig::{FRAME, Gate, Probe, Rig, strategies, us};

#[test]
fn the_state_of_an_object_or_its_set_is_named() {
    let mut rig = Rig::new(0);
    let (set, probes) = rig.add("probes", Settings::round_robin(Budget::Count(2)), 10);
    let (_, rare) = rig.add("rare", Settings::batched().with(|s| s.interval = Interval::Frames(2)), 1);
    let (_, paused) = rig.add("paused", Settings::batched().with(|s| s.paused = true), 1);
    let (_, late) = rig.add("late", Settings::batched().with(|s| s.phase = Phase::LATE), 1);
    rig.ticks[set].remove(probes[9]);
    rig.ticks[set].sleep(probes[8]);
    rig.ticks.begin_frame(FRAME);
    rig.ticks.run_until(Phase::MAIN, &mut rig.watch);
    let newcomer = rig.ticks[set].insert(Probe::at(0.0));

    let expected = [
        (probes[0], Reason::Ticked),
        (probes[5], Reason::OutOfBudget { ahead: 3 }),
        (probes[8], Reason::Asleep),
        (probes[9], Reason::Absent),
        (newcomer, Reason::JustJoined),
        (rare[0], Reason::NotDue),
        (paused[0], Reason::Paused),
        (late[0], Reason::PhaseToCome),
    ];
    assert_eq!(expected.map(|(handle, _)| rig.ticks.explain(handle).reason), expected.map(|(_, reason)| reason));
    let sentence = rig.ticks.explain(probes[5]).to_string();
    assert_eq!(
        sentence,
        "The budget ran out with 3 objects ahead of it. It has waited 17ms. It can expect a tick about every 67ms."
    );
}

#[test]
fn an_outranked_object_is_told_its_weight_and_how_often_it_ticks() {
    let mut rig = Rig::new(1);
    let (_, probes) = rig.add("probes", Settings::priority_async(Budget::Count(21)), 400);
    rig.ticks.set_viewers(&[Viewer::at([0.0; 3])]);
    rig.frames(1);
    let explanation = rig.ticks.explain(probes[60]);
    assert_eq!((explanation.reason, explanation.weight, explanation.waited), (Reason::Outranked, Some(0.1), FRAME));
    rig.frames(999);
    for probe in [probes[60], probes[300]] {
        let (told, real) = (rig.ticks.explain(probe).interval.unwrap(), 1_000 * FRAME / rig.probe(probe).steps);
        assert!((0.85..1.15).contains(&told.div_duration_f32(real)), "{told:?} for {real:?}");
    }
}

#[test]
fn a_late_list_is_named() {
    let (gate, mut rig) = (Gate::default(), Rig::new(1));
    let (_, probes) = rig.add("probes", Settings::priority_async(us(5)).with(|s| s.priority = gate.priority()), 100);
    gate.shut();
    rig.ticks.begin_frame(FRAME);
    gate.wait_for_the_scorer();
    rig.ticks.run(&mut rig.watch);
    gate.open();
    assert_eq!(rig.ticks.explain(probes[50]).reason, Reason::ListLate);
}

#[test]
fn settings_that_cannot_do_what_they_ask_for_are_named() {
    let troubles = |settings: Settings, has_viewer: bool| {
        let mut rig = Rig::new(0);
        let (set, probes) = rig.add("probes", settings, 100);
        rig.ticks.set_viewers(&[Viewer::at([0.0; 3])][..usize::from(has_viewer)]);
        rig.frames(20);
        assert_eq!(rig.ticks[set].stats().troubles, rig.ticks.explain(probes[0]).troubles);
        rig.ticks[set].stats().troubles.iter().collect::<Vec<_>>()
    };
    let ranked = || Settings::priority_async(us(10));
    assert_eq!(troubles(ranked(), true), []);
    assert_eq!(troubles(ranked(), false), [Trouble::NoViewer]);
    assert_eq!(troubles(ranked().with(|s| s.priority = Priority::visibility(9.0, 0.1)), true), [Trouble::NoViewCone]);
    assert_eq!(troubles(Settings::priority_async(Budget::None), true), [Trouble::PriorityUnused]);
    assert_eq!(troubles(Settings::parallel(), true), [Trouble::NoWorkers]);
    let tiers = |first, second| ranked().with(|s| s.tiers = vec![Tier::above(first), Tier::above(second)]);
    assert_eq!(
        (troubles(tiers(0.01, 0.5), true), troubles(tiers(0.5, 0.01), true)),
        (vec![Trouble::TierOutOfReach], vec![])
    );
    assert_eq!(
        troubles(ranked().with(|s| s.priority = Priority::distance(9.0).always_within(50.0)), true),
        [Trouble::ForcedOverBudget]
    );
    assert_eq!(troubles(ranked().with(|s| s.max_wait = Some(2 * FRAME)), true), [Trouble::MaxWaitMissed]);

    let mut rig = Rig::new(0);
    let ids = rig.ticks.add_driven_set::<u8>("ids", Settings::budgeted(), |_| None).unwrap();
    let id = rig.ticks[ids].insert(0);
    for _ in 0..9 {
        rig.ticks.begin_frame(FRAME);
        rig.ticks.run_set(ids, |_, _| rig.watch.spend(us(1)));
    }
    assert!(rig.ticks.explain(id).to_string().contains("implement `priority_input`"), "{}", rig.ticks.explain(id));
}

#[test]
fn the_stats_name_the_objects_whose_ticks_were_slowest() {
    for settings in strategies(us(90_000)).into_iter().chain([Settings::budgeted()]) {
        let mut rig = Rig::new(0);
        let (set, probes) = rig.add_field(settings.clone(), 1_000, us(2));
        rig.frames(5);
        for (probe, time) in [(700, 2_000), (5, 60), (333, 30_000), (334, 100)] {
            rig.ticks[set].get_mut(probes[probe]).unwrap().burst = Some(us(time));
            rig.ticks[set].tick_next_frame(probes[probe]);
        }
        rig.frames(1);
        let slowest: Vec<_> =
            rig.ticks[set].stats().slowest.iter().map(|tick| (set.handle(tick.key), tick.time, tick.among)).collect();
        assert_eq!(
            slowest,
            [(probes[333], us(30_000), 1), (probes[700], us(2_000), 1), (probes[334], us(100), 1)],
            "{settings:?}"
        );
        rig.frames(1);
        assert!(rig.ticks[set].stats().slowest.is_empty());
    }
}

#[test]
fn the_slowest_ticks_are_named_when_all_are_slow() {
    let mut rig = Rig::new(0);
    let (set, _) = rig.add_field(Settings::priority_async(us(5_000)), 3, us(1_000));
    rig.frames(20);
    assert_eq!(rig.ticks[set].stats().slowest.len(), 3);
}
