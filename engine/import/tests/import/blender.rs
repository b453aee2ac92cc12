//! Files exported by Blender 3.4: a skinned tortoise of two meshes, with pines and ferns scattered by geometry nodes.

use glam::Mat4;
use hemiola_foliage::MAX_JOINTS;
use hemiola_import::Options;
use serde_json::json;

use crate::fixtures::*;

/// Exported with the documented settings. Blender counts 401 instances in the scene.
const TORTOISE: &[u8] = include_bytes!("blender/tortoise.glb");
/// Exported with the default settings, which keep only the two originals that stand beside the host.
const SCATTER_LEFT_OUT: &[u8] = include_bytes!("blender/scatter_left_out.glb");

#[test]
fn a_scatter_stays_on_the_skin_through_the_walk() {
    let imported = open("tortoise.glb", TORTOISE, &Options::default()).unwrap();
    let (preset, host) = (&imported.preset, imported.preset.host().unwrap());
    assert_eq!(imported.warnings, [""; 0]);
    assert_eq!((preset.plants().len(), host.skeleton().joints().len()), (401, 6));
    assert_eq!(counts(preset).iter().map(|kind| kind.0).collect::<Vec<_>>(), ["fiber", "wood"]);

    let (mut joints, mut skin) = ([Mat4::IDENTITY; MAX_JOINTS], host.mesh().clone());
    host.skeleton().pose(host.clip("walk").unwrap(), 0.5, &mut joints);
    skin.positions.iter_mut().zip(&skin.skins).for_each(|(point, skin)| *point = skin.transform_point(&joints, *point));
    let posed = hemiola_foliage::Host::new(skin, host.skeleton().clone(), Vec::new()).unwrap();
    let mut farthest_move = 0.0_f32;
    for plant in preset.plants() {
        let root = plant.skin.transform_point(&joints, plant.transform.translation);
        assert!(posed.nearest(root).point.distance(root) < 0.02);
        farthest_move = farthest_move.max(root.distance(plant.transform.translation));
    }
    assert!(farthest_move > 1.0, "{farthest_move}");
}

#[test]
fn a_scatter_that_was_left_out_is_answered_with_the_setting() {
    assert_fails(open("a.glb", SCATTER_LEFT_OUT, &Options::default()), "Make Instances Real");
    let mut only_host = Gltf::new();
    only_host.hinged_host();
    let error = open("a.glb", only_host.binary(), &Options::default()).unwrap_err().to_string();
    assert!(error.contains("it has no plants") && error.contains("Make Instances Real"), "{error}");
}

#[test]
fn a_scatter_that_was_merged_into_one_mesh_is_answered_with_the_node() {
    let mut level = Gltf::new();
    level.hinged_host();
    let blades =
        (0..200_u8).flat_map(|n| BLADE.map(|[x, y, _]| [x + f32::from(n % 9) - 4.0, y, f32::from(n) / 25.0 - 4.0]));
    let mesh = level.mesh("Scatter", &blades.collect::<Vec<_>>());
    level.node(json!({"mesh": mesh}));
    assert_fails(level.open(), "Realize Instances");

    // A crown of as many leaves is as wide, but does not touch the host.
    let mut level = Gltf::new();
    level.hinged_host();
    let leaves = (0..200_u8)
        .flat_map(|n| BLADE.map(|[x, y, _]| [x + f32::from(n % 9) - 4.0, y + 3.0, f32::from(n) / 25.0 - 4.0]));
    let mesh = level.mesh("Oak", &leaves.chain(BLADE).collect::<Vec<_>>());
    level.node(json!({"mesh": mesh}));
    assert_eq!(level.load().warnings, [""; 0]);
}

#[test]
fn a_tree_that_geometry_nodes_export_twice_is_one_plant() {
    for (parented, scale) in [(false, 1.0), (true, 1.0), (true, 2.0)] {
        let mut level = Gltf::new();
        level.hinged_host();
        let [original, evaluated] = ["Oak", "Oak.001"].map(|name| level.mesh(name, &BLADE));
        let trees = [1, 2, 3].map(|x| {
            let instance =
                level.node(json!({"name": "GN Instance", "mesh": evaluated, "scale": [scale, scale, scale]}));
            level.node(json!({"name": "Oak", "mesh": original, "translation": [x, 0, 0], "children": [instance]}))
        });
        if parented {
            level.json["nodes"][2]["children"] = json!(trees);
        }
        let preset = level.load().preset;
        assert_placed(&preset, &[1.0, 2.0, 3.0].map(|x| at(x, 0.0, 0.0) * Mat4::from_scale([scale; 3].into())));
        assert_eq!((counts(&preset), preset.host().unwrap().mesh().triangles().len()), (vec![("Oak", 3)], 2));
    }
}
