// Terrain facets, already in world space.

@vertex
fn terrain(@location(0) position: vec3f, @location(1) normal: vec4f, @location(2) color: vec4f) -> Lit {
    return light(Surface(position, normal, albedo(color), vec2f(0.0)));
}
