//! The presets in use, as the GPU sees them. Nothing here changes in a steady frame.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use hemiola_foliage::{Ground, Growth, Mesh, Preset};

use super::FAR;
use super::census::Census;
use super::cluster::{self, Cluster, Plant};
use super::draw::{BATCHES_PER_LEVEL, Draws, Use};
use super::species::Species;
use crate::RenderError;
use crate::buffer::{Buffer, Usage};
use crate::model::levels::LEVELS;
use crate::model::pack_color;

/// `Variety` in garden.wgsl.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct Variety {
    pub ends: [f32; LEVELS],
    pub first_batch: u32,
    pub last_mesh: u32,
    pub fades: u32,
    pub sway: f32,
    pub girth: f32,
    pub growth: Growth,
    pub kind: u32,
    pub first_id: u32,
    pub draw_distance: f32,
    pub tint: f32,
    pub color: u32,
    pub lean: f32,
}

/// A variety before the settings are applied to it.
struct Source {
    variety: Variety,
    mesh_name: String,
    species: usize,
    preset: usize,
}

/// Where one preset lies in the tables.
pub(super) struct Entry {
    pub preset: Arc<Preset>,
    pub first_bone: u32,
    pub clusters: Range<u32>,
    pub first_small: u32,
    /// A bit for each kind that has a plant too large to be ground cover.
    pub large_kinds: u64,
    /// The entry just before `first_small`, around all the ground cover. It stands in for the bones of a tile on
    /// which nothing larger grows.
    pub cover_bone: Option<u32>,
    /// Of its large plants, and of those that are small enough to be ground cover.
    pub censuses: [Census; 2],
    /// How many of its plants can fade.
    pub fading: usize,
    /// How far any root lies above or below the preset's origin.
    pub root_height: f32,
    /// How many runs its clusters make when all are in view.
    pub runs: usize,
    /// For each `PlantId`, its index in the plant table.
    pub places: Vec<u32>,
    /// For each `SpeciesId`, its index in [`Library::species`].
    pub species: Vec<usize>,
}

pub(super) struct Library {
    pub entries: Vec<Entry>,
    /// One for each distinct mesh.
    pub species: Vec<(Arc<Species>, Use)>,
    pub draws: Draws,
    pub batches: u32,
    sources: Vec<Source>,
    /// For each entry of the plant table, its `PlantId` and its variety's first batch.
    #[cfg(test)]
    pub plant_table: Vec<(u32, u32)>,
    pub clusters: Buffer,
    pub plants: Buffer,
    pub varieties: Buffer,
}

impl Library {
    pub fn empty(device: &wgpu::Device) -> Self {
        let storage = wgpu::BufferUsages::STORAGE;
        Self {
            entries: Vec::new(),
            species: Vec::new(),
            draws: Draws::empty(device),
            batches: 0,
            sources: Vec::new(),
            #[cfg(test)]
            plant_table: Vec::new(),
            clusters: Buffer::new(device, "clusters", storage),
            plants: Buffer::new(device, "plants", storage),
            varieties: Buffer::new(device, "varieties", storage),
        }
    }

    /// The library to replace this one with. Levels of detail that this one has are not made again.
    pub fn successor(
        &self,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        presets: &[Arc<Preset>],
    ) -> Result<Self, RenderError> {
        let total = presets.iter().map(|preset| preset.plants().len()).sum();
        let room = device.limits().max_storage_buffer_binding_size / size_of::<Plant>() as u64;
        RenderError::check("plants in distinct presets", total, room)?;

        let mut library = Self::empty(device);
        let (mut plants, mut clusters) = (Vec::with_capacity(total), Vec::new());
        for preset in presets {
            let species = preset.species().iter().map(|mesh| library.add_species(mesh, self)).collect();
            library.add_preset(preset, species, &mut plants, &mut clusters);
        }
        for entry in &mut library.entries {
            let species =
                entry.preset.plants().iter().map(|plant| &library.species[entry.species[plant.species.0 as usize]]);
            entry.fading = species.filter(|(species, used)| used.fades(species)).count();
        }
        #[cfg(test)]
        library
            .plant_table
            .extend(plants.iter().map(|p| (p.id, library.sources[p.variety as usize].variety.first_batch)));
        library.clusters.fill(device, queue, &clusters);
        library.plants.reserve(device, size_of_val(&*plants) as u64);
        library.plants.fill(device, queue, &plants);
        library.varieties.reserve(device, (library.sources.len() * size_of::<Variety>()) as u64);
        library.draws = Draws::new(device, queue, library.species.iter().map(|(species, used)| (&**species, *used)))?;
        Ok(library)
    }

    fn find_species(&self, mesh: &Mesh) -> Option<usize> {
        self.species.iter().position(|(species, _)| species.is_of(mesh))
    }

