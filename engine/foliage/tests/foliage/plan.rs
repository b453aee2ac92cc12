//! Grounds from pictures and scatters, their file, shapes that keep plants out, and the plants near a point.

use std::sync::Arc;

use glam::{Vec2, Vec3, Vec3Swizzles, vec2};
use hemiola_foliage::*;

use crate::fixtures::*;

const FILE: &[u8] = include_bytes!("stored/version-1.ground");

/// 96 by 60 m. It is level west of x = 0, and east of there it rises by half a metre in each.
fn ramp() -> GroundPlan {
    let values = (0..49 * 21).map(|index: u32| ((index % 49).saturating_sub(24) * 65535 / 24) as u16).collect();
    GroundPlan::new(vec2(96.0, 60.0), Raster { size: [49, 21], values }, [0.0, 24.0])
}

fn sown(mut plan: GroundPlan, name: &str, number: f32, adjust: impl FnOnce(&mut Scatter, &mut Cover)) -> GroundPlan {
    let (mut scatter, mut cover) = (Scatter::new(name, [sapling()], number), Cover::default());
    cover.max_slope = f32::INFINITY;
    adjust(&mut scatter, &mut cover);
    plan.kinds.push((scatter, cover));
    plan
}

/// Bare from x = -11 to -10, which is half a cell of the height map.
fn path_map() -> Option<Arc<Raster<u8>>> {
    let values = (0..385 * 2).map(|index| if (148..=152).contains(&(index % 385)) { 0 } else { 255 }).collect();
    Some(Raster { size: [385, 2], values }.into())
}

fn meadow() -> GroundPlan {
    let plan = sown(ramp(), "wood", 0.05, |trees, cover| (trees.scale, cover.clearance) = ([2.0, 3.0], 2.0));
    let mut plan = sown(plan, "fiber", 6.0, |grass, cover| (grass.clump, cover.map, cover.lean) = (3, path_map(), 1.0));
    plan.colors = Some(Raster { size: [2, 1], values: vec![[255, 0, 0], [0, 0, 255]] });
    (plan.seed, plan.sources) = (7, vec!["meadow.toml".into()]);
    plan
}

fn grow(plan: &GroundPlan) -> (Arc<Ground>, Vec<Garden>) {
    let ground = plan.builder().unwrap().build().unwrap();
    (ground.clone(), ground.gardens())
}

fn standing(tiles: &[Garden], kind: KindId) -> Vec<Transform> {
    let of = |tile| plant_ids(tile).filter(move |&id| tile.size(id, Time(0)) > 0).filter_map(move |id| tile.plant(id));
    tiles.iter().flat_map(of).filter(|plant| plant.kind == kind).map(|plant| plant.transform).collect()
}

fn roots(tiles: &[Garden], kind: KindId) -> Vec<Vec2> {
    standing(tiles, kind).iter().map(|plant| plant.translation.xz()).collect()
}

#[test]
fn as_many_grow_to_the_square_metre_as_were_asked_for_however_few() {
    for (number, side) in [(0.0005, 2000.0), (0.003, 800.0), (0.07, 200.0), (20.0, 50.0)] {
        let flat = GroundPlan::new(Vec2::splat(side), Raster { size: [3, 3], values: vec![0; 9] }, [0.0, 1.0]);
        let (ground, tiles) = grow(&sown(flat, "wood", number, |_, _| {}));
        for count in [standing(&tiles, WOOD).len() as u64, ground.plants_of(WOOD)] {
            assert!((count as f32 / (number * side * side) - 1.0).abs() < 0.06, "{count} at {number}");
        }
    }
}

#[test]
fn plants_keep_to_their_ranges_of_scale_height_and_slope() {
    let plan = sown(ramp(), "wood", 2.0, |it, cover| (it.scale, cover.heights) = ([0.5, 0.8], [5.0, 15.0]));
    let plan = sown(plan, "fiber", 2.0, |_, cover| cover.min_slope = 0.3);
    let (_, tiles) = grow(&sown(plan, "moss", 2.0, |_, cover| cover.max_slope = 0.3));
    let [band, steep, level] = [0, 1, 2].map(|kind| standing(&tiles, KindId(kind)));
    assert!(band.len() > 1500 && steep.len() > 5000 && level.len() > 5000);
    assert!(band.iter().all(|it| (5.0..=15.0).contains(&it.translation.y)));
    assert!(band.iter().all(|it| (0.5..=0.8).contains(&it.scale.x) && it.scale == Vec3::splat(it.scale.x)));
    assert!(steep.iter().all(|it| it.translation.x > -2.0) && level.iter().all(|it| it.translation.x < 0.0));
}

