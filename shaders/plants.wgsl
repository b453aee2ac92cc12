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
    @location(11) motion: vec4u,
}

struct Stored {
    rows: mat3x4f,
    motion: vec4u,
}

struct Motion {
    // Of the tip, in metres.
    bend: vec3f,
    // For a standing plant.
    fade: f32,
    tint: vec3f,
    chance: f32,
    // For debris: the x and z that it is thrown along, up to 1 long; its age; and its root's height above the ground.
    heading: vec2f,
    age: f32,
    drop: f32,
}

fn unpack(words: vec4u) -> Motion {
    let second = unpack2x16snorm(words.y);
    let looks = unpack4x8unorm(words.z);
    let fall = unpack2x16snorm(words.w);
    let bend = vec3f(unpack2x16snorm(words.x), second.x) * 8.0;
    let tint = looks.rgb * looks.rgb * 4.0;
    return Motion(bend, second.y, tint, looks.a, unpack4x8snorm(words.y).zw, fall.x * 4.0, fall.y * 256.0);
}

// For devices whose indirect draws must start at instance 0: the vertex names its batch, and fetches for itself.
// The plants of a level that are fading are in the batch after.
@group(1) @binding(0) var<storage, read> instances: array<Stored>;
@group(1) @binding(1) var<storage, read> batch_starts: array<u32>;

fn fetch(batch: u32, index: u32) -> Instance {
    let stored = instances[batch_starts[batch + u32(CROSS_FADE)] + index];
    return Instance(stored.rows[0], stored.rows[1], stored.rows[2], stored.motion);
}

// The share of the light that gets down to a share of a plant's height.
fn among_stems(height: f32) -> f32 {
    return 1.0 - view.root_shade * saturate(1.0 - 1.3 * height);
}

fn tinted(color: vec4f, motion: Motion) -> vec3f {
    return albedo(color) * motion.tint * among_stems(sqrt(color.a));
}

fn standing(vertex: Vertex, instance: Instance) -> Lit {
    let rows = mat3x4f(instance.row_x, instance.row_y, instance.row_z);
    let motion = unpack(instance.motion);
    let position = transform_point(rows, vertex.position) + motion.bend * vertex.color.a;
    var lit = light(Surface(position, transform_normal(rows, vertex.normal), tinted(vertex.color, motion), vertex.uv));
    if CROSS_FADE {
        lit.color.a = motion.fade;
    }
    return lit;
}

fn spin(vector: vec3f, axis: vec3f, sine: f32, cosine: f32) -> vec3f {
    return vector * cosine + cross(axis, vector) * sine + axis * (dot(axis, vector) * (1.0 - cosine));
}

// Each piece flies and spins about its own pivot, comes to rest on the ground, and dwindles.
fn falling(vertex: Vertex, pivot: vec3f, instance: Instance) -> Lit {
    let rows = mat3x4f(instance.row_x, instance.row_y, instance.row_z);
    let motion = unpack(instance.motion);
    let age = motion.age;
    let start = transform_point(rows, pivot);
    let chance = fract((dot(pivot, vec3f(3.7, 5.3, 7.1)) + motion.chance) * vec3f(17.31, 31.77, 53.19)) - 0.5;
    let strength = length(motion.heading);
    let velocity = vec3f(motion.heading.x * 4.0, 5.0 * sqrt(strength), motion.heading.y * 4.0) + chance * vec3f(4.5, 3.0, 4.5) * strength;

    let drop = max(start.y - rows[1].w + motion.drop, 0.0);
    let flight = min(age, (velocity.y + sqrt(velocity.y * velocity.y + 2.0 * GRAVITY * drop)) / GRAVITY);
    let centre = start + velocity * flight - vec3f(0.0, 0.5 * GRAVITY * flight * flight, 0.0);

    let axis = normalize(chance.yzx + vec3f(1e-3));
    let turn = circle(flight * (0.8 + 0.64 * chance.x));
    let size = saturate((DEBRIS_SECONDS - age) / 0.6) * (1.0 - 0.35 * saturate(age * 2.0));
    let loose = saturate(age * 4.0);
    let bent = vec4f(vertex.position - pivot, 0.0) * rows + motion.bend * (vertex.color.a * (1.0 - loose));
    // Pieces are open shells, so both of their sides come to be lit, and they come out of the shade of the stems.
    let normal = vec4f(spin(transform_normal(rows, vertex.normal).xyz, axis, turn.x, turn.y), max(vertex.normal.w, loose));
    let color = tinted(vec4f(vertex.color.rgb, max(vertex.color.a, loose * loose)), motion);
    return light(Surface(centre + spin(bent, axis, turn.x, turn.y) * size, normal, color, vertex.uv));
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
fn plant_fetched(vertex: Vertex, @location(5) batch: u32, @builtin(instance_index) index: u32) -> Lit {
    return standing(vertex, fetch(batch, index));
}

@vertex
fn debris_fetched(
    vertex: Vertex,
    @location(4) pivot: vec3f,
    @location(5) batch: u32,
    @builtin(instance_index) index: u32,
) -> Lit {
    return falling(vertex, pivot, fetch(batch, index));
}
