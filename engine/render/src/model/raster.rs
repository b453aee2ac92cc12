//! A small rasteriser on the CPU, which bakes impostors and measures how much of the picture a model covers.

use glam::{Vec2, Vec3};

use super::{Facet, Model, texture};

/// The directions that coverage is measured from, and the pixels along the side of each picture.
const DIRECTIONS: u8 = 8;
const SIDE: usize = 64;

/// A parallel projection.
#[derive(Clone, Copy)]
pub(super) struct Lens {
    pub centre: Vec3,
    pub right: Vec3,
    pub up: Vec3,
    pub to_viewer: Vec3,
    /// Half the picture's width and height, in metres.
    pub half: Vec2,
}

impl Lens {
    /// From `bearing` radians around +Y, starting at +Z, and `elevation` above the horizon.
    pub fn new(centre: Vec3, half: Vec2, bearing: f32, elevation: f32) -> Self {
        let right = Vec3::new(bearing.cos(), 0.0, -bearing.sin());
        let to_viewer = right.cross(Vec3::Y) * elevation.cos() + Vec3::Y * elevation.sin();
        Self { centre, right, up: to_viewer.cross(right), to_viewer, half }
    }
}

/// The nearest surface in a pixel.
#[derive(Clone, Copy)]
pub(super) struct Hit<'a> {
    pub facet: &'a Facet,
    /// Of its corners.
    pub weights: Vec3,
    /// In metres from the lens's centre towards the viewer.
    pub depth: f32,
}

impl Hit<'_> {
    pub fn uv(&self) -> Vec2 {
        let [a, b, c] = &self.facet.corners;
        a.uv * self.weights.x + b.uv * self.weights.y + c.uv * self.weights.z
    }
}

impl Model {
    /// A picture of `side` by `side` pixels, top row first. As on the GPU, back faces and cut-outs let the view through.
    pub(super) fn rasterise(&self, lens: &Lens, side: usize) -> Vec<Option<Hit<'_>>> {
        let mut hits: Vec<Option<Hit<'_>>> = vec![None; side * side];
        let middle = side as f32 / 2.0;
        let (across, down) = (lens.right * (middle / lens.half.x), lens.up * (-middle / lens.half.y));
        for facet in &self.facets {
            let material = &self.materials[facet.material];
            let offsets = facet.corners.map(|corner| corner.position - lens.centre);
            // Whole numbers are the centres of pixels.
            let [a, b, c] = offsets.map(|offset| Vec2::new(offset.dot(across), offset.dot(down)) + (middle - 0.5));
            let area = (b - a).perp_dot(c - a);
            if area == 0.0 || (area > 0.0 && !material.double_sided) {
                continue;
            }
            let depths = Vec3::from(offsets.map(|offset| offset.dot(lens.to_viewer)));
            let first = a.min(b).min(c).ceil().max(Vec2::ZERO).as_ivec2();
            let last = a.max(b).max(c).floor().min(Vec2::splat(side as f32 - 1.0)).as_ivec2();
            let per_x = Vec3::new(b.y - c.y, c.y - a.y, a.y - b.y) / area;
            for y in first.y..last.y + 1 {
                let start = Vec2::new(first.x as f32, y as f32);
                let [a, b, c] = [a - start, b - start, c - start];
                let at_start = Vec3::new(b.perp_dot(c), c.perp_dot(a), a.perp_dot(b)) / area;
                for x in first.x..last.x + 1 {
                    let weights = at_start + per_x * (x - first.x) as f32;
                    if weights.x < 0.0 || weights.y < 0.0 || weights.z < 0.0 {
                        continue;
                    }
                    let hit = Hit { facet, weights, depth: weights.dot(depths) };
                    let pixel = &mut hits[y as usize * side + x as usize];
                    if pixel.is_none_or(|known| known.depth < hit.depth) && texture::is_kept(material, hit.uv()) {
                        *pixel = Some(hit);
                    }
                }
            }
        }
        hits
    }

    /// The area of its outline in square metres, as a mean over views from the side and from above.
    pub(super) fn coverage(&self) -> f32 {
        let sphere = self.sphere();
        let covered = |index: u8| {
            let elevation = 0.8 * (f32::from(index) + 0.5) / f32::from(DIRECTIONS);
            let lens = Lens::new(sphere.centre, Vec2::splat(sphere.radius), 2.4 * f32::from(index) + 0.3, elevation);
            self.rasterise(&lens, SIDE).iter().flatten().count()
        };
        let pixels = (0..DIRECTIONS).map(covered).sum::<usize>() as f32 / f32::from(DIRECTIONS);
        pixels * (2.0 * sphere.radius / SIDE as f32).powi(2)
    }

    /// Whether it is like a rock or a stump, which no wind bends: solid, and with a broad foot in place of a stem.
    pub fn is_massive(&self) -> bool {
        let (low, high) = self.span();
        let (centre, size) = (low.midpoint(high), high - low);
        let cone = |facet: &Facet| {
            let [a, b, c] = facet.corners.map(|corner| corner.position - centre.with_y(low.y));
            a.dot(b.cross(c)) / 6.0
        };
        // A ball fills 52% of its box, and 56% of the lowest fifth of its picture.
        let is_solid =
            size.min_element() > 0.0 && self.facets.iter().map(cone).sum::<f32>() > 0.2 * size.element_product();
        is_solid
            && [(size.x, 0.0), (size.z, std::f32::consts::FRAC_PI_2)].into_iter().all(|(width, bearing)| {
                let picture = self.rasterise(&Lens::new(centre, Vec2::new(width, size.y) / 2.0, bearing, 0.0), 40);
                let foot = &picture[picture.len() * 4 / 5..];
                foot.iter().flatten().count() as f32 > 0.42 * foot.len() as f32
            })
    }
}
