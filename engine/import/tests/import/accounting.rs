//! No slip in a valid file loses or moves a plant without an error, unless it leaves another valid file.
//!
//! The slips leave digits, points and signs alone, since a changed number is another valid file.

use fastrand::Rng;
use hemiola_import::{Imported, Options, load};
use serde_json::{Value, json};

use crate::fixtures::*;

fn placements(imported: &Imported) -> Vec<String> {
    let mut all: Vec<_> = imported.preset.plants().iter().map(|plant| format!("{:?}", plant.transform)).collect();
    all.sort();
    all
}

/// `make` gives a valid file and the same after a slip. Some slips must be harmless, some warned of, and some refused.
fn assert_accounted(name: &str, mut make: impl FnMut(&mut Rng) -> [String; 2]) {
    let (folder, mut outcomes) = (Folder::new(), [0; 3]);
    for seed in 0..fuzz_rounds() {
        let texts = make(&mut Rng::with_seed(seed));
        let [valid, slipped] = texts.each_ref().map(|text| {
            let outcome = load(folder.write(name, text), &Options::default());
            std::fs::remove_file(folder.path(name)).unwrap();
            outcome
        });
        let valid = valid.unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        // Every table here has that warning, and a slip in a name changes it.
        let is_new = |warning: &String| !valid.warnings.contains(warning) && !warning.contains("stand-ins");
        outcomes[match slipped {
            Ok(slipped) if slipped.warnings.iter().any(is_new) => {
                // What is left may be valid: fewer nodes or triangles, a row twice or commented out, or a heading
                // that is cut into two of no meaning.
                let says = |text: &str| slipped.warnings.iter().any(|warning| warning.contains(text));
                let is_valid = ["default scene", "have no mesh", "no primitives", "exact copies"].into_iter().any(says)
                    || (says("fewer cells") && says("not used"))
                    || texts[1].contains("\n# ");
                if !is_valid {
                    assert_eq!(
                        placements(&valid),
                        placements(&slipped),
                        "seed {seed}: {:?}\n{}",
                        slipped.warnings,
                        texts[1]
                    );
                }
                1
            }
            Ok(slipped) => {
                assert_eq!(placements(&valid), placements(&slipped), "seed {seed}:\n{}\n{}", texts[0], texts[1]);
                0
            }
            Err(_) => 2,
        }] += 1;
    }
    assert!(outcomes.iter().all(|count| *count > 0), "{outcomes:?}");
}

fn slip(text: &str, random: &mut Rng) -> String {
    const PIECES: [&str; 16] =
        ["\"", "\"", "\n", "\r", "\t", "|", ";", "#", "# ", "(", ")", "}", "]", "k", "=", "\n\n"];
    let (mut text, piece) = (text.to_owned(), PIECES[random.usize(..PIECES.len())]);
    let lines: Vec<_> = text.match_indices('\n').map(|(at, _)| at + 1).chain([0]).collect();
    let (at, line) = (random.usize(..text.len()), lines[random.usize(..lines.len())]);
    let is_safe = |letter: char| !letter.is_ascii_digit() && !"-.".contains(letter);
    match random.u8(..8) {
        0..3 => text.insert_str(at, piece),
        3 => text.insert_str(line, piece),
        4 => {
            let header = text.lines().next().unwrap_or_default().to_owned();
            text.insert_str(line, &format!("{}\n", [&header[..], "Total", "North bed", ""][random.usize(..4)]));
        }
        5 if text[at..].starts_with(is_safe) => text.replace_range(at..=at, piece),
        _ if text[at..].starts_with(is_safe) => _ = text.remove(at),
        _ => {}
    }
    text
}

fn numbers(random: &mut Rng) -> [i32; 5] {
    [random.i32(-9000..9000), random.i32(-9000..9000), random.i32(1..900), random.i32(1..180), random.i32(2..5)]
}

