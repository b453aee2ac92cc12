//! From a list of placements to a preset.

use std::sync::Arc;

use glam::{Vec3, Vec4};

use super::numbering::even_order;
use crate::volume::MAX_COORDINATE;
use crate::{
    ContentError, Growth, Host, Kind, KindId, MAX_KINDS, MAX_PLANTS, MAX_SPECIES, Mesh, Plant, Preset, Skin, SpeciesId,
    Transform,
};

/// Collects a host, meshes, kinds and placements. [`build`](Self::build) reports whatever is wrong with them.
#[derive(Clone, Debug)]
pub struct PresetBuilder {
    name: String,
    host: Option<Arc<Host>>,
    species: Vec<Mesh>,
    kinds: Vec<KindRates>,
    placements: Vec<(SpeciesId, KindId, Transform)>,
}

#[derive(Clone, Debug)]
struct KindRates {
    name: String,
    sprouts_per_second: f32,
    grow_seconds: f32,
}

impl PresetBuilder {
    pub(super) fn new(name: String) -> Self {
        Self { name, host: None, species: Vec::new(), kinds: Vec::new(), placements: Vec::new() }
    }

    /// Sets what the plants grow on. Each plant will follow the skin nearest to its root.
    pub fn host(&mut self, host: impl Into<Arc<Host>>) -> &mut Self {
        self.host = Some(host.into());
        self
    }

    /// Adds a plant mesh.
    pub fn species(&mut self, mesh: Mesh) -> SpeciesId {
        self.species.push(mesh);
        SpeciesId((self.species.len() - 1) as u16)
    }

    /// Adds a resource kind. After a harvest its plants sprout one by one at the given rate, and each then takes
    /// `grow_seconds` to reach full size.
    pub fn kind(&mut self, name: impl Into<String>, sprouts_per_second: f32, grow_seconds: f32) -> KindId {
        self.kinds.push(KindRates { name: name.into(), sprouts_per_second, grow_seconds });
        KindId((self.kinds.len() - 1) as u8)
    }

    /// Adds a plant, placed in the host's rest space.
    pub fn plant(&mut self, species: SpeciesId, kind: KindId, transform: Transform) -> &mut Self {
        self.placements.push((species, kind, transform));
        self
    }

    /// Checks everything, numbers the plants and attaches them to the host.
    pub fn build(self) -> Result<Preset, ContentError> {
        let Self { name, host, mut species, kinds: rates, mut placements } = self;
        check_counts(species.len(), rates.len(), placements.len())?;
        species.iter_mut().for_each(Mesh::complete);
        species.iter().try_for_each(Mesh::validate)?;

        let mut members = vec![Vec::new(); rates.len()];
        for (index, (species_id, kind, transform)) in placements.iter_mut().enumerate() {
            let invalid = |problem| ContentError::invalid(format!("plant {index}"), problem);
            if species_id.0 as usize >= species.len() || kind.0 as usize >= rates.len() {
                return Err(invalid("its species or kind comes from another builder"));
            }
            transform.check_placement().map_err(invalid)?;
            if (transform.rotation.length_squared() - 1.0).abs() > 1e-6 {
                transform.rotation = transform.rotation.normalize();
            }
            members[kind.0 as usize].push(index as u32);
        }

        let mut kinds: Vec<Kind> = Vec::with_capacity(rates.len());
        let mut plants = Vec::with_capacity(placements.len());
        for (KindRates { name, sprouts_per_second, grow_seconds }, members) in rates.into_iter().zip(members) {
            let count = members.len() as u32;
            let growth = Growth::from_rates(sprouts_per_second, grow_seconds, count);
            push_kind(&mut kinds, name, growth, count)?;
            let roots: Vec<Vec3> = members.iter().map(|&index| placements[index as usize].2.translation).collect();
            // Designers place neighbours one after another, so this order keeps the host's search tree in cache.
            let skin_at = |&root: &Vec3| host.as_ref().map_or(Skin::ROOT, |host| host.nearest(root).skin);
            let skins: Vec<Skin> = roots.iter().map(skin_at).collect();
            plants.extend(even_order(&roots).into_iter().zip(0..).map(|(member, number)| {
                let (species, kind, transform) = placements[members[member as usize] as usize];
                Plant { transform, skin: skins[member as usize], number, species, kind }
            }));
        }
        drop(placements);
        Ok(Preset::assemble(name, host, species, kinds, plants))
    }
}

pub(super) fn check_counts(species: usize, kinds: usize, plants: usize) -> Result<(), ContentError> {
    ContentError::check_count("plant meshes", species, MAX_SPECIES)?;
    ContentError::check_count("resource kinds", kinds, MAX_KINDS)?;
    ContentError::check_count("plants", plants, MAX_PLANTS)
}

pub(super) fn push_kind(
    kinds: &mut Vec<Kind>,
    name: String,
    growth: Result<Growth, String>,
    count: u32,
) -> Result<(), ContentError> {
    let invalid = |problem| ContentError::invalid(format!("kind \"{name}\""), problem);
    if kinds.iter().any(|kind| kind.name == name) {
        return Err(invalid("there are two kinds of that name".into()));
    }
    let growth = growth.map_err(invalid)?;
    let first = kinds.last().map_or(0, |kind| kind.first + kind.count);
    kinds.push(Kind { name, growth, first, count });
    Ok(())
}

impl Transform {
    /// Whether a plant can be placed so; the error says why not.
    #[doc(hidden)]
    pub fn check_placement(&self) -> Result<(), &'static str> {
        if !self.is_finite() {
            Err("its transform holds NaN or infinity")
        } else if self.translation.abs().max_element() > MAX_COORDINATE {
            Err("it is more than 100 km from the host's origin")
        } else if self.scale.abs().max_element() > MAX_COORDINATE {
            Err("its scale is more than 100,000")
        } else if Vec4::from(self.rotation).try_normalize().is_none() {
            Err("its rotation is a quaternion of zero length")
        } else {
            Ok(())
        }
    }
}

impl Preset {
    /// A builder that holds this preset's content, for example to put its plants on another host.
    pub fn to_builder(&self) -> PresetBuilder {
        let rates = |kind: &Kind| KindRates {
            name: kind.name.clone(),
            sprouts_per_second: kind.growth.sprouts_per_second(),
            grow_seconds: kind.growth.grow_seconds(),
        };
        PresetBuilder {
            name: self.name.clone(),
            host: self.host.clone(),
            species: self.species.clone(),
            kinds: self.kinds.iter().map(rates).collect(),
            placements: self.plants.iter().map(|plant| (plant.species, plant.kind, plant.transform)).collect(),
        }
    }
}
