//! A small file cannot ask for much work.

use hemiola_import::{Observer, Options, load};
use serde_json::json;

use crate::fixtures::*;

#[test]
fn totals_are_refused_before_anything_is_decoded() {
    for (name, expected) in [("many_keys.gltf", "16777216 animation keys"), ("many_texels.gltf", "268435456 texels")] {
        let mut options = Options::default();
        options.observer = Some(Observer::new(|at| assert_ne!(at.stage, "decoding images")));
        let error = load(export(name), &options);
        assert!(error.as_ref().unwrap_err().to_string().contains(expected), "{error:?}");
    }
}

#[test]
fn draco_data_may_not_be_larger_than_its_accessors_say() {
    let mut bytes = std::fs::read(export("leaf_cards_draco.glb")).unwrap();
    let count = bytes.windows(12).position(|text| text == b"\"count\":3600").unwrap();
    bytes[count + 8..][..4].copy_from_slice(b"  36");
    assert_fails(open("a.glb", bytes, &Options::default()), "larger than its accessors say");
}

#[test]
fn instances_count_even_if_they_are_left_out() {
    let mut level = Gltf::new();
    let grass = level.mesh("Grass", &BLADE);
    let zeros = level.add("accessors", json!({"componentType": 5126, "count": 1_000_000, "type": "VEC3"}));
    for _ in 0..5 {
        level.node(json!({"mesh": grass, "extensions": {"EXT_mesh_gpu_instancing": {"attributes": {"SCALE": zeros}}}}));
    }
    let error = load(Folder::new().write("a.glb", level.binary()), &Options::default()).unwrap_err();
    assert!(error.to_string().contains("more than 4194304 plants and instances"), "{error}");
}
