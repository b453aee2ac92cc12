//! Tables as people leave them.

use glam::{Mat4, Vec3};
use hemiola_import::{Axes, Imported, Options, load};

use crate::fixtures::*;

fn sheet(text: &str) -> Imported {
    open("a.csv", text, &Options::default()).unwrap()
}

fn refusal(text: &str) -> String {
    open("a.csv", text, &Options::default()).unwrap_err().to_string()
}

#[test]
fn no_row_is_dropped_without_a_word() {
    let unclosed = refusal("Mesh,X,Y,Z,Name\nOak,100,0,0,\"Old Tom\nOak,200,0,0,b\nFern,300,0,0,c\n");
    assert!(unclosed.contains("row 2: a quote is never closed"), "{unclosed}");
    let stacked = sheet("Mesh,X,Y,Z\nOak,100,0,0\nOak,200,0,0\nOak,300,0,0\n\nMesh,X,Y,Z,Yaw\nFern,400,0,0,90\n");
    assert_eq!(counts(&stacked.preset), [("Fern", 1), ("Oak", 3)]);
}

#[test]
fn units_are_applied_and_doubts_are_asked_about() {
    assert_placed(&sheet("Mesh,Location (m)\nOak,\"[1, 2, 3]\"").preset, &[at(1.0, 3.0, 2.0)]);
    let scaled = at(1.0, 0.0, 0.0) * Mat4::from_scale(Vec3::splat(1.5));
    assert_placed(&sheet("Mesh,X,Y,Z,Scale (%)\nOak,100,0,0,150").preset, &[scaled]);
    assert!(refusal("Mesh,X (m),Y,Z\nOak,1,2,3").contains("\"X (m)\" states its unit, and \"Y\" does not"));
    assert!(refusal("Mesh,X (furlongs),Y,Z\nOak,1,2,3").contains("has an unknown unit"));
    assert!(
        refusal("Mesh,Location\nOak,\"(X=100,Y=5,Z=3)\"\nOak,\n").contains("row 3: column \"Location\": it is empty")
    );
    let german = "Mesh;X;Y;Z\nOak;1.250;-2.400;310";
    assert!(refusal(german).contains("say which with --decimal"));
    let told = open("a.csv", german, &options(|o| o.decimal_comma = Some(true))).unwrap();
    assert_placed(&told.preset, &[at(12.5, 3.1, -24.0)]);
}

#[test]
fn unreals_structs_components_and_tags_are_read() {
    let turned = at(1.0, 3.0, 2.0) * Mat4::from_rotation_y(-90_f32.to_radians());
    for table in [
        "Location,Rotation,Mesh,Kind\n\"(X=100,Y=200,Z=300)\",P=0 Y=90 R=0,\
         \"((StaticMesh=StaticMesh'/Game/SM_Oak.SM_Oak',Materials=(Material'\"\"/Game/MI_Bark\"\"')))\",Wood",
        "---,StaticMesh,RelativeLocation,RelativeRotation,Resource\n\
         A,/Game/SM_Oak.SM_Oak,\"(X=100,Y=200,Z=300)\",(Yaw=90),\"(TagName=\"\"Resource.Wood\"\")\"",
    ] {
        let preset = sheet(table).preset;
        assert_placed(&preset, &[turned]);
        assert_eq!((counts(&preset), &preset.species()[0].name[..]), (vec![("Wood", 1)], "SM_Oak"));
    }
}

#[test]
fn unity_turns_about_z_then_x_then_y_and_is_left_handed() {
    let table = "Prefab,localPosition,localEulerAngles\nOak,\"(1, 2, 3)\",\"(90, 90, 0)\"";
    let plant = open("a.csv", table, &options(|o| o.axes = Axes::Unity)).unwrap().preset.plants()[0].transform;
    // In Unity this points the top along +X and the front down. Mirrored, its +X is -X.
    let turned = [Vec3::Y, Vec3::Z].map(|axis| (plant.rotation * axis).round());
    assert_eq!((plant.translation, turned), (Vec3::new(-1.0, 2.0, 3.0), [-Vec3::X, -Vec3::Y]));
}

#[test]
fn text_stays_text_in_a_written_table_and_reads_back() {
    let names = ["=1+1", "@SUM(A1)", "+W<b>", "-x", "Total", "# 1 oak", "1e5", "O\u{1b}[31mak", "it's", "Épi"];
    let rows: String = names.iter().zip(1..).map(|(name, x)| format!("{x}00,0,0,{name},{name}\n")).collect();
    let folder = Folder::new();
    let first = load(folder.write("a.csv", format!("X,Y,Z,Mesh,Resource\n{rows}")), &Options::default()).unwrap();
    assert_eq!(first.preset.kinds().len(), names.len());
    let written = first.to_table(&folder.path("b.csv"), &Options::default());
    for record in csv::Reader::from_reader(&written[..]).records().map(Result::unwrap) {
        assert!(record.iter().take(2).all(|cell| !cell.starts_with(['=', '+', '-', '@', '1'])), "{record:?}");
    }
    let again = load(folder.write("b.csv", written), &Options::default()).unwrap();
    assert!(again.preset.to_bytes() == first.preset.to_bytes());
}

#[test]
fn the_order_of_rows_does_not_choose_a_names_spelling() {
    let [a, b] = ["Oak,Wood,100,0,0\noak,wood,200,0,0", "oak,wood,200,0,0\nOak,Wood,100,0,0"]
        .map(|rows| sheet(&format!("Mesh,Kind,X,Y,Z\n{rows}")).preset.to_bytes());
    assert!(a == b);
}
