//! Changes and queries that may span several tiles. Each takes the slice that holds [`Ground::gardens`].

use glam::{Mat3, Vec3Swizzles};

use super::Ground;
use crate::{
    Garden, GardenError, HostId, PlantHit, PlantId, Ray, Removed, Structure, StructureId, Time, Volume, Yield,
};

impl Ground {
    /// [`Garden::fell_volume`] on each tile that the volume touches.
    ///
    /// `on_removed` gets each tile's plants in `removed`, as [`DebrisQueue::push`](crate::DebrisQueue::push) wants them.
    pub fn fell_volume(
        &self,
        tiles: &mut [Garden],
        volume: Volume,
        now: Time,
        removed: &mut Vec<Removed>,
        mut on_removed: impl FnMut(&mut [Garden], HostId, &mut Vec<Removed>),
    ) -> Result<Yield, GardenError> {
        let mut taken = Yield::NONE;
        for tile in self.under(tiles, volume) {
            taken.add(tiles[tile.0 as usize].fell_volume(volume, now, removed)?);
            on_removed(tiles, tile, removed);
        }
        Ok(taken)
    }

    /// [`Garden::build`] on each tile that the volume touches, or on none if one refuses. The structure is known by
    /// the tile under its middle and its id there. The other arguments are as for [`fell_volume`](Self::fell_volume).
    pub fn build(
        &self,
        tiles: &mut [Garden],
        volume: Volume,
        tag: u32,
        now: Time,
        removed: &mut Vec<Removed>,
        mut on_removed: impl FnMut(&mut [Garden], HostId, &mut Vec<Removed>),
    ) -> Result<(HostId, StructureId, Yield), GardenError> {
        let home = self.tile_at(volume.center().xz()).filter(|home| (home.0 as usize) < tiles.len());
        let mut built = (home.ok_or(GardenError::OffTheGround)?, StructureId(0), Yield::NONE);
        self.under(tiles, volume).try_for_each(|tile| tiles[tile.0 as usize].check_room())?;
        for tile in self.under(tiles, volume) {
            let (id, taken) = tiles[tile.0 as usize].build(volume, tag, now, removed)?;
            built.1 = if tile == built.0 { id } else { built.1 };
            built.2.add(taken);
            on_removed(tiles, tile, removed);
        }
        Ok(built)
    }

    /// Takes away what [`build`](Self::build) put on any tile, and returns it.
    pub fn remove(
        &self,
        tiles: &mut [Garden],
        home: HostId,
        id: StructureId,
        now: Time,
    ) -> Result<Structure, GardenError> {
        let structure = tiles.get_mut(home.0 as usize).ok_or(GardenError::NoSuchStructure(id))?.remove(id, now)?;
        for tile in self.under(tiles, structure.volume).filter(|&tile| tile != home) {
            let tile = &mut tiles[tile.0 as usize];
            let part = tile.structures().find(|part| (part.volume, part.tag) == (structure.volume, structure.tag));
            part.map(|part| tile.remove(part.id, now)).transpose()?;
        }
        Ok(structure)
    }

    /// The structures that are known by `tile`. Over all tiles, each comes once.
    pub fn structures<'a>(&'a self, tiles: &'a [Garden], tile: HostId) -> impl Iterator<Item = Structure> {
        let all = tiles.get(tile.0 as usize).into_iter().flat_map(Garden::structures);
        all.filter(move |structure| self.tile_at(structure.volume.center().xz()) == Some(tile))
    }

    /// The nearest standing plant along a ray in the world, as by [`Garden::raycast`]. The terrain hides nothing.
    /// It visits the plants of the tiles around the ray, so keep the ray short.
    pub fn raycast(&self, tiles: &[Garden], ray: Ray, now: Time) -> Option<(HostId, PlantHit)> {
        let (start, end) = (ray.origin.xz(), (ray.origin + ray.direction * ray.length).xz());
        let (along, length) = (end - start).normalize_and_length();
        let hits = self.tiles_in(start.min(end) - self.reach, start.max(end) + self.reach).filter_map(|id| {
            let garden = tiles.get(id.0 as usize)?;
            let (tile, preset) = (garden.tile()?, garden.preset());
            let near = |plant: PlantId| {
                let plant = &preset.plants()[plant.0 as usize];
                let offset = tile.spot(plant) - start;
                offset.distance(along * offset.dot(along).clamp(0.0, length)) <= preset.reach(plant)
            };
            Some((id, garden.raycast_among(&[], ray, now, near)?))
        });
        hits.min_by(|a, b| a.1.distance.total_cmp(&b.1.distance))
    }

    /// The tiles that a volume may touch.
    pub(crate) fn tiles_under(&self, volume: Volume) -> impl Iterator<Item = HostId> + use<> {
        // The margin covers the rounding of the volume and of its rotation.
        let half = (Mat3::from_quat(volume.rotation()).abs() * volume.half_size()).xz() * 1.01 + 0.01;
        self.tiles_in(volume.center().xz() - half, volume.center().xz() + half)
    }

    fn under(&self, tiles: &[Garden], volume: Volume) -> impl Iterator<Item = HostId> + use<> {
        let count = tiles.len();
        self.tiles_under(volume).filter(move |tile| (tile.0 as usize) < count)
    }
}
