//! Turns removed plants into debris a few at a time.

use std::time::Duration;

use glam::Vec3;
use web_time::Instant;

use crate::{FULL_SIZE, Garden, HostId, Plant, PlantId, Removed};

/// A host's plants wait in a grid of this many patches a side, and each patch is ranked as one.
const PATCHES: usize = 4;
/// [`DebrisQueue::spawn_until`] asks whether to stop once in this many plants.
const BATCH: usize = 32;
const NO_ENTRY: u32 = u32::MAX;

/// The limits of a [`DebrisQueue`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DebrisSettings {
    /// The most plants that become debris in a frame. The default is 250; `u32::MAX` turns staggering off.
    pub plants_per_frame: u32,
    /// The most plants that may wait. Those beyond vanish without debris, and count as skipped. The default is 16,384.
    pub max_backlog: u32,
}

impl Default for DebrisSettings {
    fn default() -> Self {
        Self { plants_per_frame: 250, max_backlog: 16_384 }
    }
}

/// Counts in plants. `requested` is always `spawned + pending + skipped`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct DebrisStats {
    /// Handed to the queue.
    pub requested: u64,
    /// Turned into debris.
    pub spawned: u64,
    /// Waiting now.
    pub pending: u64,
    /// Left without debris: the backlog was full, the plant was waiting already, or its garden was replaced.
    pub skipped: u64,
    /// The most that were spawned in one frame.
    pub max_per_frame: u64,
    /// How long the last call of [`DebrisQueue::spawn`] took.
    pub spawn_time: Duration,
}

/// How a place looks from the camera.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sight {
    /// Whether it is in view. What is goes first.
    pub visible: bool,
    /// How far away it is. Nearer goes first.
    pub distance: f32,
}

/// A plant that stops being drawn in this frame, and whose debris should start.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct DebrisSpawn {
    /// The garden that it stood in.
    pub host: HostId,
    /// Which plant of that garden's preset.
    pub id: PlantId,
    /// Its species, transform and skin, as [`Garden::plant`] gives them.
    pub plant: Plant,
    /// The size that it was drawn at, from 1 to [`FULL_SIZE`].
    pub size: u16,
}

impl DebrisSpawn {
    /// The size as a fraction of full.
    pub fn fraction(&self) -> f32 {
        f32::from(self.size) / f32::from(FULL_SIZE)
    }
}

/// The waiting plants of one patch, as a list through the queue's entries.
#[derive(Clone, Copy, Debug)]
struct Patch {
    host: HostId,
    cell: usize,
    /// The root of one of its plants, in rest space.
    place: Vec3,
    head: u32,
    sight: Sight,
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    plant: PlantId,
    next: u32,
}

/// Spreads debris over frames. A plant stays drawn until its turn; the game's state does not wait for it.
///
/// It is cosmetic: a server needs none, and no hash sees it. Its memory is set aside at the start.
#[derive(Debug)]
pub struct DebrisQueue {
    /// They may be changed at any time.
    pub settings: DebrisSettings,
    stats: DebrisStats,
    patches: Vec<Patch>,
    entries: Vec<Entry>,
    free: u32,
    spawns: Vec<DebrisSpawn>,
}

impl Default for DebrisQueue {
    fn default() -> Self {
        Self::new(DebrisSettings::default())
    }
}

impl DebrisQueue {
    /// An empty queue.
    pub fn new(settings: DebrisSettings) -> Self {
        let backlog = settings.max_backlog.min(1 << 20) as usize;
        Self {
            settings,
            stats: DebrisStats::default(),
            patches: Vec::with_capacity(backlog.min(1024)),
            entries: Vec::with_capacity(backlog),
            free: NO_ENTRY,
            spawns: Vec::with_capacity(backlog.min(settings.plants_per_frame as usize)),
        }
    }

