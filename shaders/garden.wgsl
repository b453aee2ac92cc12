// The tables that culling and posing share. Each stage binds only what it uses, and at most eight storage buffers.

const GROUP: u32 = 64u;
// Plants in a run: the unit of work that a cluster hands to the plant stage.
const RUN: u32 = 8u;
// In place of a host, marks a visible entry as debris.
const DEBRIS: u32 = 0xffffu;
const DEBRIS_SECONDS: f32 = 2.6;
// A bound on `swell`.
const MOST_SWELL: f32 = 2.0;
// Ground cover is the plants on tiles whose extent is below this many metres.
const COVER_EXTENT: f32 = 2.0;
// A bound on `widening`.
const MOST_WIDENING: f32 = 3.0;
// The most levels of detail that a mesh has.
const LEVELS: u32 = 8u;
// Each level has three batches of instances: those that are whole, those that are fading, and debris.
const FADING: u32 = 1u;
const FALLING: u32 = 2u;
const BATCHES_PER_LEVEL: u32 = 3u;
const TRAMPLERS: u32 = 32u;
// Stands for infinity, which shaders need not support.
const FAR: f32 = 1e15;

struct Cull {
    // The view's sides, facing inwards.
    planes: array<vec4f, 4>,
    eye: vec3f,
    time: f32,
    wind: vec3f,
    now: u32,
    // A plant is drawn within its reach times this.
    reach_scale: f32,
    // The pixels that a metre spans, times the detail: at a distance of one metre, or anywhere if `is_parallel` is 1.
    pixel_scale: f32,
    is_parallel: u32,
    distance: f32,
    hosts: u32,
    batches: u32,
    draws: u32,
    // 1 if an indirect draw may start at any instance.
    first_instance: u32,
    run_capacity: u32,
    visible_capacity: u32,
    first_debris: u32,
    debris: u32,
    ground_origin: vec2i,
    ground_extent: vec2u,
    trampler_count: u32,
    tile_size: u32,
    // Multiplies `reach_scale` for ground cover.
    cover_scale: f32,
    // Plants of less extent are left out.
    smallest: f32,
    // Plants fade where they would hide this point, if `has_subject` is 1.
    subject: vec3f,
    // 1 draws all that is not on the ground in full, in view or not.
    everything: u32,
    to_sun: vec3f,
    // The share of a level's range over which it fades into the next.
    fade_band: f32,
    // This view's index in the frame.
    view: u32,
    has_subject: u32,
    root_shade: f32,
    // Centre and radius.
    tramplers: array<vec4f, TRAMPLERS>,
}

// What a `Host` is.
const POSED: u32 = 0u;
const TILE: u32 = 1u;

struct Host {
    form: u32,
    // A posed host's first entry in `joints`.
    first_joint: u32,
    // A tile's column and row, its random bits, and a bound on its ground's slope.
    column_and_row: u32,
    salt: u32,
    slope: f32,
    // Where its record starts in `gardens`.
    garden: u32,
    // Its preset's entries in `clusters`: first one for each joint that carries plants, then the clusters proper.
    first_bone: u32,
    first_cluster: u32,
    // In a preset with no host, the clusters of small plants come last, from here on, in order of falling reach.
    first_small: u32,
    end_cluster: u32,
}

// Neighbours that follow the same joints, in order of falling reach.
struct Cluster {
    centre: vec3f,
    radius: f32,
    // Up to four bytes, in rising order from the lowest, and then zeros.
    joints: u32,
    first_plant: u32,
    // In the low half, how many. In the high half, the share of the radius that holds their roots, in 65535ths.
    plants: u32,
    // The greatest among its plants.
    reach: f32,
    extent: f32,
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
    // The pixels of extent below which each level gives way to the next; 0 for the last.
    ends: array<f32, LEVELS>,
    first_batch: u32,
    // The last level that is a mesh, and so can break into debris.
    last_mesh: u32,
    // 1 if its fading batches are drawn.
    fades: u32,
    // 1 if it bends, or else 0.
    sway: f32,
    // How far it spreads from its stem, as a share of its extent.
    girth: f32,
    growth: Growth,
    kind: u32,
    // The id of the kind's plant number 0.
    first_id: u32,
    // In metres.
    draw_distance: f32,
    // How much of the ground's colour it takes, and its mesh's mean colour as square roots.
    tint: f32,
    color: u32,
    // How much of the ground's slope it takes.
    lean: f32,
}

// A plant that has fallen, with its joints as they were.
struct Debris {
    rows: mat3x4f,
    time: f32,
    ground: f32,
    plant: u32,
    // In the high half the plant's size, and a top bit if it grew on the ground;
    // in the low half, the bearing that it is thrown along, in 1/65536 turns.
    size_and_bearing: u32,
}

struct Visible {
    // The host in the high half. The low half has the size in 10 bits, and above them the fade: 0 for none, or the
    // 32nds of its pixels that the plant keeps. With 32 added, it keeps the others, as the simpler of two levels does.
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

// How the plants in hand are culled.
struct Rules {
    // Whether to draw them in full, in view or not.
    everything: bool,
    is_cover: bool,
    reach_scale: f32,
    distance: f32,
}

fn rules_for(on_ground: bool, is_small: bool) -> Rules {
    if cull.everything != 0u && !on_ground {
        return Rules(true, false, FAR, FAR);
    }
    let is_cover = on_ground && is_small;
    return Rules(false, is_cover, cull.reach_scale * select(1.0, cull.cover_scale, is_cover), cull.distance);
}

// Cut grass is thinned no more than this, so that mowing shows however sparse the rest is.
const CLIPPINGS_REACH: f32 = 40.0;

fn rules_for_debris(on_ground: bool, is_small: bool) -> Rules {
    var rules = rules_for(on_ground, is_small);
    if rules.is_cover && rules.reach_scale > 0.0 {
        rules.reach_scale = max(rules.reach_scale, CLIPPINGS_REACH);
    }
    return rules;
}

// The distance at which a plant is gone.
fn range(rules: Rules, reach: f32, draw_distance: f32) -> f32 {
    return min(reach * rules.reach_scale, select(draw_distance, FAR, rules.everything));
}

// Where a garden has thinned, the plants that remain are drawn larger to cover for the rest; trees hardly so.
fn swell(rules: Rules, extent: f32, distance: f32) -> f32 {
    let most = select(1.0 + (MOST_SWELL - 1.0) / (1.0 + extent), 1.0, rules.is_cover);
    return clamp(0.6 + 0.4 * distance / (extent * rules.reach_scale), 1.0, most);
}

// Ground cover keeps its height, and far blades grow wider than a pixel instead.
fn widening(rules: Rules, extent: f32, distance: f32) -> f32 {
    return select(1.0, clamp(distance / (extent * 36.0), 1.0, MOST_WIDENING), rules.is_cover);
}
