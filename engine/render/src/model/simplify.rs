//! Levels of detail by edge collapse.
//!
//! Each collapse moves one vertex onto a neighbour, so the result keeps within the original's bounds and needs no
//! new skin weights. The cost of a collapse is its quadric error (Garland and Heckbert's measure).
//!
//! A collapse may run along a texture seam but never across one. This is not left to `meshopt`, because that would
//! have every user of the crate, and every cross-compilation, need a C++ compiler.

use std::collections::HashMap;

use glam::{DMat4, DVec3, Vec2, Vec3};

use super::{Corner, Facet, Model};

/// The squared distance to a plane, times `weight`, as a matrix.
fn plane_quadric(normal: DVec3, point: DVec3, weight: f64) -> DMat4 {
    let plane = normal.extend(-normal.dot(point));
    DMat4::from_cols(plane * plane.x, plane * plane.y, plane * plane.z, plane * plane.w) * weight
}

fn edges([a, b, c]: [usize; 3]) -> [(usize, usize); 3] {
    [(a, b), (b, c), (c, a)]
}

/// The mesh with coincident corners joined, whatever their normals and colours.
struct Welded {
    vertices: Vec<Corner>,
    quadrics: Vec<DMat4>,
    /// Each triangle's facet in the model, and its vertices.
    triangles: Vec<(usize, [usize; 3])>,
    /// For each facet in the model, the material and the coordinates of its corners, if it has a texture.
    charts: Vec<Option<(usize, [Vec2; 3])>>,
}

impl Welded {
    fn new(model: &Model) -> Self {
        let cell = model.sphere().radius.max(1e-6) * 1e-4;
        let (mut vertices, mut known) = (Vec::new(), HashMap::new());
        let mut weld = |corner: Corner| {
            *known.entry((corner.position / cell).round().as_i64vec3()).or_insert_with(|| {
                vertices.push(corner);
                vertices.len() - 1
            })
        };
        let triangles = model.facets.iter().map(|facet| facet.corners.map(&mut weld)).enumerate().collect();
        let chart = |facet: &Facet| {
            model.materials[facet.material]
                .texture
                .as_ref()
                .map(|_| (facet.material, facet.corners.map(|corner| corner.uv)))
        };
        let charts = model.facets.iter().map(chart).collect();
        let mut welded = Self { quadrics: vec![DMat4::ZERO; vertices.len()], vertices, triangles, charts };
        welded.drop_collapsed();

        let mut uses = HashMap::<_, u32>::new();
        for (a, b) in welded.triangles.iter().flat_map(|&(_, triangle)| edges(triangle)) {
            *uses.entry((a.min(b), a.max(b))).or_default() += 1;
        }
        for &(_, triangle) in &welded.triangles {
            let place = |vertex: usize| welded.vertices[vertex].position.as_dvec3();
            let area = welded.area(triangle).as_dvec3();
            let normal = area.normalize_or_zero();
            for (a, b) in edges(triangle) {
                welded.quadrics[a] += plane_quadric(normal, place(a), area.length());
                // An open edge, such as a leaf's, is held in place by a wall.
                if uses[&(a.min(b), a.max(b))] == 1 {
                    let along = place(b) - place(a);
                    let wall = plane_quadric(along.cross(normal).normalize_or_zero(), place(a), area.length());
                    welded.quadrics[a] += wall;
                    welded.quadrics[b] += wall;
                }
            }
        }
        welded
    }

    fn area(&self, triangle: [usize; 3]) -> Vec3 {
        let [a, b, c] = triangle.map(|vertex| self.vertices[vertex].position);
        (b - a).cross(c - a)
    }

    /// The material and coordinate that a textured triangle has at one of its vertices.
    fn wedge(&self, triangle: usize, vertex: usize) -> Option<(usize, Vec2)> {
        let (facet, vertices) = self.triangles[triangle];
        let (material, uvs) = self.charts[facet]?;
        Some((material, uvs[vertices.iter().position(|&known| known == vertex)?]))
    }

    /// The coordinate that each textured triangle `around` a vertex gets when that moves to `to`: the one that a
    /// neighbour on the same side of any seam has there. `None` if one has no such neighbour.
    fn moved_uvs(&self, around: &[usize], from: usize, to: usize) -> Option<Vec<(usize, Vec2)>> {
        let textured = around.iter().filter_map(|&triangle| Some((triangle, self.wedge(triangle, from)?)));
        let moved = |(triangle, wedge)| {
            let mut same_side = around.iter().filter(|&&other| self.wedge(other, from) == Some(wedge));
            Some((triangle, same_side.find_map(|&other| self.wedge(other, to))?.1))
        };
        textured.map(moved).collect()
    }

