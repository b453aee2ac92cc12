//! The preset file: everything in a [`Preset`], with its numbers and attachments as they were built.
//!
//! These structures are the format. A change to one needs a new version.

use std::sync::Arc;

use glam::{Quat, Vec2, Vec3};
use serde::{Deserialize, Serialize};

use super::builder::{check_counts, push_kind};
use crate::envelope::Envelope;
use crate::{
    Clip, ContentError, FormatError, Growth, Host, Joint, KindId, Material, Mesh, Part, Plant, Preset, Sampler,
    Skeleton, Skin, SpeciesId, Texture, Track, Transform, Wrap,
};

const PRESET: Envelope = Envelope { name: "preset", magic: *b"HMLPRSET", version: 3 };
/// Each version adds to the end of the body: 2 the samplers, and 3 the levels of detail. A preset is written in the
/// oldest that holds it, so that its bytes and its hash stay as they were.
const WITHOUT_LEVELS: Envelope = Envelope { version: 2, ..PRESET };
const WITHOUT_SAMPLERS: Envelope = Envelope { version: 1, ..PRESET };
/// By their stored numbers.
const WRAPS: [Wrap; 3] = [Wrap::Repeat, Wrap::Clamp, Wrap::Mirror];

/// Translation, rotation and scale.
type StoredTransform = ([f32; 3], [f32; 4], [f32; 3]);
/// Joints and weights.
type StoredSkin = ([u16; 4], [f32; 4]);
/// The wraps and whether it is nearest. There is one for each part: the host's, each species', and each level's.
type StoredSampler = ([u8; 2], bool);
/// For each species: whether it is rigid, and its levels of detail.
type StoredLevels = (bool, Vec<StoredMesh>);
/// The keys of translation, rotation and scale.
type StoredTrack = (Vec<(f32, [f32; 3])>, Vec<(f32, [f32; 4])>, Vec<(f32, [f32; 3])>);

#[derive(Serialize, Deserialize)]
struct StoredPreset<'a> {
    /// Width, height and texels.
    #[serde(borrow)]
    textures: Vec<(u32, u32, &'a [u8])>,
    host: Option<StoredHost>,
    species: Vec<StoredMesh>,
    kinds: Vec<StoredKind>,
}

#[derive(Serialize, Deserialize)]
struct StoredKind {
    name: String,
    sprout_interval: u32,
    grow_ms: u32,
    /// The species, transform and skin of each plant, in order of number.
    plants: Vec<(u16, StoredTransform, StoredSkin)>,
}

#[derive(Serialize, Deserialize)]
struct StoredHost {
    mesh: StoredMesh,
    /// Name, parent and rest transform.
    joints: Vec<(String, Option<u16>, StoredTransform)>,
    /// Name, seconds and tracks.
    clips: Vec<(String, f32, Vec<StoredTrack>)>,
}

#[derive(Serialize, Deserialize)]
struct StoredMesh {
    name: String,
    positions: Vec<[f32; 3]>,
    normals: Vec<[f32; 3]>,
    colors: Vec<[f32; 4]>,
    uvs: Vec<[f32; 2]>,
    skins: Vec<StoredSkin>,
    indices: Vec<u32>,
    parts: Vec<StoredPart>,
}

#[derive(Serialize, Deserialize)]
struct StoredPart {
    indices: (u32, u32),
    color: [f32; 4],
    texture: Option<usize>,
    alpha_cutoff: f32,
    double_sided: bool,
}

