//! Which plants the GPU chooses, against references computed on the CPU.

use std::collections::BTreeSet;

use crate::{Camera, PosedHost};
use glam::{Mat4, Quat, Vec3};
use hemiola_foliage::{DebrisQueue, Garden, HostId, PlantId, Share, Sight, Time, Volume};

use super::content::{BERRIES, WOOD, bent, meadow};
use super::rig::{Rig, SIZE, at_rest, camera, gpu, view};

/// How far inside the sides of the view a point lies, in metres; negative outside.
fn depth_in_view(camera: Camera, point: Vec3) -> f32 {
    let forward = (camera.target - camera.eye).normalize();
    let right = forward.cross(Vec3::Y).normalize();
    let (ray, tall) = (point - camera.eye, (camera.fov_y / 2.0).tan());
    let within = |axis: Vec3, slope: f32| (ray.dot(forward) * slope - ray.dot(axis).abs()) / slope.hypot(1.0);
    within(right, tall * SIZE[0] as f32 / SIZE[1] as f32).min(within(right.cross(forward), tall))
}

#[test]
fn the_drawn_set_matches_a_cpu_reference_and_far_plants_are_simpler() {
    let Some(mut rig) = gpu().map(Rig::new) else { return };
    rig.gardens.settings.detail = 3.0;
    let garden = Garden::new(meadow(100, 100.0));
    let camera = camera([3.0, 3.0, -17.0], [3.0, 0.0, -40.0]);
    let view = view(camera, 0.0);
    let drawn = rig.cull(&view, &[at_rest(&garden)], Time(0));
    assert!((900..1400).contains(&drawn.len()), "{} of 10,000", drawn.len());

    let set: BTreeSet<_> = drawn.iter().map(|drawn| drawn.plant).collect();
    assert_eq!(set.len(), drawn.len(), "none is drawn twice");
    let plants = garden.preset().plants();
    for (id, plant) in (0..).map(PlantId).zip(plants) {
        let reach = plant.transform.scale.x * (1.0 + view.atmosphere.wind.length());
        let margin = depth_in_view(camera, plant.transform.translation) + reach;
        assert!(margin.abs() < 1e-3 || set.contains(&id) == (margin > 0.0), "{id:?} is {margin} m inside");
    }
    let mut levels = BTreeSet::new();
    for drawn in &drawn {
        let transform = plants[drawn.plant.0 as usize].transform;
        let pixels = 3.0 * view.pixel_scale() * transform.scale.x / transform.translation.distance(camera.eye);
        assert!(if drawn.level == 0 { pixels > 15.0 } else { pixels < 50.0 }, "{drawn:?} spans {pixels} pixels");
        levels.insert(drawn.level);
    }
    assert!(levels.len() > 1);
}

#[test]
fn a_garden_thins_with_distance_and_keeps_a_subset() {
    let Some(mut rig) = gpu().map(Rig::new) else { return };
    rig.gardens.settings.density = 1.0;
    let garden = Garden::new(meadow(60, 20.0));
    let sets = [35.0, 200.0, 400.0, 5000.0].map(|distance| {
        let drawn = rig.cull(&view(camera([0.0, 5.0, distance], [0.0; 3]), 0.0), &[at_rest(&garden)], Time(0));
        drawn.iter().map(|drawn| drawn.plant).collect::<BTreeSet<_>>()
    });
    assert_eq!((sets[0].len(), sets[3].len()), (3600, 0));
    assert!(sets[2].is_subset(&sets[1]));
    // Twice as far covers a quarter of the pixels.
    assert!((3.0..5.0).contains(&(sets[1].len() as f32 / sets[2].len() as f32)));
}

