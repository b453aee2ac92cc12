//! Trunks in the player's way, walls in the plants' way, and an artist's own ground.

use std::sync::Arc;

use glam::{Vec2, Vec3, Vec3Swizzles, vec2};
use groveback_sim::*;
use hemiola_foliage::{Cover, Garden, Ground, GroundPlan, KindId, Mesh, Raster, Scatter, Standing};
use hemiola_world::Files;

use crate::{FRAME, config, hold, small_meadow};

const WOOD: KindId = KindId(0);

/// A slope of 400 by 160 m from 100 m up, with posts that are 5 m tall and 0.3 m in radius.
fn wood(game: &Game, rise: f32) -> Arc<Ground> {
    let mut post = Mesh::new("post");
    post.push_triangle([Vec3::X * -0.3, Vec3::X * 0.3, Vec3::new(0.3, 5.0, 0.0)], [1.0; 4]);
    let heights = Raster { size: [3, 2], values: vec![0, 20_000, 65_535, 9000, 0, 65_535] };
    let mut plan = GroundPlan::new(vec2(400.0, 160.0), heights, [100.0, 100.0 + rise]);
    plan.kinds.push((Scatter::new("wood", [post], 0.02), Cover::default()));
    let mut ground = plan.builder().unwrap();
    ground.first_tile(game.first_tile());
    ground.build().unwrap()
}

fn standing<'a>(game: &Game, garden: &'a Garden, kind: KindId) -> impl Iterator<Item = Standing> + use<'a> {
    garden.plants_near(kind, Vec3::ZERO, 10_000.0, game.now())
}

fn roots_around(game: &Game, at: Vec2, kind: KindId) -> Vec<Vec3> {
    let plants = game.view().tiles_around(at, 20.0).flat_map(|tile| standing(game, tile, kind));
    plants.map(|found| found.plant.transform.translation).collect()
}

/// Runs at a place, which may move, for five seconds. Returns how near the player came.
fn run_at(game: &mut Game, place: impl Fn(&Game) -> Vec3) -> f32 {
    let frames = (0..300).map(|_| {
        let movement = (place(game) - game.player().position).xz() * 7.0;
        game.step(&Input { movement, run: true, ..Input::default() }, FRAME);
        place(game).xz().distance(game.player().position.xz())
    });
    frames.fold(f32::MAX, f32::min)
}

#[test]
fn a_trunk_on_the_ground_is_solid_until_it_is_felled() {
    let mut game = small_meadow();
    game.replace_ground(wood(&game, 5.0)).unwrap();
    let feet = game.player().position;
    let roots =
        roots_around(&game, feet.xz(), WOOD).into_iter().filter(|root| (root.xz().length() - 50.0).abs() > 14.0);
    let root = roots.min_by(|a, b| a.distance(feet).total_cmp(&b.distance(feet))).unwrap();
    let nearest = run_at(&mut game, |_| root);
    assert!((0.64..0.66).contains(&nearest), "{nearest}: the trunk's radius and the player's");
    let tile = game.view().tiles_around(root.xz(), 0.0).next().unwrap();
    let plant = tile.plants_near(WOOD, root, 0.01, game.now()).next().unwrap().id.0;
    let tile = tile.ground().unwrap().tile_at(root.xz()).unwrap().0;
    let fell = Request::Fell { host: tile, plant, uproot: false };
    game.step(&Input { request: Some(fell), ..Input::default() }, FRAME);
    assert!(run_at(&mut game, |_| root) < 0.05);
}

#[test]
fn a_trunk_on_a_creature_is_solid_until_it_is_felled() {
    let (mut game, creature) = (small_meadow(), CreatureId::ELDER);
    game.step(&Input { climb: true, ..Input::default() }, FRAME);
    hold(&mut game, Input::default(), 2);
    let place = |game: &Game, tree: &Standing| {
        let elder = &game.creatures()[0];
        elder
            .transform
            .transform_point3(tree.plant.skin.transform_point(elder.joints(), tree.plant.transform.translation))
    };
    let distance = |tree: &Standing| place(&game, tree).distance(game.player().position);
    let tree = standing(&game, game.garden(creature), WOOD).min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap();
    let nearest = run_at(&mut game, |game| place(game, &tree));
    assert!((0.4..0.7).contains(&nearest) && game.player().riding.is_some(), "{nearest}");
    game.step(
        &Input { request: Some(Request::Harvest { creature, kind: WOOD, percent: 100 }), ..Input::default() },
        FRAME,
    );
    assert!(run_at(&mut game, |game| place(game, &tree)) < 0.1);
}

