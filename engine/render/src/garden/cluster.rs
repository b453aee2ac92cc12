//! Sorts a preset's plants into the clusters that the GPU culls.

use std::collections::BTreeMap;

use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec4};

use crate::bounds::Sphere;
use crate::model::{pack_skin, scatter, split};

/// The most plants in a cluster.
const CLUSTER: usize = 64;
/// `RUN` in garden.wgsl.
pub(crate) const RUN: u32 = 8;
/// `MOST_SWELL`, `MOST_WIDENING` and `COVER_EXTENT` in garden.wgsl.
pub(crate) const MOST_SWELL: f32 = 2.0;
pub(crate) const MOST_WIDENING: f32 = 3.0;
pub(crate) const COVER_EXTENT: f32 = 2.0;
/// However far away, a garden keeps about one in this many of the plants that are large enough to see at all.
const THINNEST: f32 = 400.0;

/// `Cluster` in garden.wgsl.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct Cluster {
    pub centre: Vec3,
    pub radius: f32,
    pub joints: u32,
    pub first_plant: u32,
    pub plants: u32,
    pub reach: f32,
    pub extent: f32,
    pub padding: [u32; 3],
}

/// `Plant` in garden.wgsl.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct Plant {
    pub root: Vec3,
    pub extent: f32,
    pub scale: Vec3,
    pub reach: f32,
    pub rotation: Vec4,
    pub joints: u32,
    pub weights: u32,
    pub id: u32,
    pub variety: u32,
}

impl Plant {
    pub fn new(plant: &hemiola_foliage::Plant, id: u32, variety: u32, mesh_extent: f32) -> Self {
        let (joints, weights) = pack_skin(plant.skin);
        let extent = mesh_extent * plant.transform.scale.abs().max_element();
        Self {
            root: plant.transform.translation,
            extent,
            scale: plant.transform.scale,
            // The share that survives falls with the square of the distance, as the garden's area on screen does.
            reach: extent / scatter(id).max(1.0 / THINNEST).sqrt(),
            rotation: plant.transform.rotation.into(),
            joints: u32::from_le_bytes(joints),
            weights: u32::from_le_bytes(weights),
            id,
            variety,
        }
    }

    pub fn is_small(&self) -> bool {
        self.extent < COVER_EXTENT
    }

    /// A bound on how far from its root it is drawn, without the wind.
    pub fn greatest_extent(&self) -> f32 {
        self.extent * if self.is_small() { MOST_WIDENING } else { MOST_SWELL }
    }

    fn influences(&self) -> impl Iterator<Item = u8> {
        let pairs = self.joints.to_le_bytes().into_iter().zip(self.weights.to_le_bytes());
        pairs.filter(|&(_, weight)| weight > 0).map(|(joint, _)| joint)
    }

    /// The joints that move it, as `Cluster::joints` holds them.
    fn joint_set(&self) -> u32 {
        let mut joints = [u32::MAX; 4];
        joints.iter_mut().zip(self.influences()).for_each(|(out, joint)| *out = joint.into());
        joints.sort_unstable();
        joints.into_iter().rev().filter(|&joint| joint != u32::MAX).fold(0, |set, joint| set << 8 | joint)
    }
}

impl Cluster {
    pub(super) fn runs(&self) -> usize {
        (self.plants & 0xffff).div_ceil(RUN) as usize
    }

    fn around<'a>(plants: impl Iterator<Item = &'a Plant> + Clone, joints: u32) -> Self {
        let Sphere { centre, radius } =
            Sphere::around(plants.clone().map(|plant| Sphere { centre: plant.root, radius: plant.greatest_extent() }));
        let reach = plants.clone().map(|plant| plant.reach).fold(0.0, f32::max);
        let extent = plants.map(|plant| plant.extent).fold(0.0, f32::max);
        Self { centre, radius, joints, reach, extent, ..Self::zeroed() }
    }
}

/// For each joint, a sphere around all the plants that it moves.
pub(super) fn bones(plants: &[Plant]) -> impl Iterator<Item = Cluster> {
    let mut carried = BTreeMap::<u8, Vec<&Plant>>::new();
    for plant in plants {
        plant.influences().for_each(|joint| carried.entry(joint).or_default().push(plant));
    }
    carried.into_iter().map(|(joint, plants)| Cluster::around(plants.iter().copied(), joint.into()))
}

/// A sphere around all the small plants of a preset with no host, if it has any.
pub(super) fn around_small(plants: &[Plant]) -> Option<Cluster> {
    let small = plants.iter().filter(|plant| plant.is_small());
    small.clone().next().map(|_| Cluster::around(small, 0))
}

/// Reorders `plants`, which start at `first_plant` in the GPU's table, and returns their clusters. Those that may be
/// ground cover, in a preset that `may_be_a_tile`, come apart from the others and in order of falling reach.
pub(super) fn arrange(plants: &mut [Plant], mut first_plant: u32, may_be_a_tile: bool) -> [Vec<Cluster>; 2] {
    let mut clusters = [Vec::new(), Vec::new()];
    // Clusters of like reach drop out whole, so distant cover costs by what is left of it. So do those of
    // small plants, from a shadow map that is too coarse for them.
    let class = |plant: &Plant| {
        let is_small = plant.is_small();
        (plant.joint_set(), (may_be_a_tile && is_small).then(|| plant.reach.log2().floor() as i32), is_small)
    };
    plants.sort_by_cached_key(class);
    for followers in plants.chunk_by_mut(|a, b| class(a) == class(b)) {
        let clusters = &mut clusters[usize::from(class(&followers[0]).1.is_some())];
        split(followers, CLUSTER, &|plant| plant.root, &mut |group| {
            group.sort_unstable_by(|a, b| b.reach.total_cmp(&a.reach));
            let around = Cluster::around(group.iter(), group[0].joint_set());
            let spread = group.iter().map(|plant| plant.root.distance(around.centre)).fold(0.0, f32::max);
            let share = (spread / around.radius * 65535.0).ceil() as u16;
            clusters.push(Cluster { first_plant, plants: u32::from(share) << 16 | group.len() as u32, ..around });
            first_plant += group.len() as u32;
        });
    }
    clusters[1].sort_by(|a, b| b.reach.total_cmp(&a.reach));
    clusters
}
