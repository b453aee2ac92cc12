//! Whether a table belies what was assumed of it: Unreal's axes, centimetres and degrees.

use std::collections::HashSet;
use std::f64::consts::{FRAC_PI_2, PI, TAU};

use glam::{DVec3, Vec3Swizzles};
use hemiola_foliage::{Bounds, Transform};

use super::field::Slot;
use super::row::Row;
use crate::error::Result;
use crate::layout::Layout;
use crate::{Axes, Options};

/// Fewer spots than this show nothing about a layout.
const FEWEST_SPOTS: usize = 5;
/// A plant of this height, in metres, needs room around it.
const TREE_HEIGHT: f32 = 1.5;
/// Smaller plants are a heap if they all fit in this many metres.
const HEAP_WIDTH: f32 = 0.5;
/// How far from its value a rounded multiple of π may be, as 3.14 is.
const ROUNDING: f64 = 0.005;

/// What the rows have shown.
#[derive(Default)]
pub(super) struct Evidence {
    /// Whether it has Unreal's structs or asset paths, or names its axes, which settles everything.
    pub is_stated: bool,
    pub has_length_unit: bool,
    pub has_angle_unit: bool,
    /// The least and the greatest of the angles.
    angles: (f64, f64),
    /// Whether any angle that is not zero is no round share of π.
    has_plain_angle: bool,
    /// How many angles may be headings in radians: those about Y or Z that are not whole, and more than a right angle.
    wide_headings: usize,
    fractions: usize,
    /// Of rotations that are given by axis: how many are far about Y alone, and how many about any other.
    turns_about_y: usize,
    other_turns: usize,
}

impl Evidence {
    /// `placed` is what the row gives.
    pub fn observe(&mut self, row: &Row, placed: Transform) {
        let angles = (Slot::ROTATION..Slot::SCALE).filter(|_| !row.has(Slot::QUATERNION, 4));
        for (slot, angle) in angles.filter_map(|slot| Some((slot, row.numbers[slot].filter(|angle| *angle != 0.0)?))) {
            self.angles = (self.angles.0.min(angle), self.angles.1.max(angle));
            let steps = angle / (PI / 12.0);
            self.has_plain_angle |= (steps - steps.round()).abs() * PI / 12.0 > ROUNDING
                || steps.round() == 0.0
                || (angle * 10.0).fract() == 0.0;
            if [Slot::ROTATION + 1, Slot::ROTATION + 2, Slot::ROTATOR + 1].contains(&slot) && angle.fract() != 0.0 {
                self.fractions += 1;
                self.wide_headings += usize::from(angle.abs() > FRAC_PI_2);
            }
        }
        // The table's Y is the engine's Z.
        let axis = placed.rotation.normalize().xyz();
        if axis.xy().length() > 1e-3 || row.has(Slot::ROTATOR, 3) {
            self.other_turns += 1;
        } else if axis.z.abs() > 0.4 {
            self.turns_about_y += 1;
        }
    }

    /// Fails with every assumption that the table belies.
    pub fn check(&self, layout: &Layout, options: &Options) -> Result<()> {
        if self.is_stated {
            return Ok(());
        }
        let roots = || layout.placements.iter().map(|placement| placement.transform.translation);
        let mut spots = HashSet::new();
        let has_shape =
            roots().any(|root| spots.insert(root.to_array().map(f32::to_bits)) && spots.len() == FEWEST_SPOTS);
        let size = Bounds::around(roots()).size();
        let mut doubts = Vec::new();
        if options.axes == Axes::Unstated {
            let stands =
                layout.host.is_none() && has_shape && size.z * 4.0 < size.y.min(size.x) && size.y * 4.0 > size.x;
            let cause = if stands && !is_a_line(layout) {
                Some("its plants spread over X and Z, and so stand on a wall")
            } else {
                (self.turns_about_y > 1 && self.other_turns == 0)
                    .then_some("its plants turn only about Y, and so lie on their sides")
            };
            doubts.extend(
                cause.map(|cause| {
                    format!("with Z up, {cause}: use --axes y-up or unity, or confirm with --axes unreal")
                }),
            );
            let reach = size.max_element();
            if options.metres_per_unit.is_none() && !self.has_length_unit && has_shape && is_a_heap(layout, reach) {
                doubts.push(format!(
                    "in centimetres, all its plants are within {reach:.2} m: use --units m, or confirm with --units cm"
                ));
            }
        }
        if options.radians.is_none() && !self.has_angle_unit && self.shows_radians() {
            let most = self.angles.1.max(-self.angles.0);
            doubts.push(format!("in degrees, no plant turns more than {most:.1}°: use --angles radians, or confirm with --angles degrees"));
        }
        if doubts.is_empty() {
            Ok(())
        } else {
            Err(format!("it does not state its axes or units, and {}", doubts.join("; and ")))
        }
    }

    /// Radians run from 0 to 2π, or from -π to π. Small tilts in degrees lie on both sides of zero, or turn no heading.
    fn shows_radians(&self) -> bool {
        let (least, greatest) = self.angles;
        let is_round = !self.has_plain_angle && greatest > least;
        let is_one_turn = greatest - least < TAU + ROUNDING;
        greatest.max(-least) < TAU + ROUNDING
            && (is_round || (is_one_turn && self.fractions >= 3 && self.wide_headings > 0))
    }
}

/// A row of plants up a slope has no plane.
fn is_a_line(layout: &Layout) -> bool {
    let roots = || layout.placements.iter().map(|placement| placement.transform.translation.as_dvec3());
    let mean = roots().sum::<DVec3>() / layout.placements.len() as f64;
    let sums: DVec3 = roots().map(|root| root - mean).map(|offset| offset.xyx() * offset.xyy()).sum();
    sums.z * sums.z > 0.9 * sums.x * sums.y
}

fn is_a_heap(layout: &Layout, reach: f32) -> bool {
    let heights: Vec<f32> = layout.meshes.iter().map(|mesh| mesh.bounds().size().y).collect();
    let each = layout.placements.iter().map(|plant| heights[plant.mesh as usize] * plant.transform.scale.y.abs());
    let mut each: Vec<f32> = each.collect();
    let (count, middle) = (each.len() as f32, each.len() / 2);
    let height = *each.select_nth_unstable_by(middle, f32::total_cmp).1;
    // Trees stand at least an eighth of their height apart, though a wide garden may be denser.
    let least = if height >= TREE_HEIGHT { height * (count.sqrt() / 8.0).clamp(0.75, 3.0) } else { HEAP_WIDTH };
    reach < least && layout.host.as_ref().is_none_or(|host| reach * 10.0 < host.bounds().size().max_element())
}
