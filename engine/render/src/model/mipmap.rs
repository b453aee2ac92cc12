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
    let smaller = cut_out(&full, if full.texels.iter().all(is_kept) { 1 } else { SMALLEST_CUT_OUT });
    [full].into_iter().chain(smaller).collect()
}

/// The levels below `full`, down to `smallest` texels along the longer side. Each keeps the share that `full` does.
pub(super) fn cut_out(full: &Level, smallest: u32) -> Vec<Level> {
    let share = full.texels.iter().filter(|texel| is_kept(texel)).count() as f64 / full.texels.len() as f64;
    let texels = full.texels.iter().map(|texel| [texel[0], texel[1], texel[2], 255 * u8::from(is_kept(texel))]);
    let covered = averaged(&Level { size: full.size, texels: texels.collect() }, smallest);
    covered.iter().map(|level| keep_share(level, share)).collect()
}

/// The levels below `full`, in which alpha is the share of a texel that is covered.
pub(super) fn averaged(full: &Level, smallest: u32) -> Vec<Level> {
    let smaller = |level: &Level| (level.size[0].max(level.size[1]) > smallest).then(|| halve(level));
    std::iter::successors(smaller(full), smaller).collect()
}

fn is_kept(texel: &[u8; 4]) -> bool {
    texel[3] >= 128
}

/// Colour is weighted by coverage, so that what is cut out does not bleed into the edges.
fn halve(Level { size: [width, height], texels }: &Level) -> Level {
    let size = [width, height].map(|side| (side / 2).max(1));
    let mut halved = Vec::with_capacity((size[0] * size[1]) as usize);
    for y in 0..size[1] {
        let (upper, lower) = (2 * y * width, (2 * y + 1).min(height - 1) * width);
        for x in 0..size[0] {
            let (left, right) = (2 * x, (2 * x + 1).min(width - 1));
            let mut sum = Vec4::ZERO;
            for index in [upper + left, upper + right, lower + left, lower + right] {
                let [r, g, b, a] = texels[index as usize];
                sum += Vec4::new(r.into(), g.into(), b.into(), 1.0) * (f32::from(a) + 0.01);
            }
            let mean = (sum / sum.w).with_w(sum.w / 4.0) + 0.5;
            halved.push([mean.x as u8, mean.y as u8, mean.z as u8, mean.w as u8]);
        }
    }
    Level { size, texels: halved }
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
