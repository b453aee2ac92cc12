//! Levels of detail, each made for a size on the screen.
//!
//! A *size* is the pixels that the longest side of the full model's box spans. Each level is made for a size at which
//! it has a third of the triangles of the one before, and is used from there down.

use super::impostor::Impostor;
use super::leaves::Foliage;
use super::{Corner, Model};

/// A level is used from the size at which a square that large has this many pixels for each of its triangles.
const PIXELS_PER_TRIANGLE: f32 = 144.0;
/// How far simplifying may move a surface, in pixels.
const ERROR: f32 = 1.0;
/// No level is made for a smaller size.
const SMALLEST: f32 = 4.0;
/// A level must have at most this share of the triangles of the one before.
const WORTHWHILE: f32 = 0.7;
/// A plant's level must cover as much as the full model does, to within this share.
const TOLERANCE: f32 = 0.1;
/// An impostor's size is this times the root of the full model's triangles, up to the largest.
const IMPOSTOR_SCALE: f32 = 4.0;
const LARGEST_IMPOSTOR: f32 = 64.0;
/// A level with no more triangles than this is as cheap as an impostor.
const FEW_TRIANGLES: usize = 4;
/// `LEVELS` in garden.wgsl. One of them is kept for the impostor.
pub(crate) const LEVELS: usize = 8;

pub(crate) struct Level {
    pub model: Model,
    /// It is used below this size.
    pub size: f32,
}

impl Level {
    fn full(model: Model) -> Self {
        Self { model, size: f32::INFINITY }
    }

    fn has_room_for(&self, triangles: usize) -> bool {
        triangles > 0 && triangles as f32 <= WORTHWHILE * self.model.facets.len() as f32
    }
}

fn size_for(triangles: f32) -> f32 {
    (PIXELS_PER_TRIANGLE * triangles).sqrt()
}

/// The share of the triangles that each simpler level aims for, and its size.
fn steps(model: &Model) -> impl Iterator<Item = (f32, f32)> + use<> {
    let triangles = model.facets.len() as f32;
    let shares = (1..).map(|step| 3_f32.powi(-step));
    shares.map(move |share| (share, size_for(triangles * share))).take_while(|&(_, size)| size >= SMALLEST)
}

/// About `share` of a model's triangles, but enough to enclose something.
fn collapsed(model: &Model, share: f32, pixel: f32) -> Model {
    model.simplified(((model.facets.len() as f32 * share) as usize).max(6), ERROR * pixel)
}

/// The levels of something that is all of a piece, such as a creature.
pub(crate) fn of_body(full: Model) -> Vec<Level> {
    let (length, steps) = (full.size(), steps(&full));
    let mut levels = vec![Level::full(full)];
    for (share, size) in steps {
        let model = collapsed(&levels[0].model, share, length / size);
        if levels[levels.len() - 1].has_room_for(model.facets.len()) {
            levels.push(Level { model, size });
        }
    }
    levels
}

/// The same for the members of a crowd, which are enlarged to cover as much as they did with their legs and ears.
pub(crate) fn of_animal(full: Model) -> Vec<Level> {
    let (coverage, centre) = (full.coverage(), full.sphere().centre);
    let mut levels = of_body(full);
    for Level { model, .. } in &mut levels[1..] {
        let scale = (coverage / model.coverage().max(1e-20)).sqrt().clamp(1.0, 1.2);
        let enlarge = |corner: &mut Corner| corner.position = centre.lerp(corner.position, scale);
        model.facets.iter_mut().flat_map(|facet| &mut facet.corners).for_each(enlarge);
    }
    levels
}

/// A plant's meshes, and its impostor with the size below which that is used. `own` are the artist's simpler levels;
/// without any, they are made here.
pub(crate) fn of_plant(full: Model, own: Vec<Model>) -> (Vec<Level>, Option<(Impostor, f32)>) {
    let mut least = (IMPOSTOR_SCALE * (full.facets.len() as f32).sqrt()).min(LARGEST_IMPOSTOR);
    let is_generated = own.is_empty();
    let mut levels = if is_generated { thinned(full, least) } else { as_given(full, own) };
    let last = &levels[levels.len() - 1];
    if last.model.facets.len() <= FEW_TRIANGLES {
        return (levels, None);
    }
    if is_generated {
        levels.retain(|level| level.size > 1.2 * least);
    } else {
        least = least.min(0.6 * last.size);
    }
    let impostor = Impostor::bake(&levels[0].model, least);
    (levels, Some((impostor, least)))
}

fn as_given(full: Model, own: Vec<Model>) -> Vec<Level> {
    let mut levels = vec![Level::full(full)];
    for model in own.into_iter().take(LEVELS - 2) {
        let size = size_for(model.facets.len() as f32).min(0.8 * levels[levels.len() - 1].size);
        levels.push(Level { model, size });
    }
    levels
}

/// Levels in which the solid parts are collapsed and the leaves are fewer. Each covers as much as the full model.
fn thinned(full: Model, impostor_size: f32) -> Vec<Level> {
    let (length, extent, coverage) = (full.size(), full.extent(), full.coverage());
    let (foliage, solid) = Foliage::of(&full);
    // Only a plant that is simple to begin with may end in so few triangles that it needs no impostor.
    let least = if full.facets.len() <= 9 * FEW_TRIANGLES { 0.0 } else { impostor_size };
    let steps = steps(&full).take_while(|&(_, size)| size > least).take(LEVELS - 2);
    let mut levels = vec![Level::full(full)];
    for (share, size) in steps {
        let (mut model, leaves) =
            (collapsed(&solid, share, length / size), foliage.thinned(&solid, share, length / size));
        let solid_facets = model.facets.len();
        if !levels[levels.len() - 1].has_room_for(solid_facets + leaves.triangles()) {
            continue;
        }
        // Leaves hide each other, so the area that they need is found by trial.
        let (mut gain, mut covered) = (1.0, 1.0_f32);
        for _ in 0..5 {
            gain /= covered.clamp(0.5, 2.0).powf(1.5);
            model.facets.truncate(solid_facets);
            model.facets.extend(leaves.facets(gain, extent));
            covered = model.coverage() / coverage;
            if (covered - 1.0).abs() < 0.02 || leaves.triangles() == 0 {
                break;
            }
        }
        if (covered - 1.0).abs() < TOLERANCE {
            levels.push(Level { model, size });
        }
    }
    levels
}
