//! Seeded damage to every kind of input.

use fastrand::Rng;
use hemiola_foliage::Preset;
use hemiola_import::{Options, load};
use serde_json::{Value, json};

use crate::fixtures::*;

/// Each damaged file is refused in one line, or gives a preset whose file opens. Both must happen.
fn fuzz(name: &str, mut damaged: impl FnMut(&mut Rng) -> Vec<u8>) {
    let rounds = fuzz_rounds();
    let (folder, mut opened) = (Folder::new(), 0);
    for seed in 0..rounds {
        let path = folder.write(name, damaged(&mut Rng::with_seed(seed)));
        let outcome = std::panic::catch_unwind(|| load(&path, &Options::default()));
        std::fs::remove_file(path).unwrap();
        match outcome.unwrap_or_else(|_| panic!("seed {seed} panicked")) {
            Ok(imported) => {
                Preset::from_bytes(name, &imported.preset.to_bytes())
                    .unwrap_or_else(|error| panic!("seed {seed}: {error}"));
                opened += 1;
            }
            Err(error) => assert!(!error.to_string().contains('\n'), "seed {seed}: {error}"),
        }
    }
    assert!((rounds / 20..rounds * 19 / 20).contains(&opened), "{opened} of {rounds} opened");
}

fn damage_bytes(bytes: &[u8], random: &mut Rng) -> Vec<u8> {
    const PIECES: [&str; 16] =
        [",", ";", "\"", "\n", "\r", "(", ")", "=", "-", "e99", ".", "é", "\u{a0}", " ", "\0", "NaN"];
    let mut bytes = bytes.to_vec();
    for _ in 0..random.usize(1..4) {
        let at = random.usize(..bytes.len());
        match random.u8(..8) {
            0 => bytes.truncate(at + 1),
            1 if bytes.len() > 1 => _ = bytes.remove(at),
            2..6 => _ = bytes.splice(at..at, PIECES[random.usize(..PIECES.len())].bytes()),
            _ => bytes[at] = random.u8(..),
        }
    }
    bytes
}

/// Changes or removes one value, so that the damage gets past the parser.
fn damage_value(value: &mut Value, random: &mut Rng) {
    match value {
        Value::Array(items) if !items.is_empty() => {
            let at = random.usize(..items.len());
            if random.u8(..12) == 0 { _ = items.remove(at) } else { damage_value(&mut items[at], random) }
        }
        Value::Object(members) if !members.is_empty() => {
            let key = members.keys().nth(random.usize(..members.len())).unwrap().clone();
            if random.u8(..12) == 0 { _ = members.remove(&key) } else { damage_value(&mut members[&key], random) }
        }
        _ => {
            let odd =
                json!([-1, 1e-30, 1e30, 5121, 5125, 70_000, u32::MAX, u64::MAX, "", "VEC4", "SCALAR", null, [], {}]);
            *value = if random.bool() { json!(random.u8(..12)) } else { odd[random.usize(..14)].clone() };
        }
    }
}

#[test]
fn damaged_sheets() {
    let sheets = [
        "Title;;\nMesh;Kind;X (m);Y;Z;Yaw;Scale\nOak;Wood;1.200,5;2;3;90;1,5\nÉpi;;4;5;6;;\n",
        "---,Mesh,Transform\nA,StaticMesh'/Game/Oak.Oak',\"(Rotation=(Z=1,W=1),Translation=(X=1.5, Y=2),Scale3D=(Z=2))\"\n",
        "Mesh\tP\torient\tRotator\nOak\t[1, 2, 3]\t(0,0,0,1)\t\nFern\tX=1 Y=2\t\t(Pitch=3,5,Yaw=4)\n",
    ];
    fuzz("a.csv", |random| damage_bytes(sheets[random.usize(..3)].as_bytes(), random));
}

#[test]
fn damaged_json_tables() {
    let table = json!({"Rows": [
        {"Mesh": {"AssetPathName": "/Game/Oak.Oak"}, "Transform": {"Rotation": {"Z": 1, "W": 1}, "Translation": {"X": 1}}},
        {"Mesh": "Fern", "Kind": "Fiber", "Location": [1, 2, 3], "Rotation": "(Yaw=4)", "Scale": 2},
    ]});
    fuzz("a.json", |random| {
        let mut table = table.clone();
        damage_value(&mut table, random);
        if random.bool() { table.to_string().into() } else { damage_bytes(table.to_string().as_bytes(), random) }
    });
}

#[test]
fn damaged_level_structure() {
    let level = Gltf::rich();
    fuzz("a.glb", |random| {
        let mut level = level.clone();
        (0..random.usize(1..4)).for_each(|_| damage_value(&mut level.json, random));
        level.binary()
    });
}

#[test]
fn damaged_level_bytes() {
    let level = Gltf::rich();
    fuzz("a.glb", |random| {
        let mut level = level.clone();
        for _ in 0..random.usize(1..6) {
            let at = random.usize(..level.buffer.len());
            level.buffer[at] = random.u8(..);
        }
        if random.bool() { level.binary() } else { damage_bytes(&level.binary(), random) }
    });
}

#[test]
fn damaged_draco_data() {
    let bytes = std::fs::read(export("leaf_cards_draco.glb")).unwrap();
    let streams: Vec<usize> = (0..bytes.len()).filter(|&at| bytes[at..].starts_with(b"DRACO")).collect();
    let folder = Folder::new();
    let refused = (0..fuzz_rounds() / 20).filter(|&seed| {
        let (mut bytes, mut random) = (bytes.clone(), Rng::with_seed(seed));
        bytes[streams[random.usize(..streams.len())] + random.usize(..390)] = random.u8(..);
        load(folder.write("a.glb", bytes), &Options::default()).is_err()
    });
    assert!(refused.count() > 0);
}
