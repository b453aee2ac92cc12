//! The list of meshes and transforms that levels and tables both come down to, and its step to a preset.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use glam::{DQuat, DVec3, Quat, Vec4};
use hemiola_foliage::{Host, MAX_KINDS, MAX_PLANTS, MAX_SPECIES, Mesh, Preset, Transform};

use crate::error::{Result, listed, one_line, quoted};
use crate::level::{SCATTER_ADVICE, Selection};
use crate::names::{base_name, folded, matches};
use crate::reading::Reading;

/// By default a root may be this share of the host's longest side from its skin.
const GAP_SHARE: f32 = 0.02;
const DEFAULT_SPROUT_SECONDS: f32 = 60.0;
const DEFAULT_GROW_SECONDS: f32 = 10.0;

/// A plant whose root is not on the host, as happens when the host's mesh changes under a layout.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Floating {
    /// Where it is in the input: a node, an instance or a row.
    pub place: String,
    /// The name of its mesh.
    pub mesh: String,
    /// Metres from the skin; negative if it is inside the host.
    pub gap: f32,
}

impl fmt::Display for Floating {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (verb, side) = if self.gap < 0.0 { ("is buried", "inside") } else { ("floats", "off") };
        write!(formatter, "{} ({}) {verb} {:.2} m {side} the host", self.place, self.mesh, self.gap.abs())
    }
}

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
    /// Whether an optimiser has moved the roots, so that floating plants are not the designer's doing.
    pub roots_are_lost: bool,
}

/// Narrows a placement to `f32`. Zero loses its sign, so that equal layouts have equal bytes.
pub(crate) fn narrow(translation: DVec3, rotation: DQuat, scale: DVec3) -> Transform {
    let rotation = Quat::from_vec4(Vec4::from(rotation.as_quat()) + 0.0);
    Transform { translation: translation.as_vec3() + 0.0, rotation, scale: scale.as_vec3() + 0.0 }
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
        let floating = self.floating(reading);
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
        for rule in rules.iter().filter(|rule| !counts.keys().any(|name| matches(&rule.kinds, name))) {
            reading.warn(format!("--growth {} matches no kind", quoted(&rule.kinds)));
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

    /// Gives every placement a kind. Returns the number and the count of plants of each kind in use.
    fn resolve_kinds(&mut self, reading: &mut Reading) -> Result<BTreeMap<String, (usize, usize)>> {
        let rules = &reading.options.kinds;
        let fits = |pattern: &str, mesh: &Mesh| matches(pattern, &mesh.name) || matches(pattern, base_name(&mesh.name));
        let mut patterns = rules.iter().filter_map(|rule| rule.meshes.as_deref());
        if let Some(pattern) = patterns.find(|pattern| !self.meshes.iter().any(|mesh| fits(pattern, mesh))) {
            reading.warn(format!("--kind {} matches no mesh", quoted(pattern)));
        }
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

    fn floating(&self, reading: &mut Reading) -> Vec<Floating> {
        let Some(host) = &self.host else { return Vec::new() };
        let max_gap = reading.options.max_gap.unwrap_or(host.bounds().size().max_element() * GAP_SHARE);
        let check = |(done, placement): (usize, &Placement)| {
            reading.report("checking roots", done, self.placements.len());
            let anchor = host.nearest(placement.transform.translation);
            let offset = placement.transform.translation - anchor.point;
            (offset.length() > max_gap).then(|| Floating {
                place: one_line(&self.describe(placement.place)),
                mesh: one_line(&self.meshes[placement.mesh as usize].name),
                gap: if offset.dot(anchor.normal) < 0.0 { -offset.length() } else { offset.length() },
            })
        };
        let floating: Vec<Floating> = self.placements.iter().enumerate().filter_map(check).collect();
        if let Some(first) = floating.first() {
            let (count, all) = (floating.len(), self.placements.len());
            reading.warn(format!(
                "{count} of {all} plants are more than {max_gap:.2} m (--max-gap) from the host's skin; the first is {}",
                first.place
            ));
            if count == all && !self.roots_are_lost {
                let advice = if self.node_labels.is_empty() { "check --axes and --units" } else { SCATTER_ADVICE };
                reading.warn(format!("no plant is on the host: {advice}"));
            }
        }
        floating
    }

    pub fn describe(&self, place: Place) -> String {
        match place {
            Place::Row(row) => format!("row {row}"),
            Place::Node(node, None) => self.node_labels[node as usize].clone(),
            Place::Node(node, Some(instance)) => format!("{}, instance {instance}", self.node_labels[node as usize]),
        }
    }
}
