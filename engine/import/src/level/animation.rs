//! glTF animations as clips of linear keys.

use glam::{Quat, Vec3, Vec4};
use gltf_json::animation::{Animation, Interpolation, Property, Sampler};
use gltf_json::validation::Checked::Valid;
use gltf_json::{Index, Node};
use hemiola_foliage::{Clip, Keys, Track};

use super::document::{Document, follow};
use crate::error::{Locate, Result, quoted};
use crate::reading::Reading;

/// A cubic span becomes this many straight ones.
const CUBIC_STEPS: u8 = 4;

/// The animations that move any joint.
pub(super) fn read_clips(
    document: &Document,
    joint_of: impl Fn(Index<Node>) -> Option<u16>,
    reading: &mut Reading,
) -> Result<Vec<Clip>> {
    for (number, animation) in document.root.animations.iter().enumerate() {
        charge(document, animation, &joint_of, reading)
            .at(|| format!("animation {}", quoted(&name(animation, number))))?;
    }
    let mut clips = Vec::new();
    for (number, animation) in document.root.animations.iter().enumerate() {
        let name = name(animation, number);
        let tracks = read_tracks(document, animation, &joint_of).at(|| format!("animation {}", quoted(&name)))?;
        let ends = tracks.iter().flat_map(|track| {
            [
                track.translation.last().map(|key| key.0),
                track.rotation.last().map(|key| key.0),
                track.scale.last().map(|key| key.0),
            ]
        });
        if let Some(seconds) = ends.flatten().reduce(f32::max) {
            clips.push(Clip::new(name, seconds, tracks));
        }
    }
    Ok(clips)
}

fn name(animation: &Animation, number: usize) -> String {
    animation.name.clone().unwrap_or_else(|| format!("clip {number}"))
}

/// Charges for the keys that an animation will give the host, and reports its morphs of the host.
fn charge(
    document: &Document,
    animation: &Animation,
    joint_of: impl Fn(Index<Node>) -> Option<u16>,
    reading: &mut Reading,
) -> Result<()> {
    let mut moves = false;
    for channel in &animation.channels {
        if !matches!(channel.target.path, Valid(Property::Translation | Property::Rotation | Property::Scale)) {
            let place = || format!("one of {}", quoted(animation.name.as_deref().unwrap_or("an animation")));
            reading
                .flaws
                .note("animation channels move no node, such as those of morph weights, and are left out", place);
        } else if joint_of(channel.target.node).is_some() {
            let sampler = follow(&animation.samplers, channel.sampler, "sampler")?;
            let keys_a_span = match sampler.interpolation {
                Valid(Interpolation::CubicSpline) => CUBIC_STEPS,
                Valid(Interpolation::Step) => 2,
                _ => 1,
            };
            reading.totals.keys.charge(document.count(sampler.input).saturating_mul(keys_a_span.into()))?;
            moves = true;
        }
    }
    reading.totals.clips.charge(moves.into())
}

fn read_tracks(
    document: &Document,
    animation: &Animation,
    joint_of: impl Fn(Index<Node>) -> Option<u16>,
) -> Result<Vec<Track>> {
    let mut tracks = Vec::new();
    for channel in &animation.channels {
        let Some(joint) = joint_of(channel.target.node).map(usize::from) else { continue };
        tracks.resize(tracks.len().max(joint + 1), Track::default());
        let sampler = follow(&animation.samplers, channel.sampler, "sampler")?;
        let rotation = |parts| Quat::from_vec4(Vec4::from(parts).normalize_or(Vec4::W));
        match channel.target.path {
            Valid(Property::Translation) => tracks[joint].translation = read_keys(document, sampler, Vec3::from)?,
            Valid(Property::Rotation) => tracks[joint].rotation = read_keys(document, sampler, rotation)?,
            Valid(Property::Scale) => tracks[joint].scale = read_keys(document, sampler, Vec3::from)?,
            _ => {}
        }
    }
    Ok(tracks)
}

fn read_keys<const N: usize, T>(document: &Document, sampler: &Sampler, convert: fn([f32; N]) -> T) -> Result<Keys<T>> {
    let (times, values) = (document.read::<1>(sampler.input)?, document.read::<N>(sampler.output)?);
    // A cubic key is an incoming tangent, a value and an outgoing tangent.
    let cubic = sampler.interpolation == Valid(Interpolation::CubicSpline);
    let (stride, offset) = if cubic { (3, 1) } else { (1, 0) };
    if values.len() != times.len() * stride {
        return Err(format!("a sampler has {} times but {} values", times.len(), values.len()));
    }
    let mut keys = Vec::with_capacity(times.len());
    for (key, &[start]) in times.iter().enumerate() {
        let from = values[key * stride + offset];
        keys.push((start, convert(from)));
        let Some(&[end]) = times.get(key + 1) else { break };
        if cubic {
            let [leaving, arriving, to] = [2, 3, 4].map(|later| values[key * 3 + later]);
            for t in (1..CUBIC_STEPS).map(|step| f32::from(step) / f32::from(CUBIC_STEPS)) {
                let (eased, bulge) = (t * t * (3.0 - 2.0 * t), (end - start) * t * (1.0 - t));
                let part =
                    |i: usize| from[i] + (to[i] - from[i]) * eased + bulge * (leaving[i] * (1.0 - t) - arriving[i] * t);
                keys.push((start + (end - start) * t, convert(std::array::from_fn(part))));
            }
        } else if sampler.interpolation == Valid(Interpolation::Step) {
            keys.push((end, convert(from)));
        }
    }
    Ok(keys)
}
