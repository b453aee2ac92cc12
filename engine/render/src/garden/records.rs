//! The records, masks and fellings of the gardens that something has touched. The others take no room.

use std::collections::HashMap;

use hemiola_foliage::{Garden, GardenRecord, Revision, Time};

use super::PosedHost;
use crate::RenderError;
use crate::buffer::Buffer;

/// `UNTOUCHED`, `LENGTHS_WORD` and `MASK_WORD` in growth.wgsl.
pub(crate) const UNTOUCHED: u32 = u32::MAX;
pub(crate) const LENGTHS_WORD: usize = size_of::<GardenRecord>() / 4;
pub(crate) const MASK_WORD: usize = LENGTHS_WORD + 2;

/// One garden's part of the buffer. It stays where it is, however the hosts come, go and change places.
#[derive(Default)]
struct Slot {
    first: usize,
    words: usize,
    /// What was last written there.
    revision: Revision,
    mask_words: usize,
    in_use: bool,
}

pub(super) struct Records {
    pub buffer: Buffer,
    /// By [`Revision::garden`].
    slots: HashMap<u64, Slot>,
    /// The first word that no slot has had since the buffer was last laid out.
    end: usize,
    fellings: Vec<[u32; 2]>,
}

/// With room for the fellings to double.
fn words_for(garden: &Garden, now: Time) -> usize {
    let fellings = garden.fellings(now).len();
    MASK_WORD + garden.mask().len() / 2 + if fellings == 0 { 0 } else { 2 * fellings.next_power_of_two() }
}

impl Records {
    pub fn new(device: &wgpu::Device) -> Self {
        let buffer = Buffer::new(device, "garden records and masks", wgpu::BufferUsages::STORAGE);
        Self { buffer, slots: HashMap::new(), end: 0, fellings: Vec::new() }
    }

    /// Sends what changed. Returns whether the buffer was replaced.
    pub fn update(
        &mut self,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        hosts: &[PosedHost<'_>],
        now: Time,
    ) -> Result<bool, RenderError> {
        let touched = || hosts.iter().map(|host| host.garden).filter(|garden| !garden.is_untouched());
        let mut replaced = false;
        self.allot(touched(), now);
        if self.end as u64 * 4 > self.buffer.raw.size() {
            (self.end, _) = (0, self.slots.clear());
            self.allot(touched(), now);
            let room = device.limits().max_storage_buffer_binding_size;
            RenderError::check("bytes of gardens (two a plant, where any is removed)", self.end * 4, room)?;
            replaced = self.buffer.reserve(device, (self.end as u64 * 6).min(room));
        }
        for garden in touched() {
            let revision = garden.revision(now);
            let Some(slot) = self.slots.get_mut(&revision.garden()).filter(|slot| slot.revision != revision) else {
                continue;
            };
            let mask_words = garden.mask().len() / 2;
            let known = if slot.mask_words == mask_words { slot.revision } else { Revision::default() };
            if revision.record_differs(known) {
                self.fellings.clear();
                self.fellings.extend(garden.fellings(now));
                self.buffer.write(queue, slot.first, bytemuck::cast_slice::<_, u32>(&[garden.record(now)]));
                self.buffer.write(queue, slot.first + LENGTHS_WORD, &[mask_words as u32, self.fellings.len() as u32]);
                self.buffer.write(queue, slot.first + MASK_WORD + mask_words, self.fellings.as_flattened());
            }
            for range in garden.mask_changes(known) {
                self.buffer.write(queue, (slot.first + MASK_WORD) * 2 + range.start, &garden.mask()[range]);
            }
            (slot.revision, slot.mask_words) = (revision, mask_words);
        }
        Ok(replaced)
    }

    /// Gives each garden a slot that is large enough, even past the buffer's end, and frees those of other gardens.
    fn allot<'a>(&mut self, gardens: impl Iterator<Item = &'a Garden>, now: Time) {
        for garden in gardens {
            let (slot, words) = (self.slots.entry(garden.revision(now).garden()).or_default(), words_for(garden, now));
            if slot.words < words {
                *slot = Slot { first: self.end, words, ..Slot::default() };
                self.end += words;
            }
            slot.in_use = true;
        }
        self.slots.retain(|_, slot| std::mem::take(&mut slot.in_use));
    }

    /// Where the record of one of the last update's gardens starts.
    pub fn first_word(&self, garden: &Garden, now: Time) -> u32 {
        if garden.is_untouched() { UNTOUCHED } else { self.slots[&garden.revision(now).garden()].first as u32 }
    }
}