    fn add_species(&mut self, mesh: &Mesh, old: &Self) -> usize {
        self.find_species(mesh).unwrap_or_else(|| {
            let known = old.find_species(mesh).map(|index| old.species[index].0.clone());
            let species = known.unwrap_or_else(|| Arc::new(Species::new(mesh)));
            let used = Use { first_batch: self.batches, ..Use::default() };
            self.batches += species.levels() * BATCHES_PER_LEVEL;
            self.species.push((species, used));
            self.species.len() - 1
        })
    }

    fn add_preset(
        &mut self,
        preset: &Arc<Preset>,
        shared: Vec<usize>,
        plants: &mut Vec<Plant>,
        clusters: &mut Vec<Cluster>,
    ) {
        let (first_plant, mut known, mut large_kinds) = (plants.len(), HashMap::new(), 0);
        for (id, plant) in (0..).zip(preset.plants()) {
            let index = shared[plant.species.0 as usize];
            let (species, used) = &mut self.species[index];
            let variety = *known.entry((plant.species, plant.kind)).or_insert_with(|| {
                let kind = &preset.kinds()[plant.kind.0 as usize];
                let variety = Variety {
                    ends: species.ends,
                    first_batch: used.first_batch,
                    last_mesh: species.meshes.len() as u32 - 1,
                    sway: species.sways.into(),
                    girth: species.spread / species.extent,
                    growth: kind.growth,
                    kind: plant.kind.0.into(),
                    first_id: kind.first,
                    color: u32::from_le_bytes(pack_color(species.color, 0.0)),
                    ..Variety::zeroed()
                };
                let mesh_name = preset.species()[plant.species.0 as usize].name.clone();
                self.sources.push(Source { variety, mesh_name, species: index, preset: self.entries.len() });
                self.sources.len() as u32 - 1
            });
            let placed = Plant::new(plant, id, variety, species.extent);
            used.is_mirrored |= plant.transform.is_mirrored();
            used.is_large |= !placed.is_small();
            large_kinds |= u64::from(!placed.is_small()) << plant.kind.0;
            plants.push(placed);
        }

        let (own, first_bone) = (&mut plants[first_plant..], clusters.len() as u32);
        clusters.extend(cluster::bones(own));
        let first_cluster = clusters.len();
        let [large, small] = cluster::arrange(own, first_plant as u32, preset.host().is_none());
        clusters.extend(large);
        let cover_bone = cluster::around_small(own).filter(|_| !small.is_empty()).map(|bone| {
            clusters.push(bone);
            clusters.len() as u32 - 1
        });
        let first_small = clusters.len() as u32;
        clusters.extend(small);
        let mut places = vec![0; own.len()];
        (first_plant as u32..).zip(&*own).for_each(|(place, plant)| places[plant.id as usize] = place);
        self.entries.push(Entry {
            preset: Arc::clone(preset),
            first_bone,
            clusters: first_cluster as u32..clusters.len() as u32,
            first_small,
            large_kinds,
            cover_bone,
            censuses: [false, true].map(|small| Census::of(own.iter().filter(|plant| plant.is_small() == small))),
            fading: 0,
            root_height: own.iter().map(|plant| plant.root.y.abs()).fold(0.0, f32::max),
            runs: clusters[first_cluster..].iter().map(Cluster::runs).sum(),
            places,
            species: shared,
        });
    }

    /// Writes the varieties, with each mesh's draw distance by its name. A mesh with more than `max_triangles` starts
    /// at its second level.
    pub fn tune(
        &mut self,
        queue: &wgpu::Queue,
        distances: &HashMap<String, f32>,
        max_triangles: u32,
        ground: Option<&Ground>,
    ) {
        let tuned = self.sources.iter().map(|Source { variety, mesh_name, species, preset }| {
            let (preset, (species, used)) = (&self.entries[*preset].preset, &self.species[*species]);
            let ground = ground.filter(|ground| ground.presets().iter().any(|tile| Arc::ptr_eq(tile, preset)));
            let mut ends = variety.ends;
            if species.meshes[0].facets.len() > max_triangles as usize && species.levels() > 1 {
                ends[0] = FAR * FAR;
            }
            Variety {
                ends,
                fades: used.fades(species).into(),
                draw_distance: distances.get(mesh_name).map_or(FAR, |metres| metres.clamp(1e-6, FAR)),
                tint: ground.map_or(0.0, |ground| ground.maps().tints[variety.kind as usize]),
                lean: ground.map_or(0.0, |ground| ground.maps().leans[variety.kind as usize]),
                ..*variety
            }
        });
        self.varieties.write(queue, 0, &tuned.collect::<Vec<_>>());
    }

    /// Its index in `entries`.
    pub fn find(&self, preset: &Arc<Preset>) -> Option<usize> {
        self.entries.iter().position(|entry| Arc::ptr_eq(&entry.preset, preset))
    }

    pub fn account(&mut self, usage: &mut Usage) {
        self.draws.account(usage);
        for buffer in [&mut self.clusters, &mut self.plants, &mut self.varieties] {
            buffer.account(usage);
        }
    }
}
