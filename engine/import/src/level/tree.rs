//! The hierarchy of nodes, checked and flattened.

use std::collections::BTreeMap;
use std::ops::Range;

use glam::{DAffine3, DMat4, DQuat, DVec3, DVec4, Mat4, Vec3, Vec4};
use gltf_json::accessor::{ComponentType, GenericComponentType};
use gltf_json::mesh::Semantic;
use gltf_json::validation::Checked::Valid;
use gltf_json::{Index, Node, Root};
use hemiola_foliage::Transform;
use serde_json::Value;

use super::document::follow;
use crate::error::{Locate, Result, quoted};
use crate::layout::narrow;

pub(super) struct Entry<'a> {
    pub node: &'a Node,
    /// Its index in the file.
    pub index: usize,
    /// An index into [`Tree::entries`].
    pub parent: Option<usize>,
    /// The entries before this one, from itself on, are it and all below it.
    end: usize,
    pub local: DAffine3,
    pub world: DAffine3,
    pub in_scene: bool,
    /// The entry whose name and place its mesh has: itself, or its parent if it only undoes quantisation.
    pub owner: usize,
}

impl<'a> Entry<'a> {
    pub fn extension(&self, name: &str) -> Option<&'a Value> {
        self.node.extensions.as_ref()?.others.get(name)
    }

    pub fn mesh_name(&self, root: &'a Root) -> &'a str {
        self.node.mesh.and_then(|mesh| root.meshes.get(mesh.value())?.name.as_deref()).unwrap_or_default()
    }

    /// Whether its mesh's positions are integers. An optimiser has then folded the way back to metres into some
    /// transform, which moves the mesh's origin.
    pub fn is_quantised(&self, root: &Root) -> bool {
        let positions = || {
            let primitive = root.meshes.get(self.node.mesh?.value())?.primitives.first()?;
            root.accessors.get(primitive.attributes.get(&Valid(Semantic::Positions))?.value())
        };
        positions()
            .is_some_and(|found| !matches!(found.component_type, Valid(GenericComponentType(ComponentType::F32))))
    }

    /// Its transform in the parts that keys replace one at a time. A matrix does not tell which axis mirrors or is flat.
    pub fn parts(&self) -> Transform {
        let stated = || {
            let rotation = self.node.rotation.map_or(Vec4::W, |rotation| Vec4::from(rotation.0).normalize_or(Vec4::W));
            let scale = self.node.scale.map_or(Vec3::ZERO, Vec3::from);
            Transform {
                translation: self.local.translation.as_vec3(),
                rotation: glam::Quat::from_vec4(rotation),
                scale,
            }
        };
        let is_plain = self.node.scale.is_none_or(|scale| scale.iter().all(|part| *part > 0.0));
        decompose(self.local).filter(|_| is_plain).unwrap_or_else(stated)
    }

    pub fn name(&self) -> &'a str {
        self.node.name.as_deref().unwrap_or_default()
    }

    pub fn label(&self) -> String {
        label(self.node, self.index)
    }
}

/// Every node, each followed by all that are below it.
pub(super) struct Tree<'a> {
    pub entries: Vec<Entry<'a>>,
    /// From a node's index in the file to its entry.
    places: Vec<usize>,
}

fn label(node: &Node, index: usize) -> String {
    format!("node {}", node.name.as_deref().filter(|name| !name.is_empty()).map_or(index.to_string(), quoted))
}

impl<'a> Tree<'a> {
    pub fn new(root: &'a Root) -> Result<Self> {
        let nodes = &root.nodes;
        let mut parents = vec![None; nodes.len()];
        for (index, node) in nodes.iter().enumerate() {
            for &child in node.children.iter().flatten() {
                follow(nodes, child, "its child node").at(|| label(node, index))?;
                if parents[child.value()].replace(index).is_some() {
                    let child = label(&nodes[child.value()], child.value());
                    return Err(format!("{child} is a child twice over, or part of a cycle; nodes must form a tree"));
                }
            }
        }
        let mut listed = vec![root.scenes.is_empty(); nodes.len()];
        if !root.scenes.is_empty() {
            for &node in &follow(&root.scenes, root.scene.unwrap_or(Index::new(0)), "scene")?.nodes {
                follow(nodes, node, "the scene's node")?;
                listed[node.value()] = true;
            }
        }

        let mut tree = Self { entries: Vec::with_capacity(nodes.len()), places: vec![usize::MAX; nodes.len()] };
        let mut stack: Vec<usize> = (0..nodes.len()).rev().filter(|&index| parents[index].is_none()).collect();
        while let Some(index) = stack.pop() {
            let (node, parent) = (&nodes[index], parents[index].map(|parent| tree.places[parent]));
            let local = local_transform(node).at(|| label(node, index))?;
            let world = parent.map_or(local, |parent| tree.entries[parent].world * local);
            let in_scene = listed[index] || parent.is_some_and(|parent| tree.entries[parent].in_scene);
            tree.places[index] = tree.entries.len();
            let owner = tree.entries.len();
            tree.entries.push(Entry { node, index, parent, end: owner + 1, local, world, in_scene, owner });
            stack.extend(node.children.iter().flatten().rev().map(Index::value));
        }
        if let Some(unreached) = tree.places.iter().position(|&place| place == usize::MAX) {
            // It may only hang from a cycle; this many steps up is on the cycle itself.
            let index = (0..nodes.len()).fold(unreached, |index, _| parents[index].unwrap_or(index));
            return Err(format!("{} is its own ancestor: the nodes form a cycle", label(&nodes[index], index)));
        }
        for place in (0..tree.entries.len()).rev() {
            if let Some(parent) = tree.entries[place].parent {
                tree.entries[parent].end = tree.entries[parent].end.max(tree.entries[place].end);
            }
        }
        tree.find_owners(root);
        Ok(tree)
    }

