//! Which plant of the present content a saved felling is of.

use std::collections::{BTreeMap, HashSet};

use super::format::{Save, SavedFelling};
use super::sites::{Site, Sites, Square};
use crate::{Garden, KindId, PlantId};

/// A plant that has moved up to this many millimetres is the same plant.
const NEAR: i32 = 50;
/// One that has moved no further than rounding does is the same even under another kind's name.
const SAME: i32 = 2;

/// A garden's index, and a plant's in its preset.
type Found = (usize, u32);

/// A felling whose plant is not where its index says.
struct Wanted<'a> {
    /// Its place in the result.
    number: usize,
    kind: &'a str,
    spot: [i32; 3],
}

/// The plant of each felling of each plot, in order. A search gives no plant to two fellings.
pub(super) fn find(save: &Save, sites: &Sites, gardens: &[Garden]) -> Vec<Option<Found>> {
    let (mut found, mut wanted) = (Vec::new(), BTreeMap::<usize, Vec<Wanted<'_>>>::new());
    for plot in save.plots.iter().filter(|plot| !plot.fellings.is_empty()) {
        let (preset, home) = (&save.presets[plot.preset], sites.same(plot.site));
        for &SavedFelling { kind, plant, spot, .. } in &plot.fellings {
            let kind = &preset.kinds[usize::from(kind)].name;
            let unchanged = |garden: &Garden| {
                let there = garden.preset().plants().get(plant as usize);
                there.is_some_and(|there| match spot {
                    Some(spot) => spot == garden.spot(plant) && garden.preset().kind_named(kind) == Some(there.kind),
                    None => garden.preset().fingerprint() == preset.fingerprint,
                })
            };
            let home = home.filter(|&home| unchanged(&gardens[home]));
            if let (None, Some(spot)) = (home, spot) {
                for garden in sites.at(around(plot.site, spot)) {
                    wanted.entry(garden).or_default().push(Wanted { number: found.len(), kind, spot });
                }
            }
            found.push(home.map(|home| (home, plant)));
        }
    }

    let mut pairs = Vec::new();
    for (index, wanted) in wanted {
        search(&gardens[index], &wanted, |rank, number, plant| pairs.push((rank, number, (index, plant))));
    }
    pairs.sort_unstable();
    let mut taken: HashSet<Found> = found.iter().flatten().copied().collect();
    for (_, number, plant) in pairs {
        if found[number].is_none() && taken.insert(plant) {
            found[number] = Some(plant);
        }
    }
    found
}

fn around(site: Site, [x, _, z]: [i32; 3]) -> Site {
    let square = Square { corner: [x, z].map(|along| along.saturating_sub(NEAR)), size: 2 * NEAR as u32 + 1 };
    site.ground().map_or(site, |ground| Site::Tile { ground, square })
}

/// Offers each plant that a felling could be of, with a rank that is lowest for the likeliest.
fn search(garden: &Garden, wanted: &[Wanted<'_>], mut offer: impl FnMut((i64, bool), usize, u32)) {
    let plants = (0..garden.preset().plants().len() as u32).filter_map(|id| {
        let KindId(kind) = garden.plant(PlantId(id))?.kind;
        Some((garden.spot(id), kind, id))
    });
    let mut by_x: Vec<_> = plants.collect();
    by_x.sort_unstable();
    for &Wanted { number, kind, spot } in wanted {
        let kind = garden.preset().kind_named(kind);
        let first = by_x.partition_point(|(there, ..)| there[0] < spot[0].saturating_sub(NEAR));
        let strip = by_x[first..].iter().take_while(|(there, ..)| there[0] <= spot[0].saturating_add(NEAR));
        for &(there, its_kind, plant) in strip {
            let apart = [0, 1, 2].map(|axis| i64::from(there[axis].abs_diff(spot[axis]).min(1 << 20)));
            let (squared, other_kind) = (apart.iter().map(|along| along * along).sum(), kind != Some(KindId(its_kind)));
            if squared <= i64::from(if other_kind { SAME } else { NEAR }).pow(2) {
                offer((squared, other_kind), number, plant);
            }
        }
    }
}
