//! Rays and spheres against a posed host and its plants, with no GPU.
//!
//! A query is made in the space that its joint matrices lead to: the host's own if they come straight from
//! [`Skeleton::pose`](crate::Skeleton::pose), or the world's once each is multiplied by the host's placement.

use glam::{Mat4, Vec3};

use crate::{Anchor, Bounds, FULL_SIZE, Garden, Host, Plant, PlantId, Time};

/// Part of a line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ray {
    /// Where it starts.
    pub origin: Vec3,
    /// A unit vector.
    pub direction: Vec3,
    /// How far it goes.
    pub length: f32,
}

/// Where a ray meets a host's skin.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SkinHit {
    /// Along the ray.
    pub distance: f32,
    /// In the space of the query.
    pub point: Vec3,
    /// The posed triangle's normal, in the space of the query.
    pub normal: Vec3,
    /// The same place in rest space, which is where volumes and riders are kept.
    pub anchor: Anchor,
}

/// Where a ray meets the box around a plant.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PlantHit {
    /// Along the ray.
    pub distance: f32,
    /// Which plant.
    pub plant: PlantId,
}

impl Host {
    /// The nearest place where a ray meets the posed skin, from either side. It tests every triangle.
    pub fn raycast(&self, joint_matrices: &[Mat4], ray: Ray) -> Option<SkinHit> {
        let mesh = self.mesh();
        let posed = |vertex: usize| mesh.skins[vertex].transform_point(joint_matrices, mesh.positions[vertex]);
        let hits = mesh.triangles().filter_map(|vertices| Some((ray.meet_triangle(vertices.map(posed))?, vertices)));
        let ((distance, weights), vertices) = hits.min_by(|a, b| a.0.0.total_cmp(&b.0.0))?;
        let [a, b, c] = vertices.map(posed);
        Some(SkinHit {
            distance,
            point: ray.origin + ray.direction * distance,
            normal: (b - a).cross(c - a).normalize_or(Vec3::Y),
            anchor: self.anchor(vertices, weights),
        })
    }
}

impl Garden {
    /// The nearest standing plant whose box, at its present size, the ray enters. The host's body hides nothing:
    /// shorten the ray to its [`raycast`](Host::raycast) for that.
    pub fn raycast(&self, joint_matrices: &[Mat4], ray: Ray, now: Time) -> Option<PlantHit> {
        self.raycast_among(joint_matrices, ray, now, |_| true)
    }

    pub(crate) fn raycast_among(
        &self,
        joint_matrices: &[Mat4],
        ray: Ray,
        now: Time,
        wanted: impl Fn(PlantId) -> bool,
    ) -> Option<PlantHit> {
        let hit = |(id, plant, fraction): (PlantId, Plant, f32)| {
            let bounds = self.preset().species_bounds(plant.species);
            let skin = plant.skin.matrix(joint_matrices);
            let (center, radius) = plant.sphere(bounds, fraction);
            let stretch = [skin.x_axis, skin.y_axis, skin.z_axis].map(|axis| axis.length_squared()).iter().sum::<f32>();
            let miss = (skin.transform_point3(center) - ray.origin).reject_from_normalized(ray.direction);
            if miss.length_squared() > radius * radius * stretch {
                return None;
            }
            let to_mesh = (skin * plant.transform.matrix()).inverse();
            let grown = Bounds { min: bounds.min * fraction, max: bounds.max * fraction };
            Some(PlantHit { distance: ray.enter_box(to_mesh, grown)?, plant: id })
        };
        self.standing(now, wanted).filter_map(hit).min_by(|a, b| a.distance.total_cmp(&b.distance))
    }

    /// The standing plants whose posed roots lie in a sphere.
    pub fn plants_in_sphere(
        &self,
        joint_matrices: &[Mat4],
        center: Vec3,
        radius: f32,
        now: Time,
    ) -> impl Iterator<Item = PlantId> {
        self.standing(now, |_| true).filter_map(move |(id, plant, _)| {
            let root = plant.skin.transform_point(joint_matrices, plant.transform.translation);
            (root.distance_squared(center) <= radius * radius).then_some(id)
        })
    }

    /// Each `wanted` plant that stands, with its size as a fraction.
    fn standing(&self, now: Time, wanted: impl Fn(PlantId) -> bool) -> impl Iterator<Item = (PlantId, Plant, f32)> {
        (0..self.preset().plants().len() as u32).map(PlantId).filter(move |&id| wanted(id)).filter_map(move |id| {
            let size = Some(self.size(id, now)).filter(|&size| size > 0)?;
            Some((id, self.plant(id)?, f32::from(size) / f32::from(FULL_SIZE)))
        })
    }
}

impl Ray {
    /// The distance, and the weights of the corners there. A ray along a shared edge meets both triangles.
    fn meet_triangle(&self, corners: [Vec3; 3]) -> Option<(f32, Vec3)> {
        let [a, b, c] = corners.map(|corner| corner - self.origin);
        let volumes = Vec3::from([b.cross(c), c.cross(a), a.cross(b)].map(|side| side.dot(self.direction)));
        let weights = volumes / volumes.element_sum();
        let distance = (a * weights.x + b * weights.y + c * weights.z).dot(self.direction);
        (weights.cmpge(Vec3::ZERO).all() && (0.0..=self.length).contains(&distance)).then_some((distance, weights))
    }

    fn enter_box(&self, to_box: Mat4, bounds: Bounds) -> Option<f32> {
        let (origin, direction) = (to_box.transform_point3(self.origin), to_box.transform_vector3(self.direction));
        let (low, high) = ((bounds.min - origin) / direction, (bounds.max - origin) / direction);
        let (enter, leave) = (low.min(high).max_element().max(0.0), low.max(high).min_element());
        (origin.is_finite() && enter <= leave && enter <= self.length).then_some(enter)
    }
}
