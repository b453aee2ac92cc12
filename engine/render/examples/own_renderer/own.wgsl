// The user's own shaders: a ribbon that is skinned to a chain of joints, one for each pair of vertices, and a terrain.

struct Scene {
    view_projection: mat4x4f,
    joints: array<mat4x4f, 9>,
}

@group(0) @binding(0) var<uniform> scene: Scene;

@vertex
fn ribbon(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    let rest = vec4f(f32(index / 2u) * 2.0 - 8.0, 0.0, f32(index % 2u) * 4.0 - 2.0, 1.0);
    return scene.view_projection * scene.joints[index / 2u] * rest;
}

@fragment
fn soil() -> @location(0) vec4f {
    return vec4f(0.2, 0.11, 0.05, 1.0);
}

struct Land {
    @builtin(position) position: vec4f,
    @location(0) color: vec3f,
}

@vertex
fn land(@location(0) position: vec3f, @location(1) color: vec3f) -> Land {
    return Land(scene.view_projection * vec4f(position, 1.0), color);
}

@fragment
fn turf(land: Land) -> @location(0) vec4f {
    return vec4f(land.color, 1.0);
}
