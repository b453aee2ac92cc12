//! What artists' tools and optimisers write. In `exports/`, the `.glb` files are `plain.gltf` or `leaf_cards.glb`
//! after gltfpack 1.3 or glTF-Transform 4.5, `version-2.preset` is `clamped_texture.gltf` as first stored, and the
//! others are small levels that each show one thing.

use glam::{Mat4, Quat, Vec3};
use hemiola_foliage::{MAX_JOINTS, Mesh, Preset, Wrap};
use hemiola_import::{Doubt, Imported, Options, load};
use serde_json::json;

use crate::fixtures::*;

fn imported(name: &str) -> Imported {
    load(export(name), &Options::default()).unwrap()
}

#[track_caller]
fn assert_two_ferns(preset: &Preset) {
    let roots: Vec<_> = preset.plants().iter().map(|plant| plant.transform.translation).collect();
    let has = |root: Vec3| roots.iter().any(|found| found.abs_diff_eq(root, 1e-2));
    assert!(roots.len() == 2 && has(Vec3::new(2.0, 0.0, 3.0)) && has(Vec3::new(-2.0, 0.0, -1.0)), "{roots:?}");
}

#[test]
fn meshes_with_default_names_are_told_apart_by_their_geometry() {
    let preset = imported("default_mesh_names.gltf").preset;
    assert_eq!((preset.plants().len(), preset.host().unwrap().mesh().triangles().len()), (2, 7));
}

#[test]
fn all_that_the_specification_allows_is_read() {
    let preset = imported("channel_without_node.gltf").preset;
    assert_eq!((preset.plants().len(), preset.host().unwrap().clips().len()), (2, 1));
    assert_eq!(imported("whole_number_as_float.gltf").preset.plants().len(), 1);
    assert_two_ferns(&imported("zero_scale_joint.gltf").preset);
}

#[test]
fn an_optimised_level_keeps_its_roots_or_says_that_they_are_lost() {
    for name in ["plain.gltf", "packed_kn.glb", "meshopt.glb"] {
        let level = imported(name);
        assert_two_ferns(&level.preset);
        assert_eq!((counts(&level.preset), &level.warnings[..]), (vec![("Fern", 2)], &[][..]), "{name}");
        assert!((level.preset.species()[0].bounds().size().y - 2.0).abs() < 1e-2, "{name}");
    }
    assert_fails(load(export("quantized.glb"), &Options::default()), "export without quantisation");
    let accepted = load(export("quantized.glb"), &options(|o| o.accept = vec![Doubt::MovedRoots]));
    assert!(!accepted.unwrap().preset.plants().is_empty());
}

#[test]
fn a_mesh_that_gltfpack_has_shifted_or_merged_is_refused_and_one_on_its_root_is_not() {
    let mut shifted = Gltf::new();
    let positions = shifted.accessor(&[[70_u16, 0, 40, 0], [90, 0, 40, 0], [80, 100, 40, 0]], 5123);
    shifted.json["accessors"][positions]["type"] = json!("VEC3");
    shifted.json["bufferViews"][0]["byteStride"] = json!(8);
    let mesh = shifted.add("meshes", json!({"primitives": [{"attributes": {"POSITION": positions}}]}));
    shifted.node(json!({"mesh": mesh}));
    assert_fails(shifted.open(), "--accept moved-roots");
    for shift in [0.0, 5.0] {
        let mut packed = Gltf::new();
        packed.json["asset"]["generator"] = json!("gltfpack 1.3");
        let mesh = packed.mesh("", &BLADE.map(|[x, y, z]| [x + shift, y, z]));
        packed.node(json!({"mesh": mesh}));
        assert_eq!(packed.open().is_ok(), shift == 0.0);
    }
}

#[test]
fn draco_and_meshopt_give_the_trees_of_the_plain_file() {
    let plain = imported("leaf_cards.glb").preset;
    let roots: Vec<_> = plain.plants().iter().map(|plant| plant.transform.matrix()).collect();
    let corners = |mesh: &Mesh| {
        mesh.indices.iter().map(|&v| (mesh.positions[v as usize], mesh.uvs[v as usize])).collect::<Vec<_>>()
    };
    let wanted = corners(&plain.species()[0]);
    for name in ["leaf_cards_draco.glb", "leaf_cards_meshopt.glb"] {
        let packed = imported(name);
        assert_placed(&packed.preset, &roots);
        let [tree] = packed.preset.species() else { panic!("{name} has one mesh") };
        assert_eq!((roots.len(), tree.triangles().len(), packed.warnings.len()), (12, 1296, 0), "{name}");
        assert_eq!(tree.parts[0].material.texture, plain.species()[0].parts[0].material.texture);
        for (position, uv) in corners(tree) {
            assert!(
                wanted.iter().any(|corner| corner.0.abs_diff_eq(position, 1e-3) && corner.1.abs_diff_eq(uv, 1e-2)),
                "{name}"
            );
        }
    }
}

