// Finds the plants to draw: hosts, then their clusters, then plants. Each stage sizes the next one's dispatch.

struct HostList { header: Header, items: array<u32> }
struct FilledHostList { header: FilledHeader, items: array<u32> }
// A run is its first plant, then its host in the high half of a word and its length in the low half.
struct RunList { header: Header, items: array<vec2u> }
struct FilledRunList { header: FilledHeader, items: array<vec2u> }
struct VisibleList { header: Header, items: array<Visible> }

@group(0) @binding(8) var<storage, read_write> host_list: HostList;
@group(0) @binding(9) var<storage, read> filled_host_list: FilledHostList;
@group(0) @binding(10) var<storage, read_write> run_list: RunList;
@group(0) @binding(11) var<storage, read> filled_run_list: FilledRunList;
@group(0) @binding(12) var<storage, read_write> visible_list: VisibleList;
@group(0) @binding(13) var<storage, read_write> batch_counts: array<atomic<u32>>;

// Everything that some plants can touch in their pose.
struct Box {
    low: vec3f,
    high: vec3f,
    reach: f32,
}

const EMPTY: Box = Box(vec3f(1e30), vec3f(-1e30), 0.0);

// A skinned point is a weighted mean of where its joints would put it, so it lies in the box around those places.
fn include(box: Box, cluster: Cluster, joint: u32) -> Box {
    let rows = joints[joint];
    let scale = stretch(rows);
    let centre = vec4f(cluster.centre, 1.0) * rows;
    let radius = cluster.radius * scale * (1.0 + length(cull.wind));
    return Box(min(box.low, centre - radius), max(box.high, centre + radius), max(box.reach, cluster.reach * scale));
}

// The ground under a cluster lies within its radius times the tile's slope of the ground under its centre.
fn tile_box(host: Host, cluster: Cluster) -> Box {
    let centre = on_ground(place_on_map(host, cluster.centre), cluster.centre);
    let half = cluster.radius * (1.0 + length(cull.wind)) * vec3f(1.0, 1.0 + host.slope, 1.0);
    return Box(centre - half, centre + half, cluster.reach);
}

fn cluster_box(host: Host, cluster: Cluster) -> Box {
    if is_tile(host) {
        return tile_box(host, cluster);
    }
    var box = EMPTY;
    var left = cluster.joints;
    loop {
        box = include(box, cluster, host.first_joint + (left & 255u));
        left >>= 8u;
        if left == 0u {
            break;
        }
    }
    return box;
}

fn gap(box: Box) -> f32 {
    return distance(cull.eye, clamp(cull.eye, box.low, box.high));
}

// A closer bound on the distance to a tile's roots than `gap` is. Most of a box of small plants is margin.
fn gap_to_roots(host: Host, cluster: Cluster, box: Box, to_tile: f32) -> f32 {
    let spread = cluster.radius * f32(cluster.plants >> 16u) / 65535.0 + 0.01;
    let offset = cull.eye - 0.5 * (box.low + box.high);
    return length(vec2f(max(length(offset.xz) - spread, to_tile), max(abs(offset.y) - spread * (1.0 + host.slope), 0.0)));
}

fn box_in_view(rules: Rules, box: Box) -> bool {
    var inside = gap(box) < min(rules.distance, box.reach * rules.reach_scale);
    for (var side = 0; side < 4; side++) {
        let plane = cull.planes[side];
        inside &= dot(plane, vec4f(select(box.low, box.high, plane.xyz > vec3f(0.0)), 1.0)) >= 0.0;
    }
    return inside || rules.everything;
}

fn sphere_in_view(rules: Rules, centre: vec3f, radius: f32) -> bool {
    let inside = vec4f(centre, 1.0) * mat4x4f(cull.planes[0], cull.planes[1], cull.planes[2], cull.planes[3]);
    return all(inside >= vec4f(-radius)) || rules.everything;
}

@compute @workgroup_size(GROUP)
fn cull_hosts(@builtin(global_invocation_id) thread: vec3u) {
    if thread.x >= cull.hosts {
        return;
    }
    let host = hosts[thread.x];
    var box = EMPTY;
    for (var bone = host.first_bone; bone < host.first_cluster; bone++) {
        let found = cluster_box(host, clusters[bone]);
        box = Box(min(box.low, found.low), max(box.high, found.high), max(box.reach, found.reach));
    }
    // The rules that reach furthest, of those that its plants follow.
    if box_in_view(rules_for(is_tile(host), cull.cover_scale > 1.0 || host.first_cluster == host.first_small), box) {
        let slot = atomicAdd(&host_list.header.groups, 1u);
        host_list.items[slot] = thread.x;
        if slot == 0u {
            host_list.header.one_y = 1u;
            host_list.header.one_z = 1u;
        }
    }
}

