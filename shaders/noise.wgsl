// Waves, hashes and noise.

const TAU: f32 = 6.2831853;

// The sine and cosine of any number of whole turns. Drivers promise precision only within half a turn of zero.
fn circle(turns: f32) -> vec2f {
    let angle = (turns - round(turns)) * TAU;
    return vec2f(sin(angle), cos(angle));
}

fn scramble(value: u32) -> u32 {
    let once = (value ^ (value >> 16u)) * 0x7feb352du;
    let twice = (once ^ (once >> 15u)) * 0x846ca68bu;
    return twice ^ (twice >> 16u);
}

// From 0 up to 1.
fn random(seed: u32) -> f32 {
    return f32(scramble(seed) >> 8u) / 16777216.0;
}

// Smooth, from 0 to 1, with one random value for each whole coordinate.
fn noise(at: vec2f) -> f32 {
    let cell = bitcast<vec2u>(vec2i(floor(at)));
    let seed = cell.x + cell.y * 40503u;
    let ease = smoothstep(vec2f(0.0), vec2f(1.0), fract(at));
    let near = mix(random(seed), random(seed + 1u), ease.x);
    return mix(near, mix(random(seed + 40503u), random(seed + 40504u), ease.x), ease.y);
}

// From 0 up to 1, and far from its neighbours' values: a low-discrepancy sequence over the pixels.
fn dither(pixel: vec2f) -> f32 {
    return fract(dot(floor(pixel) % 256.0, vec2f(0.7548777, 0.5698403)));
}
