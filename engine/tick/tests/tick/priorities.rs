//! Who is chosen.

use hemiola_tick::{Budget, Priority, Settings, Viewer};

use crate::rig::{Probe, Rig, strategies};

/// How often probes at these places tick in 3,000 frames, in a crowd that leaves each a small share.
fn rates<const N: usize>(priority: Priority, viewers: &[Viewer], probes: [Probe; N]) -> [f32; N] {
    let mut rig = Rig::new(1);
    let (set, _) = rig.add("probes", Settings::priority_async(Budget::Count(10)).with(|s| s.priority = priority), 0);
    rig.ticks[set].extend((0..500).map(|_| Probe::at(30.0)));
    let probes = probes.map(|probe| rig.ticks[set].insert(probe));
    rig.ticks.set_viewers(viewers);
    rig.frames(3_000);
    probes.map(|probe| rig.probe(probe).steps as f32)
}

#[track_caller]
fn assert_ratio(a: f32, b: f32, expected: f32) {
    assert!((a / b / expected - 1.0).abs() < 0.1, "{a} / {b} is not {expected}");
}

#[test]
fn four_times_the_weight_ticks_twice_as_often() {
    let probes = [Probe::at(0.0), Probe::at(20.0 * 3_f32.sqrt()), Probe { importance: 4.0, ..Probe::at(0.0) }];
    let [near, far, important] = rates(Priority::distance(20.0), &[Viewer::at([0.0; 3])], probes);
    assert_ratio(near, far, 2.0);
    assert_ratio(important, near, 2.0);
}

#[test]
fn distance_is_to_the_nearest_viewer() {
    let viewers = [0.0, 1_000.0, -400.0].map(|x| Viewer::at([x, 0.0, 0.0]));
    let [a, b, c, between] = rates(Priority::distance(20.0), &viewers, [0.0, 1_000.0, -400.0, -80.0].map(Probe::at));
    assert_ratio(a, b, 1.0);
    assert_ratio(a, c, 1.0);
    assert_ratio(a, between, 17_f32.sqrt());
}

#[test]
fn hidden_objects_tick_less() {
    let viewer = Viewer::at([0.0; 3]).facing([5.0, 0.0, 0.0], 1.5);
    let [ahead, behind] = rates(Priority::visibility(20.0, 1.0 / 9.0), &[viewer], [10.0, -10.0].map(Probe::at));
    assert_ratio(ahead, behind, 3.0);
}

#[test]
fn a_custom_priority_gets_the_input_and_the_distance() {
    let priority = Priority::custom(|input, distance| if input.position[0] < 0.0 { distance } else { 1.0 });
    let [far, near] = rates(priority, &[Viewer::at([1.0, 0.0, 0.0])], [-15.0, -3.0].map(Probe::at));
    assert_ratio(far, near, 2.0);
}

#[test]
fn near_objects_tick_every_frame_whatever_the_budget() {
    let mut rig = Rig::new(1);
    let priority = Priority::distance(20.0).always_within(30.5);
    let (set, _) = rig.add("probes", Settings::priority_async(Budget::Count(5)).with(|s| s.priority = priority), 500);
    for viewer in [100_usize, 400, 250] {
        let before = rig.steps(set);
        rig.ticks.set_viewers(&[Viewer::at([viewer as f32, 0.0, 0.0])]);
        rig.frames(10);
        let after = rig.steps(set);
        let every_frame: Vec<_> = (0..500).filter(|&i| after[i] - before[i] == 10).collect();
        assert_eq!(every_frame, Vec::from_iter(viewer - 30..=viewer + 30));
    }
}

#[test]
fn an_object_moved_from_outside_is_ranked_where_it_now_stands() {
    let mut rig = Rig::new(1);
    let (set, probes) = rig.add("probes", Settings::priority_async(Budget::Count(1)), 100);
    rig.ticks.set_viewers(&[Viewer::at([-1_000.0, 0.0, 0.0])]);
    rig.frames(1);
    rig.ticks[set].get_mut(probes[77]).unwrap().x = -1_000.0;
    rig.frames(5);
    assert_eq!(rig.probe(probes[77]).steps, 5);
}

#[test]
fn staleness_reaches_the_bound_and_every_place_of_scoring_agrees() {
    let (objects, room) = (10_000, 100);
    let weights: Vec<f64> = (0..objects).map(|i| 1.0 / (1.0 + (f64::from(i) * 0.03 / 20.0).powi(2))).collect();
    let total: f64 = weights.iter().sum();
    let bound = weights.iter().map(|weight| weight.sqrt()).sum::<f64>().powi(2) / (2.0 * room as f64 * total);

    let outcomes = strategies(Budget::Count(room))[3..].to_vec().into_iter().map(|settings| {
        let mut rig = Rig::new(2);
        let (set, _) = rig.add("probes", settings, 0);
        rig.ticks[set].extend((0..objects).map(|i| Probe::at(i as f32 * 0.03)));
        rig.ticks.set_viewers(&[Viewer::at([0.0; 3])]);
        rig.frames(500);
        let set = &rig.ticks[set];
        let waits = set.iter().map(|(handle, _)| set.pending(handle).unwrap().as_secs_f64() * 60.0 + 0.5);
        waits.zip(&weights).map(|(wait, weight)| wait * weight).sum::<f64>() / total / bound
    });
    let ratios: Vec<f64> = outcomes.collect();
    assert!(ratios.iter().all(|&ratio| ratio == ratios[0]) && (0.9..1.1).contains(&ratios[0]), "{ratios:?}");
}
