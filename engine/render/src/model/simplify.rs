//! Fewer triangles for the solid parts of a model, by meshoptimizer's edge collapse.

use std::collections::HashMap;

use meshoptimizer_rs::{Attributes, Positions, SimplifyOptions, SimplifySettings, VertexFlags, Workspace};

use super::{Corner, Facet, Model};

impl Model {
    /// Down to `triangles`, as far as that moves the surface by less than `error` metres. Each collapse moves a vertex
    /// onto a neighbour, so the result keeps within the bounds and needs no new skin weights. None crosses a seam
    /// between textures, materials or joints.
    pub(super) fn simplified(&self, triangles: usize, error: f32) -> Self {
        // Corners that differ only in normal and colour are one vertex, or a faceted mesh would be all seams.
        let (place, mut known) = (self.welder(), HashMap::new());
        let (mut vertices, mut indices) = (Vec::<Vec<(&Facet, &Corner)>>::new(), Vec::new());
        for facet in &self.facets {
            let is_textured = self.materials[facet.material].texture.is_some();
            for corner in &facet.corners {
                let uv = is_textured.then(|| corner.uv.to_array().map(f32::to_bits));
                let key = (place(corner.position), facet.material, uv, corner.skin.joints[0]);
                let index = *known.entry(key).or_insert_with(|| {
                    vertices.push(Vec::new());
                    vertices.len() - 1
                });
                vertices[index].push((facet, corner));
                indices.push(index as u32);
            }
        }
        let mut welded = HashMap::new();
        let position = |corner: &Corner| *welded.entry(place(corner.position)).or_insert(corner.position.to_array());
        let positions: Vec<[f32; 3]> = vertices.iter().map(|uses| uses[0].1).map(position).collect();

        let settings = SimplifySettings {
            target_index_count: (3 * triangles).min(indices.len()),
            target_error: error,
            options: SimplifyOptions::ERROR_ABSOLUTE,
        };
        // A sheet with a back of its own, such as a wing, would shrink within its plane at no cost.
        let is_rim = |uses: &[(&Facet, &Corner)]| {
            let (first, area) = (uses[0].0.normal(), uses.iter().map(|(facet, _)| facet.area()).sum::<f32>());
            area > 2.0 * error * error && uses.iter().any(|(facet, _)| facet.normal().dot(first) < -0.99)
        };
        let flag = |uses: &Vec<_>| if is_rim(uses) { VertexFlags::LOCK } else { VertexFlags::EMPTY };
        let flags: Vec<VertexFlags> = vertices.iter().map(flag).collect();
        let simplified = Attributes::from_interleaved(&[], positions.len(), 0, 0, 0).and_then(|none| {
            let (positions, workspace) = (Positions::from_packed(&positions), &mut Workspace::default());
            meshoptimizer_rs::simplify_with_attributes(
                &indices,
                positions,
                none,
                &[],
                Some(&flags),
                settings,
                workspace,
            )
        });
        // It refuses only a mesh too large for its arithmetic, which is then drawn whole.
        let Ok(simplified) = simplified else { return self.clone() };

        let facet = |triangle: &[u32]| {
            let uses = [0, 1, 2].map(|corner| &vertices[triangle[corner] as usize]);
            let mut facet = Facet { corners: uses.map(|uses| *uses[0].1), material: uses[0][0].0.material };
            let normal = facet.normal();
            // Each corner looks as the old facet did that lay most like the new one.
            for (corner, uses) in facet.corners.iter_mut().zip(uses) {
                let likeness = |facet: &Facet| facet.normal().dot(normal);
                let Some(&(old, like)) = uses.iter().max_by(|a, b| likeness(a.0).total_cmp(&likeness(b.0))) else {
                    continue;
                };
                let is_faceted = like.normal.dot(old.normal()) > 0.9999;
                (corner.color, corner.normal) = (like.color, if is_faceted { normal } else { like.normal });
            }
            facet
        };
        Self { facets: simplified.indices.chunks_exact(3).map(facet).collect(), materials: self.materials.clone() }
    }
}

#[cfg(test)]
mod tests {
    use std::f32::consts::{PI, TAU};

    use glam::{Vec2, Vec3};
    use hemiola_foliage::Mesh;

    use super::*;

    #[test]
    fn a_simplified_sheet_keeps_its_texture_in_place_on_both_sides_of_a_seam() {
        // The halves of a gently curved sheet take their texels from places far apart.
        let uv = |at: Vec3, right: bool| Vec2::new(at.x, at.z) / 100.0 + if right { 0.5 } else { 0.0 };
        let at = |x: u8, z: u8| Vec3::new(x.into(), 0.2 * (f32::from(x) * 0.3 + f32::from(z) * 0.2).sin(), z.into());
        let mut sheet = Mesh::new("sheet");
        for (x, z) in (0..16).flat_map(|x| (0..16).map(move |z| (x, z))) {
            for corners in [[at(x, z), at(x, z + 1), at(x + 1, z + 1)], [at(x, z), at(x + 1, z + 1), at(x + 1, z)]] {
                sheet.push_triangle(corners, [1.0; 4]);
                sheet.uvs.splice(sheet.uvs.len() - 3.., corners.map(|corner| uv(corner, x >= 8)));
            }
        }
        sheet.parts[0].material.texture =
            Some(hemiola_foliage::Texture { width: 1, height: 1, rgba: vec![255; 4] }.into());
        let simple = Model::new(&sheet).simplified(60, 1.0);
        assert!(simple.facets.len() <= 60);
        for facet in &simple.facets {
            let right = facet.centre().x > 8.0;
            assert!(
                facet
                    .corners
                    .iter()
                    .all(|c| c.uv == uv(c.position, right) && (c.position.x == 8.0 || (c.position.x > 8.0) == right))
            );
        }
    }

    #[test]
    fn a_simplified_ball_is_still_a_ball() {
        let at = |ring: u8, segment: u8| {
            let (down, around) = (f32::from(ring) * PI / 24.0, f32::from(segment % 48) * TAU / 48.0);
            Vec3::new(down.sin() * around.sin(), down.cos(), down.sin() * around.cos())
        };
        let mut ball = Mesh::new("ball");
        for (r, s) in (0..24).flat_map(|ring| (0..48).map(move |segment| (ring, segment))) {
            ball.push_triangle([at(r, s), at(r + 1, s), at(r + 1, s + 1)], [1.0; 4]);
            ball.push_triangle([at(r, s), at(r + 1, s + 1), at(r, s + 1)], [1.0; 4]);
        }
        let simple = Model::new(&ball).simplified(100, 1.0);
        assert!((90..=100).contains(&simple.facets.len()));
        let volume = |[a, b, c]: [Corner; 3]| a.position.dot(b.position.cross(c.position)) / 6.0;
        let share = simple.facets.iter().map(|facet| volume(facet.corners)).sum::<f32>() / (4.0 / 3.0 * PI);
        assert!((0.8..1.0).contains(&share), "it keeps {share} of the volume");
    }
}