// Most tiles in view are far, and have only a few clusters left. A software driver pays for idle lanes.
const CLUSTER_LANES: u32 = 16u;

@compute @workgroup_size(CLUSTER_LANES)
fn cull_clusters(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let host_index = filled_host_list.items[group.x];
    let host = hosts[host_index];
    let corner = tile_corner(host);
    let to_tile = distance(cull.eye.xz, clamp(cull.eye.xz, in_world(corner), in_world(corner + cull.tile_size)));
    for (var index = host.first_cluster + lane; index < host.end_cluster; index += CLUSTER_LANES) {
        let cluster = clusters[index];
        let rules = rules_for(is_tile(host), index >= host.first_small);
        if rules.is_cover && cluster.reach * rules.reach_scale <= to_tile {
            break;
        }
        let box = cluster_box(host, cluster);
        if !box_in_view(rules, box) || cluster.extent * box.reach / cluster.reach < cull.smallest {
            continue;
        }
        let nearest = select(gap(box), gap_to_roots(host, cluster, box, to_tile), is_tile(host));
        let least_reach = nearest / rules.reach_scale * cluster.reach / box.reach;
        let count = cluster.plants & 0xffffu;
        for (var offset = 0u; offset < count; offset += RUN) {
            let first = cluster.first_plant + offset;
            if plants[first].reach < least_reach {
                break;
            }
            push_run(vec2u(first, (host_index << 16u) | min(RUN, count - offset)));
        }
    }
}

fn push_run(run: vec2u) {
    let slot = atomicAdd(&run_list.header.count, 1u);
    if slot >= cull.run_capacity {
        return;
    }
    run_list.items[slot] = run;
    if slot % (GROUP / RUN) == 0u && atomicAdd(&run_list.header.groups, 1u) == 0u {
        run_list.header.one_y = 1u;
        run_list.header.one_z = 1u;
    }
}

fn push_visible(host: u32, size: u32, item: u32, batch: u32) {
    let slot = atomicAdd(&visible_list.header.count, 1u);
    if slot >= cull.visible_capacity {
        return;
    }
    visible_list.items[slot] = Visible((host << 16u) | size, item, batch, atomicAdd(&batch_counts[batch], 1u));
    if slot % GROUP == 0u && atomicAdd(&visible_list.header.groups, 1u) == 0u {
        visible_list.header.one_y = 1u;
        visible_list.header.one_z = 1u;
    }
}

// How many pixels a plant's extent spans.
fn pixels_of(variety: u32, id: u32, extent: f32, distance: f32) -> f32 {
    // Plants that do not fade each change at a distance of their own, so that no front runs through them.
    let early = select(0.85 + 0.3 * random(~id), 1.0, varieties[variety].fades != 0u);
    return extent * early * cull.pixel_scale / select(max(distance, 1e-6), 1.0, cull.is_parallel != 0u);
}

fn level_at(rules: Rules, variety: u32, pixels: f32) -> u32 {
    var level = 0u;
    while !rules.everything && pixels < varieties[variety].ends[level] {
        level++;
    }
    return level;
}

// The share of its pixels that a plant keeps, which is small if it stands between the eye and the subject.
fn clear_of_subject(root: vec3f, extent: f32, girth: f32) -> f32 {
    let length = max(distance(cull.subject, cull.eye), 1e-6);
    let ahead = (cull.subject - cull.eye) / length;
    let along = dot(root + vec3f(0.0, 0.5 * extent, 0.0) - cull.eye, ahead);
    let sight = cull.eye + ahead * clamp(along, 0.0, length);
    let stem = vec3f(root.x, clamp(sight.y, root.y, root.y + extent), root.z);
    let in_the_way = 1.0 - smoothstep(0.5, 2.0, distance(sight, stem) - girth * extent);
    let in_front = saturate(length - dot(stem - cull.eye, ahead) + 0.5 * girth * extent);
    // What is lower than the subject's knees hides nothing.
    let is_tall = saturate(root.y + extent - min(sight.y, cull.subject.y) + 0.3);
    return 1.0 - in_the_way * in_front * is_tall;
}

