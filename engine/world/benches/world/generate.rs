//! Made-up worlds of any size, all equally dense.

use std::fmt::Write;
use std::fs;
use std::path::Path;

/// A block is a square of this side in metres, with this many actors: one for each 64 m².
const BLOCK: f32 = 253.0;
const ACTORS_A_BLOCK: usize = 1_000;

fn save(folder: &Path, path: &str, text: &str) {
    let path = folder.join(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

/// The side in metres of a world with this many actors.
pub fn side(actors: usize) -> f32 {
    (actors as f32 / ACTORS_A_BLOCK as f32).sqrt().ceil() * BLOCK
}

/// Each block's number and lowest corner.
fn blocks(actors: usize) -> impl Iterator<Item = (usize, f32, f32)> {
    let across = (side(actors) / BLOCK).round() as usize;
    (0..actors / ACTORS_A_BLOCK)
        .map(move |block| (block, (block % across) as f32 * BLOCK, (block / across) as f32 * BLOCK))
}

/// All have a footprint and a property, and every third is solid.
fn prop(text: &mut String, id: &str, index: usize, x: f32, z: f32) {
    let (kind, solid) = [("rock", "solid = true\n"), ("bush", ""), ("flower", "")][index % 3];
    writeln!(text, "\n[actor.{id}]\nkind = \"{kind}\"\nposition = [{x:.2}, 0, {z:.2}]\nyaw = {}", index * 37 % 360)
        .unwrap();
    writeln!(text, "size = [1.5, 1, 2]\n{solid}properties.health = {}", index % 100).unwrap();
}

/// One actor in 50 is a script actor that binds its two neighbours, and one in 10 has a soft reference. In each
/// block, one hard reference ties two actors that may be far apart.
pub fn partitioned(folder: &Path, actors: usize) {
    save(
        folder,
        "world.toml",
        "format = 1\nstreaming.loading_range = 256\nnavigation.cell_size = 2\ncheck.warn_size = 128\n",
    );
    save(
        folder,
        "scripts/door.rhai",
        "bind mat;\nbind door;\nfn on_load() { print(door.health); }\nfn on_mat_overlap() { print(mat); }",
    );
    let mut random = fastrand::Rng::with_seed(1);
    for (block, left, top) in blocks(actors) {
        let (mut text, mut x, mut z) = (String::from("format = 1\n"), 0.0, 0.0);
        for index in 0..ACTORS_A_BLOCK {
            (x, z) = match index % 50 {
                48 | 49 => (x + random.f32() * 6.0, z + random.f32() * 6.0),
                _ => (left + random.f32() * BLOCK, top + random.f32() * BLOCK),
            };
            prop(&mut text, &format!("b{block}-{index}"), index, x, z);
            let earlier = |steps: usize| format!("\"b{block}-{}\"", index - steps);
            match index {
                _ if index % 50 == 49 => {
                    writeln!(text, "script = \"door\"\nbindings = {{ mat = {}, door = {} }}", earlier(1), earlier(2))
                }
                _ if index % 10 == 5 => writeln!(text, "references.friend = {{ soft = {} }}", earlier(5)),
                1 => writeln!(text, "references.owner = {}", earlier(1)),
                _ => Ok(()),
            }
            .unwrap();
        }
        save(folder, &format!("actors/{block}.toml"), &text);
    }
}

/// Each block is a level of its own, with a level script, 499 actors, and 50 instances of a scripted house of 10.
pub fn layered(folder: &Path, actors: usize) {
    save(folder, "layered.toml", "format = 1\nroot = \"main\"\nnavigation.cell_size = 2\n");
    let mut house = String::from("format = 1\nlevel_script = \"house\"\n");
    (0..9).for_each(|index| prop(&mut house, &format!("part{index}"), index, index as f32, 0.0));
    save(folder, "levels/house.toml", &house);
    let script = |switch, door| {
        format!("on(actor(\"{switch}\"), \"overlap\", open);\nfn open() {{ actor(\"{door}\").solid = false; }}")
    };
    save(folder, "scripts/house.rhai", &script("part1", "part0"));
    let (mut main, mut random) = (String::from("format = 1\n"), fastrand::Rng::with_seed(1));
    for (block, left, top) in blocks(actors) {
        writeln!(main, "[instance.b{block}]\nposition = [{left}, 0, {top}]").unwrap();
        let mut text = format!("format = 1\nlevel_script = \"b{block}\"\n");
        (0..499)
            .for_each(|index| prop(&mut text, &format!("p{index}"), index, random.f32() * BLOCK, random.f32() * BLOCK));
        for index in 0..50 {
            let (x, z) = (random.f32() * BLOCK, random.f32() * BLOCK);
            writeln!(text, "[instance.h{index}]\nlevel = \"house\"\nposition = [{x}, 0, {z}]\nyaw = {index}").unwrap();
        }
        save(folder, &format!("levels/b{block}.toml"), &text);
        save(folder, &format!("scripts/b{block}.rhai"), &script("p0", "h0/part0"));
    }
    save(folder, "levels/main.toml", &main);
}
