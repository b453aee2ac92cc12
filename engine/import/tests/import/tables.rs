//! CSV and JSON tables.

use glam::{Mat4, Vec3};
use hemiola_foliage::{Host, Joint, Mesh, Skeleton, Transform};
use hemiola_import::{Axes, Options, load};
use serde_json::json;

use crate::fixtures::*;

const CLEAN: &str = "Mesh,Resource,X,Y,Z,Yaw,Scale\nOak,Wood,1250.5,-40,300,90,1.5\nÉpi,Grain,0,0,25,0,1\n";

#[track_caller]
fn assert_like_clean(name: &str, bytes: impl AsRef<[u8]>) {
    let preset = open(name, bytes, &Options::default()).unwrap().preset;
    let oak = at(12.505, 3.0, -0.4) * Mat4::from_rotation_y(-90_f32.to_radians()) * Mat4::from_scale(Vec3::splat(1.5));
    assert_placed(&preset, &[oak, at(0.0, 0.25, 0.0)]);
    assert_eq!(counts(&preset), [("Grain", 1), ("Wood", 1)]);
    assert_eq!(preset.plants().iter().map(|plant| mesh_name(&preset, plant)).collect::<Vec<_>>(), ["Épi", "Oak"]);
}

#[test]
fn a_sheet_reads_the_same_however_it_was_saved() {
    assert_like_clean("a.csv", CLEAN);
    let (header, rows) = CLEAN.split_once('\n').unwrap();
    let continental = CLEAN.replace(',', ";").replace('.', ",");
    let texts = [
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', " | "),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', "\n\n,,,,,,\n"),
        CLEAN.replace("1250.5", "\"1,250.5\""),
        CLEAN.replace("1250.5", "\"1250,5\"").replace("1.5", "\"1,5\""),
        CLEAN.replace("X,Y,Z", "X (m),Y (cm),Z (cm)").replace("1250.5", "12.505"),
        CLEAN.replace('\n', ",Notes\n,,,,,,,ask first\n"),
        format!("{CLEAN}Total,,1250.5,-40,325,90,2.5"),
        continental.replace("1250,5", "1.250,5"),
        format!("\u{feff}sep=;\nMy garden, spring\n\n{continental}"),
        format!("{}\n{rows}", header.to_uppercase()),
        format!("{header}\n{}", rows.lines().rev().collect::<Vec<_>>().join("\n")),
    ];
    let bytes = |text: &str| open("a.csv", text, &Options::default()).unwrap().preset.to_bytes();
    texts.iter().for_each(|text| assert!(bytes(text) == bytes(CLEAN), "{text}"));

    let marked = format!("\u{feff}{CLEAN}");
    assert_like_clean("a.csv", marked.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    assert_like_clean("a.csv", CLEAN.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>());
    assert_like_clean("a.csv", CLEAN.chars().map(|latin| latin as u8).collect::<Vec<_>>());
}

#[test]
fn spellings_of_one_name_are_one_mesh_and_kind() {
    let table = "Mesh,Kind,X,Y,Z\nÉpi,Blé,0,0,0\nE\u{301}PI,ble\u{301},1,0,0\népi,Ｂｌé.,2,0,0";
    let preset = open("a.csv", table, &Options::default()).unwrap().preset;
    assert_eq!((counts(&preset), preset.species().len()), (vec![("Blé", 3)], 1));
}

#[test]
fn unreal_tables_may_leave_parts_out() {
    assert_like_clean(
        "transforms.csv",
        "---,Mesh,Resource,Transform\n\
         A,\"StaticMesh'/Game/Oak.Oak'\",EResource::Wood,\"(Rotation=(Z=0.707107,W=0.707107),\
         Translation=(X=1250.5,Y=-40,Z=300),Scale3D=(X=1.5,Y=1.5,Z=1.5))\"\n\
         B,/Game/Épi,Grain,(Translation=(Z=25))\n",
    );
    assert_like_clean(
        "rotators.csv",
        "Name,StaticMesh,Resource,Location,Rotation,Scale\n\
         A,/Game/Oak.Oak,Wood,X=1250.5 Y=-40 Z=300,(Yaw=90),\"(X=1.5,Y=1.5,Z=1.5)\"\nB,Épi,Grain,(Z=25),(),\n",
    );
    let rows = json!([
        {"Name": "A", "Mesh": {"AssetPathName": "/Game/Oak.Oak"}, "Resource": "Wood",
         "Location": {"X": 1250.5, "Y": -40, "Z": 300}, "Rotation": {"Yaw": 90}, "Scale": [1.5, 1.5, 1.5]},
        {"Name": "B", "Mesh": "Épi", "Resource": "Grain", "Transform": {"Translation": {"Z": 25}}},
    ]);
    assert_like_clean("list.json", rows.to_string());
    assert_like_clean("keyed.json", json!({"Rows": {"A": rows[0], "B": rows[1]}}).to_string());
    assert_like_clean("lines.jsonl", format!("{}\n{}\n", rows[0], rows[1]));
}