    fn drop_collapsed(&mut self) {
        self.triangles.retain(|&(_, [a, b, c])| a != b && b != c && c != a);
    }

    /// Makes the cheapest collapses that do not touch each other. Returns whether there were any.
    fn collapse_some(&mut self, target: usize) -> bool {
        let mut around = vec![Vec::new(); self.vertices.len()];
        let mut candidates = Vec::with_capacity(self.triangles.len() * 3);
        for (index, &(_, triangle)) in self.triangles.iter().enumerate() {
            for (a, b) in edges(triangle) {
                around[a].push(index);
                let [forth, back] = [(a, b), (b, a)].map(|(from, to)| {
                    let place = self.vertices[to].position.as_dvec3().extend(1.0);
                    (place.dot((self.quadrics[from] + self.quadrics[to]) * place), from, to)
                });
                candidates.push(if forth.0 <= back.0 { forth } else { back });
                // A seam may forbid the cheaper way, and allow the other.
                if self.wedge(index, a).is_some() {
                    candidates.push(if forth.0 <= back.0 { back } else { forth });
                }
            }
        }
        candidates.sort_by(|a, b| a.0.total_cmp(&b.0));

        let mut touched = vec![false; self.vertices.len()];
        let mut left = self.triangles.len();
        for (rank, &(_, from, to)) in candidates.iter().enumerate() {
            // Dearer collapses wait for the next round, in which cheap ones that were blocked get their turn.
            if left <= target || (rank > candidates.len() / 6 && left < self.triangles.len()) {
                break;
            }
            let moved = |triangle: [usize; 3]| triangle.map(|vertex| if vertex == from { to } else { vertex });
            let triangles = around[from].iter().map(|&index| self.triangles[index].1);
            let flips = |triangle| self.area(triangle).dot(self.area(moved(triangle))) < 0.0;
            if touched[from] || touched[to] || triangles.clone().any(flips) {
                continue;
            }
            let Some(uvs) = self.moved_uvs(&around[from], from, to) else { continue };
            left -= triangles.filter(|triangle| triangle.contains(&to)).count();
            for (index, uv) in uvs {
                let (facet, vertices) = self.triangles[index];
                let corners = self.charts[facet].iter_mut().flat_map(|chart| chart.1.iter_mut().zip(vertices));
                corners.filter(|&(_, vertex)| vertex == from).for_each(|(corner, _)| *corner = uv);
            }
            for &index in &around[from] {
                self.triangles[index].1 = moved(self.triangles[index].1);
            }
            (touched[from], touched[to]) = (true, true);
            self.quadrics[to] = self.quadrics[to] + self.quadrics[from];
            around[from].iter().flat_map(|&index| self.triangles[index].1).for_each(|vertex| touched[vertex] = true);
        }
        let before = self.triangles.len();
        self.drop_collapsed();
        self.triangles.len() < before
    }
}

impl Model {
    /// About `target` triangles of the same shape, or `None` if that would not save a quarter of them.
    pub fn simplified(&self, target: usize) -> Option<Self> {
        let worthwhile = self.facets.len() * 3 / 4;
        if target > worthwhile {
            return None;
        }
        let mut welded = Welded::new(self);
        while welded.triangles.len() > target && welded.collapse_some(target) {}

        let facet = |&(index, triangle): &(usize, [usize; 3])| {
            let Facet { mut corners, material } = self.facets[index];
            let faceted = corners.iter().all(|corner| corner.normal == corners[0].normal);
            for (corner, vertex) in corners.iter_mut().zip(triangle) {
                (corner.position, corner.skin) = (welded.vertices[vertex].position, welded.vertices[vertex].skin);
                if faceted {
                    corner.normal = welded.area(triangle).normalize_or(corner.normal);
                }
            }
            corners
                .iter_mut()
                .zip(welded.charts[index].iter().flat_map(|chart| chart.1))
                .for_each(|(corner, uv)| corner.uv = uv);
            Facet { corners, material }
        };
        let facets: Vec<Facet> = welded.triangles.iter().map(facet).collect();
        (1..=worthwhile).contains(&facets.len()).then(|| Self { facets, materials: self.materials.clone() })
    }
}

#[cfg(test)]
mod tests {
    use std::f32::consts::{PI, TAU};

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
        let simple = Model::new(&sheet).simplified(60).unwrap();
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
        let simple = Model::new(&ball).simplified(100).unwrap();
        assert!((90..=100).contains(&simple.facets.len()));
        let volume = |[a, b, c]: [Corner; 3]| a.position.dot(b.position.cross(c.position)) / 6.0;
        let share = simple.facets.iter().map(|facet| volume(facet.corners)).sum::<f32>() / (4.0 / 3.0 * PI);
        assert!((0.8..1.0).contains(&share), "it keeps {share} of the volume");
    }
}