    /// gltfpack leaves a node where it was, and hangs its quantised mesh from it on an unnamed node that only scales and
    /// shifts. If such nodes under one parent differ, they are placements of their own.
    fn find_owners(&mut self, root: &Root) {
        let mut holders = BTreeMap::<usize, Vec<usize>>::new();
        for (place, entry) in self.entries.iter().enumerate() {
            let is_bare = entry.name().is_empty() && entry.end == place + 1 && entry.node.extensions.is_none();
            let only_scales = entry.local.matrix3 == glam::DMat3::IDENTITY * entry.local.x_axis.x;
            if let Some(parent) = entry.parent.filter(|&parent| self.entries[parent].node.mesh.is_none())
                && (is_bare && only_scales && entry.node.skin.is_none() && entry.is_quantised(root))
            {
                holders.entry(parent).or_default().push(place);
            }
        }
        for (parent, places) in holders {
            if places.iter().all(|&place| self.entries[place].local == self.entries[places[0]].local) {
                places.into_iter().for_each(|place| self.entries[place].owner = parent);
            }
        }
    }

    pub fn place(&self, node: Index<Node>) -> Result<usize> {
        self.places.get(node.value()).copied().ok_or_else(|| format!("node {} does not exist", node.value()))
    }

    /// An entry and all below it.
    pub fn below(&self, place: usize) -> Range<usize> {
        place..self.entries[place].end
    }
}

fn local_transform(node: &Node) -> Result<DAffine3> {
    let local = match node.matrix {
        Some(matrix) => DAffine3::from_mat4(DMat4::from_cols_array(&matrix.map(f64::from))),
        None => compose(node.translation, node.rotation.map(|rotation| rotation.0), node.scale)?,
    };
    if local.is_finite() { Ok(local) } else { Err("its transform holds NaN or infinity".into()) }
}

pub(super) fn compose(
    translation: Option<[f32; 3]>,
    rotation: Option<[f32; 4]>,
    scale: Option<[f32; 3]>,
) -> Result<DAffine3> {
    let rotation = rotation.map_or(DVec4::W, |rotation| Vec4::from(rotation).as_dvec4());
    let rotation = rotation.try_normalize().ok_or("its rotation is a quaternion of zero or infinite length")?;
    let [translation, scale] =
        [translation.unwrap_or([0.0; 3]), scale.unwrap_or([1.0; 3])].map(|v| Vec3::from(v).as_dvec3());
    Ok(DAffine3::from_scale_rotation_translation(scale, DQuat::from_vec4(rotation), translation))
}

/// A card that is scaled flat still shows, so this gives it a little depth.
pub(super) fn thickened(mut matrix: DAffine3) -> DAffine3 {
    for flat in 0..3 {
        let normal = matrix.matrix3.col((flat + 1) % 3).cross(matrix.matrix3.col((flat + 2) % 3));
        if matrix.matrix3.col(flat) == DVec3::ZERO && normal != DVec3::ZERO {
            *matrix.matrix3.col_mut(flat) = normal / normal.length().sqrt() * 1e-4;
        }
    }
    matrix
}

/// The nearest placement to a matrix, which loses any shear; `None` if the matrix flattens space.
pub(super) fn decompose(matrix: DAffine3) -> Option<Transform> {
    if matrix.matrix3.determinant() == 0.0 {
        return None;
    }
    let (scale, rotation, translation): (DVec3, DQuat, DVec3) = matrix.to_scale_rotation_translation();
    Some(narrow(translation, rotation.normalize(), scale))
}

pub(super) fn to_mat4(matrix: DAffine3) -> Mat4 {
    DMat4::from(matrix).as_mat4()
}

pub(super) fn is_sheared(matrix: DAffine3) -> bool {
    let [x, y, z] = [matrix.x_axis, matrix.y_axis, matrix.z_axis].map(DVec3::normalize_or_zero);
    [x.dot(y), y.dot(z), z.dot(x)].iter().any(|cosine| cosine.abs() > 0.01)
}
