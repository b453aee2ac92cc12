// The least work that a pass can do. Some drivers write no timestamps around a pass that does none.

@group(0) @binding(0) var<storage, read_write> ticks: u32;

@compute @workgroup_size(1)
fn tick() {
    ticks += 1u;
}
