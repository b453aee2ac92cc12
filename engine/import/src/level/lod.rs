//! An artist's levels of detail: nodes or meshes named `Oak_LOD1`, `Oak_LOD2` and so on, beside `Oak` or `Oak_LOD0`.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use glam::{DAffine3, DVec3};
use gltf_json::Root;

use super::document::Document;
use super::instances;
use super::roles::{Role, Roles};
use super::tree::Tree;
use crate::error::Result;
use crate::names::{base_name, folded, level_of_detail};
use crate::reading::Reading;

/// What the names of a node, its mesh or an ancestor say.
#[derive(Clone)]
struct Label {
    /// The name without the level, [`folded`].
    stem: String,
    level: u8,
    /// The entry that has the name.
    anchor: usize,
}

fn labels(root: &Root, tree: &Tree) -> Vec<Option<Label>> {
    let mut labels: Vec<Option<Label>> = Vec::new();
    for (anchor, entry) in tree.entries.iter().enumerate() {
        let own = level_of_detail(entry.name()).or_else(|| level_of_detail(entry.mesh_name(root)));
        let own = own.map(|(stem, level)| Label { stem: folded(stem), level, anchor: entry.owner.min(anchor) });
        let above = entry.parent.filter(|&parent| tree.entries[parent].node.mesh.is_none());
        labels.push(own.or_else(|| labels[above?].clone()));
    }
    labels
}

fn stem(name: &str) -> String {
    folded(level_of_detail(name).map_or(base_name(name), |found| found.0))
}

/// By level: the entry, and how it is turned and scaled within the plant.
pub(super) type Chain = BTreeMap<u8, (usize, DAffine3)>;

/// The coarser levels of a level's plants.
#[derive(Default)]
pub(super) struct Chains {
    pub labels: Labels,
    /// By the entry of a plant.
    pub of: HashMap<usize, Chain>,
}

impl Chains {
    /// Gives the role of a level to each node that stands where a finer one of its name does, or that is the only
    /// copy of its level. Any other was placed as a plant, and stays one.
    pub fn find(document: &Document, tree: &Tree, roles: &mut Roles, reading: &mut Reading) -> Result<Self> {
        let labels = labels(&document.root, tree);
        let mut chains = Self::default();
        if labels.iter().all(Option::is_none) {
            return Ok(chains);
        }
        let owner = |place: usize| &tree.entries[tree.entries[place].owner];
        let mut families = BTreeMap::<String, Vec<(u8, usize)>>::new();
        for place in roles.places(Role::Plant).chain(roles.places(Role::Group)) {
            let names = [stem(owner(place).name()), stem(tree.entries[place].mesh_name(&document.root))];
            let (level, stems) = match &labels[place] {
                Some(label) if label.anchor == tree.entries[place].owner && label.level > 0 => {
                    (label.level, vec![label.stem.clone()])
                }
                label => (label.as_ref().map_or(0, |label| label.level), names.into()),
            };
            let is_named = |stem: &String| !stem.is_empty() || labels[place].is_some();
            for stem in stems.into_iter().filter(is_named).collect::<BTreeSet<_>>() {
                families.entry(stem).or_default().push((level, place));
            }
        }
        for family in families.values_mut() {
            family.sort_unstable();
            let (finest, coarser) = family.split_at(family.partition_point(|member| member.0 == family[0].0));
            let spot = |place: usize| {
                let count = instances::count(document, &tree.entries[place])?;
                Result::Ok(((owner(place).world.translation * 1e3).round().as_i64vec3(), count))
            };
            let spots =
                if coarser.is_empty() { &[] } else { finest }.iter().map(|&(_, place)| Ok((spot(place)?, place)));
            let spots = spots.collect::<Result<HashMap<_, _>>>()?;
            for copies in coarser.chunk_by(|a, b| a.0 == b.0) {
                let mut strays = Vec::new();
                for &(level, place) in copies {
                    match spots.get(&spot(place)?) {
                        Some(&plant) => {
                            chains.link(roles, plant, level, place, owner(plant).world.inverse() * owner(place).world)
                        }
                        None => strays.push((level, place)),
                    }
                }
                if let [(level, place)] = strays[..]
                    && spot(place)?.1.is_none()
                    && roles.roles[place].is_placed()
                {
                    reading.flaws.note("levels of detail stand apart from their plants, and are not plants", || {
                        owner(place).label()
                    });
                    // Beside a lone original it is modelled like that; a scatter's copies have turns of their own.
                    let relative = match finest {
                        [(_, plant)] => owner(*plant).world.inverse() * owner(place).world,
                        _ => DAffine3::IDENTITY,
                    };
                    finest.iter().for_each(|&(_, plant)| chains.link(roles, plant, level, place, relative));
                }
            }
        }
        chains.labels = Labels(labels);
        Ok(chains)
    }

