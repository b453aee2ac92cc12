//! Measures how the time and memory of a preset build grow with its input.
//!
//! `cargo run --release -p hemiola-import --example build_time -- [PLANTS...]`
//!
//! Each input scatters plants over the back of the tortoise from the tests. A run reads the file, numbers and attaches
//! the plants, and encodes the preset.

use std::error::Error;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use glam::{Quat, Vec3};
use hemiola_foliage::{Host, Transform};
use hemiola_import::{Options, load};
use hemiola_trace::{MemoryTag, TrackingAllocator};
use serde_json::{Value, json};

#[global_allocator]
static ALLOCATOR: TrackingAllocator = TrackingAllocator::system();

const TORTOISE: &[u8] = include_bytes!("../tests/import/blender/tortoise.glb");
const RUNS: usize = 7;

type Result<T> = std::result::Result<T, Box<dyn Error>>;
type Writer = fn(&Path, &[Transform]) -> Result<PathBuf>;

fn main() -> Result<()> {
    let mut sizes = std::env::args().skip(1).map(|size| Ok(size.parse()?)).collect::<Result<Vec<usize>>>()?;
    if sizes.is_empty() {
        sizes = vec![10_000, 100_000];
    }
    let folder = tempfile::tempdir()?;
    let level = folder.path().join("tortoise.glb");
    fs::write(&level, TORTOISE)?;
    let host = load(&level, &Options::default())?.preset.host().ok_or("the level has no host")?.clone();
    let mut options = Options::default();
    options.level = Some(level);

    println!("input        plants   p50 ms   max ms  peak MiB  time x  memory x");
    for (name, write) in [("csv", csv as Writer), ("json", json), ("nodes", nodes), ("instances", instances)] {
        let inputs = sizes.iter().map(|size| write(&folder.path().join(size.to_string()), &scatter(&host, *size)));
        let inputs = inputs.collect::<Result<Vec<_>>>()?;
        let tags: Vec<_> = sizes.iter().map(|size| MemoryTag::new(&format!("{name}/{size}"))).collect();
        let mut times = vec![Vec::with_capacity(RUNS); sizes.len()];
        // The sizes take turns, so that a slow spell of the machine falls on all of them.
        for index in (0..RUNS).flat_map(|_| 0..sizes.len()) {
            let (_scope, start) = (tags[index].enter(), Instant::now());
            let preset = load(&inputs[index], &options)?.preset;
            std::hint::black_box(preset.to_bytes());
            times[index].push(start.elapsed().as_secs_f64() * 1000.0);
            assert_eq!(preset.plants().len(), sizes[index]);
        }
        let mut earlier = None;
        for ((size, tag), mut times) in sizes.iter().zip(tags).zip(times) {
            times.sort_by(f64::total_cmp);
            let (p50, max, peak) = (times[RUNS / 2], times[RUNS - 1], tag.peak_bytes() as f64 / f64::from(1 << 20));
            let growth = earlier.replace((p50, peak)).map(|was| format!("{:8.1}{:10.1}", p50 / was.0, peak / was.1));
            println!("{name:10}{size:9}{p50:9.0}{max:9.0}{peak:10.1}{}", growth.unwrap_or_default());
        }
    }
    Ok(())
}

fn scatter(host: &Host, count: usize) -> Vec<Transform> {
    let (mut random, bounds) = (fastrand::Rng::with_seed(1), host.bounds());
    let plant = |_| Transform {
        translation: host.nearest(bounds.min + bounds.size() * Vec3::new(random.f32(), 1.0, random.f32())).point,
        rotation: Quat::from_rotation_y(random.f32() * std::f32::consts::TAU),
        scale: Vec3::splat(0.5 + random.f32()),
    };
    (0..count).map(plant).collect()
}

/// Unreal's CSV, with whole transforms.
fn csv(stem: &Path, plants: &[Transform]) -> Result<PathBuf> {
    let mut text = String::from("---,Mesh,Resource,Transform\n");
    for (row, Transform { translation, rotation, scale }) in plants.iter().enumerate() {
        let ([x, z, y], turn, w, s) = ((translation * 100.0).to_array(), -rotation.y, rotation.w, scale.x);
        writeln!(
            text,
            "Plant_{row},StaticMesh'/Game/Pine.Pine',Wood,\"(Rotation=(X=0.000000,Y=0.000000,Z={turn:.6},W={w:.6}),\
             Translation=(X={x:.6},Y={y:.6},Z={z:.6}),Scale3D=(X={s:.6},Y={s:.6},Z={s:.6}))\""
        )?;
    }
    save(stem.with_extension("csv"), text)
}