#[test]
fn in_a_sheet() {
    assert_accounted("a.csv", |random| {
        let (form, separator) = (random.usize(..4), [",", ";", "\t"][random.usize(..3)]);
        let header = [
            "Mesh|X|Y|Z|Yaw|Scale|Name",
            "Name|X (m)|Y (m)|Z (m)|Yaw (deg)|Scale (%)|Mesh",
            "---|Mesh|Location|Rotation|Scale",
            "Mesh|Kind|Transform",
        ][form];
        let rows = (0..random.usize(1..6)).map(|row| {
            let [x, y, z, yaw, scale] = numbers(random);
            match form {
                0 => format!("Oak|{x}|{y}|{z}|{yaw}|{scale}|\"Old Tom\""),
                1 => format!("{row}|{x}|{y}|{z}|{yaw}|{scale}0|Fern"),
                2 => format!("Row_{row}|/Game/Oak.Oak|\"(X={x},Y={y},Z={z})\"|(Yaw={yaw})|{scale}"),
                _ => format!("Oak|Wood|\"(Translation=(X={x},Y={y},Z={z}),Scale3D=(X={scale}))\""),
            }
        });
        let text = rows.fold(format!("{header}\n"), |text, row| text + row.as_str() + "\n").replace('|', separator);
        [text.clone(), slip(&text, random)]
    });
}

/// Misspells a key, or moves half of a list under a new one.
fn slip_in_tree(value: &mut Value, random: &mut Rng) {
    match value {
        Value::Array(items) if items.iter().any(Value::is_object) => {
            let at = random.usize(..items.len());
            slip_in_tree(&mut items[at], random);
        }
        Value::Object(members) if !members.is_empty() => {
            let key = members.keys().nth(random.usize(..members.len())).unwrap().clone();
            match (random.u8(..4), &mut members[&key]) {
                (0, Value::Array(items)) if items.iter().all(Value::is_object) => {
                    let rest = items.split_off(items.len() / 2);
                    members.insert("items".into(), rest.into());
                }
                (1.., inner @ (Value::Array(_) | Value::Object(_))) if random.u8(..4) > 0 => {
                    slip_in_tree(inner, random)
                }
                _ => {
                    let inner = members.remove(&key).unwrap();
                    members.insert(format!("{key}k"), inner);
                }
            }
        }
        _ => {}
    }
}

#[test]
fn in_a_json_table() {
    assert_accounted("a.json", |random| {
        let rows = (0..random.usize(1..6)).map(|_| match (numbers(random), random.bool()) {
            ([x, y, z, yaw, scale], true) => json!({"Mesh": "Oak", "X": x, "Y": y, "Z": z, "Yaw": yaw, "Scale": scale}),
            ([x, y, z, yaw, _], false) => {
                json!({"Mesh": "Oak", "Location": {"X": x, "Y": y, "Z": z}, "Rotation": {"Yaw": yaw}})
            }
        });
        let rows: Vec<_> = rows.collect();
        let mut table =
            [json!(rows), json!({"plants": rows}), json!({"Rows": {"A": rows[0]}})][random.usize(..3)].clone();
        let text = table.to_string();
        slip_in_tree(&mut table, random);
        [text.clone(), if random.bool() { table.to_string() } else { slip(&text, random) }]
    });
}

#[test]
fn in_a_level() {
    let mut valid = Gltf::rich();
    valid.json["scenes"] = json!([{"nodes": [1, 2, 3, 5, 7]}]);
    // These are the user's own, so a misspelt one cannot be told from another tool's.
    valid.json["nodes"][7].as_object_mut().unwrap().remove("extras");
    assert_accounted("a.gltf", |random| {
        let mut level = valid.clone();
        match random.u8(..8) {
            0 => _ = level.json["scenes"][0]["nodes"].as_array_mut().unwrap().remove(random.usize(..5)),
            1 => {
                _ = level.json["nodes"][random.usize(3..7)]
                    .as_object_mut()
                    .unwrap()
                    .remove(["mesh", "children"][random.usize(..2)])
            }
            2..5 => slip_in_tree(&mut level.json["nodes"], random),
            _ => slip_in_tree(&mut level.json, random),
        }
        [valid.text(), level.text()]
    });
}

#[test]
fn a_sign_between_two_numbers_does_not_name_a_part() {
    for cell in ["2=0", "2:1"] {
        let outcome = open("a.csv", format!("Mesh,X,Y,Z,Scale\nOak,0,0,0,{cell}\n"), &Options::default());
        assert_fails(outcome, "should be Name=value");
    }
}