impl Preset {
    /// The bytes of a preset file. Equal content gives equal bytes: the preset's name is the file's, and is not in them.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut textures = Vec::new();
        let host = self.host.as_deref().map(|host| store_host(host, &mut textures));
        let species = self.species.iter().map(|mesh| store_mesh(mesh, &mut textures)).collect();
        let levels: Vec<_> = self.species.iter().map(|mesh| store_levels(mesh, &mut textures)).collect();
        let store_plant = |plant: &Plant| {
            (plant.species.0, store_transform(plant.transform), (plant.skin.joints, plant.skin.weights))
        };
        let kinds = self.kinds.iter().map(|kind| StoredKind {
            name: kind.name.clone(),
            sprout_interval: kind.growth.sprout_interval,
            grow_ms: kind.growth.grow_ms,
            plants: self.plants[kind.plants()].iter().map(store_plant).collect(),
        });
        let textures = textures.into_iter().map(|texture| (texture.width, texture.height, &texture.rgba[..])).collect();
        let stored = StoredPreset { textures, host, species, kinds: kinds.collect() };
        let meshes = self.host.as_deref().map(Host::mesh).into_iter().chain(self.species.iter());
        let meshes = meshes.chain(self.species.iter().flat_map(|mesh| &mesh.levels));
        let store = |sampler: Sampler| (sampler.wrap.map(|wrap| wrap as u8), sampler.nearest);
        let samplers: Vec<StoredSampler> =
            meshes.flat_map(|mesh| &mesh.parts).map(|part| store(part.material.sampler)).collect();
        if levels.iter().any(|(rigid, levels)| *rigid || !levels.is_empty()) {
            PRESET.seal(&(stored, samplers, levels))
        } else if samplers.iter().any(|sampler| *sampler != store(Sampler::default())) {
            WITHOUT_LEVELS.seal(&(stored, samplers))
        } else {
            WITHOUT_SAMPLERS.seal(&stored)
        }
    }

    /// Reads a preset file, and checks it as [`PresetBuilder::build`](crate::PresetBuilder::build) would.
    pub fn from_bytes(name: impl Into<String>, bytes: &[u8]) -> Result<Self, FormatError> {
        let (stored, samplers, levels): (StoredPreset, Vec<StoredSampler>, Vec<StoredLevels>) =
            match Envelope::version_of(bytes) {
                Some(1) => (WITHOUT_SAMPLERS.open(bytes)?, Vec::new(), Vec::new()),
                Some(2) => WITHOUT_LEVELS.open(bytes).map(|(stored, samplers)| (stored, samplers, Vec::new()))?,
                _ => PRESET.open(bytes)?,
            };
        let samplers = &mut samplers.into_iter();
        let plant_count = stored.kinds.iter().map(|kind| kind.plants.len()).sum();
        check_counts(stored.species.len(), stored.kinds.len(), plant_count)?;
        let load_texture =
            |(width, height, rgba): (_, _, &[u8])| Arc::new(Texture { width, height, rgba: rgba.into() });
        let textures: Vec<_> = stored.textures.into_iter().map(load_texture).collect();
        let host = stored.host.map(|host| load_host(host, &textures, samplers)).transpose()?;
        let mut species = stored
            .species
            .into_iter()
            .map(|mesh| load_mesh(mesh, &textures, samplers))
            .collect::<Result<Vec<_>, _>>()?;
        for (mesh, (rigid, levels)) in species.iter_mut().zip(levels) {
            mesh.rigid = rigid;
            mesh.levels =
                levels.into_iter().map(|level| load_mesh(level, &textures, samplers)).collect::<Result<_, _>>()?;
        }
        let joint_count = host.as_ref().map_or(1, |host| host.skeleton().joints().len());

        let (mut kinds, mut plants) = (Vec::new(), Vec::with_capacity(plant_count));
        for (stored, kind) in stored.kinds.into_iter().zip((0..=u8::MAX).map(KindId)) {
            let count = stored.plants.len() as u32;
            push_kind(&mut kinds, stored.name, Growth::new(stored.sprout_interval, stored.grow_ms, count), count)?;
            for ((mesh, transform, (joints, weights)), number) in stored.plants.into_iter().zip(0..) {
                let (transform, skin) = (load_transform(transform), Skin { joints, weights });
                let invalid = |problem| ContentError::invalid(format!("plant {}", plants.len()), problem);
                transform.check_placement().map_err(invalid)?;
                if mesh as usize >= species.len() || !skin.fits(joint_count) {
                    return Err(invalid("its mesh or its joints do not exist").into());
                }
                plants.push(Plant { transform, skin, number, species: SpeciesId(mesh), kind });
            }
        }
        Ok(Self::assemble(name.into(), host.map(Arc::new), species, kinds, plants))
    }

    /// Checks the header of a preset file, and returns its hash of all the content.
    pub fn content_hash(bytes: &[u8]) -> Result<u64, FormatError> {
        PRESET.check(bytes)
    }
}

fn convert<A: Copy, B: From<A>>(values: &[A]) -> Vec<B> {
    values.iter().map(|&value| value.into()).collect()
}

fn convert_keys<A: Copy, B>(keys: &[(f32, A)], value: fn(A) -> B) -> Vec<(f32, B)> {
    keys.iter().map(|key| (key.0, value(key.1))).collect()
}

fn store_transform(transform: Transform) -> StoredTransform {
    (transform.translation.into(), transform.rotation.into(), transform.scale.into())
}

fn load_transform((translation, rotation, scale): StoredTransform) -> Transform {
    Transform { translation: translation.into(), rotation: Quat::from_array(rotation), scale: scale.into() }
}

