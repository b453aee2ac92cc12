//! Reads back which plants the GPU chose, so that tests can compare them with the CPU's.

use hemiola_foliage::{HostId, PlantId};

use super::GardenRenderer;
use super::cull::{HEADER, Tally, Visible};
use super::draw::{BATCHES_PER_LEVEL, State};
use crate::{GpuError, readback};

/// A plant that the GPU chose to draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct DrawnPlant {
    /// Its host's index in the frame.
    pub host: HostId,
    /// Which plant of that host's preset.
    pub plant: PlantId,
    /// The size that the shader computed, from 1 to [`FULL_SIZE`](hemiola_foliage::FULL_SIZE).
    pub size: u16,
    /// 0 for the full mesh, and more for each simpler level.
    pub level: u8,
}

impl GardenRenderer {
    /// Waits for the GPU and lists the plants of the last submitted frame, in order.
    pub(crate) fn read_drawn(&self) -> Result<Vec<DrawnPlant>, GpuError> {
        let read = |source: &wgpu::Buffer| {
            readback::blocking(&self.device, &self.queue, source.size(), |encoder, target| {
                encoder.copy_buffer_to_buffer(source, 0, target, 0, source.size());
            })
        };
        let tally: Tally = bytemuck::pod_read_unaligned(&read(&self.culler.tally.raw)?[..size_of::<Tally>()]);
        let list = read(&self.culler.visible_list.raw)?;
        let entries = list[HEADER as usize..].chunks_exact(size_of::<Visible>());
        let entries = entries.take(tally.used as usize).map(bytemuck::pod_read_unaligned::<Visible>);
        let plants = entries.filter(|visible| visible.batch % BATCHES_PER_LEVEL != State::Falling as u32).filter_map(
            |visible| {
                let (id, first_batch) = self.library.plant_table.get(visible.item as usize)?;
                Some(DrawnPlant {
                    host: HostId(visible.host_and_size >> 16),
                    plant: PlantId(*id),
                    size: visible.host_and_size as u16 & hemiola_foliage::FULL_SIZE,
                    level: ((visible.batch - first_batch) / BATCHES_PER_LEVEL) as u8,
                })
            },
        );
        let mut plants: Vec<_> = plants.collect();
        plants.sort_unstable();
        Ok(plants)
    }
}
