//! The plants near a point, at a cost that follows their number alone.

use glam::{Vec2, Vec3, Vec3Swizzles};

use crate::volume::millimetres;
use crate::{Garden, Ground, HostId, KindId, Plant, PlantId, Time};

/// A plant that stands.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Standing {
    /// Which plant of the preset.
    pub id: PlantId,
    /// As [`Garden::plant`] gives it.
    pub plant: Plant,
    /// From 1 to [`FULL_SIZE`](crate::FULL_SIZE).
    pub size: u16,
}

impl Garden {
    /// The standing plants of a kind whose roots are within `radius` of a point in rest space. It visits only the
    /// plants around the point, and does not allocate.
    pub fn plants_near(&self, kind: KindId, point: Vec3, radius: f32, now: Time) -> impl Iterator<Item = Standing> {
        let around = self.standing_around(kind, point, radius, now);
        around.filter(move |found| found.plant.transform.translation.distance(point) <= radius)
    }

    /// On a tile, the height of `point` does not count.
    fn standing_around(&self, kind: KindId, point: Vec3, radius: f32, now: Time) -> impl Iterator<Item = Standing> {
        // The margin covers the rounding of roots, and of a float far from the origin.
        let (low, high) = (point - radius - 0.01, point + radius + 0.01);
        let [low, high] = match self.tile() {
            None => [low, high].map(millimetres),
            Some(tile) => tile.in_preset(low.xz(), high.xz()),
        };
        let around = self.preset().grid(kind).into_iter().flat_map(move |grid| grid.around(low, high));
        around.map(PlantId).filter_map(move |id| {
            let size = Some(self.size(id, now)).filter(|&size| size > 0)?;
            Some(Standing { id, plant: self.plant(id)?, size })
        })
    }
}

impl Ground {
    /// As [`Garden::plants_near`], on every tile, around an (x, z) of the world and at any height. `tiles` is the slice
    /// that holds its [`gardens`](Self::gardens).
    pub fn plants_near<'a>(
        &self,
        tiles: &'a [Garden],
        kind: KindId,
        at: Vec2,
        radius: f32,
        now: Time,
    ) -> impl Iterator<Item = (HostId, Standing)> + use<'a> {
        let gardens = self.tiles_in(at - radius, at + radius).filter_map(|id| Some((id, tiles.get(id.0 as usize)?)));
        let around = gardens.flat_map(move |(id, tile)| {
            tile.standing_around(kind, Vec3::new(at.x, 0.0, at.y), radius, now).map(move |found| (id, found))
        });
        around.filter(move |(_, found)| found.plant.transform.translation.xz().distance(at) <= radius)
    }
}
