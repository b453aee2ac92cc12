//! The last level of detail: pictures of a plant from all around, of which a card shows the nearest.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3, Vec3Swizzles, Vec4};
use hemiola_foliage::Material;

use super::mipmap::{self, Level};
use super::raster::{Hit, Lens};
use super::{Corner, Facet, Model, pack_color, texture};
use crate::buffer::bind_group;
use crate::pipeline::impostor_layout;

/// `BEARINGS`, `ELEVATIONS` and `ELEVATION_STEP` in impostor.wgsl: the atlas's columns and rows, and the radians
/// between rows.
pub(crate) const BEARINGS: u32 = 8;
pub(crate) const ELEVATIONS: u32 = 4;
pub(crate) const ELEVATION_STEP: f32 = 0.44;
/// Mipmaps end once a picture has no more texels than this along its side. With fewer, pictures bleed into each other.
const SMALLEST: u32 = 4;
/// The card is this much larger than the plant, for the same reason.
const MARGIN: f32 = 1.06;

pub(crate) struct Impostor {
    /// Of the upright cylinder around the plant.
    pub centre: Vec3,
    /// That cylinder's radius and half its height.
    half: Vec2,
    is_translucent: bool,
    /// Mipmaps of colours as square roots, cut out at an alpha of one half.
    colors: Vec<Level>,
    /// Mipmaps of the normal's x and y on the card, the depth, and the share of the texel that is covered.
    surfaces: Vec<Level>,
}

impl Impostor {
    /// With pictures that are sharp up to `pixels` across.
    pub fn bake(model: &Model, pixels: f32) -> Self {
        let (low, high) = model.span();
        let centre = low.midpoint(high);
        let radius = model.corners().map(|corner| (corner.position - centre).xz().length()).fold(1e-6, f32::max);
        let half = Vec2::new(radius, (high.y - centre.y).max(1e-6)) * MARGIN;

        // Drawn at twice the size, so that the first mipmap is antialiased.
        let side = 2 * (pixels as u32).max(1).next_multiple_of(16);
        let size = [BEARINGS * side, ELEVATIONS * side];
        let blank = |texel| Level { size, texels: vec![texel; (size[0] * size[1]) as usize] };
        let (mut colors, mut surfaces) = (blank(pack_color(model.mean_color(), 0.0)), blank([128, 128, 128, 0]));
        for (row, column) in (0..ELEVATIONS).flat_map(|row| (0..BEARINGS).map(move |column| (row, column))) {
            let elevation = row as f32 * ELEVATION_STEP;
            let on_card = Vec2::new(half.x, half.dot(Vec2::new(elevation.sin(), elevation.cos())));
            let lens = Lens::new(centre, on_card, column as f32 * TAU / BEARINGS as f32, elevation);
            for (pixel, hit) in (0..).zip(model.rasterise(&lens, side as usize)) {
                let Some(hit) = hit else { continue };
                let at = ((row * side + pixel / side) * size[0] + column * side + pixel % side) as usize;
                (colors.texels[at], surfaces.texels[at]) = shade(model, &hit, &lens, half.length());
            }
        }

        let area_where = |wanted: bool| {
            let facets = model.facets.iter().filter(|facet| model.materials[facet.material].double_sided == wanted);
            facets.map(Facet::area).sum::<f32>()
        };
        let smallest = BEARINGS * SMALLEST;
        Self {
            centre,
            half,
            is_translucent: area_where(true) > area_where(false),
            colors: mipmap::cut_out(&colors, smallest),
            surfaces: mipmap::averaged(&surfaces, smallest),
        }
    }

    /// Two triangles. The corners hold the cylinder's size, and the vertex shader turns them to the viewer.
    pub fn card(&self) -> Model {
        let corner = |[x, y]: [f32; 2]| Corner {
            position: (self.half * Vec2::new(x, y)).extend(0.0),
            normal: Vec3::Z,
            color: Vec3::ONE,
            uv: Vec2::new(1.0 + x, 1.0 - y) / 2.0,
            skin: hemiola_foliage::Skin::ROOT,
        };
        let triangles = [[[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0]], [[-1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]]];
        let mut material = Material::default();
        material.double_sided = self.is_translucent;
        let facets = triangles.map(|corners| Facet { corners: corners.map(corner), material: 0 });
        Model { facets: facets.into(), materials: vec![material] }
    }

    /// Returns the bindings of its textures, and their size in bytes.
    pub fn upload(&self, device: &wgpu::Device, queue: &wgpu::Queue) -> (wgpu::BindGroup, u64) {
        let [(colors, bytes), (surfaces, _)] = [&self.colors, &self.surfaces]
            .map(|levels| texture::create(device, queue, "impostor", wgpu::TextureFormat::Rgba8Unorm, levels));
        let filter = texture::cheap_filter(device);
        let sampler = wgpu::SamplerDescriptor { mag_filter: filter, min_filter: filter, ..Default::default() };
        let sampler = device.create_sampler(&sampler);
        let resources = [
            wgpu::BindingResource::TextureView(&colors),
            wgpu::BindingResource::Sampler(&sampler),
            wgpu::BindingResource::TextureView(&surfaces),
        ];
        (bind_group(device, &impostor_layout(device), &resources), 2 * bytes)
    }
}

/// The texels of colour and of surface for a pixel. Depth is stored as a share of `radius`.
fn shade(model: &Model, hit: &Hit<'_>, lens: &Lens, radius: f32) -> ([u8; 4], [u8; 4]) {
    let ([a, b, c], material) = (&hit.facet.corners, &model.materials[hit.facet.material]);
    let blend = |a: Vec3, b: Vec3, c: Vec3| a * hit.weights.x + b * hit.weights.y + c * hit.weights.z;
    let color = blend(a.color, b.color, c.color) * texture::color_at(material, hit.uv());
    let mut normal = blend(a.normal, b.normal, c.normal).normalize_or(lens.to_viewer);
    // As `light` in view.wgsl turns it.
    if material.double_sided && normal.dot(lens.to_viewer) < 0.0 {
        normal = Vec3::new(-normal.x, normal.y.abs(), -normal.z);
    }
    let surface = Vec4::new(normal.dot(lens.right), normal.dot(lens.up), hit.depth / radius, 1.0);
    (pack_color(color, 1.0), (surface * 127.5 + 128.0).to_array().map(|channel| channel as u8))
}