    fn link(&mut self, roles: &mut Roles, plant: usize, level: u8, place: usize, relative: DAffine3) {
        roles.roles[place] = match roles.roles[place] {
            Role::Group | Role::GroupLevel => Role::GroupLevel,
            _ => Role::Level,
        };
        let relative = if relative.is_finite() { DAffine3::from_mat3(relative.matrix3) } else { DAffine3::IDENTITY };
        self.of.entry(plant).or_default().entry(level).or_insert((place, relative));
    }
}

/// For each entry of a tree, or empty if none has one.
#[derive(Default)]
pub(super) struct Labels(Vec<Option<Label>>);

impl Labels {
    pub fn new(root: &Root, tree: &Tree) -> Self {
        Self(labels(root, tree))
    }

    /// Parts the entries that make one plant into its levels, finest first. Each entry comes with the shift, in the
    /// level's space, that brings it back if the artist has set the levels side by side. One without a level is in all.
    pub fn split(&self, root: &Root, tree: &Tree, members: &[usize]) -> Vec<Vec<(usize, DVec3)>> {
        let label = |place: usize| self.0.get(place)?.clone();
        let mut anchors = HashMap::<String, BTreeMap<u8, BTreeSet<usize>>>::new();
        let note = |anchors: &mut HashMap<String, BTreeMap<u8, BTreeSet<usize>>>, label: Label| {
            anchors.entry(label.stem).or_default().entry(label.level).or_default().insert(label.anchor);
        };
        members.iter().filter_map(|&place| label(place)).for_each(|label| note(&mut anchors, label));
        // `Oak` is the finest level of `Oak_LOD1`, unless there is an `Oak_LOD0`.
        let implied = |place: usize| {
            let lineage = std::iter::successors(Some(place), |&place| tree.entries[place].parent).take(16);
            let names = lineage.map(|anchor| (anchor, tree.entries[anchor].name()));
            let names = names.chain([(tree.entries[place].owner, tree.entries[place].mesh_name(root))]);
            let mut labels = names.map(|(anchor, name)| Label { stem: stem(name), level: 0, anchor });
            labels.find(|label| anchors.get(&label.stem).is_some_and(|levels| !levels.contains_key(&0)))
        };
        let find = |place: usize| if anchors.is_empty() { None } else { label(place).or_else(|| implied(place)) };
        let members: Vec<_> = members.iter().map(|&place| (place, find(place))).collect();
        members.iter().filter_map(|member| member.1.clone()).for_each(|label| note(&mut anchors, label));

        let mut levels: BTreeSet<u8> = anchors.values().flat_map(|levels| levels.keys().skip(1).copied()).collect();
        levels.insert(0);
        let origin = |anchors: &BTreeSet<usize>| {
            anchors.first().filter(|_| anchors.len() == 1).map(|&anchor| tree.entries[anchor].world.translation)
        };
        let shift = |label: &Label, wanted: u8| {
            let levels = &anchors[&label.stem];
            let finest = levels.first_key_value()?;
            let (&shown, own) = levels.range(..=wanted).next_back().unwrap_or(finest);
            (shown == label.level)
                .then(|| origin(finest.1).zip(origin(own)).map_or(DVec3::ZERO, |(to, from)| to - from))
        };
        let level = |wanted| {
            let member = |(place, label): &(usize, Option<Label>)| {
                Some((*place, label.as_ref().map_or(Some(DVec3::ZERO), |label| shift(label, wanted))?))
            };
            members.iter().filter_map(member).collect()
        };
        levels.into_iter().map(level).collect()
    }
}