#[test]
fn only_plants_that_lean_stand_square_to_the_slope() {
    let (_, tiles) = grow(&meadow());
    assert!(standing(&tiles, WOOD).iter().all(|tree| (tree.rotation * Vec3::Y).abs_diff_eq(Vec3::Y, 1e-5)));
    for grass in standing(&tiles, FIBER).iter().filter(|grass| grass.translation.x.abs() > 0.01) {
        let normal = if grass.translation.x > 0.0 { Vec3::new(-0.5, 1.0, 0.0).normalize() } else { Vec3::Y };
        assert!((grass.rotation * Vec3::Y).abs_diff_eq(normal, 2e-3), "{grass:?}");
    }
}

#[test]
fn a_density_map_keeps_detail_that_is_finer_than_the_heights() {
    let grass = roots(&grow(&meadow()).1, FIBER);
    let between = |west: f32, east: f32| grass.iter().filter(|root| root.x > west && root.x < east).count();
    assert_eq!(between(-11.0, -10.0), 0);
    assert!(between(-12.25, -11.25) > 280 && between(-9.75, -8.75) > 280, "360 are due on each side");
}

#[test]
fn nothing_grows_in_a_shape_and_all_else_stays() {
    let (ground, mut tiles) = grow(&meadow());
    let before = [WOOD, FIBER].map(|kind| roots(&tiles, kind));
    let corner =
        [vec2(10.0, -25.0), vec2(40.0, -25.0), vec2(40.0, -15.0), vec2(20.0, -15.0), vec2(20.0, 5.0), vec2(10.0, 5.0)];
    let mut shapes = vec![
        Footprint::polygon(corner),
        Footprint::rectangle(vec2(-30.0, -5.0), vec2(9.0, 0.4), std::f32::consts::FRAC_PI_2),
        Footprint::path([vec2(-60.0, 20.0), vec2(0.0, 20.0), vec2(0.0, 60.0)], 3.0),
    ];
    // More on one tile than it has room for structures.
    shapes.extend([(); 100].map(|()| Footprint::circle(vec2(30.0, 20.0), 4.0)));
    ground.keep_out(&mut tiles, &shapes);
    let outside_by = |at: Vec2| {
        let from = |low: Vec2, high: Vec2| at.distance(at.clamp(low, high));
        let path = from(vec2(-60.0, 20.0), vec2(0.0, 20.0)).min(from(vec2(0.0, 20.0), vec2(0.0, 60.0))) - 1.5;
        let yard = from(corner[0], corner[2]).min(from(corner[0], corner[4]));
        path.min(yard).min(from(vec2(-30.4, -14.0), vec2(-29.6, 4.0))).min(at.distance(vec2(30.0, 20.0)) - 4.0)
    };
    for ((kind, clearance), before) in [(WOOD, 2.0), (FIBER, 0.0)].into_iter().zip(&before) {
        let after = roots(&tiles, kind);
        assert!(after.iter().all(|&root| outside_by(root) > clearance - 1e-4) && after.len() < before.len());
        let clear = |roots: &[Vec2]| roots.iter().filter(|&&root| outside_by(root) > clearance + 1e-3).count();
        assert_eq!(clear(&after), clear(before));
        assert_eq!(tiles.iter().map(|tile| tile.stock(kind, Time(0)) as usize).sum::<usize>(), after.len());
    }
    assert_eq!(save_gardens(&tiles, Time(0)), save_gardens(&ground.gardens(), Time(0)));
    ground.keep_out(&mut tiles, &[]);
    assert_eq!([WOOD, FIBER].map(|kind| roots(&tiles, kind)), before);
}

#[test]
fn a_structure_stays_clear_when_the_shape_under_it_goes() {
    let (ground, mut tiles) = grow(&meadow());
    let (spot, removed) = (vec2(-30.0, 0.0), &mut Vec::new());
    ground.keep_out(&mut tiles, &[Footprint::circle(spot, 5.0)]);
    let hut = Volume::sphere(spot.extend(0.0).xzy(), 2.0);
    assert_eq!(ground.build(&mut tiles, hut, 0, Time(0), removed, |_, _, _| {}).unwrap().2.total(), 0);
    ground.keep_out(&mut tiles, &[]);
    assert_eq!(
        [1.99, 4.0].map(|radius| ground.plants_near(&tiles, FIBER, spot, radius, Time(0)).count() > 0),
        [false, true]
    );
}

