//! Saved gardens.

use glam::Vec3;
use hemiola_foliage::*;

use crate::fixtures::*;

fn played() -> Vec<Garden> {
    let (mut gardens, mut random) = (vec![Garden::new(grove(200, 100)); 3], fastrand::Rng::with_seed(6));
    (0..60).for_each(|step| play(&mut gardens[step % 3], &mut random, Time(step as u64 * 100)));
    gardens
}

#[test]
fn restored_gardens_go_on_exactly_as_the_saved_ones() {
    let (mut saved, mut restored) = (played(), vec![Garden::new(grove(200, 100)); 3]);
    let report = restore_gardens(&save_gardens(&saved, Time(6000)), &mut restored).unwrap();
    assert_eq!((report.time, report.rebuilt), (Time(6000), 0));
    for (step, now) in (0..30).map(|step| (step, Time(6000 + 300 * step))) {
        for (saved, restored) in saved.iter_mut().zip(&mut restored) {
            assert_eq!(sizes(saved, now), sizes(restored, now));
            assert!(saved.structures().eq(restored.structures()));
            [saved, restored].into_iter().for_each(|garden| play(garden, &mut fastrand::Rng::with_seed(step), now));
        }
    }
}

#[test]
fn shares_and_structures_carry_over_to_a_rebuilt_preset() {
    let old = layout("grove", &[("wood", 1000), ("fiber", 200), ("moss", 50)]).build().unwrap();
    let mut saved = [Garden::new(old.into())];
    saved[0].harvest(WOOD, Share::Percent(70), Time(10_000), &mut Vec::new()).unwrap();
    saved[0].harvest(KindId(2), Share::ALL, Time(12_500), &mut Vec::new()).unwrap();
    saved[0].build(Volume::sphere(Vec3::Z * 40.0, 0.1), 9, Time(13_000), &mut Vec::new()).unwrap();
    assert_eq!(saved[0].stock(WOOD, Time(13_000)), 400);

    let new = layout("grove", &[("berries", 10), ("fiber", 30), ("wood", 2500)]).build().unwrap();
    let mut gardens = [Garden::new(new.into())];
    let report = restore_gardens(&save_gardens(&saved, Time(13_000)), &mut gardens).unwrap();
    assert_eq!((report.rebuilt, report.missing_kinds), (1, vec!["moss".to_owned()]));
    assert_eq!([0, 1, 2].map(|kind| gardens[0].stock(KindId(kind), report.time)), [10, 30, 1000]);
    assert_eq!(gardens[0].structures().map(|structure| structure.tag).collect::<Vec<_>>(), [9]);
}

#[test]
fn a_save_that_cannot_be_used_changes_nothing() {
    let (bytes, mut random) = (save_gardens(&played(), Time(6000)), fastrand::Rng::with_seed(7));
    let mut gardens = vec![Garden::new(grove(200, 100)); 3];
    assert_eq!(restore_gardens(&bytes, &mut []), Err(FormatError::TooFewHosts { saved: 3, present: 0 }));
    let mut damaged = (0..500).map(|_| mutate(&bytes, &mut random)).filter(|damaged| *damaged != bytes);
    assert!(damaged.all(|damaged| restore_gardens(&damaged, &mut gardens).is_err()));
    assert!(gardens.iter().all(|garden| sizes(garden, Time(6000)) == [FULL_SIZE; 300]));
}

#[test]
fn a_fuzzed_save_is_refused_or_usable() {
    let (bytes, mut random, mut opened) = (save_gardens(&played(), Time(6000)), fastrand::Rng::with_seed(8), 0);
    let presets = [grove(200, 100), grove(200, 100), grove(77, 0)];
    for _ in 0..5000 {
        let mut gardens = presets.clone().map(Garden::new);
        let Ok(report) = restore_gardens(&reseal(&bytes, &mutate(&bytes[28..], &mut random)), &mut gardens) else {
            continue;
        };
        opened += 1;
        gardens.iter_mut().for_each(|garden| play(garden, &mut random, report.time));
        foliage_hash(&gardens, report.time);
        gardens[0].record(report.time);
    }
    assert!((100..4900).contains(&opened), "{opened} opened");
}
