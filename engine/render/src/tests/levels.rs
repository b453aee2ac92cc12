//! Levels of detail: when they change, and that each looks like the plant.

use std::collections::BTreeMap;

use glam::Vec3;
use hemiola_foliage::{Garden, Mesh, Time, Transform};

use super::content::{GREEN, RED, bush, garden_of, meadow};
use super::rig::{Picture, Rig, at_rest, camera, gpu, is_green, is_red, view};
use crate::{Camera, View};

/// A tree of 600 leaf cards, 4.8 m high.
fn leaf_cards() -> Mesh {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../import/tests/import/exports/leaf_cards.glb");
    hemiola_import::load(path, &Default::default()).unwrap().preset.species()[0].clone()
}

fn calm(camera: Camera) -> View {
    let mut view = view(camera, 0.0);
    view.atmosphere.wind = Vec3::ZERO;
    view
}

/// The triangles and the picture of each level of a garden's one plant, all from the same place.
fn each_level(rig: &mut Rig, garden: &Garden, view: &View) -> Vec<(u32, Picture)> {
    let mut levels = BTreeMap::new();
    for step in 0..32 {
        rig.gardens.settings.detail = 12.0 * 0.8_f32.powi(step);
        let level = rig.cull(view, &[at_rest(garden)], Time(0))[0].level;
        let triangles = rig.gardens.stats().triangles;
        levels.entry(level).or_insert_with(|| (triangles, rig.draw(view, &[at_rest(garden)], Time(0))));
    }
    levels.into_values().collect()
}

fn is_leaf([r, g, b]: [u8; 3]) -> bool {
    g > r.max(b)
}

/// The mean colour of the leaves.
fn leaf_color(picture: &Picture) -> Vec3 {
    let leaves = picture.0.iter().filter(|&&pixel| is_leaf(pixel));
    leaves.map(|pixel| Vec3::from(pixel.map(f32::from))).sum::<Vec3>() / picture.count(is_leaf) as f32
}

#[test]
fn a_crown_of_leaf_cards_keeps_its_coverage_and_colour_at_each_level_from_any_side() {
    let Some(mut rig) = gpu().map(Rig::new) else { return };
    let garden = garden_of(leaf_cards(), [Transform::IDENTITY]);
    for eye in [[0.0, 2.0, 9.0], [-7.0, 6.0, -4.0], [3.0, 11.0, -2.0]] {
        let levels = each_level(&mut rig, &garden, &calm(camera(eye, [0.0, 2.6, 0.0])));
        let triangles: Vec<u32> = levels.iter().map(|level| level.0).collect();
        assert!(matches!(triangles[..], [1296, ..=800, .., 2]), "{triangles:?}");
        let full = &levels[0].1;
        for (triangles, picture) in &levels {
            let share = picture.count(is_leaf) as f32 / full.count(is_leaf) as f32;
            assert!((0.85..1.15).contains(&share), "{triangles} triangles cover {share} from {eye:?}");
            let (color, wanted) = (leaf_color(picture), leaf_color(full));
            assert!(color.abs_diff_eq(wanted, 16.0), "{triangles} triangles are {color} for {wanted} from {eye:?}");
        }
    }
}

#[test]
fn a_far_wood_of_leaf_cards_covers_what_the_full_meshes_do() {
    let Some(mut rig) = gpu().map(Rig::new) else { return };
    let tree = |index: i8| Transform {
        rotation: glam::Quat::from_rotation_y(index.into()),
        ..Transform::at(Vec3::X * 4.5 * f32::from(index))
    };
    let garden = garden_of(leaf_cards(), (-3..=3).map(tree));
    for distance in [18.0, 40.0, 90.0] {
        let view = calm(camera([0.0, 3.0, distance], [0.0, 3.0, 0.0]));
        let [full, far] = [f32::INFINITY, 1.0].map(|detail| {
            rig.gardens.settings.detail = detail;
            rig.draw(&view, &[at_rest(&garden)], Time(0)).count(is_leaf) as f32
        });
        assert_eq!(rig.gardens.stats().triangles, 14);
        assert!((0.85..1.15).contains(&(far / full)), "{far} pixels for {full} at {distance} m");
    }
}