#[test]
fn hosts_out_of_view_fall_at_the_first_stage_unless_culling_is_off() {
    let Some(mut rig) = gpu().map(Rig::new) else { return };
    let garden = Garden::new(meadow(10, 10.0));
    let host = |x: f32| PosedHost { transform: Mat4::from_translation(Vec3::X * x), ..at_rest(&garden) };
    let hosts: Vec<_> = (-70..30).map(|step| host(step as f32 * 100.0)).collect();
    let view = view(camera([0.0, 10.0, 20.0], [0.0; 3]), 0.0);
    let drawn = rig.cull(&view, &hosts, Time(0));
    assert!(drawn.len() == 100 && drawn.iter().all(|drawn| drawn.host == HostId(70)));
    assert_eq!(rig.gardens.stats().hosts_in_view, 1);

    (rig.gardens.settings.cull, rig.gardens.settings.detail, rig.gardens.settings.max_drawn) = (false, 0.1, 5);
    let drawn = rig.cull(&view, &hosts, Time(0));
    assert!(drawn.len() == 10_000 && drawn.iter().all(|drawn| drawn.level == 0));
}

#[test]
fn plants_past_the_limit_are_counted_as_dropped() {
    let Some(mut rig) = gpu().map(Rig::new) else { return };
    rig.gardens.settings.max_drawn = 300;
    let garden = Garden::new(meadow(20, 10.0));
    let drawn = rig.cull(&view(camera([0.0, 10.0, 20.0], [0.0; 3]), 0.0), &[at_rest(&garden)], Time(0));
    assert_eq!((drawn.len(), rig.gardens.stats().plants_dropped), (300, 100));
}

#[test]
fn the_lists_grow_in_the_very_frame_that_more_plants_come_into_view() {
    let Some(gpu) = gpu() else { return };
    let mut rig = Rig::new(gpu);
    rig.gardens.settings = crate::GardenSettings::default();
    let garden = Garden::new(meadow(64, 8.0));
    let hosts = vec![at_rest(&garden); 40];
    let [away, towards] = [60.0, 0.0].map(|z| {
        rig.cull(&view(camera([0.0, 10.0, 30.0], [0.0, 0.0, z]), 0.0), &hosts, Time(0));
        rig.gardens.stats()
    });
    assert_eq!((away.plants_drawn, towards.plants_drawn, towards.plants_dropped), (0, 163_840, 0));
    assert!(away.gpu_bytes < towards.gpu_bytes / 4);
}

#[test]
fn the_shader_and_the_cpu_agree_on_every_size() {
    let Some(mut rig) = gpu().map(Rig::new) else { return };
    let presets = [meadow(31, 20.0), meadow(20, 20.0)];
    let view = view(camera([0.0, 30.0, 30.0], [0.0; 3]), 0.0);
    let mut seed = 1u32;
    let mut random = |below: u32| {
        seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (seed >> 8) % below
    };
    let (mut saplings, mut gone) = (0, 0);
    // The second run crosses the point where 32 bits of milliseconds wrap.
    for start in [0, (1 << 32) - 20_000] {
        let mut gardens = [0, 1, 0].map(|preset| Garden::new(presets[preset].clone()));
        let (mut now, mut removed, mut debris) = (Time(start), Vec::new(), DebrisQueue::default());
        debris.settings.plants_per_frame = 40;
        for step in 0..60 {
            now.0 += u64::from(random(1500));
            let host = random(3);
            let garden = &mut gardens[host as usize];
            let volume = Volume::sphere(Vec3::new(random(20) as f32 - 10.0, 0.0, random(20) as f32 - 10.0), 3.0);
            match (random(8), garden.structures().map(|structure| structure.id).collect::<Vec<_>>().pop()) {
                (0, _) => drop(garden.harvest(WOOD, Share::Percent(random(100) as _), now, &mut removed).unwrap()),
                (1, _) => drop(garden.harvest(BERRIES, Share::Percent(67), now, &mut removed).unwrap()),
                (2, _) => drop(garden.build(volume, 0, now, &mut removed).unwrap()),
                (3, _) => drop(garden.fell_volume(volume, now, &mut removed).unwrap()),
                (4, Some(structure)) => drop(garden.remove(structure, now).unwrap()),
                (5 | 6, _) => {
                    (0..30).for_each(|_| _ = garden.fell_plant(PlantId(random(400)), now, &mut removed).unwrap())
                }
                (7, _) => drop(garden.uproot_plant(PlantId(random(400)), now, &mut removed).unwrap()),
                _ => {}
            }
            debris.push(&mut gardens, HostId(host), &mut removed);
            debris.spawn(&mut gardens, |_, place| Sight { visible: true, distance: place.length() });

            // Hosts come, go and change places.
            let hosts: Vec<_> = gardens.iter().cycle().skip(step / 20).take(3 - step / 7 % 2).map(at_rest).collect();
            let mut expected = Vec::new();
            for (index, host) in (0..).zip(&hosts) {
                let ids = (0..host.garden.preset().plants().len() as u32).map(PlantId);
                expected.extend(ids.map(|id| (HostId(index), id, host.garden.drawn_size(id, now))));
            }
            gone += expected.extract_if(.., |plant| plant.2 == 0).count();
            saplings += expected.iter().filter(|plant| plant.2 < hemiola_foliage::FULL_SIZE).count();
            let drawn: Vec<_> = rig.cull(&view, &hosts, now).iter().map(|d| (d.host, d.plant, d.size)).collect();
            assert!(drawn == expected, "step {step} from {start}");
        }
    }
    assert!(saplings > 5000 && gone > 5000, "{saplings} saplings and {gone} gaps were compared");
}

