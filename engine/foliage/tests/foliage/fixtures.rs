//! Small presets and random play, made without `sin` or `cos` so that pinned hashes hold everywhere.

use std::sync::Arc;

use glam::{Quat, Vec3};
use hemiola_foliage::*;

pub const WOOD: KindId = KindId(0);
pub const FIBER: KindId = KindId(1);

pub fn sapling() -> Mesh {
    let mut mesh = Mesh::new("sapling");
    mesh.push_triangle([Vec3::new(-0.2, 0.0, -0.2), Vec3::new(0.2, 0.0, 0.2), Vec3::Y], [0.1, 0.5, 0.1, 1.0]);
    mesh
}

/// A grid 40 plants wide for each kind, one metre apart. Each kind sprouts 100 a second and grows in 2 s.
pub fn layout(name: &str, kinds: &[(&str, u32)]) -> PresetBuilder {
    let mut builder = Preset::builder(name);
    let species = builder.species(sapling());
    for (&(name, count), offset) in kinds.iter().zip(0_u8..) {
        let kind = builder.kind(name, 100.0, 2.0);
        for place in 0..count {
            let root = Vec3::new((place % 40) as f32 + f32::from(offset) / 4.0, 0.0, (place / 40) as f32);
            builder.plant(species, kind, Transform::at(root));
        }
    }
    builder
}

pub fn grove(wood: u32, fiber: u32) -> Arc<Preset> {
    layout("grove", &[("wood", wood), ("fiber", fiber)]).build().unwrap().into()
}

pub fn plant_ids(garden: &Garden) -> impl Iterator<Item = PlantId> + use<> {
    (0..garden.preset().plants().len() as u32).map(PlantId)
}

pub fn sizes(garden: &Garden, now: Time) -> Vec<u16> {
    plant_ids(garden).map(|plant| garden.size(plant, now)).collect()
}

/// A flat strip 40 m long and 8 m wide. Its clip folds the far half upward about x = 20 in one second.
pub fn hinged_host() -> Host {
    let mut mesh = Mesh::new("strip");
    for x in 0..=40_u32 {
        let far = ((x as f32 - 16.0) / 8.0).clamp(0.0, 1.0);
        mesh.positions.extend([Vec3::new(x as f32, 0.0, -0.5), Vec3::new(x as f32, 0.0, 7.5)]);
        mesh.skins.extend([Skin::blend([(0, 1.0 - far), (1, far)]); 2]);
    }
    mesh.indices = (0..40).flat_map(|x| [0, 1, 2, 2, 1, 3].map(|corner| 2 * x + corner)).collect();
    let joint = |name: &str, parent, x| Joint::new(name, parent, Transform::at(Vec3::X * x));
    let skeleton = Skeleton::new(vec![joint("root", None, 0.0), joint("hinge", Some(0), 20.0)]).unwrap();
    let folded = Quat::from_xyzw(0.0, 0.0, 1.0, 1.0).normalize();
    let mut fold = Track::default();
    fold.rotation = vec![(0.0, Quat::IDENTITY), (1.0, folded)];
    let clip = Clip::new("Fold", 2.0, vec![Track::default(), fold]);
    Host::new(mesh, skeleton, vec![clip]).unwrap()
}

/// One random harvest, build, removal or felling. The garden may refuse it.
pub fn play(garden: &mut Garden, random: &mut fastrand::Rng, now: Time) {
    let removed = &mut Vec::new();
    let volume = Volume::sphere(Vec3::new(random.f32() * 40.0, 0.0, random.f32() * 4.0), random.f32() * 5.0);
    match random.u8(0..5) {
        0 => drop(garden.harvest(KindId(random.u8(0..2)), Share::Percent(random.u8(0..=100)), now, removed)),
        1 => drop(garden.build(volume, random.u32(..), now, removed)),
        2 => drop(garden.fell_volume(volume, now, removed)),
        3 => drop(garden.fell_plant(PlantId(random.u32(0..garden.preset().plants().len() as u32)), now, removed)),
        _ => {
            let structure = garden.structures().nth(random.usize(0..2));
            if let Some(structure) = structure {
                garden.remove(structure.id, now).unwrap();
            }
        }
    }
}

/// Changes a few bytes, or cuts some off.
pub fn mutate(bytes: &[u8], random: &mut fastrand::Rng) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for _ in 0..random.usize(1..4) {
        let at = random.usize(0..bytes.len());
        match random.u8(0..8) {
            0 => bytes.truncate(at + 1),
            1 => drop(bytes.splice(at..at, [0xff; 4])),
            _ => bytes[at] = random.u8(..),
        }
    }
    bytes
}

/// Gives a stored file's body a header that matches it, so that damage reaches the decoder.
pub fn reseal(file: &[u8], body: &[u8]) -> Vec<u8> {
    let step = |hash: u64, word: u64| {
        let value = hash.wrapping_add(0x9e37_79b9_7f4a_7c15) ^ word;
        let value = (value ^ (value >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let value = (value ^ (value >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        value ^ (value >> 31)
    };
    let (words, rest) = body.as_chunks::<8>();
    let tail = rest.iter().fold(0, |word, &byte| word << 8 | u64::from(byte));
    let words = [body.len() as u64].into_iter().chain(words.iter().map(|&word| u64::from_le_bytes(word)));
    let hash = words.chain([tail]).fold(0, step);
    [&file[..12], &(body.len() as u64).to_le_bytes(), &hash.to_le_bytes(), body].concat()
}
