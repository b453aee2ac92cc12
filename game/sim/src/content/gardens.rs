//! The garden presets: which plants grow where on a shell.

use std::sync::Arc;

use glam::{Vec2, Vec3, Vec3Swizzles, vec2, vec3};
use hemiola_foliage::{ContentError, Preset, Transform};
use hemiola_trace::MemoryTag;

use super::beast::{self, Coat, SHELL};
use super::plants::Plant::{self, *};
use crate::random::Random;
use crate::terrain::noise;
use crate::{Resource, Scene, math};

/// The Elder is this many times as big as the others.
pub(crate) const ELDER_SIZE: f32 = 1.4;

/// Plants reach this share of the way to the shell's edge.
const PLANTED: f32 = 0.93;

struct Style {
    name: &'static str,
    coat: Coat,
    /// A species that is listed twice is twice as common.
    plants: &'static [Plant],
}

const STYLES: [Style; 4] = [
    Style {
        name: "elder",
        coat: Coat { turf: 0x6f9a44, plates: [0x8a6244, 0xab7f52], skin: 0x8b9da0, blossom: 0xe9b4ff },
        plants: &[Pine, Oak, Cherry, Oak, Birch, Grass, Lavender, Grass, Wheat, Sunflower, Berries, Toadstool],
    },
    Style {
        name: "pinewood",
        coat: Coat { turf: 0x4f7d48, plates: [0x4f5866, 0x687586], skin: 0x979aa3, blossom: 0xffffff },
        plants: &[Pine, Pine, Birch, Fern, Grass, Fern, Toadstool, Berries],
    },
    Style {
        name: "orchard",
        coat: Coat { turf: 0x7fae4c, plates: [0x8a5a55, 0xa9756a], skin: 0xc0a184, blossom: 0xffb8d8 },
        plants: &[Cherry, Oak, Cherry, Grass, Lavender, Grass, Berries, Sunflower],
    },
    Style {
        name: "autumn",
        coat: Coat { turf: 0xa39a48, plates: [0x5e4636, 0x7b5b40], skin: 0xb0805c, blossom: 0xff8a45 },
        plants: &[Maple, Birch, Maple, Wheat, Grass, Wheat, Pumpkin, Sunflower],
    },
];

/// The presets of a scene. The first is the Elder's.
pub(crate) fn presets(scene: Scene) -> Result<Vec<Arc<Preset>>, ContentError> {
    // Plants of wood, fibre and food.
    let (elder, others) = match scene {
        Scene::Meadow | Scene::Harvest | Scene::Stampede => ([80, 4_600, 640], [40, 1_760, 200]),
        Scene::Herd => ([80, 3_400, 520], [48, 3_552, 400]),
    };
    let build = |(index, style): (usize, &Style)| {
        let _memory = MemoryTag::new(&format!("content/{}", style.name)).enter();
        let (size, counts) = if index == 0 { (ELDER_SIZE, elder) } else { (1.0, others) };
        lay_out(style, index as u64, size, counts).map(Arc::new)
    };
    STYLES.iter().enumerate().map(build).collect()
}

fn lay_out(style: &Style, seed: u64, size: f32, counts: [u32; 3]) -> Result<Preset, ContentError> {
    let mut builder = Preset::builder(style.name);
    builder.host(beast::host(style.coat, size)?);
    let mut random = Random::new(seed, 2);
    let mut species = Vec::new();
    for (resource, count) in Resource::ALL.into_iter().zip(counts) {
        // Seconds for all of a kind to sprout again, and for one plant to grow.
        let (sprouting, growing) = [(50.0, 25.0), (30.0, 8.0), (40.0, 14.0)][resource as usize];
        let kind = builder.kind(resource.name(), count as f32 / sprouting, growing);
        let choices: Vec<Plant> = style.plants.iter().copied().filter(|plant| plant.resource() == resource).collect();
        let places = match resource {
            Resource::Wood => grove(count, &mut random),
            _ => undergrowth(count, &mut random),
        };
        for at in places {
            // Trees mix freely, and smaller plants grow in beds of one species.
            let bed = 0.5 + 0.7 * noise(seed + 16 * resource as u64, at * SHELL * size / 3.5);
            let pick = if resource == Resource::Wood { random.unit() } else { bed + random.between(-0.06, 0.06) };
            let plant = choices[((pick * choices.len() as f32) as usize).min(choices.len() - 1)];
            let known = species.iter().find(|(known, _)| *known == plant).map(|&(_, id)| id);
            let id = known.unwrap_or_else(|| builder.species(plant.mesh()));
            species.extend(known.is_none().then_some((plant, id)));
            let crown = if resource == Resource::Wood { 1.3 - 0.5 * at.length_squared() } else { 1.0 };
            let transform = Transform {
                translation: on_shell(at) * size,
                rotation: math::turn_about(Vec3::Y, random.between(0.0, std::f32::consts::TAU)),
                scale: Vec3::splat(crown * random.between(0.78, 1.22)),
            };
            builder.plant(id, kind, transform);
        }
    }
    builder.build()
}

