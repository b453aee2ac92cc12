//! Turns a level's plant nodes into placements.

use std::collections::{BTreeMap, HashMap};

use glam::{DAffine3, Mat4, Vec3Swizzles};
use hemiola_foliage::Mesh;

use super::document::Document;
use super::geometry::{Geometry, Shape};
use super::host::ShownHost;
use super::instances::read_instances;
use super::rig::rest_space;
use super::roles::{Role, Roles};
use super::skin::{pose, read_skin, to_affine};
use super::species::{Piece, Species};
use super::tree::{Entry, Tree, decompose, is_sheared, to_mat4};
use crate::error::{Locate, Result, quoted};
use crate::layout::{Layout, Place, Placement};
use crate::names::{base_name, is_default_name};
use crate::reading::Reading;

const QUANTISED: &str = "plant nodes have a quantised mesh, so the optimiser has moved their roots and may have merged \
                         them; export without quantisation, or run gltfpack with -kn and without -mi";

/// Finds the pieces that plants are made of.
pub(super) struct Pieces<'a> {
    document: &'a Document,
    tree: &'a Tree<'a>,
    pub geometry: Geometry<'a>,
    /// By a shape and its joints' matrices, rounded.
    posed: HashMap<(Shape, Vec<[i64; 16]>), Shape>,
    pub list: Vec<Piece>,
}

impl<'a> Pieces<'a> {
    pub fn new(document: &'a Document, tree: &'a Tree<'a>, geometry: Geometry<'a>) -> Self {
        Self { document, tree, geometry, posed: HashMap::new(), list: Vec::new() }
    }

