//! Turns a level's plant nodes into placements.

use glam::{DAffine3, Vec3Swizzles};

use super::document::Document;
use super::geometry::Geometry;
use super::host::rest_space;
use super::instances::{push_pieces, read_instances};
use super::roles::{Role, Roles};
use super::species::{Piece, Species};
use super::tree::{Tree, decompose, is_sheared};
use crate::error::{Locate, Result};
use crate::layout::{Layout, Place, Placement};
use crate::names::base_name;
use crate::reading::Reading;

/// Placements that share a flaw: how many, and the first.
#[derive(Default)]
struct Tally(Option<(usize, Place)>);

impl Tally {
    fn count(&mut self, place: Place) {
        self.0.get_or_insert((0, place)).0 += 1;
    }

    fn report(self, flaw: &str, layout: &Layout, reading: &mut Reading) {
        if let Some((count, first)) = self.0 {
            reading.warn(format!("{count} of the placements {flaw}; the first is {}", layout.describe(first)));
        }
    }
}

pub(super) fn place_all(
    document: &Document,
    tree: &Tree,
    roles: &Roles,
    mut geometry: Geometry,
    mut layout: Layout,
    reading: &mut Reading,
) -> Result<Layout> {
    let to_rest = roles.host.map_or(DAffine3::IDENTITY, |host| rest_space(tree, host));
    let (mut species, mut pieces) = (Species::default(), Vec::new());
    let (mut flat, mut sheared) = (Tally::default(), Tally::default());
    for (place, entry) in tree.entries.iter().enumerate() {
        pieces.clear();
        let (name, kind, instances) = match (roles.roles[place], entry.node.mesh) {
            (Role::Plant, Some(mesh)) => {
                pieces.push((mesh, DAffine3::IDENTITY));
                let name = document.root.meshes.get(mesh.value()).and_then(|mesh| mesh.name.as_deref());
                (
                    name.filter(|name| !name.is_empty()),
                    roles.kinds[place],
                    read_instances(document, entry).at(|| entry.label())?,
                )
            }
            (Role::Group, _) => (None, collect_group(document, tree, roles, place, &mut pieces)?, None),
            _ => continue,
        };
        let name = match name.unwrap_or(base_name(entry.name())) {
            "" => &format!("mesh {}", pieces.first().map_or(0, |piece| piece.0.value())),
            name => name,
        };
        let Some(mesh) = species.number(name, &pieces, &mut geometry, reading).at(|| entry.label())? else { continue };

        let node = layout.node_labels.len() as u32;
        layout.node_labels.push(entry.label());
        let world = to_rest * entry.world;
        let alone = instances.is_none().then_some((world, None));
        let instances = instances.into_iter().flatten().zip(0..).map(|(instance, n)| (world * instance, Some(n)));
        for (matrix, instance) in instances.chain(alone) {
            let place = Place::Node(node, instance);
            let Some(transform) = decompose(matrix) else {
                flat.count(place);
                continue;
            };
            if is_sheared(matrix) {
                sheared.count(place);
            }
            layout.place(Placement { transform, mesh, kind, place }).at(|| layout.describe(place))?;
        }
    }
    layout.meshes = species.meshes;
    flat.report("have a scale of zero, and are left out", &layout, reading);
    sheared.report("are sheared by a parent's uneven scale, which a plant cannot keep", &layout, reading);
    warn_of_merged_scatters(&layout, reading);
    Ok(layout)
}

/// Lists a group's pieces relative to it, and returns the first kind that any of its nodes has.
fn collect_group(
    document: &Document,
    tree: &Tree,
    roles: &Roles,
    group: usize,
    pieces: &mut Vec<Piece>,
) -> Result<Option<u16>> {
    let (mut relative, mut kind) = (Vec::new(), None);
    for place in tree.below(group) {
        let entry = &tree.entries[place];
        let parent = entry.parent.filter(|_| place > group);
        relative.push(parent.map_or(DAffine3::IDENTITY, |parent| relative[parent - group] * entry.local));
        if roles.roles[place] != Role::Ignored {
            push_pieces(document, entry, relative[place - group], pieces)?;
            kind = kind.or(roles.kinds[place]);
        }
    }
    Ok(kind)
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
            let place = layout.describe(placement.place);
            reading.warn(format!(
                "{place} is one plant that covers much of the host; \
                 if it is a scatter, remove its Realize Instances node"
            ));
        }
    }
}
