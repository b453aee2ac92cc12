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
    // Packed; see `Motion` in plants.wgsl.
    motion: vec4u,
}

// Plants, debris and hosts are those of the first view.
struct Tally {
    plants: u32,
    debris: u32,
    // What did not fit in the lists.
    dropped: u32,
    hosts: u32,
    // The instances that the views so far have taken.
    used: u32,
    // In the first view, and in all the others.
    triangles: u32,
    other_triangles: u32,
}

@group(0) @binding(9) var<storage, read> filled_host_list: FilledHeader;
@group(0) @binding(11) var<storage, read> filled_run_list: FilledHeader;
@group(0) @binding(14) var<storage, read> filled_visible_list: FilledVisibleList;
// Holds each batch's count until `plan` replaces it with the batch's first instance. After the last batch,
// the count is of the plants that are in two levels at once.
@group(0) @binding(15) var<storage, read_write> batch_starts: array<u32>;
@group(0) @binding(16) var<storage, read> draw_batches: array<u32>;
@group(0) @binding(17) var<storage, read_write> draws: array<Draw>;
@group(0) @binding(18) var<storage, read_write> tally: Tally;
@group(0) @binding(19) var<storage, read_write> instances: array<Instance>;

@compute @workgroup_size(1)
fn plan() {
    let doubled = batch_starts[cull.batches];
    let first = tally.used;
    var total = first;
    var falling = 0u;
    for (var batch = 0u; batch < cull.batches; batch++) {
        let count = min(batch_starts[batch], cull.visible_capacity - total);
        batch_starts[batch] = total;
        total += count;
        falling += select(0u, count, batch % BATCHES_PER_LEVEL == FALLING);
    }
    batch_starts[cull.batches] = total;
    var triangles = 0u;
    for (var draw = 0u; draw < cull.draws; draw++) {
        let batch = draw_batches[draw];
        let count = batch_starts[batch + 1u] - batch_starts[batch];
        draws[draw].instance_count = count;
        draws[draw].first_instance = batch_starts[batch] * cull.first_instance;
        triangles += count * (draws[draw].index_count / 3u);
    }
    let lost_runs = max(filled_run_list.count, cull.run_capacity) - cull.run_capacity;
    tally.dropped += filled_visible_list.header.count - (total - first) + lost_runs * RUN;
    tally.used = total;
    if cull.view == 0u {
        tally.plants = total - falling - min(doubled, total - falling);
        tally.debris = falling;
        tally.hosts = filled_host_list.groups.x;
        tally.triangles = triangles;
    } else {
        tally.other_triangles += triangles;
    }
}

fn rotate(rotation: vec4f, vector: vec3f) -> vec3f {
    let twice = 2.0 * cross(rotation.xyz, vector);
    return vector + rotation.w * twice + cross(rotation.xyz, twice);
}

// From -1 to 1. Gusts roll downwind, with fronts that noise bends.
fn gust(root: vec3f) -> f32 {
    let downwind = dot(root.xz, cull.wind.xz) / max(length(cull.wind.xz), 1e-6);
    return circle(cull.time * 0.207 - downwind * 0.06 + 0.9 * noise(root.xz / 13.0)).x;
}

// How a plant's tip gives way to the tramplers, as a share of its extent; and how deep in their shade it stands.
fn trampled(root: vec3f) -> vec4f {
    var push = vec2f(0.0);
    var shade = 0.0;
    for (var index = 0u; index < cull.trampler_count; index++) {
        let trampler = cull.tramplers[index];
        let away = root - trampler.xyz;
        let share = 1.0 - smoothstep(0.35, 1.0, length(away) / max(trampler.w, 1e-6));
        push += normalize(away.xz + 1e-4) * share;
        shade = max(shade, share);
    }
    push /= max(length(push), 1.0);
    return vec4f(0.7 * push.x, -0.55 * dot(push, push), 0.7 * push.y, shade);
}

// Multiplies the colours of a plant on the ground, so that it takes the terrain's hue and its light and shade.
fn ground_tint(root: vec3f, color: u32, share: f32) -> vec3f {
    let facet = ground_at(vec2u(max(vec2i(root.xz * 1000.0) - cull.ground_origin, vec2i(0))));
    let own = unpack4x8unorm(color).rgb;
    let sunlit = dot(normalize(vec3f(-facet.slope.x, 1.0, -facet.slope.y)), cull.to_sun) - cull.to_sun.y;
    let patches = 0.72 + 0.3 * noise(root.xz / 1.3) + 0.26 * noise(root.xz / 5.0);
    return mix(vec3f(1.0), facet.color / max(own * own, vec3f(1e-3)) * patches * (1.0 + 1.1 * sunlit), share);
}

// 1 keeps every pixel. Less keeps that share of them, and below 0 keeps the others.
fn fade(code: u32) -> f32 {
    return select(f32(code & 31u) / select(32.0, -32.0, code >= 32u), 1.0, code == 0u);
}

