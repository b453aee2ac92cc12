//! Mipmaps in which a cut-out keeps its coverage.
//!
//! Averaging alpha takes thin shapes below the cut-off, so that they vanish with distance. Here each level instead
//! keeps the same share of its texels as the full texture does: those that cover the most.

use glam::Vec4;

use super::scatter;

/// A cut-out has no smaller level than this many texels a side. A few texels could only be all kept or all cut.
const SMALLEST_CUT_OUT: u32 = 8;

pub(super) struct Level {
    pub size: [u32; 2],
    pub texels: Vec<[u8; 4]>,
}

/// From the full texture, whose cut-off lies at one half, to the smallest level.
pub(super) fn chain(full: Level) -> Vec<Level> {
    let is_kept = |texel: &[u8; 4]| texel[3] >= 128;
    let share = full.texels.iter().filter(|texel| is_kept(texel)).count() as f64 / full.texels.len() as f64;
    let smallest = if share < 1.0 { SMALLEST_CUT_OUT } else { 1 };
    // Alpha is here the share of a texel that the full texture covers.
    let texels = full.texels.iter().map(|texel| [texel[0], texel[1], texel[2], 255 * u8::from(is_kept(texel))]);
    let mut covered = Level { size: full.size, texels: texels.collect() };
    let mut levels = vec![full];
    while covered.size[0].max(covered.size[1]) > smallest {
        covered = halve(&covered);
        levels.push(keep_share(&covered, share));
    }
    levels
}

/// Colour is weighted by coverage, so that what is cut out does not bleed into the edges.
fn halve(Level { size: [width, height], texels }: &Level) -> Level {
    let texel = |x: u32, y: u32| texels[(y.min(height - 1) * width + x.min(width - 1)) as usize].map(f32::from);
    let average = |x: u32, y: u32| {
        let block = [(0, 0), (1, 0), (0, 1), (1, 1)].map(|(dx, dy)| Vec4::from(texel(2 * x + dx, 2 * y + dy)));
        let sum: Vec4 = block.iter().map(|texel| texel.with_w(1.0) * (texel.w + 0.01)).sum();
        (sum / sum.w).with_w(sum.w / 4.0).to_array().map(|channel| channel.round() as u8)
    };
    let size = [width, height].map(|side| (side / 2).max(1));
    Level { size, texels: (0..size[1]).flat_map(|y| (0..size[0]).map(move |x| average(x, y))).collect() }
}

fn keep_share(covered: &Level, share: f64) -> Level {
    // Chance decides among equals, which spreads them out.
    let score = |index: usize| f32::from(covered.texels[index][3]) * (1.0 + 0.2 * scatter(index as u32));
    let mut scores: Vec<f32> = (0..covered.texels.len()).map(score).collect();
    let cut = scores.len() - (share * scores.len() as f64).ceil() as usize;
    let least = if cut < scores.len() { *scores.select_nth_unstable_by(cut, f32::total_cmp).1 } else { f32::INFINITY };
    // Filtering wears a lone texel down, so the ones that are cut stay a little way above zero.
    let texels = covered.texels.iter().enumerate().map(|(index, &[r, g, b, _])| {
        [r, g, b, if score(index) >= least { 255 } else { (60.0 * score(index) / least) as u8 }]
    });
    Level { size: covered.size, texels: texels.collect() }
}
