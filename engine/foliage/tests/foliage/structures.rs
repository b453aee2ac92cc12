//! Structures, fellings and their volumes.

use glam::{Quat, Vec3};
use hemiola_foliage::*;

use crate::fixtures::*;

/// It holds 20 × 15 roots of the wood grid.
fn barn() -> Volume {
    Volume::cuboid(Vec3::new(14.5, 0.0, 10.0), Vec3::new(10.0, 1.0, 7.2), Quat::IDENTITY)
}

#[test]
fn clearing_300_plants_gives_300_events_and_renames_no_other_plant() {
    let preset = grove(1000, 0);
    let (mut garden, mut removed) = (Garden::new(preset.clone()), Vec::new());
    let (_, taken) = garden.build(barn(), 0, Time(0), &mut removed).unwrap();
    assert_eq!((removed.len(), taken.total()), (300, 300));
    assert!(removed.is_sorted_by(|a, b| a.plant < b.plant), "each plant once");
    for event in &removed {
        assert_eq!(preset.plant_numbered(event.kind, event.number), Some(event.plant));
        assert_eq!(event.transform, preset.plants()[event.plant.0 as usize].transform);
    }
    assert!(std::sync::Arc::ptr_eq(garden.preset(), &preset));
    for (number, plant) in (0..).zip(preset.plants()) {
        let Vec3 { x, z, .. } = plant.transform.translation;
        let covered = (5.0..=24.0).contains(&x) && (3.0..=17.0).contains(&z);
        assert_eq!(garden.size(preset.plant_numbered(WOOD, number).unwrap(), Time(0)) == 0, covered);
    }

    removed.clear();
    assert_eq!(garden.build(barn(), 0, Time(0), &mut removed).unwrap().1.total(), 0);
    assert_eq!(removed, []);
}

#[test]
fn plants_stay_away_until_the_last_structure_over_them_goes() {
    let mut garden = Garden::new(grove(1000, 0));
    let [first, second] = [7, 8].map(|tag| garden.build(barn(), tag, Time(0), &mut Vec::new()).unwrap().0);
    assert_eq!(garden.remove(first, Time(1000)).unwrap().tag, 7);
    assert_eq!(garden.remove(first, Time(1000)), Err(GardenError::NoSuchStructure(first)));
    assert_eq!(garden.stock(WOOD, Time(1 << 40)), 700);
    garden.remove(second, Time(50_000)).unwrap();
    assert_eq!([51_999, 52_000].map(|ms| garden.stock(WOOD, Time(ms))), [700, 1000]);
}

#[test]
fn a_full_host_refuses_a_structure_and_takes_nothing() {
    let (mut garden, mut removed) = (Garden::new(grove(1000, 0)), Vec::new());
    let far_away = Volume::sphere(Vec3::Y * 50.0, 1.0);
    let built: Vec<_> =
        (0..MAX_STRUCTURES).map(|_| garden.build(far_away, 0, Time(0), &mut removed).unwrap()).collect();
    assert_eq!(garden.build(barn(), 0, Time(0), &mut removed), Err(GardenError::TooManyStructures));
    assert_eq!(removed, []);
    garden.remove(built[0].0, Time(0)).unwrap();
    assert_eq!(garden.build(barn(), 0, Time(0), &mut removed).unwrap().1.total(), 300);
}

#[test]
fn quantised_volumes_agree_with_real_ones_away_from_their_surface() {
    let mut random = fastrand::Rng::with_seed(2);
    let mut point = |reach: f32| (Vec3::new(random.f32(), random.f32(), random.f32()) * 2.0 - 1.0) * reach;
    let mut held = 0;
    for _ in 0..3000 {
        let (center, half, rotation) = (point(500.0), point(4.0).abs(), Quat::from_scaled_axis(point(3.0)));
        let local = point(3.0);
        let shapes = [
            (Volume::sphere(center, half.x), local.length() - half.x),
            (Volume::cuboid(center, half, rotation), (local.abs() - half).max_element()),
            (
                Volume::cylinder(center, half.x, half.y, rotation),
                (local.x.hypot(local.z) - half.x).max(local.y.abs() - half.y),
            ),
        ];
        for (volume, outside_by) in shapes.into_iter().filter(|shape| shape.1.abs() > 0.01) {
            assert_eq!(volume.contains(center + rotation * local), outside_by < 0.0, "{volume:?}");
            held += u32::from(outside_by < 0.0);
        }
    }
    assert!(held > 1000);
    assert!(Volume::cuboid(Vec3::NAN, Vec3::INFINITY, Quat::NAN).contains(Vec3::splat(f32::MAX)));
}
