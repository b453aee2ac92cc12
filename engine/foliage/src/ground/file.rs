//! The ground file: everything in a [`GroundPlan`].
//!
//! These structures are the format. A change to one needs a new version.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Cover, GroundPlan, Raster, Scatter};
use crate::envelope::Envelope;
use crate::{ContentError, FormatError, Preset};

const GROUND: Envelope = Envelope { name: "ground", magic: *b"HMLGROND", version: 1 };

#[derive(Serialize, Deserialize)]
struct StoredGround<'a> {
    size: [f32; 2],
    samples: [u32; 2],
    /// Each less the one before it, wrapping, so that most take one byte.
    heights: Vec<i16>,
    height_range: [f32; 2],
    #[serde(borrow)]
    colors: Option<([u32; 2], &'a [u8])>,
    /// The kinds' density maps. Several kinds may share one.
    maps: Vec<([u32; 2], &'a [u8])>,
    /// A preset file with no plants: the meshes of each kind in turn.
    meshes: &'a [u8],
    kinds: Vec<StoredKind>,
    seed: u32,
    sources: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct StoredKind {
    name: String,
    meshes: usize,
    per_square_metre: f32,
    scale: [f32; 2],
    clump: u32,
    unevenness: f32,
    grow_seconds: f32,
    density: Vec<f32>,
    map: Option<usize>,
    share: f32,
    slopes: [f32; 2],
    heights: [f32; 2],
    lean: f32,
    tint: f32,
    clearance: f32,
}

impl GroundPlan {
    /// The bytes of a ground file. Equal plans give equal bytes. It fails if a mesh is unsound.
    pub fn to_bytes(&self) -> Result<Vec<u8>, ContentError> {
        let (mut meshes, mut maps, mut kinds) = (Preset::builder(""), Vec::new(), Vec::new());
        for (scatter, cover) in &self.kinds {
            for mesh in &scatter.meshes {
                meshes.species(mesh.clone());
            }
            let map = cover.map.as_deref().map(|map| (map.size, &map.values[..])).map(|map| {
                maps.iter().position(|known| *known == map).unwrap_or_else(|| {
                    maps.push(map);
                    maps.len() - 1
                })
            });
            kinds.push(StoredKind {
                name: scatter.kind.clone(),
                meshes: scatter.meshes.len(),
                per_square_metre: scatter.per_square_metre,
                scale: scatter.scale,
                clump: scatter.clump,
                unevenness: scatter.unevenness,
                grow_seconds: scatter.grow_seconds,
                density: cover.density.clone(),
                map,
                share: cover.share,
                slopes: [cover.min_slope, cover.max_slope],
                heights: cover.heights,
                lean: cover.lean,
                tint: cover.tint,
                clearance: cover.clearance,
            });
        }
        let step = |last: &mut u16, &height: &u16| Some(height.wrapping_sub(std::mem::replace(last, height)) as i16);
        Ok(GROUND.seal(&StoredGround {
            size: self.size.into(),
            samples: self.heights.size,
            heights: self.heights.values.iter().scan(0, step).collect(),
            height_range: self.height_range,
            colors: self.colors.as_ref().map(|colors| (colors.size, colors.values.as_flattened())),
            maps,
            meshes: &meshes.build()?.to_bytes(),
            kinds,
            seed: self.seed,
            sources: self.sources.clone(),
        }))
    }

    /// Reads a ground file. What it describes is checked in full as it is [built](Self::builder).
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, FormatError> {
        let stored: StoredGround = GROUND.open(bytes)?;
        let meshes = Preset::from_bytes("", stored.meshes)?;
        let mut meshes = meshes.species().iter().cloned();
        let maps: Vec<_> =
            stored.maps.iter().map(|&(size, map)| Arc::new(Raster { size, values: map.into() })).collect();
        let mut kinds = Vec::new();
        for kind in stored.kinds {
            let StoredKind { per_square_metre, scale, clump, unevenness, grow_seconds, .. } = kind;
            let StoredKind { share, slopes: [min_slope, max_slope], heights, lean, tint, clearance, .. } = kind;
            let meshes = meshes.by_ref().take(kind.meshes).collect();
            let find = |number| maps.get(number).cloned().ok_or(FormatError::Damaged("a density map is missing"));
            let (density, map) = (kind.density, kind.map.map(find).transpose()?);
            kinds.push((
                Scatter { kind: kind.name, meshes, per_square_metre, scale, clump, unevenness, grow_seconds },
                Cover { density, map, share, min_slope, max_slope, heights, lean, tint, clearance },
            ));
        }
        let step = |height: &mut u16, step: i16| {
            *height = height.wrapping_add_signed(step);
            Some(*height)
        };
        let plan = Self {
            size: stored.size.into(),
            heights: Raster { size: stored.samples, values: stored.heights.into_iter().scan(0, step).collect() },
            height_range: stored.height_range,
            colors: stored.colors.map(|(size, bytes)| Raster { size, values: bytes.as_chunks().0.into() }),
            kinds,
            seed: stored.seed,
            sources: stored.sources,
        };
        plan.check()?;
        Ok(plan)
    }
}
