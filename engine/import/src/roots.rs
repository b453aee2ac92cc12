//! Checks that the plants stand on the host, and each on a spot of its own.

use std::collections::HashSet;
use std::fmt;

use glam::Vec3Swizzles;
use hemiola_foliage::Host;

use crate::Options;
use crate::error::{Result, one_line};
use crate::layout::{Layout, Placement};
use crate::level::SCATTER_ADVICE;
use crate::reading::{Flaws, Reading};

/// By default a root may be this share of the host's longest side from its skin.
const GAP_SHARE: f32 = 0.02;

/// A plant whose root is not on the host, as happens when the host's mesh changes under a layout.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Floating {
    /// Where it is in the input: a node, an instance or a row.
    pub place: String,
    /// The name of its mesh.
    pub mesh: String,
    /// Metres from the skin; negative if it is inside the host.
    pub gap: f32,
}

impl fmt::Display for Floating {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (verb, side) = if self.gap < 0.0 { ("is buried", "inside") } else { ("floats", "off") };
        write!(formatter, "{} ({}) {verb} {:.2} m {side} the host", self.place, self.mesh, self.gap.abs())
    }
}

pub(crate) fn max_gap(host: &Host, options: &Options) -> f32 {
    options.max_gap.unwrap_or(host.bounds().size().max_element() * GAP_SHARE)
}

/// Returns the plants that are off the host, and fails if those show that the layout as a whole is wrong.
pub(crate) fn check(layout: &Layout, reading: &mut Reading) -> Result<Vec<Floating>> {
    warn_of_copies(layout, reading);
    let Some(host) = &layout.host else { return Ok(Vec::new()) };
    let (max_gap, all) = (max_gap(host, reading.options), layout.placements.len());
    let check = |(done, placement): (usize, &Placement)| {
        reading.report("checking roots", done, all);
        let anchor = host.nearest(placement.transform.translation);
        let offset = placement.transform.translation - anchor.point;
        (offset.length() > max_gap).then(|| Floating {
            place: one_line(&layout.describe(placement.place)),
            mesh: one_line(&layout.meshes[placement.mesh as usize].name),
            gap: if offset.dot(anchor.normal) < 0.0 { -offset.length() } else { offset.length() },
        })
    };
    let floating: Vec<Floating> = layout.placements.iter().enumerate().filter_map(check).collect();
    let (count, Some(first)) = (floating.len(), floating.first()) else { return Ok(floating) };
    let summary = format!("{count} of {all} plants are more than {max_gap:.2} m (--max-gap) from the host's skin");
    let advice = match &layout.read_as {
        Some(read_as) if count == all || (layout.axes_are_assumed && count * 4 > all * 3) => {
            format!("the table is read in {read_as}; check --axes and --units")
        }
        None if count == all && are_originals(layout, host) => format!("they stand beside it: {SCATTER_ADVICE}"),
        _ => {
            reading.warn(format!("{summary}; the first is {}", first.place));
            return Ok(floating);
        }
    };
    Err(format!("{summary}, and {first}; {advice}"))
}

/// Whether there is one of each mesh, beside the host, as when an export has left out their scatter.
fn are_originals(layout: &Layout, host: &Host) -> bool {
    let (bounds, mut meshes) = (host.bounds(), HashSet::new());
    layout.placements.iter().all(|placement| {
        let root = placement.transform.translation.xz();
        meshes.insert(placement.mesh) && root.clamp(bounds.min.xz(), bounds.max.xz()) != root
    })
}

fn warn_of_copies(layout: &Layout, reading: &mut Reading) {
    // The root's bits and then the index, since whole numbers sort fastest.
    let key = |(placement, index): (&Placement, u128)| {
        let root = placement.transform.translation.to_array();
        root.iter().fold(0, |key, part| (key | u128::from(part.to_bits())) << 32) | index
    };
    let (mut keys, mut flaws) = (Vec::from_iter(layout.placements.iter().zip(0..).map(key)), Flaws::default());
    keys.sort_unstable();
    for pair in keys.windows(2).filter(|pair| pair[0] >> 32 == pair[1] >> 32) {
        let [first, second] = [pair[0], pair[1]].map(|key| &layout.placements[key as u32 as usize]);
        if (first.mesh, first.transform) == (second.mesh, second.transform) {
            flaws.note("plants are exact copies of others, on the same spot", || layout.describe(second.place));
        }
    }
    flaws.report(reading);
}
