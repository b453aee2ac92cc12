//! Plants on tiles of ground.

use std::sync::Arc;

use glam::{Vec2, Vec3, Vec3Swizzles, vec2};
use hemiola_foliage::{
    Cover, DebrisQueue, Footprint, Garden, Ground, HostId, PlantId, Preset, Raster, Share, Sight, Time, Transform,
    Volume,
};

use super::content::{GREEN, RED, WOOD, bush};
use super::rig::{Rig, camera, gpu, is_green, is_red, view};
use crate::model::scatter;
use crate::{PosedHost, RenderError, Trampler};

/// Rolling hills of `side` samples each way, 3 m apart and centred on the origin, under tiles of 10 m with `count`
/// bushes each. They thin towards +X, and the soil is red.
fn hills(side: u32, count: u32, tint: f32) -> Arc<Ground> {
    let origin = Vec2::splat(-1.5 * (side - 1) as f32);
    let places = || (0..side * side).map(|i| origin + vec2((i % side) as f32, (i / side) as f32) * 3.0);
    let heights: Vec<f32> = places().map(|at| 2.0 * (at.x * 0.2).sin() * (at.y * 0.15).cos()).collect();
    let preset = |seed: u32| {
        let mut layout = Preset::builder("patch");
        let (species, wood) = (layout.species(bush(GREEN, 4)), layout.kind("wood", 37.0, 7.3));
        for index in 0..count {
            let [x, z] = [0, 1].map(|axis| 10.0 * scatter(seed + 2 * index + axis));
            let scale = Vec3::new(0.4, if index % 50 == 0 { 3.0 } else { 1.0 }, 1.0);
            layout.plant(species, wood, Transform { scale, ..Transform::at(Vec3::new(x, 0.0, z)) });
        }
        Arc::new(layout.build().unwrap())
    };
    let mut cover = Cover::default();
    (cover.density, cover.max_slope, cover.tint) = (places().map(|at| 0.9 - at.x / 40.0).collect(), 0.5, tint);
    let speckles = Raster { size: [101, 37], values: (0..101 * 37).map(|i| 255 - (i % 7) as u8 * 9).collect() };
    (cover.map, cover.lean) = (Some(speckles.into()), 1.0);
    let mut ground = Ground::builder(origin, 3.0, [side; 2], &heights);
    // No whole number of millimetres, and not the same each way.
    ground.spacing(vec2(3.000_37, 2.998_71));
    ground.tiles(10.0, [0, 1 << 20].map(preset)).cover("wood", cover).colors(&vec![[RED[0], 0.0, 0.0]; heights.len()]);
    ground.build().unwrap()
}

fn posed(tiles: &[Garden]) -> Vec<PosedHost<'_>> {
    tiles.iter().map(PosedHost::tile).collect()
}

#[test]
fn the_shader_and_the_cpu_agree_on_which_plants_grow_as_tiles_change_and_stream() {
    let Some(mut rig) = gpu().map(Rig::new) else { return };
    let ground = hills(16, 200, 0.0);
    let (mut tiles, removed) = (ground.gardens(), &mut Vec::new());
    let view = view(camera([0.0, 70.0, 1.0], [0.0; 3]), 0.0);
    for step in 0..8_u32 {
        let now = Time(u64::from(step) * 900);
        tiles[step as usize * 3].harvest(WOOD, Share::Percent(50), now, removed).unwrap();
        tiles[12].uproot_plant(PlantId(step), now, removed).unwrap();
        let swath = Volume::sphere(Vec3::X * (step as f32 * 4.0 - 16.0), 5.0);
        ground.fell_volume(&mut tiles, swath, now, removed, |_, _, _| {}).unwrap();
        ground.keep_out(&mut tiles, &[Footprint::path([Vec2::ZERO, vec2(-20.0, step as f32 * 3.0)], 4.0)]);
        let hosts = posed(&tiles[step as usize % 3 * 4..]);
        let mut expected = Vec::new();
        for (index, host) in (0..).zip(&hosts) {
            expected.extend((0..200).map(PlantId).map(|id| (HostId(index), id, host.garden.drawn_size(id, now))));
        }
        expected.retain(|plant| plant.2 > 0);
        assert!((1000..hosts.len() * 150).contains(&expected.len()), "{} grow", expected.len());
        let drawn: Vec<_> = rig.cull(&view, &hosts, now).iter().map(|d| (d.host, d.plant, d.size)).collect();
        assert!(drawn == expected, "step {step}: {} drawn of {}", drawn.len(), expected.len());
    }
}

#[test]
fn no_plant_in_view_is_culled_on_hilly_ground() {
    let Some(mut rig) = gpu().map(Rig::new) else { return };
    let tiles = hills(16, 200, 0.0).gardens();
    for (eye, target) in [([0.0, 2.5, 0.0], [9.0, -2.0, 3.0]), ([-20.0, 1.0, 9.0], [0.0, 10.0, 0.0])] {
        let view = view(camera(eye, target), 0.0);
        let drawn = rig.cull(&view, &posed(&tiles), Time(0));
        let all =
            (0..).map(HostId).zip(&tiles).flat_map(|(host, tile)| (0..200).map(move |id| (host, PlantId(id), tile)));
        let in_view = all.filter(|(_, id, tile)| {
            let clip = tile.plant(*id).map(|plant| view.view_projection * plant.transform.translation.extend(1.0));
            clip.is_some_and(|clip| clip.x.abs().max(clip.y.abs()) < clip.w)
        });
        let found = in_view.inspect(|(host, id, _)| assert!(drawn.iter().any(|d| (d.host, d.plant) == (*host, *id))));
        let (found, all) = (found.count(), tiles.iter().map(|tile| tile.stock(WOOD, Time(0))).sum::<u32>() as usize);
        assert!(found > 20 && drawn.len() < all * 3 / 4, "{found} in view and {} drawn, of {all}", drawn.len());
    }
}

