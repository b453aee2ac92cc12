// Rigid, tinted instances.

@vertex
fn prop(
    @location(0) position: vec3f,
    @location(1) normal: vec4f,
    @location(2) color: vec4f,
    @location(3) uv: vec2f,
    @location(8) row_x: vec4f,
    @location(9) row_y: vec4f,
    @location(10) row_z: vec4f,
    @location(11) tint: vec4f,
) -> Lit {
    let rows = mat3x4f(row_x, row_y, row_z);
    let world = transform_point(rows, position);
    var lit = light(Surface(world, transform_normal(rows, normal), albedo(color) * tint.rgb, uv));
    // A translucent preview glows a little, so that it reads against the plants behind it.
    lit.color = vec4f(mix(lit.color.rgb, passed_on(saturate(0.5 * tint.rgb)), 1.0 - tint.a), tint.a);
    return lit;
}