#[test]
fn the_plants_near_a_point_are_those_that_a_search_of_all_finds() {
    let ((ground, mut tiles), mut random) = (grow(&meadow()), fastrand::Rng::with_seed(3));
    tiles[8].harvest(FIBER, Share::Percent(50), Time(0), &mut Vec::new()).unwrap();
    let all = roots(&tiles, FIBER);
    let garden = Garden::new(grove(900, 500));
    for _ in 0..200 {
        let (at, radius) = ((vec2(random.f32(), random.f32()) - 0.5) * 110.0, random.f32().powi(3) * 20.0);
        let found = ground.plants_near(&tiles, FIBER, at, radius, Time(0)).count();
        assert_eq!(found, all.iter().filter(|root| root.distance(at) <= radius).count());
        let point = at.extend(0.5).xzy();
        let mut found: Vec<_> = garden.plants_near(WOOD, point, radius, Time(0)).map(|found| found.id).collect();
        found.sort();
        assert!(garden.plants_in_sphere(&[], point, radius, Time(0)).filter(|id| id.0 < 900).eq(found));
    }
}

#[test]
fn a_version_1_ground_opens_with_every_root_in_its_place() {
    let plan = GroundPlan::from_bytes(FILE).unwrap();
    assert!(plan == meadow() && GroundPlan::from_bytes(&plan.to_bytes().unwrap()).unwrap() == plan);
    let (ground, tiles) = grow(&plan);
    let plants = [WOOD, FIBER].map(|kind| standing(&tiles, kind));
    let places = plants.iter().flatten().flat_map(|plant| plant.translation.to_array());
    let hash = places.fold(0_u64, |hash, along| hash.wrapping_mul(31).wrapping_add(along.to_bits().into()));
    assert_eq!((plants.each_ref().map(Vec::len), hash), ([308, 34_112], 81_931_363_499_487_114));
    assert!(ground.color(Vec2::ZERO).unwrap().abs_diff_eq(Vec3::new(0.5, 0.0, 0.5), 1e-3));
}

#[test]
fn a_ground_file_that_is_cut_newer_or_past_a_limit_is_refused() {
    let refusal = |bytes: &[u8]| GroundPlan::from_bytes(bytes).unwrap_err();
    assert!(matches!(refusal(&FILE[..FILE.len() - 1]), FormatError::Truncated { .. }));
    assert!(matches!(refusal(&[&FILE[..8], &[2], &FILE[9..]].concat()), FormatError::NewerVersion { found: 2, .. }));
    assert_eq!(refusal(&grove(1, 1).to_bytes()), FormatError::WrongFormat("ground"));
    let crowded = sown(meadow(), "moss", 1000.0, |_, _| {}).to_bytes().unwrap();
    assert!(refusal(&crowded).to_string().contains("plants to the square metre is more than the limit of 1000"));
}

#[test]
fn an_unsound_plan_is_an_error_and_never_a_panic() {
    type Fault = fn(&mut GroundPlan, f32);
    let faults: [Fault; 9] = [
        |plan, value| plan.size.x = value,
        |plan, value| plan.height_range[1] = value.abs() + 1e6,
        |plan, value| plan.kinds[0].0.per_square_metre = value,
        |plan, value| plan.kinds[0].0.scale[0] = value,
        |plan, value| plan.kinds[0].0.clump = value as u32,
        |plan, value| plan.kinds[0].1.clearance = value - 1.0,
        |plan, value| plan.heights.size[0] = value as u32,
        |plan, value| plan.colors.as_mut().unwrap().size[1] = value as u32,
        |plan, value| plan.kinds[1].1.map = Some(Raster { size: [value as u32, 1], values: vec![1] }.into()),
    ];
    for (index, fault) in faults.iter().enumerate() {
        for value in [f32::NAN, f32::INFINITY, -1.0, 0.0, 1e30] {
            let mut plan = meadow();
            fault(&mut plan, value);
            assert!(plan.builder().and_then(GroundBuilder::build).is_err(), "fault {index} with {value}");
        }
    }
}
