//! Decides which nodes are the host, which are plants, and which are left out.

use std::collections::HashSet;

use gltf_json::Root;

use super::parse::{INSTANCING, VISIBILITY};
use super::properties::Properties;
use super::tree::{Entry, Tree};
use crate::Options;
use crate::error::{Result, listed, quoted};
use crate::layout::NameList;
use crate::names::{base_name, is_slip_of, matches};
use crate::reading::Reading;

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
    /// A coarser level of detail of a plant.
    Level,
    /// The same, made of the members below it.
    GroupLevel,
    /// A second copy of the plant above it, which an exporter has added.
    Twin,
}

impl Role {
    pub fn is_placed(self) -> bool {
        matches!(self, Self::Plant | Self::Group)
    }
}

pub(super) struct Roles {
    /// For each entry of the tree.
    pub roles: Vec<Role>,
    /// For each entry: the kind that it, its mesh or an ancestor states.
    pub kinds: Vec<Option<u16>>,
    /// For each entry: the same, for whether the wind bends it.
    pub sways: Vec<Option<bool>>,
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
        let meshes = root.meshes.iter().enumerate();
        let meshes = meshes.map(|(number, mesh)| Properties::of(&mesh.extras, || format!("mesh {number}"), reading));
        let meshes = meshes.collect::<Result<Vec<_>>>()?;
        let mut found = Self {
            roles: Vec::new(),
            kinds: Vec::new(),
            sways: Vec::new(),
            host: find_host(tree, selection.host.as_deref())?,
        };
        let mut inherited: Vec<(Option<u16>, Option<bool>)> = Vec::new();
        for entry in &tree.entries {
            let properties = Properties::of(&entry.node.extras, || entry.label(), reading)?;
            let hidden = entry.extension(VISIBILITY).is_some_and(|found| found["visible"] == false);
            let above = entry.parent.filter(|&parent| tree.entries[parent].in_scene).map(|parent| found.roles[parent]);
            let grouped = || selection.group.iter().any(|pattern| groups(pattern, entry));
            let ignored = || selection.ignore.iter().any(|pattern| matches(pattern, entry.name()));
            found.roles.push(match above {
                _ if !entry.in_scene || above == Some(Role::Ignored) || properties.ignore || hidden || ignored() => {
                    Role::Ignored
                }
                Some(Role::Group | Role::Member) => Role::Member,
                _ if properties.group || grouped() => Role::Group,
                _ if entry.node.mesh.is_some() => Role::Plant,
                _ => Role::Empty,
            });
            let mut number = |kind: Option<&String>| kind.map(|kind| names.number(kind, "kinds")).transpose();
            let own = number(properties.kind.as_ref())?;
            let mesh = entry.node.mesh.and_then(|mesh| meshes.get(mesh.value()));
            let (kind_above, sway_above) = entry.parent.map_or((None, None), |parent| inherited[parent]);
            found.kinds.push(own.or(number(mesh.and_then(|mesh| mesh.kind.as_ref()))?).or(kind_above));
            found.sways.push(properties.sway.or(mesh.and_then(|mesh| mesh.sway)).or(sway_above));
            inherited.push((own.or(kind_above), properties.sway.or(sway_above)));
        }

        let idle_ignores =
            selection.ignore.iter().filter(|p| !tree.entries.iter().any(|entry| matches(p, entry.name())));
        let idle_groups = selection.group.iter().filter(|p| !tree.entries.iter().any(|entry| groups(p, entry)));
        if let Some((flag, pattern)) =
            idle_ignores.map(|p| ("--ignore", p)).chain(idle_groups.map(|p| ("--group", p))).next()
        {
            let names = listed(tree.entries.iter().map(Entry::name).filter(|name| !name.is_empty()));
            return Err(format!("{flag} {} matches no node; the nodes are {names}", quoted(pattern)));
        }
        found.report_unused(root, tree, reading)?;
        Ok(found)
    }

    /// Names each node that gives nothing, unless the user said to leave it out.
    fn report_unused(&self, root: &Root, tree: &Tree, reading: &mut Reading) -> Result<()> {
        let joints: HashSet<usize> = root.skins.iter().flat_map(|skin| &skin.joints).map(|node| node.value()).collect();
        for (place, (entry, role)) in tree.entries.iter().zip(&self.roles).enumerate() {
            let is_bone = joints.contains(&entry.index)
                || entry.parent.is_some_and(|parent| joints.contains(&tree.entries[parent].index));
            if !entry.in_scene && entry.node.mesh.is_some() {
                reading.flaws.note("meshes are not in the default scene, and are left out", || entry.label());
            } else if *role == Role::Empty && tree.below(place).len() == 1 && !is_bone {
                reading.flaws.note("nodes have no mesh, like cameras and lights, and are left out", || entry.label());
            }
            let extensions = entry
                .node
                .extensions
                .iter()
                .flat_map(|found| found.others.keys())
                .filter(|_| entry.node.mesh.is_some());
            for name in
                extensions.filter(|name| *role != Role::Ignored && ![INSTANCING, VISIBILITY].contains(&&name[..]))
            {
                if name.to_lowercase().contains("instanc")
                    || is_slip_of(name, INSTANCING)
                    || is_slip_of(name, VISIBILITY)
                {
                    let advice = format!("export with {INSTANCING} or plain nodes, or leave it out with --ignore");
                    return Err(format!("{}: its extension {} is not read; {advice}", entry.label(), quoted(name)));
                }
                reading
                    .flaws
                    .note("extensions of nodes are not read", || format!("{} of {}", quoted(name), entry.label()));
            }
        }
        Ok(())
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
