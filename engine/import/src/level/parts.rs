//! Tells the host's own parts from the plants that a designer has parented to it.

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

/// The host is its node, the meshes below it, and whatever shares their skins. A rigid mesh below it stays a plant if
/// it is scattered, has a kind, or is placed elsewhere too.
pub(super) fn claim_for_host(
    root: &Root,
    tree: &Tree,
    roles: &mut Roles,
    geometry: &mut Geometry,
    reading: &mut Reading,
) -> Result<()> {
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
        let scattered = instancing(entry).is_some() || tree.entries[entry.owner].name() == BLENDER_INSTANCE;
        let planted = repeated || scattered || roles.kinds[place].is_some();
        if entry.owner == host || shares_skin(entry) || (below.contains(&place) && !planted) {
            roles.roles[place] = Role::Host;
        }
    }
    Ok(())
}
