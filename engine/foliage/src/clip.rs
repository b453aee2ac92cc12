//! Keyframed animation.

use glam::{Quat, Vec3};

use crate::{ContentError, Transform};

/// Pairs of a time in seconds and a value, in order of time and interpolated linearly. Two keys at one time jump.
pub type Keys<T> = Vec<(f32, T)>;

/// The motion of one joint relative to its parent. A part with no keys stays at rest.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Track {
    /// In metres.
    pub translation: Keys<Vec3>,
    /// Unit quaternions.
    pub rotation: Keys<Quat>,
    /// Along each local axis.
    pub scale: Keys<Vec3>,
}

/// A looping animation of a [`Skeleton`](crate::Skeleton).
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Clip {
    /// For example `walk`.
    pub name: String,
    /// The length of the loop.
    pub seconds: f32,
    /// Track `j` moves joint `j`. Joints past the last track stay at rest.
    pub tracks: Vec<Track>,
}

impl Clip {
    /// A loop of this length, with a track for each of the first joints.
    pub fn new(name: impl Into<String>, seconds: f32, tracks: Vec<Track>) -> Self {
        Self { name: name.into(), seconds, tracks }
    }

    /// A joint's transform relative to its parent, `seconds` into the loop.
    pub fn sample(&self, joint: usize, rest: Transform, seconds: f32) -> Transform {
        let Some(track) = self.tracks.get(joint) else { return rest };
        let time = if self.seconds > 0.0 { seconds.rem_euclid(self.seconds) } else { 0.0 };
        Transform {
            translation: interpolate(&track.translation, time, Vec3::lerp).unwrap_or(rest.translation),
            rotation: interpolate(&track.rotation, time, Quat::slerp).unwrap_or(rest.rotation),
            scale: interpolate(&track.scale, time, Vec3::lerp).unwrap_or(rest.scale),
        }
    }

    pub(crate) fn validate(&self, joint_count: usize) -> Result<(), ContentError> {
        let invalid = |problem| Err(ContentError::invalid(format!("clip \"{}\"", self.name), problem));
        if !(self.seconds.is_finite() && self.seconds >= 0.0) {
            return invalid(format!("its length is {} s", self.seconds));
        }
        if self.tracks.len() > joint_count {
            return invalid(format!("it has {} tracks for {joint_count} joints", self.tracks.len()));
        }
        let sound = |track: &Track| {
            sound_keys(&track.translation, Vec3::is_finite)
                && sound_keys(&track.rotation, Quat::is_finite)
                && sound_keys(&track.scale, Vec3::is_finite)
        };
        match self.tracks.iter().position(|track| !sound(track)) {
            Some(joint) => invalid(format!("the keys of joint {joint} are out of order, or hold NaN or infinity")),
            None => Ok(()),
        }
    }
}

fn sound_keys<T: Copy>(keys: &[(f32, T)], finite: fn(T) -> bool) -> bool {
    keys.iter().all(|&(time, value)| time.is_finite() && finite(value)) && keys.is_sorted_by(|a, b| a.0 <= b.0)
}

fn interpolate<T: Copy>(keys: &[(f32, T)], time: f32, mix: impl Fn(T, T, f32) -> T) -> Option<T> {
    let next = keys.partition_point(|key| key.0 <= time);
    let &(start, from) = keys.get(next.saturating_sub(1))?;
    match keys.get(next) {
        Some(&(end, to)) if next > 0 => Some(mix(from, to, (time - start) / (end - start))),
        _ => Some(from),
    }
}