#[test]
fn nothing_grows_in_the_solid_actors_of_any_map() {
    let mut game = Game::new(&Config { scale: 0.1, ..config(Scene::Meadow) }).unwrap();
    game.open_atlas(Atlas::embedded().unwrap(), None).unwrap();
    for map in 0..3 {
        game.step(&Input { travel: Some(map), ..Input::default() }, FRAME);
        let (mut solids, mut beside) = (Vec::new(), 0);
        game.maps()[map]
            .world()
            .visit_actors(|actor| solids.extend(actor.footprint().filter(|_| actor.solid)))
            .unwrap();
        for solid in &solids {
            let (low, high) = solid.bounds();
            for tile in game.view().tiles_around(low.midpoint(high), low.distance(high)) {
                let middle = low.midpoint(high);
                let middle = middle.extend(game.terrain().height(middle.x, middle.y)).xzy();
                for kind in (0..7).map(KindId) {
                    for found in tile.plants_near(kind, middle, low.distance(high) / 2.0 + 2.0, game.now()) {
                        let gap = solid.distance(found.plant.transform.translation.xz());
                        assert!(gap > if kind.0 < 2 { 2.4 } else { -1e-3 }, "{found:?} is {gap} m from {solid:?}");
                        beside += 1;
                    }
                }
            }
        }
        assert!(solids.len() > 50 && beside > 10_000, "{beside} beside {}", solids.len());
    }
}

#[test]
fn a_path_stays_bare_on_a_new_ground_and_the_player_stands_on_that() {
    let path = "format = 1\n[actor.lane]\nkind = \"path\"\nposition = [0, 0, 0]\nsize = [160, 0, 20]\nyaw = 90\n";
    let files =
        Files::in_memory("lane", [("world.toml", "format = 1\n[properties]\nterrain = 4"), ("actors/a.toml", path)]);
    let mut game = small_meadow();
    game.replace_ground(wood(&game, 5.0)).unwrap();
    game.open_atlas(Atlas::of([files]).unwrap(), Some(0)).unwrap();
    for rise in [20.0, 40.0] {
        // Its debris is still to fall when the ground goes.
        let harvest = Request::Harvest { creature: CreatureId::ELDER, kind: KindId(1), percent: 100 };
        game.step(&Input { request: Some(harvest), ..Input::default() }, FRAME);
        let version = game.terrain_version();
        game.replace_ground(wood(&game, rise)).unwrap();
        game.step(&Input::default(), FRAME);
        let (roots, feet) = (roots_around(&game, Vec2::ZERO, WOOD), game.player().position);
        assert!(roots.len() > 20 && roots.iter().all(|root| root.x.abs() > 10.0));
        assert!(roots.iter().all(|root| (game.terrain().height(root.x, root.z) - root.y).abs() < 0.005));
        assert!((feet.y - 100.0 - rise * 10_000.0 / 65_535.0).abs() < 0.1, "{feet}: half a metre up the slope");
        assert_eq!((game.terrain_version(), game.stats().debris.pending), (version + 1, 0));
    }
}

#[test]
fn a_map_that_is_past_the_limit_of_planted_terrains_is_named() {
    let map = |number: usize| {
        let settings = format!("format = 1\n[properties]\nterrain = {number}");
        Files::in_memory(&format!("map {number}"), [("world.toml", &*settings.leak())])
    };
    let mut game = small_meadow();
    // The scene's own terrain is the first.
    game.open_atlas(Atlas::of((1..=64).map(map)).unwrap(), Some(0)).unwrap();
    let troubles: Vec<_> = game.notices().iter().filter(|notice| matches!(notice, Notice::Trouble(_))).collect();
    assert!(matches!(&troubles[..], [one] if one.to_string().contains("nothing grows on map 64")), "{troubles:?}");
}
