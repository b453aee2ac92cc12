//! Leaves, blades and cards. An edge collapse would only delete them, so fewer are kept, and those are made larger.

use std::collections::HashMap;

use glam::Vec3;

use super::{Corner, Facet, Model, split};

/// A piece of a mesh with more triangles than this is no leaf.
const MOST_TRIANGLES: usize = 64;
/// A leaf without a texture becomes one triangle once its area is below this many pixels.
const SPECK: f32 = 64.0;
/// No leaf is made to cover more pixels than this.
const LARGEST: f32 = 600.0;

/// A small piece that shares no edge with the rest, and is flat or cut out.
#[derive(Clone)]
pub(super) struct Leaf {
    facets: Vec<Facet>,
    area: f32,
    centre: Vec3,
    /// The mean normal, which is shorter than 1 if it is curved.
    normal: Vec3,
    color: Vec3,
}

impl Leaf {
    fn new(facets: Vec<Facet>) -> Self {
        let area = facets.iter().map(Facet::area).sum::<f32>().max(1e-20);
        let mean = |of: fn(&Facet) -> Vec3| facets.iter().map(|facet| of(facet) * facet.area()).sum::<Vec3>() / area;
        Self { area, centre: mean(Facet::centre), normal: mean(Facet::normal), color: mean(Facet::color), facets }
    }

    fn resembles(&self, other: &Self) -> bool {
        self.facets[0].material == other.facets[0].material
            && (0.25..4.0).contains(&(self.area / other.area))
            && self.color.distance(other.color) <= 0.4 * self.color.length()
    }

    fn corners(&self) -> impl Iterator<Item = Corner> {
        self.facets.iter().flat_map(|facet| facet.corners)
    }

    /// Its longest chord, nearly.
    fn chord(&self) -> [Corner; 2] {
        let farthest = |from: Vec3| self.furthest_by(|position| position.distance_squared(from));
        let first = farthest(self.centre);
        [first, farthest(first.position)]
    }

    fn furthest_by(&self, measure: impl Fn(Vec3) -> f32) -> Corner {
        let furthest = self.corners().max_by(|a, b| measure(a.position).total_cmp(&measure(b.position)));
        furthest.expect("a leaf has a facet")
    }

    /// One triangle on its longest chord, with the same centre and the same mean colour.
    fn flattened(&self) -> Self {
        let [a, b] = self.chord();
        let side = |position: Vec3| (b.position - a.position).cross(position - a.position).dot(self.normal);
        let c = self.furthest_by(|position| side(position).abs());
        let corners = if side(c.position) > 0.0 { [a, b, c] } else { [b, a, c] };
        let mut facet = Facet { corners, ..self.facets[0] };
        let (shift, tint) = (self.centre - facet.centre(), self.color / facet.color().max(Vec3::splat(1e-6)));
        for corner in &mut facet.corners {
            (corner.position, corner.color) = (corner.position + shift, corner.color * tint);
        }
        Self::new(vec![facet])
    }

    /// Lights it as the mean of `leaves` is lit, if their normals agree. One for all would make a field speckled.
    fn light_as(&mut self, leaves: &[&Self]) {
        let normals = || leaves.iter().flat_map(|leaf| leaf.corners()).map(|corner| corner.normal);
        let mean = normals().sum::<Vec3>() / normals().count() as f32;
        if leaves.len() > 1 && mean.length() > 0.7 {
            self.facets
                .iter_mut()
                .flat_map(|facet| &mut facet.corners)
                .for_each(|corner| corner.normal = mean.normalize());
        }
    }

    /// With `factor` times the area. A narrow leaf gets wider before it gets longer, so grass keeps its height.
    fn grown(&self, factor: f32, extent: f32) -> impl Iterator<Item = Facet> {
        let [a, b] = self.chord().map(|corner| corner.position);
        let across = self.normal.cross(b - a).normalize_or_zero();
        let wider = factor.min((0.5 * a.distance_squared(b) / self.area).max(1.0));
        let larger = (factor / wider).sqrt();
        self.facets.iter().map(move |facet| {
            let moved = |corner: Corner| {
                let offset = corner.position - self.centre;
                let offset = (offset + across * (offset.dot(across) * (wider - 1.0))) * larger;
                Corner { position: (self.centre + offset).clamp_length_max(extent), ..corner }
            };
            Facet { corners: facet.corners.map(moved), ..*facet }
        })
    }
}

