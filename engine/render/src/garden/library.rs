//! The presets in use, as the GPU sees them. Nothing here changes in a steady frame.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use hemiola_foliage::{Ground, Growth, Mesh, Preset};
use wgpu::util::DrawIndexedIndirectArgs;

use super::FAR;
use super::cluster::{self, Cluster, Plant};
use crate::RenderError;
use crate::bounds::Sphere;
use crate::buffer::{Buffer, Usage};
use crate::model::{Geometry, Model, Section, Vertex, pack_color};

/// A batch that no plant is in, even after the shader adds the offset of the debris batches.
const NO_CARD: u32 = 1 << 30;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct PlantVertex {
    vertex: Vertex,
    /// The centre of the piece of debris that it belongs to.
    pivot: Vec3,
    /// Its batch as a plant, and as debris.
    batches: [u32; 2],
}

/// `Variety` in garden.wgsl.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct Variety {
    pub batches: [u32; 3],
    pub card: u32,
    pub growth: Growth,
    pub kind: u32,
    pub first_id: u32,
    pub draw_distance: f32,
    pub tint: f32,
    pub color: u32,
    pub lean: f32,
    pub padding: [u32; 3],
}

/// A variety before the settings are applied to it.
struct Source {
    variety: Variety,
    mesh_name: String,
    triangles: usize,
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
    /// Around the host and its plants at rest, however they are swollen and bent.
    pub sphere: Sphere,
    /// How many runs its clusters make when all are in view.
    pub runs: usize,
    /// For each `PlantId`, its index in the plant table.
    pub places: Vec<u32>,
    /// For each `SpeciesId`, its index among the distinct meshes.
    pub species: Vec<usize>,
}

/// One indirect draw: a section of one level of detail of one mesh.
pub(super) struct Draw {
    pub section: Section,
    pub species: usize,
    batch: u32,
}

/// A mesh, shared by every preset that has an equal one.
struct Species<'a> {
    mesh: &'a Mesh,
    /// From the fullest to the simplest.
    levels: Vec<Model>,
    batches: [u32; 3],
    card: u32,
    extent: f32,
    mirrored: bool,
}

impl<'a> Species<'a> {
    fn new(mesh: &'a Mesh, first_batch: u32) -> Self {
        let full = Model::new(mesh);
        let reduced = full.simplified((full.facets.len() / 3).clamp(14, 160));
        let card = full.card();
        let middle = first_batch + u32::from(reduced.is_some());
        let last = middle + u32::from(card.is_some());
        Self {
            mesh,
            batches: [first_batch, middle, last],
            card: if card.is_some() { last } else { NO_CARD },
            extent: full.extent(),
            levels: [Some(full), reduced, card].into_iter().flatten().collect(),
            mirrored: false,
        }
    }
}

pub(super) struct Library {
    pub entries: Vec<Entry>,
    pub geometry: Geometry<PlantVertex>,
    /// Sorted by pipeline. The GPU's table has these, and then the same again for debris.
    pub draws: Vec<Draw>,
    pub species: usize,
    pub batches: u32,
    sources: Vec<Source>,
    /// The indirect draws with no instances, which each view starts from.
    pub draw_arguments: Vec<DrawIndexedIndirectArgs>,
    /// For each entry of the plant table, its `PlantId` and its variety's batches.
    #[cfg(test)]
    pub plant_table: Vec<(u32, [u32; 3])>,
    pub clusters: Buffer,
    pub plants: Buffer,
    pub varieties: Buffer,
    pub draw_batches: Buffer,
}

