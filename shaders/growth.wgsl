// A plant's size, step for step as `Garden::drawn_size` computes it on the CPU.

const FULL_SIZE: u32 = 1023u;
// In place of a garden's first word, says that all its plants are whole.
const UNTOUCHED: u32 = 0xffffffffu;
// A `GardenRecord` is an index and a time for each kind, then a time for each clearing. After it come the length of
// the mask in words, the number of fellings, the mask, and the fellings: each a plant and when it sprouts, in order.
const SPROUTS_WORD: u32 = 128u;
const LENGTHS_WORD: u32 = 192u;
const MASK_WORD: u32 = 194u;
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

fn size_by_felling(garden: u32, growth: Growth, id: u32, now: u32) -> u32 {
    let first = garden + MASK_WORD + gardens[garden + LENGTHS_WORD];
    var range = vec2u(0u, gardens[garden + LENGTHS_WORD + 1u]);
    while range.x < range.y {
        let middle = (range.x + range.y) / 2u;
        let found = gardens[first + 2u * middle];
        if found == id {
            return size_at_age(growth, age(now, gardens[first + 2u * middle + 1u]));
        }
        range = select(vec2u(range.x, middle), vec2u(middle + 1u, range.y), found < id);
    }
    return FULL_SIZE;
}

// `garden` is the first word of the host's record.
fn drawn_size(garden: u32, growth: Growth, kind: u32, number: u32, id: u32, now: u32) -> u32 {
    if garden == UNTOUCHED {
        return FULL_SIZE;
    }
    var mask = 0u;
    if gardens[garden + LENGTHS_WORD] != 0u {
        mask = (gardens[garden + MASK_WORD + (id >> 1u)] >> ((id & 1u) * 16u)) & 0xffffu;
    }
    let held = mask >> SLOT_BITS;
    if held != 0u {
        return held;
    }
    var size = size_by_felling(garden, growth, id, now);
    if mask != 0u {
        size = min(size, size_at_age(growth, age(now, gardens[garden + SPROUTS_WORD + mask])));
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
