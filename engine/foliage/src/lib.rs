//! Gardens whose cost follows the number of hosts, not of plants.
//!
//! A [`Preset`] lays out plants on a [`Host`] and never changes. A [`Garden`] is one host's small record of harvests
//! and structures. A plant has no state: its size is an integer function of the preset, the record and the [`Time`],
//! which a server, its clients and a shader all compute alike. A [`Ground`] tiles presets over terrain, with a garden
//! for each tile. Nothing here needs a GPU.
//!
//! ```
//! use glam::Vec3;
//! use hemiola_foliage::{DebrisQueue, Garden, HostId, Mesh, Preset, Share, Sight, Time, Transform};
//!
//! let mut pine = Mesh::new("pine");
//! pine.push_triangle([-Vec3::X, Vec3::X, Vec3::Y * 4.0], [0.1, 0.4, 0.1, 1.0]);
//!
//! let mut layout = Preset::builder("grove");
//! let pine = layout.species(pine);
//! let wood = layout.kind("wood", 20.0, 10.0); // 20 sprout each second, and each grows for 10 s
//! for i in 0..1000 {
//!     layout.plant(pine, wood, Transform::at(Vec3::new((i % 40) as f32, 0.0, (i / 40) as f32)));
//! }
//! let mut gardens = vec![Garden::new(layout.build()?.into())];
//!
//! let mut removed = Vec::new();
//! assert_eq!(gardens[0].harvest(wood, Share::Percent(67), Time(0), &mut removed)?, 670);
//! assert_eq!(gardens[0].stock(wood, Time(0)), 330);
//! assert_eq!(gardens[0].stock(wood, Time(60_000)), 1000);
//!
//! // The stock fell at once; the plants fall over the next three frames.
//! let mut debris = DebrisQueue::default();
//! debris.push(&mut gardens, HostId(0), &mut removed);
//! let falling = debris.spawn(&mut gardens, |_, place| Sight { visible: true, distance: place.length() });
//! assert_eq!(falling.len(), 250);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]

mod clip;
mod debris;
mod digest;
mod envelope;
mod error;
mod garden;
mod ground;
mod growth;
mod host;
mod mesh;
mod nearby;
mod preset;
mod query;
mod save;
mod skeleton;
mod surface;
mod sync;
mod transform;
mod volume;

pub use clip::{Clip, Keys, Track};
pub use debris::{DebrisQueue, DebrisSettings, DebrisSpawn, DebrisStats, Sight};
pub use error::{ContentError, FormatError, GardenError};
pub use garden::{Garden, HostId, MAX_STRUCTURES, Removed, Share, Structure, StructureId, Yield, foliage_hash};
#[doc(hidden)]
pub use garden::{GardenRecord, HarvestRecord, Revision};
pub use glam;
pub use ground::{Cover, Footprint, Ground, GroundBuilder, GroundPlan, Raster, Scatter};
#[doc(hidden)]
pub use ground::{GroundMaps, TileRecord};
pub use growth::{FULL_SIZE, Growth, Time};
pub use host::{Anchor, Host};
pub use mesh::{MAX_TEXTURE_SIZE, Material, Mesh, Part, Sampler, Texture, Wrap};
pub use nearby::Standing;
pub use preset::{Kind, KindId, MAX_KINDS, MAX_PLANTS, MAX_SPECIES, Plant, PlantId, Preset, PresetBuilder, SpeciesId};
pub use query::{PlantHit, Ray, SkinHit};
pub use save::{Restored, Unplaced, restore_gardens, save_gardens};
pub use skeleton::{Joint, MAX_JOINTS, Skeleton, Skin};
pub use sync::{Checksum, ClientId, MAX_PACKET_BYTES, SyncClient, SyncError, SyncServer, SyncSettings};
pub use transform::{Bounds, Transform};
pub use volume::Volume;
