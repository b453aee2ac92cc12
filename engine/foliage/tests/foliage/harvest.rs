//! Harvests, growth, the hash, and the records that a shader reads.

use glam::Vec3;
use hemiola_foliage::*;

use crate::fixtures::*;

#[test]
fn two_thirds_of_the_wood_are_the_numbers_below_670() {
    let mut garden = Garden::new(grove(1000, 300));
    let mut removed = Vec::new();
    assert_eq!(garden.harvest(WOOD, Share::Percent(67), Time(5), &mut removed), Ok(670));
    assert!(removed.iter().map(|plant| (plant.kind, plant.number)).eq((0..670).map(|number| (WOOD, number))));
    for (plant, size) in garden.preset().plants().iter().zip(sizes(&garden, Time(5))) {
        assert_eq!(size, if plant.kind == WOOD && plant.number < 670 { 0 } else { FULL_SIZE });
    }
    assert_eq!((garden.stock(WOOD, Time(5)), garden.stock(FIBER, Time(5))), (330, 300));
}

#[test]
fn plants_grow_back_from_the_index_down_at_the_rate_of_their_kind() {
    let mut garden = Garden::new(grove(1000, 0));
    garden.harvest(WOOD, Share::Percent(67), Time(0), &mut Vec::new()).unwrap();
    // Plant 570 is a hundred places below the index, so it sprouts after a second.
    let growth = [1000, 2000, 2999, 3000].map(|ms| garden.size(PlantId(570), Time(ms)));
    assert_eq!(growth, [0, 511, 1022, FULL_SIZE]);
    assert_eq!([2009, 2010, 3000, 8699, 8700].map(|ms| garden.stock(WOOD, Time(ms))), [330, 331, 430, 999, 1000]);
}

#[test]
fn a_second_harvest_resizes_nothing_that_it_leaves() {
    let mut garden = Garden::new(grove(1000, 0));
    garden.harvest(WOOD, Share::Percent(90), Time(0), &mut Vec::new()).unwrap();
    let (untouched, mut removed) = (garden.clone(), Vec::new());
    assert_eq!(garden.harvest(WOOD, Share::Percent(10), Time(3000), &mut removed), Ok(20));
    assert_eq!(garden.harvest_index(WOOD), 820);
    assert_eq!(removed.iter().filter(|plant| plant.size < FULL_SIZE).count(), 199, "saplings go, and yield nothing");
    for ms in [3000, 3500, 9000] {
        assert_eq!(sizes(&garden, Time(ms))[820..], sizes(&untouched, Time(ms))[820..]);
    }
}

#[test]
fn a_share_that_rounds_to_nothing_spares_the_saplings() {
    let mut garden = Garden::new(grove(100, 0));
    garden.harvest(WOOD, Share::Percent(95), Time(0), &mut Vec::new()).unwrap();
    let before = sizes(&garden, Time(1000));
    assert_eq!(garden.harvest(WOOD, Share::Percent(19), Time(1000), &mut Vec::new()), Ok(0));
    assert_eq!(sizes(&garden, Time(1000)), before);
    let refused = garden.harvest(KindId(2), Share::ALL, Time(1000), &mut Vec::new());
    assert_eq!(refused, Err(GardenError::NoSuchKind(KindId(2))));
}

#[test]
fn a_harvest_dated_in_the_past_gains_nothing() {
    let mut garden = Garden::new(grove(100, 0));
    garden.harvest(WOOD, Share::Percent(50), Time(60_000), &mut Vec::new()).unwrap();
    assert_eq!(garden.harvest(WOOD, Share::ALL, Time(0), &mut Vec::new()), Ok(50));
    assert_eq!(garden.stock(WOOD, Time(60_000)), 0);
}

