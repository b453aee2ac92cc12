//! An artist's levels of detail, and what the wind bends.

use hemiola_foliage::Preset;
use hemiola_import::{Options, load};
use serde_json::json;

use crate::fixtures::*;

fn blades(level: &mut Gltf, name: &str, count: usize) -> usize {
    level.mesh(name, &BLADE.repeat(count))
}

/// Each mesh's name, and the triangles of its levels.
fn levels(preset: &Preset) -> Vec<(&str, Vec<usize>)> {
    let chains = preset.species().iter().map(|mesh| (mesh, [mesh].into_iter().chain(&mesh.levels)));
    chains.map(|(mesh, chain)| (&mesh.name[..], chain.map(|level| level.triangles().len()).collect())).collect()
}

#[test]
fn levels_on_a_plants_spot_are_levels_and_not_plants() {
    for (node_names, mesh_names) in [
        (["Oak_LOD0", "Oak_LOD1", "Oak_LOD2"], ["Oak_LOD0", "Oak_LOD1", "Oak_LOD2"]),
        (["Oak.001", "oak.lod1.001", "Oak LOD 2"], ["Oak", "Cube.003", "Cube.004"]),
        (["", "", ""], ["Oak", "Oak_LOD1", "Oak_LOD3"]),
        (["LOD0", "LOD1", "LOD2"], ["Oak", "a", "b"]),
    ] {
        let mut level = Gltf::new();
        let meshes = [0, 1, 2].map(|n| blades(&mut level, mesh_names[n], 4 >> n));
        for x in [3, 8] {
            let children = [2, 0, 1].map(|n| level.node(json!({"name": node_names[n], "mesh": meshes[n]})));
            level.node(json!({"name": "Wood", "translation": [x, 0, 0], "children": children}));
        }
        let imported = level.load();
        assert_placed(&imported.preset, &[at(3.0, 0.0, 0.0), at(8.0, 0.0, 0.0)]);
        assert_eq!(
            (levels(&imported.preset), imported.warnings.len()),
            (vec![("Oak", vec![4, 2, 1])], 0),
            "{node_names:?}"
        );
    }
}

#[test]
fn one_level_set_aside_serves_a_scatter_but_scattered_ones_are_plants() {
    let mut level = Gltf::new();
    let [near, far] = [("Oak", 4), ("Oak_LOD1", 1)].map(|(name, count)| blades(&mut level, name, count));
    for (mesh, x) in [(near, 0), (near, 5), (far, 50)] {
        level.node(json!({"mesh": mesh, "translation": [x, 0, 0]}));
    }
    let imported = level.load();
    assert_warns(&imported, "stand apart");
    assert_eq!((counts(&imported.preset), levels(&imported.preset)), (vec![("Oak", 2)], vec![("Oak", vec![4, 1])]));
    assert_eq!(imported.preset.species()[0].levels[0].bounds(), imported.preset.species()[0].bounds());
    level.node(json!({"mesh": far, "translation": [60, 0, 0]}));
    assert_eq!(counts(&level.load().preset), [("Oak", 2), ("Oak_LOD1", 2)]);
}

#[test]
fn a_group_or_a_model_file_has_its_parts_levels() {
    let mut level = Gltf::new();
    let parts = [("Trunk", 1, 0), ("Leaves_LOD0", 8, 0), ("Leaves_LOD1", 2, 6)].map(|(name, count, x)| {
        let mesh = blades(&mut level, name, count);
        level.node(json!({"name": name, "mesh": mesh, "translation": [x, 0, 0]}))
    });
    level.node(json!({"name": "Oak", "children": parts, "extras": {"group": true}}));
    let folder = Folder::new();
    folder.write("Oak.glb", level.binary());
    let from_table = load(folder.write("a.csv", "Mesh,X,Y,Z\nOak.glb,0,0,0"), &Options::default()).unwrap();
    for preset in [level.load().preset, from_table.preset] {
        assert_eq!(levels(&preset), [("Oak", vec![9, 3])]);
        assert_eq!(preset.species()[0].levels[0].bounds(), preset.species()[0].bounds());
    }
}

#[test]
fn a_hosts_coarser_levels_are_left_out() {
    let mut level = Gltf::rich();
    let coarse = level.mesh("Slab_LOD1", &slab(0.0)[..3]);
    level.node(json!({"name": "host_LOD1", "mesh": coarse}));
    assert!(level.load().preset.to_bytes() == Gltf::rich().load().preset.to_bytes());
}

#[test]
fn rocks_are_rigid_by_name_property_or_flag() {
    let mut level = Gltf::new();
    let meshes = [
        ("SM_MossyRock01", json!({}), true),
        ("Oak Stump", json!({}), true),
        ("Stone Pine", json!({}), false),
        ("Shamrock", json!({}), false),
        ("Statue", json!({"sway": 0}), true),
        ("Rubber Rock", json!({"sway": true}), false),
        ("Fence", json!({}), true),
    ];
    for (name, extras, _) in &meshes {
        let mesh = blades(&mut level, name, 1);
        level.node(json!({"mesh": mesh, "extras": extras}));
    }
    let preset = level.load_with(&options(|o| o.rigid = vec!["fen*".into()])).preset;
    for (name, _, rigid) in meshes {
        assert_eq!(preset.species().iter().find(|mesh| mesh.name == name).unwrap().rigid, rigid, "{name}");
    }
    let stand_ins = open("a.csv", "Mesh,X,Y,Z\nBoulder,0,0,0\nOak,0,0,0", &Options::default()).unwrap().preset;
    assert_eq!(stand_ins.species().iter().map(|mesh| mesh.rigid).collect::<Vec<_>>(), [true, false]);
}