#[test]
fn unreal_rotators_turn_as_they_do_in_unreal() {
    // Unreal's X, Y and Z are the engine's X, Z and Y.
    let turned = |column: &str, axis: Vec3| {
        let table = format!("Mesh,X,Y,Z,{column}\nOak,0,0,0,90");
        (open("a.csv", table, &Options::default()).unwrap().preset.plants()[0].transform.rotation * axis).round()
    };
    assert_eq!(
        [turned("Yaw", Vec3::X), turned("Pitch", Vec3::X), turned("Roll", Vec3::Z)],
        [Vec3::Z, Vec3::Y, -Vec3::Y]
    );
}

#[test]
fn other_axes_and_units_are_options() {
    let table = "Px,Py,Pz,rotz,pscale\n1,2,3,90,2";
    let preset = |axes, unit| {
        let options = options(|o| (o.mesh, o.axes, o.metres_per_unit) = (Some("Oak".into()), axes, unit));
        open("a.csv", table, &options).unwrap().preset
    };
    let (quarter, twice) = (90_f32.to_radians(), Mat4::from_scale(Vec3::splat(2.0)));
    assert_placed(&preset(Axes::YUp, None), &[at(1.0, 2.0, 3.0) * Mat4::from_rotation_z(quarter) * twice]);
    assert_placed(&preset(Axes::ZUp, Some(0.1)), &[at(0.1, 0.3, -0.2) * Mat4::from_rotation_y(quarter) * twice]);
    assert_placed(&preset(Axes::Unreal, None), &[at(0.01, 0.03, 0.02) * Mat4::from_rotation_y(-quarter) * twice]);
}

#[test]
fn a_mesh_comes_from_the_level_or_its_own_file_or_is_a_stand_in() {
    let (folder, mut fern) = (Folder::new(), Gltf::new());
    let mesh = fern.mesh("unused", &slab(0.0));
    fern.node(json!({"mesh": mesh}));
    folder.write("Fern.glb", fern.binary());
    let level = folder.write("level.glb", Gltf::rich().binary());
    let table = folder.write("a.csv", "Mesh,X,Y,Z\n/Game/Grass.Grass,0,0,0\nFern.glb,1,0,0\nPalm,2,0,0");
    let imported = load(table, &options(|o| o.level = Some(level))).unwrap();
    let triangles: Vec<_> = imported.preset.species().iter().map(|mesh| mesh.triangles().len()).collect();
    assert_eq!(counts(&imported.preset), [("Fern", 1), ("Grass", 1), ("Palm", 1)]);
    assert!(matches!(triangles[..], [2, 1, (10..)]) && imported.preset.host().is_some(), "{triangles:?}");
    assert_warns(&imported, "stand-ins are used for \"Palm\";");
}

#[test]
fn a_written_table_gives_the_same_preset_and_takes_edits() {
    let (folder, mut level) = (Folder::new(), Gltf::rich());
    level.json["nodes"][2]["name"] = json!("Beast");
    level.json["nodes"][7]["extras"] = json!({});
    let hat = level.mesh("Hat", &BLADE);
    level.json["nodes"][2]["children"] = json!([level.node(json!({"name": "Hat", "mesh": hat}))]);
    let chosen =
        options(|o| (o.host_node, o.group, o.ignore) = (Some("Beast".into()), vec!["Reed".into()], vec!["Hat".into()]));
    let from_level = load(folder.write("level.glb", level.binary()), &chosen).unwrap();
    let bytes = from_level.preset.to_bytes();
    let from_preset = load(folder.write("a.preset", &bytes), &chosen).unwrap();

    for (source, axes) in [(&from_preset, Axes::ZUp), (&from_level, Axes::YUp), (&from_level, Axes::Unreal)] {
        let options = options(|o| o.axes = axes);
        let again = load(folder.write("a.csv", source.to_table(&folder.path("a.csv"), &options)), &options).unwrap();
        assert!(again.preset.to_bytes() == bytes && again.warnings.is_empty(), "{axes:?}: {:?}", again.warnings);
    }
    let edited = std::fs::read_to_string(folder.path("a.csv")).unwrap().replace("Tree,wood", "Grass,Reed");
    let edited = load(folder.write("a.csv", edited), &Options::default()).unwrap().preset;
    assert_eq!(counts(&edited), [("Grass", 3), ("Reed", 2)]);
}

#[test]
fn a_table_grows_on_a_host_and_with_meshes_built_in_code() {
    let (mut ground, mut oak) = (Mesh::new("ground"), Mesh::new("oak"));
    ground.push_triangle([Vec3::Z * 9.0, Vec3::X * 9.0, Vec3::ZERO], [1.0; 4]);
    oak.push_triangle([-Vec3::X, Vec3::X, Vec3::Y], [1.0; 4]);
    let skeleton = Skeleton::new(vec![Joint::new("root", None, Transform::IDENTITY)]).unwrap();
    let host = Host::new(ground, skeleton, Vec::new()).unwrap();
    let own = options(|o| (o.host, o.meshes, o.axes) = (Some(host.into()), vec![oak.clone()], Axes::YUp));
    let imported = open("a.csv", "Mesh,Resource,X,Y,Z\nOak,Wood,1,0,1\nOak,Wood,2,5,2\n", &own).unwrap();
    assert_eq!(imported.preset.host().unwrap().mesh().name, "ground");
    assert_eq!(imported.preset.species(), [oak]);
    assert_eq!(imported.floating.iter().map(|plant| plant.gap).collect::<Vec<_>>(), [5.0]);
    assert!(imported.preset.kind_named("wood").is_some());
}
