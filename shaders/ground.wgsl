// Plants on tiles of ground, step for step as ground/tile.rs and ground/maps.rs in hemiola-foliage place them.
//
// A *place* is an x and a z in millimetres from the ground's origin.

// For each sample, the bits of its height in metres, and its colour as square roots.
@group(0) @binding(20) var ground_surface: texture_2d<u32>;
// A layer for each kind.
@group(0) @binding(21) var ground_density: texture_2d_array<u32>;

fn is_tile(host: Host) -> bool {
    return host.form == TILE;
}

fn tile_corner(host: Host) -> vec2u {
    return vec2u(host.column_and_row & 0xffffu, host.column_and_row >> 16u) * cull.tile_size;
}

// Where a point of a tile's preset lands.
fn place_on_map(host: Host, point: vec3f) -> vec2u {
    let last = vec2u(cull.tile_size - 1u);
    let along = min(vec2u(max(point.xz * 1000.0, vec2f(0.0))), last);
    let mirrored = select(along, last - along, (vec2u(host.salt) & vec2u(1u, 2u)) != vec2u(0u));
    return tile_corner(host) + select(mirrored, mirrored.yx, (host.salt & 4u) != 0u);
}

fn in_world(place: vec2u) -> vec2f {
    return vec2f(cull.ground_origin + vec2i(place)) / 1000.0;
}

struct OnGrid {
    // In 256ths of a cell, rounded down exactly.
    steps: vec2u,
    // The share of a step that is left over.
    rest: vec2f,
}

// The product of a place and the steps needs 64 bits, but its distance from a low guess fits in 32.
fn on_grid(anywhere: vec2u, samples: vec2u) -> OnGrid {
    let extent = cull.ground_extent;
    let place = min(anywhere, extent - 1u);
    let steps = (samples - 1u) * 256u;
    let guess = vec2u(vec2f(place) * (vec2f(steps) / vec2f(extent))) - 4u;
    let rest = place * steps - guess * extent;
    return OnGrid(guess + rest / extent, vec2f(rest % extent) / vec2f(extent));
}

struct Facet {
    height: f32,
    // Rise per metre along x and z.
    slope: vec2f,
    color: vec3f,
}

fn ground_at(place: vec2u) -> Facet {
    let at = on_grid(place, textureDimensions(ground_surface));
    let cell = at.steps / 256u;
    let within = (vec2f(at.steps % 256u) + at.rest) / 256.0;
    let along_x = within.x >= within.y;
    let low = textureLoad(ground_surface, cell, 0).xy;
    let corner = textureLoad(ground_surface, cell + select(vec2u(0u, 1u), vec2u(1u, 0u), along_x), 0).xy;
    let high = textureLoad(ground_surface, cell + 1u, 0).xy;
    let steps = select(within.yx, within, along_x);
    let weights = vec3f(1.0 - steps.x, steps.x - steps.y, steps.y);
    let heights = bitcast<vec3f>(vec3u(low.x, corner.x, high.x));
    let rises = heights.yz - heights.xy;
    let cells_per_metre = 1000.0 * vec2f(textureDimensions(ground_surface) - 1u) / vec2f(cull.ground_extent);
    let color = mat3x3f(unpack4x8unorm(low.y).rgb, unpack4x8unorm(corner.y).rgb, unpack4x8unorm(high.y).rgb) * weights;
    return Facet(dot(heights, weights), select(rises.yx, rises, along_x) * cells_per_metre, color * color);
}

// A point of a tile's preset, in the world.
fn on_ground(place: vec2u, point: vec3f) -> vec3f {
    let at = in_world(place);
    return vec3f(at.x, ground_at(place).height + point.y, at.y);
}

fn grows(host: Host, place: vec2u, kind: u32, id: u32) -> bool {
    let steps = on_grid(place, textureDimensions(ground_density)).steps;
    let cell = steps / 256u;
    let within = steps % 256u;
    let near = vec2u(textureLoad(ground_density, cell, kind, 0).x, textureLoad(ground_density, cell + vec2u(1u, 0u), kind, 0).x);
    let far = vec2u(textureLoad(ground_density, cell + vec2u(0u, 1u), kind, 0).x, textureLoad(ground_density, cell + 1u, kind, 0).x);
    let across = near * (256u - within.y) + far * within.y;
    let density = across.x * (256u - within.x) + across.y * within.x;
    return all(place < cull.ground_extent) && (scramble(id ^ host.salt) >> 16u) * 255u < density;
}

// What takes a plant from its preset to the world: a turn about its root, a lean by that share of the slope, and the
// move to its place.
fn tile_rows(host: Host, root: vec3f, id: u32, lean: f32) -> mat3x4f {
    let place = place_on_map(host, root);
    let slope = ground_at(place).slope * lean;
    let up = normalize(vec3f(-slope.x, 1.0, -slope.y));
    let away = vec3f(up.x, 1.0 + up.y, up.z) / (1.0 + up.y);
    let tilt = mat3x3f(vec3f(1.0, 0.0, 0.0) - up.x * away, up, vec3f(0.0, 0.0, 1.0) - up.z * away);
    let turn = circle(f32(scramble(id ^ host.salt) & 0xffffu) / 65536.0);
    let axes = tilt * mat3x3f(turn.y, 0.0, -turn.x, 0.0, 1.0, 0.0, turn.x, 0.0, turn.y);
    return transpose(mat4x3f(axes[0], axes[1], axes[2], on_ground(place, root) - axes * root));
}
