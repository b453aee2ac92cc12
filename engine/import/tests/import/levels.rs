//! The plants of glTF levels.

use glam::{Mat4, Quat, Vec3};
use hemiola_foliage::*;
use hemiola_import::{GrowthRule, KindRule, Options, load};
use serde_json::json;

use crate::fixtures::*;

#[test]
fn hierarchies_matrices_and_mirrors_multiply_out() {
    let mut level = Gltf::new();
    let grass = level.mesh("Grass", &BLADE);
    let turn = Quat::from_rotation_y(0.7);
    let matrix = at(0.0, 1.0, 0.0) * Mat4::from_scale(Vec3::new(1.0, 1.0, -3.0));
    let leaf = level.node(json!({"mesh": grass, "matrix": matrix.to_cols_array()}));
    let middle =
        level.node(json!({"mesh": grass, "translation": [2, 0, 0], "rotation": turn.to_array(), "children": [leaf]}));
    level.node(json!({"translation": [0, 0, 5], "scale": [-2, 2, 2], "children": [middle]}));

    let preset = level.load().preset;
    let middle =
        at(0.0, 0.0, 5.0) * Mat4::from_scale(Vec3::new(-2.0, 2.0, 2.0)) * at(2.0, 0.0, 0.0) * Mat4::from_quat(turn);
    assert_placed(&preset, &[middle, middle * matrix]);
    assert_eq!(preset.plants().iter().filter(|plant| plant.transform.is_mirrored()).count(), 1);
}

#[test]
fn instances_follow_their_node_also_when_the_extension_is_required() {
    let mut level = Gltf::new();
    let grass = level.mesh("Grass", &BLADE);
    let (places, scales) =
        (level.floats(&[[1.0, 0.0, 0.0], [0.0, 0.0, 2.0]]), level.floats(&[[1.0; 3], [-2.0, 2.0, 2.0]]));
    let turns = level.accessor(&[[0_i8, 0, 0, 127], [0, -90, 0, 90]], 5120);
    let attributes = json!({"attributes": {"TRANSLATION": places, "ROTATION": turns, "SCALE": scales}});
    let tilt = Quat::from_rotation_x(0.5);
    level.node(
        json!({"mesh": grass, "rotation": tilt.to_array(), "extensions": {"EXT_mesh_gpu_instancing": attributes}}),
    );
    level.add("extensionsRequired", json!("EXT_mesh_gpu_instancing"));

    let second =
        at(0.0, 0.0, 2.0) * Mat4::from_rotation_y(-90_f32.to_radians()) * Mat4::from_scale(Vec3::new(-2.0, 2.0, 2.0));
    assert_placed(&level.load().preset, &[at(1.0, 0.0, 0.0), second].map(|instance| Mat4::from_quat(tilt) * instance));
}

#[test]
fn binary_embedded_and_separate_files_give_the_same_bytes() {
    let (level, folder) = (Gltf::rich(), Folder::new());
    let buffer = folder.write("my data.bin", &level.buffer);
    let separate = load(folder.write("b.gltf", level.text_with(Some("my%20data.bin"))), &Options::default()).unwrap();
    let embedded = open("c.GLTF", format!("\u{feff}{}", level.text()), &Options::default()).unwrap();
    assert_eq!(separate.sources, [folder.path("b.gltf"), buffer]);
    assert_eq!(counts(&separate.preset), [("Grass", 3), ("Reed", 1), ("wood", 1)]);
    assert!([separate, embedded].iter().all(|other| other.preset.to_bytes() == level.load().preset.to_bytes()));
}

#[test]
fn numbered_copies_share_a_kind_and_equal_ones_a_mesh() {
    let mut level = Gltf::new();
    for (name, corners) in [("Oak", BLADE), ("Oak.001", BLADE), ("Oak.002", BLADE.map(|c| c.map(|v| v * 2.0)))] {
        let mesh = level.mesh(name, &corners);
        level.node(json!({"mesh": mesh}));
    }
    let preset = level.load().preset;
    assert_eq!((counts(&preset), preset.species().len()), (vec![("Oak", 3)], 2));
}