#[test]
fn a_solid_plant_keeps_its_size_and_colour_at_each_level_however_it_is_stretched_or_mirrored() {
    let Some(mut rig) = gpu().map(Rig::new) else { return };
    for scale in [Vec3::ONE, Vec3::new(-1.6, 0.8, 0.7)] {
        let placed = Transform { scale, rotation: glam::Quat::from_rotation_z(0.3), ..Transform::IDENTITY };
        let garden = garden_of(bush(GREEN, 40), [placed]);
        let levels = each_level(&mut rig, &garden, &calm(camera([1.0, 0.8, 3.0], [0.0, 0.5, 0.0])));
        assert!(levels.len() >= 3);
        for (triangles, picture) in &levels {
            let share = picture.count(is_green) as f32 / levels[0].1.count(is_green) as f32;
            assert!((0.85..1.15).contains(&share), "{triangles} triangles cover {share} at {scale}");
            assert!(leaf_color(picture).abs_diff_eq(leaf_color(&levels[0].1), 16.0), "{triangles} at {scale}");
        }
    }
}

#[test]
fn an_artists_own_levels_are_used_in_order_and_an_impostor_follows() {
    let Some(mut rig) = gpu().map(Rig::new) else { return };
    let mut mesh = bush(GREEN, 40);
    mesh.levels = vec![bush(RED, 10), bush(RED, 3)];
    let levels =
        each_level(&mut rig, &garden_of(mesh, [Transform::IDENTITY]), &calm(camera([0.0, 0.5, 3.0], [0.0; 3])));
    let found: Vec<_> = levels.iter().map(|(triangles, picture)| (*triangles, picture.count(is_red) > 0)).collect();
    assert_eq!(found, [(160, false), (40, true), (12, true), (2, false)]);
}

#[test]
fn a_level_follows_the_resolution_and_the_field_of_view() {
    let Some(mut rig) = gpu().map(Rig::new) else { return };
    rig.gardens.settings.detail = 1.0;
    let garden = Garden::new(meadow(6, 4.0));
    let wide = camera([0.0, 3.0, 16.0], [0.0; 3]);
    let zoomed = Camera { fov_y: 2.0 * ((wide.fov_y / 2.0).tan() / 3.0).atan(), ..wide };
    let [small, large, close] = [(wide, 144), (wide, 432), (zoomed, 144)].map(|(camera, height)| {
        rig.cull(&View { height, ..view(camera, 0.0) }, &[at_rest(&garden)], Time(0));
        rig.gardens.stats().triangles
    });
    assert!(large == close && large > 3 * small, "{small}, {large} and {close} triangles");
}

#[test]
fn a_tuft_thins_to_one_blade_that_covers_as_much_over_a_field() {
    let Some(mut rig) = gpu().map(Rig::new) else { return };
    let mut tuft = Mesh::new("tuft");
    for turn in [0.0, 2.3, 4.1].map(glam::Quat::from_rotation_y) {
        let at = |x: f32, y: f32| turn * Vec3::new(x * 0.02, y, 0.05 + 0.5 * y * y);
        let [left, right, left_knee, right_knee] = [at(-1.0, 0.0), at(1.0, 0.0), at(-1.0, 0.3), at(1.0, 0.3)];
        for corners in [[left, right, right_knee], [left, right_knee, left_knee], [left_knee, right_knee, at(0.0, 0.5)]]
        {
            tuft.push_triangle(corners, GREEN);
        }
    }
    tuft.parts[0].material.double_sided = true;
    let place = |index: u8| Transform {
        rotation: glam::Quat::from_rotation_y(f32::from(index) * 2.4),
        ..Transform::at(Vec3::new(f32::from(index % 8) * 0.7 - 2.45, 0.0, f32::from(index / 8) * -1.2))
    };
    let garden = garden_of(tuft, (0..32).map(place));
    let view = calm(camera([0.0, 2.0, 4.0], [0.0, 0.0, -1.0]));
    let [full, least] = [f32::INFINITY, 0.01].map(|detail| {
        rig.gardens.settings.detail = detail;
        (rig.draw(&view, &[at_rest(&garden)], Time(0)).covered() as f32, rig.gardens.stats().triangles)
    });
    assert!((full.1, least.1) == (32 * 9, 32) && (0.8..1.2).contains(&(least.0 / full.0)), "{full:?} {least:?}");
}
