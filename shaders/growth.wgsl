// A plant's size, step for step as `GardenRecord::drawn_size` computes it on the CPU.

const FULL_SIZE: u32 = 1023u;
// A `GardenRecord` is an index and a time for each kind, then a time for each clearing. The mask follows it.
const SPROUTS_WORD: u32 = 128u;
const MASK_WORD: u32 = 192u;
const SLOT_BITS: u32 = 6u;

struct Growth {
    sprout_interval: u32,
    grow_ms: u32,
    size_step: u32,
}

@group(0) @binding(1) var<storage, read> gardens: array<u32>;

fn age(now: u32, time: u32) -> u32 {
    return u32(max(bitcast<i32>(now - time), 0));
}

fn size_at_age(growth: Growth, age_ms: u32) -> u32 {
    return select((age_ms * growth.size_step) >> 22u, FULL_SIZE, age_ms >= growth.grow_ms);
}

// `garden` is the first word of the host's record.
fn drawn_size(garden: u32, growth: Growth, kind: u32, number: u32, id: u32, now: u32) -> u32 {
    let mask = (gardens[garden + MASK_WORD + (id >> 1u)] >> ((id & 1u) * 16u)) & 0xffffu;
    let held = mask >> SLOT_BITS;
    if held != 0u {
        return held;
    }
    var size = FULL_SIZE;
    if mask != 0u {
        size = size_at_age(growth, age(now, gardens[garden + SPROUTS_WORD + mask]));
    }
    let index = gardens[garden + 2u * kind];
    if number < index {
        let places = index - number;
        let delay = places * (growth.sprout_interval >> 8u) + ((places * (growth.sprout_interval & 255u)) >> 8u);
        let since = age(now, gardens[garden + 2u * kind + 1u]);
        size = min(size, size_at_age(growth, since - min(since, delay)));
    }
    return size;
}
