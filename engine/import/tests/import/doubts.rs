//! An import is right, or it fails with the cause and the flag that settles it.

use std::f32::consts::FRAC_PI_2;

use glam::{Mat4, Quat, Vec3};
use hemiola_import::{Axes, ColumnRule, Doubt, GrowthRule, ImportError, Imported, KindRule, Options, load};
use serde_json::json;

use crate::fixtures::*;

fn fault(name: &str, set: impl FnOnce(&mut Options)) -> Result<Imported, ImportError> {
    load(export(&format!("../faults/{name}")), &options(set))
}

fn table(text: &str) -> Result<Imported, ImportError> {
    open(if text.starts_with(['[', '{']) { "a.json" } else { "a.csv" }, text, &Options::default())
}

#[track_caller]
fn assert_plants(text: &str, count: usize) {
    assert_eq!(table(text).unwrap().preset.plants().len(), count, "{text}");
}

fn grove(header: &str, row: impl Fn(i32, i32) -> String) -> String {
    (0..12).fold(format!("{header}\n"), |text, n| format!("{text}{}\n", row(n % 4, n / 4)))
}

#[test]
fn rows_that_would_be_lost_are_an_error_and_remarks_are_not() {
    assert_fails(fault("stray_quotes.csv", |_| {}), "row 2: a quoted cell takes in other plants' rows, up to row 5");
    assert_fails(table("Fern,5,0,0\nMesh,X,Y,Z\nOak,0,0,0"), "row 1: it looks like a plant, but is above the header");
    assert_fails(table("Name,Mesh,X,Y,Z\n# 1,Oak,1,0,0\n2,Oak,2,0,0"), "row 2: it looks like a plant");
    assert_fails(table("Name,Mesh,X,Y,Z\nTotal,Oak,1,0,0\n2,Oak,2,0,0"), "like a row of totals");
    assert_plants("Mesh,X,Y,Z,Note\nOak,0,0,0,\"old, 6 m tall,\nask Ann, Bo or Cy, by May 3\"\nOak,300,0,0,", 2);
    assert_plants("Name,Mesh,Location\n\"3 m, 4 m, 5 m, 6 m\",Oak,1 2 3", 1);
    assert_plants("Bed 2, 2024,,\nMesh,X,Y,Z\n# Oak,1,0,0\nOak,2,0,0\nTotal,3,0,0", 1);
}

#[test]
fn a_column_that_would_turn_or_size_the_plants_must_be_named() {
    assert_fails(fault("heading.csv", |_| {}), "column \"Heading\" holds \"90\"");
    for (meaning, turn) in [(Some("Yaw"), -FRAC_PI_2), (None, 0.0)] {
        let told = fault("heading.csv", |o| o.columns = vec![ColumnRule::new("heading", meaning)]).unwrap();
        assert_placed(&told.preset, &[Mat4::from_rotation_y(turn)]);
    }
    for name in [
        "Size",
        "Scael",
        "Yaw_deg",
        "Tilt X",
        "rotation_angle",
        "Z Offset",
        "Resouce",
        "Scale (weird)",
        "Yaw from north",
    ] {
        assert_fails(table(&format!("Mesh,X,Y,Z,{name}\nOak,0,0,0,2")), "--column");
    }
    for name in ["Age", "Stack Size", "Wind Direction", "Patch", "Nx", "Yaw,Heading", "Scale,Size"] {
        assert_plants(
            &format!("Mesh,X,Y,Z,{name}\nOak,0,0,0,{}", name.replace(char::is_alphabetic, "").replace(',', "7,") + "2"),
            1,
        );
    }
    assert_plants("Mesh,X,Y,Z,Size,Heading\nOak,0,0,0,large,0", 1);
}

