//! Turns a level's plant nodes into placements.

use std::collections::BTreeMap;

use glam::{DAffine3, Vec3Swizzles};
use gltf_json::Root;
use hemiola_foliage::Mesh;

use super::host::ShownHost;
use super::instances::read_instances;
use super::lod::Chains;
use super::mistakes;
use super::pieces::Pieces;
use super::rig::rest_space;
use super::roles::{Role, Roles};
use super::species::{Piece, Species};
use super::tree::{Entry, decompose, is_sheared, thickened};
use crate::Doubt;
use crate::error::{Locate, Result};
use crate::layout::{Layout, Place, Placement};
use crate::names::{base_name, level_of_detail};
use crate::reading::Reading;
use crate::rigid::is_rock;

/// What a node makes.
struct Plant {
    /// The pieces of each level of detail that is within the node, finest first.
    levels: Vec<Vec<Piece>>,
    world: DAffine3,
    kind: Option<u16>,
    sway: Option<bool>,
}

fn plant_at(place: usize, pieces: &mut Pieces, roles: &Roles, chains: &Chains, reading: &mut Reading) -> Result<Plant> {
    let (tree, entry) = (pieces.tree, &pieces.tree.entries[place]);
    if matches!(roles.roles[place], Role::Group | Role::GroupLevel) {
        let members = pieces.members(roles, place);
        return Ok(Plant {
            levels: pieces.levels(&members, entry.world, &chains.labels, reading)?,
            world: entry.world,
            kind: members.iter().find_map(|member| roles.kinds[member.0]),
            sway: members.iter().find_map(|member| roles.sways[member.0]),
        });
    }
    let (shape, moved) = pieces.shape(entry, reading).at(|| entry.label())?.unzip();
    let within = if entry.owner == place { DAffine3::IDENTITY } else { entry.local };
    Ok(Plant {
        levels: vec![shape.map(|shape| (shape, within)).into_iter().collect()],
        world: moved.flatten().unwrap_or(tree.entries[entry.owner].world),
        kind: roles.kinds[place],
        sway: roles.sways[place],
    })
}

pub(super) fn place_all(
    mut pieces: Pieces,
    (roles, chains): (&Roles, &Chains),
    shown: Option<ShownHost>,
    layout: &mut Layout,
    reading: &mut Reading,
) -> Result<()> {
    let Pieces { document, tree, .. } = pieces;
    let to_rest = roles.host.map_or(DAffine3::IDENTITY, |host| rest_space(tree, host));
    let (mut species, mut skinned) = (Species::default(), Vec::new());
    // By mesh, from the first of its plants that has any.
    let (mut coarser, mut sways) = (BTreeMap::<u16, Vec<Vec<Piece>>>::new(), BTreeMap::new());
    for (place, entry) in tree.entries.iter().enumerate().filter(|(place, _)| roles.roles[*place].is_placed()) {
        reading.report("placing plants", place, tree.entries.len());
        let Plant { mut levels, world, kind, sway } = plant_at(place, &mut pieces, roles, chains, reading)?;
        let is_single = roles.roles[place] == Role::Plant;
        let owner = if is_single { &tree.entries[entry.owner] } else { entry };
        let (finest, chain) = (levels.remove(0), chains.of.get(&place));
        let name = Some(entry.mesh_name(&document.root)).filter(|name| is_single && !name.is_empty());
        let name = name.unwrap_or(base_name(owner.name()));
        let stem = level_of_detail(name).filter(|found| !found.0.is_empty() && (chain.is_some() || !levels.is_empty()));
        let first_mesh = || tree.entries[tree.below(place)].iter().find_map(|entry| entry.node.mesh);
        let name = match stem.map_or(name, |found| found.0) {
            "" => &format!("mesh {}", first_mesh().map_or(0, |mesh| mesh.value())),
            name => name,
        };
        let Some(mesh) = species.number(name, &finest, &pieces.geometry, reading).at(|| entry.label())? else {
            reading.flaws.note("plants have no triangles, and are left out", || owner.label());
            continue;
        };
        if (chain.is_some() || !levels.is_empty()) && !coarser.contains_key(&mesh) {
            for &(level, relative) in chain.into_iter().flat_map(BTreeMap::values) {
                let list = plant_at(level, &mut pieces, roles, chains, reading)?.levels.swap_remove(0);
                levels.push(list.into_iter().map(|(shape, matrix)| (shape, relative * matrix)).collect());
            }
            coarser.insert(mesh, levels);
        }
        let known = sways.entry(mesh).or_insert_with(|| (None, is_rock(name) || is_rock(owner.name())));
        known.0 = known.0.or(sway);
        if is_single
            && entry.owner == place
            && is_optimised(entry, &document.root)
            && !has_root(&species.meshes[mesh as usize])
        {
            reading.doubt(Doubt::MovedRoots, || {
                let advice = "export without quantisation (gltfpack -vpf), and keep the nodes (gltfpack -kn)";
                format!("{}: an optimiser has moved its root, or merged plants into it; {advice}", entry.label())
            })?;
        }

        let node = layout.node_labels.len() as u32;
        layout.node_labels.push(owner.label());
        let instances = if is_single { read_instances(document, entry).at(|| entry.label())? } else { None };
        let world = to_rest * world;
        let alone = instances.is_none().then_some((world, None));
        let instances = instances.into_iter().flatten().zip(0..).map(|(instance, n)| (world * instance, Some(n)));
        for (matrix, instance) in instances.chain(alone) {
            let (place, matrix) = (Place::Node(node, instance), thickened(matrix));
            let Some(transform) = decompose(shown.as_ref().map_or(matrix, |host| host.to_rest(matrix))) else {
                reading.flaws.note("placements have a scale of zero, and are left out", || layout.describe(place));
                continue;
            };
            if is_sheared(matrix) {
                reading.doubt(Doubt::Shear, || {
                    let advice = "which a plant cannot keep; apply the parent's scale";
                    format!("{}: a parent's uneven scale shears it, {advice}", layout.describe(place))
                })?;
            }
            skinned.extend(entry.node.skin.map(|_| layout.placements.len()));
            layout.place(Placement { transform, mesh, kind, place }).at(|| layout.describe(place))?;
        }
    }
    layout.meshes = species.meshes;
    for (mesh, (sway, is_rock)) in sways {
        layout.meshes[mesh as usize].rigid = sway.map_or(is_rock, |sway| !sway);
    }
    for (mesh, levels) in coarser {
        let mesh = &mut layout.meshes[mesh as usize];
        mesh.levels = pieces.coarser_meshes(&mesh.name, &levels, reading)?;
    }
    mistakes::check(layout, &skinned, reading)
}

/// Whether an optimiser may have folded a transform into the entry's mesh. gltfpack also merges meshes, into one on a
/// bare node.
fn is_optimised(entry: &Entry, root: &Root) -> bool {
    let is_packed = root.asset.generator.as_ref().is_some_and(|tool| tool.starts_with("gltfpack"));
    let is_bare = entry.name().is_empty() && entry.parent.is_none() && entry.node.extensions.is_none();
    entry.is_quantised(root) || (is_packed && is_bare && entry.local == DAffine3::IDENTITY)
}

/// Optimisers put a mesh's origin at a corner of a box around it, or at the centre. A root is below it, and within.
fn has_root(mesh: &Mesh) -> bool {
    let bounds = mesh.bounds();
    let (least, most) = (bounds.min.xz(), bounds.max.xz());
    let is_within = least.min_element() < 0.0 && least.max_element() <= 0.0 && most.min_element() >= 0.0;
    is_within && bounds.min.y.abs() <= bounds.size().y * 0.25
}
