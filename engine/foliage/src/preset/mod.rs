//! The immutable layout of a garden, shared by every host that wears it.

mod builder;
mod file;
mod grid;
mod numbering;

use std::ops::Range;
use std::sync::Arc;

use glam::Vec3;

pub use self::builder::PresetBuilder;
use self::grid::Grid;
use crate::digest::Digest;
use crate::volume::millimetres;
use crate::{Bounds, Growth, Host, Mesh, Skin, Transform};

/// The most plants that a preset may have.
pub const MAX_PLANTS: usize = 1 << 22;
/// The most resource kinds that a preset may have.
pub const MAX_KINDS: usize = 64;
/// The most plant meshes that a preset may have.
pub const MAX_SPECIES: usize = 4096;

/// An index into [`Preset::kinds`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct KindId(pub u8);

/// An index into [`Preset::species`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SpeciesId(pub u16);

/// An index into [`Preset::plants`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PlantId(pub u32);

/// A resource, such as wood, and the plants that yield it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Kind {
    /// Unique within the preset.
    pub name: String,
    /// How fast it grows back.
    pub growth: Growth,
    /// The index in [`Preset::plants`] of its plant number 0. The others follow in order.
    pub first: u32,
    /// How many plants it has.
    pub count: u32,
}

impl Kind {
    /// Where its plants lie in [`Preset::plants`].
    pub fn plants(&self) -> Range<usize> {
        self.first as usize..(self.first + self.count) as usize
    }
}

/// One plant of a preset. It has no state: a [`Garden`](crate::Garden) computes its size.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Plant {
    /// At full size, in the host's rest space.
    pub transform: Transform,
    /// How it follows the host's skeleton.
    pub skin: Skin,
    /// Dense within its kind. Any run of numbers is spread evenly over the host.
    pub number: u32,
    /// Its mesh.
    pub species: SpeciesId,
    /// What it yields.
    pub kind: KindId,
}

/// Plants laid out on a host, with their meshes and kinds. Share it in an [`Arc`].
#[derive(Clone, Debug)]
pub struct Preset {
    name: String,
    host: Option<Arc<Host>>,
    species: Vec<Mesh>,
    species_bounds: Vec<Bounds>,
    kinds: Vec<Kind>,
    plants: Vec<Plant>,
    /// Each plant's root in millimetres, for the integer tests that clear volumes.
    roots: Vec<[i32; 3]>,
    /// One for each kind.
    grids: Vec<Grid>,
    bounds: Bounds,
    fingerprint: u64,
}

impl Preset {
    /// Starts an empty preset.
    pub fn builder(name: impl Into<String>) -> PresetBuilder {
        PresetBuilder::new(name.into())
    }

    /// The parts must already be checked, and the plants in order of kind and number.
    fn assemble(
        name: String,
        host: Option<Arc<Host>>,
        species: Vec<Mesh>,
        kinds: Vec<Kind>,
        plants: Vec<Plant>,
    ) -> Self {
        let species_bounds: Vec<Bounds> = species.iter().map(Mesh::bounds).collect();
        let roots: Vec<[i32; 3]> = plants.iter().map(|plant| millimetres(plant.transform.translation)).collect();
        let plant_corners = plants.iter().flat_map(|plant| {
            let (center, radius) = plant.sphere(&species_bounds[plant.species.0 as usize], 1.0);
            [center - radius, center + radius]
        });
        let host_corners = host.iter().flat_map(|host| [host.bounds().min, host.bounds().max]);
        let bounds = Bounds::around(plant_corners.chain(host_corners));

        let mut digest = Digest::default();
        for kind in &kinds {
            digest.bytes(kind.name.as_bytes());
            for word in [kind.count, kind.growth.sprout_interval, kind.growth.grow_ms] {
                digest.word(word.into());
            }
        }
        roots.iter().flatten().for_each(|&coordinate| digest.word(coordinate as u64));
        let grids = kinds.iter().map(|kind| Grid::new(&roots, kind.plants())).collect();
        Self { name, host, species, species_bounds, kinds, plants, roots, grids, bounds, fingerprint: digest.0 }
    }

    /// For messages and reports.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What the plants grow on. Without one, every plant follows joint 0.
    pub fn host(&self) -> Option<&Arc<Host>> {
        self.host.as_ref()
    }

    /// The plants' meshes.
    pub fn species(&self) -> &[Mesh] {
        &self.species
    }

    /// The resource kinds, in the order that they were added.
    pub fn kinds(&self) -> &[Kind] {
        &self.kinds
    }

    /// The kind with this name, in any ASCII letter case. An exact match goes first.
    pub fn kind_named(&self, name: &str) -> Option<KindId> {
        let exact = self.kinds.iter().position(|kind| kind.name == name);
        let found = exact.or_else(|| self.kinds.iter().position(|kind| kind.name.eq_ignore_ascii_case(name)));
        found.map(|index| KindId(index as u8))
    }

    /// Every plant, in order of kind and then of number.
    pub fn plants(&self) -> &[Plant] {
        &self.plants
    }

    /// The plant of a kind with a number.
    pub fn plant_numbered(&self, kind: KindId, number: u32) -> Option<PlantId> {
        self.kinds.get(kind.0 as usize).filter(|kind| number < kind.count).map(|kind| PlantId(kind.first + number))
    }

    /// A box in rest space that holds the host and every plant at full size.
    pub fn bounds(&self) -> Bounds {
        self.bounds
    }

    /// A hash of all that decides which plants stand: the kinds, their growth, and each root to the millimetre.
    /// Meshes and colours are left out, so a server need not share its clients' art.
    pub fn fingerprint(&self) -> u64 {
        self.fingerprint
    }

    /// Heap bytes of the plants and their meshes. The host, which presets may share, counts its own.
    pub fn heap_bytes(&self) -> usize {
        size_of_val(&*self.plants)
            + size_of_val(&*self.roots)
            + self.grids.iter().map(Grid::heap_bytes).sum::<usize>()
            + self.species.iter().map(Mesh::heap_bytes).sum::<usize>()
    }

    pub(crate) fn roots(&self) -> &[[i32; 3]] {
        &self.roots
    }

    pub(crate) fn grid(&self, kind: KindId) -> Option<&Grid> {
        self.grids.get(usize::from(kind.0))
    }

    /// A bound on how far a plant reaches from its root, however it is turned.
    pub(crate) fn reach(&self, plant: &Plant) -> f32 {
        let Bounds { min, max } = *self.species_bounds(plant.species);
        (min.abs().max(max.abs()) * plant.transform.scale).length()
    }

    pub(crate) fn species_bounds(&self, species: SpeciesId) -> &Bounds {
        &self.species_bounds[species.0 as usize]
    }
}

impl Plant {
    /// The centre and radius of a sphere around the plant in rest space, at a fraction of its full size.
    pub(crate) fn sphere(&self, mesh_bounds: &Bounds, fraction: f32) -> (Vec3, f32) {
        let Transform { translation, rotation, scale } = self.transform;
        let scale = scale * fraction;
        (translation + rotation * (scale * mesh_bounds.center()), (scale * mesh_bounds.size()).length() * 0.5)
    }
}
