//! The host's meshes as one.

use std::collections::{BTreeMap, BTreeSet};

use glam::{DAffine3, Mat4};
use hemiola_foliage::{Host, Mesh, Skeleton, Skin};

use super::animation::read_clips;
use super::document::Document;
use super::geometry::Geometry;
use super::rig::{Rig, rest_space};
use super::skin::{Binding, is_bent, pose, read_skin, to_affine};
use super::tree::{Tree, to_mat4};
use crate::error::{Locate, Result};
use crate::reading::Reading;

/// A host as the level shows it, when it is kept in another pose.
pub(super) struct ShownHost {
    skin: Host,
    joint_matrices: Vec<Mat4>,
}

impl ShownHost {
    /// Where a plant goes on the host at rest, so that the level's pose brings it back to `shown`.
    pub fn to_rest(&self, shown: DAffine3) -> DAffine3 {
        let anchor = self.skin.nearest(shown.translation.as_vec3());
        let moved = to_affine(anchor.skin.matrix(&self.joint_matrices)).inverse() * shown;
        if moved.is_finite() { moved } else { shown }
    }
}

/// `parts` are the entries whose meshes make up the host.
pub(super) fn read_host(
    document: &Document,
    tree: &Tree,
    (host, parts): (usize, &[usize]),
    geometry: &mut Geometry,
    reading: &mut Reading,
) -> Result<(Host, Option<ShownHost>)> {
    let skins: BTreeSet<_> = parts.iter().filter_map(|&part| tree.entries[part].node.skin).collect();
    let read = |skin| Ok((skin, read_skin(document, tree, skin)?));
    let skins: BTreeMap<_, Binding> = skins.into_iter().map(read).collect::<Result<_>>()?;
    let mut moving: BTreeSet<usize> = skins.values().flatten().map(|joint| joint.0).collect();
    let rigid = parts.iter().filter(|&&part| tree.entries[part].node.skin.is_none());
    let carried: BTreeSet<usize> = rigid.chain(&moving).copied().collect();
    let channels = document.root.animations.iter().flat_map(|animation| &animation.channels);
    let animated = channels.filter_map(|channel| tree.place(channel.target.node).ok());
    moving.extend(animated.filter(|&place| carried.range(tree.below(place)).next().is_some()));

    let mut rig = Rig::new(tree, rest_space(tree, host), &moving)?;
    let mut clips = read_clips(document, |node| rig.joint_of.get(&tree.place(node).ok()?).copied(), reading)?;
    let mut pieces = Vec::new();
    for &part in parts {
        let Some(shape) = geometry.shape(&tree.entries[part], reading)? else { continue };
        let mesh = geometry.mesh(shape);
        Geometry::charge(&mesh, reading)?;
        pieces.push((
            part,
            tree.entries[part].node.skin.filter(|_| !mesh.skins.is_empty()).map(|skin| &skins[&skin]),
            mesh,
        ));
    }
    let matrices = |rig: &Rig, skin: &Binding| {
        document.charge(skin.len() * 16)?;
        Result::Ok(skin.iter().map(|&(place, inverse)| to_mat4(rig.at_rest(place)) * inverse).collect::<Vec<_>>())
    };
    let mut bent = rig.hides_a_joint();
    for (skin, mesh) in pieces.iter().filter_map(|(_, skin, mesh)| Some(((*skin)?, mesh))) {
        bent = bent || is_bent(mesh, &matrices(&rig, skin)?);
    }
    // Without a clip the host never leaves the level's pose, so that one is exact.
    if bent && !clips.is_empty() {
        let joints =
            |skin: &Binding| skin.iter().map(|(place, inverse)| (rig.joint_of[place], to_affine(*inverse))).collect();
        let skins: Vec<_> = skins.values().map(joints).collect();
        rig.take_bind_pose(&skins, &mut clips);
    }

    let mut whole = Mesh::new(Some(tree.entries[host].name()).filter(|name| !name.is_empty()).unwrap_or("host"));
    for (part, skin, mesh) in pieces {
        let mut mesh = Mesh::clone(&mesh);
        if let Some(skin) = skin {
            pose(&mut mesh, &matrices(&rig, skin)?).at(|| tree.entries[part].label())?;
            let joints = mesh.skins.iter_mut().flat_map(|skin| &mut skin.joints);
            joints.for_each(|joint| *joint = rig.joint_of[&skin[*joint as usize].0]);
            whole.append(&mesh, Mat4::IDENTITY);
        } else {
            mesh.skins = vec![Skin::rigid(rig.rigid_joint(part)?); mesh.positions.len()];
            whole.append(&mesh, to_mat4(rig.at_rest(part)));
        }
    }
    if whole.indices.is_empty() {
        return Err("it has no triangles, in itself or below it".into());
    }
    let skeleton = Skeleton::new(rig.joints.clone()).map_err(|error| error.to_string())?;
    let shown = rig.is_in_bind_pose().then(|| show(&whole, &skeleton, &rig)).transpose()?;
    Ok((Host::new(whole, skeleton, clips).map_err(|error| error.to_string())?, shown))
}

fn show(mesh: &Mesh, skeleton: &Skeleton, rig: &Rig) -> Result<ShownHost> {
    let (mut mesh, mut joint_matrices) = (mesh.clone(), vec![Mat4::IDENTITY; rig.joints.len()]);
    skeleton.pose_with(|joint, _| rig.shown[joint], &mut joint_matrices);
    pose(&mut mesh, &joint_matrices)?;
    let skin = Host::new(mesh, skeleton.clone(), Vec::new()).map_err(|error| error.to_string())?;
    Ok(ShownHost { skin, joint_matrices })
}
