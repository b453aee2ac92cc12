// How much of the sun reaches a point, by each of the kinds of `Shadows` in quality.rs.

const BLOBS_ONLY: u32 = 1u;
const ONE_MAP: u32 = 2u;
const CASCADED: u32 = 3u;
// One of those, or 0 for a surface that takes no shadow.
override SHADOWS: u32 = 0u;
// Set where shadows are looked up for each pixel, and not for each vertex.
override PIXEL_SHADOWS: bool = false;

@group(0) @binding(1) var shadow_map: texture_depth_2d_array;
@group(0) @binding(2) var shadow_sampler: sampler_comparison;

// A point in a shadow map.
struct Mapped {
    at: vec3f,
    // How far from the map's middle: 0.5 at its edge, and more outside it.
    outwards: f32,
    cascade: u32,
}

fn in_cascade(to_map: mat4x4f, cascade: u32, position: vec3f) -> Mapped {
    let clip = to_map * vec4f(position, 1.0);
    let at = clip.xyz / clip.w;
    let inside = clip.w > 0.0 && abs(at.z - 0.5) <= 0.5;
    return Mapped(at, select(1.0, max(abs(at.x - 0.5), abs(at.y - 0.5)), inside), cascade);
}

fn needs_next(found: Mapped) -> bool {
    return found.outwards > 0.49 && found.cascade + 1u < view.cascade_count;
}

// In the finest cascade that holds it, or else the last, after a step of that map's offset along `away`.
// There is no loop, because a software driver reads a matrix at a varying index one lane at a time.
fn in_cascades(position: vec3f, away: vec3f) -> Mapped {
    var found = in_cascade(view.cascades[0], 0u, position + away * view.shadow_offsets.x);
    if needs_next(found) {
        found = in_cascade(view.cascades[1], 1u, position + away * view.shadow_offsets.y);
        if needs_next(found) {
            found = in_cascade(view.cascades[2], 2u, position + away * view.shadow_offsets.z);
            if needs_next(found) {
                found = in_cascade(view.cascades[3], 3u, position + away * view.shadow_offsets.w);
            }
        }
    }
    return found;
}

fn tap(point: Mapped, x: f32, y: f32) -> f32 {
    let at = point.at.xy + vec2f(x, y) * view.shadow_texel;
    return textureSampleCompareLevel(shadow_map, shadow_sampler, at, point.cascade, point.at.z);
}

// Shadows fade out towards the last map's edge.
fn beyond_maps(point: Mapped) -> f32 {
    return select(0.0, saturate(point.outwards * 16.0 - 7.0), point.cascade + 1u == view.cascade_count);
}

fn one_tap(point: Mapped) -> f32 {
    return max(tap(point, 0.0, 0.0), beyond_maps(point));
}

fn four_taps(point: Mapped) -> f32 {
    let sum = tap(point, -0.3, 0.9) + tap(point, 0.9, 0.3) + tap(point, 0.3, -0.9) + tap(point, -0.9, -0.3);
    return max(0.25 * sum, beyond_maps(point));
}

// The soft shadows of the nearest hosts' bulk, which fall only beyond and below it.
fn past_blobs(position: vec3f) -> f32 {
    var shade = 0.0;
    for (var index = 0u; index < BLOBS; index++) {
        let blob = view.blobs[index];
        let miss = length(cross(position - blob.xyz, view.to_sun));
        let is_behind = blob.w > 0.0 && position.y < blob.y - 0.2 * blob.w;
        shade = max(shade, select(0.0, saturate(2.0 - 2.0 * miss / max(blob.w, 1e-6)), is_behind));
    }
    return 1.0 - shade;
}

// For a vertex of a surface that has no `PIXEL_SHADOWS`.
fn vertex_shadow(position: vec3f) -> f32 {
    if SHADOWS == BLOBS_ONLY {
        return past_blobs(position);
    }
    if SHADOWS == ONE_MAP {
        return one_tap(in_cascade(view.cascades[0], 0u, position + view.to_sun * (2.0 * view.shadow_offsets.x)));
    }
    if SHADOWS == CASCADED {
        return one_tap(in_cascades(position, view.to_sun));
    }
    return 1.0;
}

// What a vertex hands to `pixel_shadow`: its place in the one map, or in the world and a step along `away`.
fn shadow_place(position: vec3f, away: vec3f) -> vec3f {
    if SHADOWS == ONE_MAP {
        return (view.cascades[0] * vec4f(position, 1.0)).xyz;
    }
    let is_in = vec4u(in_cascades(position, vec3f(0.0)).cascade) == vec4u(0u, 1u, 2u, 3u);
    return position + away * dot(view.shadow_offsets, vec4f(is_in));
}

fn pixel_shadow(place: vec3f) -> f32 {
    if SHADOWS == ONE_MAP {
        return one_tap(Mapped(place, max(abs(place.x - 0.5), abs(place.y - 0.5)), 0u));
    }
    return four_taps(in_cascades(place, vec3f(0.0)));
}
