//! A bound on how many plants a view can hold, so that the GPU's lists have room in the very frame that needs it.

use glam::Vec3;

use super::cluster::Plant;
use super::cull::Cull;
use crate::bounds::{Frustum, Sphere};

/// Some of a preset's plants, counted by how far they are seen and by how large they are.
pub(super) struct Census {
    /// Each in falling order.
    reaches: Vec<f32>,
    extents: Vec<f32>,
    /// How far any of them is drawn from its root, in a wind of up to 1.
    pub margin: f32,
}

/// Where the plants of a census stand in this frame.
pub(super) struct Stand {
    /// Around their roots.
    pub roots: Sphere,
    pub scale: f32,
    pub on_ground: bool,
}

impl Census {
    pub fn of<'a>(plants: impl Iterator<Item = &'a Plant> + Clone) -> Self {
        let sorted = |measure: fn(&Plant) -> f32| {
            let mut values: Vec<f32> = plants.clone().map(measure).collect();
            values.sort_unstable_by(|a, b| b.total_cmp(a));
            values
        };
        Self {
            margin: plants.clone().map(|plant| plant.greatest_extent() + plant.extent).fold(0.0, f32::max),
            reaches: sorted(|plant| plant.reach),
            extents: sorted(|plant| plant.extent),
        }
    }

    /// No fewer than the entries that `cull_plants` in cull.wgsl will list for them. `is_cover` says that they are small
    /// plants on a tile.
    pub fn most_in(&self, view: &Cull, stand: &Stand, is_cover: bool) -> usize {
        let Some(&furthest) = self.reaches.first() else { return 0 };
        if view.everything != 0 && !stand.on_ground {
            return self.reaches.len();
        }
        let reach_scale = stand.scale * view.reach_scale * if is_cover { view.cover_scale } else { 1.0 };
        let gap = (Vec3::distance(view.eye, stand.roots.centre) - stand.roots.radius).max(0.0);
        let bounds = Sphere { radius: stand.roots.radius + self.margin * stand.scale, ..stand.roots };
        if gap >= view.distance.min(furthest * reach_scale) || !Frustum(view.planes).touches(bounds) {
            return 0;
        }
        let near_enough = self.reaches.partition_point(|reach| reach * reach_scale > gap);
        near_enough.min(self.extents.partition_point(|extent| extent * stand.scale >= view.smallest))
    }
}