#[test]
fn a_texture_that_cannot_be_decoded_leaves_the_plants_in_place() {
    let mut level = Gltf::new();
    let tree = level.tree();
    level.node(json!({"mesh": tree}));
    level.json["images"][0] = json!({"bufferView": level.view(b"\xabKTX 20\xbb"), "mimeType": "image/ktx2"});
    level.json["textures"][0] = json!({"extensions": {"KHR_texture_basisu": {"source": 0}}});
    level.add("extensionsRequired", json!("KHR_texture_basisu"));
    assert_placed(&level.load().preset, &[Mat4::IDENTITY]);
    assert_warns(&level.load(), "image 0: it is not PNG, JPEG or WebP");
}

#[test]
fn materials_keep_their_diffuse_colours_and_samplers() {
    let [glossy, control] = ["spec_gloss.gltf", "spec_gloss_control.gltf"].map(|name| imported(name).preset);
    assert_eq!(glossy.species(), control.species());
    let clamped = imported("clamped_texture.gltf").preset;
    assert_eq!(clamped.species()[0].parts[0].material.sampler.wrap, [Wrap::Clamp; 2]);
    let stored = Preset::from_bytes("", include_bytes!("exports/version-2.preset")).unwrap();
    assert_eq!((stored.species(), stored.plants()), (clamped.species(), clamped.plants()));
    assert_eq!(Preset::from_bytes("", &clamped.to_bytes()).unwrap().species(), clamped.species());
}

#[test]
fn a_webp_texture_gives_the_same_texels_as_a_png() {
    let mut level = Gltf::new();
    let tree = level.tree();
    level.node(json!({"mesh": tree}));
    let (wanted, mut file) = (level.load().preset, Vec::new());
    let texels = [0, 200, 0, 255, 0, 0, 0, 0];
    image_webp::WebPEncoder::new(&mut file).encode(&texels, 2, 1, image_webp::ColorType::Rgba8).unwrap();
    level.json["images"][0] = json!({"bufferView": level.view(&file), "mimeType": "image/webp"});
    level.json["textures"][0] = json!({"extensions": {"EXT_texture_webp": {"source": 0}}});
    level.add("extensionsRequired", json!("EXT_texture_webp"));
    assert_eq!(level.load().preset.species(), wanted.species());
}

#[test]
fn a_plant_has_its_default_morph_and_its_skins_pose() {
    assert_eq!(imported("default_morph_weight.gltf").preset.species()[0].bounds().size().y, 4.0);
    assert_placed(&imported("skinned_plant.gltf").preset, &[at(5.0, 0.0, 0.0) * Mat4::from_scale(Vec3::splat(3.0))]);
}

#[test]
fn a_host_that_is_shown_bent_follows_the_skinning_formula() {
    let mut level = Gltf::new();
    level.hinged_host();
    level.json["nodes"][0]["rotation"] = json!(Quat::from_rotation_z(1.0).to_array());
    let (joints, weights) = (level.accessor(&[[0_u8, 1, 0, 0]; 6], 5121), level.floats(&[[0.5, 0.5, 0.0, 0.0]; 6]));
    let attributes = &mut level.json["meshes"][0]["primitives"][0]["attributes"];
    (attributes["JOINTS_0"], attributes["WEIGHTS_0"]) = (json!(joints), json!(weights));
    let grass = level.mesh("Grass", &BLADE);
    level.node(json!({"mesh": grass}));

    let (preset, mut matrices) = (level.load().preset, [Mat4::IDENTITY; MAX_JOINTS]);
    let host = preset.host().unwrap();
    host.skeleton().pose(&host.clips()[0], 1.5, &mut matrices);
    for ((skin, rest), bound) in host.mesh().skins.iter().zip(&host.mesh().positions).zip(slab(0.0).map(Vec3::from)) {
        let wanted = bound.midpoint(Quat::from_rotation_z(90_f32.to_radians()) * bound);
        assert!(skin.transform_point(&matrices, *rest).abs_diff_eq(wanted, 0.05), "{bound}");
    }
}
