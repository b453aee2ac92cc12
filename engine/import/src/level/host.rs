//! The host's meshes as one, with a skeleton of just the nodes that move them.

use std::collections::{BTreeSet, HashMap};

use glam::{DAffine3, DMat4, DQuat, DVec4, Mat3, Mat4, Vec3};
use hemiola_foliage::{Host, Joint, MAX_JOINTS, Mesh, Skeleton, Skin};

use super::animation::read_clips;
use super::document::{Document, follow};
use super::geometry::Geometry;
use super::tree::{Tree, decompose};
use crate::error::{Locate, Result};
use crate::reading::Reading;

/// From the level's space to the host's rest space, which has the host's origin and heading. Its scale and tilt stay
/// in its mesh, so that metres stay metres and up stays up.
pub(super) fn rest_space(tree: &Tree, host: usize) -> DAffine3 {
    // A skinned mesh's own transform counts for nothing.
    let entry = &tree.entries[host];
    let placed = if entry.node.skin.is_some() { entry.parent.map(|parent| &tree.entries[parent]) } else { Some(entry) };
    let Some(world) = placed.map(|entry| entry.world) else { return DAffine3::IDENTITY };
    let rotation = decompose(world).map_or(DQuat::IDENTITY, |transform| transform.rotation.as_dquat());
    let about_y = DVec4::new(0.0, rotation.y, 0.0, rotation.w);
    let heading = if about_y.length() > 1e-3 { DQuat::from_vec4(about_y.normalize()) } else { DQuat::IDENTITY };
    DAffine3::from_rotation_translation(heading, world.translation).inverse()
}

pub(super) fn to_mat4(matrix: DAffine3) -> Mat4 {
    DMat4::from(matrix).as_mat4()
}

struct Rig<'a> {
    tree: &'a Tree<'a>,
    to_rest: DAffine3,
    joints: Vec<Joint>,
    /// From an entry of the tree to its joint.
    joint_of: HashMap<usize, u16>,
    /// The joint that stands for the still nodes down to an entry; for `None`, the root of rest space.
    still: HashMap<Option<usize>, u16>,
}

impl Rig<'_> {
    fn add(&mut self, name: &str, parent: Option<u16>, local: DAffine3) -> Result<u16> {
        if self.joints.len() == MAX_JOINTS {
            return Err(format!("it has more than {MAX_JOINTS} joints; in Blender, export deformation bones only"));
        }
        let rest = decompose(local).ok_or_else(|| format!("joint \"{name}\" has a scale of zero"))?;
        self.joints.push(Joint::new(name, parent, rest));
        Ok(self.joints.len() as u16 - 1)
    }

    /// The nearest joint at or above an entry, and the transform of the nodes in between.
    fn above(&self, mut place: Option<usize>) -> (Option<u16>, DAffine3) {
        let mut between = DAffine3::IDENTITY;
        while let Some(at) = place {
            if let Some(&joint) = self.joint_of.get(&at) {
                return (Some(joint), between);
            }
            between = self.tree.entries[at].local * between;
            place = self.tree.entries[at].parent;
        }
        (None, self.to_rest * between)
    }

    fn still_joint(&mut self, key: Option<usize>, parent: Option<u16>, local: DAffine3) -> Result<u16> {
        if !self.still.contains_key(&key) {
            let joint = self.add(key.map_or("origin", |place| self.tree.entries[place].name()), parent, local)?;
            self.still.insert(key, joint);
        }
        Ok(self.still[&key])
    }

    /// Its ancestors must be added first. Its keys are relative to its parent node, so that must be a joint too.
    fn add_node(&mut self, place: usize) -> Result<()> {
        let entry = &self.tree.entries[place];
        let (mut parent, between) = self.above(entry.parent);
        if !between.abs_diff_eq(DAffine3::IDENTITY, 1e-6) {
            parent = Some(self.still_joint(entry.parent, parent, between)?);
        }
        let joint = self.add(entry.name(), parent, entry.local)?;
        self.joint_of.insert(place, joint);
        Ok(())
    }

    fn rigid_joint(&mut self, place: usize) -> Result<u16> {
        match self.above(Some(place)).0 {
            Some(joint) => Ok(joint),
            None => self.still_joint(None, None, DAffine3::IDENTITY),
        }
    }

    /// Moves a skinned mesh from its bind pose to the pose that the level shows, and renumbers its joints.
    fn bind(&self, document: &Document, skin: &gltf_json::Skin, mesh: &mut Mesh) -> Result<()> {
        let inverse_binds = skin.inverse_bind_matrices.map(|accessor| document.read::<16>(accessor)).transpose()?;
        let (mut joints, mut matrices) = (Vec::new(), Vec::new());
        for (number, &node) in skin.joints.iter().enumerate() {
            let inverse_bind = match &inverse_binds {
                Some(all) => {
                    Mat4::from_cols_array(all.get(number).ok_or("its skin has too few inverse bind matrices")?)
                }
                None => Mat4::IDENTITY,
            };
            let place = self.tree.place(node)?;
            joints.push(self.joint_of[&place]);
            matrices.push(to_mat4(self.to_rest * self.tree.entries[place].world) * inverse_bind);
        }
        for ((position, normal), skin) in mesh.positions.iter_mut().zip(&mut mesh.normals).zip(&mut mesh.skins) {
            let matrix = skin.matrix(&matrices);
            *position = matrix.transform_point3(*position);
            *normal = (Mat3::from_mat4(matrix).inverse().transpose() * *normal).normalize_or(Vec3::Y);
            for joint in &mut skin.joints {
                *joint = *joints.get(*joint as usize).ok_or_else(|| format!("its skin has no joint {joint}"))?;
            }
        }
        if matrices.first().is_some_and(|matrix| matrix.determinant() < 0.0) {
            mesh.indices.chunks_exact_mut(3).for_each(|triangle| triangle.swap(1, 2));
        }
        Ok(())
    }
}