// Lists a plant at its level of detail. Near the end of a level's range it is in the next level too, and the two share
// its pixels.
fn push_levels(rules: Rules, host: u32, size: u32, item: u32, variety_index: u32, pixels: f32, clear: f32) {
    let variety = &varieties[variety_index];
    let level = level_at(rules, variety_index, pixels);
    let batch = variety.first_batch + level * BATCHES_PER_LEVEL;
    let end = variety.ends[level];
    let is_changing = pixels < end * (1.0 + cull.fade_band);
    var entry = vec2u(size, batch);
    if variety.fades != 0u && !rules.everything && (clear < 1.0 || is_changing) {
        var kept = clamp(u32(clear * 32.0), 2u, 31u);
        if clear >= 1.0 {
            kept = clamp(u32((pixels / end - 1.0) / cull.fade_band * 32.0), 1u, 31u);
            push_visible(host, size | ((kept + 32u) << 10u), item, batch + BATCHES_PER_LEVEL + FADING);
            atomicAdd(&batch_counts[cull.batches], 1u);
        }
        entry += vec2u(kept << 10u, FADING);
    }
    push_visible(host, entry.x, item, entry.y);
}

@compute @workgroup_size(GROUP)
fn cull_plants(@builtin(global_invocation_id) thread: vec3u) {
    if thread.x / RUN >= min(filled_run_list.header.count, cull.run_capacity) {
        return;
    }
    let run = filled_run_list.items[thread.x / RUN];
    if thread.x % RUN >= (run.y & 0xffffu) {
        return;
    }
    let index = run.x + thread.x % RUN;
    let host = hosts[run.y >> 16u];
    let plant = &plants[index];
    let place = place_on_map(host, plant.root);
    var root: vec3f;
    var scale = 1.0;
    if is_tile(host) {
        root = on_ground(place, plant.root);
    } else {
        let rows = skin(host.first_joint, plant.joints, plant.weights);
        root = vec4f(plant.root, 1.0) * rows;
        scale = stretch(rows);
    }
    let extent = plant.extent * scale;
    let rules = rules_for(is_tile(host), extent < COVER_EXTENT);
    let distance = distance(root, cull.eye);
    let variety = &varieties[plant.variety];
    let radius = extent * (swell(rules, extent, distance) * widening(rules, extent, distance) + length(cull.wind));
    if distance >= min(rules.distance, range(rules, plant.reach * scale, variety.draw_distance))
        || extent < cull.smallest || !sphere_in_view(rules, root, radius) {
        return;
    }
    let id = plant.id;
    if is_tile(host) && !grows(host, place, variety.kind, id) {
        return;
    }
    let size = drawn_size(host.garden, variety.growth, variety.kind, id - variety.first_id, id, cull.now);
    if size != 0u {
        let grown = extent * f32(size) / f32(FULL_SIZE);
        let clear = select(1.0, clear_of_subject(root, grown, variety.girth), cull.has_subject != 0u);
        push_levels(rules, run.y >> 16u, size, index, plant.variety, pixels_of(plant.variety, id, grown, distance), clear);
    }
}

@compute @workgroup_size(GROUP)
fn cull_debris(@builtin(global_invocation_id) thread: vec3u) {
    if thread.x >= cull.debris {
        return;
    }
    let index = (cull.first_debris + thread.x) % arrayLength(&debris);
    let fallen = debris[index];
    let plant = &plants[fallen.plant];
    let root = vec4f(plant.root, 1.0) * fallen.rows;
    let scale = stretch(fallen.rows);
    let size = (fallen.size_and_bearing >> 16u) & FULL_SIZE;
    let rules = rules_for_debris((fallen.size_and_bearing >> 31u) != 0u, plant.extent * scale < COVER_EXTENT);
    let variety = &varieties[plant.variety];
    let extent = plant.extent * scale * f32(size) / f32(FULL_SIZE);
    let distance = distance(root, cull.eye);
    let age = max(cull.time - fallen.time, 0.0);
    // No piece is thrown faster than 11 m/s, or falls past the ground.
    let fall = 0.5 * clamp(root.y - fallen.ground, 0.0, 8.0 * age * age);
    if age < DEBRIS_SECONDS && plant.extent * scale >= cull.smallest
        && distance < min(rules.distance, range(rules, plant.reach * scale, variety.draw_distance))
        && sphere_in_view(rules, root - vec3f(0.0, fall, 0.0), 3.0 * MOST_WIDENING * extent + fall + 11.0 * age) {
        let level = min(level_at(rules, plant.variety, pixels_of(plant.variety, plant.id, extent, distance)), variety.last_mesh);
        push_visible(DEBRIS, size, index, variety.first_batch + level * BATCHES_PER_LEVEL + FALLING);
    }
}
