//! The nearest point on a mesh, through a tree of boxes.

use glam::Vec3;

use crate::{Bounds, Mesh};

const LEAF_TRIANGLES: usize = 4;

/// A balanced tree, stored like a heap: node `n` has children `2n + 1` and `2n + 2`, which halve its triangles.
#[derive(Clone, Debug)]
pub(crate) struct Surface {
    triangles: Vec<[u32; 3]>,
    nodes: Vec<Bounds>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Nearest {
    pub vertices: [u32; 3],
    pub weights: Vec3,
    pub distance_squared: f32,
}

impl Surface {
    /// `mesh` must be valid, and so not empty.
    pub fn new(mesh: &Mesh) -> Self {
        let mut triangles: Vec<[u32; 3]> = mesh.triangles().map(|t| t.map(|vertex| vertex as u32)).collect();
        let leaves = triangles.len().div_ceil(LEAF_TRIANGLES).next_power_of_two();
        let mut nodes = vec![Bounds::default(); 2 * leaves];
        split(&mesh.positions, &mut triangles, 0, &mut nodes);
        Self { triangles, nodes }
    }

    pub fn nearest(&self, positions: &[Vec3], point: Vec3) -> Nearest {
        let mut best = Nearest { vertices: self.triangles[0], weights: Vec3::X, distance_squared: f32::INFINITY };
        self.search(positions, point, 0, &self.triangles, &mut best);
        best
    }

    pub fn heap_bytes(&self) -> usize {
        size_of_val(&*self.triangles) + size_of_val(&*self.nodes)
    }

    fn search(&self, positions: &[Vec3], point: Vec3, node: usize, triangles: &[[u32; 3]], best: &mut Nearest) {
        if triangles.len() <= LEAF_TRIANGLES {
            for &vertices in triangles {
                let [a, b, c] = vertices.map(|vertex| positions[vertex as usize]);
                let weights = nearest_on_triangle([a, b, c], point);
                let distance_squared = point.distance_squared(a * weights.x + b * weights.y + c * weights.z);
                if distance_squared < best.distance_squared {
                    *best = Nearest { vertices, weights, distance_squared };
                }
            }
            return;
        }
        let (low, high) = triangles.split_at(triangles.len() / 2);
        let mut halves = [(2 * node + 1, low), (2 * node + 2, high)]
            .map(|(child, half)| (self.nodes[child].distance_squared(point), child, half));
        if halves[1].0 < halves[0].0 {
            halves.swap(0, 1);
        }
        for (distance_squared, child, half) in halves {
            if distance_squared < best.distance_squared {
                self.search(positions, point, child, half, best);
            }
        }
    }
}

fn split(positions: &[Vec3], triangles: &mut [[u32; 3]], node: usize, nodes: &mut [Bounds]) {
    nodes[node] = Bounds::around(triangles.iter().flatten().map(|&vertex| positions[vertex as usize]));
    if triangles.len() <= LEAF_TRIANGLES {
        return;
    }
    let axis = nodes[node].size().max_position();
    let along = |triangle: &[u32; 3]| triangle.iter().map(|&vertex| positions[vertex as usize][axis]).sum::<f32>();
    let middle = triangles.len() / 2;
    triangles.select_nth_unstable_by(middle, |a, b| along(a).total_cmp(&along(b)).then(a.cmp(b)));
    let (low, high) = triangles.split_at_mut(middle);
    split(positions, low, 2 * node + 1, nodes);
    split(positions, high, 2 * node + 2, nodes);
}

/// The weights of the corners at the triangle's nearest point: inside it if the point projects there, else on an edge.
fn nearest_on_triangle(corners: [Vec3; 3], point: Vec3) -> Vec3 {
    let [a, b, c] = corners.map(|corner| corner - point);
    let normal = (b - a).cross(c - a);
    let areas = Vec3::new(normal.dot(b.cross(c)), normal.dot(c.cross(a)), normal.dot(a.cross(b)));
    if areas.min_element() >= 0.0 && areas.element_sum().is_normal() {
        return areas / areas.element_sum();
    }
    let on_edge = |from: Vec3, to: Vec3, from_weights: Vec3, to_weights: Vec3| {
        let along = (-from.dot(to - from) / from.distance_squared(to).max(f32::MIN_POSITIVE)).clamp(0.0, 1.0);
        (from.lerp(to, along).length_squared(), from_weights.lerp(to_weights, along))
    };
    let edges = [on_edge(b, c, Vec3::Y, Vec3::Z), on_edge(c, a, Vec3::Z, Vec3::X)];
    edges.into_iter().fold(on_edge(a, b, Vec3::X, Vec3::Y), |best, edge| if edge.0 < best.0 { edge } else { best }).1
}
