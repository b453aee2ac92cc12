//! The creature, or the ground, that a garden grows on.

use glam::Vec3;

use crate::surface::Surface;
use crate::{Bounds, Clip, ContentError, Mesh, Skeleton, Skin};

/// A skinned mesh with its skeleton and clips. The space that the mesh is modelled in is the host's *rest space*.
#[derive(Clone, Debug)]
pub struct Host {
    mesh: Mesh,
    skeleton: Skeleton,
    clips: Vec<Clip>,
    bounds: Bounds,
    surface: Surface,
}

/// A place on a host's skin.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Anchor {
    /// In rest space.
    pub point: Vec3,
    /// The skin's normal there, in rest space.
    pub normal: Vec3,
    /// How that place follows the skeleton.
    pub skin: Skin,
}

impl Host {
    /// Completes and checks the mesh. One with no `skins` follows the first joint.
    pub fn new(mut mesh: Mesh, skeleton: Skeleton, clips: Vec<Clip>) -> Result<Self, ContentError> {
        if mesh.skins.is_empty() {
            mesh.skins = vec![Skin::ROOT; mesh.positions.len()];
        }
        mesh.complete();
        mesh.validate()?;
        let joint_count = skeleton.joints().len();
        if let Some(vertex) = mesh.skins.iter().position(|skin| !skin.fits(joint_count)) {
            let problem = format!("vertex {vertex} needs weights that add up to 1, on joints below {joint_count}");
            return Err(ContentError::invalid(format!("mesh \"{}\"", mesh.name), problem));
        }
        clips.iter().try_for_each(|clip| clip.validate(joint_count))?;
        Ok(Self { bounds: mesh.bounds(), surface: Surface::new(&mesh), mesh, skeleton, clips })
    }

    /// Its mesh, which has a skin for each vertex.
    pub fn mesh(&self) -> &Mesh {
        &self.mesh
    }

    /// Its skeleton.
    pub fn skeleton(&self) -> &Skeleton {
        &self.skeleton
    }

    /// Its animations; there may be none.
    pub fn clips(&self) -> &[Clip] {
        &self.clips
    }

    /// The first clip whose name contains `name`, in any letter case.
    pub fn clip(&self, name: &str) -> Option<&Clip> {
        let name = name.to_lowercase();
        self.clips.iter().find(|clip| clip.name.to_lowercase().contains(&name))
    }

    /// The box around the mesh at rest.
    pub fn bounds(&self) -> Bounds {
        self.bounds
    }

    /// The place on the skin nearest to a point in rest space.
    pub fn nearest(&self, point: Vec3) -> Anchor {
        let nearest = self.surface.nearest(&self.mesh.positions, point);
        self.anchor(nearest.vertices.map(|vertex| vertex as usize), nearest.weights)
    }

    /// Heap bytes of the mesh and its search tree.
    pub fn heap_bytes(&self) -> usize {
        self.mesh.heap_bytes() + self.surface.heap_bytes()
    }

    pub(crate) fn anchor(&self, vertices: [usize; 3], weights: Vec3) -> Anchor {
        let corners = || vertices.into_iter().zip(weights.to_array());
        let mix = |values: &[Vec3]| corners().map(|(vertex, weight)| values[vertex] * weight).sum::<Vec3>();
        let influences = corners().flat_map(|(vertex, share)| {
            self.mesh.skins[vertex].influences().map(move |(joint, weight)| (joint, weight * share))
        });
        Anchor {
            point: mix(&self.mesh.positions),
            normal: mix(&self.mesh.normals).normalize_or(Vec3::Y),
            skin: Skin::blend(influences),
        }
    }
}
