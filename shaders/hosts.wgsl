// Skinned hosts, instanced.

// Rest space to world space, for every joint of every host.
@group(1) @binding(0) var<storage, read> joints: array<mat3x4f>;

@vertex
fn host(
    @location(0) position: vec3f,
    @location(1) normal: vec4f,
    @location(2) color: vec4f,
    @location(3) uv: vec2f,
    @location(4) joint: vec4u,
    // Sorted, heaviest first.
    @location(5) weight: vec4f,
    @location(8) first_joint: u32,
) -> Lit {
    var rows = joints[first_joint + joint.x] * weight.x;
    if weight.y > 0.0 {
        rows += joints[first_joint + joint.y] * weight.y;
        if weight.z > 0.0 {
            rows += joints[first_joint + joint.z] * weight.z + joints[first_joint + joint.w] * weight.w;
        }
    }
    // Quantised weights do not add up to exactly 1, which would show far from the origin.
    rows *= 1.0 / dot(weight, vec4f(1.0));
    return light(Surface(transform_point(rows, position), transform_normal(rows, normal), albedo(color), uv));
}