@compute @workgroup_size(GROUP)
fn pose(@builtin(global_invocation_id) thread: vec3u) {
    if thread.x >= min(filled_visible_list.header.count, cull.visible_capacity) {
        return;
    }
    let visible = filled_visible_list.items[thread.x];
    let slot = batch_starts[visible.batch] + visible.rank;
    if slot >= cull.visible_capacity {
        return;
    }
    let is_debris = visible.host_and_size >> 16u == DEBRIS;
    var fallen: Debris;
    if is_debris {
        fallen = debris[visible.item];
    }
    let plant = plants[select(visible.item, fallen.plant, is_debris)];
    var rows = fallen.rows;
    var grounded = (fallen.size_and_bearing >> 31u) != 0u;
    if !is_debris {
        let host = hosts[visible.host_and_size >> 16u];
        grounded = is_tile(host);
        if grounded {
            rows = tile_rows(host, plant.root, plant.id, varieties[plant.variety].lean);
        } else {
            rows = skin(host.first_joint, plant.joints, plant.weights);
        }
    }

    let variety = &varieties[plant.variety];
    let root = vec4f(plant.root, 1.0) * rows;
    let scale = stretch(rows);
    let whole = plant.extent * scale;
    var rules = rules_for(grounded, whole < COVER_EXTENT);
    if is_debris {
        rules = rules_for_debris(grounded, whole < COVER_EXTENT);
    }
    let distance = max(distance(cull.eye, root), 1e-6);
    // It shrinks away over the last tenth of its range.
    let presence = saturate(10.0 - 10.0 * distance / range(rules, plant.reach * scale, variety.draw_distance));
    let size = f32(visible.host_and_size & FULL_SIZE) / f32(FULL_SIZE) * presence;
    let wide = widening(rules, whole, distance);
    let lengths = plant.scale * vec3f(wide, 1.0, wide) * (size * swell(rules, whole, distance));
    let axes = mat3x3f(
        vec4f(rotate(plant.rotation, vec3f(lengths.x, 0.0, 0.0)), 0.0) * rows,
        vec4f(rotate(plant.rotation, vec3f(0.0, lengths.y, 0.0)), 0.0) * rows,
        vec4f(rotate(plant.rotation, vec3f(0.0, 0.0, lengths.z)), 0.0) * rows,
    );

    // Debris bends and is tinted as its plant was, so that nothing jumps when the one becomes the other.
    let chance = random(plant.id);
    let extent = whole * size;
    let gust = gust(root);
    let flutter = circle(cull.time * (0.4 + 0.16 * chance) + chance * 6.4).x;
    // Tall plants are stiffer.
    var bend = cull.wind * (extent / (1.0 + 0.3 * extent) * (0.25 + 0.5 * gust + 0.25 * flutter));
    // No two neighbours are quite the same colour.
    var tint = 1.0 + vec3f(0.42, 0.3, 0.12) * (chance - 0.5);
    if whole < COVER_EXTENT {
        let pressed = trampled(root);
        bend = bend * (1.0 - pressed.w) + pressed.xyz * extent;
        tint *= 1.0 - 0.45 * pressed.w;
    }
    bend *= variety.sway;
    if grounded && variety.tint > 0.0 {
        // Blades that a gust lays over catch more light, which shows the wind from afar.
        tint *= ground_tint(root, variety.color, variety.tint) * (1.0 + variety.tint * gust * min(0.7 * length(cull.wind), 0.2));
        // From afar a field shows only its tips, though too few of its plants are drawn to hide each other's dark roots.
        tint *= 1.0 + variety.tint * cull.root_shade * saturate((distance / whole - 30.0) / 250.0);
    }

    var throw_or_fade = pack2x16snorm(vec2f(0.0, fade((visible.host_and_size >> 10u) & 63u)));
    var fall = vec2f(0.0);
    if is_debris {
        // What grew on a host must clear it; what grew on the ground flies by its size.
        let strength = select(1.0, clamp(whole / 4.0, 0.45, 1.0), grounded);
        throw_or_fade = pack4x8snorm(vec4f(0.0, 0.0, circle(f32(fallen.size_and_bearing & 0xffffu) / 65536.0) * strength));
        fall = vec2f(max(cull.time - fallen.time, 0.0) / 4.0, (root.y - fallen.ground) / 256.0);
    }
    let motion = vec4u(
        pack2x16snorm(bend.xy / 8.0),
        pack2x16snorm(vec2f(bend.z / 8.0, 0.0)) | throw_or_fade,
        pack4x8unorm(vec4f(sqrt(max(tint, vec3f(0.0))) / 2.0, chance)),
        pack2x16snorm(fall),
    );
    let turned = transpose(axes);
    let placed = mat3x4f(vec4f(turned[0], root.x), vec4f(turned[1], root.y), vec4f(turned[2], root.z));
    instances[slot] = Instance(placed, motion);
}
