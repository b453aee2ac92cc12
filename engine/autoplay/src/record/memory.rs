//! The game's heap, by tag, and its peaks.

use hemiola_trace::MemoryTag;

use crate::run::Unit;

/// The tag of the autoplayer's own memory. A game may put what it captures for clips under it too.
pub(crate) const OWN_TAG: &str = "autoplay";

/// Whether a tag belongs to the measuring, which must not count as the game's memory.
pub(super) fn is_own(tag: MemoryTag) -> bool {
    matches!(tag.name().split('/').next(), Some(OWN_TAG | "trace"))
}

pub(super) struct TagLevel {
    tag: MemoryTag,
    own: bool,
    /// The most that it is known to have held in the last frame.
    pub level: usize,
    all_time_peak: usize,
    /// Its level at the last peak of the total.
    at_last_peak: usize,
}

#[derive(Default)]
pub(super) struct Levels {
    /// In the order of [`MemoryTag::all`].
    pub tags: Vec<TagLevel>,
    pub total: usize,
    pub own: usize,
    pub last_peak: usize,
}

impl Levels {
    pub(super) fn read(&mut self) {
        let new = |tag| TagLevel { tag, own: is_own(tag), level: 0, all_time_peak: 0, at_last_peak: 0 };
        self.tags.extend(MemoryTag::all().skip(self.tags.len()).map(new));
        let (mut live, mut own, mut passing) = (0, 0, 0);
        for entry in &mut self.tags {
            let (now, peak) = (entry.tag.live_bytes(), entry.tag.peak_bytes());
            // A tag's own peak shows memory that came and went within the frame.
            entry.level = if peak > std::mem::replace(&mut entry.all_time_peak, peak) { peak.max(now) } else { now };
            if entry.own {
                own += now;
            } else {
                live += now;
                // Two tags need not have had their peaks at the same moment, so only the larger one counts.
                passing = passing.max(entry.level - now);
            }
        }
        (self.total, self.own) = (live + passing, own);
    }

    /// The tags that have grown since the last peak, most grown first.
    pub(super) fn growth(&self) -> String {
        let grown = self.tags.iter().filter(|entry| !entry.own && entry.level > entry.at_last_peak);
        let mut grown: Vec<_> = grown.map(|entry| (entry.level - entry.at_last_peak, entry.tag.name())).collect();
        grown.sort_by(|a, b| b.cmp(a));
        let largest = grown.first().map_or(0, |(bytes, _)| *bytes);
        let named = grown.iter().take(3).filter(|(bytes, _)| *bytes >= largest / 10);
        let named = named.map(|(bytes, name)| format!("{name} +{}", Unit::Bytes.show(*bytes as f64)));
        named.collect::<Vec<_>>().join(", ")
    }

    pub(super) fn mark_peak(&mut self) {
        self.last_peak = self.total;
        self.tags.iter_mut().for_each(|entry| entry.at_last_peak = entry.level);
    }
}
