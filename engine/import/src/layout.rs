//! The list of meshes and transforms that levels and tables both come down to, and its step to a preset.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use glam::{DQuat, DVec3, Quat, Vec4};
use hemiola_foliage::{Host, MAX_KINDS, MAX_PLANTS, MAX_SPECIES, Mesh, Preset, Transform};

use crate::error::{Result, listed, quoted};
use crate::level::Selection;
use crate::names::{base_name, folded, matches};
use crate::reading::Reading;
use crate::roots::{self, Floating};

const DEFAULT_SPROUT_SECONDS: f32 = 60.0;
const DEFAULT_GROW_SECONDS: f32 = 10.0;

/// The level or preset that meshes and a host came from.
#[derive(Clone, Debug)]
pub(crate) struct LevelLink {
    pub path: PathBuf,
    pub selection: Selection,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Place {
    Row(u32),
    /// An index into [`Layout::node_labels`], and the instance.
    Node(u32, Option<u32>),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Placement {
    pub transform: Transform,
    /// An index into [`Layout::meshes`].
    pub mesh: u16,
    /// An index into [`Layout::kinds`].
    pub kind: Option<u16>,
    pub place: Place,
}

/// Names numbered in order of first use. Two that are alike once [`folded`] are one.
#[derive(Debug, Default)]
pub(crate) struct NameList {
    /// Each in its commonest spelling, or the first of those in sorted order, so that the order of use does not show.
    pub names: Vec<String>,
    /// How often each of `names` was spelt so.
    votes: Vec<usize>,
    /// By each spelling met, which spares most rows the folding: its number, and how often it was met.
    spellings: HashMap<String, (u16, usize)>,
    folded: HashMap<String, u16>,
}

impl NameList {
    pub fn number(&mut self, name: &str, what: &str) -> Result<u16> {
        let Some((number, votes)) = self.spellings.get_mut(name) else {
            let number = *self.folded.entry(folded(name)).or_insert(self.names.len() as u16);
            if number as usize == MAX_SPECIES {
                return Err(format!("there are more than {MAX_SPECIES} different {what}"));
            }
            self.names.resize(self.folded.len(), String::new());
            self.votes.resize(self.folded.len(), 0);
            self.spellings.insert(name.to_owned(), (number, 0));
            return self.number(name, what);
        };
        *votes += 1;
        let (best, most) = (&mut self.names[*number as usize], &mut self.votes[*number as usize]);
        if (*votes, &best[..]) > (*most, name) {
            name.clone_into(best);
            *most = *votes;
        }
        Ok(*number)
    }
}

#[derive(Debug, Default)]
pub(crate) struct Layout {
    pub host: Option<Arc<Host>>,
    pub meshes: Vec<Mesh>,
    pub kinds: NameList,
    pub placements: Vec<Placement>,
    pub node_labels: Vec<String>,
    pub level: Option<LevelLink>,
    /// A table's axes and units, in words.
    pub read_as: Option<String>,
    /// Whether neither the table nor the options gave them.
    pub axes_are_assumed: bool,
}

/// Narrows a placement to `f32`. Zero loses its sign, so that equal layouts have equal bytes.
pub(crate) fn narrow(translation: DVec3, rotation: DQuat, scale: DVec3) -> Transform {
    let rotation = Quat::from_vec4(Vec4::from(rotation.as_quat()) + 0.0);
    Transform { translation: translation.as_vec3() + 0.0, rotation, scale: scale.as_vec3() + 0.0 }
}

fn fits(pattern: &str, mesh: &Mesh) -> bool {
    matches(pattern, &mesh.name) || matches(pattern, base_name(&mesh.name))
}

impl Layout {
    pub fn place(&mut self, placement: Placement) -> Result<()> {
        if self.placements.len() == MAX_PLANTS {
            return Err(format!("there are more than {MAX_PLANTS} plants, which is the limit"));
        }
        placement.transform.check_placement()?;
        self.placements.push(placement);
        Ok(())
    }

    /// Meshes and kinds go in order of name, so that the order of rows or nodes does not show in the preset.
    pub fn build(mut self, name: &str, reading: &mut Reading) -> Result<(Preset, Vec<Floating>)> {
        let counts = self.resolve_kinds(reading)?;
        let floating = roots::check(&self, reading)?;
        let rigid = &reading.options.rigid;
        self.require_meshes("--rigid", rigid.iter())?;
        for mesh in &mut self.meshes {
            mesh.rigid |= rigid.iter().any(|pattern| fits(pattern, mesh));
        }
        let mut builder = Preset::builder(name);
        if let Some(host) = self.host {
            builder.host(host);
        }

        let rules = &reading.options.growth;
        let mut kinds = vec![None; self.kinds.names.len()];
        for (name, &(number, count)) in &counts {
            let (rate, seconds) = match rules.iter().rfind(|rule| matches(&rule.kinds, name)) {
                Some(rule) => (rule.sprouts_per_second, rule.grow_seconds),
                None => (count as f32 / DEFAULT_SPROUT_SECONDS, DEFAULT_GROW_SECONDS),
            };
            kinds[number] = Some(builder.kind(name, rate, seconds));
        }
        if let Some(rule) = rules.iter().find(|rule| !counts.keys().any(|name| matches(&rule.kinds, name))) {
            let names = listed(counts.keys().map(String::as_str));
            return Err(format!("--growth {} matches no kind; the kinds are {names}", quoted(&rule.kinds)));
        }

        let mut used = vec![false; self.meshes.len()];
        self.placements.iter().for_each(|placement| used[placement.mesh as usize] = true);
        let mut meshes: Vec<_> = self.meshes.into_iter().enumerate().filter(|&(number, _)| used[number]).collect();
        meshes.sort_by(|a, b| a.1.name.cmp(&b.1.name));
        let mut species = vec![None; used.len()];
        meshes.into_iter().for_each(|(number, mesh)| species[number] = Some(builder.species(mesh)));

        for Placement { transform, mesh, kind, .. } in self.placements {
            let ids = species[mesh as usize].zip(kind.and_then(|kind| kinds[kind as usize]));
            let (species, kind) = ids.expect("every mesh and kind in use was added above");
            builder.plant(species, kind, transform);
        }
        reading.report("attaching plants", 0, 1);
        Ok((builder.build().map_err(|error| error.to_string())?, floating))
    }

    /// Fails unless each pattern fits a mesh.
    fn require_meshes<'a>(&self, flag: &str, mut patterns: impl Iterator<Item = &'a String>) -> Result<()> {
        let Some(idle) = patterns.find(|pattern| !self.meshes.iter().any(|mesh| fits(pattern, mesh))) else {
            return Ok(());
        };
        let names = listed(self.meshes.iter().map(|mesh| &mesh.name[..]));
        Err(format!("{flag} {} matches no mesh; the meshes are {names}", quoted(idle)))
    }

    /// Gives every placement a kind. Returns the number and the count of plants of each kind in use.
    fn resolve_kinds(&mut self, reading: &mut Reading) -> Result<BTreeMap<String, (usize, usize)>> {
        let rules = &reading.options.kinds;
        self.require_meshes("--kind", rules.iter().filter_map(|rule| rule.meshes.as_ref()))?;
        let fallback = rules.iter().rfind(|rule| rule.meshes.is_none()).map(|rule| &rule.kind[..]);
        let forced = |mesh| rules.iter().rfind(|rule| rule.meshes.as_ref().is_some_and(|pattern| fits(pattern, mesh)));
        let forced: Vec<Option<&str>> = self.meshes.iter().map(|mesh| Some(&forced(mesh)?.kind[..])).collect();

        let mut counts = vec![0; MAX_SPECIES];
        for placement in &mut self.placements {
            let mesh = placement.mesh as usize;
            let kind = match (forced[mesh], placement.kind) {
                (None, Some(kind)) => kind,
                (name, _) => {
                    self.kinds.number(name.or(fallback).unwrap_or(base_name(&self.meshes[mesh].name)), "kinds")?
                }
            };
            placement.kind = Some(kind);
            counts[kind as usize] += 1;
        }
        let kinds = self.kinds.names.iter().cloned().zip(counts.into_iter().enumerate());
        let kinds: BTreeMap<_, _> = kinds.filter(|(_, (_, count))| *count > 0).collect();
        if kinds.len() > MAX_KINDS {
            let (count, names) = (kinds.len(), listed(kinds.keys().map(String::as_str)));
            return Err(format!(
                "it has {count} resource kinds ({names}), and the limit is {MAX_KINDS}; merge some with --kind"
            ));
        }
        Ok(kinds)
    }

    pub fn describe(&self, place: Place) -> String {
        match place {
            Place::Row(row) => format!("row {row}"),
            Place::Node(node, None) => self.node_labels[node as usize].clone(),
            Place::Node(node, Some(instance)) => format!("{}, instance {instance}", self.node_labels[node as usize]),
        }
    }
}
