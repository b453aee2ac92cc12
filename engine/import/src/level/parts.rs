//! Tells plants from the other meshes above and below them: the host's own parts, and an exporter's second copies.

use std::collections::{HashMap, HashSet};

use gltf_json::Root;

use super::geometry::Geometry;
use super::instances::instancing;
use super::roles::{Role, Roles};
use super::tree::{Entry, Tree};
use crate::error::{Locate, Result};
use crate::names::{base_name, is_default_name};
use crate::reading::Reading;

/// A host may repeat a mesh this often, as legs or eyes do. More copies are a scatter.
const MAX_PART_COPIES: usize = 8;
/// What Blender names each instance from geometry nodes. It puts them below the mesh that they are scattered on.
const BLENDER_INSTANCE: &str = "GN Instance";

/// What makes nodes copies of one thing.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Likeness<'a> {
    /// A mesh's name without its number, and a hash of its triangles.
    Geometry(&'a str, u64),
    /// The names that a designer gave a mesh and its node, as with the variations `Rock.001` and `Rock.002`.
    Names(&'a str, &'a str),
}

fn is_instance(entry: &Entry) -> bool {
    base_name(entry.name()) == BLENDER_INSTANCE
}

/// Blender writes an object whose geometry nodes instance it twice: as itself, and as an instance below that. This
/// keeps one of each such pair, and returns those that had a twin.
fn drop_twins(
    root: &Root,
    tree: &Tree,
    roles: &mut Roles,
    geometry: &mut Geometry,
    reading: &mut Reading,
) -> Result<HashSet<usize>> {
    let mut doubled = HashSet::new();
    // For each entry: the nearest above it with a mesh, and whether it or any between them is an instance.
    let mut lineage: Vec<(Option<usize>, bool)> = Vec::new();
    for (place, entry) in tree.entries.iter().enumerate() {
        let (above, within) = match entry.parent {
            Some(parent) if tree.entries[parent].node.mesh.is_none() => lineage[parent],
            parent => (parent, false),
        };
        lineage.push((above, within || is_instance(entry)));
        let Some(original) = above.filter(|&above| lineage[place].1 && Some(above) != roles.host) else { continue };
        let first = &tree.entries[original];
        if [place, original]
            .iter()
            .any(|&either| roles.roles[either] != Role::Plant || instancing(&tree.entries[either]).is_some())
            || !entry.world.translation.abs_diff_eq(first.world.translation, 1e-3)
        {
            continue;
        }
        let mut likeness = |entry: &Entry| {
            Result::Ok(geometry.shape(entry, reading).at(|| entry.label())?.map(|shape| geometry.hash(shape)))
        };
        let name = base_name(entry.mesh_name(root));
        if likeness(entry)? != likeness(first)? && (is_default_name(name) || name != base_name(first.mesh_name(root))) {
            continue;
        }
        // Where the two differ, Blender shows the instance.
        let is_same = entry.world.abs_diff_eq(first.world, 1e-3) && likeness(entry)? == likeness(first)?;
        let (kept, twin) = if is_same { (original, place) } else { (place, original) };
        (roles.roles[twin], roles.kinds[kept]) = (Role::Twin, roles.kinds[kept].or(roles.kinds[twin]));
        doubled.insert(kept);
    }
    Ok(doubled)
}

/// The host is its node, the meshes below it, and whatever shares their skins. A rigid mesh below it stays a plant if
/// it is scattered, has a kind, or is placed elsewhere too.
pub(super) fn claim_for_host(
    root: &Root,
    tree: &Tree,
    roles: &mut Roles,
    geometry: &mut Geometry,
    reading: &mut Reading,
) -> Result<()> {
    let doubled = drop_twins(root, tree, roles, geometry, reading)?;
    let Some(host) = roles.host else { return Ok(()) };
    let (below, mut plants) = (tree.below(host), Vec::new());
    for place in roles.places(Role::Plant) {
        let entry = &tree.entries[place];
        let Some(shape) = geometry.shape(entry, reading).at(|| entry.label())? else { continue };
        let (mesh, node) = (base_name(entry.mesh_name(root)), base_name(tree.entries[entry.owner].name()));
        let chosen = (!is_default_name(mesh)).then_some(Likeness::Names(mesh, node));
        plants.push((place, entry, [Some(Likeness::Geometry(mesh, geometry.hash(shape))), chosen]));
    }
    let skins: HashSet<_> =
        plants.iter().filter(|plant| below.contains(&plant.0)).filter_map(|plant| plant.1.node.skin).collect();
    let shares_skin = |entry: &Entry| entry.node.skin.is_some_and(|skin| skins.contains(&skin));
    // How many there are, and whether any is outside the host.
    let mut copies = HashMap::<Likeness, (usize, bool)>::new();
    for (place, entry, likenesses) in &plants {
        for likeness in likenesses.iter().flatten() {
            let (count, elsewhere) = copies.entry(*likeness).or_default();
            *count += 1;
            *elsewhere |= !below.contains(place) && !shares_skin(entry);
        }
    }
    for (place, entry, likenesses) in plants {
        let repeated = likenesses
            .iter()
            .flatten()
            .map(|likeness| copies[likeness])
            .any(|(count, elsewhere)| elsewhere || count > MAX_PART_COPIES);
        let scattered =
            instancing(entry).is_some() || is_instance(&tree.entries[entry.owner]) || doubled.contains(&place);
        let planted = repeated || scattered || roles.kinds[place].is_some();
        if entry.owner == host || shares_skin(entry) || (below.contains(&place) && !planted) {
            roles.roles[place] = Role::Host;
        }
    }
    Ok(())
}