impl Library {
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue, presets: &[Arc<Preset>]) -> Result<Self, RenderError> {
        let total = presets.iter().map(|preset| preset.plants().len()).sum();
        let room = device.limits().max_storage_buffer_binding_size / size_of::<Plant>() as u64;
        RenderError::check("plants in distinct presets", total, room)?;

        let mut library = Self::empty(device);
        let (mut species, mut sources) = (Vec::<Species<'_>>::new(), Vec::new());
        let (mut plants, mut clusters) = (Vec::with_capacity(total), Vec::new());
        for preset in presets {
            let shared = preset.species().iter().map(|mesh| {
                species.iter().position(|known| known.mesh == mesh).unwrap_or_else(|| {
                    species.push(Species::new(mesh, library.batches));
                    library.batches = species[species.len() - 1].batches[2] + 1;
                    species.len() - 1
                })
            });
            let shared: Vec<usize> = shared.collect();

            let (first_plant, mut known) = (plants.len(), HashMap::new());
            for (id, plant) in (0..).zip(preset.plants()) {
                let species = &mut species[shared[plant.species.0 as usize]];
                species.mirrored |= plant.transform.is_mirrored();
                let variety = *known.entry((plant.species, plant.kind)).or_insert_with(|| {
                    let kind = &preset.kinds()[plant.kind.0 as usize];
                    let variety = Variety {
                        batches: species.batches,
                        card: species.card,
                        growth: kind.growth,
                        kind: plant.kind.0.into(),
                        first_id: kind.first,
                        draw_distance: FAR,
                        tint: 0.0,
                        color: u32::from_le_bytes(pack_color(species.levels[0].mean_color(), 0.0)),
                        ..Variety::zeroed()
                    };
                    let (mesh_name, triangles) = (species.mesh.name.clone(), species.levels[0].facets.len());
                    sources.push(Source { variety, mesh_name, triangles, preset: library.entries.len() });
                    sources.len() as u32 - 1
                });
                plants.push(Plant::new(plant, id, variety, species.extent));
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
            let large_kinds =
                own.iter().filter(|plant| !plant.is_small()).map(|plant| preset.plants()[plant.id as usize].kind);
            let large_kinds = large_kinds.fold(0, |kinds, kind| kinds | 1 << kind.0);
            let margin = own.iter().map(|plant| plant.greatest_extent() + plant.extent).fold(0.0, f32::max);
            let mut places = vec![0; own.len()];
            (first_plant as u32..).zip(&*own).for_each(|(place, plant)| places[plant.id as usize] = place);
            library.entries.push(Entry {
                preset: Arc::clone(preset),
                first_bone,
                clusters: first_cluster as u32..clusters.len() as u32,
                first_small,
                large_kinds,
                cover_bone,
                sphere: Sphere { centre: preset.bounds().center(), radius: preset.bounds().radius() + margin },
                runs: clusters[first_cluster..].iter().map(Cluster::runs).sum(),
                places,
                species: shared,
            });
        }

        #[cfg(test)]
        library.plant_table.extend(plants.iter().map(|p| (p.id, sources[p.variety as usize].variety.batches)));
        library.clusters.fill(device, queue, &clusters);
        library.plants.reserve(device, size_of_val(&*plants) as u64);
        library.plants.fill(device, queue, &plants);
        library.varieties.reserve(device, (sources.len() * size_of::<Variety>()) as u64);
        library.sources = sources;
        library.add_draws(device, queue, &species)?;
        Ok(library)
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
        let tuned = self.sources.iter().map(|Source { variety, mesh_name, triangles, preset }| {
            let preset = &self.entries[*preset].preset;
            let ground = ground.filter(|ground| ground.presets().iter().any(|tile| Arc::ptr_eq(tile, preset)));
            let [full, reduced, least] = variety.batches;
            Variety {
                batches: [if *triangles > max_triangles as usize { reduced } else { full }, reduced, least],
                draw_distance: distances.get(mesh_name).map_or(FAR, |metres| metres.clamp(1e-6, FAR)),
                tint: ground.map_or(0.0, |ground| ground.maps().tints[variety.kind as usize]),
                lean: ground.map_or(0.0, |ground| ground.maps().leans[variety.kind as usize]),
                ..*variety
            }
        });
        self.varieties.write(queue, 0, &tuned.collect::<Vec<_>>());
    }

    pub fn empty(device: &wgpu::Device) -> Self {
        let storage = wgpu::BufferUsages::STORAGE;
        Self {
            entries: Vec::new(),
            geometry: Geometry::new(device),
            draws: Vec::new(),
            species: 0,
            batches: 0,
            sources: Vec::new(),
            draw_arguments: Vec::new(),
            #[cfg(test)]
            plant_table: Vec::new(),
            clusters: Buffer::new(device, "clusters", storage),
            plants: Buffer::new(device, "plants", storage),
            varieties: Buffer::new(device, "varieties", storage),
            draw_batches: Buffer::new(device, "batch of each draw", storage),
        }
    }

    fn add_draws(
        &mut self,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        all: &[Species<'_>],
    ) -> Result<(), RenderError> {
        self.species = all.len();
        for (index, species) in all.iter().enumerate() {
            let height = species.levels[0].span().1.y.max(species.extent * 0.5);
            for (batch, level) in (species.batches[0]..).zip(&species.levels) {
                let pivots = level.pivots();
                let sections = self.geometry.add(level, |facet, corner, mut vertex| {
                    vertex.color[3] = ((corner.position.y / height).max(0.0).powi(2) * 255.0) as u8;
                    PlantVertex { vertex, pivot: pivots[facet], batches: [batch, batch + self.batches] }
                });
                self.draws.extend(sections.into_iter().map(|mut section| {
                    section.both_faces |= species.mirrored && batch != species.card;
                    Draw { section, species: index, batch }
                }));
            }
        }
        self.draws.sort_by_key(|draw| (draw.section.texture, draw.section.both_faces));

        let twice = || [0, self.batches].into_iter().flat_map(|offset| self.draws.iter().map(move |d| (d, offset)));
        let arguments = twice().map(|(draw, _)| DrawIndexedIndirectArgs {
            index_count: draw.section.indices.len() as u32,
            first_index: draw.section.indices.start,
            ..Default::default()
        });
        self.draw_arguments = arguments.collect();
        self.draw_batches.fill(device, queue, &twice().map(|(draw, offset)| draw.batch + offset).collect::<Vec<_>>());
        self.geometry.upload(device, queue)
    }

    pub fn find(&self, preset: &Arc<Preset>) -> Option<&Entry> {
        self.entries.iter().find(|entry| Arc::ptr_eq(&entry.preset, preset))
    }

    pub fn account(&mut self, usage: &mut Usage) {
        self.geometry.account(usage);
        let Self { clusters, plants, varieties, draw_batches, .. } = self;
        [clusters, plants, varieties, draw_batches].into_iter().for_each(|b| b.account(usage));
    }
}
