// The tables that culling and posing share. Each stage binds only what it uses, and at most eight storage buffers.

const GROUP: u32 = 64u;
// Plants in a run: the unit of work that a cluster hands to the plant stage.
const RUN: u32 = 8u;
// In place of a host, marks a visible entry as debris.
const DEBRIS: u32 = 0xffffu;
const DEBRIS_SECONDS: f32 = 2.6;
// A bound on `swell`.
const MOST_SWELL: f32 = 2.0;

struct Cull {
    // The view's sides, facing inwards.
    planes: array<vec4f, 4>,
    eye: vec3f,
    time: f32,
    wind: vec3f,
    now: u32,
    // A plant is drawn within its reach times this.
    reach_scale: f32,
    // It keeps its full mesh, and then its reduced one, within its extent times these.
    full_scale: f32,
    reduced_scale: f32,
    distance: f32,
    hosts: u32,
    // The batches of plants; those of their debris follow.
    batches: u32,
    draws: u32,
    // 1 if an indirect draw may start at any instance.
    first_instance: u32,
    run_capacity: u32,
    visible_capacity: u32,
    first_debris: u32,
    debris: u32,
}

struct Host {
    first_joint: u32,
    // Where its record starts in `gardens`.
    garden: u32,
    // Its preset's entries in `clusters`: first one for each joint that carries plants, then the clusters proper.
    first_bone: u32,
    first_cluster: u32,
    end_cluster: u32,
}

// Neighbours that follow the same joints, in order of falling reach.
struct Cluster {
    centre: vec3f,
    radius: f32,
    // Up to four bytes, in rising order from the lowest, and then zeros.
    joints: u32,
    first_plant: u32,
    plants: u32,
    // The greatest among its plants.
    reach: f32,
}

struct Plant {
    root: vec3f,
    // How far from the root it extends at full size.
    extent: f32,
    scale: vec3f,
    // Its extent times a random factor of 1 or more, so that gardens thin out gradually and small plants go first.
    reach: f32,
    rotation: vec4f,
    joints: u32,
    weights: u32,
    id: u32,
    variety: u32,
}

// One species of one kind in one preset.
struct Variety {
    // For the full mesh, the reduced one and the simplest.
    batches: vec3u,
    // The batch whose mesh is a card that must face the camera, if there is one.
    card: u32,
    growth: Growth,
    kind: u32,
    // The id of the kind's plant number 0.
    first_id: u32,
}

// A plant that has fallen, with its joints as they were.
struct Debris {
    rows: mat3x4f,
    time: f32,
    ground: f32,
    plant: u32,
    // The plant's size in the high half; in the low half, the bearing that it is thrown along, in 1/65536 turns.
    size_and_bearing: u32,
}

struct Visible {
    // The host in the high half and the size in the low half.
    host_and_size: u32,
    // An index into `plants`, or into `debris`.
    item: u32,
    batch: u32,
    // Its place within the batch.
    rank: u32,
}

// A list starts with the arguments of the indirect dispatch that consumes it.
struct Header {
    groups: atomic<u32>,
    one_y: u32,
    one_z: u32,
    count: atomic<u32>,
}

struct FilledHeader {
    groups: vec3u,
    count: u32,
}

@group(0) @binding(0) var<uniform> cull: Cull;
@group(0) @binding(2) var<storage, read> hosts: array<Host>;
// Rest space to world space, as three rows, for every joint of every host.
@group(0) @binding(3) var<storage, read> joints: array<mat3x4f>;
@group(0) @binding(4) var<storage, read> clusters: array<Cluster>;
@group(0) @binding(5) var<storage, read> plants: array<Plant>;
@group(0) @binding(6) var<storage, read> varieties: array<Variety>;
@group(0) @binding(7) var<storage, read> debris: array<Debris>;

// An upper bound on how much a transform lengthens any vector; exact unless it shears.
fn stretch(rows: mat3x4f) -> f32 {
    let x = rows[0].xyz;
    let y = rows[1].xyz;
    let z = rows[2].xyz;
    return sqrt(max(dot(x, x), max(dot(y, y), dot(z, z))) + abs(dot(x, y)) + abs(dot(y, z)) + abs(dot(z, x)));
}

// Weights are sorted, heaviest first, and add up to 255.
fn skin(first_joint: u32, packed_joints: u32, packed_weights: u32) -> mat3x4f {
    var rows = mat3x4f();
    var left = vec2u(packed_joints, packed_weights);
    while left.y != 0u {
        rows += joints[first_joint + (left.x & 255u)] * (f32(left.y & 255u) / 255.0);
        left >>= vec2u(8u);
    }
    return rows;
}

// Where a garden has thinned, the plants that remain are drawn larger to cover for the rest; trees hardly so.
fn swell(extent: f32, distance: f32) -> f32 {
    return clamp(0.6 + 0.4 * distance / (extent * cull.reach_scale), 1.0, 1.0 + (MOST_SWELL - 1.0) / (1.0 + extent));
}

// The share of its size that a plant keeps at a distance. It shrinks away over the last tenth of its range.
fn presence(reach: f32, distance: f32) -> f32 {
    return saturate(10.0 - 10.0 * distance / (reach * cull.reach_scale));
}
