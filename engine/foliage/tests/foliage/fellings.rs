//! Plants that are felled one by one, in any number.

use glam::Vec3;
use hemiola_foliage::*;

use crate::fixtures::*;
use crate::sync::Pair;

/// 10,000 distinct plants of 30,000, in no order.
fn victims() -> impl Iterator<Item = PlantId> {
    (0..10_000).map(|step| PlantId(step * 7919 % 30_000))
}

fn slow_forest() -> Vec<Garden> {
    let mut layout = Preset::builder("forest");
    let (species, wood) = (layout.species(sapling()), layout.kind("wood", 100.0, 3600.0));
    for place in 0..30_000 {
        layout.plant(species, wood, Transform::at(Vec3::new((place % 200) as f32, 0.0, (place / 200) as f32)));
    }
    vec![Garden::new(layout.build().unwrap().into()); 2]
}

#[test]
fn ten_thousand_fellings_are_accepted_sent_in_16_bytes_each_saved_and_equal_for_a_late_joiner() {
    let fresh = slow_forest();
    let mut pair = Pair::joined(fresh.clone());
    let (mut removed, mut bytes) = (Vec::new(), 0);
    for plant in victims() {
        let fell = if plant.0 % 2 == 0 { Garden::fell_plant } else { Garden::uproot_plant };
        assert_eq!(fell(&mut pair.on_server[1], plant, pair.now, &mut removed).unwrap().total(), 1);
        bytes += pair.run(1).unwrap();
    }
    assert!(bytes <= 16 * 10_000, "{bytes} bytes, with a packet for each felling and the checksums");
    assert!(pair.agree() && pair.client.resyncs() == 0);
    assert_eq!(pair.debris.stats().requested, 10_000);
    assert_eq!(pair.on_server[1].stock(WOOD, pair.now), 20_000);
    assert!(pair.on_server[1].heap_bytes() < 17 * 10_000, "there is no mask");

    let mut late = Pair::new(pair.on_server.clone(), fresh.clone(), pair.now);
    assert!(late.run(5).unwrap() < 5 * 10_000 && late.agree());

    let mut restored = fresh;
    restore_gardens(&save_gardens(&pair.on_server, pair.now), &mut restored).unwrap();
    assert_eq!(sizes(&restored[1], pair.now), sizes(&pair.on_server[1], pair.now));
    assert_eq!(restored[1].stock(WOOD, Time(1 << 50)), 25_000, "the uprooted ones never return");
    for _ in 0..MAX_STRUCTURES {
        restored[1].build(Volume::sphere(Vec3::ZERO, 3.0), 0, pair.now, &mut removed).expect("fellings take no room");
    }
}

#[test]
fn a_mower_is_never_refused_and_costs_memory_by_the_plants_that_it_cuts() {
    let fresh = slow_forest();
    let (mut pair, removed) = (Pair::joined(fresh.clone()), &mut Vec::new());
    let (mut cut_at, growth) = (vec![None; 30_000], fresh[0].preset().kinds()[0].growth);
    let (mut bytes, mut calls) = (0, 0_u32);
    for tick in 0..300 {
        // In one tick it fills the slots several times over.
        for _ in 0..if tick == 200 { 200 } else { 2 } {
            calls += 1;
            let swath = Volume::sphere(Vec3::new((calls % 190) as f32, 0.0, (calls / 190 * 3) as f32), 2.5);
            assert!(pair.on_server[0].fell_volume(swath, pair.now, removed).unwrap().total() > 0 || calls % 190 < 3);
            let roots = fresh[0].preset().plants().iter().map(|plant| plant.transform.translation);
            roots.zip(&mut cut_at).filter(|(root, _)| swath.contains(*root)).for_each(|it| *it.1 = Some(pair.now));
        }
        if tick % 10 == 0 {
            let shed = Volume::sphere(Vec3::Z * 140.0, 0.1);
            pair.on_server[0].build(shed, 0, pair.now, removed).expect("mowing takes no room from building");
        }
        bytes += pair.run(1).unwrap() * usize::from(tick < 200);
    }
    assert!(pair.agree() && pair.client.resyncs() == 0 && bytes < 400 * 50, "{bytes} bytes for 400 volumes");

    let (later, mut restored) = (Time(pair.now.0 + 1_800_000), fresh.clone());
    restore_gardens(&save_gardens(&pair.on_server, pair.now), &mut restored).unwrap();
    let size = |cut: &Option<Time>| cut.map_or(FULL_SIZE, |cut| growth.size_at_age((later.0 - cut.0) as u32));
    for garden in [&pair.on_server[0], &pair.on_client[0], &restored[0]] {
        let wrong = sizes(garden, later).into_iter().zip(&cut_at).filter(|(found, cut)| *found != size(cut));
        assert_eq!(wrong.count(), 1, "the plant under the sheds");
    }
    let (cut, heap) = (cut_at.iter().flatten().count(), pair.on_server[0].heap_bytes());
    assert!(cut > 2000 && heap < 2 * 30_000 + 8000 + 20 * cut, "{heap} bytes for {cut} plants");
}

#[test]
fn fellings_that_have_grown_back_are_forgotten() {
    let mut garden = Garden::new(grove(30_000, 0));
    for (plant, step) in victims().zip(0..) {
        garden.fell_plant(plant, Time(step * 100), &mut Vec::new()).unwrap();
    }
    assert_eq!(garden.stock(WOOD, Time(999_900)), 30_000 - 20);
    assert!(garden.heap_bytes() < 2000, "{} bytes", garden.heap_bytes());
}
