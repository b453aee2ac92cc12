//! Presets tiled over a height map.

use std::collections::HashSet;
use std::sync::Arc;

use glam::{DVec2, Quat, UVec2, Vec2, Vec3, Vec3Swizzles, uvec2, vec2};
use hemiola_foliage::*;

use crate::fixtures::*;
use crate::sync::Pair;

const SIZE: [u32; 2] = [51, 41];
const ORIGIN: Vec2 = vec2(-100.0, 300.0);

/// A gentle rise, and past x = 60 a cliff.
fn height(at: Vec2) -> f32 {
    0.1 * at.x + 0.05 * at.y + 3.0 * (at.x - 60.0).max(0.0)
}

fn samples<T>(value: impl Fn(Vec2) -> T) -> Vec<T> {
    (0..SIZE[0] * SIZE[1]).map(|i| value(ORIGIN + vec2((i % SIZE[0]) as f32, (i / SIZE[0]) as f32) * 4.0)).collect()
}

fn scattered(seed: u64) -> Arc<Preset> {
    let (mut layout, mut random) = (Preset::builder("patch"), fastrand::Rng::with_seed(seed));
    let species = layout.species(sapling());
    for (name, count) in [("wood", 100), ("fiber", 400)] {
        let kind = layout.kind(name, 100.0, 2.0);
        for _ in 0..count {
            layout.plant(species, kind, Transform::at(Vec3::new(random.f32(), 0.0, random.f32()) * 16.0));
        }
    }
    layout.build().unwrap().into()
}

/// Wood grows at half density, and only west of x = 0. The last column of tiles is cut short.
fn hillside() -> GroundBuilder {
    let mut woods = Cover::default();
    woods.density = samples(|at| if at.x < 0.0 { 0.5 } else { 0.0 });
    let mut ground = Ground::builder(ORIGIN, 4.0, SIZE, &samples(height));
    ground.tiles(16.0, [1, 2].map(scattered)).cover("wood", woods);
    ground
}

fn standing(tiles: &[Garden], now: Time) -> Vec<Plant> {
    let of = |tile| plant_ids(tile).filter(move |&id| tile.size(id, now) > 0).map(move |id| tile.plant(id).unwrap());
    tiles.iter().flat_map(of).collect()
}

#[test]
fn plants_stand_on_the_heights_and_thin_by_slope_and_density() {
    let ground = hillside().build().unwrap();
    let tiles = ground.gardens();
    let plants = standing(&tiles, Time(0));
    for Plant { transform: Transform { translation: root, .. }, kind, .. } in &plants {
        assert!((root.y - height(root.xz())).abs() < 0.005 && (root.y - ground.height(root.xz())).abs() < 0.005);
        assert!(root.x < if *kind == WOOD { 0.0 } else { 60.0 }, "{root}");
    }
    let wood = plants.iter().filter(|plant| plant.kind == WOOD).count();
    assert!((2900..3200).contains(&wood), "{wood}: half of 100 on each of 61 tiles");
    assert_eq!(tiles.iter().map(|tile| tile.stock(WOOD, Time(0))).sum::<u32>(), wood as u32);
    assert!(ground.plants().abs_diff(plants.len() as u64) < ground.plants() / 100, "{}", plants.len());
    assert!(tiles.iter().all(|tile| tile.heap_bytes() < 64));
}

