//! GPU-instanced gardens, creatures and crowds on wgpu.
