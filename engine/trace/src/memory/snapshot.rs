//! The process's memory at one moment, and what grew between two moments.

use std::cmp::Reverse;
use std::fmt;

use super::MemoryTag;
use super::tag::{HEAP, TRACE, UNTAGGED};

/// One tag's figures in a [`MemorySnapshot`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TagUsage {
    /// The tag's name.
    pub name: &'static str,
    /// Bytes allocated and not yet freed.
    pub live_bytes: usize,
    /// The most that `live_bytes` has been.
    pub peak_bytes: usize,
    /// Allocations and reallocations so far.
    pub allocations: u64,
}

/// How one tag changed between two snapshots.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryGrowth {
    /// The tag's name.
    pub name: &'static str,
    /// The change in live bytes; negative if the tag shrank.
    pub bytes: i64,
    /// Allocations made in between.
    pub allocations: u64,
}

/// Memory by tag at one moment. It prints as a table.
///
/// Other threads go on allocating while it is taken, so its figures may differ by what they allocate meanwhile.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MemorySnapshot {
    /// Every tag that has allocated, largest first. `untagged` is the heap outside any tag.
    pub tags: Vec<TagUsage>,
    /// Live bytes on the Rust heap.
    pub heap_bytes: usize,
    /// The most that `heap_bytes` has been.
    pub peak_heap_bytes: usize,
    /// The process's resident memory. Known on Linux only.
    pub resident_bytes: Option<usize>,
}

impl MemorySnapshot {
    /// Reads every tag. This allocates and asks the operating system, so it suits a few calls a second.
    pub fn take() -> Self {
        let _own = super::own_use();
        let usage = |tag: MemoryTag| TagUsage {
            name: tag.name(),
            live_bytes: tag.live_bytes(),
            peak_bytes: tag.peak_bytes(),
            allocations: tag.allocations(),
        };
        let mut tags: Vec<_> = MemoryTag::all().map(usage).filter(|tag| tag.allocations > 0).collect();
        tags.sort_by_key(|tag| Reverse(tag.live_bytes));
        let heap = MemoryTag(&HEAP);
        Self { tags, heap_bytes: heap.live_bytes(), peak_heap_bytes: heap.peak_bytes(), resident_bytes: resident() }
    }

    /// The live bytes of the tag `name` and of all tags below it, such as `name/part`.
    pub fn live_bytes_under(&self, name: &str) -> usize {
        let below = |tag: &&TagUsage| tag.name.strip_prefix(name).is_some_and(|r| r.is_empty() || r.starts_with('/'));
        self.tags.iter().filter(below).map(|tag| tag.live_bytes).sum()
    }

    /// The share of the heap that has a tag, from 0 to 1. The profiler's own buffers count on neither side.
    pub fn attributed_share(&self) -> f64 {
        let total = self.program_tags().map(|tag| tag.live_bytes).sum::<usize>();
        let tagged = total - self.live_bytes_under(UNTAGGED.name.as_str());
        tagged as f64 / total.max(1) as f64
    }

    /// Resident memory beyond the Rust heap: code, stacks, C libraries, graphics drivers and the allocator's slack.
    ///
    /// This is a lower bound, since heap pages that were never written are not resident.
    pub fn untracked_bytes(&self) -> Option<usize> {
        self.resident_bytes.map(|resident| resident.saturating_sub(self.heap_bytes))
    }

    /// The tags whose live bytes changed since `earlier`, most grown first, without the profiler's own.
    pub fn growth_since(&self, earlier: &Self) -> Vec<MemoryGrowth> {
        let _own = super::own_use();
        let change = |now: &TagUsage| {
            let before = earlier.tags.iter().find(|tag| tag.name == now.name);
            MemoryGrowth {
                name: now.name,
                bytes: now.live_bytes as i64 - before.map_or(0, |tag| tag.live_bytes as i64),
                allocations: now.allocations.saturating_sub(before.map_or(0, |tag| tag.allocations)),
            }
        };
        let mut growth: Vec<_> = self.program_tags().map(change).filter(|tag| tag.bytes != 0).collect();
        growth.sort_by_key(|tag| Reverse(tag.bytes));
        growth
    }

    fn program_tags(&self) -> impl Iterator<Item = &TagUsage> {
        self.tags.iter().filter(|tag| tag.name != TRACE.name.as_str())
    }
}

impl fmt::Display for MemorySnapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self.tags.iter().map(|tag| tag.name.chars().count()).fold("untracked".len(), usize::max);
        let kib = |bytes: usize| bytes.div_ceil(1024);
        writeln!(f, "{:width$} {:>12} {:>12}", "tag", "live KiB", "peak KiB")?;
        for tag in &self.tags {
            writeln!(f, "{:width$} {:>12} {:>12}", tag.name, kib(tag.live_bytes), kib(tag.peak_bytes))?;
        }
        write!(f, "{:width$} {:>12} {:>12}", "heap", kib(self.heap_bytes), kib(self.peak_heap_bytes))?;
        self.untracked_bytes().map_or(Ok(()), |bytes| write!(f, "\n{:width$} {:>12}", "untracked", kib(bytes)))
    }
}

fn resident() -> Option<usize> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kib = status.lines().find_map(|line| line.strip_prefix("VmRSS:"))?.trim().strip_suffix("kB")?;
    Some(kib.trim().parse::<usize>().ok()? * 1024)
}