#[test]
fn nodes_are_ignored_or_grouped_by_option_or_by_property() {
    let mut level = Gltf::new();
    let (trunk, crown) = (level.mesh("Trunk", &BLADE), level.mesh("Crown", &slab(0.0)));
    for (name, x) in [("Tree", 1), ("Tree.001", 4), ("Guide", 9)] {
        let parts =
            [json!({"mesh": trunk}), json!({"mesh": crown, "translation": [0, 3, 0]})].map(|part| level.node(part));
        level.node(json!({"name": name, "translation": [x, 0, 0], "children": parts}));
    }
    assert_eq!(counts(&level.load().preset), [("Crown", 3), ("Trunk", 3)]);

    let by_option = level.load_with(&options(|o| (o.group, o.ignore) = (vec!["tree".into()], vec!["G*".into()])));
    assert_placed(&by_option.preset, &[at(1.0, 0.0, 0.0), at(4.0, 0.0, 0.0)]);
    let [tree] = by_option.preset.species() else { panic!("both trees are one mesh") };
    assert_eq!((&tree.name[..], tree.triangles().len(), tree.bounds().max.y), ("Tree", 3, 3.0));

    for (node, extras) in [(2, json!({"group": 1})), (5, json!({"Group": true})), (8, json!({"ignore": true}))] {
        level.json["nodes"][node]["extras"] = extras;
    }
    assert!(level.load().preset.to_bytes() == by_option.preset.to_bytes());
}

#[test]
fn a_kind_comes_from_a_rule_then_extras_then_the_fallback_then_the_name() {
    let mut level = Gltf::new();
    let [oak, fern, moss] = ["Oak", "Fern", "Moss"].map(|name| level.mesh(name, &BLADE));
    level.json["meshes"][oak]["extras"] = json!({"resource": "wood"});
    let [_, _, _, below] = [oak, fern, moss, moss].map(|mesh| level.node(json!({"mesh": mesh})));
    level.node(json!({"mesh": oak, "extras": {"resource": "acorns"}}));
    level.node(json!({"children": [below], "extras": {"resource": "peat"}}));
    assert_eq!(counts(&level.load().preset), [("Fern", 1), ("Moss", 1), ("acorns", 1), ("peat", 1), ("wood", 1)]);

    let ruled = level.load_with(&options(|o| {
        o.kinds = vec![KindRule::new(Some("o*"), "timber"), KindRule::new(None, "hay")];
        o.growth = vec![GrowthRule::new("hay", 8.0, 3.0)];
    }));
    assert_eq!(counts(&ruled.preset), [("hay", 2), ("peat", 1), ("timber", 2)]);
    let seconds: Vec<f32> = ruled.preset.kinds().iter().map(|kind| kind.growth.grow_seconds()).collect();
    assert_eq!((seconds, ruled.preset.kinds()[0].growth.sprouts_per_second()), (vec![3.0, 10.0, 10.0], 8.0));
}

#[test]
fn a_tree_in_two_materials_imports_falls_and_grows_as_one_plant() {
    let mut level = Gltf::new();
    let tree = level.tree();
    level.node(json!({"mesh": tree}));
    let mut gardens = [Garden::new(level.load().preset.into())];

    let [bark, leaf] = &gardens[0].preset().species()[0].parts[..] else { panic!("one part for each material") };
    let mut brown = Material::default();
    brown.color = [0.5, 0.25, 0.0, 1.0];
    assert_eq!(bark.material, brown);
    assert_eq!((leaf.material.alpha_cutoff, leaf.material.double_sided), (0.25, true));
    assert_eq!(leaf.material.texture.as_ref().unwrap().rgba, [0, 200, 0, 255, 0, 0, 0, 0]);

    let (mut removed, mut debris) = (Vec::new(), DebrisQueue::default());
    assert_eq!(gardens[0].fell_plant(PlantId(0), Time(0), &mut removed).unwrap().total(), 1);
    debris.push(&mut gardens, HostId(0), &mut removed);
    assert_eq!(debris.spawn(&mut gardens, |_, _| Sight::default()).len(), 1);
    assert_eq!([0, 5000, 10_000].map(|ms| gardens[0].size(PlantId(0), Time(ms))), [0, FULL_SIZE / 2, FULL_SIZE]);
}

#[test]
fn what_leaves_the_plants_right_gets_a_warning() {
    let mut level = Gltf::new();
    let tree = level.tree();
    level.json["images"][0] = json!({"uri": "lost.png"});
    for (name, scale) in [("Hidden", [0, 0, 0]), ("Flat", [1, 1, 0]), ("Copy", [1, 1, 0])] {
        level.node(json!({"name": name, "mesh": tree, "scale": scale}));
    }
    let imported = level.load();
    assert_placed(&imported.preset, &[Mat4::from_scale(Vec3::new(1.0, 1.0, 0.0)); 2]);
    assert_warns(&imported, "lost.png: it cannot be read");
    assert_warns(&imported, "a scale of zero, and are left out; the first is node \"Hidden\"");
    assert_warns(&imported, "on the same spot; the first is node \"Copy\"");
}