#[test]
fn roots_lie_within_two_millimetres_of_the_heights_at_any_spacing() {
    let slope = |at: DVec2| 0.45 * at.x - 0.4 * at.y;
    for (size, side) in [([1025, 9], [1000.0, 7.0]), ([7, 4097], [20.0, 333.3]), ([1024, 1024], [100.0, 37.0])] {
        let (origin, spacing) = (vec2(-500.0004, 0.3336), Vec2::from(side) / (UVec2::from(size) - 1).as_vec2());
        let sample = |i: u32| origin.as_dvec2() + uvec2(i % size[0], i / size[0]).as_dvec2() * spacing.as_dvec2();
        let heights: Vec<f32> = (0..size[0] * size[1]).map(|i| slope(sample(i)) as f32).collect();
        let mut ground = Ground::builder(origin, 1.0, size, &heights);
        ground.spacing(spacing).tiles(16.0, [scattered(1)]);
        let roots =
            standing(&ground.build().unwrap().gardens(), Time(0)).into_iter().map(|it| it.transform.translation);
        let errors: Vec<f64> = roots.map(|root| (f64::from(root.y) - slope(root.xz().as_dvec2())).abs()).collect();
        let (worst, expected) = (errors.iter().copied().fold(0.0, f64::max), side[0] * side[1] * 500.0 / 256.0);
        assert!(worst < 0.002 && errors.len() as f32 > 0.95 * expected, "{worst} m, {} roots", errors.len());
    }
}

#[test]
fn tiles_of_the_same_preset_differ() {
    let tiles = hillside().build().unwrap().gardens();
    let corners = tiles.iter().filter_map(|tile| tile.plant(PlantId(103)));
    let placed: Vec<_> = corners.map(|plant| plant.transform).collect();
    let spots: HashSet<_> =
        placed.iter().map(|at| (((at.translation.xz() - ORIGIN) % 16.0) * 10.0).as_ivec2()).collect();
    let turns: HashSet<_> = placed.iter().map(|at| at.rotation.y.to_bits()).collect();
    assert!(spots.len() == 16 && turns.len() + 3 > placed.len(), "{} {}", spots.len(), turns.len());
}

#[test]
fn a_harvest_takes_only_plants_that_grow_and_their_debris_falls_where_they_stood() {
    let ground = hillside().build().unwrap();
    let (mut tiles, mut removed, mut debris) = (ground.gardens(), Vec::new(), DebrisQueue::default());
    let tile = ground.tile_at(vec2(-50.0, 350.0)).unwrap();
    let garden = &mut tiles[tile.0 as usize];
    let stock = garden.stock(WOOD, Time(0));
    assert_eq!(garden.harvest(WOOD, Share::Count(20), Time(0), &mut removed), Ok(20));
    assert_eq!((removed.len(), garden.stock(WOOD, Time(0))), (20, stock - 20));
    debris.push(&mut tiles, tile, &mut removed);
    let spawns = debris.spawn(&mut tiles, |_, _| Sight::default());
    assert_eq!(spawns.len(), 20);
    assert!(spawns.iter().all(|spawn| ground.tile_at(spawn.plant.transform.translation.xz()) == Some(tile)));
}

#[test]
fn a_structure_across_four_tiles_is_one_structure_that_is_sent_saved_and_removed_whole() {
    let ground = hillside().build().unwrap();
    let mut pair = Pair::joined(ground.gardens());
    let (corner, now) = (ORIGIN + 32.5, pair.now);
    let barn =
        Volume::cuboid(corner.extend(height(corner)).xzy(), Vec3::new(6.0, 3.0, 3.0), Quat::from_rotation_y(0.5));
    let under = |tiles: &[Garden], now| {
        standing(tiles, now).iter().filter(|plant| barn.contains(plant.transform.translation)).count() as u32
    };
    let (covered, mut touched) = (under(&pair.on_server, now), 0);
    let (home, id, taken) =
        ground.build(&mut pair.on_server, barn, 7, now, &mut Vec::new(), |_, _, _| touched += 1).unwrap();
    assert!(covered > 100 && (taken.total(), touched, under(&pair.on_server, now)) == (covered, 4, 0));
    let all = (0..pair.on_server.len() as u32).flat_map(|tile| ground.structures(&pair.on_server, HostId(tile)));
    assert_eq!(all.map(|structure| structure.id).collect::<Vec<_>>(), [id]);
    assert!(pair.run(1).unwrap() < 200 && pair.agree());

    let (save, mut restored) = (save_gardens(&pair.on_server, now), ground.gardens());
    assert!(save.len() < 2 * restored.len() + 350, "{} bytes", save.len());
    restore_gardens(&save, &mut restored).unwrap();
    assert_eq!(under(&restored, Time(now.0 + 9000)), 0);
    ground.remove(&mut restored, home, id, now).unwrap();
    assert_eq!(under(&restored, Time(now.0 + 9000)), covered);

    let outside = ground.build(&mut restored, Volume::sphere(Vec3::ZERO, 1.0), 0, now, &mut Vec::new(), |_, _, _| {});
    assert_eq!(outside, Err(GardenError::OffTheGround));
}

