//! Levels of detail by edge collapse.
//!
//! Each collapse moves one vertex onto a neighbour, so the result keeps within the original's bounds and needs no
//! new skin weights. The cost of a collapse is its quadric error (Garland and Heckbert's measure).

use std::collections::HashMap;

use glam::{DMat4, DVec3, Vec3};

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
        let mut welded = Self { quadrics: vec![DMat4::ZERO; vertices.len()], vertices, triangles };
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
            left -= triangles.filter(|triangle| triangle.contains(&to)).count();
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
