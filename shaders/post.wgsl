// Passes over the finished scene, each one triangle that covers its target.

// Set for targets that hold sRGB but do not convert it themselves.
override ENCODE_SRGB: bool = false;

@group(0) @binding(0) var picture: texture_2d<f32>;
@group(0) @binding(1) var picture_sampler: sampler;
@group(1) @binding(0) var glow: texture_2d<f32>;
@group(1) @binding(1) var glow_sampler: sampler;

struct Corner {
    @builtin(position) clip: vec4f,
    @location(0) @interpolate(linear) uv: vec2f,
}

@vertex
fn corner(@builtin(vertex_index) index: u32) -> Corner {
    let uv = vec2f(f32(index & 1u), f32(index >> 1u)) * 2.0;
    return Corner(vec4f(uv.x * 2.0 - 1.0, 1.0 - uv.y * 2.0, 0.0, 1.0), uv);
}

@fragment
fn stretch(corner: Corner) -> @location(0) vec4f {
    return textureSampleLevel(picture, picture_sampler, corner.uv, 0.0);
}

// These passes work on squares of what the eye sees, which is near enough to linear light.
fn read(uv: vec2f) -> vec3f {
    let color = textureSampleLevel(picture, picture_sampler, uv, 0.0).rgb;
    return select(color, color * color, ENCODE_SRGB);
}

fn written(color: vec3f) -> vec3f {
    return select(color, sqrt(color), ENCODE_SRGB);
}

fn brightness(color: vec3f) -> f32 {
    return dot(color, vec3f(0.25, 0.65, 0.1));
}

// To a quarter of the size, keeping what is bright.
@fragment
fn highlights(corner: Corner) -> @location(0) vec4f {
    let texel = 1.0 / vec2f(textureDimensions(picture));
    var sum = vec3f(0.0);
    for (var tap = 0u; tap < 4u; tap++) {
        let color = read(corner.uv + texel * (vec2f(f32(tap & 1u), f32(tap >> 1u)) * 2.0 - 1.0));
        sum += color * smoothstep(0.25, 0.9, brightness(color));
    }
    return vec4f(written(sum * 0.25), 1.0);
}

// Over a spiral whose width is a share of the picture's, so that the glow looks the same at any size.
@fragment
fn blur(corner: Corner) -> @location(0) vec4f {
    let size = vec2f(textureDimensions(picture));
    var sum = vec3f(0.0);
    for (var tap = 0.5; tap < 48.0; tap += 1.0) {
        sum += read(corner.uv + circle(tap * 0.381966) * (tap / 48.0 * 0.06) * vec2f(size.y / size.x, 1.0));
    }
    return vec4f(written(sum / 48.0), 1.0);
}

// Adds the glow, cools the shade and warms the light, darkens the corners, and dithers away banding.
@fragment
fn finish(corner: Corner) -> @location(0) vec4f {
    var color = read(corner.uv);
    let halo = textureSampleLevel(glow, glow_sampler, corner.uv, 0.0).rgb;
    color += select(halo, halo * halo, ENCODE_SRGB) * saturate(1.0 - color) * 0.22;
    color *= mix(vec3f(0.92, 0.99, 1.1), vec3f(1.03, 1.0, 0.96), smoothstep(0.02, 0.35, brightness(color)));
    let outwards = corner.uv - 0.5;
    color *= 1.0 - 0.42 * smoothstep(0.08, 0.55, dot(outwards, outwards));
    let seen = max(sqrt(color) + (dither(corner.clip.xy) - 0.5) / 255.0, vec3f(0.0));
    return vec4f(written(seen * seen), 1.0);
}
