//! From a glTF file to a layout.

mod accessor;
mod animation;
mod document;
mod draco;
mod geometry;
mod host;
mod image;
mod instances;
mod lod;
mod material;
mod mistakes;
mod parse;
mod parts;
mod pieces;
mod plants;
mod properties;
mod rig;
mod roles;
mod skin;
mod species;
mod tree;
mod varieties;

use std::path::Path;
use std::sync::Arc;

use glam::DAffine3;
use hemiola_foliage::Mesh;

use self::document::Document;
use self::geometry::Geometry;
pub(crate) use self::image::Image;
use self::lod::{Chains, Labels};
use self::pieces::Pieces;
pub(crate) use self::roles::Selection;
use self::roles::{Role, Roles};
use self::species::assemble;
use self::tree::Tree;
pub(crate) use self::varieties::read_varieties;
use crate::error::{Locate, Result, listed};
use crate::layout::{Layout, LevelLink, NameList};
use crate::names::has_extension;
use crate::reading::Reading;
use crate::rigid::is_rock;

pub(crate) const SCATTER_ADVICE: &str = "if Blender's geometry nodes scatter plants, export with Geometry Nodes Instances \
                              on, or where that is missing, use Object > Apply > Make Instances Real first";

pub(crate) fn is_level(path: &Path, bytes: &[u8]) -> bool {
    bytes.starts_with(b"glTF") || has_extension(path, &["gltf", "glb"])
}

/// A layout, which a table may use for its meshes and host even if it has no plants.
pub(crate) struct Level {
    pub layout: Layout,
    why_no_plants: String,
}

impl Level {
    pub fn require_plants(self) -> Result<Layout> {
        if self.layout.placements.is_empty() {
            Err(format!("it has no plants: {}", self.why_no_plants))
        } else {
            Ok(self.layout)
        }
    }
}

pub(crate) fn read(path: &Path, bytes: Vec<u8>, selection: Selection, reading: &mut Reading) -> Result<Level> {
    let document = Document::open(path, bytes, reading)?;
    let tree = Tree::new(&document.root)?;
    let mut layout = Layout::default();
    let mut roles = Roles::assign(&document.root, &tree, &selection, &mut layout.kinds, reading)?;
    layout.level = Some(LevelLink { path: path.to_owned(), selection });
    let used = tree.entries.iter().zip(&roles.roles).filter(|(_, role)| **role != Role::Ignored);
    let mut geometry = Geometry::new(&document, used.map(|(entry, _)| entry), reading)?;
    let chains = Chains::find(&document, &tree, &mut roles, reading)?;
    parts::claim_for_host(&document.root, &tree, &mut roles, &mut geometry, reading)?;

    let (parts, mut shown): (Vec<usize>, _) = (roles.places(Role::Host).collect(), None);
    if let Some(place) = roles.host {
        let host = host::read_host(&document, &tree, (place, &parts), &mut geometry, reading);
        let (host, posed) = host.at(|| format!("the host, {}", tree.entries[place].label()))?;
        (layout.host, shown) = (Some(Arc::new(host)), posed);
    }
    plants::place_all(Pieces::new(&document, &tree, geometry), (&roles, &chains), shown, &mut layout, reading)?;
    std::mem::take(&mut reading.flaws).report(reading);
    Ok(Level { layout, why_no_plants: why_no_plants(&tree, &roles, &parts) })
}

/// Everything in a glTF file as one mesh, with its levels of detail.
pub(crate) fn read_as_mesh(path: &Path, reading: &mut Reading) -> Result<Mesh> {
    let document = Document::open(path, reading.file(path)?, reading)?;
    let tree = Tree::new(&document.root)?;
    let roles = Roles::assign(&document.root, &tree, &Selection::default(), &mut NameList::default(), reading)?;
    let shown = tree.entries.iter().enumerate().filter(|(place, _)| roles.roles[*place] != Role::Ignored);
    let members: Vec<_> = shown.clone().map(|(place, entry)| (place, entry.world)).collect();
    let mut pieces = Pieces::new(&document, &tree, Geometry::new(&document, shown.map(|found| found.1), reading)?);
    let levels = pieces.levels(&members, DAffine3::IDENTITY, &Labels::new(&document.root, &tree), reading)?;
    let mut mesh = assemble(&levels[0], &pieces.geometry, reading)?;
    mesh.name = path.file_stem().unwrap_or_default().to_string_lossy().into();
    mesh.levels = pieces.coarser_meshes(&mesh.name, &levels[1..], reading)?;
    mesh.rigid = members.iter().find_map(|member| roles.sways[member.0]).map_or(is_rock(&mesh.name), |sway| !sway);
    std::mem::take(&mut reading.flaws).report(reading);
    if mesh.indices.is_empty() { Err("it has no triangles".into()) } else { Ok(mesh) }
}

fn why_no_plants(tree: &Tree, roles: &Roles, host_parts: &[usize]) -> String {
    let has_mesh = |place: &usize| tree.entries[*place].node.mesh.is_some();
    if roles.places(Role::Ignored).any(|place| has_mesh(&place)) {
        return "its other meshes are ignored (--ignore, or an `ignore` property) or are not in its default scene"
            .into();
    }
    let rigid = host_parts.iter().filter(|&&part| Some(part) != roles.host && tree.entries[part].node.skin.is_none());
    let parented = listed(rigid.map(|&part| tree.entries[part].name()));
    let mut reason = format!("{SCATTER_ADVICE}; and check that the export's Include > Limit to options leave them in");
    if !parented.is_empty() {
        reason = format!(
            "{parented} count as parts of the host, since they are below it; if they are plants, \
             unparent them or give them a `resource` property. Otherwise, {reason}"
        );
    }
    reason
}