/// Unreal's JSON.
fn json(stem: &Path, plants: &[Transform]) -> Result<PathBuf> {
    let row = |Transform { translation, rotation, scale }: &Transform| {
        let ([x, z, y], s) = ((translation * 100.0).to_array(), scale.x);
        let transform = json!({
            "Rotation": {"X": 0, "Y": 0, "Z": -rotation.y, "W": rotation.w},
            "Translation": {"X": x, "Y": y, "Z": z},
            "Scale3D": {"X": s, "Y": s, "Z": s},
        });
        json!({"Mesh": "StaticMesh'/Game/Pine.Pine'", "Resource": "Wood", "Transform": transform}).to_string()
    };
    save(stem.with_extension("json"), format!("[{}]", plants.iter().map(row).collect::<Vec<_>>().join(",\n")))
}

/// A node for each plant, as Blender exports them.
fn nodes(stem: &Path, plants: &[Transform]) -> Result<PathBuf> {
    let (level, buffer, mesh) = bare_tortoise()?;
    let node = |(number, plant): (usize, &Transform)| {
        let (translation, rotation, scale) =
            (plant.translation.to_array(), plant.rotation.to_array(), plant.scale.to_array());
        json!({
            "name": format!("Pine.{number:03}"), "mesh": mesh,
            "translation": translation, "rotation": rotation, "scale": scale,
        })
    };
    save_level(stem, level, buffer, plants.iter().enumerate().map(node))
}

/// One node with `EXT_mesh_gpu_instancing`.
fn instances(stem: &Path, plants: &[Transform]) -> Result<PathBuf> {
    let (mut level, mut buffer, mesh) = bare_tortoise()?;
    let mut accessor = |shape: &str, numbers: Vec<f32>| {
        let view = json!({"buffer": 0, "byteOffset": buffer.len(), "byteLength": numbers.len() * 4});
        buffer.extend(numbers.into_iter().flat_map(f32::to_le_bytes));
        let view = push(&mut level["bufferViews"], view);
        let accessor = json!({"bufferView": view, "componentType": 5126, "count": plants.len(), "type": shape});
        push(&mut level["accessors"], accessor)
    };
    let attributes = json!({
        "TRANSLATION": accessor("VEC3", plants.iter().flat_map(|plant| plant.translation.to_array()).collect()),
        "ROTATION": accessor("VEC4", plants.iter().flat_map(|plant| plant.rotation.to_array()).collect()),
        "SCALE": accessor("VEC3", plants.iter().flat_map(|plant| plant.scale.to_array()).collect()),
    });
    let node = json!({"mesh": mesh, "extensions": {"EXT_mesh_gpu_instancing": {"attributes": attributes}}});
    save_level(stem, level, buffer, [node].into_iter())
}

/// The level's JSON with only the host in its scene, its buffer, and the number of a plant mesh.
fn bare_tortoise() -> Result<(Value, Vec<u8>, usize)> {
    let json_end = 20 + u32::from_le_bytes(TORTOISE[12..16].try_into()?) as usize;
    let mut level: Value = serde_json::from_slice(&TORTOISE[20..json_end])?;
    let find = |list: &str, name: &str| level[list].as_array()?.iter().position(|item| item["name"] == name);
    let (host, pine) = find("nodes", "host").zip(find("meshes", "Pine")).ok_or("the level has changed")?;
    level["scenes"][0]["nodes"] = json!([host]);
    Ok((level, TORTOISE[json_end + 8..].to_vec(), pine))
}

fn push(list: &mut Value, item: Value) -> usize {
    let list = list.as_array_mut().expect("the level has this list");
    list.push(item);
    list.len() - 1
}

fn save_level(stem: &Path, mut level: Value, buffer: Vec<u8>, nodes: impl Iterator<Item = Value>) -> Result<PathBuf> {
    for node in nodes {
        let number = push(&mut level["nodes"], node);
        push(&mut level["scenes"][0]["nodes"], number.into());
    }
    let path = stem.with_extension("bin");
    level["buffers"] = json!([{"byteLength": buffer.len(), "uri": path.file_name().and_then(|name| name.to_str())}]);
    save(path, buffer)?;
    save(stem.with_extension("gltf"), level.to_string())
}

fn save(path: PathBuf, bytes: impl AsRef<[u8]>) -> Result<PathBuf> {
    fs::write(&path, bytes)?;
    Ok(path)
}
