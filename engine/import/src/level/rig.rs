//! A skeleton of just the nodes that move the host.
//!
//! A level shows its joints in one pose, and its skins were bound in another. Where the two differ, a vertex on
//! several joints only follows a clip exactly if the host is kept in the second, the *bind pose*.

use std::collections::{BTreeSet, HashMap};

use glam::{DAffine3, DQuat, Vec3};
use hemiola_foliage::{Clip, Joint, MAX_JOINTS, Track, Transform};

use super::tree::{Tree, decompose, is_sheared};
use crate::error::Result;

pub(super) struct Rig<'a> {
    tree: &'a Tree<'a>,
    to_rest: DAffine3,
    pub joints: Vec<Joint>,
    /// Each joint relative to its parent, as the level shows it.
    pub shown: Vec<Transform>,
    /// From an entry of the tree to its joint.
    pub joint_of: HashMap<usize, u16>,
    /// For each entry: the nearest joint at or above it, and its transform relative to that or to rest space.
    carriers: Vec<(Option<u16>, DAffine3)>,
    /// The joint that stands for the still nodes down to an entry; for `None`, the root of rest space.
    still: HashMap<Option<usize>, u16>,
    /// Each joint in rest space, if the host is kept in its bind pose.
    bound: Option<Vec<DAffine3>>,
}

fn matrix(Transform { translation, rotation, scale }: Transform) -> DAffine3 {
    DAffine3::from_scale_rotation_translation(scale.as_dvec3(), rotation.as_dquat(), translation.as_dvec3())
}

impl<'a> Rig<'a> {
    /// With a joint for each of the `moving` entries.
    pub fn new(tree: &'a Tree<'a>, to_rest: DAffine3, moving: &BTreeSet<usize>) -> Result<Self> {
        let (joints, shown, joint_of, carriers, still) = Default::default();
        let mut rig = Self { tree, to_rest, joints, shown, joint_of, carriers, still, bound: None };
        for (place, entry) in tree.entries.iter().enumerate() {
            let (mut parent, between) = entry.parent.map_or((None, to_rest), |parent| rig.carriers[parent]);
            if !moving.contains(&place) {
                rig.carriers.push((parent, between * entry.local));
                continue;
            }
            // Its keys are relative to its parent node, so that must be a joint too.
            if !between.abs_diff_eq(DAffine3::IDENTITY, 1e-6) {
                parent = Some(rig.still_joint(entry.parent, parent, between)?);
            }
            let joint = rig.add(entry.name(), parent, entry.parts())?;
            rig.joint_of.insert(place, joint);
            rig.carriers.push((Some(joint), DAffine3::IDENTITY));
        }
        Ok(rig)
    }

    fn add(&mut self, name: &str, parent: Option<u16>, shown: Transform) -> Result<u16> {
        if self.joints.len() == MAX_JOINTS {
            return Err(format!("it has more than {MAX_JOINTS} joints; in Blender, export deformation bones only"));
        }
        // A rest pose needs an inverse, and rigs hide props by scaling their joints to nothing.
        let scale = Vec3::select(shown.scale.abs().cmplt(Vec3::splat(1e-10)), Vec3::ONE, shown.scale);
        self.joints.push(Joint::new(name, parent, Transform { scale, ..shown }));
        self.shown.push(shown);
        Ok(self.joints.len() as u16 - 1)
    }

    fn still_joint(&mut self, key: Option<usize>, parent: Option<u16>, local: DAffine3) -> Result<u16> {
        if !self.still.contains_key(&key) {
            let flat = Transform { scale: Vec3::ZERO, ..Transform::at(local.translation.as_vec3()) };
            let name = key.map_or("origin", |place| self.tree.entries[place].name());
            let joint = self.add(name, parent, decompose(local).unwrap_or(flat))?;
            self.still.insert(key, joint);
        }
        Ok(self.still[&key])
    }

    /// The joint that carries an unskinned mesh.
    pub fn rigid_joint(&mut self, place: usize) -> Result<u16> {
        self.carriers[place].0.map_or_else(|| self.still_joint(None, None, DAffine3::IDENTITY), Ok)
    }

    /// Where an entry is in rest space.
    pub fn at_rest(&self, place: usize) -> DAffine3 {
        match (&self.bound, self.carriers[place]) {
            (Some(bound), (Some(joint), between)) => bound[joint as usize] * between,
            _ => self.to_rest * self.tree.entries[place].world,
        }
    }

    pub fn hides_a_joint(&self) -> bool {
        self.joints.iter().zip(&self.shown).any(|(joint, shown)| joint.rest != *shown)
    }

    pub fn is_in_bind_pose(&self) -> bool {
        self.bound.is_some()
    }

    /// Moves the rest pose to the bind pose, with the first joint of each skin left where it is. Each skin is its
    /// joints with their inverse bind matrices. The clips get keys for the level's pose where they have none.
    pub fn take_bind_pose(&mut self, skins: &[Vec<(u16, DAffine3)>], clips: &mut [Clip]) {
        // For each skin, from the space that it was bound in to rest space.
        let (mut frames, mut bound) = (vec![None; skins.len()], Vec::<DAffine3>::new());
        let inverse_binds: Vec<HashMap<u16, DAffine3>> =
            skins.iter().map(|skin| skin.iter().copied().collect()).collect();
        for (joint, number) in self.joints.iter_mut().zip(0..) {
            let parent = joint.parent.map_or(DAffine3::IDENTITY, |parent| bound[parent as usize]);
            let mut binds = inverse_binds.iter().zip(&frames);
            let wanted =
                binds.find_map(|(skin, frame): (_, &Option<DAffine3>)| Some((*frame)? * skin.get(&number)?.inverse()));
            let local =
                wanted.map(|wanted| parent.inverse() * wanted).filter(|local| local.is_finite() && !is_sheared(*local));
            joint.rest = local.and_then(decompose).unwrap_or(joint.rest);
            bound.push(parent * matrix(joint.rest));
            for (skin, frame) in inverse_binds.iter().zip(&mut frames) {
                *frame = frame.or(skin.get(&number).map(|inverse| bound[number as usize] * *inverse));
            }
        }
        self.bound = Some(bound);
        for clip in clips {
            clip.tracks.resize(self.joints.len(), Track::default());
            for (track, shown) in clip.tracks.iter_mut().zip(&self.shown) {
                hold(&mut track.translation, shown.translation);
                hold(&mut track.rotation, shown.rotation);
                hold(&mut track.scale, shown.scale);
            }
        }
    }
}

fn hold<T>(keys: &mut Vec<(f32, T)>, value: T) {
    if keys.is_empty() {
        keys.push((0.0, value));
    }
}

/// From the level's space to the host's rest space, which has the host's origin and heading. Its scale and tilt stay
/// in its mesh, so that metres stay metres and up stays up.
pub(super) fn rest_space(tree: &Tree, host: usize) -> DAffine3 {
    // A skinned mesh's own transform counts for nothing.
    let entry = &tree.entries[host];
    let placed = if entry.node.skin.is_some() { entry.parent.map(|parent| &tree.entries[parent]) } else { Some(entry) };
    let Some(world) = placed.map(|entry| entry.world) else { return DAffine3::IDENTITY };
    let rotation = decompose(world).map_or(DQuat::IDENTITY, |transform| transform.rotation.as_dquat());
    let about_y = glam::DVec4::new(0.0, rotation.y, 0.0, rotation.w);
    let heading = if about_y.length() > 1e-3 { DQuat::from_vec4(about_y.normalize()) } else { DQuat::IDENTITY };
    DAffine3::from_rotation_translation(heading, world.translation).inverse()
}