/// `parts` are the entries whose meshes make up the host.
pub(super) fn read_host(
    document: &Document,
    tree: &Tree,
    (host, parts): (usize, &[usize]),
    geometry: &mut Geometry,
    reading: &mut Reading,
) -> Result<Host> {
    let skin_of =
        |place: usize| tree.entries[place].node.skin.map(|skin| follow(&document.root.skins, skin, "skin")).transpose();
    let (mut moving, mut carried) = (BTreeSet::new(), Vec::new());
    for &part in parts {
        match skin_of(part)? {
            Some(skin) => {
                skin.joints.iter().try_for_each(|&node| tree.place(node).map(|place| _ = moving.insert(place)))?
            }
            None => carried.push(part),
        }
    }
    carried.extend(&moving);
    let channels = document.root.animations.iter().flat_map(|animation| &animation.channels);
    let animated = channels.filter_map(|channel| tree.place(channel.target.node).ok());
    moving.extend(animated.filter(|&place| carried.iter().any(|below| tree.below(place).contains(below))));

    let to_rest = rest_space(tree, host);
    let mut rig = Rig { tree, to_rest, joints: Vec::new(), joint_of: HashMap::new(), still: HashMap::new() };
    moving.into_iter().try_for_each(|place| rig.add_node(place))?;

    let mut whole = Mesh::new(Some(tree.entries[host].name()).filter(|name| !name.is_empty()).unwrap_or("host"));
    for (&part, source) in parts.iter().filter_map(|part| Some((part, tree.entries[*part].node.mesh?))) {
        let (entry, mut mesh) = (&tree.entries[part], Mesh::clone(&*geometry.mesh(source, reading)?));
        let matrix = match skin_of(part)?.filter(|_| !mesh.skins.is_empty()) {
            Some(skin) => rig.bind(document, skin, &mut mesh).at(|| entry.label()).map(|()| Mat4::IDENTITY)?,
            None => {
                mesh.skins = vec![Skin::rigid(rig.rigid_joint(part)?); mesh.positions.len()];
                to_mat4(to_rest * entry.world)
            }
        };
        geometry.append(&mut whole, &mesh, matrix)?;
    }
    if whole.indices.is_empty() {
        return Err("it has no triangles, in itself or below it".into());
    }
    let clips = read_clips(document, |node| rig.joint_of.get(&tree.place(node).ok()?).copied())?;
    Skeleton::new(rig.joints).and_then(|skeleton| Host::new(whole, skeleton, clips)).map_err(|error| error.to_string())
}
