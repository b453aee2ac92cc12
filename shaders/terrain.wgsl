// Terrain facets, already in world space.

// How deep a point lies in the soft shadow of a blob, 0 to 1.
fn blob_shade(position: vec3f, blob: vec4f) -> f32 {
    let miss = length(cross(position - blob.xyz, view.to_sun));
    return saturate(2.0 - 2.0 * miss / max(blob.w, 1e-6)) * sign(blob.w);
}

@vertex
fn terrain(@location(0) position: vec3f, @location(1) normal: vec4f, @location(2) color: vec4f) -> Lit {
    var shade = 0.0;
    for (var blob = 0u; blob < select(BLOBS, 0u, SHADOW_TAPS > 1u || DEPTH_ONLY); blob++) {
        shade = max(shade, blob_shade(position, view.blobs[blob]));
    }
    let left = view.sky_light / max(view.sky_light + view.sun_color * saturate(view.to_sun.y), vec3f(1e-6));
    return light(Surface(position, normal, albedo(color) * mix(vec3f(1.0), left, shade), vec2f(0.0)));
}
