//! Ranking a set that is too large to score whole in every frame.

use hemiola_tick::{Budget, Priority, SetId, Settings, Viewer};

use crate::rig::{FRAME, Probe, Rig, us};

const OBJECTS: usize = 100_000;
const TICKS: usize = 2_000;

fn settled(priority: Priority, workers: usize) -> (Rig, SetId<Probe>) {
    let mut rig = Rig::new(workers);
    let (set, _) =
        rig.add_field(Settings::priority_async(Budget::Count(TICKS)).with(|s| s.priority = priority), OBJECTS, us(1));
    rig.frames(300);
    (rig, set)
}

/// The weighted mean wait, over the least that this many ticks a frame allow.
fn staleness_over_bound(rig: &Rig, set: SetId<Probe>, viewer: f32) -> f64 {
    let (mut stale, mut roots) = (0.0, 0.0);
    for (handle, probe) in rig.ticks[set].iter() {
        let weight = 1.0 / (1.0 + (f64::from(probe.x - viewer) / 20.0).powi(2));
        stale += weight * (rig.ticks[set].pending(handle).unwrap().div_duration_f64(FRAME) + 0.5);
        roots += weight.sqrt();
    }
    stale / (roots * roots / (2 * TICKS) as f64)
}

#[test]
fn a_pass_scores_a_small_part_of_the_set_and_stays_near_the_bound_while_the_viewer_moves() {
    let (mut rig, set) = settled(Priority::distance(20.0), 1);
    let (mut scored, mut staleness) = (0, 0.0);
    for frame in 0..400 {
        let viewer = frame as f32 * 0.1;
        rig.ticks.set_viewers(&[Viewer::at([viewer, 0.0, 0.0])]);
        rig.frames(1);
        scored += rig.ticks[set].stats().scored;
        staleness += if frame % 10 == 9 { staleness_over_bound(&rig, set, viewer) / 40.0 } else { 0.0 };
    }
    assert!(scored / 400 < OBJECTS / 10 && staleness < 1.05, "{} scored, at {staleness}", scored / 400);
}

#[test]
fn a_jump_of_the_viewer_is_answered_in_the_same_frame() {
    let (mut rig, set) = settled(Priority::distance(20.0), 1);
    for place in [900.0, 500.0, 200.0] {
        rig.ticks.set_viewers(&[Viewer::at([place, 0.0, 0.0])]);
        rig.frames(1);
        let ticked = rig.ticks[set].iter().filter(|(handle, _)| rig.ticks[set].pending(*handle).unwrap().is_zero());
        assert!(ticked.filter(|(_, probe)| (probe.x - place).abs() < 50.0).count() > TICKS * 3 / 4, "at {place}");
        rig.frames(100);
    }
}

#[test]
fn a_fast_viewer_never_outruns_the_radius_that_always_ticks() {
    let (mut rig, set) = settled(Priority::distance(20.0).always_within(3.0), 0);
    let (mut place, mut random) = (0.0, fastrand::Rng::with_seed(3));
    for frame in 0..200 {
        place += random.f32() * if frame % 50 < 25 { 0.2 } else { 12.0 };
        rig.ticks.set_viewers(&[Viewer::at([place, 0.0, 0.0])]);
        rig.frames(1);
        let mut near = rig.ticks[set].iter().filter(|(_, probe)| (probe.x - place).abs() < 2.99);
        assert!(near.all(|(handle, _)| rig.ticks[set].pending(handle).unwrap().is_zero()), "frame {frame}");
    }
}

#[test]
fn a_pass_that_is_split_among_workers_chooses_the_same() {
    let steps = |workers| {
        let (rig, set) = settled(Priority::distance(20.0), workers);
        rig.steps(set)
    };
    assert!(steps(0) == steps(5));
}