#[test]
fn the_picture_is_the_same_with_culling_on_and_off_over_a_kilometre() {
    let Some(mut rig) = gpu().map(Rig::new) else { return };
    let mut garden = Garden::new(meadow(24, 30.0));
    garden.harvest(WOOD, Share::Percent(80), Time(0), &mut Vec::new()).unwrap();
    for step in 0..=20u8 {
        let seconds = f32::from(step) * 0.7;
        let place = Vec3::new(30.0, 0.0, 40.0) * f32::from(step);
        let joints = bent(0.9 * seconds.sin());
        let transform = Mat4::from_rotation_translation(Quat::from_rotation_y(seconds), place);
        let hosts = [PosedHost { garden: &garden, transform, joints: &joints }];
        let mut view = view(camera((place + Vec3::new(0.0, 7.0, 8.0)).into(), (place + Vec3::X * 3.0).into()), seconds);
        view.atmosphere.wind = Vec3::new(0.9, 0.0, 0.3);
        let [(culled, some), (whole, all)] = [true, false].map(|cull| {
            rig.gardens.settings.cull = cull;
            (rig.draw(&view, &hosts, Time((seconds * 1000.0) as u64)), rig.gardens.stats().plants_drawn)
        });
        assert!(some < all && culled.covered() > 500, "step {step}: {some} of {all}");
        assert_eq!(culled.differences(&whole), 0, "step {step}");
    }
}

#[test]
fn ten_times_the_plants_upload_the_same_bytes_in_the_same_draws() {
    let [few, many] = [20, 64].map(|side| {
        let mut rig = Rig::new(gpu()?);
        let gardens = vec![Garden::new(meadow(side, 20.0)); 10];
        let hosts: Vec<_> = gardens.iter().map(at_rest).collect();
        for frame in 0..2 {
            rig.cull(&view(camera([0.0, 10.0, 20.0], [0.0; 3]), 0.0), &hosts, Time(frame));
        }
        Some(rig.gardens.stats())
    });
    let Some((few, many)) = few.zip(many) else { return };
    assert!(many.plants_drawn > 10 * few.plants_drawn);
    assert_eq!((many.upload_bytes, many.draw_calls), (few.upload_bytes, few.draw_calls));
}

#[test]
fn a_million_plants_take_at_most_sixteen_bytes_each() {
    let Some(mut rig) = gpu().map(Rig::new) else { return };
    let presets = [(); 4].map(|()| meadow(64, 20.0));
    let gardens: Vec<_> = presets.iter().cycle().take(250).map(|preset| Garden::new(preset.clone())).collect();
    let hosts: Vec<_> = gardens.iter().map(at_rest).collect();
    rig.cull(&view(camera([0.0, 10.0, 50.0], [0.0, 10.0, 60.0]), 0.0), &hosts, Time(0));
    let stats = rig.gardens.stats();
    assert!(stats.plants > 1_000_000 && stats.gpu_bytes <= 16 * stats.plants, "{stats:?}");
    let mut alone = Rig::new(rig.gpu.clone());
    alone.cull(&view(camera([0.0, 10.0, 50.0], [0.0; 3]), 0.0), &hosts[..1], Time(0));
    assert_eq!(stats.draw_calls, alone.gardens.stats().draw_calls, "the presets share their meshes");
}
