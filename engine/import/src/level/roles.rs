//! Decides which nodes are the host, which are plants, and which are left out.

use std::collections::{HashMap, HashSet};

use gltf_json::Root;

use super::instances::instancing;
use super::tree::{Entry, Properties, Tree};
use crate::Options;
use crate::error::{Result, listed, quoted};
use crate::layout::NameList;
use crate::names::{base_name, matches};
use crate::reading::Reading;

/// A host may repeat a mesh this often, as legs or eyes do. More copies are a scatter.
const MAX_PART_COPIES: usize = 8;
/// What Blender names each instance from geometry nodes. It puts them below the mesh that they are scattered on.
const BLENDER_INSTANCE: &str = "GN Instance";

/// What the user said of a level's nodes, in options or in a table's columns.
#[derive(Clone, Debug, Default)]
pub(crate) struct Selection {
    pub host: Option<String>,
    pub ignore: Vec<String>,
    pub group: Vec<String>,
}

impl Selection {
    pub fn new(options: &Options) -> Self {
        Self { host: options.host_node.clone(), ignore: options.ignore.clone(), group: options.group.clone() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Ignored,
    /// It has no mesh.
    Empty,
    Host,
    Plant,
    /// One plant, made of its own mesh and those of the members below it.
    Group,
    Member,
}

pub(super) struct Roles {
    /// For each entry of the tree.
    pub roles: Vec<Role>,
    /// For each entry: the kind that it, its mesh or an ancestor states.
    pub kinds: Vec<Option<u16>>,
    /// The entry that the host is named by.
    pub host: Option<usize>,
}

impl Roles {
    pub fn assign(
        root: &Root,
        tree: &Tree,
        selection: &Selection,
        names: &mut NameList,
        reading: &mut Reading,
    ) -> Result<Self> {
        let mesh_kinds: Vec<_> = root.meshes.iter().map(|mesh| Properties::of(&mesh.extras).kind).collect();
        let mut found =
            Self { roles: Vec::new(), kinds: Vec::new(), host: find_host(tree, selection.host.as_deref())? };
        let mut inherited: Vec<Option<u16>> = Vec::new();
        for entry in &tree.entries {
            let properties = Properties::of(&entry.node.extras);
            let above = entry.parent.filter(|&parent| tree.entries[parent].in_scene).map(|parent| found.roles[parent]);
            let grouped = || selection.group.iter().any(|pattern| groups(pattern, entry));
            let ignored = || selection.ignore.iter().any(|pattern| matches(pattern, entry.name()));
            found.roles.push(match above {
                _ if !entry.in_scene || above == Some(Role::Ignored) || properties.ignore || ignored() => Role::Ignored,
                Some(Role::Group | Role::Member) => Role::Member,
                _ if properties.group || grouped() => Role::Group,
                _ if entry.node.mesh.is_some() => Role::Plant,
                _ => Role::Empty,
            });
            let mut number = |kind: Option<&String>| kind.map(|kind| names.number(kind, "kinds")).transpose();
            let own = number(properties.kind.as_ref())?;
            let of_mesh = number(entry.node.mesh.and_then(|mesh| mesh_kinds.get(mesh.value())?.as_ref()))?;
            let from_above = entry.parent.and_then(|parent| inherited[parent]);
            found.kinds.push(own.or(of_mesh).or(from_above));
            inherited.push(own.or(from_above));
        }

        let idle_ignores =
            selection.ignore.iter().filter(|p| !tree.entries.iter().any(|entry| matches(p, entry.name())));
        let idle_groups = selection.group.iter().filter(|p| !tree.entries.iter().any(|entry| groups(p, entry)));
        for (flag, pattern) in idle_ignores.map(|p| ("--ignore", p)).chain(idle_groups.map(|p| ("--group", p))) {
            reading.warn(format!("{flag} {} matches no node", quoted(pattern)));
        }
        if let Some(host) = found.host {
            found.claim_for_host(root, tree, host);
        } else if let Some(skinned) = found.places(Role::Plant).find(|&place| tree.entries[place].node.skin.is_some()) {
            reading.warn(format!(
                "there is no host, so {} is a plant and loses its skeleton; name the host's node `host`, or use --host",
                tree.entries[skinned].label()
            ));
        }
        Ok(found)
    }

    /// The host is its node, the meshes below it, and whatever shares their skins. Designers also parent plants to
    /// it, so a rigid mesh below it stays a plant if it is scattered, has a kind, or is placed elsewhere too.
    fn claim_for_host(&mut self, root: &Root, tree: &Tree, host: usize) {
        let below = tree.below(host);
        let mesh_name = |entry: &Entry| {
            let index = entry.node.mesh?.value();
            Some(root.meshes.get(index)?.name.as_deref().map(base_name).ok_or(index))
        };
        let plants = || tree.entries.iter().enumerate().filter(|&(place, _)| self.roles[place] == Role::Plant);
        let skins: HashSet<_> =
            plants().filter(|(place, _)| below.contains(place)).filter_map(|(_, e)| e.node.skin).collect();
        let shares_skin = |entry: &Entry| entry.node.skin.is_some_and(|skin| skins.contains(&skin));
        let outside = plants().filter(|(place, entry)| !below.contains(place) && !shares_skin(entry));
        let elsewhere: HashSet<_> = outside.map(|(_, entry)| mesh_name(entry)).collect();
        let mut copies = HashMap::new();
        plants().for_each(|(_, entry)| *copies.entry(mesh_name(entry)).or_insert(0) += 1);
        let is_host = |&(place, entry): &(usize, &Entry)| {
            let mesh = mesh_name(entry);
            let scattered =
                instancing(entry).is_some() || entry.name() == BLENDER_INSTANCE || copies[&mesh] > MAX_PART_COPIES;
            let planted = scattered || self.kinds[place].is_some() || elsewhere.contains(&mesh);
            place == host || shares_skin(entry) || (below.contains(&place) && !planted)
        };
        let claimed: Vec<usize> = plants().filter(is_host).map(|(place, _)| place).collect();
        claimed.into_iter().for_each(|place| self.roles[place] = Role::Host);
    }

    pub fn places(&self, role: Role) -> impl Iterator<Item = usize> {
        (0..self.roles.len()).filter(move |&place| self.roles[place] == role)
    }
}

/// `--group Tree` takes the copies too. `--ignore Tree` does not, so that it can drop the original of a scatter.
fn groups(pattern: &str, entry: &Entry) -> bool {
    matches(pattern, entry.name()) || matches(pattern, base_name(entry.name()))
}

fn find_host(tree: &Tree, asked: Option<&str>) -> Result<Option<usize>> {
    let name = asked.unwrap_or("host");
    let find = |fits: &dyn Fn(&Entry) -> bool| tree.entries.iter().position(|entry| entry.in_scene && fits(entry));
    let found = find(&|entry| entry.name() == name)
        .or_else(|| find(&|entry| entry.name().eq_ignore_ascii_case(name)))
        .or_else(|| find(&|entry| entry.name().is_empty() && name.parse() == Ok(entry.index)));
    if found.is_none() && asked.is_some() {
        let meshes = tree.entries.iter().filter(|entry| entry.in_scene && entry.node.mesh.is_some());
        let names: Vec<String> =
            meshes.map(|e| if e.name().is_empty() { e.index.to_string() } else { e.name().into() }).collect();
        let names = listed(names.iter().map(String::as_str));
        return Err(format!("it has no node {} for --host; those with meshes are {names}", quoted(name)));
    }
    Ok(found)
}
