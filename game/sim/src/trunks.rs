//! Which plants are in the player's way, and how thick they are.

use std::sync::Arc;

use glam::{Vec2, Vec3, Vec3Swizzles};
use hemiola_foliage::{FULL_SIZE, KindId, Mesh, Plant, Preset, Standing};
use hemiola_nav::Shape;

/// A plant is solid once it is this many metres tall.
const SOLID_HEIGHT: f32 = 2.0;
/// A trunk is measured at this share of its plant's height.
const MEASURED_AT: f32 = 0.05;
/// What reaches farther than this share of the height is foliage that hangs to the ground.
const THICKEST: f32 = 0.08;

/// The trunks of presets that have the same meshes and kinds. Lengths are in their rest space.
pub(crate) struct Trunks {
    /// Each mesh's trunk's radius, and its height.
    species: Vec<Vec2>,
    solid_height: f32,
    /// Each kind that has a solid plant, with the radius of its thickest.
    pub kinds: Vec<(KindId, f32)>,
}

impl Trunks {
    /// `scale` is the metres to a unit of rest space.
    pub(crate) fn of(presets: &[Arc<Preset>], scale: f32) -> Self {
        let species = presets[0].species().iter().map(measure).collect();
        let mut trunks = Self { species, solid_height: SOLID_HEIGHT / scale, kinds: Vec::new() };
        for kind in 0..presets[0].kinds().len() {
            let plants = presets.iter().flat_map(|preset| &preset.plants()[preset.kinds()[kind].plants()]);
            if let Some(thickest) = plants.filter_map(|plant| trunks.radius(plant, 1.0)).reduce(f32::max) {
                trunks.kinds.push((KindId(kind as u8), thickest));
            }
        }
        trunks
    }

    /// A plant's trunk as seen from above, if it is solid at its present size.
    pub(crate) fn footprint(&self, Standing { plant, size, .. }: Standing) -> Option<Shape> {
        let radius = self.radius(&plant, f32::from(size) / f32::from(FULL_SIZE))?;
        Some(Shape::circle(plant.transform.translation.xz(), radius))
    }

    fn radius(&self, plant: &Plant, growth: f32) -> Option<f32> {
        let (trunk, scale) = (self.species[usize::from(plant.species.0)], plant.transform.scale.abs() * growth);
        (trunk.y * scale.y >= self.solid_height).then(|| trunk.x * scale.x.max(scale.z))
    }
}

fn measure(mesh: &Mesh) -> Vec2 {
    let height = mesh.bounds().max.y;
    let level = MEASURED_AT * height;
    let edges = mesh.triangles().flat_map(|[a, b, c]| [[a, b], [b, c], [c, a]]);
    let crossing = |[a, b]: [Vec3; 2]| ((a.y < level) != (b.y < level)).then(|| a.lerp(b, (level - a.y) / (b.y - a.y)));
    let section = edges.filter_map(|edge| crossing(edge.map(|vertex| mesh.positions[vertex])));
    Vec2::new(section.map(|point| point.xz().length()).fold(0.0, f32::max).min(THICKEST * height), height)
}
