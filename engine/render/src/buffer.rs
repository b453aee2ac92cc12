//! Buffers that grow to fit, and count what is sent to them.

use bytemuck::Pod;

/// A GPU buffer that is replaced by a larger one when its contents outgrow it.
pub(crate) struct Buffer {
    pub raw: wgpu::Buffer,
    label: &'static str,
    uploaded: u64,
}

impl Buffer {
    /// Large enough for one element of any shader array, since a binding may not be smaller.
    const SMALLEST: u64 = 256;

    pub fn new(device: &wgpu::Device, label: &'static str, usage: wgpu::BufferUsages) -> Self {
        Self::with_size(device, label, usage, 0)
    }

    pub fn with_size(device: &wgpu::Device, label: &'static str, usage: wgpu::BufferUsages, size: u64) -> Self {
        let raw = device.create_buffer(&wgpu::BufferDescriptor {
            label: Some(label),
            size: size.max(Self::SMALLEST).next_multiple_of(16),
            usage: usage | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        });
        Self { raw, label, uploaded: 0 }
    }

    /// Makes room for exactly `size` bytes if there is less. Returns whether the buffer was replaced, which
    /// loses its contents and outdates its bind groups.
    pub fn reserve(&mut self, device: &wgpu::Device, size: u64) -> bool {
        let outgrown = size > self.raw.size();
        if outgrown {
            self.raw = Self::with_size(device, self.label, self.raw.usage(), size).raw;
        }
        outgrown
    }

    /// Replaces the contents, leaving slack if it has to grow. Returns whether the buffer was replaced.
    pub fn fill<T: Pod>(&mut self, device: &wgpu::Device, queue: &wgpu::Queue, items: &[T]) -> bool {
        let size = size_of_val(items) as u64;
        let roomy = (size + size / 4).min(device.limits().max_storage_buffer_binding_size).max(size);
        let replaced = size > self.raw.size() && self.reserve(device, roomy);
        self.write(queue, 0, items);
        replaced
    }

    /// Overwrites items from index `first` on.
    pub fn write<T: Pod>(&mut self, queue: &wgpu::Queue, first: usize, items: &[T]) {
        if !items.is_empty() {
            queue.write_buffer(&self.raw, (first * size_of::<T>()) as u64, bytemuck::cast_slice(items));
            self.uploaded += size_of_val(items) as u64;
        }
    }

    /// Adds this buffer's size, and the bytes written since the last call, to `usage`.
    pub fn account(&mut self, usage: &mut Usage) {
        usage.resident += self.raw.size();
        usage.uploaded += std::mem::take(&mut self.uploaded);
    }
}

/// Bytes held on the GPU and sent to it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Usage {
    pub resident: u64,
    pub uploaded: u64,
}

/// A bind group whose bindings are numbered from zero.
pub(crate) fn bind_group(
    device: &wgpu::Device,
    layout: &wgpu::BindGroupLayout,
    resources: &[wgpu::BindingResource<'_>],
) -> wgpu::BindGroup {
    let entry = |(binding, resource)| wgpu::BindGroupEntry { binding, resource };
    let entries: Vec<_> = (0..).zip(resources.iter().cloned()).map(entry).collect();
    device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
}

/// A layout whose bindings are numbered from zero.
pub(crate) fn bind_layout(
    device: &wgpu::Device,
    visibility: wgpu::ShaderStages,
    types: &[wgpu::BindingType],
) -> wgpu::BindGroupLayout {
    let entry = |(binding, &ty)| wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None };
    let entries: Vec<_> = (0..).zip(types).map(entry).collect();
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries })
}

const fn binding(ty: wgpu::BufferBindingType) -> wgpu::BindingType {
    wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None }
}

pub(crate) const UNIFORM: wgpu::BindingType = binding(wgpu::BufferBindingType::Uniform);
pub(crate) const READ: wgpu::BindingType = binding(wgpu::BufferBindingType::Storage { read_only: true });
