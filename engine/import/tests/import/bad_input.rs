//! Each error names the file, the place and the cause.

use hemiola_import::{Options, load};
use serde_json::{Value, json};

use crate::fixtures::*;

#[track_caller]
fn assert_refused(name: &str, bytes: impl AsRef<[u8]>, expected: &str) {
    let error = open(name, bytes, &Options::default()).expect_err(expected).to_string();
    assert!(error.contains(&format!("{name}: ")) && error.contains(expected), "{error}");
}

#[test]
fn bad_tables_name_the_row_and_column() {
    let rows = [
        ("Oak,1,two,3", "row 4: column \"Y\": \"two\" is not a number"),
        ("Oak,1,NaN,3", "row 4: column \"Y\": \"NaN\" is not a finite number"),
        ("Oak,1,,3", "row 4: column \"Y\": it is empty"),
        ("Oak,1,2", "row 4: column \"Z\": the row ends before it"),
        ("Oak,1,2,3,5", "row 4: it has 5 cells for 4 columns"),
        ("Oak,\"1,250\",2,3", "row 4: column \"X\": the comma in \"1,250\" may be"),
        ("Oak,1e30,2,3", "row 4: it is more than 100 km"),
        (",1,2,3", "row 4: it names no mesh"),
    ];
    for (row, expected) in rows {
        assert_refused("a.csv", format!("Mesh,X,Y,Z\r\nOak,0,0,0\r\n\r\n{row}"), expected);
    }
    let files = [
        ("a.csv", "", "the file is empty"),
        ("a.csv", "Mesh,X,Y,Z\n", "no rows"),
        ("a.csv", "Mesh,X,Y\nOak,1,2", "no Z column"),
        ("a.csv", "X,Y,Z\n1,2,3", "--mesh NAME"),
        ("a.csv", "Mesh,X,Px,Y,Z\nOak,1,1,2,3", "\"X\" and \"Px\" mean the same"),
        ("a.csv", "Mesh,Transform\nOak,\"(Translation=(X=1,Y=", "row 2: column \"Transform\""),
        ("a.csv", "Mesh,X,Y,Z,Qx,Qy,Qz,Qw\nOak,0,0,0,0,0,0,0", "row 2: its rotation is a quaternion of zero length"),
        ("a.csv", "Mesh,X,Y,Z,Level File\nOak,0,0,0,lost.glb", "lost.glb: it cannot be read"),
        ("a.json", "[{\"Mesh\": \"Oak\", \"X\": 1}, {\"Me", "truncated"),
        ("a.json", "[{\"Mesh\": \"Oak\", \"X\": 1}, {\"X\": true}]", "row 2: column \"X\": \"true\" is not a number"),
        ("a.json", "[{\"Mesh\": \"Oak\"}]", "no row has a position"),
        ("a.json", "[{\"Mesh\": \"Oak\",\n\"X\": NaN}]", "line 2 column 6, at \"NaN\""),
        ("a.xlsx", "PK\x03\x04", "save the sheet as CSV"),
        ("a.blend", "BLENDER-v304", "export it as glTF"),
    ];
    files.into_iter().for_each(|(name, text, expected)| assert_refused(name, text, expected));
    let many_kinds: String = (0..65).map(|kind| format!("Oak,k{kind},0,0,0\n")).collect();
    assert_refused("a.csv", format!("Mesh,Kind,X,Y,Z\n{many_kinds}"), "and the limit is 64");
}

#[test]
fn bad_levels_name_the_node() {
    let spoilt = |pointer: &str, key: &str, value: Value| {
        let mut level = Gltf::rich();
        level.json.pointer_mut(pointer).unwrap()[key] = value;
        level.binary()
    };
    let places =
        Gltf::rich().json["nodes"][4]["extensions"]["EXT_mesh_gpu_instancing"]["attributes"]["TRANSLATION"].clone();
    let places = format!("/accessors/{places}");
    let cases = [
        ("/nodes/4", "children", json!([5]), "is its own ancestor: the nodes form a cycle"),
        ("/nodes/3", "children", json!([4]), "node \"Lawn\" is a child twice over"),
        ("/nodes/3", "mesh", json!(99), "node \"Oak\": mesh 99 does not exist"),
        ("/nodes/3", "scale", json!([1, 1e39, 1]), "node \"Oak\": its transform holds NaN or infinity"),
        ("/nodes/3", "rotation", json!([0, 0, 0, 0]), "node \"Oak\": its rotation"),
        ("/asset", "version", json!("3.0"), "glTF version \"3.0\""),
        ("", "extensionsRequired", json!(["ACME_mesh_compression"]), "export it without that"),
        (&places, "count", json!(4), "node \"Lawn\": instance TRANSLATION: accessor"),
        (&places, "count", json!(4_000_000_000_u64), "more than 4194304 plants"),
    ];
    for (pointer, key, value, expected) in cases {
        assert_refused("a.glb", spoilt(pointer, key, value), expected);
    }

    let mut level = Gltf::rich();
    assert_refused("a.gltf", level.text_with(Some("lost.bin")), "lost.bin: it cannot be read");
    assert_refused("a.gltf", &level.text()[..900], "truncated");
    let whole = level.binary();
    (4..whole.len()).step_by(97).for_each(|length| assert_refused("a.glb", &whole[..length], "truncated"));
    let no_host = open("a.glb", &whole, &options(|o| o.host_node = Some("Yak".into()))).unwrap_err().to_string();
    assert!(no_host.contains("no node \"Yak\" for --host; those with meshes are \"host\", \"Oak\""), "{no_host}");
    level.buffer[..4].copy_from_slice(&f32::NAN.to_le_bytes());
    assert_refused("a.glb", level.binary(), "node \"host\": mesh \"Slab\": accessor 0: element 0 holds NaN");
}

#[test]
fn bad_presets_say_what_happened_to_them() {
    let mut bytes = Gltf::rich().load().preset.to_bytes();
    assert_refused("a.preset", &bytes[..100], "truncated");
    assert_refused("a.preset", "Mesh,X,Y,Z\nOak,0,0,0", "not a Hemiola preset");
    bytes[8] = 4;
    assert_refused("a.preset", bytes, "format version 4");
}

#[test]
fn an_error_lists_the_files_that_could_mend_it() {
    let folder = Folder::new();
    let level = folder.write("a.gltf", Gltf::rich().text_with(Some("a.bin")));
    assert_eq!(load(&level, &Options::default()).unwrap_err().sources(), [level, folder.path("a.bin")]);
}
