//! "Why did this object not tick?"

use hemiola_tick::{Budget, Interval, Phase, Reason, Settings, Viewer};

use crate::rig::{FRAME, Gate, Probe, Rig, us};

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