#[test]
fn tiles_can_follow_other_gardens_in_one_slice() {
    let ground = hillside().first_tile(HostId(3)).clone().build().unwrap();
    let mut gardens = vec![Garden::new(scattered(1)); 3];
    gardens.extend(ground.gardens());
    let (mut debris, corner) = (DebrisQueue::default(), ORIGIN + 2.0);
    let swath = Volume::sphere(corner.extend(height(corner)).xzy(), 1.9);
    let push = |gardens: &mut [Garden], tile, removed: &mut _| debris.push(gardens, tile, removed);
    let taken = ground.fell_volume(&mut gardens, swath, Time(0), &mut Vec::new(), push).unwrap();
    let spawns = debris.spawn(&mut gardens, |_, _| Sight::default());
    assert!(taken.total() > 5 && spawns.len() == taken.total() as usize);
    assert!(spawns.iter().all(|spawn| spawn.host == HostId(3) && swath.contains(spawn.plant.transform.translation)));
}

#[test]
fn a_ray_finds_the_plant_that_a_search_of_every_tile_finds() {
    let ground = hillside().build().unwrap();
    let (tiles, mut hits) = (ground.gardens(), 0);
    for step in 0..12 {
        let from = ORIGIN + vec2(20.0 + 7.3 * step as f32, 40.0);
        let direction = Vec3::new(step as f32 - 6.0, -0.5, 4.0).normalize();
        let ray = Ray { origin: from.extend(height(from) + 1.5).xzy(), direction, length: 20.0 };
        let all = (0..).map(HostId).zip(&tiles).filter_map(|(id, tile)| Some((id, tile.raycast(&[], ray, Time(0))?)));
        let nearest = all.min_by(|a, b| a.1.distance.total_cmp(&b.1.distance));
        assert_eq!(ground.raycast(&tiles, ray, Time(0)), nearest);
        hits += u32::from(nearest.is_some());
    }
    assert!(hits > 6);
}

#[test]
fn a_client_on_other_ground_is_told_so() {
    let mut other = hillside();
    other.cover("fiber", {
        let mut cover = Cover::default();
        cover.max_slope = 0.12;
        cover
    });
    let [ours, theirs] = [hillside(), other].map(|ground| ground.build().unwrap().gardens());
    assert!(Pair::new(ours, theirs, Time(0)).run(1).unwrap_err().to_string().contains("other heights, densities"));
}

#[test]
fn unsound_ground_is_refused_with_its_cause() {
    let flat = |spacing, heights: &[f32]| {
        let mut ground = Ground::builder(Vec2::ZERO, spacing, [2, 2], heights);
        ground.tiles(16.0, [scattered(1)]);
        ground
    };
    for (ground, cause) in [
        (flat(4.0, &[0.0; 5]), "5 heights"),
        (flat(f32::NAN, &[0.0; 4]), "spacing"),
        (flat(4.0, &[f32::NAN; 4]), "must be numbers"),
        (hillside().tiles(16.0, []).clone(), "no presets"),
        (hillside().tiles(8.0, [scattered(1)]).clone(), "spans 0 to 8 m"),
        (
            hillside().tiles(99.0, [scattered(1), layout("moss", &[("moss", 1)]).build().unwrap().into()]).clone(),
            "kinds",
        ),
        (hillside().cover("moss", Cover::default()).clone(), "no such kind"),
        (hillside().colors(&[[0.0; 3]]).clone(), "1 colours"),
    ] {
        let error = ground.build().unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
