//! Plants on terrain: a few presets, laid as tiles over a height map.
//!
//! Each tile is a [`Garden`], so harvests, debris, saves and sync need nothing of their own. Where a plant stands and
//! whether it grows there are integer functions of the maps, which a shader repeats step for step.

mod builder;
mod changes;
mod cover;
mod file;
mod footprint;
mod maps;
mod plan;
mod raster;
mod scatter;
mod tile;

use std::fmt;
use std::sync::Arc;

use glam::{Vec2, Vec3};

pub use self::builder::GroundBuilder;
pub use self::cover::Cover;
pub(crate) use self::footprint::Bar;
pub use self::footprint::Footprint;
#[doc(hidden)]
pub use self::maps::GroundMaps;
pub use self::plan::GroundPlan;
pub use self::raster::Raster;
pub use self::scatter::Scatter;
pub(crate) use self::tile::Tile;
#[doc(hidden)]
pub use self::tile::TileRecord;
use crate::{Garden, HostId, KindId, Preset};

/// The most samples along a side of a map: the size of a texture that every device can hold.
const MAX_SAMPLES: usize = 8192;

/// Presets tiled over a height map. Like a preset it never changes; its [`gardens`](Self::gardens) hold what does.
///
/// Each tile takes one of the presets, mirrors and turns it, turns each plant, and thins it by the slope and the
/// density there, all by a hash of its place. So no two tiles look alike.
///
/// ```
/// use glam::{Vec2, Vec3};
/// use hemiola_foliage::{Cover, Ground, Mesh, Preset, Time, Transform, Volume};
///
/// let mut tuft = Mesh::new("tuft");
/// tuft.push_triangle([Vec3::X * -0.1, Vec3::X * 0.1, Vec3::Y * 0.5], [0.2, 0.5, 0.1, 1.0]);
/// let mut layout = Preset::builder("lawn");
/// let (tuft, grass) = (layout.species(tuft), layout.kind("grass", 50.0, 20.0));
/// for i in 0..64 {
///     layout.plant(tuft, grass, Transform::at(Vec3::new((i % 8) as f32 + 0.5, 0.0, (i / 8) as f32 + 0.5)));
/// }
///
/// // 33 by 33 heights, 2 m apart, under tiles of 8 m.
/// let heights: Vec<f32> = (0..33 * 33).map(|i| (i % 33) as f32 * 0.2).collect();
/// let mut ground = Ground::builder(Vec2::ZERO, 2.0, [33, 33], &heights);
/// ground.tiles(8.0, [layout.build()?.into()]).cover("grass", Cover::default());
/// let ground = ground.build()?;
/// let mut tiles = ground.gardens();
/// assert_eq!((tiles.len(), ground.plants()), (64, 4096));
///
/// // A swath across four tiles.
/// let swath = Volume::sphere(Vec3::new(8.0, 0.8, 8.0), 1.0);
/// assert_eq!(ground.fell_volume(&mut tiles, swath, Time(0), &mut Vec::new(), |_, _, _| {})?.of(grass), 4);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Ground {
    maps: GroundMaps,
    presets: Vec<Arc<Preset>>,
    /// Tiles along x and z.
    tiles: [u32; 2],
    first_tile: u32,
    seed: u32,
    /// How far any plant reaches from its root, in metres.
    reach: f32,
    /// For each kind, how many plants to expect, and its [`Cover::clearance`].
    plants: Vec<u64>,
    clearances: Vec<f32>,
    fingerprint: u64,
}

impl Ground {
    /// Starts with `size` heights along x and z, `spacing` metres apart from `origin` on, at index `z * size[0] + x`.
    /// Each cell is split along the diagonal from its least x and z to its greatest.
    pub fn builder(origin: Vec2, spacing: f32, size: [u32; 2], heights: &[f32]) -> GroundBuilder {
        GroundBuilder::new(origin, spacing, size, heights)
    }

    /// A fully grown garden for each tile, row by row. One that nothing has touched takes no memory for its plants.
    ///
    /// A tile's rest space is the world: volumes, rays and removed plants are all in world coordinates.
    pub fn gardens(self: &Arc<Self>) -> Vec<Garden> {
        let places = (0..self.tiles[1]).flat_map(|z| (0..self.tiles[0]).map(move |x| [x, z]));
        places.map(|at| Garden::on_tile(Tile::new(self.clone(), at))).collect()
    }

    /// The presets that the tiles choose from.
    pub fn presets(&self) -> &[Arc<Preset>] {
        &self.presets
    }

    /// How many plants grow on it, as expected from the densities. No plant is visited to count them.
    pub fn plants(&self) -> u64 {
        self.plants.iter().sum()
    }

    /// The same, of one kind.
    pub fn plants_of(&self, kind: KindId) -> u64 {
        self.plants.get(usize::from(kind.0)).copied().unwrap_or(0)
    }

    /// Its least and its greatest (x, z).
    pub fn corners(&self) -> [Vec2; 2] {
        let origin = glam::IVec2::from(self.maps.origin);
        [origin, origin.wrapping_add_unsigned(self.maps.extent.into())].map(|corner| corner.as_vec2() / 1000.0)
    }

    /// Its least and its greatest height. This visits every sample.
    pub fn heights(&self) -> [f32; 2] {
        let all = || self.maps.heights.iter().copied();
        [all().min(), all().max()].map(|height| height.unwrap_or(0) as f32 / 1000.0)
    }

    /// How many heights it has along x and z. They divide the way between its [corners](Self::corners) evenly.
    pub fn samples(&self) -> [u32; 2] {
        self.maps.size
    }

    /// The terrain's linear colour at (x, z), if it was given [any](GroundBuilder::colors).
    pub fn color(&self, at: Vec2) -> Option<Vec3> {
        self.maps.color(self.maps.nearest(at))
    }

    /// The height of the ground at (x, z). Beyond the edge it is that of the edge.
    pub fn height(&self, at: Vec2) -> f32 {
        self.maps.height(self.maps.nearest(at)) as f32 / 1000.0
    }

    /// The tile that holds (x, z), as an index into [`gardens`](Self::gardens) plus the
    /// [first tile's](GroundBuilder::first_tile).
    pub fn tile_at(&self, at: Vec2) -> Option<HostId> {
        self.tiles_in(at, at).next()
    }

    /// The tiles that touch a rectangle of (x, z), such as a streamed cell of a world, in ascending order.
    pub fn tiles_in(&self, min: Vec2, max: Vec2) -> impl Iterator<Item = HostId> + use<> {
        let (first, columns) = (self.first_tile, self.tiles[0]);
        let [xs, zs] = [0, 1].map(|axis| {
            let tile = |metres: f32| {
                let along = (f64::from(metres) * 1000.0).round() - f64::from(self.maps.origin[axis]);
                (along / f64::from(self.maps.tile_size)).floor()
            };
            tile(min[axis]) as u32..((tile(max[axis]) + 1.0) as u32).min(self.tiles[axis])
        });
        zs.flat_map(move |z| xs.clone().map(move |x| HostId(first + z * columns + x)))
    }

    /// A hash of all that decides which plants grow where.
    pub(crate) fn fingerprint(&self) -> u64 {
        self.fingerprint
    }

    /// What a shader needs.
    #[doc(hidden)]
    pub fn maps(&self) -> &GroundMaps {
        &self.maps
    }
}

impl fmt::Debug for Ground {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ground").field("tiles", &self.tiles).field("plants", &self.plants()).finish_non_exhaustive()
    }
}