/// The debris is placed by the CPU and the plant by the GPU, so this also compares where the two put it.
#[test]
fn debris_starts_as_the_very_picture_of_its_plant_in_wind_and_underfoot() {
    let Some(mut rig) = gpu().map(Rig::new) else { return };
    let ground = hills(8, 60, 0.6);
    let (mut tiles, mut queue) = (ground.gardens(), DebrisQueue::default());
    let mut view = view(camera([0.0, 6.0, 9.0], [0.0; 3]), 77.0);
    (view.atmosphere.wind, view.atmosphere.root_shade) = (Vec3::X * 0.5, 0.6);
    rig.gardens.set_tramplers(&[Trampler::new(Vec3::Z * 4.0, 3.0)]);
    let before = rig.draw(&view, &posed(&tiles), Time(0));
    let all = Volume::sphere(Vec3::ZERO, 50.0);
    ground
        .fell_volume(&mut tiles, all, Time(0), &mut Vec::new(), |tiles, tile, removed| queue.push(tiles, tile, removed))
        .unwrap();
    for spawn in queue.spawn(&mut tiles, |_, _| Sight::default()) {
        let height = ground.height(spawn.plant.transform.translation.xz());
        rig.gardens.spawn_debris(&PosedHost::tile(&tiles[spawn.host.0 as usize]), spawn, height, view.time);
    }
    let after = rig.draw(&view, &posed(&tiles), Time(0));
    assert!(rig.gardens.stats().plants_drawn == 0 && before.covered() > 2000);
    assert!(
        after.differences(&before) < before.covered() / 40,
        "{} of {}",
        after.differences(&before),
        before.covered()
    );
}

#[test]
fn mowing_throws_up_clippings_however_sparse_the_grass_is_drawn() {
    let Some(mut rig) = gpu().map(Rig::new) else { return };
    rig.gardens.settings.density = 0.02;
    let ground = hills(8, 200, 0.0);
    let (mut tiles, mut queue) = (ground.gardens(), DebrisQueue::default());
    let view = view(camera([0.0, 4.0, 9.0], [0.0; 3]), 0.0);
    let before = rig.cull(&view, &posed(&tiles), Time(0)).len();
    let swath = Volume::sphere(Vec3::ZERO, 3.0);
    ground
        .fell_volume(&mut tiles, swath, Time(0), &mut Vec::new(), |tiles, tile, removed| {
            queue.push(tiles, tile, removed)
        })
        .unwrap();
    let spawns = queue.spawn(&mut tiles, |_, _| Sight::default());
    for spawn in spawns {
        rig.gardens.spawn_debris(&PosedHost::tile(&tiles[spawn.host.0 as usize]), spawn, 0.0, 0.0);
    }
    let gone = before - rig.cull(&view, &posed(&tiles), Time(0)).len();
    let clippings = rig.gardens.stats().debris_drawn as usize;
    assert!(clippings > 20 && clippings > 4 * gone, "{clippings} clippings for {gone} plants, of {}", spawns.len());
}

#[test]
fn plants_take_the_grounds_colour_and_give_way_to_a_trampler() {
    let Some(mut rig) = gpu().map(Rig::new) else { return };
    let view = view(camera([0.0, 6.0, 9.0], [0.0; 3]), 0.0);
    let [plain, tinted] = [0.0, 1.0].map(|tint| rig.draw(&view, &posed(&hills(8, 60, tint).gardens()), Time(0)));
    assert!(plain.count(is_green) > 2000 && plain.count(is_red) == 0);
    assert_eq!(tinted.count(is_green), 0, "the soil has no green");
    let tiles = hills(8, 60, 0.0).gardens();
    let mut trampled_at = |x: f32| {
        rig.gardens.set_tramplers(&[Trampler::new(Vec3::new(x, 0.0, 3.0), 4.0)]);
        rig.draw(&view, &posed(&tiles), Time(0)).differences(&plain)
    };
    assert!(trampled_at(0.0) > 300 && trampled_at(90.0) == 0);
}

#[test]
fn ten_times_the_ground_plants_upload_the_same_in_the_same_draws_and_take_under_eight_bytes_each() {
    let [few, many] = [800, 8000].map(|count| {
        let (mut rig, tiles) = (Rig::new(gpu()?), hills(101, count, 0.0).gardens());
        rig.gardens.settings.density = 0.03;
        for frame in 0..2 {
            rig.cull(&view(camera([0.0, 4.0, 20.0], [0.0; 3]), 0.0), &posed(&tiles), Time(frame));
        }
        Some(rig.gardens.stats())
    });
    let Some((few, many)) = few.zip(many) else { return };
    assert!(many.ground_plants > 3_000_000 && many.plants_drawn > 5 * few.plants_drawn, "{few:?} {many:?}");
    assert_eq!((many.upload_bytes, many.draw_calls), (few.upload_bytes, few.draw_calls));
    assert!(
        many.upload_bytes < 1000 && many.gpu_bytes <= 8 * many.ground_plants && many.plants_dropped == 0,
        "{many:?}"
    );
}

#[test]
fn tiles_of_two_grounds_are_refused() {
    let Some(mut rig) = gpu().map(Rig::new) else { return };
    let tiles = [hills(4, 5, 0.0).gardens(), hills(4, 5, 0.0).gardens()].concat();
    let mut encoder = rig.gpu.device.create_command_encoder(&Default::default());
    let outcome = rig.gardens.prepare(&mut encoder, &view(camera([9.0; 3], [0.0; 3]), 0.0), &posed(&tiles), Time(0));
    assert!(matches!(outcome, Err(RenderError::TwoGrounds)));
}
