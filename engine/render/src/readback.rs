//! Bringing bytes back from the GPU, with or without waiting for it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};

use crate::{GpuError, platform};

fn staging(device: &wgpu::Device, size: u64) -> wgpu::Buffer {
    device.create_buffer(&wgpu::BufferDescriptor {
        label: Some("read-back"),
        size,
        usage: wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST,
        mapped_at_creation: false,
    })
}

/// Submits `copy`, which fills a buffer of `size` bytes, and waits for the result.
pub(crate) fn blocking(
    device: &wgpu::Device,
    queue: &wgpu::Queue,
    size: u64,
    copy: impl FnOnce(&mut wgpu::CommandEncoder, &wgpu::Buffer),
) -> Result<Vec<u8>, GpuError> {
    fn lost(error: impl ToString) -> GpuError {
        GpuError::Lost(error.to_string())
    }
    if !platform::CAN_BLOCK {
        return Err(GpuError::WouldBlock);
    }
    let buffer = staging(device, size);
    let mut encoder = device.create_command_encoder(&Default::default());
    copy(&mut encoder, &buffer);
    queue.submit([encoder.finish()]);
    let (sender, receiver) = mpsc::channel();
    buffer.map_async(wgpu::MapMode::Read, .., move |result| drop(sender.send(result)));
    device.poll(wgpu::PollType::wait_indefinitely()).map_err(lost)?;
    receiver.recv().map_err(lost)?.map_err(lost)?;
    Ok(buffer.get_mapped_range(..).map_err(lost)?.to_vec())
}

/// Frames that may be on their way back at once. A frame that finds no free slot is not read.
const SLOTS: usize = 4;

struct Slot<T> {
    buffer: wgpu::Buffer,
    /// Shared with the mapping callback for as long as that exists.
    mapped: Arc<AtomicBool>,
    /// What the reader needs to interpret the bytes; `Some` while the slot is in flight.
    note: Option<T>,
}

/// Reads a few bytes back from each frame without ever blocking.
pub(crate) struct Ring<T> {
    slots: [Slot<T>; SLOTS],
    written: usize,
    read: usize,
}

impl<T> Ring<T> {
    pub fn new(device: &wgpu::Device, size: u64) -> Self {
        let slot = |_| Slot { buffer: staging(device, size), mapped: Arc::default(), note: None };
        Self { slots: std::array::from_fn(slot), written: 0, read: 0 }
    }

    /// Asks for the start of `source` as it is at this point of `encoder`.
    pub fn request(&mut self, encoder: &mut wgpu::CommandEncoder, source: &wgpu::Buffer, note: T) {
        let slot = &mut self.slots[self.written % SLOTS];
        if slot.note.is_some() {
            return;
        }
        self.written += 1;
        slot.note = Some(note);
        encoder.copy_buffer_to_buffer(source, 0, &slot.buffer, 0, slot.buffer.size());
        let mapped = Arc::clone(&slot.mapped);
        // Relaxed: dropping this `Arc` is the release that `Arc::get_mut` in `collect` acquires.
        encoder.map_buffer_on_submit(&slot.buffer, wgpu::MapMode::Read, .., move |result| {
            mapped.store(result.is_ok(), Ordering::Relaxed);
        });
    }

    /// Hands over every answer that has arrived, oldest first. A request that was never submitted has none.
    pub fn collect(&mut self, mut receive: impl FnMut(&[u8], T)) {
        while self.read < self.written {
            let slot = &mut self.slots[self.read % SLOTS];
            // The callback is gone once it has run, or once its encoder has been dropped.
            let Some(mapped) = Arc::get_mut(&mut slot.mapped) else { return };
            self.read += 1;
            let note = slot.note.take();
            if std::mem::take(mapped.get_mut()) {
                if let (Ok(bytes), Some(note)) = (slot.buffer.get_mapped_range(..), note) {
                    receive(&bytes, note);
                }
                slot.buffer.unmap();
            }
        }
    }
}
