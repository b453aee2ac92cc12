//! glTF skins.

use glam::{DAffine3, Mat3, Mat4, Vec3};
use gltf_json::Index;
use hemiola_foliage::Mesh;

use super::document::{Document, follow};
use super::tree::Tree;
use crate::error::Result;

/// Each joint's entry in the tree, and its inverse bind matrix.
pub(super) type Binding = Vec<(usize, Mat4)>;

pub(super) fn read_skin(document: &Document, tree: &Tree, index: Index<gltf_json::Skin>) -> Result<Binding> {
    let skin = follow(&document.root.skins, index, "skin")?;
    let inverse_binds = skin.inverse_bind_matrices.map(|accessor| document.read::<16>(accessor)).transpose()?;
    document.charge(skin.joints.len() * 16)?;
    let joint = |(number, &node)| {
        let stored =
            inverse_binds.as_ref().map(|all| all.get(number).ok_or("its skin has too few inverse bind matrices"));
        Ok((tree.place(node)?, stored.transpose()?.map_or(Mat4::IDENTITY, Mat4::from_cols_array)))
    };
    skin.joints.iter().enumerate().map(joint).collect()
}

pub(super) fn to_affine(matrix: Mat4) -> DAffine3 {
    DAffine3::from_mat4(matrix.as_dmat4())
}

/// Moves each vertex by its joints' matrices.
pub(super) fn pose(mesh: &mut Mesh, matrices: &[Mat4]) -> Result<()> {
    for ((position, normal), skin) in mesh.positions.iter_mut().zip(&mut mesh.normals).zip(&mesh.skins) {
        if let Some(joint) = skin.joints.iter().find(|&&joint| joint as usize >= matrices.len()) {
            return Err(format!("its skin has no joint {joint}"));
        }
        let matrix = skin.matrix(matrices);
        *position = matrix.transform_point3(*position);
        *normal = (Mat3::from_mat4(matrix).inverse().transpose() * *normal).normalize_or(Vec3::Y);
    }
    if matrices.first().is_some_and(|matrix| matrix.determinant() < 0.0) {
        mesh.indices.chunks_exact_mut(3).for_each(|triangle| triangle.swap(1, 2));
    }
    Ok(())
}

/// Whether the joints of some vertex would put it more than a thousandth of the mesh's size apart.
pub(super) fn is_bent(mesh: &Mesh, matrices: &[Mat4]) -> bool {
    let Some(first) = matrices.first() else { return false };
    let slack = first.transform_vector3(mesh.bounds().size()).length() * 1e-3;
    mesh.positions.iter().zip(&mesh.skins).any(|(&position, skin)| {
        let moved = skin.joints.map(|joint| matrices.get(joint as usize).unwrap_or(first).transform_point3(position));
        (1..4).any(|other| skin.weights[other] > 0.0 && moved[other].distance(moved[0]) > slack)
    })
}