/// The point on the shell above `at`, which is a share of [`SHELL`].
fn on_shell(at: Vec2) -> Vec3 {
    vec3(at.x * SHELL.x, beast::shell_height(at), at.y * SHELL.y)
}

/// Places for trees, well apart, that leave a glade behind the neck to build in.
fn grove(count: u32, random: &mut Random) -> Vec<Vec2> {
    let mut places: Vec<Vec2> = Vec::new();
    for _ in 0..count {
        let candidates = std::iter::repeat_with(|| random.in_disc() * (PLANTED - 0.08));
        let outside_glade = candidates.filter(|at| at.distance(vec2(0.0, 0.52)) > 0.56).take(8);
        let room = |at: &Vec2| places.iter().map(|other| ((at - other) * SHELL).length()).fold(f32::MAX, f32::min);
        let roomiest = outside_glade.max_by(|a, b| room(a).total_cmp(&room(b)));
        places.extend(roomiest);
    }
    places
}

/// Places for small plants, anywhere but on a path that winds along the spine.
fn undergrowth(count: u32, random: &mut Random) -> Vec<Vec2> {
    let off_path = |at: &Vec2| (at.x - 0.7 * at.y * (at.y * at.y - 0.6)).abs() > 0.07;
    std::iter::repeat_with(|| random.in_disc() * PLANTED).filter(off_path).take(count as usize).collect()
}

/// Gives a layout that has no host the built-in creature. Its plan is centred on the shell, and shrunk if it would
/// not fit; each plant stands on the shell, and is at most 6 m across.
pub(crate) fn put_on_beast(layout: &Preset) -> Result<Preset, ContentError> {
    let mut builder = Preset::builder(layout.name());
    builder.host(beast::host(STYLES[2].coat, 1.0)?);
    let species: Vec<_> =
        layout.species().iter().map(|mesh| (builder.species(mesh.clone()), mesh.bounds().size())).collect();
    for kind in layout.kinds() {
        builder.kind(&kind.name, kind.growth.sprouts_per_second(), kind.growth.grow_seconds());
    }
    let roots = layout.plants().iter().map(|plant| plant.transform.translation);
    let centre = hemiola_foliage::Bounds::around(roots.clone()).center();
    let plan = |root: Vec3| (root - centre).xz() / SHELL;
    let shrink = PLANTED / roots.map(|root| plan(root).length()).fold(PLANTED, f32::max);
    for plant in layout.plants() {
        let (id, mesh_size) = species[usize::from(plant.species.0)];
        let Transform { translation, rotation, scale } = plant.transform;
        let scale = scale * (6.0 / (mesh_size * scale.abs()).max_element()).min(1.0);
        builder.plant(id, plant.kind, Transform { translation: on_shell(plan(translation) * shrink), rotation, scale });
    }
    builder.build()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plants_are_low_poly_and_stand_on_the_shell() {
        for preset in presets(Scene::Meadow).unwrap() {
            assert!(preset.species().len() >= 6, "{}", preset.name());
            for mesh in preset.species() {
                assert!((12..=140).contains(&mesh.triangles().len()), "{}: {}", mesh.name, mesh.triangles().len());
            }
            for root in preset.plants().iter().map(|plant| plant.transform.translation) {
                assert!(preset.host().unwrap().nearest(root).point.distance(root) < 0.01, "{root} floats");
            }
        }
    }
}
