//! The distinct meshes of a level's plants.

use std::collections::{HashMap, HashSet};

use glam::{DAffine3, Mat4};
use hemiola_foliage::{MAX_SPECIES, Mesh};

use super::geometry::{Geometry, Shape};
use super::tree::to_mat4;
use crate::error::Result;
use crate::names::{base_name, folded};
use crate::reading::Reading;

/// A shape, and where it lies within a plant.
pub(super) type Piece = (Shape, DAffine3);

/// A piece with its matrix rounded, so that copies of a group have equal keys.
type PieceKey = (Shape, [i64; 12]);

#[derive(Default)]
pub(super) struct Species {
    pub meshes: Vec<Mesh>,
    /// `None` for pieces without a triangle.
    known: HashMap<Vec<PieceKey>, Option<u16>>,
    /// As [`folded`].
    names: HashSet<String>,
}

/// The pieces as one mesh, which may have no triangles.
pub(super) fn assemble(pieces: &[Piece], geometry: &Geometry, reading: &mut Reading) -> Result<Mesh> {
    let mut mesh = Mesh::default();
    match *pieces {
        [(shape, matrix)] if to_mat4(matrix) == Mat4::IDENTITY => mesh = Mesh::clone(&geometry.mesh(shape)),
        _ => {
            pieces.iter().try_for_each(|piece| Geometry::charge(&geometry.mesh(piece.0), reading))?;
            pieces.iter().for_each(|&(shape, matrix)| mesh.append(&geometry.mesh(shape), to_mat4(matrix)));
        }
    }
    mesh.skins = Vec::new();
    Ok(mesh)
}

impl Species {
    /// The number of the mesh that these pieces make. Equal copies, such as Blender's `Oak` and `Oak.001`, share one.
    pub fn number(
        &mut self,
        name: &str,
        pieces: &[Piece],
        geometry: &Geometry,
        reading: &mut Reading,
    ) -> Result<Option<u16>> {
        let key = pieces.iter().map(|(mesh, matrix)| (*mesh, matrix.to_cols_array().map(|v| (v * 1e4).round() as i64)));
        let key: Vec<PieceKey> = key.collect();
        if let Some(&known) = self.known.get(&key) {
            return Ok(known);
        }
        let mesh = assemble(pieces, geometry, reading)?;
        let number = if mesh.indices.is_empty() { None } else { Some(self.add(name, mesh)?) };
        self.known.insert(key, number);
        Ok(number)
    }

    fn add(&mut self, name: &str, mut mesh: Mesh) -> Result<u16> {
        let base = base_name(name);
        for (number, known) in self.meshes.iter().enumerate().filter(|(_, known)| base_name(&known.name) == base) {
            mesh.name.clone_from(&known.name);
            if *known == mesh {
                return Ok(number as u16);
            }
        }
        if self.meshes.len() == MAX_SPECIES {
            return Err(format!("there are more than {MAX_SPECIES} different plant meshes, which is the limit"));
        }
        // A table finds a mesh by name, so each needs its own.
        mesh.name = name.to_owned();
        let mut copies = 0;
        while !self.names.insert(folded(&mesh.name)) {
            copies += 1;
            mesh.name = format!("{base}.{copies:03}");
        }
        self.meshes.push(mesh);
        Ok(self.meshes.len() as u16 - 1)
    }
}