/// A model's leaves, in groups whose members can stand in for each other.
pub(super) struct Foliage(Vec<Vec<Leaf>>);

/// The leaves that a level keeps, each with the factor that gives it the area of those that it stands for.
pub(super) struct Thinned(Vec<(Leaf, f32)>);

impl Foliage {
    /// Returns the rest of the model too.
    pub fn of(model: &Model) -> (Self, Model) {
        let (mut groups, mut rest) = (Vec::<Vec<Leaf>>::new(), Vec::new());
        for piece in pieces(model) {
            let leaf = Leaf::new(piece);
            let is_cut_out = model.materials[leaf.facets[0].material].alpha_cutoff > 0.0;
            if leaf.facets.len() > MOST_TRIANGLES || (leaf.normal.length() < 0.7 && !is_cut_out) {
                rest.extend(leaf.facets);
            } else if let Some(group) = groups.iter_mut().find(|group| group[0].resembles(&leaf)) {
                group.push(leaf);
            } else {
                groups.push(vec![leaf]);
            }
        }
        (Self(groups), Model { facets: rest, materials: model.materials.clone() })
    }

    /// About `share` of the triangles, for a picture in which a pixel is `pixel` metres wide.
    pub fn thinned(&self, model: &Model, share: f32, pixel: f32) -> Thinned {
        let mut kept = Vec::new();
        for group in &self.0 {
            let first = &group[0];
            let pixels = first.area / (pixel * pixel);
            let flatten = pixels < SPECK && model.materials[first.facets[0].material].texture.is_none();
            let saved = if flatten { first.facets.len() as f32 } else { 1.0 };
            let one_in = ((1.0 / (share * saved)).round().min(LARGEST / pixels) as usize).max(1);
            split(&mut group.iter().collect::<Vec<_>>(), one_in, &|leaf| leaf.centre, &mut |neighbours| {
                let Some(&largest) = neighbours.iter().max_by(|a, b| a.area.total_cmp(&b.area)) else { return };
                let mut leaf = if flatten { largest.flattened() } else { largest.clone() };
                leaf.light_as(neighbours);
                let factor = neighbours.iter().map(|leaf| leaf.area).sum::<f32>() / leaf.area;
                kept.push((leaf, factor));
            });
        }
        Thinned(kept)
    }
}

impl Thinned {
    pub fn triangles(&self) -> usize {
        self.0.iter().map(|(leaf, _)| leaf.facets.len()).sum()
    }

    /// With `gain` times the area of all the leaves, and no further than `extent` from the root.
    pub fn facets(&self, gain: f32, extent: f32) -> impl Iterator<Item = Facet> {
        self.0.iter().flat_map(move |(leaf, factor)| leaf.grown(factor * gain, extent))
    }
}

/// The sets of facets that hang together by their edges.
fn pieces(model: &Model) -> Vec<Vec<Facet>> {
    fn root(parents: &mut [usize], mut facet: usize) -> usize {
        while parents[facet] != facet {
            parents[facet] = parents[parents[facet]];
            facet = parents[facet];
        }
        facet
    }
    let (place, mut edges) = (model.welder(), HashMap::new());
    let mut parents: Vec<usize> = (0..model.facets.len()).collect();
    for (index, facet) in model.facets.iter().enumerate() {
        let [a, b, c] = facet.corners.map(|corner| place(corner.position));
        for (from, to) in [(a, b), (b, c), (c, a)] {
            let other = *edges.entry((from.min(to), from.max(to))).or_insert(index);
            let [own, other] = [index, other].map(|facet| root(&mut parents, facet));
            parents[own] = other;
        }
    }
    let mut pieces = vec![Vec::new(); parents.len()];
    for (index, facet) in model.facets.iter().enumerate() {
        pieces[root(&mut parents, index)].push(*facet);
    }
    pieces.retain(|piece| !piece.is_empty());
    pieces
}