#[test]
fn a_position_with_a_part_missing_is_an_error() {
    assert_fails(fault("missing_y.json", |_| {}), "row 2: it has no position on Y, and row 1 has one");
    assert_fails(table(r#"[{"mesh":"oak","x":1,"y":2,"height":3}]"#), "--column \"height=Z\"");
    assert_plants(r#"[{"mesh":"oak","x":1,"y":2},{"mesh":"oak","x":300,"y":2}]"#, 2);
}

#[test]
fn a_table_that_belies_the_default_axes_or_units_names_the_flag() {
    assert_fails(fault("metres.csv", |_| {}), "--axes y-up");
    assert_fails(fault("metres.csv", |_| {}), "--units m");
    let told = fault("metres.csv", |o| o.axes = Axes::YUp).unwrap();
    assert!(told.preset.plants().iter().any(|plant| plant.transform.translation == Vec3::new(5.0, 0.0, 90.0)));
    assert_eq!(told.read_as, "y-up axes (Y up, right-handed), units of m, degrees");

    let confirmed = fault("metres.csv", |o| o.axes = Axes::Unreal).unwrap();
    assert_plants(str::from_utf8(&confirmed.to_table("a.csv".as_ref(), &Options::default())).unwrap(), 10);
    assert_fails(table(&grove("Mesh,X,Y,Z", |x, y| format!("Oak,{},{},0", x * 30, y * 30))), "within 0.90 m");
    assert_fails(table(&grove("Mesh,X (m),Y (m),Z (m)", |x, z| format!("Oak,{x},0,{z}"))), "stand on a wall");
    assert_plants(&grove("Mesh,X,Y,Z", |x, y| format!("Oak,{},{},{x}", x * 300, y * 300)), 12);
    assert_plants(&grove("Mesh,X,Y,Z", |x, y| format!("Fern,{},{},0", x * 30, y * 30)), 12);
    assert_plants(&grove("Mesh,X,Y,Z", |x, y| format!("Oak,{0}00,0,{0}00", x + 4 * y)), 12);
    assert_plants(&grove("Mesh,Location", |x, z| format!("Ivy,X={x} Z={z}")), 12);
}

#[test]
fn a_written_table_states_its_own_axes() {
    let written = options(|o| (o.axes, o.metres_per_unit) = (Axes::Unity, Some(0.3048)));
    let first = open("a.csv", "Mesh,X,Y,Z,Yaw\nOak,1,2,3,40", &written).unwrap();
    let again = open("b.csv", first.to_table("b.csv".as_ref(), &written), &Options::default()).unwrap();
    assert_eq!((again.preset.plants(), &again.read_as), (first.preset.plants(), &first.read_as));
}

#[test]
fn angles_that_look_like_radians_name_the_flag() {
    assert_fails(fault("radians.json", |o| o.axes = Axes::YUp), "--angles radians");
    assert_fails(fault("radians.json", |o| o.radians = Some(true)), "--axes y-up");
    let told = fault("radians.json", |o| (o.axes, o.radians) = (Axes::YUp, Some(true))).unwrap();
    let turned =
        [(1.0, 1.0), (4.0, 2.0), (6.0, 3.0)].map(|(x, n)| at(x, 0.0, 2.0) * Mat4::from_rotation_y(n * FRAC_PI_2));
    assert_placed(&told.preset, &turned);
    let angles = |name: &str, step: f32| {
        let header = format!("Mesh,X,Y,Z,{name}");
        grove(&header, |x, y| format!("Oak,{x}00,{y}00,0,{}", (x + 4 * y) as f32 * step))
    };
    assert_fails(table(&angles("Yaw", 0.47)), "--angles radians");
    for (name, step) in [("Yaw", 4.7), ("Pitch", 0.47), ("Yaw (deg)", 0.47), ("Yaw (rad)", 0.47), ("Yaw", 0.1)] {
        assert_plants(&angles(name, step), 12);
    }
}

#[test]
fn two_rotations_must_agree() {
    assert_fails(fault("two_rotations.json", |_| {}), "two forms");
    assert_fails(table("Mesh,X,Y,Z,Rz,Qx,Qy,Qz,Qw\nOak,0,0,0,90,0,0,0,1"), "two forms");
    assert_plants("Mesh,X,Y,Z,Rz,Qx,Qy,Qz,Qw\nOak,0,0,0,90,0,0,0.7071,0.7071", 1);
}

#[test]
fn json_rows_are_found_under_any_names() {
    for name in ["named_list.json", "keyed_rows.json"] {
        assert_eq!(counts(&fault(name, |_| {}).unwrap().preset), [("oak", 2)]);
        assert_eq!(counts(&fault(name, |o| o.mesh = Some("fern".into())).unwrap().preset), [("oak", 2)]);
    }
    let row = r#"{"mesh":"oak","position":[1,2,0]}"#;
    let with = |text: &str| text.replace("ROW", row);
    assert_plants(&with(r#"{"trees":[ROW],"bushes":[ROW],"camera":{"position":[1,1,1]},"units":"cm"}"#), 2);
    assert_plants(&with(r#"{"layers":[{"name":"a","objects":[ROW,ROW]},{"name":"b","objects":{"P1":ROW}}]}"#), 3);
    assert_placed(&table(r#"[{"mesh":"oak","position":["100","0","0"]}]"#).unwrap().preset, &[at(1.0, 0.0, 0.0)]);
    let lists = with(r#"{"plants":[ROW],"items":[ROW]}"#);
    assert_fails(table(&lists), "--column \"items=plants\"");
    for (meaning, count) in [(Some("plants"), 2), (None, 1)] {
        let told = open("a.json", &lists, &options(|o| o.columns = vec![ColumnRule::new("items", meaning)]));
        assert_eq!(told.unwrap().preset.plants().len(), count);
    }
    for (text, cause) in [
        (r#"{"trees":[ROW],"transform":{"position":[5,0,0]}}"#, "\"transform\" is"),
        (r#"{"ground":ROW,"plants":[ROW]}"#, "\"ground\", beside \"plants\""),
        (r#"{"trees":[ROW],"offset":[5,0,0]}"#, "\"offset\" is"),
        (r#"{"trees":[ROW],"units":"m"}"#, "--units"),
        (r#"{"trees":[ROW],"upAxis":"Y"}"#, "--axes"),
        (r#"{"A":ROW,"B":{"mesh":"oak","where":[1,2,3]}}"#, "row 2"),
        (r#"[{"mesh":"oak","position":[0,0,0],"children":[ROW]}]"#, "\"children\" holds more plants"),
    ] {
        assert_fails(table(&with(text)), cause);
    }
}

#[test]
fn thousands_between_tabs_are_asked_about() {
    assert_fails(table("Mesh\tX\tY\tZ\nOak\t1.250\t-2.400\t310"), "--decimal");
    assert_placed(
        &table("Mesh\tX\tY\tZ\tYaw\nOak\t1.250\t-2.400\t310.000\t0").unwrap().preset,
        &[at(0.0125, 3.1, -0.024)],
    );
}

#[test]
fn a_table_that_misses_the_host_or_misspells_a_mesh_is_an_error() {
    let folder = Folder::new();
    let level = folder.write("level.glb", Gltf::rich().binary());
    let on_level = |rows: &str, set: fn(&mut Options)| {
        let mut options = options(set);
        options.level = Some(level.clone());
        open("a.csv", format!("Mesh,X,Y,Z\n{rows}"), &options)
    };
    assert_fails(on_level("Tree,0,0,900\nTree,100,0,900", |_| {}), "check --axes and --units");
    on_level("Tree,0,0,900", |o| o.max_gap = Some(10.0)).unwrap();
    assert_fails(on_level("Tree,0,0,0\nGras,100,0,0", |_| {}), "row 3: there is no mesh \"Gras\"; if it is \"Grass\"");
    on_level("Gras,0,0,0", |o| o.accept = vec![Doubt::StandIns]).unwrap();
    assert_fails(table("Mesh,X,Y,Z\nOak,0,0,0\nOak,300,0,0\nOka,600,0,0"), "--accept stand-ins");
    assert_plants("Mesh,X,Y,Z\nPine,0,0,0\nPine,300,0,0\nVine,600,0,0\nPine2,900,0,0", 4);
}

#[test]
fn a_pattern_that_matches_nothing_is_an_error() {
    type Set = fn(&mut Options);
    let slips: [(Set, &str); 5] = [
        (|o| o.growth = vec![GrowthRule::new("wod", 1.0, 1.0)], "--growth \"wod\" matches no kind; the kinds are"),
        (|o| o.kinds = vec![KindRule::new(Some("Tre"), "wood")], "--kind \"Tre\" matches no mesh"),
        (|o| o.rigid = vec!["Tre".into()], "--rigid \"Tre\" matches no mesh"),
        (|o| o.ignore = vec!["Fog".into()], "--ignore \"Fog\" matches no node"),
        (|o| o.group = vec!["Fog".into()], "--group \"Fog\" matches no node"),
    ];
    for (set, cause) in slips {
        assert_fails(open("a.glb", Gltf::rich().binary(), &options(set)), cause);
    }
    assert_fails(fault("named_list.json", |o| o.columns = vec![ColumnRule::new("Fog", None)]), "matches no column");
    assert_fails(fault("named_list.json", |o| o.ignore = vec!["oak".into()]), "--level");
}

#[test]
fn a_level_that_would_lose_or_move_plants_is_an_error() {
    let slips = [
        (json!({"translaton": [1, 0, 0]}), "no key \"nodes.8.translaton\""),
        (json!({"extras": {"resource": 1.0}}), "change its type to string"),
        (json!({"extras": {"ignore": "maybe"}}), "true or false"),
        (json!({"extensions": {"KHR_instancing": {}}}), "\"KHR_instancing\" is not read"),
        (json!({"extensions": {"EXT_mesh_gpu_instancing": {}}}), "has no attributes"),
        (json!({"extensions": {"EXT_mesh_gpu_instancing": {"attributes": {"POSITION": 0}}}}), "have \"POSITION\""),
    ];
    for (mut node, cause) in slips {
        let mut level = Gltf::rich();
        node["mesh"] = json!(2);
        level.node(node);
        assert_fails(level.open(), cause);
    }

    let mut level = Gltf::new();
    let tree = level.tree();
    let leaning =
        level.node(json!({"name": "Leaning", "mesh": tree, "rotation": Quat::from_rotation_z(0.6).to_array()}));
    level.node(json!({"scale": [3, 1, 1], "children": [leaning]}));
    assert_fails(level.open(), "node \"Leaning\": a parent's uneven scale shears it");
    assert_eq!(level.load_with(&options(|o| o.accept = vec![Doubt::Shear])).preset.plants().len(), 1);
}