    /// Queues the plants that a change took from `host`'s garden, keeps them drawn, and empties the list.
    ///
    /// # Panics
    /// If `host` is not an index into `gardens`.
    pub fn push(&mut self, gardens: &mut [Garden], host: HostId, removed: &mut Vec<Removed>) {
        let garden = &mut gardens[host.0 as usize];
        let bounds = garden.plan();
        let cells_per_metre = PATCHES as f32 / bounds.size();
        let mut patch_of_cell = [None; PATCHES * PATCHES];
        for (index, patch) in self.patches.iter().enumerate().filter(|(_, patch)| patch.host == host) {
            patch_of_cell[patch.cell] = Some(index);
        }
        for Removed { plant, size, transform, .. } in removed.drain(..) {
            self.stats.requested += 1;
            if self.stats.pending >= self.settings.max_backlog.into() || garden.is_held(plant) {
                self.stats.skipped += 1;
                continue;
            }
            garden.hold(plant, size);
            self.stats.pending += 1;
            let place = transform.translation;
            let [x, _, z] = ((place - bounds.min) * cells_per_metre).to_array().map(|v| (v as usize).min(PATCHES - 1));
            let cell = z * PATCHES + x;
            let index = *patch_of_cell[cell].get_or_insert_with(|| {
                self.patches.push(Patch { host, cell, place, head: NO_ENTRY, sight: Sight::default() });
                self.patches.len() - 1
            });
            self.patches[index].head = self.store(Entry { plant, next: self.patches[index].head });
        }
    }

    /// Call once a frame: picks this frame's plants, stops drawing them, and returns them.
    ///
    /// `sight` is asked about a place in a host's rest space, at most 16 times for each host with plants waiting.
    pub fn spawn(&mut self, gardens: &mut [Garden], sight: impl FnMut(HostId, Vec3) -> Sight) -> &[DebrisSpawn] {
        self.spawn_until(gardens, sight, || false)
    }

    /// As [`spawn`](Self::spawn), under a budget: after each 32 plants it stops if `is_spent` says so.
    pub fn spawn_until(
        &mut self,
        gardens: &mut [Garden],
        mut sight: impl FnMut(HostId, Vec3) -> Sight,
        mut is_spent: impl FnMut() -> bool,
    ) -> &[DebrisSpawn] {
        let start = Instant::now();
        self.spawns.clear();
        self.patches.iter_mut().for_each(|patch| patch.sight = sight(patch.host, patch.place));
        // The most urgent goes last, where it can be popped.
        self.patches.sort_unstable_by(|a, b| {
            (a.sight.visible.cmp(&b.sight.visible))
                .then(b.sight.distance.total_cmp(&a.sight.distance))
                .then((b.host, b.cell).cmp(&(a.host, a.cell)))
        });
        while self.spawns.len() < self.settings.plants_per_frame as usize
            && let Some(patch) = self.patches.last_mut()
        {
            let (host, index) = (patch.host, patch.head);
            let Entry { plant: id, next } = self.entries[index as usize];
            self.entries[index as usize].next = std::mem::replace(&mut self.free, index);
            patch.head = next;
            if next == NO_ENTRY {
                self.patches.pop();
            }
            self.stats.pending -= 1;
            let spawn = gardens.get_mut(host.0 as usize).filter(|garden| garden.is_held(id)).and_then(|garden| {
                let size = garden.hold(id, 0);
                Some(DebrisSpawn { host, id, plant: garden.plant(id)?, size })
            });
            self.stats.skipped += u64::from(spawn.is_none());
            self.spawns.extend(spawn);
            if spawn.is_some() && self.spawns.len().is_multiple_of(BATCH) && is_spent() {
                break;
            }
        }
        self.stats.spawned += self.spawns.len() as u64;
        self.stats.max_per_frame = self.stats.max_per_frame.max(self.spawns.len() as u64);
        self.stats.spawn_time = start.elapsed();
        &self.spawns
    }

    /// What the last call of [`spawn`](Self::spawn) returned.
    pub fn spawns(&self) -> &[DebrisSpawn] {
        &self.spawns
    }

    /// The counts since the queue was made.
    pub fn stats(&self) -> DebrisStats {
        self.stats
    }

    fn store(&mut self, entry: Entry) -> u32 {
        if self.free == NO_ENTRY {
            self.entries.push(entry);
            return self.entries.len() as u32 - 1;
        }
        let index = self.free;
        self.free = std::mem::replace(&mut self.entries[index as usize], entry).next;
        index
    }
}