fn store_mesh<'a>(mesh: &'a Mesh, textures: &mut Vec<&'a Texture>) -> StoredMesh {
    let mut number = |texture: &'a Texture| {
        textures.iter().position(|&known| std::ptr::eq(known, texture) || known == texture).unwrap_or_else(|| {
            textures.push(texture);
            textures.len() - 1
        })
    };
    let parts = mesh.parts.iter().map(|Part { indices, material }| StoredPart {
        indices: (indices.start, indices.end),
        color: material.color,
        texture: material.texture.as_deref().map(&mut number),
        alpha_cutoff: material.alpha_cutoff,
        double_sided: material.double_sided,
    });
    StoredMesh {
        name: mesh.name.clone(),
        positions: convert(&mesh.positions),
        normals: convert(&mesh.normals),
        colors: mesh.colors.clone(),
        uvs: convert(&mesh.uvs),
        skins: mesh.skins.iter().map(|skin| (skin.joints, skin.weights)).collect(),
        indices: mesh.indices.clone(),
        parts: parts.collect(),
    }
}

fn store_levels<'a>(mesh: &'a Mesh, textures: &mut Vec<&'a Texture>) -> StoredLevels {
    (mesh.rigid, mesh.levels.iter().map(|level| store_mesh(level, textures)).collect())
}

fn load_mesh(
    stored: StoredMesh,
    textures: &[Arc<Texture>],
    samplers: &mut impl Iterator<Item = StoredSampler>,
) -> Result<Mesh, FormatError> {
    let load_part = |StoredPart { indices, color, texture, alpha_cutoff, double_sided }| {
        let find = |number| textures.get(number).cloned().ok_or(FormatError::Damaged("a texture is missing"));
        let ([u, v], nearest) = samplers.next().unwrap_or_default();
        let wrap = |number: u8| WRAPS.get(number as usize).copied().ok_or(FormatError::Damaged("a sampler is unknown"));
        let sampler = Sampler { wrap: [wrap(u)?, wrap(v)?], nearest };
        let material = Material { color, texture: texture.map(find).transpose()?, sampler, alpha_cutoff, double_sided };
        Ok(Part { indices: indices.0..indices.1, material })
    };
    let mesh = Mesh {
        name: stored.name,
        positions: convert(&stored.positions),
        normals: convert(&stored.normals),
        colors: stored.colors,
        uvs: convert::<_, Vec2>(&stored.uvs),
        skins: stored.skins.into_iter().map(|(joints, weights)| Skin { joints, weights }).collect(),
        indices: stored.indices,
        parts: stored.parts.into_iter().map(load_part).collect::<Result<_, FormatError>>()?,
        ..Mesh::default()
    };
    mesh.validate()?;
    Ok(mesh)
}

fn store_host<'a>(host: &'a Host, textures: &mut Vec<&'a Texture>) -> StoredHost {
    let store_track = |track: &Track| {
        (
            convert_keys(&track.translation, Vec3::into),
            convert_keys(&track.rotation, Quat::into),
            convert_keys(&track.scale, Vec3::into),
        )
    };
    let store_joint = |joint: &Joint| (joint.name.clone(), joint.parent, store_transform(joint.rest));
    let store_clip = |clip: &Clip| (clip.name.clone(), clip.seconds, clip.tracks.iter().map(store_track).collect());
    StoredHost {
        mesh: store_mesh(host.mesh(), textures),
        joints: host.skeleton().joints().iter().map(store_joint).collect(),
        clips: host.clips().iter().map(store_clip).collect(),
    }
}

fn load_host(
    stored: StoredHost,
    textures: &[Arc<Texture>],
    samplers: &mut impl Iterator<Item = StoredSampler>,
) -> Result<Host, FormatError> {
    let load_track = |(translation, rotation, scale): &StoredTrack| Track {
        translation: convert_keys(translation, Vec3::from),
        rotation: convert_keys(rotation, Quat::from_array),
        scale: convert_keys(scale, Vec3::from),
    };
    let joints =
        stored.joints.into_iter().map(|(name, parent, rest)| Joint { name, parent, rest: load_transform(rest) });
    let clips = stored.clips.into_iter();
    let clips =
        clips.map(|(name, seconds, tracks)| Clip { name, seconds, tracks: tracks.iter().map(load_track).collect() });
    Ok(Host::new(load_mesh(stored.mesh, textures, samplers)?, Skeleton::new(joints.collect())?, clips.collect())?)
}
