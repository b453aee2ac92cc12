// Turns the visible list into indirect draws and ready-made instances, so that no vertex has to look anything up.

struct FilledVisibleList { header: FilledHeader, items: array<Visible> }

// The arguments of an indexed indirect draw.
struct Draw {
    index_count: u32,
    instance_count: u32,
    first_index: u32,
    base_vertex: i32,
    first_instance: u32,
}

struct Instance {
    rows: mat3x4f,
    // A plant's bend at the tip, or a piece of debris's age, ground and bearing; then a random number.
    motion: vec4f,
}

struct Tally {
    plants: u32,
    debris: u32,
    // What did not fit in the lists.
    dropped: u32,
    hosts: u32,
}

@group(0) @binding(9) var<storage, read> filled_host_list: FilledHeader;
@group(0) @binding(11) var<storage, read> filled_run_list: FilledHeader;
@group(0) @binding(14) var<storage, read> filled_visible_list: FilledVisibleList;
// Holds each batch's count until `plan` replaces it with the batch's first instance.
@group(0) @binding(15) var<storage, read_write> batch_starts: array<u32>;
@group(0) @binding(16) var<storage, read> draw_batches: array<u32>;
@group(0) @binding(17) var<storage, read_write> draws: array<Draw>;
@group(0) @binding(18) var<storage, read_write> tally: Tally;
@group(0) @binding(19) var<storage, read_write> instances: array<Instance>;

@compute @workgroup_size(1)
fn plan() {
    var total = 0u;
    for (var batch = 0u; batch <= 2u * cull.batches; batch++) {
        let count = batch_starts[batch];
        batch_starts[batch] = total;
        total += count;
    }
    for (var draw = 0u; draw < cull.draws; draw++) {
        let batch = draw_batches[draw];
        draws[draw].instance_count = batch_starts[batch + 1u] - batch_starts[batch];
        draws[draw].first_instance = batch_starts[batch] * cull.first_instance;
    }
    let standing = batch_starts[cull.batches];
    let lost_runs = max(filled_run_list.count, cull.run_capacity) - cull.run_capacity;
    let dropped = filled_visible_list.header.count - total + lost_runs * RUN;
    tally = Tally(standing, total - standing, dropped, filled_host_list.groups.x);
}

fn rotate(rotation: vec4f, vector: vec3f) -> vec3f {
    let twice = 2.0 * cross(rotation.xyz, vector);
    return vector + rotation.w * twice + cross(rotation.xyz, twice);
}

fn random(id: u32) -> f32 {
    let mixed = id * 0x9e3779b9u;
    return f32(((mixed ^ (mixed >> 15u)) * 0x85ebca6bu) >> 8u) / 16777216.0;
}

// Turns a card about the plant's stem to face the camera, and leans it back when seen from above.
fn face_camera(axes: mat3x3f, to_eye: vec3f) -> mat3x3f {
    let height = length(axes[1]);
    let stem = axes[1] / height;
    let right = normalize(cross(stem, to_eye) + vec3f(1e-6, 0.0, 0.0));
    let up = normalize(stem + cross(to_eye, right));
    let width = 0.5 * (length(axes[0]) + length(axes[2]));
    return mat3x3f(right * width, up * height, cross(right, up) * width);
}

@compute @workgroup_size(GROUP)
fn pose(@builtin(global_invocation_id) thread: vec3u) {
    if thread.x >= min(filled_visible_list.header.count, cull.visible_capacity) {
        return;
    }
    let visible = filled_visible_list.items[thread.x];
    let host = visible.host_and_size >> 16u;
    var index = visible.item;
    var rows: mat3x4f;
    var motion: vec3f;
    if host == DEBRIS {
        let fallen = debris[index];
        index = fallen.plant;
        rows = fallen.rows;
        let bearing = f32(fallen.size_and_bearing & 0xffffu) / 65536.0;
        motion = vec3f(max(cull.time - fallen.time, 0.0), fallen.ground, bearing);
    }
    let plant = plants[index];
    if host != DEBRIS {
        rows = skin(hosts[host].first_joint, plant.joints, plant.weights);
    }

    let root = vec4f(plant.root, 1.0) * rows;
    let scale = stretch(rows);
    let to_eye = cull.eye - root;
    let distance = max(length(to_eye), 1e-6);
    let size = f32(visible.host_and_size & 0xffffu) / f32(FULL_SIZE) * presence(plant.reach * scale, distance);
    let lengths = plant.scale * (size * swell(plant.extent * scale, distance));
    var axes = mat3x3f(
        vec4f(rotate(plant.rotation, vec3f(lengths.x, 0.0, 0.0)), 0.0) * rows,
        vec4f(rotate(plant.rotation, vec3f(0.0, lengths.y, 0.0)), 0.0) * rows,
        vec4f(rotate(plant.rotation, vec3f(0.0, 0.0, lengths.z)), 0.0) * rows,
    );
    if visible.batch == varieties[plant.variety].card + select(0u, cull.batches, host == DEBRIS) {
        axes = face_camera(axes, to_eye / distance);
    }

    let chance = random(plant.id);
    if host != DEBRIS {
        // Gusts roll across the garden, and each plant flutters within them. Tall plants are stiffer.
        let extent = plant.extent * scale * size;
        let gust = sin(cull.time * 1.3 - dot(plant.root.xz, vec2f(0.31, 0.23)) + f32(host));
        let flutter = sin(cull.time * (2.5 + chance) + chance * 40.0);
        motion = cull.wind * (extent / (1.0 + 0.15 * extent) * (0.25 + 0.5 * gust + 0.25 * flutter));
    }
    let turned = transpose(axes);
    let placed = mat3x4f(vec4f(turned[0], root.x), vec4f(turned[1], root.y), vec4f(turned[2], root.z));
    instances[batch_starts[visible.batch] + visible.rank] = Instance(placed, vec4f(motion, chance));
}
