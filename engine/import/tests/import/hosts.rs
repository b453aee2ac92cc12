//! The host of a level, and how plants hold on to it.

use glam::{Mat4, Quat, Vec3};
use hemiola_foliage::{MAX_JOINTS, Preset};
use serde_json::json;

use crate::fixtures::*;

/// Where the first plant's root is, some way into the first clip.
fn posed_root(preset: &Preset, seconds: f32) -> Vec3 {
    let (host, plant, mut joints) = (preset.host().unwrap(), preset.plants()[0], [Mat4::IDENTITY; MAX_JOINTS]);
    host.skeleton().pose(&host.clips()[0], seconds, &mut joints);
    plant.skin.transform_point(&joints, plant.transform.translation)
}

#[test]
fn a_host_of_several_meshes_is_found_by_name_and_sets_the_origin() {
    let mut level = Gltf::new();
    let [back, belly] = [("Back", 1.0), ("Belly", 0.0)].map(|(name, height)| level.mesh(name, &slab(height)));
    let grass = level.mesh("Grass", &BLADE);
    let parts = [back, belly].map(|mesh| level.node(json!({"mesh": mesh})));
    let heading = Quat::from_rotation_y(90_f32.to_radians()).to_array();
    let beast =
        level.node(json!({"name": "Beast", "translation": [100, 0, 0], "rotation": heading, "children": parts}));
    level.node(json!({"mesh": grass, "translation": [102, 1, 0], "rotation": heading}));
    assert!(level.load().preset.host().is_none());

    let named = level.load_with(&options(|o| o.host_node = Some("Beast".into())));
    level.json["nodes"][beast]["name"] = json!("Host");
    for imported in [named, level.load()] {
        assert_eq!((imported.preset.host().unwrap().mesh().triangles().len(), imported.warnings.len()), (4, 0));
        assert_placed(&imported.preset, &[at(0.0, 1.0, 2.0)]);
    }
}

#[test]
fn a_skinned_mesh_that_plants_stand_on_must_be_named_as_the_host() {
    let mut level = Gltf::rich();
    level.json["nodes"][2]["name"] = json!("Yak");
    assert_fails(level.open(), "plants stand on the skinned node \"Yak\"");
    let accepted = level.load_with(&options(|o| o.accept = vec![hemiola_import::Doubt::NoHost]));
    assert_warns(&accepted, "there is no host, so node \"Yak\" is a plant");
}

#[test]
fn plants_below_the_host_are_told_from_its_parts() {
    let mut level = Gltf::new();
    let mut children = Vec::new();
    for (mesh, node, copies) in
        [("Leg", "Leg", 8), ("Grass", "Grass", 9), ("Fern", "GN Instance", 1), ("Oak", "Oak", 1)]
    {
        let mesh = level.mesh(mesh, &BLADE);
        children.extend((0..copies).map(|_| level.node(json!({"name": node, "mesh": mesh}))));
    }
    level.json["nodes"][18]["extras"] = json!({"resource": "wood"});
    level.node(json!({"name": "host", "children": children}));
    let preset = level.load().preset;
    assert_eq!(counts(&preset), [("Fern", 1), ("Grass", 9), ("wood", 1)]);
    assert_eq!(preset.host().unwrap().mesh().triangles().len(), 8);
}

#[test]
fn plants_follow_linear_stepped_and_cubic_clips() {
    let mut level = Gltf::new();
    level.hinged_host();
    let grass = level.mesh("Grass", &BLADE);
    level.node(json!({"mesh": grass, "translation": [5, 0, 0]}));
    let degrees =
        |level: &Gltf, seconds| posed_root(&level.load().preset, seconds).truncate().to_angle().to_degrees().round();
    assert_eq!([0.0, 0.25, 1.5].map(|seconds| degrees(&level, seconds + 0.01)), [1.0, 23.0, 90.0]);

    level.json["animations"][0]["samplers"][0]["interpolation"] = json!("STEP");
    assert_eq!([0.9, 1.1].map(|seconds| degrees(&level, seconds)), [0.0, 90.0]);

    let keys =
        [0.0, 90.0, 90.0].map(|angle: f32| [[0.0; 4], Quat::from_rotation_z(angle.to_radians()).into(), [0.0; 4]]);
    let output = level.floats(keys.as_flattened());
    let sampler = &mut level.json["animations"][0]["samplers"][0];
    (sampler["interpolation"], sampler["output"]) = (json!("CUBICSPLINE"), json!(output));
    assert_eq!([0.25, 0.5, 1.5].map(|seconds| degrees(&level, seconds)), [13.0, 45.0, 90.0]);
}

#[test]
fn a_rigid_host_that_is_animated_carries_its_plants() {
    let mut level = Gltf::new();
    let (ground, grass) = (level.mesh("Raft", &slab(0.0)), level.mesh("Grass", &BLADE));
    let host = level.node(json!({"name": "host", "mesh": ground}));
    level.node(json!({"mesh": grass, "translation": [1, 0, 0]}));
    let (times, places) = (level.floats(&[[0.0], [2.0]]), level.floats(&[[0.0; 3], [0.0, 4.0, 0.0]]));
    let channels = json!([{"sampler": 0, "target": {"node": host, "path": "translation"}}]);
    level.add("animations", json!({"samplers": [{"input": times, "output": places}], "channels": channels}));
    assert_eq!(posed_root(&level.load().preset, 1.0), Vec3::new(1.0, 2.0, 0.0));
}

#[test]
fn each_plant_left_floating_by_a_changed_host_is_named() {
    let level_on = |corners: &[[f32; 3]]| {
        let mut level = Gltf::new();
        let (ground, grass) = (level.mesh("Back", corners), level.mesh("Grass", &BLADE));
        level.node(json!({"name": "host", "mesh": ground}));
        for (name, x, z) in [("Kept", -3, 3), ("Stranded", 4, -4), ("Adrift", 2, -1)] {
            level.node(json!({"name": name, "mesh": grass, "translation": [x, 0, z]}));
        }
        level.load()
    };
    let floating = |corners| level_on(corners).floating.iter().map(ToString::to_string).collect::<Vec<_>>();
    let (whole, swollen) = (slab(0.0), slab(1.0));
    assert_eq!(floating(&whole), [""; 0]);
    assert_eq!(
        floating(&whole[..3]),
        ["node \"Stranded\" (Grass) floats 5.66 m off the host", "node \"Adrift\" (Grass) floats 2.12 m off the host"]
    );
    assert_eq!(floating(&swollen)[0], "node \"Kept\" (Grass) is buried 1.00 m inside the host");
    assert_warns(&level_on(&whole[..3]), "2 of 3 plants are more than 0.20 m");
}
