//! A plant's mesh with all that is derived from it: its levels of detail, its impostor and its measures.

use glam::{Vec3, Vec3Swizzles};
use hemiola_foliage::Mesh;

use crate::model::Model;
use crate::model::impostor::Impostor;
use crate::model::levels::{self, LEVELS};

/// Shared by every preset that has an equal mesh, whatever its name.
pub(crate) struct Species {
    mesh: Mesh,
    /// From the fullest to the simplest.
    pub meshes: Vec<Model>,
    pub impostor: Option<Impostor>,
    /// The pixels of extent below which each level gives way to the next; 0 for the last.
    pub ends: [f32; LEVELS],
    /// How far any level reaches from the root, and from the stem.
    pub extent: f32,
    pub spread: f32,
    pub color: Vec3,
    pub sways: bool,
}

impl Species {
    pub fn new(mesh: &Mesh) -> Self {
        let _zone = hemiola_trace::zone!("make levels of detail");
        let (levels, impostor) = levels::of_plant(Model::new(mesh), mesh.levels.iter().map(Model::new).collect());
        let full = &levels[0].model;
        let extent = levels.iter().map(|level| level.model.extent()).fold(0.0, f32::max);
        let sizes = levels[1..].iter().map(|level| level.size).chain(impostor.as_ref().map(|(_, size)| *size));
        let mut ends = [0.0; LEVELS];
        ends.iter_mut().zip(sizes).for_each(|(end, size)| *end = size * extent / full.size());
        Self {
            mesh: nameless(mesh),
            ends,
            extent,
            spread: full.corners().map(|corner| corner.position.xz().length()).fold(0.0, f32::max),
            color: full.mean_color(),
            sways: !mesh.rigid && !full.is_massive(),
            impostor: impostor.map(|(impostor, _)| impostor),
            meshes: levels.into_iter().map(|level| level.model).collect(),
        }
    }

    pub fn is_of(&self, mesh: &Mesh) -> bool {
        self.mesh.positions == mesh.positions && self.mesh == nameless(mesh)
    }

    pub fn levels(&self) -> u32 {
        (self.meshes.len() + usize::from(self.impostor.is_some())) as u32
    }
}

fn nameless(mesh: &Mesh) -> Mesh {
    let mut mesh = mesh.clone();
    mesh.name.clear();
    mesh
}
