// Plants and their debris, from the instances that pose.wgsl wrote.

const DEBRIS_SECONDS: f32 = 2.6;
const GRAVITY: f32 = 14.0;

struct Vertex {
    @location(0) position: vec3f,
    @location(1) normal: vec4f,
    // Alpha is how much of the wind's bend the vertex takes.
    @location(2) color: vec4f,
    @location(3) uv: vec2f,
}

struct Instance {
    @location(8) row_x: vec4f,
    @location(9) row_y: vec4f,
    @location(10) row_z: vec4f,
    @location(11) motion: vec4f,
}

// For devices whose indirect draws must start at instance 0: the vertex names its batch, and fetches for itself.
@group(1) @binding(0) var<storage, read> instances: array<mat4x4f>;
@group(1) @binding(1) var<storage, read> batch_starts: array<u32>;

fn fetch(batch: u32, index: u32) -> Instance {
    let words = instances[batch_starts[batch] + index];
    return Instance(words[0], words[1], words[2], words[3]);
}

// No two neighbours are quite the same colour.
fn tinted(color: vec4f, chance: f32) -> vec3f {
    return albedo(color) * (1.0 + vec3f(0.42, 0.3, 0.12) * (chance - 0.5));
}

fn standing(vertex: Vertex, instance: Instance) -> Lit {
    let rows = mat3x4f(instance.row_x, instance.row_y, instance.row_z);
    let position = transform_point(rows, vertex.position) + instance.motion.xyz * vertex.color.a;
    let normal = transform_normal(rows, vertex.normal);
    return light(Surface(position, normal, tinted(vertex.color, instance.motion.w), vertex.uv));
}

fn spin(vector: vec3f, axis: vec3f, sine: f32, cosine: f32) -> vec3f {
    return vector * cosine + cross(axis, vector) * sine + axis * (dot(axis, vector) * (1.0 - cosine));
}

// Each piece flies and spins about its own pivot, comes to rest on the ground, and dwindles.
fn falling(vertex: Vertex, pivot: vec3f, instance: Instance) -> Lit {
    let rows = mat3x4f(instance.row_x, instance.row_y, instance.row_z);
    let age = instance.motion.x;
    let start = transform_point(rows, pivot);
    let chance = fract((dot(pivot, vec3f(3.7, 5.3, 7.1)) + instance.motion.w) * vec3f(17.31, 31.77, 53.19)) - 0.5;
    let bearing = instance.motion.z * 6.283185;
    let velocity = vec3f(sin(bearing) * 4.0, 5.0, cos(bearing) * 4.0) + chance * vec3f(4.5, 3.0, 4.5);

    let drop = max(start.y - instance.motion.y, 0.0);
    let flight = min(age, (velocity.y + sqrt(velocity.y * velocity.y + 2.0 * GRAVITY * drop)) / GRAVITY);
    let centre = start + velocity * flight - vec3f(0.0, 0.5 * GRAVITY * flight * flight, 0.0);

    let axis = normalize(chance.yzx + vec3f(1e-3));
    let angle = flight * (5.0 + 4.0 * chance.x);
    let sine = sin(angle);
    let cosine = cos(angle);
    let size = saturate((DEBRIS_SECONDS - age) / 0.6) * (1.0 - 0.35 * saturate(age * 2.0));
    let offset = spin(vec4f(vertex.position - pivot, 0.0) * rows, axis, sine, cosine) * size;
    // Pieces are open shells, so both of their sides are lit.
    let normal = vec4f(spin(transform_normal(rows, vertex.normal).xyz, axis, sine, cosine), 1.0);
    return light(Surface(centre + offset, normal, tinted(vertex.color, instance.motion.w), vertex.uv));
}

@vertex
fn plant(vertex: Vertex, instance: Instance) -> Lit {
    return standing(vertex, instance);
}

@vertex
fn debris(vertex: Vertex, @location(4) pivot: vec3f, instance: Instance) -> Lit {
    return falling(vertex, pivot, instance);
}

@vertex
fn plant_fetched(vertex: Vertex, @location(5) batches: vec2u, @builtin(instance_index) index: u32) -> Lit {
    return standing(vertex, fetch(batches.x, index));
}

@vertex
fn debris_fetched(
    vertex: Vertex,
    @location(4) pivot: vec3f,
    @location(5) batches: vec2u,
    @builtin(instance_index) index: u32,
) -> Lit {
    return falling(vertex, pivot, fetch(batches.y, index));
}
