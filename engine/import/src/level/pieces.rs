//! The shapes that a plant is made of, and where each lies within it.

use std::collections::HashMap;

use glam::{DAffine3, Mat4};
use hemiola_foliage::Mesh;

use super::document::Document;
use super::geometry::{Geometry, Shape};
use super::instances::read_instances;
use super::lod::Labels;
use super::roles::{Role, Roles};
use super::skin::{pose, read_skin, to_affine};
use super::species::{Piece, assemble};
use super::tree::{Entry, Tree, to_mat4};
use crate::error::{Locate, Result};
use crate::reading::Reading;

/// Finds the pieces that plants are made of.
pub(super) struct Pieces<'a> {
    pub document: &'a Document,
    pub tree: &'a Tree<'a>,
    pub geometry: Geometry<'a>,
    /// By a shape and its joints' matrices, rounded.
    posed: HashMap<(Shape, Vec<[i64; 16]>), Shape>,
}

impl<'a> Pieces<'a> {
    pub fn new(document: &'a Document, tree: &'a Tree<'a>, geometry: Geometry<'a>) -> Self {
        Self { document, tree, geometry, posed: HashMap::new() }
    }

    /// An entry's shape, and if a skin puts that somewhere else than the entry is, where in the level.
    pub fn shape(&mut self, entry: &Entry, reading: &mut Reading) -> Result<Option<(Shape, Option<DAffine3>)>> {
        let Some(shape) = self.geometry.shape(entry, reading)? else { return Ok(None) };
        let mesh = self.geometry.mesh(shape);
        let Some(skin) = entry.node.skin.filter(|_| !mesh.skins.is_empty()) else { return Ok(Some((shape, None))) };
        let skin = read_skin(self.document, self.tree, skin)?;
        let moves = |&(place, inverse): &(usize, Mat4)| self.tree.entries[place].world * to_affine(inverse);
        // Its root joint places it. Where that leaves it as it was bound, its own node is the better guide to its root.
        let is_near = |a: DAffine3, b: DAffine3| a.abs_diff_eq(b, 1e-4);
        let root = skin.iter().min_by_key(|joint| joint.0).map(moves);
        let root = root.filter(|root| {
            root.inverse().is_finite() && !is_near(*root, DAffine3::IDENTITY) && !is_near(*root, entry.world)
        });
        let to_root = root.unwrap_or(entry.world).inverse();
        if !to_root.is_finite() || skin.iter().all(|joint| is_near(to_root * moves(joint), DAffine3::IDENTITY)) {
            return Ok(Some((shape, root)));
        }
        let matrices: Vec<Mat4> = skin.iter().map(|joint| to_mat4(to_root * moves(joint))).collect();
        let key =
            (shape, matrices.iter().map(|matrix| matrix.to_cols_array().map(|v| (v * 1e4).round() as i64)).collect());
        if !self.posed.contains_key(&key) {
            Geometry::charge(&mesh, reading)?;
            let mut mesh = Mesh::clone(&mesh);
            pose(&mut mesh, &matrices)?;
            self.posed.insert(key.clone(), self.geometry.add(mesh));
        }
        Ok(Some((self.posed[&key], root)))
    }

    /// The pieces of each level of detail of one plant at `world`, finest first. Each member is an entry, with where it
    /// lies within the plant; they are in the tree's order.
    pub fn levels(
        &mut self,
        members: &[(usize, DAffine3)],
        world: DAffine3,
        labels: &Labels,
        reading: &mut Reading,
    ) -> Result<Vec<Vec<Piece>>> {
        let (tree, mut levels) = (self.tree, Vec::new());
        let places: Vec<usize> =
            members.iter().map(|member| member.0).filter(|&place| tree.entries[place].node.mesh.is_some()).collect();
        for level in labels.split(&self.document.root, tree, &places) {
            let mut list = Vec::new();
            for (place, shift) in level {
                let (entry, relative) =
                    (&tree.entries[place], members[members.partition_point(|member| member.0 < place)].1);
                let Some((shape, moved)) = self.shape(entry, reading).at(|| entry.label())? else { continue };
                let mut matrix =
                    moved.map(|moved| world.inverse() * moved).filter(DAffine3::is_finite).unwrap_or(relative);
                matrix.translation += Some(world.inverse().transform_vector3(shift))
                    .filter(|shift| shift.is_finite())
                    .unwrap_or_default();
                let instances =
                    read_instances(self.document, entry).at(|| entry.label())?.unwrap_or(vec![DAffine3::IDENTITY]);
                if list.len() + instances.len() > u16::MAX.into() {
                    let (place, most) = (entry.label(), u16::MAX);
                    return Err(format!("{place}: one plant is made of more than {most} meshes, which is the limit"));
                }
                list.extend(instances.into_iter().map(|instance| (shape, matrix * instance)));
            }
            levels.push(list);
        }
        Ok(levels)
    }

    /// The members of a group, for [`Self::levels`].
    pub fn members(&self, roles: &Roles, group: usize) -> Vec<(usize, DAffine3)> {
        let mut members: Vec<(usize, DAffine3)> = Vec::new();
        for place in self.tree.below(group) {
            let entry = &self.tree.entries[place];
            let parent = entry.parent.filter(|_| place > group);
            members.push((place, parent.map_or(DAffine3::IDENTITY, |parent| members[parent - group].1 * entry.local)));
        }
        members.retain(|member| roles.roles[member.0] != Role::Ignored);
        members
    }

    /// Each list as a mesh named after the plant and its level. Those without triangles are left out.
    pub fn coarser_meshes(&self, name: &str, levels: &[Vec<Piece>], reading: &mut Reading) -> Result<Vec<Mesh>> {
        let mut meshes = Vec::new();
        for pieces in levels {
            let mut mesh = assemble(pieces, &self.geometry, reading)?;
            // Any number of plants may share a level, and each keeps a copy.
            Geometry::charge(&mesh, reading)?;
            mesh.name = format!("{name}_LOD{}", meshes.len() + 1);
            meshes.extend((!mesh.indices.is_empty()).then_some(mesh));
        }
        Ok(meshes)
    }
}
