//! Files that other tools wrote, from the folder that `HEMIOLA_TEST_DATA` names.

use std::path::PathBuf;

use glam::{Mat4, Quat, Vec3, Vec4};
use hemiola_foliage::{Bounds, MAX_JOINTS, Preset};
use hemiola_import::{Axes, Options, load};
use serde_json::Value;

use crate::fixtures::*;

fn data(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("HEMIOLA_TEST_DATA").expect("HEMIOLA_TEST_DATA names the folder")).join(name)
}

fn preset(name: &str) -> Preset {
    load(data(name), &Options::default()).unwrap().preset
}

#[test]
#[ignore = "needs HEMIOLA_TEST_DATA"]
fn levels_have_their_placements() {
    let levels =
        ["GrassFieldInstanced", "OrientationTest", "box_sparse"].map(|name| preset(&format!("gltf/{name}.glb")));
    assert_eq!(levels.each_ref().map(|preset| preset.plants().len()), [3001, 13, 1]);
    let span = Bounds::around(levels[0].plants().iter().map(|plant| plant.transform.translation));
    assert!(span.min.abs_diff_eq(Vec3::new(-1562.48, -115.58, -1571.25), 0.01), "{span:?}");
    assert!(span.max.abs_diff_eq(Vec3::new(1524.23, 125.58, 1519.33), 0.01), "{span:?}");
}

#[test]
#[ignore = "needs HEMIOLA_TEST_DATA"]
fn skinned_models_are_hosts_that_move_their_plants() {
    for (file, node, joints, clips) in [("gltf/Fox.glb", "fox", 24, 3), ("gltf/SimpleSkin.gltf", "0", 2, 1)] {
        let options =
            options(|o| (o.level, o.host_node, o.max_gap) = (Some(data(file)), Some(node.into()), Some(100.0)));
        let preset = open("a.csv", "Mesh,X,Y,Z\nFern,0,0,9000", &options).unwrap().preset;
        let (host, plant) = (preset.host().unwrap(), preset.plants()[0]);
        assert_eq!((host.skeleton().joints().len(), host.clips().len()), (joints, clips), "{file}");
        let mut matrices = [Mat4::IDENTITY; MAX_JOINTS];
        host.skeleton().pose(&host.clips()[0], 1.0, &mut matrices);
        assert!(!plant.skin.matrix(&matrices).abs_diff_eq(Mat4::IDENTITY, 0.01), "{file}");
    }
}

#[test]
#[ignore = "needs HEMIOLA_TEST_DATA"]
fn a_host_that_is_not_shown_in_its_bind_pose_follows_the_skinning_formula() {
    let path = data("gltf/skinned_cylinder/03_skinned_cylinder.gltf");
    let file: Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
    let buffer = std::fs::read(path.with_extension("bin")).unwrap();
    let number = |value: &Value| value.as_u64().unwrap_or(0) as usize;
    let bytes = |accessor: usize| {
        let accessor = &file["accessors"][accessor];
        &buffer[number(&file["bufferViews"][number(&accessor["bufferView"])]["byteOffset"])
            + number(&accessor["byteOffset"])..]
    };
    let floats = |accessor, element: usize, width: usize| {
        bytemuck::pod_collect_to_vec::<u8, f32>(&bytes(accessor)[element * width * 4..][..width * 4])
    };
    let options = options(|o| (o.level, o.host_node, o.max_gap) = (Some(path), Some("Cylinder".into()), Some(100.0)));
    let preset = open("a.csv", "Mesh,X,Y,Z\nFern,0,0,0", &options).unwrap().preset;
    let (host, mut matrices) = (preset.host().unwrap(), [Mat4::IDENTITY; MAX_JOINTS]);
    // Accessors 0, 3, 4 and 6 are the positions, joints, weights and inverse binds. 7 is the keys' times, and from 8 on
    // come the translation, rotation and scale of each joint of a chain.
    for key in 0..48 {
        host.skeleton().pose(&host.clips()[0], floats(7, key, 1)[0], &mut matrices);
        let mut world = Mat4::IDENTITY;
        let joints = [0, 1, 2, 3].map(|joint| {
            let [translation, scale] = [8, 10].map(|first| Vec3::from_slice(&floats(first + 3 * joint, key, 3)));
            let rotation = Quat::from_slice(&floats(9 + 3 * joint, key, 4));
            world *= Mat4::from_scale_rotation_translation(scale, rotation, translation);
            world * Mat4::from_cols_slice(&floats(6, joint, 16))
        });
        for (vertex, (skin, rest)) in host.mesh().skins.iter().zip(&host.mesh().positions).enumerate() {
            let (bound, weights) = (Vec3::from_slice(&floats(0, vertex, 3)), floats(4, vertex, 4));
            let moved =
                |n: usize| joints[usize::from(bytes(3)[vertex * 8 + n * 2])].transform_point3(bound) * weights[n];
            let error = skin.transform_point(&matrices, *rest).distance((0..4).map(moved).sum());
            assert!(error < 1e-4 * host.bounds().size().length(), "key {key}, vertex {vertex}: {error}");
        }
    }
}

#[test]
#[ignore = "needs HEMIOLA_TEST_DATA"]
fn houdini_points_need_a_mesh() {
    let path = data("tables/houdini_points.csv");
    let error = load(&path, &Options::default()).unwrap_err().to_string();
    assert!(error.contains("no mesh column") && error.contains("--mesh"), "{error}");
    let preset = load(&path, &options(|o| (o.mesh, o.axes) = (Some("Oak".into()), Axes::YUp))).unwrap().preset;
    assert_eq!(counts(&preset), [("Oak", 358)]);
    let first = at(304.642, -0.008, 192.244) * Mat4::from_scale(Vec3::splat(42.0));
    assert!(preset.plants().iter().any(|plant| plant.transform.matrix().abs_diff_eq(first, 1e-3)));
}

#[test]
#[ignore = "needs HEMIOLA_TEST_DATA"]
fn five_spellings_of_one_garden_agree() {
    let expected: Value = serde_json::from_slice(&std::fs::read(data("tables/garden.expected.json")).unwrap()).unwrap();
    let numbers = |list: &Value| serde_json::from_value::<Vec<f32>>(list.clone()).unwrap();
    for name in [".json", "_rotator.csv", "_spreadsheet.csv", "_transform.csv", "_utf16.csv"] {
        let preset = preset(&format!("tables/garden{name}"));
        assert_eq!(preset.plants().len(), 6);
        for wanted in expected["plants"].as_array().unwrap() {
            let [translation, scale] = ["translation", "scale"].map(|part| Vec3::from_slice(&numbers(&wanted[part])));
            let rotation = Quat::from_slice(&numbers(&wanted["rotation"]));
            let plant = preset.plants().iter().find(|plant| plant.transform.translation.abs_diff_eq(translation, 1e-5));
            let plant = plant.unwrap_or_else(|| panic!("{name} lacks {wanted}"));
            assert_eq!(wanted["mesh"], mesh_name(&preset, plant));
            assert_eq!(wanted["kind"], preset.kinds()[plant.kind.0 as usize].name);
            assert_eq!(plant.transform.scale, scale);
            let turn = Vec4::from(plant.transform.rotation);
            assert!([turn, -turn].iter().any(|turn| turn.abs_diff_eq(rotation.into(), 1e-5)), "{name}: {wanted}");
        }
    }
}
