//! The plants in a model file, which may hold one or several side by side.

use std::path::Path;

use glam::{DAffine3, DVec2, DVec3, Vec3Swizzles};
use hemiola_foliage::{Bounds, Mesh};

use super::document::Document;
use super::geometry::Geometry;
use super::instances;
use super::lod::Labels;
use super::pieces::Pieces;
use super::roles::{Role, Roles, Selection};
use super::species::assemble;
use super::tree::Tree;
use crate::error::Result;
use crate::layout::NameList;
use crate::names::{base_name, folded, has_extension, level_of_detail};
use crate::reading::{Reading, refuse_other_formats};
use crate::rigid::is_rock;

/// Objects whose origins are this near, seen from above, are parts of one plant. In metres.
const SAME_SPOT: f64 = 0.01;
/// A plant's lowest point is at most this share of its height above the ground.
const MOST_GAP: f32 = 0.1;
const MOST_VARIETIES: usize = 256;

/// The top-level objects that make one plant.
struct Variety {
    spot: DVec2,
    /// As entries of the tree. The first is at the spot.
    objects: Vec<usize>,
}

/// One mesh for each different plant that stands at height 0. What hangs in the air is part of the nearest.
pub(crate) fn read_varieties(path: &Path, reading: &mut Reading) -> Result<Vec<Mesh>> {
    let bytes = reading.file(path)?;
    refuse_other_formats(&bytes)?;
    if !bytes.starts_with(b"glTF") && !has_extension(path, &["gltf", "glb"]) {
        return Err("it is not a .glb or .gltf file; export it as glTF 2.0".into());
    }
    let document = Document::open(path, bytes, reading)?;
    let tree = Tree::new(&document.root)?;
    let roles = Roles::assign(&document.root, &tree, &Selection::default(), &mut NameList::default(), reading)?;
    let is_shown = |place: &usize| roles.roles[*place] != Role::Ignored;
    let shown = (0..tree.entries.len()).filter(is_shown).map(|place| &tree.entries[place]);
    let mut pieces = Pieces::new(&document, &tree, Geometry::new(&document, shown, reading)?);
    let (labels, file_name) =
        (Labels::new(&document.root, &tree), path.file_stem().unwrap_or_default().to_string_lossy());
    let mut mesh_of = |variety: &Variety, root: DVec2, reading: &mut Reading| {
        let root = DAffine3::from_translation(DVec3::new(root.x, 0.0, root.y));
        let places = variety.objects.iter().flat_map(|&object| tree.below(object)).filter(is_shown);
        let mut members: Vec<_> = places.map(|place| (place, root.inverse() * tree.entries[place].world)).collect();
        members.sort_unstable_by_key(|member| member.0);
        let levels = pieces.levels(&members, root, &labels, reading)?;
        let mut mesh = assemble(&levels[0], &pieces.geometry, reading)?;
        (mesh.name, mesh.levels) = (file_name.to_string(), pieces.coarser_meshes(&file_name, &levels[1..], reading)?);
        let is_rock = is_rock(&file_name) || is_rock(tree.entries[variety.objects[0]].name());
        mesh.rigid = members.iter().find_map(|member| roles.sways[member.0]).map_or(is_rock, |sway| !sway);
        Result::Ok(mesh)
    };

    let (mut plants, mut hanging) = (Vec::new(), Vec::new());
    for variety in group(&document, &tree, &roles)? {
        let bounds = mesh_of(&variety, DVec2::ZERO, reading)?.bounds();
        let stands = bounds.min.y <= MOST_GAP * bounds.size().y + 0.01;
        if stands { &mut plants } else { &mut hanging }.push((variety, bounds));
    }
    for (part, bounds) in hanging {
        let gap = |plant: &Variety| plant.spot.distance(part.spot);
        let floats = || format!("it floats {:.2} m above the ground; move its foot to height 0", bounds.min.y);
        plants
            .iter_mut()
            .min_by(|a, b| gap(&a.0).total_cmp(&gap(&b.0)))
            .ok_or_else(floats)?
            .0
            .objects
            .extend(part.objects);
    }
    let mut meshes = Vec::new();
    for (variety, Bounds { min, max }) in &plants {
        let is_over_origin = min.xz().max_element() <= 0.0 && max.xz().min_element() >= 0.0;
        let root = if plants.len() == 1 && is_over_origin {
            DVec2::ZERO
        } else if tree.entries[variety.objects[0]].is_quantised(&document.root) {
            return Err("an optimiser has quantised its meshes and moved their roots; export it without".into());
        } else {
            variety.spot
        };
        let mesh = mesh_of(variety, root, reading)?;
        if mesh.bounds().max.y < -0.01 {
            return Err("a plant lies wholly below the ground; move its foot to height 0".into());
        }
        if !mesh.indices.is_empty() && !meshes.iter().any(|known| is_copy(known, &mesh)) {
            meshes.push(mesh);
        }
    }
    std::mem::take(&mut reading.flaws).report(reading);
    if meshes.is_empty() { Err("it has no triangles".into()) } else { Ok(meshes) }
}

/// Puts together the top-level objects that share a spot, and each level of detail with the plant of its name.
fn group(document: &Document, tree: &Tree, roles: &Roles) -> Result<Vec<Variety>> {
    let has_mesh = |place: usize| tree.entries[place].node.mesh.is_some() && roles.roles[place] != Role::Ignored;
    let is_object = |&place: &usize| tree.entries[place].parent.is_none() && tree.below(place).any(has_mesh);
    let level = |place: usize| {
        let name = tree.entries[place].name();
        level_of_detail(name).map_or((folded(base_name(name)), 0), |(stem, level)| (folded(stem), level))
    };
    let mut objects: Vec<usize> = (0..tree.entries.len()).filter(is_object).collect();
    objects.sort_by_cached_key(|&place| (level(place).1, instances::count(document, &tree.entries[place]).ok()));
    let mut varieties: Vec<Variety> = Vec::new();
    for object in objects {
        let (entry, (stem, number)) = (&tree.entries[object], level(object));
        let spot = entry.world.translation.xz();
        let here = varieties.iter().position(|variety| variety.spot.distance(spot) < SAME_SPOT);
        let finer = || varieties.iter().position(|variety| number > 0 && level(variety.objects[0]).0 == stem);
        match here.or_else(finer) {
            Some(variety) => varieties[variety].objects.push(object),
            None if varieties.len() < MOST_VARIETIES => varieties.push(Variety { spot, objects: vec![object] }),
            None => {
                return Err(format!(
                    "it has more than {MOST_VARIETIES} objects side by side; parent each plant's parts to one"
                ));
            }
        }
    }
    for first in varieties.iter().map(|variety| &tree.entries[variety.objects[0]]) {
        if instances::count(document, first)?.is_some() {
            return Err(format!("{} is scattered already; export one copy of each plant", first.label()));
        }
    }
    Ok(varieties)
}

/// Moving a copy to its root may have rounded its positions.
fn is_copy(a: &Mesh, b: &Mesh) -> bool {
    (&a.indices, &a.parts, &a.colors, &a.uvs) == (&b.indices, &b.parts, &b.colors, &b.uvs)
        && a.positions.iter().zip(&b.positions).all(|(a, b)| a.abs_diff_eq(*b, 1e-4))
}