#[test]
fn the_record_and_mask_give_the_same_sizes_across_the_32_bit_wrap() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut garden = Garden::new(grove(300, 301));
    let mut now = Time((1 << 32) - 20_000);
    let (mut seen, mut record, mut mask) = (Revision::default(), garden.record(Time(0)), vec![0; 602]);
    let mut debris = DebrisQueue::default();
    debris.settings.plants_per_frame = 7;
    for step in 0..400 {
        now.0 += if step % 100 == 99 { 3 << 30 } else { random.u64(0..600) };
        if step % 40 == 0 {
            let mut removed = Vec::new();
            garden.harvest(WOOD, Share::Percent(40), now, &mut removed).unwrap();
            debris.push(std::slice::from_mut(&mut garden), HostId(0), &mut removed);
        } else if step % 100 != 99 && random.bool() {
            play(&mut garden, &mut random, now);
        }
        debris.spawn(std::slice::from_mut(&mut garden), |_, _| Sight::default());

        if garden.revision(now).record_differs(seen) {
            record = garden.record(now);
        }
        garden.mask_changes(seen).for_each(|range| mask[range.clone()].copy_from_slice(&garden.mask()[range]));
        if garden.mask().is_empty() {
            mask.fill(0);
        }
        seen = garden.revision(now);
        for (id, plant) in plant_ids(&garden).zip(garden.preset().plants()) {
            let growth = &garden.preset().kinds()[plant.kind.0 as usize].growth;
            // The shader's steps, in 32 bits.
            let (entry, harvest) = (mask[id.0 as usize], record.harvests[plant.kind.0 as usize]);
            let age = |time: u32| (now.wrapped().wrapping_sub(time) as i32).max(0) as u32;
            let felled = garden.fellings(now).find(|felling| felling[0] == id.0);
            let grown = growth
                .size_after_harvest(plant.number, harvest.index, age(harvest.time))
                .min(growth.size_at_age(age(record.sprouts[usize::from(entry & 63)])))
                .min(felled.map_or(FULL_SIZE, |[_, sprouts]| growth.size_at_age(age(sprouts))));
            let uploaded = if entry >> 6 == 0 { grown } else { entry >> 6 };
            assert_eq!(uploaded, garden.drawn_size(id, now), "step {step}, {id:?}");
        }
    }
}

#[test]
fn growth_and_harvests_upload_no_mask() {
    let mut garden = Garden::new(grove(4000, 0));
    let seen = garden.revision(Time(0));
    garden.harvest(WOOD, Share::ALL, Time(0), &mut Vec::new()).unwrap();
    assert!(garden.revision(Time(0)).record_differs(seen));
    assert_eq!(garden.mask_changes(seen).count(), 0);
    assert_eq!(garden.revision(Time(0)), garden.revision(Time(30_000)));
    assert!(garden.mask().is_empty() && garden.heap_bytes() < 100, "there is no mask yet");
    garden.build(Volume::sphere(Vec3::ZERO, 1.0), 0, Time(0), &mut Vec::new()).unwrap();
    let seen = garden.revision(Time(0));
    assert!(garden.clone().mask_changes(seen).eq(std::iter::once(0..4000)), "a clone is another garden");
}

#[test]
fn the_hash_is_a_function_of_the_sizes_alone() {
    let preset = grove(120, 80);
    let mut known = std::collections::HashMap::new();
    for seed in 0..40 {
        let (mut random, mut garden, mut now) = (fastrand::Rng::with_seed(seed), Garden::new(preset.clone()), Time(0));
        for _ in 0..50 {
            play(&mut garden, &mut random, now);
            now.0 += random.u64(0..3000);
            let found = sizes(&garden, now);
            assert_eq!(*known.entry(garden.hash(now)).or_insert_with(|| found.clone()), found);
        }
    }
    let distinct: std::collections::HashSet<_> = known.values().collect();
    assert_eq!(distinct.len(), known.len(), "equal sizes had different hashes");

    let [mut harvested, mut felled] = [(); 2].map(|()| Garden::new(preset.clone()));
    for kind in [WOOD, FIBER] {
        harvested.harvest(kind, Share::ALL, Time(0), &mut Vec::new()).unwrap();
    }
    felled.fell_volume(Volume::sphere(Vec3::ZERO, 99.0), Time(0), &mut Vec::new()).unwrap();
    assert_eq!(harvested.hash(Time(0)), felled.hash(Time(0)));
    assert_ne!(harvested.hash(Time(500)), felled.hash(Time(500)));
}

/// If this changes, so must the protocol version: old and new builds would repair each other for ever.
#[test]
fn the_hash_is_pinned() {
    let mut gardens = vec![Garden::new(grove(1000, 300)); 2];
    let turned = glam::Quat::from_xyzw(0.0, 0.6, 0.0, 0.8);
    let hut = Volume::cuboid(Vec3::new(9.0, 0.0, 5.0), Vec3::new(4.0, 1.0, 2.0), turned);
    gardens[0].harvest(WOOD, Share::Percent(67), Time(1000), &mut Vec::new()).unwrap();
    gardens[1].build(hut, 0, Time(1500), &mut Vec::new()).unwrap();
    gardens[1].fell_plant(PlantId(1200), Time(3000), &mut Vec::new()).unwrap();
    assert_eq!(
        (gardens[0].preset().fingerprint(), foliage_hash(&gardens, Time(4321))),
        (0x01d6c5ac38434827, 0xc60d7f64a836d026)
    );
}