    /// An entry's shape, and if a skin puts that somewhere else than the entry is, where in the level.
    fn shape(&mut self, entry: &Entry, reading: &mut Reading) -> Result<Option<(Shape, Option<DAffine3>)>> {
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

    /// Adds an entry's mesh once for each instance, or just once. It lies at `relative` within a plant at `world`.
    pub fn push(&mut self, entry: &Entry, relative: DAffine3, world: DAffine3, reading: &mut Reading) -> Result<()> {
        let Some((shape, moved)) = self.shape(entry, reading).at(|| entry.label())? else { return Ok(()) };
        let matrix = moved.map(|moved| world.inverse() * moved).filter(DAffine3::is_finite).unwrap_or(relative);
        let instances = read_instances(self.document, entry).at(|| entry.label())?.unwrap_or(vec![DAffine3::IDENTITY]);
        if self.list.len() + instances.len() > u16::MAX.into() {
            return Err(format!(
                "{}: one plant is made of more than {} meshes, which is the limit",
                entry.label(),
                u16::MAX
            ));
        }
        self.list.extend(instances.into_iter().map(|instance| (shape, matrix * instance)));
        Ok(())
    }

    /// Adds a group's pieces, and returns the first kind that any of its nodes has.
    fn push_group(&mut self, roles: &Roles, group: usize, reading: &mut Reading) -> Result<Option<u16>> {
        let (tree, mut relative, mut kind) = (self.tree, Vec::new(), None);
        for place in tree.below(group) {
            let entry = &tree.entries[place];
            let parent = entry.parent.filter(|_| place > group);
            relative.push(parent.map_or(DAffine3::IDENTITY, |parent| relative[parent - group] * entry.local));
            if roles.roles[place] != Role::Ignored {
                self.push(entry, relative[place - group], tree.entries[group].world, reading)?;
                kind = kind.or(roles.kinds[place]);
            }
        }
        Ok(kind)
    }
}

pub(super) fn place_all(
    mut pieces: Pieces,
    roles: &Roles,
    shown: Option<ShownHost>,
    layout: &mut Layout,
    reading: &mut Reading,
) -> Result<()> {
    let Pieces { document, tree, .. } = pieces;
    let to_rest = roles.host.map_or(DAffine3::IDENTITY, |host| rest_space(tree, host));
    let mut species = Species::default();
    for (place, entry) in tree.entries.iter().enumerate() {
        reading.report("placing plants", place, tree.entries.len());
        pieces.list.clear();
        let (mut owner, mut moved) = (entry, None);
        let (name, kind, instances) = match roles.roles[place] {
            Role::Plant => {
                let Some(shape) = pieces.shape(entry, reading).at(|| entry.label())? else { continue };
                (owner, moved) = (&tree.entries[entry.owner], shape.1);
                pieces.list.push((shape.0, if entry.owner == place { DAffine3::IDENTITY } else { entry.local }));
                if entry.owner == place && entry.is_quantised(&document.root) {
                    reading.flaws.note(QUANTISED, || entry.label());
                    layout.roots_are_lost = true;
                }
                (
                    entry.mesh_name(&document.root),
                    roles.kinds[place],
                    read_instances(document, entry).at(|| entry.label())?,
                )
            }
            Role::Group => ("", pieces.push_group(roles, place, reading)?, None),
            _ => continue,
        };
        let first_mesh = || tree.entries[tree.below(place)].iter().find_map(|entry| entry.node.mesh);
        let name = match if name.is_empty() { base_name(owner.name()) } else { name } {
            "" => &format!("mesh {}", first_mesh().map_or(0, |mesh| mesh.value())),
            name => name,
        };
        let Some(mesh) = species.number(name, &pieces.list, &pieces.geometry, reading).at(|| entry.label())? else {
            reading.flaws.note("plants have no triangles, and are left out", || owner.label());
            continue;
        };

        let node = layout.node_labels.len() as u32;
        layout.node_labels.push(owner.label());
        let world = to_rest * moved.unwrap_or(owner.world);
        let alone = instances.is_none().then_some((world, None));
        let instances = instances.into_iter().flatten().zip(0..).map(|(instance, n)| (world * instance, Some(n)));
        for (matrix, instance) in instances.chain(alone) {
            let place = Place::Node(node, instance);
            let Some(transform) = decompose(shown.as_ref().map_or(matrix, |host| host.to_rest(matrix))) else {
                reading.flaws.note("placements have a scale of zero, and are left out", || layout.describe(place));
                continue;
            };
            if is_sheared(matrix) {
                let flaw = "placements are sheared by a parent's uneven scale, which a plant cannot keep";
                reading.flaws.note(flaw, || layout.describe(place));
            }
            layout.place(Placement { transform, mesh, kind, place }).at(|| layout.describe(place))?;
        }
    }
    layout.meshes = species.meshes;
    warn_of_merged_scatters(layout, reading);
    warn_of_default_names(layout, reading);
    Ok(())
}

/// `Cube.001` and `Cube.002` may be a fern and an oak, which their names would make one kind.
fn warn_of_default_names(layout: &Layout, reading: &mut Reading) {
    let mut first = BTreeMap::new();
    for placement in layout.placements.iter().filter(|placement| placement.kind.is_none()) {
        let name = base_name(&layout.meshes[placement.mesh as usize].name);
        if *first.entry(name).or_insert(placement.mesh) != placement.mesh
            && reading.options.kinds.is_empty()
            && is_default_name(name)
        {
            let advice = "rename them, give them a `resource` property, or use --kind";
            return reading
                .warn(format!("different meshes are one kind, as they are all named {}; {advice}", quoted(name)));
        }
    }
}

/// Blender exports a scatter with realised instances as one mesh that covers the host.
fn warn_of_merged_scatters(layout: &Layout, reading: &mut Reading) {
    let Some(host) = &layout.host else { return };
    let mut uses = vec![0; layout.meshes.len()];
    layout.placements.iter().for_each(|placement| uses[placement.mesh as usize] += 1);
    for placement in layout.placements.iter().filter(|placement| uses[placement.mesh as usize] == 1) {
        let mesh = &layout.meshes[placement.mesh as usize];
        let spread = (mesh.bounds().size() * placement.transform.scale).abs().xz();
        if mesh.indices.len() > 300 && spread.cmpgt(host.bounds().size().xz() * 0.5).all() {
            let flaw = "plants cover much of the host; if one is a scatter, remove its Realize Instances node";
            reading.flaws.note(flaw, || layout.describe(placement.place));
        }
    }
}
